//! Which x86-64 instructions do each operation, and what they ask of their operands.

mod compare;
mod condition;
mod control;
mod environment;
mod extreme;
mod float;
mod integer;
mod intrinsic;
mod lanewise;
mod memory;
mod multiply;
mod packed;
mod shift;
mod shuffle;
mod variadic;
mod vector;
mod vendor;

use lindworm_codegen::{Class, Term, Virtual};
use lindworm_target::x86::Extensions;

use crate::X86;
use crate::form::{Form, Immediate};
use crate::table::{Needs, Op};

type Emitter<'a> = lindworm_codegen::Emitter<'a, X86>;

/// Whether instructions of an extension may be used. The `-O0` tier keeps to SSE2.
#[inline]
fn has(emitter: &Emitter, extensions: Extensions) -> bool {
    emitter.optimizes && emitter.features.has(extensions)
}

/// Whether an instruction may be used where the input does not name it.
fn can_use(emitter: &Emitter, op: Op) -> bool {
    match op.row().needs {
        Needs::Nothing => true,
        Needs::Extension(extensions) => has(emitter, extensions),
        Needs::Naming => false,
    }
}

/// The value of a word, if an instruction can hold it.
#[inline]
fn immediate(emitter: &Emitter, word: Term) -> Option<i32> {
    i32::try_from(emitter.immediate(word)?).ok()
}

/// `op lhs, rhs`, which overwrites a copy of its left operand.
#[inline]
fn two_address(emitter: &mut Emitter, op: Op, [lhs, rhs]: [Virtual; 2]) -> Virtual {
    emitter.update(
        Form::Registers(op, Immediate::NONE),
        &[lhs.read(), rhs.read()],
    )
}

/// `op result, source`, which only writes its result.
#[inline]
fn from_source(emitter: &mut Emitter, class: Class, op: Op, source: Virtual) -> Virtual {
    emitter.compute(
        class,
        Form::Registers(op, Immediate::NONE),
        &[source.read()],
    )
}
