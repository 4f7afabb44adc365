//! Takes the literals out of an expression, so that two runs of one statement compare equal.

/// Appends `sql` with `?` for each literal and each run of digits. A list of literals is one `?`, however long.
pub(super) fn push_shape(sql: &str, out: &mut Vec<u8>) {
    for (piece, is_literal) in pieces(sql) {
        if !is_literal {
            out.extend_from_slice(piece.as_bytes());
        } else if let Some(comma) = [&b"?, "[..], b"?, -"].iter().find(|list| out.ends_with(list)) {
            out.truncate(out.len() - comma.len() + 1);
        } else {
            out.push(b'?');
        }
    }
}

/// [`without_dates`], if `sql` has any other literal.
pub(super) fn wording(sql: &str) -> Option<String> {
    let in_name = |piece: &str| {
        let before = &sql[..piece.as_ptr().addr() - sql.as_ptr().addr()];
        before.ends_with(|c: char| c.is_alphabetic() || c == '_')
    };
    pieces(sql).any(|(piece, is_literal)| is_literal && !is_date(piece) && !in_name(piece)).then(|| without_dates(sql))
}

/// `sql` with `?` for each literal that looks like a date or a time.
pub(super) fn without_dates(sql: &str) -> String {
    let mut text = String::new();
    for (piece, is_literal) in pieces(sql) {
        match is_literal && is_date(piece) {
            true if text.ends_with("?, ") => text.truncate(text.len() - 2),
            true => text.push('?'),
            false => text.push_str(piece),
        }
    }
    text
}

/// `'2026-03-01'`, `'2026/03'`, `202603`, `20260301`, or seconds or milliseconds since 1970.
fn is_date(literal: &str) -> bool {
    let text = literal.trim_matches('\'');
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let has_year = text.starts_with("19") || text.starts_with("20");
    let has_month = || text[4..6].parse().is_ok_and(|month: u8| (1..=12).contains(&month));
    match digits {
        4 => has_year && text[4..].starts_with(['-', '/']),
        6 | 8 | 12 | 14 => has_year && has_month(),
        10 | 13 | 16 => has_year || (text.starts_with('1') && !text.starts_with("10")),
        _ => false,
    }
}

/// `sql` in pieces, each with whether it is a quoted text or a number.
fn pieces(mut sql: &str) -> impl Iterator<Item = (&str, bool)> {
    std::iter::from_fn(move || {
        let bytes = sql.as_bytes();
        let until = |from: usize, ends: fn(u8) -> bool| {
            bytes[from..].iter().position(|&byte| ends(byte)).map_or(bytes.len(), |at| from + at)
        };
        let (length, is_literal) = match *bytes.first()? {
            b'\'' => {
                let mut end = 0;
                // A doubled quote is part of the text.
                while bytes.get(end) == Some(&b'\'') {
                    end = (until(end + 1, |byte| byte == b'\'') + 1).min(bytes.len());
                }
                (end, true)
            }
            b'0'..=b'9' => {
                let end = until(0, |byte| !byte.is_ascii_digit());
                let has_fraction = matches!(bytes[end..], [b'.', b'0'..=b'9', ..]);
                (if has_fraction { until(end + 1, |byte| !byte.is_ascii_digit()) } else { end }, true)
            }
            b'`' => ((until(1, |byte| byte == b'`') + 1).min(bytes.len()), false),
            _ => (until(0, |byte| matches!(byte, b'\'' | b'`' | b'0'..=b'9')), false),
        };
        let piece;
        (piece, sql) = sql.split_at(length);
        Some((piece, is_literal))
    })
}

#[cfg(test)]
mod tests {
    use super::{push_shape, wording};

    fn shape(sql: &str) -> String {
        let mut out = Vec::new();
        push_shape(sql, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_shape_has_no_literals() {
        assert_eq!(shape("dt IN ('a''b', 'é', -1.5) AND `it's` > 2"), "dt IN (?) AND `it's` > ?");
        assert_eq!(shape("x = 'cut"), "x = ?");
    }

    #[test]
    fn a_wording_keeps_all_but_dates() {
        assert_eq!(wording("dt = '2026-03-01' AND t_20260301.c1 > 1772323200"), None);
        assert_eq!(wording("dt IN (20260301, 20260302) AND n > 200000").unwrap(), "dt IN (?) AND n > 200000");
    }
}
