//! Tells when two tools mean one table, despite case, quotes, catalogs, default databases and locations.

use rustc_hash::FxHashMap;

use super::claims::Dataset;
use crate::plan;

/// A name without its quotes, in lower case.
pub fn fold(name: &str) -> String {
    let name = name.trim();
    let unquoted =
        [('`', '`'), ('"', '"')].iter().find_map(|&(open, close)| name.strip_prefix(open)?.strip_suffix(close));
    unquoted.unwrap_or(name).replace("``", "`").to_lowercase()
}

/// A dataset's name, taken apart.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Name {
    Table {
        catalog: Option<String>,
        database: Option<String>,
        table: String,
    },
    /// `authority` is the bucket or the name node.
    Path {
        authority: String,
        path: String,
    },
}

impl Name {
    fn parse(text: &str) -> Name {
        let text = text.trim();
        if text.contains('/') {
            // Spark names files as parquet.`/data/x`.
            let text = text.split('`').nth(1).unwrap_or(text);
            let rest = text.split_once(':').filter(|(scheme, _)| !scheme.contains('/')).map_or(text, |(_, rest)| rest);
            let (authority, path) = match rest.strip_prefix("//") {
                Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
                None => ("", rest),
            };
            let host = authority.split(':').next().unwrap_or_default().to_lowercase();
            return Name::Path { authority: host, path: path.trim_matches('/').to_lowercase() };
        }
        let text = text.replace(['`', '"', '[', ']'], "").to_lowercase();
        let mut parts = text.rsplitn(3, '.').map(str::to_owned);
        let table = parts.next().unwrap_or_default();
        let database = parts.next().filter(|database| database != "<default>" && !database.is_empty());
        let database =
            database.map(|database| if database == "default_database" { "default".to_owned() } else { database });
        let catalog =
            parts.next().filter(|catalog| !matches!(catalog.as_str(), "spark_catalog" | "default_catalog" | "hive"));
        Name::Table { catalog, database, table }
    }

    /// The last part, which two names of one dataset share.
    fn key(&self) -> &str {
        match self {
            Name::Table { table, .. } => table,
            Name::Path { path, .. } => path.rsplit('/').next().unwrap_or(path),
        }
    }

    /// How well a claim's name fits the plan's: 0 is best, `None` is another dataset.
    fn distance(&self, known: &Name, default_database: &str) -> Option<u8> {
        match (self, known) {
            (
                Name::Table { catalog, database, .. },
                Name::Table { catalog: known_catalog, database: known_database, .. },
            ) => {
                let database_distance = match (database.as_deref(), known_database.as_deref()) {
                    (ours, theirs) if ours == theirs => 0,
                    (None, Some(named)) | (Some(named), None) if named == default_database => 0,
                    (Some("default"), Some(named)) if named == default_database => 3,
                    (None, _) | (_, None) => 3,
                    _ => return None,
                };
                // A claim's first part may be a DataHub platform instance or another tool's name for the catalog.
                let catalog_distance = u8::from(catalog != known_catalog)
                    + u8::from(catalog != known_catalog && catalog.is_some() && known_catalog.is_some());
                Some(database_distance + catalog_distance)
            }
            (Name::Path { authority, path }, Name::Path { authority: known_authority, path: known_path }) => {
                let agree = authority == known_authority || authority.is_empty() || known_authority.is_empty();
                (path == known_path && agree).then_some(u8::from(authority != known_authority))
            }
            // A managed table lies in `<warehouse>/<database>.db/<table>`.
            (Name::Path { path, .. }, Name::Table { database, .. })
            | (Name::Table { database, .. }, Name::Path { path, .. }) => {
                let folder = path.rsplit('/').nth(1)?;
                let named = folder.strip_suffix(".db").or(folder.ends_with("warehouse").then_some("default"))?;
                (named == database.as_deref().unwrap_or(default_database)).then_some(6)
            }
        }
    }
}

/// The tables of the plans, to be found by what a claim calls them.
#[derive(Debug)]
pub struct Tables<'a> {
    /// Each name with its table, and with what it counts less than the table's own name.
    by_key: FxHashMap<String, Vec<(Name, &'a str, u8)>>,
    default_database: String,
}

impl<'a> Tables<'a> {
    /// `default_database` is the one that a claim means when it names none.
    pub fn new(default_database: Option<&str>) -> Self {
        Tables { by_key: FxHashMap::default(), default_database: default_database.map_or("default".to_owned(), fold) }
    }

    /// Makes `table` known under `name`.
    pub fn add(&mut self, name: &str, table: &'a str) {
        self.insert(name, table, 0);
    }

    /// Makes `table` known under the name of the topic, database table or location behind it.
    pub fn add_dataset(&mut self, dataset: Option<&plan::Dataset>, table: &'a str) {
        match dataset {
            Some(plan::Dataset { namespace, name })
                if name.contains('/') || namespace.starts_with("s3:") || namespace.starts_with("gs:") =>
            {
                let root = if namespace.contains(':') { namespace } else { "" };
                self.insert(&format!("{root}/{}", name.trim_start_matches('/')), table, 1);
            }
            Some(dataset) => self.insert(&dataset.name, table, 1),
            None => {}
        }
    }

    fn insert(&mut self, name: &str, table: &'a str, penalty: u8) {
        let entry = (Name::parse(name), table, penalty);
        let entries = self.by_key.entry(entry.0.key().to_owned()).or_default();
        if !entries.contains(&entry) {
            entries.push(entry);
        }
    }

    /// The table that fits `dataset` best, unless several fit as well.
    pub fn find(&self, dataset: &Dataset) -> Option<&'a str> {
        let mut fits = Vec::new();
        for name in dataset.0.iter().map(|name| Name::parse(name)) {
            for (known, table, penalty) in self.by_key.get(name.key()).into_iter().flatten() {
                fits.extend(name.distance(known, &self.default_database).map(|distance| (distance + penalty, *table)));
            }
        }
        let &(best, table) = fits.iter().min()?;
        fits.iter().all(|&(distance, other)| distance > best || other == table).then_some(table)
    }
}
