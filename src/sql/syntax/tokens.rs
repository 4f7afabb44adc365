//! Tokens, and the few ways of matching them that sqlparser's `Parser` lacks: it knows only its own keywords.

use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

use super::dialect::WarehouseDialect;

pub type Parsed<T> = Result<T, ParserError>;

/// The tokens of one statement, without blanks and comments. Hints are comments, so `OPTIONS` hints end here.
/// After a quote that is never closed, the tokens before it come with the error.
pub fn tokenize(text: &str, dialect: &WarehouseDialect) -> (Vec<TokenWithSpan>, Parsed<()>) {
    let mut tokens = Vec::with_capacity(text.len() / 3);
    let outcome = Tokenizer::new(dialect, text)
        .tokenize_with_location_into_buf(&mut tokens)
        .map_err(|error| ParserError::ParserError(format!("Expected: a closing quote, found: {}", error.location)));
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    tokens.dedup_by(|next, number| join_number_suffix(number, next));
    for token in &mut tokens {
        match &mut token.token {
            Token::Word(word) if word.quote_style.is_none() && is_typed_number(&word.value) => {
                token.token = Token::Number(std::mem::take(&mut word.value), false);
            }
            // Other dialects' keywords, which are ordinary column names here.
            Token::Word(word) => {
                use Keyword::{CONNECT_BY_ROOT, CONVERT, GLOBAL, SAMPLE, TOP};
                if matches!(word.keyword, TOP | GLOBAL | SAMPLE | CONVERT | CONNECT_BY_ROOT) {
                    word.keyword = Keyword::NoKeyword;
                }
            }
            _ => {}
        }
    }
    (tokens, outcome)
}

const NUMBER_SUFFIXES: [&str; 6] = ["L", "S", "Y", "D", "F", "BD"];

/// `10L`, `0D`, `1.5BD`
fn is_typed_number(word: &str) -> bool {
    let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    suffix.len() < word.len() && NUMBER_SUFFIXES.iter().any(|known| known.eq_ignore_ascii_case(suffix))
}

fn join_number_suffix(number: &mut TokenWithSpan, next: &TokenWithSpan) -> bool {
    let touches = number.span.end == next.span.start;
    match &mut number.token {
        Token::Number(digits, _) if touches && is_any(&next.token, &NUMBER_SUFFIXES) => {
            *digits += &next.token.to_string();
            true
        }
        _ => false,
    }
}

/// Whether `token` is the unquoted word `word`, in any case.
pub fn is(token: &Token, word: &str) -> bool {
    matches!(token, Token::Word(found) if found.quote_style.is_none() && found.value.eq_ignore_ascii_case(word))
}

pub fn is_any(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| is(token, word))
}

pub fn string_value(token: &Token) -> Option<&str> {
    match token {
        Token::SingleQuotedString(text) | Token::DoubleQuotedString(text) => Some(text),
        _ => None,
    }
}

/// The part of `text` between two of the tokenizer's locations.
pub fn slice(text: &str, start: Location, end: Location) -> &str {
    let offset = |at: Location| {
        let lines = text.split_inclusive('\n').take((at.line as usize).saturating_sub(1));
        let line_start: usize = lines.map(str::len).sum();
        let mut columns = text[line_start..].char_indices();
        columns.nth((at.column as usize).saturating_sub(1)).map_or(text.len(), |(column, _)| line_start + column)
    };
    text.get(offset(start)..offset(end)).unwrap_or_default()
}

/// Word matching by spelling, for the keywords of Hive, Spark and Flink that sqlparser does not list.
pub trait Words {
    /// The token `n` places ahead.
    fn ahead(&self, n: usize) -> &Token;
    /// Whether the next tokens are the blank-separated `words`.
    fn sees(&self, words: &str) -> bool;
    fn sees_any(&self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.sees(words))
    }
    /// Consumes the blank-separated `words` if they are next.
    fn eat(&mut self, words: &str) -> bool;
    fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.eat(words))
    }
    fn need(&mut self, words: &str) -> Parsed<()>;
    fn fail<T>(&self, expected: &str) -> Parsed<T>;
    fn at_end(&self) -> bool {
        *self.ahead(0) == Token::EOF
    }
    /// Whether the next token ends an item of a list.
    fn at_item_end(&self) -> bool {
        matches!(self.ahead(0), Token::Comma | Token::RParen | Token::EOF)
    }
    /// Passes over one token, or over a whole bracket.
    fn skip(&mut self);
    fn skip_item(&mut self) {
        while !self.at_item_end() {
            self.skip();
        }
    }
    fn name(&mut self) -> Parsed<String>;
    fn dotted_name(&mut self) -> Parsed<Vec<String>>;
    /// A string literal. Adjacent ones are one string.
    fn string(&mut self) -> Parsed<String>;
    /// `(item, item)`, perhaps empty or with a comma too many.
    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>>;
}

impl Words for Parser<'_> {
    fn ahead(&self, n: usize) -> &Token {
        &self.peek_nth_token_ref(n).token
    }

    fn sees(&self, words: &str) -> bool {
        words.split(' ').enumerate().all(|(n, word)| is(self.ahead(n), word))
    }

    fn eat(&mut self, words: &str) -> bool {
        let seen = self.sees(words);
        if seen {
            words.split(' ').for_each(|_| self.advance_token());
        }
        seen
    }

    fn need(&mut self, words: &str) -> Parsed<()> {
        if self.eat(words) { Ok(()) } else { self.fail(&words.to_uppercase()) }
    }

    fn fail<T>(&self, expected: &str) -> Parsed<T> {
        self.expected_ref(expected, self.peek_token_ref())
    }

    fn skip(&mut self) {
        let mut depth = 0;
        loop {
            match self.ahead(0) {
                Token::EOF => return,
                Token::LParen | Token::LBracket => depth += 1,
                Token::RParen | Token::RBracket => depth -= 1,
                _ => {}
            }
            self.advance_token();
            if depth <= 0 {
                return;
            }
        }
    }

    fn name(&mut self) -> Parsed<String> {
        let name = match self.ahead(0) {
            Token::Word(word) => word.value.clone(),
            Token::DoubleQuotedString(name) | Token::Number(name, _) => name.clone(),
            _ => return self.fail("a name"),
        };
        self.advance_token();
        Ok(name)
    }

    fn dotted_name(&mut self) -> Parsed<Vec<String>> {
        let mut parts = vec![self.name()?];
        while self.consume_token(&Token::Period) {
            parts.push(self.name()?);
        }
        Ok(parts)
    }

    fn string(&mut self) -> Parsed<String> {
        let mut text: Option<String> = None;
        while let Some(part) = string_value(self.ahead(0)) {
            text.get_or_insert_default().push_str(part);
            self.advance_token();
        }
        text.map_or_else(|| self.fail("a string"), Ok)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect_token(&Token::LParen)?;
        let mut items = Vec::new();
        while !self.consume_token(&Token::RParen) {
            items.push(item(self)?);
            if !self.consume_token(&Token::Comma) && *self.ahead(0) != Token::RParen {
                return self.fail("a comma or a closing bracket");
            }
        }
        Ok(items)
    }
}
