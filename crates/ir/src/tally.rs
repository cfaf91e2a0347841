//! How a body's values are used, counted without use lists.
//!
//! A back end needs that before it starts. A decoder has each operand in hand, so it can count most
//! of them in passing, and spare the back end a walk.

use std::ops::Range;

use crate::{Inst, Type, Value};

/// How a value is used. The order in which its uses are counted makes no difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The number of uses.
    pub count: u32,
    /// Whether another block uses it. A phi's operand is used in the block that it comes from.
    pub escapes: bool,
    /// Its highest position among the operands of any call, up to [`Self::LAST_ARGUMENT`]. The first
    /// argument has 1.
    pub argument: u8,
    /// Whether more than a phi uses it other than as an address or in one. Known only when optimizing.
    pub as_number: bool,
    /// Whether a phi uses it.
    pub by_phi: bool,
}

impl Usage {
    /// Stands for any later position too.
    pub const LAST_ARGUMENT: u8 = 7;

    /// Notes a position among the operands of a call.
    #[inline(always)]
    pub fn note_position(&mut self, position: usize) {
        self.argument = self
            .argument
            .max(position.min(Self::LAST_ARGUMENT.into()) as u8);
    }
}

/// The uses of a body's values, as far as they have been counted.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Indexed by instruction.
    pub usage: Vec<Usage>,
    /// The instructions whose operands are yet to be counted, in order. Each of the others has an
    /// [ordinary](is_ordinary) type and ordinary operands, none of which is an expression. It is no
    /// phi, and if it calls, it does so in C's convention.
    pub uncounted: Vec<Inst>,
}

/// Whether a type is one of those that make up nearly all code, and that every target has.
#[inline]
pub fn is_ordinary(ty: Type) -> bool {
    let is_among = |first: Type, last: Type| {
        ty.bits().wrapping_sub(first.bits()) <= last.bits() - first.bits()
    };
    (ty == Type::PTR) | is_among(Type::I1, Type::I128)
        || ty == Type::VOID
        || is_among(Type::FLOAT, Type::DOUBLE)
}

impl Tally {
    /// Starts again with so many unused values.
    pub fn reset(&mut self, value_count: usize) {
        self.usage.clear();
        self.usage.resize(value_count, Usage::default());
        self.uncounted.clear();
    }

    /// Counts a use in the block that defines the values in a range.
    #[inline(always)]
    pub fn count(&mut self, used: Inst, block: &Range<usize>) {
        let usage = &mut self.usage[used.index()];
        usage.count += 1;
        usage.escapes |= !block.contains(&used.index());
    }

    /// The same in a block that starts at `first`, while values are still being added.
    #[inline(always)]
    pub fn count_early(&mut self, used: Inst, first: usize) -> &mut Usage {
        if self.usage.len() <= used.index() {
            self.make_room(used);
        }
        let usage = &mut self.usage[used.index()];
        usage.count += 1;
        usage.escapes |= used.index() < first;
        usage
    }

    /// Ends the counting in passing, for a body with so many values.
    pub fn finish(&mut self, value_count: usize) {
        self.usage.resize(value_count, Usage::default());
    }

    #[cold]
    fn make_room(&mut self, used: Inst) {
        self.usage.resize(used.index() + 64, Usage::default());
    }

    /// Notes the positions of a call's operands.
    #[inline(always)]
    pub fn note_arguments(&mut self, operands: &[Value]) {
        for (position, operand) in operands.iter().enumerate() {
            if let Some(used) = operand.as_inst() {
                self.usage[used.index()].note_position(position);
            }
        }
    }
}
