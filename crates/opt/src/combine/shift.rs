//! Rules for shifts by a literal. New instructions have no flags unless stated.

use lindworm_ir::Opcode::*;
use lindworm_ir::{Flags, Value};

use super::Combiner;
use super::demanded_bits::reduce_operand;
use crate::support::pattern::{NONE, NSW, NUW, Op, Patterns};

rules! {
    &mut Combiner;
    shift {
        sign_is_clear "ashr (lshr x 1) y" "ashr (zext.4 n) C";
        shifts_join "shl (shl x C) D" "lshr (lshr x C) D" "ashr (ashr x C) D";
        opposite_shifts_mask "lshr (shl x C) D" "shl (lshr x C) D";
        exact_shift_shrinks "shl (ashr x C) D" "ashr (shl x C) D";
        shifts_extend_sign "ashr (shl (zext.4 n) 2) 2";
        shifts_product "shl (mul x C) D";
        shifts_before_extension "lshr (zext.8 x) C" "lshr (sext.8 x) 7";
        shifted_out_bits "shl (and x C) D" "lshr (or x C) D" "ashr (and x C) D" "shl (sext.4 n) C";
    }
}

/// `x >>s y` => `x >>u y`, where `x` is not negative
fn sign_is_clear(cx: &mut Combiner, op: &Op) -> Option<Value> {
    (op.opcode == AShr && cx.known(op.lhs, op.width).is_non_negative())
        .then(|| cx.binary(LShr, op.flags, op.lhs, op.rhs))
}

/// A shift by a literal that is in range.
fn as_shift(cx: &Combiner, op: &Op, opcode: lindworm_ir::Opcode) -> Option<(Value, u64, Flags)> {
    cx.as_binary_with(op.lhs, opcode)
        .filter(|it| it.1 < op.width.0.into())
}

/// `(x << C) << D` => `x << (C + D)`, with the flags of both, and likewise to the right
fn shifts_join(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (second, (x, first, flags)) = (op.literal?, as_shift(cx, op, op.opcode)?);
    let last = u64::from(op.width.0 - 1);
    Some(match op.opcode {
        _ if first + second <= last => {
            cx.binary_with(op.opcode, flags & op.flags, x, first + second)
        }
        AShr => cx.binary_with(AShr, NONE, x, last),
        _ => cx.int(op.ty, 0),
    })
}

/// `(x << C) >>u D` and `(x >>u C) << D` => one shift by the difference, and a mask
fn opposite_shifts_mask(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (second, all) = (op.literal?, op.width.mask());
    let inner = match op.opcode {
        LShr => Shl,
        Shl => LShr,
        _ => return None,
    };
    let (x, first, flags) = as_shift(cx, op, inner)?;
    let is_lossless = flags.intersects(NUW | Flags::EXACT);
    if first != second && !is_lossless {
        cx.sole(op.lhs)?;
    }
    let shifted = cx.binary_with(
        if first > second { inner } else { op.opcode },
        NONE,
        x,
        first.abs_diff(second),
    );
    let mask = match () {
        () if is_lossless => all,
        () if op.opcode == Shl => all >> first << second,
        () => (all << first & all) >> second,
    };
    Some(cx.binary_with(And, NONE, shifted, mask))
}

/// `(ashr exact x, C) << D` and `(shl nsw x, C) >>s D` => one shift by the difference
fn exact_shift_shrinks(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (inner, needed) = match op.opcode {
        Shl => (AShr, Flags::EXACT),
        AShr => (Shl, NSW),
        _ => return None,
    };
    let (second, (x, first, flags)) = (op.literal?, as_shift(cx, op, inner)?);
    let (opcode, kept) = if first > second {
        (inner, needed)
    } else {
        (op.opcode, NONE)
    };
    flags
        .contains(needed)
        .then(|| cx.binary_with(opcode, kept, x, first.abs_diff(second)))
}

/// `(zext x << C) >>s C` => `sext x`, where `C` is the number of bits added
fn shifts_extend_sign(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (extended, amount, _) =
        as_shift(cx, op, Shl).filter(|it| op.opcode == AShr && op.literal == Some(it.1))?;
    let x = cx.as_cast(extended, ZExt)?;
    (u64::from(op.width.0 - cx.width(x)?.0) == amount).then(|| cx.cast(SExt, x, op.ty))
}

/// `(x * C) << D` => `x * (C << D)`
fn shifts_product(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let amount = op.literal.filter(|_| op.opcode == Shl)?;
    let (x, factor, _) = cx.as_binary_with(cx.sole(op.lhs)?, Mul)?;
    Some(cx.binary_with(Mul, NONE, x, factor << amount))
}

/// `zext x >>u C` => `zext (x >>u C)`, and the sign bit of `sext x` is that of `x`
fn shifts_before_extension(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let amount = op.literal.filter(|_| op.opcode == LShr)?;
    let (x, extension) = cx.as_extension(cx.sole(op.lhs)?)?;
    let last = u64::from(cx.width(x)?.0 - 1);
    let amount = match extension {
        ZExt if amount <= last => amount,
        SExt if amount == u64::from(op.width.0 - 1) => last,
        _ => return None,
    };
    let narrow = cx.binary_with(LShr, NONE, x, amount);
    Some(cx.cast(ZExt, narrow, op.ty))
}

/// The bits that a shift loses need not be computed.
fn shifted_out_bits(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (amount, all) = (op.literal?, op.width.mask());
    // These flags are worth more than a mask, and they speak of the bits that are lost.
    if !op.flags.is_empty() {
        return None;
    }
    reduce_operand(
        cx,
        op,
        if op.opcode == Shl {
            all >> amount
        } else {
            all << amount & all
        },
    )
}
