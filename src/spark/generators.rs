//! Operators that print their new columns apart from what computes them: generators, `Expand`, UDFs and code.

use super::expression::Reader;
use super::lists::Items;
use super::lowering::Lowering;
use super::row::{Attribute, Opening, Row};
use super::syntax::{List, Omitted, Printed, arguments, attributes, from, more_fields, skip_comma};
use crate::plan::{Expr, ExprId, GapCode, Literal, Op, Operator};

/// The lists of attributes among the arguments in `text`.
fn attribute_lists(text: &str) -> impl Iterator<Item = List<Printed<'_>>> {
    let lists =
        arguments(text).filter(|part| part.contains('#')).filter_map(move |part| attributes(from(text, part)).ok());
    lists.map(|(_, list)| list)
}

pub(super) fn last_attributes(text: &str) -> List<Printed<'_>> {
    attribute_lists(text).last().unwrap_or(List { items: Vec::new(), omitted: Omitted::Rest })
}

impl<'a> Lowering<'_, 'a> {
    /// Defines each attribute of `list` as the value that `value` gives for its position.
    pub fn define_all(
        &mut self,
        list: &List<Printed<'a>>,
        mut value: impl FnMut(&mut Self, usize) -> ExprId,
    ) -> List<Attribute<'a>> {
        let define = |(position, &printed)| {
            let value = value(self, position);
            self.define(printed, value)
        };
        List { items: list.items.iter().enumerate().map(define).collect(), omitted: list.omitted }
    }

    /// `Generate explode(tags#3), [kept#1], false, [tag#4]`. A logical one keeps all but some positions.
    pub fn generate(&mut self) -> Row<'a> {
        let input = self.input();
        self.enter(&[input]);
        let (call, rest) = self.expression(self.tree.arguments(self.index));
        let outputs = last_attributes(rest);
        let width = outputs.items.len() + if let Omitted::Count(count) = outputs.omitted { count } else { 0 };
        let generated = self.define_all(&outputs, |lowering, position| lowering.generated(call, position, width));

        let first = arguments(rest).next().filter(|part| part.starts_with('[') && part.len() < rest.len());
        if input.logical {
            let dropped: Vec<usize> =
                first.iter().flat_map(|list| list.split(['[', ',', ' ', ']'])).flat_map(str::parse).collect();
            let kept = input.attributes.iter().enumerate().filter(|(position, _)| !dropped.contains(position));
            let kept: Vec<_> = kept.map(|(_, column)| *column).collect();
            return self.emit_with(Operator::Generate, Row { attributes: self.plan.list(&kept), ..input }, generated);
        }
        let mut kept = match first.and_then(|list| attributes(list).ok()) {
            Some((_, listed)) => self.references(&listed),
            None => List { items: Vec::new(), omitted: Omitted::Nothing },
        };
        let cut = self.pad(&mut kept).map(Opening::Gap);
        let openings = self.plan.list(&cut.map_or(Vec::new(), |cut| [input.openings, &[cut]].concat()));
        let kept = Row { attributes: self.plan.list(&kept.items), openings, doubt: None, ..input };
        self.emit_with(Operator::Generate, kept, generated)
    }

    /// Output `position` of the `width` that the generator `call` has.
    fn generated(&mut self, call: ExprId, position: usize, width: usize) -> ExprId {
        match self.plan[call] {
            // `stack(rows, …)` deals its arguments out, row by row.
            Expr { op: op @ Op::Generator("stack"), args: [_, values @ ..] } => {
                let own: Vec<_> = values.iter().skip(position).step_by(width).copied().collect();
                self.plan.expr(op, &own)
            }
            // How `EXCEPT ALL` and `INTERSECT ALL` repeat their rows.
            Expr { op: Op::Generator("replicaterows"), args: [_, values @ ..] } if position < values.len() => {
                values[position]
            }
            Expr { op: Op::Function(name), args } => self.plan.expr(Op::Generator(name), args),
            _ => call,
        }
    }

    /// `Expand [[a#1, null, 1], [null, b#2, 2]], [a#3, b#4, gid#5]`, for grouping sets, distinct aggregates and `UNPIVOT`.
    pub fn expand(&mut self) -> Row<'a> {
        let input = self.input();
        self.enter(&[input]);
        let text = self.tree.arguments(self.index);
        let mut reader = Reader::new(self, text);
        let mut rest = text.get(1..).unwrap_or_default();
        let (mut projections, mut omitted) = (Vec::new(), Omitted::Nothing);
        while !rest.is_empty() && !rest.starts_with(']') && omitted == Omitted::Nothing {
            if let Ok((after, count)) = more_fields(rest) {
                (rest, omitted) = (after, Omitted::Count(count));
                continue;
            }
            let (projection, after) = reader.list(rest, Items::Plain);
            omitted = if projection.omitted == Omitted::Rest { Omitted::Rest } else { omitted };
            projections.push(projection);
            rest = after;
        }
        let outputs = last_attributes(skip_comma(rest.trim_start_matches(']')));
        let columns = self.define_all(&outputs, |lowering, position| {
            let name = outputs.items[position].name;
            if lowering.plan.vocabulary().lists("grouping-columns", name) {
                return lowering.plan.expr(Op::Variable("grouping_id()"), &[]);
            }
            lowering.expanded(&projections, position, omitted)
        });
        self.emit_list(Operator::Project, &[input], columns)
    }

    fn expanded(&mut self, projections: &[List<Attribute<'a>>], position: usize, mut omitted: Omitted) -> ExprId {
        let mut values = Vec::new();
        for projection in projections {
            match projection.items.get(position).map(|item| item.expr) {
                Some(value) if self.plan[value].op == Op::Literal(Literal::Null) || values.contains(&value) => {}
                Some(value) => values.push(value),
                None => {
                    omitted = if projection.omitted == Omitted::Nothing { Omitted::Rest } else { projection.omitted }
                }
            }
        }
        match (self.omission(omitted), &values[..]) {
            (Some(gap), _) => self.plan.expr(Op::Unknown(gap), &values),
            (None, []) => self.plan.literal(Literal::Null),
            (None, &[only]) => only,
            (None, _) => self.plan.expr(Op::OneOf, &values),
        }
    }

    /// `BatchEvalPython [<lambda>(a#1)#2], [pythonUDF0#3]`.
    pub fn python(&mut self) -> Row<'a> {
        let input = self.input();
        self.enter(&[input]);
        let (calls, rest) = self.values(self.tree.arguments(self.index), Items::Plain);
        let outputs = attribute_lists(rest).next().unwrap_or(List { items: Vec::new(), omitted: Omitted::Rest });
        let results = self.define_all(&outputs, |lowering, position| match calls.get(position) {
            Some(&call) => call,
            None => lowering.plan.unknown(GapCode::Truncated, "a Python function is not printed"),
        });
        self.emit_with(Operator::Project, input, results)
    }

    /// `ScriptTransformation [in#1], cat, [out#2], ScriptInputOutputSchema(…)`. From 3.2 its input is its child's row.
    pub fn script(&mut self) -> Row<'a> {
        let input = self.input();
        self.enter(&[input]);
        let text = self.tree.arguments(self.index);
        let (fed, rest) =
            if text.starts_with('[') { self.values(text, Items::Plain) } else { (self.by_position(input), text) };
        let value = self.plan.expr(Op::Script, &fed);
        // The command may hold anything, so the outputs are found from the end.
        let before_schema = rest.rfind("Schema(").map_or(rest, |at| &rest[..at]);
        let outputs = last_attributes(before_schema.rfind(", [").map_or("", |at| &before_schema[at + 2..]));
        let columns = self.define_all(&outputs, |_, _| value);
        self.emit_list(Operator::Generate, &[input], columns)
    }

    /// `MapInPandas f(a#1), [a#2, b#3]` or `SerializeFromObject [… AS a#2]`. Equal names prove nothing across code.
    pub fn code(&mut self) -> Row<'a> {
        let inputs = self.inputs(1);
        let gap = self.plan.gap(GapCode::OpaqueCode, &format!("the rows pass through the code of {}", self.label));
        self.distrust_ids(gap);
        let text = self.tree.arguments(self.index);
        let Some(list) = arguments(text).filter(|part| part.starts_with('[') && part.contains('#')).last() else {
            return self.emit_unknown(gap, &inputs);
        };
        let items = arguments(list[1..].strip_suffix(']').unwrap_or(&list[1..]));
        let mut outputs = List { items: Vec::new(), omitted: Omitted::Nothing };
        for item in items {
            match (more_fields(item), super::syntax::attribute(item.rsplit(" AS ").next().unwrap_or(item))) {
                (Ok((_, count)), _) => outputs.omitted = Omitted::Count(count),
                (_, Ok((_, printed))) => outputs.items.push(printed),
                _ => outputs.omitted = Omitted::Rest,
            }
        }
        let unknown = self.plan.expr(Op::Unknown(gap), &[]);
        let columns = self.define_all(&outputs, |_, _| unknown);
        let row = self.emit_list(Operator::Opaque(gap), &inputs, columns);
        Row { openings: self.plan.list(&[Opening::Gap(gap)]), ..row }
    }
}
