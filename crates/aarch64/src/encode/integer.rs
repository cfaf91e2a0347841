//! Integer instructions that hold numbers.

use lindworm_codegen::Assembler;

use super::{emit, fields};
use crate::form::{Alu, Extension, Modifier, Shift, Size};
use crate::immediate;
use crate::opcodes::*;
use crate::registers::{SECOND_SCRATCH, ZERO};

/// An instruction on two registers. If it extends, its destination and first source may be `sp`.
#[inline]
pub fn modified(alu: Alu, size: Size, modifier: Modifier) -> u32 {
    let (kind, amount) = match modifier {
        Modifier::Shifted(shift, amount) => ((shift as u32) << 22, amount),
        Modifier::Extended(extension, amount) => (1 << 21 | extension.option(), amount),
    };
    size.of(alu as u32) | kind | u32::from(amount) << 10
}

/// A logical instruction that lacks the fields of its mask.
pub fn with_mask(alu: Alu, size: Size) -> u32 {
    size.of(alu as u32 & 0x6000_0000 | 0x1200_0000)
}

pub fn masked(alu: Alu, size: Size, mask: u64) -> u32 {
    with_mask(alu, size) | immediate::logical(size, mask).expect("a mask that fits")
}

/// `sbfm`, `ubfm` or `extr`, with its two numbers.
pub fn bit_field(opcode: u32, size: Size, first: u8, second: u8) -> u32 {
    size.of(opcode) | (size as u32) << 22 | u32::from(first) << 16 | u32::from(second) << 10
}

pub fn shifted(shift: Shift, size: Size, amount: u8, source: u8) -> u32 {
    let top = size.bits() - 1;
    match shift {
        Shift::Left => bit_field(UBFM, size, amount.wrapping_neg() & top, top - amount),
        Shift::Right => bit_field(UBFM, size, amount, top),
        Shift::RightSigned => bit_field(SBFM, size, amount, top),
        Shift::Rotate => bit_field(EXTR, size, source, amount),
    }
}

pub fn extended(Extension { bits, signed }: Extension, amount: u8) -> u32 {
    bit_field(
        if signed { SBFM } else { UBFM },
        Size::X,
        amount.wrapping_neg() & 63,
        bits - 1,
    )
}

/// Makes a number in the fewest instructions of the usual kinds.
pub fn load(code: &mut Assembler, register: u8, bits: u64) {
    let to = fields(register, 0, 0);
    if bits <= 0xffff {
        return emit(code, MOVZ | (bits as u32) << 5 | to);
    }
    let size = if bits >> 32 == 0 { Size::W } else { Size::X };
    let quarters = (0..u32::from(size.bits()) / 16).map(|at| (at, (bits >> (16 * at)) as u16));
    let others = |filler: u16| {
        quarters
            .clone()
            .filter(move |&(_, quarter)| quarter != filler)
    };
    let (first, filler) = match others(0xffff).count() < others(0).count() {
        true => (MOVN, 0xffff),
        false => (MOVZ, 0),
    };
    if others(filler).count() > 1
        && let Some(mask) = immediate::logical(size, bits)
    {
        return emit(
            code,
            with_mask(Alu::Or, size) | mask | fields(register, ZERO, 0),
        );
    }
    let mut rest = others(filler);
    let (at, quarter) = rest.next().unwrap_or((0, filler));
    emit(
        code,
        size.of(first) | at << 21 | u32::from(quarter ^ filler) << 5 | to,
    );
    for (at, quarter) in rest {
        emit(
            code,
            size.of(MOVK) | at << 21 | u32::from(quarter) << 5 | to,
        );
    }
}

/// `to = from + addend`, where either may be `sp`. Past 24 bits it needs the second scratch register.
#[inline]
pub fn add(code: &mut Assembler, size: Size, to: u8, from: u8, addend: i32) {
    let opcode = size.of(if addend < 0 {
        SUB_IMMEDIATE
    } else {
        ADD_IMMEDIATE
    });
    let magnitude = addend.unsigned_abs();
    if let Some(number) = immediate::arithmetic(magnitude.into()) {
        emit(code, opcode | number | fields(to, from, 0));
    } else if let Some(high) = immediate::arithmetic((magnitude & !0xfff).into()) {
        emit(code, opcode | high | fields(to, from, 0));
        emit(code, opcode | (magnitude & 0xfff) << 10 | fields(to, to, 0));
    } else {
        load(code, SECOND_SCRATCH, (addend as u32).into());
        add_second_scratch(code, size, to, from);
    }
}

/// Adds the low half of the second scratch register, which is signed.
pub fn add_second_scratch(code: &mut Assembler, size: Size, to: u8, from: u8) {
    let signed = Modifier::Extended(
        Extension {
            bits: 32,
            signed: true,
        },
        0,
    );
    emit(
        code,
        modified(Alu::Add, size, signed) | fields(to, from, SECOND_SCRATCH),
    );
}
