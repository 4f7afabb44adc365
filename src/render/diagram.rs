//! `--format dot` and `--format mermaid`: all statements in one picture, with one box for each table.

use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::{column_name, output_name, printable};
use crate::Record;
use crate::lineage::IndirectRole;
use crate::plan::Evidence;

const HEADING_FILL: &str = "#dbe7f5";
const PARTIAL_FILL: &str = "#ffe9b3";
const PARTIAL_MARK: &str = " (partial)";

#[derive(Debug, Default)]
pub(super) struct Diagram {
    tables: IndexMap<TableKey, Table>,
    edges: IndexSet<Edge>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum TableKey {
    Named(String),
    /// Each output without a name is a box of its own.
    Nameless(usize),
}

#[derive(Debug)]
struct Table {
    name: String,
    /// By name in lower case, as engines print a name the way each query spells it.
    columns: IndexMap<String, Column>,
}

#[derive(Debug)]
struct Column {
    name: String,
    is_partial: bool,
}

/// The positions of a table, and of a column within it.
type Place = (usize, usize);

#[derive(Debug, PartialEq, Eq, Hash)]
enum Edge {
    Value { from: Place, to: Place, is_inferred: bool },
    Rows { from: Place, table: usize, role: IndirectRole },
}

impl Diagram {
    pub(super) fn add(&mut self, record: &Record) {
        for input in &record.inputs {
            self.table(&input.table);
        }
        for output in &record.outputs {
            let table = match &output.table {
                Some(name) => self.table(name),
                None => self.insert(TableKey::Nameless(self.tables.len()), output_name(output)),
            };
            for (position, column) in output.columns.iter().enumerate() {
                let name = column_name(column, position);
                // A query may return two columns of one name.
                let key = if output.table.is_some() { name.to_lowercase() } else { position.to_string() };
                let to = self.column(table, key, &name);
                self.tables[table].columns[to.1].is_partial |= !column.is_complete();
                for source in &column.source_columns {
                    let from = self.source(&source.source_table, &source.source_column);
                    self.edges.insert(Edge::Value { from, to, is_inferred: source.evidence == Evidence::Inferred });
                }
            }
            for indirect in &output.indirect {
                let from = self.source(&indirect.source_table, &indirect.source_column);
                self.edges.insert(Edge::Rows { from, table, role: indirect.role });
            }
        }
    }

    fn table(&mut self, name: &str) -> usize {
        let is_path = name.contains('/');
        self.insert(TableKey::Named(if is_path { name.to_owned() } else { name.to_lowercase() }), name)
    }

    fn insert(&mut self, key: TableKey, name: &str) -> usize {
        let entry = self.tables.entry(key);
        let position = entry.index();
        entry.or_insert_with(|| Table { name: name.to_owned(), columns: IndexMap::new() });
        position
    }

    fn source(&mut self, table: &str, column: &str) -> Place {
        let table = self.table(table);
        self.column(table, column.to_lowercase(), column)
    }

    fn column(&mut self, table: usize, key: String, name: &str) -> Place {
        let entry = self.tables[table].columns.entry(key);
        let position = entry.index();
        entry.or_insert_with(|| Column { name: name.to_owned(), is_partial: false });
        (table, position)
    }

    pub(super) fn write_dot(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "digraph lineage {{")?;
        writeln!(out, "  graph [rankdir=LR, ranksep=1.5];")?;
        writeln!(out, "  node [shape=plain, fontname=Helvetica];")?;
        writeln!(out, "  edge [fontname=Helvetica, fontsize=10, arrowsize=0.7];")?;
        for (t, table) in self.tables.values().enumerate() {
            writeln!(out, r#"  t{t} [label=<<table border="0" cellborder="1" cellspacing="0" cellpadding="4">"#)?;
            writeln!(out, r#"    <tr><td port="name" bgcolor="{HEADING_FILL}">{}</td></tr>"#, dot_text(&table.name))?;
            for (c, column) in table.columns.values().enumerate() {
                let (fill, mark) = if column.is_partial { (PARTIAL_FILL, PARTIAL_MARK) } else { ("white", "") };
                let name = dot_text(&column.name);
                writeln!(out, r#"    <tr><td port="c{c}" align="left" bgcolor="{fill}">{name}{mark}</td></tr>"#)?;
            }
            writeln!(out, "  </table>>];")?;
        }
        for edge in &self.edges {
            match *edge {
                Edge::Value { from: (t, c), to: (to_t, to_c), is_inferred } => {
                    let style = if is_inferred { " [style=dashed, label=inferred]" } else { "" };
                    writeln!(out, "  t{t}:c{c}:e -> t{to_t}:c{to_c}:w{style};")?;
                }
                Edge::Rows { from: (t, c), table, role } => {
                    let style = "style=dotted, color=gray50, fontcolor=gray40";
                    writeln!(out, "  t{t}:c{c}:e -> t{table}:name:w [{style}, label={}];", super::word(role))?;
                }
            }
        }
        writeln!(out, "}}")
    }

    pub(super) fn write_mermaid(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "flowchart LR")?;
        writeln!(out, "  classDef partial fill:{PARTIAL_FILL},color:#000")?;
        for (t, table) in self.tables.values().enumerate() {
            writeln!(out, "  subgraph t{t}[\"{}\"]", mermaid_text(&table.name))?;
            for (c, column) in table.columns.values().enumerate() {
                let (mark, class) = if column.is_partial { (PARTIAL_MARK, ":::partial") } else { ("", "") };
                writeln!(out, "    t{t}c{c}[\"{}{mark}\"]{class}", mermaid_text(&column.name))?;
            }
            writeln!(out, "  end")?;
        }
        for edge in &self.edges {
            match *edge {
                Edge::Value { from: (t, c), to: (to_t, to_c), is_inferred } => {
                    let arrow = if is_inferred { "-. inferred .->" } else { "-->" };
                    writeln!(out, "  t{t}c{c} {arrow} t{to_t}c{to_c}")?;
                }
                Edge::Rows { from: (t, c), table, role } => {
                    writeln!(out, "  t{t}c{c} -. {} .-> t{table}", super::word(role))?;
                }
            }
        }
        Ok(())
    }
}

/// Graphviz reads a label as XML, and then expands `\N` and the like in it.
fn dot_text(name: &str) -> String {
    html_escape::encode_text(&printable(name)).replace('\\', r"\\")
}

/// Mermaid finds HTML, Markdown and its own keywords in a label, so all but plain words is written as entity codes.
fn mermaid_text(name: &str) -> String {
    let name = printable(if name.is_empty() { " " } else { name });
    let mut text = String::new();
    for (at, c) in name.char_indices() {
        let is_within_word =
            || name[..at].ends_with(char::is_alphanumeric) && name[at + 1..].starts_with(char::is_alphanumeric);
        if c.is_alphanumeric() || matches!(c, '_' | '.') && is_within_word() {
            text.push(c);
        } else {
            text.push_str(&format!("#{};", u32::from(c)));
        }
    }
    text
}
