//! Integer arithmetic, with every flag. Bitwise operations keep track of single unknown bits.

use std::cmp::Ordering;

use lindworm_ir::{Flags, IntPredicate, Opcode, sign_extend, truncate};

use crate::datum::strict;
use crate::{Datum, Outcome, undefined};

/// The wrapped result of `add`, `sub` or `mul`, and whether it overflows unsigned and signed.
pub fn overflowing(opcode: Opcode, bits: u32, lhs: u128, rhs: u128) -> (u128, bool, bool) {
    let (left, right) = (sign_extend(lhs, bits), sign_extend(rhs, bits));
    let ((value, carries), (signed, overflows)) = match opcode {
        Opcode::Add => (lhs.overflowing_add(rhs), left.overflowing_add(right)),
        Opcode::Sub => (lhs.overflowing_sub(rhs), left.overflowing_sub(right)),
        _ => (lhs.overflowing_mul(rhs), left.overflowing_mul(right)),
    };
    (
        value,
        carries || truncate(value, bits) != value,
        overflows || sign_extend(value, bits) != signed,
    )
}

fn keeps_promises(flags: Flags, wraps_unsigned: bool, wraps_signed: bool) -> bool {
    !(wraps_unsigned && flags.contains(Flags::NO_UNSIGNED_WRAP)
        || wraps_signed && flags.contains(Flags::NO_SIGNED_WRAP))
}

pub fn binary(opcode: Opcode, flags: Flags, bits: u32, lhs: &Datum, rhs: &Datum) -> Outcome<Datum> {
    Ok(match opcode {
        Opcode::Add | Opcode::Sub | Opcode::Mul => strict([lhs, rhs], bits, |[lhs, rhs]| {
            let (value, carries, overflows) = overflowing(opcode, bits, lhs, rhs);
            keeps_promises(flags, carries, overflows).then_some(value)
        }),
        Opcode::Shl | Opcode::LShr | Opcode::AShr => shift(opcode, flags, bits, lhs, rhs),
        Opcode::And | Opcode::Or | Opcode::Xor => bitwise(opcode, flags, bits, lhs, rhs),
        _ => divide(opcode, flags, bits, lhs, rhs)?,
    })
}

fn divide(opcode: Opcode, flags: Flags, bits: u32, lhs: &Datum, rhs: &Datum) -> Outcome<Datum> {
    let (divisor, is_signed) = (
        rhs.definite("a divisor")?,
        matches!(opcode, Opcode::SDiv | Opcode::SRem),
    );
    if divisor == 0 {
        return undefined("a division by zero");
    }
    if is_signed
        && sign_extend(divisor, bits) == -1
        && lhs.definite("what is divided by -1")? == 1 << (bits - 1)
    {
        return undefined("a signed division overflows");
    }
    Ok(strict([lhs], bits, |[dividend]| {
        let (left, right) = (sign_extend(dividend, bits), sign_extend(divisor, bits));
        let (quotient, remainder) = match is_signed {
            true => ((left / right) as u128, (left % right) as u128),
            false => (dividend / divisor, dividend % divisor),
        };
        match opcode {
            Opcode::URem | Opcode::SRem => Some(remainder),
            _ => (remainder == 0 || !flags.contains(Flags::EXACT)).then_some(quotient),
        }
    }))
}

fn shift(opcode: Opcode, flags: Flags, bits: u32, lhs: &Datum, rhs: &Datum) -> Datum {
    let (&Datum::Bits { value, unknown }, Some(amount)) =
        (lhs, rhs.known().filter(|&it| it < bits.into()))
    else {
        return Datum::Poison;
    };
    let apply = |opcode, number: u128| match opcode {
        Opcode::Shl => truncate(number << amount, bits),
        Opcode::LShr => number >> amount,
        _ => truncate((sign_extend(number, bits) >> amount) as u128, bits),
    };
    let result = apply(opcode, value);
    let is_sound = match opcode {
        Opcode::Shl => keeps_promises(
            flags,
            apply(Opcode::LShr, result) != value,
            apply(Opcode::AShr, result) != value,
        ),
        _ => !flags.contains(Flags::EXACT) || apply(Opcode::Shl, result) == value,
    };
    if is_sound {
        Datum::partly(result, apply(opcode, unknown), bits)
    } else {
        Datum::Poison
    }
}

fn bitwise(opcode: Opcode, flags: Flags, bits: u32, lhs: &Datum, rhs: &Datum) -> Datum {
    let (
        &Datum::Bits {
            value: a,
            unknown: a_free,
        },
        &Datum::Bits {
            value: b,
            unknown: b_free,
        },
    ) = (lhs, rhs)
    else {
        return Datum::Poison;
    };
    match opcode {
        Opcode::And => Datum::partly(a & b, (a | a_free) & (b | b_free) & !(a & b), bits),
        Opcode::Or if flags.contains(Flags::DISJOINT) && a & b != 0 => Datum::Poison,
        Opcode::Or => Datum::partly(a | b, (a_free | b_free) & !(a | b), bits),
        _ => Datum::partly(a ^ b, a_free | b_free, bits),
    }
}

pub fn order(is_signed: bool, bits: u32, lhs: u128, rhs: u128) -> Ordering {
    let bias = u128::from(is_signed) << (bits - 1);
    (lhs ^ bias).cmp(&(rhs ^ bias))
}

pub fn compare(
    predicate: IntPredicate,
    flags: Flags,
    bits: u32,
    lhs: &Datum,
    rhs: &Datum,
) -> Datum {
    strict([lhs, rhs], 1, |[lhs, rhs]| {
        let order = order(predicate.is_signed(), bits, lhs, rhs);
        let holds = match predicate.unsigned() {
            IntPredicate::Eq => order.is_eq(),
            IntPredicate::Ne => order.is_ne(),
            IntPredicate::Ugt => order.is_gt(),
            IntPredicate::Uge => order.is_ge(),
            IntPredicate::Ult => order.is_lt(),
            _ => order.is_le(),
        };
        ((lhs ^ rhs) >> (bits - 1) == 0 || !flags.contains(Flags::SAME_SIGN))
            .then_some(holds.into())
    })
}

/// `trunc`, `zext`, `sext`, and the casts of pointers, which extend with zeros.
pub fn resize(opcode: Opcode, flags: Flags, from: u32, to: u32, source: &Datum) -> Datum {
    let &Datum::Bits { value, unknown } = source else {
        return Datum::Poison;
    };
    let is_sound = match opcode {
        Opcode::Trunc => keeps_promises(
            flags,
            truncate(value, to) != value,
            sign_extend(value, to) != sign_extend(value, from),
        ),
        _ => !flags.contains(Flags::NON_NEGATIVE) || sign_extend(value, from) >= 0,
    };
    let extend = |number| {
        if opcode == Opcode::SExt {
            sign_extend(number, from) as u128
        } else {
            number
        }
    };
    if is_sound {
        Datum::partly(extend(value), extend(unknown), to)
    } else {
        Datum::Poison
    }
}
