//! Every secret in a sample starts with `canary`. None may come out, whatever is asked for.

mod common;

use std::path::PathBuf;

use clap::ValueEnum;
use common::{Case, Run, assert_no_faults, read, unplan};
use unplan::render::Format;

/// As it is written, and in the hexadecimal in which Spark prints a key.
const CANARIES: [&str; 2] = ["canary", "63616e617279"];

/// The plans that hold a secret.
fn secret_plans() -> Vec<(Case, PathBuf)> {
    let of_case = |case: Case| case.plans().into_iter().map(move |plan| (case.clone(), plan));
    let plans: Vec<_> =
        Case::all().into_iter().flat_map(of_case).filter(|(_, plan)| !secrets(&read(plan)).is_empty()).collect();
    assert!(plans.len() >= 10);
    plans
}

/// Where each secret in `text` starts and ends.
fn secrets(text: &str) -> Vec<(usize, usize)> {
    let text = text.to_ascii_lowercase();
    CANARIES.iter().flat_map(|canary| text.match_indices(canary)).map(|(at, found)| (at, at + found.len())).collect()
}

fn leak(what: impl std::fmt::Debug, run: &Run) -> Option<String> {
    // A usage error would show no secret either.
    assert!(matches!(run.code, Some(0..=2)) && !run.stderr.contains("Usage:"), "{what:?}: {}", run.stderr);
    let printed = format!("{}{}", run.stdout, run.stderr);
    let &(start, end) = secrets(&printed).first()?;
    Some(format!("{what:?}: {}", &printed[printed.floor_char_boundary(start.saturating_sub(80))..end]))
}

#[test]
fn no_command_or_format_shows_a_secret() {
    let formats: Vec<_> = Format::value_variants().iter().map(|it| it.to_possible_value().unwrap()).collect();
    let mut commands: Vec<_> = formats.iter().map(|format| vec!["lineage", "--format", format.get_name()]).collect();
    commands.extend([vec!["tree"], vec!["tree", "--no-restore"], vec!["lineage", "--format", "json", "--no-restore"]]);
    let mut faults = Vec::new();
    for plans in secret_plans().chunk_by(|a, b| a.0.folder == b.0.folder) {
        let (schema, sql) = (plans[0].0.schema(), plans[0].0.folder.join("query.sql"));
        let schema = ["--schema", schema.to_str().unwrap()];
        let files: Vec<_> = plans.iter().map(|(_, plan)| plan.to_str().unwrap()).collect();
        let mut runs: Vec<_> = commands.iter().map(|command| [command, &schema[..], &files].concat()).collect();
        if sql.exists() {
            runs.push([&["--format", "json", "--sql", sql.to_str().unwrap(), files[0]], &schema[..]].concat());
        }
        faults.extend(runs.iter().filter_map(|args| leak(args, &unplan(args, ""))));
    }
    assert_no_faults(&faults);
}

#[test]
fn no_error_or_gap_quotes_a_secret() {
    let mut faults = Vec::new();
    for (_, plan) in secret_plans() {
        let (text, folder) = (read(&plan), tempfile::tempdir().unwrap());
        let mut args = vec!["--format".to_owned(), "json".to_owned()];
        for (at, end) in secrets(&text).into_iter().take(2) {
            let line = text[..at].rfind('\n').map_or(0, |end| end + 1);
            for (damage, input) in [("cut", &text[..end]), ("alone", text[line..].lines().next().unwrap())] {
                args.push(folder.path().join(format!("{damage}-{at}.txt")).display().to_string());
                std::fs::write(args.last().unwrap(), input).unwrap();
            }
        }
        faults.extend(leak(&plan, &unplan(&args.iter().map(String::as_str).collect::<Vec<_>>(), "")));
    }
    for sql in
        ["SET fs.s3a.secret.key=canary", "CREATE TABLE t USING jdbc OPTIONS (password 'canary', url 'jdbc:h2:x')"]
    {
        faults.extend(leak(sql, &unplan(&[], sql)));
    }
    assert_no_faults(&faults);
}
