//! Reading constants as memory. Values are taken apart into bytes only on little-endian targets.

use super::{build, split_address};
use crate::{Constant, ConstantKind, Module, Type, TypeKind};

/// The most bytes that are put together into one value.
const MAX_BYTES: usize = 64;

/// The initializer of the constant variable that an address lies in, and the offset there.
fn constant_memory(module: &Module, address: Constant) -> Option<(Constant, u64)> {
    let (base, offset) = split_address(module, address);
    let global = base.as_global()?;
    let variable = module.globals[global].as_variable()?;
    let is_final =
        variable.constant && !variable.externally_initialized && !module.is_interposable(global);
    Some((
        variable.initializer.filter(|_| is_final)?,
        offset.try_into().ok()?,
    ))
}

/// What a load from an address gives, if it lies in a constant variable.
pub fn load_constant(module: &Module, address: Constant, ty: Type) -> Option<Constant> {
    let (initializer, offset) = constant_memory(module, address)?;
    read_constant(module, initializer, offset, ty)
}

/// The bytes from an address to the end of the constant array of numbers that it lies in.
pub fn constant_bytes(module: &Module, address: Constant) -> Option<&[u8]> {
    let (initializer, offset) = constant_memory(module, address)?;
    let is_text = module.types.element(module.constant_type(initializer), 0) == Some(Type::I8);
    match module.constant(initializer) {
        ConstantKind::Data(bytes) if is_text => bytes.get(offset as usize..),
        _ => None,
    }
}

/// The value of a type that lies some bytes into a constant.
pub fn read_constant(
    module: &Module,
    mut whole: Constant,
    mut offset: u64,
    ty: Type,
) -> Option<Constant> {
    let size = module
        .types
        .layout(ty)
        .ok()
        .filter(|it| !it.scalable)?
        .store_size;
    if offset.checked_add(size)? > store_size(module, whole)? || ty.is_target() {
        return None;
    }
    loop {
        match module.constant(whole) {
            _ if offset == 0 && module.constant_type(whole) == ty => return Some(whole),
            ConstantKind::Zero if ty != Type::X86_AMX => return Some(module.zero(ty)),
            ConstantKind::Undef | ConstantKind::Poison => return Some(module.undef(ty)),
            _ => {}
        }
        match member_at(module, whole, offset) {
            Some((member, start)) if offset - start + size <= store_size(module, member)? => {
                (whole, offset) = (member, offset - start);
            }
            _ => return from_bytes(module, whole, offset, ty),
        }
    }
}

fn store_size(module: &Module, constant: Constant) -> Option<u64> {
    let layout = module.types.layout(module.constant_type(constant)).ok()?;
    (!layout.scalable).then_some(layout.store_size)
}

/// The last member that starts at or before an offset, and where it starts.
fn member_at(module: &Module, whole: Constant, offset: u64) -> Option<(Constant, u64)> {
    let ty = module.constant_type(whole);
    let stride = match module.types.kind(ty) {
        TypeKind::Struct(_) => {
            let starts = module.types.field_offsets(ty).ok()?;
            let index = starts
                .partition_point(|&start| start <= offset)
                .checked_sub(1)?;
            return Some((module.element(whole, index as u64)?, starts[index]));
        }
        TypeKind::Array(element, _) => module.types.layout(element).ok()?.size,
        TypeKind::Vector(vector) => whole_bytes(module, vector.element)?,
        _ => return None,
    };
    let index = offset.checked_div(stride)?;
    Some((module.element(whole, index)?, index * stride))
}

/// The size of a number that has no spare bits.
fn whole_bytes(module: &Module, ty: Type) -> Option<u64> {
    let bits = module
        .types
        .bit_width(ty)
        .filter(|_| ty != Type::PPC_FP128)?;
    (bits % 8 == 0 && bits <= 128).then_some(bits / 8)
}

/// One byte of a constant. Padding and `undef` read as zero.
fn byte_at(module: &Module, mut whole: Constant, mut offset: u64) -> Option<u8> {
    loop {
        match module.constant(whole) {
            _ if offset >= store_size(module, whole)? => return Some(0),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => return Some(0),
            ConstantKind::Data(bytes) => return Some(bytes[offset as usize]),
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => {
                whole_bytes(module, module.constant_type(whole))?;
                return Some((bits >> (8 * offset)) as u8);
            }
            _ => {
                let (member, start) = member_at(module, whole, offset)?;
                (whole, offset) = (member, offset - start);
            }
        }
    }
}

fn from_bytes(module: &Module, whole: Constant, offset: u64, ty: Type) -> Option<Constant> {
    let scalar = module.types.scalar(ty);
    let size = whole_bytes(module, scalar)?;
    if module.types.data_layout().is_big_endian()
        || module.types.bit_width(ty)? > 8 * MAX_BYTES as u64
    {
        return None;
    }
    let lane = |index: u64| {
        let mut bytes = (0..size)
            .rev()
            .map(|at| byte_at(module, whole, offset + index * size + at));
        let bits = bytes.try_fold(0, |bits: u128, byte| Some(bits << 8 | u128::from(byte?)))?;
        match module.types.kind(scalar) {
            TypeKind::Int(_) => Some(module.int128(scalar, bits as i128)),
            TypeKind::Float => Some(module.float(scalar, bits)),
            _ => (bits == 0).then(|| module.zero(scalar)),
        }
    };
    match ty.is_vector() {
        true => build(module, ty, lane),
        false => lane(0),
    }
}

/// `bitcast`
pub(super) fn reinterpret(module: &Module, value: Constant, ty: Type) -> Option<Constant> {
    match module.constant(value) {
        _ if ty == Type::X86_AMX => None,
        ConstantKind::Poison => Some(module.poison(ty)),
        _ => read_constant(module, value, 0, ty),
    }
}
