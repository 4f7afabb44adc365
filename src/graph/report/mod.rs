//! Questions about the whole graph.

mod gaps;
mod schedule;
mod sensitive;
mod unused;
mod workflows;

use serde::Serialize;

pub use gaps::Incomplete;
pub use schedule::Mismatch;
pub use sensitive::Flow;
pub use unused::{ColdColumn, Orphan};
pub use workflows::Workflows;

/// Rows, with what a reader must know to rely on them.
#[derive(Debug, Clone, Serialize)]
pub struct Report<Row> {
    /// The findings.
    pub rows: Vec<Row>,
    /// Whole sentences.
    pub notes: Vec<String>,
}
