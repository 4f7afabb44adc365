//! Takes out the old value of a column that an `UPDATE` or `MERGE` only carries over. It is not its own source.
//!
//! ```text
//! before  Merge t [id = one of (t.id, s.id), amt = t.amt + s.amt, note = t.note]
//! after   Merge t [id = s.id,                amt = t.amt + s.amt, note = unchanged()]
//! ```

use crate::plan::{Expr, ExprId, NodeId, Op, Operator, Plan, WriteMode};

/// How deep alternatives and structs are searched for the old value.
const MAX_DEPTH: usize = 4;

pub(super) fn run(plan: &mut Plan) {
    for root in plan.roots.clone() {
        let Operator::Write(write) = &plan[root].operator else { continue };
        let (Some(table), WriteMode::Update | WriteMode::Merge) = (write.target.name(), write.mode) else { continue };
        let names = write.names.clone();
        let mut scans = scans_of(plan, root, table);
        // A `MERGE` may read its table again as the source, which parsers put after the target.
        scans.truncate(if write.mode == WriteMode::Merge { 1 } else { usize::MAX });
        let mut row = plan[root].output.to_vec();
        let known = plan.first_run(&row).map_or(row.len(), |(position, _)| position);
        for (value, name) in row[..known].iter_mut().zip(names) {
            let Some(name) = name else { continue };
            *value =
                Column { scans: &scans, path: vec![name] }.new_value(plan, *value, 0).unwrap_or_else(|| kept(plan));
        }
        plan[root].output = plan.list(&row);
    }
}

/// The scans of `table` whose rows reach `root`, from left to right. Those in subqueries only give values.
fn scans_of(plan: &Plan, root: NodeId, table: &str) -> Vec<NodeId> {
    let mut seen = vec![false; plan.node_ids().len()];
    let (mut scans, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut seen[node.index()], true) {
            let name = plan.scan(node).and_then(|scan| scan.relation.name());
            scans.extend(name.filter(|name| name.eq_ignore_ascii_case(table)).map(|_| node));
            pending.extend(plan[node].inputs.iter().rev());
        }
    }
    scans
}

fn kept(plan: &mut Plan) -> ExprId {
    plan.expr(Op::Variable("unchanged()"), &[])
}

/// A column of the target, or a field within one.
struct Column<'s, 'a> {
    scans: &'s [NodeId],
    path: Vec<&'a str>,
}

impl<'a> Column<'_, 'a> {
    /// `value` without the column's old value. `None` if that is all it is.
    fn new_value(&self, plan: &mut Plan<'a>, value: ExprId, depth: usize) -> Option<ExprId> {
        if self.is_old_value(plan, value) {
            return None;
        }
        let Expr { op, args } = plan[plan.resolve(value)];
        let mut changed: Vec<ExprId> = Vec::new();
        match op {
            _ if depth == MAX_DEPTH => return Some(value),
            Op::OneOf | Op::Unknown(_) => {
                for &alternative in args {
                    let new = self.new_value(plan, alternative, depth + 1);
                    changed.extend(new.filter(|&new| !changed.iter().any(|&it| plan.resolve(it) == plan.resolve(new))));
                }
                if changed.is_empty() && op == Op::OneOf {
                    return None;
                }
            }
            Op::Struct(names) => {
                for (&name, &field) in names.iter().zip(args) {
                    let inner = Self { scans: self.scans, path: [&self.path[..], &[name]].concat() };
                    changed.push(inner.new_value(plan, field, depth + 1).unwrap_or_else(|| kept(plan)));
                }
            }
            _ => return Some(value),
        }
        Some(if changed == args { value } else { plan.expr(op, &changed) })
    }

    fn is_old_value(&self, plan: &Plan, mut value: ExprId) -> bool {
        for field in self.path[1..].iter().rev() {
            match plan[plan.resolve(value)] {
                Expr { op: Op::Field(name), args: &[parent] } if name.eq_ignore_ascii_case(field) => value = parent,
                _ => return false,
            }
        }
        let value = plan.resolve(value);
        matches!(plan[value].op, Op::Stored { scan, .. } if self.scans.contains(&scan))
            && plan.name(value).is_some_and(|name| name.eq_ignore_ascii_case(self.path[0]))
    }
}
