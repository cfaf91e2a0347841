//! Shifts of lanes. Bytes shift as words and are masked, and 64 bits have no arithmetic shift.

use lindworm_codegen::Virtual;
use lindworm_ir::Opcode;

use super::packed::*;
use super::shuffle::shuffle;
use super::{Emitter, compare};
use crate::table::*;

pub fn by_number(
    emitter: &mut Emitter,
    opcode: Opcode,
    bits: u32,
    source: Virtual,
    amount: u8,
) -> Virtual {
    let choices: &[Op] = match (opcode, bits) {
        _ if amount == 0 => return source,
        (Opcode::Shl, _) => &[PSLLW_NUMBER, PSLLD_NUMBER, PSLLQ_NUMBER],
        (Opcode::LShr, _) => &[PSRLW_NUMBER, PSRLD_NUMBER, PSRLQ_NUMBER],
        (_, 16 | 32) => &[PSRAW_NUMBER, PSRAD_NUMBER],
        (_, 8) if amount == 7 => {
            let zero = zero(emitter, source);
            return compare::greater(emitter, 8, [zero, source]);
        }
        (_, 64) if amount == 63 => {
            let signs = shift(emitter, PSRAD_NUMBER, source, 31);
            return unary_with(emitter, PSHUFD, signs, UPPER_HALVES);
        }
        _ => {
            let shifted = by_number(emitter, Opcode::LShr, bits, source, amount);
            let sign = constant(emitter, source, bits, 1 << (bits - 1) >> amount);
            return extend_sign(emitter, bits, shifted, sign);
        }
    };
    let shifted = shift(
        emitter,
        choices[(bits.max(16) / 16).ilog2() as usize],
        source,
        amount,
    );
    if bits > 8 {
        return shifted;
    }
    let kept = if opcode == Opcode::Shl {
        u8::MAX << amount
    } else {
        u8::MAX >> amount
    };
    with_constant(emitter, PAND, shifted, 8, kept.into())
}

/// Flipping the sign bit where it has landed, and subtracting it, extends it.
fn extend_sign(emitter: &mut Emitter, bits: u32, shifted: Virtual, sign: Virtual) -> Virtual {
    let flipped = binary(emitter, PXOR, [shifted, sign]);
    binary(
        emitter,
        if bits == 8 { PSUBB } else { PSUBQ },
        [flipped, sign],
    )
}

/// An arithmetic shift of 64 bits, by a way to do a logical one.
fn signed_long(
    emitter: &mut Emitter,
    [source, amounts]: [Virtual; 2],
    logical: fn(&mut Emitter, Opcode, u32, [Virtual; 2]) -> Option<Virtual>,
) -> Option<Virtual> {
    let sign = constant(emitter, source, 64, 1 << 63);
    let [shifted, sign] =
        [source, sign].map(|part| logical(emitter, Opcode::LShr, 64, [part, amounts]));
    Some(extend_sign(emitter, 64, shifted?, sign?))
}

/// The instruction of AVX2 that shifts each lane by its own amount.
fn for_each_lane(emitter: &Emitter, opcode: Opcode, bits: u32) -> Option<Op> {
    let choices: &[Op] = match opcode {
        Opcode::Shl => &[VPSLLVD, VPSLLVQ],
        Opcode::LShr => &[VPSRLVD, VPSRLVQ],
        _ => &[VPSRAVD],
    };
    by_width(emitter, bits, 32, choices)
}

/// Shifts every lane by the first of some amounts.
fn by_first(
    emitter: &mut Emitter,
    opcode: Opcode,
    bits: u32,
    [source, amounts]: [Virtual; 2],
) -> Option<Virtual> {
    let choices: &[Op] = match opcode {
        Opcode::Shl => &[PSLLW, PSLLD, PSLLQ],
        Opcode::LShr => &[PSRLW, PSRLD, PSRLQ],
        _ => &[PSRAW, PSRAD],
    };
    let op = by_width(emitter, bits, 16, choices)?;
    let count = if bits == 64 {
        amounts
    } else {
        with_constant(emitter, PAND, amounts, 64, 0xff)
    };
    Some(binary(emitter, op, [source, count]))
}

/// Shifts by amounts that are all the same.
pub fn all(
    emitter: &mut Emitter,
    opcode: Opcode,
    bits: u32,
    operands: [Virtual; 2],
) -> Option<Virtual> {
    match for_each_lane(emitter, opcode, bits) {
        Some(op) => Some(binary(emitter, op, operands)),
        None if (opcode, bits) == (Opcode::AShr, 64) => signed_long(emitter, operands, all),
        None => by_first(emitter, opcode, bits, operands),
    }
}

/// Shifts each lane by its own amount. Without AVX2, the whole register shifts once for each lane.
pub fn each(
    emitter: &mut Emitter,
    opcode: Opcode,
    bits: u32,
    [source, amounts]: [Virtual; 2],
) -> Option<Virtual> {
    if let Some(op) = for_each_lane(emitter, opcode, bits) {
        return Some(binary(emitter, op, [source, amounts]));
    }
    let mut by_lane = |offset: u8| {
        let own = shuffle(
            emitter,
            [amounts; 2],
            std::array::from_fn(|at| (at < bits as usize / 8).then_some(offset + at as u8)),
        );
        by_first(emitter, opcode, bits, [source, own])
    };
    match (opcode, bits) {
        (Opcode::AShr, 64) => signed_long(emitter, [source, amounts], each),
        (_, 64) => {
            let shifted = [by_lane(0)?, by_lane(8)?];
            Some(binary_with(emitter, SHUFPS, shifted, 0b11_10_01_00))
        }
        (_, 32) => {
            let (low, high) = ([by_lane(0)?, by_lane(4)?], [by_lane(8)?, by_lane(12)?]);
            let pairs = [
                binary(emitter, PUNPCKLQDQ, low),
                binary(emitter, PUNPCKHQDQ, high),
            ];
            Some(binary_with(emitter, SHUFPS, pairs, 0b11_00_11_00))
        }
        _ => None,
    }
}
