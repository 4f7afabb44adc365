//! The stream graph and the job graph: operators with their text, but with no unions, no exchanges, and little to say
//! which input is which.

mod description;
mod fitting;
mod roles;
mod targets;
mod wiring;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Kind;
use super::build::{Builder, table_relation};
use super::json::{Text, Unparsed};
use super::order::inputs_first;
use crate::Error;
use crate::calcite::Printed;
use crate::plan::{GapCode, NodeId, Relation, Scan, Write, WriteMode};
use description::Describer;
use roles::Role;
use wiring::Wiring;

const THROUGH_CODE: &str = "the rows pass through code";

/// Chains of operators. In a stream graph every operator is a chain of its own.
#[derive(Default)]
struct Graph<'a> {
    steps: Vec<Step<'a>>,
    chains: Vec<Chain>,
    /// Whether a chain's feeds are listed in the order in which its first operator reads them.
    lists_feeds_in_order: bool,
}

/// One operator.
#[derive(Debug, Default)]
struct Step<'a> {
    /// An operator of the planner.
    printed: Option<Printed<'a>>,
    /// Any other operator's name, or what follows a planner operator's: `: Writer`.
    text: &'a str,
    /// The planner numbers its operators, inputs first and from left to right.
    number: Option<u32>,
    line: u32,
    /// The operator before it in its chain.
    after: Option<usize>,
    is_last_in_chain: bool,
    role: Role,
}

#[derive(Debug, Default)]
struct Chain {
    steps: std::ops::Range<usize>,
    feeds: Vec<Feed>,
}

/// An edge into the first operator of a chain, from some operator of another.
#[derive(Debug, Clone, Copy)]
struct Feed {
    chain: usize,
    is_broadcast: bool,
}

#[derive(Deserialize)]
struct StreamNode<'a> {
    id: i64,
    #[serde(borrow)]
    contents: Text<'a>,
    #[serde(default, borrow)]
    predecessors: Vec<Edge<'a, i64>>,
}

#[derive(Deserialize)]
struct JobNode<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    #[serde(borrow)]
    description: Text<'a>,
    #[serde(default, borrow)]
    inputs: Vec<Edge<'a, Text<'a>>>,
}

#[derive(Deserialize)]
struct Edge<'a, Id> {
    id: Id,
    #[serde(default, borrow)]
    ship_strategy: Option<Text<'a>>,
}

/// Lowers what `getExecutionPlan()`, `flink info` and `EXPLAIN JSON_EXECUTION_PLAN` print.
pub(super) fn lower_stream<'a>(builder: &mut Builder<'a>, unparsed: &[Unparsed<'a>]) -> Result<(), Error> {
    let nodes = unparsed.iter().map(|node| node.parse()).collect::<Result<Vec<StreamNode>, _>>()?;
    let mut graph = Graph { lists_feeds_in_order: true, ..Graph::default() };
    let chains = nodes.iter().zip(0..).map(|(node, chain)| (&node.id, chain)).collect();
    for (node, unparsed) in nodes.iter().zip(unparsed) {
        let mut describer = Describer { graph: &mut graph, grammar: builder.grammar, line: unparsed.line };
        describer.add_single(node.contents.keep(builder.plan.arena()), feeds(&node.predecessors, &chains)?);
    }
    lower(builder, graph, None)
}

/// Lowers the answer to `GET /jobs/:id/plan`.
pub(super) fn lower_job<'a>(
    builder: &mut Builder<'a>,
    unparsed: &[Unparsed<'a>],
    name: Option<&'a str>,
) -> Result<(), Error> {
    let nodes = unparsed.iter().map(|node| node.parse()).collect::<Result<Vec<JobNode>, _>>()?;
    let mut graph = Graph::default();
    let chains = nodes.iter().zip(0..).map(|(node, chain)| (&node.id, chain)).collect();
    let mut chained_sources = Vec::new();
    for (node, unparsed) in nodes.iter().zip(unparsed) {
        let description =
            builder.plan.text(&html_escape::decode_html_entities(&node.description.replace("<br/>", "\n")));
        let mut describer = Describer { graph: &mut graph, grammar: builder.grammar, line: unparsed.line };
        chained_sources.push(describer.add_chain(description, feeds(&node.inputs, &chains)?));
    }
    for (reader, sources) in chained_sources.into_iter().enumerate() {
        for source in sources {
            let chain = graph.push_chain(vec![source], Vec::new());
            graph.chains[reader].feeds.push(Feed { chain, is_broadcast: false });
        }
    }
    lower(builder, graph, name)
}

fn feeds<Id: Eq + std::hash::Hash>(edges: &[Edge<Id>], chains: &FxHashMap<&Id, usize>) -> Result<Vec<Feed>, Error> {
    let feed = |edge: &Edge<Id>| {
        let chain =
            *chains.get(&edge.id).ok_or_else(|| Error::new("a node of the plan reads from one that is not in it"))?;
        Ok(Feed { chain, is_broadcast: edge.ship_strategy.as_deref() == Some("BROADCAST") })
    };
    edges.iter().map(feed).collect()
}

impl<'a> Graph<'a> {
    /// Adds a chain of `steps`, whose `after` counts from the first of them.
    fn push_chain(&mut self, steps: Vec<Step<'a>>, feeds: Vec<Feed>) -> usize {
        let start = self.steps.len();
        for step in steps {
            let after = step.after.map(|after| start + after);
            if let Some(after) = after {
                self.steps[after].is_last_in_chain = false;
            }
            self.steps.push(Step { after, is_last_in_chain: true, ..step });
        }
        self.chains.push(Chain { steps: start..self.steps.len(), feeds });
        self.chains.len() - 1
    }
}

fn lower<'a>(builder: &mut Builder<'a>, mut graph: Graph<'a>, job_name: Option<&'a str>) -> Result<(), Error> {
    let inputs: Vec<Vec<_>> =
        graph.chains.iter().map(|chain| chain.feeds.iter().map(|feed| feed.chain).collect()).collect();
    let order = inputs_first(&inputs, |chain| graph.steps[graph.chains[chain].steps.start].number.unwrap_or(0))?;
    roles::assign(&mut graph, &order, builder.grammar);
    if graph.steps.iter().all(|step| step.printed.is_none() && step.role != Role::Rows) {
        builder.plan.warn("this is a DataStream job: its plan shows sources and sinks, but no tables or columns");
    }

    let mut wiring = Wiring::new(&graph);
    let mut sinks = Vec::new();
    for &chain in &order {
        for index in graph.chains[chain].steps.clone() {
            let step = &graph.steps[index];
            builder.plan.line = step.line;
            if step.role == Role::PastSink {
                continue;
            }
            let inputs = match step.after {
                Some(after) => vec![wiring.read(builder, after)],
                None => wiring.inputs(builder, chain),
            };
            match (step.role, &inputs[..]) {
                (Role::Sink, &[input]) => sinks.push(targets::Sink { step, input, number: wiring.sink_number(index) }),
                (Role::StreamSink, &[input]) => write_endpoint(builder, step, input),
                _ => wiring.nodes[index] = Some(operator(builder, step, &inputs)),
            }
        }
    }
    targets::write_all(builder, sinks, job_name);
    for (index, node) in wiring.unread() {
        finish_unread(builder, &graph.steps[index], node);
    }
    Ok(())
}

fn operator<'a>(builder: &mut Builder<'a>, step: &Step<'a>, inputs: &[NodeId]) -> NodeId {
    match (&step.printed, inputs) {
        (Some(printed), _) => match (builder.grammar.operator(printed.name), inputs) {
            (Some(Kind::ToStream), &[input]) => {
                builder.sink(&Printed { attributes: Vec::new(), ..printed.clone() }, input);
                builder.endpoint(printed.name, "DataStream")
            }
            (Some(Kind::FromStream), [_]) => builder.opaque(printed.name, inputs, GapCode::OpaqueCode, THROUGH_CODE),
            // Flink 1 prints a view of a DataStream as a scan. A connector too may have operators before its scan.
            (Some(Kind::Scan), &[input]) if comes_from_table(builder, input) => {
                builder.opaque(printed.name, inputs, GapCode::OpaqueCode, THROUGH_CODE)
            }
            (Some(Kind::Pass | Kind::FromStream) | None, _) => builder.operator(printed, inputs),
            _ if printed.whole => builder.operator(printed, inputs),
            _ => builder.cut_short(inputs),
        },
        (None, []) => match roles::source_table(step.text, builder.grammar) {
            Some(table) => whole_table(builder, table),
            None => builder.endpoint("Source", step.text.strip_prefix("Source: ").unwrap_or(step.text)),
        },
        (None, _) if step.role == Role::Rows => builder.unknown_operator(builder.plan.masked(step.text), inputs),
        (None, _) => builder.opaque(builder.plan.masked(step.text), inputs, GapCode::OpaqueCode, THROUGH_CODE),
    }
}

fn comes_from_table(builder: &Builder, stream: NodeId) -> bool {
    let is_conversion = |node: NodeId| builder.grammar.operator(builder.plan[node].label) == Some(Kind::ToStream);
    builder.plan.nodes_beneath(stream).into_iter().any(is_conversion)
}

/// `Source: KafkaSource-cat.db.t`, which lists neither its columns nor those that its watermark reads.
fn whole_table<'a>(builder: &mut Builder<'a>, name: &'a str) -> NodeId {
    let scan = Scan { hides_columns: true, ..Scan::of(table_relation(&builder.plan, name)) };
    let scan = builder.plan.add_scan("Source", scan);
    match builder.declaration(scan) {
        Some(table) => {
            let names: Vec<_> = table.stored_columns().map(|column| column.name.as_str()).collect();
            builder.emit(scan, &names);
        }
        None => builder.leave_unlisted(scan),
    }
    scan
}

fn write_endpoint<'a>(builder: &mut Builder<'a>, step: &Step<'a>, input: NodeId) {
    let name = roles::stream_sink(step.text).unwrap_or(step.text);
    builder.write("Sink", input, Vec::new(), Write::to(Relation::Endpoint(name), WriteMode::Insert));
}

/// An operator that nothing reads is the end of a DataStream, or the result of a `SELECT` that was only explained.
fn finish_unread<'a>(builder: &mut Builder<'a>, step: &Step<'a>, node: NodeId) {
    builder.plan.line = step.line;
    if step.role == Role::Stream {
        write_endpoint(builder, step, node);
    } else if !builder.row(node).is_empty() {
        builder.query(node);
    }
}
