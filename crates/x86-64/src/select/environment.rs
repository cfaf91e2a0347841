//! The floating-point environment: the x87 unit's, and SSE's control register after it.

use lindworm_codegen::{Address, Term};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::memory::access;
use crate::form::{Form, Immediate};
use crate::select::Emitter;
use crate::table::*;

/// Where SSE's control register lies in a `fenv_t`.
const SSE_CONTROL: u32 = 28;

pub fn select(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Term> {
    let (room, whole) = (emitter.scratch(32), Type::int(256));
    match (intrinsic, arguments) {
        (Intrinsic::GetRounding, _) => return Some(rounding_mode(emitter, room)),
        (Intrinsic::SetRounding, &[mode]) => set_rounding_mode(emitter, mode, room),
        (Intrinsic::GetFpEnv, _) if ty == whole => {
            on_memory(emitter, FNSTENV, room);
            // Storing it has masked every exception.
            on_memory(emitter, FLDENV, room);
            on_memory(emitter, STMXCSR, room.plus(SSE_CONTROL));
            return Some(emitter.load(ty, room));
        }
        (Intrinsic::SetFpEnv, &[state]) if state.ty == whole => {
            emitter.store(state, room);
            install(emitter, room);
        }
        (Intrinsic::ResetFpEnv, _) => {
            // The control word, the tags of an empty stack, and SSE's control register.
            for (offset, word) in [(0_u32, 0x37f), (8, 0xffff), (16, 0), (24, 0x1f80 << 32)] {
                emitter.store(emitter.int(Type::I64, word), room.plus(offset));
            }
            install(emitter, room);
        }
        _ => return None,
    }
    Some(Term::VOID)
}

fn on_memory(emitter: &mut Emitter, op: Op, address: Address) {
    access(
        emitter,
        |memory| Form::OnMemory(op, memory, Immediate::NONE),
        &[],
        [],
        address,
    );
}

fn install(emitter: &mut Emitter, room: Address) {
    on_memory(emitter, FLDENV, room);
    on_memory(emitter, LDMXCSR, room.plus(SSE_CONTROL));
}

/// One of four numbers of two bits, by its position in a table.
fn look_up(emitter: &mut Emitter, table: i64, index: Term) -> Term {
    let index = emitter.binary_with(Opcode::And, index, 3);
    let position = emitter.binary_with(Opcode::Shl, index, 1);
    let entry = emitter.binary(Opcode::LShr, emitter.int(Type::I32, table), position);
    emitter.binary_with(Opcode::And, entry, 3)
}

/// C's `FLT_ROUNDS`, from the two bits of the x87 control word.
fn rounding_mode(emitter: &mut Emitter, room: Address) -> Term {
    on_memory(emitter, FNSTCW, room);
    let control = emitter.load(Type::I16, room).retyped(Type::I32);
    let field = emitter.binary_with(Opcode::LShr, control, 10);
    // Nearest is 1, down 3, up 2, toward zero 0.
    look_up(emitter, 0b00_10_11_01, field)
}

fn set_rounding_mode(emitter: &mut Emitter, mode: Term, room: Address) {
    let field = look_up(emitter, 0b01_10_00_11, mode);
    for (store, load, position) in [(FNSTCW, FLDCW, 10), (STMXCSR, LDMXCSR, 13)] {
        on_memory(emitter, store, room);
        let old = emitter.load(Type::I32, room);
        let others = emitter.binary_with(Opcode::And, old, !(3 << position));
        let field = emitter.binary_with(Opcode::Shl, field, position);
        let new = emitter.binary(Opcode::Or, others, field);
        emitter.store(new, room);
        on_memory(emitter, load, room);
    }
}
