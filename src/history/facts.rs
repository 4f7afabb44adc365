//! What one statement shows of a table or path, for the other statements of its application.

use rustc_hash::FxHashMap;

use crate::catalog::{Catalog, Column, Table};
use crate::lineage::{Outcome, Record, Run};
use crate::plan::{Dataset, ExprId, Field, NodeId, Op, Operator, Plan, Relation, Statement, Write, WriteMode};

/// The columns and location of tables and paths, by [`key`].
#[derive(Default)]
pub(super) struct Facts {
    known: FxHashMap<String, Fact>,
    /// The tables that are stored at each path.
    stored_at: FxHashMap<String, Vec<String>>,
}

#[derive(Clone, Default)]
pub(super) struct Fact {
    pub name: String,
    /// All its columns, or none.
    columns: Vec<String>,
    /// Whether they stand in the table's order, so that a position can be trusted.
    in_order: bool,
    location: Option<Dataset>,
    /// Whether the statement made it anew, so that nothing known of it before holds.
    replaces: bool,
}

/// How facts and the statements that use them name a table or path.
pub(super) fn key(name: &str) -> String {
    if is_path(name) { path_key(&Dataset::at(name)) } else { name.to_lowercase() }
}

fn path_key(location: &Dataset) -> String {
    format!("{}/{}", location.namespace, location.name)
}

pub(super) fn is_path(name: &str) -> bool {
    name.contains('/')
}

/// The tables and paths that `record` reads or writes.
pub(super) fn names(record: &Record) -> impl Iterator<Item = &str> {
    let written = record.outputs.iter().filter_map(|output| output.table.as_deref());
    record.inputs.iter().map(|input| input.table.as_str()).chain(written)
}

/// What the plans of `statement` show. Writes come last, since they hold for what runs afterwards.
pub(super) fn shown_by(statement: &Statement, run: &Run) -> Vec<Fact> {
    let mut facts = Vec::new();
    let location =
        |relation, dataset: &Option<Dataset>| dataset.clone().filter(|_| matches!(relation, Relation::Table(_)));
    for plan in statement.earlier.iter().chain([&statement.plan]) {
        for scan in plan.node_ids().filter_map(|node| plan.scan(node)) {
            // A path has whatever schema its reader gives it, so only a table's list is a fact.
            if let Relation::Table(name) = scan.relation {
                let columns = scan.declared.unwrap_or_default().iter().map(|&name| name.to_owned()).collect();
                let location = location(scan.relation, &scan.dataset);
                facts.push(Fact { name: name.to_owned(), columns, in_order: true, location, replaces: false });
            }
        }
    }
    for root in statement.plan.roots.iter().map(|&root| &statement.plan[root]) {
        let Operator::Write(write) = &root.operator else { continue };
        let Some(name) = write.target.name() else { continue };
        let is_table = matches!(write.target, Relation::Table(_));
        let replaces = write.mode == WriteMode::Create || (write.mode == WriteMode::Overwrite && !is_table);
        // Spark pads an insert into a table of files to all its columns. Other formats may take fewer, or add some.
        let writes_every_column = replaces || (is_table && root.label.contains("InsertIntoH"));
        let is_whole = write.names.len() == root.output.len() && statement.plan.first_run(root.output).is_none();
        let happened = run.outcome == Outcome::Succeeded;
        let columns = all_columns(write).filter(|_| writes_every_column && is_whole && happened).unwrap_or_default();
        facts.push(Fact {
            name: name.to_owned(),
            in_order: is_table && columns.len() == write.names.len(),
            columns,
            location: location(write.target, &write.dataset),
            replaces: replaces && happened,
        });
    }
    facts
}

fn all_columns(write: &Write) -> Option<Vec<String>> {
    let mut columns = write.names.iter().map(|name| name.map(str::to_owned)).collect::<Option<Vec<_>>>()?;
    for partition in &write.partitions {
        if !columns.iter().any(|name| name.eq_ignore_ascii_case(partition.name)) {
            columns.push(partition.name.to_owned());
        }
    }
    Some(columns)
}

impl Fact {
    fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.eq_ignore_ascii_case(name))
    }
}

impl Facts {
    pub fn len(&self) -> usize {
        self.known.len()
    }

    /// Whether `fact` shows that its table or path is no longer what it was.
    pub fn is_changed_by(&self, fact: &Fact) -> bool {
        let differs = |known: &Fact| {
            let same = |(a, b): (&String, &String)| a.eq_ignore_ascii_case(b);
            let same_order = known.columns.iter().zip(&fact.columns).all(same);
            let may_be_shuffled = !(known.in_order && fact.in_order);
            let same_columns =
                same_order || (may_be_shuffled && fact.columns.iter().all(|name| known.has_column(name)));
            !known.columns.is_empty()
                && !fact.columns.is_empty()
                && (known.columns.len() != fact.columns.len() || !same_columns)
        };
        fact.replaces || self.known.get(&key(&fact.name)).is_some_and(differs)
    }

    pub fn learn(&mut self, fact: Fact) {
        let key = key(&fact.name);
        if let Some(location) = &fact.location {
            let tables = self.stored_at.entry(path_key(location)).or_default();
            if !tables.contains(&key) {
                tables.push(key.clone());
            }
        }
        let known = self.known.entry(key).or_insert_with(|| Fact { name: fact.name.clone(), ..Fact::default() });
        if !fact.columns.is_empty() && (known.columns.is_empty() || !known.in_order) {
            (known.columns, known.in_order) = (fact.columns, fact.in_order);
        }
    }

    pub fn forget(&mut self, key: &str) {
        if self.known.remove(key).is_some() && !is_path(key) {
            self.forget_locations(|table| table == key);
        }
    }

    pub fn forget_all(&mut self, is_changed: impl Fn(&str) -> bool) {
        self.known.retain(|key, _| !is_changed(key));
        self.forget_locations(is_changed);
    }

    fn forget_locations(&mut self, is_changed: impl Fn(&str) -> bool) {
        self.stored_at.retain(|_, tables| {
            tables.retain(|table| !is_changed(table));
            !tables.is_empty()
        });
    }

    /// The one table that is known to be stored at `path`.
    fn table_at(&self, path: &str) -> Option<&Fact> {
        match self.stored_at.get(&key(path))?.as_slice() {
            [table] => self.known.get(table),
            _ => None,
        }
    }

    /// The keys of the paths at which `is_wanted` tables are stored.
    pub fn paths_of(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&String> {
        let wanted = self.stored_at.iter().filter(|(_, tables)| tables.iter().any(|table| is_wanted(table)));
        wanted.map(|(path, _)| path).collect()
    }

    /// The keys of the facts that bear on `name`.
    fn keys_of(&self, name: &str) -> impl Iterator<Item = String> {
        let table = is_path(name).then(|| self.table_at(name)).flatten();
        [key(name)].into_iter().chain(table.map(|table| key(&table.name)))
    }

    /// Whether analysing its statement again with these facts could improve `record`.
    pub fn would_improve(&self, record: &Record) -> bool {
        let has_columns = |name: &str| self.known.get(&key(name)).is_some_and(|fact| !fact.columns.is_empty());
        let has_other_name = |path: &str| {
            self.table_at(path).is_some() || self.known.get(&key(path)).is_some_and(|fact| fact.name != path)
        };
        names(record).any(|name| is_path(name) && has_other_name(name))
            || record.inputs.iter().any(|input| input.pruned_columns.is_none() && has_columns(&input.table))
            || (!record.is_complete() && names(record).any(has_columns))
    }

    /// Definitions of the tables that `records` use, where `ddl` has none.
    pub fn tables_for(&self, records: &[Record], ddl: &Catalog) -> Vec<Table> {
        let keys = records.iter().flat_map(names).flat_map(|name| self.keys_of(name));
        let facts = keys.filter_map(|key| self.known.get(&key));
        let missing = facts.filter(|fact| fact.in_order && !fact.columns.is_empty() && ddl.table(&fact.name).is_none());
        // A scan may also read columns that the table does not list, such as Iceberg's `_file`.
        let fits = |fact: &&Fact| {
            let inputs =
                records.iter().flat_map(|record| &record.inputs).filter(|input| key(&input.table) == key(&fact.name));
            inputs.flat_map(|input| &input.read_columns).all(|name| fact.has_column(name))
        };
        let missing = missing.filter(fits);
        let column = |name: &String| Column { name: name.clone(), ..Column::default() };
        missing
            .map(|fact| Table {
                name: fact.name.clone(),
                columns: fact.columns.iter().map(column).collect(),
                ..Table::default()
            })
            .collect()
    }

    /// Gives paths the name of the table that is stored there, and scans the full list of their columns.
    pub fn apply(&self, statement: &mut Statement, ddl: &Catalog) {
        for plan in statement.earlier.iter_mut().chain([&mut statement.plan]) {
            for node in plan.node_ids() {
                let arena = plan.arena();
                let (relation, dataset) = match &mut plan[node].operator {
                    Operator::TableScan(scan) => (&mut scan.relation, &mut scan.dataset),
                    Operator::Write(write) => (&mut write.target, &mut write.dataset),
                    _ => continue,
                };
                if let Relation::Path(path) = *relation {
                    if let Some(table) = self.table_at(path) {
                        (*relation, *dataset) =
                            (Relation::Table(arena.alloc_str(&table.name)), Some(Dataset::at(path)));
                    } else if let Some(fact) = self.known.get(&key(path)) {
                        *relation = Relation::Path(arena.alloc_str(&fact.name));
                    }
                }
                let fact = relation
                    .name()
                    .filter(|name| ddl.table(name).is_none())
                    .and_then(|name| self.known.get(&key(name)));
                if let Some(fact) = fact.filter(|fact| !fact.columns.is_empty()) {
                    declare(plan, node, fact);
                }
            }
        }
    }
}

fn declare(plan: &mut Plan, node: NodeId, fact: &Fact) {
    let Some(scan) = plan.scan(node).filter(|scan| scan.declared.is_none()) else { return };
    let fits =
        |&id: &ExprId| !matches!(plan[id].op, Op::Stored { field: Field::Name(name), .. } if !fact.has_column(name));
    if scan.columns.iter().all(fits) {
        let declared = plan.list(&fact.columns.iter().map(|name| plan.text(name)).collect::<Vec<_>>());
        plan.scan_mut(node).into_iter().for_each(|scan| scan.declared = Some(declared));
    }
}
