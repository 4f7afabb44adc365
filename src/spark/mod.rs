//! Reads Spark's plans.

use serde::Deserialize;

use crate::grammar::Grammar;
use crate::plan::Statement;
use crate::{Context, Error};

/// How an operator is laid out: the keys of `[operators]` in `grammars/spark.toml`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Passes its input through.
    Pass,
}

/// Whether `text` holds a plan of Spark's. Quick, and needs no grammar.
pub fn detects(_text: &str) -> bool {
    false
}

/// The statements in `text`, in order.
pub fn read<'a>(
    _text: &'a str,
    _grammar: &'a Grammar<Kind>,
    _context: Context<'a>,
) -> Result<Vec<Statement<'a>>, Error> {
    Err(Error::new("Spark plans are not supported yet"))
}

/// One SQL execution of an event log, as its start event or one adaptive update has it.
#[derive(Debug, Clone, Copy)]
pub struct Execution<'a> {
    /// `physicalPlanDescription`.
    pub description: &'a str,
    /// `sparkPlanInfo`, each node before its children.
    pub plan_info: &'a [InfoNode],
    /// The event's line in the log, which every node and gap takes.
    pub line: u32,
}

/// The statement that `execution` runs, or `None` for housekeeping that has no lineage.
pub fn read_execution<'a>(
    _execution: Execution<'a>,
    _grammar: &'a Grammar<Kind>,
    _context: Context<'a>,
) -> Result<Option<Statement<'a>>, Error> {
    Err(Error::new("Spark plans are not supported yet"))
}

/// One node of `sparkPlanInfo`.
#[derive(Debug, Clone, Default)]
pub struct InfoNode {
    /// 0 for the root.
    pub depth: usize,
    /// `nodeName`.
    pub name: String,
    /// `simpleString`.
    pub text: String,
    /// `metadata.Location`.
    pub location: Option<String>,
    /// `metadata.ReadSchema`.
    pub read_schema: Option<String>,
    /// Databricks' `explainId`: the node's number in the description.
    pub explain_id: Option<u32>,
}
