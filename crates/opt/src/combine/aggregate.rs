//! Rules for `extractvalue` and `insertvalue`.

use lindworm_analysis::address::align_at;
use lindworm_ir::Opcode::*;
use lindworm_ir::{Flags, IntPredicate, Intrinsic, Opcode, Value};

use super::Combiner;
use crate::support::pattern::{NONE, NSW, NUW, Op, Patterns};

rules! {
    &mut Combiner;
    extract_value {
        cannot_overflow "extract.1 (uadd (zext.4 n) C)" "extract.0 (smul (sext.4 n) C)" "extract.1 (ssub (sext.4 n) (sext.4 m))"
            "extract.1 (usub (or x C) D)" "extract.1 (umul x C)";
        overflow_is_ignored "extract.0 (sadd x y)" "extract.0 (umul x y)";
        borrow_is_a_test "extract.1 (usub x y)";
        skips_other_insertion;
        loads_only_the_member;
    }
    insert_value {
        rebuilds_an_aggregate;
    }
}

/// The operation of a `with.overflow` call, the flag that says it did not overflow, and the operands.
fn as_checked(cx: &Combiner, value: Value) -> Option<(Opcode, Flags, Value, Value)> {
    let call = value.as_inst()?;
    let (opcode, flag) = match cx.editor.intrinsic(call)? {
        Intrinsic::UAddWithOverflow => (Add, NUW),
        Intrinsic::SAddWithOverflow => (Add, NSW),
        Intrinsic::USubWithOverflow => (Sub, NUW),
        Intrinsic::SSubWithOverflow => (Sub, NSW),
        Intrinsic::UMulWithOverflow => (Mul, NUW),
        Intrinsic::SMulWithOverflow => (Mul, NSW),
        _ => return None,
    };
    Some((opcode, flag, cx.operand(call, 1), cx.operand(call, 2)))
}

/// Where the operands' bounds rule overflow out, the result is the plain operation and `false`.
fn cannot_overflow(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (opcode, flag, x, y) = as_checked(cx, op.lhs)?;
    let width = cx.width(x)?;
    let is_safe = cx
        .range(x, width)
        .wrap_flags(opcode, cx.range(y, width))
        .contains(flag);
    is_safe.then(|| {
        if op.literal == Some(0) {
            cx.binary(opcode, flag, x, y)
        } else {
            cx.int(op.ty, 0)
        }
    })
}

/// If nothing asks about overflow, the plain operation will do.
fn overflow_is_ignored(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (opcode, _, x, y) = as_checked(cx, cx.sole(op.lhs)?)?;
    (op.literal == Some(0)).then(|| cx.binary(opcode, NONE, x, y))
}

/// `x -u y` overflows => `x <u y`, and the difference is then the plain one
fn borrow_is_a_test(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (_, _, x, y) = as_checked(cx, op.lhs).filter(|it| (it.0, it.1) == (Sub, NUW))?;
    (op.literal == Some(1) && cx.has_one_use(op.lhs)).then(|| cx.compare(IntPredicate::Ult, x, y))
}

/// A member is read from before an insertion elsewhere.
fn skips_other_insertion(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let insertion = cx
        .made_by(op.lhs, InsertValue)
        .filter(|&it| cx.operand(it, 2) != op.rhs && op.lhs != cx.operand(it, 0))?;
    cx.change_operand(0, cx.operand(insertion, 0))
}

/// A struct that is loaded only to be taken apart is loaded field by field.
fn loads_only_the_member(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let load = cx
        .made_by(op.lhs, Load)
        .filter(|&it| cx.access(it).is_plain() && cx.ty(it).is_struct())?;
    let is_taken_apart = cx.operands(cx.inst).len() == 2
        && cx
            .users(load)
            .take(8)
            .all(|it| cx.opcode(it) == ExtractValue);
    lindworm_analysis::address::size_of(cx.module, cx.ty(load)).filter(|_| is_taken_apart)?;
    let offset = cx.module.types.field_offsets(cx.ty(load)).ok()?[op.literal? as usize];
    let (base, align) = (cx.operand(load, 0), align_at(cx.access(load).align, offset));
    let mut cursor = cx.editor.at(load);
    let address = cursor.offset(Flags::IN_BOUNDS, base, offset as i64);
    Some(cursor.load(op.ty, address, align).into())
}

/// Inserting each member of an aggregate where it came from gives that aggregate.
fn rebuilds_an_aggregate(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let count = cx.module.types.element_count(op.ty).filter(|&it| it <= 4)?;
    let (mut source, mut whole, mut seen) = (None, Value::from(cx.inst), 0_u32);
    for _ in 0..count {
        let &[rest, member, index] = cx.operands(cx.made_by(whole, InsertValue)?) else {
            return None;
        };
        let &[from, same_index] = cx.operands(cx.made_by(member, ExtractValue)?) else {
            return None;
        };
        if same_index != index || *source.get_or_insert(from) != from {
            return None;
        }
        (whole, seen) = (rest, seen | 1 << cx.literal(index)?);
    }
    source.filter(|&it| cx.value_type(it) == op.ty && u64::from(seen.count_ones()) == count)
}
