//! Loads, stores, stack slots and constants of any layout.

use lindworm_frontend::{Type, Value};

use crate::Data;
use crate::emitter::Emitter;
use crate::layout::{Class, Layout, Shape};

/// What is known of the alignment at an offset from an aligned address.
fn align_at(align: usize, offset: usize) -> usize {
    1 << (align | offset).trailing_zeros()
}

impl Emitter {
    pub fn slot(&mut self, layout: &Layout) -> Value {
        self.c_alloca(&layout.c_type())
    }

    /// The address of a copy of a value.
    pub fn spill(&mut self, layout: &Layout, value: Value) -> Value {
        let slot = self.slot(layout);
        self.write(layout, value, slot, layout.align);
        slot
    }

    pub fn offset(&mut self, address: Value, bytes: usize) -> Value {
        if bytes == 0 {
            return address;
        }
        let bytes = self.int(Type::I64, bytes as i64);
        self.gep(Type::I8, address, &[bytes])
    }

    pub fn read(&mut self, layout: &Layout, address: Value, align: usize) -> Value {
        let ty = self.ty(layout);
        if layout.is_plain() {
            let value = self.load(ty, address);
            self.state_align(value, layout, align);
            return value;
        }
        if layout.is(Class::Bool) {
            let bytes = layout.with_lane(self, Type::I8);
            let bytes = self.load(bytes, address);
            self.state_align(bytes, layout, align);
            return self.trunc(bytes, ty);
        }
        let mut whole = self.poison(ty);
        for (index, (offset, part)) in (0..).zip(layout.parts()) {
            let address = self.offset(address, offset);
            let part = self.read(part, address, align_at(align, offset));
            whole = self.insert_value(whole, part, &[index]);
        }
        whole
    }

    pub fn write(&mut self, layout: &Layout, mut value: Value, address: Value, align: usize) {
        if layout.is(Class::Bool) {
            let bytes = layout.with_lane(self, Type::I8);
            value = self.zext(value, bytes);
        } else if !layout.is_plain() {
            for (index, (offset, part)) in (0..).zip(layout.parts()) {
                let address = self.offset(address, offset);
                let value = self.extract_value(value, &[index]);
                self.write(part, value, address, align_at(align, offset));
            }
            return;
        }
        let store = self.store(value, address);
        self.state_align(store, layout, align);
    }

    fn state_align(&mut self, access: Value, layout: &Layout, align: usize) {
        if !layout.is_scalar() || align != layout.align {
            self.set_align(access, align as u64);
        }
    }

    pub fn literal<T: Data>(&self, value: T) -> Value {
        // SAFETY: The layout is that of the value.
        unsafe { self.literal_at(T::LAYOUT, (&raw const value).cast()) }
    }

    /// # Safety
    ///
    /// A value with this layout lies at the address.
    unsafe fn literal_at(&self, layout: &Layout, address: *const u8) -> Value {
        let ty = self.ty(layout);
        // SAFETY: Each read is of one aligned scalar of the value, and never of padding.
        unsafe {
            let Shape::Scalar(class) = layout.shape else {
                let part = |(offset, part)| self.literal_at(part, address.add(offset));
                return self.aggregate(ty, &layout.parts().map(part).collect::<Vec<_>>());
            };
            let bits: i128 = match (class, layout.size) {
                (Class::Pointer, _) => return self.host_address(*address.cast::<*const u8>()),
                (_, 1) => (*address.cast::<i8>()).into(),
                (_, 2) => (*address.cast::<i16>()).into(),
                (_, 4) => (*address.cast::<i32>()).into(),
                (_, 8) => (*address.cast::<i64>()).into(),
                _ => *address.cast::<i128>(),
            };
            match class {
                Class::Float => self.float_from_bits(ty, bits as u128),
                _ => self.int128(ty, bits),
            }
        }
    }

    /// The bytes of some values, with zeros for their padding.
    pub fn bytes_of<T: Data>(&self, values: &[T]) -> Vec<u8> {
        let mut bytes = vec![0; size_of_val(values)];
        for (index, value) in values.iter().enumerate() {
            let to = &mut bytes[index * size_of::<T>()..];
            // SAFETY: The layout is that of the value.
            unsafe { self.copy_parts(T::LAYOUT, std::ptr::from_ref(value).cast(), to) };
        }
        bytes
    }

    /// # Safety
    ///
    /// A value with this layout lies at the address.
    unsafe fn copy_parts(&self, layout: &Layout, from: *const u8, to: &mut [u8]) {
        let element = layout.part(0).map_or(layout, |(_, first)| first);
        let is_whole = layout.is_scalar() || layout.is_plain() && !element.is(Class::Pointer);
        // SAFETY: The parts lie inside the value, and a scalar or plain one has no padding.
        unsafe {
            // The builder must know of every address that the module holds.
            if layout.is(Class::Pointer) {
                self.host_address(*from.cast::<*const u8>());
            }
            if is_whole {
                return to[..layout.size]
                    .copy_from_slice(std::slice::from_raw_parts(from, layout.size));
            }
            for (offset, part) in layout.parts() {
                self.copy_parts(part, from.add(offset), &mut to[offset..]);
            }
        }
    }
}
