//! Takes a field of a struct that the plan itself builds straight from its value.
//!
//! Spark merges scalar subqueries over one table into one that returns a struct.
//!
//! ```text
//! before  (SELECT struct(max(total) AS a, min(freight) AS b)).a
//! after   (SELECT max(total))
//! ```

use crate::plan::{Expr, ExprId, Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    for id in plan.expr_ids() {
        if let Expr { op: Op::Field(name), args: &[parent] } = plan[id]
            && let Some(value) = field_of(plan, parent, name)
        {
            super::replace(plan, id, value, "field taken from its struct");
        }
    }
}

fn field_of(plan: &mut Plan, mut parent: ExprId, name: &str) -> Option<ExprId> {
    // What lies between the struct and its reader is kept around the field.
    let mut between = Vec::new();
    let (names, values) = loop {
        match plan[parent] {
            Expr { op: Op::Struct(names), args } => break (names, args),
            Expr { op: Op::Column { .. }, args: &[inner] } => parent = inner,
            Expr { op: op @ (Op::Subquery(_) | Op::Via(_) | Op::Witnessed(_) | Op::Inferred(_)), args: &[inner] } => {
                between.push(op);
                parent = inner;
            }
            _ => return None,
        }
    };
    let mut named = names.iter().zip(values).filter(|(own, _)| own.eq_ignore_ascii_case(name));
    let (_, &value) = named.next().filter(|_| named.next().is_none())?;
    Some(between.into_iter().rev().fold(value, |value, op| plan.expr(op, &[value])))
}
