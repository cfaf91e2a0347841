//! How some vector registers were made, so that a later operation can fold or undo that.

use super::{Emitter, Term};
use crate::{Class, Target, Virtual};

/// Where the bits of a vector register come from.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// They are these, the low ones first.
    Literal([u128; 2]),
    /// They are the opposite of another's.
    Complement(Virtual),
    /// They are those of two halves.
    Halves([Virtual; 2]),
    /// They are a vector of `i1`, for which this term has a mask.
    Mask(Term),
}

impl<T: Target> Emitter<'_, T> {
    /// Notes how a part has just been made, if we optimize and nothing else is known.
    #[inline]
    pub fn note_origin(&mut self, part: Virtual, origin: Origin) {
        if self.optimizes {
            self.tables.origins.entry(part).or_insert(origin);
        }
    }

    /// How a part was made, if that has been noted.
    pub fn origin(&self, part: Virtual) -> Option<Origin> {
        self.tables.origins.get(&part).copied()
    }

    /// The number that each lane of a part holds, if it is known. A scalar is one lane.
    pub fn uniform_lane(&self, part: Virtual, lane_bits: u32) -> Option<u64> {
        let Origin::Literal([low, high]) = self.origin(part)? else {
            return None;
        };
        let is_uniform = match self.class(part) {
            Class::Float => true,
            class => low.rotate_left(lane_bits) == low && (class == Class::Vector || low == high),
        };
        is_uniform.then_some(low as u64 & u64::MAX >> (64 - lane_bits))
    }

    /// The wide part that has two halves.
    pub(crate) fn join_part(&mut self, halves: [Virtual; 2]) -> Virtual {
        let wide = T::join_halves(self, halves);
        self.note_origin(wide, Origin::Halves(halves));
        wide
    }

    /// The halves of a wide part.
    pub(crate) fn split_part(&mut self, wide: Virtual) -> [Virtual; 2] {
        match self.origin(wide) {
            Some(Origin::Halves(halves)) => halves,
            Some(Origin::Literal(both)) => {
                both.map(|bits| self.part_with_bits(Class::Vector, [bits; 2]))
            }
            _ => T::split_halves(self, wide),
        }
    }
}
