//! The sequences that compare and then use the flags.

use lindworm_codegen::{Assembler, Class, CodeLabel, Encode, Location};

use super::bytes::{Place, alone, binary, grouped, jump, unary};
use crate::X86;
use crate::form::{Comparison, Flag, Form, Outcome};
use crate::registers::SCRATCH;
use crate::table::*;

#[inline]
fn compare(code: &mut Assembler, comparison: Comparison, operands: &[Location]) {
    let (last, frame) = (|| operands[operands.len() - 1], code.frame.anchor);
    match comparison {
        Comparison::Registers(op) => binary(code, op, operands[0].number(), last()),
        Comparison::Immediate(op, immediate) => grouped(code, (op, immediate), operands[0]),
        Comparison::Memory(op, memory) => binary(
            code,
            op,
            operands[0].number(),
            Place::memory(memory, operands, frame),
        ),
        Comparison::MemoryImmediate(op, memory, immediate) => grouped(
            code,
            (op, immediate),
            Place::memory(memory, operands, frame),
        ),
        Comparison::X87 => {
            unary(code, FLD_EXTENDED, last());
            unary(code, FLD_EXTENDED, operands[0]);
            alone(code, FUCOMIP);
            alone(code, FSTP_TOP);
        }
    }
}

/// `setcc`, which writes only the low byte.
pub fn set(code: &mut Assembler, flag: Flag, register: impl Into<Place>) {
    unary(code, SETO.when(flag), register);
}

/// `cmovcc`
pub fn move_if(code: &mut Assembler, flag: Flag, to: Location, from: impl Into<Place>) {
    binary(code, CMOVO.when(flag), to.number(), from);
}

fn jump_if(code: &mut Assembler, outcome: Outcome, to: CodeLabel) {
    match outcome {
        Outcome::Flag(flag) => jump(code, Some(flag), to),
        Outcome::UnorderedUnequal => {
            jump(code, Some(Flag::NOT_EQUAL), to);
            jump(code, Some(Flag::PARITY), to);
        }
        Outcome::OrderedEqual => {
            let past = code.new_label();
            jump(code, Some(Flag::PARITY), past);
            jump(code, Some(Flag::EQUAL), to);
            code.bind(past);
        }
    }
}

pub fn materialize(
    code: &mut Assembler,
    comparison: Comparison,
    outcome: Outcome,
    operands: &[Location],
) {
    let result = operands[0];
    // Clearing the register first keeps `setcc` from waiting for what it held.
    if let Outcome::Flag(flag) = outcome
        && !operands[1..].contains(&result)
    {
        binary(code, Alu::Xor.op(Size::Double), result.number(), result);
        compare(code, comparison, &operands[1..]);
        return set(code, flag, result);
    }
    compare(code, comparison, &operands[1..]);
    set_outcome(code, outcome, result);
}

fn set_outcome(code: &mut Assembler, outcome: Outcome, result: Location) {
    let (flag, parity) = match outcome {
        Outcome::Flag(flag) => (flag, None),
        Outcome::OrderedEqual => (Flag::EQUAL, Some((Flag::NO_PARITY, Alu::And))),
        Outcome::UnorderedUnequal => (Flag::NOT_EQUAL, Some((Flag::PARITY, Alu::Or))),
    };
    set(code, flag, result);
    if let Some((flag, combine)) = parity {
        set(code, flag, SCRATCH);
        binary(code, combine.op(Size::Byte), result.number(), SCRATCH);
    }
    binary(code, MOVZX_BYTE, result.number(), result);
}

pub fn choose(
    code: &mut Assembler,
    comparison: Comparison,
    outcome: Outcome,
    operands: &[Location],
) {
    compare(code, comparison, &operands[3..]);
    move_on_outcome(code, outcome, operands[0], operands[2]);
}

fn move_on_outcome(code: &mut Assembler, outcome: Outcome, result: Location, chosen: Location) {
    let class = match result {
        Location::Register(register) => register.whole_class(),
        _ => Class::Memory,
    };
    if let (Class::Int, Outcome::Flag(flag)) = (class, outcome) {
        return move_if(code, flag, result, chosen);
    }
    let past = code.new_label();
    jump_if(code, outcome.inverse(), past);
    X86::encode_move(code, class, result, chosen);
    code.bind(past);
}

pub fn branch(
    code: &mut Assembler,
    comparison: Comparison,
    outcome: Outcome,
    operands: &[Location],
) {
    let (target, compared) = operands.split_last().expect("a target");
    compare(code, comparison, compared);
    jump_if(code, outcome, target.label());
}

/// One of those three, when the flags already hold its comparison.
pub fn on_flags(code: &mut Assembler, form: &Form, operands: &[Location]) {
    match *form {
        Form::Set(_, outcome) => set_outcome(code, outcome, operands[0]),
        Form::Choose(_, outcome) => move_on_outcome(code, outcome, operands[0], operands[2]),
        Form::Branch(_, outcome) => jump_if(code, outcome, operands[operands.len() - 1].label()),
        _ => unreachable!("{form:?} compares nothing"),
    }
}
