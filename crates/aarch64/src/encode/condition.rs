//! A comparison together with what reads its flags.

use lindworm_codegen::{Assembler, CodeLabel, Location};

use super::integer::{bit_field, masked, modified, with_mask};
use super::{emit, fields, late, move_vector};
use crate::form::{Alu, Arm, Comparison, Flag, Size};
use crate::immediate;
use crate::opcodes::*;
use crate::registers::{SCRATCH, VECTOR_SCRATCH, ZERO};

/// Turns `cbz` into `cbnz`, and `tbz` into `tbnz`.
pub const IF_NOT_ZERO: u32 = 1 << 24;
const SETS_FLAGS: u32 = 1 << 29;
/// The flags that `fccmp` sets if it does not compare: only "equal".
const ZERO_FLAG: u32 = 4;

/// Compares the last operands.
fn compare(code: &mut Assembler, comparison: Comparison, operands: &[Location]) {
    let from_end = |position: usize| operands[operands.len() - position].number();
    let one = fields(ZERO, from_end(1), 0);
    let word = match comparison {
        Comparison::Registers(alu, size, modifier) => {
            modified(alu, size, modifier) | fields(ZERO, from_end(2), from_end(1))
        }
        Comparison::Immediate(size, number) => {
            let opcode = if number < 0 {
                ADD_IMMEDIATE
            } else {
                SUB_IMMEDIATE
            };
            let number =
                immediate::arithmetic(number.unsigned_abs().into()).expect("a number that fits");
            size.of(opcode) | SETS_FLAGS | number | one
        }
        Comparison::Mask(size, mask) => with_mask(Alu::AndWithFlags, size) | mask | one,
        Comparison::Bit(bit) => masked(Alu::AndWithFlags, Size::X, 1 << bit) | one,
        Comparison::FloatWithZero { is_double } => {
            precise(FCMP, is_double) | fields(8, from_end(1), 0)
        }
        Comparison::Floats {
            is_double,
            unordered_is_equal,
        } => {
            let both = precise(fields(0, from_end(2), from_end(1)), is_double);
            if unordered_is_equal {
                emit(code, FCMP | both);
                FCCMP | both | Flag::NO_OVERFLOW.field() | ZERO_FLAG
            } else {
                FCMP | both
            }
        }
    };
    emit(code, word);
}

/// `cset`
pub fn set(code: &mut Assembler, flag: Flag, register: u8) {
    emit(
        code,
        CSINC | flag.inverse().field() | fields(register, ZERO, ZERO),
    );
}

pub fn materialize(
    code: &mut Assembler,
    comparison: Comparison,
    flag: Flag,
    operands: &[Location],
) {
    let result = operands[0].number();
    if let (Comparison::Bit(bit), Flag::NOT_EQUAL) = (comparison, flag) {
        return emit(
            code,
            bit_field(UBFM, Size::X, bit, bit) | fields(result, operands[1].number(), 0),
        );
    }
    compare(code, comparison, operands);
    set(code, flag, result);
}

pub fn choose(
    code: &mut Assembler,
    comparison: Comparison,
    flag: Flag,
    arms: [Arm; 2],
    operands: &[Location],
) {
    compare(code, comparison, operands);
    let mut registers = operands[1..].iter();
    let [then, otherwise] = arms.map(|arm| match arm {
        Arm::Register => registers.next().expect("an arm").number(),
        Arm::Literal(_) => ZERO,
    });
    let opcode = match arms[1] {
        Arm::Literal(1) => CSINC,
        Arm::Literal(-1) => CSINV,
        _ => CSEL,
    };
    emit(
        code,
        Size::X.of(opcode) | flag.field() | fields(operands[0].number(), then, otherwise),
    );
}

pub fn choose_float(
    code: &mut Assembler,
    comparison: Comparison,
    flag: Flag,
    is_vector: bool,
    operands: &[Location],
) {
    compare(code, comparison, operands);
    let [result, then, otherwise] = [0, 1, 2].map(|position| operands[position].number());
    if !is_vector {
        return emit(
            code,
            precise(FCSEL, true) | flag.field() | fields(result, then, otherwise),
        );
    }
    emit(
        code,
        CSINV | flag.inverse().field() | fields(SCRATCH, ZERO, ZERO),
    );
    emit(code, neon::DUP_WORD | fields(VECTOR_SCRATCH, SCRATCH, 1));
    emit(code, neon::BSL | fields(VECTOR_SCRATCH, then, otherwise));
    move_vector(code, result, VECTOR_SCRATCH);
}

pub fn branch(code: &mut Assembler, comparison: Comparison, flag: Flag, operands: &[Location]) {
    let (target, operands) = operands.split_last().expect("a target");
    let tested = u32::from(operands[0].number())
        | if flag == Flag::NOT_EQUAL {
            IF_NOT_ZERO
        } else {
            0
        };
    let (word, inversion) = match (comparison, flag) {
        (Comparison::Immediate(size, 0), Flag::EQUAL | Flag::NOT_EQUAL) => {
            (size.of(CBZ) | tested, IF_NOT_ZERO)
        }
        (Comparison::Bit(bit), _) if late::is_short(code) => {
            let bit = u32::from(bit);
            (
                TBZ | bit >> 5 << 31 | (bit & 31) << 19 | tested,
                IF_NOT_ZERO,
            )
        }
        _ => {
            compare(code, comparison, operands);
            return jump_if(code, flag, target.label());
        }
    };
    jump_with(code, word, inversion, target.label());
}

/// `b.cond`
pub fn jump_if(code: &mut Assembler, flag: Flag, target: CodeLabel) {
    jump_with(code, B_IF | u32::from(flag.0), 1, target);
}

/// A conditional jump. If the target may be far, the `inversion` of its word skips a long one.
fn jump_with(code: &mut Assembler, word: u32, inversion: u32, target: CodeLabel) {
    if late::is_near(code) {
        late::jump(code, word, target);
    } else {
        emit(code, word ^ inversion | late::skipping(2));
        late::jump(code, B, target);
    }
}
