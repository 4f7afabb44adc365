//! `--format csv`: one row for each edge.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{printable, word};
use crate::Record;
use crate::lineage::Gap;

const HEADER: [&str; 14] = [
    "target_table",
    "target_column",
    "source_table",
    "source_column",
    "source_path",
    "role",
    "evidence",
    "position",
    "status",
    "transform_type",
    "expression",
    "gaps",
    "file",
    "line",
];

pub(super) fn write(out: &mut impl Write, record: Option<&Record>, with_header: bool) -> io::Result<()> {
    // The writer flushes when it is dropped, which must not reach `out` for each record.
    let mut rows = csv::Writer::from_writer(Vec::new());
    if with_header {
        rows.write_record(HEADER)?;
    }
    if let Some(record) = record {
        write_edges(&mut rows, record)?;
    }
    out.write_all(&rows.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

fn write_edges(rows: &mut csv::Writer<Vec<u8>>, record: &Record) -> csv::Result<()> {
    let line = record.origin.line.to_string();
    let origin = [record.origin.file.as_deref().unwrap_or(""), &line];
    let mut row = |target: [&str; 2], source: [&str; 5], detail: [&str; 5]| {
        for cell in target.iter().chain(&source).chain(&detail).chain(&origin) {
            rows.write_field(as_text(cell).as_bytes())?;
        }
        rows.write_record(None::<&[u8]>)
    };
    for output in &record.outputs {
        let table = output.table.as_deref().unwrap_or("");
        for (column, position) in output.columns.iter().zip(1_usize..) {
            let target = [table, column.target_column.as_deref().unwrap_or("")];
            let (position, status, kind) = (position.to_string(), word(column.status), word(column.transform_type));
            let detail = [&*position, &status, &kind, &column.transform_expr, &codes(&column.gaps)];
            if column.source_columns.is_empty() {
                row(target, [""; 5], detail)?;
            }
            for source in &column.source_columns {
                let path = source.path.as_deref().unwrap_or("");
                let (role, evidence) = (word(source.role), word(source.evidence));
                row(target, [&source.source_table, &source.source_column, path, &role, &evidence], detail)?;
            }
        }
        let gaps = codes(&output.gaps);
        for indirect in &output.indirect {
            let (role, evidence) = (word(indirect.role), word(indirect.evidence));
            let source = [&*indirect.source_table, &indirect.source_column, "", &role, &evidence];
            row([table, ""], source, ["", "", "", &indirect.condition, &gaps])?;
        }
    }
    Ok(())
}

fn codes(gaps: &[Gap]) -> String {
    let codes: indexmap::IndexSet<_> = gaps.iter().map(|gap| gap.code.name()).collect();
    Vec::from_iter(codes).join(" ")
}

/// Puts an apostrophe before what a spreadsheet would run as a formula, or rewrite as a number or a date.
pub(super) fn as_text(cell: &str) -> Cow<'_, str> {
    let cell = printable(cell);
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_numeric = cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.bytes().all(|byte| byte.is_ascii_digit() || b".-/:eE".contains(&byte));
    let survives = || cell.parse::<u32>().is_ok_and(|number| number.to_string() == cell);
    if is_formula || is_numeric && !survives() { Cow::Owned(format!("'{cell}")) } else { cell }
}
