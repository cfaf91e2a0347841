//! Instructions that wait for a number until the function is complete.
//!
//! Each has a short reach. In a function that may be longer than that, a longer sequence stands in.

use lindworm_codegen::{Assembler, CodeLabel, Late};

use super::{emit, fields, integer};
use crate::form::Size;
use crate::opcodes::*;
use crate::registers::SECOND_SCRATCH;

/// Whether `tbz` reaches all of the function.
pub fn is_short(code: &Assembler) -> bool {
    code.expected_bytes < 1 << 15
}

/// Whether `b.cond`, `cbz`, `adr` and the load of a literal do.
pub fn is_near(code: &Assembler) -> bool {
    code.expected_bytes < 1 << 20
}

/// An instruction that holds its distance to a late offset plus `addend`.
#[inline]
pub fn relative(code: &mut Assembler, word: u32, late: Late, addend: i32) {
    code.late_instruction(late, addend - code.offset() as i32);
    emit(code, word);
}

#[inline]
pub fn jump(code: &mut Assembler, word: u32, to: CodeLabel) {
    relative(code, word, Late::Label(to), 0);
}

/// The field of a conditional branch that goes this many instructions on.
pub fn skipping(instructions: i32) -> u32 {
    (instructions as u32 & 0x7ffff) << 5
}

/// Puts a late number in the low half of the second scratch register.
pub fn number(code: &mut Assembler, late: Late, addend: i32) {
    code.late_instruction(late, addend);
    emit(code, MOVZ | fields(SECOND_SCRATCH, 0, 0));
    emit(code, MOVK | 1 << 21 | fields(SECOND_SCRATCH, 0, 0));
}

pub fn pool_address(code: &mut Assembler, register: u8, offset: i32) {
    let address = ADR | fields(register, 0, 0);
    if is_near(code) {
        return relative(code, address, Late::Pool, offset);
    }
    let here = code.offset() as i32;
    emit(code, address);
    number(code, Late::Pool, offset - here);
    integer::add_second_scratch(code, Size::X, register, register);
}

pub fn complete(bytes: &mut [u8], number: i32) -> bool {
    let (words, _) = bytes.as_chunks_mut::<4>();
    let word = u32::from_le_bytes(words[0]);
    let mut fill = |index: usize, field: u32| {
        words[index] = (u32::from_le_bytes(words[index]) | field).to_le_bytes()
    };
    let (bits, place) = match word {
        _ if word & 0xfc00_0000 == B => (26, 0),
        _ if word & 0x7e00_0000 == TBZ => (14, 5),
        _ if word & 0xff80_0000 == MOVZ => {
            fill(0, (number as u32 & 0xffff) << 5);
            fill(1, number as u32 >> 16 << 5);
            return true;
        }
        _ => (19, 5),
    };
    // Of all these, only `adr` has a field for the low two bits, and only it may need one.
    fill(
        0,
        ((number >> 2) as u32 & ((1 << bits) - 1)) << place | (number as u32 & 3) << 29,
    );
    matches!(number >> (bits + 1), 0 | -1)
}
