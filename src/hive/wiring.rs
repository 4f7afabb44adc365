//! Connects the operator trees: which Reduce Output or hash table feeds which reducer or side of a join.
//!
//! A plan lists the edges between vertices, sorted as text, but a vertex can have several outputs and a join does not
//! say which edge is which side. Each consumer gets every wiring that its keys, types and numbering allow, and
//! `choices` strikes out those that contradict another's. What remains beside the likeliest are its rivals.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Kind;
use super::choices::{self, Choice, Consumers, keep_if_any};
use super::files;
use super::graph::{Graph, Step, StepId, VertexId};
use super::layout::Width;
use super::live::Part;
use super::narrowing::leaders;
use super::shapes::big_side;
use super::shuffle;
use super::sources::{Source, assignments, same_items, unite};
use super::survey::Survey;
use super::syntax::{Item, types_agree};

/// The most wirings of one join that are compared.
const MAX_OPTIONS: usize = 24;

/// The producers of each side of a consumer. Several on one side are the branches of a union.
pub(super) type Sides = Vec<Vec<StepId>>;

#[derive(Debug)]
pub(super) struct Feed {
    /// Empty if nothing fits.
    pub chosen: Sides,
    pub rivals: Vec<Sides>,
    /// Whether there may be more rivals.
    pub is_partial: bool,
}

/// Fills `survey.feeds` for the consumers among `live`.
pub(super) fn connect(survey: &mut Survey, parts: &[Part], live: &[StepId]) {
    let file_choices = files::choices(survey, parts, live);
    survey.feeds.extend(choices::settle(file_choices, |_| Consumers::AtMostOne));

    let graph = survey.graph;
    let mut wirer = Wirer { survey, graph, parts, demands: FxHashMap::default() };
    let mut consumers: Vec<StepId> = live
        .iter()
        .copied()
        .filter(|&step| graph.steps[step].is_join() || graph.steps[step].kind == Kind::Shuffle)
        .collect();
    consumers.sort_by_key(|&step| walk_order(graph, step));
    let all: Vec<Choice> = consumers
        .into_iter()
        .map(|step| if graph.steps[step].is_join() { wirer.join(step) } else { wirer.shuffle(step) })
        .collect();
    let outputs: FxHashMap<VertexId, usize> =
        wirer.demands.keys().map(|&vertex| (vertex, outputs(graph, vertex).len())).collect();
    let consumers = |producer: StepId| {
        let Step { kind, vertex, .. } = graph.steps[producer];
        match wirer.demands.get(&vertex).filter(|_| matches!(kind, Kind::ReduceSink | Kind::HashSink)) {
            // Shared work lets one output feed several joins.
            Some(demands) if outputs[&vertex] < demands.len() => Consumers::Any,
            Some(demands) if outputs[&vertex] > demands.len() => Consumers::AtMostOne,
            _ => Consumers::One,
        }
    };
    let feeds = choices::settle(all, consumers);
    survey.feeds.extend(feeds);
}

/// Hive numbers stages and vertices as its walk over the operators reaches them.
pub(super) fn walk_order(graph: &Graph, step: StepId) -> (u32, u32, StepId) {
    let vertex = &graph.vertices[graph.steps[step].vertex];
    (graph.stages.all[vertex.stage].number(), vertex_number(vertex.name), step)
}

fn vertex_number(name: &str) -> u32 {
    name.rsplit(' ').next().and_then(|number| number.parse().ok()).unwrap_or_default()
}

fn outputs(graph: &Graph, vertex: VertexId) -> Vec<StepId> {
    graph.steps_of(vertex, Kind::ReduceSink).chain(graph.steps_of(vertex, Kind::HashSink)).collect()
}

struct Wirer<'w, 'g, 'a> {
    survey: &'w Survey<'g, 'a>,
    graph: &'g Graph<'a>,
    parts: &'w [Part],
    /// The consumers of each vertex of Tez or Spark. Those that divide one shuffle count as one.
    demands: FxHashMap<VertexId, FxHashSet<StepId>>,
}

impl<'a> Wirer<'_, '_, 'a> {
    /// The outputs of the vertex called `name`, which `consumer` reads.
    fn vertex_source(&mut self, consumer: StepId, name: &str) -> Source {
        let graph = self.graph;
        let reader = graph.vertices[graph.steps[consumer].vertex].name;
        let mut source = Source::default();
        for vertex in graph.vertex(graph.stage_of(consumer), name).into_iter().flat_map(|vertex| graph.branches(vertex))
        {
            self.demands.entry(vertex).or_default().insert(consumer);
            let mut outputs = outputs(graph, vertex);
            keep_if_any(&mut outputs, |&output| graph.steps[output].attribute("outputname") == Some(reader));
            source.branches.push(outputs);
        }
        source
    }

    /// What is shuffled to the vertex of `consumer`, except from the vertices in `named`.
    fn shuffled_sources(&mut self, consumer: StepId, named: &[&str]) -> Vec<Source> {
        let graph = self.graph;
        let vertex = &graph.vertices[graph.steps[consumer].vertex];
        let is_optional = graph.steps_of(graph.steps[consumer].vertex, Kind::Demux).next().is_some()
            || vertex.entry.children().filter(|child| child.text() == "Reduce Operator Tree:").count() > 1;
        if vertex.name == "Reduce" {
            let sinks =
                graph.vertex(vertex.stage, "Map").into_iter().flat_map(|map| graph.steps_of(map, Kind::ReduceSink));
            return sinks.map(|sink| Source { branches: vec![vec![sink]], side: None, is_optional }).collect();
        }
        let mut names: Vec<&str> =
            vertex.inputs.iter().filter(|input| input.1 != "BROADCAST_EDGE").map(|input| input.0).collect();
        for name in named {
            names.iter().position(|input| input == name).map(|at| names.remove(at));
        }
        names.sort_by_key(|name| vertex_number(name));
        names.into_iter().map(|name| Source { is_optional, ..self.vertex_source(vertex.steps.start, name) }).collect()
    }

    /// The input of a reducer that starts with anything but a join.
    fn shuffle(&mut self, consumer: StepId) -> Choice {
        let mut sources = self.shuffled_sources(consumer, &[]);
        let is_divided = sources.iter().any(|source| source.is_optional);
        if !is_divided {
            let mut branches: Vec<_> = sources.into_iter().flat_map(|source| source.branches).collect();
            branches.dedup();
            sources = vec![Source { branches, ..Source::default() }];
        }
        let reads = self.survey.uses.of(consumer);
        let mut options = Vec::new();
        for exact in [true, false] {
            let fits = |sink: StepId| {
                let is_for_join = !is_divided && self.graph.steps[sink].attribute("tag").is_some_and(|tag| tag != "-1");
                shuffle::pair(self.graph, sink, consumer, reads)
                    .is_some_and(|pairing| !exact || (pairing.is_exact && !is_for_join))
            };
            // A vertex with one output leaves no choice, and lowering checks that it fits.
            let fits = |sink, outputs: usize| (outputs == 1 && !is_divided) || fits(sink);
            options
                .extend(sources.iter().flat_map(|source| source.alternatives(fits)).map(|producers| vec![producers]));
            if !options.is_empty() {
                break;
            }
        }
        Choice { consumer, options, is_partial: false, series: (!is_divided).then_some(0) }
    }

    fn join(&mut self, consumer: StepId) -> Choice {
        let (sources, mut is_partial) = self.join_sources(consumer);
        let join = &self.graph.steps[consumer];
        let mut options = Vec::new();
        for (same_keys, strict) in [(true, true), (true, false), (false, true), (false, false)] {
            let fits = |side, producer| self.fits_side(join, side, producer, same_keys);
            let candidates: Vec<Vec<_>> = (0..join.sides.len())
                .map(|side| {
                    let sources =
                        sources.iter().enumerate().filter(|(_, source)| source.side.is_none_or(|own| own == side));
                    let alternatives = |(index, source): (usize, &Source)| {
                        source
                            .alternatives(|producer, _| fits(side, producer))
                            .into_iter()
                            .map(move |producers| (index, producers))
                    };
                    sources.flat_map(alternatives).collect()
                })
                .collect();
            let (mut found, is_cut) = assignments(&candidates, &sources);
            if found.len() > 1 {
                let has_layout = |sides: &Sides| {
                    let producers = leaders(sides);
                    !self
                        .survey
                        .layouts(consumer, &producers, |_| Width::default(), strict, Some(1))
                        .layouts
                        .found
                        .is_empty()
                };
                found = found.into_iter().filter(has_layout).take(MAX_OPTIONS + 1).collect();
            }
            if !found.is_empty() {
                is_partial |= is_cut || found.len() > MAX_OPTIONS;
                options = found;
                break;
            }
        }
        keep_if_any(&mut options, |sides| {
            sides.iter().enumerate().all(|(side, producers)| self.alias_allows(producers[0], side))
        });
        Choice { consumer, options, is_partial, series: None }
    }

    /// What may feed a join, and whether the way that unions were told apart is a guess.
    fn join_sources(&mut self, consumer: StepId) -> (Vec<Source>, bool) {
        let graph = self.graph;
        let join = &graph.steps[consumer];
        let single = |step, is_optional| Source { branches: vec![vec![step]], side: None, is_optional };
        let mut parents = join.parents.clone();
        if let [mux] = parents[..]
            && graph.steps[mux].kind == Kind::Mux
        {
            parents.clone_from(&graph.steps[mux].parents);
        }
        let is_shuffled = parents.is_empty() || parents.iter().any(|&parent| graph.steps[parent].kind == Kind::Demux);
        parents.retain(|&parent| graph.steps[parent].kind != Kind::Demux);
        let mut sources: Vec<Source> = parents.iter().map(|&parent| single(parent, false)).collect();

        let named: Vec<(&str, &str)> = join.entry.entries("input vertices").map(|entry| entry.pair()).collect();
        for &(side, name) in &named {
            let mut source = Source { side: side.parse().ok(), ..self.vertex_source(consumer, name) };
            source.branches.extend(self.unnamed_hash_tables(join, &source));
            sources.push(source);
        }
        if is_shuffled {
            let shuffled = self.shuffled_sources(consumer, &named.iter().map(|pair| pair.1).collect::<Vec<_>>());
            let (united, is_guess) = unite(graph, shuffled, join.sides.len().saturating_sub(sources.len()));
            sources.extend(united);
            return (sources, is_guess);
        }
        if join.kind == Kind::Join {
            // The other sides of Tez's bucket join are trees of the same vertex that lead nowhere.
            sources.extend(
                graph.vertices[join.vertex]
                    .steps
                    .clone()
                    .filter(|&step| is_loose_end(&graph.steps[step]))
                    .map(|step| single(step, true)),
            );
        } else if named.is_empty() {
            let stage = graph.stage_of(consumer);
            let mut stages = graph.stages.before(stage, |stage| self.parts[stage] == Part::Idle);
            stages.push(stage);
            let vertices = (0..graph.vertices.len()).filter(|&vertex| {
                stages.contains(&graph.vertices[vertex].stage) && self.parts[graph.vertices[vertex].stage].is_live()
            });
            let tables = vertices.flat_map(|vertex| graph.steps_of(vertex, Kind::HashSink));
            sources
                .extend(tables.filter(|&table| same_sides(&graph.steps[table], join)).map(|table| single(table, true)));
        }
        (sources, false)
    }

    /// Spark names only one branch of a union that a hash table is built from.
    fn unnamed_hash_tables(&self, join: &Step<'a>, named: &Source) -> Vec<Vec<StepId>> {
        let graph = self.graph;
        let Some(&first) = named.branches.iter().flatten().find(|&&step| graph.steps[step].kind == Kind::HashSink)
        else {
            return Vec::new();
        };
        let is_named = |name: &str| {
            graph
                .steps
                .iter()
                .filter(|step| step.kind == Kind::MapJoin)
                .any(|step| step.entry.entries("input vertices").any(|input| input.pair().1 == name))
        };
        let tables = (0..graph.steps.len()).filter(|&step| {
            graph.steps[step].kind == Kind::HashSink
                && graph.stage_of(step) == graph.stage_of(first)
                && same_sides(&graph.steps[step], join)
        });
        let (named, unnamed): (Vec<_>, Vec<_>) =
            tables.partition(|&step| is_named(graph.vertices[graph.steps[step].vertex].name));
        unnamed.into_iter().filter(|_| named.len() == 1).map(|step| vec![step]).collect()
    }

    fn fits_side(&self, join: &Step<'a>, side: usize, producer: StepId, same_keys: bool) -> bool {
        let (step, keys) = (&self.graph.steps[producer], join.sides[side]);
        if step.kind != Kind::ReduceSink {
            let is_big = !matches!(step.kind, Kind::HashSink | Kind::HiddenScan);
            return big_side(join).is_none_or(|big| (big == side) == is_big)
                && (!same_keys || self.survey.can_supply(producer, keys));
        }
        let is_renumbered = self.graph.steps_of(join.vertex, Kind::Demux).next().is_some();
        let tag = step.attribute("tag").and_then(|tag| tag.parse().ok()).filter(|_| same_keys && !is_renumbered);
        let agree = |(own, key): (&Item, &Item)| {
            types_agree(own.data_type, key.data_type)
                && (!same_keys || own.text == key.text || key.text.starts_with("KEY."))
        };
        let has_keys = step.keys.len() == keys.len() && step.keys.iter().zip(keys).all(agree);
        tag.is_none_or(|tag: usize| tag == side)
            && (has_keys || (join.kind == Kind::Join && join.entry.child("keys").is_none()))
    }

    /// The optimiser calls the inputs of a join `$hdt$_0`, `$hdt$_1`…, and goes on counting inside each.
    fn alias_allows(&self, producer: StepId, side: usize) -> bool {
        let mut scan = producer;
        while let [parent] = self.graph.steps[scan].parents[..] {
            scan = parent;
        }
        let Some(alias) = self.graph.local_aliases.get(&scan) else { return true };
        let mut numbers = alias.rsplit(':').skip(1).map(|part| part.strip_prefix("$hdt$_"));
        match (numbers.next(), numbers.next()) {
            (Some(Some("0")), _) => side == 0,
            (Some(Some(own)), outer)
                if !own.contains('-') && outer.flatten().is_none_or(|outer| outer.split('-').next() != Some(own)) =>
            {
                side > 0
            }
            _ => true,
        }
    }
}

/// The end of a tree that is no sink.
pub(super) fn is_loose_end(step: &Step) -> bool {
    step.children.is_empty()
        && !matches!(
            step.kind,
            Kind::ReduceSink | Kind::HashSink | Kind::FileSink | Kind::ListSink | Kind::Demux | Kind::Ignored
        )
}

fn same_sides(one: &Step, other: &Step) -> bool {
    let has_keys = |keys: &&&[Item]| !keys.is_empty();
    let (one, other) = (one.sides.iter().filter(has_keys), other.sides.iter().filter(has_keys));
    one.clone().count() == other.clone().count() && one.zip(other).all(|(one, other)| same_items(one, other))
}
