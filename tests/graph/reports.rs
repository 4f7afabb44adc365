use super::*;

fn rows(graph: &Graph, args: &[&str], members: &[&str]) -> Vec<String> {
    let row =
        |row: &Value| Vec::from_iter(members.iter().map(|&member| text(&row[member]))).join(" ").trim().to_owned();
    graph.json(&[&["report"], args].concat()).iter().map(row).collect()
}

#[test]
fn cold_columns_come_from_pruning_and_not_from_partial_lineage() {
    let read = |day, column| {
        ran("report", day, &format!("CREATE TABLE w.t (old INT, hot INT, never INT); SELECT {column} FROM w.t"))
    };
    let graph = Graph::of(&[
        read("01-01", "old"),
        read("06-01", "hot"),
        with_run(partial(), |run| run.end = "2026-06-01T00:00Z".parse().ok()),
    ]);
    assert_eq!(
        rows(&graph, &["cold"], &["table", "column", "lastRead"]),
        ["b.t x", "b.t y", "w.t never", "w.t old 2026-01-01T12:00:00Z"]
    );
    assert!(
        graph
            .run(&["report", "cold", "--unread-for", "200d"])
            .success()
            .contains("reach back to 2026-01-01, which is not as far")
    );
}

#[test]
fn orphans_and_gaps() {
    let graph = Graph::of(&[
        partial(),
        ran("next", "03-01", "INSERT INTO c.t (z) SELECT y FROM b.t; INSERT INTO c.t (z) SELECT z FROM c.t"),
    ]);
    assert_eq!(rows(&graph, &["orphans"], &["table"]), ["c.t"]);
    assert_eq!(rows(&graph, &["gaps"], &["job", "code", "remedy"]), ["opaque opaque-code Read the program."]);
}

#[test]
fn a_sensitive_column_is_masked_only_if_every_path_masks_it() {
    let sql = "INSERT INTO m.t (hashed, raw) SELECT md5(x), upper(x) FROM a.t;
               INSERT INTO n.t (safe, mixed) SELECT hashed, concat(hashed, raw) FROM m.t;
               INSERT INTO filtered.t (one) SELECT 1 FROM a.t WHERE x > ''";
    let graph = Graph::with_config("[[column]]\nname = 'a.*.x'\ntags = ['sensitive']")
        .and(&[ran("load", "03-01", sql), partial()]);
    let mut found = rows(&graph, &["sensitive"], &["masked", "table", "column"]);
    found.sort();
    assert_eq!(found, ["no b.t x", "no m.t raw", "no n.t mixed", "unknown b.t y", "yes m.t hashed", "yes n.t safe"]);
}

#[test]
fn a_schedule_is_checked_both_ways() {
    let copy = |job, from, to| ran(job, "03-01", &format!("INSERT INTO {to}.t (x) SELECT x FROM {from}.t"));
    let graph = Graph::with_config("[[job]]\nname = 'Fancy App'\ntask = 'nightly.third'").and(&[
        copy("first", "a", "b"),
        copy("nightly.second", "b", "c"),
        copy("Fancy App", "c", "d"),
        copy("aside", "y", "z"),
    ]);
    // Each says: first -> wait -> second -> aside, and third alone.
    let names = ["first", "wait", "second", "aside", "third"];
    let airflow =
        Vec::from_iter((0..5).map(
            |at| json!({"task_id": names[at], "downstream_task_ids": &names[at + 1..(at + 2).min(4).max(at + 1)]}),
        ));
    let dot = "digraph nightly {\n\tgraph [label=nightly]\n\tfirst [color=\"#000\"]\n\twait [a=b]\n\tsecond [a=b]\n\taside [a=b]\n\tthird [a=b]\n\
               \tfirst -> wait\n\twait -> second\n\tsecond -> aside\n}";
    let dolphin = json!([{
        "processDefinition": {"code": 99, "name": "nightly"},
        "taskDefinitionList": Vec::from_iter((0..5).map(|at| json!({"code": at + 1, "name": names[at], "taskParams": {}}))),
        "processTaskRelationList": Vec::from_iter((0..4).map(|at| json!({"preTaskCode": at, "postTaskCode": at + 1}))),
    }]);
    for (name, content) in [
        ("nightly.json", json!({"tasks": airflow}).to_string()),
        ("dag.dot", dot.to_owned()),
        ("export.json", dolphin.to_string()),
    ] {
        let found = rows(&graph, &["schedule", &graph.folder.file(name, content)], &["finding", "task", "upstream"]);
        assert_eq!(found, ["missing nightly.third nightly.second", "unneeded nightly.aside nightly.second"], "{name}");
    }
}
