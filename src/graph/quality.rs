//! The results of data quality checks, laid over a trace.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Result;
use super::find::Subject;
use super::view::View;
use super::walk::Walk;
use crate::Error;

const FAILED: [&str; 8] = ["fail", "failed", "failure", "failing", "error", "errored", "false", "ko"];
const PASSED: [&str; 7] = ["pass", "passed", "passing", "ok", "success", "succeeded", "true"];
/// These say nothing either way.
const NEITHER: [&str; 5] = ["warn", "warning", "skip", "skipped", ""];

/// Check results: for each a column or table, a time, and whether it failed.
#[derive(Debug, Clone, Default)]
pub struct Checks(Vec<(String, Timestamp, bool)>);

/// A column or table in a trace whose latest check failed.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// The table.
    pub table: String,
    /// `None` for a check of the table.
    pub column: Option<String>,
    /// Its depth in the trace.
    pub depth: u32,
    /// The first failure since it last passed.
    pub failing_since: Timestamp,
    /// Whether nothing upstream of it fails, so that it is the place to look.
    pub furthest: bool,
}

impl Checks {
    /// Reads a CSV of `column,time,status`. With a header, these may be in any order, and `table` may stand apart.
    pub fn parse(text: &str) -> Result<Self> {
        let first = text.trim_start().lines().next().unwrap_or_default();
        let delimiter = b",;\t".iter().copied().find(|it| first.as_bytes().contains(it)).unwrap_or(b',');
        let mut reader = csv::ReaderBuilder::new();
        let mut reader = reader
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes());
        let (mut checks, mut places, mut table) = (Vec::new(), [0, 1, 2], None);
        for (number, row) in reader.records().enumerate() {
            let row = row.map_err(|error| Error::new(error.to_string()))?;
            let titled = |titles: &[&str]| {
                row.iter().position(|cell| titles.iter().any(|title| title.eq_ignore_ascii_case(cell)))
            };
            let header = [&["column", "name"][..], &["time", "timestamp", "date"], &["status", "result"]].map(titled);
            if let (0, [Some(column), Some(time), Some(status)]) = (number, header) {
                (places, table) = ([column, time, status], titled(&["table"]));
                continue;
            } else if row.iter().all(str::is_empty) {
                continue;
            }
            let bad =
                |problem: String| Error { line: row.position().map(|it| it.line() as u32), ..Error::new(problem) };
            let [Some(column), Some(time), Some(status)] = places.map(|place| row.get(place)) else {
                return Err(bad("expected a column, a time and a status".to_owned()));
            };
            let in_utc = || time.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).ok();
            let parsed = time.parse().ok().or_else(|| Some(in_utc()?.timestamp()));
            let time = parsed.ok_or_else(|| bad(format!("`{time}` is no time, such as 2026-03-01T08:00Z")))?;
            let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(status));
            let name = table.and_then(|at| row.get(at)).map_or(column.to_owned(), |table| format!("{table}.{column}"));
            if is(&FAILED) || is(&PASSED) {
                checks.push((name.trim_matches('.').to_owned(), time, is(&FAILED)));
            } else if !is(&NEITHER) {
                return Err(bad(format!("`{status}` is no status, such as pass or fail")));
            }
        }
        checks.sort_by_key(|&(_, time, failed)| (time, failed));
        Ok(Self(checks))
    }
}

impl View<'_> {
    /// The failing checks within `trace`, the furthest upstream first, and the names that the store does not know.
    pub fn failures(&self, trace: &Walk, checks: &Checks) -> Result<(Vec<Failure>, Vec<String>)> {
        let (mut places, mut failing) = (indexmap::IndexMap::new(), FxHashMap::default());
        for (name, time, failed) in checks.0.iter().filter(|check| self.window.at.is_none_or(|at| check.1 <= at)) {
            if !places.contains_key(name) {
                let place = self.lookup(name)?.ok().and_then(|subject| match subject {
                    Subject::Column { table, column } => Some((table.id, Some(column.to_ascii_lowercase()))),
                    subject => Some((subject.table()?.id, None)),
                });
                places.insert(name, place);
            }
            match &places[name] {
                Some(place) if *failed => drop(failing.entry(place.clone()).or_insert(*time)),
                Some(place) => drop(failing.remove(place)),
                None => {}
            }
        }
        // A failed check of a table counts for each of its columns.
        let failed: Vec<_> = (trace.steps.iter())
            .map(|step| {
                let own = (step.table.id, step.column.as_deref().map(str::to_ascii_lowercase));
                [own, (step.table.id, None)].into_iter().find(|place| failing.contains_key(place))
            })
            .collect();
        let mut sources = vec![Vec::new(); trace.steps.len()];
        for (number, step) in trace.steps.iter().enumerate() {
            step.parent.into_iter().for_each(|parent| sources[parent].push(step.repeats.unwrap_or(number)));
        }
        let mut failures = indexmap::IndexMap::new();
        for (number, step) in trace.steps.iter().enumerate().filter(|(_, step)| step.repeats.is_none()) {
            let Some(place) = &failed[number] else { continue };
            let (mut pending, mut visited, mut furthest) = (vec![number], FxHashSet::default(), true);
            while let Some(at) = pending.pop().filter(|_| furthest) {
                furthest = failed[at].as_ref().is_none_or(|other| other == place);
                pending.extend(sources[at].iter().filter(|&&source| visited.insert(source)));
            }
            let (table, column) = (step.table.name.to_string(), step.column.clone().filter(|_| place.1.is_some()));
            let failure = Failure { table, column, depth: step.depth, failing_since: failing[place], furthest };
            failures.entry(place).or_insert(failure).furthest &= furthest;
        }
        let mut failures: Vec<_> = failures.into_values().collect();
        failures.sort_by_key(|failure| (!failure.furthest, std::cmp::Reverse(failure.depth)));
        // In a cycle, each has a failure upstream of it.
        failures.iter_mut().take(1).for_each(|deepest| deepest.furthest = true);
        let unknown = places.into_iter().filter(|(_, place)| place.is_none()).map(|(name, _)| name.clone());
        Ok((failures, unknown.collect()))
    }
}
