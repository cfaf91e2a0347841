//! Rules for `icmp`. New comparisons have no flags.

use lindworm_analysis::address::is_null_invalid;
use lindworm_analysis::conditions::{Arc, Comparison};
use lindworm_ir::IntPredicate::*;
use lindworm_ir::Opcode::*;
use lindworm_ir::fold::compare_integers;
use lindworm_ir::{Constant, Flags, Intrinsic, Type, Value};

use super::Combiner;
use super::arithmetic::as_product;
use super::bitwise::test_of_arc;
use crate::support::pattern::{NONE, NSW, NUW, Op, Patterns};

rules! {
    &mut Combiner;
    compare {
        constant_goes_right "icmp C x";
        booleans_compare "icmp a b" "eq a 0";
        simplest_bound "icmp x C";
        compares_before_extension "icmp (zext.4 n) C" "icmp (sext.4 n) C" "icmp (zext.4 n) (zext.4 m)" "icmp (sext.4 n) (sext.4 m)"
            "icmp (zext.4 a) C";
        literal_moves_across "icmp (add x C) D" "icmp (xor x C) D" "icmp (sub C x) D";
        difference_is_zero "icmp (sub x y) 0" "icmp (xor x y) 0";
        common_addend_cancels "icmp (add x y) (add x z)" "icmp (add x y) x" "icmp x (add x y)" "icmp (add x C) (add y C)";
        sum_wraps "icmp (add x C) x";
        single_bit_is_tested "icmp (and x C) C" "icmp (and x 8) 0";
        shift_moves_into_mask "icmp (and (lshr x C) D) 0";
        compares_before_scaling "icmp (lshr x C) D" "icmp (ashr x C) D" "icmp (mul x C) 0" "icmp (shl x C) 0" "icmp (sdiv x C) 0"
            "icmp (ashr x C) (ashr y C)";
        compares_before_trunc "icmp (trunc.2 x) C";
        three_way_is_tested "icmp (scmp x y) C" "icmp (ucmp x y) C";
        compares_pointers;
        compares_indices;
    }
}

/// `C < x` => `x > C`
fn constant_goes_right(cx: &mut Combiner, op: &Op) -> Option<Value> {
    (op.lhs.as_constant().is_some() && op.rhs.as_inst().is_some())
        .then(|| cx.compare(op.predicate.swapped(), op.rhs, op.lhs))
}

/// On `i1`, `!=` is `^`, `a <u b` is `!a & b`, and so on.
fn booleans_compare(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (opcode, inverted, other) = match op.predicate {
        _ if op.width.0 != 1 => return None,
        Ne => return Some(cx.binary(Xor, NONE, op.lhs, op.rhs)),
        Eq => (Xor, op.rhs, op.lhs),
        Ult | Sgt => (And, op.lhs, op.rhs),
        Ugt | Slt => (And, op.rhs, op.lhs),
        Ule | Sge => (Or, op.lhs, op.rhs),
        Uge | Sle => (Or, op.rhs, op.lhs),
    };
    let inverse = cx.not(inverted);
    Some(cx.binary(opcode, NONE, other, inverse))
}

fn test(cx: &mut Combiner, test: Comparison) -> Value {
    cx.compare(test.predicate, test.lhs, test.rhs)
}

/// `x <= C` => `x < C + 1`, `x <u 1` => `x == 0`, and so on
fn simplest_bound(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let bound = op.literal.filter(|_| !op.predicate.is_equality())?;
    let simplest = test_of_arc(cx, op.lhs, Arc::passing(op.predicate, bound, op.width));
    let is_sign_test = op.predicate.is_signed()
        && !simplest.predicate.is_signed()
        && !simplest.predicate.is_equality();
    let strict = match (op.predicate, is_sign_test) {
        (Slt | Sgt, true) => return None,
        (Sle, true) => Comparison {
            predicate: Slt,
            lhs: op.lhs,
            rhs: cx.int(cx.value_type(op.lhs), bound.wrapping_add(1)),
        },
        (_, true) => Comparison {
            predicate: Sgt,
            lhs: op.lhs,
            rhs: cx.int(cx.value_type(op.lhs), bound.wrapping_sub(1)),
        },
        _ => simplest,
    };
    ((strict.predicate, strict.rhs) != (op.predicate, op.rhs)).then(|| test(cx, strict))
}

/// `ext x < ext y` => `x < y`, and likewise for a literal that fits
fn compares_before_extension(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, extension) = cx.as_extension(op.lhs)?;
    let (ty, width) = (cx.value_type(x), cx.width(x)?);
    let y = match op.literal {
        Some(bound) if extension == ZExt => (bound <= width.mask()).then(|| cx.int(ty, bound))?,
        Some(bound) => width
            .holds_signed(op.width.signed(bound).into())
            .then(|| cx.int(ty, bound))?,
        None => cx
            .as_cast(op.rhs, extension)
            .filter(|&y| cx.value_type(y) == ty)?,
    };
    Some(cx.compare(
        if extension == ZExt {
            op.predicate.unsigned()
        } else {
            op.predicate
        },
        x,
        y,
    ))
}

/// The flags that make a sum keep the order that a predicate asks about.
fn order_flags(op: &Op) -> Flags {
    match op.predicate {
        Eq | Ne => NONE,
        Ugt | Uge | Ult | Ule => NUW,
        _ => NSW,
    }
}

/// `x + C < D` => `x < D - C` where nothing wraps; `x ^ C == D` and `C - x == D` likewise
fn literal_moves_across(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (bound, width) = (op.literal?, op.width);
    // If the sum is needed anyway, as a loop's next count is, testing it keeps one value alive.
    let inner = cx.sole(op.lhs)?;
    if let Some((x, added, flags)) = cx.as_binary_with(inner, Add) {
        let fits = match order_flags(op) {
            NSW => width
                .holds_signed(i128::from(width.signed(bound)) - i128::from(width.signed(added))),
            NUW => bound >= added,
            _ => true,
        };
        let moved = bound.wrapping_sub(added);
        return (fits && flags.contains(order_flags(op)))
            .then(|| cx.compare_with(op.predicate, x, moved));
    }
    let flipped = cx
        .as_binary_with(inner, Xor)
        .map(|(x, mask, _)| (x, bound ^ mask));
    let (x, moved) = flipped.or_else(|| {
        let (minuend, x, _) = cx.as_binary(inner, Sub)?;
        Some((x, cx.literal(minuend)?.wrapping_sub(bound)))
    })?;
    op.predicate
        .is_equality()
        .then(|| cx.compare_with(op.predicate, x, moved))
}

/// `x - y == 0` and `x ^ y == 0` => `x == y`; `x - y < 0` => `x < y` with `nsw`
fn difference_is_zero(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let inner = Some(op.lhs).filter(|_| op.literal == Some(0))?;
    let (x, y, flags) = cx
        .as_binary(inner, Sub)
        .or_else(|| cx.as_binary(inner, Xor))?;
    let fits = op.predicate.is_equality()
        || op.predicate.is_signed() && flags.contains(NSW) && cx.has_one_use(inner);
    fits.then(|| cx.compare(op.predicate, x, y))
}

/// `x + y < x + z` => `y < z`, and `x + y < x` => `y < 0`, where the sums do not wrap
fn common_addend_cancels(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let as_sum = |value| match cx.as_binary(value, Add) {
        Some((x, y, flags)) if flags.contains(order_flags(op)) && cx.has_one_use(value) => {
            Some([x, y])
        }
        _ => None,
    };
    let zero = cx.module.zero(cx.value_type(op.lhs)).into();
    let (lhs, rhs) = match (as_sum(op.lhs), as_sum(op.rhs)) {
        (None, None) => return None,
        (lhs, rhs) => (lhs.unwrap_or([op.lhs, zero]), rhs.unwrap_or([op.rhs, zero])),
    };
    let mut pairs = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter();
    let (left, right) =
        pairs.find(|&(left, right)| lhs[left] == rhs[right] && lhs[left] != zero)?;
    Some(cx.compare(op.predicate, lhs[1 - left], rhs[1 - right]))
}

/// `(x & bit) == bit` => `(x & bit) != 0`; a test of the sign bit => `x < 0`
fn single_bit_is_tested(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let bound = op.literal.filter(|_| op.predicate.is_equality())?;
    let (x, bit, _) = cx
        .as_binary_with(op.lhs, And)
        .filter(|it| it.1.is_power_of_two())?;
    match op.predicate {
        _ if bound == bit => Some(cx.compare_with(op.predicate.inverse(), op.lhs, 0)),
        _ if bound != 0 || bit != op.width.sign() => None,
        Eq => Some(cx.compare_with(Sgt, x, u64::MAX)),
        _ => Some(cx.compare_with(Slt, x, 0)),
    }
}

/// `((x >> C) & D) == 0` => `(x & (D << C)) == 0`
fn shift_moves_into_mask(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let inner = cx
        .sole(op.lhs)
        .filter(|_| op.literal == Some(0) && op.predicate.is_equality())?;
    let (shifted, mask, _) = cx.as_binary_with(inner, And)?;
    let (x, amount, _) = cx
        .as_binary_with(shifted, LShr)
        .filter(|it| it.1 < op.width.0.into())?;
    let masked = cx.binary_with(And, NONE, x, mask << amount);
    Some(cx.compare(op.predicate, masked, op.rhs))
}

/// `x >> C < D` => `x < D << C`; a shift, product or quotient that loses nothing is left out
fn compares_before_scaling(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (inst, width) = (op.lhs.as_inst()?, op.width);
    let (opcode, is_exact) = (cx.opcode(inst), cx.flags(inst).contains(Flags::EXACT));
    if !matches!(opcode, LShr | AShr) {
        let product =
            as_product(cx, op.lhs, width).filter(|it| it.1 != 0 && it.2.intersects(NUW | NSW));
        let x = product
            .or_else(|| cx.as_binary_with(op.lhs, SDiv).filter(|_| is_exact))?
            .0;
        return (op.literal == Some(0) && op.predicate.is_equality())
            .then(|| cx.compare(op.predicate, x, op.rhs));
    }
    let (x, amount, _) = cx
        .as_binary_with(op.lhs, opcode)
        .filter(|it| it.1 < width.0.into())?;
    if opcode == LShr && op.predicate.is_signed() {
        return None;
    }
    let Some(bound) = op.literal else {
        let (y, other, flags) = cx.as_binary_with(op.rhs, opcode)?;
        return (is_exact && other == amount && flags.contains(Flags::EXACT))
            .then(|| cx.compare(op.predicate, x, y));
    };
    let scaled = width.wrap(bound << amount);
    let back = if opcode == LShr {
        scaled >> amount
    } else {
        width.wrap((width.signed(scaled) >> amount) as u64)
    };
    let last = scaled | !(u64::MAX << amount);
    let (predicate, bound) = match op.predicate {
        _ if back != bound || !cx.has_one_use(inst) && !is_exact => return None,
        _ if is_exact => (op.predicate, scaled),
        Ult | Slt => (op.predicate, scaled),
        Ugt | Sgt => (op.predicate, last),
        Eq if bound == 0 => (Ule, last),
        Ne if bound == 0 => (Ugt, last),
        _ => return None,
    };
    Some(cx.compare_with(predicate, x, bound))
}

/// `trunc x < C` => `x < C`, where the bits that are cut off are clear
fn compares_before_trunc(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let bound = op.literal.filter(|_| !op.predicate.is_signed())?;
    let trunc = cx.made_by(op.lhs, Trunc)?;
    let x = cx.operand(trunc, 0);
    let width = cx.width(x)?;
    let is_whole =
        cx.flags(trunc).contains(NUW) || cx.known(x, width).possible() <= op.width.mask();
    is_whole.then(|| cx.compare_with(op.predicate, x, bound))
}

/// `scmp(x, y) < 0` => `x < y`, and so on
fn three_way_is_tested(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (bound, call) = (op.literal?, op.lhs.as_inst()?);
    let is_signed = match cx.editor.intrinsic(call)? {
        Intrinsic::SCmp => true,
        Intrinsic::UCmp => false,
        _ => return None,
    };
    let passes = |order| {
        compare_integers(
            op.predicate,
            op.width.0,
            op.width.wrap(order).into(),
            bound.into(),
        )
    };
    let predicate = match [u64::MAX, 0, 1].map(passes) {
        [true, false, false] => Slt,
        [true, true, false] => Sle,
        [false, true, false] => Eq,
        [true, false, true] => Ne,
        [false, true, true] => Sge,
        [false, false, true] => Sgt,
        [all, ..] => return Some(cx.int(op.ty, all.into())),
    };
    let [_, x, y] = cx.first_operands(call);
    Some(cx.compare(
        if is_signed {
            predicate
        } else {
            predicate.unsigned()
        },
        x,
        y,
    ))
}

/// `ptrtoint p < ptrtoint q` => `p < q`, `inttoptr x == null` => `x == 0`, and their like
fn compares_pointers(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (cast, from, to) = if op.is_narrow {
        (PtrToInt, Type::PTR, Type::I64)
    } else {
        (IntToPtr, Type::I64, Type::PTR)
    };
    let source = |value: Value| {
        cx.as_cast(value, cast)
            .filter(|&it| cx.value_type(it) == from)
    };
    let lhs = source(op.lhs).filter(|_| {
        cx.value_type(op.lhs) == to && cx.module.types.bit_width(Type::PTR) == Some(64)
    })?;
    let rhs = source(op.rhs)
        .or_else(|| (op.rhs == cx.module.zero(to).into()).then(|| cx.module.zero(from).into()))?;
    Some(cx.compare(op.predicate, lhs, rhs))
}

/// `&p[i] == p` => `i == 0`, `&p[i] == &p[j]` => `i == j`, `&p[i] == null` => `p == null`, in bounds
fn compares_indices(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let as_step = |value| {
        let step = cx
            .made_by(value, GetElementPtr)
            .filter(|&it| cx.flags(it).contains(Flags::IN_BOUNDS))?;
        let stride = lindworm_analysis::address::size_of(cx.module, cx.source_type(step))
            .filter(|&it| it > 0)?;
        match *cx.operands(step) {
            [base, index] if cx.value_type(index) == Type::I64 && cx.ty(step).is_pointer() => {
                Some((base, index, stride))
            }
            _ => None,
        }
    };
    if !op.predicate.is_equality() || op.is_narrow {
        return None;
    }
    let (lhs, rhs) = op.either_way(|first, second| {
        let (base, index, stride) = as_step(first)?;
        match as_step(second) {
            _ if second == base => Some((index, cx.int(Type::I64, 0))),
            _ if second == Constant::NULL.into() && is_null_invalid(cx, Type::PTR) => {
                Some((base, second))
            }
            other => other
                .filter(|it| (it.0, it.2) == (base, stride))
                .map(|it| (index, it.1)),
        }
    })?;
    Some(cx.compare(op.predicate, lhs, rhs))
}

/// `x + C >u x` => `x <u -C`, and `x + C <u x` => `x >=u -C`
fn sum_wraps(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (_, addend, _) = cx
        .as_binary_with(op.lhs, Add)
        .filter(|it| it.0 == op.rhs && it.1 != 0)?;
    let predicate = match op.predicate {
        Ugt | Uge => Ult,
        Ult | Ule => Uge,
        _ => return None,
    };
    Some(cx.compare_with(predicate, op.rhs, addend.wrapping_neg()))
}
