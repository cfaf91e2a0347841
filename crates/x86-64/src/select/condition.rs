//! From a condition to the comparison that sets the flags, and the outcome to look for.

use lindworm_codegen::{Condition, Operand, Term, Test};
use lindworm_ir::{FloatPredicate, IntPredicate, Type};
use smallvec::{SmallVec, smallvec};

use super::{Emitter, immediate};
use crate::form::{Comparison, Flag, Immediate, Outcome};
use crate::table::*;

/// A comparison with its operands. There is room for what its user adds.
pub type Compared = (Comparison, Outcome, SmallVec<[Operand; 4]>);

#[inline]
pub fn compare(emitter: &mut Emitter, Condition { test, lhs, rhs }: Condition) -> Compared {
    match test {
        Test::Int(predicate) => compare_words(emitter, predicate, [lhs, rhs]),
        Test::Float(predicate) => compare_floats(emitter, predicate, [lhs, rhs]),
        Test::Mask(any) => test_mask(emitter, any, [lhs, rhs]),
        Test::Bit(set) => {
            let op = TEST_NUMBER.sized(Size::Byte);
            let outcome = Outcome::Flag(if set { Flag::NOT_EQUAL } else { Flag::EQUAL });
            let uses = smallvec![emitter.register(lhs).read()];
            (Comparison::Immediate(op, Immediate::byte(1)), outcome, uses)
        }
    }
}

#[inline]
fn compare_words(emitter: &mut Emitter, predicate: IntPredicate, operands: [Term; 2]) -> Compared {
    let (size, [lhs, rhs]) = match Size::exactly(emitter.bits(operands[0].ty)) {
        Some(size) => (size, operands),
        None => (
            Size::Quad,
            operands.map(|word| emitter.extend(word, predicate.is_signed())),
        ),
    };
    let mut uses = smallvec![emitter.register(lhs).read()];
    let comparison = match immediate(emitter, rhs) {
        Some(0) => Comparison::Registers(TEST.sized(size)),
        Some(value) => {
            let (op, immediate) = Alu::Cmp.with(size, value);
            Comparison::Immediate(op, immediate)
        }
        None => {
            uses.push(emitter.register(rhs).read());
            Comparison::Registers(Alu::Cmp.op(size))
        }
    };
    (comparison, Outcome::Flag(Flag::of(predicate)), uses)
}

fn test_mask(emitter: &mut Emitter, any: bool, operands: [Term; 2]) -> Compared {
    let (size, [lhs, rhs]) = match Size::exactly(emitter.bits(operands[0].ty)) {
        Some(size) => (size, operands),
        None => (Size::Quad, operands.map(|word| emitter.extend(word, false))),
    };
    let mut uses = smallvec![emitter.register(lhs).read()];
    let comparison = match immediate(emitter, rhs) {
        Some(mask) => {
            let size = if (0..256).contains(&mask) {
                Size::Byte
            } else {
                size
            };
            Comparison::Immediate(TEST_NUMBER.sized(size), Immediate::sized(size, mask))
        }
        None => {
            uses.push(emitter.register(rhs).read());
            Comparison::Registers(TEST.sized(size))
        }
    };
    (
        comparison,
        Outcome::Flag(if any { Flag::NOT_EQUAL } else { Flag::EQUAL }),
        uses,
    )
}

/// Unordered operands set the flags for equal, below and parity all at once.
fn compare_floats(
    emitter: &mut Emitter,
    predicate: FloatPredicate,
    [lhs, rhs]: [Term; 2],
) -> Compared {
    use FloatPredicate::*;
    let outcome = match predicate {
        Olt | Ole | Ugt | Uge => return compare_floats(emitter, predicate.swapped(), [rhs, lhs]),
        Oeq => Outcome::OrderedEqual,
        Une => Outcome::UnorderedUnequal,
        Ogt => Outcome::Flag(Flag::ABOVE),
        Oge => Outcome::Flag(Flag::ABOVE_OR_EQUAL),
        One => Outcome::Flag(Flag::NOT_EQUAL),
        Ord => Outcome::Flag(Flag::NO_PARITY),
        Uno => Outcome::Flag(Flag::PARITY),
        Ueq => Outcome::Flag(Flag::EQUAL),
        Ult => Outcome::Flag(Flag::BELOW),
        Ule => Outcome::Flag(Flag::BELOW_OR_EQUAL),
        False | True => unreachable!("these are constants"),
    };
    let comparison = match lhs.ty {
        Type::FLOAT => Comparison::Registers(UCOMISS),
        Type::DOUBLE => Comparison::Registers(UCOMISD),
        _ => Comparison::X87,
    };
    let uses = smallvec![emitter.register(lhs).read(), emitter.register(rhs).read()];
    (comparison, outcome, uses)
}
