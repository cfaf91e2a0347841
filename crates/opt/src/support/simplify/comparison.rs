//! Comparisons whose outcome is known, and selects that have no choice.

use lindworm_analysis::address::{extent, is_non_null, strip_offsets};
use lindworm_analysis::conditions::Comparison;
use lindworm_ir::IntPredicate::*;
use lindworm_ir::edit::Editor;
use lindworm_ir::fold::compare_integers;
use lindworm_ir::{Constant, ConstantKind, Opcode, Value};

use super::is_never_poison;
use crate::support::pattern::{NSW, NUW, Op, Patterns};

rules! {
    &Editor;
    compare {
        compared_with_itself "icmp x x";
        boolean_is_its_test "ne a 0" "eq a 1";
        ranges_decide "icmp x C" "icmp (zext.4 n) C" "icmp (sext.4 n) C" "icmp (add (zext.4 n) C) D" "icmp (urem x C) D"
            "icmp (ashr x C) D" "icmp (select a C D) E" "icmp (umin x C) D" "icmp (smax x C) D" "icmp (umax x C) D"
            "icmp (smin x C) D" "icmp (mul (sext.4 n) C) D" "icmp (sub C (and x D)) E" "icmp (or x C) D" "icmp (add x C) D"
            "icmp C (lshr x D)" "icmp (zext.4 n) (or x C)";
        bits_differ "icmp (shl x C) D" "icmp (and x C) D";
        step_does_not_wrap "icmp (add x C) x";
        pointer_is_not_null;
        offsets_decide;
    }
    select {
        condition_is_known "select 1 x y" "select 0 x y" "select undef x y" "select poison x y";
        arms_agree "select a x x" "select a x poison" "select a undef C";
        arms_are_the_condition "select a 1 (trunc.1 0)" "select a a 0" "select a 1 a";
        arms_are_compared "select (icmp x y) x y" "select (icmp x C) C x";
        first_decides_second "select (icmp x C) (icmp x D) 0" "select (icmp x y) 1 (icmp x y)";
    }
}

fn outcome(cx: &Editor, op: &Op, holds: bool) -> Option<Value> {
    Some(cx.int(op.ty, holds.into()))
}

/// `x == x` => `true`, and so on
fn compared_with_itself(cx: &Editor, op: &Op) -> Option<Value> {
    (op.lhs == op.rhs).then(|| outcome(cx, op, compare_integers(op.predicate, 1, 0, 0)))?
}

/// `a != false` => `a`, `a == true` => `a`
fn boolean_is_its_test(_: &Editor, op: &Op) -> Option<Value> {
    (op.width.0 == 1 && matches!((op.predicate, op.literal?), (Ne, 0) | (Eq, 1))).then_some(op.lhs)
}

/// The operands' bounds settle the test.
fn ranges_decide(cx: &Editor, op: &Op) -> Option<Value> {
    let rhs = op.is_narrow.then(|| cx.range(op.rhs, op.width))?;
    if rhs.unsigned == (0, op.width.mask()) && rhs.signed.0 == !rhs.signed.1 {
        return None;
    }
    outcome(
        cx,
        op,
        cx.range(op.lhs, op.width).decide(op.predicate, rhs)?,
    )
}

/// `x == C` => `false`, where a bit of `x` is known to differ
fn bits_differ(cx: &Editor, op: &Op) -> Option<Value> {
    let number = op
        .literal
        .filter(|&it| op.predicate.is_equality() && it != 0)?;
    let known = cx.known(op.lhs, op.width);
    (known.zeros & number | known.ones & !number != 0)
        .then(|| outcome(cx, op, op.predicate == Ne))?
}

/// `x + C > x` => `C > 0`, and so on, where the sum does not wrap
fn step_does_not_wrap(cx: &Editor, op: &Op) -> Option<Value> {
    let (x, step, flags) = cx.as_binary_with(op.lhs, Opcode::Add)?;
    let needed = if op.predicate.is_signed() { NSW } else { NUW };
    let is_decided = x == op.rhs && (op.predicate.is_equality() || flags.contains(needed));
    is_decided.then(|| {
        outcome(
            cx,
            op,
            compare_integers(op.predicate, op.width.0, step.into(), 0),
        )
    })?
}

/// `p == null` => `false`, where `p` points to something
fn pointer_is_not_null(cx: &Editor, op: &Op) -> Option<Value> {
    let is_decided =
        op.rhs == Constant::NULL.into() && op.predicate.is_equality() && is_non_null(cx, op.lhs);
    is_decided.then(|| outcome(cx, op, op.predicate == Ne))?
}

/// `p + A == p + B` => `A == B`; and addresses inside a stack slot and a global differ.
fn offsets_decide(cx: &Editor, op: &Op) -> Option<Value> {
    if !op.predicate.is_equality() || !cx.value_type(op.lhs).is_pointer() {
        return None;
    }
    let ((lhs, lhs_offset), (rhs, rhs_offset)) =
        (strip_offsets(cx, op.lhs), strip_offsets(cx, op.rhs));
    if lhs == rhs && !cx.module.is_undefined(lhs) {
        return outcome(cx, op, (lhs_offset == rhs_offset) == (op.predicate == Eq));
    }
    let is_inside = |base, offset: i64| (offset as u64) < extent(cx, base).0;
    let are_apart = |slot, other: Value| {
        cx.made_by(slot, Opcode::Alloca).is_some() && other.as_global().is_some()
    };
    let differ = (are_apart(lhs, rhs) || are_apart(rhs, lhs))
        && is_inside(lhs, lhs_offset)
        && is_inside(rhs, rhs_offset);
    differ.then(|| outcome(cx, op, op.predicate == Ne))?
}

/// `select true, x, y` => `x`
fn condition_is_known(cx: &Editor, op: &Op) -> Option<Value> {
    let holds = cx
        .literal(op.lhs)
        .or_else(|| cx.module.is_undefined(op.lhs).then_some(0))?;
    Some(if holds != 0 { op.rhs } else { op.third })
}

/// `select a, x, x` => `x`. Poison agrees with anything, and `undef` with anything but poison.
fn arms_agree(cx: &Editor, op: &Op) -> Option<Value> {
    let yields = |arm: Value, to: Value| match arm.as_constant().map(|it| cx.module.constant(it)) {
        Some(ConstantKind::Poison) => true,
        Some(ConstantKind::Undef) => is_never_poison(cx, to),
        _ => arm == to,
    };
    yields(op.rhs, op.third)
        .then_some(op.third)
        .or_else(|| yields(op.third, op.rhs).then_some(op.rhs))
}

/// `select a, true, false` => `a`, where `a` itself may stand for either arm
fn arms_are_the_condition(cx: &Editor, op: &Op) -> Option<Value> {
    let is = |arm, number| arm == op.lhs || cx.literal(arm) == Some(number);
    (cx.value_type(op.lhs) == op.ty && is(op.rhs, 1) && is(op.third, 0)).then_some(op.lhs)
}

/// `select (x == y), x, y` => `y`, for integers; equal pointers may differ in provenance
fn arms_are_compared(cx: &Editor, op: &Op) -> Option<Value> {
    let test =
        Comparison::of(cx, op.lhs).filter(|it| op.is_narrow && it.predicate.is_equality())?;
    let arms = (op.rhs, op.third);
    let are_compared = arms == (test.lhs, test.rhs) || arms == (test.rhs, test.lhs);
    are_compared.then_some(if test.predicate == Eq {
        op.third
    } else {
        op.rhs
    })
}

/// `a && b` => `a` where `a` implies `b`, and `false` where it rules `b` out; dually for `||`
fn first_decides_second(cx: &Editor, op: &Op) -> Option<Value> {
    let is_and = op.third == Constant::FALSE.into();
    let second = match is_and {
        true => op.rhs,
        false => Some(op.third).filter(|_| op.rhs == Constant::TRUE.into())?,
    };
    let decided = Comparison::of(cx, op.lhs)?
        .being(is_and)
        .implies(cx, Comparison::of(cx, second)?)?;
    if decided == is_and {
        Some(op.lhs)
    } else {
        outcome(cx, op, decided)
    }
}
