//! Our own records, whole or as flat columns.

use serde_json::Value;

use super::{Claim, ClaimedColumn, ClaimedSource, Dataset, Found, items, text};

/// `{"inputs": [{"table": …}], "outputs": [{"table": …, "columns": […]}]}`
pub fn statement(record: &Value, found: &mut Found) {
    let inputs = items(&record["inputs"]).iter().map(|input| input.get("table").unwrap_or(input));
    let inputs: Vec<_> = inputs.filter_map(|table| Dataset::unless_empty(text(table))).collect();
    for output in items(&record["outputs"]) {
        let column = |column: &Value| ClaimedColumn {
            name: column["targetColumn"].as_str().unwrap_or("*").to_owned(),
            sources: sources(column),
        };
        found.claims.push(Claim {
            target: Dataset::unless_empty(text(&output["table"])),
            inputs: inputs.clone(),
            columns: items(&output["columns"]).iter().map(column).collect(),
            run: None,
        });
    }
}

/// `{"targetTable": …, "targetColumn": …, "sourceColumns": […]}`, or one edge with `sourceTable` and `sourceColumn`.
pub fn flat(record: &Value, found: &mut Found) {
    let edge = record["sourceColumn"].is_string().then(|| source(record));
    let claim = found.claim(Dataset::unless_empty(text(&record["targetTable"])));
    claim.add(record["targetColumn"].as_str().unwrap_or("*"), sources(record).into_iter().chain(edge));
}

fn sources(column: &Value) -> Vec<ClaimedSource> {
    items(&column["sourceColumns"]).iter().map(source).collect()
}

/// `{"sourceTable": "ods.orders", "sourceColumn": "total"}` or `"ods.orders.total"`
fn source(source: &Value) -> ClaimedSource {
    if let Some(dotted) = source.as_str() {
        return ClaimedSource::dotted(dotted);
    }
    let member = |long: &str, short: &str| text(source.get(long).unwrap_or(&source[short]));
    ClaimedSource {
        indirect: is_indirect(text(&source["role"])),
        ..ClaimedSource::new(member("sourceTable", "table"), member("sourceColumn", "column"))
    }
}

/// Whether a role or an edge type says that the column only shapes the rows.
pub fn is_indirect(role: &str) -> bool {
    ["filter", "join", "group", "group_by", "sort", "indirect", "predicate"]
        .iter()
        .any(|r| r.eq_ignore_ascii_case(role))
}
