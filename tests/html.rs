//! `--format html`. tools/browser/ opens the file in a browser.

mod common;

use common::unplan;
use serde_json::{Value, json};

fn page(sql: &str) -> String {
    unplan(&["--as-sql", "--format", "html"], sql).success()
}

fn tables(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"<script id="tables" type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_file_holds_each_statement_once() {
    let tables = tables(&page(&"INSERT INTO a.sums (total) SELECT sum(price) FROM a.sales;".repeat(3)));
    assert_eq!((&tables[0]["table"], &tables[0]["columns"]), (&json!("a.sales"), &json!([{"name": "price"}])));
    assert_eq!(tables[1]["writers"].as_array().unwrap().len(), 1);
    assert_eq!(tables[1]["writers"][0]["output"]["columns"][0]["transformExpr"], "sum(price)");
}

#[test]
fn what_a_gap_leaves_open_is_in_the_file() {
    let tables = tables(&page("CREATE TABLE a.one AS SELECT id FROM a.raw; CREATE TABLE a.all AS SELECT * FROM a.raw"));
    let doubt = &tables[2]["doubts"][0];
    assert_eq!((&doubt["from"], &doubt["to"]["table"]), (&json!({"table": "a.raw", "column": "id"}), &json!("a.all")));
}

#[test]
fn names_cannot_leave_the_data() {
    let name = "</script><!--<script>alert(1)";
    let (hostile, plain) = (page(&format!("SELECT `{name}` FROM a.b")), page("SELECT id FROM a.b"));
    assert_eq!(hostile.matches('<').count(), plain.matches('<').count());
    assert_eq!(tables(&hostile)[1]["columns"][0]["name"], name);
}
