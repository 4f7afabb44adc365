//! The dataset that a table's options name. Nothing else of them is kept, so no password outlives the parse.

use crate::plan::Dataset;

/// Whether [`dataset_of`] reads the option `key`.
pub fn names_dataset(key: &str) -> bool {
    const KEYS: &str = "connector connector.type topic topic-pattern topics connector.topic subscribe kafka.topic \
        properties.bootstrap.servers kafka.bootstrap.servers connector.properties.bootstrap.servers table-name dbtable \
        connector.table hive.sql.table collection index url connector.url hive.sql.jdbc.url hostname hosts \
        zookeeper.quorum port database-name database schema-name path connector.path";
    KEYS.split(' ').any(|known| known.eq_ignore_ascii_case(key))
}

/// The topic, database table or path named by a connector's options, of which `option` looks up one.
///
/// ```
/// let options = [("url", "jdbc:mysql://db:3306/shop?password=x"), ("table-name", "orders")];
/// let dataset = unplan::catalog::dataset_of(|key| Some(options.iter().find(|option| option.0 == key)?.1)).unwrap();
/// assert_eq!((&*dataset.namespace, &*dataset.name), ("mysql://db:3306", "shop.orders"));
/// ```
pub fn dataset_of<'o>(option: impl Fn(&str) -> Option<&'o str>) -> Option<Dataset> {
    let first =
        |keys: &[&str]| keys.iter().find_map(|key| option(key).map(str::trim).filter(|value| !value.is_empty()));
    let connector = first(&["connector", "connector.type"]).unwrap_or_default();
    if let Some(topic) = first(&["topic", "topic-pattern", "topics", "connector.topic", "subscribe", "kafka.topic"]) {
        let system = if connector.is_empty() || connector.contains("kafka") { "kafka" } else { connector };
        let servers = first(&[
            "properties.bootstrap.servers",
            "kafka.bootstrap.servers",
            "connector.properties.bootstrap.servers",
        ]);
        return Some(Dataset {
            namespace: namespace(system, servers.unwrap_or_default(), None),
            name: topic.to_owned(),
        });
    }
    let table = first(&["table-name", "dbtable", "connector.table", "hive.sql.table", "collection", "index"]);
    if let Some(url) = first(&["url", "connector.url", "hive.sql.jdbc.url"]).filter(|url| url.starts_with("jdbc:")) {
        return jdbc_dataset(url, table?);
    }
    if let Some(table) = table.filter(|_| !connector.is_empty()) {
        let system = connector.split('-').next().unwrap_or(connector);
        let host = first(&["hostname", "hosts", "zookeeper.quorum"]).unwrap_or_default();
        let parts = [first(&["database-name", "database"]), first(&["schema-name"]), Some(table)];
        let name = parts.into_iter().flatten().collect::<Vec<_>>().join(".");
        return Some(Dataset { namespace: namespace(system, host, first(&["port"])), name });
    }
    first(&["path", "connector.path"]).map(Dataset::at)
}

/// The table `table` of the database at a JDBC URL. `None` if `table` is a query.
pub fn jdbc_dataset(url: &str, table: &str) -> Option<Dataset> {
    let (system, rest) = url.strip_prefix("jdbc:")?.split_once(':')?;
    if table.contains(['(', '\'']) {
        return None;
    }
    // Oracle's credentials come before an `@`; other drivers' may also follow a `?` or a `;`.
    let rest = if system == "oracle" { rest.rsplit_once('@').map_or("", |(_, rest)| rest) } else { rest };
    let address = rest.split(['?', ';']).next().unwrap_or_default();
    let address = address.rsplit_once('@').map_or(address, |(_, address)| address);
    let address = address.split_once("//").map_or(address, |(_, address)| address);
    let (host, database) = address.split_once('/').unwrap_or((address, ""));
    let sql_server_database = rest.split(';').find_map(|property| property.strip_prefix("databaseName="));
    let database = sql_server_database.unwrap_or_else(|| database.split(':').next().unwrap_or_default());
    let has_schemas = matches!(system, "postgresql" | "oracle" | "sqlserver" | "redshift");
    let name = match table.matches('.').count() {
        0 if system == "postgresql" && !database.is_empty() => format!("{database}.public.{table}"),
        dots if !database.is_empty() && dots <= usize::from(has_schemas) => format!("{database}.{table}"),
        _ => table.to_owned(),
    };
    Some(Dataset { namespace: namespace(if system == "postgresql" { "postgres" } else { system }, host, None), name })
}

/// `system://host:port`, from the first of `hosts`. Anything but a plain address is left out.
fn namespace(system: &str, hosts: &str, port: Option<&str>) -> String {
    let host = hosts.rsplit('@').next().and_then(|hosts| hosts.split([',', ';']).next()).unwrap_or_default().trim();
    let host = host.split_once("://").map_or(host, |(_, host)| host).trim_end_matches('/');
    let default_port =
        [("mysql", "3306"), ("postgres", "5432"), ("oracle", "1521")].into_iter().find(|known| known.0 == system);
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "-._[]${}".contains(c));
    let (name, own_port) = host.rsplit_once(':').map_or((host, None), |(name, port)| (name, Some(port)));
    match own_port.or(port).or(default_port.map(|known| known.1)) {
        _ if name.is_empty() || !name.split(':').all(is_plain) => system.to_owned(),
        Some(port) if port.bytes().all(|byte| byte.is_ascii_digit()) => format!("{system}://{name}:{port}"),
        Some(_) => system.to_owned(),
        None => format!("{system}://{name}"),
    }
}
