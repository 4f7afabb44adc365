//! One output of one plan, and which of a table's many logged writes still count.

use std::sync::Arc;

use super::names::Tables;
use super::report::Proof;
use crate::lineage::{Column, Outcome, Output, Record};
use crate::plan::WriteMode;

#[derive(Debug)]
pub(super) struct Witness {
    pub record: Arc<Record>,
    position: usize,
    /// The lineage of the statement's SQL, if the user gave it.
    pub written: Option<Arc<Record>>,
}

impl Witness {
    pub fn of(record: Record, written: Option<Record>) -> impl Iterator<Item = Witness> {
        let (record, written) = (Arc::new(record), written.map(Arc::new));
        (0..record.outputs.len()).map(move |position| Witness {
            record: record.clone(),
            position,
            written: written.clone(),
        })
    }

    pub fn output(&self) -> &Output {
        &self.record.outputs[self.position]
    }

    /// The outputs of the SQL that have this one's target.
    pub fn written_outputs(&self) -> impl Iterator<Item = &Output> {
        self.written.iter().flat_map(|written| &written.outputs).filter(|other| other.table == self.output().table)
    }

    pub fn name_sources<'w>(&'w self, tables: &mut Tables<'w>) {
        for input in [&self.record].into_iter().chain(&self.written).flat_map(|record| &record.inputs) {
            tables.add(&input.table, &input.table);
            tables.add_dataset(input.dataset.as_ref(), &input.table);
        }
    }

    /// Where to look in the plan for `column`, or for the statement.
    pub fn proof(&self, column: Option<&Column>) -> Proof {
        let origin = &self.record.origin;
        Proof {
            file: origin.file.clone(),
            line: column.map(|column| column.line).filter(|&line| line > 0).unwrap_or(origin.line),
            expression: column.map(|column| column.transform_expr.clone()),
            text: column.and_then(|column| column.excerpt.clone()),
        }
    }

    /// Whether `self` is a later version of the statement `other`: it writes the same partitions, and either is a
    /// later run of the same job, or replaces the rows from the same tables.
    fn supersedes(&self, other: &Witness) -> bool {
        let (Some(run), Some(other_run)) = (&self.record.run, &other.record.run) else { return false };
        let rank = |run: &crate::lineage::Run| (run.outcome != Outcome::Failed, run.start.or(run.end), run.execution);
        let partitions = |output: &Output| output.partitions.values().map(|value| job_key(value)).collect::<Vec<_>>();
        let reads = |witness: &Witness, table: &str| witness.record.inputs.iter().any(|input| input.table == table);
        let is_rerun = run.job.as_deref().map(job_key) == other_run.job.as_deref().map(job_key)
            && (&run.application, &run.attempt) != (&other_run.application, &other_run.attempt);
        let replaces = matches!(self.output().mode, Some(WriteMode::Overwrite | WriteMode::Create | WriteMode::View))
            && self.record.inputs.len() == other.record.inputs.len()
            && self.record.inputs.iter().all(|input| reads(other, &input.table));
        rank(run) > rank(other_run) && partitions(self.output()) == partitions(other.output()) && (is_rerun || replaces)
    }

    fn repeats(&self, other: &Witness) -> bool {
        let same = |(column, other): (&Column, &Column)| {
            (&column.target_column, &column.source_columns, column.status)
                == (&other.target_column, &other.source_columns, other.status)
        };
        let (output, other_output) = (self.output(), other.output());
        let application = |witness: &Witness| witness.record.run.as_ref().map(|run| run.application.clone());
        application(self) == application(other)
            && self.record.inputs == other.record.inputs
            && output.columns.len() == other_output.columns.len()
            && output.columns.iter().zip(&other_output.columns).all(same)
    }
}

/// Adds `new` to the writes of its table, which then hold only the latest version of each statement.
pub(super) fn keep_latest(witnesses: &mut Vec<Witness>, new: Witness) {
    if !witnesses.iter().any(|known| known.supersedes(&new)) {
        witnesses.retain(|known| !new.supersedes(known) && !new.repeats(known));
        witnesses.push(new);
    }
}

/// `name` without the dates and run numbers that change from one run of a job to the next: any stretch of digits and
/// separators with four digits or more.
pub(super) fn job_key(name: &str) -> String {
    let is_numeric = |c: char| c.is_ascii_digit() || "-_:./ ".contains(c);
    let mut key = String::new();
    let mut rest = name;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let end = rest[start..].find(|c| !is_numeric(c)).map_or(rest.len(), |length| start + length);
        let digits = rest[start..end].bytes().filter(u8::is_ascii_digit).count();
        key += &rest[..if digits < 4 { end } else { start }];
        rest = &rest[end..];
    }
    key + rest
}
