//! The store and its commands, through the real binary unless a test needs many graphs.

#[path = "../common/mod.rs"]
mod common;
mod durability;
mod gate;
mod history;
mod names;
mod pipeline;
mod properties;
mod reports;
mod walks;

use common::logs::Folder;
use common::{Run, unplan};
use serde_json::{Value, json};
use unplan::lineage::{self, Outcome};
use unplan::{Analyzer, Record};

/// A store in a folder of its own.
struct Graph {
    folder: Folder,
}

impl Graph {
    fn new() -> Self {
        Self { folder: Folder::new() }
    }

    fn with_config(config: &str) -> Self {
        let graph = Self::new();
        graph.folder.file("unplan.toml", config);
        graph
    }

    fn of(records: &[Vec<Record>]) -> Self {
        Self::new().and(records)
    }

    fn and(self, records: &[Vec<Record>]) -> Self {
        self.piped(&["ingest"], &jsonl(&records.concat())).success();
        self
    }

    fn db(&self) -> String {
        format!("{}/graph.db", self.folder.path())
    }

    fn piped(&self, args: &[&str], stdin: &str) -> Run {
        unplan(&[args, &["--db", &self.db()]].concat(), stdin)
    }

    fn run(&self, args: &[&str]) -> Run {
        self.piped(args, "")
    }

    fn json(&self, args: &[&str]) -> Vec<Value> {
        let lines = self.run(&[args, &["--format", "jsonl"]].concat()).success();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// `table.column depth` for each column, and `table reason` for each table, sorted.
    fn reached(&self, args: &[&str]) -> Vec<String> {
        let line = |line: &Value| match line["column"].as_str() {
            Some(column) => format!("{}.{column} {}", text(&line["table"]), line["depth"]),
            None => format!("{} {}", text(&line["table"]), text(&line["reason"])),
        };
        let mut lines: Vec<_> = self.json(args).iter().map(line).collect();
        lines.sort();
        lines
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn jsonl(records: &[Record]) -> String {
    records.iter().map(|record| format!("{}\n", json!(record))).collect()
}

/// The statements of `sql` as one run of `job`, at noon on a day of 2026 such as `03-01`.
fn ran(job: &str, day: &str, sql: &str) -> Vec<Record> {
    let script = Analyzer::new().lineage_of_sql(sql).unwrap();
    assert_eq!(script.errors, []);
    let mut records = script.records;
    for (record, execution) in records.iter_mut().zip(0..) {
        let time = format!("2026-{day}T12:00:{execution:02}Z").parse().ok();
        let (application, job) = (Some(format!("{job}-{day}")), Some(job.to_owned()));
        let run =
            lineage::Run { application, job, execution: Some(execution), start: time, end: time, ..Default::default() };
        record.run = Some(lineage::Run { outcome: Outcome::Succeeded, ..run });
        record.engine = Some(unplan::grammar::Engine::Spark);
    }
    records
}

/// `records`, with the run of the last one changed.
fn with_run(mut records: Vec<Record>, change: impl FnOnce(&mut lineage::Run)) -> Vec<Record> {
    change(records.last_mut().unwrap().run.as_mut().unwrap());
    records
}

/// A job whose plan does not show what `b.t.y` comes from. It reads `a.t`, whose width is not known.
fn partial() -> Vec<Record> {
    let mut records = ran("opaque", "03-01", "INSERT INTO b.t (x, y) SELECT x, 1 FROM a.t");
    let column = &mut records[0].outputs[0].columns[1];
    let gap = json!({"code": "opaque-code", "message": "it passes through a map", "remedy": "Read the program."});
    (column.status, column.gaps) = (lineage::Status::Partial, vec![serde_json::from_value(gap).unwrap()]);
    records
}
