//! Values in memory: loads, stores, stack slots and allocation.

use lindworm::{Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::data::{OBJECTS, Spot, ZEROS};
use super::function::Lowerer;
use crate::runtime::{MAX_POOLED, POOL_MASK, POOL_OBJECT_SIZE, POOL_SIZE};
use crate::types::{Kind, Ty};

/// How many pointers a function's objects may have on the stack. Each adds to every stack map.
const MAX_ROOTS: u64 = 96;

impl Lowerer<'_, '_> {
    pub fn offset(&mut self, address: Value, bytes: u64) -> Value {
        if bytes == 0 {
            address
        } else {
            self.f.gep(Type::I8, address, &[self.word(bytes)])
        }
    }

    /// The address of a value among others of its type.
    pub fn element(&mut self, ty: Ty, first: Value, index: Value) -> Value {
        let slot = self.shape(ty).slot;
        self.f.gep(slot, first, &[index])
    }

    /// A value that is not flat stays where it is: use it before anything writes there.
    pub fn load(&mut self, ty: Ty, address: Value) -> Parts {
        let Some(leaves) = &self.shape(ty).leaves else {
            return smallvec![address];
        };
        let load = |&(offset, ty): &(u64, Type)| {
            let address = self.offset(address, offset);
            let leaf = self
                .f
                .load(if ty == Type::I1 { Type::I8 } else { ty }, address);
            if ty == Type::I1 {
                self.f.trunc(leaf, ty)
            } else {
                leaf
            }
        };
        leaves.iter().map(load).collect()
    }

    pub fn store(&mut self, ty: Ty, value: &[Value], address: Value) {
        let shape = self.shape(ty);
        match &shape.leaves {
            // Pointers to arrays within one slice may overlap.
            None if matches!(self.types.kind(ty), Kind::Array(..)) => {
                self.move_bytes(address, value[0], self.word(shape.size))
            }
            None => _ = self.f.memcpy(address, value[0], self.word(shape.size)),
            Some(leaves) => {
                for (&(offset, ty), &leaf) in leaves.iter().zip(value) {
                    let leaf = if ty == Type::I1 {
                        self.f.zext(leaf, Type::I8)
                    } else {
                        leaf
                    };
                    let address = self.offset(address, offset);
                    self.f.store(leaf, address);
                }
            }
        }
    }

    pub fn move_bytes(&mut self, to: Value, from: Value, size: Value) {
        let overloads = [to, from, size].map(|it| self.f.type_of(it));
        self.f.intrinsic(
            "llvm.memmove",
            &overloads,
            &[to, from, size, self.f.bool(false)],
        );
    }

    pub fn clear_bytes(&mut self, address: Value, size: Value) {
        let arguments = [address, self.f.zero(Type::I8), size, self.f.bool(false)];
        self.f.intrinsic(
            "llvm.memset",
            &[self.f.type_of(address), Type::I64],
            &arguments,
        );
    }

    /// Memory of its own for a value, with anything in it.
    pub fn room(&mut self, ty: Ty) -> Value {
        let shape = self.shape(ty);
        if shape.is_huge || shape.size == 0 {
            self.allocate(ty)
        } else {
            self.f.alloca(shape.slot)
        }
    }

    /// Memory of its own that holds zero.
    pub fn zeroed(&mut self, ty: Ty) -> Value {
        let (address, shape) = (self.room(ty), self.shape(ty));
        if self.f.type_of(address) == Type::PTR {
            self.clear_bytes(address, self.word(shape.size));
        }
        address
    }

    /// Memory of its own for a copy of a value.
    pub fn spill(&mut self, ty: Ty, value: &[Value]) -> Value {
        let address = self.room(ty);
        self.store(ty, value, address);
        address
    }

    /// A pointer to a copy of a value, for the runtime to read.
    pub fn lend(&mut self, ty: Ty, value: &[Value]) -> Value {
        let address = if self.shape(ty).is_flat() {
            self.spill(ty, value)
        } else {
            value[0]
        };
        self.managed(address)
    }

    pub fn zero(&mut self, ty: Ty) -> Parts {
        match &self.shape(ty).leaves {
            Some(leaves) => leaves.iter().map(|leaf| self.f.zero(leaf.1)).collect(),
            None => smallvec![self.zeroed(ty)],
        }
    }

    /// A value that nothing else can change.
    pub fn own(&mut self, ty: Ty, value: Parts) -> Parts {
        if self.shape(ty).is_flat() {
            value
        } else {
            smallvec![self.spill(ty, &value)]
        }
    }

    /// A tuple from its members, or the only value.
    pub fn join(&mut self, ty: Ty, members: Vec<Parts>) -> Parts {
        if members.len() == 1 || self.shape(ty).is_flat() {
            return members.into_iter().flatten().collect();
        }
        let (tuple, types) = (self.room(ty), self.types);
        for ((value, member), &offset) in members
            .iter()
            .zip(types.members(ty))
            .zip(&types.layout(ty).offsets)
        {
            let address = self.offset(tuple, offset);
            self.store(member, value, address);
        }
        smallvec![tuple]
    }

    /// The value that some work gives if a condition holds, and otherwise zero.
    pub fn or_zero(
        &mut self,
        ty: Ty,
        condition: Value,
        work: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        let zero = self.zero(ty);
        if self.shape(ty).is_flat() {
            return self.replaced_when(condition, &zero, work);
        }
        self.when(condition, |this| {
            let value = work(this);
            this.store(ty, &value, zero[0]);
        });
        zero
    }

    pub fn managed(&mut self, address: Value) -> Value {
        match self.f.type_of(address) {
            Type::MANAGED => address,
            _ if address.is_constant() => self.f.constant_cast(address, Type::MANAGED),
            _ => self.f.addrspacecast(address, Type::MANAGED),
        }
    }

    pub fn pointer_to(&mut self, spot: Spot) -> Value {
        self.unit.data.managed(&self.f, spot)
    }

    /// What the runtime needs to allocate values of a type.
    pub fn layout_of(&mut self, ty: Ty) -> Value {
        let spot = self.unit.light_layout(&self.f, ty);
        self.pointer_to(spot)
    }

    /// Whether an object that does not escape can have a slot. If so, its pointers are counted.
    pub fn fits_on_stack(&mut self, ty: Ty) -> bool {
        let count = self.root_count + self.types.layout(ty).pointer_count;
        let fits = !self.shape(ty).is_huge && count <= MAX_ROOTS;
        self.root_count = if fits { count } else { self.root_count };
        fits
    }

    /// A new object that holds zero.
    pub fn new_object(&mut self, ty: Ty, stays: bool) -> Value {
        if stays && self.fits_on_stack(ty) {
            self.zeroed(ty)
        } else {
            self.allocate(ty)
        }
    }

    /// One in the heap.
    pub fn allocate(&mut self, ty: Ty) -> Value {
        let size = self.types.size(ty).next_multiple_of(8);
        if size == 0 {
            return self.pointer_to(ZEROS);
        }
        if size > MAX_POOLED as u64 {
            let arguments = [
                self.word(size),
                self.layout_of(self.types.innermost_element(ty)),
            ];
            return self.runtime("allocateValues", &arguments)[0];
        }
        let (mut mask, data) = (0, &mut self.unit.data);
        self.types
            .for_each_pointer(ty, 0, &mut |offset| mask |= 1 << (offset / 8));
        let pool = data.pools.get(&(size, mask)).copied().unwrap_or_else(|| {
            let pool = data.reserve(OBJECTS, POOL_SIZE as u64, 8);
            data.put_word(pool.after(POOL_OBJECT_SIZE as u64), size);
            data.put_word(pool.after(POOL_MASK as u64), mask);
            *data.pools.entry((size, mask)).or_insert(pool)
        });
        let arguments = [self.pointer_to(pool), self.word(size)];
        self.runtime("take", &arguments)[0]
    }
}
