//! Adds what one execution did to the record of another.

use crate::lineage::{Column, Input, Output, Record};

/// Whether every column that `record` reads is one that `other` reads too.
pub(super) fn reads_no_more(record: &Record, other: &Record) -> bool {
    record.inputs.iter().all(|input| {
        let same = other.inputs.iter().find(|known| known.table == input.table);
        same.is_some_and(|same| input.read_columns.iter().all(|name| has(&same.read_columns, name)))
    })
}

pub(super) fn add_inputs(record: &mut Record, inputs: Vec<Input>) {
    for input in inputs {
        let Some(known) = record.inputs.iter_mut().find(|known| known.table.eq_ignore_ascii_case(&input.table)) else {
            record.inputs.push(input);
            continue;
        };
        known.read_at_runtime |= input.read_at_runtime;
        known.dataset = known.dataset.take().or(input.dataset);
        known.pruned_columns = known.pruned_columns.take().filter(|_| input.pruned_columns.is_some());
        for name in input.read_columns {
            known
                .pruned_columns
                .iter_mut()
                .for_each(|pruned| pruned.retain(|other| !other.eq_ignore_ascii_case(&name)));
            if !has(&known.read_columns, &name) {
                known.read_columns.push(name);
            }
        }
    }
}

/// Whether both write, or return, the same columns to the same place.
pub(super) fn has_same_outputs(record: &Record, other: &Record) -> bool {
    fn shape(output: &Output) -> (&Option<String>, Vec<&Option<String>>) {
        (&output.table, output.columns.iter().map(|column| &column.target_column).collect())
    }
    let kinds = |record: &Record| record.outputs.iter().map(|output| output.kind).collect::<Vec<_>>();
    kinds(record) == kinds(other) && record.outputs.iter().map(shape).eq(other.outputs.iter().map(shape))
}

/// Adds a micro-batch with the same outputs. A source that had no new rows is missing from a batch's plan, so the
/// stream's lineage is the union, and a column is as complete as in the batch that shows the most of it.
pub(super) fn add_batch(record: &mut Record, batch: Record) {
    let reads_more = batch.inputs.len() > record.inputs.len();
    let reads_as_much = batch.inputs.len() >= record.inputs.len();
    for (output, other) in record.outputs.iter_mut().zip(batch.outputs) {
        for (column, mut other) in output.columns.iter_mut().zip(other.columns) {
            if reads_more || (reads_as_much && other.is_complete() && !column.is_complete()) {
                std::mem::swap(column, &mut other);
            }
            add_sources(column, other);
        }
        for indirect in other.indirect {
            let key = |it: &crate::lineage::Indirect| (it.role, it.source_table.clone(), it.source_column.clone());
            if !output.indirect.iter().any(|known| key(known) == key(&indirect)) {
                output.indirect.push(indirect);
            }
        }
        // A value that differs between batches is no static partition of the stream.
        output.partitions.retain(|name, value| other.partitions.get(name) == Some(value));
        if reads_more {
            output.gaps = other.gaps;
        }
    }
    add_inputs(record, batch.inputs);
}

fn add_sources(column: &mut Column, other: Column) {
    let is_new = |source: &_| !column.source_columns.iter().any(|known| known.is_same_column(source));
    let new: Vec<_> = other.source_columns.into_iter().filter(is_new).collect();
    if !new.is_empty() && other.status != column.status && column.gaps.is_empty() {
        (column.status, column.gaps) = (other.status, other.gaps);
    }
    column.source_columns.extend(new);
}

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|other| other.eq_ignore_ascii_case(name))
}
