//! Whole applications, whose source is `tools/spark/applications.py`. The expected lineage is read from that source.

mod common;

use common::logs::{Folder, found, lineage, sample, text};
use common::unplan;
use serde_json::{Value, json};
use unplan::Record;
use unplan::lineage::{Outcome, OutputKind, Run};

const VERSIONS: [&str; 3] = ["2.4", "3.5", "4.3"];

fn records(name: &str) -> Vec<Record> {
    found(&lineage(&[&sample(name)]))
}

fn run(record: &Record) -> &Run {
    record.run.as_ref().unwrap()
}

/// `target: column <- sources; …`, with `?` after a column that is partial.
fn brief(record: &Record) -> String {
    let column = |column: &unplan::lineage::Column| {
        let mut sources: Vec<_> =
            column.source_columns.iter().map(|it| format!(" {}.{}", it.source_table, it.source_column)).collect();
        sources.sort();
        let doubt = if column.is_complete() { "" } else { "?" };
        format!("{}{doubt} <-{}", column.target_column.as_deref().unwrap_or_default(), sources.concat())
    };
    let columns: Vec<_> = record.columns().map(column).collect();
    let brief = format!("{}: {}", record.outputs[0].table.as_deref().unwrap_or("query"), columns.join("; "));
    brief.replace("file:/tmp/bikes", "").replace("/tmp/bikes", "")
}

#[track_caller]
fn only<'r>(records: &'r [Record], start: &str) -> &'r Record {
    let matching: Vec<_> = records.iter().filter(|record| brief(record).starts_with(start)).collect();
    assert_eq!(matching.len(), 1, "{start} in {:#?}", records.iter().map(brief).collect::<Vec<_>>());
    matching[0]
}

/// A sample with each event changed by `edit`, or left out where that gives false.
fn edited(name: &str, mut edit: impl FnMut(&mut Value) -> bool) -> Vec<Record> {
    let log = text(name);
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let kept: String = events.filter_map(|mut event| edit(&mut event).then(|| format!("{event}\n"))).collect();
    found(&unplan(&["--format", "jsonl"], &kept))
}

const NIGHTLY: [&str; 17] = [
    "raw.rides: ride_id <-; station_id <-; rider <-; minutes <-; day <-",
    "raw.stations: station_id <-; name <-; docks <-",
    "raw.repairs: station_id <-; cost <-",
    "mart.riders: rider <- raw.rides.rider; total <- raw.rides.minutes",
    "mart.usage: station <- raw.stations.name; minutes <- raw.rides.minutes",
    "mart.usage: station <- raw.stations.name; minutes <- raw.rides.minutes",
    "mart.upkeep: name <- raw.stations.name; cost <- raw.repairs.cost",
    "mart.usage: station <- raw.stations.docks; minutes <- raw.stations.docks",
    "/stage: who <- raw.rides.rider; minutes <- raw.rides.minutes; station_id <- raw.rides.station_id; day <- raw.rides.day",
    "/names: who <- /stage.who",
    "mart.fleet: name <- raw.stations.name; bikes <- raw.stations.docks",
    "query: most <- mart.fleet.bikes",
    "query: fare <- /fares.csv.fare",
    "/swapped: rider? <-; total? <-",
    "query: rider <- mart.riders.rider",
    "mart.riders: rider <- raw.rides.rider; last_ride <- raw.rides.ride_id",
    "query: last_ride <- mart.riders.last_ride",
];

#[test]
fn each_statement_is_one_record_and_housekeeping_is_none() {
    for version in ["3.5", "4.3"] {
        let briefs: Vec<_> = records(&format!("{version}/nightly.zstd")).iter().map(brief).collect();
        assert_eq!(briefs, NIGHTLY, "{version}");
    }
}

#[test]
fn nesting_and_failure_are_found_without_the_members_that_spark_3_4_added() {
    let records = edited("3.5/nightly.zstd", |event| {
        event.as_object_mut().unwrap().retain(|key, _| key != "rootExecutionId" && key != "errorMessage");
        true
    });
    assert_eq!(records.iter().map(brief).collect::<Vec<_>>(), NIGHTLY);
    let failed: Vec<_> = records.iter().filter(|record| run(record).outcome != Outcome::Succeeded).map(brief).collect();
    assert_eq!(failed, [NIGHTLY[7]]);
}

#[test]
fn a_record_says_how_its_statement_ran() {
    for version in VERSIONS {
        let records = records(&format!("{version}/nightly.zstd"));
        let created = run(only(&records, "mart.riders: rider <- raw.rides.rider; total"));
        assert_eq!((created.job.as_deref(), created.user.as_deref()), (Some("nightly"), Some("etl")));
        assert!(created.application.as_ref().unwrap().starts_with("local-") && created.start < created.end);
        assert!(created.engine_version.as_ref().unwrap().starts_with(version));
        assert_eq!((created.outcome, created.rows_written), (Outcome::Succeeded, Some(1)), "{version}");

        // Three rides and two stations go in.
        let joined = run(&records[4]);
        assert_eq!((joined.rows_read, joined.rows_written), (Some(5), Some(3)), "{version}");

        let failed = run(only(&records, NIGHTLY[7]));
        assert_eq!((failed.outcome, failed.rows_written), (Outcome::Failed, None), "{version}");
        assert!(failed.error.is_some());
        assert_eq!(records.iter().filter(|record| run(record).outcome != Outcome::Succeeded).count(), 1);
    }
}

#[test]
fn a_statement_without_an_end_is_unfinished() {
    let records = edited("3.5/tiny.zstd", |event| !event["Event"].as_str().unwrap().ends_with("End"));
    assert_eq!(records.iter().map(|record| run(record).outcome).collect::<Vec<_>>(), [Outcome::Unfinished; 2]);
}

#[test]
fn a_schema_serves_other_statements_until_its_table_is_made_anew() {
    for version in VERSIONS {
        let records = records(&format!("{version}/nightly.zstd"));
        let pruned = |start| only(&records, start).inputs[0].pruned_columns.as_ref().map(|names| names.join(" "));
        assert_eq!(pruned("query: rider <- mart.riders.rider").as_deref(), Some("total"), "{version}");
        assert_eq!(pruned("query: last_ride").as_deref(), Some("rider"), "{version}");
        assert!(pruned("/names").unwrap().starts_with("minutes station_id"), "{version}");
    }
}

#[test]
fn the_ddl_names_a_location() {
    let folder = Folder::new();
    let ddl =
        folder.file("ddl.sql", "CREATE TABLE ods.numbers (id BIGINT, twice BIGINT) LOCATION '/tmp/bikes/numbers'");
    let records = found(&lineage(&[&sample("3.5/tiny.zstd"), "--schema", &ddl]));
    assert_eq!(
        records.iter().map(brief).collect::<Vec<_>>(),
        ["ods.numbers: id <-; twice <-", "query: odd <- ods.numbers.twice"]
    );
}

#[test]
fn a_stream_is_one_record_for_each_thing_that_it_writes() {
    for version in VERSIONS {
        let records = records(&format!("{version}/streams.zstd"));
        let columns = "station_id <- /docks.station_id; full <- /docks.free";
        // A function gets each batch as an RDD, which Spark 2 does not tie to the batch's plan.
        let expected = match version {
            "2.4" => vec![
                format!("/status: {columns}"),
                format!("query: {columns}"),
                "/copies: station_id? <-; full? <-".into(),
            ],
            _ => vec![format!("/status: {columns}"), format!("/copies: {columns}")],
        };
        assert_eq!(records.iter().map(brief).collect::<Vec<_>>(), expected, "{version}");
        assert!(records.iter().all(|record| run(record).stream.as_ref().unwrap().batches == 3), "{version}");
        assert_eq!(run(&records[0]).stream.as_ref().unwrap().name.as_deref(), Some("status"));
        assert_eq!((run(&records[0]).rows_read, run(&records[0]).rows_written), (Some(3), Some(3)), "{version}");
    }
}

#[test]
fn a_stream_names_its_topic() {
    let records = records("3.5/topics.zstd");
    let stream = only(&records, "/free: free <- docks.value; seen <- docks.timestamp");
    assert_eq!(stream.inputs[0].dataset.as_ref().map(|dataset| &*dataset.namespace), Some("kafka"));
    assert_eq!(records.iter().map(|record| record.outputs[0].table.is_some()).collect::<Vec<_>>(), [true; 2]);
}

#[test]
fn a_stream_whose_sink_is_not_logged_yet_is_a_write_with_a_gap() {
    let records = edited("3.5/streams.zstd", |event| !event["Event"].as_str().unwrap().ends_with("ProgressEvent"));
    assert_eq!((records[0].outputs[0].kind, &records[0].outputs[0].table), (OutputKind::Write, &None));
    assert!(records[0].columns().all(|column| !column.is_complete()));
}

#[test]
fn delta_and_iceberg_writes_are_joined_to_the_executions_that_do_them() {
    let records = records("3.5/lakehouse.zstd");
    for table in ["default.totals", "ice.mart.totals"] {
        let created = only(&records, &format!("{table}: rider <- default.rides.rider; total <- default.rides.minutes"));
        let inserted = only(&records, &format!("{table}: rider <- default.rides.day; total <- default.rides.minutes"));
        assert_eq!((run(created).rows_written, run(inserted).rows_written), (Some(2), Some(3)), "{table}");
    }
    only(&records, "/next_ids: next <- /ids.ride_id");
    assert_eq!(records.len(), 10, "{:#?}", records.iter().map(brief).collect::<Vec<_>>());
}

#[test]
fn records_are_filtered_by_table_and_time() {
    let (log, all) = (sample("3.5/nightly.zstd"), records("3.5/nightly.zstd"));
    let filtered = |flags: &[&str]| found(&lineage(&[&[&*log], flags].concat()));
    assert_eq!(filtered(&["--table", "RAW.repairs"]), [all[2].clone(), all[6].clone()]);
    assert_eq!(filtered(&["--table", "fleet", "--table", "/tmp/bikes/st*"]), all[8..12]);

    let (since, until) = (run(&all[4]).start.unwrap().to_string(), run(&all[6]).start.unwrap().to_string());
    assert_eq!(filtered(&["--since", &since, "--until", &until]), all[4..6]);
    assert_eq!(filtered(&["--until", &since[..10]]), all);
    assert_eq!(filtered(&["--until", "2001-01-01"]), []);
}

#[test]
fn a_file_that_is_dated_wrongly_is_still_read() {
    let (folder, all) = (Folder::new(), records("3.5/tiny.zstd"));
    let path = folder.file(run(&all[0]).application.as_ref().unwrap(), text("3.5/tiny.zstd"));
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(found(&lineage(&[&path, "--since", "2020-01-01"])), all);
}

#[test]
fn descriptions_and_errors_keep_no_secret() {
    let records = edited("3.5/tiny.zstd", |event| {
        for key in ["description", "errorMessage"] {
            event.get_mut(key).into_iter().for_each(|text| *text = json!("jdbc:mysql://db/shop?password=canary"));
        }
        true
    });
    assert_eq!(run(&records[0]).error.as_deref(), Some("jdbc:mysql://db/shop?password=***"));
    assert_eq!(run(&records[0]).description, run(&records[0]).error);
    let redacted = found(&lineage(&[&sample("3.5/nightly.zstd"), "--redact-literals"]));
    assert!(redacted.iter().all(|record| run(record).error.is_none() && run(record).description.is_none()));
}

#[test]
fn a_plan_of_any_depth_is_read() {
    let wrapper = r#"{"nodeName":"InputAdapter","simpleString":"InputAdapter","children":["#;
    let deepen = |line: &str| match line.split_once(r#""sparkPlanInfo":"#).zip(line.rfind(r#","time":"#)) {
        Some(((before, _), end)) => {
            let tree = &line[before.len() + r#""sparkPlanInfo":"#.len()..end];
            format!(
                "{before}\"sparkPlanInfo\":{}{tree}{}{}\n",
                wrapper.repeat(20_000),
                "]}".repeat(20_000),
                &line[end..]
            )
        }
        None => format!("{line}\n"),
    };
    let log: String = text("3.5/tiny.zstd").lines().map(deepen).collect();
    assert_eq!(found(&unplan(&["--format", "jsonl"], &log)), records("3.5/tiny.zstd"));
}
