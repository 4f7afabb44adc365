//! Turns a literal that stands for a column back into the column.
//!
//! ```text
//! before  Project '2024-06-14', total     over  Filter dt = '2024-06-14'
//! after   Project dt, total               over  Filter dt = '2024-06-14'
//! ```
//!
//! The author may have written that literal, and then the plan is the same. So a value is restored as inferred, and
//! only the keys of a join, which nobody writes as two equal literals, are restored for sure.

use rustc_hash::FxHashMap;

use super::pins::{Pin, Pins, is_same_value, literal, text_of};
use super::{conditions, uncast};
use crate::catalog::Catalog;
use crate::plan::{Evidence, Expr, ExprId, GapCode, Infix, Item, JoinKind, Literal, NodeId, Op, Operator, Plan, Walk};

pub(super) fn run<'a>(plan: &mut Plan<'a>, _catalog: &'a Catalog) {
    if !plan.vocabulary().folds_filtered_columns {
        return;
    }
    let names = target_names(plan);
    let mut pins = Pins::new(plan);
    for (node, exprs) in operators_with_their_expressions(plan) {
        plan.line = plan[node].line;
        if matches!(plan[node].operator, Operator::Join(..)) {
            restore_join_keys(plan, node, &pins);
        }
        let mut candidates = pins.beneath(plan, node);
        // The optimiser folds every use of a column or none, so one that is still used explains no literal.
        let is_used = |pin: &Pin| {
            let is_pinned = |&id: &ExprId| plan.resolve(id) == plan.resolve(pin.column);
            plan[node].output.iter().any(is_pinned) || exprs.iter().any(|&id| plan[id].args.iter().any(is_pinned))
        };
        candidates.retain(|pin| !is_used(pin));
        if !candidates.is_empty() && !matches!(plan[node].operator, Operator::Filter(_) | Operator::Join(..)) {
            Unfolder { node, names: &names, candidates, used: Vec::new() }.restore(plan, &exprs);
        }
        pins.visit(plan, node);
    }
}

/// Each operator that an output depends on, after its inputs, with the expressions that it is the first to use.
fn operators_with_their_expressions(plan: &Plan) -> Vec<(NodeId, Vec<ExprId>)> {
    let (mut operators, mut exprs) = (Vec::new(), Vec::new());
    let mut walk = Walk::new(plan);
    for &root in &plan.roots {
        walk.visit(plan, Item::Node(root), |item| match item {
            Item::Expr(id) => exprs.push(id),
            Item::Node(node) => operators.push((node, std::mem::take(&mut exprs))),
        });
    }
    operators
}

/// The name under which each literal is written or returned. It helps where columns are called `_col3`.
fn target_names<'a>(plan: &Plan<'a>) -> FxHashMap<ExprId, &'a str> {
    let mut found = FxHashMap::default();
    for &root in &plan.roots {
        let names = match &plan[root].operator {
            Operator::Write(write) => &write.names,
            Operator::Query(names) => names,
            _ => continue,
        };
        for (&column, name) in plan[root].output.iter().zip(names) {
            let value = uncast(plan, column);
            let branches = if plan[value].op == Op::OneOf { plan[value].args } else { std::slice::from_ref(&value) };
            found.extend(branches.iter().filter_map(|&branch| Some((uncast(plan, branch), (*name)?))));
        }
    }
    found
}

/// `'x' = 'x'`, or no condition at all, between two inputs that each pin a column to `'x'`.
fn restore_join_keys<'a>(plan: &mut Plan<'a>, node: NodeId, pins: &Pins<'a>) {
    let &[left, right] = plan[node].inputs else { return };
    let pinned = |side, value| {
        pins.of(side).iter().rev().find(|pin: &&Pin| is_same_value(pin.value, value)).map(|pin| pin.column)
    };
    let mut terms = conditions::terms(plan, node);
    let is_true = |term: &ExprId| literal(plan, *term) == Some(Literal::Boolean(true));
    if terms.iter().all(is_true) && matches!(plan[node].operator, Operator::Join(JoinKind::Inner | JoinKind::Left, _)) {
        let shared = pins.of(left).iter().filter(|pin| !is_commonplace(pin.value) || pins.of(right).len() == 1);
        let pairs: Vec<_> = shared.filter_map(|pin| Some((pin.column, pinned(right, pin.value)?))).collect();
        let gap = plan.gap(GapCode::FoldedLiteral, "a join without a condition may have had its keys folded");
        let inferred = |(left, right)| {
            let equality = plan.infix(left, Infix::Eq, right);
            plan.expr(Op::Inferred(gap), &[equality])
        };
        let terms: Vec<_> = pairs.into_iter().map(inferred).collect();
        if !terms.is_empty() {
            conditions::set_terms(plan, node, terms, "join keys that were folded to true");
        }
        return;
    }
    let mut is_changed = false;
    for term in &mut terms {
        if let Expr { op: Op::Infix(Infix::Eq), args: &[first, second] } = plan[*term]
            && let (Some(first), Some(second)) = (literal(plan, first), literal(plan, second))
            && let (Some(left), Some(right)) = (pinned(left, first), pinned(right, second))
        {
            let equality = plan.infix(left, Infix::Eq, right);
            *term = plan.expr(Op::Witnessed(Evidence::Restored), &[equality]);
            is_changed = true;
        }
    }
    if is_changed {
        conditions::set_terms(plan, node, terms, "join keys that were folded to literals");
    }
}

/// Restores the literals of one operator.
struct Unfolder<'n, 'a> {
    node: NodeId,
    names: &'n FxHashMap<ExprId, &'a str>,
    candidates: Vec<Pin<'a>>,
    /// The columns restored so far. Two equal literals more likely stand for two columns than for one.
    used: Vec<ExprId>,
}

impl<'a> Unfolder<'_, 'a> {
    fn restore(mut self, plan: &mut Plan<'a>, exprs: &[ExprId]) {
        // A column that is nothing but a literal comes first, since its name may tell which pin is meant.
        for &id in exprs {
            if let Op::Column { name, .. } = plan[id].op {
                self.whole_column(plan, uncast(plan, id), name, exprs);
            }
        }
        for &id in plan[self.node].operator.row_expressions().to_vec().iter().chain(plan[self.node].output) {
            self.whole_column(plan, uncast(plan, id), "", exprs);
        }
        for &id in exprs {
            let Expr { op, args } = plan[id];
            let takes_values = match op {
                Op::Infix(infix) => infix.precedence() > Infix::COMPARISON,
                Op::Function(_) | Op::Aggregate { .. } | Op::Case | Op::Struct(_) | Op::Generator(_) | Op::Script => {
                    true
                }
                Op::Window { .. } => true,
                _ => false,
            };
            for &arg in args.iter().filter(|_| takes_values) {
                let value = uncast(plan, arg);
                if let Op::Literal(literal) = plan[value].op
                    && (!is_commonplace(literal) || matches!(op, Op::Window { .. }))
                    && exprs.contains(&value)
                    && let Some(pin) = self.best(plan, literal, "")
                {
                    self.unfold(plan, value, pin, true);
                }
            }
        }
    }

    fn whole_column(&mut self, plan: &mut Plan<'a>, value: ExprId, name: &'a str, own: &[ExprId]) {
        let Op::Literal(literal) = plan[value].op else { return };
        if !own.contains(&value) {
            return;
        }
        let name = self.names.get(&value).copied().filter(|_| is_generated(name)).unwrap_or(name);
        if let Some(pin) = self.best(plan, literal, name) {
            let is_named_alike = name_of(plan, pin).is_some_and(|own| is_alike(own, name));
            let is_rank = matches!(plan[plan.resolve(pin.column)].op, Op::Window { .. });
            if !is_commonplace(literal) || is_named_alike || is_rank || is_generated(name) {
                self.unfold(plan, value, pin, true);
            }
        } else if let Some(pin) = self.candidates.iter().rev().find(|pin| is_computed_from(literal, pin.value)).copied()
        {
            self.unfold(plan, value, pin, false);
        }
    }

    /// The pin to `value` that a column called `name` most likely stands for.
    fn best(&self, plan: &Plan<'a>, value: Literal<'a>, name: &str) -> Option<Pin<'a>> {
        let rank = |pin: &&Pin| {
            let own = name_of(plan, **pin).unwrap_or_default();
            (!own.eq_ignore_ascii_case(name), !is_alike(own, name), self.used.contains(&pin.column))
        };
        self.candidates.iter().filter(|pin| is_same_value(pin.value, value)).min_by_key(rank).copied()
    }

    /// Puts the column of `pin` in the place of the literal `id`: itself, or some function of it.
    fn unfold(&mut self, plan: &mut Plan<'a>, id: ExprId, pin: Pin<'a>, is_itself: bool) {
        let name = name_of(plan, pin).unwrap_or("a column");
        let gap = plan
            .gap(GapCode::FoldedLiteral, &format!("a literal may stand for {name}, which a filter holds to one value"));
        let value = if is_itself { pin.column } else { plan.expr(Op::Unknown(gap), &[pin.column]) };
        plan[id] = Expr { op: Op::Inferred(gap), args: plan.list(&[value]) };
        plan.note_restoration(self.node, &format!("literal unfolded to {name}"));
        self.used.push(pin.column);
    }
}

/// The name that the author knows a pinned column by.
fn name_of<'a>(plan: &Plan<'a>, pin: Pin<'a>) -> Option<&'a str> {
    plan.name(pin.column).filter(|name| !is_generated(name)).or_else(|| plan.name(uncast(plan, pin.column)))
}

/// Whether `name` is an engine's own, such as `_col3`, `$f2` or `EXPR$0`.
fn is_generated(name: &str) -> bool {
    name.is_empty() || name.starts_with('_') || name.contains(['$', '.'])
}

fn is_alike(name: &str, other: &str) -> bool {
    let parts = |name: &str| {
        name.to_ascii_lowercase().split('_').filter(|part| part.len() > 1).map(str::to_owned).collect::<Vec<_>>()
    };
    name.eq_ignore_ascii_case(other) || parts(name).iter().any(|part| parts(other).contains(part))
}

/// Whether `literal` is so often written that its match with a filter means little.
fn is_commonplace(literal: Literal) -> bool {
    text_of(literal).is_none_or(|text| text.is_empty() || text.parse::<f64>().is_ok_and(|number| number.abs() <= 2.0))
}

/// Whether `literal` looks like the result of a call over `pinned`, such as `upper` or `substring`.
fn is_computed_from(literal: Literal, pinned: Literal) -> bool {
    const MIN_CHARS: usize = 4;
    let letters =
        |literal| text_of(literal).map(|text| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""));
    letters(literal).zip(letters(pinned)).is_some_and(|(own, pinned)| {
        own.len().min(pinned.len()) >= MIN_CHARS && (own.contains(&pinned) || pinned.starts_with(&own))
    })
}
