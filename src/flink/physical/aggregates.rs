//! Aggregates, in one phase or several.
//!
//! ```text
//! LocalGroupAggregate(groupBy=[a], select=[a, AVG(b) FILTER $f2 AS (sum$0, count$1), COUNT(distinct$0 c) AS count$2, …])
//! HashAggregate(isMerge=[true], groupBy=[a], select=[a, Final_AVG(sum$0, count$1) AS mean])
//! ```

use super::joins::window_attributes;
use crate::calcite::{Parser, Printed, calls::function_name, first_word, split};
use crate::flink::Kind;
use crate::flink::build::Builder;
use crate::flink::text::{Resolver, Scope};
use crate::plan::{ExprId, NodeId, Phase};

/// The column in which the first phase of a batch window passes the window on. No select list shows it.
const ASSIGNED_WINDOW: &str = "assignedWindow$";

/// One item of an aggregate's select list, before its alias.
enum Item<'a> {
    Key(ExprId),
    Call(ExprId),
    /// `start('w$)`.
    WindowProperty(&'a str),
}

impl<'a> Builder<'a> {
    pub(super) fn printed_aggregate(
        &mut self,
        kind: Kind,
        printed: &Printed<'a>,
        input: NodeId,
        scope: &Scope<'a>,
    ) -> NodeId {
        // A distinct aggregate that is split by bucket is two aggregates, each of one or two phases.
        let split_part = printed.get("partialFinalType");
        let phase = match kind {
            Kind::GlobalAggregate => Phase::Merge,
            _ if printed.get("isMerge") == Some("true") || split_part == Some("FINAL") => Phase::Merge,
            Kind::LocalAggregate => Phase::Partial,
            _ if split_part == Some("PARTIAL") => Phase::Partial,
            _ => Phase::Whole,
        };
        let time = printed.get("window").and_then(|_| self.window_time(printed, scope));
        if time.is_none() && printed.get("window").is_some() {
            return self.unfit(printed.name, &[input]);
        }

        let (mut items, mut aliases) = (Vec::new(), Vec::new());
        let mut parser = self.parse(scope, printed.list("select"));
        while !parser.rest.is_empty() {
            let (item, alias) =
                parser.aggregate_item(phase, kind == Kind::GlobalAggregate || printed.get("isMerge") == Some("true"));
            items.push(item);
            aliases.push(alias);
        }
        // A hopping window counts its rows for its own use. That count is printed, and shifts the names after it.
        let is_shifted = |&at: &usize| {
            aliases[at] == "window_start" && matches!(items[at..], [Item::Call(_), Item::WindowProperty("start"), ..])
        };
        let shifted_from = (0..items.len()).find(is_shifted).unwrap_or(items.len());

        let (mut keys, mut row) = (Vec::new(), Vec::new());
        for (position, (item, alias)) in items.into_iter().zip(aliases).enumerate() {
            let value = match (item, time) {
                (_, Some(time)) if position >= shifted_from => self.window_bound(alias, time),
                (Item::WindowProperty(property), Some(time)) => self.window_bound(property, time),
                (Item::WindowProperty(_), None) => return self.unfit(printed.name, &[input]),
                // Flink 1 prints a batch window's auxiliary keys under the names of other columns.
                (Item::Key(key), Some(_)) if printed.get("auxGrouping").is_some() => {
                    row.push(*keys.push_mut(key));
                    continue;
                }
                (Item::Key(key), _) => *keys.push_mut(key),
                (Item::Call(call), _) => {
                    let buffers = alias.strip_prefix('(').and_then(|names| names.strip_suffix(')'));
                    if let Some(buffers) = buffers {
                        row.extend(split(buffers).map(|name| self.plan.column(name, call)));
                        continue;
                    }
                    call
                }
            };
            row.push(self.named(alias, value));
        }
        if let Some(time) = time {
            let window = self.window_bound("start", time);
            keys.push(window);
            // Batch operators leave the window's columns out of their select list.
            let listed = self.names(&row);
            if kind == Kind::LocalAggregate && !printed.list("select").contains("('w") {
                row.push(self.plan.column(ASSIGNED_WINDOW, window));
            } else {
                for name in split(printed.list("properties")).filter(|name| !listed.contains(name)) {
                    let value = self.window_bound(name, time);
                    row.push(self.plan.column(name, value));
                }
            }
        }
        self.aggregate(printed.name, input, &keys, &row)
    }

    /// The time of `TUMBLE(time_col=[ts], …)` or `TumblingGroupWindow('w$, ts, 60000)`, or the window found earlier.
    pub fn window_time(&mut self, printed: &Printed<'a>, scope: &Scope<'a>) -> Option<ExprId> {
        let window = printed.list("window");
        if window.contains("Window('") {
            let rest = window.split_once(", ")?.1;
            let name = scope.odd_name_at(rest).unwrap_or(first_word(rest));
            // Processing time is no data, so the input need not have its column.
            let may_be_event_time =
                scope.is_open() || self.has_event_time(scope.row) || printed.list("properties").contains("rowtime");
            return Some(match scope.listed(ASSIGNED_WINDOW).or(scope.listed(name)) {
                Some(time) => time,
                None if may_be_event_time => scope.named(self, name),
                None => self.plan.call("proctime", &[]),
            });
        }
        let attributes = window_attributes(window);
        let name = ["time_col", "slice_end", "win_end"].into_iter().find_map(|key| attributes.get(key))?;
        Some(scope.named(self, name))
    }
}

impl<'a> Parser<'a, Resolver<'_, 'a>> {
    /// The next item and its name. With `reads_buffers`, the input is the output of an earlier phase.
    fn aggregate_item(&mut self, phase: Phase, reads_buffers: bool) -> (Item<'a>, &'a str) {
        let start = self.rest;
        let item =
            self.key_or_call(phase, reads_buffers).filter(|_| self.at_item_end() || self.rest.starts_with(" AS "));
        let item = item.unwrap_or_else(|| Item::Call(self.skip_to_alias(start)));
        let printed = &start[..start.len() - self.rest.len()];
        (item, self.alias().unwrap_or(printed))
    }

    fn key_or_call(&mut self, phase: Phase, reads_buffers: bool) -> Option<Item<'a>> {
        let scope = self.columns.scope;
        let is_name = |text: &str| scope.odd_name_at(text).is_some() || scope.listed(first_word(text)).is_some();
        if !is_name(self.rest) {
            let _ = self.eat("Final_") || self.eat("Partial_");
        }
        let (name, after) = self.rest.split_at(self.rest.find(['(', ',', ' ']).unwrap_or(self.rest.len()));
        if !after.starts_with('(') || scope.odd_name_at(self.rest).is_some() {
            return self.expression().map(Item::Key);
        }
        if after.starts_with("('w") {
            self.take(name.len() + after.find(')')? + 1);
            return Some(Item::WindowProperty(name));
        }
        self.aggregate_call(phase, reads_buffers).map(Item::Call)
    }

    /// `SUM_RETRACT(a) FILTER $f1`, `COUNT(DISTINCT a)`, `COUNT(distinct$0 count$1)`, `AVG((sum$0, count$1))`.
    pub(in crate::flink) fn aggregate_call(&mut self, phase: Phase, reads_buffers: bool) -> Option<ExprId> {
        let name = self.take(self.rest.find('(')?);
        self.expect("(")?;
        self.eat("APPROXIMATE ");
        let marker = first_word(self.rest);
        let distinct =
            (marker == "DISTINCT" || marker.starts_with("distinct$")) && self.rest[marker.len()..].starts_with(' ');
        self.take(if distinct { marker.len() + 1 } else { 0 });
        let is_bracketed = reads_buffers && self.eat("(");
        let mut args = Vec::new();
        while !self.eat(")") {
            if !self.eat("*") {
                args.push(self.expression()?);
            }
            let _ = self.eat(", ") || self.eat(",");
        }
        if is_bracketed {
            self.expect(")")?;
        }
        let name = function_name(name.strip_suffix("_RETRACT").unwrap_or(name));
        // All the buffers of one call hold the same partial aggregate.
        let plan = self.plan();
        args.dedup_by(|next, buffer| reads_buffers && plan.resolve(*next) == plan.resolve(*buffer));
        let call = plan.aggregate(name, &args, distinct, phase);
        if self.eat(" FILTER ") {
            let condition = self.expression()?;
            // A merging batch aggregate repeats the filter's position, which means nothing in its own input.
            if !reads_buffers {
                self.plan().filter_aggregate(call, condition);
            }
        }
        Some(call)
    }
}
