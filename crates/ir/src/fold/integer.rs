//! Arithmetic on integers of up to 128 bits.

use super::bits_of;
use crate::{Constant, IntPredicate, Module, Opcode, Type, sign_extend};

/// Whether a test holds for two zero-extended integers of a width.
#[inline]
pub fn compare_integers(predicate: IntPredicate, bits: u32, lhs: u128, rhs: u128) -> bool {
    use IntPredicate::*;
    let order = match predicate.is_signed() {
        true => sign_extend(lhs, bits).cmp(&sign_extend(rhs, bits)),
        false => lhs.cmp(&rhs),
    };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub(super) fn binary(
    module: &Module,
    opcode: Opcode,
    ty: Type,
    lhs: Constant,
    rhs: Constant,
) -> Option<Constant> {
    let (lhs, rhs, bits) = (bits_of(module, lhs)?, bits_of(module, rhs)?, ty.int_bits()?);
    let (signed_lhs, signed_rhs) = (sign_extend(lhs, bits), sign_extend(rhs, bits));
    let shift = (rhs < bits.into()).then_some(rhs as u32);
    let result = match opcode {
        Opcode::Add => Some(lhs.wrapping_add(rhs)),
        Opcode::Sub => Some(lhs.wrapping_sub(rhs)),
        Opcode::Mul => Some(lhs.wrapping_mul(rhs)),
        Opcode::UDiv => lhs.checked_div(rhs),
        Opcode::URem => lhs.checked_rem(rhs),
        Opcode::SDiv => signed_lhs.checked_div(signed_rhs).map(|it| it as u128),
        Opcode::SRem => signed_lhs.checked_rem(signed_rhs).map(|it| it as u128),
        Opcode::Shl => shift.map(|shift| lhs << shift),
        Opcode::LShr => shift.map(|shift| lhs >> shift),
        Opcode::AShr => shift.map(|shift| (signed_lhs >> shift) as u128),
        Opcode::And => Some(lhs & rhs),
        Opcode::Or => Some(lhs | rhs),
        _ => Some(lhs ^ rhs),
    };
    Some(result.map_or_else(|| module.poison(ty), |it| module.int128(ty, it as i128)))
}

pub(super) fn resize(
    module: &Module,
    opcode: Opcode,
    value: Constant,
    ty: Type,
) -> Option<Constant> {
    let (bits, from) = (
        bits_of(module, value)?,
        module.constant_type(value).int_bits()?,
    );
    Some(match opcode {
        Opcode::SExt => module.int128(ty, sign_extend(bits, from)),
        _ if ty.int_bits()? > 128 => module.wide_int(ty, &bits.into()),
        _ => module.int128(ty, bits as i128),
    })
}
