//! One consistent picture of the graph, and the lookups that all questions are built on.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, Row, Transaction};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Result;
use super::config::Config;
use super::grouping::{self, Member};
use super::names::Kind;
use super::standing::Timeline;
use super::store::{Queries, Store};
use super::wiring::Wiring;

/// Which statements count. By default, all that are current.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Window {
    /// Only those that ran from then on. A statement without a time always counts.
    pub since: Option<Timestamp>,
    /// The graph as it was then.
    pub at: Option<Timestamp>,
    /// Also the variants that newer ones have replaced.
    pub retired: bool,
}

/// A snapshot of a [`Store`], within a [`Window`].
#[derive(Debug)]
pub struct View<'s> {
    store: &'s Store,
    pub(super) connection: &'s Connection,
    pub(super) config: &'s Config,
    pub(super) window: Window,
    timelines: RefCell<FxHashMap<i64, Timeline>>,
    _snapshot: Option<Transaction<'s>>,
}

/// A node: a dataset under all its names, or an end of the graph such as a consumer.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Table {
    /// Its number, which only holds within one view.
    #[serde(skip)]
    pub id: i64,
    /// The name to show, which also finds it again.
    #[serde(rename = "table", serialize_with = "as_str")]
    pub name: Arc<str>,
    /// What it is.
    pub kind: Kind,
    #[serde(skip)]
    pub(super) traits: i64,
}

pub(super) fn as_str<S: serde::Serializer>(text: &Arc<str>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

/// When something ran, within the window. A plan that is not from a log has no times and no runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Seen {
    /// The start of the first run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<Timestamp>,
    /// The end of the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Timestamp>,
    /// How many did not fail.
    pub runs: u64,
}

impl Seen {
    pub(super) fn merge(&mut self, other: Self) {
        self.first_seen = self.first_seen.into_iter().chain(other.first_seen).min();
        self.last_seen = self.last_seen.max(other.last_seen);
        self.runs += other.runs;
    }
}

pub(super) fn timestamp(milliseconds: Option<i64>) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds?).ok()
}

/// A statement that counts, as a lookup finds it.
#[derive(Debug)]
pub(super) struct Link<'r> {
    pub id: i64,
    pub job: &'r str,
    pub traits: i64,
    pub seen: Seen,
    pub is_retired: bool,
    pub wiring: Wiring<'r>,
    /// For a reader, which of its inputs was asked for.
    pub position: usize,
    row: &'r Row<'r>,
}

impl Link<'_> {
    pub fn target(&self) -> Result<Table> {
        Ok(table_at(self.row, 10)?)
    }
}

/// The columns that [`View::visit`] reads, from `statements s` and its target `datasets d`.
macro_rules! links {
    ($position:literal, $from:literal) => {
        concat!(
            "SELECT s.id, s.job, s.traits, s.slot, s.first_seen, s.last_seen, s.runs, s.replaced_for, s.wiring, ",
            $position,
            ", d.node, d.label, d.kind, d.traits FROM ",
            $from,
            " AND s.effective AND d.id = s.target"
        )
    };
}

pub(super) type Visit<'f> = &'f mut dyn FnMut(&Link) -> Result<()>;

impl<'s> View<'s> {
    pub(super) fn new(store: &'s Store, snapshot: Option<Transaction<'s>>, window: Window) -> Self {
        let (connection, config) = (&store.connection, &*store.config);
        Self { store, connection, config, window, timelines: RefCell::default(), _snapshot: snapshot }
    }

    /// The same snapshot within another window.
    pub fn within(&self, window: Window) -> View<'_> {
        View::new(self.store, None, window)
    }

    /// The rules, owners and consumers in force.
    pub fn config(&self) -> &Config {
        self.config
    }

    /// Visits the statements that read `table` and may use a column whose bit is in `columns`.
    pub(super) fn each_reader(&self, table: &Table, columns: i64, visit: Visit) -> Result<()> {
        let sql = links!(
            "r.position",
            "reads r CROSS JOIN statements s CROSS JOIN datasets d
             WHERE r.dataset = ? AND r.columns & ? AND s.id = r.statement"
        );
        self.each_member(table, |member| self.visit(sql, (member, columns), visit))
    }

    pub(super) fn each_writer(&self, table: &Table, visit: Visit) -> Result<()> {
        let sql = links!("0", "statements s CROSS JOIN datasets d WHERE s.target = ?");
        self.each_member(table, |member| self.visit(sql, [member], visit))
    }

    pub(super) fn each_of_job(&self, job: &str, visit: Visit) -> Result<()> {
        self.visit(links!("0", "statements s CROSS JOIN datasets d WHERE s.job = ?"), [job], visit)
    }

    pub(super) fn each_blind(&self, visit: Visit) -> Result<()> {
        self.visit(
            links!("0", "statements s INDEXED BY blind_statements CROSS JOIN datasets d WHERE s.traits & 4"),
            [],
            visit,
        )
    }

    pub(super) fn with_id(&self, id: i64, visit: Visit) -> Result<()> {
        self.visit(links!("0", "statements s CROSS JOIN datasets d WHERE s.id = ?"), [id], visit)
    }

    /// Visits every statement, by job and then in an order that does not depend on that of the ingest.
    pub(super) fn each_link(&self, visit: Visit) -> Result<()> {
        let sql = "SELECT s.id FROM statements s JOIN datasets d ON d.id = s.target ORDER BY s.job, d.label, s.digest";
        self.connection.all(sql, [], |row| row.get(0))?.into_iter().try_for_each(|id| self.with_id(id, visit))
    }

    fn visit(&self, sql: &str, values: impl rusqlite::Params, visit: Visit) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(values)?;
        while let Some(row) = rows.next()? {
            let id = row.get(0)?;
            if let Some((seen, is_retired)) = self.standing(id, row)? {
                let (job, wiring) = (text(row, 1)?, row.get_ref(8)?.as_blob().map_err(rusqlite::Error::from)?);
                let (traits, position) = (row.get(2)?, row.get::<_, u32>(9)? as usize);
                visit(&Link { id, job, traits, seen, is_retired, wiring: Wiring::new(wiring)?, position, row })?;
            }
        }
        Ok(())
    }

    /// When the statement in `row` ran and whether it is retired, if it counts.
    fn standing(&self, id: i64, row: &Row) -> Result<Option<(Seen, bool)>> {
        let (mut first, mut last, mut runs): (Option<i64>, Option<i64>, i64) = (row.get(4)?, row.get(5)?, row.get(6)?);
        let mut replaced_for: Option<i64> = row.get(7)?;
        let since = self.window.since.map_or(i64::MIN, Timestamp::as_millisecond);
        let at = self.window.at.map_or(i64::MAX, Timestamp::as_millisecond);
        if first.is_some_and(|first| first < since) || last.is_some_and(|last| last > at) {
            let sql = "SELECT min(started), min(max(ended), ?3), count(*) FROM runs
                       WHERE statement = ?1 AND effective = 1 AND ended >= ?2 AND started <= ?3";
            (first, last, runs) =
                self.connection.optional(sql, (id, since, at), |row| row.try_into())?.unwrap_or_default();
            if runs == 0 {
                return Ok(None);
            }
        }
        if let (Some(_), Some(slot), Some(last)) = (self.window.at, row.get(3)?, last) {
            replaced_for = match self.timelines.borrow_mut().entry(slot) {
                Entry::Occupied(known) => known.get().replaced_for(last),
                Entry::Vacant(entry) => entry.insert(Timeline::load(self.connection, slot, at)?).replaced_for(last),
            };
        }
        let is_retired = replaced_for.is_some_and(|time| time >= self.config.grace());
        let seen = Seen { first_seen: timestamp(first), last_seen: timestamp(last), runs: runs.unsigned_abs() };
        Ok((!is_retired || self.window.retired).then_some((seen, is_retired)))
    }

    /// The tables that statement `id` reads, by position.
    pub(super) fn inputs(&self, id: i64) -> Result<Vec<Table>> {
        let sql = "SELECT d.node, d.label, d.kind, d.traits FROM reads r CROSS JOIN datasets d
                   WHERE r.statement = ? AND d.id = r.dataset ORDER BY r.position";
        self.connection.all(sql, [id], |row| table_at(row, 0))
    }

    /// The node of a row of `datasets`.
    pub(super) fn table_of(&self, dataset: i64) -> Result<Option<Table>> {
        self.connection
            .optional("SELECT node, label, kind, traits FROM datasets WHERE id = ?", [dataset], |row| table_at(row, 0))
    }

    /// Every node, by name, whatever the window.
    pub fn tables(&self) -> Result<Vec<Table>> {
        let sql = "SELECT node, label, kind, traits FROM datasets WHERE node = id ORDER BY label, kind";
        self.connection.all(sql, [], |row| table_at(row, 0))
    }

    /// Visits the rows of `datasets` that make up `table`.
    pub(super) fn each_member(&self, table: &Table, mut visit: impl FnMut(i64) -> Result<()>) -> Result<()> {
        visit(table.id)?;
        if table.traits & grouping::GROUPED == 0 {
            return Ok(());
        }
        let others =
            self.connection
                .all("SELECT id FROM datasets WHERE node = ? AND node <> id", [table.id], |row| row.get(0))?;
        others.into_iter().try_for_each(visit)
    }

    pub(super) fn members(&self, table: &Table) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        self.each_member(table, |id| Member::load(self.connection, id).map(|member| members.extend(member)))?;
        Ok(members)
    }

    /// The other nodes that may be the same dataset.
    pub(super) fn namesakes(&self, table: &Table) -> Result<Vec<Table>> {
        let mut found = Vec::new();
        if table.traits & grouping::HAS_NAMESAKES != 0 {
            for member in self.members(table)? {
                for id in member.related(self.connection)? {
                    if Member::load(self.connection, id)?
                        .is_some_and(|it| it.node != table.id && member.is_namesake(&it))
                    {
                        found.extend(self.table_of(id)?);
                    }
                }
            }
        }
        found.sort_by(|a, b| (&a.name, a.id).cmp(&(&b.name, b.id)));
        found.dedup();
        Ok(found)
    }

    /// The jobs for which `table` is a temporary table of their own.
    pub fn private_to(&self, table: &Table) -> Result<Vec<String>> {
        let mut jobs = Vec::new();
        if table.traits & grouping::SOMETIMES_TEMPORARY != 0 {
            self.each_writer(table, &mut |link| {
                jobs.extend((link.traits & super::variant::TEMPORARY != 0).then(|| link.job.to_owned()));
                Ok(())
            })?;
        }
        Ok(jobs)
    }
}

fn text<'r>(row: &'r Row, column: usize) -> rusqlite::Result<&'r str> {
    Ok(row.get_ref(column)?.as_str()?)
}

/// The node whose id, label, kind and traits start at `column`.
fn table_at(row: &Row, column: usize) -> rusqlite::Result<Table> {
    let (name, kind) = (text(row, column + 1)?.into(), Kind::of(row.get(column + 2)?));
    Ok(Table { id: row.get(column)?, name, kind, traits: row.get(column + 3)? })
}
