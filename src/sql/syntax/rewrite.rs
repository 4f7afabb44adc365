//! Says in SQL that sqlparser reads what only Hive, Spark or Flink can say. sqlparser has no hook for a clause, so
//! these rewrites work on its tokens, one level of brackets at a time.

use sqlparser::keywords::Keyword;
use sqlparser::parser::ParserError;
use sqlparser::tokenizer::{Span, Token, TokenWithSpan};

use super::tokens::{Parsed, is, is_any, string_value};

/// Stands for `TRANSFORM (…) USING 'script'`. No user can write it: it is not one word to the tokenizer.
pub const SCRIPT: &str = "script transform";
/// Wraps a `DISTRIBUTE BY` key that was moved into `ORDER BY`.
pub const DISTRIBUTE: &str = "distribute by";
/// Wraps a subquery where sqlparser takes only a table or a table function.
pub const SUBQUERY: &str = "sub query";

/// Brackets nested deeper than this are refused.
pub const MAX_NESTING: usize = 200;

pub fn rewrite(tokens: Vec<TokenWithSpan>) -> Parsed<Vec<TokenWithSpan>> {
    let mut flat = Vec::with_capacity(tokens.len() + 8);
    let mut outer: Vec<(Span, Vec<Item>)> = Vec::new();
    let mut level = Vec::new();
    for token in tokens {
        match token.token {
            Token::LParen if outer.len() == MAX_NESTING => return Err(ParserError::RecursionLimitExceeded),
            Token::LParen => outer.push((token.span, std::mem::take(&mut level))),
            Token::RParen => {
                let (open, mut parent) = outer.pop().ok_or_else(|| unbalanced("an opening bracket", token.span))?;
                let inside = rewrite_level(level, parent.last())?;
                parent.push(Item::Group(open.start.span_to(token.span.end), inside));
                level = parent;
            }
            _ => level.push(Item::Token(token)),
        }
    }
    if let Some((open, _)) = outer.pop() {
        return Err(unbalanced("a bracket that closes the one", open));
    }
    flatten(rewrite_level(level, None)?, &mut flat);
    Ok(flat)
}

fn unbalanced(expected: &str, at: Span) -> ParserError {
    ParserError::ParserError(format!("Expected: {expected}, found: {}", at.start))
}

/// A token, or a pair of round brackets with what is between them.
#[derive(Clone)]
enum Item {
    Token(TokenWithSpan),
    Group(Span, Vec<Item>),
}

impl Item {
    fn token(&self) -> &Token {
        match self {
            Item::Token(token) => &token.token,
            Item::Group(..) => &Token::LParen,
        }
    }

    fn span(&self) -> Span {
        match self {
            Item::Token(token) => token.span,
            Item::Group(span, _) => *span,
        }
    }

    fn keyword(&self) -> Keyword {
        if let Token::Word(word) = self.token() { word.keyword } else { Keyword::NoKeyword }
    }
}

fn word(text: &str, span: Span) -> Item {
    Item::Token(TokenWithSpan::new(Token::make_keyword(text), span))
}

fn comma(span: Span) -> Item {
    Item::Token(TokenWithSpan::new(Token::Comma, span))
}

fn flatten(items: Vec<Item>, flat: &mut Vec<TokenWithSpan>) {
    for item in items {
        match item {
            Item::Token(token) => flat.push(token),
            Item::Group(span, inside) => {
                flat.push(TokenWithSpan::at(Token::LParen, span.start, span.start));
                flatten(inside, flat);
                flat.push(TokenWithSpan::at(Token::RParen, span.end, span.end));
            }
        }
    }
}

/// Whether the blank-separated `words` start at `at` as keywords, and not as a name after a dot or `AS`.
fn starts(items: &[Item], at: usize, words: &str) -> bool {
    // Most tokens fail on their first letter.
    let Some(Token::Word(first)) = items.get(at).map(Item::token) else { return false };
    if first.value.as_bytes().first().map(u8::to_ascii_lowercase) != words.bytes().next() {
        return false;
    }
    let found = words.split(' ').enumerate().all(|(n, word)| items.get(at + n).is_some_and(|i| is(i.token(), word)));
    found && (at == 0 || *items[at - 1].token() != Token::Period)
}

fn find(items: &[Item], from: usize, choices: &[&str]) -> Option<usize> {
    let is_word = |at: &usize| matches!(items[*at].token(), Token::Word(_));
    (from..items.len()).filter(is_word).find(|&at| choices.iter().any(|words| starts(items, at, words)))
}

fn is_group(items: &[Item], at: usize) -> bool {
    matches!(items.get(at), Some(Item::Group(..)))
}

/// Where the select list, or the clause, that runs through `from` ends.
fn clause_end(items: &[Item], from: usize) -> usize {
    const CLAUSES: [&str; 11] = [
        "from",
        "lateral view",
        "where",
        "group by",
        "having",
        "qualify",
        "order by",
        "sort by",
        "cluster by",
        "distribute by",
        "limit",
    ];
    let ends = |&at: &usize| {
        let is_clause =
            CLAUSES.iter().any(|words| starts(items, at, words)) && !(at > 0 && starts(items, at - 1, "distinct from"));
        is_clause || (starts(items, at, "window") && starts(items, at + 2, "as"))
    };
    (from..items.len()).filter(|&at| items[at].keyword() != Keyword::NoKeyword).find(ends).unwrap_or(items.len())
}

fn rewrite_level(mut items: Vec<Item>, before: Option<&Item>) -> Parsed<Vec<Item>> {
    if before.is_some_and(|name| matches!(name.token(), Token::Word(w) if starts_with_json(&w.value))) {
        return Ok(json_arguments(items));
    }
    if before.is_some_and(|name| name.keyword() == Keyword::MATCH_RECOGNIZE)
        && let (Some(within), Some(define)) = (find(&items, 0, &["within interval"]), find(&items, 0, &["define"]))
    {
        items.drain(within.min(define)..define);
    }
    if before.is_some_and(|name| is(name.token(), "session")) {
        session_keys(&mut items);
    }
    use Keyword::{CLUSTER, DISTRIBUTE, FROM, SELECT, SORT, TABLESAMPLE};
    if !items.iter().any(|item| {
        matches!(item.keyword(), FROM | SELECT | CLUSTER | DISTRIBUTE | SORT | TABLESAMPLE | Keyword::LATERAL)
    }) {
        return Ok(items);
    }
    let is_window = before.is_some_and(|word| is_any(word.token(), &["over", "as"]))
        && find(&items, 0, &["select", "from", "union"]).is_none();
    if is_window {
        return Ok(window_keys(items));
    }
    let mut done = Vec::with_capacity(items.len() + 4);
    for branch in insert_branches(items)? {
        for (mut block, operator) in query_blocks(branch) {
            script_transform(&mut block);
            from_first(&mut block);
            table_suffixes(&mut block);
            row_order(&mut block);
            let mut block = lateral_views(block);
            // Hive up to 1.2 takes `SELECT … LIMIT 1 UNION ALL …` without brackets.
            if let (Some(select), Some(_)) = (find(&block, 0, &["select"]), &operator)
                && find(&block, select, &["order by", "limit"]).is_some()
            {
                let query = block.split_off(select);
                block.push(Item::Group(query[0].span(), query));
            }
            done.extend(block.into_iter().chain(operator));
        }
    }
    Ok(done)
}

/// `FROM src INSERT a SELECT x INSERT b SELECT y` becomes `INSERT a FROM src SELECT x`, `INSERT b FROM src SELECT y`.
fn insert_branches(mut items: Vec<Item>) -> Parsed<Vec<Vec<Item>>> {
    const INSERT: [&str; 2] = ["insert into", "insert overwrite"];
    const MAX_COPIED_TOKENS: usize = 2_000_000;
    let first = find(&items, 0, &INSERT);
    let Some((from, first)) = find(&items, 0, &["from"]).zip(first).filter(|(from, first)| from < first) else {
        return Ok(vec![items]);
    };
    let starts: Vec<usize> = std::iter::successors(Some(first), |&at| find(&items, at + 1, &INSERT)).collect();
    if starts.len() * count_tokens(&items[from..first]) > MAX_COPIED_TOKENS {
        return Err(ParserError::RecursionLimitExceeded);
    }
    let mut branches: Vec<_> = starts.iter().rev().map(|&at| items.split_off(at)).collect();
    let source = items.split_off(from);
    for branch in &mut branches {
        let target_length = 3.min(branch.len());
        let body = find(branch, target_length, &["select", "map", "reduce"]).unwrap_or(branch.len());
        branch.splice(body..body, source.iter().cloned());
    }
    branches.push(items);
    branches.reverse();
    Ok(branches)
}

fn count_tokens(items: &[Item]) -> usize {
    items.iter().map(|item| if let Item::Group(_, inside) = item { 2 + count_tokens(inside) } else { 1 }).sum()
}

/// Cuts a level at its set operators: each block with the operator that follows it.
fn query_blocks(items: Vec<Item>) -> Vec<(Vec<Item>, Option<Item>)> {
    let mut blocks = Vec::new();
    let mut block: Vec<Item> = Vec::with_capacity(items.len());
    for item in items {
        let is_operator =
            matches!(item.keyword(), Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT | Keyword::MINUS);
        if is_operator && !matches!(block.last().map(Item::token), Some(Token::Period | Token::Mul)) {
            blocks.push((std::mem::take(&mut block), Some(item)));
        } else {
            block.push(item);
        }
    }
    blocks.push((block, None));
    blocks
}

/// `SELECT TRANSFORM (a, b) ROW FORMAT … USING 'cat' AS (x INT, y)` and `MAP a, b USING 'cat' AS x, y` become
/// `SELECT script(a, b) AS (x, y)`.
fn script_transform(items: &mut Vec<Item>) {
    let is_script =
        |&at: &usize| items[at].keyword() == Keyword::USING && string_value(items[at + 1].token()).is_some();
    let Some(using) = (0..items.len().saturating_sub(1)).find(is_script) else { return };
    let head = &items[..using];
    let Some(start) = find(head, 0, &["select transform"]).or_else(|| find(head, 0, &["map", "reduce"])) else {
        return;
    };
    let span = items[start].span();
    let inputs = if starts(items, start, "select") {
        items[start + 2].clone()
    } else {
        let end = find(head, start, &["row format", "recordwriter"]).unwrap_or(using);
        Item::Group(span, items[start + 1..end].to_vec())
    };
    let end = clause_end(items, using);
    let names = if !starts(items, using + 2, "as") {
        vec![word("key", span), comma(span), word("value", span)]
    } else if let Some(Item::Group(_, columns)) = items.get(using + 3) {
        column_names(columns)
    } else {
        let end = find(&items[..end], using, &["row format", "recordreader"]).unwrap_or(end);
        column_names(items.get(using + 3..end).unwrap_or_default())
    };
    items.splice(
        start..end,
        [word("SELECT", span), word(SCRIPT, span), inputs, word("AS", span), Item::Group(span, names)],
    );
}

/// `a INT, b MAP<INT, INT>` without the types.
fn column_names(columns: &[Item]) -> Vec<Item> {
    let mut names: Vec<Item> = Vec::new();
    let mut angles = 0;
    for item in columns {
        match item.token() {
            Token::Lt => angles += 1,
            Token::Gt => angles -= 1,
            Token::ShiftRight => angles -= 2,
            Token::Comma if angles == 0 => names.push(item.clone()),
            _ if names.last().is_none_or(|last| *last.token() == Token::Comma) => names.push(item.clone()),
            _ => {}
        }
    }
    names
}

/// `FROM src SELECT a WHERE b` becomes `SELECT a FROM src WHERE b`.
fn from_first(items: &mut [Item]) {
    if let Some(select) = find(items, 0, &["select"])
        && let Some(from) = find(&items[..select], 0, &["from"])
    {
        let end = clause_end(items, select);
        items[from..end].rotate_left(select - from);
    }
}

/// Drops `TABLESAMPLE (…)`, which picks rows at random, and lets `MATCH_RECOGNIZE` follow a subquery or an alias.
fn table_suffixes(items: &mut Vec<Item>) {
    let mut at = 0;
    while at < items.len() {
        if matches!(items[at].keyword(), Keyword::TABLESAMPLE | Keyword::REPEATABLE) && is_group(items, at + 1) {
            items.drain(at..at + 2);
            continue;
        }
        if items[at].keyword() == Keyword::MATCH_RECOGNIZE
            && let Some(group) = (at.saturating_sub(3)..at).rev().find(|&n| is_group(items, n))
            && group > 0
            && (is_any(items[group - 1].token(), &["from", "join"]) || *items[group - 1].token() == Token::Comma)
        {
            let (span, subquery) = (items[group].span(), items[group].clone());
            items.splice(group..=group, [word(SUBQUERY, span), Item::Group(span, vec![subquery])]);
            at += 1;
        }
        at += 1;
    }
}

/// `DISTRIBUTE BY a SORT BY b` becomes `ORDER BY distribute(a), b`; `SORT BY` and `CLUSTER BY` become `ORDER BY`.
fn row_order(items: &mut Vec<Item>) {
    const KINDS: [&str; 4] = ["order by", "distribute by", "sort by", "cluster by"];
    if !items.iter().any(|item| matches!(item.keyword(), Keyword::DISTRIBUTE | Keyword::SORT | Keyword::CLUSTER)) {
        return;
    }
    let mut keys = Vec::new();
    while let Some(at) = find(items, 0, &KINDS) {
        let span = items[at].span();
        let distributes = starts(items, at, "distribute");
        let clause: Vec<_> = items.drain(at..clause_end(items, at + 2)).skip(2).collect();
        keys.extend(if keys.is_empty() { vec![word("ORDER", span), word("BY", span)] } else { vec![comma(span)] });
        keys.extend(if distributes { vec![word(DISTRIBUTE, span), Item::Group(span, clause)] } else { clause });
    }
    let limit = find(items, 0, &["limit"]).unwrap_or(items.len());
    items.splice(limit..limit, keys);
}

/// In a window, `DISTRIBUTE BY` is `PARTITION BY`, `SORT BY` is `ORDER BY`, and `CLUSTER BY` is both.
fn window_keys(mut items: Vec<Item>) -> Vec<Item> {
    while let Some(at) = find(&items, 0, &["distribute by", "cluster by", "sort by"]) {
        items[at] = word(if starts(&items, at, "sort") { "ORDER" } else { "PARTITION" }, items[at].span());
    }
    items
}

/// `LATERAL VIEW OUTER explode(xs) t AS a, b` becomes `CROSS JOIN LATERAL explode(xs) AS t (a, b)`, which unlike
/// sqlparser's lateral view may be followed by a join.
fn lateral_views(items: Vec<Item>) -> Vec<Item> {
    if !items.iter().any(|item| item.keyword() == Keyword::VIEW) {
        return items;
    }
    const NEXT: [&str; 11] =
        ["join", "left", "right", "full", "inner", "cross", "natural", "on", "pivot", "unpivot", "select"];
    let mut done = Vec::with_capacity(items.len());
    let mut at = 0;
    while let Some(view) = find(&items, at, &["lateral view"]) {
        let Some(arguments) = (view..items.len()).find(|&n| is_group(&items, n)) else { break };
        let span = items[view].span();
        let function = view + 2 + usize::from(starts(&items, view + 2, "outer"));
        let end = clause_end(&items, arguments);
        let end = find(&items[..end], arguments, &NEXT).unwrap_or(end);
        let mut names = items[arguments + 1..end].iter().filter(|item| !is(item.token(), "as")).cloned();
        let alias = if starts(&items, arguments + 1, "as") { None } else { names.next() };
        let columns: Vec<Item> =
            names.flat_map(|item| if let Item::Group(_, inside) = item { inside } else { vec![item] }).collect();
        done.extend_from_slice(&items[at..view]);
        done.extend(["CROSS", "JOIN", "LATERAL"].map(|text| word(text, span)));
        done.extend_from_slice(&items[function..=arguments]);
        done.extend([word("AS", span), alias.unwrap_or_else(|| word("lateral view", span))]);
        done.extend((!columns.is_empty()).then_some(Item::Group(span, columns)));
        at = end;
    }
    done.extend_from_slice(&items[at..]);
    done
}

/// `SESSION(TABLE t PARTITION BY a, DESCRIPTOR(ts), …)` becomes `SESSION(TABLE t, a, DESCRIPTOR(ts), …)`.
fn session_keys(items: &mut Vec<Item>) {
    if let Some(at) = find(items, 0, &["partition by"]) {
        items.splice(at..at + 2, [comma(items[at].span())]);
    }
}

fn starts_with_json(name: &str) -> bool {
    name.get(..5).is_some_and(|head| head.eq_ignore_ascii_case("json_"))
}

/// Flink's `JSON_OBJECT(KEY 'a' VALUE x NULL ON NULL)` and `JSON_VALUE(j, '$.a' RETURNING INT DEFAULT 0 ON ERROR)`
/// become plain calls.
fn json_arguments(items: Vec<Item>) -> Vec<Item> {
    const BEHAVIOURS: [&str; 8] =
        ["null on", "absent on", "error on", "true on", "false on", "unknown on", "empty array", "empty object"];
    let mut done: Vec<Item> = Vec::new();
    let mut dropping = false;
    for (at, item) in items.iter().enumerate() {
        let opens_argument = done.last().is_none_or(|last| *last.token() == Token::Comma);
        let has_next =
            items.get(at + 1).is_some_and(|next| matches!(next.token(), Token::Word(_) | Token::SingleQuotedString(_)));
        if opens_argument {
            if !(starts(&items, at, "key")
                && has_next
                && (!starts(&items, at + 1, "value") || starts(&items, at + 2, "value")))
            {
                done.push(item.clone());
            }
        } else if starts(&items, at, "default") || (starts(&items, at, "value") && at + 1 < items.len()) {
            dropping = false;
            done.push(comma(item.span()));
        } else {
            dropping |=
                ["returning", "with", "without", "on"].iter().chain(&BEHAVIOURS).any(|words| starts(&items, at, words));
            done.extend((!dropping).then(|| item.clone()));
        }
    }
    done
}
