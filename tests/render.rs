//! The output formats: on a record with hostile names, and through the binary on a sample.

mod common;

use std::collections::BTreeSet;

use clap::ValueEnum;
use common::{Case, unplan, unplan_with};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;
use unplan::render::{Format, Look, Renderer, Severity, diagnostic};
use unplan::{Error, Record};

/// Each would run, move the cursor or break out of its quotes somewhere.
const HOSTILE: [&str; 12] = [
    "=HYPERLINK(\"http://example.com\")",
    " @SUM(1)",
    "-1+2",
    "007",
    "2026-03-01",
    "a\",b\nc",
    "\x1b[2J\x07\u{9b}31m\x7f",
    "\u{202e}txt.exe",
    "</td><b>&amp;\\N",
    "\"]; click t0 href \"x\"",
    "`**bold**` _it_ #35;",
    "direction TB",
];

fn render(format: Format, look: Look, records: &[Record]) -> String {
    let mut renderer = Renderer::new(format, look, Vec::new());
    records.iter().for_each(|record| renderer.record(record).unwrap());
    String::from_utf8(renderer.finish().unwrap()).unwrap()
}

fn column(name: &str, sources: &[(&str, &str)], expression: &str) -> Value {
    let sources: Vec<_> =
        sources.iter().map(|it| json!({"sourceTable": it.0, "sourceColumn": it.1, "expression": it.1})).collect();
    json!({"targetColumn": name, "sourceColumns": sources, "transformExpr": expression, "status": "complete"})
}

fn writing(table: &str, columns: Vec<Value>) -> Record {
    serde_json::from_value(json!({"inputs": [], "outputs": [{"table": table, "columns": columns}]})).unwrap()
}

fn hostile() -> Vec<Record> {
    HOSTILE.iter().map(|&name| writing(name, vec![column(name, &[(name, name)], name)])).collect()
}

/// Chinese names, a long expression, each kind of evidence, and gaps.
fn varied() -> Record {
    let gap = |code, line, message| json!({"code": code, "line": line, "message": message, "remedy": "Pass the statement with --sql."});
    let mut guess = column("guess", &[("shop.orders", "total")], "sum(total)");
    guess["sourceColumns"][0]["evidence"] = json!("inferred");
    guess["status"] = json!("partial");
    guess["gaps"] = json!([gap("hidden-expression", 4, "the plan does not print the results")]);
    let mut region = column("region", &[("shop.orders", "region")], "region");
    region["sourceColumns"][0]["evidence"] = json!("restored");
    let long = "CASE WHEN 积分 > 100 THEN '金卡会员' WHEN 积分 > 10 THEN '银卡会员' ELSE coalesce(城市, '未知') END";
    let columns = json!([
        column("会员等级", &[("retail.members", "积分"), ("retail.members", "城市")], long),
        column("net", &[("shop.orders", "total"), ("shop.orders", "discount")], "total - discount"),
        column("a_name_so_long_that_it_gets_a_line_of_its_own", &[], "'EUR'"),
        region,
        guess,
        {"targetColumn": null, "sourceColumns": [], "transformExpr": "?", "gaps": [gap("truncated", 2, "a list is cut")]},
    ]);
    let join = |table, column| json!({"sourceTable": table, "sourceColumn": column, "role": "join", "condition": "id = 会员号"});
    let record = json!({
        "engine": "spark", "form": "simple", "origin": {"file": "plan.txt", "line": 1},
        "run": {"job": "nightly", "execution": 7, "start": "2026-03-01T10:02:11Z", "outcome": "failed", "error": "disk full"},
        "inputs": [{"table": "shop.orders", "prunedColumns": ["status"]}, {"table": "retail.members"}],
        "outputs": [{
            "table": "mart.levels", "mode": "overwrite", "partitions": {"dt": "2026-03-01"}, "columns": columns,
            "indirect": [join("shop.orders", "id"), join("retail.members", "会员号")],
        }],
        "warnings": ["the operator Frobnicate is not known"],
    });
    serde_json::from_value(record).unwrap()
}

#[test]
fn no_format_lets_a_control_character_through() {
    let mut records = hostile();
    records[0].warnings = HOSTILE.map(str::to_owned).to_vec();
    let error = Error::new(HOSTILE[6]).at(1, HOSTILE[6]).with_help(HOSTILE[6]);
    let texts = Format::value_variants().iter().map(|&format| render(format, Look::PLAIN, &records));
    for text in texts.chain([diagnostic(Severity::Error, &error, Some(HOSTILE[6]), Look::PLAIN)]) {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'), "{text:?}");
    }
}

#[test]
fn json_gives_back_the_records() {
    for records in [vec![], vec![varied()], hostile()] {
        let array: Vec<Record> = serde_json::from_str(&render(Format::Json, Look::PLAIN, &records)).unwrap();
        let lines = render(Format::Jsonl, Look::PLAIN, &records);
        let lines: Vec<Record> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!((&array, &lines), (&records, &records));
    }
}

#[test]
fn csv_cells_stay_text() {
    let text = render(Format::Csv, Look::PLAIN, &hostile());
    let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), HOSTILE.len());
    for (row, name) in rows.iter().zip(&HOSTILE[..5]) {
        assert_eq!([&row[0], &row[1], &row[2], &row[3], &row[10]], [&*format!("'{name}"); 5]);
    }
    assert_eq!((&rows[5][1], &rows[5][7]), (r#"a",b\nc"#, "1"));
    assert_eq!(render(Format::Csv, Look::PLAIN, &[]).lines().count(), 1);
}

#[test]
fn names_stay_text_in_diagrams() {
    insta::assert_snapshot!("hostile_dot", render(Format::Dot, Look::PLAIN, &hostile()[8..9]));
    for line in render(Format::Mermaid, Look::PLAIN, &hostile()).lines().filter(|line| line.contains('"')) {
        let label = line.split_once("[\"").unwrap().1.strip_suffix("\"]").unwrap();
        assert!(label.chars().all(|c| c.is_alphanumeric() || "#;.".contains(c)), "{line}");
    }
}

#[test]
fn a_diagram_has_one_box_for_a_table_that_is_written_and_then_read() {
    let first = writing("mart.b", vec![column("id", &[("shop.a", "id")], "id")]);
    let second = writing("mart.c", vec![column("id", &[("MART.B", "ID")], "ID")]);
    let diagram = render(Format::Mermaid, Look::PLAIN, &[first.clone(), second, first]);
    let edges: Vec<_> = diagram.lines().filter(|line| line.contains("-->")).map(str::trim).collect();
    assert_eq!(edges, ["t1c0 --> t0c0", "t0c0 --> t2c0"]);
}

#[test]
fn text_is_aligned_by_the_width_of_characters() {
    let text = render(Format::Text, Look::PLAIN, &[varied()]);
    let starts = |needles: &[&str]| -> BTreeSet<_> {
        needles.iter().map(|it| text.lines().find_map(|line| line.split_once(it)).unwrap().0.width()).collect()
    };
    assert_eq!(starts(&["retail.members.积分", "retail.members.城市", "shop.orders.total", "no source"]).len(), 1);
    assert_eq!(starts(&["CASE WHEN", "total - discount", "'EUR'", "id = 会员号"]).len(), 1);
    insta::assert_snapshot!("varied", text);
}

#[test]
fn text_wraps_to_the_terminal_and_loses_nothing() {
    let letters = |text: &str| {
        let mut letters: Vec<_> = text.chars().filter(|c| !c.is_whitespace()).collect();
        letters.sort_unstable();
        letters
    };
    for width in 0..130 {
        let text = render(Format::Text, Look { colour: false, width: Some(width) }, &[varied()]);
        assert_eq!(letters(&text), letters(&render(Format::Text, Look::PLAIN, &[varied()])));
        assert!(width < 50 || text.lines().all(|line| line.width() <= width), "{width}:\n{text}");
    }
    insta::assert_snapshot!("varied_in_80", render(Format::Text, Look { colour: false, width: Some(80) }, &[varied()]));
}

#[test]
fn colour_changes_nothing_else() {
    let coloured = render(Format::Text, Look { colour: true, width: None }, &[varied()]);
    assert!(coloured.contains('\x1b'));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), render(Format::Text, Look::PLAIN, &[varied()]));
}

#[test]
fn a_record_is_written_before_the_next_is_known() {
    for format in [Format::Text, Format::Json, Format::Jsonl, Format::Csv] {
        let mut out = Vec::new();
        Renderer::new(format, Look::PLAIN, &mut out).record(&varied()).unwrap();
        assert!(String::from_utf8(out).unwrap().contains("total - discount"), "{format:?}");
    }
}

#[test]
fn an_error_shows_its_line_without_the_secret() {
    let error =
        Error::new("expected an operator").at(12, "  OPTIONS ('password' = 'canary')").with_help("Copy it again.");
    insta::assert_snapshot!(
        "error",
        diagnostic(Severity::Error, &error, Some("s3://key:canary@logs/plan.txt"), Look::PLAIN)
    );
}

fn on_sample(environment: &[(&str, &str)], args: &[&str], case: &str, form: &str) -> String {
    let case = Case::named(case);
    let schema = case.schema();
    let args = [args, &["--schema", schema.to_str().unwrap()]].concat();
    unplan_with(environment, &args, &common::read(case.folder.join(form))).success()
}

#[test]
fn each_format_of_a_sample() {
    for format in ["text", "json", "csv", "dot", "mermaid"] {
        let text = on_sample(&[], &["--format", format], "spark/3.5/daily_revenue", "plan.formatted.txt");
        insta::assert_snapshot!(format!("daily_revenue_{format}"), text);
    }
}

#[test]
fn the_tree_of_a_sample() {
    for (case, form) in [("daily_revenue", "plan.formatted.txt"), ("scalar_subqueries", "plan.simple.txt")] {
        insta::assert_snapshot!(format!("{case}_tree"), on_sample(&[], &["tree"], &format!("spark/3.5/{case}"), form));
    }
}

#[test]
fn colour_is_for_terminals_unless_it_is_forced() {
    let has_colour = |environment: &[(&str, &str)], format| {
        on_sample(environment, &["--format", format], "spark/3.5/top_n", "plan.formatted.txt").contains('\x1b')
    };
    assert!(!has_colour(&[], "text"));
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")], "text"));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1")], "jsonl"));
}

#[test]
fn sql_in_place_of_a_plan_is_told_to_run_explain() {
    let run = unplan(&[], "\nSELECT id\nFROM shop.orders;\n");
    assert_eq!((run.code, &*run.stdout), (Some(2), ""));
    insta::assert_snapshot!("sql_for_a_plan", run.stderr);
}
