//! Undoes the rewrites of `avg` and `sum`.
//!
//! ```text
//! before  sum(x) / count(x)                            Calcite, in Hive and Flink
//!         CAST(avg(unscaledvalue(x)) / 100.0 AS …)     Spark, for decimals
//!         CASE WHEN count(x) > 0 THEN sum(x) END       Calcite, for a sum that may have no rows
//! after   avg(x), avg(x), sum(x)
//! ```

use super::{is_call_of, is_same, uncast};
use crate::grammar::FunctionClass;
use crate::plan::{Expr, ExprId, Infix, Literal, Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    for id in plan.expr_ids() {
        match plan[id] {
            Expr { op: Op::Case, args } => {
                if let Some(sum) = guarded_sum(plan, args) {
                    super::replace(plan, id, sum, "sum without its guard");
                }
            }
            Expr { op: Op::Infix(Infix::Divide), args: &[left, right] } if is_counted_by(plan, left, "sum", right) => {
                let average = renamed(plan, uncast(plan, left), "avg");
                super::replace(plan, id, average, "sum over count as avg");
            }
            Expr { op: Op::Cast(_), args: &[quotient] } => {
                if let Some(average) = scaled_average(plan, quotient) {
                    super::replace(plan, id, average, "avg of a decimal");
                }
            }
            _ => {}
        }
    }
}

/// The aggregate that `id` is or applies over a window.
fn aggregate<'a>(plan: &Plan<'a>, id: ExprId) -> Expr<'a> {
    match plan[uncast(plan, id)] {
        Expr { op: Op::Window { .. }, args: [function, ..] } => plan[uncast(plan, *function)],
        other => other,
    }
}

/// Whether `sum` calls `function`, and `count` counts the same values.
fn is_counted_by(plan: &Plan, sum: ExprId, function: &str, count: ExprId) -> bool {
    let all_same = |left: &[ExprId], right: &[ExprId]| {
        left.len() == right.len() && left.iter().zip(right).all(|(&left, &right)| is_same(plan, left, right))
    };
    let window_keys = |id| match plan[uncast(plan, id)] {
        Expr { op: Op::Window { .. }, args: [_, keys @ ..] } => Some(keys),
        _ => None,
    };
    match (aggregate(plan, sum), aggregate(plan, count)) {
        (
            Expr { op: Op::Aggregate { name, distinct, .. }, args },
            Expr { op: Op::Aggregate { name: "count", distinct: also_distinct, .. }, args: counted },
        ) => {
            let same_window = match (window_keys(sum), window_keys(count)) {
                (Some(keys), Some(others)) => all_same(keys, others),
                (keys, others) => keys == others,
            };
            name == function && distinct == also_distinct && all_same(args, counted) && same_window
        }
        _ => false,
    }
}

/// The sum or average in `CASE WHEN count(x) > 0 THEN sum(x) END` or `CASE WHEN count(x) = 0 THEN NULL ELSE sum(x) END`.
fn guarded_sum(plan: &Plan, branches: &[ExprId]) -> Option<ExprId> {
    let is_null = |id: ExprId| plan[uncast(plan, id)].op == Op::Literal(Literal::Null);
    let Expr { op: Op::Infix(comparison), args: &[count, zero] } = plan[plan.resolve(*branches.first()?)] else {
        return None;
    };
    let sum = match (comparison, branches) {
        (Infix::Gt, &[_, sum]) => sum,
        (Infix::Gt, &[_, sum, null]) | (Infix::Eq, &[_, null, sum]) if is_null(null) => sum,
        _ => return None,
    };
    let is_guard = ["sum", "avg"].into_iter().any(|function| is_counted_by(plan, sum, function, count));
    (is_guard && plan[uncast(plan, zero)].op == Op::Literal(Literal::Number("0"))).then_some(sum)
}

fn scaled_average(plan: &Plan, quotient: ExprId) -> Option<ExprId> {
    let Expr { op: Op::Infix(Infix::Divide), args: &[average, scale] } = plan[quotient] else { return None };
    let Expr { op: Op::Aggregate { name: "avg", .. }, args: [value, ..] } = aggregate(plan, average) else {
        return None;
    };
    let is_unscaled = is_call_of(plan, plan.resolve(*value), FunctionClass::Wrapper);
    let is_power_of_ten =
        matches!(plan[scale].op, Op::Literal(Literal::Number(scale)) if scale.trim_end_matches(['0', '.']) == "1");
    (is_unscaled && is_power_of_ten).then_some(average)
}

/// A copy of the aggregate `id`, with its window if it has one, that calls `name`.
fn renamed<'a>(plan: &mut Plan<'a>, id: ExprId, name: &'a str) -> ExprId {
    match plan[id] {
        Expr { op: Op::Aggregate { distinct, filtered, phase, .. }, args } => {
            plan.expr(Op::Aggregate { name, distinct, filtered, phase }, args)
        }
        Expr { op: window, args: [function, keys @ ..] } => {
            let function = renamed(plan, uncast(plan, *function), name);
            plan.expr(window, &[&[function], keys].concat())
        }
        _ => id,
    }
}
