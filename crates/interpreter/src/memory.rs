//! Objects with bounds and lifetimes, whose bytes may be poison or partly unknown. Little-endian.
//!
//! An address is its object's number in the high bits and an offset in the low ones, so a stray
//! pointer finds no other object, and no address is ever used again.

use lindworm_ir::{Module, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::datum::width;
use crate::operations::reinterpret;
use crate::{Datum, Outcome, undefined, unsupported};

const OFFSET_BITS: u32 = 32;

/// The most bytes that may be live at once.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Byte {
    value: u8,
    unknown: u8,
    is_poison: bool,
}

impl Byte {
    pub const UNDEF: Self = Self {
        value: 0,
        unknown: u8::MAX,
        is_poison: false,
    };

    pub fn known(value: u8) -> Self {
        Self {
            value,
            unknown: 0,
            is_poison: false,
        }
    }

    /// One byte of a scalar.
    pub fn of(datum: &Datum, index: usize) -> Self {
        match *datum {
            Datum::Bits { value, unknown } => {
                let [value, unknown] = [value, unknown].map(|bits| bits.to_le_bytes()[index]);
                Self {
                    value,
                    unknown,
                    is_poison: false,
                }
            }
            _ => Self {
                is_poison: true,
                ..Self::UNDEF
            },
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Variable,
    Constant,
    Stack,
    /// A stack slot outside its lifetime: it reads as poison, and cannot be written.
    Dormant,
    Heap,
}

pub struct Object {
    pub bytes: Vec<Byte>,
    pub kind: Kind,
}

#[derive(Default)]
pub struct Memory {
    objects: FxHashMap<u64, Object>,
    made: u64,
    live_bytes: u64,
}

/// The distance between neighbours of a type in an array.
pub fn size_of(module: &Module, ty: Type) -> Outcome<u64> {
    match module.types.layout(ty) {
        Ok(layout) if !layout.scalable => Ok(layout.size),
        _ => unsupported("a type without a fixed size in memory"),
    }
}

/// Where a member of a vector or aggregate lies in it.
pub fn offset_of(module: &Module, ty: Type, index: u64) -> Outcome<u64> {
    match module.types.kind(ty) {
        TypeKind::Struct(_) => size_of(module, ty)
            .map(|_| module.types.field_offsets(ty).expect("it has a size")[index as usize]),
        TypeKind::Array(element, _) => Ok(index * size_of(module, element)?),
        _ => Ok(index * u64::from(width(module, module.types.scalar(ty))? / 8)),
    }
}

/// The integer that stands in memory for a vector whose lanes are not whole bytes.
fn packed(module: &Module, ty: Type) -> Option<Type> {
    let lane_bits = module
        .types
        .bit_width(module.types.as_vector(ty)?.element)?;
    (lane_bits % 8 != 0).then(|| Some(Type::int(module.types.bit_width(ty)?.try_into().ok()?)))?
}

impl Memory {
    /// A new object of `undef`.
    pub fn allocate(&mut self, size: u64, kind: Kind) -> Outcome<u64> {
        self.live_bytes = self.live_bytes.saturating_add(size);
        self.made += 1;
        if self.live_bytes > MAX_BYTES || self.made >> (63 - OFFSET_BITS) != 0 {
            return unsupported(format!("more than {MAX_BYTES} bytes of memory"));
        }
        self.objects.insert(
            self.made,
            Object {
                bytes: vec![Byte::UNDEF; size as usize],
                kind,
            },
        );
        Ok(self.made << OFFSET_BITS)
    }

    /// Ends the object that starts at an address.
    pub fn release(&mut self, address: u64) -> Option<Object> {
        self.object(address)?;
        let object = self.objects.remove(&(address >> OFFSET_BITS))?;
        self.live_bytes -= object.bytes.len() as u64;
        Some(object)
    }

    /// The object that starts at an address.
    pub fn object(&mut self, address: u64) -> Option<&mut Object> {
        self.objects
            .get_mut(&(address >> OFFSET_BITS))
            .filter(|_| address as u32 == 0)
    }

    /// Whether two addresses lie in one object or at its end. A dead object may have had any size.
    pub fn are_in_bounds(&self, first: u64, second: u64) -> bool {
        let number = first >> OFFSET_BITS;
        let size = self
            .objects
            .get(&number)
            .map_or(u32::MAX, |object| object.bytes.len() as u32);
        (1..=self.made).contains(&number)
            && second >> OFFSET_BITS == number
            && (first as u32).max(second as u32) <= size
    }

    fn span(&mut self, address: u64, size: u64) -> Outcome<(&mut [Byte], Kind)> {
        let Some(object) = self.objects.get_mut(&(address >> OFFSET_BITS)) else {
            return undefined("an access through a null or dangling pointer");
        };
        let start = address as u32 as usize;
        match object
            .bytes
            .get_mut(start..start.saturating_add(size as usize))
        {
            Some(bytes) => Ok((bytes, object.kind)),
            None => undefined("an access past the end of an object"),
        }
    }

    pub fn bytes(&mut self, address: u64, size: u64) -> Outcome<&[Byte]> {
        Ok(self.span(address, size)?.0)
    }

    pub fn bytes_mut(&mut self, address: u64, size: u64) -> Outcome<&mut [Byte]> {
        match self.span(address, size)? {
            (_, Kind::Constant) => undefined("a store to a constant"),
            (_, Kind::Dormant) => undefined("a store to a slot outside its lifetime"),
            (bytes, _) => Ok(bytes),
        }
    }

    pub fn copy(&mut self, to: u64, from: u64, size: u64) -> Outcome<()> {
        if size > 0 {
            let bytes = self.bytes(from, size)?.to_vec();
            self.bytes_mut(to, size)?.copy_from_slice(&bytes);
        }
        Ok(())
    }

    pub fn load(&mut self, module: &Module, address: u64, ty: Type) -> Outcome<Datum> {
        if let Some(integer) = packed(module, ty) {
            return reinterpret(module, &self.load(module, address, integer)?, integer, ty);
        }
        if let Some(count) = module.types.element_count(ty) {
            return Datum::collect(module, ty, count, |member, index| {
                self.load(module, address + offset_of(module, ty, index)?, member)
            });
        }
        let bits = width(module, ty)?;
        let bytes = self.bytes(address, bits.div_ceil(8).into())?;
        let join = |part: fn(&Byte) -> u8| {
            bytes
                .iter()
                .rev()
                .fold(0, |number: u128, byte| number << 8 | u128::from(part(byte)))
        };
        Ok(match bytes.iter().any(|byte| byte.is_poison) {
            true => Datum::Poison,
            false => Datum::partly(join(|byte| byte.value), join(|byte| byte.unknown), bits),
        })
    }

    pub fn store(&mut self, module: &Module, address: u64, ty: Type, datum: &Datum) -> Outcome<()> {
        if let Some(integer) = packed(module, ty) {
            return self.store(
                module,
                address,
                integer,
                &reinterpret(module, datum, ty, integer)?,
            );
        }
        if let Datum::Members(members) = datum {
            return members.iter().zip(0..).try_for_each(|(member, index)| {
                let member_type = module.types.element(ty, index).expect("a member");
                self.store(
                    module,
                    address + offset_of(module, ty, index)?,
                    member_type,
                    member,
                )
            });
        }
        for (index, byte) in self
            .bytes_mut(address, width(module, ty)?.div_ceil(8).into())?
            .iter_mut()
            .enumerate()
        {
            *byte = Byte::of(datum, index);
        }
        Ok(())
    }
}
