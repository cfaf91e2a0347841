//! Variadic functions: the register save area and `va_list` (System V ABI, section 3.5.7).

use lindworm_codegen::{Abi, Address, Register, Term, Variadic, Virtual};
use lindworm_ir::Type;

use super::Emitter;
use crate::X86;
use crate::convention::{INTEGER_ARGUMENTS, VECTOR_ARGUMENTS};
use crate::registers::RAX;

/// The fields of a `va_list`.
const INTEGER_OFFSET: u32 = 0;
const VECTOR_OFFSET: u32 = 4;
const STACK_AREA: u32 = 8;
const SAVE_AREA: u32 = 16;

/// Where the two kinds of register end in the save area.
const INTEGERS_END: u32 = 8 * INTEGER_ARGUMENTS.len() as u32;
const VECTORS_END: u32 = INTEGERS_END + 16 * VECTOR_ARGUMENTS as u32;

pub fn save(emitter: &mut Emitter, registers: &[(Register, Virtual)]) -> i32 {
    let area = emitter.reserve_slot(VECTORS_END.into(), 16);
    let start = emitter.slot_pointer(area, 16);
    let start = emitter.address(start);
    for &(register, part) in registers.iter().filter(|&&(register, _)| register != RAX) {
        let (ty, offset) = match INTEGER_ARGUMENTS
            .iter()
            .position(|&other| other == register)
        {
            Some(position) => (Type::I64, 8 * position as u32),
            None => (
                Type::FP128,
                INTEGERS_END + 16 * u32::from(register.number()),
            ),
        };
        emitter.store(Term::new(ty, part), start.plus(offset));
    }
    area
}

pub fn start(emitter: &mut Emitter, list: Address, variadic: Variadic) {
    let named = variadic.named;
    let stack_area = Address::incoming(X86::INCOMING_OFFSET).plus(named.stack_bytes);
    let vector_offset = i64::from(INTEGERS_END) + 16 * i64::from(named.vectors);
    for (field, value) in [
        (
            INTEGER_OFFSET,
            emitter.int(Type::I32, 8 * i64::from(named.integers)),
        ),
        (VECTOR_OFFSET, emitter.int(Type::I32, vector_offset)),
        (STACK_AREA, emitter.pointer(stack_area)),
        (SAVE_AREA, emitter.slot_pointer(variadic.save_area, 16)),
    ] {
        emitter.store(value, list.plus(field));
    }
}

/// A `va_arg` of a type that takes one register or one stack word.
pub fn next(emitter: &mut Emitter, list: Address, ty: Type) -> Term {
    let (field, end, step) = match ty {
        Type::FLOAT | Type::DOUBLE => (VECTOR_OFFSET, VECTORS_END, 16),
        _ => (INTEGER_OFFSET, INTEGERS_END, 8),
    };

    let fields = [field, SAVE_AREA, STACK_AREA].map(|field| list.plus(field));
    emitter.next_saved_argument(ty, fields, end.into(), step)
}
