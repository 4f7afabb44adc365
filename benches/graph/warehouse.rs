//! A made-up warehouse with ten million column edges, the same on every run.
//!
//! It has 11 layers of 10,000 tables of 50 columns. Each table above the first layer is written by a job of its own,
//! which joins three tables of the layer below on `id`, and computes each column from two of their columns.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::collections::BTreeSet;
use std::io::{self, Write};

pub const TABLES_IN_LAYER: usize = 10_000;
pub const STATEMENTS: usize = 10 * TABLES_IN_LAYER;
pub const COLUMNS: usize = 50;
pub const EDGES: usize = STATEMENTS * COLUMNS * 2;

const WORDS: [&str; 16] = [
    "order", "amount", "region", "user", "price", "status", "click", "visit", "refund", "margin", "stock", "coupon",
    "device", "session", "payment", "channel",
];

/// A column, as its table's number times [`COLUMNS`] plus its position.
pub type Column = usize;

/// SplitMix64.
fn random(seed: usize, below: usize) -> usize {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((mixed ^ mixed >> 31) % below as u64) as usize
}

pub fn table_name(table: usize) -> String {
    format!("layer{}.{}_{}", table / TABLES_IN_LAYER, WORDS[random(table, 16)], table % TABLES_IN_LAYER)
}

pub fn column_name(column: Column) -> String {
    match column % COLUMNS {
        0 => "id".to_owned(),
        position => format!("{}_{position}", WORDS[random(column, 16)]),
    }
}

fn inputs(table: usize) -> [usize; 3] {
    let third = TABLES_IN_LAYER / 3;
    let below = (table / TABLES_IN_LAYER - 1) * TABLES_IN_LAYER;
    [0, 1, 2].map(|input| below + input * third + random(table * 3 + input, third))
}

fn sources(column: Column) -> [Column; 2] {
    let (inputs, first) = (inputs(column / COLUMNS), random(column * 7, 3));
    [0, 1].map(|source| {
        let position = if column.is_multiple_of(COLUMNS) { 0 } else { 1 + random(column * 2 + source, COLUMNS - 1) };
        inputs[(first + source) % 3] * COLUMNS + position
    })
}

/// Each edge, from its source to its target.
fn edges() -> impl Iterator<Item = (Column, Column)> {
    let written = TABLES_IN_LAYER * COLUMNS..(TABLES_IN_LAYER + STATEMENTS) * COLUMNS;
    written.flat_map(|target| sources(target).map(|source| (source, target)))
}

/// The record of statement `number`, as a line of `--format jsonl`.
pub fn statement(number: usize) -> String {
    let table = TABLES_IN_LAYER + number;
    let (target, columns) = (table_name(table), table * COLUMNS..(table + 1) * COLUMNS);
    let read: BTreeSet<_> = columns.clone().flat_map(sources).collect();
    let input = |input: usize| {
        let list = |is_read: bool| {
            let own = (input * COLUMNS..(input + 1) * COLUMNS)
                .filter(|it| (read.contains(it) || it.is_multiple_of(COLUMNS)) == is_read);
            Vec::from_iter(own.map(|column| format!("\"{}\"", column_name(column)))).join(",")
        };
        format!(
            r#"{{"table":"{}","readColumns":[{}],"prunedColumns":[{}]}}"#,
            table_name(input),
            list(true),
            list(false)
        )
    };
    let source = |role: &str, column: Column| {
        let (table, column) = (table_name(column / COLUMNS), column_name(column));
        format!(r#""sourceTable":"{table}","sourceColumn":"{column}","role":"{role}","evidence":"plan""#)
    };
    let column = |column: Column| {
        let [left, right] = sources(column).map(column_name);
        let [first, second] = sources(column).map(|it| source("transformation", it));
        let how = format!(
            r#""transformType":"arithmetic","transformExpr":"{left} - coalesce({right}, 0)","status":"complete""#
        );
        let name = column_name(column);
        format!(
            r#"{{"targetTable":"{target}","targetColumn":"{name}","sourceColumns":[{{{first}}},{{{second}}}],{how}}}"#
        )
    };
    let join = |input: usize| format!(r#"{{{},"condition":"a.id = b.id"}}"#, source("join", input * COLUMNS));
    let time = format!("2026-03-01T{:02}:00:00Z", table / TABLES_IN_LAYER);
    let run =
        format!(r#""application":"app-{number}","execution":1,"job":"load_{number}","start":"{time}","end":"{time}""#);
    format!(
        r#"{{"engine":"spark","run":{{{run},"outcome":"succeeded"}},"inputs":[{}],"outputs":[{{"table":"{target}","columns":[{}],"indirect":[{}]}}]}}"#,
        inputs(table).map(input).join(","),
        Vec::from_iter(columns.map(column)).join(","),
        inputs(table).map(join).join(","),
    )
}

/// The first column of the lowest layer whose value reaches the top and about 1,000 columns, and those columns.
pub fn start() -> (Column, BTreeSet<Column>) {
    let mut edges: Vec<_> = edges().map(|(source, target)| (source as u32, target as u32)).collect();
    edges.sort_unstable();
    let reach = |start: Column| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(column) = pending.pop() {
            let own = edges[edges.partition_point(|edge| (edge.0 as usize) < column)..]
                .iter()
                .take_while(|edge| edge.0 as usize == column);
            pending.extend(own.map(|edge| edge.1 as usize).filter(|&target| reached.insert(target)));
        }
        (start, reached)
    };
    let fits = |(_, reached): &(Column, BTreeSet<Column>)| {
        (1000..1030).contains(&reached.len()) && reached.last() >= Some(&(STATEMENTS * COLUMNS))
    };
    (1..TABLES_IN_LAYER * COLUMNS)
        .filter(|column| !column.is_multiple_of(COLUMNS))
        .map(reach)
        .find(fits)
        .expect("some column fits")
}

/// The same graph in the files of Neo4j's bulk import.
pub fn write_csv(start: Column, mut columns: impl Write, mut edges: impl Write) -> io::Result<()> {
    writeln!(columns, ":ID,table,name,:LABEL")?;
    for column in 0..(TABLES_IN_LAYER + STATEMENTS) * COLUMNS {
        let label = if column == start { "Start" } else { "" };
        writeln!(columns, "{column},{},{},{label}", table_name(column / COLUMNS), column_name(column))?;
    }
    writeln!(edges, ":START_ID,:END_ID")?;
    self::edges().try_for_each(|(source, target)| writeln!(edges, "{source},{target}"))?;
    columns.flush().and(edges.flush())
}
