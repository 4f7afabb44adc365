//! Which input column each output of a join is.
//!
//! A join numbers its outputs by laying the unpruned rows of its inputs end to end, and prints neither their widths
//! nor where an output comes from:
//!
//! ```text
//! side 0   _col0  _col1  (pruned)
//! side 1                           _col0  _col1
//! output          _col1                   _col4
//! ```
//!
//! [`solve`] finds every layout that fits what is printed. Where they differ, an output is in doubt.

use super::syntax::types_agree;

/// The most layouts that are compared.
const MAX_LAYOUTS: usize = 64;
/// The search stops after this many steps for each output.
const STEPS_PER_OUTPUT: usize = 2000;

#[derive(Debug, Clone, Copy)]
pub(super) struct Output<'a> {
    pub position: u32,
    pub data_type: &'a str,
    /// The side that it comes from and its name there, where the plan says.
    pub side: Option<usize>,
    pub name: Option<&'a str>,
}

/// The number of columns that a row had before pruning.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Width {
    pub at_least: u32,
    pub is_exact: bool,
}

/// How to get a column from a side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pick<'a> {
    Column(&'a str),
    Key(usize),
    Value(usize),
    /// By its position in the scanned table.
    Stored(u32),
    Virtual(&'a str),
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Slot<'a> {
    pub pick: Pick<'a>,
    pub name: &'a str,
    pub data_type: &'a str,
    pub position: Option<u32>,
    /// Whether it would have been pruned if it were no output.
    pub required: bool,
}

/// One thing that a side's row may be.
#[derive(Debug, Clone)]
pub(super) enum Shape<'a> {
    /// Columns at known positions, in order.
    Placed { slots: Vec<Slot<'a>>, width: Width },
    /// Values that are all outputs, in order, and keys that may stand anywhere between them.
    Ordered { values: Vec<Slot<'a>>, keys: Vec<Slot<'a>>, trailing: u32 },
    /// Any columns.
    Open,
    /// No columns: the right side of a semi join.
    Absent,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Layout<'a> {
    /// The side and the column of each output.
    pub picks: Vec<(usize, Pick<'a>)>,
    /// Which of its shapes each side has.
    pub shapes: Vec<usize>,
    pub width: Width,
}

#[derive(Debug, Default)]
pub(super) struct Layouts<'a> {
    /// The likeliest first.
    pub found: Vec<Layout<'a>>,
    /// Whether the search stopped early, so that there may be others.
    pub is_partial: bool,
}

/// The layouts that put `outputs` on `sides`, up to `wanted` of them.
pub(super) fn solve<'a>(sides: &[Vec<Shape<'a>>], outputs: &[Output<'a>], wanted: Option<usize>) -> Layouts<'a> {
    let mut search = Search {
        sides,
        outputs,
        current: Layout::default(),
        layouts: Layouts::default(),
        wanted: wanted.unwrap_or(MAX_LAYOUTS),
        steps: STEPS_PER_OUTPUT * (outputs.len() + 1),
    };
    search.side(Width { at_least: 0, is_exact: true });
    let is_virtual = |pick: &&(usize, Pick)| matches!(pick.1, Pick::Virtual(_));
    search.layouts.found.sort_by_key(|layout| layout.picks.iter().filter(is_virtual).count());
    search.layouts
}

struct Search<'s, 'a> {
    sides: &'s [Vec<Shape<'a>>],
    outputs: &'s [Output<'a>],
    current: Layout<'a>,
    layouts: Layouts<'a>,
    wanted: usize,
    steps: usize,
}

impl<'s, 'a> Search<'s, 'a> {
    /// Takes `steps` off the budget, and says whether the search goes on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_sub(steps);
        self.layouts.is_partial |= self.steps == 0 || self.layouts.found.len() >= self.wanted;
        !self.layouts.is_partial
    }

    fn remaining(&self) -> &'s [Output<'a>] {
        &self.outputs[self.current.picks.len()..]
    }

    /// Lays out the next side, behind sides that are `start` wide together.
    fn side(&mut self, start: Width) {
        let Some(shapes) = self.sides.get(self.current.shapes.len()) else {
            if self.remaining().is_empty() {
                self.layouts.found.push(Layout { width: start, ..self.current.clone() });
            }
            return;
        };
        for (index, shape) in shapes.iter().enumerate() {
            if !self.spend(1) {
                return;
            }
            self.current.shapes.push(index);
            match shape {
                Shape::Placed { slots, width } => self.placed(slots, *width, start),
                Shape::Ordered { values, keys, trailing } => self.ordered(&mut values.clone(), keys, *trailing, start),
                Shape::Open => self.open(start),
                Shape::Absent => self.side(start),
            }
            self.current.shapes.pop();
        }
    }

    /// Goes on with the next side, if `picks` is all that this one emits.
    fn then(&mut self, picks: impl Iterator<Item = Pick<'a>>, end: Width) {
        let (side, taken) = (self.current.shapes.len() - 1, self.current.picks.len());
        self.current.picks.extend(picks.map(|pick| (side, pick)));
        let emitted = &self.outputs[taken..self.current.picks.len()];
        if self.spend(emitted.len() + 1)
            && emitted.iter().all(|output| output.side.is_none_or(|stated| stated == side))
            && self.remaining().first().is_none_or(|next| next.position >= end.at_least)
        {
            self.side(end);
        }
        self.current.picks.truncate(taken);
    }

    fn placed(&mut self, slots: &[Slot<'a>], width: Width, start: Width) {
        let required = slots.iter().filter(|slot| slot.required).count();
        let next = self.remaining().first().map(|output| output.position);
        let may_be_silent =
            required == 0 && next.is_none_or(|next| next >= start.at_least.saturating_add(width.at_least));
        if may_be_silent {
            let is_exact = start.is_exact && width.is_exact;
            self.then(std::iter::empty(), Width { at_least: start.at_least.saturating_add(width.at_least), is_exact });
        }
        // The side's first output is its first required column or one before it.
        let leading = slots.iter().position(|slot| slot.required).map_or(slots.len(), |first| first + 1);
        for first in slots[..leading].iter().rev() {
            let Some(offset) = next.and_then(|next| next.checked_sub(first.position?)) else { continue };
            if offset < start.at_least || (start.is_exact && offset > start.at_least) || !self.spend(1) {
                continue;
            }
            let end = Width { at_least: offset.saturating_add(width.at_least), is_exact: width.is_exact };
            let emitted = self.remaining().iter().take_while(|output| output.position < end.at_least);
            let matched: Option<Vec<&Slot>> = emitted
                .map(|output| {
                    let at =
                        slots.binary_search_by_key(&output.position.checked_sub(offset), |slot| slot.position).ok()?;
                    Some(&slots[at]).filter(|slot| {
                        types_agree(slot.data_type, output.data_type)
                            && output.name.is_none_or(|name| name == slot.name)
                    })
                })
                .collect();
            if let Some(matched) =
                matched.filter(|matched| matched.iter().filter(|slot| slot.required).count() == required)
            {
                self.then(matched.iter().map(|slot| slot.pick), end);
            }
        }
    }

    fn ordered(&mut self, row: &mut Vec<Slot<'a>>, keys: &[Slot<'a>], trailing: u32, start: Width) {
        let Some(emitted) = self.remaining().get(..row.len()) else { return };
        if let Some((key, others)) = keys.split_first() {
            self.ordered(row, others, trailing, start);
            for at in 0..=row.len() {
                let output = self.remaining().get(at..).unwrap_or_default();
                let may_stand_here =
                    output.iter().take(keys.len()).any(|output| types_agree(output.data_type, key.data_type));
                if may_stand_here && self.spend(1) {
                    row.insert(at, *key);
                    self.ordered(row, others, trailing, start);
                    row.remove(at);
                }
            }
            return;
        }
        let pairs = || row.iter().zip(emitted);
        let mut offsets =
            pairs().filter_map(|(slot, output)| Some(i64::from(output.position) - i64::from(slot.position?)));
        let offset = offsets.next();
        let fits = offset.is_none_or(|offset| {
            offset == i64::from(start.at_least) || (!start.is_exact && offset > i64::from(start.at_least))
        }) && offsets.all(|other| Some(other) == offset)
            && pairs().all(|(slot, output)| types_agree(slot.data_type, output.data_type));
        if self.spend(row.len() / 8) && fits {
            let last = emitted.last().map_or(start.at_least, |output| output.position);
            self.then(
                row.iter().map(|slot| slot.pick),
                Width { at_least: last.saturating_add(1 + trailing), is_exact: false },
            );
        }
    }

    fn open(&mut self, start: Width) {
        let remaining = self.remaining();
        let is_last = self.current.shapes.len() == self.sides.len();
        for count in if is_last { remaining.len() } else { 0 }..=remaining.len() {
            let last = remaining[..count].last().map_or(start.at_least, |output| output.position);
            self.then(
                std::iter::repeat_n(Pick::Unknown, count),
                Width { at_least: last.saturating_add(1), is_exact: false },
            );
        }
    }
}
