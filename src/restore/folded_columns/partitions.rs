//! Turns a literal that stands for a partition column back into the column, where the filter on it has vanished.
//!
//! Hive's text prints no filter that only chooses partitions, so nothing pins the column. The DDL shows that the table
//! has one which the plan never mentions, and the literal's name, look or place makes it likely.
//!
//! ```text
//! before  Project '2024-06-14' AS stat_date, total     over  Scan orders, partitioned by dt
//! after   Project dt AS stat_date, total               over  Scan orders
//! ```

use crate::catalog::{Catalog, Table};
use crate::plan::{Expr, ExprId, Field, Literal, NodeId, Op, Operator, Plan};
use crate::restore::pins::text_of;
use crate::restore::uncast;

/// A partition column that its scan does not mention.
#[derive(Debug, Clone, Copy)]
pub(super) struct Unmentioned<'a> {
    pub scan: NodeId,
    pub name: &'a str,
    table: &'a Table,
}

/// The unmentioned partition columns beneath each operator, up to the nearest union.
pub(super) fn by_operator<'a>(plan: &Plan<'a>, catalog: &'a Catalog) -> Vec<&'a [Unmentioned<'a>]> {
    /// The nearest are kept.
    const MAX_COLUMNS: usize = 16;
    let mut found: Vec<&[Unmentioned]> = Vec::new();
    for node in plan.node_ids() {
        let columns: Vec<_> = match &plan[node].operator {
            Operator::TableScan(_) => of_scan(plan, catalog, node).unwrap_or_default(),
            Operator::Union => Vec::new(),
            _ => plan[node]
                .inputs
                .iter()
                .filter_map(|input| found.get(input.index()))
                .copied()
                .flatten()
                .take(MAX_COLUMNS)
                .copied()
                .collect(),
        };
        found.push(plan.list(&columns));
    }
    found
}

fn of_scan<'a>(plan: &Plan<'a>, catalog: &'a Catalog, node: NodeId) -> Option<Vec<Unmentioned<'a>>> {
    let scan = plan.scan(node).filter(|scan| scan.hides_partition_filters)?;
    let table = catalog.table(scan.relation.name()?)?;
    let is_mentioned =
        |name: &str| scan.columns.iter().any(|&id| plan.name(id).is_some_and(|own| own.eq_ignore_ascii_case(name)));
    let names = table.partitioned_by.iter().filter(|name| !is_mentioned(name));
    Some(names.map(|name| Unmentioned { scan: node, name, table }).collect())
}

/// The column that `literal` probably stands for, given its `name` and the column `before` it in its row.
pub(super) fn likeliest<'a>(
    plan: &Plan<'a>,
    columns: &[Unmentioned<'a>],
    literal: Literal,
    name: &str,
    before: Option<ExprId>,
) -> Option<Unmentioned<'a>> {
    let text = text_of(literal)?;
    let by_name = columns.iter().find(|column| column.name.eq_ignore_ascii_case(name));
    let by_place = || columns.iter().find(|column| before.is_some_and(|before| follows(plan, column, before)));
    let by_look = || columns.iter().find(|column| is_day(text) && column.table.partitioned_by[0] == column.name);
    by_name.or_else(by_place).or_else(by_look).copied()
}

/// Whether `column` comes right after `before` in its table, as it does in `SELECT *`.
fn follows(plan: &Plan, column: &Unmentioned, before: ExprId) -> bool {
    let before = match plan[uncast(plan, before)] {
        Expr { op: Op::Inferred(_), args: &[restored] } => restored,
        _ => before,
    };
    let Op::Stored { scan, field: Field::Name(before) } = plan[plan.resolve(before)].op else { return false };
    let is_pair = |pair: &[crate::catalog::Column]| pair[0].name == before && pair[1].name == column.name;
    scan == column.scan && column.table.columns.windows(2).any(is_pair)
}

/// `2024-06-14` or `20240614`, but not the `9999-12-31` that authors write for "no end".
fn is_day(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    text.starts_with("20") && digits == 8 && (text.len() == 8 || text.split(['-', '/']).count() == 3)
}
