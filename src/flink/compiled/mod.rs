//! Lowers the JSON of `COMPILE PLAN`, whose nodes refer to columns by position.

mod aggregates;
mod joins;
mod rex;
mod spec;
mod tables;
mod types;

use rustc_hash::FxHashMap;

pub(super) use spec::Edge;

use super::Kind;
use super::build::{Builder, Ranking};
use super::json::Unparsed;
use super::order::inputs_first;
use crate::Error;
use crate::plan::{ExprId, GapCode, Literal, NodeId, Op, Operator, Unary};
use spec::{Head, Node, Positions, SortKeys};
use types::RowType;

/// A node being lowered.
struct Lowering<'l, 'a> {
    builder: &'l mut Builder<'a>,
    node: &'l Node<'a>,
    label: &'a str,
    /// The names of the node's output.
    names: &'l [&'a str],
}

pub(super) fn lower<'a>(builder: &mut Builder<'a>, unparsed: &[Unparsed<'a>], edges: &[Edge]) -> Result<(), Error> {
    // A node whose members are not those that are known still has a place in the graph.
    let parse = |node: &Unparsed<'a>| match node.parse::<Node>() {
        Ok(parsed) => Ok((Head { id: parsed.id, kind: parsed.kind, output_type: parsed.output_type }, Some(parsed))),
        Err(_) => node.parse::<Head>().map(|head| (head, None)),
    };
    let nodes = unparsed.iter().map(parse).collect::<Result<Vec<_>, Error>>()?;
    let positions: FxHashMap<_, _> =
        nodes.iter().enumerate().map(|(position, (head, _))| (head.id, position)).collect();
    let (mut inputs, mut readers) = (vec![Vec::new(); nodes.len()], vec![0; nodes.len()]);
    for edge in edges {
        let (Some(&source), Some(&target)) = (positions.get(&edge.source), positions.get(&edge.target)) else {
            return Err(Error::new("an edge of the compiled plan names a node that is not in it"));
        };
        inputs[target].push(source);
        readers[source] += 1;
    }

    let mut lowered: Vec<Option<NodeId>> = vec![None; nodes.len()];
    for position in inputs_first(&inputs, |_| 0)? {
        builder.plan.line = unparsed[position].line;
        let input =
            |&input: &usize| lowered[input].map(|node| if readers[input] > 1 { builder.shared(node) } else { node });
        let inputs: Vec<_> = inputs[position].iter().filter_map(input).collect();
        let (head, node) = &nodes[position];
        let label = head.kind.rsplit_once('_').map_or(head.kind, |(name, _version)| name);
        let label = label.split_once("-exec-").map_or(label, |(_mode, name)| name);
        let row_type = head.output_type.map(|json| RowType::parse(json, &builder.plan)).unwrap_or_default();
        let node = match (builder.grammar.operator(label), node) {
            (Some(kind), Some(node)) => operator(builder, kind, label, node, &row_type, &inputs),
            _ => builder.unknown_operator(label, &inputs),
        };
        list_columns(builder, node, &row_type);
        if readers[position] == 0 && !matches!(builder.plan[node].operator, Operator::Write(_)) {
            builder.query(node);
        }
        lowered[position] = Some(node);
    }
    Ok(())
}

fn operator<'a>(
    builder: &mut Builder<'a>,
    kind: Kind,
    label: &'a str,
    node: &Node<'a>,
    row_type: &RowType<'a>,
    inputs: &[NodeId],
) -> NodeId {
    let lowered = Lowering { builder, node, label, names: &row_type.names }.operator(kind, inputs);
    lowered.unwrap_or_else(|| builder.unfit(label, inputs))
}

/// Every node lists its columns, so one that is not understood costs their values but not their positions.
fn list_columns<'a>(builder: &mut Builder<'a>, node: NodeId, row_type: &RowType<'a>) {
    if let Operator::Opaque(gap) = builder.plan[node].operator {
        let unknown = builder.plan.expr(Op::Unknown(gap), &[]);
        let row = builder.renamed(&row_type.names, &vec![unknown; row_type.names.len()]);
        builder.plan[node].output = builder.plan.list(&row);
    }
    if let Some(&time) = row_type.event_time.and_then(|position| builder.row(node).get(position)) {
        builder.mark_event_time(time);
    }
}

impl<'a> Lowering<'_, 'a> {
    /// `None` if the node does not fit its inputs or lacks a member.
    fn operator(&mut self, kind: Kind, inputs: &[NodeId]) -> Option<NodeId> {
        match (kind, inputs) {
            (Kind::Scan, _) => self.scan(),
            (Kind::Values, _) => {
                let tuples: Vec<_> = self.node.tuples.iter().map(|tuple| self.expressions(&[], tuple)).collect();
                Some(self.builder.values(self.label, &tuples, Some(self.names)))
            }
            (Kind::Process, _) => Some(self.builder.process(self.label, inputs)),
            (Kind::Union, [_, ..]) => Some(self.builder.union(self.label, inputs)),
            (Kind::Join | Kind::HashJoin, &[left, right]) => self.join([left, right]),
            (Kind::MultiJoin, [_, _, ..]) => self.multi_join(inputs),
            (_, &[input]) => self.unary(kind, input, self.builder.row(input)),
            _ => None,
        }
    }

    fn unary(&mut self, kind: Kind, input: NodeId, row: &'a [ExprId]) -> Option<NodeId> {
        let (node, label) = (self.node, self.label);
        Some(match kind {
            Kind::Pass if node.filter_condition.is_none() => self.builder.plan.add_over(Operator::Pass, label, input),
            Kind::Pass => {
                let condition = self.expressions(row, node.filter_condition.as_slice());
                self.builder.filter(label, input, &condition)
            }
            Kind::Calc => {
                let condition = self.expressions(row, node.condition.as_slice());
                let kept = self.builder.filter(label, input, &condition);
                let values = self.expressions(row, &node.projection);
                let output = self.output(&values)?;
                self.builder.plan.add(Operator::Project, label, &[kept], &output)
            }
            Kind::Sink => self.sink(input)?,
            Kind::Watermark => self.builder.watermark(label, input, *row.get(node.rowtime_field_index?)?),
            Kind::Limit => self.builder.plan.add_over(Operator::Limit, label, input),
            Kind::Sort | Kind::SortLimit => {
                let keys = self.sort_keys(row, node.order_by.as_ref()?)?;
                self.builder.sort(label, input, &keys, kind == Kind::SortLimit)
            }
            Kind::Expand => {
                let copies: Vec<_> = node.projects.iter().map(|copy| self.expressions(row, copy)).collect();
                self.builder.expand(label, input, self.names, &copies)
            }
            Kind::LookupJoin => self.lookup_join(input)?,
            Kind::Correlate => self.correlate(input)?,
            Kind::Predict => {
                let features: Vec<_> = node
                    .ml_predict_spec
                    .as_ref()?
                    .features
                    .iter()
                    .map(|feature| feature.index)
                    .collect::<Option<_>>()?;
                let value = self.builder.generated("ml_predict", &columns(row, &features)?);
                self.generate(input, value)?
            }
            Kind::Aggregate | Kind::LocalAggregate | Kind::GlobalAggregate => self.aggregate(kind, input)?,
            Kind::Over => self.over(input)?,
            Kind::WindowTable => self.builder.window_table(label, input, *row.get(node.windowing.as_ref()?.time()?)?),
            Kind::Rank => self.rank(input, row)?,
            Kind::Deduplicate => {
                let keys = self.partition_keys(row, &node.unique_keys)?;
                let time = match node.order_key {
                    Some(position) => *row.get(position)?,
                    None => self.builder.time_attribute(input, node.is_rowtime),
                };
                self.builder.deduplicate(label, input, keys, time, node.keep_last_row)
            }
            Kind::Match => self.pattern(input, row)?,
            _ => return None,
        })
    }

    fn rank(&mut self, input: NodeId, row: &'a [ExprId]) -> Option<NodeId> {
        let node = self.node;
        let range = node.rank_range.as_ref();
        let mut number = |number: u64| {
            let text = self.builder.plan.text(&number.to_string());
            self.builder.plan.literal(Literal::Number(text))
        };
        let first = number(range.and_then(|range| range.start).or(node.rank_start).unwrap_or(1));
        let last = match range.and_then(|range| range.end_index) {
            Some(position) => *row.get(position)?,
            None => number(range.and_then(|range| range.end).or(node.rank_end).unwrap_or(u64::MAX)),
        };
        let ranking = Ranking {
            function: node.rank_type.unwrap_or("rank"),
            partition_by: self
                .partition_keys(row, node.partition.as_ref().map_or(&node.partition_fields, |keys| &keys.fields))?,
            order_by: match &node.order_by {
                Some(keys) => self.sort_keys(row, keys)?,
                None => self.batch_rank_keys(input, &columns(row, &node.sort_fields)?),
            },
            first,
            last,
            column: self.names.get(row.len()).copied(),
        };
        Some(self.builder.rank(self.label, input, ranking))
    }

    /// A batch rank lists its keys without their direction, which the sort beneath it has.
    fn batch_rank_keys(&self, input: NodeId, keys: &[ExprId]) -> Vec<ExprId> {
        let plan = &self.builder.plan;
        let sorted = plan[self.builder.past_passes(input)].operator.row_expressions();
        let descending = |key| {
            sorted.iter().find(|&&sorted| plan[sorted].op == Op::Unary(Unary::Descending) && plan[sorted].args == [key])
        };
        keys.iter().map(|&key| descending(key).copied().unwrap_or(key)).collect()
    }

    fn pattern(&mut self, input: NodeId, row: &'a [ExprId]) -> Option<NodeId> {
        let spec = self.node.match_spec.as_ref().filter(|spec| !spec.all_rows)?;
        let partition_by = columns(row, &spec.partition.fields)?;
        let order_by = self.sort_keys(row, &spec.order_by)?;
        let definitions = self.expressions(row, &spec.pattern_definitions.values().copied().collect::<Vec<_>>());
        let measures = self.names.get(partition_by.len()..)?.iter().map(|name| spec.measures.get(*name).copied());
        let values = [&partition_by[..], &self.expressions(row, &measures.collect::<Option<Vec<_>>>()?)].concat();
        let output = self.output(&values)?;
        Some(self.builder.pattern(self.label, input, [&partition_by, &order_by, &definitions], &output))
    }

    /// The bounds of the node's window, if it has one, and the columns at `positions`.
    fn partition_keys(&self, row: &[ExprId], positions: &Positions) -> Option<Vec<ExprId>> {
        let bounds =
            self.node.windowing.iter().flat_map(|window| window.window_start.into_iter().chain(window.window_end));
        columns(row, &bounds.chain(positions.iter().copied()).collect::<Vec<_>>())
    }

    fn sort_keys(&mut self, row: &[ExprId], keys: &SortKeys) -> Option<Vec<ExprId>> {
        let key = |key: &spec::SortKey| {
            let column = *row.get(key.index)?;
            Some(if key.is_ascending { column } else { self.builder.plan.unary(Unary::Descending, column) })
        };
        keys.fields.iter().map(key).collect()
    }

    /// `values` under the node's names, if there are as many.
    fn output(&mut self, values: &[ExprId]) -> Option<Vec<ExprId>> {
        (values.len() == self.names.len()).then(|| self.builder.renamed(self.names, values))
    }

    fn unknown(&mut self, message: &str) -> ExprId {
        self.builder.plan.unknown(GapCode::UnreadExpression, message)
    }
}

fn columns(row: &[ExprId], positions: &[usize]) -> Option<Vec<ExprId>> {
    positions.iter().map(|&position| row.get(position).copied()).collect()
}
