//! Comparisons of lanes, which give all ones or all zeros. For integers, the processor has only
//! equality and the signed "greater".

use lindworm_codegen::Virtual;
use lindworm_ir::{FloatPredicate, IntPredicate};

use super::Emitter;
use super::packed::*;
use crate::table::*;

pub fn integers(
    emitter: &mut Emitter,
    predicate: IntPredicate,
    bits: u32,
    [lhs, rhs]: [Virtual; 2],
) -> Virtual {
    use IntPredicate::*;
    let (sign, all) = (1 << (bits - 1), u64::MAX >> (64 - bits));
    let maximum = by_width(emitter, bits, 8, &[PMAXUB, PMAXUW, PMAXUD]);
    match predicate {
        Eq => equal(emitter, bits, [lhs, rhs]),
        Sgt => greater(emitter, bits, [lhs, rhs]),
        Slt | Sle | Ult | Ule => integers(emitter, predicate.swapped(), bits, [rhs, lhs]),
        Sge if let Some(operands) = nudged(emitter, bits, [rhs, lhs], [sign, sign - 1]) => {
            greater(emitter, bits, [operands[1], operands[0]])
        }
        Ne | Sge => {
            let opposite = integers(emitter, predicate.inverse(), bits, [lhs, rhs]);
            not(emitter, opposite)
        }
        Ugt if maximum.is_some()
            && let Some(operands) = nudged(emitter, bits, [lhs, rhs], [0, all]) =>
        {
            integers(emitter, Uge, bits, operands)
        }
        Ugt if maximum.is_some() => {
            let opposite = integers(emitter, Ule, bits, [lhs, rhs]);
            not(emitter, opposite)
        }
        Uge if let Some(op) = maximum => {
            let larger = binary(emitter, op, [lhs, rhs]);
            equal(emitter, bits, [larger, lhs])
        }
        Ugt | Uge => {
            let signed = [lhs, rhs].map(|part| match emitter.uniform_lane(part, bits) {
                Some(lane) => constant(emitter, part, bits, lane ^ sign),
                None => with_constant(emitter, PXOR, part, bits, sign),
            });
            integers(
                emitter,
                if predicate == Ugt { Sgt } else { Sge },
                bits,
                signed,
            )
        }
    }
}

/// The same operands with the first one less or else the second one more, if that one is a constant
/// that has room: it is not the least or the greatest number.
fn nudged(
    emitter: &mut Emitter,
    bits: u32,
    [first, second]: [Virtual; 2],
    [least, greatest]: [u64; 2],
) -> Option<[Virtual; 2]> {
    let all = u64::MAX >> (64 - bits);
    if let Some(lane) = emitter
        .uniform_lane(first, bits)
        .filter(|&lane| lane != least)
    {
        return Some([
            constant(emitter, first, bits, lane.wrapping_sub(1) & all),
            second,
        ]);
    }
    let lane = emitter
        .uniform_lane(second, bits)
        .filter(|&lane| lane != greatest)?;
    Some([
        first,
        constant(emitter, second, bits, lane.wrapping_add(1) & all),
    ])
}

fn equal(emitter: &mut Emitter, bits: u32, operands: [Virtual; 2]) -> Virtual {
    if let Some(op) = by_width(emitter, bits, 8, &[PCMPEQB, PCMPEQW, PCMPEQD, PCMPEQQ]) {
        return binary(emitter, op, operands);
    }
    let halves = binary(emitter, PCMPEQD, operands);
    let swapped = unary_with(emitter, PSHUFD, halves, 0b10_11_00_01);
    binary(emitter, PAND, [halves, swapped])
}

pub fn greater(emitter: &mut Emitter, bits: u32, [lhs, rhs]: [Virtual; 2]) -> Virtual {
    if let Some(op) = by_width(emitter, bits, 8, &[PCMPGTB, PCMPGTW, PCMPGTD, PCMPGTQ]) {
        return binary(emitter, op, [lhs, rhs]);
    }
    // Where the upper halves are equal, the borrow from the lower ones fills that of the difference.
    let (borrow, tied) = (
        binary(emitter, PSUBQ, [rhs, lhs]),
        binary(emitter, PCMPEQD, [lhs, rhs]),
    );
    let by_lower = binary(emitter, PAND, [borrow, tied]);
    let by_upper = binary(emitter, PCMPGTD, [lhs, rhs]);
    let either = binary(emitter, POR, [by_lower, by_upper]);
    unary_with(emitter, PSHUFD, either, UPPER_HALVES)
}

/// With `cmpps` or one of its like.
pub fn floats(
    emitter: &mut Emitter,
    op: Op,
    predicate: FloatPredicate,
    [lhs, rhs]: [Virtual; 2],
) -> Option<Virtual> {
    use FloatPredicate::*;
    let (sides, join) = match predicate {
        Ogt | Oge | Ult | Ule => {
            return floats(emitter, op, predicate.swapped(), [rhs, lhs]);
        }
        One => ([Ord, Une], PAND),
        Ueq => ([Uno, Oeq], POR),
        _ => {
            let number = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord]
                .iter()
                .position(|&each| each == predicate)?;
            return Some(binary_with(emitter, op, [lhs, rhs], number as u8));
        }
    };
    let [first, second] = sides.map(|side| floats(emitter, op, side, [lhs, rhs]));
    Some(binary(emitter, join, [first?, second?]))
}
