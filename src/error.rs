//! What goes wrong with an input.

use crate::secrets;

/// The longest stretch of an input line that an error quotes.
const EXCERPT_CHARS: usize = 160;

/// An input that cannot be used: the cause and, where known, the line and the way out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The cause.
    pub message: String,
    /// The line at fault, counted from 1.
    pub line: Option<u32>,
    /// The start of that line, with secrets masked.
    pub excerpt: Option<String>,
    /// What the user can do about it.
    pub help: Option<String>,
}

impl Error {
    /// An error about the input as a whole.
    pub fn new(message: impl AsRef<str>) -> Self {
        Self { message: secrets::mask(message.as_ref()).into_owned(), line: None, excerpt: None, help: None }
    }

    /// Points the error at line number `line`, whose text is `text`.
    pub fn at(self, line: u32, text: &str) -> Self {
        // Masked before it is cut, since a secret is recognised by what stands around it.
        let excerpt = secrets::mask(text).chars().take(EXCERPT_CHARS).collect();
        Self { line: Some(line), excerpt: Some(excerpt), ..self }
    }

    /// Adds what the user can do about it.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}
