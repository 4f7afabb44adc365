//! Plans that have lost their line breaks. Beeline 2.3 drops them from a cell in `tsv2` and `csv2`.
//!
//! ```text
//! == Physical Plan ==Project (2)+- Range (1)(1) RangeOutput [1]: [id#0L]Arguments: …
//! ```

use super::frame::QUOTES;
use super::lines;

/// How the lines start that describe one operator of a formatted plan.
const FIELDS: [&str; 24] = [
    "Output [",
    "Output: ",
    "Input [",
    "Input: ",
    "Arguments: ",
    "Condition : ",
    "Batched: ",
    "Bucketed: ",
    "Location: ",
    "PartitionFilters: ",
    "PushedFilters: ",
    "PushedAggregation: ",
    "PushedGroupBy: ",
    "DataFilters: ",
    "SelectedBucketsCount: ",
    "ReadSchema: ",
    "Left keys",
    "Right keys",
    "Join type: ",
    "Join condition: ",
    "Keys",
    "Functions",
    "Aggregate Attributes",
    "Results",
];
const SUBQUERIES: &str = "===== Subqueries =====";
const ANALYZED: &str = "== Analyzed Logical Plan ==";

/// Whether `text`, which follows a heading, starts with an operator where a line break should be.
pub(super) fn follows(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase() || c == '*')
        || text.strip_prefix('\'').is_some_and(|name| name.starts_with(char::is_uppercase))
}

/// The plan at `start` of the first line of `text` with its line breaks put back, and the length of that line.
pub(super) fn read(text: &str, start: usize) -> (String, usize) {
    let line = lines(text).next().unwrap_or_default();
    let cell = line[start..].trim_end();
    let plan = match line[..start].chars().next_back().filter(|c| QUOTES.contains(c)) {
        Some('"') => cell.strip_suffix('"').unwrap_or(cell).replace("\"\"", "\""),
        Some(quote) => cell.strip_suffix(quote).unwrap_or(cell).to_owned(),
        None => cell.to_owned(),
    };
    (with_breaks(&plan), line.len())
}

fn with_breaks(mut rest: &str) -> String {
    let mut plan = String::new();
    let mut is_formatted = false;
    while let Some(first) = rest.chars().next() {
        if let Some(heading) = heading(rest) {
            // `+- == Final Plan ==` is a line of the tree.
            plan.extend([if plan.is_empty() || plan.ends_with("- ") { "" } else { "\n\n" }, heading, "\n"]);
            rest = &rest[heading.len()..];
            let (schema, tree) = rest.split_at(if heading == ANALYZED { schema_length(rest) } else { 0 });
            plan.extend([schema, if heading == ANALYZED { "\n" } else { "" }]);
            rest = tree;
            continue;
        } else if rest.starts_with("+- ") || rest.starts_with(":- ") {
            let indent = plan.len() - plan.trim_end_matches([' ', ':']).len();
            plan.insert(plan.len() - indent / 3 * 3, '\n');
        } else if is_numbered_operator(rest) && !plan.ends_with(['*', '^', ' ']) {
            is_formatted = true;
            plan.push_str("\n\n");
        } else if is_formatted && is_field(rest) && (!plan.ends_with([' ', '(']) || rest.starts_with("Output")) {
            plan.push('\n');
        } else if is_formatted && let Some(host) = subquery_host(rest) {
            plan.extend(["\n\n", host, "\n"]);
            rest = &rest[host.len()..];
            continue;
        }
        plan.push(first);
        rest = &rest[first.len_utf8()..];
    }
    plan + "\n"
}

/// The `== … Plan ==` with which `text` starts.
fn heading(text: &str) -> Option<&str> {
    if text.starts_with(SUBQUERIES) {
        return Some(SUBQUERIES);
    }
    let after = text.strip_prefix("== ")?.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == ' ');
    let heading = &text[..text.len() - after.strip_prefix("==")?.len()];
    heading.ends_with(" Plan ==").then_some(heading)
}

/// `(4) Project`, but not `round(4) AS x`.
fn is_numbered_operator(text: &str) -> bool {
    let Some(number) = text.strip_prefix('(').filter(|it| it.starts_with(|c: char| c.is_ascii_digit())) else {
        return false;
    };
    let name = number.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(") ").unwrap_or_default();
    let after_capitals = name.trim_start_matches(|c: char| c.is_ascii_uppercase());
    after_capitals.len() < name.len() && after_capitals.starts_with(|c: char| c.is_ascii_lowercase())
}

fn is_field(text: &str) -> bool {
    let is_whole =
        |field: &str, rest: &str| field.ends_with([' ', '[']) || rest.starts_with(" [") || rest.starts_with(": ");
    FIELDS.iter().any(|field| text.strip_prefix(field).is_some_and(|rest| is_whole(field, rest)))
}

/// `Subquery:1 Hosting operator id = 3 Hosting Expression = Subquery subquery#7, [id=#41]`
fn subquery_host(text: &str) -> Option<&str> {
    text.strip_prefix("Subquery:")?;
    // It ends with an id, and the subquery's root follows.
    let ends = |&(at, _): &(usize, &str)| {
        let before = text[..at].trim_end_matches(']');
        let id = before.trim_end_matches(|c: char| c.is_ascii_digit());
        id.len() < before.len() && id.ends_with('#') && !text[at..].starts_with("L ")
    };
    let end = text.match_indices(|c: char| c.is_ascii_uppercase() || c == '*').take(50).find(ends);
    Some(end.map_or(text, |(end, _)| &text[..end]))
}

/// The length of `id: bigint, tags: array<string>` at the start of `text`. A command prints none.
fn schema_length(text: &str) -> usize {
    if !text.split(' ').next().is_some_and(|name| name.ends_with(':')) {
        return 0;
    }
    let (mut depth, mut is_type) = (0, false);
    let is_root = |c: char| {
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' => depth -= 1,
            ':' | ',' if depth == 0 => is_type = c == ':',
            _ => {}
        }
        is_type && depth == 0 && c.is_ascii_uppercase()
    };
    text.find(is_root).unwrap_or(0)
}
