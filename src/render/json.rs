//! `--format json` and `--format jsonl`.

use std::io::{self, Write};

use serde::Serialize;

use super::look::is_unprintable;

/// Writes `value` as JSON on a line of its own.
pub fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_escaped(out, &serde_json::to_string(value)?)?;
    out.write_all(b"\n")
}

/// Writes `value` as an element of an indented array that is left open.
pub(super) fn write_element(out: &mut impl Write, value: &impl Serialize, is_first: bool) -> io::Result<()> {
    let array = serde_json::to_string_pretty(&[value])?;
    out.write_all(if is_first { b"[" } else { b"," })?;
    write_escaped(out, &array["[".len()..array.len() - "\n]".len()])
}

/// JSON allows DEL and the C1 controls in a string as they are, and terminals obey some of them.
fn write_escaped(out: &mut impl Write, json: &str) -> io::Result<()> {
    let mut written = 0;
    // The first bytes of all that is unprintable and that serde has not escaped.
    for at in memchr::memchr3_iter(0x7f, 0xc2, 0xe2, json.as_bytes()) {
        if let Some(c) = json[at..].chars().next().filter(|&c| is_unprintable(c)) {
            write!(out, "{}\\u{:04x}", &json[written..at], u32::from(c))?;
            written = at + c.len_utf8();
        }
    }
    out.write_all(&json.as_bytes()[written..])
}
