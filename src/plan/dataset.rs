//! The storage behind a table.

use serde::{Deserialize, Serialize};

use crate::secrets;

/// A topic, database table or location, named as OpenLineage names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dataset {
    /// The system: `kafka://host:9092`, `mysql://host:3306`, `s3://bucket`, `file`.
    pub namespace: String,
    /// The topic, `database.table` or path within it.
    pub name: String,
}

impl Dataset {
    /// The dataset stored at `uri`.
    ///
    /// ```
    /// let dataset = unplan::plan::Dataset::at("s3a://lake/orders/dt=2024-06-14/");
    /// assert_eq!((&*dataset.namespace, &*dataset.name), ("s3://lake", "orders"));
    /// ```
    pub fn at(uri: &str) -> Self {
        let uri = secrets::mask(dataset_path(uri));
        let (scheme, rest) = uri.split_once(':').filter(|(scheme, _)| !scheme.contains('/')).unwrap_or(("file", &uri));
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        let scheme = if matches!(scheme, "s3a" | "s3n") { "s3" } else { scheme };
        let is_bucket = matches!(scheme, "s3" | "gs");
        Self {
            namespace: if authority.is_empty() { scheme.to_owned() } else { format!("{scheme}://{authority}") },
            name: if is_bucket { path.trim_start_matches('/') } else { path }.to_owned(),
        }
    }
}

/// The dataset that `uri` lies in: without a `part-*` file, partition folders or a closing slash.
///
/// ```
/// assert_eq!(unplan::plan::dataset_path("hdfs://nn/logs/dt=1/hr=2/part-00000.orc"), "hdfs://nn/logs");
/// ```
pub fn dataset_path(uri: &str) -> &str {
    let mut path = uri.trim_end_matches('/');
    while let Some((parent, last)) = path.rsplit_once('/')
        && (last.starts_with("part-") || last.contains('=') || last == "*")
        && !parent.is_empty()
        && !parent.ends_with(['/', ':'])
    {
        path = parent;
    }
    path
}
