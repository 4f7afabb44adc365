//! Takes plans out of what consoles, notebooks and loggers put around them.

use std::borrow::Cow;

/// `text` as the engine printed it. Lines keep their numbers.
pub fn unwrap(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}
