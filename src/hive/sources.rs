//! The ways to deal the vertices that feed a consumer out to its sides.

use rustc_hash::FxHashSet;

use super::graph::{Graph, StepId};
use super::syntax::Item;
use super::wiring::Sides;

/// The search for assignments stops after this many steps.
const MAX_TRIES: usize = 2000;

/// Something that may feed one side: for each branch of a union, the outputs that it has.
#[derive(Debug, Clone, Default)]
pub(super) struct Source {
    pub branches: Vec<Vec<StepId>>,
    pub side: Option<usize>,
    /// Whether it may belong to another consumer instead.
    pub is_optional: bool,
}

impl Source {
    /// The ways to take one output that `fits` from each branch. Branches are copies, so their outputs pair in order.
    pub fn alternatives(&self, fits: impl Fn(StepId, usize) -> bool) -> Vec<Vec<StepId>> {
        let fitting =
            |outputs: &Vec<StepId>| outputs.iter().copied().filter(|&output| fits(output, outputs.len())).collect();
        let branches: Vec<Vec<StepId>> = self.branches.iter().map(fitting).collect();
        if branches.iter().any(Vec::is_empty) {
            return Vec::new();
        }
        let count = branches.iter().map(Vec::len).max().unwrap_or_default();
        (0..count).map(|rank| branches.iter().map(|outputs| outputs[rank.min(outputs.len() - 1)]).collect()).collect()
    }
}

pub(super) fn same_items(one: &[Item], other: &[Item]) -> bool {
    one.iter().map(|item| (item.text, item.data_type)).eq(other.iter().map(|item| (item.text, item.data_type)))
}

/// Spark prints no union, so a join can have more sources than `sides`. Those that send the same are one union.
pub(super) fn unite(graph: &Graph, sources: Vec<Source>, sides: usize) -> (Vec<Source>, bool) {
    if sources.len() <= sides || sources.iter().any(|source| source.is_optional) {
        return (sources, false);
    }
    let sends = |source: &Source| source.branches.first()?.first().map(|&sink| &graph.steps[sink]);
    let send_alike = |one: &Source, other: &Source| {
        sends(one).zip(sends(other)).is_some_and(|(one, other)| {
            same_items(one.keys, other.keys)
                && same_items(one.values, other.values)
                && one.attribute("tag") == other.attribute("tag")
        })
    };
    let mut united: Vec<Source> = Vec::new();
    for source in sources {
        match united.iter_mut().find(|known| send_alike(known, &source)) {
            Some(known) => known.branches.extend(source.branches),
            None => united.push(source),
        }
    }
    let is_guess = united.len() < sides;
    while united.len() < sides
        && let Some(widest) =
            united.iter_mut().filter(|source| source.branches.len() > 1).max_by_key(|source| source.branches.len())
    {
        let branches = widest.branches.split_off(widest.branches.len() - 1);
        united.push(Source { branches, ..Source::default() });
    }
    (united, is_guess)
}

/// The ways to give each side one of its `candidates` and leave no source over, and whether the search stopped early.
pub(super) fn assignments(candidates: &[Vec<(usize, Vec<StepId>)>], sources: &[Source]) -> (Vec<Sides>, bool) {
    let required = sources.iter().filter(|source| !source.is_optional).count();
    let (mut found, mut taken) = (Vec::new(), FxHashSet::default());
    // The candidate that each side has, the last of which is being tried.
    let mut picks = vec![0];
    for _ in 0..MAX_TRIES {
        let Some(side) = picks.len().checked_sub(1).filter(|_| !candidates.is_empty()) else { return (found, false) };
        match candidates[side].get(picks[side]) {
            None => {
                picks.pop();
                if let Some(pick) = picks.last_mut() {
                    taken.remove(&candidates[side - 1][*pick].0);
                    *pick += 1;
                }
            }
            Some((source, _)) if taken.contains(source) => picks[side] += 1,
            Some((source, _)) if side + 1 < candidates.len() => {
                taken.insert(*source);
                picks.push(0);
            }
            Some((source, _)) => {
                if taken.iter().chain([source]).filter(|&&source| !sources[source].is_optional).count() == required {
                    found.push(picks.iter().zip(candidates).map(|(&pick, side)| side[pick].1.clone()).collect());
                }
                picks[side] += 1;
            }
        }
    }
    (found, true)
}
