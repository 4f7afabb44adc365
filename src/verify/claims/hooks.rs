//! What the lineage hooks of Hive and Kyuubi log.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Claim, ClaimedColumn, ClaimedSource, Dataset, Found, items, split_column, text};

/// `{"edges": [{"sources": [1], "targets": [0], "edgeType": "PROJECTION"}], "vertices": [{"id": 0, "vertexType":
/// "COLUMN", "vertexId": "db.table.column"}, …]}`
pub fn hive(entry: &Value, found: &mut Found) {
    let vertices: FxHashMap<_, _> =
        items(&entry["vertices"]).iter().map(|vertex| (vertex["id"].as_u64(), vertex)).collect();
    let ends = |ids| items(ids).iter().filter_map(|id| vertices.get(&id.as_u64()).copied());
    // The statistics that Hive gathers beside a write are logged as if they were its columns.
    let is_projection =
        |edge: &&Value| edge["edgeType"] != "PREDICATE" && !text(&edge["expression"]).starts_with("compute_");
    let mut claims: Vec<Claim> = Vec::new();
    for edge in items(&entry["edges"]).iter().filter(is_projection) {
        let source = |vertex: &Value| match text(&vertex["vertexType"]) {
            "TABLE" => ClaimedSource::new(text(&vertex["vertexId"]), "*"),
            _ => ClaimedSource::dotted(text(&vertex["vertexId"])),
        };
        for target in ends(&edge["targets"]) {
            let (table, column) = split_column(text(&target["vertexId"]));
            // The columns of a bare SELECT are `name` or `alias.name`.
            let target = table.contains(['.', '/']).then(|| Dataset::named(table));
            let known = claims.iter().position(|claim| claim.target == target).unwrap_or_else(|| {
                claims.push(Claim { target, ..Claim::default() });
                claims.len() - 1
            });
            claims[known].add(column, ends(&edge["sources"]).map(source));
        }
    }
    found.claims.extend(claims);
}

/// `{"inputTables": […], "outputTables": […], "columnLineage": [{"column": "catalog.db.table.column",
/// "originalColumns": […]}]}`
pub fn kyuubi(lineage: &Value, found: &mut Found) {
    let is_table = |name: &&str| !name.contains("__local__");
    let inputs: Vec<_> = items(&lineage["inputTables"]).iter().map(text).filter(is_table).map(Dataset::named).collect();
    let outputs: Vec<_> = items(&lineage["outputTables"]).iter().map(text).collect();
    let claim = |target| Claim { target, inputs: inputs.clone(), ..Claim::default() };
    let mut claims: Vec<_> = outputs.iter().map(|table| claim(Some(Dataset::named(table)))).collect();
    if claims.is_empty() && !items(&lineage["columnLineage"]).is_empty() {
        claims.push(claim(None));
    }
    for entry in items(&lineage["columnLineage"]) {
        let name = text(&entry["column"]);
        let in_output = |(at, table): (usize, &&str)| Some((at, name.strip_prefix(*table)?.strip_prefix('.')?));
        let (at, name) = outputs.iter().enumerate().find_map(in_output).unwrap_or((0, name));
        let sources = items(&entry["originalColumns"]).iter().map(text).filter(is_table);
        let sources = sources.map(|source| ClaimedSource::dotted(&source.replace(".__count__", ".*"))).collect();
        claims[at].columns.push(ClaimedColumn { name: name.to_owned(), sources });
    }
    found.claims.extend(claims);
}
