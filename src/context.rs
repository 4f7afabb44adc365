//! What a parser is given beside the text.

use bumpalo::Bump;

use crate::catalog::Catalog;

/// Everything known about a plan from outside it.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    /// Holds whatever the plans need that is not in the input.
    pub arena: &'a Bump,
    /// The user's DDL.
    pub catalog: &'a Catalog,
    /// The current database, if the user named it.
    pub database: Option<&'a str>,
    /// Each table reference of the statement's SQL, as its alias (or bare name) and its table. Empty without SQL.
    pub aliases: &'a [(&'a str, &'a str)],
}
