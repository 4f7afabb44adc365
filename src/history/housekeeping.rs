//! Executions that Spark and its table formats run for themselves, told apart before their plans are parsed.

use super::execution::Execution;
use super::plan_info::scans_rdd;
use crate::spark::InfoNode;

/// Commands that read or rewrite a table to look after it, and move no data between tables.
const MAINTENANCE: [&str; 9] =
    ["Call", "Analyze", "Describe", "Show", "Optimize", "Vacuum", "Repair", "Refresh", "Uncache"];
/// Commands that change what a table's name stands for.
const DEFINITIONS: [&str; 6] = ["Alter", "Drop", "Rename", "ReplaceTable", "CreateTable", "CreateDataSourceTable"];
/// Operators that only shape rows for printing.
const DISPLAY: [&str; 6] =
    ["CollectLimit", "GlobalLimit", "LocalLimit", "WholeStageCodegen", "InputAdapter", "Project"];

/// Whether the execution has no lineage of its own.
pub(super) fn is_housekeeping(execution: &Execution) -> bool {
    let leaves = execution.leaves();
    let is_query = !execution.nodes.iter().any(writes);
    let reads_only = |kind: fn(&InfoNode) -> bool| {
        is_query && leaves.clone().any(kind) && leaves.clone().all(|leaf| kind(leaf) || !may_read_a_table(leaf))
    };
    execution.plan.trim().is_empty()
        || reads_only(|leaf| leaf.name.starts_with("CommandResult"))
        || reads_only(is_delta_log)
        || (is_query && !leaves.clone().any(may_read_a_table) && serves_a_connector(execution))
        || compacts_files(execution)
        || shows_local_rows(execution)
        || (is_query && infers_schema(execution))
}

/// Whether nothing that runs inside the execution is lineage either.
pub(super) fn is_maintenance(execution: &Execution) -> bool {
    execution.is_bare_command() && MAINTENANCE.iter().any(|command| execution.top().starts_with(command))
}

/// Whether the tables that its plan names may have other columns or another location afterwards.
pub(super) fn changes_definitions(execution: &Execution) -> bool {
    execution.is_bare_command() && DEFINITIONS.iter().any(|command| execution.top().contains(command))
}

fn writes(node: &InfoNode) -> bool {
    let class = node.name.split(' ').next().unwrap_or_default();
    ["Execute", "Append", "Overwrite", "Write", "Replace", "AsSelect"].iter().any(|word| class.contains(word))
}

fn may_read_a_table(leaf: &InfoNode) -> bool {
    !scans_rdd(&leaf.name) && !matches!(leaf.name.as_str(), "LocalTableScan" | "Scan OneRowRelation")
}

fn is_delta_log(leaf: &InfoNode) -> bool {
    let location = leaf.location.as_deref().unwrap_or(&leaf.text);
    let holds_actions =
        leaf.name.contains("RDD Delta ") || ["[txn#", ",metaData#"].iter().all(|it| leaf.text.contains(it));
    holds_actions || location.contains("/_delta_log") || location.contains("DeltaLogFileIndex")
}

/// A stream from Delta numbers the table's files, and Spark 4 logs how a scan of Kafka makes its RDD.
fn serves_a_connector(execution: &Execution) -> bool {
    ["partitionValues", "dataChange"].iter().all(|field| execution.plan.contains(field))
        || (execution.top() == "DeserializeToObject" && execution.plan.contains("ExistingRDD kafka"))
}

/// From Spark 4, what Iceberg's `rewrite_data_files` runs has no `Call` above it.
fn compacts_files(execution: &Execution) -> bool {
    execution.description.starts_with("Rewriting ") && execution.description.contains(" file group ")
}

/// `show()` on a command's result. Where the optimiser emptied a real query, the scan says `<empty>` and has columns.
fn shows_local_rows(execution: &Execution) -> bool {
    let Some((leaf, above)) = execution.nodes.split_last() else { return false };
    leaf.name == "LocalTableScan"
        && !leaf.text.contains("<empty>, [")
        && above.iter().all(|node| DISPLAY.iter().any(|name| node.name.starts_with(name)))
}

/// To name the columns of CSV or JSON, `spark.read` first scans the files as text.
fn infers_schema(execution: &Execution) -> bool {
    let has = |text| execution.nodes.iter().any(|node| node.text.contains(text));
    let call = execution.description.split_once(" at ").map(|(method, _)| method);
    // Under a job description, only the search for the first line that is not blank gives it away.
    let takes_header =
        execution.nodes.first().is_some_and(|top| top.text == "CollectLimit 1") && has("length(trim(value#");
    has("Scan text") && (takes_header || matches!(call, Some("csv" | "json" | "xml" | "load")))
}
