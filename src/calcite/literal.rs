//! Literals, types and search ranges.

use std::borrow::Cow;
use std::ops::Bound;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while_m_n};
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{opt, recognize};
use nom::{IResult, Parser as _};

use super::brackets::{escaped_literal_end, plain_literal_end};
use super::calls::{self, Range};
use super::{Columns, Parser, first_word};
use crate::plan::{ExprId, Literal};

/// What ends a type, beside a comma or a bracket.
const AFTER_TYPE: [&str; 11] =
    [" AS ", " AND ", " OR ", " IS ", " PRECEDING", " FOLLOWING", " OVER ", " DESC", " NULLS ", " RANG", " ROWS "];

impl<'a, C: Columns<'a>> Parser<'a, C> {
    /// `'a'`, `_UTF-16LE'a':VARCHAR(9) CHARACTER SET "UTF-16LE"`, `-1.5E3`, `2024-06-01`, `5000:INTERVAL SECOND`.
    pub(super) fn literal(&mut self) -> Option<ExprId> {
        let (literal, rest) = match string(self.rest) {
            Some((Cow::Borrowed(text), rest)) => (Literal::Text(text), rest),
            Some((Cow::Owned(text), rest)) => (Literal::Text(self.plan().text(&text)), rest),
            None => unquoted(self.rest)?,
        };
        self.rest = rest;
        let data_type = if self.eat(":") { self.data_type() } else { "" };
        Some(match literal {
            Literal::Number(amount) if data_type.starts_with("INTERVAL") => {
                calls::interval(self.plan(), amount, data_type)
            }
            _ => self.plan().literal(literal),
        })
    }

    /// `DECIMAL(18, 2) NOT NULL`, `(INTEGER, BIGINT) MAP`, `RecordType:peek_no_expand(INTEGER a)`.
    pub(super) fn data_type(&mut self) -> &'a str {
        let (bytes, mut depth) = (self.rest.as_bytes(), 0_usize);
        let ends_type = |at: usize| {
            let rest = &self.rest[at..];
            let is_operator = matches!(bytes.get(at + 1), Some(b'=' | b'<' | b'>' | b'+' | b'-' | b'/' | b'}'));
            is_operator || rest.starts_with(" * ") || AFTER_TYPE.iter().any(|word| rest.starts_with(word))
        };
        let end = (0..bytes.len()).find(|&at| {
            match bytes[at] {
                b'(' | b'<' => depth += 1,
                b')' | b'>' if depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                b',' | b')' | b']' | b'}' | b';' => return true,
                b'.' => return !bytes.starts_with(b"*"),
                b' ' => return ends_type(at),
                _ => {}
            }
            false
        });
        self.take(end.unwrap_or(bytes.len()))
    }

    /// What follows `SEARCH(value, Sarg[`: `1, (5..9], (20..+∞); NULL AS TRUE]:INTEGER`.
    pub(super) fn search(&mut self, value: ExprId) -> Option<ExprId> {
        let everything = (Bound::Unbounded, Bound::Unbounded);
        let mut ranges = Vec::new();
        let mut matches_null = false;
        loop {
            if self.eat("IS NOT NULL") || self.eat("NOT NULL") || self.eat("=") {
                ranges.push(everything);
            } else if self.eat("TRUE") {
                ranges.push(everything);
                matches_null = true;
            } else if self.eat("IS NULL") || self.eat("NULL AS TRUE") || self.eat("NULL") || self.eat("null") {
                matches_null = true;
            } else if !(self.eat("FALSE") || self.eat("<>") || self.rest.starts_with(']')) {
                ranges.push(self.range()?);
            }
            if self.eat("; NULL AS FALSE") || !(self.eat(", ") || self.eat("; ") || self.eat(" OR ")) {
                break;
            }
        }
        self.expect("]")?;
        if self.eat(":") {
            self.data_type();
        }
        Some(calls::search(self.plan(), value, &ranges, matches_null))
    }

    fn range(&mut self) -> Option<Range> {
        let closed_below = self.eat("[");
        if !closed_below && !self.eat("(") {
            let point = self.literal()?;
            return Some((Bound::Included(point), Bound::Included(point)));
        }
        // A console that is not UTF-8 prints `?` for infinity.
        let lower = if self.eat("-∞") || self.eat("-?") { None } else { Some(self.literal()?) };
        self.expect("..")?;
        let upper = if self.eat("+∞") || self.eat("+?") { None } else { Some(self.literal()?) };
        let closed_above = self.eat("]");
        if !closed_above {
            self.expect(")")?;
        }
        let bound = |value: Option<ExprId>, closed| match value {
            Some(value) if closed => Bound::Included(value),
            Some(value) => Bound::Excluded(value),
            None => Bound::Unbounded,
        };
        Some((bound(lower, closed_below), bound(upper, closed_above)))
    }
}

fn string(text: &str) -> Option<(Cow<'_, str>, &str)> {
    if let Some(body) = text.strip_prefix('\'') {
        let end = plain_literal_end(body)?;
        return Some((Cow::Borrowed(&body[..end]), &body[end + 1..]));
    }
    let body = ["_UTF-16LE'", "_UTF-8'", "u&'"].iter().find_map(|opening| text.strip_prefix(opening))?;
    let (value, rest) = body.split_at(escaped_literal_end(body)?);
    Some((if value.contains('\'') { value.replace("''", "'").into() } else { value.into() }, &rest[1..]))
}

fn unquoted(text: &str) -> Option<(Literal<'_>, &str)> {
    let (rest, literal) = alt((
        moment.map(Literal::Text),
        number.map(Literal::Number),
        tag("null").map(|_| Literal::Null),
        tag("true").map(|_| Literal::Boolean(true)),
        tag("false").map(|_| Literal::Boolean(false)),
        recognize((tag("X'"), take_until("'"), char('\''))).map(Literal::Other),
    ))
    .parse(text)
    .ok()?;
    first_word(rest).is_empty().then_some((literal, rest))
}

/// A number, which Flink may end in `L`.
fn number(text: &str) -> IResult<&str, &str> {
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    let digits = recognize((opt(char('-')), digit1, opt((char('.'), digit1)), opt(exponent)));
    (digits, opt(char('L'))).map(|(digits, _)| digits).parse(text)
}

/// `2024-06-01`, `10:00:00.5` or both.
fn moment(text: &str) -> IResult<&str, &str> {
    let digits = |count| take_while_m_n(count, count, |c: char| c.is_ascii_digit());
    let time = || (digits(2), char(':'), digits(2), char(':'), digits(2), opt((char('.'), digit1)));
    let date = (digits(4), char('-'), digits(2), char('-'), digits(2), opt((char(' '), time())));
    alt((recognize(date), recognize(time()))).parse(text)
}
