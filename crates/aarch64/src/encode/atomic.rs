//! Loops of exclusive loads and stores. Each acquires and releases, which serves every ordering.

use lindworm_codegen::Assembler;

use super::condition::{IF_NOT_ZERO, set};
use super::integer::modified;
use super::late::skipping;
use super::{emit, fields};
use crate::form::{A, Alu, Extension, Flag, Modifier, Size};
use crate::opcodes::*;
use crate::registers::{SCRATCH, SECOND_SCRATCH, ZERO};

/// Goes back to `start` if the store that set `status` failed.
fn retry(code: &mut Assembler, start: u32, status: u8) {
    let back = (start as i32 - code.offset() as i32) / 4;
    emit(
        code,
        CBZ | IF_NOT_ZERO | skipping(back) | fields(status, 0, 0),
    );
}

pub fn update(
    code: &mut Assembler,
    log: u8,
    operation: Option<Alu>,
    [old, pointer, mut value]: [u8; 3],
) {
    let (start, size) = (code.offset(), u32::from(log) << 30);
    emit(code, LDAXR | size | fields(old, pointer, 0));
    if let Some(alu) = operation {
        emit(code, Size::X.of(alu as u32) | fields(SCRATCH, old, value));
        value = SCRATCH;
    }
    emit(code, STLXR | size | fields(value, pointer, SECOND_SCRATCH));
    retry(code, start, SECOND_SCRATCH);
}

pub fn compare_exchange(
    code: &mut Assembler,
    log: u8,
    [old, swapped, pointer, expected, new]: [u8; 5],
) {
    let (start, size) = (code.offset(), u32::from(log) << 30);
    let exact = Modifier::Extended(
        Extension {
            bits: 8 << log,
            signed: false,
        },
        0,
    );
    emit(code, LDAXR | size | fields(old, pointer, 0));
    emit(
        code,
        modified(Alu::SubWithFlags, Size::X, exact) | fields(ZERO, old, expected),
    );
    emit(code, B_IF | skipping(3) | u32::from(Flag::NOT_EQUAL.0));
    emit(code, STLXR | size | fields(new, pointer, SCRATCH));
    retry(code, start, SCRATCH);
    set(code, Flag::EQUAL, swapped);
}

/// A pair is known to have been read at once only if a store succeeds, so it stores in either case.
pub fn compare_exchange_pair(code: &mut Assembler, operands: [u8; 8]) {
    let [
        low,
        high,
        swapped,
        pointer,
        expected_low,
        expected_high,
        new_low,
        new_high,
    ] = operands;
    let (start, if_equal) = (code.offset(), Flag::EQUAL.field());
    emit(
        code,
        LDAXP_X | u32::from(high) << A | fields(low, pointer, 0),
    );
    emit(
        code,
        Size::X.of(Alu::SubWithFlags as u32) | fields(ZERO, low, expected_low),
    );
    emit(
        code,
        Size::X.of(CCMP) | if_equal | fields(0, high, expected_high),
    );
    emit(
        code,
        Size::X.of(CSEL) | if_equal | fields(SCRATCH, new_low, low),
    );
    emit(
        code,
        Size::X.of(CSEL) | if_equal | fields(SECOND_SCRATCH, new_high, high),
    );
    emit(
        code,
        STLXP_X | u32::from(SECOND_SCRATCH) << A | fields(SCRATCH, pointer, swapped),
    );
    retry(code, start, swapped);
    set(code, Flag::EQUAL, swapped);
}
