//! Time windows, ranks and patterns.

use super::Builder;
use crate::plan::{Expr, ExprId, GapCode, Infix, Literal, NodeId, Op, Operator, Unary};

/// The columns that a window table function adds, and the functions that they are shown as.
const BOUNDS: [&str; 3] = ["window_start", "window_end", "window_time"];

/// `ROW_NUMBER() OVER (…)` with the filter on it that makes a Top-N or a deduplication.
pub(in crate::flink) struct Ranking<'a> {
    pub function: &'a str,
    pub partition_by: Vec<ExprId>,
    pub order_by: Vec<ExprId>,
    pub first: ExprId,
    pub last: ExprId,
    /// The name of the rank's column, if the operator emits it.
    pub column: Option<&'a str>,
}

impl<'a> Builder<'a> {
    /// A property of the window that `time` falls in, named by any of Flink's words for it.
    pub fn window_bound(&mut self, property: &str, time: ExprId) -> ExprId {
        let property = property.to_ascii_lowercase();
        if property.contains("proctime") {
            return self.plan.call("proctime", &[]);
        }
        let bound = if property.contains("start") { 0 } else { 1 + usize::from(!property.contains("end")) };
        // The second phase of an aggregate has only the end of the window that the first found.
        let time = match self.plan[self.plan.resolve(time)] {
            Expr { op: Op::Function(name), args: &[time] } if BOUNDS[..2].contains(&name) => time,
            _ => time,
        };
        let value = self.plan.expr(Op::Function(BOUNDS[bound]), &[time]);
        self.event_times.extend((bound == 2).then_some(value));
        value
    }

    /// `TUMBLE`, `HOP`, `CUMULATE` or `SESSION` over `time`.
    pub fn window_table(&mut self, label: &'a str, input: NodeId, time: ExprId) -> NodeId {
        let mut row = self.row(input).to_vec();
        for name in BOUNDS {
            let value = self.window_bound(name, time);
            row.push(self.plan.column(name, value));
        }
        self.plan.add(Operator::Project, label, &[input], &row)
    }

    /// Notes the column that a watermark is declared for.
    pub fn mark_event_time(&mut self, column: ExprId) {
        self.event_times.insert(self.plan.resolve(column));
    }

    /// Declares a watermark for the column `time`.
    pub fn watermark(&mut self, label: &'a str, input: NodeId, time: ExprId) -> NodeId {
        self.mark_event_time(time);
        self.plan.also_read.push(time);
        self.plan.add_over(Operator::Pass, label, input)
    }

    /// `call OVER (…)`. Plans print every window function as an aggregate, which `rank` and `lag` are not.
    pub fn over(&mut self, mut call: ExprId, partition_by: &[ExprId], order_by: &[ExprId]) -> ExprId {
        if let Op::Aggregate { name, distinct: false, filtered: false, .. } = self.plan[call].op {
            call = self.plan.call(name, self.plan[call].args);
        }
        self.plan.window(call, partition_by, order_by)
    }

    pub fn has_event_time(&self, row: &[ExprId]) -> bool {
        row.iter().any(|&id| self.event_times.contains(&self.plan.resolve(id)))
    }

    /// The time by which `Deduplicate` orders, which it does not name.
    pub fn time_attribute(&mut self, input: NodeId, is_event_time: bool) -> ExprId {
        if !is_event_time {
            return self.plan.call("proctime", &[]);
        }
        let mut times = self.row(input).iter().copied().filter(|&id| self.event_times.contains(&self.plan.resolve(id)));
        times.next().filter(|_| times.next().is_none()).unwrap_or_else(|| {
            self.plan
                .unknown(GapCode::HiddenExpression, "the plan does not name the time by which rows are deduplicated")
        })
    }

    pub fn rank(&mut self, label: &'a str, input: NodeId, ranking: Ranking<'a>) -> NodeId {
        self.absorb_sort(input);
        let function = self.plan.call(ranking.function, &[]);
        let window = self.plan.window(function, &ranking.partition_by, &ranking.order_by);
        let rank = self.plan.column(ranking.column.unwrap_or("rank"), window);
        let row = [self.row(input), &[rank]].concat();
        let ranked = self.plan.add(Operator::Window, label, &[input], &row);
        let mut terms = Vec::new();
        if self.plan[ranking.first] == self.plan[ranking.last] {
            terms.push(self.equal(rank, ranking.last));
        } else {
            if self.plan[ranking.first].op != Op::Literal(Literal::Number("1")) {
                terms.push(self.plan.infix(rank, Infix::Ge, ranking.first));
            }
            terms.push(self.plan.infix(rank, Infix::Le, ranking.last));
        }
        let kept = self.filter(label, ranked, &terms);
        if ranking.column.is_none() {
            self.plan[kept].output = self.row(input);
        }
        kept
    }

    /// Keeps the first or the last row of each key.
    pub fn deduplicate(
        &mut self,
        label: &'a str,
        input: NodeId,
        keys: Vec<ExprId>,
        time: ExprId,
        keeps_last: bool,
    ) -> NodeId {
        let order_by = vec![if keeps_last { self.plan.unary(Unary::Descending, time) } else { time }];
        let one = self.plan.literal(Literal::Number("1"));
        let ranking =
            Ranking { function: "row_number", partition_by: keys, order_by, first: one, last: one, column: None };
        self.rank(label, input, ranking)
    }

    /// `MATCH_RECOGNIZE`, which orders rows, keeps those that meet `definitions`, and emits `row` for each match.
    pub fn pattern(
        &mut self,
        label: &'a str,
        input: NodeId,
        [partition_by, order_by, definitions]: [&[ExprId]; 3],
        row: &[ExprId],
    ) -> NodeId {
        self.absorb_sort(input);
        let sorted = self.plan.add_over(Operator::Sort(self.plan.list(order_by)), label, input);
        // Each definition holds for some rows of a match, and none for all.
        let condition = (!definitions.is_empty()).then(|| self.plan.expr(Op::Function("define"), definitions));
        let matched = self.filter(label, sorted, condition.as_slice());
        self.plan.add(Operator::Aggregate(self.plan.list(partition_by)), label, &[matched], row)
    }
}
