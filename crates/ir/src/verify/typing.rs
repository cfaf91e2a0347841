//! The typing rules that instructions and constant expressions share.

use super::failure;
use crate::{
    Constant, ConstantKind, LayoutError, Module, Opcode, Result, TargetType, Type, TypeKind, Types,
};

/// Whether a value can have this type.
#[inline]
pub fn is_first_class(types: &Types, ty: Type) -> bool {
    ty != Type::VOID && !ty.is_function() && !types.as_struct(ty).is_some_and(|it| it.opaque)
}

/// Whether values of this type can lie in memory.
#[inline]
pub fn is_sized(types: &Types, ty: Type) -> bool {
    ty.is_scalar() || is_sized_compound(types, ty)
}

fn is_sized_compound(types: &Types, ty: Type) -> bool {
    match types.layout(ty) {
        Ok(layout) if layout.scalable => types.as_struct(ty).is_none_or(|shape| {
            shape
                .fields
                .iter()
                .all(|&field| field.is_vector() && field == shape.fields[0])
        }),
        Ok(_) | Err(LayoutError::TooLarge) => true,
        Err(_) => false,
    }
}

pub(super) fn is_scalable(types: &Types, ty: Type) -> bool {
    !ty.is_scalar() && types.layout(ty).is_ok_and(|layout| layout.scalable)
}

/// Checks that a compound type may hold its direct parts.
pub fn check_compound_type(types: &Types, ty: Type) -> Result<()> {
    let is_element = |ty: Type| {
        !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN) && !ty.is_function()
    };
    match types.kind(ty) {
        TypeKind::Vector(vector) => {
            ensure!(vector.lanes != 0, "a vector needs at least one lane");
            let is_opaque_lane = matches!(types.kind(vector.element), TypeKind::Target(target)
                if *target.name == *b"llvm.test.vectorelement");
            ensure!(
                vector.element.is_scalar() || is_opaque_lane,
                "invalid vector element type"
            );
        }
        TypeKind::Array(element, _) => {
            ensure!(
                is_element(element) && element != Type::X86_AMX,
                "invalid array element type"
            );
        }
        TypeKind::Struct(shape) => {
            ensure!(
                shape.fields.iter().all(|&it| is_element(it)),
                "invalid struct field type"
            );
        }
        TypeKind::Function(function) => {
            let result = function.result;
            let is_result =
                !result.is_function() && !matches!(result, Type::LABEL | Type::METADATA);
            ensure!(is_result, "invalid function result type");
            let is_parameter = |&ty: &Type| is_first_class(types, ty) && ty != Type::LABEL;
            ensure!(
                function.parameters.iter().all(is_parameter),
                "invalid parameter type"
            );
        }
        TypeKind::Target(target) => {
            let wanted = match &*target.name {
                b"aarch64.svcount" => (0, 0),
                b"riscv.vector.tuple" => (1, 1),
                b"amdgcn.named.barrier" => (0, 1),
                _ => return Ok(()),
            };
            let given = (target.types.len(), target.integers.len());
            ensure!(
                given == wanted,
                "the target type has the wrong number of parameters"
            );
        }
        _ => {}
    }
    Ok(())
}

/// Where values of a target extension type may be kept: in globals, and on the stack.
pub(super) fn storage_of(types: &Types, mut ty: Type) -> (bool, bool) {
    let own = |target: &TargetType| {
        let name = &*target.name;
        let anywhere = name.starts_with(b"spirv.") || name.starts_with(b"dx.");
        let local = [
            &b"aarch64.svcount"[..],
            b"riscv.vector.tuple",
            b"llvm.test.vectorelement",
        ];
        (
            anywhere || name == b"amdgcn.named.barrier",
            anywhere || local.contains(&name),
        )
    };
    let direct = |ty| match types.kind(ty) {
        TypeKind::Target(target) => own(target),
        _ => (true, true),
    };
    while let TypeKind::Array(element, _) = types.kind(ty) {
        ty = element;
    }
    let fields = types.as_struct(ty).map_or(&[][..], |shape| shape.fields);
    let parts = fields.iter().map(|&field| direct(field));
    parts.fold(direct(ty), |all, one| (all.0 && one.0, all.1 && one.1))
}

/// The number of lanes and whether they scale, or `None` for a scalar.
#[inline]
pub(super) fn shape(types: &Types, ty: Type) -> Option<(u32, bool)> {
    types.as_vector(ty).map(|it| (it.lanes, it.scalable))
}

/// Checks that a cast can turn one type into the other.
#[inline]
pub fn check_cast(types: &Types, opcode: Opcode, from: Type, to: Type) -> Result<()> {
    let (source, target) = (types.scalar(from), types.scalar(to));
    let order = |bits: fn(Type) -> Option<u32>| Some(bits(source)?.cmp(&bits(target)?));
    let lanes_suit = match opcode {
        Opcode::Trunc => order(Type::int_bits).is_some_and(|it| it.is_gt()),
        Opcode::ZExt | Opcode::SExt => order(Type::int_bits).is_some_and(|it| it.is_lt()),
        Opcode::FpTrunc => order(Type::float_bits).is_some_and(|it| it.is_gt()),
        Opcode::FpExt => order(Type::float_bits).is_some_and(|it| it.is_lt()),
        Opcode::FpToUi | Opcode::FpToSi => source.is_float() && target.is_int(),
        Opcode::UiToFp | Opcode::SiToFp => source.is_int() && target.is_float(),
        Opcode::PtrToInt => source.is_pointer() && target.is_int(),
        Opcode::IntToPtr => source.is_int() && target.is_pointer(),
        Opcode::PtrToAddr => source
            .address_space()
            .is_some_and(|space| target.int_bits() == Some(types.data_layout().index_bits(space))),
        Opcode::AddrSpaceCast => source.is_pointer() && target.is_pointer() && source != target,
        _ => false,
    };
    ensure!(
        lanes_suit && shape(types, from) == shape(types, to)
            || opcode == Opcode::BitCast && is_bit_castable(types, from, to),
        "`{}` cannot turn {} into {}",
        opcode.keyword(),
        types.display(from),
        types.display(to)
    );
    Ok(())
}

fn is_bit_castable(types: &Types, from: Type, to: Type) -> bool {
    let lanes = |ty| shape(types, ty).unwrap_or((1, false));
    let (source, target) = (types.scalar(from), types.scalar(to));
    if source.is_pointer() || target.is_pointer() {
        return source == target && lanes(from) == lanes(to);
    }
    let bits = |ty| {
        if ty == Type::X86_AMX {
            Some(8192)
        } else {
            types.bit_width(ty)
        }
    };
    let is_plain = is_first_class(types, from) && !from.is_aggregate() && !to.is_aggregate();
    is_plain
        && (from == to || bits(from).is_some() && bits(from) == bits(to))
        && lanes(from).1 == lanes(to).1
}

/// The result type of a `getelementptr`, given each index's type and, if it is one, its constant.
#[inline]
pub fn element_pointer_type(
    module: &Module,
    source: Type,
    base: Type,
    indices: impl IntoIterator<Item = (Type, Option<Constant>)>,
) -> Result<Type> {
    let types = &module.types;
    ensure!(
        types.scalar(base).is_pointer(),
        "the base of `getelementptr` must be a pointer"
    );
    let (mut result, mut indexed) = (base, None);
    for (index_type, constant) in indices {
        if !index_type.is_int() {
            ensure!(
                types.scalar(index_type).is_int(),
                "an index must be an integer"
            );
            let widened = types.with_scalar(index_type, types.scalar(base));
            ensure!(
                !result.is_vector() || result == widened,
                "the vectors differ in length"
            );
            result = widened;
        }
        indexed = Some(match indexed.map(|ty| types.kind(ty)) {
            None => {
                ensure!(
                    is_sized(types, source),
                    "`getelementptr` needs a sized type"
                );
                let is_scalable_struct = source.is_struct() && is_scalable(types, source);
                ensure!(
                    !is_scalable_struct,
                    "`getelementptr` cannot index a scalable struct"
                );
                source
            }
            Some(TypeKind::Array(element, _)) => element,
            Some(TypeKind::Vector(vector)) => vector.element,
            Some(TypeKind::Struct(shape)) => {
                let number = constant.and_then(|constant| field_number(module, constant));
                let field = number.and_then(|number| shape.fields.get(number));
                *field.ok_or_else(|| failure(format_args!("no such field in the struct")))?
            }
            Some(_) => return Err(failure(format_args!("too many indices for the type"))),
        });
    }
    Ok(result)
}

/// The value of an `i32`, or of a fixed vector with one in every lane.
#[inline]
fn field_number(module: &Module, constant: Constant) -> Option<usize> {
    if let Some((Type::I32, number)) = constant.as_small() {
        return usize::try_from(number).ok();
    }
    let vector = module.types.as_vector(module.constant_type(constant))?;
    let is_uniform = matches!(
        module.constant(constant),
        ConstantKind::Splat(_) | ConstantKind::Zero
    );
    let lane = module
        .element(constant, 0)
        .filter(|_| is_uniform && !vector.scalable)?;
    field_number(module, lane)
}

/// The type of the part of an aggregate that `extractvalue` or `insertvalue` names.
pub fn field_type(
    types: &Types,
    aggregate: Type,
    indices: impl IntoIterator<Item = u64>,
) -> Result<Type> {
    let step = |ty: Type, index| types.element(ty, index).filter(|_| ty.is_aggregate());
    let found = indices.into_iter().try_fold(aggregate, step);
    found.ok_or_else(|| failure(format_args!("no such part of {}", types.display(aggregate))))
}

/// Checks the five operands of a `ptrauth` constant.
pub fn check_pointer_auth(module: &Module, operands: &[Constant]) -> Result<()> {
    let is_pointer = |constant| module.constant_type(constant).is_pointer();
    let is_literal = |constant, ty| {
        module.constant_type(constant) == ty && module.as_unsigned(constant).is_some()
    };
    ensure!(
        matches!(*operands, [pointer, key, discriminator, address, symbol]
            if [pointer, address, symbol].into_iter().all(is_pointer)
                && is_literal(key, Type::I32) && is_literal(discriminator, Type::I64)),
        "`ptrauth` takes a pointer, an i32 key, an i64 discriminator and two more pointers"
    );
    Ok(())
}
