//! Names the columns of a write from the DDL of its target.
//!
//! ```text
//! before  Write dwd.orders PARTITION (dt='1') [order_id, ?, ?]
//! after   Write dwd.orders PARTITION (dt='1') [order_id, buyer_id, amount]
//! ```

use super::bind_scans::bind_relation;
use crate::catalog::{Catalog, Table};
use crate::plan::{Expr, GapCode, NodeId, Op, Operator, Plan, Write};

pub(super) fn run<'a>(plan: &mut Plan<'a>, catalog: &'a Catalog) {
    for root in plan.roots.clone() {
        let Operator::Write(write) = &mut plan[root].operator else { continue };
        if let Some(table) = bind_relation(&mut write.target, &mut write.dataset, catalog) {
            name_columns(plan, root, table);
        }
    }
}

fn name_columns<'a>(plan: &mut Plan<'a>, root: NodeId, table: &'a Table) {
    let Operator::Write(write) = &plan[root].operator else { return };
    let row = plan[root].output;
    let run = plan.first_run(row);
    if run.is_none() && write.names.len() >= row.len() && write.names.iter().all(Option::is_some) {
        return;
    }
    let all: Vec<&str> = table.written_columns().map(|column| column.name.as_str()).collect();
    let is_static = |name: &str| write.partitions.iter().any(|partition| partition.name.eq_ignore_ascii_case(name));
    let without_static: Vec<&str> = all.iter().copied().filter(|name| !is_static(name)).collect();
    let has_width =
        |names: &[&str]| if run.is_some() { names.len() + 1 >= row.len() } else { names.len() == row.len() };
    let fitting = [without_static, all].into_iter().find(|names| has_width(names) && agrees(write, names));

    plan.line = plan[root].line;
    let Some(names) = fitting else {
        return mark_mismatch(plan, root, table);
    };
    if let Some((position, gap)) = run {
        // With a second run, nothing after the first has a known position.
        let after = &row[position + 1..];
        let after = if plan.first_run(after).is_some() { &[] } else { after };
        let unknown = plan.expr(Op::Unknown(gap), &[]);
        let filler = vec![unknown; names.len() - position - after.len()];
        plan[root].output = plan.list(&[&row[..position], &filler, after].concat());
    }
    if let Operator::Write(write) = &mut plan[root].operator {
        write.names = names.into_iter().map(Some).collect();
    }
}

/// Whether the names that the plan gives stand where the DDL has them.
fn agrees(write: &Write, declared: &[&str]) -> bool {
    write.names.iter().zip(declared).all(|(name, declared)| name.is_none_or(|name| name.eq_ignore_ascii_case(declared)))
}

fn mark_mismatch(plan: &mut Plan, root: NodeId, table: &Table) {
    let message = format!("the columns written do not fit the DDL of {}", table.name);
    let gap = plan.gap(GapCode::SchemaMismatch, &message);
    let mut row = plan[root].output.to_vec();
    for (position, id) in row.iter_mut().enumerate() {
        let named = matches!(&plan[root].operator, Operator::Write(write) if matches!(write.names.get(position), Some(Some(_))));
        if !named && !matches!(plan[*id], Expr { op: Op::Run(_), .. }) {
            *id = plan.expr(Op::Unknown(gap), &[*id]);
        }
    }
    plan[root].output = plan.list(&row);
}
