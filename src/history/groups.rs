//! Follows executions through a log, and gathers those that are nested in one another.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::events::{ExecutionEnd, StageEnd};
use super::execution::Execution;
use super::plan_info::scans_rdd;

/// A full listener queue drops events, so some executions never end. Past these bounds the oldest is given up.
const MAX_OPEN_GROUPS: usize = 2_000;
const MAX_MEMBERS: usize = 2_000;

/// An execution with those that ran inside it, outermost first.
#[derive(Default)]
pub(super) struct Group {
    pub members: Vec<Execution>,
    /// Before Spark 3.4 only time and call site suggest nesting, and another thread's work can look the same.
    pub nesting_is_guessed: bool,
}

struct Job {
    execution: i64,
    stages: Vec<i64>,
}

#[derive(Default)]
pub(super) struct Groups {
    /// By the id of the root, which may be logged after its first members.
    open: BTreeMap<i64, Group>,
    /// The root of each execution that has not ended.
    running: FxHashMap<i64, i64>,
    /// The roots that have closed, one bit each.
    closed: FxHashMap<i64, u64>,
    jobs: FxHashMap<i64, Job>,
    has_job_events: bool,
    /// The groups whose executions have all ended.
    pub finished: Vec<Group>,
}

impl Groups {
    pub fn start(&mut self, execution: Execution, logged_root: Option<i64>) {
        let id = execution.id;
        let root = match logged_root {
            // A thread keeps the root that it inherited, long after that has ended.
            Some(root) if self.closed.get(&(root / 64)).is_some_and(|bits| bits >> (root % 64) & 1 == 1) => id,
            Some(root) => root,
            None => self.likely_root(&execution).unwrap_or(id),
        };
        self.running.insert(id, root);
        let group = self.open.entry(root).or_default();
        group.nesting_is_guessed = logged_root.is_none();
        group.members.insert(if root == id { 0 } else { group.members.len() }, execution);
        if group.members.len() > MAX_MEMBERS {
            self.close(root);
        } else if let Some(&oldest) = self.open.keys().next().filter(|_| self.open.len() > MAX_OPEN_GROUPS) {
            self.close(oldest);
        }
    }

    fn likely_root(&self, execution: &Execution) -> Option<i64> {
        let roots = self.open.values().rev().map(|group| &group.members[0]).filter(|root| !root.has_ended);
        let holds = |root: &&Execution| match (&root.stream, &execution.stream) {
            (Some(_), Some(_)) => root.description == execution.description,
            // A Python `foreachBatch` function runs on another thread, and gets the batch as an RDD.
            (Some(_), None) => execution.leaves().any(|leaf| scans_rdd(&leaf.name)),
            _ => root.call_site == execution.call_site && root.is_bare_command(),
        };
        // Delta puts a call site of its own on what it runs.
        let mut commands =
            roots.clone().filter(|root| root.is_bare_command() && execution.description.contains("Delta"));
        let only_command = commands.next().filter(|_| commands.next().is_none());
        roots.clone().find(holds).or(only_command).map(|root| root.id)
    }

    pub fn execution(&mut self, id: i64) -> Option<&mut Execution> {
        self.open.get_mut(self.running.get(&id)?)?.members.iter_mut().rfind(|member| member.id == id)
    }

    pub fn end(&mut self, end: ExecutionEnd) {
        let Some(execution) = self.execution(end.execution_id) else { return };
        (execution.has_ended, execution.end, execution.verdict) = (true, end.time, end.error_message);
        self.jobs.retain(|_, job| job.execution != end.execution_id);
        let Some(root) = self.running.remove(&end.execution_id) else { return };
        let members = &self.open[&root].members;
        if members[0].id == root && members.iter().all(|member| member.has_ended) {
            self.close(root);
        }
    }

    pub fn start_job(&mut self, job: i64, execution: Option<i64>, stages: Vec<i64>, stream: Option<String>) {
        self.has_job_events = true;
        if let Some(running) = execution.and_then(|id| self.execution(id)) {
            *running.jobs.get_or_insert(0) += 1;
            running.stream = stream.or(running.stream.take());
            let execution = running.id;
            self.jobs.insert(job, Job { execution, stages });
        }
    }

    pub fn end_stage(&mut self, end: &StageEnd) {
        let job = self.jobs.iter().filter(|(_, job)| job.stages.contains(&end.stage)).min_by_key(|&(id, _)| id);
        if let Some(execution) = job.map(|(_, job)| job.execution).and_then(|id| self.execution(id)) {
            execution.count(&end.counters);
            execution.task_rows_written = sum(execution.task_rows_written, end.rows_written);
        }
    }

    pub fn end_job(&mut self, job: i64, error: Option<String>) {
        if let Some(execution) = self.jobs.remove(&job).and_then(|job| self.execution(job.execution)) {
            execution.end_job(error);
        }
    }

    /// Closes what is still open at the end of the log, and gives the number of executions that had not ended.
    pub fn close_all(&mut self) -> usize {
        let unfinished = self.running.len();
        while let Some(&root) = self.open.keys().next() {
            self.close(root);
        }
        unfinished
    }

    fn close(&mut self, root: i64) {
        let Some(mut group) = self.open.remove(&root) else { return };
        *self.closed.entry(root.div_euclid(64)).or_default() |= 1 << root.rem_euclid(64);
        for member in &mut group.members {
            self.running.remove(&member.id);
            member.jobs = member.jobs.or(self.has_job_events.then_some(0));
        }
        if group.members[0].id == root {
            self.finished.push(group);
        } else {
            // The root is not in this log, so nothing says that its members are one statement.
            let alone = |member| Group { members: vec![member], nesting_is_guessed: false };
            self.finished.extend(group.members.into_iter().map(alone));
        }
    }
}

/// The sum of what is known.
pub(super) fn sum(left: Option<u64>, right: Option<u64>) -> Option<u64> {
    left.into_iter().chain(right).reduce(u64::saturating_add)
}
