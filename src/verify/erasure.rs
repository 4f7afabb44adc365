//! Which edges of a statement's text an optimiser is able to remove.

use crate::lineage::{Column, Input, Output, Record, Role, Source, TransformType};

/// What an expression must hold for part of it to be dead: a choice, a null, a truth value, a count, a union or a
/// container that is built and taken apart.
const ERASERS: [&str; 16] = [
    "case", "coalesce", "nvl2", "nullif", "decode", "elt", "null", "and", "or", "true", "false", "count", "union",
    "struct", "array", "map",
];

/// Whether an optimiser can have erased `source` from `column` of the statement `written`, given the inputs of its
/// plan. In `a + b` it cannot, so a plan without `b` is the plan of another statement.
pub fn could_be_erased(source: &Source, column: &Column, written: &Output, planned_inputs: &[Input]) -> bool {
    let is_scanned = planned_inputs.iter().any(|input| input.read_at_runtime && input.table == source.source_table);
    // A condition can pin it to a literal or to another column.
    let is_in_condition = written
        .indirect
        .iter()
        .any(|it| it.source_table == source.source_table && it.source_column == source.source_column);
    let mut words = column.transform_expr.split(|c: char| !c.is_alphanumeric() && c != '_');
    !is_scanned
        || is_in_condition
        || matches!(source.role, Role::Conditional | Role::Window)
        || matches!(column.transform_type, TransformType::Conditional | TransformType::Generator)
        || column.transform_expr.ends_with('…')
        || words.any(|word| ERASERS.iter().any(|eraser| eraser.eq_ignore_ascii_case(word)))
}

/// `written` with only the edges that an optimiser can have erased on the way to `planned`.
pub fn only_erasable(mut written: Record, planned: &Record) -> Record {
    for output in &mut written.outputs {
        let whole = output.clone();
        for (column, original) in output.columns.iter_mut().zip(&whole.columns) {
            column.source_columns.retain(|source| could_be_erased(source, original, &whole, &planned.inputs));
            // It no longer holds all that the SQL has.
            column.status = crate::lineage::Status::Partial;
        }
    }
    written
}
