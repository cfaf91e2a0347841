//! Calls of the arithmetic intrinsics.

use super::{bits_of, float, lanewise};
use crate::{Constant, ConstantKind, Intrinsic, Module, Type, sign_extend, truncate};

/// The result, of type `ty`, of an intrinsic on constants.
pub fn fold_intrinsic(
    module: &Module,
    intrinsic: Intrinsic,
    ty: Type,
    arguments: &[Constant],
) -> Option<Constant> {
    let first = module.constant_type(*arguments.first()?);
    if ty.is_struct() {
        let (value, overflows) = with_overflow(module, intrinsic, first.int_bits()?, arguments)?;
        let fields = [
            module.int128(first, value as i128),
            Constant::bool(overflows),
        ];
        return Some(module.aggregate(ty, &fields));
    }
    if ty != first {
        return three_way(module, intrinsic, ty, arguments);
    }
    lanewise(module, ty, arguments, |ty, lanes| match ty.int_bits() {
        Some(bits) => Some(module.int128(ty, integer(module, intrinsic, bits, lanes)? as i128)),
        None => float::write(module, ty, floating(module, intrinsic, lanes)?),
    })
}

/// Poison may be any value, like `undef`.
fn argument(module: &Module, arguments: &[Constant], index: usize) -> Option<u128> {
    let constant = *arguments.get(index)?;
    match module.constant(constant) {
        ConstantKind::Poison => Some(0),
        _ => bits_of(module, constant),
    }
}

fn three_way(
    module: &Module,
    intrinsic: Intrinsic,
    ty: Type,
    arguments: &[Constant],
) -> Option<Constant> {
    let bits = module
        .constant_type(arguments[0])
        .int_bits()
        .filter(|&it| it <= 128)?;
    let (lhs, rhs) = (
        argument(module, arguments, 0)?,
        argument(module, arguments, 1)?,
    );
    let order = match intrinsic {
        Intrinsic::UCmp => lhs.cmp(&rhs),
        Intrinsic::SCmp => sign_extend(lhs, bits).cmp(&sign_extend(rhs, bits)),
        _ => return None,
    };
    Some(module.int(ty, order as i64))
}

fn with_overflow(
    module: &Module,
    intrinsic: Intrinsic,
    bits: u32,
    arguments: &[Constant],
) -> Option<(u128, bool)> {
    if bits > 128 {
        return None;
    }
    let (lhs, rhs) = (
        argument(module, arguments, 0)?,
        argument(module, arguments, 1)?,
    );
    let (signed_lhs, signed_rhs) = (sign_extend(lhs, bits), sign_extend(rhs, bits));
    let unsigned = |(value, wraps): (u128, bool)| (value, wraps || truncate(value, bits) != value);
    let signed = |(value, wraps): (i128, bool)| {
        (
            value as u128,
            wraps || sign_extend(value as u128, bits) != value,
        )
    };
    Some(match intrinsic {
        Intrinsic::UAddWithOverflow | Intrinsic::UAddSat => unsigned(lhs.overflowing_add(rhs)),
        Intrinsic::USubWithOverflow | Intrinsic::USubSat => unsigned(lhs.overflowing_sub(rhs)),
        Intrinsic::UMulWithOverflow => unsigned(lhs.overflowing_mul(rhs)),
        Intrinsic::SAddWithOverflow | Intrinsic::SAddSat => {
            signed(signed_lhs.overflowing_add(signed_rhs))
        }
        Intrinsic::SSubWithOverflow | Intrinsic::SSubSat => {
            signed(signed_lhs.overflowing_sub(signed_rhs))
        }
        Intrinsic::SMulWithOverflow => signed(signed_lhs.overflowing_mul(signed_rhs)),
        _ => return None,
    })
}

fn integer(
    module: &Module,
    intrinsic: Intrinsic,
    bits: u32,
    arguments: &[Constant],
) -> Option<u128> {
    let unused = 128_u32.checked_sub(bits)?;
    let (first, second) = (
        argument(module, arguments, 0)?,
        argument(module, arguments, 1),
    );
    let signed = |value| sign_extend(value, bits);
    let saturating = |limit| {
        let (value, overflows) = with_overflow(module, intrinsic, bits, arguments)?;
        Some(if overflows { limit } else { value })
    };
    let least_signed = 1_u128 << (bits - 1);
    Some(match intrinsic {
        Intrinsic::Abs => signed(first).unsigned_abs(),
        Intrinsic::SMax => signed(first).max(signed(second?)) as u128,
        Intrinsic::SMin => signed(first).min(signed(second?)) as u128,
        Intrinsic::UMax => first.max(second?),
        Intrinsic::UMin => first.min(second?),
        Intrinsic::Ctpop => first.count_ones().into(),
        Intrinsic::Ctlz => (first.leading_zeros() - unused).into(),
        Intrinsic::Cttz => first.trailing_zeros().min(bits).into(),
        Intrinsic::BSwap => first.swap_bytes() >> unused,
        Intrinsic::BitReverse => first.reverse_bits() >> unused,
        Intrinsic::UAddSat => saturating(u128::MAX)?,
        Intrinsic::USubSat => saturating(0)?,
        Intrinsic::SAddSat | Intrinsic::SSubSat => {
            saturating(least_signed - u128::from(signed(first) >= 0))?
        }
        Intrinsic::FShl | Intrinsic::FShr => {
            let shift = (argument(module, arguments, 2)? % u128::from(bits)) as u32;
            let left = if intrinsic == Intrinsic::FShl {
                shift
            } else {
                bits - shift
            };
            first.unbounded_shl(left) | second?.unbounded_shr(bits - left)
        }
        Intrinsic::Expect | Intrinsic::ExpectWithProbability => first,
        _ => return None,
    })
}

/// Only the operations that IEEE 754 defines exactly, so that every host agrees.
fn floating(module: &Module, intrinsic: Intrinsic, arguments: &[Constant]) -> Option<f64> {
    let first = float::read(module, arguments[0])?;
    Some(match intrinsic {
        Intrinsic::FAbs => first.abs(),
        Intrinsic::Sqrt => first.sqrt(),
        Intrinsic::Floor => first.floor(),
        Intrinsic::Ceil => first.ceil(),
        Intrinsic::Trunc => first.trunc(),
        Intrinsic::Round => first.round(),
        Intrinsic::RoundEven => first.round_ties_even(),
        _ => return None,
    })
}
