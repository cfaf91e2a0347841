//! Where local variables live, and the closures that capture them.

use std::rc::Rc;

use lindworm::{Type, Value, Variable};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use super::places::Place;
use crate::tree::{Function, FunctionId, LocalId};
use crate::types::Ty;

/// Where a local variable lives.
#[derive(Clone)]
pub enum Storage {
    Leaves(Rc<[Variable]>),
    Stack(Value),
    Heap(Variable),
}

impl<'p> Lowerer<'_, 'p> {
    /// A closure has its own copy of a small variable that never changes.
    pub fn is_in_heap(&mut self, id: LocalId) -> bool {
        let local = &self.unit.program.locals[id];
        let shape = self.shape(local.ty);
        local.is_addressed
            || shape.is_huge()
            || (local.is_captured && (local.is_assigned || shape.leaves.is_none()))
    }

    /// Makes some memory a variable's own.
    pub fn adopt(&mut self, local: LocalId, address: Value) {
        let storage = match self.is_in_heap(local) {
            true => {
                let variable = self.f.variable(address);
                self.describe_cell(local, variable);
                Storage::Heap(variable)
            }
            false => {
                self.describe_slot(local, address);
                Storage::Stack(address)
            }
        };
        self.storage.insert(local, storage);
    }

    fn is_in_memory(&mut self, local: LocalId) -> bool {
        self.is_in_heap(local)
            || self.is_shown(local)
            || self.shape(self.type_of(local)).leaves.is_none()
    }

    pub fn declare(&mut self, local: LocalId, value: &[Value]) {
        let ty = self.type_of(local);
        if self.is_in_memory(local) {
            let address = if self.is_in_heap(local) {
                self.allocate(ty)
            } else {
                self.slot(ty)
            };
            self.store(ty, value, address);
            self.adopt(local, address);
        } else {
            let variables = value.iter().map(|&leaf| self.f.variable(leaf)).collect();
            self.storage.insert(local, Storage::Leaves(variables));
        }
    }

    pub fn declare_zero(&mut self, local: LocalId) {
        let ty = self.type_of(local);
        if self.is_in_memory(local) {
            let address = if self.is_in_heap(local) {
                self.allocate(ty)
            } else {
                self.zeroed(ty)
            };
            self.adopt(local, address);
        } else {
            let zero = self.zero(ty);
            self.declare(local, &zero);
        }
    }

    pub fn variable(&mut self, local: LocalId) -> Place {
        match self.storage[&local].clone() {
            Storage::Leaves(variables) => Place::Variables(variables.iter().copied().collect()),
            Storage::Stack(address) => Place::Memory(address),
            Storage::Heap(pointer) => Place::Memory(self.f.get(pointer)),
        }
    }

    /// Each capture with its offset in the closure, after the code's address, and its type there.
    fn captures(&mut self, function: &'p Function) -> (Vec<(LocalId, u64, Ty)>, u64) {
        let (mut captures, mut size) = (Vec::new(), 8);
        for &local in &function.captures {
            let ty = if self.is_in_heap(local) {
                Ty::RAW_POINTER
            } else {
                self.type_of(local)
            };
            captures.push((local, size, ty));
            size += self.shape(ty).size.next_multiple_of(8);
        }
        (captures, size)
    }

    pub fn unpack_closure(&mut self) {
        for (local, offset, ty) in self.captures(self.source).0 {
            let address = self.offset(self.f.parameter(0), offset);
            let value = self.load(ty, address);
            if self.is_in_heap(local) {
                self.adopt(local, value[0])
            } else {
                self.declare(local, &value)
            }
        }
    }

    pub fn closure(&mut self, id: FunctionId) -> Parts {
        let code = self.unit.function(&mut self.f, id);
        let (captures, size) = self.captures(&self.unit.program.functions[id]);
        if captures.is_empty() {
            return smallvec![self.unit.object(&mut self.f, &[(Type::PTR, code.into())])];
        }
        let mut words = Vec::new();
        captures
            .iter()
            .for_each(|&(_, offset, ty)| self.unit.pointer_words(ty, offset, &mut words));
        let layout = self.unit.layout(size, &words);
        let closure = self.allocate_bytes(size, layout);
        self.f.store(code, closure);
        for (local, offset, ty) in captures {
            let value = match self.variable(local) {
                Place::Memory(address) if self.is_in_heap(local) => smallvec![address],
                place => self.read(ty, &place),
            };
            let address = self.offset(closure, offset);
            self.store(ty, &value, address);
        }
        smallvec![closure]
    }
}
