//! `UPDATE` and `DELETE`, and the writes that Spark rewrites them and `MERGE` into.
//!
//! Every written column is given all the values that it may get, its old one included. `restore` takes that one out.

use super::lists::Items;
use super::lowering::Lowering;
use super::row::{Attribute, Row};
use super::syntax::{arguments, from};
use super::{Kind, connectors};
use crate::plan::{
    Dataset, Evidence, Expr, ExprId, GapCode, Infix, Literal, NodeId, Op, Operator, Relation, Scan, SqlWriter, Unary,
    Write, WriteMode,
};

impl<'a> Lowering<'_, 'a> {
    /// `ReplaceData`, which rewrites whole files, and `WriteDelta`, which writes the rows that change. Neither says
    /// what statement it is, and `WriteDelta` does not name its table.
    pub fn rewrite_rows(&mut self) -> Row<'a> {
        if !self.has_input() {
            return self.hidden_change();
        }
        let input = self.input();
        if self.plan.roots.contains(&input.node) {
            return input;
        }
        // An inner tree is a subquery of the condition, and no stand-in for a child that is cut off.
        let input = if self.tree.nodes[self.index].children.is_empty() { self.missing_input() } else { input };
        let mut columns = self.without_metadata(input.attributes);
        // Some of the columns that a list omits may be metadata, so their number is not known.
        if let Some(cut) = columns.iter().position(|column| column.name.is_empty())
            && let Op::Unknown(gap) = self.plan[columns[cut].expr].op
        {
            columns.truncate(cut);
            columns.push(Attribute::nameless(self.plan.expr(Op::Run(gap), &[])));
        }
        let mut row = Row { attributes: self.plan.list(&columns), ..input };
        let mode = if self.tree.nodes.iter().any(|node| node.kind == Some(Kind::MergeRows)) {
            WriteMode::Merge
        } else if columns.is_empty() {
            WriteMode::Delete
        } else if !self.label.starts_with("Replace") {
            WriteMode::Update
        } else if self.keeps_the_other_rows(row) {
            WriteMode::Delete
        } else {
            row = self.take_out_condition(row);
            WriteMode::Update
        };
        let mut write = self.write_v2(self.tree.arguments(self.index), mode).write;
        if let (Relation::Unknown(_), Some(scan)) = (write.target, self.plan.scan(self.first_scan(input.node))) {
            (write.target, write.dataset) = (scan.relation, scan.dataset.clone());
        }
        self.add_change(write, row)
    }

    /// Whether `row` is the rows that a `DELETE` spares. If so, its filter becomes the statement's own again.
    fn keeps_the_other_rows(&mut self, row: Row<'a>) -> bool {
        let plan = &self.plan;
        let is_whole = plan.first_run(plan[row.node].output).is_none() && row.openings.is_empty();
        let changes = |column: &Attribute| {
            !self.is_old_value(column.expr, column.name)
                && !matches!(plan[plan.resolve(column.expr)].op, Op::Unknown(_) | Op::Inferred(_) | Op::Run(_))
        };
        if row.attributes.iter().any(changes) {
            return false;
        }
        let nodes = std::iter::successors(Some(row.node), |&node| plan[node].inputs.first().copied());
        let conditions = nodes.flat_map(|node| plan[node].operator.row_expressions());
        let negated = |term: ExprId| match plan[term] {
            Expr { op: Op::Unary(Unary::Not), args: &[test] }
                if let Expr { op: Op::Infix(Infix::NullSafeEq), args: &[condition, truth] } = plan[test]
                    && plan[truth].op == Op::Literal(Literal::Boolean(true)) =>
            {
                Some((term, condition))
            }
            _ => None,
        };
        let Some((term, condition)) = conditions.flat_map(|&it| plan.conjuncts(it)).find_map(negated) else {
            return is_whole;
        };
        self.plan[term] = Expr { op: Op::Witnessed(Evidence::Plan), args: self.plan.list(&[condition]) };
        true
    }

    /// Turns `if (condition) new else old`, in every column that changes, back into `new` under a filter.
    fn take_out_condition(&mut self, row: Row<'a>) -> Row<'a> {
        let mut choices = Vec::new();
        for column in row.attributes {
            let value = self.plan.resolve(column.expr);
            // With a subquery in the condition, the changed rows are one branch of a union.
            let value = match self.plan[value] {
                Expr { op: Op::OneOf, args: &[changed, _] } => self.plan.resolve(changed),
                _ => value,
            };
            match self.plan[value] {
                Expr { op: Op::Case, args: &[condition, new, old] } if self.is_old_value(old, column.name) => {
                    choices.push((value, condition, new));
                }
                Expr { op: Op::Unknown(_) | Op::Inferred(_) | Op::Run(_), .. } => {}
                _ if self.is_old_value(value, column.name) => {}
                _ => return row,
            }
        }
        let writer = SqlWriter { plan: &self.plan, inline: true, qualify: false, redact_literals: false };
        let mut conditions = choices.iter().map(|&(_, condition, _)| writer.sql(condition));
        if !conditions.next().is_some_and(|first| conditions.all(|other| other == first)) {
            return row;
        }
        for &(choice, _, new) in &choices {
            self.plan[choice] = Expr { op: Op::Witnessed(Evidence::Plan), args: self.plan.list(&[new]) };
        }
        self.emit_over(Operator::Filter(choices[0].1), row)
    }

    fn is_old_value(&self, value: ExprId, column: &str) -> bool {
        let value = self.plan.resolve(value);
        matches!(self.plan[value].op, Op::Stored { .. })
            && self.plan.name(value).is_some_and(|name| name.eq_ignore_ascii_case(column))
    }

    /// The first leaf beneath `node`. Spark puts the table that it changes on the left of every join.
    pub fn first_scan(&self, node: NodeId) -> NodeId {
        std::iter::successors(Some(node), |&node| self.plan[node].inputs.first().copied()).last().unwrap_or(node)
    }

    /// `DeleteFromTable db.t, [region = 'US'], …`, which the source carries out alone.
    pub fn delete_by_filter(&mut self) -> Row<'a> {
        let text = self.tree.arguments(self.index);
        let mut write = self.write_v2(text, WriteMode::Delete).write;
        if let Some(name) = text.split_once(", [").map(|(name, _)| name).filter(|name| !name.contains(' ')) {
            write = self.write_named(name, WriteMode::Delete).write;
        }
        let details = Scan { dataset: write.dataset.clone(), ..Scan::of(write.target) };
        let scan = self.plan.add_scan(self.label, details);
        let list = text.split_once(", [").and_then(|(_, list)| list.rsplit_once(']'));
        let filters = self.connector_expressions(scan, list.map_or("...", |(filters, _)| filters));
        self.plan.scan_mut(scan).into_iter().for_each(|scan| scan.filters.clone_from(&filters));
        let row = self.row_of(scan, &[], false);
        self.add_change(write, row)
    }

    /// Delta's ``UpdateCommand Delta[…], `db`.`t`, [a#1, (b#2 * 2)], condition`` and ``DeleteCommand log, `db`.`t`,
    /// condition``, over the table's relation. The list has a value for each of its columns.
    pub fn delta_change(&mut self, mode: WriteMode) -> Row<'a> {
        let mut row = self.input();
        if self.plan.roots.contains(&row.node) {
            return row;
        }
        let text = self.tree.arguments(self.index);
        let own = |part: &&str| part.contains('#') || part.starts_with('[');
        let mut rest = arguments(text).skip(1).find(own).map_or("", |part| from(text, part));
        let mut write = self.delta_target(&text[..text.len() - rest.len()], mode);
        let scan = self.first_scan(row.node);
        match self.plan.scan_mut(scan) {
            Some(scan) if scan.relation.name().is_some() && !matches!(write.target, Relation::Table(_)) => {
                write.target = scan.relation;
                write.dataset = write.dataset.or(scan.dataset.clone());
            }
            Some(scan) => (scan.relation, scan.dataset) = (write.target, write.dataset.clone()),
            None => {}
        }
        self.enter(&[row]);
        let mut columns = Vec::new();
        if mode == WriteMode::Update {
            let (mut values, after) = self.list(rest, Items::Plain);
            self.pad(&mut values);
            columns = self.without_metadata(row.attributes);
            let fits = values.items.len() == columns.len();
            for (position, column) in columns.iter_mut().enumerate() {
                column.expr = match values.items.get(position).filter(|_| fits) {
                    Some(value) => value.expr,
                    None => self.plan.unknown(GapCode::UnreadExpression, "the new values do not fit the columns"),
                };
            }
            rest = after;
        }
        if !rest.is_empty() {
            let condition = self.expression(rest).0;
            row = self.emit_over(Operator::Filter(condition), row);
        }
        self.add_change(write, Row { attributes: self.plan.list(&columns), ..row })
    }

    /// The table in ``…, `db`.`t`, Delta[version=3, file:/t]``, or else the path.
    pub fn delta_target(&self, text: &'a str, mode: WriteMode) -> Write<'a> {
        let quoted = arguments(text).filter(|part| part.starts_with('`') || part.starts_with("CatalogTable(")).last();
        let table = quoted.and_then(|part| match part.strip_prefix('`').and_then(|name| name.strip_suffix('`')) {
            Some(_) => Some(self.sources.dotted_name(part)),
            None => self.sources.catalog_table(part),
        });
        match (table, connectors::delta_path(text)) {
            (None, Some(path)) => self.write_to_path(path, mode, None).write,
            (table, path) => Write { dataset: path.map(Dataset::at), ..Write::to(self.target(table), mode) },
        }
    }

    /// A command such as Hudi's `MergeIntoHoodieTableCommand`, which prints its clauses but not its tables.
    pub fn hidden_change(&mut self) -> Row<'a> {
        if self.has_input() {
            let input = self.input();
            if self.plan.roots.contains(&input.node) {
                return input;
            }
        }
        let modes = [("Merge", WriteMode::Merge), ("Delete", WriteMode::Delete), ("Update", WriteMode::Update)];
        let Some(&(_, mode)) = modes.iter().find(|(word, _)| self.label.contains(word)) else {
            let input = self.input();
            let gap = self.plan.gap(GapCode::CutShort, &format!("the input of {} is missing", self.label));
            return self.unknown_write(input, gap);
        };
        let message = format!("{} prints neither its target nor its source", self.label);
        let gap = self.plan.gap_with_remedy(GapCode::UnknownTarget, &message, self.plan.vocabulary().remedy("sql"));
        let row = self.emit_unknown(gap, &[]);
        self.add_change(Write::to(Relation::Unknown(gap), mode), row)
    }

    /// Adds the root that stores the columns of `row` under their own names.
    pub fn add_change(&mut self, mut write: Write<'a>, row: Row<'a>) -> Row<'a> {
        let row = if write.mode == WriteMode::Delete { Row { attributes: &[], ..row } } else { row };
        write.names = row.attributes.iter().map(|column| Some(column.name).filter(|name| !name.is_empty())).collect();
        let values = self.by_position(row);
        let node = self.plan.add(Operator::Write(Box::new(write)), self.label, &[row.node], &values);
        self.plan.roots.push(node);
        Row { node, ..row }
    }

    /// Whether anything is printed beneath the current operator.
    pub fn has_input(&self) -> bool {
        let node = &self.tree.nodes[self.index];
        !node.children.is_empty() || !node.inner.is_empty()
    }

    /// The input of a command that prints only the first line of its query.
    pub fn unprinted_query(&mut self) -> Row<'a> {
        let message = format!("{} prints only the first line of its query", self.label);
        let remedy = self.plan.vocabulary().remedy("unprinted-query");
        let gap = self.plan.gap_with_remedy(GapCode::HiddenExpression, &message, remedy);
        self.emit_unknown(gap, &[])
    }
}
