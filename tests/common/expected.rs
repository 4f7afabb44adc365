//! `expected.txt`: the lineage that a sample's query means. `samples/README.md` describes it.

use std::collections::BTreeSet;

use unplan::Record;
use unplan::lineage::{Column, Output, OutputKind};

const QUERY: &str = "(query).";

#[derive(Debug)]
pub struct Expected(Vec<Line>);

#[derive(Debug)]
struct Line {
    target: String,
    required: BTreeSet<String>,
    optional: BTreeSet<String>,
}

impl Expected {
    pub fn parse(text: &str) -> Self {
        let line = |line: &str| {
            let (target, sources) = line.split_once(" <-").unwrap_or_else(|| panic!("no `<-` in `{line}`"));
            let sources = sources.split(", ").map(str::trim).filter(|source| !source.is_empty());
            let required = sources.clone().filter(|source| !source.ends_with('?')).map(str::to_owned).collect();
            let optional = sources.filter_map(|source| source.strip_suffix('?')).map(str::to_owned).collect();
            Line { target: target.to_owned(), required, optional }
        };
        Self(comparable(text).lines().map(line).collect())
    }

    pub fn column_count(&self) -> usize {
        self.0.len()
    }

    /// Describes each column of `records` that is complete and wrong.
    pub fn wrong_columns(&self, records: &[Record]) -> Vec<String> {
        let mut faults = Vec::new();
        for (record, output) in records.iter().flat_map(|record| record.outputs.iter().map(move |it| (record, it))) {
            for (position, column) in output.columns.iter().enumerate().filter(|(_, column)| column.is_complete()) {
                let sources = column.source_columns.iter();
                let found: BTreeSet<_> =
                    sources.map(|it| comparable(&format!("{}.{}", it.source_table, it.source_column))).collect();
                let agrees = |line: &&Line| {
                    found.is_superset(&line.required) && (&found - &line.required).is_subset(&line.optional)
                };
                let lines = self.lines_for(&record.form, output, position, column);
                if !lines.iter().any(agrees) {
                    let wanted: Vec<_> = lines.iter().map(|line| &line.required).collect();
                    faults.push(format!(
                        "{} is complete with {found:?}, but the query means {wanted:?}",
                        target(output, column)
                    ));
                }
            }
        }
        faults
    }

    /// Several lines fit where a statement inserts into one table twice.
    fn lines_for(&self, form: &str, output: &Output, position: usize, column: &Column) -> Vec<&Line> {
        match output.kind {
            // Calcite's tree of a Hive insert has no target.
            OutputKind::Query if form == "cbo" => self.0.iter().skip(position).take(1).collect(),
            // Hive and Flink do not keep the names of a query's columns.
            OutputKind::Query => {
                self.0.iter().filter(|line| line.target.starts_with(QUERY)).skip(position).take(1).collect()
            }
            OutputKind::Write => self.0.iter().filter(|line| line.target == target(output, column)).collect(),
        }
    }
}

fn target(output: &Output, column: &Column) -> String {
    let table = output.table.as_deref().unwrap_or("(query)");
    comparable(&format!("{table}.{}", column.target_column.as_deref().unwrap_or("?")))
}

/// Engines print a name in any case, and a local path with or without its scheme.
fn comparable(names: &str) -> String {
    names.to_lowercase().replace("file:/", "/")
}
