//! Undoes the rewrite of several distinct aggregates into grouping sets.
//!
//! ```text
//! before  count(user_id) FILTER (WHERE gid = 1), first(sum(total)) FILTER (WHERE gid = 0)
//! after   count(DISTINCT user_id), sum(total)
//! ```
//!
//! Spark 2 prints the same as `count(if (gid = 1) user_id else null)`.

use super::uncast;
use crate::plan::{Expr, ExprId, Infix, Literal, Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    // The rewrite makes `count(*)` null where there are no rows, and mends that with a `coalesce`.
    for id in plan.expr_ids() {
        if let Expr { op: Op::Function("coalesce"), args: &[first, _] } = plan[id]
            && let Expr { op: Op::Aggregate { name: "first", filtered: true, .. }, args: &[.., filter] } = plan[first]
            && picks_grouping_set(plan, filter)
        {
            super::replace(plan, id, first, "aggregate taken out of a distinct rewrite");
        }
    }
    for id in plan.expr_ids() {
        let Expr { op: Op::Aggregate { name, filtered, phase, .. }, args } = plan[id] else { continue };
        let (values, filter) = args.split_at(args.len().saturating_sub(usize::from(filtered)));
        let terms = filter.first().map_or(Vec::new(), |&filter| plan.conjuncts(plan.resolve(filter)));
        let authors: Vec<_> = terms.iter().copied().filter(|&term| !picks_grouping_set(plan, term)).collect();
        let unguarded: Vec<_> = values.iter().map(|&value| without_guard(plan, value)).collect();
        if authors.len() == terms.len() && unguarded == values {
            continue;
        }
        let inner = unguarded.first().map(|&value| plan.resolve(value));
        if let Some(inner) =
            inner.filter(|&inner| matches!(name, "first" | "min") && matches!(plan[inner].op, Op::Aggregate { .. }))
        {
            super::replace(plan, id, inner, "aggregate taken out of a distinct rewrite");
            continue;
        }
        let filter = plan.all_of(&authors).map(|filter| carried_filter(plan, filter));
        let op = Op::Aggregate { name, distinct: true, filtered: filter.is_some(), phase };
        let args = plan.list(&[&unguarded, filter.as_slice()].concat());
        super::rewrite(plan, id, Expr { op, args }, "distinct aggregate");
    }
}

/// Whether `condition` is `gid = 1`, or a formula over the grouping id that is compared likewise.
fn picks_grouping_set(plan: &Plan, condition: ExprId) -> bool {
    let is_grouping_id = |id| matches!(plan[uncast(plan, id)].op, Op::Variable(_));
    let decodes_id = |id| match plan[uncast(plan, id)] {
        Expr { op: Op::Case, args: [first, ..] } => {
            plan[plan.resolve(*first)].args.first().is_some_and(|&id| is_grouping_id(id))
        }
        _ => false,
    };
    match plan[plan.resolve(condition)] {
        Expr { op: Op::Infix(Infix::Eq), args: &[id, number] } => {
            (is_grouping_id(id) || decodes_id(id))
                && matches!(plan[uncast(plan, number)].op, Op::Literal(Literal::Number(_)))
        }
        _ => false,
    }
}

fn without_guard(plan: &Plan, value: ExprId) -> ExprId {
    match plan[value] {
        Expr { op: Op::Case, args: &[condition, then, otherwise] }
            if picks_grouping_set(plan, condition) && plan[otherwise].op == Op::Literal(Literal::Null) =>
        {
            then
        }
        _ => value,
    }
}

/// The author's own filter gets through the first aggregate as `max(condition)`.
fn carried_filter(plan: &Plan, filter: ExprId) -> ExprId {
    match plan[plan.resolve(filter)] {
        Expr { op: Op::Aggregate { name: "max", filtered: false, .. }, args: &[condition] } => condition,
        _ => filter,
    }
}
