//! Chooses records by time and by table.

use glob::{MatchOptions, Pattern};

use crate::input::Period;
use crate::{Error, Record};

/// Which records are wanted. By default, all.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// When the statement ran. A plan that is not from a log has no time, and is kept.
    pub period: Period,
    tables: Vec<Pattern>,
}

impl Filter {
    /// Keeps the statements that read or write a table or path that matches `pattern`, beside any kept so far.
    ///
    /// `*`, `?` and `[…]` are wildcards, and case is ignored. The catalog, database or scheme may be left out.
    pub fn add_table(&mut self, pattern: &str) -> Result<(), Error> {
        let invalid = |error: glob::PatternError| Error::new(format!("`{pattern}` is no valid pattern: {}", error.msg));
        self.tables.push(Pattern::new(pattern.replace('`', "").trim_end_matches('/')).map_err(invalid)?);
        Ok(())
    }

    /// Whether `record` is wanted.
    pub fn keeps(&self, record: &Record) -> bool {
        let times = record.run.as_ref().and_then(|run| Some((run.start?, run.end.or(run.start)?)));
        let written = record.outputs.iter().filter_map(|output| output.table.as_deref());
        let mut tables = record.inputs.iter().map(|input| input.table.as_str()).chain(written);
        times.is_none_or(|(start, end)| self.period.overlaps(start, end))
            && (self.tables.is_empty() || tables.any(|table| self.matches(table)))
    }

    fn matches(&self, table: &str) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        let mut spellings = vec![table];
        if table.contains('/') {
            let rest = table.split_once(':').map_or(table, |(_, rest)| rest);
            let rest = rest.strip_prefix("//").unwrap_or(rest);
            spellings.extend([rest, &rest[rest.find('/').unwrap_or(0)..]]);
        } else {
            spellings.extend(table.match_indices('.').map(|(dot, _)| &table[dot + 1..]));
        }
        self.tables.iter().any(|pattern| spellings.iter().any(|name| pattern.matches_with(name, options)))
    }
}
