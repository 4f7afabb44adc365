//! Passes from plan to plan: bind it to the catalog, then undo the optimiser. None knows an engine.

mod bind_scans;
mod bind_targets;

use crate::catalog::Catalog;
use crate::plan::Plan;

/// Names what the plan gives only by position or location.
pub fn bind<'a>(plan: &mut Plan<'a>, catalog: &'a Catalog) {
    bind_scans::run(plan, catalog);
    bind_targets::run(plan, catalog);
}

/// Turns the plan back into what the author wrote, as far as it proves that.
pub fn undo_optimiser<'a>(_plan: &mut Plan<'a>, _catalog: &'a Catalog) {}
