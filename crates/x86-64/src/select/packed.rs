//! One packed instruction at a time, at the width of its operands.

use lindworm_codegen::{Class, Virtual};
use lindworm_target::x86::Extensions;

use super::{Selector, from_source, has, two_address};
use crate::form::{Form, Immediate};
use crate::table::*;

/// The instruction for registers of a class. Once it is known to have VEX, it may read any address.
pub fn sized(selector: &Selector, op: Op, class: Class) -> Op {
    let op = if class == Class::WideVector {
        op.long()
    } else {
        op
    };
    if has(selector, Extensions::AVX) {
        op.extended()
    } else {
        op
    }
}

pub fn binary(selector: &mut Selector, op: Op, operands: [Virtual; 2]) -> Virtual {
    let op = sized(selector, op, selector.class(operands[0]));
    two_address(selector, op, operands)
}

pub fn binary_with(selector: &mut Selector, op: Op, operands: [Virtual; 2], byte: u8) -> Virtual {
    let op = sized(selector, op, selector.class(operands[0]));
    selector.update(
        Form::Registers(op, Immediate::byte(byte)),
        &operands.map(Virtual::read),
    )
}

pub fn unary(selector: &mut Selector, op: Op, source: Virtual) -> Virtual {
    let class = selector.class(source);
    from_source(selector, class, sized(selector, op, class), source)
}

pub fn unary_with(selector: &mut Selector, op: Op, source: Virtual, byte: u8) -> Virtual {
    let class = selector.class(source);
    selector.compute(
        class,
        Form::Registers(sized(selector, op, class), Immediate::byte(byte)),
        &[source.read()],
    )
}

/// Shifts by a number.
pub fn shift(selector: &mut Selector, op: Op, source: Virtual, amount: u8) -> Virtual {
    let op = sized(selector, op, selector.class(source));
    selector.update(Form::Single(op, Immediate::byte(amount)), &[source.read()])
}

/// A register of the same class as another, with a number in each lane.
pub fn constant(selector: &mut Selector, like: Virtual, lane_bits: u32, lane: u64) -> Virtual {
    let bits = u128::from(lane) * (u128::MAX / (u128::MAX >> (128 - lane_bits)));
    selector.part_with_bits(selector.class(like), [bits; 2])
}

pub fn with_constant(
    selector: &mut Selector,
    op: Op,
    source: Virtual,
    lane_bits: u32,
    lane: u64,
) -> Virtual {
    let pattern = constant(selector, source, lane_bits, lane);
    binary(selector, op, [source, pattern])
}

/// The bits of `then` where the mask has ones, and of `otherwise` elsewhere.
pub fn blend_bits(selector: &mut Selector, [mask, then, otherwise]: [Virtual; 3]) -> Virtual {
    let kept = [
        binary(selector, PAND, [then, mask]),
        binary(selector, PANDN, [mask, otherwise]),
    ];
    binary(selector, POR, kept)
}
