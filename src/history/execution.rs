//! One SQL execution, from its start event to its end.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::events::ExecutionStart;
use super::plan_info::Counts;
use crate::lineage::{Outcome, Record};
use crate::spark::{self, InfoNode};

pub(super) struct Execution {
    pub id: i64,
    /// The part of the log that holds the start event, and its line there.
    pub file: Arc<str>,
    pub line: u32,
    pub description: String,
    /// Equal for executions that one line of the user's program started.
    pub call_site: u64,
    pub plan: String,
    pub nodes: Vec<InfoNode>,
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub has_ended: bool,
    /// The end event's word, from Spark 3.4: empty on success.
    pub verdict: Option<String>,
    /// The jobs that it ran. `None` in a log from which job events were filtered out.
    pub jobs: Option<u32>,
    pub job_error: Option<String>,
    /// The id of the streaming query whose micro-batch it is.
    pub stream: Option<String>,
    /// By accumulator, with the highest total seen.
    counters: FxHashMap<i64, (Counts, Option<u64>)>,
    /// What its tasks say that they wrote, for writers that have no counter in the plan.
    pub task_rows_written: Option<u64>,
}

impl Execution {
    pub fn new(start: ExecutionStart, file: Arc<str>, line: u32) -> Self {
        let mut execution = Self {
            id: start.id,
            file,
            line,
            call_site: FxBuildHasher.hash_one((&start.description, &start.call_stack)),
            stream: stream_id(&start.description).map(str::to_owned),
            description: start.description,
            plan: start.plan,
            nodes: start.info.nodes,
            start: start.time,
            end: None,
            has_ended: false,
            verdict: None,
            jobs: None,
            job_error: None,
            counters: FxHashMap::default(),
            task_rows_written: None,
        };
        execution.watch(start.info.counters);
        execution
    }

    pub fn for_parser(&self) -> spark::Execution<'_> {
        spark::Execution { description: &self.plan, plan_info: &self.nodes, line: self.line }
    }

    /// Whether it is the outermost execution of the statement that `record` is about.
    pub fn is_source_of(&self, record: &Record) -> bool {
        record.run.as_ref().is_some_and(|run| run.execution == Some(self.id))
    }

    /// Roughly the bytes that it holds.
    pub fn weight(&self) -> usize {
        let nodes = self.nodes.iter().map(|node| size_of::<InfoNode>() + node.text.len());
        size_of::<Self>() + self.description.len() + self.plan.len() + nodes.sum::<usize>()
    }

    /// The name of the operator at the top.
    pub fn top(&self) -> &str {
        let names = self.nodes.iter().map(|node| node.name.trim_start_matches("Execute "));
        names.clone().find(|name| !matches!(*name, "AdaptiveSparkPlan" | "ResultQueryStage")).unwrap_or_default()
    }

    pub fn leaves(&self) -> impl Iterator<Item = &InfoNode> + Clone {
        let is_leaf = |at: usize| self.nodes.get(at + 1).is_none_or(|next| next.depth <= self.nodes[at].depth);
        (0..self.nodes.len()).filter(move |&at| is_leaf(at)).map(|at| &self.nodes[at])
    }

    /// Whether it is a command with no physical plan of its own, which leaves any work to nested executions.
    pub fn is_bare_command(&self) -> bool {
        matches!(&self.nodes[..], [only] if !only.name.contains("Scan") && !only.name.starts_with("CommandResult"))
    }

    /// Whether `later`, which started after it, ended before it did.
    pub fn holds(&self, later: &Self) -> bool {
        self.end.zip(later.end.or(later.start)).is_none_or(|(end, later)| later <= end)
    }

    /// Equal for two executions of one planned write: planning it again would make new accumulators.
    pub fn identity(&self) -> u64 {
        let writes = self.counters.iter().filter(|(_, counter)| counter.0 == Counts::RowsWritten);
        match writes.map(|(&id, _)| id).min() {
            Some(accumulator) => FxBuildHasher.hash_one((accumulator, &self.nodes[0].text)),
            None => FxBuildHasher.hash_one(&self.plan),
        }
    }

    pub fn watch(&mut self, counters: Vec<(i64, Counts)>) {
        for (id, counts) in counters {
            self.counters.entry(id).or_insert((counts, None));
        }
    }

    /// Takes note of accumulators' totals.
    pub fn count(&mut self, totals: &[(i64, i64)]) {
        for (id, total) in totals {
            if let Some((_, highest)) = self.counters.get_mut(id) {
                *highest = (*highest).max(u64::try_from(*total).ok());
            }
        }
    }

    pub fn rows(&self, wanted: Counts) -> Option<u64> {
        let totals = self.counters.values().filter(|(counts, _)| *counts == wanted).filter_map(|(_, total)| *total);
        totals.reduce(u64::saturating_add)
    }

    pub fn end_job(&mut self, error: Option<String>) {
        // A job that was cancelled because its result was not needed is followed by others that succeed.
        if self
            .job_error
            .as_ref()
            .is_none_or(|earlier| earlier.lines().next().is_some_and(|line| line.contains("cancelled")))
        {
            self.job_error = error;
        }
    }

    /// How it ended, and with what error.
    pub fn outcome(&self) -> (Outcome, Option<&str>) {
        let has_write_counter = self.counters.values().any(|(counts, _)| *counts == Counts::RowsWritten);
        match (self.verdict.as_deref(), self.job_error.as_deref()) {
            (Some(""), _) => (Outcome::Succeeded, None),
            (Some(error), _) | (None, Some(error)) => (Outcome::Failed, Some(error)),
            _ if !self.has_ended => (Outcome::Unfinished, None),
            // Even a write of no rows runs a job. Without one it was refused or skipped, as when the path exists.
            _ if self.jobs.is_none() || (self.jobs == Some(0) && has_write_counter) => (Outcome::Unknown, None),
            _ => (Outcome::Succeeded, None),
        }
    }
}

/// From Spark 3, a micro-batch is described as `<name>\nid = <id>\nrunId = <id>\nbatch = <n>`.
fn stream_id(description: &str) -> Option<&str> {
    let (before, _) = description.split_once("\nrunId = ")?;
    before.rsplit('\n').next()?.strip_prefix("id = ")
}
