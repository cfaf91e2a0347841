//! Constant addresses: a global or null, and an offset.

use crate::{
    Constant, ConstantKind, Expression, Flags, Global, GlobalKind, IntPredicate, Linkage,
    MAX_NESTING, Module, Opcode, Operation, Type, TypeKind, sign_extend,
};

/// The bytes that constant indices add to an address, modulo 2^64.
fn index_offset(module: &Module, source: Type, indices: &[Constant]) -> Option<i64> {
    let (mut ty, mut offset) = (source, 0_i64);
    for (level, &index) in indices.iter().enumerate() {
        let index = module.as_signed(index)? as i64;
        match module.types.kind(ty) {
            _ if level == 0 => {}
            TypeKind::Struct(_) => {
                let field = module.types.field_offsets(ty).ok()?[index as usize];
                offset = offset.wrapping_add(field as i64);
                ty = module.types.element(ty, index as u64)?;
                continue;
            }
            TypeKind::Array(element, _) => ty = element,
            _ => return None,
        }
        let layout = module.types.layout(ty).ok().filter(|it| !it.scalable)?;
        offset = offset.wrapping_add(index.wrapping_mul(layout.size as i64));
    }
    Some(offset)
}

fn index_bits(module: &Module, pointer: Constant) -> Option<u32> {
    let space = module.constant_type(pointer).address_space()?;
    Some(module.types.data_layout().index_bits(space)).filter(|&bits| bits <= 64)
}

/// A constant pointer as the base under its `getelementptr`s, and the bytes that those add.
pub fn split_address(module: &Module, mut address: Constant) -> (Constant, i64) {
    let mut offset = 0_i64;
    for _ in 0..MAX_NESTING {
        let ConstantKind::Expression(expression) = module.constant(address) else {
            break;
        };
        if expression.opcode != Opcode::GetElementPtr {
            break;
        }
        let added = index_offset(module, expression.source_type, &expression.operands[1..]);
        let (Some(added), Some(bits)) = (added, index_bits(module, address)) else {
            break;
        };
        offset = sign_extend(offset.wrapping_add(added) as u128, bits) as i64;
        address = expression.operands[0];
    }
    (address, offset)
}

/// The address that lies some bytes after a constant one.
pub fn offset_address(module: &Module, address: Constant, bytes: i64) -> Option<Constant> {
    let ((base, offset), bits) = (split_address(module, address), index_bits(module, address)?);
    let offset = sign_extend(offset.wrapping_add(bytes) as u128, bits) as i64;
    if offset == 0 || module.is_undefined(base) {
        return Some(base);
    }
    let is_inside = base
        .as_global()
        .is_some_and(|global| is_inside(module, global, offset));
    let expression = Expression {
        source_type: Type::I8,
        flags: match is_inside {
            true => Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP,
            false => Flags::empty(),
        },
        ..Expression::new(
            Opcode::GetElementPtr,
            &[base, module.int(Type::int(bits), offset)],
        )
    };
    Some(module.expression(module.constant_type(base), &expression))
}

pub(super) fn fold_element_address(
    module: &Module,
    operation: Operation,
    operands: &[Constant],
) -> Option<Constant> {
    let bytes = index_offset(module, Type::from_bits(operation.detail.0), &operands[1..])?;
    offset_address(module, operands[0], bytes)
}

/// Whether an offset lies within a global that certainly exists.
fn is_inside(module: &Module, global: Global, offset: i64) -> bool {
    let data = &module.globals[global];
    let size = match data.kind {
        _ if data.linkage == Linkage::ExternWeak => 0,
        GlobalKind::Variable(_) => module.types.layout(data.value_type).map_or(0, |it| it.size),
        GlobalKind::Function(_) => 1,
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => 0,
    };
    (offset as u64) < size
}

/// Whether no other global of the module can have a global's address.
fn has_own_address(module: &Module, global: Global) -> bool {
    let data = &module.globals[global];
    !module.is_interposable(global) && data.unnamed_addr.is_none() && !data.is_declaration()
}

pub(super) fn compare(
    module: &Module,
    predicate: IntPredicate,
    lhs: Constant,
    rhs: Constant,
) -> Option<bool> {
    let ((lhs, lhs_offset), (rhs, rhs_offset)) =
        (split_address(module, lhs), split_address(module, rhs));
    let inside =
        |base: Constant, offset| base.as_global().filter(|&it| is_inside(module, it, offset));
    let is_plain = |base| {
        matches!(
            module.constant(base),
            ConstantKind::Global(_) | ConstantKind::Zero
        )
    };
    if lhs == rhs && is_plain(lhs) {
        let is_ordered = inside(lhs, lhs_offset)
            .and(inside(rhs, rhs_offset))
            .is_some();
        let is_decided = predicate.is_equality() || is_ordered && !predicate.is_signed();
        let (lhs, rhs) = ((lhs_offset as u64).into(), (rhs_offset as u64).into());
        return is_decided.then(|| super::compare_integers(predicate, 64, lhs, rhs));
    }
    let differ = match (inside(lhs, lhs_offset), inside(rhs, rhs_offset)) {
        (Some(lhs), Some(rhs)) => has_own_address(module, lhs) && has_own_address(module, rhs),
        (Some(_), None) => (rhs, rhs_offset) == (Constant::NULL, 0),
        (None, Some(_)) => (lhs, lhs_offset) == (Constant::NULL, 0),
        (None, None) => false,
    };
    (differ && predicate.is_equality()).then_some(predicate == IntPredicate::Ne)
}

/// Casts between pointers and integers, in the default address space.
pub(super) fn cast(module: &Module, opcode: Opcode, value: Constant, ty: Type) -> Option<Constant> {
    let from = module.constant_type(value);
    if from != Type::PTR && ty != Type::PTR {
        return None;
    }
    match module.constant(value) {
        ConstantKind::Zero | ConstantKind::Int(0) => Some(module.zero(ty)),
        ConstantKind::Int(_) if module.types.bit_width(from) == module.types.bit_width(ty) => {
            Some(module.expression(ty, &Expression::new(opcode, &[value])))
        }
        ConstantKind::Expression(inner) if inner.opcode == Opcode::IntToPtr => {
            let is_whole = module.types.bit_width(from) == module.types.bit_width(ty);
            Some(inner.operands[0]).filter(|&it| is_whole && module.constant_type(it) == ty)
        }
        _ => None,
    }
}
