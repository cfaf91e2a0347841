//! The values of expressions.
//!
//! As in Go's own compiler, a statement first makes its calls, in order, and then reads variables.

use lindworm::{Type, Value};
use num_traits::ToPrimitive;
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::constant::Constant;
use crate::tree::{Expression, Form};
use crate::types::{Kind, Ty};

/// Such a literal stores each element before its next call. If all its calls came first, each would
/// be a safepoint with the results of the others as roots.
fn is_long_literal(expression: &Expression) -> bool {
    const LONG: usize = 32;
    match &expression.form {
        Form::Composite(parts) => parts.len() > LONG,
        Form::MapLiteral(entries) => entries.len() > LONG,
        _ => false,
    }
}

impl<'p> Lowerer<'_, 'p> {
    /// Makes the calls within an expression, and keeps their values for [`value`](Self::value).
    pub fn hoist(&mut self, expression: &'p Expression) {
        match expression.form {
            Form::Logical(..) | Form::Sequence(..) => {}
            _ if is_long_literal(expression) && expression.has_call() => {}
            Form::Call(..) | Form::Builtin(..) | Form::Slice(..) | Form::Assert(_) => {
                expression.for_each_operand(|it| self.hoist(it))
            }
            _ => return expression.for_each_operand(|it| self.hoist(it)),
        }
        let value = self.compute(expression);
        self.hoisted.insert(expression, value);
    }

    /// The value of an expression that stands alone.
    pub fn evaluate(&mut self, expression: &'p Expression) -> Parts {
        self.hoist(expression);
        self.value(expression)
    }

    /// The value of an expression whose calls have been made.
    pub fn value(&mut self, expression: &'p Expression) -> Parts {
        self.hoisted
            .remove(&std::ptr::from_ref(expression))
            .unwrap_or_else(|| self.compute(expression))
    }

    pub fn scalar(&mut self, expression: &'p Expression) -> Value {
        self.value(expression)[0]
    }

    fn compute(&mut self, expression: &'p Expression) -> Parts {
        let ty = expression.ty;
        match &expression.form {
            Form::Constant(constant) => self.constant(constant, ty),
            Form::Zero => self.zero(ty),
            Form::Local(_)
            | Form::Global(_)
            | Form::Dereference(_)
            | Form::Field(..)
            | Form::Index(..) => {
                let place = self.place(expression);
                self.read(ty, &place)
            }
            Form::Closure(function) => self.closure(*function),
            Form::Unary(operator, operand) => self.unary(*operator, operand),
            Form::Binary(operator, left, right) => {
                let (first, second) = (self.value(left), self.value(right));
                self.binary(*operator, ty, &first, &second, right)
            }
            Form::Compare(comparison, left, right) => {
                smallvec![self.compare(*comparison, left, right)]
            }
            Form::Logical(is_and, left, right) => {
                let first = self.evaluate(left);
                let goes_on = if *is_and {
                    first[0]
                } else {
                    self.not(first[0])
                };
                self.replaced_when(goes_on, &[self.f.bool(!is_and)], |this| {
                    this.evaluate(right)
                })
            }
            Form::Convert(operand) => self.convert(operand, ty),
            Form::Assert(operand) => self.assert(operand, ty),
            Form::HasType(operand, target) => {
                let interface = self.value(operand);
                smallvec![self.has_type(interface[0], *target)]
            }
            Form::Address(operand) => smallvec![self.address_of(operand)],
            Form::MapIndex(map, key) => self.map_element(map, key, ty),
            Form::Slice(whole, bounds) => self.slice(whole, bounds),
            Form::Composite(parts) => self.composite(expression, parts),
            Form::MapLiteral(entries) => self.map_literal(ty, entries),
            Form::Call(callee, arguments) => self.call(*callee, arguments, ty),
            Form::Builtin(builtin, arguments) => self.builtin(*builtin, arguments, ty),
            Form::Sequence(statement, rest) => {
                self.statement(statement);
                self.evaluate(rest)
            }
        }
    }

    pub fn constant(&mut self, constant: &Constant, ty: Ty) -> Parts {
        let shape = self.shape(ty);
        let leaf = shape.leaves()[0].1;
        match constant {
            Constant::Bool(truth) => smallvec![self.f.bool(*truth)],
            Constant::String(bytes) => smallvec![
                self.unit.string(&mut self.f, bytes),
                self.word(bytes.len() as u64)
            ],
            _ if leaf != Type::FLOAT && leaf != Type::DOUBLE => smallvec![
                self.f
                    .int128(leaf, constant.as_i128().expect("it fits its type"))
            ],
            _ => {
                let parts = constant
                    .parts()
                    .into_iter()
                    .flatten()
                    .take(shape.leaves().len());
                parts
                    .map(|part| self.f.float(leaf, part.to_f64().expect("it is rounded")))
                    .collect()
            }
        }
    }

    fn address_of(&mut self, operand: &'p Expression) -> Value {
        if let Form::Local(_)
        | Form::Global(_)
        | Form::Dereference(_)
        | Form::Field(..)
        | Form::Index(..) = operand.form
        {
            let address = self.address(operand);
            return self.managed(address);
        }
        let object = self.allocate(operand.ty);
        self.initialize(object, operand);
        object
    }

    fn composite(&mut self, expression: &'p Expression, parts: &'p [(u64, Expression)]) -> Parts {
        let shape = self.shape(expression.ty);
        let mut whole = self.zero(expression.ty);
        if shape.leaves.is_none() {
            self.initialize(whole[0], expression);
            return whole;
        }
        for (index, part) in parts {
            let value = self.value(part);
            if !value.is_empty() {
                whole[shape.field_leaves[*index as usize].clone()].copy_from_slice(&value);
            }
        }
        whole
    }

    /// Puts a value in memory that holds zero.
    fn initialize(&mut self, address: Value, expression: &'p Expression) {
        let ty = expression.ty;
        match &expression.form {
            Form::Zero => {}
            Form::Composite(parts)
                if !self.hoisted.contains_key(&std::ptr::from_ref(expression)) =>
            {
                for (index, part) in parts {
                    let offset = match self.types.kind(ty) {
                        Kind::Array(..) => index * self.shape(part.ty).size,
                        _ => self.shape(ty).offset(*index as usize),
                    };
                    let address = self.offset(address, offset);
                    self.initialize(address, part);
                }
            }
            _ => {
                let value = self.value(expression);
                self.store(ty, &value, address);
            }
        }
    }
}
