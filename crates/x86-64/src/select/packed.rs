//! One packed instruction at a time, at the width of its operands.

use lindworm_codegen::{Class, Virtual};
use lindworm_target::x86::Extensions;

use super::{Selector, from_source, two_address};
use crate::form::{Form, Grouped, Immediate, Op, Traits};

/// `66 0F code`
pub const fn integer(code: u8) -> Op {
    Op::sse(0x66, code)
}

/// `66 0F 38 code`
pub const fn later(code: u8) -> Op {
    Op {
        map: 2,
        ..integer(code)
    }
}

/// `66 0F 3A code`
pub const fn with_byte(code: u8) -> Op {
    Op {
        map: 3,
        ..integer(code)
    }
}

pub const PAND: Op = integer(0xdb).with(Traits::COMMUTES);
pub const PANDN: Op = integer(0xdf);
pub const POR: Op = integer(0xeb).with(Traits::COMMUTES);
pub const PXOR: Op = integer(0xef).with(Traits::COMMUTES);
pub const PSHUFD: Op = integer(0x70);
pub const SHUFPS: Op = Op::sse(0, 0xc6);

/// Whether instructions of an extension may be used. The `-O0` tier keeps to SSE2.
pub fn has(selector: &Selector, extensions: Extensions) -> bool {
    selector.optimizes && selector.features.has(extensions)
}

/// The instruction for registers of a class. With VEX, it may also read any address.
pub fn sized(selector: &Selector, op: Op, class: Class) -> Op {
    let op = if class == Class::WideVector {
        op.with(Traits::LONG)
    } else {
        op
    };
    let reads = if has(selector, Extensions::AVX) {
        class.bytes() as u8
    } else {
        0
    };
    Op { reads, ..op }
}

pub fn binary(selector: &mut Selector, op: Op, operands: [Virtual; 2]) -> Virtual {
    let op = sized(selector, op, selector.class(operands[0]));
    two_address(selector, op, operands)
}

pub fn binary_with(selector: &mut Selector, op: Op, operands: [Virtual; 2], byte: u8) -> Virtual {
    let op = sized(selector, op, selector.class(operands[0])).with(Traits::MERGES);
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

/// The shifts by a number, by their place in their group.
#[derive(Clone, Copy)]
pub enum Shift {
    Right = 2,
    /// By bytes, of each 16 as a whole.
    WholeRight = 3,
    RightSigned = 4,
    Left = 6,
}

/// Shifts lanes of 16, 32 or 64 bits.
pub fn shift(
    selector: &mut Selector,
    shift: Shift,
    lane_bits: u32,
    source: Virtual,
    amount: u8,
) -> Virtual {
    let op = sized(
        selector,
        integer(0x6d + lane_bits.ilog2() as u8),
        selector.class(source),
    );
    let form = Form::Single(Grouped(op, shift as u8), Immediate::byte(amount));
    selector.update(form, &[source.read()])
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
