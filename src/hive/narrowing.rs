//! Uses the numbering of a join, and of the joins after it, to rule out wirings and candidate tables.
//!
//! A join over a scan numbers its outputs by the width of the table, so a table of another width shifts the numbers
//! that the next join prints.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::StepId;
use super::layout::Width;
use super::lower::Lowerer;
use super::shapes::{JoinLayouts, MAX_JOINS_AHEAD};
use super::survey::Survey;
use super::wiring::Sides;

pub(super) struct Lookahead {
    /// The join that surely reads the row of another.
    next: FxHashMap<StepId, StepId>,
    /// Whether the joins after one have a layout if it is this wide.
    known: FxHashMap<(StepId, Width), bool>,
}

impl Lookahead {
    pub fn new(survey: &Survey) -> Self {
        let mut next = FxHashMap::default();
        for (&join, feed) in
            survey.feeds.iter().filter(|(step, feed)| survey.graph.steps[**step].is_join() && !feed.is_partial)
        {
            let is_sure = |producer: &StepId| feed.rivals.iter().all(|rival| leaders(rival).contains(producer));
            next.extend(
                leaders(&feed.chosen).into_iter().filter(is_sure).map(|producer| (survey.origin(producer).step, join)),
            );
        }
        Self { next, known: FxHashMap::default() }
    }

    fn allows(&mut self, survey: &Survey, join: StepId, width: Width, depth: usize) -> bool {
        let Some(&next) = self.next.get(&join).filter(|_| depth < MAX_JOINS_AHEAD) else { return true };
        if let Some(&known) = self.known.get(&(join, width)) {
            return known;
        }
        let feed = &survey.feeds[&next];
        let width_of = |producer| if survey.origin(producer).step == join { width } else { Width::default() };
        let allows = [&feed.chosen].into_iter().chain(&feed.rivals).any(|sides| {
            let layouts = survey.layouts(next, &leaders(sides), width_of, true, None).layouts;
            layouts.is_partial || layouts.found.iter().any(|layout| self.allows(survey, next, layout.width, depth + 1))
        });
        self.known.insert((join, width), allows);
        allows
    }
}

/// One producer for each side. The branches of a union all have its row.
pub(super) fn leaders(sides: &Sides) -> Vec<StepId> {
    sides.iter().map(|side| side[0]).collect()
}

impl<'a> Lowerer<'_, 'a> {
    /// The layouts of join `id` over `producers`, and whether they fit everything that the plan and the DDL say.
    pub fn solve(&mut self, id: StepId, producers: &[StepId]) -> (JoinLayouts<'a>, bool) {
        let width = |producer: StepId| self.rows[producer].as_ref().map(|row| row.width).unwrap_or_default();
        let mut solved = self.survey.layouts(id, producers, width, true, None);
        let found = &mut solved.layouts.found;
        if found.is_empty() {
            return (self.survey.layouts(id, producers, |_| Width::default(), false, None), false);
        }
        if found.len() == 1 && self.survey.feeds[&id].rivals.is_empty() {
            return (solved, true);
        }
        let mut allowed = found.clone();
        allowed.retain(|layout| self.lookahead.allows(&self.survey, id, layout.width, 0));
        let fits = !allowed.is_empty();
        if fits {
            *found = allowed;
        }
        (solved, fits)
    }

    /// Drops the wirings of join `id` that have no layout, and the tables under it that are in none.
    pub fn narrow(&mut self, id: StepId) {
        let feed = &self.survey.feeds[&id];
        let is_open = |producer| {
            self.survey
                .bindings
                .get(&self.survey.origin(producer).step)
                .is_some_and(|binding| binding.candidates.len() > 1)
        };
        if feed.is_partial || (feed.rivals.is_empty() && !leaders(&feed.chosen).into_iter().any(is_open)) {
            return;
        }
        let options: Vec<Sides> = [&feed.chosen].into_iter().chain(&feed.rivals).cloned().collect();
        let mut possible = Vec::new();
        // For each scan, the wirings that it is in and its tables in them. None stands for any table.
        let mut tables: FxHashMap<StepId, (usize, FxHashSet<Option<&str>>)> = FxHashMap::default();
        for sides in options {
            let producers = leaders(&sides);
            let (solved, fits) = self.solve(id, &producers);
            if !fits && !solved.layouts.is_partial {
                continue;
            }
            for (side, &producer) in producers.iter().enumerate() {
                let (wirings, tables) = tables.entry(self.survey.origin(producer).step).or_default();
                *wirings += 1;
                tables.extend(solved.layouts.found.iter().map(|layout| solved.tables[side][layout.shapes[side]]));
                tables.extend(solved.layouts.is_partial.then_some(None));
            }
            possible.push(sides);
        }
        for (scan, (_, tables)) in
            tables.into_iter().filter(|(_, (wirings, tables))| *wirings == possible.len() && !tables.contains(&None))
        {
            self.survey
                .bindings
                .entry(scan)
                .and_modify(|binding| binding.candidates.retain(|table| tables.contains(&Some(table.name))));
        }
        if let Some(feed) = self.survey.feeds.get_mut(&id).filter(|_| !possible.is_empty()) {
            (feed.chosen, feed.rivals) = (possible.remove(0), possible);
        }
    }
}
