//! Masks passwords, tokens and keys in free text.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;

/// What stands in place of a secret.
pub const MASK: &str = "***";

/// Finds what every secret has near it, in any case.
static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let options = ["passw", "pwd", "secret", "token", "credential", "jaas", "sig=", "user-info", "user.info"];
    let keys = [".key", "-key", "_key=", "apikey", "accesskey", "accountkey", "privatekey"];
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).ascii_case_insensitive(true).prefilter(false);
    builder.build(options.iter().chain(&keys).chain(&["@", "crypt"])).expect("the signs are few")
});

/// Each pattern keeps its first group and masks the rest of the match.
static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    let name = r"(?:passw(?:or)?d|pwd|secret|token|credential|jaas|user[.-]info|(?:access|account|api|private)[._-]?key|\bsig\b)[\w.-]*";
    let quoted = r#"'(?:[^']|'')*'?|"(?:[^"\\]|\\.)*"?"#;
    [
        // A JAAS configuration is a whole statement with quotes of its own.
        r#"(?i)(jaas[\w.-]*['"]?\s*(?:=|:|->)\s*)[^;\n]*;?"#.to_owned(),
        format!(r#"(?i)({name}['"]?\s*(?:=|:|->|,Some\()\s*)(?:{quoted}|[^\s&;,)\]}}]+)"#),
        // Spark's `OPTIONS (password 'x')` needs no sign between the two.
        format!(r#"(?i)({name}['"]?\s+)(?:{quoted})"#),
        r"(?i)(://[^/\s:@]*:|jdbc:oracle:\w+:[^/\s@]+/)[^\s@/]+(?<end>@)".to_owned(),
        // The key is some later argument, and unquoted literals give no way to tell where it ends.
        // One that `SqlWriter` has masked is in quotes.
        r"(?i)(aes_?(?:en|de)crypt[(,][^,\n]*,\s*)(?:[^'\s]|'[^*]|'\*[^*])[^\n]*".to_owned(),
    ]
    .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
});

/// Replaces every secret in `text` with [`MASK`].
///
/// ```
/// let url = "jdbc:mysql://app:hunter2@db:3306/shop?password=hunter2&ssl=true";
/// assert_eq!(unplan::secrets::mask(url), "jdbc:mysql://app:***@db:3306/shop?password=***&ssl=true");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    if !may_hold_secret(text) {
        return Cow::Borrowed(text);
    }
    let replacement = format!("${{1}}{MASK}${{end}}");
    Cow::Owned(PATTERNS.iter().fold(text.to_owned(), |text, pattern| pattern.replace_all(&text, &replacement).into()))
}

/// Spares nearly all text the cost of compiling the patterns.
fn may_hold_secret(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'=' | b':' | b'>' | b',' | b'\'' | b'"')) && SIGNS.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn masks_each_way_of_writing_a_secret() {
        for text in [
            "OPTIONS('password' = 'it''s canary')",
            r#"{"password": "a \" canary"}"#,
            "Map(url -> jdbc:h2:x, password -> canary)",
            "options:{properties.sasl.jaas.config=Plain required username=\"u\" pass=\"canary\";}",
            "SET fs.s3a.secret.key=canary",
            "s3a://AKIA:canary@bucket/path",
            "jdbc:oracle:thin:scott/canary@db:1521:orcl",
            "https://account.blob.core.windows.net/c?sv=1&sig=canary",
            "SetCommand (fs.s3a.secret.key,Some(canary))",
            "OPTIONS (url 'jdbc:h2:x', password 'canary')",
            "aes_encrypt(name, canary, GCM)",
        ] {
            assert!(!mask(text).contains("canary"), "{}", mask(text));
        }
    }

    #[test]
    fn leaves_names_that_only_look_like_credentials() {
        for text in [
            "abfss://container@account.dfs.core.windows.net/a",
            "/warehouse/t/date_key=1",
            "token_count",
            "encode(aes_encrypt(c, '***'), true)",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
