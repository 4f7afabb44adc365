use std::collections::{BTreeMap, VecDeque};

use proptest::prelude::*;
use unplan::graph::{Bounds, Direction, Labels, Reach, Store, Window};

use super::*;

/// A table's number and a column's.
type Place = (u8, u8);

#[derive(Debug, Clone)]
struct Statement {
    job: u8,
    day: u8,
    failed: bool,
    target: u8,
    /// Each source, with the target's column that it feeds.
    edges: Vec<(Place, u8)>,
    filter: Option<Place>,
    /// Whether it names the tables that it reads by their paths.
    by_path: bool,
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let place = || (0..6_u8, 0..3_u8);
    let run = (0..2_u8, 0..120_u8, prop::bool::weighted(0.1));
    let parts = (
        run,
        0..6_u8,
        prop::collection::vec((place(), 0..3_u8), 1..4),
        prop::option::weighted(0.3, place()),
        any::<bool>(),
    );
    let statement = parts.prop_map(|((job, day, failed), target, edges, filter, by_path)| Statement {
        job,
        day,
        failed,
        target,
        edges,
        filter,
        by_path,
    });
    prop::collection::vec(statement, 1..14)
}

fn record(number: usize, statement: &Statement, with_paths: bool) -> Record {
    let name =
        |table: u8| if with_paths && statement.by_path { format!("s3://lake/t{table}") } else { format!("d.t{table}") };
    let source = |(table, column): Place, role| json!({"sourceTable": name(table), "sourceColumn": format!("c{column}"), "role": role});
    let column = |column: u8| {
        let sources = Vec::from_iter(
            statement.edges.iter().filter(|edge| edge.1 == column).map(|edge| source(edge.0, "identity")),
        );
        json!({"targetColumn": format!("c{column}"), "sourceColumns": sources, "transformExpr": format!("f({number})"), "status": "complete"})
    };
    let time = jiff::Timestamp::from_second(i64::from(statement.day) * 86_400).unwrap();
    let outcome = if statement.failed { "failed" } else { "succeeded" };
    let run = json!({"job": statement.job.to_string(), "application": "app", "execution": number, "start": time, "outcome": outcome});
    let output = json!({
        "table": format!("d.t{}", statement.target),
        "dataset": {"namespace": "s3://lake", "name": format!("t{}", statement.target)},
        "columns": Vec::from_iter((0..3).map(column)),
        "indirect": Vec::from_iter(statement.filter.map(|place| source(place, "filter"))),
    });
    serde_json::from_value(json!({"run": run, "inputs": [], "outputs": [output]})).unwrap()
}

fn store_of(records: impl Iterator<Item = Record>, commits_each: bool) -> Store {
    let mut store = Store::in_memory().unwrap();
    let mut ingest = store.ingest(Labels::default()).unwrap();
    for record in records {
        ingest.record(record).unwrap();
        commits_each.then(|| ingest.commit().unwrap());
    }
    ingest.commit().unwrap();
    drop(ingest);
    store
}

/// The least number of `edges` to each node that they lead to from `starts`.
fn search<Node: Ord + Copy>(starts: Vec<Node>, edges: &[(Node, Node)]) -> BTreeMap<Node, u32> {
    let (mut depths, mut pending) =
        (BTreeMap::from_iter(starts.iter().map(|&start| (start, 0))), VecDeque::from(starts));
    while let Some(node) = pending.pop_front() {
        for &(_, next) in edges.iter().filter(|edge| edge.0 == node) {
            if !depths.contains_key(&next) {
                depths.insert(next, depths[&node] + 1);
                pending.push_back(next);
            }
        }
    }
    depths
}

/// All that a store answers, now and in the past.
fn answers(store: &Store) -> Vec<Value> {
    let mut answers = Vec::new();
    for at in [None, jiff::Timestamp::from_second(70 * 86_400).ok()] {
        let view = store.view(Window { at, ..Window::default() }).unwrap();
        view.each_statement(|statement| {
            answers.push(json!(statement));
            Ok(())
        })
        .unwrap();
        for table in view.tables().unwrap() {
            let start = view.find(&table.name).unwrap();
            answers.extend(
                [Direction::Downstream, Direction::Upstream]
                    .map(|way| json!(view.walk(&start, way, Bounds::default()).unwrap())),
            );
        }
    }
    answers
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn impact_and_trace_equal_a_plain_search(statements in statements()) {
        let store = store_of(statements.iter().enumerate().map(|(number, it)| record(number, it, false)), false);
        let view = store.view(Window { retired: true, ..Window::default() }).unwrap();
        let ran: Vec<_> = statements.iter().filter(|it| !it.failed).collect();
        let forward: Vec<_> = ran.iter().flat_map(|it| it.edges.iter().map(|&(source, column)| (source, (it.target, column)))).collect();
        let backward: Vec<_> = forward.iter().map(|&(source, target)| (target, source)).collect();
        let reads: Vec<_> = ran.iter().flat_map(|it| it.edges.iter().map(|edge| edge.0).chain(it.filter).map(|(table, _)| (table, it.target))).collect();
        for start in (0..6).flat_map(|table| (0..3).map(move |column| (table, column))) {
            let Ok(subject) = view.find(&format!("d.t{}.c{}", start.0, start.1)) else {
                prop_assert!(forward.iter().all(|&(source, target)| source != start && target != start));
                continue;
            };
            for (direction, edges) in [(Direction::Downstream, &forward), (Direction::Upstream, &backward)] {
                let walk = view.walk(&subject, direction, Bounds::default()).unwrap();
                let (reached, columns) = (walk.reached(), search(vec![start], edges));
                let mut found: Vec<_> = reached.iter().filter_map(|it| Some((format!("{}.{}", it.table.name, it.column?), it.depth))).collect();
                found.sort();
                let expected = columns.iter().filter(|&(&place, _)| place != start);
                prop_assert_eq!(found, Vec::from_iter(expected.map(|((table, column), &depth)| (format!("d.t{table}.c{column}"), depth))));
                if direction == Direction::Downstream {
                    let filtered = ran.iter().filter(|it| it.filter.is_some_and(|place| columns.contains_key(&place)));
                    let expected = search(filtered.map(|it| it.target).collect(), &reads).into_keys().map(|table| format!("d.t{table}"));
                    let mut found: Vec<_> = reached.iter().filter(|it| it.reach == Reach::Rows).map(|it| it.table.name.to_string()).collect();
                    found.sort();
                    prop_assert_eq!(found, Vec::from_iter(expected));
                }
            }
        }
    }

    #[test]
    fn any_order_or_twice_gives_the_same_graph(statements in statements(), seed in any::<u64>()) {
        // Each statement runs again a little later, with another literal.
        let again = statements.iter().map(|it| Statement { day: it.day + 45, failed: false, ..it.clone() }).step_by(2);
        let records: Vec<_> = statements.iter().cloned().chain(again).enumerate().map(|(number, it)| record(number, &it, true)).collect();
        let mut shuffled = [&records[..], &records[..]].concat();
        fastrand::Rng::with_seed(seed).shuffle(&mut shuffled);
        prop_assert_eq!(answers(&store_of(records.into_iter(), false)), answers(&store_of(shuffled.into_iter(), true)));
    }
}
