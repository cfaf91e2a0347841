//! The lesser or greater of two floats, scalar or in each lane.
//!
//! `minps` and `maxps` give their second operand if either is a NaN, and if both are zeros.

use lindworm_codegen::{Class, Virtual};
use lindworm_ir::{FloatPredicate, Intrinsic, Type};

use super::float::by_format;
use super::packed::*;
use super::{Emitter, compare};
use crate::table::*;

/// Which of two floats of a type is wanted.
#[derive(Clone, Copy)]
pub struct Extreme {
    lane: Type,
    is_least: bool,
}

/// `minnum`, `minimum` and their like, to which -0 is less than +0.
pub fn intrinsic(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    lane: Type,
    operands: [Virtual; 2],
) -> Option<Virtual> {
    use Intrinsic::*;
    let extreme = Extreme {
        lane,
        is_least: matches!(intrinsic, MinNum | MinimumNum | Minimum),
    };
    match intrinsic {
        MinNum | MinimumNum | MaxNum | MaximumNum => Some(extreme.of_numbers(emitter, operands)),
        Minimum | Maximum => Some(extreme.or_nan(emitter, operands)),
        _ => None,
    }
}

impl Extreme {
    /// The one of which `olt` or `ogt` holds.
    pub fn new(lane: Type, predicate: FloatPredicate) -> Self {
        Self {
            lane,
            is_least: predicate == FloatPredicate::Olt,
        }
    }

    /// Among the instructions for two scalar and two packed formats, that for a part.
    fn pick(self, emitter: &Emitter, part: Virtual, [scalar, packed]: [[Op; 2]; 2]) -> Op {
        by_format(
            self.lane,
            if emitter.class(part) == Class::Float {
                scalar
            } else {
                packed
            },
        )
    }

    fn holds(
        self,
        emitter: &mut Emitter,
        predicate: FloatPredicate,
        operands: [Virtual; 2],
    ) -> Virtual {
        let op = self.pick(emitter, operands[0], [[CMPSS, CMPSD], [CMPPS, CMPPD]]);
        compare::floats(emitter, op, predicate, operands).expect("a real comparison")
    }

    /// The number in each lane, if it is known and is no NaN.
    fn literal(self, emitter: &Emitter, part: Virtual) -> Option<f64> {
        let bits = emitter.uniform_lane(part, emitter.bits(self.lane))?;
        let number = if self.lane == Type::FLOAT {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits)
        };
        (!number.is_nan()).then_some(number)
    }

    pub fn or_second(self, emitter: &mut Emitter, operands: [Virtual; 2]) -> Virtual {
        let ops = if self.is_least {
            [[MINSS, MINSD], [MINPS, MINPD]]
        } else {
            [[MAXSS, MAXSD], [MAXPS, MAXPD]]
        };
        binary(emitter, self.pick(emitter, operands[0], ops), operands)
    }

    /// A NaN gives way. Of two zeros, it is the second.
    pub fn or_number(self, emitter: &mut Emitter, [lhs, rhs]: [Virtual; 2]) -> Virtual {
        let found = self.or_second(emitter, [lhs, rhs]);
        if self.literal(emitter, rhs).is_some() {
            return found;
        }
        let is_nan = self.holds(emitter, FloatPredicate::Uno, [rhs, rhs]);
        choose(emitter, 32, [is_nan, lhs, found])
    }

    fn of_numbers(self, emitter: &mut Emitter, mut operands: [Virtual; 2]) -> Virtual {
        if self.literal(emitter, operands[0]).is_some() {
            operands.reverse();
        }
        let ([lhs, rhs], found) = (operands, self.or_number(emitter, operands));
        let wins_ties = |number: f64| number != 0.0 || number.is_sign_negative() == self.is_least;
        if self.literal(emitter, rhs).is_some_and(wins_ties) {
            return found;
        }
        // Equal numbers differ at most in the sign of a zero.
        let (predicate, [guard, merge]) = match self.is_least {
            true => (FloatPredicate::Oeq, [PAND, POR]),
            false => (FloatPredicate::Une, [POR, PAND]),
        };
        let mask = self.holds(emitter, predicate, operands);
        let tied = binary(emitter, guard, [mask, lhs]);
        binary(emitter, merge, [found, tied])
    }

    fn or_nan(self, emitter: &mut Emitter, [lhs, rhs]: [Virtual; 2]) -> Virtual {
        let both_ways = [[lhs, rhs], [rhs, lhs]].map(|operands| self.or_second(emitter, operands));
        let found = binary(emitter, if self.is_least { POR } else { PAND }, both_ways);
        let is_nan = self.holds(emitter, FloatPredicate::Uno, [lhs, rhs]);
        // Only the lanes with a NaN are added, so that no other can overflow.
        let addend = binary(emitter, PAND, [is_nan, rhs]);
        let nan = binary(
            emitter,
            self.pick(emitter, lhs, [[ADDSS, ADDSD], [ADDPS, ADDPD]]),
            [lhs, addend],
        );
        choose(emitter, 32, [is_nan, nan, found])
    }
}
