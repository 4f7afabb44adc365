//! Sign-offs that let a change pass the gate.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Judgement, Verdict};
use crate::Error;
use crate::graph::config::{matches, parse_toml};
use crate::graph::{Result, coverage};

/// The `[[approval]]` tables of a file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Approvals {
    approval: Vec<Approval>,
}

/// One person's word that a change may go ahead.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// The change, as the gate prints it.
    pub change: String,
    /// Who signed it off.
    pub by: String,
    /// Why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The jobs and consumers that it covers. Without the list, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<Vec<String>>,
    /// The last day on which it holds.
    #[serde(default, deserialize_with = "day", skip_serializing_if = "Option::is_none")]
    pub until: Option<Date>,
}

/// TOML's own date, or one in quotes.
fn day<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    value
        .to_string()
        .trim_matches('"')
        .parse()
        .map(Some)
        .map_err(|_| serde::de::Error::custom("expected a date, such as 2026-03-31"))
}

impl Approvals {
    /// Reads the text of an approvals file.
    pub fn parse(text: &str) -> Result<Self> {
        let approvals: Self = parse_toml(text)?;
        match approvals.approval.iter().find(|approval| approval.by.trim().is_empty()) {
            Some(unsigned) => {
                Err(Error::new(format!("the approval of `{}` does not say who gave it", unsigned.change)))
            }
            None => Ok(approvals),
        }
    }

    /// Gives `judgement` the approval that covers it, or notes why one does not.
    pub(super) fn apply(&self, judgement: &mut Judgement) {
        let words = |text: &str| text.replace('`', "").to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let change = words(&judgement.change);
        let needs_one = judgement.verdict != Verdict::NoUseObserved;
        for approval in self.approval.iter().filter(|approval| needs_one && words(&approval.change) == change) {
            let covers =
                |job: &str| approval.jobs.as_ref().is_none_or(|jobs| jobs.iter().any(|pattern| matches(pattern, job)));
            let uncovered = judgement.uses.iter().find(|it| !covers(&it.job));
            if let Some(until) = approval.until.filter(|&until| until < coverage::date(Timestamp::now())) {
                judgement.notes.push(format!("The approval by {} ran out on {until}.", approval.by));
            } else if let Some(uncovered) = uncovered {
                judgement.notes.push(format!("The approval by {} does not cover {}.", approval.by, uncovered.job));
            } else {
                judgement.approval = Some(approval.clone());
            }
        }
    }
}
