//! Makes statements of a group of executions.
//!
//! A command often holds the query as its author wrote it and names the table, while an execution nested in it holds
//! the plan that ran and names only a path. Together they are one statement.

use bumpalo::Bump;
use jiff::Timestamp;

use super::execution::Execution;
use super::groups::{Group, sum};
use super::housekeeping;
use super::merge::{add_inputs, reads_no_more};
use super::plan_info::Counts;
use crate::catalog::Catalog;
use crate::lineage::{Outcome, Record, Run};
use crate::plan::{Dataset, Operator, Plan, Relation, Statement, Write};
use crate::{Analyzer, Context, Error, secrets, spark};

/// The most of a description or an error that a record keeps.
const EXCERPT_CHARS: usize = 300;

/// What every statement of one application is read with.
pub(super) struct Reader<'a> {
    pub analyzer: &'a Analyzer,
    /// The facts that all its runs share.
    pub application: Run,
}

/// A statement, and the executions that it is made of, outermost first.
struct Draft<'a> {
    statement: Statement<'a>,
    members: Vec<&'a Execution>,
}

/// The records of a group, and an error for each plan that could not be read.
#[derive(Default)]
pub(super) struct Analysis {
    pub records: Vec<Record>,
    pub errors: Vec<(String, Error)>,
}

impl Reader<'_> {
    /// Analyses `group`. `prepare` sees each statement before it is restored.
    pub fn analyse(&self, group: &Group, catalog: &Catalog, prepare: &mut dyn FnMut(&mut Statement, &Run)) -> Analysis {
        let mut analysis = Analysis::default();
        let root = &group.members[0];
        if housekeeping::is_maintenance(root) && !group.nesting_is_guessed {
            return analysis;
        }
        let arena = Bump::new();
        let context = Context { catalog, ..self.analyzer.context(&arena) };
        let mut drafts: Vec<Draft> = Vec::new();
        for member in group.members.iter().filter(|member| !housekeeping::is_housekeeping(member)) {
            let grammar = self.analyzer.spark_grammar();
            match grammar.and_then(|grammar| spark::read_execution(member.for_parser(), grammar, context)) {
                Ok(Some(statement)) => add(&mut drafts, Draft { statement, members: vec![member] }, group),
                Ok(None) => {}
                Err(error) => {
                    let error = Error { line: Some(member.line), ..error };
                    analysis.errors.push((member.file.to_string(), error));
                }
            }
        }
        for Draft { mut statement, members } in drafts {
            let is_side_query = members[0].id != root.id && only_write(&statement.plan).is_none();
            let is_side_query = is_side_query && statement.plan.roots.len() == 1;
            let run = self.run(&members, root);
            prepare(&mut statement, &run);
            let mut record = self.analyzer.record(statement, context);
            record.origin.file = Some(members[0].file.to_string());
            record.origin.line = members[0].line;
            record.run = Some(run);
            let serves_root = is_side_query && analysis.records.first().is_some_and(|first| is_of(first, root));
            match analysis.records.first_mut().filter(|_| serves_root) {
                Some(main) if !group.nesting_is_guessed => add_inputs(main, record.inputs),
                Some(main) if reads_no_more(&record, main) => {}
                _ => analysis.records.push(record),
            }
        }
        analysis
    }

    fn run(&self, members: &[&Execution], root: &Execution) -> Run {
        let outermost = members[0];
        // Without a word from the end event, a failure shows only on the execution that ran the job.
        let failed = members.iter().find(|member| member.outcome().0 == Outcome::Failed);
        let innermost = members.last().filter(|_| outermost.has_ended);
        let (outcome, error) =
            if outermost.verdict.is_some() { None } else { failed.or(innermost) }.unwrap_or(&outermost).outcome();
        let highest = |rows: fn(&Execution) -> Option<u64>| members.iter().filter_map(|member| rows(member)).max();
        let task_rows = members.iter().map(|member| member.task_rows_written).fold(None, sum);
        let rows_written = highest(|member| member.rows(Counts::RowsWritten)).or(task_rows);
        let timestamp = |milliseconds: Option<i64>| Timestamp::from_millisecond(milliseconds?).ok();
        Run {
            execution: Some(outermost.id),
            description: self.excerpt(&outermost.description).filter(|_| root.stream.is_none()),
            start: timestamp(outermost.start),
            end: timestamp(outermost.end),
            outcome,
            error: error.and_then(|error| self.excerpt(error.lines().next()?)),
            rows_read: highest(|member| member.rows(Counts::RowsRead)),
            rows_written: rows_written.filter(|_| outcome == Outcome::Succeeded),
            ..self.application.clone()
        }
    }

    /// Free text as a record may show it. It can quote SQL or data, so it counts as a literal.
    pub fn excerpt(&self, text: &str) -> Option<String> {
        let shown = !text.trim().is_empty() && !self.analyzer.redact_literals;
        shown.then(|| secrets::mask(text.trim()).chars().take(EXCERPT_CHARS).collect())
    }
}

fn is_of(record: &Record, execution: &Execution) -> bool {
    record.run.as_ref().is_some_and(|run| run.execution == Some(execution.id))
}

/// Joins `inner` to the statement whose work it does, or else adds it as a statement of its own.
fn add<'a>(drafts: &mut Vec<Draft<'a>>, inner: Draft<'a>, group: &Group) {
    match drafts.iter_mut().rev().find(|outer| does_the_work(&inner, outer, group.nesting_is_guessed)) {
        Some(outer) => outer.absorb(inner),
        None => drafts.push(inner),
    }
}

fn does_the_work(inner: &Draft, outer: &Draft, nesting_is_guessed: bool) -> bool {
    let (Some(last), Some(write)) = (outer.members.last(), only_write(&outer.statement.plan)) else { return false };
    let member = inner.members[0];
    let ran_inside = member.id > last.id && last.end.zip(member.start).is_none_or(|(end, start)| start <= end);
    if !ran_inside || inner.statement.plan.roots.len() != 1 {
        return false;
    }
    let names = column_names(&inner.statement.plan);
    let same_names = names.len() == write.names.len()
        && names.iter().zip(&write.names).all(|pair| matches!(pair, (Some(a), Some(b)) if a.eq_ignore_ascii_case(b)));
    let Some(inner_write) = only_write(&inner.statement.plan) else {
        // Delta's and JDBC's writers run the query with no write operator above it.
        return last.is_bare_command() && same_names && !names.is_empty() && !nesting_is_guessed;
    };
    match (write.target, inner_write.target) {
        (Relation::Table(outer), Relation::Table(inner)) => {
            outer.eq_ignore_ascii_case(inner) && !is_finished_write(last)
        }
        (Relation::Path(outer), Relation::Path(inner)) => {
            Dataset::at(outer).name == Dataset::at(inner).name && last.is_bare_command()
        }
        (Relation::Table(table), Relation::Path(path)) => {
            let folder = path.trim_end_matches('/').rsplit('/').next();
            last.is_bare_command() && (!nesting_is_guessed || (same_names && folder == table.rsplit('.').next()))
        }
        (Relation::Path(_), Relation::Table(_)) => false,
        // A micro-batch logs its write twice, one inside the other.
        _ => last.top() == member.top() || (last.is_bare_command() && !nesting_is_guessed),
    }
}

/// Whether the execution counted rows that it wrote itself, so that a write inside it is another one.
fn is_finished_write(execution: &Execution) -> bool {
    !execution.is_bare_command() && execution.rows(Counts::RowsWritten).is_some()
}

impl<'a> Draft<'a> {
    /// Takes the plan that ran from `inner`, and keeps the target, and its own tree as the one that was written.
    fn absorb(&mut self, inner: Draft<'a>) {
        let Draft { mut statement, members } = inner;
        let is_unoptimised = self.members.last().is_some_and(|member| member.is_bare_command());
        self.members.extend(members);
        let Some(outer) = only_write(&self.statement.plan) else { return };
        for plan in std::iter::once(&mut statement.plan).chain(&mut statement.earlier) {
            retarget(plan, outer);
        }
        let outer = std::mem::replace(&mut self.statement, statement);
        let written = outer.earlier.or(is_unoptimised.then_some(outer.plan));
        // Of several commands the innermost holds the most: the outer ones may print one line of the query.
        let has_scans = |plan: &Plan| plan.node_ids().any(|node| plan.scan(node).is_some());
        self.statement.earlier = self.statement.earlier.take().or(written.filter(has_scans));
    }
}

/// Makes the root of `plan` a write into the target of `outer`.
fn retarget<'a>(plan: &mut Plan<'a>, outer: &Write<'a>) {
    let (&[root], names) = (&plan.roots[..], column_names(plan).to_vec()) else { return };
    let mut write = Write {
        dataset: outer.dataset.clone(),
        partitions: outer.partitions.clone(),
        ..Write::to(outer.target, outer.mode)
    };
    write.names = names;
    if let Operator::Write(inner) = &mut plan[root].operator {
        let location = if let Relation::Path(path) = inner.target { Some(Dataset::at(path)) } else { None };
        write.dataset = inner.dataset.take().or(location).or(write.dataset);
        if !matches!(outer.target, Relation::Table(_)) && inner.target.name().is_some() {
            write.target = inner.target;
        }
        if write.partitions.is_empty() {
            write.partitions = std::mem::take(&mut inner.partitions);
        }
    }
    plan[root].operator = Operator::Write(Box::new(write));
}

fn only_write<'p, 'a>(plan: &'p Plan<'a>) -> Option<&'p Write<'a>> {
    match &plan.roots[..] {
        &[root] if let Operator::Write(write) = &plan[root].operator => Some(write),
        _ => None,
    }
}

fn column_names<'p, 'a>(plan: &'p Plan<'a>) -> &'p [Option<&'a str>] {
    match plan.roots.first().map(|&root| &plan[root].operator) {
        Some(Operator::Write(write)) => &write.names,
        Some(Operator::Query(names)) => names,
        _ => &[],
    }
}
