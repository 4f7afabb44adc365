//! A statement's edges in a form that a walk can follow without decoding the record.
//!
//! ```text
//! wiring  = [ input… ] [ offset of a partial target… ] [ target… ]
//! input   = [ is_unlisted ( [name] [ wire… ] )… ]
//! wire    = offset of the target, relation, evidence and masking
//! target  = flags [name] [expression]
//! ```
//!
//! Numbers are LEB128, and `[…]` has its length in front. A target is a column, or a condition on the rows.

use serde::Serialize;

use super::Result;
use super::store::damaged;
use crate::lineage::{IndirectRole, Role};
use crate::plan::Evidence;

/// Why one node depends on another. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// It is the value.
    Identity,
    /// The value is computed from it, row by row.
    Transformation,
    /// The value is computed from many rows of it.
    Aggregation,
    /// It partitions or orders a window.
    Window,
    /// It chooses between values.
    Conditional,
    /// It filters the rows.
    Filter,
    /// It joins the rows.
    Join,
    /// It groups the rows.
    Group,
    /// It sorts the rows.
    Sort,
    /// The statement reads its rows.
    Rows,
    /// It feeds a column whose name is not known.
    UnnamedColumn,
    /// The statement reads or names it, and the plan does not show what for.
    Read,
    /// The lineage is partial, and may hide an edge.
    Partial,
    /// It is a view that the statement reads through. A plan does not name a view's columns.
    View,
    /// Both have one name, or one topic, table or path at two addresses, and may be one dataset.
    Namesake,
}

impl Relation {
    const STORED: [Self; 9] = [
        Self::Identity,
        Self::Transformation,
        Self::Aggregation,
        Self::Window,
        Self::Conditional,
        Self::Filter,
        Self::Join,
        Self::Group,
        Self::Sort,
    ];

    /// Whether the value flows along it.
    pub fn is_direct(self) -> bool {
        self <= Self::Conditional
    }
}

impl From<Role> for Relation {
    fn from(role: Role) -> Self {
        match role {
            Role::Identity => Self::Identity,
            Role::Transformation => Self::Transformation,
            Role::Aggregation => Self::Aggregation,
            Role::Window => Self::Window,
            Role::Conditional => Self::Conditional,
        }
    }
}

impl From<IndirectRole> for Relation {
    fn from(role: IndirectRole) -> Self {
        match role {
            IndirectRole::Filter => Self::Filter,
            IndirectRole::Join => Self::Join,
            IndirectRole::Group => Self::Group,
            IndirectRole::Sort => Self::Sort,
        }
    }
}

const EVIDENCE: [Evidence; 5] =
    [Evidence::Plan, Evidence::Schema, Evidence::Restored, Evidence::Sql, Evidence::Inferred];

const IS_COLUMN: usize = 1;
const IS_PARTIAL: usize = 2;

/// An edge from a column of an input.
#[derive(Debug, Clone, Copy)]
pub(super) struct Wire {
    pub target: usize,
    pub relation: Relation,
    pub evidence: Evidence,
    pub is_masked: bool,
}

/// A column, or else a condition on the rows or a gap in them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Target<'w> {
    pub is_column: bool,
    pub is_partial: bool,
    /// Empty if there is none.
    pub name: &'w str,
    pub expression: &'w str,
}

#[derive(Debug, Default)]
pub(super) struct Builder {
    inputs: Vec<u8>,
    partial: Vec<u8>,
    targets: Vec<u8>,
}

impl Builder {
    /// Adds a target, and gives what wires know it by.
    pub fn target(&mut self, target: Target) -> usize {
        let offset = self.targets.len();
        put(&mut self.targets, usize::from(target.is_column) * IS_COLUMN + usize::from(target.is_partial) * IS_PARTIAL);
        put_bytes(&mut self.targets, target.name.as_bytes());
        put_bytes(&mut self.targets, target.expression.as_bytes());
        if target.is_partial {
            put(&mut self.partial, offset);
        }
        offset
    }

    /// Adds the next input. With `is_unlisted`, the statement may use more of it than `columns`.
    pub fn input<'c>(
        &mut self,
        is_unlisted: bool,
        columns: impl Iterator<Item = (&'c str, impl Iterator<Item = Wire>)>,
    ) {
        let (mut input, mut packed) = (vec![u8::from(is_unlisted)], Vec::new());
        for (name, wires) in columns {
            packed.clear();
            for wire in wires {
                let evidence = EVIDENCE.iter().position(|&known| known == wire.evidence).unwrap_or_default();
                put(&mut packed, wire.target);
                put(&mut packed, wire.relation as usize | evidence << 4 | usize::from(wire.is_masked) << 7);
            }
            put_bytes(&mut input, name.as_bytes());
            put_bytes(&mut input, &packed);
        }
        put_bytes(&mut self.inputs, &input);
    }

    pub fn finish(self) -> Vec<u8> {
        let mut wiring = Vec::with_capacity(self.inputs.len() + self.partial.len() + self.targets.len() + 9);
        [self.inputs, self.partial, self.targets].iter().for_each(|section| put_bytes(&mut wiring, section));
        wiring
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Wiring<'w> {
    inputs: Cursor<'w>,
    partial: Cursor<'w>,
    targets: Cursor<'w>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Input<'w> {
    pub is_unlisted: bool,
    columns: Cursor<'w>,
}

impl<'w> Wiring<'w> {
    pub fn new(bytes: &'w [u8]) -> Result<Self> {
        let mut bytes = Cursor(bytes);
        let mut read = || Some(Self { inputs: bytes.section()?, partial: bytes.section()?, targets: bytes.section()? });
        read().ok_or_else(|| damaged("a statement's edges are cut short"))
    }

    pub fn inputs(mut self) -> impl Iterator<Item = Input<'w>> {
        std::iter::from_fn(move || {
            let mut columns = self.inputs.section()?;
            Some(Input { is_unlisted: columns.number()? != 0, columns })
        })
    }

    pub fn input(self, position: usize) -> Input<'w> {
        self.inputs().nth(position).unwrap_or_default()
    }

    pub fn target(self, offset: usize) -> Option<Target<'w>> {
        Cursor(self.targets.0.get(offset..)?).target()
    }

    /// Each target, with what wires know it by.
    pub fn targets(self) -> impl Iterator<Item = (usize, Target<'w>)> {
        let mut rest = self.targets;
        std::iter::from_fn(move || Some((self.targets.0.len() - rest.0.len(), rest.target()?)))
    }

    pub fn partial_targets(mut self) -> impl Iterator<Item = (usize, Target<'w>)> {
        std::iter::from_fn(move || self.partial.number().and_then(|offset| Some((offset, self.target(offset)?))))
    }
}

impl<'w> Input<'w> {
    /// The columns that the statement reads or names.
    pub fn columns(mut self) -> impl Iterator<Item = (&'w str, Wires<'w>)> {
        std::iter::from_fn(move || Some((self.columns.text()?, Wires(self.columns.section()?))))
    }

    pub fn wire_count(mut self) -> usize {
        let wires = std::iter::from_fn(move || self.columns.section().and_then(|_| self.columns.section()));
        // A wire is two numbers.
        wires.map(|wires| wires.0.iter().filter(|&&byte| byte < 0x80).count() / 2).sum()
    }

    pub fn column(mut self, name: &str) -> Option<Wires<'w>> {
        loop {
            let (own, wires) = (self.columns.section()?, self.columns.section()?);
            if own.0.eq_ignore_ascii_case(name.as_bytes()) {
                return Some(Wires(wires));
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wires<'w>(Cursor<'w>);

impl Iterator for Wires<'_> {
    type Item = Wire;

    fn next(&mut self) -> Option<Wire> {
        let (target, bits) = (self.0.number()?, self.0.number()?);
        let (relation, evidence) = (*Relation::STORED.get(bits & 15)?, *EVIDENCE.get(bits >> 4 & 7)?);
        Some(Wire { target, relation, evidence, is_masked: bits >> 7 != 0 })
    }
}

/// The bit of a column in the Bloom filter of an input.
pub(super) fn bit(column: &str) -> i64 {
    let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193);
    let hash = column.bytes().fold(0x811c_9dc5, fnv);
    1 << ((hash ^ hash >> 16) % 63)
}

/// The bit that every input has.
pub(super) const ANY: i64 = i64::MIN;

#[derive(Debug, Clone, Copy, Default)]
struct Cursor<'w>(&'w [u8]);

impl<'w> Cursor<'w> {
    #[inline]
    fn number(&mut self) -> Option<usize> {
        let mut number = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = *self.0.split_off_first()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    #[inline]
    fn section(&mut self) -> Option<Self> {
        let length = self.number()?;
        self.0.split_off(..length).map(Cursor)
    }

    fn text(&mut self) -> Option<&'w str> {
        str::from_utf8(self.section()?.0).ok()
    }

    fn target(&mut self) -> Option<Target<'w>> {
        let flags = self.number()?;
        let (is_column, is_partial) = (flags & IS_COLUMN != 0, flags & IS_PARTIAL != 0);
        Some(Target { is_column, is_partial, name: self.text()?, expression: self.text()? })
    }
}

fn put(out: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len());
    out.extend_from_slice(bytes);
}
