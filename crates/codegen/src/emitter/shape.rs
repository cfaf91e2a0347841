//! How each type is cut into register-sized parts.
//!
//! An integer is its 64-bit limbs, lowest first. An aggregate is the parts of its members. A vector
//! whose lanes fit in words is packed into vector parts, each lane in a power of two of bytes with
//! undefined bits above its width; any other vector is the parts of its lanes.

use lindworm_ir::{Error, Opcode, Result, Type, TypeKind, VectorType};
use smallvec::SmallVec;

use crate::{Class, Emitter, Target};

/// The most parts that a value may have, unless it is an aggregate that only goes to and from memory.
pub const MAX_PARTS: u32 = 1 << 16;
/// A division keeps several values of its width live through a loop.
const MAX_DIVIDED_BITS: u32 = 1 << 16;

pub(crate) type Classes = SmallVec<[Class; 4]>;

/// The width of an integer of up to 64 bits, or of a pointer.
#[inline]
pub(crate) fn word_bits(ty: Type) -> Option<u32> {
    match ty.int_bits() {
        Some(bits) => (bits <= 64).then_some(bits),
        None => ty.is_pointer().then_some(64),
    }
}

/// The class of a scalar type's parts.
#[inline]
pub(crate) fn scalar_class(ty: Type) -> Class {
    match ty {
        _ if !ty.is_float() => Class::Int,
        Type::X86_FP80 => Class::Memory,
        Type::FP128 => Class::Vector,
        _ => Class::Float,
    }
}

/// How a vector's lanes lie in its parts.
#[derive(Clone, Copy)]
pub(crate) struct Packing {
    pub lane: Type,
    pub count: u32,
    pub lane_bits: u32,
    /// The bytes from one lane to the next, if they are packed.
    pub stride: Option<u32>,
    /// The class of the parts, if the lanes are packed.
    pub class: Class,
}

impl Packing {
    /// The bytes that packed lanes take.
    pub fn bytes(self) -> u32 {
        self.stride.unwrap_or(0) * self.count
    }

    /// Whether the parts hold the same bytes as memory does.
    pub fn is_exact(self) -> bool {
        self.stride.is_some_and(|bytes| 8 * bytes == self.lane_bits)
    }
}

impl<'a, T: Target> Emitter<'a, T> {
    pub(crate) fn vector_type(&self, ty: Type) -> VectorType {
        self.module.types.as_vector(ty).expect("a vector type")
    }

    /// The width of a scalar or vector type.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        let any = || self.module.types.bit_width(ty).expect("a width") as u32;
        ty.int_bits().unwrap_or_else(any)
    }

    /// The width of a scalar type, or of a vector's lanes.
    pub(crate) fn lane_bits(&self, ty: Type) -> u32 {
        self.bits(self.module.types.scalar(ty))
    }

    pub(crate) fn packing(&self, ty: Type) -> Packing {
        let vector = self.vector_type(ty);
        let lane_bits = self.bits(vector.element);
        let stride = (lane_bits <= 64).then(|| lane_bits.div_ceil(8).next_power_of_two());
        let is_wide =
            self.tables.has_wide_parts && stride.is_some_and(|stride| stride * vector.lanes > 16);
        Packing {
            lane: vector.element,
            count: vector.lanes,
            lane_bits,
            stride,
            class: if is_wide {
                Class::WideVector
            } else {
                Class::Vector
            },
        }
    }

    /// The size of a type that [`check_type`](Self::check_type) has passed.
    pub(crate) fn size(&self, ty: Type) -> u64 {
        self.module.types.layout(ty).expect("a checked type").size
    }

    /// Each member of an aggregate with its offset. One that takes no room has none.
    pub(crate) fn members(&self, ty: Type) -> impl Iterator<Item = (Type, u64)> + use<'a, T> {
        let types = &self.module.types;
        let (mut fields, mut offsets) = (&[][..], &[][..]);
        let (mut element, mut length, mut stride) = (Type::VOID, 0, 0);
        match types.kind(ty) {
            TypeKind::Struct(structure) if self.size(ty) != 0 => {
                fields = structure.fields;
                offsets = types.field_offsets(ty).expect("a checked type");
            }
            TypeKind::Array(member, count) if self.size(member) != 0 => {
                (element, length, stride) = (member, count, self.size(member));
            }
            _ => {}
        }
        let elements = (0..length).map(move |index| (element, index * stride));
        let fields = fields.iter().copied().zip(offsets.iter().copied());
        fields.chain(elements)
    }

    /// The offset of one member of an aggregate.
    pub(crate) fn member_offset(&self, ty: Type, index: u64) -> u64 {
        match self.module.types.kind(ty) {
            TypeKind::Array(element, _) => index * self.size(element),
            _ => self.module.types.field_offsets(ty).expect("a checked type")[index as usize],
        }
    }

    /// The number of parts that come before one member of an aggregate.
    pub(crate) fn parts_before(&mut self, ty: Type, index: u64) -> u32 {
        match self.module.types.kind(ty) {
            TypeKind::Struct(structure) => {
                let before = &structure.fields[..index as usize];
                before.iter().map(|&field| self.part_count(field)).sum()
            }
            TypeKind::Array(element, _) => index as u32 * self.part_count(element),
            _ => unreachable!("only aggregates have members"),
        }
    }

    /// The number of parts of a checked type, or more than any limit.
    #[inline]
    pub(crate) fn part_count(&mut self, ty: Type) -> u32 {
        match ty.int_bits() {
            Some(bits) => bits.div_ceil(64),
            None if ty.is_scalar() => 1,
            None => self.check_type(ty).expect("a checked type"),
        }
    }

    /// Refuses a type that no value can have here, or else counts its parts.
    pub(crate) fn check_type(&mut self, ty: Type) -> Result<u32> {
        let Some(index) = ty.compound_index() else {
            return match (ty, ty.address_space()) {
                (Type::PPC_FP128 | Type::X86_AMX, _) => Err(Error::unsupported(format!("{ty:?}"))),
                (Type::X86_FP80, _) if T::LONG_DOUBLE != ty => {
                    Err(Error::unsupported("`x86_fp80` on this target"))
                }
                (_, Some(space)) if !T::is_flat(space) => {
                    Err(Error::unsupported(format!("{ty:?}")))
                }
                _ if ty.is_scalar() => Ok(self.part_count(ty)),
                _ => Ok(0),
            };
        };
        if let Some(&Some(count)) = self.tables.part_counts.get(index) {
            return Ok(count);
        }
        let count = self.count_parts(ty)?.min(u32::MAX.into()) as u32;
        let counts = &mut self.tables.part_counts;
        counts.resize(counts.len().max(index + 1), None);
        counts[index] = Some(count);
        Ok(count)
    }

    /// Refuses a type that an instruction cannot have or use.
    pub(crate) fn check_use(&mut self, user: Opcode, ty: Type) -> Result<()> {
        use Opcode::{ExtractValue, InsertValue, Load, Store};
        let count = self.check_type(ty)?;
        let stays_in_memory = ty.is_aggregate()
            && matches!(user, Load | Store | ExtractValue | InsertValue)
            && self.size(ty) <= crate::MAX_FRAME_BYTES;
        if count > MAX_PARTS && !stays_in_memory {
            return Err(too_many_parts());
        }
        let divides = matches!(
            user,
            Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem
        );
        if divides && self.module.types.scalar(ty).int_bits() > Some(MAX_DIVIDED_BITS) {
            return Err(Error::new(format!(
                "a division is past the limit of {MAX_DIVIDED_BITS} bits"
            )));
        }
        Ok(())
    }

    fn count_parts(&mut self, ty: Type) -> Result<u64> {
        if ty.is_target() {
            return Err(Error::unsupported("a value of a target extension type"));
        }
        // This also bounds the nesting, and so the recursion over members.
        if self.module.types.layout(ty)?.scalable {
            return Err(Error::unsupported("a scalable vector"));
        }
        Ok(match self.module.types.kind(ty) {
            TypeKind::Vector(vector) => {
                let (lanes, each) = (u64::from(vector.lanes), self.check_type(vector.element)?);
                let bits = lanes * u64::from(self.bits(vector.element));
                if lanes > MAX_PARTS.into() || bits > 64 * u64::from(MAX_PARTS) {
                    return Err(too_many_parts());
                }
                let packing = self.packing(ty);
                match packing.stride {
                    Some(_) => packing.bytes().div_ceil(packing.class.bytes()).into(),
                    None => lanes * u64::from(each),
                }
            }
            TypeKind::Array(element, length) => {
                length.saturating_mul(self.check_type(element)?.into())
            }
            _ => {
                let fields = self.module.types.as_struct(ty).expect("a struct").fields;
                let counts = fields.iter().map(|&field| self.check_type(field));
                counts
                    .map(|count| count.map(u64::from))
                    .sum::<Result<_>>()?
            }
        })
    }

    /// The class of each part of a type.
    pub fn classes(&mut self, ty: Type) -> Classes {
        let mut classes = Classes::new();
        self.append_classes(ty, &mut classes);
        classes
    }

    fn append_classes(&mut self, ty: Type, classes: &mut Classes) {
        if ty.is_aggregate() {
            for (member, _) in self.members(ty) {
                self.append_classes(member, classes);
            }
            return;
        }
        let class = match ty.is_vector().then(|| self.packing(ty)) {
            Some(packing) if packing.stride.is_some() => packing.class,
            Some(packing) => scalar_class(packing.lane),
            None => scalar_class(ty),
        };
        classes.extend((0..self.part_count(ty)).map(|_| class));
    }
}

pub(crate) fn too_many_parts() -> Error {
    Error::new(format!(
        "a value is past the limit of {MAX_PARTS} lanes or register-sized parts"
    ))
}
