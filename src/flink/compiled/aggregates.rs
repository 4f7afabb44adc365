//! Aggregates and `OVER`.

use super::spec::AggregateCall;
use super::{Lowering, columns};
use crate::flink::Kind;
use crate::plan::{ExprId, NodeId, Operator, Phase};

impl<'a> Lowering<'_, 'a> {
    /// A phase before the last emits buffers, of which a call may have several, and a later phase repeats the calls
    /// with arguments that mean nothing in its own input. So between phases the row here is the keys, one column for
    /// each call, and the window.
    pub(super) fn aggregate(&mut self, kind: Kind, input: NodeId) -> Option<NodeId> {
        let (node, row) = (self.node, self.builder.row(input));
        let merges = kind == Kind::GlobalAggregate || node.is_merge;
        let is_last =
            kind != Kind::LocalAggregate && node.is_final != Some(false) && node.partial_agg_grouping.is_none();
        let mut keys = columns(row, &[&node.grouping[..], &node.aux_grouping].concat())?;
        let mut values = keys.clone();
        let time = match (&node.windowing, &node.window) {
            (Some(_), _) if merges => Some(*row.last()?),
            (Some(windowing), _) => Some(*row.get(windowing.time()?)?),
            (None, Some(window)) => Some(*row.get(window.time_field.field_index)?),
            (None, None) => None,
        };
        if merges {
            let first = node.partial_agg_grouping.as_ref().map_or(keys.len(), Vec::len);
            let buffers = row.get(first..row.len() - usize::from(time.is_some()))?;
            if buffers.len() != node.agg_calls.len() {
                return None;
            }
            for (call, &buffer) in node.agg_calls.iter().zip(buffers) {
                let name = self.function(&call.internal_name, &call.class);
                values.push(self.builder.plan.aggregate(name, &[buffer], call.distinct, Phase::Merge));
            }
        } else {
            for call in &node.agg_calls {
                values.push(self.aggregate_call(row, call, if is_last { Phase::Whole } else { Phase::Partial })?);
            }
        }
        if let Some(time) = time {
            let window = self.builder.window_bound("start", time);
            keys.push(window);
            values.extend((!is_last).then_some(window));
            for named in node.named_window_properties.iter().filter(|_| is_last) {
                values.push(self.builder.window_bound(named.property.kind, time));
            }
        }
        let output = if is_last {
            self.output(&values)?
        } else {
            let names = (0..values.len()).map(|position| self.names.get(position).copied().unwrap_or_default());
            self.builder.renamed(&names.collect::<Vec<_>>(), &values)
        };
        Some(self.builder.aggregate(self.label, input, &keys, &output))
    }

    fn aggregate_call(&mut self, row: &[ExprId], call: &AggregateCall<'a>, phase: Phase) -> Option<ExprId> {
        let name = self.function(&call.internal_name, &call.class);
        let value = self.builder.plan.aggregate(name, &columns(row, &call.arg_list)?, call.distinct, phase);
        if let Some(position) = call.filter_arg {
            self.builder.plan.filter_aggregate(value, *row.get(position)?);
        }
        Some(value)
    }

    /// An argument past the input's columns is one of the node's constants.
    pub(super) fn over(&mut self, input: NodeId) -> Option<NodeId> {
        let (spec, row) = (self.node.over_spec.as_ref()?, self.builder.row(input));
        let arguments = [row, &self.expressions(&[], &spec.constants)].concat();
        let partition_by = columns(row, &spec.partition.fields)?;
        let mut values = row.to_vec();
        for group in &spec.groups {
            let order_by = self.sort_keys(row, &group.order_by)?;
            for call in &group.agg_calls {
                let call = self.aggregate_call(&arguments, call, Phase::Whole)?;
                values.push(self.builder.over(call, &partition_by, &order_by));
            }
        }
        let output = self.output(&values)?;
        self.builder.absorb_sort(input);
        Some(self.builder.plan.add(Operator::Window, self.label, &[input], &output))
    }
}
