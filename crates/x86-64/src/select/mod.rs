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

use crate::X86;
use crate::form::{Form, Immediate, Op, Traits};

type Selector<'a> = lindworm_codegen::Selector<'a, X86>;

/// The value of a word, if an instruction can hold it.
#[inline]
fn immediate(selector: &Selector, word: Term) -> Option<i32> {
    i32::try_from(selector.immediate(word)?).ok()
}

/// `op lhs, rhs`, which overwrites a copy of its left operand.
#[inline]
fn two_address(selector: &mut Selector, op: Op, [lhs, rhs]: [Virtual; 2]) -> Virtual {
    let op = if op.has(Traits::VECTOR) {
        op.with(Traits::MERGES)
    } else {
        op
    };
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
