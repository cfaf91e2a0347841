//! Objects with bounds and lifetimes, whose bytes may be poison or partly unknown. Little-endian.
//!
//! A load of bytes of which only some are poison gives those as unknown bits. The LangRef makes the
//! whole value poison, but compilers copy memory as integers, LLVM and we alike. So no pass may rely
//! on that, and none may join poison with its neighbours.
//!
//! An address is its object's number in the high bits and an offset in the low ones, so a stray
//! pointer finds no other object, and no address is ever used again.

use std::collections::BTreeMap;
use std::ops::Range;

use lindworm_analysis::tbaa;
use lindworm_ir::{Metadata, Module, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::datum::width;
use crate::loans::Loans;
use crate::operations::reinterpret;
use crate::{Datum, Outcome, undefined, unsupported};

const OFFSET_BITS: u32 = 32;

/// The most bytes that may be live at once.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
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
    /// The TBAA tag of the last store to each byte, as far as any had one.
    tags: Vec<Option<Metadata>>,
    /// The [`Datum::Lent`] pointers that it holds, by offset.
    lent: BTreeMap<usize, Datum>,
}

impl Object {
    /// The offsets of the lent pointers that overlap some bytes.
    fn lent_in(&self, bytes: &Range<usize>) -> Vec<usize> {
        let starts = bytes.start.saturating_sub(7)..bytes.end;
        self.lent.range(starts).map(|it| *it.0).collect()
    }
}

/// The number of the object that an address belongs to.
pub fn object_of(address: u64) -> u64 {
    address >> OFFSET_BITS
}

#[derive(Default)]
pub struct Memory {
    objects: FxHashMap<u64, Object>,
    made: u64,
    live_bytes: u64,
    /// For each number that stands for a managed object until the next safepoint, that object's.
    views: FxHashMap<u64, u64>,
    pub loans: Loans,
    /// Counts the writes that changed a byte, and all else that the program could notice.
    pub changes: u64,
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
                tags: Vec::new(),
                lent: BTreeMap::new(),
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

    /// An address for a managed one that holds until the next safepoint.
    pub fn view(&mut self, address: u64) -> u64 {
        let object = object_of(address);
        if !self.objects.contains_key(&object) {
            return address;
        }
        let known = self.views.iter().find(|it| *it.1 == object).map(|it| *it.0);
        let view = known.unwrap_or_else(|| {
            self.made += 1;
            self.views.insert(self.made, object);
            self.made
        });
        view << OFFSET_BITS | u64::from(address as u32)
    }

    /// The lasting address for one that may come from [`view`](Self::view).
    pub fn behind(&self, address: u64) -> u64 {
        match self.views.get(&object_of(address)) {
            Some(object) => object << OFFSET_BITS | u64::from(address as u32),
            None => address,
        }
    }

    /// Lets every view dangle, as if a collector had moved the objects.
    pub fn move_managed_objects(&mut self) {
        self.views.clear();
    }

    /// Whether two addresses lie in one object or at its end. A dead object may have had any size.
    pub fn are_in_bounds(&self, first: u64, second: u64) -> bool {
        let number = first >> OFFSET_BITS;
        let size = self
            .objects
            .get(&object_of(self.behind(first)))
            .map_or(u32::MAX, |object| object.bytes.len() as u32);
        (1..=self.made).contains(&number)
            && second >> OFFSET_BITS == number
            && (first as u32).max(second as u32) <= size
    }

    fn span(&mut self, address: u64, size: u64) -> Outcome<(&mut Object, Range<usize>)> {
        let Some(object) = self.objects.get_mut(&object_of(self.behind(address))) else {
            return undefined("an access through a null or dangling pointer");
        };
        let start = address as u32 as usize;
        match start
            .checked_add(size as usize)
            .filter(|&end| end <= object.bytes.len())
        {
            Some(end) => Ok((object, start..end)),
            None => undefined("an access past the end of an object"),
        }
    }

    /// Some bytes, read as numbers.
    fn bytes(&mut self, address: u64, size: u64) -> Outcome<&[Byte]> {
        let (object, range) = self.span(address, size)?;
        let offsets = object.lent_in(&range).into_iter();
        for pointer in offsets
            .map(|it| object.lent[&it].clone())
            .collect::<Vec<_>>()
        {
            self.loans.expose(&pointer);
        }
        Ok(&self.span(address, size)?.0.bytes[range])
    }

    /// Some bytes to overwrite, which lose their type.
    fn writable(&mut self, address: u64, size: u64) -> Outcome<&mut [Byte]> {
        let (object, range) = self.span(address, size)?;
        match object.kind {
            Kind::Constant => return undefined("a store to a constant"),
            Kind::Dormant => return undefined("a store to a slot outside its lifetime"),
            _ => {}
        }
        for offset in object.lent_in(&range) {
            object.lent.remove(&offset);
        }
        let tags = object.tags.iter_mut().take(range.end).skip(range.start);
        tags.for_each(|tag| *tag = None);
        Ok(&mut object.bytes[range])
    }

    pub fn bytes_mut(&mut self, address: u64, size: u64) -> Outcome<&mut [Byte]> {
        self.changes += 1;
        self.writable(address, size)
    }

    /// Starts or ends the life of a stack slot.
    pub fn set_alive(&mut self, slot: u64, is_alive: bool) {
        self.changes += 1;
        if let Some(object) = self.object(slot) {
            let (byte, kind) = match is_alive {
                true => (Byte::UNDEF, Kind::Stack),
                false => (Byte::of(&Datum::Poison, 0), Kind::Dormant),
            };
            object.bytes.fill(byte);
            object.kind = kind;
            object.tags.clear();
            object.lent.clear();
        }
    }

    /// Gives bytes that have just been stored their type.
    pub fn set_tag(&mut self, address: u64, size: u64, tag: Metadata) -> Outcome<()> {
        let (object, range) = self.span(address, size)?;
        object.tags.resize(object.tags.len().max(range.end), None);
        object.tags[range].fill(Some(tag));
        Ok(())
    }

    /// Checks that a load with a tag may read what the last stores wrote.
    pub fn check_tag(
        &mut self,
        module: &Module,
        address: u64,
        size: u64,
        tag: Metadata,
    ) -> Outcome<()> {
        let (object, range) = self.span(address, size)?;
        let mut stored = object
            .tags
            .iter()
            .take(range.end)
            .skip(range.start)
            .flatten();
        match stored.all(|&it| it == tag || tbaa::may_alias(module, it, tag)) {
            true => Ok(()),
            false => undefined("a load's TBAA tag rules out the store that it reads"),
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
        if ty.is_pointer() {
            let (object, range) = self.span(address, bits.div_ceil(8).into())?;
            if let Some(pointer) = object.lent.get(&range.start) {
                return Ok(pointer.clone());
            }
        }
        let bytes = self.bytes(address, bits.div_ceil(8).into())?;
        let join = |part: fn(&Byte) -> u8| {
            bytes
                .iter()
                .rev()
                .fold(0, |number: u128, byte| number << 8 | u128::from(part(byte)))
        };
        Ok(match bytes.iter().all(|byte| byte.is_poison) {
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
        let size = width(module, ty)?.div_ceil(8).into();
        let (number, mut differs) = (datum.known().map(Datum::from), false);
        for (index, byte) in self.writable(address, size)?.iter_mut().enumerate() {
            let new = Byte::of(number.as_ref().unwrap_or(datum), index);
            differs |= std::mem::replace(byte, new) != new;
        }
        self.changes += u64::from(differs);
        if matches!(datum, Datum::Lent { .. }) {
            let (object, range) = self.span(address, size)?;
            object.lent.insert(range.start, datum.clone());
        }
        Ok(())
    }
}
