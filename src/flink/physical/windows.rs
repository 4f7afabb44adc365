//! `OVER`, Top-N, deduplication and `MATCH_RECOGNIZE`.

use super::joins::window_attributes;
use crate::calcite::{Printed, split, strip_names};
use crate::flink::build::{Builder, Ranking};
use crate::flink::text::Scope;
use crate::plan::{ExprId, GapCode, Literal, NodeId, Operator, Phase};

impl<'a> Builder<'a> {
    /// ```text
    /// OverAggregate(partitionBy=[a], orderBy=[ts ASC], window=[ ROWS …], select=[a, b, ts, SUM(b) AS w0$o0])
    /// OverAggregate(partitionBy=[a], window#0=[SUM(b) AS w0$o0 RANGE …], select=[a, b, w0$o0])
    /// ```
    pub(super) fn over_aggregate(&mut self, printed: &Printed<'a>, input: NodeId, scope: &Scope<'a>) -> NodeId {
        let partition_by = self.parse(scope, printed.list("partitionBy")).sequence();
        let order_by = self.parse(scope, printed.list("orderBy")).sort_keys();
        let passed = self.row(input);
        let added = match strip_names(printed.list("select"), &self.names(passed), ", ") {
            Some(added) if self.is_listed(passed) => added,
            _ if self.is_listed(passed) => return self.unfit(printed.name, &[input]),
            _ => split(printed.list("select")).find(|item| item.contains(" AS ")).map_or("", |first| {
                &printed.list("select")[first.as_ptr().addr() - printed.list("select").as_ptr().addr()..]
            }),
        };
        let groups = printed.attributes.iter().filter(|(key, _)| key.starts_with("window#"));
        let mut lists: Vec<_> = groups.map(|(_, calls)| without_frame(calls)).collect();
        if lists.is_empty() {
            lists.push(added);
        }
        let mut row = passed.to_vec();
        for list in lists {
            let mut parser = self.parse(scope, list);
            while !parser.rest.is_empty() {
                let start = parser.rest;
                let call = parser.aggregate_call(Phase::Whole, false).filter(|_| parser.rest.starts_with(" AS "));
                let call = call.unwrap_or_else(|| parser.skip_to_alias(start));
                let name = parser.alias().unwrap_or_default();
                let value = parser.columns.builder.over(call, &partition_by, &order_by);
                row.push(parser.plan().column(name, value));
            }
        }
        self.absorb_sort(input);
        self.plan.add(Operator::Window, printed.name, &[input], &row)
    }

    /// `Rank(rankType=[ROW_NUMBER], rankRange=[rankStart=1, rankEnd=3], partitionBy=[a], orderBy=[b DESC], select=[a, b, rn])`
    pub(super) fn printed_rank(&mut self, printed: &Printed<'a>, input: NodeId, scope: &Scope<'a>) -> NodeId {
        let (row, select) = (self.row(input), printed.list("select"));
        let column = match strip_names(select, &self.names(row), ", ") {
            Some(rest) if self.is_listed(row) => Some(rest).filter(|rest| !rest.is_empty()),
            _ if self.is_listed(row) => return self.unfit(printed.name, &[input]),
            _ => split(select).last().filter(|name| scope.listed(name).is_none()),
        };
        let mut limit = |key: &str| match split(printed.list("rankRange")).find_map(|item| item.strip_prefix(key)) {
            Some(limit) => self.parse(scope, limit).whole(),
            None => self.plan.literal(Literal::Number("1")),
        };
        let (first, last) = (limit("rankStart="), limit("rankEnd="));
        let ranking = Ranking {
            function: printed.list("rankType"),
            partition_by: self.partition_keys(printed, "partitionBy", scope),
            order_by: self.parse(scope, printed.list("orderBy")).sort_keys(),
            first,
            last,
            column,
        };
        let ranked = self.rank(printed.name, input, ranking);
        match column.filter(|name| !self.is_listed(row) && !name.contains("$o")) {
            // The last name may as well be one of the input's.
            Some(name) => {
                let unknown =
                    self.plan.unknown(GapCode::NeedsSchema, &format!("{name} may be a rank or a column of the input"));
                let row = [row, &[self.plan.column(name, unknown)]].concat();
                self.plan.add(Operator::Project, printed.name, &[ranked], &row)
            }
            None => ranked,
        }
    }

    /// ```text
    /// Deduplicate(keep=[LastRow], key=[id], order=[ROWTIME])
    /// WindowDeduplicate(window=[…], keep=[LastRow], partitionKeys=[id], orderKey=[ts], order=[ROWTIME])
    /// ```
    pub(super) fn printed_deduplicate(&mut self, printed: &Printed<'a>, input: NodeId, scope: &Scope<'a>) -> NodeId {
        let keys =
            self.partition_keys(printed, if printed.get("key").is_some() { "key" } else { "partitionKeys" }, scope);
        let time = match printed.get("orderKey") {
            Some(name) => scope.named(self, name),
            None => self.time_attribute(input, printed.list("order") == "ROWTIME"),
        };
        self.deduplicate(printed.name, input, keys, time, printed.list("keep") == "LastRow")
    }

    /// The bounds of the operator's window, if it has one, and the columns under `key`.
    fn partition_keys(&mut self, printed: &Printed<'a>, key: &str, scope: &Scope<'a>) -> Vec<ExprId> {
        let window = window_attributes(printed.list("window"));
        let bounds = ["win_start", "win_end"].into_iter().filter_map(|bound| window.get(bound));
        let mut keys: Vec<_> = bounds.map(|name| scope.named(self, name)).collect();
        keys.extend(self.parse(scope, printed.list(key)).sequence());
        keys
    }

    /// `Match(partitionBy=[a], orderBy=[ts ASC], measures=[FINAL(A.b) AS m], …, define=[{A=>(LAST(*.$1, 0), 5)}])`
    pub(super) fn printed_match(&mut self, printed: &Printed<'a>, input: NodeId, scope: &Scope<'a>) -> NodeId {
        if printed.list("rowsPerMatch").starts_with("ALL") {
            return self.unfit(printed.name, &[input]);
        }
        let partition_by = self.parse(scope, printed.list("partitionBy")).sequence();
        let order_by = self.parse(scope, printed.list("orderBy")).sort_keys();
        let conditions = split(printed.inner("define")).map(|item| item.split_once('=').unwrap_or_default().1);
        let definitions: Vec<_> = conditions.map(|condition| self.parse(scope, condition).whole()).collect();
        let row = [&partition_by[..], &self.parse(scope, printed.list("measures")).select_list()].concat();
        self.pattern(printed.name, input, [&partition_by, &order_by, &definitions], &row)
    }
}

/// Flink 1 spells `RANGE` as `RANG`.
fn without_frame(calls: &str) -> &str {
    let frame = [" ROWS ", " RANGE ", " RANG "].into_iter().filter_map(|word| calls.rfind(word)).max();
    &calls[..frame.unwrap_or(calls.len())]
}
