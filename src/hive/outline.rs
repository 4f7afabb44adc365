//! A plan's lines as a tree. Text nests by indentation, and `json` gives `EXPLAIN FORMATTED` the same shape.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

use super::tokens::ends_inside_string;

/// The most newlines in the literals of one line.
const MAX_BREAKS: u32 = 32;

#[derive(Debug, Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    number: u32,
    descendants: u32,
}

/// A line with everything nested beneath it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry<'a>(&'a [Line<'a>]);

impl<'a> Entry<'a> {
    /// Reads indented text that starts on line `first_line` of the input.
    pub fn parse(text: &'a str, first_line: u32, arena: &'a Bump) -> Self {
        let mut builder = Builder::new(arena, first_line);
        for (_, number, line) in lines(text) {
            let indent = line.bytes().take_while(|&byte| byte == b' ').count();
            builder.push(indent, line[indent..].trim_ascii_end(), first_line + number);
        }
        builder.finish()
    }

    pub fn text(self) -> &'a str {
        self.0[0].text
    }

    pub fn line(self) -> u32 {
        self.0[0].number
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            let (child, after) = rest.split_at(rest.first()?.descendants as usize + 1);
            rest = after;
            Some(Self(child))
        })
    }

    /// This entry and all beneath it, in the order of printing.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.0.iter().enumerate().map(move |(at, line)| Self(&self.0[at..=at + line.descendants as usize]))
    }

    /// The value of `key: value`, if that is what this line is.
    pub fn value_of(self, key: &str) -> Option<&'a str> {
        Some(self.text().strip_prefix(key)?.strip_prefix(':')?.trim_ascii_start())
    }

    /// The child that is `key`, or starts with `key:`.
    pub fn child(self, key: &str) -> Option<Self> {
        self.children().find(|child| child.text() == key || child.value_of(key).is_some())
    }

    /// The value of the child `key: value`.
    pub fn attribute(self, key: &str) -> Option<&'a str> {
        self.children().find_map(|child| child.value_of(key))
    }

    /// The children of the child `key`, if there is one.
    pub fn entries(self, key: &str) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.child(key).into_iter().flat_map(Self::children)
    }

    /// The line as the entry of a map: `dt 2024-06-14`.
    pub fn pair(self) -> (&'a str, &'a str) {
        self.text().split_once(' ').unwrap_or((self.text(), ""))
    }

    /// The value of `name` in the map under `key`.
    pub fn lookup(self, key: &str, name: &str) -> Option<&'a str> {
        self.entries(key).map(Self::pair).find_map(|(entry, value)| (entry == name).then_some(value))
    }

    /// Whether both print the same lines.
    pub fn prints_as(self, other: Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(other.0).all(|(own, other)| own.text == other.text)
    }
}

/// The offset, the number from 0 and the text of each line that is not blank.
///
/// Hive prints a string literal as it is, so a line goes on past a newline inside one.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, u32, &str)> {
    let line_end = |from: usize| memchr::memchr(b'\n', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at);
    let (mut next, mut next_number) = (0, 0);
    let all = std::iter::from_fn(move || {
        let (start, number) = (Some(next).filter(|&next| next < text.len())?, next_number);
        let (mut end, mut breaks) = (line_end(start), 0);
        if is_broken_expression(&text[start..end]) {
            let ends = std::iter::successors(Some(end), |&end| (end < text.len()).then(|| line_end(end + 1)));
            let whole = (0..=MAX_BREAKS).zip(ends).skip(1).find(|&(_, end)| !ends_inside_string(&text[start..end]));
            (breaks, end) = whole.unwrap_or((0, end));
        }
        (next, next_number) = (end + 1, number + 1 + breaks);
        Some((start, number, &text[start..end]))
    });
    all.filter(|(_, _, line)| !line.trim_ascii_end().is_empty())
}

fn is_broken_expression(line: &str) -> bool {
    let Some(quote) = memchr::memchr(b'\'', line.as_bytes()) else { return false };
    let start = line[..quote].trim_ascii_start();
    let keys =
        ["expressions", "predicate", "predicates", "filterExpr", "keys", "aggregations", "arguments", "columns", " by"];
    let holds_expressions = start.starts_with("Hive")
        || start.starts_with(|first: char| first.is_ascii_digit())
        || start.split_once(": ").is_some_and(|(key, _)| keys.iter().any(|end| key.ends_with(end)));
    holds_expressions && ends_inside_string(line)
}

/// Collects lines under one nameless root.
pub(super) struct Builder<'a> {
    lines: ArenaVec<'a, Line<'a>>,
    /// The lines that may still get children, with their indentation.
    open: Vec<(usize, usize)>,
}

impl<'a> Builder<'a> {
    pub fn new(arena: &'a Bump, first_line: u32) -> Self {
        Self { lines: bumpalo::vec![in arena; Line { text: "", number: first_line, descendants: 0 }], open: Vec::new() }
    }

    pub fn push(&mut self, indent: usize, text: &'a str, number: u32) {
        self.close(indent);
        self.open.push((indent, self.lines.len()));
        self.lines.push(Line { text, number, descendants: 0 });
    }

    pub fn finish(mut self) -> Entry<'a> {
        self.close(0);
        self.lines[0].descendants = self.lines.len() as u32 - 1;
        Entry(self.lines.into_bump_slice())
    }

    fn close(&mut self, indent: usize) {
        while let Some((_, at)) = self.open.pop_if(|open| open.0 >= indent) {
            self.lines[at].descendants = (self.lines.len() - at - 1) as u32;
        }
    }
}
