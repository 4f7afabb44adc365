//! Runs through a script, statement by statement, as an engine's client would.

use std::borrow::Cow;

use bumpalo::Bump;

use super::Variables;
use super::lower::Lowerer;
use super::session::Session;
use super::syntax::ddl::QueryText;
use super::syntax::script::{self, Piece, after_word};
use super::syntax::{self, Class, SyntaxError};
use crate::Error;
use crate::catalog::Catalog;
use crate::grammar::{Engine, Vocabulary};
use crate::plan::{Plan, Statement};

/// The `form` of a statement that was read from SQL and not from a plan.
pub const FORM: &str = "sql";

/// What a script is read with.
#[derive(Debug, Clone, Copy)]
pub struct Environment<'a, 'c> {
    /// Holds the plans' text.
    pub arena: &'a Bump,
    /// The functions of `engine`.
    pub vocabulary: &'a Vocabulary,
    /// The engine that the script was written for, if it is known.
    pub engine: Option<Engine>,
    /// The tables and views that exist when it starts.
    pub catalog: &'c Catalog,
    /// The current database when it starts.
    pub database: Option<&'c str>,
    /// The values of `${name}`.
    pub variables: &'c Variables,
    /// The tables of the plan that the script belongs to, which show what a name without a database meant.
    pub planned_tables: &'c [&'c str],
}

/// What a script does.
#[derive(Debug, Default)]
pub struct Script<'a> {
    /// The statements that read or write rows, bound to the catalog.
    pub statements: Vec<Statement<'a>>,
    /// Each table reference, as its alias (or bare name) and its table.
    pub aliases: Vec<(&'a str, &'a str)>,
    /// One for each statement that could not be read.
    pub errors: Vec<Error>,
}

/// Lowers each statement of `text`. Its DDL applies to the statements after it, and leaves the catalog as it was.
pub fn read_script<'a>(text: &str, environment: Environment<'a, '_>) -> Script<'a> {
    let Environment { arena, vocabulary, engine, catalog, .. } = environment;
    let mut session = Session::new(Cow::Borrowed(catalog), engine, environment.variables);
    session.database = environment.database.map(str::to_owned).or(session.database);
    session.planned_tables = environment.planned_tables;
    let mut reader = Reader::new(session, arena, vocabulary, false);
    reader.read(&script::without_console(text));
    if reader.script.statements.is_empty() {
        reader.script.statements = reader.temporary_views;
    }
    reader.script
}

/// Applies the DDL in `text` to `catalog`, and returns a warning for each statement that could not be read.
pub fn read_ddl(text: &str, catalog: &mut Catalog) -> Vec<Error> {
    read_ddl_with(text, catalog, &Variables::default(), None)
}

/// Like [`read_ddl`], with values for `${name}` and, if it is known, the engine that the DDL is for.
pub fn read_ddl_with(text: &str, catalog: &mut Catalog, variables: &Variables, engine: Option<Engine>) -> Vec<Error> {
    let text = script::without_console(text);
    let engine = engine.or_else(|| script::guess_engine(&text));
    let (arena, vocabulary) = (Bump::new(), Vocabulary::default());
    let session = Session::new(Cow::Owned(std::mem::take(catalog)), engine, variables);
    let mut reader = Reader::new(session, &arena, &vocabulary, true);
    reader.read(&text);
    *catalog = reader.session.catalog.into_owned();
    catalog.last_used_database = reader.session.database.or(catalog.last_used_database.take());
    catalog.engine = engine.or(catalog.engine);
    reader.script.errors
}

struct Reader<'a, 'c> {
    session: Session<'c>,
    arena: &'a Bump,
    vocabulary: &'a Vocabulary,
    /// Only the catalog is wanted.
    definitions_only: bool,
    script: Script<'a>,
    /// These have no lineage of their own, unless the script has nothing else.
    temporary_views: Vec<Statement<'a>>,
    /// The inserts of Flink's statement set that is open, each with its line.
    statement_set: Option<Vec<(String, u32)>>,
}

impl<'a, 'c> Reader<'a, 'c> {
    fn new(session: Session<'c>, arena: &'a Bump, vocabulary: &'a Vocabulary, definitions_only: bool) -> Self {
        Self {
            session,
            arena,
            vocabulary,
            definitions_only,
            script: Script::default(),
            temporary_views: Vec::new(),
            statement_set: None,
        }
    }

    fn read(&mut self, text: &str) {
        for Piece { text, line } in script::split(text, self.session.engine) {
            let whole = self.session.variables.substitute(text);
            if self.session.variables.read_set_command(&whole) {
                continue;
            }
            let mut text = if self.definitions_only { &whole } else { syntax::without_explain(&whole) };
            if let Some(rest) = syntax::statement_set_start(text) {
                self.end_statement_set();
                self.statement_set = Some(Vec::new());
                text = rest;
            }
            text = after_word(text, "execute").unwrap_or(text);
            let line = line + whole[..whole.len() - text.len()].matches('\n').count() as u32;
            match (syntax::classify(text), &mut self.statement_set) {
                (Class::Definition, _) => syntax::with_stack_for(text, || self.definition(Piece { text, line })),
                _ if self.definitions_only => {}
                (Class::Dml, Some(inserts)) => inserts.push((text.to_owned(), line)),
                (Class::Dml, None) => self.rows(&[Piece { text, line }]),
                (Class::Other, _) if after_word(text, "end").is_some() => self.end_statement_set(),
                (Class::Other, _) if syntax::is_command(text) => {}
                (Class::Other, _) => {
                    let error = Error::new("cannot read this statement: expected SELECT, INSERT, CREATE or the like");
                    self.script.errors.push(Error { line: Some(line), ..error });
                }
            }
        }
        self.end_statement_set();
    }

    fn end_statement_set(&mut self) {
        let inserts = self.statement_set.take().unwrap_or_default();
        self.rows(&inserts.iter().map(|(text, line)| Piece { text, line: *line }).collect::<Vec<_>>());
    }

    /// Lowers `pieces` as one statement.
    fn rows(&mut self, pieces: &[Piece]) {
        let Some(first) = pieces.first() else { return };
        let mut lowerer = Lowerer::new(Plan::new(self.arena, self.vocabulary), &self.session, first.line);
        for piece in pieces {
            syntax::with_stack_for(piece.text, || match syntax::parse_dml(piece.text, self.session.engine) {
                Ok(dml) => lowerer.dml(&dml, piece.line),
                Err(error) => self.script.errors.push(unreadable("this statement", piece.line, &error)),
            });
        }
        self.script.aliases.append(&mut lowerer.aliases);
        let plan = lowerer.plan;
        self.script.statements.extend(self.statement(plan, first.line));
    }

    fn statement(&self, plan: Plan<'a>, line: u32) -> Option<Statement<'a>> {
        let engine = self.session.engine;
        (!plan.roots.is_empty()).then_some(Statement { engine, form: FORM, line, plan, earlier: None, sql: None })
    }

    fn definition(&mut self, piece: Piece) {
        let definition = match syntax::parse_definition(piece.text, self.session.engine) {
            Ok(definition) => definition,
            Err(error) => {
                // The table may have changed, and no columns are better than stale ones.
                let subject = error.subject.as_ref().map_or("this statement".to_owned(), |name| {
                    self.session.take(name);
                    format!("the definition of {}", name.join("."))
                });
                return self.script.errors.push(unreadable(&subject, piece.line, &error));
            }
        };
        let query = match &definition {
            syntax::Definition::CreateTable(table) => table.query.as_ref(),
            syntax::Definition::CreateView(view) if !self.definitions_only => Some(&view.query),
            _ => None,
        };
        let selected = query.and_then(|query| self.defining_query(&definition, query, piece.line));
        if let Err(misfit) = self.session.define(definition, selected) {
            // In a script that is read for its lineage, the gaps of later statements say so.
            self.script
                .errors
                .extend(self.definitions_only.then(|| Error { line: Some(piece.line), ..Error::new(misfit) }));
        }
    }

    /// Lowers the query of a new table or view, and returns a table's columns if they are known.
    fn defining_query(
        &mut self,
        definition: &syntax::Definition,
        text: &QueryText,
        line: u32,
    ) -> Option<Vec<crate::catalog::Column>> {
        let query_line = line + text.line - 1;
        let query = syntax::parse_query(&text.text, self.session.engine);
        let query =
            query.map_err(|error| self.script.errors.push(unreadable("this query", query_line, &error))).ok()?;
        let mut lowerer = Lowerer::new(Plan::new(self.arena, self.vocabulary), &self.session, query_line);
        let (mut selected, mut is_temporary_view) = (None, false);
        match definition {
            syntax::Definition::CreateTable(table) => selected = lowerer.create_table(table, &query),
            syntax::Definition::CreateView(view) => {
                lowerer.create_view(view, &query);
                is_temporary_view = view.temporary;
            }
            _ => {}
        }
        self.script.aliases.append(&mut lowerer.aliases);
        let plan = lowerer.plan;
        let statement = self.statement(plan, line);
        if is_temporary_view { &mut self.temporary_views } else { &mut self.script.statements }.extend(statement);
        selected
    }
}

fn unreadable(subject: &str, first_line: u32, error: &SyntaxError) -> Error {
    Error { line: Some(first_line + error.line - 1), ..Error::new(format!("cannot read {subject}: {error}")) }
}
