//! OpenLineage events, with the `columnLineage` facet or the newer `lineage` facet.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Claim, ClaimedColumn, ClaimedSource, Dataset, Found, Run, items, text};

pub fn event(event: &Value, found: &mut Found) {
    let run = event["run"]["runId"].as_str().map(|id| Run {
        job: format!("{} {}", text(&event["job"]["namespace"]), text(&event["job"]["name"])),
        // Spark's statements are runs of their own, and several in one application can have one job name.
        id: event["run"]["facets"]["parent"]["run"]["runId"].as_str().unwrap_or(id).to_owned(),
        time: text(&event["eventTime"]).parse().ok(),
    });
    let inputs: Vec<_> = items(&event["inputs"]).iter().map(|input| dataset(input, found)).collect();
    for output in items(&event["outputs"]).iter().chain(event.get("dataset")) {
        let facets = &output["facets"];
        let (facet, member) = match facets.get("lineage").filter(|facet| facet["fields"].is_object()) {
            Some(facet) => (facet, "inputs"),
            None => (&facets["columnLineage"], "inputFields"),
        };
        let columns = facet["fields"].as_object().into_iter().flatten().map(|(name, field)| ClaimedColumn {
            name: name.clone(),
            sources: items(&field[member]).iter().filter(|input| input["field"].is_string()).map(source).collect(),
        });
        let claim = Claim {
            target: Some(dataset(output, found)),
            inputs: inputs.clone(),
            columns: columns.collect(),
            run: run.clone(),
        };
        // `CREATE TABLE` and the start of a run name an output and claim nothing about it.
        if !claim.inputs.is_empty() || !claim.columns.is_empty() {
            found.claims.push(claim);
        }
    }
}

fn source(input: &Value) -> ClaimedSource {
    let transformations = items(&input["transformations"]);
    ClaimedSource {
        dataset: Dataset(vec![name(input)]),
        column: text(&input["field"]).to_owned(),
        indirect: !transformations.is_empty() && transformations.iter().all(|step| step["type"] == "INDIRECT"),
    }
}

fn dataset(value: &Value, found: &mut Found) -> Dataset {
    let own = name(value);
    let links = items(&value["facets"]["symlinks"]["identifiers"]);
    if !links.is_empty() {
        let mut names: Vec<_> = std::iter::once(own.clone()).chain(links.iter().map(name)).collect();
        // A table's name says more to a reader than its location.
        names.sort_by_key(|name| name.contains('/'));
        found.symlinks.push(Dataset(names));
    }
    Dataset(vec![own])
}

/// A table's name, or a file's URI.
fn name(dataset: &Value) -> String {
    const STORES: [&str; 12] =
        ["file", "hdfs", "viewfs", "s3", "s3a", "s3n", "gs", "abfs", "abfss", "wasbs", "oss", "dbfs"];
    let (namespace, name) = (text(&dataset["namespace"]), text(&dataset["name"]));
    let scheme = namespace.split(':').next().unwrap_or_default();
    if namespace.starts_with("arn:aws:glue") {
        name.trim_start_matches("table/").replace('/', ".")
    } else if !STORES.contains(&scheme) || dataset["type"] == "TABLE" || name.contains(":/") {
        name.to_owned()
    } else {
        let colon = if namespace == scheme { ":" } else { "" };
        format!("{namespace}{colon}/{}", name.trim_start_matches('/'))
    }
}

/// Gives every dataset all of its names. A column's source has only one, and the others may be in another event.
pub fn follow_symlinks(claims: &mut [Claim], symlinks: &[Dataset]) {
    let linked: FxHashMap<&str, &Dataset> =
        symlinks.iter().flat_map(|dataset| dataset.0.iter().map(move |name| (name.as_str(), dataset))).collect();
    for dataset in claims.iter_mut().flat_map(Claim::datasets) {
        if let Some(&all) = linked.get(dataset.name()) {
            dataset.clone_from(all);
        }
    }
}
