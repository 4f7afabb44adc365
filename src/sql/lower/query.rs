//! Queries: common table expressions, set operations and `SELECT` blocks.

use regex::RegexBuilder;
use sqlparser::ast::{
    self, Distinct, Expr, GroupByExpr, GroupByWithModifier, Ident, OrderBy, OrderByKind, Query, Select, SelectItem,
    SelectItemQualifiedWildcardKind as Starred, SetExpr, SetOperator, SetQuantifier, Value, With,
};

use super::call::{arguments, function_name};
use super::names::Scope;
use super::{Lowerer, MAX_COLUMNS, deeper, idents, same};
use crate::grammar::Engine;
use crate::plan::{ExprId, GapCode, Infix, JoinKind, Literal, NodeId, Op, Operator, SqlWriter};
use crate::sql::syntax::rewrite::DISTRIBUTE;

/// A recursive query is unrolled until a value has had time to pass through every column, or the plan is this large.
const MAX_UNROLLED_EXPRESSIONS: usize = 1_000_000;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn query(&mut self, query: &Query) -> NodeId {
        deeper(|| {
            let outer_tables = self.visible.common_tables.len();
            self.common_tables(query.with.as_ref());
            let mut node = match &*query.body {
                SetExpr::Select(select) => self.select(select, query.order_by.as_ref()),
                body => {
                    let node = self.set_expression(body);
                    let scope = Scope { row: self.row(node), ..Scope::default() };
                    self.within(scope, |lowerer| lowerer.sort(node, query.order_by.as_ref()))
                }
            };
            if query.limit_clause.is_some() || query.fetch.is_some() {
                node = self.plan.add_over(Operator::Limit, "Limit", node);
            }
            self.visible.common_tables.truncate(outer_tables);
            node
        })
    }

    pub(super) fn common_tables(&mut self, with: Option<&With>) {
        let Some(with) = with else { return };
        for table in &with.cte_tables {
            let node = match &*table.query.body {
                SetExpr::SetOperation { op: SetOperator::Union, left, right, .. } if with.recursive => {
                    self.recursive_union(table, left, right)
                }
                _ => self.query(&table.query),
            };
            let node = self.with_column_aliases(node, Some(&table.alias));
            self.visible.common_tables.push((table.alias.name.value.clone(), node));
        }
    }

    fn recursive_union(&mut self, table: &ast::Cte, anchor: &SetExpr, step: &SetExpr) -> NodeId {
        let outer_tables = self.visible.common_tables.len();
        self.common_tables(table.query.with.as_ref());
        let mut node = self.set_expression(anchor);
        for _ in 0..self.row(node).len() {
            if self.plan.expr_ids().len() > MAX_UNROLLED_EXPRESSIONS {
                node = self.opaque(&[node], "the recursive query is too large to follow");
                break;
            }
            let so_far = self.with_column_aliases(node, Some(&table.alias));
            self.visible.common_tables.push((table.alias.name.value.clone(), so_far));
            let next = self.set_expression(step);
            node = self.union(&[node, next]);
        }
        self.visible.common_tables.truncate(outer_tables);
        node
    }

    fn set_expression(&mut self, body: &SetExpr) -> NodeId {
        deeper(|| match body {
            SetExpr::Select(select) => self.select(select, None),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Values(values) => self.values(values),
            SetExpr::Table(table) => {
                let database = table.schema_name.iter().flat_map(|schema| schema.value.split('.'));
                let name = database.chain(table.table_name.iter().map(|table| table.value.as_str()));
                self.table(&name.map(str::to_owned).collect::<Vec<_>>(), None).0
            }
            SetExpr::SetOperation { op: SetOperator::Union, set_quantifier, .. } => self.unions(body, *set_quantifier),
            SetExpr::SetOperation { op, left, right, .. } => {
                let (left, right) = (self.set_expression(left), self.set_expression(right));
                let pairs = self.row(left).iter().zip(self.row(right));
                let terms: Vec<_> =
                    pairs.map(|(&left, &right)| self.plan.infix(left, Infix::NullSafeEq, right)).collect();
                let (kind, label) = if *op == SetOperator::Intersect {
                    (JoinKind::Semi, "Intersect")
                } else {
                    (JoinKind::Anti, "Except")
                };
                let condition = self.plan.all_of(&terms);
                self.node(Operator::Join(kind, condition), label, &[left, right], self.row(left))
            }
            _ => self.opaque(&[], "a write stands where a query should"),
        })
    }

    /// A whole chain of like unions as one operator.
    fn unions(&mut self, mut body: &SetExpr, quantifier: SetQuantifier) -> NodeId {
        let mut branches = Vec::new();
        while let SetExpr::SetOperation { op: SetOperator::Union, set_quantifier, left, right } = body
            && *set_quantifier == quantifier
        {
            branches.push(&**right);
            body = left;
        }
        branches.push(body);
        let inputs: Vec<_> = branches.iter().rev().map(|branch| self.set_expression(branch)).collect();
        match quantifier {
            SetQuantifier::All => self.union(&inputs),
            SetQuantifier::None | SetQuantifier::Distinct => {
                let union = self.union(&inputs);
                self.distinct(union)
            }
            _ => self.opaque(&inputs, "UNION BY NAME is not followed"),
        }
    }

    fn union(&mut self, inputs: &[NodeId]) -> NodeId {
        let union = self.plan.add_union("Union", inputs);
        let mut row = self.row(union).to_vec();
        // The first branch's unknown columns are now mixed with the others', so a name no longer leads to its table.
        if let Some((position, gap)) = self.plan.first_run(&row) {
            row[position] = self.plan.expr(Op::Run(gap), &[]);
            self.plan[union].output = self.plan.list(&row);
        }
        union
    }

    fn distinct(&mut self, node: NodeId) -> NodeId {
        self.plan.add_over(Operator::Aggregate(self.row(node)), "Distinct", node)
    }

    fn values(&mut self, values: &ast::Values) -> NodeId {
        let rows: Vec<Vec<ExprId>> = values.rows.iter().map(|row| self.exprs(&row.content)).collect();
        let mut output = Vec::new();
        for position in 0..rows.first().map_or(0, Vec::len) {
            let cells: Vec<_> = rows.iter().filter_map(|row| row.get(position).copied()).collect();
            let value = self.plan.expr(Op::OneOf, &cells);
            let name = if self.session.engine == Engine::Flink {
                format!("EXPR${position}")
            } else {
                format!("col{}", position + 1)
            };
            output.push(self.named(&name, value));
        }
        self.node(Operator::Values, "Values", &[], &output)
    }

    fn select(&mut self, select: &Select, order_by: Option<&OrderBy>) -> NodeId {
        self.at_line(select.select_token.0.span.start.line);
        let from = self.from(&select.from);
        let scope = Scope { windows: select.named_window.clone(), ..self.scope_of(&from) };
        self.within(scope, |lowerer| {
            let mut node = lowerer.filter(from.node, select.selection.as_ref());
            let (row, plain_columns) = lowerer.select_list(&select.projection);
            node = lowerer.group(node, &select.group_by, &row, plain_columns);
            lowerer.with_scope(|scope| scope.selected_first = true);
            node = lowerer.filter(node, select.having.as_ref());
            node = lowerer.node(Operator::Project, "Project", &[node], &row);
            node = lowerer.filter(node, select.qualify.as_ref());
            if matches!(select.distinct, Some(Distinct::Distinct | Distinct::On(_))) {
                node = lowerer.distinct(node);
            }
            lowerer.sort(node, order_by)
        })
    }

    pub(super) fn filter(&mut self, node: NodeId, condition: Option<&Expr>) -> NodeId {
        let Some(condition) = condition else { return node };
        let condition = self.expr(condition);
        self.plan.add_over(Operator::Filter(condition), "Filter", node)
    }

    /// The row of a select list, and those of its columns that hold no aggregate.
    fn select_list(&mut self, items: &[SelectItem]) -> (Vec<ExprId>, Vec<ExprId>) {
        let mut plain = Vec::new();
        let mut width = 0;
        for item in items {
            let aggregates_before = self.aggregate_calls;
            let columns = self.select_item(item, width);
            if self.aggregate_calls == aggregates_before {
                plain.extend(&columns);
            }
            width += columns.len();
            self.with_scope(|scope| scope.selected.extend(columns));
            if width > MAX_COLUMNS {
                break;
            }
        }
        (self.with_scope(|scope| scope.selected.clone()), plain)
    }

    fn select_item(&mut self, item: &SelectItem, position: usize) -> Vec<ExprId> {
        let (expr, aliases) = match item {
            SelectItem::UnnamedExpr(expr) => (expr, &[][..]),
            SelectItem::ExprWithAlias { expr, alias } => (expr, std::slice::from_ref(alias)),
            SelectItem::ExprWithAliases { expr, aliases } => (expr, &aliases[..]),
            SelectItem::Wildcard(options) => return self.star_except(&[], options),
            SelectItem::QualifiedWildcard(Starred::ObjectName(name), options) => {
                return self.star_except(&idents(name).collect::<Vec<_>>(), options);
            }
            SelectItem::QualifiedWildcard(Starred::Expr(expr), _) => {
                let value = self.expr(expr);
                return self.fields_of(value);
            }
        };
        let aliases: Vec<&str> = aliases.iter().map(|alias| alias.value.as_str()).collect();
        if let Expr::Function(function) = expr
            && let name = function_name(&function.name)
            && (aliases.len() > 1 || self.is_generator(&name))
        {
            let args = self.argument_values(arguments(function));
            return self.generated_columns(&name, &args, &aliases, true);
        }
        if let Some(columns) = self.columns_by_pattern(expr) {
            return columns;
        }
        let value = self.expr(expr);
        if let Some(alias) = aliases.first() {
            return vec![self.named(alias, value)];
        }
        let name = match (self.plan[value].op, self.session.engine) {
            _ if self.plan.name(value).is_some() => return vec![value],
            (Op::Field(name), _) => name.to_owned(),
            (_, Engine::Flink) => format!("EXPR${position}"),
            (_, Engine::Spark) if self.session.is_engine_known => {
                SqlWriter { plan: &self.plan, inline: false, qualify: false, redact_literals: false }.sql(value)
            }
            _ => format!("_c{position}"),
        };
        vec![self.named(&name, value)]
    }

    pub(super) fn star_except(
        &mut self,
        qualifier: &[&Ident],
        options: &ast::WildcardAdditionalOptions,
    ) -> Vec<ExprId> {
        let mut row = self.star(qualifier);
        for left_out in options
            .opt_except
            .iter()
            .flat_map(|except| [&except.first_element].into_iter().chain(&except.additional_elements))
        {
            row.retain(|&id| !self.plan.name(id).is_some_and(|name| same(name, &left_out.value)));
        }
        row
    }

    /// The columns of `*`, `t.*` or `a_struct.*`.
    pub(super) fn star(&mut self, qualifier: &[&Ident]) -> Vec<ExprId> {
        if qualifier.is_empty() {
            return self.with_scope(|scope| scope.row).to_vec();
        }
        if let Some(row) = self.qualified_row(&qualifier.iter().map(|ident| ident.value.as_str()).collect::<Vec<_>>()) {
            return row.to_vec();
        }
        let value = self.reference(qualifier);
        self.fields_of(value)
    }

    /// Hive's ``SELECT `(dt|hr)?+.+` ``: the columns whose names match a pattern, unless one has that very name.
    fn columns_by_pattern(&mut self, expr: &Expr) -> Option<Vec<ExprId>> {
        let (pattern, qualifier) = match expr {
            Expr::Identifier(ident) => (ident, &[][..]),
            Expr::CompoundIdentifier(idents) => idents.split_last()?,
            _ => return None,
        };
        let pattern = Some(pattern.value.as_str())
            .filter(|text| [".*", ".+", "]+", "]*"].iter().any(|mark| text.contains(mark)))?;
        let row = self.star(&qualifier.iter().collect::<Vec<_>>());
        if row.iter().any(|&id| self.plan.name(id) == Some(pattern)) {
            return None;
        }
        // The idiom for "all but" rests on a possessive quantifier, which the regex crate does not have.
        let (pattern, keep) = pattern.strip_suffix("?+.+").map_or((pattern, true), |left_out| (left_out, false));
        Some(match RegexBuilder::new(&format!("^(?:{pattern})$")).case_insensitive(true).build() {
            Ok(regex) => row
                .into_iter()
                .filter(|&id| self.plan.name(id).is_none_or(|name| regex.is_match(name) == keep))
                .collect(),
            Err(_) => vec![self.run(GapCode::UnreadExpression, "a pattern of column names cannot be read")],
        })
    }

    fn group(&mut self, node: NodeId, group_by: &GroupByExpr, row: &[ExprId], plain_columns: Vec<ExprId>) -> NodeId {
        let (GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers)) = group_by;
        let (mut keys, mut pending): (_, Vec<&Expr>) = match group_by {
            GroupByExpr::All(_) => (plain_columns, Vec::new()),
            GroupByExpr::Expressions(exprs, _) => (Vec::new(), exprs.iter().rev().collect()),
        };
        for modifier in modifiers {
            if let GroupByWithModifier::GroupingSets(sets) = modifier {
                pending.insert(0, sets);
            }
        }
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::GroupingSets(sets) | Expr::Cube(sets) | Expr::Rollup(sets) => {
                    pending.extend(sets.iter().flatten().rev())
                }
                Expr::Tuple(exprs) => pending.extend(exprs.iter().rev()),
                _ => {
                    let key = self.key(expr, row);
                    keys.extend(Some(key).filter(|key| !keys.contains(key)));
                }
            }
        }
        if keys.is_empty() {
            node
        } else {
            self.plan.add_over(Operator::Aggregate(self.plan.list(&keys)), "Aggregate", node)
        }
    }

    fn sort(&mut self, node: NodeId, order_by: Option<&OrderBy>) -> NodeId {
        let row = self.row(node);
        let keys: Vec<ExprId> = match order_by.map(|order_by| &order_by.kind) {
            None => return node,
            Some(OrderByKind::All(_)) => row.to_vec(),
            Some(OrderByKind::Expressions(keys)) => {
                // `DISTRIBUTE BY` decides where rows go, and neither which there are nor their order.
                let orders = |key: &&ast::OrderByExpr| !matches!(&key.expr, Expr::Function(f) if function_name(&f.name) == DISTRIBUTE);
                keys.iter().filter(orders).map(|key| self.sort_key(key, row)).collect()
            }
        };
        if keys.is_empty() { node } else { self.plan.add_over(Operator::Sort(self.plan.list(&keys)), "Sort", node) }
    }

    pub(super) fn sort_key(&mut self, key: &ast::OrderByExpr, row: &[ExprId]) -> ExprId {
        let value = self.key(&key.expr, row);
        let descends = key.options.sort == Some(ast::OrderBySort::Desc);
        if descends { self.plan.unary(crate::plan::Unary::Descending, value) } else { value }
    }

    /// A key, which may be the number of a column of `row`.
    fn key(&mut self, expr: &Expr, row: &[ExprId]) -> ExprId {
        let Expr::Value(ast::ValueWithSpan { value: Value::Number(digits, _), .. }) = expr else {
            return self.expr(expr);
        };
        let position = digits.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match (position, self.plan.first_run(row)) {
            (Some(position), Some((start, gap))) if position >= start => self.plan.expr(Op::Unknown(gap), &[]),
            (Some(position), _) if position < row.len() => row[position],
            _ => self.plan.literal(Literal::Number(self.plan.text(digits))),
        }
    }
}
