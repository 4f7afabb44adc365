//! Keeps, for each column, the line of the plan that computes it.

use super::Analyzer;
use crate::lineage::{Column, Record};
use crate::secrets;

/// The most characters of a line that are kept.
const MOST_CHARS: usize = 160;

impl Analyzer {
    /// Quotes the lines of `text`, from which `records` were read.
    pub(super) fn quote_lines(&self, records: &mut [Record], text: &str) {
        if self.quotes() {
            let lines: Vec<&str> = text.lines().collect();
            for column in records.iter_mut().flat_map(columns) {
                column.excerpt = (column.line as usize).checked_sub(1).and_then(|at| excerpt(lines.get(at)?, column));
            }
        }
    }

    /// Quotes from the plan of a logged execution, whose lines have no numbers of their own: for each column, the
    /// first line that names the most of its sources.
    pub fn quote_description(&self, record: &mut Record, description: &str) {
        for column in columns(record).filter(|_| self.quotes()) {
            let marks: Vec<String> =
                column.source_columns.iter().map(|source| format!("{}#", source.source_column)).collect();
            let fit = |line: &&str| (marks.iter().filter(|mark| line.contains(*mark)).count(), line.contains(" AS "));
            let best = description.lines().rev().max_by_key(fit).filter(|line| fit(line).0 > 0);
            column.excerpt = best.and_then(|line| excerpt(line, column));
        }
    }

    fn quotes(&self) -> bool {
        self.keep_excerpts && !self.redact_literals
    }
}

fn columns(record: &mut Record) -> impl Iterator<Item = &mut Column> {
    record.outputs.iter_mut().flat_map(|output| &mut output.columns)
}

/// `line` without its secrets. Of a long one, the stretch around the column's first source.
fn excerpt(line: &str, column: &Column) -> Option<String> {
    let line = secrets::mask(line);
    let line = line.trim_start_matches([' ', '\t', ':', '+', '-', '|']).trim_end();
    let names = column.source_columns.iter().map(|source| &source.source_column).chain(&column.target_column);
    let focus = names.filter(|_| line.len() > MOST_CHARS).find_map(|name| line.find(name.as_str())).unwrap_or(0);
    let start = line.floor_char_boundary(focus.saturating_sub(MOST_CHARS / 4));
    let kept: String = line[start..].chars().take(MOST_CHARS).collect();
    let (before, after) = (if start > 0 { "…" } else { "" }, if start + kept.len() < line.len() { "…" } else { "" });
    line.contains(char::is_alphanumeric).then(|| format!("{before}{kept}{after}"))
}
