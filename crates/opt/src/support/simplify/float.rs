//! Identities of floating-point arithmetic, and comparisons of floats that always or never hold.

use lindworm_ir::Opcode::*;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, FloatPredicate, Intrinsic, Operation, Value};

use crate::support::pattern::{Op, Patterns, float_literal};

/// The bits of a predicate's number.
const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

/// `x * 1` => `x`, `x + -0` => `x`, `-(-x)` => `x`, and their like. With `nnan`, `x - x` => `0`, and
/// with `nsz` too, `x * 0` => `0`. With `reassoc` and `nsz`, `(x + y) - y` => `x`.
pub fn arithmetic(cx: &Editor, op: &Op) -> Option<Value> {
    let (has, number) = (|flags| op.flags.contains(flags), float_literal(cx, op.rhs));
    let zero = || Some(cx.module.zero(op.ty).into());
    let is_neutral = |number: f64| match op.opcode {
        FMul | FDiv => number == 1.0,
        _ => {
            number == 0.0
                && (has(Flags::NO_SIGNED_ZEROS) || number.is_sign_negative() == (op.opcode == FAdd))
        }
    };
    match op.opcode {
        FNeg => cx.as_cast(op.lhs, FNeg),
        _ if number.is_some_and(is_neutral) => Some(op.lhs),
        FSub if op.lhs == op.rhs && has(Flags::NO_NANS) => zero(),
        FMul if number == Some(0.0) && has(Flags::NO_NANS | Flags::NO_SIGNED_ZEROS) => zero(),
        FSub if has(Flags::REASSOCIATE | Flags::NO_SIGNED_ZEROS) => {
            cx.other_operand(op.lhs, FAdd, op.rhs)
        }
        _ => None,
    }
}

/// Whether a value is never less than zero.
fn is_never_negative(cx: &Editor, value: Value) -> bool {
    value
        .as_inst()
        .is_some_and(|inst| match (cx.opcode(inst), cx.intrinsic(inst)) {
            (UiToFp, _) | (_, Some(Intrinsic::FAbs | Intrinsic::Sqrt)) => true,
            (FMul, _) => cx.operand(inst, 0) == cx.operand(inst, 1),
            _ => false,
        })
}

fn is_never_nan(cx: &Editor, value: Value) -> bool {
    let is_converted = value
        .as_inst()
        .is_some_and(|it| matches!(cx.opcode(it), SiToFp | UiToFp));
    is_converted || float_literal(cx, value).is_some_and(|it| !it.is_nan())
}

/// The ways in which two floats can stand to each other.
fn possible_orders(cx: &Editor, lhs: Value, rhs: Value) -> u8 {
    let ordered = match float_literal(cx, rhs) {
        Some(bound) if bound.is_nan() => return UNORDERED,
        _ if lhs == rhs => EQUAL,
        Some(f64::INFINITY) => LESS | EQUAL,
        Some(bound) if bound < 0.0 && is_never_negative(cx, lhs) => GREATER,
        Some(bound) if bound == f64::NEG_INFINITY || bound == 0.0 && is_never_negative(cx, lhs) => {
            GREATER | EQUAL
        }
        _ => LESS | EQUAL | GREATER,
    };
    ordered
        | if is_never_nan(cx, lhs) && is_never_nan(cx, rhs) {
            0
        } else {
            UNORDERED
        }
}

/// `fcmp` => a constant, if it accepts all the ways in which its operands can stand, or none
pub fn comparison(cx: &Editor, operation: Operation, [lhs, rhs]: [Value; 2]) -> Option<Value> {
    let predicate = FloatPredicate::ALL[operation.detail.bits() as usize];
    let (accepted, mut possible) = match lhs.as_constant() {
        Some(_) => (predicate.swapped() as u8, possible_orders(cx, rhs, lhs)),
        None => (predicate as u8, possible_orders(cx, lhs, rhs)),
    };
    if operation.flags.contains(Flags::NO_NANS) {
        possible &= !UNORDERED;
    }
    (possible & accepted == 0 || possible & !accepted == 0)
        .then(|| cx.int(operation.ty, (possible & accepted != 0).into()))
}
