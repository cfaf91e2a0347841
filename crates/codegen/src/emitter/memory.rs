//! The stack and address arithmetic: `getelementptr`, and room in the frame.

use lindworm_ir::{Error, Opcode, Result, Type, TypeKind};

use super::Place;
use crate::{Address, Base, Emitter, MAX_FRAME_BYTES, Target, Term};

/// How far from a symbol or the frame an address may be folded. Their own distance is added later,
/// and the sum must still fit in 32 bits. Mach-O has 24 for the offset.
const FOLDED_REACH: u64 = 1 << 22;

/// Room in the frame that one IR instruction uses and the next takes over.
#[derive(Default)]
pub(super) struct Scratch {
    offset: i32,
    bytes: u64,
    used: u64,
}

impl<T: Target> Emitter<'_, T> {
    /// Takes back the scratch room, between two IR instructions.
    #[inline]
    pub(crate) fn release_scratch(&mut self) {
        self.scratch.used = 0;
    }

    /// Room, in multiples of 16 aligned bytes, that lasts until the IR instruction ends.
    pub fn scratch(&mut self, bytes: u64) -> Address {
        let (scratch, bytes) = (&mut self.scratch, bytes.next_multiple_of(16));
        if scratch.used + bytes > scratch.bytes {
            scratch.bytes = bytes.max(2 * scratch.bytes);
            scratch.offset = self.code.frame.allocate(scratch.bytes, 16);
            scratch.used = 0;
        }
        scratch.used += bytes;
        Address::frame(scratch.offset).plus(scratch.used - bytes)
    }

    /// The address of new room in the frame.
    ///
    /// The frame itself is never realigned: stricter room is cut from a larger slot.
    #[inline]
    pub(crate) fn stack_slot(&mut self, bytes: u64, align: u64) -> Term {
        let offset = self.reserve_slot(bytes, align);
        self.slot_pointer(offset, align)
    }

    /// The frame offset of a slot from which [`slot_pointer`](Self::slot_pointer) can cut such room.
    #[inline]
    pub fn reserve_slot(&mut self, bytes: u64, align: u64) -> i32 {
        let slack = align.saturating_sub(self.code.frame.slot_align());
        self.code
            .frame
            .allocate(bytes.saturating_add(slack), (align - slack) as u32)
    }

    /// The first address in a slot that has an alignment.
    #[inline]
    pub fn slot_pointer(&mut self, offset: i32, align: u64) -> Term {
        let slot = self.pointer(Address::frame(offset));
        if align <= self.code.frame.slot_align() {
            slot
        } else {
            self.align_up(slot, align)
        }
    }

    /// Rounds a word up to a multiple of a power of two.
    pub fn align_up(&mut self, word: Term, align: u64) -> Term {
        let past = self.binary_with(Opcode::Add, word, align as i64 - 1);
        self.binary_with(Opcode::And, past, -(align as i64))
    }

    /// A `getelementptr`, whose operands are the pointer and the indices.
    #[inline]
    pub(crate) fn element_pointer(
        &mut self,
        source: Type,
        operands: &[Term],
        ty: Type,
    ) -> Result<Term> {
        if ty.is_vector() {
            self.check_indexed(source)?;
            if let Some(pointers) = self.packed_pointers(source, operands, ty) {
                return Ok(pointers);
            }
            return Ok(self.map_lanes(operands, ty, |emitter, operands, lane| {
                emitter
                    .element_pointer(source, operands, lane)
                    .expect("a checked type")
            }));
        }
        let address = self.element_address(source, operands)?;
        Ok(self.pointer(address).retyped(ty))
    }

    /// Refuses a type unless every `getelementptr` into it can be computed.
    pub(super) fn check_indexed(&self, source: Type) -> Result<()> {
        self.stride(source).map(drop)
    }

    #[inline]
    fn stride(&self, ty: Type) -> Result<u64> {
        let layout = self.module.types.layout(ty)?;
        if layout.scalable {
            return Err(Error::unsupported("a scalable vector"));
        }
        Ok(layout.size)
    }

    fn element_address(&mut self, source: Type, operands: &[Term]) -> Result<Address> {
        let types = &self.module.types;
        let mut address = self.address(operands[0]);
        let (mut ty, mut offset) = (source, 0_i64);
        for (position, &index) in operands[1..].iter().enumerate() {
            let literal = self.immediate(index);
            if position > 0 {
                match types.kind(ty) {
                    TypeKind::Struct(structure) => {
                        let field = literal.expect("a field's index is a literal") as usize;
                        offset = offset.wrapping_add(types.field_offsets(ty)?[field] as i64);
                        ty = structure.fields[field];
                        continue;
                    }
                    TypeKind::Array(element, _) => ty = element,
                    _ => ty = types.scalar(ty),
                }
            }
            if literal == Some(0) {
                continue;
            }
            let stride = self.stride(ty)?;
            match literal {
                Some(index) => offset = offset.wrapping_add(index.wrapping_mul(stride as i64)),
                None => address = self.indexed(address, index, stride),
            }
        }
        Ok(self.displaced(address, offset))
    }

    /// `address + index * stride`, with a signed index.
    pub(crate) fn indexed(
        &mut self,
        mut address: Address,
        index: Term,
        mut stride: u64,
    ) -> Address {
        if address.index.is_some() {
            address = Address::new(Base::Register(T::address_of(self, address)), 0);
        }
        let mut index = self.resize(index, Type::I64, true);
        match index.place() {
            Place::Scaled(word, shift)
                if stride << shift <= 8 && stride.is_power_of_two() && stride <= 8 =>
            {
                (index, stride) = (Term::new(Type::I64, word), stride << shift);
            }
            Place::Offset(word, offset)
                if let Some(near) =
                    nearby(address, i64::from(offset).wrapping_mul(stride as i64)) =>
            {
                (index, address) = (Term::new(Type::I64, word), near);
            }
            _ => {}
        }
        let scale = if matches!(stride, 1 | 2 | 4 | 8) {
            stride
        } else {
            1
        };
        if scale != stride {
            index = self.binary_with(Opcode::Mul, index, stride as i64);
        }
        let index = Some((self.register(index), scale as u8));
        Address { index, ..address }
    }

    /// `address + bytes`, for any number of bytes.
    #[inline]
    pub(crate) fn displaced(&mut self, address: Address, bytes: i64) -> Address {
        nearby(address, bytes)
            .unwrap_or_else(|| self.indexed(address, self.int(Type::I64, bytes), 1))
    }
}

/// `address + bytes`, if the offset can hold that.
#[inline]
pub(super) fn nearby(address: Address, bytes: i64) -> Option<Address> {
    let reach = match address.base {
        Base::Register(_) => MAX_FRAME_BYTES,
        _ => FOLDED_REACH,
    };
    let sum = bytes.wrapping_add(address.offset.into());
    (sum.unsigned_abs() <= reach).then_some(Address {
        offset: sum as i32,
        ..address
    })
}
