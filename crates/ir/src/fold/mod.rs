//! Evaluates instructions whose operands are constants.
//!
//! A result may be more defined than the instruction: `undef` is read as zero, and a broken flag
//! gives the wrapped value. Integers wider than 128 bits, and floating-point types other than
//! `float` and `double`, are left to run time.

mod address;
mod float;
mod integer;
mod intrinsic;
mod memory;

use smallvec::SmallVec;

pub use address::{offset_address, split_address};
pub use integer::compare_integers;
pub use intrinsic::fold_intrinsic;
pub use memory::{constant_bytes, load_constant, read_constant};

use crate::{
    Constant, ConstantKind, FloatPredicate, IntPredicate, Module, Opcode, Operation, Type,
};

/// Longer vectors and aggregates are not taken apart.
const MAX_ELEMENTS: u64 = 256;

type Elements = SmallVec<[Constant; 16]>;

/// The value of an instruction that neither touches memory nor calls.
pub fn fold(module: &Module, operation: Operation, operands: &[Constant]) -> Option<Constant> {
    let ty = operation.ty;
    match operation.opcode {
        Opcode::GetElementPtr => address::fold_element_address(module, operation, operands),
        Opcode::BitCast => memory::reinterpret(module, operands[0], ty),
        Opcode::Select if operands[0] == Constant::TRUE => Some(operands[1]),
        Opcode::Select if operands[0] == Constant::FALSE => Some(operands[2]),
        Opcode::ExtractValue => operands[1..].iter().try_fold(operands[0], |whole, &index| {
            module.element(whole, module.as_unsigned(index)? as u64)
        }),
        Opcode::InsertValue => insert(module, operands[0], operands[1], &operands[2..]),
        Opcode::ExtractElement => module.element(operands[0], lane_index(module, operands[1])?),
        Opcode::InsertElement => insert(module, operands[0], operands[1], &operands[2..]),
        Opcode::ShuffleVector => shuffle(module, ty, operands),
        opcode if !is_lanewise(opcode) => None,
        _ => lanewise(module, ty, operands, |ty, lanes| {
            fold_scalar(module, Operation { ty, ..operation }, lanes)
        }),
    }
}

fn is_lanewise(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.is_binary() || opcode.is_cast() || matches!(opcode, FNeg | ICmp | FCmp | Select | Freeze)
}

/// Applies `scalar` to scalars, or to each lane of vectors.
#[inline]
fn lanewise(
    module: &Module,
    ty: Type,
    operands: &[Constant],
    scalar: impl Fn(Type, &[Constant]) -> Option<Constant>,
) -> Option<Constant> {
    if !ty.is_vector() {
        return scalar(ty, operands);
    }
    let lane = |index| {
        let of = |&operand: &Constant| match module.constant_type(operand).is_vector() {
            true => module.element(operand, index),
            false => Some(operand),
        };
        let lanes: SmallVec<[_; 3]> = operands.iter().map(of).collect::<Option<_>>()?;
        scalar(module.types.scalar(ty), &lanes)
    };
    build(module, ty, lane)
}

fn build(module: &Module, ty: Type, element: impl Fn(u64) -> Option<Constant>) -> Option<Constant> {
    let count = module
        .types
        .element_count(ty)
        .filter(|&it| it <= MAX_ELEMENTS)?;
    let elements: Elements = (0..count).map(element).collect::<Option<_>>()?;
    Some(module.aggregate(ty, &elements))
}

fn fold_scalar(module: &Module, operation: Operation, operands: &[Constant]) -> Option<Constant> {
    let (opcode, ty) = (operation.opcode, operation.ty);
    let first = module.constant(operands[0]);
    let is_poison = |&operand: &Constant| module.constant(operand) == ConstantKind::Poison;
    match opcode {
        Opcode::Freeze => match first {
            ConstantKind::Undef | ConstantKind::Poison if ty.is_scalar() => Some(module.zero(ty)),
            ConstantKind::Int(_) | ConstantKind::Float(_) => Some(operands[0]),
            ConstantKind::Zero | ConstantKind::Global(_) => Some(operands[0]),
            _ => None,
        },
        Opcode::Select if is_poison(&operands[0]) => Some(module.poison(ty)),
        Opcode::Select => Some(operands[2 - bits_of(module, operands[0])? as usize]),
        _ if operands.iter().any(is_poison) => Some(module.poison(ty)),
        Opcode::Trunc | Opcode::IntToPtr | Opcode::PtrToInt if first == ConstantKind::Undef => {
            let is_whole = opcode == Opcode::Trunc
                || module.types.bit_width(ty)
                    == module.types.bit_width(module.constant_type(operands[0]));
            Some(if is_whole {
                module.undef(ty)
            } else {
                module.zero(ty)
            })
        }
        Opcode::ICmp => {
            let predicate = IntPredicate::ALL[operation.detail.0 as usize];
            let holds = match module.constant_type(operands[0]).int_bits() {
                Some(bits) => {
                    let (lhs, rhs) = (bits_of(module, operands[0])?, bits_of(module, operands[1])?);
                    compare_integers(predicate, bits, lhs, rhs)
                }
                None => address::compare(module, predicate, operands[0], operands[1])?,
            };
            Some(Constant::bool(holds))
        }
        Opcode::FCmp => {
            let predicate = FloatPredicate::ALL[operation.detail.0 as usize];
            float::compare(module, predicate, operands[0], operands[1]).map(Constant::bool)
        }
        Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::IntToPtr => {
            address::cast(module, opcode, operands[0], ty)
        }
        Opcode::Trunc | Opcode::ZExt | Opcode::SExt => {
            integer::resize(module, opcode, operands[0], ty)
        }
        _ if opcode.is_int_binary() => {
            integer::binary(module, opcode, ty, operands[0], operands[1])
        }
        _ => float::fold(module, opcode, ty, operands),
    }
}

/// The bits of a number of up to 128 bits. `undef` counts as zero.
#[inline]
fn bits_of(module: &Module, constant: Constant) -> Option<u128> {
    match module.constant(constant) {
        ConstantKind::Int(bits) | ConstantKind::Float(bits) => Some(bits),
        ConstantKind::Undef => {
            let width = module.types.bit_width(module.constant_type(constant))?;
            (width <= 128).then_some(0)
        }
        _ => None,
    }
}

fn lane_index(module: &Module, index: Constant) -> Option<u64> {
    module.as_unsigned(index)?.try_into().ok()
}

fn insert(module: &Module, whole: Constant, part: Constant, path: &[Constant]) -> Option<Constant> {
    let Some((&first, rest)) = path.split_first() else {
        return Some(part);
    };
    let changed = lane_index(module, first)?;
    let new = insert(module, module.element(whole, changed)?, part, rest)?;
    build(module, module.constant_type(whole), |index| {
        match index == changed {
            true => Some(new),
            false => module.element(whole, index),
        }
    })
}

fn shuffle(module: &Module, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let count = module
        .types
        .element_count(module.constant_type(operands[0]))?;
    build(module, ty, |lane| {
        match lane_index(module, module.element(operands[2], lane)?) {
            Some(source) => module.element(operands[(source / count) as usize], source % count),
            None => Some(module.poison(module.types.scalar(ty))),
        }
    })
}
