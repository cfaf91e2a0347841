//! Rules for floating-point arithmetic. Each gives the same bits, apart from those of a NaN, unless
//! it names a fast-math flag.

use lindworm_ir::Opcode::*;
use lindworm_ir::{Flags, Operation, Type, Value};

use super::Combiner;
use crate::support::pattern::{Op, Patterns, float_literal};

rules! {
    &mut Combiner;
    float {
        negation_turns_sum;
        subtracts_from_zero;
        divides_by_power_of_two;
        divides_by_reciprocal;
        literals_regroup;
        rounds_once;
        compares_before_extension;
    }
}

/// A constant of `float`s or `double`s, if the type holds the number exactly and as a normal one.
fn exact_literal(cx: &Combiner, ty: Type, number: f64) -> Option<Value> {
    let narrow = number as f32;
    let bits = match cx.module.types.scalar(ty) {
        Type::FLOAT if f64::from(narrow) == number && !narrow.is_subnormal() => {
            narrow.to_bits().into()
        }
        Type::DOUBLE if number.is_normal() => number.to_bits().into(),
        _ => return None,
    };
    Some(cx.module.float(ty, bits).into())
}

/// `x + -y` => `x - y`, `x - -y` => `x + y`
fn negation_turns_sum(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let negated = |x, other| Some((x, cx.as_cast(other, FNeg)?));
    let (opcode, (x, y)) = match op.opcode {
        FAdd => (FSub, op.either_way(negated)?),
        FSub => (FAdd, negated(op.lhs, op.rhs)?),
        _ => return None,
    };
    Some(cx.binary(opcode, op.flags, x, y))
}

/// `-0.0 - x` => `-x`
fn subtracts_from_zero(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let fits = op.opcode == FSub && float_literal(cx, op.lhs)?.to_bits() == (-0.0_f64).to_bits();
    fits.then(|| cx.make(Operation::new(FNeg, op.ty).with_flags(op.flags), &[op.rhs]))
}

/// `x / 2^n` => `x * 2^-n`
fn divides_by_power_of_two(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let divisor = float_literal(cx, op.rhs)
        .filter(|it| op.opcode == FDiv && it.is_normal() && it.to_bits() << 12 == 0)?;
    let factor = exact_literal(cx, op.ty, divisor.recip())?;
    Some(cx.binary(FMul, op.flags, op.lhs, factor))
}

/// A constant of a type, rounded, if that is a normal number.
fn rounded_literal(cx: &Combiner, ty: Type, number: f64) -> Option<Value> {
    let rounded = if cx.module.types.scalar(ty) == Type::FLOAT {
        (number as f32).into()
    } else {
        number
    };
    exact_literal(cx, ty, rounded).filter(|_| rounded.is_normal())
}

/// `x / C` => `x * (1 / C)`, with `arcp`
fn divides_by_reciprocal(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let divisor = float_literal(cx, op.rhs)
        .filter(|_| op.opcode == FDiv && op.flags.contains(Flags::ALLOW_RECIPROCAL))?;
    let factor = rounded_literal(cx, op.ty, divisor.recip())?;
    Some(cx.binary(FMul, op.flags, op.lhs, factor))
}

/// `(x * C) * D` => `x * (C * D)` and `(x + C) + D` => `x + (C + D)`, where both have `reassoc` and `nsz`
fn literals_regroup(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, first, flags) = cx
        .as_binary(op.lhs, op.opcode)
        .filter(|_| matches!(op.opcode, FAdd | FMul))?;
    let flags = Some(flags & op.flags)
        .filter(|it| it.contains(Flags::REASSOCIATE | Flags::NO_SIGNED_ZEROS))?;
    let (first, second) = (float_literal(cx, first)?, float_literal(cx, op.rhs)?);
    let joined = rounded_literal(
        cx,
        op.ty,
        if op.opcode == FAdd {
            first + second
        } else {
            first * second
        },
    )?;
    Some(cx.binary(op.opcode, flags, x, joined))
}

/// The `float`s, of this type, that a value of `double`s holds exactly.
fn as_narrow(cx: &Combiner, value: Value, ty: Type) -> Option<Value> {
    let is_double = cx.module.types.scalar(cx.value_type(value)) == Type::DOUBLE;
    let extended = cx
        .as_cast(value, FpExt)
        .filter(|&it| cx.value_type(it) == ty);
    let narrow = extended.or_else(|| exact_literal(cx, ty, float_literal(cx, value)?));
    narrow.filter(|_| is_double && cx.module.types.scalar(ty) == Type::FLOAT)
}

/// `fptrunc (fpext x + fpext y)` => `x + y`: a `double` has over twice the digits of a `float`
fn rounds_once(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let wide = op.lhs.as_inst().filter(|_| op.opcode == FpTrunc)?;
    if cx.opcode(wide) == FpExt {
        return Some(cx.operand(wide, 0)).filter(|&x| cx.value_type(x) == op.ty);
    }
    let opcode =
        Some(cx.opcode(wide)).filter(|it| (FAdd..=FDiv).contains(it) && cx.has_one_use(wide))?;
    let [x, y] = cx.first_operands(wide).map(|it| as_narrow(cx, it, op.ty));
    Some(cx.binary(opcode, Flags::empty(), x?, y?))
}

/// `fpext x < fpext y` => `x < y`
fn compares_before_extension(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let x = cx.as_cast(op.lhs, FpExt).filter(|_| op.opcode == FCmp)?;
    let y = as_narrow(cx, op.rhs, cx.value_type(x))?;
    cx.change_operands(&[x, y])
}
