//! Takes out the conditions and keys that only make a plan faster: bloom filters, dynamic pruning and salts.
//!
//! ```text
//! before  Filter might_contain(…) AND total > 0      Aggregate by shop, mod(hash_code(user), 1024)
//! after   Filter total > 0                           Aggregate by shop
//! ```

use super::{conditions, is_call_of};
use crate::grammar::FunctionClass;
use crate::plan::{ExprId, Operator, Plan};

pub(super) fn run(plan: &mut Plan) {
    if plan.expr_ids().any(|id| is_call_of(plan, id, FunctionClass::RuntimeFilter)) {
        conditions::remove_terms(plan, "runtime filter left out", |plan, term| {
            is_call_of(plan, plan.resolve(term), FunctionClass::RuntimeFilter)
        });
    }
    for node in plan.node_ids() {
        if let Operator::Aggregate(keys) = plan[node].operator
            && keys.iter().any(|&key| is_salt(plan, key))
        {
            let authors: Vec<_> = keys.iter().copied().filter(|&key| !is_salt(plan, key)).collect();
            plan[node].operator = Operator::Aggregate(plan.list(&authors));
            plan.note_restoration(node, "salt left out of the keys");
        }
    }
}

/// Whether `key` is a salt, or the remainder of one.
fn is_salt(plan: &Plan, key: ExprId) -> bool {
    let key = plan.resolve(key);
    let operand = plan[key].args.first().map(|&operand| plan.resolve(operand));
    [Some(key), operand].into_iter().flatten().any(|id| is_call_of(plan, id, FunctionClass::Salt))
}
