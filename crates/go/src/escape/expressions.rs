//! The flows of expressions.

use super::graph::{Leaks, Sink, TO_HEAP, shifted};
use super::{Walk, location_of};
use crate::tree::{Binary, Builtin, Callee, Expression, Form, Routine};
use crate::types::{Basic, Kind, Ty};

impl Walk<'_> {
    pub(super) fn expression(&mut self, sink: Sink, expression: &'static Expression) {
        let (types, ty) = (self.types, expression.ty);
        let sink = sink.filter(|&(_, count)| count < 0 || types.has_pointers(ty));
        match &expression.form {
            Form::Local(local) => self.graph.flow(sink, location_of(*local)),
            Form::Dereference(pointer) => self.expression(shifted(sink, 1), pointer),
            Form::Convert(operand) => self.conversion(sink, expression, operand),
            Form::Assert(operand) => self.expression(self.unboxed(sink, ty), operand),
            Form::Call(callee, arguments) => self.call(sink, callee, arguments),
            Form::Builtin(builtin, arguments) => {
                self.builtin(sink, expression, *builtin, arguments)
            }
            Form::MapLiteral(_) => expression.for_each_operand(|it| self.expression(TO_HEAP, it)),
            Form::Index(whole, index) => {
                let is_direct = matches!(types.kind(whole.ty), Kind::Array(..));
                self.expression(shifted(sink, (!is_direct).into()), whole);
                self.expression(None, index);
            }
            Form::Address(place) if place.is_place() => {
                self.variable_of(place)
                    .into_iter()
                    .for_each(|it| self.facts.locals[it].is_addressed = true);
                self.expression(shifted(sink, -1), place);
            }
            Form::Address(value) => {
                let object = self.object(sink, expression);
                self.expression(Some((object, 0)), value);
            }
            Form::Closure(function) => {
                let object = self.object(sink, expression);
                self.closures.push((*function, object));
                self.enter(*function);
            }
            Form::Sequence(statements, value) => {
                self.statements(statements);
                self.expression(sink, value);
            }
            // A sum of strings may be one of them.
            Form::Field(..)
            | Form::WithOk(_)
            | Form::Slice(..)
            | Form::Composite(_)
            | Form::Binary(..) => {
                expression.for_each_operand(|it| self.expression(sink, it));
            }
            _ => expression.for_each_operand(|it| self.expression(None, it)),
        }
    }

    /// The sink for an interface, from that for the value of some type that is taken out of it.
    fn unboxed(&self, sink: Sink, ty: Ty) -> Sink {
        shifted(
            sink,
            (!self.types.is_interface(ty) && !self.types.is_pointer_shaped(ty)).into(),
        )
    }

    fn conversion(
        &mut self,
        sink: Sink,
        conversion: &'static Expression,
        operand: &'static Expression,
    ) {
        let types = self.types;
        let sink = match (types.kind(operand.ty), types.kind(conversion.ty)) {
            (Kind::Interface(_), _) => sink,
            (_, Kind::Interface(_)) if !types.is_pointer_shaped(operand.ty) => {
                Some((self.object(sink, conversion), 0))
            }
            (Kind::Slice(_), Kind::Array(..)) => shifted(sink, 1),
            (Kind::Slice(_), Kind::Basic(_)) | (Kind::Basic(_), Kind::Slice(_)) => None,
            (Kind::Basic(Basic::Uintptr), Kind::Basic(Basic::UnsafePointer)) => {
                return self.address_arithmetic(sink, operand);
            }
            (Kind::Basic(Basic::UnsafePointer), &Kind::Pointer(target))
                if self.is_disguised(operand, target) =>
            {
                TO_HEAP
            }
            _ => sink,
        };
        self.expression(sink, operand);
    }

    /// Whether memory is about to be seen with pointers in other places. A stack slot's cannot move.
    fn is_disguised(&self, pointer: &Expression, seen: Ty) -> bool {
        const LONGEST_COMPARED: u64 = 1 << 10;
        let Form::Convert(typed) = &pointer.form else {
            return false;
        };
        let Some(real) = self
            .types
            .pointee(typed.ty)
            .filter(|_| matches!(typed.form, Form::Address(_)))
        else {
            return false;
        };
        let (layouts, shared) = (
            [real, seen].map(|it| self.types.layout(it)),
            self.types.size(real).min(self.types.size(seen)),
        );
        let pointers = |ty| {
            let mut offsets = Vec::new();
            self.types
                .for_each_pointer(ty, 0, &mut |it| offsets.extend((it < shared).then_some(it)));
            offsets
        };
        layouts.iter().any(|it| it.pointer_bytes > LONGEST_COMPARED)
            || pointers(real) != pointers(seen)
    }

    /// In `unsafe.Pointer(uintptr(p) + n)`, the result points where `p` does.
    fn address_arithmetic(&mut self, sink: Sink, number: &'static Expression) {
        match &number.form {
            Form::Convert(pointer) if self.types.is_reference(pointer.ty) => {
                self.expression(sink, pointer)
            }
            Form::Binary(operator, left, right) => {
                self.address_arithmetic(sink, left);
                self.address_arithmetic(sink.filter(|_| *operator == Binary::Add), right);
            }
            _ => self.expression(None, number),
        }
    }

    /// A sink that stands for two.
    fn both(&mut self, first: Sink, second: Sink) -> Sink {
        if first.is_none() || second.is_none() {
            return first.or(second);
        }
        let shared = self.temporary();
        [first, second]
            .into_iter()
            .for_each(|sink| self.graph.flow(sink, shared));
        Some((shared, 0))
    }

    fn call(&mut self, sink: Sink, callee: &Callee, arguments: &'static [Expression]) {
        let Callee::Static(routine) = callee else {
            self.facts.calls_unknown = true;
            let is_called = |index| index == 0 && matches!(callee, Callee::Value);
            return arguments.iter().enumerate().for_each(|(index, it)| {
                self.expression(TO_HEAP.filter(|_| !is_called(index)), it)
            });
        };
        let callee = self.program.instance(routine);
        if std::ptr::eq(callee, self.instance) {
            return self.recursive_call(sink, arguments);
        }
        let facts = self.program.facts(callee);
        let distances = facts
            .and_then(|it| it.distance_to_callers)
            .map(|it| it + 1)
            .into_iter()
            .chain(self.facts.distance_to_callers);
        self.facts.distance_to_callers = distances.min();
        let is_trusted = self.keeps_nothing(routine) || self.keeps_nothing(&callee.routine);
        for (index, argument) in arguments.iter().enumerate() {
            let leaks = if is_trusted {
                Leaks::default()
            } else {
                facts
                    .and_then(|it| it.parameters.get(index).copied())
                    .unwrap_or(Leaks::ALL)
            };
            let sink = self.both(
                leaks.to_heap.and_then(|it| shifted(TO_HEAP, it)),
                leaks.to_result.and_then(|it| shifted(sink, it)),
            );
            self.expression(sink, argument);
        }
    }

    fn keeps_nothing(&self, routine: &Routine) -> bool {
        ["go:noescape", "lindworm:leaf", "lindworm:host"]
            .iter()
            .any(|it| self.program.checker.directive(routine, it).is_some())
    }

    fn recursive_call(&mut self, sink: Sink, arguments: &'static [Expression]) {
        let function = &self.instance.body.functions[0];
        self.instance.is_recursive.set(true);
        function
            .results
            .iter()
            .for_each(|&it| self.graph.flow(sink, location_of(it)));
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            self.expression(Some((location_of(parameter), 0)), argument);
        }
    }

    fn builtin(
        &mut self,
        sink: Sink,
        call: &'static Expression,
        builtin: Builtin,
        arguments: &'static [Expression],
    ) {
        use Builtin::*;
        // Elements that are copied to another array may end up anywhere.
        let types = self.types;
        let copied = |ty| shifted(TO_HEAP, 1).filter(|_| types.has_pointers(types.element(ty)));
        let (first, others) = match builtin {
            Append => (self.both(sink, copied(call.ty)), TO_HEAP),
            AppendAll => {
                let copied = copied(call.ty);
                (self.both(sink, copied), copied)
            }
            Copy => (None, copied(arguments[0].ty)),
            Panic | Publish => (TO_HEAP, None),
            Send => (None, TO_HEAP),
            Extract => (self.unboxed(sink, call.ty), None),
            Min | Max | Add | Slice | SliceData | String | StringData | CheckNil => (sink, sink),
            Make => {
                self.object(sink, call);
                (None, None)
            }
            _ => (None, None),
        };
        for (index, argument) in arguments.iter().enumerate() {
            self.expression(if index == 0 { first } else { others }, argument);
        }
    }
}
