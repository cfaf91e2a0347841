//! Which AArch64 instructions do each operation, and what they ask of their operands.

mod condition;
mod control;
mod float;
mod integer;
mod intrinsic;
mod lanewise;
mod lse;
mod memory;
mod shuffle;
mod system;
mod variadic;
mod vector;
mod vendor;

use lindworm_codegen::{Class, Virtual};

use crate::AArch64;
use crate::form::{D, Form, M, N, NOWHERE, Word};

type Emitter<'a> = lindworm_codegen::Emitter<'a, AArch64>;

/// One instruction, with its sources in the order in which assembly has them.
#[inline]
fn compute<const COUNT: usize>(
    emitter: &mut Emitter,
    class: Class,
    opcode: u32,
    sources: [Virtual; COUNT],
) -> Virtual {
    emitter.compute(
        class,
        Form::Pure(Word::new(opcode)),
        &sources.map(Virtual::read),
    )
}

/// One instruction that gives a vector.
fn packed<const COUNT: usize>(
    emitter: &mut Emitter,
    opcode: u32,
    sources: [Virtual; COUNT],
) -> Virtual {
    compute(emitter, Class::Vector, opcode, sources)
}

/// One instruction that also reads its destination, which starts as the first source.
fn update<const COUNT: usize>(
    emitter: &mut Emitter,
    opcode: u32,
    sources: [Virtual; COUNT],
) -> Virtual {
    emitter.update(
        Form::Pure(Word(opcode, [D, NOWHERE, N, M])),
        &sources.map(Virtual::read),
    )
}
