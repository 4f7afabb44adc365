//! Binds the scans of a local work, which `EXPLAIN EXTENDED` describes only in the job that follows.

use rustc_hash::FxHashMap;

use super::described;
use super::graph::{Graph, StepId};
use super::tables::{Binder, Binding, Candidate, described_candidate};
use super::uses::UseIndex;
use crate::plan::Evidence;

impl<'a> Binder<'_, 'a> {
    /// A job describes the unpartitioned tables of its hash tables, but does not say which alias each has.
    pub fn bind_hash_tables(
        &self,
        graph: &Graph<'a>,
        uses: &UseIndex<'_, 'a>,
        unaliased: &[StepId],
        bindings: &mut FxHashMap<StepId, Binding<'a>>,
    ) {
        let local: Vec<StepId> =
            unaliased.iter().copied().filter(|scan| graph.local_aliases.contains_key(scan)).collect();
        for scans in local.chunk_by(|&one, &other| graph.stage_of(one) == graph.stage_of(other)) {
            let Some(job) = graph.stages.all[graph.stage_of(scans[0])].children.first() else { continue };
            let Some(work) = graph.stages.all[*job].work else { continue };
            let tables = described::tables_in(work).into_iter().map(|(name, table)| described_candidate(name, table));
            let is_aliased = |table: &Candidate| {
                let mut others = bindings.iter().filter(|(scan, _)| {
                    !scans.contains(scan) && [*job, graph.stage_of(scans[0])].contains(&graph.stage_of(**scan))
                });
                others.any(|(_, binding)| binding.only().is_some_and(|only| only.name == table.name))
            };
            let (aliased, mut tables): (Vec<_>, Vec<_>) = tables.partition(is_aliased);
            let unread: Vec<&str> = tables.iter().map(|table| table.name).collect();
            if unread.is_empty() {
                continue;
            }
            if unread.len() < scans.len() {
                tables.extend(aliased);
            }
            let fitting = |&scan: &StepId| {
                let (needs, binding) = (self.needs(graph, uses, scan), &bindings[&scan]);
                let mut fitting = tables.clone();
                fitting.retain(|table| self.fits(&table.table.columns, &needs, true));
                let is_bound = |table: &Candidate| match binding.only() {
                    Some(only) => {
                        table.name.strip_prefix("default.").unwrap_or(table.name).eq_ignore_ascii_case(only.name)
                            || table.name == only.name
                    }
                    None => table.name.rsplit('.').next() == Some(binding.alias),
                };
                if fitting.iter().any(is_bound) {
                    fitting.retain(is_bound);
                }
                fitting
            };
            let mut found: Vec<Vec<Candidate>> = scans.iter().map(fitting).collect();
            for name in unread {
                let mut readers = found.iter_mut().filter(|tables| tables.iter().any(|table| table.name == name));
                if let (Some(reader), None) = (readers.next(), readers.next()) {
                    reader.retain(|table| table.name == name);
                }
            }
            for (scan, candidates) in scans.iter().zip(found).filter(|(_, candidates)| !candidates.is_empty()) {
                bindings
                    .entry(*scan)
                    .and_modify(|binding| (binding.candidates, binding.evidence) = (candidates, Evidence::Plan));
            }
        }
    }
}
