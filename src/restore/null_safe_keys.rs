//! Puts back the null-safe equality that a hash join splits into two keys.
//!
//! ```text
//! before  coalesce(a, 0) = coalesce(b, 0) AND (a IS NULL) = (b IS NULL)
//! after   a <=> b
//! ```

use super::{conditions, is_same};
use crate::plan::{Expr, ExprId, Infix, Op, Operator, Plan, Unary};

pub(super) fn run(plan: &mut Plan) {
    for node in plan.node_ids() {
        if !matches!(plan[node].operator, Operator::Join(_, Some(condition)) if plan[condition].op == Op::Infix(Infix::And))
        {
            continue;
        }
        let mut terms = conditions::terms(plan, node);
        let count = terms.len();
        for position in (1..count).rev() {
            if let Some(&nulls) = terms.get(position)
                && let Some(values) = operands(plan, terms[position - 1], Op::Function("coalesce"))
                && let Some(checked) = operands(plan, nulls, Op::Unary(Unary::IsNull))
                && values.iter().zip(checked).all(|(&value, checked)| is_same(plan, value, checked))
            {
                terms[position - 1] = plan.expr(Op::Infix(Infix::NullSafeEq), &values);
                terms.remove(position);
            }
        }
        if terms.len() < count {
            conditions::set_terms(plan, node, terms, "null-safe keys joined");
        }
    }
}

/// The `a` and `b` of `op(a, …) = op(b, …)`.
fn operands(plan: &Plan, term: ExprId, op: Op) -> Option<[ExprId; 2]> {
    let Expr { op: Op::Infix(Infix::Eq), args: &[left, right] } = plan[term] else { return None };
    let operand = |side: ExprId| plan[side].args.first().copied().filter(|_| plan[side].op == op);
    Some([operand(left)?, operand(right)?])
}
