//! Iceberg, Delta, Hudi, JDBC and Kafka: what `docs/lakehouse.md` calls exact is exact, and the rest admits a gap.
//! `tests/samples.rs` has the snapshots.

mod common;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use common::{Case, assert_no_faults, read, unplan};
use unplan::Record;
use unplan::lineage::{IndirectRole, Output};
use unplan::plan::WriteMode;

const ALL: &str = "simple formatted extended eventlog";

/// The forms that cannot give a case whole, by patterns over `<version>-<suite>/<case>`. The first that fits counts.
const PARTIAL: [(&str, &str); 20] = [
    ("*-iceberg/merge_insert_only", ""),
    ("*-iceberg/merge_wide", ALL),
    ("*-iceberg/merge_*", "simple extended"),
    ("*-iceberg/read_pushed_aggregate", "simple formatted eventlog"),
    ("3.5-iceberg/[cr]tas", "simple formatted extended"),
    // These logs have no settings, which alone name the catalog.
    ("4.1-iceberg/[cr]tas", ALL),
    ("4.1-iceberg/write_to_create", ALL),
    ("*-delta/merge_*", "simple formatted extended"),
    ("*-delta/overwrite_dynamic", ""),
    ("*-delta/overwrite_*", "simple formatted"),
    ("*-delta/append", "simple formatted"),
    ("*-delta/[cr]tas", "simple formatted"),
    ("*-delta/read_pushed_aggregate", "simple formatted"),
    ("*-hudi/merge_*", ALL),
    ("*-hudi/delete_*", "simple formatted extended"),
    ("*-hudi/ctas", "simple"),
    ("*-jdbc/catalog_write", "simple formatted"),
    ("3.5-jdbc/catalog_*", "simple formatted eventlog"),
    ("*-kafka/stream_to_topic", ALL),
    ("*", ""),
];

fn cases() -> Vec<Case> {
    let cases: Vec<_> = Case::all_of("spark").into_iter().filter(|case| name(case).contains('-')).collect();
    assert!(cases.len() > 150);
    cases
}

fn name(case: &Case) -> String {
    case.folder.strip_prefix("samples/spark").unwrap().display().to_string()
}

fn form(plan: &Path) -> &str {
    plan.file_name().unwrap().to_str().unwrap().split('.').nth(1).unwrap()
}

fn plan(case: &str, wanted: &str) -> (Case, PathBuf) {
    let case = Case::named(&format!("spark/{case}"));
    let plan = case.plans().into_iter().find(|plan| form(plan) == wanted).unwrap();
    (case, plan)
}

#[track_caller]
fn only_record(case: &str, form: &str) -> Record {
    let (case, plan) = self::plan(case, form);
    let mut records = case.lineage(&plan).records();
    assert_eq!(records.len(), 1, "{}", plan.display());
    records.remove(0)
}

fn log_text(case: &str) -> String {
    read(plan(case, "eventlog").1)
}

fn is_whole(records: &[Record]) -> bool {
    records.iter().all(|record| record.is_complete() && record.outputs.iter().all(|output| output.gaps.is_empty()))
}

/// Why `records` are not the one statement of `case`, with all its lineage.
fn inexact(case: &Case, records: &[Record]) -> Option<String> {
    let expected = case.expected();
    let statements = usize::from(!case.folder.ends_with("compaction"));
    let columns = records.iter().flat_map(Record::columns).count();
    let is_exact = is_whole(records) && records.len() == statements && columns == expected.column_count();
    expected.wrong_columns(records).pop().or((!is_exact).then(|| common::outline(records)))
}

fn indirect(output: &Output, role: IndirectRole) -> BTreeSet<String> {
    let own = output.indirect.iter().filter(|it| it.role == role);
    own.map(|it| format!("{}.{}", it.source_table.rsplit('.').next().unwrap(), it.source_column).to_lowercase())
        .collect()
}

fn set(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[test]
fn each_form_is_exact_or_admits_a_gap_and_shows_no_metadata() {
    let mut faults = Vec::new();
    for case in cases() {
        let fits = |(pattern, _): &&(&str, &str)| glob::Pattern::new(pattern).unwrap().matches(&name(&case));
        let partial = PARTIAL.iter().find(fits).unwrap().1;
        for plan in case.plans() {
            let run = case.lineage(&plan);
            let records = run.records();
            let fault = match partial.contains(form(&plan)) {
                true => is_whole(&records).then(|| "has no gap".to_owned()),
                false => inexact(&case, &records),
            };
            let read = records.iter().flat_map(|record| &record.inputs).flat_map(|input| &input.read_columns);
            let written = records.iter().flat_map(Record::columns).filter_map(|column| column.target_column.as_ref());
            let metadata = read.chain(written).find(|name| name.starts_with('_') || name.starts_with("file_")).cloned();
            let leak = ["_delta_log", "canary"].into_iter().find(|word| run.stdout.contains(word)).map(str::to_owned);
            let found = fault.into_iter().chain(metadata).chain(leak);
            faults.extend(found.map(|fault| format!("{}: {fault}", plan.display())));
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn the_statement_closes_the_gaps_of_a_merge() {
    let mut faults = Vec::new();
    for suite in ["3.5-iceberg", "4.1-delta", "3.5-hudi"] {
        for merge in ["merge_computed_source_mor", "merge_clauses_cow", "merge_star_cow"] {
            let (case, plan) = plan(&format!("{suite}/{merge}"), "simple");
            let paths = [case.schema(), case.folder.join("query.sql"), plan].map(|path| path.display().to_string());
            let run = unplan(&["--format", "jsonl", "--schema", &paths[0], "--sql", &paths[1], &paths[2]], "");
            faults.extend(inexact(&case, &run.records()).map(|fault| format!("{}: {fault}{}", paths[2], run.stderr)));
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn a_change_has_one_answer_in_every_format_and_write_mode() {
    let statements: [(_, _, &[&str], &[&str]); 4] = [
        ("merge_computed_source", WriteMode::Merge, &["unchanged()", "coalesce(amt, 0", "unchanged()"], &[]),
        ("merge_star", WriteMode::Merge, &["id", "fee", "status", "region"], &["orders.cancelled"]),
        ("update", WriteMode::Update, &["unchanged()", "amt * 2", "lower(region)", "unchanged()"], &["*.id"]),
        ("delete", WriteMode::Delete, &[], &["*.id"]),
    ];
    for suite in ["3.5-iceberg", "4.1-iceberg", "3.5-delta", "4.1-delta"] {
        for (statement, mode, values, filters) in statements {
            for table in ["cow", "mor"] {
                let case = format!("{suite}/{statement}_{table}");
                let output = &only_record(&case, "eventlog").outputs[0];
                let target = format!("balances_{table}");
                assert_eq!(output.mode, Some(mode), "{case}");
                assert!(output.table.as_ref().unwrap().ends_with(&target), "{case}");
                for (column, value) in output.columns.iter().zip(values) {
                    assert!(column.transform_expr.starts_with(value), "{case}: {}", column.transform_expr);
                }
                let keys =
                    if mode == WriteMode::Merge { set(&["orders.id", &format!("{target}.id")]) } else { set(&[]) };
                assert_eq!(indirect(output, IndirectRole::Join), keys, "{case}");
                let filters = filters.iter().map(|filter| filter.replace('*', &target)).collect();
                assert_eq!(indirect(output, IndirectRole::Filter), filters, "{case}");
            }
        }
    }
}

#[test]
fn a_filter_that_the_source_applies_alone_is_indirect_and_not_pruned() {
    for form in ALL.split(' ') {
        let record = only_record("3.5-iceberg/read_partition_filter", form);
        let region = record.outputs[0].indirect.iter().find(|it| it.source_column == "region").unwrap();
        assert!(region.condition.starts_with("region IN ('EU', 'its"), "{form}: {}", region.condition);

        let record = only_record("4.1-jdbc/catalog_pushed_top", form);
        assert_eq!(indirect(&record.outputs[0], IndirectRole::Filter), set(&["deals.stage"]), "{form}");
        assert_eq!(indirect(&record.outputs[0], IndirectRole::Sort), set(&["deals.amount"]), "{form}");
        assert_eq!(record.inputs[0].pruned_columns, Some(vec!["OWNER_ID".to_owned()]), "{form}");

        let record = only_record("4.1-jdbc/catalog_pushed_aggregate", form);
        assert_eq!(indirect(&record.outputs[0], IndirectRole::Group), set(&["deals.owner_id"]), "{form}");
        assert_eq!(record.inputs[0].pruned_columns, Some(vec!["ID".to_owned()]), "{form}");
    }
}

#[test]
fn a_pushed_filter_that_is_cut_leaves_the_pruned_columns_unknown() {
    let (case, plan) = plan("4.1-jdbc/catalog_read", "simple");
    let record = &case.analyzer().lineage(&read(plan).replace("STAGE > 1]", "STA...")).unwrap()[0];
    assert_eq!(record.inputs[0].pruned_columns, None);
    assert!(record.is_complete() && !record.outputs[0].gaps.is_empty());
}

#[test]
fn a_pushed_aggregate_keeps_the_name_that_its_query_gives_it() {
    let (case, plan) = plan("4.1-jdbc/catalog_pushed_aggregate", "simple");
    let text = read(plan);
    let query = &text[text.find("*(1) Project").unwrap()..].replace("      +- ", "+- ");
    let record = &case.analyzer().lineage(query).unwrap()[0];
    assert_eq!(
        record.columns().map(|column| column.target_column.as_deref()).collect::<Vec<_>>(),
        [Some("id"), Some("worth")]
    );
}

#[test]
fn a_column_that_the_ddl_declares_is_no_metadata() {
    let mut analyzer = unplan::Analyzer::new();
    analyzer.add_schema("CREATE TABLE lake.shop.orders (id BIGINT, _file STRING, _pos INT)");
    let record = &analyzer.lineage(&read(plan("3.5-iceberg/read_metadata_columns", "formatted").1)).unwrap()[0];
    assert_eq!(record.outputs[0].columns[1].source_columns[0].source_column, "_file");
}

#[test]
fn a_jdbc_subquery_gives_its_own_tables_and_conditions() {
    let (case, plan) = plan("3.5-jdbc/read_subquery", "formatted");
    let lineage = |from: &str, to: &str| case.analyzer().lineage(&read(&plan).replace(from, to)).unwrap().remove(0);
    let quoted = lineage("o.team", r#"o."Team""#);
    assert_eq!(quoted.outputs[0].columns[0].source_columns[0].source_column, "Team");
    assert_eq!(indirect(&quoted.outputs[0], IndirectRole::Join), set(&["deals.owner_id", "owners.id"]));

    let unreadable = lineage("FROM app.deals d", "FROM FROM ] d");
    assert!(unreadable.inputs.is_empty() && unreadable.columns().all(|column| !column.is_complete()));
}

#[test]
fn a_path_without_ddl_is_named_by_another_statement_of_the_log() {
    let tables = |log: &str| {
        let record = unplan(&["--format", "jsonl"], log).records().pop().unwrap();
        record.outputs[0].table.clone().unwrap()
    };
    let by_path = log_text("3.5-delta/merge_by_path");
    assert_eq!(tables(&by_path), "file:/tmp/lake/mart.db/balances_cow");
    let events = by_path.lines().filter(|line| line.contains("SQLExecution")).collect::<Vec<_>>().join("\n");
    assert_eq!(tables(&(log_text("3.5-delta/merge_star_cow") + &events + "\n")), "mart.balances_cow");
}

#[test]
fn a_merge_whose_log_ends_before_its_write_is_never_complete_and_wrong() {
    for name in ["3.5-delta/merge_clauses_mor", "3.5-delta/merge_self", "3.5-delta/stream_foreach_merge"] {
        let (case, text, folder) = (plan(name, "eventlog").0, log_text(name), tempfile::tempdir().unwrap());
        let starts = text.match_indices("{\"Event\"").filter(|(at, _)| text[*at..][..90].contains("ExecutionStart"));
        for (end, _) in starts {
            std::fs::write(folder.path().join(format!("{end}.jsonl")), &text[..end]).unwrap();
        }
        let records = case.lineage(folder.path()).records();
        assert!(records.iter().any(|record| !record.is_complete()), "{name}");
        assert_no_faults(&case.expected().wrong_columns(&records));
    }
}

#[test]
fn a_password_that_spark_does_not_redact_reaches_no_output() {
    let url = "jdbc:postgresql://etl:canary-1@db:5432/crm?password=canary-2";
    let jdbc = log_text("3.5-jdbc/write_table").replace("url=*********(redacted)", &format!("url={url}"));
    for log in [jdbc, log_text("3.5-kafka/batch_write")].map(|log| log.replace("*********(redacted)", "canary-3")) {
        assert!(log.contains("canary-3"));
        for args in [&["--format", "json"][..], &["--format", "text"], &["--format", "csv"], &["tree"]] {
            let run = unplan(args, &log);
            assert!(!run.stderr.contains("canary"), "{args:?}");
            assert!(!run.success().contains("canary"), "{args:?}");
        }
        assert!(unplan(&["--format", "jsonl"], &log).records()[0].outputs[0].dataset.is_some());
    }
}

#[test]
fn a_stream_of_two_topics_has_both_as_sources_and_a_pattern_is_a_gap() {
    let subscribed = |to: &str| {
        let log = log_text("3.5-kafka/stream_foreach_batch").replace("Subscribe[clicks]", to);
        unplan(&["--format", "jsonl"], &log).records().pop().unwrap()
    };
    let both = subscribed("Subscribe[clicks, taps]");
    let sources = both.outputs[0].columns[0].source_columns.iter();
    assert_eq!(sources.map(|source| &*source.source_table).collect::<Vec<_>>(), ["clicks", "taps"]);
    assert!(subscribed("SubscribePattern[cl.*]").columns().all(|column| !column.is_complete()));
}
