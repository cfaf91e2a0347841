//! Expressions that name a place: variables, fields, elements and what pointers point to.

use lindworm::{Value, Variable};
use smallvec::SmallVec;

use super::Parts;
use super::data::ZEROS;
use super::function::Lowerer;
use crate::tree::{Expression, Form};
use crate::types::{Kind, Ty};

pub enum Place {
    Variables(SmallVec<[Variable; 3]>),
    Memory(Value),
    /// The leaves of a value that is in no variable.
    Temporary(Parts),
}

impl Lowerer<'_, '_> {
    pub fn place(&mut self, expression: &'static Expression) -> Place {
        match &expression.form {
            Form::Local(local) => self.variable(*local),
            Form::Global(id) => {
                let spot = self.unit.global(&mut self.f, *id);
                Place::Memory(self.unit.data.address(&self.f, spot))
            }
            Form::Dereference(pointer) => Place::Memory(self.followed(pointer)),
            Form::Field(whole, index) => match (
                self.place(whole),
                self.shape(whole.ty).field_leaves[*index].clone(),
            ) {
                (Place::Variables(variables), leaves) => Place::Variables(variables[leaves].into()),
                (Place::Temporary(values), leaves) => Place::Temporary(values[leaves].into()),
                (Place::Memory(address), _) => {
                    Place::Memory(self.offset(address, self.types.layout(whole.ty).offsets[*index]))
                }
            },
            Form::Index(whole, index) => self.indexed(whole, index, expression.ty),
            _ => {
                let value = self.value(expression);
                if self.shape(expression.ty).is_flat() {
                    Place::Temporary(value)
                } else {
                    Place::Memory(value[0])
                }
            }
        }
    }

    fn indexed(
        &mut self,
        whole: &'static Expression,
        index: &'static Expression,
        element: Ty,
    ) -> Place {
        let (place, length) = match *self.types.kind(whole.ty) {
            Kind::Array(_, length) => (self.place(whole), self.word(length)),
            _ => {
                let value = self.value(whole);
                let (first, length) = self.elements(whole.ty, &value);
                (Place::Memory(first), length)
            }
        };
        let is_checked = index
            .as_i128()
            .zip(self.types.array_behind(whole.ty))
            .is_some_and(|(index, array)| index < array.1.into());
        let number = self.index(index);
        if !is_checked {
            self.check_index(number, length);
        }
        match place {
            Place::Memory(first) => Place::Memory(self.element(element, first, number.value)),
            // A flat array has one element, or no bytes.
            _ if self.types.size(whole.ty) == 0 => Place::Memory(self.pointer_to(ZEROS)),
            only => only,
        }
    }

    /// Computes a place's pointers, slices and indices now, and leaves its checks for later.
    pub fn hoist_operands(&mut self, place: &'static Expression) {
        place.for_each_operand(|operand| match self.types.kind(operand.ty) {
            Kind::Struct(_) | Kind::Array(..) => self.hoist_operands(operand),
            _ => {
                let value = self.value(operand);
                self.hoisted.insert(operand, value);
            }
        });
    }

    pub fn read(&mut self, ty: Ty, place: &Place) -> Parts {
        match place {
            Place::Variables(variables) => variables.iter().map(|&it| self.f.get(it)).collect(),
            Place::Memory(address) => self.load(ty, *address),
            Place::Temporary(value) => value.clone(),
        }
    }

    pub fn write(&mut self, ty: Ty, place: &Place, value: &[Value]) {
        match place {
            Place::Variables(variables) => variables
                .iter()
                .zip(value)
                .for_each(|(&it, &leaf)| self.f.set(it, leaf)),
            Place::Memory(address) => self.store(ty, value, *address),
            Place::Temporary(_) => unreachable!("only places are assigned to"),
        }
    }
}
