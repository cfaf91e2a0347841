//! RISC-V's LP64D: the hardware floating-point convention, on top of the integer one.

use lindworm_ir::Type;

use crate::c_type::{Leaf, Scalar};
use crate::lowering::{Question, Registers, Role};
use crate::{Part, Passing};

fn fits_float_register(scalar: Scalar) -> bool {
    scalar.is_float() && scalar.size() <= 8
}

/// Passes one float, two, or a float and an integer as such, if the registers are there.
fn flattened(question: &Question<'_>, registers: &mut Registers) -> Option<Passing> {
    let aggregate = question.c_type.as_aggregate()?;
    let leaves = aggregate.leaves.as_deref()?;
    let count = |test: fn(Scalar) -> bool| leaves.iter().filter(|it| test(it.scalar)).count();
    let floats = count(fits_float_register);
    let integers = count(|scalar| scalar.is_int() && scalar.size() <= 8);
    let suits = floats > 0 && floats + integers == leaves.len() && leaves.len() <= 2;
    let part = |leaf: &Leaf| Part {
        ty: leaf.scalar.member_type(question.types),
        offset: leaf.offset,
    };
    (suits && !aggregate.holds_union && registers.take(integers as u32, floats as u32))
        .then(|| question.in_parts(leaves.iter().map(part).collect()))
}

pub(crate) fn classify(question: &Question<'_>, registers: &mut Registers) -> Passing {
    if question.role != Role::Result {
        return classify_in(question, registers);
    }
    let mut for_results = Registers {
        integer: 2,
        float: 2,
    };
    let passing = classify_in(question, &mut for_results);
    if passing.parts.is_empty() {
        registers.take(1, 0);
    }
    passing
}

fn classify_in(question: &Question<'_>, registers: &mut Registers) -> Passing {
    let (scalar, size) = (question.c_type.as_scalar(), question.c_type.size());
    if question.role != Role::Extra {
        if scalar.is_some_and(fits_float_register) && registers.take(0, 1) {
            return question.as_is();
        }
        if let Some(passing) = flattened(question, registers) {
            return passing;
        }
    }
    // Extra arguments skip to an even register, but nothing after them asks what is left.
    let needed = if (9..=16).contains(&size) { 2 } else { 1 };
    registers.integer = registers.integer.saturating_sub(needed);
    match (scalar.filter(|scalar| !scalar.is_vector()), size) {
        (Some(scalar), _) => {
            // Registers hold every 32-bit integer sign-extended.
            let is_signed = scalar.is_signed || scalar.lane == Type::I32;
            let as_held = Scalar {
                is_signed,
                ..scalar
            };
            question.as_is().extended_below(64, as_held)
        }
        (None, ..=8) => question.as_type(Type::I64),
        (None, 17..) => question.indirect(),
        _ if question.c_type.align() == 16 => question.as_type(Type::I128),
        _ => question.as_type(question.types.array(Type::I64, 2)),
    }
}
