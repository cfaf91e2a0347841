//! Rules for branches and switches.

use lindworm_analysis::integers::Width;
use lindworm_ir::{Opcode, Value};

use super::{Combiner, Reach};
use crate::support::pattern::{Op, Patterns};
use crate::support::specialize::taken_successor;
use crate::support::weights::swap_destinations;

rules! {
    &mut Combiner;
    branch {
        condition_is_constant;
        condition_is_inverted;
        switches_before_extension;
        cases_absorb_offset;
    }
}

/// A branch on a constant goes one way. On `undef` or poison it has no meaning, so any way will do.
fn condition_is_constant(cx: &mut Combiner, op: &Op) -> Option<Value> {
    op.lhs.as_constant().filter(|_| cx.reach == Reach::Prune)?;
    let any = || {
        cx.destinations(cx.inst)
            .next()
            .filter(|_| cx.module.is_undefined(op.lhs))
    };
    let target = taken_successor(cx.module, cx, cx.inst, op.lhs).or_else(any)?;
    cx.editor.branch_only_to(cx.block_of(cx.inst), target);
    cx.changed()
}

/// `br !a, x, y` => `br a, y, x`
fn condition_is_inverted(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let condition = cx.as_not(op.lhs).filter(|_| op.opcode == Opcode::CondBr)?;
    swap_destinations(cx.editor, cx.inst);
    cx.change_operand(0, condition)
}

/// Gives a switch another condition, and each case the number that `case` gives for its own.
fn renumber(
    cx: &mut Combiner,
    condition: Value,
    case: impl Fn(u64) -> Option<u64>,
) -> Option<Value> {
    let ty = cx.value_type(condition);
    let cases = cx
        .cases(cx.inst)
        .map(|it| Some(cx.int(ty, case(cx.literal(it.0)?)?)));
    for (index, number) in cases.collect::<Option<Vec<_>>>()?.into_iter().enumerate() {
        cx.editor.set_operand(cx.inst, 2 + 2 * index, number);
    }
    cx.change_operand(0, condition)
}

/// `switch (zext x)` => `switch x`, where every case fits
fn switches_before_extension(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let x = cx
        .as_cast(op.lhs, Opcode::ZExt)
        .filter(|_| op.opcode == Opcode::Switch)?;
    let width = cx.width(x).filter(|&it| it >= Width(8) || it == Width(1))?;
    renumber(cx, x, |number| (number <= width.mask()).then_some(number))
}

/// `switch (x + C)` => `switch x`, with `C` taken from each case
fn cases_absorb_offset(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, offset, _) = cx
        .as_binary_with(op.lhs, Opcode::Add)
        .filter(|_| op.opcode == Opcode::Switch)?;
    renumber(cx, x, |number| Some(number.wrapping_sub(offset)))
}
