//! Rules for `add`, `sub`, `mul` and the divisions. New instructions have no flags unless stated.

use lindworm_analysis::address::{constant_offset, size_of, strip_offsets};
use lindworm_analysis::integers::Width;
use lindworm_ir::Opcode::*;
use lindworm_ir::{Flags, Type, Value};

use super::Combiner;
use crate::support::pattern::{NONE, NSW, NUW, Op, Patterns};

rules! {
    &mut Combiner;
    add {
        boolean_arithmetic "add a b";
        literals_add "add (add x C) D";
        literal_joins_minuend "add (sub C x) D" "add (xor x -1) D";
        adds_negation "add x (sub 0 y)";
        doubles "add x x";
        flag_less_one "add (zext.4 a) -1";
        differences_chain "add (sub x y) (sub y z)" "add (sub x y) (sub z x)";
    }
    sub {
        boolean_arithmetic "sub a b";
        subtracts_literal "sub x C";
        subtracts_negation "sub x (sub 0 y)";
        minuend_is_literal "sub -1 x" "sub C (add x D)" "sub C (sub D x)" "sub 0 (sub x y)" "sub 0 (zext.4 a)" "sub C (xor x -1)";
        common_term_cancels "sub x (add x y)" "sub (add x y) (add x z)" "sub (sub x y) x";
        pointer_difference;
    }
    mul {
        boolean_arithmetic "mul a b";
        literals_multiply "mul (mul x C) D" "mul (shl x C) D";
        multiplies_by_shifting "mul x C";
        product_distributes "mul (add x C) D";
    }
    divide {
        unsigned_by_power_of_two "udiv x C" "urem x C" "udiv x (shl 1 y)" "urem x (shl 1 y)";
        exact_by_power_of_two "sdiv x C";
        product_divides "udiv (mul x C) 3" "sdiv (mul x C) D" "sdiv (shl x C) D";
        signs_are_clear "sdiv (lshr x 1) C" "srem (and x C) (and y D)";
        divides_narrowly "udiv (zext.8 x) (zext.8 y)" "urem (zext.8 x) C";
    }
}

/// On `i1`, `+` and `-` are `^`, and `*` is `&`.
fn boolean_arithmetic(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let opcode = if op.opcode == Mul { And } else { Xor };
    (op.width.0 == 1).then(|| cx.binary(opcode, NONE, op.lhs, op.rhs))
}

/// The flags of two steps that stay true when their literals are joined into `signed` or `unsigned`.
fn joined_flags(flags: Flags, width: Width, signed: i128, unsigned: i128) -> Flags {
    let mut kept = NONE;
    kept.set(NSW, width.holds_signed(signed));
    kept.set(NUW, width.holds_unsigned(unsigned));
    flags & kept
}

/// `(x + C) + D` => `x + (C + D)`, with the flags of both if `C + D` does not wrap
fn literals_add(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (second, width) = (op.literal?, op.width);
    let (x, first, flags) = cx.as_binary_with(op.lhs, Add)?;
    let signed = i128::from(width.signed(first)) + i128::from(width.signed(second));
    let flags = joined_flags(
        flags & op.flags,
        width,
        signed,
        i128::from(first) + i128::from(second),
    );
    Some(cx.binary_with(Add, flags, x, first.wrapping_add(second)))
}

/// A value as `C - x`, which `~x` is too.
fn as_subtracted(cx: &Combiner, value: Value) -> Option<(u64, Value)> {
    let difference = || {
        let (minuend, x, _) = cx.as_binary(value, Sub)?;
        Some((cx.literal(minuend)?, x))
    };
    cx.as_not(value).map(|x| (u64::MAX, x)).or_else(difference)
}

/// `(C - x) + D` => `(C + D) - x`
fn literal_joins_minuend(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (added, (minuend, x)) = (op.literal?, as_subtracted(cx, op.lhs)?);
    Some(cx.binary(Sub, NONE, cx.int(op.ty, minuend.wrapping_add(added)), x))
}

/// `x + -y` => `x - y`
fn adds_negation(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, y) = op.either_way(|x, negation| Some((x, cx.as_negation(negation)?)))?;
    Some(cx.binary(Sub, NONE, x, y))
}

/// `x + x` => `x << 1`, with the same flags
fn doubles(cx: &mut Combiner, op: &Op) -> Option<Value> {
    (op.lhs == op.rhs).then(|| cx.binary_with(Shl, op.flags, op.lhs, 1))
}

/// `zext a - 1` => `sext !a`
fn flag_less_one(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let flag = cx
        .as_cast(cx.sole(op.lhs)?, ZExt)
        .filter(|&it| cx.is_boolean(it))?;
    let inverse = (op.literal? == op.width.mask()).then(|| cx.not(flag))?;
    Some(cx.cast(SExt, inverse, op.ty))
}

/// `(x - y) + (y - z)` => `x - z`
fn differences_chain(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, z) = op.either_way(|first, second| {
        let ((x, y, _), (other, z, _)) = (cx.as_binary(first, Sub)?, cx.as_binary(second, Sub)?);
        (y == other).then_some((x, z))
    })?;
    Some(cx.binary(Sub, NONE, x, z))
}

/// `x - C` => `x + -C`, with `nsw` unless `-C` wraps
fn subtracts_literal(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let number = op.literal?;
    let flags = if number == op.width.sign() {
        NONE
    } else {
        op.flags & NSW
    };
    Some(cx.binary_with(Add, flags, op.lhs, number.wrapping_neg()))
}

/// `x - -y` => `x + y`
fn subtracts_negation(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let y = cx.as_negation(op.rhs)?;
    Some(cx.binary(Add, NONE, op.lhs, y))
}

/// `-1 - x` => `~x`, `C - (x + D)` => `(C - D) - x`, `C - (D - x)` => `x + (C - D)`,
/// `-(x - y)` => `y - x`, `-zext a` => `sext a`
fn minuend_is_literal(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let minuend = cx.literal(op.lhs)?;
    if minuend == op.width.mask() {
        return Some(cx.not(op.rhs));
    }
    if let Some((x, added, _)) = cx.as_binary_with(op.rhs, Add) {
        return Some(cx.binary(Sub, NONE, cx.int(op.ty, minuend.wrapping_sub(added)), x));
    }
    if let Some((inner, x)) = as_subtracted(cx, op.rhs) {
        return Some(cx.binary_with(Add, NONE, x, minuend.wrapping_sub(inner)));
    }
    let negated = cx.sole(op.rhs).filter(|_| minuend == 0)?;
    if let Some((x, y, _)) = cx.as_binary(negated, Sub) {
        return Some(cx.binary(Sub, NONE, y, x));
    }
    let flag = cx.as_cast(negated, ZExt).filter(|&it| cx.is_boolean(it))?;
    Some(cx.cast(SExt, flag, op.ty))
}

/// `x - (x + y)` => `-y`, `(x - y) - x` => `-y`, `(x + y) - (x + z)` => `y - z`
fn common_term_cancels(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let taken = || {
        cx.as_binary(op.lhs, Sub)
            .filter(|it| it.0 == op.rhs)
            .map(|it| it.1)
    };
    if let Some(y) = cx.other_operand(op.rhs, Add, op.lhs).or_else(taken) {
        return Some(cx.negate(y));
    }
    let (first, second, _) = cx.as_binary(op.lhs, Add)?;
    let mut orders = [(first, second), (second, first)].into_iter();
    let (y, z) = orders.find_map(|(x, y)| Some((y, cx.other_operand(op.rhs, Add, x)?)))?;
    Some(cx.binary(Sub, NONE, y, z))
}

/// `ptrtoint (p + n) - ptrtoint p` => `n`, in bytes
fn pointer_difference(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (end, start) = (cx.as_cast(op.lhs, PtrToInt)?, cx.as_cast(op.rhs, PtrToInt)?);
    let ((end_base, end_offset), (base, offset)) =
        (strip_offsets(cx, end), strip_offsets(cx, start));
    let bytes = end_offset.wrapping_sub(offset) as u64;
    if op.ty != Type::I64 || cx.value_type(end) != Type::PTR || cx.index_type(Type::PTR) != op.ty {
        return None;
    }
    if end_base == base {
        return Some(cx.int(op.ty, bytes));
    }
    let step = cx
        .made_by(end_base, GetElementPtr)
        .filter(|&it| constant_offset(cx, it).is_none())?;
    let &[from, index] = cx.operands(step) else {
        return None;
    };
    let (from, before) = strip_offsets(cx, from);
    let stride = size_of(cx.module, cx.source_type(step))?;
    if from != base || cx.value_type(index) != op.ty {
        return None;
    }
    let flags = if cx.flags(step).contains(Flags::NO_UNSIGNED_SIGNED_WRAP) {
        NSW
    } else {
        NONE
    };
    let scaled = cx.binary_with(Mul, flags, index, stride);
    Some(cx.binary_with(Add, NONE, scaled, bytes.wrapping_add(before as u64)))
}

/// A value as `x * C`, which `x << C` is too, with the flags that the product has.
pub fn as_product(cx: &Combiner, value: Value, width: Width) -> Option<(Value, u64, Flags)> {
    cx.as_binary_with(value, Mul).or_else(|| {
        let (x, amount, flags) = cx.as_binary_with(value, Shl)?;
        (amount < u64::from(width.0 - 1)).then(|| (x, 1 << amount, flags))
    })
}

/// `(x * C) * D` => `x * (C * D)`, with the flags of both if `C * D` does not wrap
fn literals_multiply(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (second, width) = (op.literal?, op.width);
    let (x, first, flags) = as_product(cx, op.lhs, width)?;
    let signed = i128::from(width.signed(first)) * i128::from(width.signed(second));
    let flags = joined_flags(
        flags & op.flags,
        width,
        signed,
        i128::from(first).saturating_mul(second.into()),
    );
    Some(cx.binary_with(Mul, flags, x, first.wrapping_mul(second)))
}

/// `x * 2^C` => `x << C`, with the same flags below the sign bit; `x * -1` => `-x`
fn multiplies_by_shifting(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let factor = op.literal?;
    if factor == op.width.mask() {
        return Some(cx.negate(op.lhs));
    }
    let flags = if factor == op.width.sign() {
        op.flags & NUW
    } else {
        op.flags
    };
    factor
        .is_power_of_two()
        .then(|| cx.binary_with(Shl, flags, op.lhs, factor.ilog2().into()))
}

/// `(x + C) * D` => `x * D + C * D`
fn product_distributes(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (factor, (x, added, _)) = (op.literal?, cx.as_binary_with(cx.sole(op.lhs)?, Add)?);
    let product = cx.binary(Mul, NONE, x, op.rhs);
    Some(cx.binary_with(Add, NONE, product, added.wrapping_mul(factor)))
}

/// `x /u 2^n` => `x >> n`, keeping `exact`; `x %u 2^n` => `x & (2^n - 1)`
fn unsigned_by_power_of_two(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let shifted_one = || {
        cx.as_binary(op.rhs, Shl)
            .filter(|it| cx.literal(it.0) == Some(1))
            .map(|it| it.1)
    };
    let literal = op
        .literal
        .filter(|it| it.is_power_of_two())
        .map(|it| cx.int(op.ty, it.ilog2().into()));
    let exponent = literal.or_else(shifted_one)?;
    match op.opcode {
        UDiv => Some(cx.binary(LShr, op.flags, op.lhs, exponent)),
        URem => {
            let mask = cx.binary_with(Add, NONE, op.rhs, u64::MAX);
            Some(cx.binary(And, NONE, op.lhs, mask))
        }
        _ => None,
    }
}

/// `sdiv exact x, 2^C` => `ashr exact x, C`; `x /s -1` => `-x`
fn exact_by_power_of_two(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let divisor = op.literal.filter(|_| op.opcode == SDiv)?;
    if divisor == op.width.mask() {
        return Some(cx.negate(op.lhs));
    }
    let fits =
        op.flags.contains(Flags::EXACT) && divisor.is_power_of_two() && divisor != op.width.sign();
    fits.then(|| cx.binary_with(AShr, op.flags, op.lhs, divisor.ilog2().into()))
}

/// `(x * (C * D)) / D` => `x * C`, where the product does not wrap
fn product_divides(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let divisor = op.literal.filter(|&it| it < op.width.sign())?;
    let (x, factor, flags) = as_product(cx, op.lhs, op.width)?;
    let needed = match op.opcode {
        UDiv => NUW,
        SDiv => NSW,
        _ => return None,
    };
    let fits = flags.contains(needed) && factor < op.width.sign() && factor.is_multiple_of(divisor);
    fits.then(|| cx.binary_with(Mul, needed, x, factor / divisor))
}

/// A signed division of operands that are not negative is an unsigned one.
fn signs_are_clear(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let unsigned = match op.opcode {
        SDiv => UDiv,
        SRem => URem,
        _ => return None,
    };
    let is_clear = |value| cx.range(value, op.width).is_non_negative();
    (is_clear(op.rhs) && is_clear(op.lhs)).then(|| cx.binary(unsigned, op.flags, op.lhs, op.rhs))
}

/// `zext x /u zext y` => `zext (x /u y)`, and likewise for a remainder or a literal that fits
fn divides_narrowly(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let x = cx
        .as_cast(op.lhs, ZExt)
        .filter(|_| matches!(op.opcode, UDiv | URem))?;
    let (ty, width) = (cx.value_type(x), cx.width(x)?);
    let literal = op
        .literal
        .filter(|&it| it <= width.mask())
        .map(|it| cx.int(ty, it));
    let y = literal.or_else(|| cx.as_cast(op.rhs, ZExt).filter(|&y| cx.value_type(y) == ty))?;
    let narrow = cx.binary(op.opcode, op.flags, x, y);
    Some(cx.cast(ZExt, narrow, op.ty))
}
