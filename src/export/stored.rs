//! What the exporters read from the store.

use rustc_hash::FxHashMap;

use super::inputs;
use crate::Error;
use crate::catalog::{self, Catalog};
use crate::graph::{Bounds, Direction, Reach, Relation, Statement, Step, Subject, Table, View};

/// Visits each statement of `view`, with the columns and types of its tables.
pub fn each_statement(
    view: &View,
    mut visit: impl FnMut(Statement, &Catalog) -> Result<(), Error>,
) -> Result<(), Error> {
    let tables: FxHashMap<_, _> = view.tables()?.into_iter().map(|table| (table.name.clone(), table)).collect();
    view.each_statement(|statement| {
        let mut catalog = Catalog::default();
        let read = inputs(&statement.record).into_iter().filter_map(|name| tables.get(name));
        for table in read.chain([&statement.target]) {
            let columns = view.describe(table)?.columns.into_iter().map(|field| catalog::Column {
                name: field.name,
                data_type: field.data_type,
                ..catalog::Column::default()
            });
            catalog.insert(catalog::Table {
                name: table.name.to_string(),
                columns: columns.collect(),
                temporary: view.private_to(table)?.contains(&statement.job),
                ..catalog::Table::default()
            });
        }
        visit(statement, &catalog)
    })
}

/// What `impact` finds one statement away from each of the `columns` of `table`, past any temporary tables: the
/// column that it started from, and the step. Only a namesake is reached from the table as a whole.
pub(crate) fn first_steps(view: &View, table: &Table, columns: &[&str]) -> Result<Vec<(Option<String>, Step)>, Error> {
    let from = |start: Subject| {
        let steps = view.walk(&start, Direction::Downstream, Bounds { depth: Some(1), ..Bounds::default() })?.steps;
        let mut starts: Vec<Option<String>> = Vec::new();
        for step in &steps {
            starts.push(step.parent.map_or_else(|| step.column.clone(), |parent| starts[parent].clone()));
        }
        Ok::<Vec<_>, Error>(starts.into_iter().zip(steps).filter(|(_, step)| step.parent.is_some()).collect())
    };
    let mut steps = from(Subject::Table { table: table.clone() })?;
    // One walk from all columns follows a doubt or a temporary table only from the first column that meets it.
    let needs_own_walks = steps.iter().any(|(_, step)| step.temporary || step.reach == Reach::Possible);
    let is_namesake = |step: &Step| step.hop.as_ref().is_some_and(|hop| hop.role == Relation::Namesake);
    steps.retain(|(start, step)| if start.is_some() { !needs_own_walks } else { is_namesake(step) });
    for column in columns.iter().filter(|_| needs_own_walks) {
        steps.extend(from(Subject::Column { table: table.clone(), column: (*column).to_owned() })?);
    }
    steps.retain(|(_, step)| !step.temporary);
    Ok(steps)
}
