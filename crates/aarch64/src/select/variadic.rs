//! Variadic functions: the register save area and `va_list` (AAPCS64, appendix "Variable argument
//! lists").

use lindworm_codegen::{Abi, Address, Class, Register, Term, Variadic, Virtual};
use lindworm_ir::Type;

use super::Emitter;
use crate::AArch64;
use crate::convention::ARGUMENTS;

/// The fields of a `va_list`. An offset is negative while registers are left.
const STACK_AREA: u32 = 0;
const INTEGER_TOP: u32 = 8;
const VECTOR_TOP: u32 = 16;
const INTEGER_OFFSET: u32 = 24;
const VECTOR_OFFSET: u32 = 28;

/// Where the two kinds of register end in the save area.
const INTEGERS_END: u32 = 8 * ARGUMENTS as u32;
const VECTORS_END: u32 = INTEGERS_END + 16 * ARGUMENTS as u32;

pub fn save(emitter: &mut Emitter, registers: &[(Register, Virtual)]) -> i32 {
    let area = emitter.code.frame.allocate(VECTORS_END.into(), 16);
    for &(register, part) in registers
        .iter()
        .filter(|(register, _)| register.number() < ARGUMENTS)
    {
        let (ty, offset) = match (register.whole_class(), u32::from(register.number())) {
            (Class::Int, number) => (Type::I64, 8 * number),
            (_, number) => (Type::FP128, INTEGERS_END + 16 * number),
        };
        emitter.store(Term::new(ty, part), Address::frame(area).plus(offset));
    }
    area
}

pub fn start(emitter: &mut Emitter, list: Address, variadic: Variadic) {
    let (named, area) = (variadic.named, Address::frame(variadic.save_area));
    let stack_area = Address::incoming(AArch64::INCOMING_OFFSET).plus(named.stack_bytes);
    let left = |taken: u8| i64::from(ARGUMENTS - taken);
    for (field, value) in [
        (STACK_AREA, emitter.pointer(stack_area)),
        (INTEGER_TOP, emitter.pointer(area.plus(INTEGERS_END))),
        (VECTOR_TOP, emitter.pointer(area.plus(VECTORS_END))),
        (
            INTEGER_OFFSET,
            emitter.int(Type::I32, -8 * left(named.integers)),
        ),
        (
            VECTOR_OFFSET,
            emitter.int(Type::I32, -16 * left(named.vectors)),
        ),
    ] {
        emitter.store(value, list.plus(field));
    }
}

/// A `va_arg` of a type that takes one register or one stack word.
pub fn next(emitter: &mut Emitter, list: Address, ty: Type) -> Term {
    let (field, top, step) = match ty {
        Type::FLOAT | Type::DOUBLE => (VECTOR_OFFSET, VECTOR_TOP, 16),
        _ => (INTEGER_OFFSET, INTEGER_TOP, 8),
    };

    let fields = [field, top, STACK_AREA].map(|field| list.plus(field));
    emitter.next_saved_argument(ty, fields, 0, step)
}
