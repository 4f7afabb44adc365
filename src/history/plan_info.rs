//! Reads `sparkPlanInfo` without recursion, since real plans nest deeper than a JSON library allows.
//!
//! ```text
//! {"nodeName":"Filter","simpleString":"Filter (a#1 > 0)","children":[…],"metadata":{},"metrics":[…]}
//! ```

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::events::value;
use crate::spark::InfoNode;

#[derive(Default)]
pub(super) struct PlanInfo {
    /// Each node before its children.
    pub nodes: Vec<InfoNode>,
    /// The accumulators that count the rows of its scans and writes.
    pub counters: Vec<(i64, Counts)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counts {
    RowsRead,
    RowsWritten,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    accumulator_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Metadata {
    location: Option<String>,
    read_schema: Option<String>,
}

/// The nodes and counters of the tree that `json` starts with.
pub(super) fn tree(json: &[u8]) -> Option<PlanInfo> {
    read(json, true)
}

/// Like [`tree`], with nothing of a node but its name.
pub(super) fn counters(json: &[u8]) -> Option<PlanInfo> {
    read(json, false)
}

/// Spark's, Databricks' and RAPIDS' names for the metric.
pub(super) fn counts_rows(metric: &str) -> bool {
    matches!(metric, "number of output rows" | "rows output" | "output rows")
}

fn read(mut json: &[u8], with_details: bool) -> Option<PlanInfo> {
    let mut info = PlanInfo::default();
    let mut open: Vec<usize> = Vec::new();
    loop {
        json = json.trim_ascii_start();
        match json.first()? {
            b'{' => {
                info.nodes.push(InfoNode { depth: open.len(), ..InfoNode::default() });
                open.push(info.nodes.len() - 1);
            }
            b'}' => {
                open.pop()?;
                if open.is_empty() {
                    return Some(info);
                }
            }
            b'[' | b']' | b',' => {}
            b'n' if open.is_empty() => return Some(info),
            _ => {
                let (key, rest) = value::<&str>(json)?;
                let rest = rest.trim_ascii_start().strip_prefix(b":")?;
                let node = &mut info.nodes[*open.last()?];
                json = match key {
                    "children" => rest,
                    "nodeName" => assign(&mut node.name, rest)?,
                    "simpleString" if with_details => assign(&mut node.text, rest)?,
                    "explainId" if with_details => {
                        let (id, rest) = value::<Option<i64>>(rest)?;
                        node.explain_id = id.and_then(|id| id.try_into().ok());
                        rest
                    }
                    "metadata" if with_details => {
                        let (metadata, rest) = value::<Option<Metadata>>(rest)?;
                        (node.location, node.read_schema) =
                            metadata.map_or((None, None), |m| (m.location, m.read_schema));
                        rest
                    }
                    "metrics" if let Some(counts) = counted_by(&node.name) => {
                        let (metrics, rest) = value::<Vec<Metric>>(rest)?;
                        let rows = metrics.iter().find(|metric| counts_rows(&metric.name));
                        info.counters.extend(rows.map(|metric| (metric.accumulator_id, counts)));
                        rest
                    }
                    _ => value::<IgnoredAny>(rest)?.1,
                };
                continue;
            }
        }
        json = &json[1..];
    }
}

fn assign<'a>(text: &mut String, json: &'a [u8]) -> Option<&'a [u8]> {
    // As bytes, because Spark 2 writes its log in the platform's encoding.
    #[derive(Deserialize)]
    struct Bytes<'a>(#[serde(borrow)] Cow<'a, [u8]>);
    let (Bytes(bytes), rest) = value(json)?;
    *text = String::from_utf8_lossy(&bytes).into_owned();
    Some(rest)
}

/// Whether the operator reads an RDD. One of objects, not rows, is just `Scan`.
pub(super) fn scans_rdd(operator: &str) -> bool {
    operator == "Scan" || operator.starts_with("Scan ExistingRDD") || operator == "RDDScan"
}

/// What the rows that an operator counts are, if they are stored rows.
fn counted_by(operator: &str) -> Option<Counts> {
    const IN_MEMORY: [&str; 3] = ["LocalTableScan", "InMemoryTableScan", "Scan OneRowRelation"];
    const WRITES: [&str; 5] = ["Execute ", "AppendData", "Overwrite", "ReplaceData", "WriteTo"];
    if WRITES.iter().any(|write| operator.starts_with(write)) {
        return Some(Counts::RowsWritten);
    }
    let is_in_memory = scans_rdd(operator) || IN_MEMORY.iter().any(|kind| operator.contains(kind));
    (operator.contains("Scan") && !is_in_memory).then_some(Counts::RowsRead)
}
