//! Verdicts on edges between tables.

use indexmap::IndexSet;

use super::report::{Edge, Report, Verdict};
use super::witness::Witness;
use super::{Case, Tables};
use crate::lineage::{Column, Output};

pub(super) fn judge(case: &Case, report: &mut Report) {
    let claimed: IndexSet<_> = case.claims.iter().flat_map(|claim| &claim.inputs).collect();
    if claimed.is_empty() {
        return;
    }
    let first = &case.witnesses[0];
    let mut add = |verdict, table: &str, witness: &Witness| {
        report.edges.push(Edge {
            verdict,
            target_table: first.output().table.clone(),
            target_column: None,
            source_table: table.to_owned(),
            source_column: None,
            convention: None,
            reason: None,
            plan: (verdict != Verdict::Confirmed).then(|| witness.proof(None)),
        });
    };
    let inputs = || case.witnesses.iter().flat_map(|witness| &witness.record.inputs);
    let is_whole = |output: &Output| output.gaps.is_empty() && output.columns.iter().all(Column::is_complete);
    let all_whole = case.witnesses.iter().all(|witness| is_whole(witness.output()));
    let mut views = Tables::new(None);
    let sources =
        case.witnesses.iter().flat_map(|witness| &witness.output().columns).flat_map(|column| &column.source_columns);
    sources.clone().flat_map(|source| &source.via).for_each(|view| views.add(view, view));

    let mut covered: IndexSet<String> = IndexSet::new();
    let mut may_hide_tables = false;
    for dataset in claimed {
        if let Some(table) = case.sources.find(dataset) {
            let runs = inputs().any(|input| input.table == table && input.read_at_runtime);
            if covered.insert(table.to_owned()) {
                add(if runs { Verdict::Confirmed } else { Verdict::Folded }, table, first);
            }
        } else if let Some(view) = (case.views)(dataset) {
            let beneath: Vec<_> = view
                .inputs
                .iter()
                .filter_map(|input| case.sources.find(&super::Dataset::named(&input.table)))
                .collect();
            let is_read = !beneath.is_empty() || view.inputs.is_empty();
            add(
                if is_read {
                    Verdict::Confirmed
                } else if all_whole {
                    Verdict::Unsupported
                } else {
                    Verdict::Unverifiable
                },
                dataset.name(),
                first,
            );
            covered.extend(beneath.into_iter().map(str::to_owned));
        } else if let Some(view) = views.find(dataset) {
            may_hide_tables = true;
            add(Verdict::Confirmed, view, first);
        } else {
            add(if all_whole { Verdict::Unsupported } else { Verdict::Unverifiable }, dataset.name(), first);
        }
    }
    for witness in case.witnesses.iter().filter(|_| !may_hide_tables) {
        let output = witness.output();
        let feeds = |table: &str| {
            output.columns.iter().flat_map(|column| &column.source_columns).any(|source| source.source_table == table)
                || output.indirect.iter().any(|indirect| indirect.source_table == table)
        };
        // A tool that watches what runs does not see an erased table, and few list the target of an update.
        let expected = witness.record.inputs.iter().filter(|input| {
            input.read_at_runtime
                && Some(&input.table) != output.table.as_ref()
                && (witness.record.outputs.len() == 1 || feeds(&input.table))
        });
        for input in expected.filter(|input| covered.insert(input.table.clone())) {
            add(if is_whole(output) { Verdict::Missing } else { Verdict::Unverifiable }, &input.table, witness);
        }
    }
}
