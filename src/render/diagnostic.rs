//! Errors and warnings, with the line at fault.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Look, printable};
use crate::{Error, secrets};

/// Whether something was lost or only passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// The input could not be used.
    Error,
    /// The work goes on.
    Warning,
}

/// `error` as the user sees it, down to its last line break. `file` is the input that it is about.
pub fn diagnostic(severity: Severity, error: &Error, file: Option<&str>, look: Look) -> String {
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    // A file may be a URL with a password in it.
    let file = file.map(|file| printable(&secrets::mask(file)).into_owned());
    let message = printable(&error.message);
    let excerpt = printable(error.excerpt.as_deref().unwrap_or("").trim());
    let mut group = match error.line.filter(|_| !excerpt.is_empty()) {
        Some(line) => level.primary_title(message).element(
            Snippet::source(&*excerpt)
                .line_start(line as usize)
                .path(file.as_deref())
                .annotation(AnnotationKind::Primary.span(0..excerpt.len())),
        ),
        None => Group::with_title(level.primary_title(match (&file, error.line) {
            (Some(file), Some(line)) => format!("{file}:{line}: {message}"),
            (Some(file), None) => format!("{file}: {message}"),
            (None, Some(line)) => format!("line {line}: {message}"),
            (None, None) => message.into_owned(),
        })),
    };
    if let Some(help) = &error.help {
        group = group.element(Level::HELP.message(help.lines().map(printable).collect::<Vec<_>>().join("\n")));
    }
    let renderer = if look.colour { Renderer::styled() } else { Renderer::plain() };
    let width = look.width.unwrap_or(annotate_snippets::renderer::DEFAULT_TERM_WIDTH);
    renderer.term_width(width).render(&[group]) + "\n"
}
