//! Just enough of types to tell which columns `s.*` and `explode(m)` give.

use super::{Lowerer, deeper, same};
use crate::catalog::Shape;
use crate::plan::{Expr, ExprId, GapCode, Op, quote_name};

/// How far into an expression a type is looked for. Expressions are DAGs, so a full search could take for ever.
const MAX_TYPE_STEPS: usize = 64;

impl<'a> Lowerer<'a, '_> {
    /// The type of `id` as the catalog spells it. Empty if it is not known.
    pub(super) fn type_of(&self, id: ExprId) -> &'a str {
        self.search_type(id, &mut { MAX_TYPE_STEPS })
    }

    fn search_type(&self, id: ExprId, steps: &mut usize) -> &'a str {
        let id = self.plan.resolve(id);
        if let Some(known) = self.types.get(&id) {
            return known;
        }
        let Some(left) = steps.checked_sub(1) else { return "" };
        *steps = left;
        let Expr { op, args } = self.plan[id];
        let mut arg = |position: usize| args.get(position).map_or("", |&arg| deeper(|| self.search_type(arg, steps)));
        match op {
            Op::Cast(data_type) => data_type,
            Op::OneOf | Op::Subquery(_) | Op::Inferred(_) | Op::Window { .. } | Op::Function("coalesce") => arg(0),
            Op::Field(name) => match Shape::of(arg(0)) {
                Shape::Struct(fields) => fields.iter().find(|field| same(field.0, name)).map_or("", |field| field.1),
                _ => "",
            },
            Op::Index | Op::Function("element_at") => match Shape::of(arg(0)) {
                Shape::Array(element) | Shape::Map(_, element) => element,
                _ => "",
            },
            Op::Struct(names) => {
                let fields =
                    names.iter().enumerate().map(|(position, name)| format!("{}:{}", quote_name(name), arg(position)));
                self.plan.text(&format!("struct<{}>", fields.collect::<Vec<_>>().join(",")))
            }
            Op::Function("array") | Op::Aggregate { name: "collect_list" | "collect_set" | "array_agg", .. } => {
                self.plan.text(&format!("array<{}>", arg(0)))
            }
            Op::Function("split" | "sequence" | "map_keys" | "map_values") => "array<>",
            Op::Function("map" | "str_to_map" | "map_from_arrays" | "map_from_entries" | "map_concat") => "map<,>",
            _ => "",
        }
    }

    /// `parent.name`. The field of a struct that the statement builds is just what was put there.
    pub(super) fn field(&mut self, parent: ExprId, name: &str) -> ExprId {
        if let Expr { op: Op::Struct(names), args } = self.plan[self.plan.resolve(parent)]
            && let Some(position) = names.iter().position(|own| same(own, name))
        {
            return self.named(name, args[position]);
        }
        self.plan.expr(Op::Field(self.plan.text(name)), &[parent])
    }

    /// The columns of `parent.*`.
    pub(super) fn fields_of(&mut self, parent: ExprId) -> Vec<ExprId> {
        let Shape::Struct(fields) = Shape::of(self.type_of(parent)) else {
            let name = self.plan.name(parent).unwrap_or("an expression");
            let run = self.run(GapCode::NeedsSchema, &format!("the fields of {name} are not known"));
            self.opens.insert(run, super::names::Open::Generator(parent));
            return vec![run];
        };
        let mut row = Vec::with_capacity(fields.len());
        for (name, _) in fields {
            let value = self.field(parent, name);
            row.push(self.plan.column(name, value));
        }
        row
    }
}
