//! The user-level plan, which is the default on Tez. It hides what a Select computes, so it gives only the tables.
//!
//! ```text
//! File Output Operator [FS_9]
//!   table:{"name:":"mart.names"}
//!   Select Operator [SEL_8] (rows=5 width=9)
//!     Output:["_col0"]
//!     TableScan [TS_0] (rows=5 width=9)
//!       shop@customers,c,Tbl:COMPLETE,Col:NONE,Output:["name"]
//! ```
//!
//! Up to 2.0 a scan has `alias:c`, and an operator `outputColumnNames:["_col0"]`.

use indexmap::IndexMap;

use super::tables::{Binder, Binding, Needs, holds_literals, is_generated};
use crate::catalog::Table;
use crate::plan::{Evidence, ExprId, Field, GapCode, NodeId, Op, Operator, Plan, Relation, Scan, Write, WriteMode};

pub(super) fn lower<'a>(text: &'a str, first_line: u32, binder: &Binder<'_, 'a>, plan: &mut Plan<'a>) {
    let lines: Vec<&str> = text.lines().map(|line| line.trim_start_matches([' ', '|', '<', '-']).trim_end()).collect();
    let following = |at: usize| lines[at + 1..].iter().copied().filter(|line| !line.is_empty());
    let mut scans = Vec::new();
    // The number of columns of each table that is written, or of the result.
    let mut outputs: IndexMap<Option<&str>, Option<usize>> = IndexMap::new();
    let mut created = None;
    for (at, line) in lines.iter().enumerate() {
        plan.line = first_line + at as u32;
        let next = following(at).next().unwrap_or_default();
        if line.starts_with("TableScan [") {
            let details = following(at).take_while(|line| line.contains(':') && !line.contains(" ["));
            scans.extend(scan(details, binder, plan));
        } else if line.starts_with("Fetch Operator") {
            outputs.insert(None, width(following(at)));
        } else if line.starts_with("File Output Operator") {
            let table =
                following(at).take_while(|line| line.contains(':') && !line.contains(" [")).find_map(table_name);
            if table.is_some() {
                let known = outputs.entry(table).or_default();
                // The sinks of an update have a row id, so several of different widths leave it open.
                *known = width(following(at)).filter(|width| known.is_none_or(|known| known == *width));
            }
        } else if line.starts_with("Create Table") {
            created = table_name(line).or(table_name(next)).or(created);
        }
    }
    outputs.retain(|table, _| {
        table.is_none_or(|name| !binder.vocabulary.lists("scratch-tables", name.rsplit('.').next().unwrap_or(name)))
    });

    plan.line = first_line;
    plan.warn("a user-level plan hides its expressions: run `SET hive.explain.user=false;` before EXPLAIN");
    let gap = plan.gap(GapCode::HiddenExpression, "a user-level plan does not print what a Select computes");
    let hidden = plan.add(Operator::Opaque(gap), "User-level plan", &scans, &[]);
    if outputs.is_empty() {
        outputs.insert(created, None);
    }
    for (table, width) in outputs {
        let row: Vec<ExprId> = match width {
            Some(width) => (0..width).map(|_| plan.expr(Op::Unknown(gap), &[])).collect(),
            None => vec![plan.expr(Op::Run(gap), &[])],
        };
        let mode = if created.is_some() { WriteMode::Create } else { WriteMode::Insert };
        let operator = match table {
            Some(table) => {
                let names = binder
                    .context
                    .catalog
                    .table(table)
                    .zip(width)
                    .and_then(|(table, width)| written_names(table, width));
                Operator::Write(Box::new(Write {
                    names: names.unwrap_or_default(),
                    ..Write::to(Relation::Table(table), mode)
                }))
            }
            None if lines.iter().any(|line| line.starts_with("Fetch Operator")) => Operator::Query(Vec::new()),
            None => Operator::Write(Box::new(Write::to(Relation::Unknown(gap), mode))),
        };
        let root = plan.add(operator, "File Output Operator", &[hidden], &row);
        plan.roots.push(root);
    }
}

/// The names of a row of `width` columns. Static partitions are not printed, but they precede the dynamic ones.
fn written_names(table: &Table, width: usize) -> Option<Vec<Option<&str>>> {
    let mut names: Vec<_> = table.written_columns().map(|column| Some(column.name.as_str())).collect();
    let data = names.len().checked_sub(table.partitioned_by.len())?;
    let fixed = names.len().checked_sub(width).filter(|_| width >= data)?;
    names.drain(data..data + fixed);
    Some(names)
}

/// The name in `table:{"name:":"mart.names"}`.
fn table_name(line: &str) -> Option<&str> {
    line.split_once("\"name:\":\"")?.1.split('"').next()
}

/// The names in `Output:["id","name"]`.
fn output_names(line: &str) -> Option<impl Iterator<Item = &str>> {
    let list = line.split_once("Output:[").or_else(|| line.split_once("outputColumnNames:["))?.1.split_once(']')?.0;
    Some(list.split(',').map(|name| name.trim_matches('"')).filter(|name| !name.is_empty()))
}

/// The number of columns of the first operator in `lines` that lists them, unless one that hides its own comes first.
fn width<'a>(lines: impl Iterator<Item = &'a str>) -> Option<usize> {
    let hides = |line: &str| {
        ["Transform ", "UDTF ", "Please refer", "TableScan ", "PTF "].iter().any(|name| line.starts_with(name))
    };
    let names = lines.take_while(|line| !hides(line)).find_map(output_names)?;
    Some(names.filter(|name| !name.contains("_bucket_number")).count())
}

fn scan<'a>(details: impl Iterator<Item = &'a str>, binder: &Binder<'_, 'a>, plan: &mut Plan<'a>) -> Option<NodeId> {
    let (mut alias, mut table, mut needs) = (None, None, Needs::default());
    for line in details {
        let mut parts = line.split(',');
        if let Some((database, name)) = parts.next().and_then(|first| first.split_once('@')) {
            (table, alias) = (Some(plan.text(&format!("{database}.{name}"))), parts.next());
        }
        alias = alias.or(line.strip_prefix("alias:"));
        let names = output_names(line).into_iter().flatten();
        needs.columns.extend(names.filter(|name| !is_generated(binder.vocabulary, name)).map(|name| (name, "")));
    }
    if alias.is_some_and(holds_literals) {
        return None;
    }
    let alias = alias.unwrap_or("a scan without a name");
    let binding = match table {
        Some(table) => Binding { alias, candidates: vec![binder.declared(table)], evidence: Evidence::Plan },
        None => binder.bind(alias, &needs),
    };
    // The list leaves out partition columns, and what a scan that shares this one reads.
    let node = plan.add_scan(
        "TableScan",
        Scan { pruned: true, hides_columns: true, hides_partition_filters: true, ..binding.scan(plan.arena()) },
    );
    let columns: Vec<ExprId> = needs.columns.iter().map(|column| plan.stored(node, Field::Name(column.0))).collect();
    plan[node].output = plan.list(&columns);
    Some(node)
}
