//! What the selector tells the `-O2` tier about source variables, and what it gets back.

use lindworm_code::{FrameVariable, Moment};
use lindworm_ir::{Inst, Value};

use crate::{Location, Virtual};

/// What a debug record says that a variable follows from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Part(Virtual),
    /// A value that has no register of its own. An edge may give it one for a phi.
    Value(Value),
    /// What needs no register, as the description itself says.
    Fixed,
}

/// The bits of one instance of a variable that a record is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Piece {
    pub variable: u32,
    pub start: u64,
    pub end: u64,
    /// How many inlined calls the variable lies in.
    pub depth: usize,
}

impl Piece {
    pub fn overlaps(self, other: Self) -> bool {
        self.variable == other.variable && self.start < other.end && other.start < self.end
    }
}

/// A record that holds until the next one for its piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding {
    pub before: Inst,
    pub piece: Piece,
    /// The ways to find the piece now: each an index into [`Variables::descriptions`], and its operand.
    pub ways: [Option<(u32, Operand)>; 2],
}

/// A run of the code in which a description applies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub description: u32,
    /// Where its operand is, unless that is [fixed](Operand::Fixed).
    pub location: Option<Location>,
    pub extent: (Moment, Moment),
}

/// All of that for one function. It is empty without debug records, and never changes the code.
#[derive(Debug, Default)]
pub(crate) struct Variables {
    /// In the order of the records.
    pub bindings: Vec<Binding>,
    /// Each distinct way to get a piece from an operand, and that piece.
    pub descriptions: Vec<(FrameVariable, Piece)>,
    /// The registers that edges make for phis, with the values that they hold.
    pub copies: Vec<(Virtual, Value)>,
    pub sightings: Vec<Sighting>,
}
