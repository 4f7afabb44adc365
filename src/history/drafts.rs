//! Joins the plans of nested executions into statements.
//!
//! A command often holds the query as its author wrote it and names the table, while an execution nested in it holds
//! the plan that ran and names only a path, or no target at all. Together they are one statement.

use super::execution::Execution;
use crate::plan::{Dataset, Operator, Plan, Relation, Statement, Write, WriteMode};

/// Columns that Delta adds to the rows that it writes, and that its tables do not have.
const DELTA_COLUMNS: [&str; 3] = ["_change_type", "_row-id-col-", "_row-commit-version-col-"];

/// A statement, and the executions that it is made of, outermost first.
pub(super) struct Draft<'a> {
    pub statement: Statement<'a>,
    pub members: Vec<&'a Execution>,
}

/// Joins `inner` to the statement whose work it does, or else adds it as a statement of its own.
pub(super) fn add<'a>(drafts: &mut Vec<Draft<'a>>, inner: Draft<'a>, nesting_is_guessed: bool) {
    let mut fitting = drafts.iter_mut().rev().filter(|outer| outer.is_done_by(&inner, nesting_is_guessed));
    match (fitting.next(), fitting.next()) {
        (Some(outer), other) if other.is_none() || !nesting_is_guessed => outer.absorb(inner),
        _ => drafts.push(inner),
    }
}

impl<'a> Draft<'a> {
    pub fn is_query(&self) -> bool {
        let plan = &self.statement.plan;
        plan.roots.iter().all(|&root| matches!(plan[root].operator, Operator::Query(_)))
    }

    /// Whether `member` is a step of this statement that adds nothing to it. A command that changes rows has said all
    /// in its own plan, and Hudi writes from an RDD of the query that its command prints.
    pub fn is_served_by(&self, member: &Execution, nesting_is_guessed: bool) -> bool {
        let (command, Some(write)) = (self.members[0], only_write(&self.statement.plan)) else { return false };
        if !command.holds(member) {
            return false;
        }
        let changes_rows = matches!(write.mode, WriteMode::Update | WriteMode::Delete | WriteMode::Merge);
        let is_hudi = command.top().contains("Hoodie") || command.plan.contains(" org.apache.hudi.");
        let may_name_target = write.target.name().is_none() && member.is_bare_command();
        (changes_rows && (command.is_bare_command() || !nesting_is_guessed) || is_hudi) && !may_name_target
    }

    fn is_done_by(&self, inner: &Draft, nesting_is_guessed: bool) -> bool {
        let (Some(last), Some(write)) = (self.members.last(), only_write(&self.statement.plan)) else { return false };
        let member = inner.members[0];
        if !self.members[0].holds(member) || inner.statement.plan.roots.len() != 1 {
            return false;
        }
        let names = column_names(&inner.statement.plan);
        let Some(inner_write) = only_write(&inner.statement.plan) else {
            // Delta's and JDBC's writers run the query with no write operator above it, among other queries.
            let is_named = !names.is_empty() && names.iter().all(Option::is_some);
            let is_same_query = matches!(write.mode, WriteMode::Insert | WriteMode::Overwrite | WriteMode::Create)
                && !nesting_is_guessed
                && (same_names(names, &write.names)
                    || (member.jobs.is_none() && write.names.iter().all(Option::is_none)));
            return last.is_bare_command() && is_named && (member.task_rows_written.is_some() || is_same_query);
        };
        if !last.is_bare_command() {
            // A micro-batch, or a write up to Spark 3.1, is logged again inside itself.
            return last.top() == member.top() && write.target.name() == inner_write.target.name()
                || (last.top().ends_with("AsSelect") && same_table(write.target, inner_write.target));
        }
        match (write.target, inner_write.target) {
            (Relation::Table(_), Relation::Table(_)) => same_table(write.target, inner_write.target),
            (Relation::Path(_), Relation::Table(_)) => false,
            _ if !nesting_is_guessed => true,
            (Relation::Table(table), Relation::Path(path)) => last_step(path, '/') == last_step(table, '.'),
            (Relation::Path(outer), Relation::Path(inner)) => inner.ends_with(&Dataset::at(outer).name),
            _ => false,
        }
    }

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
        // Some commands print only the first line of their query.
        let has_scans = |plan: &Plan| plan.node_ids().any(|node| plan.scan(node).is_some());
        self.statement.earlier = self.statement.earlier.take().or(written.filter(has_scans));
    }
}

/// Makes the root of `plan` a write into the target of `outer`.
fn retarget<'a>(plan: &mut Plan<'a>, outer: &Write<'a>) {
    let &[root] = &plan.roots[..] else { return };
    let mut write = Write::to(outer.target, outer.mode);
    (write.dataset, write.partitions) = (outer.dataset.clone(), outer.partitions.clone());
    write.names = column_names(plan).to_vec();
    if let Operator::Write(inner) = &mut plan[root].operator {
        let location = if let Relation::Path(path) = inner.target { Some(Dataset::at(path)) } else { None };
        write.dataset = inner.dataset.take().or(location).or(write.dataset);
        write.target = match (outer.target, inner.target) {
            // One of the two may lack the catalog.
            (Relation::Table(name), Relation::Table(other)) if other.len() > name.len() => inner.target,
            (Relation::Table(_), _) => outer.target,
            (_, named) if named.name().is_some() => named,
            _ => outer.target,
        };
        if write.partitions.is_empty() {
            write.partitions = std::mem::take(&mut inner.partitions);
        }
    } else if write.names.len() == plan[root].output.len() {
        let is_stored =
            |name: Option<&str>| !DELTA_COLUMNS.iter().any(|own| name.is_some_and(|it| it.starts_with(own)));
        let columns = write.names.iter().zip(plan[root].output).filter(|&(&name, _)| is_stored(name));
        let (names, row): (Vec<_>, Vec<_>) = columns.map(|(&name, &id)| (name, id)).unzip();
        (write.names, plan[root].output) = (names, plan.list(&row));
    }
    plan[root].operator = Operator::Write(Box::new(write));
}

fn same_table(left: Relation, right: Relation) -> bool {
    let (Relation::Table(left), Relation::Table(right)) = (left, right) else { return false };
    left.rsplit('.').zip(right.rsplit('.')).all(|(left, right)| left.eq_ignore_ascii_case(right))
}

fn same_names(left: &[Option<&str>], right: &[Option<&str>]) -> bool {
    let same = |pair: (&Option<&str>, &Option<&str>)| matches!(pair, (Some(a), Some(b)) if a.eq_ignore_ascii_case(b));
    left.len() == right.len() && left.iter().zip(right).all(same)
}

fn last_step(name: &str, separator: char) -> &str {
    name.rsplit(separator).next().unwrap_or(name)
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
