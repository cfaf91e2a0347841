//! One packed instruction at a time, at the width of its operands.

use lindworm_codegen::{Class, Origin, Virtual};
use lindworm_target::x86::Extensions;

use super::{Emitter, can_use, from_source, has, two_address};
use crate::form::{Form, Immediate};
use crate::table::*;

/// What makes `pshufd` copy the upper half of each 64 bits over the lower.
pub const UPPER_HALVES: u8 = 0b11_11_01_01;

/// The instruction for registers of a class. Once it is known to have VEX, it may read any address.
pub fn sized(emitter: &Emitter, op: Op, class: Class) -> Op {
    let op = if class == Class::WideVector {
        op.long()
    } else {
        op
    };
    if has(emitter, Extensions::AVX) {
        op.extended()
    } else {
        op
    }
}

pub fn binary(emitter: &mut Emitter, op: Op, operands: [Virtual; 2]) -> Virtual {
    let op = sized(emitter, op, emitter.class(operands[0]));
    two_address(emitter, op, operands)
}

pub fn binary_with(emitter: &mut Emitter, op: Op, operands: [Virtual; 2], byte: u8) -> Virtual {
    let op = sized(emitter, op, emitter.class(operands[0]));
    emitter.update(
        Form::Registers(op, Immediate::byte(byte)),
        &operands.map(Virtual::read),
    )
}

pub fn unary(emitter: &mut Emitter, op: Op, source: Virtual) -> Virtual {
    let class = emitter.class(source);
    from_source(emitter, class, sized(emitter, op, class), source)
}

pub fn unary_with(emitter: &mut Emitter, op: Op, source: Virtual, byte: u8) -> Virtual {
    let class = emitter.class(source);
    emitter.compute(
        class,
        Form::Registers(sized(emitter, op, class), Immediate::byte(byte)),
        &[source.read()],
    )
}

/// Shifts by a number.
pub fn shift(emitter: &mut Emitter, op: Op, source: Virtual, amount: u8) -> Virtual {
    let op = sized(emitter, op, emitter.class(source));
    emitter.update(Form::Single(op, Immediate::byte(amount)), &[source.read()])
}

/// A register of the same class as another, with a number in each lane.
pub fn constant(emitter: &mut Emitter, like: Virtual, lane_bits: u32, lane: u64) -> Virtual {
    let bits = u128::from(lane) * (u128::MAX / (u128::MAX >> (128 - lane_bits)));
    emitter.part_with_bits(emitter.class(like), [bits; 2])
}

pub fn with_constant(
    emitter: &mut Emitter,
    op: Op,
    source: Virtual,
    lane_bits: u32,
    lane: u64,
) -> Virtual {
    let pattern = constant(emitter, source, lane_bits, lane);
    binary(emitter, op, [source, pattern])
}

/// One of some instructions, of which the first is for lanes of `narrowest` bits and each other for
/// twice the width of the one before; if there is one, and it may be used.
pub fn by_width(emitter: &Emitter, bits: u32, narrowest: u32, choices: &[Op]) -> Option<Op> {
    let op = *choices.get((bits / narrowest).checked_ilog2()? as usize)?;
    can_use(emitter, op).then_some(op)
}

/// A register of the same class as another, with these bytes in each half.
pub fn table(emitter: &mut Emitter, like: Virtual, bytes: [u8; 16]) -> Virtual {
    emitter.part_with_bits(emitter.class(like), [u128::from_le_bytes(bytes); 2])
}

pub fn zero(emitter: &mut Emitter, like: Virtual) -> Virtual {
    constant(emitter, like, 8, 0)
}

pub fn is_zero(emitter: &Emitter, part: Virtual) -> bool {
    emitter.uniform_lane(part, 64) == Some(0)
}

/// The part that another is known to be the opposite of.
pub fn complement_of(emitter: &Emitter, part: Virtual) -> Option<Virtual> {
    match emitter.origin(part)? {
        Origin::Complement(source) => Some(source),
        _ => None,
    }
}

pub fn not(emitter: &mut Emitter, part: Virtual) -> Virtual {
    complement_of(emitter, part).unwrap_or_else(|| {
        let opposite = with_constant(emitter, PXOR, part, 8, 0xff);
        emitter.note_origin(opposite, Origin::Complement(part));
        opposite
    })
}

/// Where a mask's lane of `bits` is all ones, that of `then`; where it is all zeros, that of `otherwise`.
pub fn choose(emitter: &mut Emitter, bits: u32, [mask, then, otherwise]: [Virtual; 3]) -> Virtual {
    if let Some(opposite) = complement_of(emitter, mask) {
        return choose(emitter, bits, [opposite, otherwise, then]);
    }
    if is_zero(emitter, then) {
        return binary(emitter, PANDN, [mask, otherwise]);
    }
    if is_zero(emitter, otherwise) {
        return binary(emitter, PAND, [mask, then]);
    }
    if !has(emitter, Extensions::AVX) {
        return blend_bits(emitter, [mask, then, otherwise]);
    }
    let class = emitter.class(mask);
    let op = sized(
        emitter,
        if bits >= 32 { VBLENDVPS } else { VPBLENDVB },
        class,
    );
    emitter.compute(
        class,
        Form::Blend(op),
        &[otherwise, then, mask].map(Virtual::read),
    )
}

/// The bits of `then` where the mask has ones, and of `otherwise` elsewhere.
pub fn blend_bits(emitter: &mut Emitter, [mask, then, otherwise]: [Virtual; 3]) -> Virtual {
    let kept = [
        binary(emitter, PAND, [then, mask]),
        binary(emitter, PANDN, [mask, otherwise]),
    ];
    binary(emitter, POR, kept)
}
