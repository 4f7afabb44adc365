//! Table and view definitions, as plain data.

use indexmap::IndexMap;

use crate::plan::Dataset;

/// The tables and views that the user's DDL defines.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    /// By name in lower case.
    tables: IndexMap<String, Table>,
}

/// A table or view.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// `database.table`, or the bare name where the DDL gives no database.
    pub name: String,
    /// In the order of the engine's rows: for Hive and Spark, partition columns last.
    pub columns: Vec<Column>,
    /// The names of the partition columns.
    pub partitioned_by: Vec<String>,
    /// The topic, database table or location behind it.
    pub dataset: Option<Dataset>,
    /// The query, if it is a view.
    pub view: Option<String>,
}

/// A column of a table.
#[derive(Debug, Clone, Default)]
pub struct Column {
    /// The name as declared.
    pub name: String,
    /// The type in lower case, as Hive prints it: `decimal(16,2)`, `struct<os:string>`.
    pub data_type: String,
    /// Where its value comes from.
    pub kind: ColumnKind,
}

/// Where a column's value comes from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum ColumnKind {
    /// The rows or the partition folders.
    #[default]
    Physical,
    /// The connector.
    Metadata {
        /// The connector's name for it.
        key: String,
        /// Whether inserts supply it.
        writable: bool,
    },
    /// This SQL expression over other columns.
    Computed(String),
}

impl Catalog {
    /// Adds `table`, in place of any of the same name.
    pub fn insert(&mut self, table: Table) {
        self.tables.insert(table.name.to_lowercase(), table);
    }

    /// The table called `name`, in any case. A table declared without a database answers to `default.name` too.
    pub fn table(&self, name: &str) -> Option<&Table> {
        if self.tables.is_empty() {
            return None;
        }
        let name = name.to_lowercase();
        let bare = name.strip_prefix("default.").or_else(|| name.strip_prefix("default_database."));
        self.tables.get(&name).or_else(|| self.tables.get(bare?))
    }

    /// The one table that is stored as `dataset`.
    pub fn table_at(&self, dataset: &Dataset) -> Option<&Table> {
        let mut found = self.tables().filter(|table| table.dataset.as_ref() == Some(dataset));
        found.next().filter(|_| found.next().is_none())
    }

    /// Every table and view.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.values()
    }
}

impl Table {
    /// The columns that a scan can read, in the order that positions count them.
    pub fn stored_columns(&self) -> impl Iterator<Item = &Column> {
        self.physical_then(|kind| matches!(kind, ColumnKind::Metadata { .. }))
    }

    /// The columns that an insert supplies, in the order of its row.
    pub fn written_columns(&self) -> impl Iterator<Item = &Column> {
        self.physical_then(|kind| matches!(kind, ColumnKind::Metadata { writable: true, .. }))
    }

    fn physical_then(&self, wanted: fn(&ColumnKind) -> bool) -> impl Iterator<Item = &Column> {
        let physical = self.columns.iter().filter(|column| column.kind == ColumnKind::Physical);
        physical.chain(self.columns.iter().filter(move |column| wanted(&column.kind)))
    }
}
