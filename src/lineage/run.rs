//! What a log says of a statement's execution.

use serde::{Deserialize, Serialize};

/// One execution of a statement.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// The application's id.
    pub application: Option<String>,
}
