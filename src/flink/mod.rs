//! Reads Flink's plans.

use serde::Deserialize;

use crate::grammar::Grammar;
use crate::plan::Statement;
use crate::{Context, Error};

/// How an operator is laid out: the keys of `[operators]` in `grammars/flink.toml`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Passes its input through.
    Pass,
}

/// Whether `text` holds a plan of Flink's. Quick, and needs no grammar.
pub fn detects(_text: &str) -> bool {
    false
}

/// The statements in `text`, in order.
pub fn read<'a>(
    _text: &'a str,
    _grammar: &'a Grammar<Kind>,
    _context: Context<'a>,
) -> Result<Vec<Statement<'a>>, Error> {
    Err(Error::new("Flink plans are not supported yet"))
}
