//! The values of expressions.
//!
//! As in Go's own compiler, a statement first makes its calls, in order, and then reads variables.

use lindworm::Value;
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use super::places::Place;
use crate::constant::Constant;
use crate::tree::{Expression, Form};
use crate::types::{Kind, Ty};

/// A constant literal of this size is copied from the data.
const MIN_COPIED: u64 = 64;

/// Such a literal stores each element before its next call. If all its calls came first, each would
/// be a safepoint with the results of the others as roots.
fn is_long_literal(expression: &Expression) -> bool {
    const LONG: usize = 12;
    match &expression.form {
        Form::Composite(parts) => parts.len() > LONG,
        Form::MapLiteral(entries) => entries.len() > LONG,
        _ => false,
    }
}

impl Lowerer<'_, '_> {
    /// Makes the calls within an expression, and keeps their values for [`value`](Self::value).
    pub fn hoist(&mut self, expression: &'static Expression) {
        if self.hoist_within(expression) {
            let value = self.compute(expression);
            self.hoisted.insert(expression, value);
        }
    }

    /// Hoists the operands, and says whether the expression itself counts as a call.
    fn hoist_within(&mut self, expression: &'static Expression) -> bool {
        match &expression.form {
            Form::Logical(..) | Form::Sequence(..) => return true,
            Form::Address(inner) if is_long_literal(inner) => return inner.has_call(),
            _ if is_long_literal(expression) => return expression.has_call(),
            Form::WithOk(inner) => inner.for_each_operand(|it| self.hoist(it)),
            _ => expression.for_each_operand(|it| self.hoist(it)),
        }
        matches!(
            expression.form,
            Form::Call(..)
                | Form::Builtin(..)
                | Form::Slice(..)
                | Form::Assert(_)
                | Form::Receive(_)
                | Form::WithOk(_)
        )
    }

    /// The value of an expression that stands alone.
    pub fn evaluate(&mut self, expression: &'static Expression) -> Parts {
        self.hoist_within(expression);
        self.compute(expression)
    }

    /// The value of an expression whose calls have been made.
    pub fn value(&mut self, expression: &'static Expression) -> Parts {
        let hoisted = (!self.hoisted.is_empty())
            .then(|| self.hoisted.remove(&std::ptr::from_ref(expression)));
        hoisted
            .flatten()
            .unwrap_or_else(|| self.compute(expression))
    }

    /// The same, in memory that nothing else has if it is not flat.
    pub fn owned_value(&mut self, expression: &'static Expression) -> Parts {
        let value = self.value(expression);
        if expression.is_fresh() {
            value
        } else {
            self.own(expression.ty, value)
        }
    }

    pub fn scalar(&mut self, expression: &'static Expression) -> Value {
        self.value(expression)[0]
    }

    fn compute(&mut self, expression: &'static Expression) -> Parts {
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
            Form::Function(routine) => {
                let code = self.unit.code_of(&mut self.f, routine);
                let spot = self.unit.function_value(code);
                smallvec![self.pointer_to(spot)]
            }
            Form::Closure(function) => self.closure(expression, *function),
            Form::Unary(operator, operand) => self.unary(*operator, operand),
            Form::Binary(operator, left, right) => self.operation(*operator, left, right),
            Form::Compare(comparison, left, right) => {
                smallvec![self.compare(*comparison, left, right)]
            }
            Form::Logical(is_and, left, right) => {
                let first = self.evaluate(left)[0];
                let goes_on = if *is_and { first } else { self.not(first) };
                self.replaced_when(goes_on, &[self.f.bool(!is_and)], |this| {
                    this.evaluate(right)
                })
            }
            Form::Convert(operand) => self.convert(expression, operand),
            Form::Assert(operand) => self.assert(operand, ty),
            Form::HasType(operand, target) => {
                let interface = self.value(operand);
                smallvec![self.test_type(operand.ty, &interface, *target).0]
            }
            Form::Receive(channel) => self.receive(channel).0,
            Form::MapIndex(map, key) => self.map_element(map, key).0,
            Form::WithOk(inner) => self.with_ok(inner, ty),
            Form::Address(operand) => smallvec![self.address_of(expression, operand)],
            Form::Slice(whole, bounds) => self.slice(whole, bounds),
            Form::Composite(parts) => self.composite(expression, parts),
            Form::MapLiteral(entries) => self.map_literal(ty, entries),
            Form::Call(callee, arguments) => self.call(expression, callee, arguments),
            Form::Builtin(builtin, arguments) => self.builtin(expression, *builtin, arguments),
            Form::Sequence(statements, rest) => {
                self.statements(statements);
                self.evaluate(rest)
            }
        }
    }

    fn with_ok(&mut self, inner: &'static Expression, tuple: Ty) -> Parts {
        let (value, is_ok) = match &inner.form {
            Form::Receive(channel) => self.receive(channel),
            Form::MapIndex(map, key) => self.map_element(map, key),
            Form::Assert(operand) => self.try_assert(operand, inner.ty),
            _ => unreachable!("no other form has an ok"),
        };
        self.join(tuple, vec![value, smallvec![is_ok]])
    }

    fn receive(&mut self, channel: &'static Expression) -> (Parts, Value) {
        let element = self.types.element(channel.ty);
        let (channel, room) = (self.scalar(channel), self.zeroed(element));
        let arguments = [channel, self.managed(room)];
        let was_sent = self.runtime("receive", &arguments)[0];
        (self.load(element, room), was_sent)
    }

    pub fn constant(&mut self, constant: &Constant, ty: Ty) -> Parts {
        let leaves = self.shape(ty).leaves();
        match constant {
            Constant::Bool(truth) => smallvec![self.f.bool(*truth)],
            Constant::String(bytes) if bytes.is_empty() => self.zero(ty),
            Constant::String(bytes) => {
                let spot = self.unit.data.string(bytes);
                smallvec![self.pointer_to(spot), self.word(bytes.len() as u64)]
            }
            Constant::Integer(value) if leaves[0].1.int_bits().is_some() => {
                smallvec![self.f.int128(leaves[0].1, *value)]
            }
            _ => leaves
                .iter()
                .zip(self.unit.floats(constant, ty))
                .map(|(leaf, part)| self.f.float(leaf.1, part))
                .collect(),
        }
    }

    fn address_of(
        &mut self,
        expression: &'static Expression,
        operand: &'static Expression,
    ) -> Value {
        let address = if operand.is_place() {
            let Place::Memory(address) = self.place(operand) else {
                unreachable!("the analysis has seen its address taken")
            };
            address
        } else {
            let object = self.new_object(operand.ty, self.facts.stays(expression));
            self.initialize(object, operand);
            object
        };
        self.managed(address)
    }

    fn composite(
        &mut self,
        expression: &'static Expression,
        parts: &'static [(u64, Expression)],
    ) -> Parts {
        let (shape, mut whole) = (self.shape(expression.ty), self.zero(expression.ty));
        if !shape.is_flat() {
            self.initialize(whole[0], expression);
            return whole;
        }
        for (index, part) in parts {
            let value = self.value(part);
            if !value.is_empty() && !self.types.is_blank_field(expression.ty, *index) {
                whole[shape.field_leaves[*index as usize].clone()].copy_from_slice(&value);
            }
        }
        whole
    }

    /// Puts a value in memory that holds zero.
    pub fn initialize(&mut self, address: Value, expression: &'static Expression) {
        let (ty, is_computed) = (
            expression.ty,
            self.hoisted.contains_key(&std::ptr::from_ref(expression)),
        );
        match &expression.form {
            Form::Zero => {}
            Form::Composite(parts) if self.is_worth_copying(expression, parts.len()) => {
                let spot = self
                    .unit
                    .constant_data(&mut self.f, self.code.instance, expression);
                self.store(ty, &[self.unit.data.address(&self.f, spot)], address);
            }
            Form::Composite(parts) if !is_computed => {
                for (index, part) in parts {
                    if self.types.is_blank_field(ty, *index) {
                        self.value(part);
                        continue;
                    }
                    let address = self.offset(address, self.types.offset_of(ty, *index));
                    self.initialize(address, part);
                }
            }
            _ => {
                let value = self.value(expression);
                self.store(ty, &value, address);
            }
        }
    }

    fn is_worth_copying(&mut self, literal: &Expression, count: usize) -> bool {
        let is_sparse = matches!(*self.types.kind(literal.ty), Kind::Array(_, length) if length > 16 * count as u64);
        let shape = self.shape(literal.ty);
        !shape.is_flat()
            && shape.size >= MIN_COPIED
            && count > 2
            && !is_sparse
            && self.unit.is_constant_data(self.body, literal)
    }
}
