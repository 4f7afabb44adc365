//! The operator tree, for `unplan tree`.
//!
//! ```text
//! Query  Project, line 2
//! │ returns gross
//! └─ Project  line 2
//!    │ gross = quantity * price
//!    └─ Scan retail.sales  FileScan, line 3
//! ```

use std::io::{self, Write};

use anstyle::Style;

use super::look::{DOUBT, FAINT, Look, NORMAL, RESTORED, SOURCE, STRONG};
use super::word;
use crate::plan::{ExprId, Gap, Item, NodeId, Op, Operator, Plan, Relation, SqlWriter, Statement, Walk};
use crate::secrets::MASK;

/// Deeper operators are indented no further, so that the output grows no faster than the plan.
const DEEPEST_INDENT: usize = 100;

/// Writes the operators of `statement`, with what each computes and what was restored there.
pub fn tree(out: &mut impl Write, statement: &Statement, look: Look, redact_literals: bool) -> io::Result<()> {
    let title = format!("From line {} ({}, {}).", statement.line, statement.engine.name(), statement.form);
    writeln!(out, "{}", look.paint(FAINT, &title))?;
    Tree::new(&statement.plan, look, redact_literals).write(out)?;
    if let Some(earlier) = &statement.earlier {
        writeln!(out, "\n{}", look.paint(FAINT, "Before optimisation:"))?;
        Tree::new(earlier, look, redact_literals).write(out)?;
    }
    Ok(())
}

struct Tree<'p, 'a> {
    plan: &'p Plan<'a>,
    look: Look,
    sql: SqlWriter<'p, 'a>,
    /// For each operator, what first appears there.
    parts: Vec<Parts<'p>>,
}

#[derive(Default, Clone)]
struct Parts<'p> {
    columns: Vec<ExprId>,
    subqueries: Vec<NodeId>,
    gaps: indexmap::IndexSet<(&'static str, &'p str)>,
    restorations: Vec<&'p str>,
}

impl<'p, 'a> Tree<'p, 'a> {
    fn new(plan: &'p Plan<'a>, look: Look, redact_literals: bool) -> Self {
        let mut parts = vec![Parts::default(); plan.node_ids().len()];
        // Operators come after all that they depend on, so what a step of the walk meets is that operator's own.
        let mut walk = Walk::new(plan);
        for node in plan.roots.iter().flat_map(|&root| plan.nodes_beneath(root)) {
            let own = &mut parts[node.index()];
            walk.visit(plan, Item::Node(node), |item| {
                let Item::Expr(id) = item else { return };
                match plan[id].op {
                    Op::Column { .. } => own.columns.push(id),
                    Op::Subquery(root) => own.subqueries.push(root),
                    Op::Unknown(gap) | Op::Inferred(gap) | Op::Run(gap) => own.add(gap),
                    _ => {}
                }
            });
            if let Operator::Opaque(gap) = plan[node].operator {
                own.add(gap);
            }
        }
        for (node, what) in &plan.restorations {
            // A pass's account may quote the literal that it replaced.
            parts[node.index()].restorations.push(if redact_literals { MASK } else { what });
        }
        Self { plan, look, sql: SqlWriter { plan, inline: false, qualify: false, redact_literals }, parts }
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut is_shown = vec![false; self.parts.len()];
        // For each level down to the current operator, whether a sibling is still to come.
        let mut continues: Vec<bool> = Vec::new();
        let mut pending: Vec<_> = self.plan.roots.iter().rev().map(|&root| (root, 0_usize, false, "")).collect();
        while let Some((id, depth, has_sibling, role)) = pending.pop() {
            continues.truncate(depth);
            continues.push(has_sibling);
            let bars = |levels: usize| -> String {
                let shown = continues.iter().take(levels.min(DEEPEST_INDENT)).skip(1);
                shown.map(|&continues| if continues { "│  " } else { "   " }).collect()
            };
            let branch = if depth == 0 {
                ""
            } else if has_sibling {
                "├─ "
            } else {
                "└─ "
            };
            write!(out, "{}", self.look.paint(FAINT, &format!("{}{branch}{role}", bars(depth))))?;
            let is_repeat = std::mem::replace(&mut is_shown[id.index()], true);
            writeln!(out, "{}", self.heading(id, is_repeat))?;
            if is_repeat {
                continue;
            }

            let inputs = self.plan[id].inputs.iter().map(|&input| (input, ""));
            let subqueries = self.parts[id.index()].subqueries.iter().map(|&root| (root, "subquery: "));
            let children: Vec<_> = inputs.chain(subqueries).collect();
            let lead = self.look.paint(FAINT, &(bars(depth + 1) + if children.is_empty() { "  " } else { "│ " }));
            for (style, detail) in self.details(id) {
                writeln!(out, "{lead}{}", self.look.paint(style, &detail))?;
            }
            let last_first = children.into_iter().rev().enumerate();
            pending.extend(last_first.map(|(later, (child, role))| (child, depth + 1, later > 0, role)));
        }
        self.plan
            .warnings
            .iter()
            .try_for_each(|it| writeln!(out, "{}", self.look.paint(DOUBT, &format!("warning: {it}"))))
    }

    fn heading(&self, id: NodeId, is_repeat: bool) -> String {
        let node = &self.plan[id];
        let (kind, subject) = match &node.operator {
            Operator::TableScan(scan) => ("Scan", self.relation(scan.relation)),
            Operator::Write(write) => ("Write", format!("{} ({})", self.relation(write.target), word(write.mode))),
            Operator::Filter(condition) => ("Filter", self.sql.sql(*condition)),
            Operator::Aggregate([]) => ("Aggregate", String::new()),
            Operator::Aggregate(keys) => ("Aggregate", format!("by {}", self.list(keys))),
            Operator::Sort(keys) => ("Sort", format!("by {}", self.list(keys))),
            Operator::Join(kind, condition) => {
                let qualified = SqlWriter { qualify: true, ..self.sql };
                let on = condition.map(|condition| format!(" on {}", qualified.sql(condition))).unwrap_or_default();
                ("Join", format!("{kind:?}").to_lowercase() + &on)
            }
            Operator::Values => ("Values", String::new()),
            Operator::Project => ("Project", String::new()),
            Operator::Union => ("Union", String::new()),
            Operator::Window => ("Window", String::new()),
            Operator::Generate => ("Generate", String::new()),
            Operator::Limit => ("Limit", String::new()),
            Operator::Pass => ("Pass", String::new()),
            Operator::Opaque(_) => ("Opaque", String::new()),
            Operator::Query(_) => ("Query", String::new()),
        };
        let (kind_style, subject_style) = match node.operator {
            Operator::Pass => (FAINT, FAINT),
            Operator::Opaque(_) => (DOUBT, DOUBT),
            Operator::TableScan(_) | Operator::Write(_) => (STRONG, SOURCE),
            _ => (STRONG, NORMAL),
        };
        let label = if node.label == kind || node.label.is_empty() {
            String::new()
        } else {
            format!("{}, ", self.plan.masked(node.label))
        };
        let origin = format!("  [{label}line {}{}]", node.line, if is_repeat { ", shown above" } else { "" });
        let space = if subject.is_empty() { "" } else { " " };
        let paint = |style, text| self.look.paint(style, text);
        format!("{}{space}{}{}", paint(kind_style, kind), paint(subject_style, &subject), paint(FAINT, &origin))
    }

    fn details(&self, id: NodeId) -> Vec<(Style, String)> {
        let (node, parts) = (&self.plan[id], &self.parts[id.index()]);
        let mut lines = Vec::new();
        match &node.operator {
            Operator::TableScan(scan) => {
                lines.extend((!node.output.is_empty()).then(|| format!("reads {}", self.list(node.output))));
                lines.extend(scan.filters.iter().map(|&filter| format!("where {}", self.sql.sql(filter))));
            }
            Operator::Write(write) => {
                lines.extend(write.partitions.iter().map(|partition| {
                    let value = if self.sql.redact_literals { MASK } else { self.plan.masked(partition.value) };
                    format!("partition {}={value}", partition.name)
                }));
                let pairs = node.output.iter().enumerate().map(|(position, &column)| {
                    let value = self.sql.sql(column);
                    let name = write.names.get(position).copied().flatten().filter(|&name| name != value);
                    name.map(|name| format!("{value} as {}", self.plan.masked(name))).unwrap_or(value)
                });
                lines.extend((!node.output.is_empty()).then(|| format!("writes {}", Vec::from_iter(pairs).join(", "))));
            }
            Operator::Query(_) => lines.push(format!("returns {}", self.list(node.output))),
            _ => {}
        }
        for &column in &parts.columns {
            let (name, value) = (self.sql.sql(column), self.list(self.plan[column].args));
            if name != value {
                lines.push(format!("{name} = {value}"));
            }
        }
        let restored = parts.restorations.iter().map(|what| (RESTORED, format!("restored: {what}")));
        let gaps = parts.gaps.iter().map(|(code, message)| (DOUBT, format!("{code}: {message}")));
        lines.into_iter().map(|line| (NORMAL, line)).chain(restored).chain(gaps).collect()
    }

    fn list(&self, exprs: &[ExprId]) -> String {
        exprs.iter().map(|&id| self.sql.sql(id)).collect::<Vec<_>>().join(", ")
    }

    fn relation(&self, relation: Relation<'a>) -> String {
        match relation {
            Relation::Table(name) | Relation::Path(name) | Relation::Endpoint(name) => {
                self.plan.masked(name).to_owned()
            }
            Relation::Candidates { alias, tables: [] } => format!("{alias} (an alias of an unknown table)"),
            Relation::Candidates { alias, tables } => format!("{alias} (one of {})", tables.join(", ")),
            Relation::Unknown(gap) => format!("? ({})", gap.message),
        }
    }
}

impl<'p> Parts<'p> {
    fn add(&mut self, gap: &Gap<'p>) {
        self.gaps.insert((gap.code.name(), gap.message));
    }
}
