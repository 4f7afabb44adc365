//! A `WITH` query that Hive computes once. It writes a temporary table, which later stages scan like any other.

use indexmap::IndexMap;

use super::described;
use super::graph::StepId;
use super::lower::{Lowerer, Row};
use super::survey::Survey;
use super::tables::Binder;
use super::targets::Targets;
use super::wiring::Feed;
use crate::plan::{Evidence, GapCode, Operator};

/// Feeds each scan of such a table from the sinks that write it.
pub(super) fn connect<'a>(
    survey: &mut Survey<'_, 'a>,
    binder: &Binder<'_, 'a>,
    targets: &Targets<'a>,
    live: &[StepId],
) {
    let graph = survey.graph;
    let mut tables: IndexMap<&str, Vec<StepId>> = IndexMap::new();
    for &step in live {
        if let Some(name) = graph.steps[step].table_name().filter(|name| !targets.keeps(name)) {
            tables.entry(name).or_default().push(step);
        }
    }
    if tables.is_empty() || !graph.stages.has_dependencies {
        return;
    }
    for &scan in live {
        let Some(binding) = survey.bindings.get_mut(&scan) else { continue };
        let earlier = graph.stages.before(graph.stage_of(scan), |_| true);
        let written: Vec<_> = tables.iter().filter(|(_, sinks)| earlier.contains(&graph.stage_of(sinks[0]))).collect();
        let is_alias = |name: &str| name.rsplit('.').next() == Some(binding.alias);
        let is_bound = binding.evidence == Evidence::Plan && !binding.candidates.is_empty();
        let named = written.iter().find(|(name, _)| match binding.only() {
            Some(table) if is_bound => table.name == **name,
            _ => is_alias(name),
        });
        let fits_nothing = binding.candidates.is_empty() || binding.evidence == Evidence::Inferred;
        if let Some((_, sinks)) = named.or(written.first().filter(|_| written.len() == 1 && fits_nothing)) {
            let chosen = vec![sinks.to_vec()];
            survey.feeds.insert(scan, Feed { chosen, rivals: Vec::new(), is_partial: named.is_none() });
            survey.bindings.remove(&scan);
        } else if !is_bound && !binding.only().is_some_and(|table| is_alias(table.name)) {
            // The query may have given its columns the names that a table has.
            binding.candidates.extend(written.iter().map(|(name, _)| binder.declared(name)));
        }
    }
}

impl<'a> Lowerer<'_, 'a> {
    /// The row of `scan`, which reads by name what `sinks` write by position.
    pub fn common_table(&mut self, scan: StepId, sinks: &[StepId]) -> Row<'a> {
        let table = self.graph.steps[sinks[0]].entry.child("table");
        let names = table.map(described::columns).unwrap_or_default();
        let mut branches = Vec::new();
        for &sink in sinks {
            let row = self.row(Some(sink), scan);
            branches.push((row.node, self.all_columns(&row, Some(names.len()).filter(|&count| count > 0))));
        }
        let (node, columns) = self.stack(branches);
        if names.len() != columns.len() || self.plan.first_run(&columns).is_some() {
            let message = "only EXPLAIN EXTENDED names the columns of a materialised WITH query";
            return self.opaque(scan, &[node], GapCode::HiddenExpression, message);
        }
        self.emit(scan, Operator::Pass, &[node], names.into_keys().zip(columns).collect())
    }
}
