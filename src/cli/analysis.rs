//! The flags that say how plans are analysed.

use std::path::PathBuf;

use crate::{Analyzer, Error};

#[derive(Debug, clap::Args)]
pub(super) struct AnalysisArgs {
    /// DDL of the tables and views (repeatable)
    #[arg(long, value_name = "FILE|DIR")]
    schema: Vec<PathBuf>,
    /// The current database, for plans that print tables without one
    #[arg(long, value_name = "NAME")]
    database: Option<String>,
    /// Operators and functions to add to an engine's grammar (repeatable)
    #[arg(long, value_name = "FILE")]
    grammar: Vec<PathBuf>,
    /// Show the lineage as the plan has it, without undoing the optimiser
    #[arg(long)]
    no_restore: bool,
    /// Mask every literal in the output
    #[arg(long)]
    redact_literals: bool,
}

impl AnalysisArgs {
    pub(super) fn analyzer(&self) -> Result<Analyzer, Error> {
        let mut analyzer = Analyzer::new();
        analyzer.database.clone_from(&self.database);
        analyzer.keep_optimised = self.no_restore;
        analyzer.redact_literals = self.redact_literals;
        for path in &self.grammar {
            analyzer.add_grammar(&std::fs::read_to_string(path)?)?;
        }
        for path in &self.schema {
            for warning in analyzer.add_schema(&std::fs::read_to_string(path)?) {
                eprintln!("warning: {}: {warning}", path.display());
            }
        }
        Ok(analyzer)
    }
}
