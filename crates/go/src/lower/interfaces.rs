//! Interfaces: a descriptor's address, and a data word that is a pointer or points to a copy.

use lindworm::{IntPredicate, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::descriptors::HEADER_WORDS;
use super::function::Lowerer;
use crate::tree::Expression;
use crate::types::{Kind, Ty};

impl<'p> Lowerer<'_, 'p> {
    /// A type's descriptor, as the runtime's `*Type`.
    pub fn descriptor(&mut self, ty: Ty) -> Value {
        let address = self.unit.descriptor(&mut self.f, ty);
        self.managed(address)
    }

    pub fn make_interface(&mut self, ty: Ty, value: &[Value]) -> Parts {
        let shape = self.shape(ty);
        let data = if self.types.is_pointer_shaped(ty) {
            value[0]
        } else if self.types.basic(ty).is_some() && value.iter().all(|it| it.is_constant()) {
            let fields = shape
                .leaves()
                .iter()
                .zip(value)
                .map(|(leaf, &it)| match leaf.1 {
                    Type::I1 => (
                        Type::I8,
                        self.f.int(Type::I8, (it == self.f.bool(true)).into()),
                    ),
                    ty => (ty, it),
                });
            let fields = Vec::from_iter(fields);
            self.unit.object(&mut self.f, &fields)
        } else {
            let copy = self.allocate(ty);
            self.store(ty, value, copy);
            copy
        };
        smallvec![self.unit.descriptor(&mut self.f, ty), data]
    }

    /// The code that answers a selector. Each type's table has a place for each selector.
    pub fn method(&mut self, descriptor: Value, selector: usize) -> Value {
        self.check_not_nil(descriptor);
        let entry = self.offset(descriptor, 8 * (HEADER_WORDS + selector as u64));
        self.f.load(Type::PTR, entry)
    }

    pub fn has_type(&mut self, descriptor: Value, ty: Ty) -> Value {
        if self.types.is_interface(ty) {
            let arguments = [self.managed(descriptor), self.descriptor(ty)];
            return self.runtime("implements", &arguments)[0];
        }
        let wanted = self.unit.descriptor(&mut self.f, ty);
        self.f.icmp(IntPredicate::Eq, descriptor, wanted)
    }

    fn unwrap(&mut self, interface: &[Value], ty: Ty) -> Parts {
        match ty {
            _ if self.types.is_interface(ty) => interface.into(),
            _ if self.types.is_pointer_shaped(ty) => smallvec![interface[1]],
            _ => self.load(ty, interface[1]),
        }
    }

    pub fn assert(&mut self, operand: &'p Expression, ty: Ty) -> Parts {
        let interface = self.value(operand);
        if let Kind::Tuple(members) = self.types.kind(ty) {
            let holds = self.has_type(interface[0], members[0]);
            let zero = self.shared_zero(members[0]);
            let value =
                self.replaced_when(holds, &zero, |this| this.unwrap(&interface, members[0]));
            return self.join(ty, vec![value, smallvec![holds]]);
        }
        let holds = self.has_type(interface[0], ty);
        let fails = self.not(holds);
        self.when(fails, |this| {
            let arguments = [
                this.managed(interface[0]),
                this.descriptor(operand.ty),
                this.descriptor(ty),
            ];
            this.fail("panicAssertion", &arguments);
        });
        self.unwrap(&interface, ty)
    }

    /// A zero that is only read. If it is not flat, its address is a managed pointer.
    pub fn shared_zero(&mut self, ty: Ty) -> Parts {
        match self.shape(ty) {
            shape if shape.leaves.is_none() => smallvec![self.unit.zeros(&mut self.f, shape.size)],
            _ => self.zero(ty),
        }
    }
}
