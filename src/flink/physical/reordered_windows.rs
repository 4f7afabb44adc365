//! Finds the window functions that a `Calc` means, after a batch job has sorted them.
//!
//! Functions are named `w<group>$o<n>`, with the groups in the order of the statement. The optimiser then sorts the
//! groups by their keys, a permutation π. The `Calc` above keeps the first names, so what it calls `names[π(j)]` is
//! column `j`; but `OverAggregate` prints `names[π(π(j))]` there. Two groups of one size that changed places therefore
//! print exactly as if they had not.

use crate::calcite::Printed;
use crate::flink::build::Builder;
use crate::plan::{ExprId, GapCode, NodeId, Op, Operator};

/// The most groups whose orders are all tried.
const MAX_GROUPS: usize = 6;

/// A function's group and its place in that.
type Place = (usize, usize);

fn place(name: &str) -> Option<Place> {
    let (group, index) = name.strip_prefix('w')?.split_once("$o")?;
    Some((group.parse().ok()?, index.parse().ok()?))
}

impl<'a> Builder<'a> {
    /// `input`, with its window functions under the names that `calc` uses.
    pub(super) fn with_first_window_names(&mut self, calc: &Printed<'a>, input: NodeId) -> NodeId {
        let mut beneath = self.past_passes(input);
        while let (Operator::Window, &[below]) = (&self.plan[beneath].operator, self.plan[beneath].inputs) {
            beneath = self.past_passes(below);
        }
        let row = self.row(input);
        let (passed, functions) = row.split_at(self.row(beneath).len().min(row.len()));
        let printed = self.names(functions);
        // Over an input that has a `w0$o0` already, `OverAggregate` alone calls the new one `w0$o0_0`.
        let is_used = |name: &str| calc.attributes.iter().any(|(_, value)| value.contains(name));
        let first_name = |name: &&'a str| {
            name.split_once('_')
                .map(|(first, _)| first)
                .filter(|first| place(first).is_some() && !is_used(name))
                .unwrap_or(name)
        };
        let names: Vec<_> = printed.iter().map(first_name).collect();
        if names == printed && !names.iter().any(|name| place(name).is_some_and(|(group, _)| group > 0)) {
            return input;
        }
        let readings = self.readings(functions, &names);
        let gap = self.plan.gap_with_remedy(
            GapCode::AmbiguousWiring,
            "the plan does not show which of two window functions a name means",
            "Use the whole EXPLAIN with the tables' DDL, or the compiled plan, or pass the statement with --sql.",
        );
        let is_hidden =
            |&column: &ExprId| names != printed && self.plan.name(column).is_some_and(|name| names.contains(&name));
        let (hidden, mut row): (Vec<_>, Vec<_>) = passed.iter().copied().partition(is_hidden);
        let hidden = self.names(&hidden);
        for (position, &function) in functions.iter().enumerate() {
            let name = readings.first().map_or(names[position], |reading| reading[position]);
            let is_sure = !readings.is_empty()
                && !hidden.contains(&name)
                && readings.iter().all(|reading| reading[position] == name);
            let value = if is_sure { function } else { self.plan.expr(Op::Inferred(gap), &[function]) };
            row.push(self.named(name, value));
        }
        self.plan.add(Operator::Pass, self.plan[input].label, &[input], &row)
    }

    /// The first names of `functions` under each order of the groups that would print them as `printed`.
    fn readings(&self, functions: &[ExprId], printed: &[&'a str]) -> Vec<Vec<&'a str>> {
        let Some(mut first) = printed.iter().map(|&name| Some((place(name)?, name))).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        first.sort_unstable();
        let positions: Vec<_> = (0..first.len()).collect();
        let groups: Vec<_> = positions.chunk_by(|&one, &next| first[one].0.0 == first[next].0.0).collect();
        if groups.len() > MAX_GROUPS {
            return Vec::new();
        }
        let keys = |position: usize| {
            let window = self.plan[self.plan.resolve(functions[position])];
            (window.op, window.args.get(1..))
        };
        let reading = |order: Vec<&[usize]>| {
            let moved = order.concat();
            let prints_so = positions.iter().all(|&at| first[moved[moved[at]]].1 == printed[at]);
            let shares_keys = |at: usize| first[moved[at - 1]].0.0 != first[moved[at]].0.0 || keys(at - 1) == keys(at);
            (prints_so && (1..moved.len()).all(shares_keys)).then(|| moved.iter().map(|&from| first[from].1).collect())
        };
        permutations(&groups).into_iter().filter_map(reading).collect()
    }
}

/// Every order of `items`, their own first.
fn permutations<T: Copy>(items: &[T]) -> Vec<Vec<T>> {
    items.iter().fold(vec![Vec::new()], |orders, &item| {
        let with_item = |order: &Vec<T>| {
            (0..=order.len()).rev().map(|at| [&order[..at], &[item], &order[at..]].concat()).collect::<Vec<_>>()
        };
        orders.iter().flat_map(with_item).collect()
    })
}
