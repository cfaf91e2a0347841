//! From a condition to the comparison that sets the flags, and the flag to look for.

use lindworm_codegen::{Condition, Operand, Term, Test};
use lindworm_ir::{FloatPredicate, IntPredicate, Type};
use smallvec::{SmallVec, smallvec};

use super::Emitter;
use crate::form::{Alu, Comparison, Flag, Modifier, Size};
use crate::immediate;

/// A comparison with its operands. There is room for what its user adds.
pub type Compared = (Comparison, Flag, SmallVec<[Operand; 4]>);

#[inline]
pub fn compare(emitter: &mut Emitter, Condition { test, lhs, rhs }: Condition) -> Compared {
    match test {
        Test::Int(predicate) => compare_words(emitter, predicate, [lhs, rhs]),
        Test::Float(predicate) => compare_floats(emitter, predicate, [lhs, rhs]),
        Test::Mask(any) => test_mask(emitter, any, [lhs, rhs]),
        Test::Bit(set) => test_bit(emitter, set, lhs, 0),
    }
}

fn if_any(any: bool) -> Flag {
    if any { Flag::NOT_EQUAL } else { Flag::EQUAL }
}

fn test_bit(emitter: &mut Emitter, set: bool, word: Term, bit: u32) -> Compared {
    (
        Comparison::Bit(bit as u8),
        if_any(set),
        smallvec![emitter.register(word).read()],
    )
}

#[inline]
fn compare_words(
    emitter: &mut Emitter,
    predicate: IntPredicate,
    [mut lhs, mut rhs]: [Term; 2],
) -> Compared {
    use IntPredicate::*;
    let bits = emitter.bits(lhs.ty);
    let size = Size::holding(bits);
    match (predicate, emitter.immediate(rhs)) {
        (Slt, Some(0)) | (Sle, Some(-1)) => return test_bit(emitter, true, lhs, bits - 1),
        (Sge, Some(0)) | (Sgt, Some(-1)) => return test_bit(emitter, false, lhs, bits - 1),
        _ if Size::exactly(bits).is_none() => {
            [lhs, rhs] = [lhs, rhs].map(|word| emitter.extend(word, predicate.is_signed()))
        }
        _ => {}
    }
    let mut uses = smallvec![emitter.register(lhs).read()];
    let fits = |number: &i64| immediate::arithmetic(number.unsigned_abs()).is_some();
    let comparison = match emitter.immediate(rhs).filter(fits) {
        Some(number) => Comparison::Immediate(size, number as i32),
        None => {
            uses.push(emitter.register(rhs).read());
            Comparison::Registers(Alu::SubWithFlags, size, Modifier::NONE)
        }
    };
    let flag = match predicate {
        Eq => Flag::EQUAL,
        Ne => Flag::NOT_EQUAL,
        Ugt => Flag::HIGHER,
        Uge => Flag::HIGHER_OR_SAME,
        Ult => Flag::LOWER,
        Ule => Flag::LOWER_OR_SAME,
        Sgt => Flag::GREATER,
        Sge => Flag::GREATER_OR_EQUAL,
        Slt => Flag::LESS,
        Sle => Flag::LESS_OR_EQUAL,
    };
    (comparison, flag, uses)
}

fn test_mask(emitter: &mut Emitter, any: bool, [lhs, rhs]: [Term; 2]) -> Compared {
    let bits = emitter.bits(lhs.ty);
    let (size, mask) = (
        Size::holding(bits),
        emitter
            .immediate(rhs)
            .map(|mask| mask as u64 & u64::MAX >> (64 - bits)),
    );
    if let Some(bit) = mask.filter(|mask| mask.is_power_of_two()) {
        return test_bit(emitter, any, lhs, bit.ilog2());
    }
    let mut uses = smallvec![emitter.register(lhs).read()];
    let comparison = match mask.and_then(|mask| immediate::logical(size, mask)) {
        Some(fields) => Comparison::Mask(size, fields),
        None => {
            uses.push(emitter.filled(rhs, false).read());
            Comparison::Registers(Alu::AndWithFlags, size, Modifier::NONE)
        }
    };
    (comparison, if_any(any), uses)
}

/// Unordered operands set the carry and the overflow flag.
fn compare_floats(
    emitter: &mut Emitter,
    predicate: FloatPredicate,
    [lhs, rhs]: [Term; 2],
) -> Compared {
    use FloatPredicate::*;
    let flag = match predicate {
        Oeq | Ueq => Flag::EQUAL,
        One | Une => Flag::NOT_EQUAL,
        Ogt => Flag::GREATER,
        Oge => Flag::GREATER_OR_EQUAL,
        Olt => Flag::MINUS,
        Ole => Flag::LOWER_OR_SAME,
        Ord => Flag::NO_OVERFLOW,
        Uno => Flag::OVERFLOW,
        Ugt => Flag::HIGHER,
        Uge => Flag::PLUS,
        Ult => Flag::LESS,
        Ule => Flag::LESS_OR_EQUAL,
        False | True => unreachable!("these are constants"),
    };
    let (is_double, unordered_is_equal) = (lhs.ty == Type::DOUBLE, matches!(predicate, One | Ueq));
    let mut uses = smallvec![emitter.register(lhs).read()];
    if !unordered_is_equal && rhs == emitter.zero(rhs.ty) {
        return (Comparison::FloatWithZero { is_double }, flag, uses);
    }
    uses.push(emitter.register(rhs).read());
    (
        Comparison::Floats {
            is_double,
            unordered_is_equal,
        },
        flag,
        uses,
    )
}
