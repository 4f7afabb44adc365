//! What Flink adds to Calcite's expressions: columns by their unquoted names, and select lists.

use super::{References, Scope};
use crate::calcite::{Columns, Parser, first_word, split};
use crate::flink::build::Builder;
use crate::plan::{ExprId, GapCode, Plan};

/// Resolves references in a scope.
pub(in crate::flink) struct Resolver<'p, 'a> {
    pub builder: &'p mut Builder<'a>,
    pub scope: &'p Scope<'a>,
}

impl<'a> Builder<'a> {
    /// A parser of `text`, whose references mean the columns of `scope`.
    pub fn parse<'p>(&'p mut self, scope: &'p Scope<'a>, text: &'a str) -> Parser<'a, Resolver<'p, 'a>> {
        Parser { depth: self.depth, ..Parser::new(Resolver { builder: self, scope }, text) }
    }
}

impl<'a> Columns<'a> for Resolver<'_, 'a> {
    fn plan(&mut self) -> &mut Plan<'a> {
        &mut self.builder.plan
    }

    fn ordinal(&mut self, position: usize) -> ExprId {
        match self.scope.references {
            References::Names => {
                let name = self.builder.plan.text(&format!("${position}"));
                self.scope.named(self.builder, name)
            }
            References::Ordinals | References::Either => self.scope.at(self.builder, position),
        }
    }

    fn name(&mut self, text: &'a str, is_call: bool) -> Option<(ExprId, usize)> {
        if let Some(name) = self.scope.odd_name_at(text) {
            return Some((self.scope.named(self.builder, name), name.len()));
        }
        if is_call {
            return None;
        }
        if let Some(column) = self.past_pattern_variable(text) {
            let name = self.scope.odd_name_at(column).unwrap_or(first_word(column));
            let id = match name.strip_prefix('$').and_then(|digits| digits.parse().ok()) {
                Some(position) => self.scope.at(self.builder, position),
                None => self.scope.named(self.builder, name),
            };
            return Some((id, text.len() - column.len() + name.len()));
        }
        let word = first_word(text);
        let starts_literal = text[word.len()..].starts_with(['\'', '-', ':']);
        self.scope.listed(word).filter(|_| !starts_literal).map(|column| (column, word.len()))
    }

    fn word(&mut self, word: &'a str, after: &'a str) -> (ExprId, usize) {
        match after.strip_prefix('.').filter(|_| word.starts_with("$cor")) {
            Some(field) => {
                let (column, length) = self.builder.correlated(word, field);
                (column, 1 + length)
            }
            None if self.scope.references == References::Ordinals => (self.call(word, &[]), 0),
            None => (self.scope.named(self.builder, word), 0),
        }
    }

    fn call(&mut self, name: &'a str, args: &[ExprId]) -> ExprId {
        self.builder.call(name, args)
    }

    fn subquery(&mut self, block: &'a str, depth: usize) -> Option<ExprId> {
        self.builder.subquery(block, depth)
    }

    fn unread(&mut self) -> ExprId {
        self.builder.misfit(GapCode::UnreadExpression, "an expression could not be read")
    }
}

impl<'a> Resolver<'_, 'a> {
    /// What follows `A.` or `*.`, unless `A` is a column with fields.
    fn past_pattern_variable(&self, text: &'a str) -> Option<&'a str> {
        if self.scope.references != References::Either {
            return None;
        }
        let variable = if text.starts_with("*.") { "*" } else { first_word(text) };
        let column = text[variable.len()..].strip_prefix('.')?;
        let names_column = column.starts_with('$') || self.scope.listed(first_word(column)).is_some();
        let is_variable = !variable.starts_with(|first: char| first == '$' || first.is_ascii_digit());
        (is_variable && (names_column || self.scope.listed(variable).is_none())).then_some(column)
    }
}

impl<'a> Parser<'a, Resolver<'_, 'a>> {
    /// The columns of a select list: `a, (b + 1) AS c`.
    pub(in crate::flink) fn select_list(mut self) -> Vec<ExprId> {
        let mut row = Vec::new();
        while !self.rest.is_empty() {
            row.push(self.select_item());
        }
        row
    }

    /// One item of a select list, with the comma after it.
    pub(in crate::flink) fn select_item(&mut self) -> ExprId {
        let (name, value) = self.named_value();
        self.columns.builder.named(name, value)
    }

    /// The name and the value of the next item.
    pub(in crate::flink) fn named_value(&mut self) -> (&'a str, ExprId) {
        let start = self.rest;
        let value = self.expression().filter(|_| self.at_item_end() || self.rest.starts_with(" AS "));
        let value = value.unwrap_or_else(|| self.skip_to_alias(start));
        let printed = &start[..start.len() - self.rest.len()];
        (self.alias().unwrap_or(printed), value)
    }

    /// Gives up on the item that begins at `start`, and goes on at its alias.
    pub(in crate::flink) fn skip_to_alias(&mut self, start: &'a str) -> ExprId {
        let item = split(start).next().unwrap_or_default();
        self.rest = &start[item.rfind(" AS ").unwrap_or(item.len())..];
        self.columns.unread()
    }

    /// ` AS name`, if it comes next, and the comma after it.
    pub(in crate::flink) fn alias(&mut self) -> Option<&'a str> {
        let alias = self.eat(" AS ").then(|| {
            let mut items = split(self.rest);
            let mut length = items.next().map_or(0, str::len);
            // An item without an alias is an input's name, so anything else is the rest of this alias.
            if !self.columns.scope.is_open() {
                for item in items {
                    let is_item = self.columns.scope.listed(item).is_some()
                        || item.contains(" AS ")
                        || self.columns.scope.odd_name_at(&self.rest[length + 2..]).is_some();
                    if is_item {
                        break;
                    }
                    length += 2 + item.len();
                }
            }
            self.take(length)
        });
        self.eat(", ");
        alias
    }

    pub(in crate::flink) fn at_item_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(", ")
    }
}
