//! Arithmetic on `float` and `double`, in the host's IEEE 754 operations.
//!
//! Anything that takes or gives a subnormal number, or gives a NaN, is left to run time: the first
//! depends on the function's mode, and the bits of the second on the processor. A `float` is
//! computed as a `double` and rounded again, which is exact for these operations (Figueroa, 1995).

use super::bits_of;
use crate::{Constant, FloatPredicate, Module, Opcode, Type, sign_extend};

pub(super) fn read(module: &Module, constant: Constant) -> Option<f64> {
    let bits = bits_of(module, constant)?;
    match module.constant_type(constant) {
        Type::FLOAT => Some(f32::from_bits(bits as u32))
            .filter(|it| !it.is_subnormal())
            .map(f64::from),
        Type::DOUBLE => Some(f64::from_bits(bits as u64)).filter(|it| !it.is_subnormal()),
        _ => None,
    }
}

pub(super) fn write(module: &Module, ty: Type, number: f64) -> Option<Constant> {
    let bits = match ty {
        _ if number.is_nan() || number.is_subnormal() => return None,
        Type::FLOAT if !(number as f32).is_subnormal() => (number as f32).to_bits().into(),
        Type::DOUBLE => number.to_bits().into(),
        _ => return None,
    };
    Some(module.float(ty, bits))
}

pub(super) fn compare(
    module: &Module,
    predicate: FloatPredicate,
    lhs: Constant,
    rhs: Constant,
) -> Option<bool> {
    let outcome = match read(module, lhs)?.partial_cmp(&read(module, rhs)?) {
        Some(std::cmp::Ordering::Equal) => FloatPredicate::Oeq,
        Some(std::cmp::Ordering::Greater) => FloatPredicate::Ogt,
        Some(std::cmp::Ordering::Less) => FloatPredicate::Olt,
        None => FloatPredicate::Uno,
    };
    Some(predicate as u8 & outcome as u8 != 0)
}

pub(super) fn fold(
    module: &Module,
    opcode: Opcode,
    ty: Type,
    operands: &[Constant],
) -> Option<Constant> {
    let operand = |index: usize| read(module, operands[index]);
    let result = match opcode {
        Opcode::FAdd => operand(0)? + operand(1)?,
        Opcode::FSub => operand(0)? - operand(1)?,
        Opcode::FMul => operand(0)? * operand(1)?,
        Opcode::FDiv => operand(0)? / operand(1)?,
        Opcode::FRem => operand(0)? % operand(1)?,
        Opcode::FNeg => -operand(0)?,
        Opcode::FpExt | Opcode::FpTrunc => operand(0)?,
        Opcode::SiToFp | Opcode::UiToFp => from_integer(module, opcode, operands[0], ty)?,
        Opcode::FpToSi | Opcode::FpToUi => return to_integer(module, opcode, operand(0)?, ty),
        _ => return None,
    };
    write(module, ty, result)
}

/// Rounds once, straight to the type's precision.
fn from_integer(module: &Module, opcode: Opcode, value: Constant, ty: Type) -> Option<f64> {
    let unsigned = bits_of(module, value)?;
    let signed = sign_extend(unsigned, module.constant_type(value).int_bits()?);
    Some(match (opcode, ty) {
        (Opcode::SiToFp, Type::FLOAT) => (signed as f32).into(),
        (Opcode::SiToFp, _) => signed as f64,
        (_, Type::FLOAT) => (unsigned as f32).into(),
        _ => unsigned as f64,
    })
}

fn to_integer(module: &Module, opcode: Opcode, number: f64, ty: Type) -> Option<Constant> {
    let span = (1_u128 << ty.int_bits().filter(|&bits| bits <= 64)?) as f64;
    let range = match opcode {
        Opcode::FpToSi => -span / 2.0..span / 2.0,
        _ => 0.0..span,
    };
    Some(match range.contains(&number.trunc()) {
        true => module.int128(ty, number as i128),
        false => module.poison(ty),
    })
}
