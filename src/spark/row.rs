//! What a lowered operator emits, and how `name#id` finds its column.

use super::lowering::Lowering;
use super::syntax::{List, Omitted, Printed, id};
use crate::plan::{Expr, ExprId, Gap, GapCode, NodeId, Op, Operator};

/// A column under the name and id by which the operators above refer to it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Attribute<'a> {
    pub name: &'a str,
    /// `None` if the plan does not print it.
    pub id: Option<u64>,
    pub expr: ExprId,
}

impl<'a> Attribute<'a> {
    pub fn new(printed: Printed<'a>, expr: ExprId) -> Self {
        Self { name: printed.name, id: printed.id, expr }
    }

    pub fn nameless(expr: ExprId) -> Self {
        Self { name: "", id: None, expr }
    }
}

/// The output of a lowered operator.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row<'a> {
    pub node: NodeId,
    pub attributes: &'a [Attribute<'a>],
    /// Where ids that are not among `attributes` may come from.
    pub openings: &'a [Opening<'a>],
    /// Why `attributes` may not be the real row. A reference by id is still sure; one by position is not.
    pub doubt: Option<&'a Gap<'a>>,
    /// The calls of a partial aggregate beneath, which the next aggregate finishes.
    pub partials: &'a [ExprId],
    /// Whether it is part of a logical plan.
    pub logical: bool,
}

/// A place that defines ids without printing them.
#[derive(Debug, Clone, Copy)]
pub(super) enum Opening<'a> {
    /// A scan whose list of columns is cut. Its columns' ids lie in this range, as far as that is known.
    Scan { node: NodeId, first_id: u64, end_id: Option<u64> },
    /// An operator that hides its results. The number is its place in [`Hidden`](super::hidden::Hidden).
    Hidden(usize),
    /// `Range`, whose one column is called `id`.
    Range(ExprId),
    /// Anything else.
    Gap(&'a Gap<'a>),
}

/// What an id stands for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Binding<'a> {
    pub name: &'a str,
    pub expr: ExprId,
}

impl<'a> Lowering<'_, 'a> {
    /// Makes the columns of `rows` the ones that the next expressions refer to.
    ///
    /// Ids from further down stay bound, because a cut list hides columns that only pass through.
    pub fn enter(&mut self, rows: &[Row<'a>]) {
        self.openings.clear();
        self.openings.extend(self.masked_ids.map(Opening::Gap));
        for row in rows {
            self.bind_all(row.attributes);
            self.openings.extend(row.openings);
        }
    }

    pub fn bind_all(&mut self, attributes: &[Attribute<'a>]) {
        for attribute in attributes {
            if let Some(id) = attribute.id {
                self.lowest_id = Some(self.lowest_id.map_or(id, |lowest| lowest.min(id)));
                self.bindings.insert(id, Binding { name: attribute.name, expr: attribute.expr });
            }
        }
    }

    /// Defines `printed` as a new column that holds `value`.
    pub fn define(&mut self, printed: Printed<'a>, value: ExprId) -> Attribute<'a> {
        let attribute = Attribute::new(printed, self.plan.column(printed.name, value));
        self.bind_all(&[attribute]);
        attribute
    }

    /// Adds an operator whose row is exactly `attributes`.
    pub fn emit(&mut self, operator: Operator<'a>, inputs: &[Row<'a>], attributes: &[Attribute<'a>]) -> Row<'a> {
        let node = self.plan.add(operator, self.label, &[], &[]);
        let arena = self.plan.arena();
        self.plan[node].inputs = arena.alloc_slice_fill_iter(inputs.iter().map(|row| row.node));
        self.row_of(node, attributes, inputs.first().is_some_and(|row| row.logical))
    }

    /// Makes `attributes` the output of `node`.
    pub fn row_of(&mut self, node: NodeId, attributes: &[Attribute<'a>], logical: bool) -> Row<'a> {
        self.plan[node].output = self.plan.arena().alloc_slice_fill_iter(attributes.iter().map(|column| column.expr));
        Row { node, attributes: self.plan.list(attributes), openings: &[], doubt: None, partials: &[], logical }
    }

    /// Adds an operator that emits the row of its input.
    pub fn emit_over(&mut self, operator: Operator<'a>, input: Row<'a>) -> Row<'a> {
        Row { node: self.plan.add_over(operator, self.label, input.node), ..input }
    }

    /// Adds an operator that emits the row of its input, and then the columns of `added`.
    pub fn emit_with(&mut self, operator: Operator<'a>, input: Row<'a>, added: List<Attribute<'a>>) -> Row<'a> {
        let attributes = List { items: [input.attributes, &added.items].concat(), omitted: added.omitted };
        let row = self.emit_list(operator, &[input], attributes);
        let openings = if row.openings.is_empty() { input.openings } else { row.openings };
        Row { openings, doubt: input.doubt, ..row }
    }

    /// Adds an operator whose row is a printed list, which may be cut.
    pub fn emit_list(&mut self, operator: Operator<'a>, inputs: &[Row<'a>], mut list: List<Attribute<'a>>) -> Row<'a> {
        let Some(gap) = self.pad(&mut list) else { return self.emit(operator, inputs, &list.items) };
        let mut openings: Vec<Opening> = inputs.iter().flat_map(|row| row.openings).copied().collect();
        if !openings.iter().any(|opening| matches!(opening, Opening::Gap(_))) {
            openings.push(Opening::Gap(gap));
        }
        Row { openings: self.plan.list(&openings), ..self.emit(operator, inputs, &list.items) }
    }

    /// Stands unknown columns in for those that `list` omits, and returns the gap that says so.
    pub fn pad(&mut self, list: &mut List<Attribute<'a>>) -> Option<&'a Gap<'a>> {
        let gap = self.omission(list.omitted)?;
        let (op, count) = match list.omitted {
            Omitted::Count(count) => (Op::Unknown(gap), count),
            _ => (Op::Run(gap), 1),
        };
        let filler = Attribute::nameless(self.plan.expr(op, &[]));
        list.items.extend(std::iter::repeat_n(filler, count));
        Some(gap)
    }

    /// The gap for what a list of the current operator omits.
    pub fn omission(&self, omitted: Omitted) -> Option<&'a Gap<'a>> {
        let label = self.label;
        match omitted {
            Omitted::Nothing => None,
            Omitted::Count(count) => {
                Some(self.plan.gap(GapCode::Truncated, &format!("{label} omits {count} more fields")))
            }
            Omitted::Rest => Some(self.plan.gap(GapCode::Truncated, &format!("a list of {label} is cut off"))),
        }
    }

    /// Adds an operator about whose rows nothing is known.
    pub fn emit_unknown(&mut self, gap: &'a Gap<'a>, inputs: &[Row<'a>]) -> Row<'a> {
        let run = Attribute::nameless(self.plan.expr(Op::Run(gap), &[]));
        Row { openings: self.plan.list(&[Opening::Gap(gap)]), ..self.emit(Operator::Opaque(gap), inputs, &[run]) }
    }

    /// The values of `row` for a reader that goes by position.
    pub fn by_position(&mut self, row: Row<'a>) -> Vec<ExprId> {
        let value = |column: &Attribute| match (row.doubt, self.plan[column.expr].op) {
            (None, _) | (_, Op::Run(_)) => column.expr,
            (Some(gap), _) => self.plan.expr(Op::Inferred(gap), &[column.expr]),
        };
        row.attributes.iter().map(value).collect()
    }

    /// Distrusts every id bound since the current operator's inputs began.
    ///
    /// A union keeps the ids of its first input. Where it does not show which, they may mean more than they did.
    pub fn distrust_ids(&mut self, gap: &'a Gap<'a>) {
        for binding in self.bindings.values_mut().filter(|binding| binding.expr.index() >= self.first_expr) {
            if !matches!(self.plan[binding.expr], Expr { op: Op::Unknown(_), .. }) {
                binding.expr = self.plan.expr(Op::Unknown(gap), &[binding.expr]);
            }
        }
    }

    /// The column for an id that nothing printed defines. `None` if nothing could, so that it must be a literal.
    pub fn undefined(&mut self, printed: Printed<'a>) -> Option<ExprId> {
        let openings = std::mem::take(&mut self.openings);
        let range =
            openings.iter().find_map(|opening| if let Opening::Range(value) = opening { Some(*value) } else { None });
        let expr = range.filter(|_| printed.name == "id").or_else(|| self.column_of_cut_scan(printed, &openings));
        let expr = expr.or_else(|| self.hidden_result(printed, &openings));
        let expr = expr.or_else(|| {
            let gap =
                openings.iter().find_map(|opening| if let Opening::Gap(gap) = opening { Some(*gap) } else { None });
            let gap = gap.or_else(|| openings.first().and(self.omission(Omitted::Rest)))?;
            let unknown = self.plan.expr(Op::Unknown(gap), &[]);
            Some(self.plan.column(printed.name, unknown))
        });
        self.openings = openings;
        self.bind_all(&[Attribute::new(printed, expr?)]);
        expr
    }

    /// The column that `printed`, which is surely an attribute, refers to.
    pub fn reference(&mut self, printed: Printed<'a>) -> Attribute<'a> {
        let bound = printed.id.and_then(|id| self.use_binding(id));
        let expr = bound.map(|binding| binding.expr).or_else(|| self.undefined(printed)).unwrap_or_else(|| {
            self.plan.unknown(GapCode::UnresolvedColumn, &format!("nothing in the plan defines {}", printed.name))
        });
        Attribute::new(printed, expr)
    }

    /// Whether `text` has an id that is as high as those of this plan's columns. A lower one must be a literal's.
    pub fn may_hold_column(&self, text: &str) -> bool {
        let mut ids = memchr::memchr_iter(b'#', text.as_bytes()).filter_map(|at| id(&text[at..]).ok());
        ids.any(|(_, id)| id.is_some_and(|id| id >= self.lowest_id.unwrap_or_default()))
    }

    /// What `id` stands for, noting that an operator uses it.
    pub fn use_binding(&mut self, id: u64) -> Option<Binding<'a>> {
        self.hidden.note_use(id);
        self.bindings.get(&id).copied()
    }

    /// The columns that a printed list of attributes refers to.
    pub fn references(&mut self, list: &List<Printed<'a>>) -> List<Attribute<'a>> {
        let items: Vec<_> = list.items.iter().map(|&printed| self.reference(printed)).collect();
        self.hidden.note_order(&items);
        List { items, omitted: list.omitted }
    }
}
