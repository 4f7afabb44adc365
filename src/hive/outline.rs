//! A plan's lines as a tree. Text nests by indentation, and `json` gives `EXPLAIN FORMATTED` the same shape.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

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
        let (mut start, mut previous_start) = (0, 0);
        for (number, end) in (first_line..).zip(memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()])) {
            let line = &text[start..end];
            let indent = line.bytes().take_while(|&byte| byte == b' ').count();
            let trimmed = line[indent..].trim_ascii_end();
            match builder.lines.last_mut() {
                Some(previous)
                    if indent < 2 && ends_inside_literal(previous.text) && !trimmed.starts_with("STAGE ") =>
                {
                    previous.text = text[previous_start..end].trim_ascii_end();
                }
                _ if trimmed.is_empty() => {}
                _ => {
                    builder.push(indent, trimmed, number);
                    previous_start = start + indent;
                }
            }
            start = end + 1;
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

/// Hive prints a string literal as it is, so a newline in one breaks the line.
fn ends_inside_literal(line: &str) -> bool {
    memchr::memchr_iter(b'\'', line.as_bytes()).count() % 2 == 1 && !line.ends_with(')') && line.contains(['(', ':'])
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
