//! Joins, lookups and table functions.

use super::spec::{IntervalBounds, Node};
use super::types::RowType;
use super::{Lowering, columns};
use crate::calcite::calls;
use crate::flink::build::join_kind;
use crate::plan::{ExprId, Infix, JoinKind, NodeId, Operator};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn join(&mut self, inputs: [NodeId; 2]) -> Option<NodeId> {
        let node = self.node;
        let interval = node.interval_join_spec.as_deref().unwrap_or(node);
        let spec: &Node = interval.join_spec.as_deref().unwrap_or(node);
        let [left, right] = inputs.map(|input| self.builder.row(input));
        let both = [left, right].concat();

        let mut terms = Vec::new();
        let keys = columns(left, &spec.left_keys)?.into_iter().zip(columns(right, &spec.right_keys)?);
        for (position, (left, right)) in keys.enumerate() {
            let infix = if spec.filter_nulls.get(position) == Some(&false) { Infix::NullSafeEq } else { Infix::Eq };
            terms.push(self.builder.plan.infix(left, infix, right));
        }
        terms.extend(self.expressions(&both, spec.condition.as_slice()));
        if let Some(bounds) = &interval.window_bounds {
            terms.extend(self.interval(bounds, left, right)?);
        }
        if let Some(position) = node.left_time_attribute_index {
            let version =
                node.right_time_attribute_index.and_then(|position| right.get(usize::try_from(position).ok()?));
            terms.push(self.builder.as_of(*left.get(position)?, version.copied().as_slice()));
        }
        if let Some((own, other)) = node.left_windowing.as_ref().zip(node.right_windowing.as_ref()) {
            for (own, other) in [(own.window_start, other.window_start), (own.window_end, other.window_end)] {
                terms.push(self.builder.equal(*left.get(own?)?, *right.get(other?)?));
            }
        }
        let kind = join_kind(spec.join_type?);
        let row = self.output(if matches!(kind, JoinKind::Semi | JoinKind::Anti) { left } else { &both })?;
        Some(self.builder.join(self.label, kind, inputs, &terms, &row))
    }

    /// `left >= right + lower` and `left <= right + upper`.
    fn interval(&mut self, bounds: &IntervalBounds, left: &[ExprId], right: &[ExprId]) -> Option<[ExprId; 2]> {
        let (own, other) = (*left.get(bounds.left_time_index)?, *right.get(bounds.right_time_index)?);
        let plan = &mut self.builder.plan;
        Some([(Infix::Ge, bounds.left_lower_bound), (Infix::Le, bounds.left_upper_bound)].map(
            |(comparison, offset)| {
                let amount = plan.text(&offset.unsigned_abs().to_string());
                let amount = calls::interval(plan, amount, "INTERVAL SECOND");
                let limit = match offset {
                    0 => other,
                    _ => plan.infix(other, if offset < 0 { Infix::Subtract } else { Infix::Add }, amount),
                };
                plan.infix(own, comparison, limit)
            },
        ))
    }

    /// The kinds and the conditions both start with an entry for the first input.
    pub(super) fn multi_join(&mut self, inputs: &[NodeId]) -> Option<NodeId> {
        let node = self.node;
        let all: Vec<_> = inputs.iter().flat_map(|&input| self.builder.row(input)).copied().collect();
        let steps = node.join_types.iter().zip(&node.join_conditions).skip(1);
        let steps: Vec<_> =
            steps.map(|(kind, condition)| (join_kind(kind), self.expressions(&all, condition.as_slice()))).collect();
        let row = self.output(&all).filter(|_| steps.len() + 1 == inputs.len())?;
        Some(self.builder.multi_join(self.label, inputs, &steps, &row))
    }

    pub(super) fn lookup_join(&mut self, input: NodeId) -> Option<NodeId> {
        let (node, left) = (self.node, self.builder.row(input));
        let table = node.temporal_table.as_ref()?;
        let names = RowType::parse(table.output_type, &self.builder.plan).names;
        let scan = self.source(&table.lookup_table_source, &names);
        let stored = self.builder.row(scan);
        let filter = self.expressions(stored, node.filter_on_temporal_table.as_slice());
        self.builder.push_filters(scan, filter);

        let mut terms = Vec::new();
        for (&position, key) in &node.lookup_keys {
            let value = match key.index {
                Some(index) => *left.get(index)?,
                None => self.expressions(&[], &[key.literal?])[0],
            };
            terms.push(self.builder.equal(*stored.get(position)?, value));
        }
        let right = node
            .projection_on_temporal_table
            .as_ref()
            .map_or_else(|| stored.to_vec(), |list| self.expressions(stored, list));
        let row = self.output(&[left, &right].concat())?;
        terms.extend(self.expressions(&row, &[node.filter_condition.as_slice(), node.condition.as_slice()].concat()));
        Some(self.builder.join(self.label, join_kind(node.join_type?), [input, scan], &terms, &row))
    }

    pub(super) fn correlate(&mut self, input: NodeId) -> Option<NodeId> {
        let left = self.builder.row(input);
        let value = self.generator(left, self.node.function_call?)?;
        let node = self.generate(input, value)?;
        let condition = self.expressions(&self.builder.row(node)[left.len()..], self.node.condition.as_slice());
        Some(self.builder.filter(self.label, node, &condition))
    }

    /// The columns of `input`, then the outputs of the table function `value`.
    pub(super) fn generate(&mut self, input: NodeId, value: ExprId) -> Option<NodeId> {
        let passed = self.builder.row(input);
        let row =
            self.output(&[passed, &self.builder.outputs(value, self.names.len().checked_sub(passed.len())?)].concat())?;
        Some(self.builder.plan.add(Operator::Generate, self.label, &[input], &row))
    }
}
