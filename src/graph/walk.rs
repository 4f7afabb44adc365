//! `impact` and `trace`: a breadth-first walk, in which every step names the edge that led to it.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Result;
use super::find::Subject;
use super::names::Kind;
use super::view::{Seen, Table, View, as_str};
use super::wiring::Relation;
use crate::plan::Evidence;

/// A table, a column, and the job that a temporary table is private to.
type Place = (i64, Option<String>, Option<Arc<str>>);

/// Which way a walk goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// To what depends on the start.
    Downstream,
    /// To what the start depends on.
    Upstream,
}

/// Where a walk stops. By default, nowhere.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bounds {
    /// The most statements between the start and a step.
    pub depth: Option<u32>,
    /// The most columns and tables reached.
    pub limit: Option<usize>,
    /// Follow only values, and not filters, joins or doubt.
    pub direct_only: bool,
    /// Do not follow a value through a hash, a count or the like.
    pub unmasked_only: bool,
}

/// How the start and a step are connected. Along a path, the later in this list wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// The value flows from one to the other.
    Value,
    /// One decides which rows the other has.
    Rows,
    /// They may be connected, and the lineage does not tell.
    Possible,
}

/// What a walk found.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Walk {
    /// Which way it went.
    pub direction: Direction,
    /// Where it started.
    pub start: Subject,
    /// The starts, and then one step for each edge that was followed. A step comes after its parent.
    pub steps: Vec<Step>,
    /// Whether the limit cut it short.
    pub truncated: bool,
}

/// A column, or a table's rows, with the edge that led there.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// The step at the edge's other end. A start has none.
    pub parent: Option<usize>,
    /// Where it is.
    #[serde(flatten)]
    pub table: Table,
    /// `None` for the table's rows.
    pub column: Option<String>,
    /// How many statements lie between it and the start.
    pub depth: u32,
    /// How it is connected to the start.
    pub reach: Reach,
    /// The edge.
    #[serde(flatten)]
    pub hop: Option<Hop>,
    /// The step that reached the same place first. The walk goes on only from that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<usize>,
    /// Whether the table is private to the hop's job. Such a step adds no depth to those after it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub temporary: bool,
    /// Why chains end here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ends: Vec<End>,
}

/// An edge, merged over the variants of one job that have it.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hop {
    /// Empty between namesakes.
    #[serde(serialize_with = "as_str")]
    pub job: Arc<str>,
    /// The variant that ran last, for [`View::statement`].
    #[serde(skip)]
    pub statement: i64,
    /// What the source does.
    pub role: Relation,
    /// The target's expression, or the condition.
    pub expression: String,
    /// What establishes the edge, if the lineage has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// Whether the source cannot be read back from the target.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    /// When it ran.
    #[serde(flatten)]
    pub seen: Seen,
}

/// Why a chain goes no further.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case", tag = "why")]
#[allow(missing_docs, reason = "`Display` spells each one")]
pub enum End {
    NoKnownReader,
    NoKnownWriter,
    NotWritten,
    NoSource { job: String, expression: String },
    Partial { job: String },
    DepthLimit,
}

impl std::fmt::Display for End {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NoKnownReader => write!(out, "no known reader"),
            Self::NoKnownWriter => write!(out, "no known writer"),
            Self::NotWritten => write!(out, "no known writer of the table sets it"),
            Self::NoSource { job, expression } if expression.is_empty() => write!(out, "{job} sets it from no column"),
            Self::NoSource { job, expression } => write!(out, "{job} sets it to {expression}"),
            Self::Partial { job } => write!(out, "its lineage in {job} is partial"),
            Self::DepthLimit => write!(out, "depth limit"),
        }
    }
}

pub(super) struct Walker<'v> {
    pub view: &'v View<'v>,
    pub bounds: Bounds,
    pub walk: Walk,
    /// The steps that the current level has found, in any order and with duplicates.
    pub found: Vec<Step>,
    /// The statements whose doubts or conditions have been followed, each with the reach that they were given.
    pub followed: FxHashSet<(i64, Reach)>,
    /// For each place, the step with the firmest reach.
    reached: FxHashMap<Place, usize>,
    starts: usize,
}

impl View<'_> {
    /// All that depends on `start`, or all that it depends on.
    pub fn walk(&self, start: &Subject, direction: Direction, bounds: Bounds) -> Result<Walk> {
        let walk = Walk { direction, start: start.clone(), steps: Vec::new(), truncated: false };
        let (found, followed, reached) = Default::default();
        let mut walker = Walker { view: self, bounds, walk, found, followed, reached, starts: 0 };
        let starts = match start {
            Subject::Column { table, column } => vec![(table.clone(), Some(column.clone()))],
            Subject::Table { table } => {
                let columns = self.linked_columns(table, direction)?.into_iter().map(Some);
                [None].into_iter().chain(columns).map(|column| (table.clone(), column)).collect()
            }
            Subject::Job { job } => {
                vec![(Table { id: 0, name: job.as_str().into(), kind: Kind::Job, traits: 0 }, None)]
            }
        };
        for (table, column) in starts {
            let (reach, ends) = (Reach::Value, Vec::new());
            walker.admit(Step {
                parent: None,
                table,
                column,
                depth: 0,
                reach,
                hop: None,
                repeats: None,
                temporary: false,
                ends,
            });
        }
        walker.starts = walker.walk.steps.len();
        walker.run()
    }
}

impl Walker<'_> {
    fn run(mut self) -> Result<Walk> {
        let mut level: Vec<usize> = (0..self.starts).collect();
        for depth in 0.. {
            level.retain(|&step| {
                self.walk.direction == Direction::Upstream
                    || matches!(self.walk.steps[step].table.kind, Kind::Table | Kind::Job)
            });
            if self.bounds.depth.is_some_and(|most| depth >= most) {
                level.iter().for_each(|&step| self.walk.steps[step].ends.push(End::DepthLimit));
                break;
            } else if level.is_empty() {
                break;
            }
            let mut next = Vec::new();
            while !level.is_empty() && !self.walk.truncated {
                let admitted = self.expand(&level, depth + 1)?;
                let lasting: Vec<usize>;
                (level, lasting) = admitted.into_iter().partition(|&step| self.walk.steps[step].temporary);
                next.extend(lasting);
            }
            level = next;
        }
        Ok(self.walk)
    }

    /// Follows the edges of the steps in `level`, and gives the new steps that lead on.
    fn expand(&mut self, level: &[usize], depth: u32) -> Result<Vec<usize>> {
        let mut by_table = indexmap::IndexMap::<i64, Vec<usize>, rustc_hash::FxBuildHasher>::default();
        level.iter().for_each(|&step| by_table.entry(self.walk.steps[step].table.id).or_default().push(step));
        for steps in by_table.values() {
            match self.walk.direction {
                Direction::Downstream => self.follow_readers(steps)?,
                Direction::Upstream => self.follow_writers(steps)?,
            }
            self.follow_namesakes(steps)?;
            // Room is left for the duplicates among them.
            if self.bounds.limit.is_some_and(|limit| self.found.len() > limit.saturating_mul(16).max(4096)) {
                self.walk.truncated = true;
                break;
            }
        }
        // Sorted by names, so that the order of ingest does not show. Of an edge's variants, the latest is first.
        fn edge(step: &Step) -> impl Ord {
            (step.reach, step.parent, &step.table.name, &step.column, step.hop.as_ref().map(|hop| &hop.job))
        }
        fn variant(step: &Step) -> impl Ord {
            step.hop
                .as_ref()
                .map(|hop| (std::cmp::Reverse(hop.seen.last_seen), hop.masked, hop.role, &hop.expression, hop.evidence))
        }
        let mut found = std::mem::take(&mut self.found);
        let mut order: Vec<usize> = (0..found.len()).collect();
        order.sort_by(|&a, &b| {
            edge(&found[a]).cmp(&edge(&found[b])).then_with(|| variant(&found[a]).cmp(&variant(&found[b])))
        });
        let mut unsorted: Vec<_> = found.drain(..).map(Some).collect();
        let mut sorted = order.into_iter().filter_map(|position| unsorted[position].take()).peekable();
        let mut admitted = Vec::new();
        while let Some(mut step) = sorted.next() {
            let mut merged = Vec::new();
            while let Some(Step { hop: Some(other), .. }) = sorted.next_if(|other| edge(other) == edge(&step)) {
                if let Some(hop) = &mut step.hop {
                    hop.masked &= other.masked;
                    if other.statement != hop.statement && !merged.contains(&other.statement) {
                        hop.seen.merge(other.seen);
                        merged.push(other.statement);
                    }
                }
            }
            step.depth = depth;
            admitted.extend(self.admit(step));
        }
        self.found = found;
        Ok(admitted)
    }

    /// Adds `step`, and gives its number if the walk goes on from it.
    fn admit(&mut self, mut step: Step) -> Option<usize> {
        let steps = &mut self.walk.steps;
        let job = step.hop.as_ref().filter(|_| step.temporary).map(|hop| hop.job.clone());
        let is_full =
            step.parent.is_some() && self.bounds.limit.is_some_and(|limit| self.reached.len() - self.starts >= limit);
        match self.reached.entry((step.table.id, step.column.as_deref().map(str::to_ascii_lowercase), job)) {
            Entry::Occupied(known) if steps[*known.get()].reach <= step.reach => step.repeats = Some(*known.get()),
            Entry::Occupied(mut known) => drop(known.insert(steps.len())),
            Entry::Vacant(_) if is_full => {
                self.walk.truncated = true;
                return None;
            }
            Entry::Vacant(entry) => drop(entry.insert(steps.len())),
        }
        let number = step.repeats.is_none().then_some(steps.len());
        steps.push(step);
        number
    }

    /// Notes an edge from the step `parent`, which connects at least as loosely as `reach`.
    pub fn find(
        &mut self,
        parent: usize,
        (table, temporary): (&Table, bool),
        column: Option<&str>,
        reach: Reach,
        hop: Hop,
    ) {
        let is_left_out =
            (self.bounds.direct_only && reach != Reach::Value) || (self.bounds.unmasked_only && hop.masked);
        if !is_left_out {
            self.found.push(Step {
                parent: Some(parent),
                table: table.clone(),
                column: column.map(str::to_owned),
                depth: 0,
                reach: reach.max(self.walk.steps[parent].reach),
                hop: Some(hop),
                repeats: None,
                temporary,
                ends: Vec::new(),
            });
        }
    }

    fn follow_namesakes(&mut self, steps: &[usize]) -> Result<()> {
        for namesake in self.view.namesakes(&self.walk.steps[steps[0]].table)? {
            for &step in steps {
                let Step { hop, column, .. } = &self.walk.steps[step];
                if hop.as_ref().is_none_or(|hop| hop.role != Relation::Namesake) {
                    let hop = Hop::of(&"".into(), 0, Seen::default(), Relation::Namesake);
                    self.find(step, (&namesake, false), column.clone().as_deref(), Reach::Possible, hop);
                }
            }
        }
        Ok(())
    }
}

impl Hop {
    pub(super) fn of(job: &Arc<str>, statement: i64, seen: Seen, role: Relation) -> Self {
        Self { job: job.clone(), statement, role, expression: String::new(), evidence: None, masked: false, seen }
    }
}
