//! Joins the phases of an aggregate into one call.
//!
//! ```text
//! before  sum(count(user_id))      merge over partial
//! after   count(user_id)
//! ```
//!
//! `count(1)` becomes `count(*)` here too, since engines print either for both.

use crate::plan::{Expr, ExprId, Literal, Op, Phase, Plan};

pub(super) fn run(plan: &mut Plan) {
    for id in plan.expr_ids() {
        match plan[id] {
            Expr { op: Op::Aggregate { phase: Phase::Merge, distinct, .. }, args: &[buffer, ..] } => {
                if let Some(whole) = earlier_phase(plan, buffer, distinct) {
                    super::rewrite(plan, id, whole, "phases of an aggregate joined");
                }
            }
            Expr { op: Op::Aggregate { name: "count", distinct: false, filtered, .. }, args: [first, rest @ ..] }
                if rest.len() == usize::from(filtered) && is_constant(plan, *first) =>
            {
                plan[id].args = rest;
            }
            _ => {}
        }
    }
}

/// The call that fills `buffer`, as a whole aggregate. Earlier phases have been joined already.
fn earlier_phase<'a>(plan: &Plan<'a>, buffer: ExprId, is_distinct: bool) -> Option<Expr<'a>> {
    let Expr { op: Op::Aggregate { name, distinct, filtered, .. }, args } = plan[super::uncast(plan, buffer)] else {
        return None;
    };
    Some(Expr { op: Op::Aggregate { name, distinct: distinct || is_distinct, filtered, phase: Phase::Whole }, args })
}

fn is_constant(plan: &Plan, id: ExprId) -> bool {
    plan[plan.resolve(id)].op == Op::Literal(Literal::Number("1"))
}
