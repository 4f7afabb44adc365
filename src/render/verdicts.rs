//! The report of `unplan verify`.
//!
//! ```text
//!           precision  recall  coverage
//! columns       92.3%   85.7%    100.0%  12 confirmed, 2 missing, 1 unsupported
//!
//! mart.spend.total
//!   missing      retail.sales.price
//!   the plan has sum(quantity * price)
//!   plan.txt:41  Functions [1]: [partial_sum((quantity#3 * price#4))]
//! ```

use std::io::{self, Write};

use serde_json::json;

use super::csv::as_text;
use super::look::{DOUBT, FAINT, Look, NORMAL, RESTORED, SOURCE, STRONG, printable};
use super::{word, write_json_line};
use crate::verify::{Edge, Figures, Report, Verdict};

/// The most tables that a closing note names.
const MOST_NAMED: usize = 10;

/// How verdicts are printed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum VerdictFormat {
    /// The figures, then each disagreement with its line of the plan
    #[default]
    Text,
    /// One object with the figures and every edge
    Json,
    /// One edge a line
    Jsonl,
    /// One edge a row
    Csv,
}

/// Prints `report`. With a `sample`, only those edges are listed, and the text lists them whatever their verdict.
pub fn verdicts(
    out: &mut impl Write,
    report: &Report,
    sample: Option<&[&Edge]>,
    format: VerdictFormat,
    look: Look,
) -> io::Result<()> {
    let all: Vec<&Edge> = report.edges.iter().collect();
    let edges = sample.unwrap_or(&all);
    match format {
        VerdictFormat::Text => text(out, report, sample, look),
        VerdictFormat::Jsonl => edges.iter().try_for_each(|edge| write_json_line(out, edge)),
        VerdictFormat::Csv => csv(out, edges),
        VerdictFormat::Json => {
            let figures = |counts: Figures| json!({"precision": counts.precision(), "recall": counts.recall(), "coverage": counts.coverage(), "verdicts": counts});
            let whole = json!({
                "columns": figures(report.columns()),
                "tables": figures(report.tables()),
                "tolerated": report.tolerated,
                "claimedWithoutPlan": report.unplanned,
                "plannedWithoutClaim": report.unclaimed,
                "edges": edges,
            });
            write_json_line(out, &whole)
        }
    }
}

fn csv(out: &mut impl Write, edges: &[&Edge]) -> io::Result<()> {
    let header = [
        "verdict",
        "target_table",
        "target_column",
        "source_table",
        "source_column",
        "reason",
        "plan_file",
        "plan_line",
        "expression",
    ];
    let mut rows = csv::Writer::from_writer(Vec::new());
    rows.write_record(header)?;
    for edge in edges {
        let plan = edge.plan.as_ref();
        let cells = [
            Some(word(edge.verdict)),
            edge.target_table.clone(),
            edge.target_column.clone(),
            Some(edge.source_table.clone()),
            edge.source_column.clone(),
            edge.reason.clone().or(edge.convention.map(word)),
            plan.and_then(|plan| plan.file.clone()),
            plan.map(|plan| plan.line.to_string()),
            plan.and_then(|plan| plan.expression.clone()),
        ];
        rows.write_record(cells.map(|cell| as_text(&cell.unwrap_or_default()).into_owned()))?;
    }
    out.write_all(&rows.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

fn text(out: &mut impl Write, report: &Report, sample: Option<&[&Edge]>, look: Look) -> io::Result<()> {
    for (level, figures) in [("columns", report.columns()), ("tables", report.tables())] {
        if figures != Figures::default() || level == "columns" {
            writeln!(out, "{}", figure_line(level, figures, look))?;
        }
    }
    let disagreements: Vec<&Edge> =
        report.edges.iter().filter(|edge| edge.verdict.is_alarm() || edge.verdict == Verdict::Folded).collect();
    let shown = sample.unwrap_or(&disagreements);
    for column in shown
        .chunk_by(|edge, next| (&edge.target_table, &edge.target_column) == (&next.target_table, &next.target_column))
    {
        write_column(out, column, look)?;
    }
    let notes = notes(report);
    if !notes.is_empty() {
        writeln!(out)?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "{}", look.paint(FAINT, note)))
}

fn figure_line(level: &str, figures: Figures, look: Look) -> String {
    let shares = [("precision", figures.precision()), ("recall", figures.recall()), ("coverage", figures.coverage())];
    // Rounded down, so that 100% means all.
    let percent = |share: f64| format!("{:.1}%", (share * 1000.0 + 1e-9).floor() / 10.0);
    let shares = shares.map(|(name, share)| {
        format!("{name} {}", look.paint(STRONG, &format!("{:>6}", share.map_or("-".to_owned(), percent))))
    });
    let Figures { confirmed, missing, unsupported, folded, unverifiable } = figures;
    let counts = [
        (confirmed, "confirmed"),
        (missing, "missing"),
        (unsupported, "unsupported"),
        (folded, "folded"),
        (unverifiable, "unverifiable"),
    ];
    let counts: Vec<_> =
        counts.iter().filter(|count| count.0 > 0).map(|(count, verdict)| format!("{count} {verdict}")).collect();
    format!("{level:<8} {}  {}", shares.join("  "), look.paint(FAINT, &counts.join(", "))).trim_end().to_owned()
}

fn write_column(out: &mut impl Write, edges: &[&Edge], look: Look) -> io::Result<()> {
    let dotted = |table: &str, column: &Option<String>| match column {
        Some(column) => format!("{}.{column}", if table.is_empty() { "?" } else { table }),
        None => table.to_owned(),
    };
    let target = dotted(edges[0].target_table.as_deref().unwrap_or("(query)"), &edges[0].target_column);
    writeln!(out, "\n{}", look.paint(STRONG, &target))?;
    for edge in edges {
        let style = match edge.verdict {
            Verdict::Confirmed => NORMAL,
            Verdict::Missing | Verdict::Unsupported => DOUBT.bold(),
            Verdict::Folded | Verdict::Unverifiable => RESTORED,
        };
        let source = look.paint(SOURCE, &dotted(&edge.source_table, &edge.source_column));
        let reason =
            edge.reason.as_ref().map_or_else(String::new, |reason| look.paint(FAINT, &format!("  ({reason})")));
        writeln!(out, "  {} {source}{reason}", look.paint(style, &format!("{:<12}", word(edge.verdict))))?;
    }
    let mut proofs: Vec<_> = edges.iter().filter_map(|edge| edge.plan.as_ref()).collect();
    proofs.dedup();
    for proof in proofs {
        let label = |label: &str| look.paint(FAINT, &format!("{label:<12}"));
        if let Some(expression) = &proof.expression {
            writeln!(out, "  {} {}", label("the plan has"), printable(expression))?;
        }
        let place =
            proof.file.as_ref().map_or_else(|| format!("line {}", proof.line), |file| format!("{file}:{}", proof.line));
        writeln!(out, "  {} {}", label("at"), printable(&place))?;
        if let Some(text) = &proof.text {
            writeln!(out, "  {} {}", label(""), look.paint(FAINT, text))?;
        }
    }
    Ok(())
}

fn notes(report: &Report) -> Vec<String> {
    let listed = |names: Vec<&str>| match names.split_at_checked(MOST_NAMED) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    };
    let mut notes = Vec::new();
    if report.edges.iter().any(|edge| edge.verdict == Verdict::Unsupported) && !report.has_sql {
        notes.push(
            "A branch that the optimiser erased looks the same as an unsupported claim; --sql FILE settles it."
                .to_owned(),
        );
    }
    let on_partial = report.edges.iter().filter(|edge| edge.verdict == Verdict::Unverifiable && edge.plan.is_some());
    let reasons: indexmap::IndexSet<&str> = on_partial.filter_map(|edge| edge.reason.as_deref()).collect();
    notes.extend(reasons.iter().take(MOST_NAMED).map(|reason| format!("Unverifiable: {reason}")));
    if report.tolerated > 0 {
        notes.push(format!(
            "Not counted, as tools differ on them (conditions, window keys, filter columns): {}.",
            report.tolerated
        ));
    }
    if !report.unplanned.is_empty() {
        notes.push(format!(
            "Claimed, and in no plan: {}.",
            listed(report.unplanned.iter().map(String::as_str).collect())
        ));
    }
    if !report.unclaimed.is_empty() {
        notes.push(format!(
            "In a plan, and in no claim: {}.",
            listed(report.unclaimed.iter().map(String::as_str).collect())
        ));
    }
    notes
}
