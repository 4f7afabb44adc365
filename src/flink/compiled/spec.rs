//! The members of a compiled plan's nodes that lineage needs. Expressions and types stay unparsed until they are used.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::flink::json::Text;

pub(super) type Json<'a> = &'a RawValue;
pub(super) type Positions = Vec<usize>;

#[derive(Deserialize)]
pub(in crate::flink) struct Edge {
    pub source: i64,
    pub target: i64,
}

/// What every node has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Head<'a> {
    pub id: i64,
    /// `stream-exec-calc_1`.
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub output_type: Option<Json<'a>>,
}

/// The members of all kinds of node. Where two kinds have different names for one thing, one is an alias.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Node<'a> {
    pub id: i64,
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub output_type: Option<Json<'a>>,
    /// The node as `EXPLAIN` prints it.
    pub description: Option<Json<'a>>,

    pub scan_table_source: Option<TableUse<'a>>,
    pub dynamic_table_sink: Option<TableUse<'a>>,
    pub tuples: Vec<Vec<Json<'a>>>,
    pub projection: Vec<Json<'a>>,
    #[serde(alias = "nonEquiCondition", alias = "joinCondition")]
    pub condition: Option<Json<'a>>,
    #[serde(alias = "preFilterCondition")]
    pub filter_condition: Option<Json<'a>>,
    pub projects: Vec<Vec<Json<'a>>>,
    pub rowtime_field_index: Option<usize>,

    pub join_spec: Option<Box<Node<'a>>>,
    pub interval_join_spec: Option<Box<Node<'a>>>,
    pub join_type: Option<&'a str>,
    #[serde(alias = "leftJoinKeys")]
    pub left_keys: Positions,
    #[serde(alias = "rightJoinKeys")]
    pub right_keys: Positions,
    pub filter_nulls: Vec<bool>,
    pub window_bounds: Option<IntervalBounds>,
    pub left_time_attribute_index: Option<usize>,
    /// Negative for processing time.
    pub right_time_attribute_index: Option<isize>,
    pub left_windowing: Option<Windowing>,
    pub right_windowing: Option<Windowing>,
    pub join_types: Vec<&'a str>,
    pub join_conditions: Vec<Option<Json<'a>>>,
    pub temporal_table: Option<LookedUp<'a>>,
    pub lookup_keys: IndexMap<usize, Argument<'a>>,
    pub projection_on_temporal_table: Option<Vec<Json<'a>>>,
    pub filter_on_temporal_table: Option<Json<'a>>,
    pub function_call: Option<Json<'a>>,
    pub ml_predict_spec: Option<Prediction<'a>>,

    #[serde(alias = "finalAggGrouping")]
    pub grouping: Positions,
    pub aux_grouping: Positions,
    pub partial_agg_grouping: Option<Positions>,
    #[serde(alias = "partialOriginalAggCalls")]
    pub agg_calls: Vec<AggregateCall<'a>>,
    pub is_merge: bool,
    pub is_final: Option<bool>,
    pub windowing: Option<Windowing>,
    pub window: Option<GroupWindow>,
    pub named_window_properties: Vec<WindowProperty<'a>>,
    pub over_spec: Option<OverSpec<'a>>,

    #[serde(alias = "sortSpec")]
    pub order_by: Option<SortKeys>,
    #[serde(alias = "partitionSpec")]
    pub partition: Option<Keys>,
    pub partition_fields: Positions,
    pub sort_fields: Positions,
    pub rank_type: Option<&'a str>,
    pub rank_range: Option<RankRange>,
    pub rank_start: Option<u64>,
    pub rank_end: Option<u64>,
    #[serde(alias = "partitionKeys")]
    pub unique_keys: Positions,
    pub order_key: Option<usize>,
    pub is_rowtime: bool,
    pub keep_last_row: bool,
    pub match_spec: Option<MatchSpec<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct TableUse<'a> {
    pub table: TableRef<'a>,
    pub abilities: Vec<Ability<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct TableRef<'a> {
    pub identifier: Option<Text<'a>>,
    /// Absent for a temporary table, and with `table.plan.compile.catalog-objects = IDENTIFIER`.
    pub resolved_table: Option<ResolvedTable<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct ResolvedTable<'a> {
    pub schema: Schema<'a>,
    pub partition_keys: Vec<Text<'a>>,
    /// In clear, passwords included. Only the dataset is taken from them.
    pub options: IndexMap<Text<'a>, Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Schema<'a> {
    pub columns: Vec<SchemaColumn<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct SchemaColumn<'a> {
    pub name: Text<'a>,
    /// `METADATA`, `COMPUTED`, or none for a physical column.
    pub kind: Option<&'a str>,
    pub data_type: Option<Json<'a>>,
    pub metadata_key: Option<Text<'a>>,
}

/// Something that was pushed into a source or a sink.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Ability<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub produced_type: Option<Json<'a>>,
    pub projected_fields: Vec<Positions>,
    pub predicates: Vec<Json<'a>>,
    pub partitions: Vec<IndexMap<Text<'a>, Option<Text<'a>>>>,
    pub watermark_expr: Option<Json<'a>>,
    pub metadata_keys: Vec<Text<'a>>,
    pub partition: IndexMap<Text<'a>, Text<'a>>,
    pub overwrite: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct LookedUp<'a> {
    pub lookup_table_source: TableUse<'a>,
    pub output_type: Json<'a>,
}

/// A column of the input, or a literal.
#[derive(Deserialize)]
pub(super) struct Argument<'a> {
    pub index: Option<usize>,
    #[serde(borrow)]
    pub literal: Option<Json<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Prediction<'a> {
    #[serde(borrow)]
    pub features: Vec<Argument<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct IntervalBounds {
    pub left_lower_bound: i64,
    pub left_upper_bound: i64,
    pub left_time_index: usize,
    pub right_time_index: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Windowing {
    pub time_attribute_index: Option<usize>,
    /// Negative in the second phase of an aggregate.
    #[serde(default, deserialize_with = "position")]
    pub window_start: Option<usize>,
    pub window_end: Option<usize>,
}

fn position<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    Ok(Option::<isize>::deserialize(deserializer)?.and_then(|position| position.try_into().ok()))
}

impl Windowing {
    /// The column that holds the time, or the end of the window that it was assigned to.
    pub fn time(&self) -> Option<usize> {
        self.time_attribute_index.or(self.window_end)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GroupWindow {
    pub time_field: TimeField,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TimeField {
    pub field_index: usize,
}

#[derive(Deserialize)]
pub(super) struct WindowProperty<'a> {
    #[serde(borrow)]
    pub property: Tagged<'a>,
}

#[derive(Deserialize)]
pub(super) struct Tagged<'a> {
    pub kind: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct AggregateCall<'a> {
    #[serde(alias = "systemName", alias = "catalogName")]
    pub internal_name: Option<Text<'a>>,
    pub class: Option<Text<'a>>,
    pub arg_list: Positions,
    #[serde(deserialize_with = "position")]
    pub filter_arg: Option<usize>,
    pub distinct: bool,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct OverSpec<'a> {
    pub partition: Keys,
    pub groups: Vec<OverGroup<'a>>,
    pub constants: Vec<Json<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct OverGroup<'a> {
    pub order_by: SortKeys,
    pub agg_calls: Vec<AggregateCall<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Keys {
    pub fields: Positions,
}

#[derive(Deserialize)]
pub(super) struct SortKeys {
    pub fields: Vec<SortKey>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SortKey {
    pub index: usize,
    pub is_ascending: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RankRange {
    pub start: Option<u64>,
    pub end: Option<u64>,
    pub end_index: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct MatchSpec<'a> {
    pub pattern_definitions: IndexMap<String, Json<'a>>,
    pub measures: IndexMap<String, Json<'a>>,
    pub all_rows: bool,
    pub partition: Keys,
    pub order_by: SortKeys,
}
