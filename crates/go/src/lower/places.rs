//! Expressions that name a place: variables, fields, elements and what pointers point to.

use lindworm::{Value, Variable};
use smallvec::SmallVec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::{Expression, Form};
use crate::types::{Kind, Ty};

pub enum Place {
    Variables(SmallVec<[Variable; 3]>),
    Memory(Value),
    /// The leaves of a value that is in no variable.
    Temporary(Parts),
}

impl<'p> Lowerer<'_, 'p> {
    pub fn place(&mut self, expression: &'p Expression) -> Place {
        match &expression.form {
            Form::Local(local) => self.variable(*local),
            Form::Global(global) => Place::Memory(self.unit.global(&mut self.f, *global).into()),
            Form::Dereference(pointer) => {
                let pointer = self.scalar(pointer);
                self.check_not_nil(pointer);
                Place::Memory(pointer)
            }
            Form::Field(whole, index) => {
                let shape = self.shape(whole.ty);
                let leaves = shape.field_leaves[*index].clone();
                match self.place(whole) {
                    Place::Variables(variables) => Place::Variables(variables[leaves].into()),
                    Place::Temporary(values) => Place::Temporary(values[leaves].into()),
                    Place::Memory(address) => {
                        Place::Memory(self.offset(address, shape.offset(*index)))
                    }
                }
            }
            Form::Index(whole, index) => {
                let (first, length) = match *self.types.kind(whole.ty) {
                    Kind::Array(_, length) => (self.address(whole), self.word(length)),
                    _ => {
                        let parts = self.value(whole);
                        (parts[0], parts[1])
                    }
                };
                let is_checked = index.constant().is_some()
                    && matches!(self.types.kind(whole.ty), Kind::Array(..));
                let index = self.scalar(index);
                if !is_checked {
                    self.check_index(index, length);
                }
                Place::Memory(self.element(expression.ty, first, index))
            }
            _ => {
                let value = self.value(expression);
                if self.shape(expression.ty).leaves.is_some() {
                    Place::Temporary(value)
                } else {
                    Place::Memory(value[0])
                }
            }
        }
    }

    /// Computes a place's pointers, slices and indices now, and leaves its checks for later.
    pub fn hoist_operands(&mut self, place: &'p Expression) {
        place.for_each_operand(|operand| match self.types.kind(operand.ty) {
            Kind::Struct(_) | Kind::Array(..) => self.hoist_operands(operand),
            _ => {
                let value = self.value(operand);
                self.hoisted.insert(operand, value);
            }
        });
    }

    /// Where an array is, or a place whose address is taken.
    pub fn address(&mut self, expression: &'p Expression) -> Value {
        match self.place(expression) {
            Place::Memory(address) => address,
            _ => self.unit.zeros(&mut self.f, 0),
        }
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
