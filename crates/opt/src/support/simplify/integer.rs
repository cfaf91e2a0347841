//! Identities of integer arithmetic. None depends on a flag unless it says so.

use lindworm_analysis::conditions::Comparison;
use lindworm_ir::Opcode::*;
use lindworm_ir::edit::Editor;
use lindworm_ir::{ConstantKind, Flags, Type, Value};

use crate::support::pattern::{NSW, NUW, Op, Patterns};

rules! {
    &Editor;
    binary {
        poison_operand "add x poison" "udiv poison x";
        zero_on_the_right "add x 0" "mul x 0" "and x undef" "urem x 0" "ashr x 0" "sub x undef";
        zero_on_the_left "shl 0 x" "sdiv 0 x" "urem 0 x";
        ones_shift_to_ones "ashr -1 x";
        literal_on_the_right "mul x C" "sdiv x C" "udiv x C" "srem x C" "urem x C" "and x C" "or x C" "shl x C" "sdiv a C";
        same_operands "sub x x" "xor x x" "and x x" "or x x" "urem x x";
        inverse_cancels "sub (add x y) y" "add (sub x y) y" "sub x (sub x y)" "xor (xor x y) x";
        absorption "and x (or x y)" "or (and y x) x" "and x (and x y)" "or (or x y) x";
        complement "and x (xor x -1)" "or (xor x -1) x" "add x (xor x -1)";
        shift_comes_back "lshr (shl x y) y" "ashr (shl x y) y" "shl (lshr x y) y" "shl (ashr x y) y";
        division_cancels "udiv (mul x y) y" "sdiv (mul x y) y";
        bits_are_known "and (lshr x C) D" "or (or x C) D" "lshr (and x C) D" "and (add (shl x C) D) E" "and (mul (and x C) D) E"
            "and (sext.4 (or n C)) D" "and (ashr (and x C) D) E" "and (urem x C) D" "and (udiv x C) D" "and (sub C (and x D)) E"
            "and (select a C (shl x D)) E" "and (xor (and x C) D) E" "and (ctpop x) C" "and (umin x C) D" "and (smax x C) D";
        condition_decides_other "and (icmp x y) (icmp x y)" "or (icmp x C) (icmp (add x D) E)" "and (icmp x y) (icmp y x)";
    }
    resize {
        trunc_undoes_extension "trunc.4 (zext.8 x)" "trunc.4 (sext.8 x)";
        extension_undoes_trunc "zext.4 (trunc.2 x)" "sext.4 (trunc.2 x)";
    }
}

#[inline(always)]
fn is_zero(cx: &Editor, value: Value) -> bool {
    value
        .as_constant()
        .is_some_and(|it| cx.module.is_zero(it) || cx.module.is_undefined(it))
}

/// `x op poison` => `poison`, and likewise on the left
fn poison_operand(cx: &Editor, op: &Op) -> Option<Value> {
    let is_poison = |value: &Value| {
        let interned = value
            .as_constant()
            .filter(|it| it.interned_index().is_some());
        interned.is_some_and(|it| cx.module.constant(it) == ConstantKind::Poison)
    };
    [op.lhs, op.rhs].into_iter().find(is_poison)
}

/// `x + 0` => `x`, `x * 0` => `0`, `x / 0` => `poison`, and so on. `undef` may be taken for zero.
fn zero_on_the_right(cx: &Editor, op: &Op) -> Option<Value> {
    is_zero(cx, op.rhs).then(|| match op.opcode {
        Mul | And => cx.module.zero(op.ty).into(),
        UDiv | SDiv | URem | SRem => cx.module.poison(op.ty).into(),
        _ => op.lhs,
    })
}

/// `0 << x` => `0`, `0 / x` => `0`, and so on
fn zero_on_the_left(cx: &Editor, op: &Op) -> Option<Value> {
    ((UDiv..=AShr).contains(&op.opcode) && is_zero(cx, op.lhs))
        .then(|| cx.module.zero(op.ty).into())
}

/// `-1 >>s x` => `-1`
fn ones_shift_to_ones(cx: &Editor, op: &Op) -> Option<Value> {
    (op.opcode == AShr && cx.literal(op.lhs) == Some(op.width.mask())).then_some(op.lhs)
}

/// `x * 1` => `x`, `x % 1` => `0`, `x & -1` => `x`, `x | -1` => `-1`, too long a shift => `poison`
fn literal_on_the_right(cx: &Editor, op: &Op) -> Option<Value> {
    let number = op.literal?;
    match op.opcode {
        Mul | UDiv | SDiv if number == 1 => Some(op.lhs),
        URem | SRem if number == 1 => Some(cx.int(op.ty, 0)),
        And if number == op.width.mask() => Some(op.lhs),
        Or if number == op.width.mask() => Some(op.rhs),
        Shl | LShr | AShr if number >= op.width.0.into() => Some(cx.module.poison(op.ty).into()),
        _ => None,
    }
}

/// `x - x` => `0`, `x & x` => `x`, and so on
fn same_operands(cx: &Editor, op: &Op) -> Option<Value> {
    match op.opcode {
        _ if op.lhs != op.rhs => None,
        Sub | Xor | URem | SRem => Some(cx.module.zero(op.ty).into()),
        And | Or => Some(op.lhs),
        _ => None,
    }
}

/// `(x + y) - y` => `x`, `(x - y) + y` => `x`, `x - (x - y)` => `y`, `(x ^ y) ^ y` => `x`
fn inverse_cancels(cx: &Editor, op: &Op) -> Option<Value> {
    match op.opcode {
        Sub => cx.other_operand(op.lhs, Add, op.rhs).or_else(|| {
            let (x, y, _) = cx.as_binary(op.rhs, Sub)?;
            (x == op.lhs).then_some(y)
        }),
        Add => op.either_way(|difference, other| {
            let (x, y, _) = cx.as_binary(difference, Sub)?;
            (y == other).then_some(x)
        }),
        Xor => op.either_way(|inner, other| cx.other_operand(inner, Xor, other)),
        _ => None,
    }
}

/// `x & (x | y)` => `x`, `x & (x & y)` => `x & y`, and their duals
fn absorption(cx: &Editor, op: &Op) -> Option<Value> {
    let dual = match op.opcode {
        And => Or,
        Or => And,
        _ => return None,
    };
    op.either_way(|x, inner| {
        let repeated = || cx.other_operand(inner, op.opcode, x).map(|_| inner);
        cx.other_operand(inner, dual, x)
            .map(|_| x)
            .or_else(repeated)
    })
}

/// `x & ~x` => `0`, `x | ~x` => `-1`, `x + ~x` => `-1`
fn complement(cx: &Editor, op: &Op) -> Option<Value> {
    let number = match op.opcode {
        And => 0,
        Or | Add | Xor => u64::MAX,
        _ => return None,
    };
    op.either_way(|x, other| (cx.as_not(other)? == x).then(|| cx.int(op.ty, number)))
}

/// `(x << y) >> y` => `x` and `(x >> y) << y` => `x`, where a flag says that no bit was lost
fn shift_comes_back(cx: &Editor, op: &Op) -> Option<Value> {
    let ((x, y, flags), needed) = match op.opcode {
        LShr => (cx.as_binary(op.lhs, Shl)?, NUW),
        AShr => (cx.as_binary(op.lhs, Shl)?, NSW),
        Shl => (
            cx.as_binary(op.lhs, LShr)
                .or_else(|| cx.as_binary(op.lhs, AShr))?,
            Flags::EXACT,
        ),
        _ => return None,
    };
    (y == op.rhs && flags.contains(needed)).then_some(x)
}

/// `(x * y) / y` => `x`, where the product does not wrap
fn division_cancels(cx: &Editor, op: &Op) -> Option<Value> {
    let needed = match op.opcode {
        UDiv => NUW,
        SDiv => NSW,
        _ => return None,
    };
    let (_, _, flags) = cx.as_binary(op.lhs, Mul)?;
    cx.other_operand(op.lhs, Mul, op.rhs)
        .filter(|_| flags.contains(needed))
}

/// A mask that changes no bit goes, and one that leaves only known bits gives a literal.
fn bits_are_known(cx: &Editor, op: &Op) -> Option<Value> {
    let number = op
        .literal
        .filter(|_| matches!(op.opcode, And | Or | LShr))?;
    let known = cx.known(op.lhs, op.width);
    match op.opcode {
        And if known.possible() & !number == 0 => Some(op.lhs),
        And if number & !(known.zeros | known.ones) == 0 => {
            Some(cx.int(op.ty, known.ones & number))
        }
        Or if number & !known.ones == 0 => Some(op.lhs),
        LShr if known.possible() >> number == 0 => Some(cx.int(op.ty, 0)),
        _ => None,
    }
}

/// `a & b` => `a` where `a` implies `b`, and `false` where it rules `b` out; dually for `|`
fn condition_decides_other(cx: &Editor, op: &Op) -> Option<Value> {
    if op.ty != Type::I1 || !matches!(op.opcode, And | Or) {
        return None;
    }
    let is_and = op.opcode == And;
    op.either_way(|first, second| {
        let given = Comparison::of(cx, first)?.being(is_and);
        let outcome = given.implies(cx, Comparison::of(cx, second)?)?;
        Some(if outcome == is_and {
            first
        } else {
            cx.int(op.ty, outcome.into())
        })
    })
}

/// `trunc (ext x)` => `x`, at the type of `x`
fn trunc_undoes_extension(cx: &Editor, op: &Op) -> Option<Value> {
    let (x, _) = cx.as_extension(op.lhs)?;
    (cx.value_type(x) == op.ty).then_some(x)
}

/// `zext (trunc nuw x)` => `x`, `sext (trunc nsw x)` => `x`, at the type of `x`
fn extension_undoes_trunc(cx: &Editor, op: &Op) -> Option<Value> {
    let trunc = cx.made_by(op.lhs, Trunc)?;
    let (x, needed) = (
        cx.operand(trunc, 0),
        if op.opcode == ZExt { NUW } else { NSW },
    );
    (cx.value_type(x) == op.ty && cx.flags(trunc).contains(needed)).then_some(x)
}
