//! The totals of a batch.

use std::collections::BTreeMap;
use std::fmt;

use crate::Record;
use crate::lineage::Outcome;
use crate::plan::GapCode;

/// How many kinds of gap a summary shows.
const COMMONEST: usize = 3;

/// How many statements there were, how much of their lineage is complete, and what most often keeps it from that.
#[derive(Debug, Clone, Default)]
pub struct Summary {
    /// The records.
    pub statements: u64,
    /// Those of statements that failed.
    pub failed: u64,
    /// Their output columns.
    pub columns: u64,
    /// Those that are complete.
    pub complete: u64,
    /// For each kind of gap, the columns that have it and the first remedy given.
    gaps: BTreeMap<GapCode, (u64, String)>,
}

impl Summary {
    /// Counts `record` in.
    pub fn add(&mut self, record: &Record) {
        self.statements += 1;
        self.failed += u64::from(record.run.as_ref().is_some_and(|run| run.outcome == Outcome::Failed));
        for column in record.columns() {
            self.columns += 1;
            self.complete += u64::from(column.is_complete());
            for (position, gap) in column.gaps.iter().enumerate() {
                if column.gaps[..position].iter().all(|earlier| earlier.code != gap.code) {
                    self.gaps.entry(gap.code).or_insert_with(|| (0, gap.remedy.clone())).0 += 1;
                }
            }
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", counted(self.statements, "statement"))?;
        if self.failed > 0 {
            write!(out, " ({} failed)", self.failed)?;
        }
        // Rounded down, so that 100% means all.
        if let Some(permille) = (self.complete * 1000).checked_div(self.columns) {
            let columns = counted(self.columns, "column");
            write!(out, ", {} of {columns} complete ({}.{}%)", self.complete, permille / 10, permille % 10)?;
        }
        let mut gaps: Vec<_> = self.gaps.iter().collect();
        gaps.sort_by_key(|(_, (columns, _))| std::cmp::Reverse(columns));
        for (code, (columns, remedy)) in gaps.into_iter().take(COMMONEST) {
            write!(out, "\n  {} in {}", code.name(), counted(*columns, "column"))?;
            if !remedy.is_empty() {
                write!(out, ": {remedy}")?;
            }
        }
        Ok(())
    }
}

/// `1 column`, `2 columns`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
