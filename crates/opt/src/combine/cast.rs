//! Rules for casts of integers and pointers. New instructions have no flags unless stated.

use lindworm_analysis::conditions::Comparison;
use lindworm_analysis::integers::Width;
use lindworm_ir::Opcode::*;
use lindworm_ir::edit::Change;
use lindworm_ir::{Flags, IntPredicate, Type, Value};

use super::Combiner;
use super::demanded_bits::reduce_operand;
use crate::support::pattern::{NONE, Op, Patterns};

rules! {
    &mut Combiner;
    trunc {
        trunc_of_cast "trunc.2 (trunc.3 x)" "trunc.3 (zext.4 n)" "trunc.2 (sext.8 x)";
        computes_narrowly "trunc.4 (add (zext.8 x) (sext.8 y))" "trunc.4 (shl (zext.8 x) C)"
            "trunc.4 (select a (zext.8 x) C)" "trunc.4 (mul (xor (zext.8 n) C) (zext.8 y))" "trunc.4 (ashr (sext.8 x) C)"
            "trunc.4 (sub (zext.8 x) (zext.8 (add x y)))";
        truncated_bits "trunc.2 (and x C)" "trunc.2 (or (shl x C) y)";
        lanes_lose_nothing;
    }
    extend {
        extension_of_extension "zext.8 (zext.4 n)" "sext.8 (sext.4 n)" "sext.8 (zext.4 n)";
        trunc_becomes_mask "zext.4 (trunc.2 x)" "zext.8 (trunc.2 x)" "zext.3 (trunc.2 x)" "zext.4 (and (trunc.2 x) C)";
        sign_is_clear "sext.8 (lshr x 1)" "sext.8 (add (zext.4 n) C)";
        sign_test_shifts "zext.4 (slt x 0)" "sext.4 (slt x 0)";
        bit_test_shifts "zext.4 (ne (and x C) 0)";
    }
    reinterpret {
        bitcasts_join;
        loads_as_result;
    }
}

/// `trunc (trunc x)` and `trunc (ext x)` => one cast of `x`
fn trunc_of_cast(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, extension) = cx
        .as_extension(op.lhs)
        .or_else(|| Some((cx.as_cast(op.lhs, Trunc)?, ZExt)))?;
    Some(cx.resize(extension, x, op.ty))
}

/// How many casts it saves to compute a value's low bits in a narrower type, if that is possible.
fn narrowing_gain(cx: &Combiner, value: Value, ty: Type, width: Width, depth: u32) -> Option<i32> {
    let Some(inst) = value.as_inst() else {
        return cx.literal(value).map(|_| 0);
    };
    let gain = |position| narrowing_gain(cx, cx.operand(inst, position), ty, width, depth + 1);
    let is_short_shift = || {
        cx.literal(cx.operand(inst, 1))
            .is_some_and(|it| it < width.0.into())
    };
    let is_extended = |extension| {
        cx.as_cast(cx.operand(inst, 0), extension)
            .is_some_and(|it| cx.width(it) <= Some(width))
    };
    let inside = match cx.opcode(inst) {
        ZExt | SExt if cx.value_type(cx.operand(inst, 0)) == ty => Some(1),
        _ if depth > 4 || !cx.has_one_use(value) => None,
        ZExt | SExt | Trunc => Some(0),
        Add | Sub | Mul | And | Or | Xor => Some(gain(0)? + gain(1)?),
        Select => Some(gain(1)? + gain(2)?),
        Shl if is_short_shift() => gain(0),
        LShr if is_short_shift() && is_extended(ZExt) => gain(0),
        AShr if is_short_shift() && is_extended(SExt) => gain(0),
        _ => None,
    };
    inside.or(Some(-1))
}

fn narrowed(cx: &mut Combiner, value: Value, ty: Type, width: Width, depth: u32) -> Value {
    let is_worth_it = |cx: &Combiner| narrowing_gain(cx, value, ty, width, depth) >= Some(0);
    let Some(inst) = value.as_inst().filter(|_| is_worth_it(cx)) else {
        return cx.cast(Trunc, value, ty);
    };
    let (opcode, first) = (cx.opcode(inst), cx.operand(inst, 0));
    let mut operand = |position| narrowed(cx, cx.operand(inst, position), ty, width, depth + 1);
    match opcode {
        ZExt | SExt | Trunc => cx.resize(opcode, first, ty),
        Select => {
            let (yes, no) = (operand(1), operand(2));
            cx.select(first, yes, no)
        }
        _ => {
            let (lhs, rhs) = (operand(0), operand(1));
            cx.binary(opcode, NONE, lhs, rhs)
        }
    }
}

/// `trunc (ext x + ext y)` => `x + y`, for any tree of operations whose low bits stand alone
fn computes_narrowly(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let is_worth_it = op.is_narrow
        && cx.width(op.lhs).is_some()
        && narrowing_gain(cx, op.lhs, op.ty, op.width, 0)? >= 0;
    is_worth_it.then(|| narrowed(cx, op.lhs, op.ty, op.width, 0))
}

/// The bits that are cut off need not be computed.
fn truncated_bits(cx: &mut Combiner, op: &Op) -> Option<Value> {
    op.is_narrow
        .then(|| reduce_operand(cx, op, op.width.mask()))?
}

/// `trunc x` => `trunc nuw x` for a vector whose high bits are clear, which packs without a mask
fn lanes_lose_nothing(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let flags = cx.flags(cx.inst);
    if !op.ty.is_vector() || !op.is_narrow || flags.contains(Flags::NO_UNSIGNED_WRAP) {
        return None;
    }
    let possible = cx.known(op.lhs, cx.width(op.lhs)?).possible();
    if possible > op.width.mask() {
        return None;
    }
    cx.editor
        .set_flags(cx.inst, flags | Flags::NO_UNSIGNED_WRAP);
    cx.changed()
}

/// `zext (zext x)` => `zext x`, `sext (sext x)` => `sext x`, `sext (zext x)` => `zext x`
fn extension_of_extension(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, inner) = cx.as_extension(op.lhs)?;
    (inner == ZExt || op.opcode == SExt).then(|| cx.cast(inner, x, op.ty))
}

/// `zext (trunc x)` => `x & mask`, resized; and likewise through an `and` with a literal
fn trunc_becomes_mask(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let masked = cx.sole(op.lhs).and_then(|it| cx.as_binary_with(it, And));
    let (cut, mask) = masked.map_or((op.lhs, cx.width(op.lhs)?.mask()), |it| (it.0, it.1));
    let x = cx
        .as_cast(cut, Trunc)
        .filter(|_| op.opcode == ZExt && op.is_narrow)?;
    let is_whole = cx.value_type(x) == op.ty;
    if op.ty.is_vector() && cx.width(x)? > op.width {
        let kept = cx.binary_with(And, NONE, x, mask);
        return Some(cx.cast(Trunc, kept, op.ty));
    }
    // Through a narrow type that the processor has, the two casts are the cheaper way.
    if !is_whole && (cx.width(x)? < op.width || masked.is_none()) && cx.width(cut)?.0 >= 8
        || !is_whole && !cx.has_one_use(cut)
    {
        return None;
    }
    if cx.width(x)? < op.width {
        let kept = cx.binary_with(And, NONE, x, mask);
        return Some(cx.cast(ZExt, kept, op.ty));
    }
    let resized = cx.cast(Trunc, x, op.ty);
    Some(cx.binary_with(And, NONE, resized, mask))
}

/// `sext x` => `zext nneg x`, where `x` is not negative
fn sign_is_clear(cx: &mut Combiner, op: &Op) -> Option<Value> {
    if op.opcode != SExt || !cx.range(op.lhs, cx.width(op.lhs)?).is_non_negative() {
        return None;
    }
    cx.editor.set_opcode(cx.inst, ZExt);
    cx.editor.set_flags(cx.inst, Flags::NON_NEGATIVE);
    cx.changed()
}

/// `zext (x < 0)` => `x >>u (width - 1)`, `sext (x < 0)` => `x >>s (width - 1)`
fn sign_test_shifts(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let test = Comparison::of(cx, op.lhs).filter(|it| it.predicate == IntPredicate::Slt)?;
    let fits = cx.literal(test.rhs) == Some(0) && cx.value_type(test.lhs) == op.ty;
    let shift = if op.opcode == ZExt { LShr } else { AShr };
    fits.then(|| cx.binary_with(shift, NONE, test.lhs, (op.width.0 - 1).into()))
}

/// `zext (x != 0)` => `x >>u n`, where only bit `n` of `x` can be set
fn bit_test_shifts(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let test = Comparison::of(cx, op.lhs).filter(|it| it.predicate == IntPredicate::Ne)?;
    if op.opcode != ZExt || cx.literal(test.rhs) != Some(0) || !op.ty.is_int() {
        return None;
    }
    let bit = Some(cx.known(test.lhs, cx.width(test.lhs)?).possible())
        .filter(|it| it.is_power_of_two())?;
    let lowest = cx.binary_with(LShr, NONE, test.lhs, bit.ilog2().into());
    Some(cx.resize(ZExt, lowest, op.ty))
}

/// `bitcast (bitcast x)` => `bitcast x`
fn bitcasts_join(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let x = cx
        .as_cast(op.lhs, BitCast)
        .filter(|_| op.opcode == BitCast)?;
    let is_plain = |ty| ty != Type::X86_AMX;
    (is_plain(cx.value_type(op.lhs)) && is_plain(op.ty)).then(|| cx.cast(BitCast, x, op.ty))
}

/// A load that is only reinterpreted loads the type that is wanted.
fn loads_as_result(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let load = cx
        .made_by(cx.sole(op.lhs)?, Load)
        .filter(|&it| cx.access(it).is_plain())?;
    let (types, from) = (&cx.module.types, cx.ty(load));
    let is_bytes = |ty| {
        types
            .bit_width(types.scalar(ty))
            .is_some_and(|bits| bits % 8 == 0)
    };
    let fits = match op.opcode {
        BitCast => is_bytes(from) && is_bytes(op.ty),
        _ => (from, op.ty) == (Type::I64, Type::PTR) && types.bit_width(op.ty) == Some(64),
    };
    if !fits {
        return None;
    }
    cx.editor.keep_facts(load, Change::Retyped);
    cx.editor.set_operation(
        load,
        lindworm_ir::Operation {
            ty: op.ty,
            ..cx.operation(load)
        },
    );
    Some(load.into())
}
