//! From forms to bytes.

mod atomic;
mod condition;
mod frame;
mod integer;
mod late;
mod memory;
#[cfg(test)]
mod tests;

use lindworm_code::{InstructionField, Referent};
use lindworm_codegen::{Assembler, Class, Encode, Location, Tracking};

pub use integer::bit_field;

use crate::AArch64;
use crate::form::*;
use crate::opcodes::*;
use crate::registers::STACK_POINTER;
use crate::registers::{LINK, VECTOR_SCRATCH, ZERO};

#[inline]
fn emit(code: &mut Assembler, word: u32) {
    code.bytes(&word.to_le_bytes());
}

/// The fields of a destination and two sources.
#[inline]
fn fields(destination: u8, first: u8, second: u8) -> u32 {
    u32::from(destination) << D | u32::from(first) << N | u32::from(second) << M
}

fn move_word(code: &mut Assembler, to: u8, from: u8) {
    emit(code, Size::X.of(Alu::Or as u32) | fields(to, ZERO, from));
}

fn move_vector(code: &mut Assembler, to: u8, from: u8) {
    if to != from {
        emit(code, neon::ORR | fields(to, from, from));
    }
}

impl Encode for AArch64 {
    type Form = Form;

    /// `udf`
    const PADDING: u8 = 0;
    const FUNCTION_ALIGN: u32 = 4;
    const LANDING: Form = Form::Fixed(BTI_JUMPS);
    const TRACKS_TABLES: bool = true;
    const NO_OPERATION: &[u8] = &NOP.to_le_bytes();

    const CALL_BYTES: u16 = 4;

    fn start_function(code: &mut Assembler) {
        frame::prologue(code);
    }

    fn finish_function(code: &mut Assembler) {
        frame::complete_prologue(code);
    }

    #[inline]
    fn encode(code: &mut Assembler, form: &Form, operands: &[Location]) {
        let number = |position: usize| operands[position].number();
        let unary = || fields(number(0), number(1), 0);
        let binary = || fields(number(0), number(1), number(2));
        let word = match *form {
            Form::Load(access, at) => {
                return memory::transfer(code, true, access, number(0), at, operands);
            }
            Form::Store(access, at) => {
                return memory::transfer(code, false, access, number(0), at, operands);
            }
            Form::StoreZero(access, at) => {
                return memory::transfer(code, false, access, ZERO, at, operands);
            }
            Form::Integer(bits) => return integer::load(code, number(0), bits),
            Form::AddImmediate(size, addend) => {
                return integer::add(code, size, number(0), number(1), addend);
            }
            Form::Pure(Word(bits, places)) | Form::Effect(Word(bits, places)) => {
                let field = |(operand, place): (&Location, u8)| {
                    (u64::from(operand.number()) << place) as u32
                };
                operands
                    .iter()
                    .zip(places)
                    .map(field)
                    .fold(bits, |word, field| word | field)
            }
            Form::Fixed(word) => word,
            Form::Literal(word) => word | fields(number(0), 0, 0),
            Form::Binary(alu, size, modifier) => integer::modified(alu, size, modifier) | binary(),
            Form::Logical(alu, size, mask) => integer::masked(alu, size, mask) | unary(),
            Form::Not(size) => size.of(Alu::OrNot as u32) | fields(number(0), ZERO, number(1)),
            Form::Shift(shift, size, amount) => {
                integer::shifted(shift, size, amount, number(1)) | unary()
            }
            Form::Extend(extension, amount) => integer::extended(extension, amount) | unary(),
            Form::Multiply(size) => size.of(MADD) | u32::from(ZERO) << A | binary(),
            Form::JumpToAddress => BR | fields(0, number(0), 0),
            Form::Trap => BRK | 1 << 5,
            Form::Nothing => return,
            Form::Fragment(index) => {
                return memory::relocated(
                    code,
                    Referent::Fragment(index),
                    0,
                    [(InstructionField::Jump, B)],
                );
            }
            _ => return encode_sequence(code, form, operands),
        };
        emit(code, word);
    }

    fn complete(instruction: &mut [u8], number: i32) -> bool {
        late::complete(instruction, number)
    }

    fn encode_move(code: &mut Assembler, class: Class, to: Location, from: Location) {
        let access = Access {
            log: class.bytes().ilog2() as u8,
            is_vector: class != Class::Int,
            signed: false,
            may_pair: true,
        };
        match (to, from) {
            (Location::Register(_), Location::Register(_)) if access.is_vector => {
                move_vector(code, to.number(), from.number())
            }
            (Location::Register(_), Location::Register(_)) => {
                move_word(code, to.number(), from.number())
            }
            (Location::Register(_), _) => {
                memory::slot(code, true, access, to.number(), from.slot())
            }
            (_, Location::Register(_)) => {
                memory::slot(code, false, access, from.number(), to.slot())
            }
            _ => {
                let access = Access {
                    is_vector: true,
                    ..access
                };
                memory::slot(code, true, access, VECTOR_SCRATCH, from.slot());
                memory::slot(code, false, access, VECTOR_SCRATCH, to.slot());
            }
        }
    }
}

/// Encodes the forms that may take several instructions.
fn encode_sequence(code: &mut Assembler, form: &Form, operands: &[Location]) {
    let number = |position: usize| operands[position].number();
    // Adds or subtracts the two pairs of operands from `first` on, into the first two.
    let pair = |code: &mut Assembler, alu: Alu, [add, subtract]: [u32; 2], first: usize| {
        let high = if alu == Alu::AddWithFlags {
            add
        } else {
            subtract
        };
        for (half, word) in [alu as u32, high].into_iter().enumerate() {
            let registers = fields(number(half), number(first + half), number(first + 2 + half));
            emit(code, Size::X.of(word) | registers);
        }
    };
    match *form {
        Form::Reclass => move_vector(code, number(0), number(1)),
        Form::Checked(alu, size, flag) => {
            emit(
                code,
                size.of(alu as u32) | fields(number(0), number(2), number(3)),
            );
            condition::set(code, flag, number(1));
        }
        Form::Carrying(alu) => pair(code, alu, [ADC, SBC], 2),
        Form::CheckedPair(alu, flag) => {
            pair(code, alu, [ADCS, SBCS], 3);
            condition::set(code, flag, number(2));
        }
        Form::Set(comparison, flag) => condition::materialize(code, comparison, flag, operands),
        Form::Choose(comparison, flag, arms) => {
            condition::choose(code, comparison, flag, arms, operands)
        }
        Form::ChooseFloat {
            comparison,
            flag,
            is_vector,
        } => condition::choose_float(code, comparison, flag, is_vector, operands),
        Form::Branch(comparison, flag) => condition::branch(code, comparison, flag, operands),
        Form::BranchAfter(alu, size, flag) => {
            emit(
                code,
                size.of(alu as u32) | fields(number(0), number(1), number(2)),
            );
            condition::jump_if(code, flag, operands[3].label());
        }
        Form::BranchAfterPair(alu, flag) => {
            pair(code, alu, [ADCS, SBCS], 2);
            condition::jump_if(code, flag, operands[6].label());
        }
        Form::Jump => late::jump(code, B, operands[0].label()),
        Form::JumpThroughTable => memory::jump_through_table(code, number(0), &operands[1..]),
        Form::CallWithoutFrame(callee) => frame::call_without_frame(code, callee, operands),
        Form::Patchable {
            bytes,
            calls,
            safepoint,
        } => {
            code.safepoint(safepoint);
            frame::patchable(code, bytes, calls, operands);
        }
        Form::Call {
            callee,
            tail,
            popped,
            safepoint,
            tracking,
        } => {
            frame::call(code, callee, tail.then_some(popped), operands);
            code.safepoint(safepoint);
            if tracking == Tracking::ReturnsByJump {
                emit(code, BTI_JUMPS);
            }
            if safepoint.is_some() {
                emit(code, AFTER_SAFEPOINT);
            }
            if popped > 0 && !tail {
                integer::add(
                    code,
                    Size::X,
                    STACK_POINTER,
                    STACK_POINTER,
                    -i32::from(popped),
                );
            }
        }
        Form::StripSignature => {
            move_word(code, LINK, number(1));
            emit(code, XPACLRI);
            move_word(code, number(0), LINK);
        }
        Form::Return => frame::epilogue(code, code.frame.popped, |code| emit(code, RET)),
        Form::Address(at) => memory::address(code, number(0), at),
        Form::Symbol(referent) => memory::symbol(code, number(0), referent),
        Form::ThreadLocal(variable, access) => {
            memory::thread_local(code, number(0), variable, access)
        }
        Form::GrowStack => frame::grow_stack(code, number(0), number(1)),
        Form::AtomicUpdate { log, operation } => {
            atomic::update(code, log, operation, std::array::from_fn(number))
        }
        Form::CompareExchange { log } => {
            atomic::compare_exchange(code, log, std::array::from_fn(number))
        }
        Form::CompareExchangePair => {
            atomic::compare_exchange_pair(code, std::array::from_fn(number))
        }
        _ => unreachable!("the caller encodes {form:?}"),
    }
}
