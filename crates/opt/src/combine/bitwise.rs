//! Rules for `and`, `or` and `xor`. New instructions have no flags.

use lindworm_analysis::conditions::{Arc, Comparison, outcomes};
use lindworm_ir::IntPredicate::*;
use lindworm_ir::Opcode::*;
use lindworm_ir::{FloatPredicate, IntPredicate, Value};

use super::Combiner;
use super::demanded_bits::reduce_operand;
use super::permutation::{loads_a_word, rotates, swaps_bytes};
use crate::support::pattern::{NONE, Op, Patterns};

rules! {
    &mut Combiner;
    and {
        literals_join "and (and x C) D";
        masked_out_bits "and (or x C) D" "and (add x C) D" "and (xor (and x C) y) D" "and (ashr x C) D" "and (sext.4 n) C"
            "and (shl (or x C) D) E" "and (lshr (and x C) D) E" "and (mul (and x C) y) D" "and (zext.4 (or n C)) D"
            "and (or (shl x C) y) D" "and (sub x (shl y C)) D";
        works_before_extension "and (zext.4 n) (zext.4 m)" "and (zext.4 n) C" "and (sext.4 n) (sext.4 m)";
        inverses_merge "and (xor x -1) (xor y -1)";
        tests_merge "and (icmp x y) (icmp x y)" "and (icmp x C) (icmp x D)" "and (eq x 0) (eq y 0)"
            "and (icmp (add x C) D) (icmp x E)" "and (eq (and x C) 0) (eq (and x D) 0)" "and (sgt x -1) (icmp x (lshr y 1))";
    }
    or {
        literals_join "or (or x C) D";
        masked_out_bits "or (and x C) D";
        works_before_extension "or (zext.4 n) C" "or (sext.4 a) (sext.4 b)";
        inverses_merge "or (xor x -1) (xor y -1)";
        common_mask "or (and x C) (and x D)" "or (and x y) (and z y)";
        tests_merge "or (icmp x y) (icmp y x)" "or (icmp x C) (icmp x D)" "or (ne x 0) (ne y 0)" "or (slt x 0) (icmp x (lshr y 1))";
        rotates "or (shl x C) (lshr y D)" "or (shl x y) (lshr x (sub 4 y))" "or (lshr x (and y 3)) (shl x (and (sub 0 y) 3))";
        swaps_bytes "or (or (shl w 24) (and (shl w 8) 16711680)) (or (and (lshr w 8) 65280) (lshr w 24))";
        loads_a_word;
    }
    xor {
        literals_join "xor (xor x C) D";
        inverts_test "xor (icmp x y) 1";
        inverts_sum "xor (add x C) -1" "xor (sub C x) -1";
        works_before_extension "xor (zext.4 a) 1" "xor (zext.4 n) (zext.4 m)";
        common_mask "xor (and x y) (and x z)";
    }
}

/// `(x & C) & D` => `x & (C & D)`, and likewise for `|` and `^`
fn literals_join(cx: &mut Combiner, op: &Op) -> Option<Value> {
    op.rhs.as_constant()?;
    let (x, first, _) = cx
        .as_binary(op.lhs, op.opcode)
        .filter(|it| it.1.as_constant().is_some())?;
    let joined = cx.binary(op.opcode, NONE, first, op.rhs);
    Some(cx.binary(op.opcode, NONE, x, joined))
}

/// The bits that a mask clears or sets need not be computed.
fn masked_out_bits(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let demanded = if op.opcode == And {
        op.literal?
    } else {
        op.width.wrap(!op.literal?)
    };
    reduce_operand(cx, op, demanded)
}

/// `ext x & ext y` => `ext (x & y)`, and likewise for `|`, `^` and a literal that fits
fn works_before_extension(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, extension) = cx.as_extension(op.lhs)?;
    let (ty, width) = (cx.value_type(x), cx.width(x)?);
    let y = match op.literal {
        Some(number) if extension == ZExt && (op.opcode == And || number <= width.mask()) => {
            cx.sole(op.lhs).map(|_| cx.int(ty, number))?
        }
        Some(_) => return None,
        None => {
            cx.sole(op.lhs).or(cx.sole(op.rhs))?;
            cx.as_cast(op.rhs, extension)
                .filter(|&y| cx.value_type(y) == ty)?
        }
    };
    let narrow = cx.binary(op.opcode, NONE, x, y);
    Some(cx.cast(extension, narrow, op.ty))
}

/// `~x & ~y` => `~(x | y)`, and its dual
fn inverses_merge(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, y) = (cx.as_not(cx.sole(op.lhs)?)?, cx.as_not(cx.sole(op.rhs)?)?);
    let merged = cx.binary(if op.opcode == And { Or } else { And }, NONE, x, y);
    Some(cx.not(merged))
}

/// `(x & y) | (x & z)` => `x & (y | z)`, and likewise for `^`
fn common_mask(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (first, second, _) = cx.as_binary(cx.sole(op.lhs)?, And)?;
    let mut orders = [(first, second), (second, first)].into_iter();
    let (x, y, z) =
        orders.find_map(|(x, y)| Some((x, y, cx.other_operand(cx.sole(op.rhs)?, And, x)?)))?;
    let merged = cx.binary(op.opcode, NONE, y, z);
    Some(cx.binary(And, NONE, x, merged))
}

/// The opposite of a comparison that has one use.
pub fn inverse_test(cx: &mut Combiner, test: Value) -> Option<Value> {
    let inst = cx.sole(test)?.as_inst()?;
    let operation = match cx.opcode(inst) {
        ICmp => cx.operation(inst).with(cx.int_predicate(inst).inverse()),
        FCmp => cx
            .operation(inst)
            .with(FloatPredicate::inverse(cx.float_predicate(inst))),
        _ => return None,
    };
    Some(cx.make(operation, &cx.first_operands::<2>(inst)))
}

/// `!(x < y)` => `x >= y`, and so on
fn inverts_test(cx: &mut Combiner, op: &Op) -> Option<Value> {
    (op.width.0 == 1 && op.literal == Some(1)).then(|| inverse_test(cx, op.lhs))?
}

/// `~(x + C)` => `~C - x`, `~(C - x)` => `x + ~C`
fn inverts_sum(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let inner = cx
        .sole(op.lhs)
        .filter(|_| op.literal == Some(op.width.mask()))?;
    if let Some((x, added, _)) = cx.as_binary_with(inner, Add) {
        return Some(cx.binary(Sub, NONE, cx.int(op.ty, !added), x));
    }
    let (minuend, x, _) = cx.as_binary(inner, Sub)?;
    Some(cx.binary_with(Add, NONE, x, !cx.literal(minuend)?))
}

/// Two comparisons become one.
fn tests_merge(cx: &mut Combiner, op: &Op) -> Option<Value> {
    (op.width.0 == 1).then(|| merge_tests(cx, [op.lhs, op.rhs], op.opcode == And, true))?
}

/// One test for `first && second` or `first || second`. Unless `both_count`, the second may be
/// poison where the first decides, so the answer may use only values that the first uses.
pub fn merge_tests(
    cx: &mut Combiner,
    sides: [Value; 2],
    is_and: bool,
    both_count: bool,
) -> Option<Value> {
    if let Some(merged) = merge_float_tests(cx, sides, is_and) {
        return Some(merged);
    }
    // By De Morgan's law, all below is about `||`.
    let [first, second] = sides.map(|side| Some(Comparison::of(cx, side)?.being(!is_and)));
    let (first, second) = (first?, second?);
    let second = if second.lhs == first.rhs {
        second.swapped()
    } else {
        second
    };
    let is_cheaper = cx.has_one_use(sides[0]) && cx.has_one_use(sides[1]);
    let merged = if (first.lhs, first.rhs) == (second.lhs, second.rhs) {
        let either = outcomes(first.predicate) | outcomes(second.predicate);
        let predicate = *IntPredicate::ALL
            .iter()
            .find(|&&it| outcomes(it) == either)?;
        Comparison { predicate, ..first }
    } else if !is_cheaper {
        return None;
    } else {
        either_arc(cx, first, second)
            .or_else(|| either_nonzero(cx, first, second, both_count))
            .or_else(|| outside_bounds(cx, first, second).filter(|_| both_count))?
    };
    let merged = merged.being(!is_and);
    Some(cx.compare(merged.predicate, merged.lhs, merged.rhs))
}

/// Two tests of the same floats are one that accepts what both do, or either. It has no flags.
fn merge_float_tests(cx: &mut Combiner, sides: [Value; 2], is_and: bool) -> Option<Value> {
    let (first, second) = (cx.made_by(sides[0], FCmp)?, cx.made_by(sides[1], FCmp)?);
    let ([x, y], one) = (cx.first_operands(first), cx.float_predicate(first) as usize);
    let other = match cx.first_operands(second) {
        operands if operands == [x, y] => cx.float_predicate(second),
        operands => (operands == [y, x]).then(|| cx.float_predicate(second).swapped())?,
    } as usize;
    let merged = FloatPredicate::ALL[if is_and { one & other } else { one | other }];
    Some(cx.make(cx.operation(first).with_flags(NONE).with(merged), &[x, y]))
}

/// Tests of one value against literals are one test of a range, or of all bits but one.
fn either_arc(cx: &mut Combiner, first: Comparison, second: Comparison) -> Option<Comparison> {
    let ((x, first), (other, second)) = (first.as_arc(cx)?, second.as_arc(cx)?);
    let ty = cx.value_type(x);
    let bit = first.start ^ second.start;
    match first.union(second) {
        _ if x != other => None,
        Some(arc) => Some(test_of_arc(cx, x, arc)),
        None if (first.count, second.count) == (1, 1) && bit.is_power_of_two() => {
            let lhs = cx.binary_with(And, NONE, x, !bit);
            Some(Comparison {
                predicate: Eq,
                lhs,
                rhs: cx.int(ty, first.start & !bit),
            })
        }
        None => None,
    }
}

/// The simplest test of whether a value lies in an arc.
pub fn test_of_arc(cx: &mut Combiner, x: Value, arc: Arc) -> Comparison {
    let (sign, before) = (arc.width.sign(), arc.start.wrapping_sub(1));
    let (predicate, lhs, bound) = match () {
        () if arc.count == 0 => (Ult, x, 0),
        () if arc.is_full() => (Uge, x, 0),
        () if arc.count == 1 => (Eq, x, arc.start),
        () if arc.complement().count == 1 => (Ne, x, arc.end()),
        () if arc.start == 0 => (Ult, x, arc.end()),
        () if arc.end() == 0 => (Ugt, x, before),
        () if arc.start == sign => (Slt, x, arc.end()),
        () if arc.end() == sign => (Sgt, x, before),
        () => (
            Ult,
            cx.binary_with(Add, NONE, x, arc.start.wrapping_neg()),
            arc.count as u64,
        ),
    };
    Comparison {
        predicate,
        lhs,
        rhs: cx.int(cx.value_type(x), bound),
    }
}

/// `x != 0 || y != 0` => `(x | y) != 0`
fn either_nonzero(
    cx: &mut Combiner,
    first: Comparison,
    second: Comparison,
    both_count: bool,
) -> Option<Comparison> {
    let is_test = |test: Comparison| test.predicate == Ne && cx.literal(test.rhs) == Some(0);
    if !is_test(first) || !is_test(second) || first.rhs != second.rhs {
        return None;
    }
    let lhs = match (
        cx.as_binary_with(first.lhs, And),
        cx.as_binary_with(second.lhs, And),
    ) {
        (Some((x, some, _)), Some((y, more, _))) if x == y => {
            cx.binary_with(And, NONE, x, some | more)
        }
        _ if both_count => cx.binary(Or, NONE, first.lhs, second.lhs),
        _ => return None,
    };
    Some(Comparison { lhs, ..first })
}

/// `x < 0 || x >= y` => `x >=u y`, where `y` is not negative
fn outside_bounds(cx: &Combiner, first: Comparison, second: Comparison) -> Option<Comparison> {
    let ((x, arc), width) = (first.as_arc(cx)?, cx.width(second.rhs)?);
    let is_sign_test = x == second.lhs && arc == Arc::passing(Slt, 0, width);
    let fits = is_sign_test
        && matches!(second.predicate, Sge | Sgt)
        && cx.range(second.rhs, width).is_non_negative();
    fits.then(|| Comparison {
        predicate: second.predicate.unsigned(),
        ..second
    })
}
