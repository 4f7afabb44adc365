//! When each variant ran, and for how long others have run in its place.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::store::Queries;
use super::{Result, names};

/// The runs of the complete variants of one slot, up to some time.
#[derive(Debug)]
pub(super) struct Timeline {
    /// In order, each end with the earliest start among the runs that end then or later.
    ends: Vec<(i64, i64)>,
}

impl Timeline {
    pub fn load(connection: &Connection, slot: i64, at: i64) -> Result<Self> {
        let sql = "SELECT min(ended, ?2), started FROM statements s JOIN runs r ON r.statement = s.id
                   WHERE s.slot = ?1 AND s.traits & 1 AND r.effective = 1 AND r.started <= ?2";
        let mut ends: Vec<(i64, i64)> = connection.all(sql, (slot, at), |row| Ok((row.get(0)?, row.get(1)?)))?;
        ends.sort_unstable();
        let mut earliest = i64::MAX;
        for (_, start) in ends.iter_mut().rev() {
            earliest = earliest.min(*start);
            *start = earliest;
        }
        Ok(Self { ends })
    }

    /// For how long they have been running since a variant last ran, if at all.
    pub fn replaced_for(&self, last_seen: i64) -> Option<i64> {
        let later = &self.ends[self.ends.partition_point(|&(end, _)| end <= last_seen)..];
        Some(later.last()?.0 - later.first()?.1.max(last_seen))
    }
}

/// Sums up the runs of `statements` again, and removes those that have none.
pub(super) fn update(connection: &Connection, statements: BTreeSet<i64>, datasets: &mut BTreeSet<i64>) -> Result<()> {
    let mut slots = BTreeSet::<i64>::new();
    for id in statements {
        slots.extend(
            connection
                .optional("SELECT slot FROM statements WHERE id = ?", [id], |row| row.get::<_, Option<i64>>(0))?
                .flatten(),
        );
        if connection.optional("SELECT 1 FROM runs WHERE statement = ?", [id], |_| Ok(()))?.is_none() {
            remove(connection, id, datasets)?;
            continue;
        }
        let sql = "SELECT count(*) > 0, min(started), max(ended), count(ended) FROM runs WHERE statement = ? AND effective = 1";
        type Figures = (i64, bool, Option<i64>, Option<i64>, i64);
        let read = |row: &rusqlite::Row| Ok::<Figures, _>((id, row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?));
        for figures in connection.all(sql, [id], read)? {
            let sql = "UPDATE statements SET (effective, first_seen, last_seen, runs) = (?2, ?3, ?4, ?5)
                       WHERE id = ?1 AND (effective, first_seen, last_seen, runs) IS NOT (?2, ?3, ?4, ?5)";
            connection.change(sql, figures)?;
        }
    }
    for slot in slots {
        let sql = "SELECT id, last_seen, replaced_for FROM statements WHERE slot = ?";
        let variants: Vec<(i64, Option<i64>, Option<i64>)> = connection.all(sql, [slot], |row| row.try_into())?;
        let timeline = (variants.len() > 1).then(|| Timeline::load(connection, slot, i64::MAX)).transpose()?;
        for (id, last_seen, stored) in variants {
            let replaced_for =
                timeline.as_ref().zip(last_seen).and_then(|(timeline, last)| timeline.replaced_for(last));
            if replaced_for != stored {
                connection.change("UPDATE statements SET replaced_for = ? WHERE id = ?", (replaced_for, id))?;
            }
        }
    }
    Ok(())
}

fn remove(connection: &Connection, id: i64, datasets: &mut BTreeSet<i64>) -> Result<()> {
    datasets.extend(
        connection.all("DELETE FROM reads WHERE statement = ? RETURNING dataset", [id], |row| row.get::<_, i64>(0))?,
    );
    connection.change("DELETE FROM records WHERE statement = ?", [id])?;
    let sql = "DELETE FROM statements WHERE id = ? RETURNING target, job";
    for (target, job) in connection.all(sql, [id], |row| <(i64, String)>::try_from(row))? {
        datasets.insert(target);
        if connection.optional("SELECT 1 FROM statements WHERE job = ?", [&job], |_| Ok(()))?.is_none() {
            for term in names::terms(&job) {
                connection.change("DELETE FROM job_terms WHERE term = ? AND job = ?", (term, &job))?;
            }
        }
    }
    Ok(())
}
