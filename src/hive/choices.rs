//! Settles which producer feeds which consumer, where each consumer on its own could be fed in several ways.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::StepId;
use super::wiring::{Feed, Sides};

/// The ways in which one consumer can be fed.
#[derive(Debug)]
pub(super) struct Choice {
    pub consumer: StepId,
    /// The likeliest first.
    pub options: Vec<Sides>,
    /// Whether there may be more.
    pub is_partial: bool,
    /// Consumers of one series take their producers in the order in which both are listed.
    pub series: Option<usize>,
}

/// How many consumers a producer has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Consumers {
    One,
    AtMostOne,
    Any,
}

/// The feed of each of `choices`, which are in the order in which Hive made their consumers.
pub(super) fn settle(mut choices: Vec<Choice>, consumers: impl Fn(StepId) -> Consumers) -> Vec<(StepId, Feed)> {
    while choices.iter().any(|choice| choice.options.len() > 1) && eliminate(&mut choices, &consumers) {}

    let mut series_of: FxHashMap<StepId, Option<usize>> = FxHashMap::default();
    for choice in choices.iter_mut().filter(|choice| !choice.options.is_empty()) {
        let is_taken = |producer| consumers(producer) != Consumers::Any && series_of.contains_key(&producer);
        let free = choice.options.iter().position(|option| !producers(option).any(is_taken));
        choice.options[..=free.unwrap_or(0)].rotate_right(1);
        series_of.extend(producers(&choice.options[0]).map(|producer| (producer, choice.series)));
    }
    let feed = |mut choice: Choice| {
        let chosen = if choice.options.is_empty() { Vec::new() } else { choice.options.remove(0) };
        let is_in_series =
            |producer| consumers(producer) != Consumers::Any && series_of.get(&producer) == Some(&choice.series);
        choice.options.retain(|rival| choice.series.is_none() || !producers(rival).all(is_in_series));
        (choice.consumer, Feed { chosen, rivals: choice.options, is_partial: choice.is_partial })
    };
    choices.into_iter().map(feed).collect()
}

fn producers(option: &Sides) -> impl Iterator<Item = StepId> {
    option.iter().flatten().copied()
}

/// Drops the options that take what another consumer needs, or leave what no other can take. Says whether any went.
fn eliminate(choices: &mut [Choice], consumers: impl Fn(StepId) -> Consumers) -> bool {
    let mut needed_by: FxHashMap<StepId, usize> = FxHashMap::default();
    let mut takers: FxHashMap<StepId, FxHashSet<usize>> = FxHashMap::default();
    for (index, choice) in choices.iter().enumerate() {
        let mut options_with: FxHashMap<StepId, usize> = FxHashMap::default();
        for producer in choice.options.iter().flat_map(producers) {
            *options_with.entry(producer).or_default() += 1;
            takers.entry(producer).or_default().insert(index);
        }
        let needed = options_with.into_iter().filter(|&(_, count)| count >= choice.options.len() && !choice.is_partial);
        needed_by.extend(
            needed
                .filter(|&(producer, _)| consumers(producer) != Consumers::Any)
                .map(|(producer, _)| (producer, index)),
        );
    }
    let all_options_known = choices.iter().all(|choice| !choice.is_partial && !choice.options.is_empty());
    let mut changed = false;
    for (index, choice) in choices.iter_mut().enumerate().filter(|(_, choice)| choice.options.len() > 1) {
        let is_only_taker = |producer: &StepId| {
            all_options_known && consumers(*producer) == Consumers::One && takers[producer].len() == 1
        };
        let owed: FxHashSet<StepId> = choice.options.iter().flat_map(producers).filter(is_only_taker).collect();
        let is_possible = |option: &Sides| {
            producers(option).all(|producer| needed_by.get(&producer).is_none_or(|&owner| owner == index))
                && producers(option).filter(|producer| owed.contains(producer)).count() >= owed.len()
        };
        let before = choice.options.len();
        if choice.options.iter().any(is_possible) {
            choice.options.retain(is_possible);
        }
        changed |= choice.options.len() < before;
    }
    changed
}

/// Narrows `items` to those that `is_better` holds for, unless that leaves none.
pub(super) fn keep_if_any<T>(items: &mut Vec<T>, is_better: impl Fn(&T) -> bool) {
    if items.len() > 1 && items.iter().any(&is_better) {
        items.retain(is_better);
    }
}
