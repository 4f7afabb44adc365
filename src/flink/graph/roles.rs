//! Tells the planner's operators from those of connectors and of DataStream code, which have free-text names.

use super::{Graph, Step};
use crate::flink::Kind;
use crate::grammar::Grammar;

/// What comes out of an operator.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// The rows of a table.
    Rows,
    /// Records of a DataStream.
    #[default]
    Stream,
    /// Nothing: it is the first operator of a table's sink.
    Sink,
    /// Nothing: it is the first operator of a DataStream's sink.
    StreamSink,
    /// Nothing: it commits or compacts what a sink wrote.
    PastSink,
}

/// The table and the number in `orders[3]: Writer`.
pub(super) fn named_sink(text: &str) -> Option<(&str, u32)> {
    let text = text.strip_prefix("Sink: ").unwrap_or(text);
    let (table, number) =
        text.split_once("]: ").map(|(start, _)| start).or(text.strip_suffix(']'))?.rsplit_once('[')?;
    Some((table, number.parse().ok()?))
}

/// The name in `Sink: name` or `name: Writer`.
pub(super) fn stream_sink(text: &str) -> Option<&str> {
    text.strip_prefix("Sink: ").or(text.strip_suffix(": Writer"))
}

/// The table in `Source: KafkaSource-cat.db.t`.
pub(super) fn source_table<'a>(text: &'a str, grammar: &Grammar<Kind>) -> Option<&'a str> {
    let name = text.strip_prefix("Source: ")?;
    let table = grammar.vocabulary.words("source-prefixes").find_map(|prefix| name.strip_prefix(prefix))?;
    (table.matches('.').count() >= 2 || table.starts_with('*')).then_some(table)
}

/// Gives each step its role. `order` has each chain after those that feed it.
pub(super) fn assign(graph: &mut Graph, order: &[usize], grammar: &Grammar<Kind>) {
    let leads_to_rows = leads_to_rows(graph, order, grammar);
    for &chain in order {
        for index in graph.chains[chain].steps.clone() {
            let step = &graph.steps[index];
            let input = match step.after {
                Some(after) => Some(graph.steps[after].role),
                None => graph.chains[chain].feeds.first().map(|feed| emitted(graph, feed.chain, step, grammar)),
            };
            graph.steps[index].role = role(step, input, leads_to_rows[index], grammar);
        }
    }
}

fn role(step: &Step, input: Option<Role>, leads_to_rows: bool, grammar: &Grammar<Kind>) -> Role {
    let follows_sink = matches!(input, Some(Role::Sink | Role::StreamSink | Role::PastSink));
    match (step.printed.as_ref().map(|printed| grammar.operator(printed.name)), input) {
        _ if follows_sink => Role::PastSink,
        (Some(Some(Kind::Sink)), Some(_)) => Role::Sink,
        (Some(Some(Kind::ToStream)), _) => Role::Stream,
        (Some(_), _) => Role::Rows,
        (None, None) if source_table(step.text, grammar).is_some() => Role::Rows,
        (None, Some(Role::Rows)) if leads_to_rows && !is_known_sink(step, grammar) => Role::Rows,
        (None, Some(Role::Rows)) => Role::Sink,
        (None, Some(_)) if stream_sink(step.text).is_some() => Role::StreamSink,
        (None, _) => Role::Stream,
    }
}

fn is_known_sink(step: &Step, grammar: &Grammar<Kind>) -> bool {
    let lists = |list| grammar.vocabulary.lists(list, step.text);
    step.number.is_some() || lists("unnamed-sinks") || lists("result-sinks")
}

/// What `reader` gets from `chain`. The graph does not say from which of its operators.
fn emitted(graph: &Graph, chain: usize, reader: &Step, grammar: &Grammar<Kind>) -> Role {
    let steps = &graph.steps[graph.chains[chain].steps.clone()];
    let has = |role| steps.iter().any(|step| step.role == role);
    let ends_in = |role| steps.iter().any(|step| step.role == role && step.is_last_in_chain);
    let has_sink = has(Role::Sink) || has(Role::StreamSink) || has(Role::PastSink);
    let is_follower = grammar.vocabulary.words("sink-followers").any(|word| reader.text.ends_with(word));
    let may_be_follower =
        reader.printed.is_none() && !is_known_sink(reader, grammar) && !ends_in(Role::Rows) && !has(Role::Stream);
    if has_sink && (is_follower || may_be_follower || !(has(Role::Rows) || has(Role::Stream))) {
        Role::PastSink
    } else if has(Role::Rows) && (reader.printed.is_some() || !has(Role::Stream) || ends_in(Role::Rows)) {
        Role::Rows
    } else {
        Role::Stream
    }
}

/// For each step, whether an operator of the planner other than a sink surely comes after it.
fn leads_to_rows(graph: &Graph, order: &[usize], grammar: &Grammar<Kind>) -> Vec<bool> {
    let mut leads = vec![false; graph.steps.len()];
    for chain in order.iter().rev().map(|&chain| &graph.chains[chain]) {
        for index in chain.steps.clone().rev() {
            let step = &graph.steps[index];
            let is_planners =
                step.printed.as_ref().is_some_and(|printed| grammar.operator(printed.name) != Some(Kind::Sink));
            if !(leads[index] || is_planners) {
                continue;
            }
            if let Some(after) = step.after {
                leads[after] = true;
                continue;
            }
            for feed in &chain.feeds {
                let mut ends = graph.chains[feed.chain].steps.clone().filter(|&end| graph.steps[end].is_last_in_chain);
                if let (Some(only), None) = (ends.next(), ends.next()) {
                    leads[only] = true;
                }
            }
        }
    }
    leads
}
