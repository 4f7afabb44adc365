//! Takes off the functions that an engine puts around a value for its own needs. The grammar lists them.
//!
//! ```text
//! before  empty2null(dt), CheckOverflow(promote_precision(a) * b, …)
//! after   dt, a * b
//! ```

use crate::grammar::FunctionClass;
use crate::plan::Plan;

pub(super) fn run(plan: &mut Plan) {
    for id in plan.expr_ids() {
        if super::is_call_of(plan, id, FunctionClass::Wrapper)
            && let Some(&value) = plan[id].args.first()
        {
            super::replace(plan, id, value, "engine's own function taken off");
        }
    }
}
