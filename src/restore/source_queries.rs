//! Puts the plan of a query that a database runs in the place of the scan that reads its result.
//!
//! ```text
//! before  Scan (SELECT owner AS who FROM app.deals) [WHO]
//! after   Pass [WHO = who] over Project [owner AS who] over Scan app.deals
//! ```

use crate::plan::{Evidence, Expr, ExprId, Gap, NodeId, Op, Operator, Plan};

/// Makes `scan` read the one result of `query`, which has a column for each of the scan's, in order.
///
/// The operators of `query` come after those that read them, so no pass may follow this one.
pub fn replace_scan<'a>(plan: &mut Plan<'a>, scan: NodeId, mut query: Plan<'a>) {
    let (Some(details), &[root]) = (plan.scan(scan), &query.roots[..]) else { return };
    let (columns, filters) = (details.columns.clone(), details.filters.clone());
    if columns.len() != query[root].output.len() || !matches!(query[root].operator, Operator::Query(_)) {
        return;
    }
    query[root].operator = Operator::Pass;
    plan.line = plan[scan].line;
    let root = copy(plan, query)[root.index()];
    for (column, &value) in columns.into_iter().zip(plan[root].output) {
        let op = Op::Column { name: plan.name(column).unwrap_or_default(), line: plan.line };
        plan[column] = Expr { op, args: plan.list(&[value]) };
    }
    plan[scan].operator = plan.all_of(&filters).map_or(Operator::Pass, Operator::Filter);
    plan[scan].inputs = plan.list(&[root]);
    plan.note_restoration(scan, "the source's query traced");
}

/// Adds everything in `other` to `plan`, on its current line, and gives the new id of each operator.
fn copy<'a>(plan: &mut Plan<'a>, mut other: Plan<'a>) -> Vec<NodeId> {
    let exprs: Vec<ExprId> = other.expr_ids().map(|_| plan.expr(Op::OneOf, &[])).collect();
    let nodes: Vec<NodeId> =
        other.node_ids().map(|node| plan.add(Operator::Pass, other[node].label, &[], &[])).collect();
    let (arena, line) = (plan.arena(), plan.line);
    let moved = |ids: &[ExprId]| &*arena.alloc_slice_fill_iter(ids.iter().map(|id| exprs[id.index()]));
    let on_line = |gap: &'a Gap<'a>| &*arena.alloc(Gap { line, ..*gap });
    for id in other.expr_ids() {
        let op = match other[id].op {
            Op::Stored { scan, field } => Op::Stored { scan: nodes[scan.index()], field },
            Op::Subquery(root) => Op::Subquery(nodes[root.index()]),
            Op::Column { name, .. } => Op::Column { name, line },
            Op::Unknown(gap) => Op::Unknown(on_line(gap)),
            Op::Inferred(gap) => Op::Inferred(on_line(gap)),
            op => op,
        };
        plan[exprs[id.index()]] = Expr { op, args: moved(other[id].args) };
    }
    for id in other.node_ids() {
        let mut operator = std::mem::replace(&mut other[id].operator, Operator::Pass);
        match &mut operator {
            Operator::TableScan(scan) => {
                // The plan prints the query.
                scan.evidence = Evidence::Plan;
                for list in [&mut scan.columns, &mut scan.filters, &mut scan.incidental] {
                    *list = moved(list).to_vec();
                }
            }
            Operator::Filter(condition) | Operator::Join(_, Some(condition)) => *condition = exprs[condition.index()],
            Operator::Aggregate(keys) | Operator::Sort(keys) => *keys = moved(keys),
            _ => {}
        }
        let node = &mut plan[nodes[id.index()]];
        node.inputs = arena.alloc_slice_fill_iter(other[id].inputs.iter().map(|input| nodes[input.index()]));
        (node.operator, node.output) = (operator, moved(other[id].output));
    }
    plan.also_read.extend(moved(&other.also_read));
    other.warnings.iter().for_each(|warning| plan.warn(warning));
    nodes
}
