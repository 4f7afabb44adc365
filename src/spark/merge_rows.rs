//! `MergeRows`, which applies the clauses of a `MERGE` to the join of its target and source (Spark 3.5 and later).
//!
//! ```text
//! Arguments: isnotnull(__row_from_source#8), isnotnull(__row_from_target#7),
//!   [discard(cancelled#6), keep(true, id#1, (amt#2 + amt#4))], [keep(true, id#3, fee#5)], true, [id#9, amt#10]
//! ```
//!
//! Only formatted plans have the instructions. From Spark 4.1, `keep` has a word such as `Insert` before its condition.

use super::expression::Reader;
use super::generators::last_attributes;
use super::lists::Items;
use super::lowering::Lowering;
use super::row::{Attribute, Row};
use super::syntax::{List, Omitted, skip_comma};
use crate::plan::{ExprId, Gap, GapCode, Literal, Op, Operator};

const INSTRUCTIONS: [&str; 3] = ["keep(", "discard(", "split("];
const CONTEXTS: [&str; 4] = ["Copy", "Delete", "Insert", "Update"];
/// The value of `__row_operation` in a row that only says which stored row to remove.
const DELETE_OPERATION: Literal = Literal::Number("1");

/// What the instructions say.
#[derive(Default)]
struct Clauses<'a> {
    conditions: Vec<ExprId>,
    /// Each row that may come out, as far as it is printed.
    rows: Vec<Vec<ExprId>>,
    /// Why a row may be missing.
    doubt: Option<&'a Gap<'a>>,
}

impl<'a> Lowering<'_, 'a> {
    pub fn merge_rows(&mut self) -> Row<'a> {
        let mut input = self.input();
        self.enter(&[input]);
        let text = self.tree.arguments(self.index);
        let outputs = last_attributes(text.rfind(", [").map_or(text, |at| &text[at + 2..]));
        let width = outputs.items.len() + if let Omitted::Count(count) = outputs.omitted { count } else { 0 };
        let mut clauses = self.read_instructions(text, width);
        if outputs.items.first().is_some_and(|first| first.name == "__row_operation") {
            clauses.rows.retain(|row| row.first().is_none_or(|&it| self.plan[it].op != Op::Literal(DELETE_OPERATION)));
        }
        input = self.filter_by_clauses(input, &clauses.conditions);
        let remedy = self.plan.vocabulary().remedy("wide-merge");
        let cut =
            self.plan.gap_with_remedy(GapCode::Truncated, "a clause of the MERGE omits its later columns", remedy);
        let columns = self.define_all(&outputs, |lowering, position| {
            let values: Vec<_> = clauses.rows.iter().filter_map(|row| row.get(position)).copied().collect();
            lowering.one_of_clauses(&values, clauses.doubt.or((values.len() < clauses.rows.len()).then_some(cut)))
        });
        self.emit_list(clauses.doubt.map_or(Operator::Project, Operator::Opaque), &[input], columns)
    }

    fn read_instructions(&mut self, text: &'a str, width: usize) -> Clauses<'a> {
        let mut clauses = Clauses::default();
        let Some(start) = INSTRUCTIONS.iter().filter_map(|word| text.find(&format!("[{word}"))).min() else {
            let message = format!("{} does not print the clauses of its MERGE", self.label);
            let remedy = self.plan.vocabulary().remedy("merge-clauses");
            clauses.doubt = Some(self.plan.gap_with_remedy(GapCode::HiddenExpression, &message, remedy));
            return clauses;
        };
        let mut reader = Reader::new(self, text);
        let mut rest = &text[start + 1..];
        let mut is_read = true;
        while let Some(&word) = INSTRUCTIONS.iter().find(|word| rest.starts_with(**word)) {
            let (mut arguments, after) = reader.list(rest, Items::Plain);
            let first = arguments.items.first().map(|first| reader.lowering.plan[first.expr].op);
            if matches!(first, Some(Op::Literal(Literal::Text(context))) if CONTEXTS.contains(&context)) {
                arguments.items.remove(0);
            }
            is_read &= clauses.add(word, &arguments, width);
            rest = skip_comma(after.trim_start_matches(']')).trim_start_matches('[');
        }
        if !is_read || !(rest.starts_with("true, [") || rest.starts_with("false, [")) {
            clauses.doubt = Some(self.plan.gap(GapCode::UnreadExpression, "a clause of the MERGE cannot be read"));
        }
        clauses
    }

    /// The conditions of `WHEN … AND` decide which rows change.
    pub fn filter_by_clauses(&mut self, mut row: Row<'a>, conditions: &[ExprId]) -> Row<'a> {
        for &condition in conditions {
            if !matches!(self.plan[condition].op, Op::Literal(_)) {
                row = self.emit_over(Operator::Filter(condition), row);
            }
        }
        row
    }

    /// The value of a column to which the clauses give `values`, and with `doubt` perhaps others.
    pub fn one_of_clauses(&mut self, values: &[ExprId], doubt: Option<&'a Gap<'a>>) -> ExprId {
        let value = if values.is_empty() { None } else { Some(self.plan.expr(Op::OneOf, values)) };
        match (doubt, value) {
            (Some(gap), _) => self.plan.expr(Op::Unknown(gap), value.as_slice()),
            (None, Some(value)) => value,
            (None, None) => self.plan.literal(Literal::Null),
        }
    }
}

impl<'a> Clauses<'a> {
    /// Adds an instruction, unless its arguments do not make whole rows, as when a literal holds a comma.
    fn add(&mut self, word: &str, arguments: &List<Attribute<'a>>, width: usize) -> bool {
        let Some((condition, values)) = arguments.items.split_first() else { return false };
        self.conditions.push(condition.expr);
        let rows = [("discard(", 0), ("keep(", 1), ("split(", 2)].iter().find(|it| it.0 == word).map_or(0, |it| it.1);
        let omitted = if let Omitted::Count(count) = arguments.omitted { count } else { 0 };
        if values.len() + omitted != rows * width || arguments.omitted == Omitted::Rest {
            return false;
        }
        let row = |number: usize| values.iter().skip(number * width).take(width).map(|value| value.expr).collect();
        self.rows.extend((0..rows).map(row));
        true
    }
}
