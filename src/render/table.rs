//! Lays out rows of a label, a list and a note, by the width that each character has on a terminal.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::look::{FAINT, Look, printable};

const MARGIN: &str = "  ";
const ARROW: &str = " <- ";
const GUTTER: usize = 2;
/// A longer label or item does not widen its column, so that one odd name cannot push all others apart.
const WIDEST_LABEL: usize = 32;
const WIDEST_ITEM: usize = 64;
/// With less room than this beside the list, a note that does not fit goes beneath it.
const NARROWEST_NOTE: usize = 28;

/// Printable text in one style.
#[derive(Debug, Clone, Default)]
pub(super) struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub(super) fn new(style: Style, text: &str) -> Self {
        Self { text: printable(text).into_owned(), style }
    }
}

#[derive(Debug, Default)]
pub(super) struct Row {
    pub label: Cell,
    pub has_arrow: bool,
    /// One on each line.
    pub items: Vec<Cell>,
    pub note: Cell,
}

/// The widths that a set of rows share.
#[derive(Debug)]
pub(super) struct Layout {
    look: Look,
    label: usize,
    item: usize,
}

impl Layout {
    pub(super) fn of<'r>(rows: impl Iterator<Item = &'r Row> + Clone, look: Look) -> Self {
        let labels = rows.clone().map(|row| row.label.text.width());
        let items = rows.filter(|row| !row.note.text.is_empty()).flat_map(|row| &row.items);
        let label = labels.filter(|&width| width <= WIDEST_LABEL).max().unwrap_or(0);
        let item = items.map(|item| item.text.width()).filter(|&width| width <= WIDEST_ITEM).max().unwrap_or(0);
        Self { look, label, item }
    }

    pub(super) fn write(&self, out: &mut impl Write, row: &Row) -> io::Result<()> {
        let paint = |cell: &Cell| self.look.paint(cell.style, &cell.text);
        let list_start = MARGIN.len() + self.label + ARROW.len();
        let room_after = |start: usize| self.look.width.map_or(usize::MAX, |width| width.saturating_sub(start));
        let room = room_after(list_start + self.item + GUTTER);
        let is_beside = room >= row.note.text.width().min(NARROWEST_NOTE)
            && row.items.iter().all(|item| item.text.width() <= self.item);

        let mut lead = format!("{MARGIN}{}", paint(&row.label));
        match self.label.checked_sub(row.label.text.width()) {
            Some(padding) => lead += &" ".repeat(padding),
            None => lead += &format!("\n{MARGIN}{}", " ".repeat(self.label)),
        }
        lead += &if row.has_arrow { self.look.paint(FAINT, ARROW) } else { " ".repeat(ARROW.len()) };

        let beside = if is_beside { wrap(&row.note.text, room) } else { Vec::new() };
        let blank = Cell::default();
        for line in 0..row.items.len().max(beside.len()) {
            let item = row.items.get(line).unwrap_or(&blank);
            write!(out, "{lead}{}", paint(item))?;
            if let Some(part) = beside.get(line) {
                let padding = self.item + GUTTER - item.text.width();
                write!(out, "{:padding$}{}", "", self.look.paint(row.note.style, part))?;
            }
            writeln!(out)?;
            lead = " ".repeat(list_start);
        }
        if !is_beside {
            for part in wrap(&row.note.text, room_after(list_start + GUTTER).max(NARROWEST_NOTE)) {
                writeln!(out, "{:1$}{2}", "", list_start + GUTTER, self.look.paint(row.note.style, part))?;
            }
        }
        Ok(())
    }
}

/// `text` in lines of at most `room` cells, broken at spaces where it has any.
pub(super) fn wrap(mut text: &str, room: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    while !text.is_empty() {
        let mut used = 0;
        let overflow = text.char_indices().find(|&(at, c)| {
            used += c.width().unwrap_or(0);
            used > room && at > 0
        });
        let end = match overflow {
            None => text.len(),
            Some((at, ' ')) => at,
            Some((at, _)) => text[..at].rfind(' ').filter(|&space| space > 0).unwrap_or(at),
        };
        lines.push(&text[..end]);
        text = text[end..].strip_prefix(' ').unwrap_or(&text[end..]);
    }
    lines
}
