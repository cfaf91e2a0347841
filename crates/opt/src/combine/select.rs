//! Rules for `select`. An arm that is not chosen may be poison, so none may come to count.

use lindworm_analysis::conditions::Comparison;
use lindworm_analysis::integers::Width;
use lindworm_ir::IntPredicate::*;
use lindworm_ir::Opcode::*;
use lindworm_ir::fold::compare_integers;
use lindworm_ir::{Align, Constant, Intrinsic, MetadataKind, Value};

use super::Combiner;
use super::bitwise::merge_tests;
use crate::support::pattern::{NONE, Op, Patterns, stated_align};
use crate::support::simplify::is_never_poison;

rules! {
    &mut Combiner;
    select {
        arm_repeats_condition "select a (select a x y) z" "select a x (select a y z)" "select a a b";
        boolean_arms "select a 0 (trunc.1 1)" "select a 0 b" "select a b 1";
        logical_is_bitwise "select (icmp x C) (icmp x D) 0" "select a 1 (freeze b)" "select (icmp x y) 1 (icmp x y)"
            "select (ne (and x C) 0) 1 (ne (and x D) 0)" "select (icmp x C) (icmp (and x D) E) 0";
        condition_is_inverted "select (xor a 1) x y";
        literals_extend_condition "select a (add C 0) D";
        picks_an_extreme "select (icmp x y) x y" "select (icmp x y) y x" "select (icmp x C) x D" "select (icmp x C) D x";
        clamps "select (icmp x C) D (trunc.2 x)";
        picks_narrow_magnitude "select (slt x 0) (sub 0 (sext.8 x)) (zext.8 x)";
        picks_magnitude "select (slt x 0) (sub 0 x) x" "select (sgt x -1) x (sub 0 x)";
        arms_share_a_cast "select a (zext.4 n) (zext.4 m)";
        conditions_join "select a (select b x y) y" "select a x (select b x y)";
        chooses_an_operand;
        chooses_before_extending;
        masked_load_chooses;
    }
}

/// `select a, (select a, x, y), z` => `select a, x, z`; and in its first arm, `a` is true
fn arm_repeats_condition(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (position, simpler) =
        [(1, op.rhs), (2, op.third)]
            .into_iter()
            .find_map(|(position, arm)| {
                let inner = cx
                    .as_select(arm)
                    .filter(|it| it[0] == op.lhs)
                    .map(|it| it[position]);
                let itself = (arm == op.lhs).then(|| cx.int(op.ty, (position == 1).into()));
                Some((position, inner.or(itself).filter(|&it| it != arm)?))
            })?;
    cx.change_operand(position, simpler)
}

/// `select a, false, b` => `!a && b`, `select a, b, true` => `!a || b`
fn boolean_arms(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let is_backwards = op.rhs == Constant::FALSE.into() || op.third == Constant::TRUE.into();
    let inverse = is_backwards.then(|| cx.not(op.lhs))?;
    Some(cx.select(inverse, op.third, op.rhs))
}

/// Whether `value` can be poison only if `condition` is.
fn is_poison_only_with(cx: &Combiner, value: Value, condition: Value, depth: u32) -> bool {
    let tested = Comparison::of(cx, condition).is_some_and(|it| value == it.lhs || value == it.rhs);
    let passes_on = |inst| {
        matches!(cx.opcode(inst), ICmp | And | Or | Xor | Add | ZExt | Trunc)
            && cx.flags(inst).is_empty()
    };
    tested
        || is_never_poison(cx, value)
        || value.as_inst().is_some_and(|inst| {
            depth < 2
                && passes_on(inst)
                && cx
                    .operands(inst)
                    .iter()
                    .all(|&it| is_poison_only_with(cx, it, condition, depth + 1))
        })
}

/// `a && b` => one test for both, or `a & b` if `b` adds no poison; dually for `||`
fn logical_is_bitwise(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (second, is_and) = match () {
        () if op.third == Constant::FALSE.into() => (op.rhs, true),
        () if op.rhs == Constant::TRUE.into() => (op.third, false),
        () => return None,
    };
    if is_poison_only_with(cx, second, op.lhs, 0) {
        return Some(cx.binary(if is_and { And } else { Or }, NONE, op.lhs, second));
    }
    merge_tests(cx, [op.lhs, second], is_and, false)
}

/// `select !a, x, y` => `select a, y, x`, except in a logical `&&` or `||`
fn condition_is_inverted(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let condition = cx.as_not(op.lhs).filter(|_| op.width.0 != 1)?;
    cx.editor.set_attachment(cx.inst, MetadataKind::PROF, None);
    cx.change_operands(&[condition, op.third, op.rhs])
}

/// `select a, 1, 0` => `zext a`, `select a, -1, 0` => `sext a`, and so for the inverse
fn literals_extend_condition(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (yes, no) = (op.literal?, cx.literal(op.third)?);
    let extension = match yes | no {
        _ if yes != 0 && no != 0 || op.ty.is_vector() != cx.value_type(op.lhs).is_vector() => {
            return None;
        }
        1 => ZExt,
        all if all == op.width.mask() => SExt,
        _ => return None,
    };
    let condition = if no == 0 { op.lhs } else { cx.not(op.lhs) };
    Some(cx.cast(extension, condition, op.ty))
}

/// `select (x < y), x, y` => `min(x, y)`, and so on. A literal arm may be next to the bound.
fn picks_an_extreme(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let test = Comparison::of(cx, op.lhs).filter(|_| op.is_narrow && op.width.0 > 1)?;
    let (test, other) = match () {
        () if op.rhs == test.lhs => (test, op.third),
        () if op.third == test.lhs => (test.being(false), op.rhs),
        () => return None,
    };
    let (intrinsic, neighbour) = extreme(cx, test, op.width)?;
    let neighbour = neighbour.map(|it| cx.int(op.ty, it));
    (other == test.rhs || Some(other) == neighbour)
        .then(|| cx.intrinsic(intrinsic, &[test.lhs, other]))
}

/// What picks the left operand of a test where it holds, and else its bound. If that is a literal,
/// also the number beside it that may take its place.
fn extreme(cx: &Combiner, test: Comparison, width: Width) -> Option<(Intrinsic, Option<u64>)> {
    let (intrinsic, step, edge) = match test.predicate {
        Ult => (Intrinsic::UMin, u64::MAX, 0),
        Ule => (Intrinsic::UMin, 1, width.mask()),
        Ugt => (Intrinsic::UMax, 1, width.mask()),
        Uge => (Intrinsic::UMax, u64::MAX, 0),
        Slt => (Intrinsic::SMin, u64::MAX, width.sign()),
        Sle => (Intrinsic::SMin, 1, width.sign() - 1),
        Sgt => (Intrinsic::SMax, 1, width.sign() - 1),
        Sge => (Intrinsic::SMax, u64::MAX, width.sign()),
        Eq | Ne => return None,
    };
    let bound = cx.literal(test.rhs).filter(|&it| it != edge);
    Some((intrinsic, bound.map(|it| width.wrap(it.wrapping_add(step)))))
}

/// `select (x < C), C, min(x, D)` => `max(min(x, D), C)`, and so on; also where the arms are truncated
fn clamps(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let test = Comparison::of(cx, op.lhs).filter(|_| op.is_narrow && op.width.0 > 1)?;
    let (test, kept, other) = match (op.literal, cx.literal(op.third)) {
        (None, Some(other)) => (test, op.rhs, other),
        (Some(other), None) => (test.being(false), op.third, other),
        _ => return None,
    };
    let (inner, width) = (cx.as_cast(kept, Trunc).unwrap_or(kept), cx.width(test.lhs)?);
    let (intrinsic, neighbour) = extreme(cx, test, width)?;
    let mut bounds = [cx.literal(test.rhs)?].into_iter().chain(neighbour);
    let bound = bounds.find(|&it| op.width.wrap(it) == other)?;
    let (opposite, order) = match intrinsic {
        Intrinsic::UMin => (Intrinsic::UMax, Ule),
        Intrinsic::UMax => (Intrinsic::UMin, Uge),
        Intrinsic::SMin => (Intrinsic::SMax, Sle),
        _ => (Intrinsic::SMin, Sge),
    };
    let is_other_side = |call| {
        cx.editor.intrinsic(call) == Some(opposite)
            && cx.operand(call, 1) == test.lhs
            && cx
                .literal(cx.operand(call, 2))
                .is_some_and(|it| compare_integers(order, width.0, it.into(), bound.into()))
    };
    if inner != test.lhs && !inner.as_inst().is_some_and(is_other_side) {
        return None;
    }
    // The old call may state a range that holds only where it is chosen.
    let inner = match inner.as_inst().filter(|_| inner != test.lhs) {
        Some(call) => cx.intrinsic(opposite, &[test.lhs, cx.operand(call, 2)]),
        None => inner,
    };
    let clamped = cx.intrinsic(intrinsic, &[inner, cx.int(cx.value_type(inner), bound)]);
    Some(cx.cast(Trunc, clamped, op.ty))
}

/// `select (x < 0), -(sext x), ext x` => `zext (abs x)`
fn picks_narrow_magnitude(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let test = Comparison::of(cx, op.lhs)?;
    let (negated, plain) = match (
        test.predicate,
        cx.width(test.lhs)?.signed(cx.literal(test.rhs)?),
    ) {
        (Slt, 0) => (op.rhs, op.third),
        (Sgt, -1) => (op.third, op.rhs),
        _ => return None,
    };
    let sources = [
        cx.as_cast(cx.as_negation(negated)?, SExt)?,
        cx.as_extension(plain)?.0,
    ];
    let magnitude = (sources == [test.lhs; 2])
        .then(|| cx.intrinsic(Intrinsic::Abs, &[test.lhs, Constant::FALSE.into()]))?;
    Some(cx.cast(ZExt, magnitude, op.ty))
}

/// `select (x < 0), -x, x` => `abs(x)`
fn picks_magnitude(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let test = Comparison::of(cx, op.lhs)?;
    let (negated, x) = match (test.predicate, op.width.signed(cx.literal(test.rhs)?)) {
        (Slt, 0 | 1) => (op.rhs, op.third),
        (Sgt, -1 | 0) => (op.third, op.rhs),
        _ => return None,
    };
    let fits = x == test.lhs && cx.as_negation(negated) == Some(x);
    fits.then(|| cx.intrinsic(Intrinsic::Abs, &[x, Constant::FALSE.into()]))
}

/// `select a, ext x, ext y` => `ext (select a, x, y)`
fn arms_share_a_cast(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, extension) = cx.as_extension(cx.sole(op.rhs)?)?;
    let y = cx
        .as_cast(cx.sole(op.third)?, extension)
        .filter(|&y| cx.value_type(y) == cx.value_type(x))?;
    let narrow = cx.select(op.lhs, x, y);
    Some(cx.cast(extension, narrow, op.ty))
}

/// `select a, (select b, x, y), y` => `select (a && b), x, y`, and dually
fn conditions_join(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let inner = |arm| {
        cx.as_select(cx.sole(arm)?)
            .filter(|it| cx.value_type(it[0]) == cx.value_type(op.lhs) && op.width.0 != 1)
    };
    let ty = cx.value_type(op.lhs);
    let (arms, [_, yes, no]) = match (inner(op.rhs), inner(op.third)) {
        (Some(first), _) if first[2] == op.third => ([first[0], cx.int(ty, 0)], first),
        (_, Some(second)) if second[1] == op.rhs => ([cx.int(ty, 1), second[0]], second),
        _ => return None,
    };
    let joined = cx.select(op.lhs, arms[0], arms[1]);
    Some(cx.select(joined, yes, no))
}

/// `select a, x + y, x` => `x + (select a, y, 0)` for vectors, where that choice is one `and`
fn chooses_an_operand(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let changed = cx.sole(op.rhs).filter(|_| op.ty.is_vector())?.as_inst()?;
    let amount = match (cx.opcode(changed), cx.operands(changed)) {
        (Add | Sub | Or | Xor, &[first, second]) if first == op.third => second,
        (Add | Or | Xor, &[first, second]) if second == op.third => first,
        _ => return None,
    };
    let chosen = cx.select(op.lhs, amount, cx.module.zero(op.ty).into());
    Some(cx.binary(cx.opcode(changed), NONE, op.third, chosen))
}

/// `select a, ext x, 0` => `ext (select a, x, 0)` for vectors
fn chooses_before_extending(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, extension) = cx.as_extension(cx.sole(op.rhs).filter(|_| op.ty.is_vector())?)?;
    let zero = cx.literal(op.third).filter(|&it| it == 0)?;
    let narrow = cx.select(op.lhs, x, cx.int(cx.value_type(x), zero));
    Some(cx.cast(extension, narrow, op.ty))
}

/// `select m, (masked.load p, m, x), 0` => `masked.load p, m, 0`
fn masked_load_chooses(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let load = op.rhs.as_inst().filter(|_| op.ty.is_vector())?;
    (cx.editor.intrinsic(load)? == Intrinsic::MaskedLoad).then_some(())?;
    let [_, address, mask] = cx.first_operands(load);
    let is_zeroed = mask == op.lhs && op.third == cx.module.zero(op.ty).into();
    (is_zeroed && cx.has_one_use(op.rhs) && stated_align(cx, load, 1) == Align::ONE)
        .then_some(())?;
    // What the old call promises of its result need not hold of zero.
    let (types, arguments) = ([op.ty, cx.value_type(address)], [address, mask, op.third]);
    Some(
        cx.editor
            .at(load)
            .intrinsic(Intrinsic::MaskedLoad, &types, &arguments)
            .into(),
    )
}
