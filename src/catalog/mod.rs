//! Table and view definitions, as plain data.

mod shape;
mod storage;

use std::sync::Arc;

use indexmap::IndexMap;

pub use shape::Shape;
pub use storage::{dataset_of, jdbc_dataset};

use crate::grammar::Engine;
use crate::plan::Dataset;

/// The tables and views that the user's DDL defines.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    /// By name in lower case. Shared, because a script works on its own copy of the catalog.
    tables: IndexMap<String, Arc<Table>>,
    /// The database of names that have none, at the start of each DDL file.
    pub default_database: Option<String>,
    /// The database that the DDL's last `USE` named.
    pub last_used_database: Option<String>,
    /// The engine that the DDL was written for, if it shows.
    pub engine: Option<Engine>,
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
    /// The current database when it was defined, in which a view's query finds its tables.
    pub defined_in: Option<String>,
    /// Whether it ends with its session.
    pub temporary: bool,
    /// The names of the primary key's columns.
    pub primary_key: Vec<String>,
}

/// A column of a table.
#[derive(Debug, Clone, Default)]
pub struct Column {
    /// The name as declared.
    pub name: String,
    /// The type in lower case, as Hive prints it: `decimal(16,2)`, `struct<os:string>`. Fields keep their case,
    /// and [`Shape`] takes it apart. Empty if unknown.
    pub data_type: String,
    /// Where its value comes from.
    pub kind: ColumnKind,
    /// Whether it is declared `NOT NULL` or is part of the primary key.
    pub not_null: bool,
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
        self.tables.insert(key(&table.name), Arc::new(table));
    }

    /// Takes out the table called `name`.
    pub fn remove(&mut self, name: &str) -> Option<Table> {
        self.tables.swap_remove(&key(name)).map(Arc::unwrap_or_clone)
    }

    /// The table called `name`, in any case. A table declared without a database answers to `default.name` too.
    pub fn table(&self, name: &str) -> Option<&Table> {
        if self.tables.is_empty() {
            return None;
        }
        self.tables.get(&key(name)).map(Arc::as_ref)
    }

    /// The one table that is stored as `dataset`.
    pub fn table_at(&self, dataset: &Dataset) -> Option<&Table> {
        let mut found = self.tables().filter(|table| table.dataset.as_ref() == Some(dataset));
        found.next().filter(|_| found.next().is_none())
    }

    /// Every table and view.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.values().map(Arc::as_ref)
    }
}

/// One spelling for `t`, `default.t` and Flink's `default_database.t`.
fn key(name: &str) -> String {
    let name = name.to_lowercase();
    match name.strip_prefix("default.").or_else(|| name.strip_prefix("default_database.")) {
        Some(bare) => bare.to_owned(),
        None => name,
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
