//! DataHub's `upstreamLineage` aspect, as its files and APIs hold it, and the result of its SQL parser.

use serde_json::Value;

use super::{Claim, ClaimedSource, Dataset, Found, items, text};

/// A proposal or an entity: `{"entityUrn": "urn:li:dataset:(…)", "aspect": {…}}`. Only here is the target of
/// table-level lineage named.
pub fn entity(entity: &Value, found: &mut Found) {
    let first = found.claims.len();
    found.members(entity);
    let urn = text(entity.get("entityUrn").unwrap_or(&entity["urn"]));
    for claim in found.claims[first..].iter_mut().filter(|claim| claim.target.as_ref().is_some_and(|t| t.0.is_empty()))
    {
        claim.target = Some(dataset(urn));
    }
}

/// `{"upstreams": [{"dataset": …}], "fineGrainedLineages": [{"upstreams": […], "downstreams": […]}]}`
pub fn aspect(aspect: &Value, found: &mut Found) {
    let inputs: Vec<_> =
        items(&aspect["upstreams"]).iter().map(|upstream| dataset(text(&upstream["dataset"]))).collect();
    let mut own = Found::default();
    for lineage in items(&aspect["fineGrainedLineages"]) {
        for target in items(&lineage["downstreams"]).iter().map(field) {
            own.claim(Some(target.dataset)).add(&target.column, items(&lineage["upstreams"]).iter().map(field));
        }
    }
    if own.claims.is_empty() && !inputs.is_empty() {
        own.claim(Some(Dataset::default()));
    }
    found.claims.extend(own.claims.into_iter().map(|claim| Claim { inputs: inputs.clone(), ..claim }));
}

/// What `datahub check sql-lineage` prints: `{"in_tables": […], "out_tables": […], "column_lineage": [{"downstream":
/// {"table": …, "column": …}, "upstreams": […]}]}`
pub fn parser_result(result: &Value, found: &mut Found) {
    let mut claim = Claim {
        target: items(&result["out_tables"]).first().map(|urn| dataset(text(urn))),
        inputs: items(&result["in_tables"]).iter().map(|urn| dataset(text(urn))).collect(),
        ..Claim::default()
    };
    let source = |source: &Value| ClaimedSource::new(dataset(text(&source["table"])).name(), text(&source["column"]));
    for column in items(&result["column_lineage"]) {
        claim.add(text(&column["downstream"]["column"]), items(&column["upstreams"]).iter().map(source));
    }
    found.claims.push(claim);
}

/// `urn:li:dataset:(urn:li:dataPlatform:hive,db.table,PROD)`
fn dataset(urn: &str) -> Dataset {
    let Some((platform, rest)) = urn.split_once("dataPlatform:").and_then(|(_, rest)| rest.split_once(',')) else {
        return Dataset::default();
    };
    let name = unescape(rest.rsplit_once(',').map_or(rest, |(name, _environment)| name));
    match platform {
        "s3" => Dataset::named(&format!("s3://{name}")),
        "gcs" => Dataset::named(&format!("gs://{name}")),
        _ => Dataset::named(&name),
    }
}

/// `urn:li:schemaField:(urn:li:dataset:(…),column)`, where the column may be `[version=2.0].[type=struct].device`.
fn field(urn: &Value) -> ClaimedSource {
    let urn = text(urn);
    let Some((table, path)) = urn.strip_suffix(')').and_then(|inside| inside.split_once("),")) else {
        return ClaimedSource::new(dataset(urn).name(), "*");
    };
    let mut column = unescape(path);
    if column.starts_with("[version=") {
        column = column.split('[').map(|part| part.split_once("].").map_or("", |(_, name)| name)).collect();
    }
    ClaimedSource::new(dataset(table).name(), &column)
}

fn unescape(part: &str) -> String {
    part.replace("%28", "(").replace("%29", ")").replace("%2C", ",")
}
