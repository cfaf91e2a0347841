//! Rules for calls, and for the intrinsics that every target has.

use lindworm_analysis::address::strip_offsets;
use lindworm_analysis::alias::{is_immutable, plain_transfer};
use lindworm_analysis::effects::CallFacts;
use lindworm_analysis::ranges::selecting_predicate;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Constant, Flags, Intrinsic, MetadataKind, Opcode, Type, Value};

use super::Combiner;
use super::library::library_call;
use crate::support::frames::is_tied_to_return;
use crate::support::object_size;
use crate::support::pattern::{NONE, Op, Patterns, stated_align};

rules! {
    &mut Combiner;
    call {
        known_intrinsic "umin x C" "smax (zext.4 n) C" "umax x x" "smin C x" "abs (lshr x 1)" "fshl x y C" "fshr x y C"
            "umin (umin x C) D" "usub.sat x C" "uadd.sat (zext.4 n) C" "ctlz (or x 1)";
        target_intrinsic;
        result_is_an_argument;
        library_call;
    }
}

fn known_intrinsic(cx: &mut Combiner, op: &Op) -> Option<Value> {
    use Intrinsic::*;
    let intrinsic = cx.editor.intrinsic(cx.inst)?;
    let (x, y) = (op.rhs, op.third);
    match intrinsic {
        UMin | UMax | SMin | SMax if op.is_narrow => extreme(cx, op, intrinsic),
        Abs if op.is_narrow => cx.range(x, op.width).is_non_negative().then_some(x),
        FShl | FShr if op.is_narrow => funnel_shift(cx, op, intrinsic),
        UAddSat | USubSat if op.is_narrow => {
            let opcode = if intrinsic == UAddSat {
                Opcode::Add
            } else {
                Opcode::Sub
            };
            let flags = cx
                .range(x, op.width)
                .wrap_flags(opcode, cx.range(y, op.width));
            flags
                .contains(Flags::NO_UNSIGNED_WRAP)
                .then(|| cx.binary(opcode, flags, x, y))
        }
        Ctlz | Cttz if op.is_narrow && y == Constant::FALSE.into() => (cx.known(x, op.width).ones
            != 0)
            .then(|| cx.change_operand(2, Constant::TRUE.into()))?,
        BSwap | BitReverse => Some(
            cx.operand(
                x.as_inst()
                    .filter(|&it| cx.editor.intrinsic(it) == Some(intrinsic))?,
                1,
            ),
        ),
        MemCpy | MemMove | MemSet => transfer(cx, plain_transfer(cx, cx.inst)?),
        Assume if x == Constant::TRUE.into() && cx.bundles(cx.inst).is_empty() => cx.erase(),
        LifetimeStart | LifetimeEnd => lifetime(cx, intrinsic, x),
        IsConstant => x
            .as_constant()
            .and_then(|it| cx.module.as_unsigned(it))
            .map(|_| Constant::TRUE.into()),
        ObjectSize => object_size::exact_answer(cx, cx.inst),
        DoNothing => cx.erase(),
        _ => None,
    }
}

/// A minimum or maximum has a literal on the right, and gives an operand whose bounds decide it.
fn extreme(cx: &mut Combiner, op: &Op, intrinsic: Intrinsic) -> Option<Value> {
    let (x, y) = (op.rhs, op.third);
    if x.as_constant().is_some() && y.as_inst().is_some() {
        return cx.change_operands(&[op.lhs, y, x]);
    }
    let (test, (first, second)) = (
        selecting_predicate(intrinsic)?,
        (cx.range(x, op.width), cx.range(y, op.width)),
    );
    match () {
        () if x == y || second.decide(test, first) == Some(false) => Some(x),
        () if first.decide(test, second) == Some(false) => Some(y),
        () => {
            let inner = x
                .as_inst()
                .filter(|&it| cx.editor.intrinsic(it) == Some(intrinsic))?;
            cx.literal(y).and(cx.literal(cx.operand(inner, 2)))?;
            let bound = cx.intrinsic(intrinsic, &[cx.operand(inner, 2), y]);
            cx.change_operands(&[op.lhs, cx.operand(inner, 1), bound])
        }
    }
}

/// A funnel shift by a literal goes left, by less than the width and by more than nothing.
fn funnel_shift(cx: &mut Combiner, op: &Op, intrinsic: Intrinsic) -> Option<Value> {
    let (stated, bits) = (cx.literal(cx.operand(cx.inst, 3))?, u64::from(op.width.0));
    let left = match (intrinsic, stated % bits) {
        (Intrinsic::FShl, 0) => return Some(op.rhs),
        (Intrinsic::FShl, amount) => Some(amount).filter(|&it| it != stated)?,
        (_, 0) => return Some(op.third),
        (_, amount) => bits - amount,
    };
    Some(cx.intrinsic(Intrinsic::FShl, &[op.rhs, op.third, cx.int(op.ty, left)]))
}

/// A transfer of nothing goes, and one of a register's size is a load and a store.
fn transfer(cx: &mut Combiner, intrinsic: Intrinsic) -> Option<Value> {
    let call = cx.inst;
    let [_, to, source, length] = cx.first_operands(call);
    if cx.literal(length) == Some(0)
        || to == source
        || cx.module.is_undefined(source) && intrinsic == Intrinsic::MemSet
    {
        return cx.erase();
    }
    let overloads = [to, source, length].map(|it| cx.value_type(it));
    if intrinsic == Intrinsic::MemMove && is_immutable(cx, strip_offsets(cx, source).0) {
        return cx.change_operand(
            0,
            cx.module
                .declare_intrinsic(Intrinsic::MemCpy, &overloads)
                .into(),
        );
    }
    let size = cx
        .literal(length)
        .filter(|it| matches!(it, 1 | 2 | 4 | 8))?;
    // A managed pointer must not pass through an integer.
    if size == 8 && cx.module.function(cx.function).collector.is_some() {
        return None;
    }
    let ty = Type::int(8 * size as u32);
    let [to_align, source_align] = [1, 2].map(|position| stated_align(cx, call, position));
    let value = match intrinsic {
        Intrinsic::MemSet => {
            let byte = cx.cast(Opcode::ZExt, source, ty);
            cx.binary_with(Opcode::Mul, NONE, byte, 0x0101_0101_0101_0101)
        }
        _ => cx.cursor().load(ty, source, source_align).into(),
    };
    let store = cx.cursor().store(value, to, to_align);
    let tag = cx.attachment(call, MetadataKind::TBAA);
    cx.editor.set_attachment(store, MetadataKind::TBAA, tag);
    cx.erase()
}

/// A marker for no slot goes, and so does a life that ends as soon as it starts.
fn lifetime(cx: &mut Combiner, intrinsic: Intrinsic, slot: Value) -> Option<Value> {
    if cx.module.is_undefined(slot) {
        return cx.erase();
    }
    let start = cx
        .previous(cx.inst)
        .filter(|_| intrinsic == Intrinsic::LifetimeEnd)?;
    if cx.editor.intrinsic(start) != Some(Intrinsic::LifetimeStart) || cx.operand(start, 1) != slot
    {
        return None;
    }
    cx.editor.remove(start);
    cx.erase()
}

/// The hook for the folds of a target's own intrinsics.
fn target_intrinsic(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (rules, name) = cx
        .target_rules(cx.inst)
        .filter(|_| op.opcode == Opcode::Call)?;
    (rules.call)(cx, name).or_else(|| {
        let lanes = cx
            .module
            .types
            .element_count(op.ty)
            .filter(|&it| op.ty.is_vector() && it <= 64)?;
        (rules.lanes)(
            cx,
            cx.inst,
            name,
            lindworm_analysis::integers::low_bits(lanes as u32),
        )
    })
}

/// The result of a call with a `returned` argument is that argument.
fn result_is_an_argument(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let facts = cx
        .is_used(cx.inst)
        .then(|| CallFacts::of(cx.module, cx, cx.inst))?;
    if !facts.any_parameter_has(AttributeKind::Returned) || is_tied_to_return(cx, cx.inst) {
        return None;
    }
    let mut arguments = cx.call_parts(cx.inst).arguments.iter().enumerate();
    let (_, &argument) =
        arguments.find(|(index, _)| facts.parameter_has(*index, AttributeKind::Returned))?;
    (cx.value_type(argument) == op.ty).then(|| cx.editor.replace_uses(cx.inst, argument))?;
    cx.changed()
}
