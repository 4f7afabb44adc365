//! Works out which operator feeds which input.
//!
//! A union is only more edges. In a job graph, an edge also comes from a whole chain, and edges are in no order. Three
//! things narrow the readings down: an operator's text must fit the names of its inputs; each end of a chain must feed
//! something; and the planner numbers its operators inputs first, from left to right. What is still open after that
//! becomes doubt on the columns that differ between the readings.

use super::fitting::{Fitting, Pick, Reading};
use super::roles::Role;
use super::{Feed, Graph};
use crate::flink::build::Builder;
use crate::plan::{ExprId, GapCode, NodeId, Op, Operator, Plan};

/// The most ways of choosing an operator in each feeding chain that are tried.
const MAX_CHOICES: usize = 64;
/// How deep two columns are compared before they count as different.
const MAX_COMPARED_DEPTH: usize = 4;

pub(super) struct Wiring<'g, 'a> {
    graph: &'g Graph<'a>,
    /// Each step that has been lowered.
    pub nodes: Vec<Option<NodeId>>,
    /// How many steps are chained to each.
    chained: Vec<usize>,
    /// Whether an edge has been found to come from the step.
    is_read: Vec<bool>,
    /// For each chain, how many edges leave it beyond one for each end.
    extra_edges: Vec<usize>,
    /// For each chain, how many of its edges have not been traced to a step yet.
    open_edges: Vec<usize>,
    /// For each chain, whether one of its edges was traced only by a guess.
    is_uncertain: Vec<bool>,
    chain_of: Vec<usize>,
    /// The inputs of each chain's first step, where the numbers prove that nothing else reads them.
    own_inputs: Vec<Vec<usize>>,
}

impl<'g, 'a> Wiring<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>) -> Self {
        let (steps, chains) = (graph.steps.len(), graph.chains.len());
        let mut wiring = Self {
            graph,
            nodes: vec![None; steps],
            chained: vec![0; steps],
            is_read: vec![false; steps],
            extra_edges: Vec::new(),
            open_edges: vec![0; chains],
            is_uncertain: vec![false; chains],
            chain_of: vec![0; steps],
            own_inputs: vec![Vec::new(); chains],
        };
        graph.steps.iter().filter_map(|step| step.after).for_each(|after| wiring.chained[after] += 1);
        for (index, chain) in graph.chains.iter().enumerate() {
            wiring.chain_of[chain.steps.clone()].fill(index);
            if graph.steps[chain.steps.start].role != Role::PastSink {
                chain.feeds.iter().for_each(|feed| wiring.open_edges[feed.chain] += 1);
            }
        }
        wiring.extra_edges =
            (0..chains).map(|chain| wiring.open_edges[chain].saturating_sub(wiring.ends(chain).count())).collect();
        wiring
    }

    /// The steps of `chain` that can feed another.
    fn producers(&self, chain: usize) -> impl Iterator<Item = usize> + use<'g, 'a> {
        let graph = self.graph;
        graph.chains[chain]
            .steps
            .clone()
            .filter(move |&step| matches!(graph.steps[step].role, Role::Rows | Role::Stream))
    }

    /// The steps of `chain` that must feed another, if anything reads them.
    fn ends(&self, chain: usize) -> impl Iterator<Item = usize> + use<'g, 'a> {
        let graph = self.graph;
        self.producers(chain).filter(move |&step| graph.steps[step].is_last_in_chain)
    }

    fn has_one_reader(&self, step: usize) -> bool {
        self.chained[step] <= 1 && self.extra_edges[self.chain_of[step]] == 0
    }

    /// The node of `step`, for one of its readers.
    pub fn read(&self, builder: &mut Builder<'a>, step: usize) -> NodeId {
        match self.nodes[step] {
            Some(node) if self.has_one_reader(step) => node,
            Some(node) => builder.shared(node),
            None => builder.cut_short(&[]),
        }
    }

    /// The steps that were lowered and that nothing reads.
    pub fn unread(&self) -> impl Iterator<Item = (usize, NodeId)> {
        let is_unread = |&step: &usize| !self.is_read[step] && !self.is_uncertain[self.chain_of[step]];
        let ends = (0..self.graph.chains.len()).flat_map(|chain| self.ends(chain));
        ends.filter(is_unread).filter_map(|step| Some((step, self.nodes[step]?)))
    }

    /// The sink's own number, or that of an input which the planner made for it alone.
    pub fn sink_number(&self, sink: usize) -> Option<u32> {
        let step = &self.graph.steps[sink];
        let input = step.after.or(self.own_inputs[self.chain_of[sink]].first().copied());
        step.number.or(self.graph.steps[input.filter(|&input| self.has_one_reader(input))?].number)
    }

    /// The inputs of the first step of `chain`.
    pub fn inputs(&mut self, builder: &mut Builder<'a>, chain: usize) -> Vec<NodeId> {
        let graph = self.graph;
        let (feeds, reader) = (&graph.chains[chain].feeds[..], &graph.steps[graph.chains[chain].steps.start]);
        if feeds.is_empty() {
            return Vec::new();
        }
        let number = reader.number;
        let (choices, has_more) = self.choices(feeds, number);
        let mut fitting = Fitting::new(builder, graph, &self.nodes, reader);
        let mut readings = Vec::new();
        for picks in &choices {
            let is_only_way = choices.len() == 1;
            readings.extend(fitting.readings(picks, self.is_in_order(picks), is_only_way));
        }
        let mut is_open = has_more || fitting.gave_up();
        self.prefer_adjacent(&mut readings, number);
        if readings.is_empty() {
            is_open = true;
            readings.extend(choices.first().and_then(|picks| fitting.in_listed_order(picks)));
        }

        let steps_of = |reading: &Reading| {
            let mut steps = reading.concat();
            steps.sort_unstable();
            steps
        };
        let chosen = readings.first().map(steps_of).unwrap_or_default();
        let has_other_steps = is_open || readings.iter().any(|reading| steps_of(reading) != chosen);
        for feed in feeds {
            self.open_edges[feed.chain] -= 1;
            self.is_uncertain[feed.chain] |= has_other_steps;
        }
        chosen.iter().for_each(|&step| self.is_read[step] |= !has_other_steps);
        self.own_inputs[chain] = if has_other_steps { Vec::new() } else { chosen };

        let Some((reading, others)) = readings.split_first() else {
            return vec![builder.opaque(
                "?",
                &[],
                GapCode::AmbiguousWiring,
                "an operator's inputs are not in the graph",
            )];
        };
        let input = |(slot, steps): (usize, &Vec<usize>)| {
            let node = self.stacked(builder, steps);
            let rivals: Vec<_> = others.iter().map(|other| &other[slot]).filter(|other| *other != steps).collect();
            if rivals.is_empty() && !is_open {
                return node;
            }
            let rivals: Vec<_> = rivals.into_iter().map(|steps| self.stacked(builder, steps)).collect();
            doubted(builder, node, Some(&rivals[..]).filter(|_| !is_open), has_other_steps)
        };
        reading.iter().enumerate().map(input).collect()
    }

    fn stacked(&self, builder: &mut Builder<'a>, steps: &[usize]) -> NodeId {
        let branches: Vec<_> = steps.iter().map(|&step| self.read(builder, step)).collect();
        builder.union("Union", &branches)
    }

    fn number(&self, step: usize) -> Option<u32> {
        self.graph.steps[step].number
    }

    /// The ways of choosing a step for each feed, the likeliest first, and whether there are more than those.
    fn choices(&self, feeds: &[Feed], reader: Option<u32>) -> (Vec<Vec<Pick>>, bool) {
        let mut choices: Vec<Vec<Pick>> = vec![Vec::new()];
        let mut has_more = false;
        for (position, feed) in feeds.iter().enumerate() {
            let siblings = feeds.iter().filter(|other| other.chain == feed.chain).count();
            let options = self.options(feed.chain, siblings, reader);
            let pick = |step| Pick { step, is_broadcast: feed.is_broadcast };
            if let [only] = options[..] {
                choices.iter_mut().for_each(|picks| picks.push(pick(only)));
                continue;
            }
            let later = feeds[position + 1..].iter().filter(|other| other.chain == feed.chain).count();
            let mut longer = Vec::new();
            for picks in &choices {
                // Edges of one kind from one chain are alike, so their order is no choice.
                let twin =
                    picks.iter().rfind(|pick| pick.is_broadcast == feed.is_broadcast && options.contains(&pick.step));
                let first = twin.and_then(|twin| options.iter().position(|&step| step == twin.step)).unwrap_or(0);
                let extended = options[first..].iter().map(|&step| [&picks[..], &[pick(step)]].concat());
                longer.extend(extended.filter(|picks| self.leaves_enough_edges(feed.chain, picks, siblings - later)));
            }
            has_more |= longer.len() > MAX_CHOICES;
            longer.truncate(MAX_CHOICES);
            choices = longer;
        }
        if !self.graph.lists_feeds_in_order {
            choices.iter_mut().for_each(|picks| picks.sort_by_key(|pick| self.number(pick.step)));
        }
        (choices, has_more)
    }

    /// The steps of `chain` from which `count` edges to the step numbered `reader` can come, the likeliest first.
    fn options(&self, chain: usize, count: usize, reader: Option<u32>) -> Vec<usize> {
        let mut steps: Vec<_> = self.producers(chain).collect();
        if steps.len() <= 1 {
            return steps;
        }
        let is_earlier = |&step: &usize| reader.zip(self.number(step)).is_none_or(|(reader, number)| number <= reader);
        if steps.iter().any(is_earlier) {
            steps.retain(is_earlier);
        }
        let is_waiting = |step: usize| self.graph.steps[step].is_last_in_chain && !self.is_read[step];
        steps.sort_by_key(|&step| std::cmp::Reverse((is_waiting(step), self.number(step))));
        if self.extra_edges[chain] == 0 && steps.iter().any(|&step| is_waiting(step)) {
            steps.retain(|&step| is_waiting(step));
            // With no step read twice, the planner's numbering is a stack: a reader takes the latest that wait.
            if reader.is_some() && !self.is_uncertain[chain] && steps.iter().all(|&step| self.number(step).is_some()) {
                steps.truncate(count);
            }
        }
        steps
    }

    /// Whether each end of `chain` can still be read, once `used` of its edges have gone to `picks`.
    fn leaves_enough_edges(&self, chain: usize, picks: &[Pick], used: usize) -> bool {
        let waiting = |picks: &[Pick]| {
            self.ends(chain).filter(|&end| !self.is_read[end] && picks.iter().all(|pick| pick.step != end)).count()
        };
        let was_short = waiting(&[]) > self.open_edges[chain];
        was_short || waiting(picks) + used <= self.open_edges[chain]
    }

    /// Whether `picks` are known to stand in the order of the reader's inputs.
    fn is_in_order(&self, picks: &[Pick]) -> bool {
        self.graph.lists_feeds_in_order
            || picks.iter().all(|pick| self.has_one_reader(pick.step) && self.number(pick.step).is_some())
    }

    /// The step numbered just before a reader, or before the exchange that feeds it, is its input. So is one with the
    /// reader's own number: the operators of a sink share one.
    fn prefer_adjacent(&self, readings: &mut Vec<Reading>, reader: Option<u32>) {
        for distance in [0, 1, 2] {
            let Some(wanted) = reader.and_then(|reader| reader.checked_sub(distance)) else { return };
            let ends_with_it = |reading: &Reading| {
                reading.last().and_then(|steps| steps.last()).is_some_and(|&step| self.number(step) == Some(wanted))
            };
            let reads_it = |reading: &Reading| reading.iter().flatten().any(|&step| self.number(step) == Some(wanted));
            if readings.iter().any(ends_with_it) {
                return readings.retain(reads_it);
            }
        }
    }
}

/// `node`, with doubt on the columns in which `rivals` differ from it: on all, if the rivals are not known.
fn doubted<'a>(builder: &mut Builder<'a>, node: NodeId, rivals: Option<&[NodeId]>, rows_differ: bool) -> NodeId {
    let gap = builder.plan.gap(GapCode::AmbiguousWiring, "the graph does not show which operator feeds this input");
    let mut row = builder.row(node).to_vec();
    for (position, column) in row.iter_mut().enumerate() {
        let plan = &builder.plan;
        let agrees = |&rival: &NodeId| {
            plan[rival]
                .output
                .get(position)
                .is_some_and(|&other| plan.name(other) == plan.name(*column) && same_sources(plan, other, *column, 0))
        };
        if !rivals.is_some_and(|rivals| rivals.iter().all(agrees)) {
            *column = match plan.name(*column) {
                Some(name) => {
                    let value = builder.plan.expr(Op::Inferred(gap), &[*column]);
                    builder.plan.column(name, value)
                }
                None => builder.run(gap, None),
            };
        }
    }
    builder.plan.add(if rows_differ { Operator::Opaque(gap) } else { Operator::Pass }, "?", &[node], &row)
}

/// Whether two expressions compute the same from the same tables.
fn same_sources(plan: &Plan, one: ExprId, other: ExprId, depth: usize) -> bool {
    let (one, other) = (plan.resolve(one), plan.resolve(other));
    let relation = |scan| plan.scan(scan).map(|scan| scan.relation);
    let same_op = match (plan[one].op, plan[other].op) {
        (Op::Stored { scan, field }, Op::Stored { scan: other_scan, field: other_field }) => {
            field == other_field && relation(scan) == relation(other_scan)
        }
        (op, other_op) => op == other_op,
    };
    let (args, other_args) = (plan[one].args, plan[other].args);
    let same_args =
        || args.iter().zip(other_args).all(|(&arg, &other_arg)| same_sources(plan, arg, other_arg, depth + 1));
    one == other || (same_op && args.len() == other_args.len() && depth < MAX_COMPARED_DEPTH && same_args())
}
