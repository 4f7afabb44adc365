//! An execution of an event log, read with the others that complete its plan.
//!
//! Executions of one statement share their ids. So the RDD that a `foreachBatch` function gets, or that Delta makes of
//! a `MERGE`'s source, is the row of the execution that has the same ids.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lowering::Lowering;
use super::row::{Attribute, Binding, Row};
use super::sources::{Sources, row_key};
use super::syntax::{List, Printed, id};
use super::tree::Tree;
use super::{Execution, Kind, Trees, connectors, sections};
use crate::Context;
use crate::grammar::Grammar;
use crate::plan::{Operator, Statement};

/// What an event log holds around one execution.
#[derive(Debug, Clone, Default)]
pub struct Surroundings<'a> {
    /// The micro-batch inside which it ran.
    pub batch: Option<Execution<'a>>,
    /// The executions that ran inside it, in order.
    pub nested: Vec<Execution<'a>>,
    /// How its stream's progress events describe their sources.
    pub stream_sources: &'a [String],
}

/// The trees that are lowered into a plan before its own, in order.
#[derive(Default)]
pub(super) struct Related<'a> {
    /// Those whose rows a later one may scan as an RDD.
    pub feeds: Vec<Tree<'a>>,
    /// The one that joins a `MERGE`'s source to its target.
    pub work: Option<Tree<'a>>,
}

/// A related tree that has been lowered.
pub(super) struct Lowered<'a> {
    pub row: Row<'a>,
    pub bindings: FxHashMap<u64, Binding<'a>>,
}

/// The statement that `execution` runs, or `None` for housekeeping that has no lineage.
pub fn read_among<'a>(
    execution: Execution<'a>,
    surroundings: &Surroundings<'a>,
    grammar: &'a Grammar<Kind>,
    context: Context<'a>,
) -> Option<Statement<'a>> {
    let read = |execution: &Execution<'a>| {
        let text = connectors::with_queries_on_one_line(execution.description, context.arena);
        Some(Trees::read(sections::split(text).first()?, grammar, Some(execution.line)))
    };
    let trees = read(&execution).filter(|trees| !trees.defines_temporary_view())?;
    let mut sources = Sources::new(context.arena, &grammar.vocabulary, execution.plan_info);
    sources.stream_sources = surroundings.stream_sources;
    let running = |execution: &Execution<'a>| read(execution).and_then(|trees| trees.physical);
    let is_command = |kind| trees.all().any(|tree| tree.nodes.iter().take(2).any(|node| node.kind == Some(kind)));
    let scans_rdd = |execution: &Execution| execution.description.contains("RDD");
    let mut feeds: Vec<_> = surroundings.batch.iter().collect();
    if is_command(Kind::MergeCommand) {
        let work = merge_work(&execution, &surroundings.nested);
        // A source that is not a Delta table is run first, and once.
        feeds.extend(surroundings.nested.first().filter(|_| work.is_some_and(scans_rdd)));
        sources.related.work = work.and_then(running);
    } else if !scans_rdd(&execution) {
        feeds.clear();
    }
    sources.related.feeds = feeds.into_iter().filter_map(running).collect();
    if is_command(Kind::DeleteCommand) {
        // By path, only its nested scans say what it deletes from.
        surroundings.nested.iter().filter_map(running).for_each(|tree| sources.learn(&tree));
    }
    let statement = trees.lower(execution.line, grammar, context, sources)?;
    Some(Statement { form: "eventlog", ..statement }).filter(|statement| !statement.plan.roots.is_empty())
}

/// The first of the nested joins that defines the most of the ids in `command`.
fn merge_work<'e, 'a>(command: &Execution, nested: &'e [Execution<'a>]) -> Option<&'e Execution<'a>> {
    let ids = |text: &str| -> FxHashSet<u64> {
        memchr::memchr_iter(b'#', text.as_bytes()).filter_map(|at| id(&text[at..]).ok()?.1).collect()
    };
    let wanted = ids(command.description);
    let ranked = nested.iter().rev().map(|execution| {
        let joins = execution.description.contains("Join") || execution.description.contains("CartesianProduct");
        ((joins, ids(execution.description).intersection(&wanted).count()), execution)
    });
    ranked.filter(|((_, shared), _)| *shared > 0).max_by_key(|(rank, _)| *rank).map(|(_, execution)| execution)
}

impl<'a> Lowering<'_, 'a> {
    /// The rows of the related execution that the current scan of an RDD, with `columns`, reads.
    pub fn fed_rows(&mut self, columns: &List<Printed<'a>>) -> Option<Row<'a>> {
        // The optimiser may drop an alias from the execution's plan, and with it an id. Equal names alone prove nothing.
        let text = self.tree.arguments(self.index);
        let is_of_a_plan = text.contains(" SQLExecutionRDD[") || text.contains(" mergeMaterializedSource ");
        let is_same_row = |feed: &&Row| {
            let mut pairs = feed.attributes.iter().zip(&columns.items);
            feed.attributes.len() == row_key(columns).1
                && pairs.clone().all(|(fed, own)| fed.name == own.name)
                && pairs.any(|(fed, own)| is_of_a_plan || fed.id == own.id)
        };
        let feed = *self.feeds.iter().rfind(is_same_row)?;
        let values = self.by_position(feed);
        let mut row = self.define_all(columns, |_, position| values[position]).items;
        let omitted = feed.attributes.iter().zip(values).skip(row.len());
        row.extend(omitted.map(|(fed, expr)| Attribute { expr, ..*fed }));
        self.bind_all(&row);
        Some(Row { logical: self.label.starts_with("Logical"), ..self.emit(Operator::Pass, &[feed], &row) })
    }
}
