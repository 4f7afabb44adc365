//! The edges on which reasonable tools differ.

use super::names::fold;
use super::report::Convention;
use crate::lineage::{Column, IndirectRole, Output, Role, Source, TransformType};
use crate::plan::WriteMode;

/// Why a tool may leave `source` out of `column`.
pub(super) fn may_be_omitted(source: &Source, column: &Column, output: &Output) -> Option<Convention> {
    match source.role {
        Role::Conditional => Some(Convention::Condition),
        Role::Window => Some(Convention::WindowKey),
        _ if is_grouping_argument(source, column) => Some(Convention::Indirect),
        _ => is_kept_value(&source.source_table, &fold(&source.source_column), column, output)
            .then_some(Convention::KeptValue),
    }
}

/// Why a tool may list `table.name` under `column`, which does not come from it. `is_everywhere` says that it lists
/// it under every column.
pub(super) fn may_be_added(
    table: &str,
    name: &str,
    column: &Column,
    output: &Output,
    is_everywhere: bool,
) -> Option<Convention> {
    let is_it = |other_table: &str, other: &str| other_table == table && fold(other) == name;
    let feeds =
        |column: &Column| column.source_columns.iter().any(|source| is_it(&source.source_table, &source.source_column));
    let mut conditions = output.indirect.iter().filter(|it| is_it(&it.source_table, &it.source_column)).peekable();
    let expression = column.transform_expr.to_lowercase();
    if conditions.peek().is_some() {
        // The arguments of `grouping()`, the inside of `EXISTS`, and the columns whose names `UNPIVOT` gives.
        let reads_row_shape = ["grouping", "exists", "$e"].iter().any(|word| expression.contains(word))
            || (column.source_columns.is_empty()
                && expression.contains("union")
                && conditions.clone().any(|it| it.condition.contains("UNION")));
        // The other side of `INTERSECT` or `EXCEPT`.
        let gives_nothing =
            !output.columns.iter().flat_map(|column| &column.source_columns).any(|source| source.source_table == table);
        let is_compared = conditions.any(|it| {
            it.role == IndirectRole::Join
                && column.source_columns.iter().any(|source| it.condition.contains(&source.expression))
        });
        if is_everywhere || reads_row_shape || (gives_nothing && is_compared) {
            return Some(Convention::Indirect);
        }
    }
    let is_generated = |column: &Column| column.transform_type == TransformType::Generator;
    if name == "*" || expression.contains("count(*)") || expression.contains("count(1)") {
        Some(Convention::RowCount)
    } else if is_generated(column)
        && expression.contains("stack(")
        && output.columns.iter().any(|other| is_generated(other) && feeds(other))
    {
        Some(Convention::GeneratorArgument)
    } else {
        is_kept_value(table, name, column, output).then_some(Convention::KeptValue)
    }
}

fn is_grouping_argument(source: &Source, column: &Column) -> bool {
    let expression = column.transform_expr.to_lowercase();
    let calls = ["grouping(", "grouping_id("].into_iter().flat_map(|name| expression.split(name).skip(1));
    calls.filter_map(|call| call.split(')').next()).any(|arguments| arguments.contains(&fold(&source.source_column)))
}

/// Whether the claim lists `table.name` under every column because it shapes the rows. A tool that does so with one
/// key of a grouping or an order does so with all.
pub(super) fn is_listed_as_indirect(
    table: &str,
    name: &str,
    output: &Output,
    is_everywhere: impl Fn(&str, &str) -> bool,
) -> bool {
    let with_role = |role| output.indirect.iter().filter(move |it| it.role == role);
    let mut own = output.indirect.iter().filter(|it| it.source_table == table && fold(&it.source_column) == name);
    is_everywhere(table, name)
        && own.any(|it| {
            matches!(it.role, IndirectRole::Filter | IndirectRole::Join)
                || with_role(it.role).all(|key| is_everywhere(&key.source_table, &fold(&key.source_column)))
        })
}

fn is_kept_value(table: &str, name: &str, column: &Column, output: &Output) -> bool {
    matches!(output.mode, Some(WriteMode::Update | WriteMode::Merge))
        && output.table.as_deref() == Some(table)
        && column.target_column.as_deref().is_some_and(|own| fold(own) == name)
}
