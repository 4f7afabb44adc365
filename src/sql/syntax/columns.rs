//! The items of a table's column list.

use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::ddl::{CreateTable, like};
use super::tokens::{Parsed, Words, is, slice};
use super::types::data_type;
use crate::catalog::ColumnKind;

#[derive(Debug, Clone)]
pub struct ColumnDefinition {
    pub name: String,
    /// The definition is of a field inside the column `name`: `ADD COLUMN point.z DOUBLE`.
    pub is_nested: bool,
    pub data_type: Option<String>,
    pub kind: ColumnKind,
    pub not_null: bool,
    pub primary_key: bool,
    pub position: Option<Position>,
}

#[derive(Debug, Clone)]
pub enum Position {
    First,
    After(String),
}

/// A column, or `None` for a watermark, a constraint or a `LIKE`, which go into `table`.
pub fn table_element(parser: &mut Parser, text: &str, table: &mut CreateTable) -> Parsed<Option<ColumnDefinition>> {
    let opens = |n: usize| *parser.ahead(n) == Token::LParen && !matches!(parser.ahead(n + 1), Token::Number(..));
    let is_constraint = parser.sees_any(&["primary key", "foreign key", "watermark for", "period for", "unique key"])
        || (parser.sees("constraint")
            && ["primary", "foreign", "unique", "check"].iter().any(|w| is(parser.ahead(2), w)))
        || (parser.sees_any(&["unique", "check"]) && opens(1))
        || (parser.sees_any(&["key", "index"])
            && opens(2)
            && !is(parser.ahead(1), "row")
            && !is(parser.ahead(1), "as"));
    if is_constraint {
        while !parser.at_item_end() {
            if parser.eat("primary key") {
                table.primary_key = parser.list(|parser| parser.name())?;
            } else {
                parser.skip();
            }
        }
        Ok(None)
    } else if parser.eat("like") {
        table.like = Some(like(parser)?);
        Ok(None)
    } else {
        column_definition(parser, text).map(Some)
    }
}

/// `id BIGINT NOT NULL COMMENT 'x'`, `net AS total - discount`, `ts TIMESTAMP METADATA FROM 'timestamp' VIRTUAL`, or
/// a name alone. Unknown words are refused: after a lost comma or a stray quote they would hide a column.
pub fn column_definition(parser: &mut Parser, text: &str) -> Parsed<ColumnDefinition> {
    let mut path = parser.dotted_name()?;
    let mut column = ColumnDefinition {
        is_nested: path.len() > 1,
        name: path.swap_remove(0),
        data_type: None,
        kind: ColumnKind::Physical,
        not_null: false,
        primary_key: false,
        position: None,
    };
    if parser.eat("as") {
        column.kind = ColumnKind::Computed(expression_text(parser, text)?);
    } else if !parser.at_item_end() && !parser.sees("comment") {
        column.data_type = Some(data_type(parser)?);
    }
    while !parser.at_item_end() {
        if parser.eat("comment") {
            parser.string()?;
        } else if parser.eat("not null") {
            column.not_null = true;
        } else if parser.eat("primary key") {
            column.primary_key = true;
        } else if parser.eat("metadata") {
            let key = if parser.eat("from") { parser.string()? } else { column.name.clone() };
            column.kind = ColumnKind::Metadata { key, writable: !parser.eat("virtual") };
        } else if parser.sees_any(&["first", "after"]) {
            column.position = position(parser)?;
        } else if parser.eat_any(&["constraint", "character set", "collate"]) {
            parser.name()?;
        } else if parser.eat_any(&["default", "generated", "check", "references", "mask", "on update"]) {
            expression_text(parser, text)?;
        } else if !parser.eat_any(&FLAGS) {
            return parser.fail("a comma after the column");
        }
    }
    Ok(column)
}

const FLAGS: [&str; 13] = [
    "null",
    "unique",
    "not enforced",
    "enforced",
    "enable",
    "disable",
    "validate",
    "novalidate",
    "rely",
    "norely",
    "auto_increment",
    "cascade",
    "restrict",
];

/// The text up to the end of the item, or to its comment or position.
fn expression_text(parser: &mut Parser, text: &str) -> Parsed<String> {
    if parser.at_item_end() {
        return parser.fail("an expression");
    }
    let start = parser.peek_token_ref().span.start;
    loop {
        parser.skip();
        let has_comment = parser.sees("comment") && matches!(parser.ahead(1), Token::SingleQuotedString(_));
        let ends_after = |n: usize| matches!(parser.ahead(n), Token::Comma | Token::RParen | Token::EOF);
        let follows_operand =
            matches!(parser.get_current_token().token, Token::Word(_) | Token::Number(..) | Token::RParen);
        let has_position = (parser.sees("first") && ends_after(1)) || (parser.sees("after") && ends_after(2));
        if parser.at_item_end() || has_comment || (has_position && follows_operand) {
            return Ok(slice(text, start, parser.get_current_token().span.end).to_owned());
        }
    }
}

pub fn position(parser: &mut Parser) -> Parsed<Option<Position>> {
    if parser.eat("after") {
        return Ok(Some(Position::After(parser.name()?)));
    }
    Ok(parser.eat("first").then_some(Position::First))
}
