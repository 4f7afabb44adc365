//! Removing history, and jobs that are gone.

use jiff::Timestamp;

use super::Result;
use super::ingest::Ingest;
use super::store::{self, Queries};
use crate::Error;

impl Ingest<'_> {
    /// Removes the history before `horizon`: runs, old schemas, and the queries and retired variants that last ran
    /// before it. A write that is current stays however seldom it runs, with its first and last run.
    pub fn keep_since(&mut self, horizon: Timestamp) -> Result<()> {
        let (horizon, grace) = (horizon.as_millisecond(), self.store.config.grace());
        self.atomically(|ingest| {
            ingest.derive()?;
            let connection = ingest.connection;
            let sql = "DELETE FROM runs WHERE rowid IN (
                         SELECT r.rowid FROM runs r CROSS JOIN statements s CROSS JOIN datasets d
                         WHERE r.ended < ?1 AND s.id = r.statement AND d.id = s.target AND NOT (
                           r.effective AND (r.started = s.first_seen OR r.ended = s.last_seen)
                           AND (s.last_seen >= ?1 OR (d.kind = 0 AND coalesce(s.replaced_for, -1) < ?2))))
                       RETURNING statement";
            let changed = connection.all(sql, (horizon, grace), |row| row.get::<_, i64>(0))?;
            connection.change("DELETE FROM events WHERE time < ?", [horizon])?;
            let sql = "DELETE FROM schemas WHERE last_seen < ? AND last_seen <
                       (SELECT max(last_seen) FROM schemas later WHERE later.dataset = schemas.dataset)";
            connection.change(sql, [horizon])?;
            if !changed.is_empty() {
                connection.change(
                    "DELETE FROM wordings WHERE id NOT IN (SELECT wording FROM runs WHERE wording NOT NULL)",
                    [],
                )?;
                store::set(
                    connection,
                    "kept since",
                    horizon.max(store::setting(connection, "kept since")?.unwrap_or(horizon)),
                )?;
            }
            ingest.changed_statements.extend(changed);
            Ok(())
        })
    }

    /// Removes all that `job` was seen to do.
    pub fn forget(&mut self, job: &str) -> Result<()> {
        self.atomically(|ingest| {
            let sql =
                "DELETE FROM runs WHERE statement IN (SELECT id FROM statements WHERE job = ?) RETURNING statement";
            let changed = ingest.connection.all(sql, [job], |row| row.get::<_, i64>(0))?;
            if changed.is_empty() {
                let jobs = super::View::new(ingest.store, None, super::Window::default()).jobs()?;
                return Err(super::find::suggesting(Error::new(format!("no job is called `{job}`")), job, jobs));
            }
            ingest.changed_statements.extend(changed);
            // Nothing says which files held the job, and one that is named again must be read again.
            ingest.connection.change("DELETE FROM inputs", []).map(drop)
        })
    }
}
