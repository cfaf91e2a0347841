//! Where local variables live, and the closures that capture them.

use lindworm::{Type, Value, Variable};
use smallvec::{SmallVec, smallvec};

use super::Parts;
use super::function::Lowerer;
use super::places::Place;
use crate::tree::{Expression, FunctionId, LocalId};
use crate::types::{Kind, Ty};

/// Where a local variable lives.
#[derive(Clone)]
pub enum Storage {
    Leaves(SmallVec<[Variable; 3]>),
    Stack(Value),
    /// In the heap, or in the frame of a function around this one.
    Behind(Variable),
}

impl Lowerer<'_, '_> {
    fn is_in_memory(&mut self, local: LocalId) -> bool {
        self.facts.locals[local].is_addressed
            || !self.shape(self.type_of(local)).is_flat()
            || self.is_shown(local)
    }

    fn is_in_heap(&mut self, local: LocalId) -> bool {
        let (facts, ty) = (self.facts.locals[local], self.type_of(local));
        facts.escapes || self.shape(ty).is_huge || (facts.is_addressed && !self.fits_on_stack(ty))
    }

    /// Makes some memory a variable's own.
    fn adopt(&mut self, local: LocalId, address: Value) {
        let storage = if self.f.type_of(address) == Type::MANAGED {
            let variable = self.f.variable(address);
            self.describe_cell(local, variable);
            Storage::Behind(variable)
        } else {
            self.describe_slot(local, address);
            Storage::Stack(address)
        };
        self.storage.insert(local, storage);
    }

    pub fn declare(&mut self, local: LocalId, value: &[Value]) {
        let ty = self.type_of(local);
        if self.is_in_memory(local) {
            let address = if self.is_in_heap(local) {
                self.allocate(ty)
            } else {
                self.room(ty)
            };
            self.store(ty, value, address);
            self.adopt(local, address);
        } else {
            let variables = value.iter().map(|&leaf| self.f.variable(leaf)).collect();
            self.storage.insert(local, Storage::Leaves(variables));
        }
    }

    /// Declares a variable with a value that nothing else has.
    pub fn declare_owned(&mut self, local: LocalId, value: &[Value]) {
        let shape = self.shape(self.type_of(local));
        match shape.is_huge || !(shape.is_flat() || self.facts.locals[local].is_addressed) {
            true => self.adopt(local, value[0]),
            false => self.declare(local, value),
        }
    }

    pub fn declare_parameter(&mut self, local: LocalId, value: &[Value]) {
        match self.is_shown(local) && !self.shape(self.type_of(local)).is_huge {
            true => self.declare(local, value),
            false => self.declare_owned(local, value),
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

    /// Gives the next round its own copy of a variable, if this round's may still be seen.
    pub fn renew(&mut self, local: LocalId) {
        if let (Storage::Behind(pointer), true) = (
            self.storage[&local].clone(),
            self.facts.locals[local].escapes,
        ) {
            let (ty, old) = (self.type_of(local), self.f.get(pointer));
            let new = self.allocate(ty);
            let value = self.load(ty, old);
            self.store(ty, &value, new);
            self.f.set(pointer, new);
        }
    }

    pub fn variable(&mut self, local: LocalId) -> Place {
        match self.storage[&local].clone() {
            Storage::Leaves(variables) => Place::Variables(variables),
            Storage::Stack(address) => Place::Memory(address),
            Storage::Behind(pointer) => Place::Memory(self.f.get(pointer)),
        }
    }

    pub fn address_of_variable(&mut self, local: LocalId) -> Value {
        match self.variable(local) {
            Place::Memory(address) => self.managed(address),
            _ => unreachable!("the analysis has seen its address taken"),
        }
    }

    /// A closure is its code's address, and then each captured variable or a pointer to that.
    fn closure_type(&self, function: FunctionId) -> Ty {
        let kept = |&local: &LocalId| {
            if self.facts.locals[local].is_addressed {
                Ty::UNSAFE_POINTER
            } else {
                self.type_of(local)
            }
        };
        let captures = self.body.functions[function].captures.iter().map(kept);
        let members = Vec::from_iter([Ty::UINTPTR].into_iter().chain(captures));
        self.types.intern(Kind::Tuple(members))
    }

    pub fn unpack_closure(&mut self) {
        let offsets = &self.types.layout(self.closure_type(self.code.id)).offsets;
        for (&local, &offset) in self.source.captures.iter().zip(&offsets[1..]) {
            let address = self.offset(self.f.parameter(0), offset);
            if self.facts.locals[local].is_addressed {
                let pointer = self.f.load(Type::MANAGED, address);
                self.adopt(local, pointer);
            } else {
                let value = self.load(self.type_of(local), address);
                self.declare(local, &value);
            }
        }
    }

    pub fn closure(&mut self, expression: &Expression, id: FunctionId) -> Parts {
        let (code, captures) = (
            self.unit.code(&mut self.f, self.code.instance, id),
            &self.body.functions[id].captures,
        );
        if captures.is_empty() {
            let spot = self.unit.function_value(code);
            return smallvec![self.pointer_to(spot)];
        }
        let ty = self.closure_type(id);
        let closure = self.new_object(ty, self.facts.stays(expression));
        self.f.store(self.unit.take(code), closure);
        for (&local, &offset) in captures.iter().zip(&self.types.layout(ty).offsets[1..]) {
            let address = self.offset(closure, offset);
            if self.facts.locals[local].is_addressed {
                let pointer = self.address_of_variable(local);
                self.f.store(pointer, address);
            } else {
                let place = self.variable(local);
                let value = self.read(self.type_of(local), &place);
                self.store(self.type_of(local), &value, address);
            }
        }
        smallvec![self.managed(closure)]
    }
}
