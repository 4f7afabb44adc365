//! Holds an application's recent statements back, so that what a later one shows can serve an earlier one.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Finding;
use super::execution::Execution;
use super::facts::{self, Facts};
use super::groups::Group;
use super::housekeeping;
use super::statement::{Analysis, Reader};
use crate::lineage::{OutputKind, Record};
use crate::plan::Statement;

/// The plan text that is held back: some hundreds of statements.
const MAX_WEIGHT: usize = 4 << 20;
const MAX_FACTS: usize = 10_000;
/// How many writes are remembered, to know one that is logged again.
const MAX_WRITES: usize = 256;

#[derive(Default)]
pub(super) struct Window {
    facts: Facts,
    held: VecDeque<Held>,
    weight: usize,
    /// The identity and call site of recent writes.
    writes: VecDeque<(u64, u64)>,
}

struct Held {
    records: Vec<Record>,
    /// The [`facts::key`] of each table and path in them.
    keys: Vec<String>,
    /// `None` once the records are final.
    group: Option<Group>,
    weight: usize,
}

impl Window {
    pub fn add(&mut self, group: Group, reader: &Reader, found: &mut Vec<Finding>) {
        let root = &group.members[0];
        if group.members.len() == 1 && self.is_repeat(root) {
            return;
        }
        let mut shown = Vec::new();
        let Analysis { records, errors } = reader.analyse(&group, &reader.analyzer.catalog, &mut |statement, run| {
            shown.append(&mut facts::shown_by(statement, run));
        });
        found.extend(errors.into_iter().map(|(file, error)| Finding::Failure(file, error)));
        if housekeeping::changes_definitions(root) && !records.iter().any(|record| root.is_source_of(record)) {
            self.forget_tables_named_by(root, reader);
        }
        if records.is_empty() {
            return;
        }
        if records.iter().flat_map(|record| &record.outputs).any(|output| output.kind == OutputKind::Write) {
            self.writes.truncate(MAX_WRITES);
            self.writes.push_front((root.identity(), root.call_site));
        }

        let keys: Vec<_> = records.iter().flat_map(facts::names).map(facts::key).collect();
        let reads =
            |key: &str| records.iter().flat_map(|record| &record.inputs).any(|input| facts::key(&input.table) == key);
        let weight = group.members.iter().map(Execution::weight).sum();
        let mut reads_what_it_replaces = false;
        for fact in shown {
            if self.facts.is_changed_by(&fact) {
                let changed = facts::key(&fact.name);
                reads_what_it_replaces |= reads(&changed);
                self.settle(|key| key == changed, reader);
                self.facts.forget(&changed);
            }
            self.facts.learn(fact);
        }
        self.held.push_back(Held { records, keys, group: Some(group).filter(|_| !reads_what_it_replaces), weight });
        self.weight += weight;
        if self.facts.len() > MAX_FACTS {
            self.settle(|_| true, reader);
            self.facts = Facts::default();
        }
        self.release(MAX_WEIGHT, reader, found);
    }

    /// Gives up the oldest statements until no more than `weight` is held.
    pub fn release(&mut self, weight: usize, reader: &Reader, found: &mut Vec<Finding>) {
        while self.weight > weight
            && let Some(mut held) = self.held.pop_front()
        {
            held.settle(&self.facts, reader);
            self.weight -= held.weight;
            found.extend(held.records.into_iter().map(|record| Finding::Record(Box::new(record))));
        }
    }

    /// Gives paths the names that are known so far, for a statement that is not held back.
    pub fn apply_facts(&self, statement: &mut Statement, reader: &Reader) {
        self.facts.apply(statement, &reader.analyzer.catalog);
    }

    /// Up to Spark 3.1, collecting a command's result logs the whole write again, though nothing runs.
    fn is_repeat(&self, root: &Execution) -> bool {
        if root.jobs > Some(0) || root.verdict.is_some() || !root.has_ended || self.writes.is_empty() {
            return false;
        }
        let identity = root.identity();
        self.writes
            .iter()
            .any(|&(write, call_site)| write == identity && (root.jobs.is_some() || call_site != root.call_site))
    }

    fn forget_tables_named_by(&mut self, command: &Execution, reader: &Reader) {
        let plan = command.plan.to_lowercase();
        let words: FxHashSet<_> = plan.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let is_named = |key: &str| {
            !facts::is_path(key)
                && key
                    .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .is_some_and(|name| words.contains(name))
        };
        self.settle(is_named, reader);
        self.facts.forget_all(is_named);
    }

    /// Makes final the statements that use what is about to change.
    fn settle(&mut self, changes: impl Fn(&str) -> bool, reader: &Reader) {
        let changed_paths = self.facts.paths_of(&changes);
        for held in self.held.iter_mut().filter(|held| held.group.is_some()) {
            if held.keys.iter().any(|key| changes(key) || changed_paths.contains(&key)) {
                held.settle(&self.facts, reader);
            }
        }
    }
}

impl Held {
    fn settle(&mut self, facts: &Facts, reader: &Reader) {
        let Some(group) = self.group.take() else { return };
        if self.records.iter().any(|record| facts.would_improve(record)) {
            let ddl = &reader.analyzer.catalog;
            let mut catalog = ddl.clone();
            facts.tables_for(&self.records, ddl).into_iter().for_each(|table| catalog.insert(table));
            self.records = reader.analyse(&group, &catalog, &mut |statement, _| facts.apply(statement, ddl)).records;
        }
    }
}
