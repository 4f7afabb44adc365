//! Finds the ways of giving operators to a reader's inputs under which its text fits their names.

use super::{Graph, Step};
use crate::calcite::Printed;
use crate::flink::Kind;
use crate::flink::build::Builder;
use crate::flink::physical::multi_join_arity;
use crate::flink::text::Tree;
use crate::plan::{GapCode, NodeId, Op, Operator};

/// The most times that one reader is tried on some inputs.
const MAX_TRIALS: usize = 1000;
/// The most readings kept for one choice of operators.
const MAX_READINGS: usize = 24;

/// The operator chosen for one edge.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pick {
    pub step: usize,
    pub is_broadcast: bool,
}

/// For each input, the steps that feed it. Several are a union, which has the names of the first.
pub(super) type Reading = Vec<Vec<usize>>;

/// One input of the reader.
#[derive(Default)]
struct Slot<'a> {
    position: usize,
    is_broadcast: Option<bool>,
    /// The operator that feeds it, where a `MultipleInput` repeats that.
    printed: Option<Printed<'a>>,
}

pub(super) struct Fitting<'f, 'a> {
    builder: &'f Builder<'a>,
    graph: &'f Graph<'a>,
    nodes: &'f [Option<NodeId>],
    reader: Option<&'f Printed<'a>>,
    /// In the order in which the graph's evidence lists what feeds them.
    slots: Vec<Slot<'a>>,
    trials: usize,
}

impl<'f, 'a> Fitting<'f, 'a> {
    pub fn new(
        builder: &'f Builder<'a>,
        graph: &'f Graph<'a>,
        nodes: &'f [Option<NodeId>],
        reader: &'f Step<'a>,
    ) -> Self {
        let reader = reader.printed.as_ref().filter(|printed| printed.whole);
        let mut fitting = Self { builder, graph, nodes, reader, slots: Vec::new(), trials: 0 };
        fitting.slots = reader.map(|reader| fitting.slots_of(reader)).unwrap_or_default();
        if fitting.slots.is_empty() {
            fitting.slots.push(Slot::default());
        }
        fitting
    }

    fn slots_of(&self, reader: &Printed<'a>) -> Vec<Slot<'a>> {
        let plain = |count| (0..count).map(|position| Slot { position, ..Slot::default() }).collect::<Vec<_>>();
        match self.builder.grammar.operator(reader.name) {
            Some(Kind::Join | Kind::HashJoin | Kind::KeyFilter) => {
                let mut slots = plain(2);
                if reader.get("isBroadcast") == Some("true") {
                    let built = usize::from(reader.get("build") == Some("right"));
                    slots.iter_mut().for_each(|slot| slot.is_broadcast = Some(slot.position == built));
                }
                if self.lists_right_first(reader) {
                    slots.reverse();
                }
                slots
            }
            Some(Kind::MultiJoin) => plain(multi_join_arity(reader)),
            Some(Kind::MultipleInput) => self.member_slots(&Tree::parse_members(reader, 0)),
            _ => plain(1),
        }
    }

    fn lists_right_first(&self, reader: &Printed) -> bool {
        self.graph.lists_feeds_in_order
            && reader.get("build") == Some("right")
            && self.builder.grammar.operator(reader.name) == Some(Kind::HashJoin)
    }

    /// The planner numbers what feeds the members from left to right. A stream graph lists it member by member,
    /// each after the members that it reads.
    fn member_slots(&self, tree: &Tree<'a>) -> Vec<Slot<'a>> {
        let mut leaves: Vec<usize> = Vec::new();
        if self.graph.lists_feeds_in_order {
            let mut is_visited = vec![false; tree.members.len()];
            let mut pending: Vec<_> = tree.roots.iter().map(|&root| (root, false)).collect();
            while let Some((index, inputs_are_done)) = pending.pop() {
                let mut inputs = tree.members[index].inputs.clone();
                if self.lists_right_first(&tree.members[index].printed) {
                    inputs.reverse();
                }
                if inputs_are_done {
                    leaves.extend(inputs);
                } else if !std::mem::replace(&mut is_visited[index], true) {
                    pending.push((index, true));
                    pending.extend(inputs.into_iter().rev().map(|input| (input, false)));
                }
            }
        } else {
            leaves.extend(0..tree.members.len());
        }
        let mut slots: Vec<Slot> = Vec::new();
        for member in leaves.into_iter().map(|leaf| &tree.members[leaf]) {
            if let Some(position) = member.slot.filter(|&position| slots.iter().all(|slot| slot.position != position)) {
                let is_broadcast = member.printed.get("distribution").map(|distribution| distribution == "broadcast");
                let is_in_graph = is_broadcast.is_none() && !matches!(member.printed.name, "Union" | "MultipleInput");
                slots.push(Slot { position, is_broadcast, printed: is_in_graph.then(|| member.printed.clone()) });
            }
        }
        if slots.iter().any(|slot| slot.position >= slots.len()) {
            slots.clear();
        }
        slots
    }

    /// Whether readings may have been missed.
    pub fn gave_up(&self) -> bool {
        self.trials >= MAX_TRIALS
    }

    /// One operator for each input in the order of `picks`, and those left over for the last.
    pub fn in_listed_order(&self, picks: &[Pick]) -> Option<Reading> {
        let (single, rest) = picks.split_at_checked(self.slots.len() - 1).filter(|(_, rest)| !rest.is_empty())?;
        Some(self.reading(&single.chunks(1).chain([rest]).collect::<Vec<_>>()))
    }

    fn reading(&self, groups: &[impl AsRef<[Pick]>]) -> Reading {
        let mut reading = vec![Vec::new(); self.slots.len()];
        for (slot, group) in self.slots.iter().zip(groups) {
            reading[slot.position] = group.as_ref().iter().map(|pick| pick.step).collect();
        }
        reading
    }

    /// The readings of `picks` that fit, those that keep their order first. With `is_in_order`, only those if any do.
    pub fn readings(&mut self, picks: &[Pick], is_in_order: bool, is_only_choice: bool) -> Vec<Reading> {
        if self.slots.len() == 1 && is_only_choice && (is_in_order || picks.len() == 1) {
            return self.in_listed_order(picks).into_iter().collect();
        }
        let mut found = Vec::new();
        self.cut(picks, &mut Vec::new(), &mut found);
        if !is_in_order || found.is_empty() {
            self.arrange(&mut picks.to_vec(), &mut Vec::new(), &mut found);
        }
        found
    }

    /// Cuts `picks`, as they stand, into a group for each slot that `groups` has none for.
    fn cut(&mut self, picks: &[Pick], groups: &mut Vec<Vec<Pick>>, found: &mut Vec<Reading>) {
        let later_slots = self.slots.len() - groups.len() - 1;
        let longest = picks.len().saturating_sub(later_slots);
        for length in if later_slots == 0 { longest.max(1) } else { 1 }..=longest {
            let (group, rest) = picks.split_at(length);
            if !group.iter().all(|pick| self.suits(*pick, groups.len(), group[0])) {
                break;
            }
            groups.push(group.to_vec());
            match later_slots {
                0 if self.fits(groups) => found.push(self.reading(groups)),
                0 => {}
                _ if rest.len() == later_slots || self.fits(groups) => self.cut(rest, groups, found),
                _ => {}
            }
            groups.pop();
        }
    }

    /// Gives each slot that has none its first operator out of `picks`, then shares out the rest.
    fn arrange(&mut self, picks: &mut Vec<Pick>, groups: &mut Vec<Vec<Pick>>, found: &mut Vec<Reading>) {
        if groups.len() == self.slots.len() {
            return self.share(picks, groups, found);
        }
        for index in 0..picks.len() {
            let pick = picks[index];
            // In one union, it does not matter which of two operators with the same names comes first.
            let is_repeat = |other: &Pick| {
                other.step == pick.step || (self.slots.len() == 1 && self.names(*other) == self.names(pick))
            };
            if picks[..index].iter().any(is_repeat) || !self.suits(pick, groups.len(), pick) {
                continue;
            }
            groups.push(vec![picks.remove(index)]);
            if self.fits(groups) {
                self.arrange(picks, groups, found);
            }
            groups.pop();
            picks.insert(index, pick);
        }
    }

    /// Adds each of `picks` to a group that it suits, in every way.
    fn share(&mut self, picks: &[Pick], groups: &[Vec<Pick>], found: &mut Vec<Reading>) {
        let mut ways = vec![groups.to_vec()];
        for &pick in picks {
            let suited: Vec<_> = (0..groups.len()).filter(|&slot| self.suits(pick, slot, groups[slot][0])).collect();
            let earlier = std::mem::take(&mut ways);
            for (mut way, &slot) in earlier.iter().flat_map(|way| suited.iter().map(move |slot| (way.clone(), slot))) {
                way[slot].push(pick);
                ways.push(way);
            }
            if ways.len() > MAX_READINGS {
                ways.truncate(1);
                self.trials = MAX_TRIALS;
            }
        }
        for reading in ways.iter().map(|way| self.reading(way)) {
            if !found.iter().any(|known| self.is_same(known, &reading)) {
                found.push(reading);
            }
        }
        if found.len() > MAX_READINGS {
            self.trials = MAX_TRIALS;
        }
    }

    fn is_same(&self, one: &Reading, other: &Reading) -> bool {
        let names = |step| self.names(Pick { step, is_broadcast: false });
        one.iter().zip(other).all(|(one, other)| {
            one.len() == other.len() && one.iter().all(|step| other.contains(step)) && names(one[0]) == names(other[0])
        })
    }

    fn row(&self, pick: Pick) -> &'a [crate::plan::ExprId] {
        self.nodes[pick.step].map_or(&[], |node| self.builder.row(node))
    }

    fn names(&self, pick: Pick) -> Vec<&'a str> {
        self.builder.names(self.row(pick))
    }

    /// Whether `pick` can feed the slot at `index`, together with `first`.
    fn suits(&self, pick: Pick, index: usize, first: Pick) -> bool {
        let (slot, rows) = (&self.slots[index], [pick, first].map(|pick| self.row(pick)));
        let is_repeated = |printed: &Printed| {
            let own = self.graph.steps[pick.step].printed.as_ref();
            own.is_none_or(|own| own.name == printed.name && own.attributes.first() == printed.attributes.first())
        };
        slot.is_broadcast.is_none_or(|is_broadcast| is_broadcast == pick.is_broadcast)
            && slot.printed.as_ref().is_none_or(is_repeated)
            && (rows[0].len() == rows[1].len() || rows.iter().any(|row| !self.builder.is_listed(row)))
    }

    /// Lowers the reader on stand-ins that have only the names of `groups`. A slot without a group fits anything.
    fn fits(&mut self, groups: &[Vec<Pick>]) -> bool {
        if self.gave_up() {
            return false;
        }
        self.trials += 1;
        let Some(reader) = self.reader else { return true };
        let mut trial = self.builder.scratch();
        let anything = trial.opaque("?", &[], GapCode::AmbiguousWiring, "");
        let mut inputs = vec![anything; self.slots.len()];
        for (slot, group) in self.slots.iter().zip(groups) {
            if self.builder.is_listed(self.row(group[0])) {
                let value = trial.plan.expr(Op::Variable(""), &[]);
                let row: Vec<_> = self.names(group[0]).into_iter().map(|name| trial.plan.column(name, value)).collect();
                inputs[slot.position] = trial.plan.add(Operator::Values, "?", &[], &row);
            }
        }
        trial.operator(reader, &inputs);
        trial.misfits == 0
    }
}
