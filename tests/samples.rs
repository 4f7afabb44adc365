//! Every form of every sample through the binary. A new case is a new folder: see `samples/README.md`.

mod common;

use common::{Case, assert_no_faults, outline};
use indexmap::IndexMap;

#[test]
#[ignore = "the Spark parser does not pass it yet"]
fn spark() {
    check_engine("spark");
}

#[test]
fn hive() {
    check_engine("hive");
}

#[test]
fn flink() {
    check_engine("flink");
}

fn check_engine(engine: &str) {
    assert_no_faults(&Case::all_of(engine).iter().flat_map(check_case).collect::<Vec<_>>());
}

/// The assertions come first, so that accepting a snapshot cannot hide a wrong column.
fn check_case(case: &Case) -> Vec<String> {
    let expected = case.expected();
    let mut faults = Vec::new();
    let mut forms_by_outline: IndexMap<String, Vec<String>> = IndexMap::new();
    for plan in case.plans() {
        let run = case.lineage(&plan);
        let records = run.records();
        let mut found = expected.wrong_columns(&records);
        let columns = records.iter().flat_map(|record| record.columns()).count();
        let admits_gaps = records.iter().any(|it| !it.is_complete() || it.outputs.iter().any(|it| !it.gaps.is_empty()));
        if run.code != Some(0) {
            found.push(format!("exit {:?}: {}", run.code, run.stderr.trim_end()));
        } else if columns != expected.column_count() && !admits_gaps {
            found.push(format!("{columns} columns and no gap, but the query has {}", expected.column_count()));
        }
        faults.extend(found.iter().map(|fault| format!("{}: {fault}", plan.display())));
        forms_by_outline.entry(outline(&records)).or_default().push(plan.file_name().unwrap().display().to_string());
    }

    let sections = forms_by_outline.iter().map(|(outline, forms)| format!("# {}\n{outline}", forms.join(", ")));
    let snapshot = sections.collect::<Vec<_>>().join("\n");
    if faults.is_empty() && std::panic::catch_unwind(|| assert_snapshot(case, &snapshot)).is_err() {
        faults.push(format!("{}: the snapshot differs", case.folder.display()));
    }
    faults
}

fn assert_snapshot(case: &Case, snapshot: &str) {
    let folder = std::path::Path::new("..").join(&case.folder);
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("lineage", snapshot);
    });
}
