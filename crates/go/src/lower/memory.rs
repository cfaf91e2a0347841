//! Values in memory: loads, stores, stack slots and allocation.

use lindworm::{IntPredicate, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::types::Ty;

/// Larger objects come from the runtime without a try at the current page.
const MAX_INLINE_ALLOCATION: u64 = 1024;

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
        let shape = self.shape(ty);
        self.f.gep(self.f.c_type(&shape.c_type), first, &[index])
    }

    /// A value that is not flat stays where it is: use it before anything writes there.
    pub fn load(&mut self, ty: Ty, address: Value) -> Parts {
        let shape = self.shape(ty);
        let Some(leaves) = &shape.leaves else {
            return smallvec![address];
        };
        let load = |&(offset, ty): &(u64, Type)| {
            let address = self.offset(address, offset);
            if ty != Type::I1 {
                return self.f.load(ty, address);
            }
            let byte = self.f.load(Type::I8, address);
            self.f.trunc(byte, ty)
        };
        leaves.iter().map(load).collect()
    }

    pub fn store(&mut self, ty: Ty, value: &[Value], address: Value) {
        let shape = self.shape(ty);
        let Some(leaves) = &shape.leaves else {
            self.f.memcpy(address, value[0], self.word(shape.size));
            return;
        };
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

    pub fn move_bytes(&mut self, to: Value, from: Value, size: Value) {
        let overloads = [to, from, size].map(|it| self.f.type_of(it));
        self.f.intrinsic(
            "llvm.memmove",
            &overloads,
            &[to, from, size, self.f.bool(false)],
        );
    }

    pub fn slot(&mut self, ty: Ty) -> Value {
        let shape = self.shape(ty);
        self.f.c_alloca(&shape.c_type)
    }

    /// A place of its own for a copy of a value.
    pub fn spill(&mut self, ty: Ty, value: &[Value]) -> Value {
        let address = if self.shape(ty).is_huge() {
            self.allocate(ty)
        } else {
            self.slot(ty)
        };
        self.store(ty, value, address);
        address
    }

    /// A place of its own that holds zero.
    pub fn zeroed(&mut self, ty: Ty) -> Value {
        let shape = self.shape(ty);
        if shape.is_huge() {
            return self.allocate(ty);
        }
        let address = self.slot(ty);
        let arguments = [
            address,
            self.f.zero(Type::I8),
            self.word(shape.size),
            self.f.bool(false),
        ];
        self.f
            .intrinsic("llvm.memset", &[Type::PTR, Type::I64], &arguments);
        address
    }

    pub fn zero(&mut self, ty: Ty) -> Parts {
        match &self.shape(ty).leaves {
            Some(leaves) => leaves.iter().map(|leaf| self.f.zero(leaf.1)).collect(),
            None => smallvec![self.zeroed(ty)],
        }
    }

    /// A value that nothing else can change.
    pub fn own(&mut self, ty: Ty, value: Parts) -> Parts {
        if self.shape(ty).leaves.is_some() {
            value
        } else {
            smallvec![self.spill(ty, &value)]
        }
    }

    /// A tuple from its members, or the only value.
    pub fn join(&mut self, ty: Ty, members: Vec<Parts>) -> Parts {
        let shape = self.shape(ty);
        if members.len() == 1 || shape.leaves.is_some() {
            return members.into_iter().flatten().collect();
        }
        let tuple = self.zeroed(ty);
        for (index, (value, ty)) in members.iter().zip(self.types.members(ty)).enumerate() {
            let address = self.offset(tuple, shape.offset(index));
            self.store(ty, value, address);
        }
        smallvec![tuple]
    }

    pub fn managed(&mut self, address: Value) -> Value {
        match self.f.type_of(address) {
            Type::MANAGED => address,
            _ if address.is_constant() => self.f.constant_cast(address, Type::MANAGED),
            _ => self.f.addrspacecast(address, Type::MANAGED),
        }
    }

    /// A new object that holds zero.
    pub fn allocate(&mut self, ty: Ty) -> Value {
        let (size, layout) = (self.shape(ty).size, self.unit.layout_of(ty));
        self.allocate_bytes(size, layout)
    }

    /// Takes the next bytes of the heap's current page, which is zeroed, if they are there.
    pub fn allocate_bytes(&mut self, size: u64, layout: u32) -> Value {
        if size == 0 {
            return self.unit.zeros(&mut self.f, 0);
        }
        let size = size.next_multiple_of(8);
        let arguments = [self.word(size), self.word(layout.into())];
        if size > MAX_INLINE_ALLOCATION {
            return self.runtime("allocate", &arguments)[0];
        }
        let [next, limit] = ["lindworm_go_next", "lindworm_go_limit"]
            .map(|name| self.f.declare_global(name, Type::MANAGED));
        // If the last allocation's store fed this load, the object would be derived from that one.
        let object = self.f.load(Type::MANAGED, next);
        self.f.set_volatile(object);
        let (following, limit) = (
            self.offset(object, size + 8),
            self.f.load(Type::MANAGED, limit),
        );
        let (fits, result) = (
            self.f.icmp(IntPredicate::Ule, following, limit),
            self.f.variable(object),
        );
        let [fast, slow, rest] = [(); 3].map(|()| self.f.block());
        self.f.cond_br(fits, fast, slow);
        self.f.switch_to(slow);
        let fresh = self.runtime("allocate", &arguments)[0];
        self.mark_last_call_cold();
        self.f.set(result, fresh);
        self.f.br(rest);
        self.f.switch_to(fast);
        self.f.store(following, next);
        let header = self.offset(object, 8_u64.wrapping_neg());
        self.f
            .store(self.word((size / 8) << 32 | u64::from(layout)), header);
        self.continue_in(rest);
        self.f.get(result)
    }
}
