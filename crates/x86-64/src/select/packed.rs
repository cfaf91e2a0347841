//! One packed instruction at a time, at the width of its operands.

use lindworm_codegen::{Class, Virtual};
use lindworm_target::x86::Extensions;

use super::{Emitter, from_source, has, two_address};
use crate::form::{Form, Immediate};
use crate::table::*;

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

/// The bits of `then` where the mask has ones, and of `otherwise` elsewhere.
pub fn blend_bits(emitter: &mut Emitter, [mask, then, otherwise]: [Virtual; 3]) -> Virtual {
    let kept = [
        binary(emitter, PAND, [then, mask]),
        binary(emitter, PANDN, [mask, otherwise]),
    ];
    binary(emitter, POR, kept)
}
