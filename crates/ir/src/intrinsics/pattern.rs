//! The patterns that signatures are written in, and the suffixes that name overloads.

use std::io::Write;

use crate::{Type, TypeKind, Types, VectorType};

/// The type of one parameter or result.
///
/// Each `Any` pattern is an overload. They are numbered from zero, results first, and the other
/// patterns refer to them by that number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    Fixed(Type),
    Any,
    /// An integer or a vector of them.
    AnyInt,
    /// A floating-point number or a vector of them.
    AnyFloat,
    AnyPointer,
    AnyVector,
    /// A vector of pointers, with as many lanes as an overload.
    AnyPointers(u8),
    Same(u8),
    /// The element of a vector overload.
    Lane(u8),
    /// `i1`, in as many lanes as an overload has.
    Mask(u8),
    /// A vector overload with its lanes divided by this much.
    Part(u8, u8),
    /// `...`
    More,
}

pub(super) const I1: Pattern = Pattern::Fixed(Type::I1);
pub(super) const I8: Pattern = Pattern::Fixed(Type::I8);
pub(super) const I16: Pattern = Pattern::Fixed(Type::I16);
pub(super) const I32: Pattern = Pattern::Fixed(Type::I32);
pub(super) const I64: Pattern = Pattern::Fixed(Type::I64);
pub(super) const PTR: Pattern = Pattern::Fixed(Type::PTR);
pub(super) const DOUBLE: Pattern = Pattern::Fixed(Type::DOUBLE);
pub(super) const TOKEN: Pattern = Pattern::Fixed(Type::TOKEN);
pub(super) const METADATA: Pattern = Pattern::Fixed(Type::METADATA);

impl Pattern {
    pub(super) fn is_overload(self) -> bool {
        use Pattern::*;
        matches!(
            self,
            Any | AnyInt | AnyFloat | AnyPointer | AnyVector | AnyPointers(_)
        )
    }

    /// The type that these overloads make of the pattern. `next` counts the overloads passed.
    pub(super) fn resolve(self, types: &Types, all: &[Type], next: &mut usize) -> Option<Type> {
        let overload = |number: u8| all.get(usize::from(number)).copied();
        if self.is_overload() {
            let ty = *all.get(*next)?;
            *next += 1;
            let suits = match self {
                Self::AnyInt => types.scalar(ty).is_int(),
                Self::AnyFloat => types.scalar(ty).is_float(),
                Self::AnyPointer => ty.is_pointer(),
                Self::AnyVector => ty.is_vector(),
                Self::AnyPointers(number) => {
                    let lane = types.as_vector(ty)?.element;
                    lane.is_pointer() && types.with_scalar(overload(number)?, lane) == ty
                }
                _ => true,
            };
            return suits.then_some(ty);
        }
        match self {
            Self::Fixed(ty) => Some(ty),
            Self::Same(number) => overload(number),
            Self::Lane(number) => Some(types.as_vector(overload(number)?)?.element),
            Self::Mask(number) => Some(types.with_scalar(overload(number)?, Type::I1)),
            Self::Part(number, divisor) => {
                let whole = types.as_vector(overload(number)?)?;
                let lanes = whole.lanes / u32::from(divisor);
                let divides = whole.lanes.is_multiple_of(divisor.into());
                divides.then(|| types.vector_of(VectorType { lanes, ..whole }))
            }
            _ => None,
        }
    }
}

/// Appends the spelling of a type in an intrinsic's name.
pub(super) fn mangle(types: &Types, ty: Type, name: &mut Vec<u8>) {
    let mut put = |text: std::fmt::Arguments<'_>| drop(name.write_fmt(text));
    match types.kind(ty) {
        TypeKind::Int(bits) => put(format_args!("i{bits}")),
        TypeKind::Pointer(space) => put(format_args!("p{space}")),
        TypeKind::Float | TypeKind::Simple => match ty {
            Type::VOID => put(format_args!("isVoid")),
            Type::METADATA => put(format_args!("Metadata")),
            Type::X86_AMX => put(format_args!("x86amx")),
            Type::BFLOAT => put(format_args!("bf16")),
            Type::PPC_FP128 => put(format_args!("ppcf128")),
            _ => match ty.float_bits() {
                Some(bits) => put(format_args!("f{bits}")),
                None => put(format_args!("{ty:?}")),
            },
        },
        TypeKind::Vector(vector) => {
            let scale = if vector.scalable { "nx" } else { "" };
            put(format_args!("{scale}v{}", vector.lanes));
            mangle(types, vector.element, name);
        }
        TypeKind::Array(element, length) => {
            put(format_args!("a{length}"));
            mangle(types, element, name);
        }
        TypeKind::Struct(shape) => {
            match shape.name {
                Some(own) => name.extend(b"s_".iter().chain(own)),
                None => {
                    name.extend(b"sl_");
                    shape
                        .fields
                        .iter()
                        .for_each(|&field| mangle(types, field, name));
                }
            }
            name.push(b's');
        }
        TypeKind::Function(function) => {
            name.extend(b"f_");
            for &part in [function.result].iter().chain(&function.parameters) {
                mangle(types, part, name);
            }
            name.extend(if function.variadic { "varargf" } else { "f" }.bytes());
        }
        TypeKind::Target(target) => {
            name.extend(b"t".iter().chain(&target.name));
            for &parameter in &target.types {
                name.push(b'_');
                mangle(types, parameter, name);
            }
            for integer in &target.integers {
                name.extend(format!("_{integer}").bytes());
            }
            name.push(b't');
        }
    }
}
