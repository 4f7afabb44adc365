//! SQL text to the operator tree, and DDL to the catalog.

mod define;
mod session;
#[allow(dead_code, reason = "the queries are read by the next commit")]
mod syntax;

use std::borrow::Cow;

pub use syntax::variables::Variables;

use self::session::Session;
use self::syntax::script::{self, Piece};
use self::syntax::{Class, SyntaxError};
use crate::Error;
use crate::catalog::Catalog;
use crate::grammar::Engine;

/// Applies the DDL in `text` to `catalog`, and returns a warning for each statement that could not be read.
pub fn read_ddl(text: &str, catalog: &mut Catalog) -> Vec<Error> {
    read_ddl_with(text, catalog, &Variables::default())
}

/// Like [`read_ddl`], with values for `${name}`.
pub fn read_ddl_with(text: &str, catalog: &mut Catalog, variables: &Variables) -> Vec<Error> {
    let text = script::without_console(text);
    let engine = script::guess_engine(&text);
    let mut session = Session::new(Cow::Owned(std::mem::take(catalog)), engine, variables);
    let mut warnings = Vec::new();
    for piece in script::split(&text, engine) {
        let text = session.variables.substitute(piece.text);
        if session.variables.read_set_command(&text) || syntax::classify(&text) != Class::Definition {
            continue;
        }
        match syntax::parse(&text, engine) {
            Ok(statement) => {
                let misfit = session.define(statement, None).err();
                warnings.extend(misfit.map(|message| Error { line: Some(piece.line), ..Error::new(message) }));
            }
            Err(error) => warnings.push(session.unreadable(piece, &error)),
        }
    }
    *catalog = session.catalog.into_owned();
    catalog.last_used_database = session.database.or(catalog.last_used_database.take());
    catalog.engine = Some(engine).filter(|&engine| engine != Engine::Spark).or(catalog.engine);
    warnings
}

impl Session<'_> {
    /// Reports a statement that could not be read, and forgets the table that it may have changed.
    fn unreadable(&mut self, piece: Piece, error: &SyntaxError) -> Error {
        let subject = error.subject.as_ref().map_or("this statement".to_owned(), |name| {
            self.take(name);
            format!("the definition of {}", name.join("."))
        });
        Error { line: Some(piece.line + error.line - 1), ..Error::new(format!("cannot read {subject}: {error}")) }
    }
}
