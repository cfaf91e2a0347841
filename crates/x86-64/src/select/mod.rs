//! Which x86-64 instructions do each operation, and what they ask of their operands.

mod condition;
mod control;
mod float;
mod integer;
mod intrinsic;
mod lanewise;
mod memory;
mod packed;
mod shuffle;
mod variadic;
mod vector;
mod vendor;

use lindworm_codegen::{Class, Term, Virtual};
use lindworm_target::x86::Extensions;

use crate::X86;
use crate::form::{Form, Immediate};
use crate::table::{Needs, Op};

type Selector<'a> = lindworm_codegen::Selector<'a, X86>;

/// Whether instructions of an extension may be used. The `-O0` tier keeps to SSE2.
#[inline]
fn has(selector: &Selector, extensions: Extensions) -> bool {
    selector.optimizes && selector.features.has(extensions)
}

/// Whether an instruction may be used where the input does not name it.
fn can_use(selector: &Selector, op: Op) -> bool {
    match op.row().needs {
        Needs::Nothing => true,
        Needs::Extension(extensions) => has(selector, extensions),
        Needs::Naming => false,
    }
}

/// The value of a word, if an instruction can hold it.
#[inline]
fn immediate(selector: &Selector, word: Term) -> Option<i32> {
    i32::try_from(selector.immediate(word)?).ok()
}

/// `op lhs, rhs`, which overwrites a copy of its left operand.
#[inline]
fn two_address(selector: &mut Selector, op: Op, [lhs, rhs]: [Virtual; 2]) -> Virtual {
    selector.update(
        Form::Registers(op, Immediate::NONE),
        &[lhs.read(), rhs.read()],
    )
}

/// `op result, source`, which only writes its result.
#[inline]
fn from_source(selector: &mut Selector, class: Class, op: Op, source: Virtual) -> Virtual {
    selector.compute(
        class,
        Form::Registers(op, Immediate::NONE),
        &[source.read()],
    )
}
