//! Interfaces. The first word is a type's descriptor, or an `ITab` if there are methods. The second
//! is the value if that is one pointer, and otherwise points to a copy that never changes.

use lindworm::{IntPredicate, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use super::methods::FIRST_METHOD;
use crate::tree::Expression;
use crate::types::{Selector, Ty};

impl Lowerer<'_, '_> {
    /// A type's descriptor, as an `*abi.Type`.
    pub fn descriptor(&mut self, ty: Ty) -> Value {
        let spot = self.unit.descriptor(ty);
        self.pointer_to(spot)
    }

    fn methods_of(&self, interface: Ty) -> &'static [Selector] {
        &self.types.interface(interface).expect("it is one").methods
    }

    pub fn make_interface(
        &mut self,
        conversion: &'static Expression,
        operand: &'static Expression,
    ) -> Parts {
        let (ty, stays) = (operand.ty, self.facts.stays(conversion));
        let data = if self.types.is_pointer_shaped(ty) {
            self.scalar(operand)
        } else if self.unit.is_constant_data(self.body, operand) && self.types.size(ty) >> 16 == 0 {
            let spot = self
                .unit
                .constant_data(&mut self.f, self.code.instance, operand);
            self.pointer_to(spot)
        } else {
            let value = self.value(operand);
            match (self.shape(ty).leaves(), self.types.size(ty)) {
                (&[(_, leaf)], 1..=8) if leaf.int_bits().is_some() && !stays => {
                    let word = self.resize_integer(value[0], false, Type::I64);
                    self.runtime("boxWord", &[word])[0]
                }
                _ => {
                    let copy = self.new_object(ty, stays);
                    self.store(ty, &value, copy);
                    self.managed(copy)
                }
            }
        };
        let first = self.unit.first_word(&self.f, ty, conversion.ty);
        smallvec![self.pointer_to(first), data]
    }

    /// The code that answers a selector.
    pub fn method(&mut self, interface: Ty, table: Value, selector: Selector) -> Value {
        let index = self
            .methods_of(interface)
            .binary_search_by_key(&selector.name, |it| it.name);
        self.unit.methods.called.insert(selector);
        self.check_not_nil(table);
        let entry = self.offset(
            table,
            FIRST_METHOD + 8 * index.expect("the checker has found it") as u64,
        );
        self.f.load(Type::PTR, entry)
    }

    /// The descriptor of the value in an interface, or nil.
    fn dynamic_type(&mut self, ty: Ty, interface: &[Value]) -> Value {
        if self.methods_of(ty).is_empty() {
            interface[0]
        } else {
            self.runtime("typeOfTable", &interface[..1])[0]
        }
    }

    /// The first word that an interface's value has in another. Nil if it has none, or lacks a method.
    fn first_word_in(&mut self, from: Ty, interface: &[Value], to: Ty) -> Value {
        if self.methods_of(from) == self.methods_of(to) {
            return interface[0];
        }
        let ty = self.dynamic_type(from, interface);
        if self.methods_of(to).is_empty() {
            return ty;
        }
        let arguments = [self.descriptor(to), ty];
        self.runtime("findTable", &arguments)[0]
    }

    pub fn convert_interface(&mut self, from: Ty, interface: &[Value], to: Ty) -> Parts {
        smallvec![self.first_word_in(from, interface, to), interface[1]]
    }

    /// Whether an assertion holds, and the first word that tells.
    pub fn test_type(&mut self, from: Ty, interface: &[Value], to: Ty) -> (Value, Value) {
        if self.types.is_interface(to) {
            let first = self.first_word_in(from, interface, to);
            return (
                self.f
                    .icmp(IntPredicate::Ne, first, self.f.zero(Type::MANAGED)),
                first,
            );
        }
        let (found, wanted) = (self.dynamic_type(from, interface), self.descriptor(to));
        (self.f.icmp(IntPredicate::Eq, found, wanted), found)
    }

    /// The value in an interface, which is known to have a type.
    pub fn extract(&mut self, from: Ty, interface: &[Value], to: Ty) -> Parts {
        if self.types.is_interface(to) {
            self.convert_interface(from, interface, to)
        } else {
            self.unwrap(interface, to)
        }
    }

    /// The same, where an interface's first word is already the right one.
    fn unwrap(&mut self, interface: &[Value], ty: Ty) -> Parts {
        match ty {
            _ if self.types.is_interface(ty) => interface.into(),
            _ if self.types.is_pointer_shaped(ty) => smallvec![interface[1]],
            _ => self.load(ty, interface[1]),
        }
    }

    pub fn try_assert(&mut self, operand: &'static Expression, ty: Ty) -> (Parts, Value) {
        let interface = self.value(operand);
        let (holds, first) = self.test_type(operand.ty, &interface, ty);
        (
            self.or_zero(ty, holds, |this| this.unwrap(&[first, interface[1]], ty)),
            holds,
        )
    }

    pub fn assert(&mut self, operand: &'static Expression, ty: Ty) -> Parts {
        let interface = self.value(operand);
        let (holds, first) = self.test_type(operand.ty, &interface, ty);
        let fails = self.not(holds);
        self.when(fails, |this| {
            let arguments = [
                this.dynamic_type(operand.ty, &interface),
                this.descriptor(operand.ty),
                this.descriptor(ty),
            ];
            this.fail("panicAssertion", &arguments);
        });
        self.unwrap(&[first, interface[1]], ty)
    }
}
