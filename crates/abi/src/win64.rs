//! Windows on x86-64. Every value takes one position, so only its size matters.

use lindworm_ir::Type;

use crate::lowering::{Question, Role};
use crate::{Abi, Passing};

pub(crate) fn classify(question: &Question<'_>, abi: Abi) -> Passing {
    match (question.c_type.as_scalar(), question.c_type.size()) {
        (Some(scalar), _) if scalar.lane == Type::I1 => question.as_is().extended_below(32, scalar),
        // `va_arg` reads it in place, although clang's own calls pass its address.
        (Some(scalar), ..=8) if scalar.is_vector() && question.role == Role::Extra => {
            question.as_integer()
        }
        (Some(scalar), size) if size <= 8 || scalar.is_vector() => question.as_is(),
        (Some(scalar), _) if question.role == Role::Result && scalar.lane != Type::X86_FP80 => {
            question.as_type(question.types.vector(Type::I64, 2))
        }
        // Microsoft's C gives an empty struct four bytes.
        (None, 0) if abi == Abi::Win64 => question.as_type(Type::I32),
        (None, 1 | 2 | 4 | 8) => question.as_integer(),
        _ => question.indirect(),
    }
}
