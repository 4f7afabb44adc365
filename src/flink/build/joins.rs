//! Joins.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Builder;
use crate::plan::{ExprId, Infix, JoinKind, Literal, NodeId, Op, Operator, Plan};

/// The kind that a form spells `LeftOuterJoin`, `LEFT` or `left`.
pub(in crate::flink) fn join_kind(printed: &str) -> JoinKind {
    let printed = printed.to_ascii_lowercase();
    let kinds = [
        ("semi", JoinKind::Semi),
        ("anti", JoinKind::Anti),
        ("inner", JoinKind::Inner),
        ("left", JoinKind::Left),
        ("right", JoinKind::Right),
    ];
    kinds.into_iter().find(|(word, _)| printed.contains(word)).map_or(JoinKind::Full, |(_, kind)| kind)
}

/// The names of a joined row. A name that is taken gets the first free suffix: `id, id0, id` gives `id, id0, id1`.
pub(in crate::flink) fn unique_names<'a>(plan: &Plan<'a>, mut names: Vec<&'a str>) -> Vec<&'a str> {
    let mut taken = FxHashSet::default();
    let mut next_suffix: FxHashMap<&str, usize> = FxHashMap::default();
    for name in &mut names {
        let base = *name;
        while !taken.insert(*name) {
            let suffix = next_suffix.entry(base).or_default();
            *name = plan.text(&format!("{base}{suffix}"));
            *suffix += 1;
        }
    }
    names
}

impl<'a> Builder<'a> {
    /// The columns of `rows` side by side, under the names that Flink gives them.
    pub fn joined(&mut self, rows: &[&[ExprId]]) -> &'a [ExprId] {
        let mut row = rows.concat();
        let names = unique_names(&self.plan, self.names(&row));
        for (column, name) in row.iter_mut().zip(names) {
            if !matches!(self.plan[*column].op, Op::Run(_)) {
                *column = self.named(name, *column);
            }
        }
        self.plan.list(&row)
    }

    pub fn join(
        &mut self,
        label: &'a str,
        kind: JoinKind,
        inputs: [NodeId; 2],
        terms: &[ExprId],
        row: &[ExprId],
    ) -> NodeId {
        inputs.into_iter().for_each(|input| self.absorb_sort(input));
        let is_true = |term: &ExprId| self.plan[*term].op == Op::Literal(Literal::Boolean(true));
        let terms: Vec<_> = terms.iter().copied().filter(|term| !is_true(term)).collect();
        let condition = self.plan.all_of(&terms);
        self.plan.add(Operator::Join(kind, condition), label, &inputs, row)
    }

    /// Joins each of `inputs` to those before it, with the kind and the conditions of that step. `row` is the result.
    pub fn multi_join(
        &mut self,
        label: &'a str,
        inputs: &[NodeId],
        steps: &[(JoinKind, Vec<ExprId>)],
        row: &[ExprId],
    ) -> NodeId {
        let (mut joined, mut width) = (inputs[0], self.row(inputs[0]).len());
        for (&input, (kind, terms)) in inputs[1..].iter().zip(steps) {
            width += self.row(input).len();
            let width = if Some(&input) == inputs.last() { row.len() } else { width.min(row.len()) };
            joined = self.join(label, *kind, [joined, input], terms, &row[..width]);
        }
        joined
    }

    pub fn equal(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.plan.infix(left, Infix::Eq, right)
    }

    /// `FOR SYSTEM_TIME AS OF time`. `versions` are the columns by which the other side's rows are kept.
    pub fn as_of(&mut self, time: ExprId, versions: &[ExprId]) -> ExprId {
        self.plan.also_read.extend(versions);
        self.plan.expr(Op::Function("for_system_time_as_of"), &[time])
    }
}
