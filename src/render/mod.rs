//! Records, trees and errors as text for people and for other programs.
//!
//! Plans are other people's text. Every format passes names and expressions through [`printable`] and then through
//! its own quoting, so that they stay text in a terminal, a spreadsheet or a diagram.

mod csv;
mod diagnostic;
mod diagram;
mod gate;
mod json;
mod look;
pub(crate) mod page;
mod rows;
mod table;
mod text;
mod tree;
mod verdicts;
mod walk;

use std::io::{self, Write};

pub use diagnostic::{Severity, diagnostic};
pub use gate::gate;
pub use json::write_json_line;
pub use look::{Look, printable};
pub use rows::{TableFormat, report};
pub use tree::tree;
pub use verdicts::{VerdictFormat, verdicts};
pub use walk::{Answer, walk};

use crate::Record;
use crate::catalog::Catalog;
use crate::export::openlineage::Emitter;
use crate::graph::job_of;
use crate::lineage::{Column, Output, OutputKind};

/// How records are printed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A table for people to read
    #[default]
    Text,
    /// One array of records
    Json,
    /// One record a line
    Jsonl,
    /// One row for each source of each column
    Csv,
    /// A Graphviz diagram
    Dot,
    /// A Mermaid flowchart
    Mermaid,
    /// The lineage page, in one file that opens offline
    Html,
    /// OpenLineage run events, one a line
    Openlineage,
}

/// Writes records as they come. Only the diagrams and the page hold anything back: each distinct edge, once.
///
/// ```
/// use unplan::render::{Format, Look, Renderer};
///
/// let mut renderer = Renderer::new(Format::Jsonl, Look::PLAIN, Vec::new());
/// renderer.record(&unplan::Record::default())?;
/// assert!(renderer.finish()?.ends_with(b"\"outputs\":[]}\n"));
/// # std::io::Result::Ok(())
/// ```
#[derive(Debug)]
pub struct Renderer<W> {
    format: Format,
    look: Look,
    out: W,
    is_first: bool,
    diagram: diagram::Diagram,
    collection: Option<page::Collection>,
    catalog: Catalog,
}

impl<W: Write> Renderer<W> {
    /// A renderer that has written nothing yet. It makes many small writes, so `out` should buffer.
    pub fn new(format: Format, look: Look, out: W) -> Self {
        Self {
            format,
            look,
            out,
            is_first: true,
            diagram: diagram::Diagram::default(),
            collection: None,
            catalog: Catalog::default(),
        }
    }

    /// Lets the page and the events show the columns and types that `catalog` declares.
    pub fn with_catalog(mut self, catalog: &Catalog) -> Self {
        if matches!(self.format, Format::Html | Format::Openlineage) {
            self.catalog = catalog.clone();
        }
        self
    }

    /// Adds one statement.
    pub fn record(&mut self, record: &Record) -> io::Result<()> {
        let is_first = std::mem::replace(&mut self.is_first, false);
        let out = &mut self.out;
        match self.format {
            Format::Text => {
                out.write_all(if is_first { b"" } else { b"\n" })?;
                text::write(out, record, self.look)
            }
            Format::Json => json::write_element(out, record, is_first),
            Format::Jsonl => write_json_line(out, record),
            Format::Csv => csv::write(out, Some(record), is_first),
            Format::Html => {
                let collection = match &mut self.collection {
                    Some(collection) => collection,
                    none => none.insert(page::Collection::new().map_err(io::Error::other)?),
                };
                collection.add(record.clone(), None).map_err(io::Error::other)
            }
            Format::Openlineage => {
                let events = Emitter::default().events(record, job_of(record), &self.catalog);
                events.iter().try_for_each(|event| write_json_line(out, event))
            }
            Format::Dot | Format::Mermaid => {
                self.diagram.add(record);
                Ok(())
            }
        }
    }

    /// Sends on what has been written so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Ends the document, which is valid also without a record, and gives the writer back.
    pub fn finish(mut self) -> io::Result<W> {
        let out = &mut self.out;
        match self.format {
            Format::Text | Format::Jsonl | Format::Openlineage => {}
            Format::Json => out.write_all(if self.is_first { b"[]\n" } else { b"\n]\n" })?,
            Format::Csv => csv::write(out, None, self.is_first)?,
            Format::Html => {
                let tables = self.collection.map(|collection| collection.tables(&self.catalog)).transpose();
                page::write(out, &tables.map_err(io::Error::other)?.unwrap_or_default())?;
            }
            Format::Dot => self.diagram.write_dot(out)?,
            Format::Mermaid => self.diagram.write_mermaid(out)?,
        }
        out.flush()?;
        Ok(self.out)
    }
}

/// What people are shown as an output's name.
fn output_name(output: &Output) -> &str {
    match (&output.table, output.kind) {
        (Some(table), _) => table,
        (None, OutputKind::Query) => "(query)",
        (None, OutputKind::Write) => "(unnamed target)",
    }
}

/// What people are shown as the name of the column at `position`, counted from 0.
fn column_name(column: &Column, position: usize) -> String {
    column.target_column.clone().unwrap_or_else(|| format!("(column {})", position + 1))
}

/// The word that JSON has for one of the record's enums.
fn word(value: impl serde::Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(word)) => word,
        _ => String::new(),
    }
}
