//! Calls, and methods as values.

use super::Checker;
use super::expressions::Operand;
use crate::source::{Position, RUNTIME, Result};
use crate::syntax;
use crate::tree::{Builtin, Callee, Expression, Form, Routine, Statement};
use crate::types::{Kind, Signature, Ty, Types};

pub struct Callable {
    pub callee: Callee,
    /// The receiver or function value, which goes before the arguments.
    pub first: Option<Expression>,
    pub ty: Ty,
}

impl From<Expression> for Callable {
    fn from(function: Expression) -> Self {
        let ty = function.ty;
        match function.form {
            Form::Function(routine) => Self {
                callee: Callee::Static(routine),
                first: None,
                ty,
            },
            _ => Self {
                callee: Callee::Value,
                first: Some(function),
                ty,
            },
        }
    }
}

impl Checker {
    pub(super) fn call(
        &mut self,
        syntax: &'static syntax::Call,
        start: Position,
    ) -> Result<Expression> {
        let mut before = Vec::new();
        // A call that is spread over lines counts as being where its callee is named.
        let position = match &syntax.callee.form {
            syntax::Form::Selector(_, name) => name.position,
            syntax::Form::Function(_, block) => block.end,
            _ => start,
        };
        let (mut function, mut method) = (None, None);
        match self.operand(&syntax.callee)? {
            Operand::Method(callable) => method = Some(callable),
            Operand::Builtin(builtin) => {
                return Ok(self
                    .builtin(builtin, syntax, start, &mut before)?
                    .after(before));
            }
            Operand::Type(ty) => return self.conversion(ty, syntax, start),
            operand => function = Some(self.as_one_value(operand, start)?),
        }
        let ty = function
            .as_ref()
            .map(|it| it.ty)
            .or(method.as_ref().map(|it| it.ty))
            .unwrap_or_default();
        if ty != Ty::GENERIC && !matches!(self.types.core_kind(ty), Kind::Function(_)) {
            fail!(start, "cannot call a value of type {}", self.show(ty));
        }
        let mut arguments = self.arguments(&syntax.arguments, &mut before)?;
        if syntax.has_dots && !before.is_empty() {
            fail!(start, "cannot use ... with a call that has several results");
        }
        if ty == Ty::GENERIC {
            let count = arguments.len();
            let wanted = |types: &Types, ty| parameter_types(types, ty, count, syntax.has_dots);
            self.infer(function.as_mut(), &mut arguments, wanted, start)?;
        }
        let mut callable = method
            .or(function.map(Callable::from))
            .expect("it is one or the other");
        if !before.is_empty()
            && let Some(first) = callable.first.take_if(|it| it.has_call())
        {
            let mut earlier = Vec::new();
            callable.first = Some(self.keep(first, &mut earlier));
            before.splice(..0, earlier);
        }
        let arguments =
            self.match_arguments(self.types.signature(callable.ty), arguments, syntax)?;
        Ok(self
            .call_exactly(callable, arguments, position)
            .after(before))
    }

    fn conversion(
        &mut self,
        ty: Ty,
        syntax: &'static syntax::Call,
        position: Position,
    ) -> Result<Expression> {
        let ([argument], false) = (&syntax.arguments[..], syntax.has_dots) else {
            fail!(
                position,
                "a conversion to {} takes one value",
                self.show(ty)
            );
        };
        self.delay(position, super::delayed::Delayed::OfValue(ty));
        let value = self.value(argument)?;
        Ok(Expression {
            position,
            ..self.convert(value, ty)?
        })
    }

    /// Keeps a value in a variable, and gives that.
    pub(super) fn keep(&mut self, value: Expression, out: &mut Vec<Statement>) -> Expression {
        let position = value.position;
        let local = self.temporary(value.ty, position);
        out.push(Statement::declare(local, value));
        self.local(local, position)
    }

    /// The values of a list, or all those of its only call.
    pub(super) fn arguments(
        &mut self,
        syntax: &'static [syntax::Expression],
        before: &mut Vec<Statement>,
    ) -> Result<Vec<Expression>> {
        let [only] = syntax else {
            return syntax.iter().map(|it| self.value(it)).collect();
        };
        match self.any_value(only)? {
            value if value.ty == Ty::VOID => fail!(only.position, "this call has no value"),
            value => Ok(self.spread(value, before)),
        }
    }

    /// The members of a tuple, or any other value alone.
    pub(super) fn spread(
        &mut self,
        value: Expression,
        before: &mut Vec<Statement>,
    ) -> Vec<Expression> {
        let Kind::Tuple(members) = self.types.own_kind(value.ty) else {
            return vec![value];
        };
        let tuple = self.keep(value, before);
        (0..members.len())
            .map(|index| self.field(tuple.clone(), index))
            .collect()
    }

    fn match_arguments(
        &mut self,
        signature: &Signature,
        mut arguments: Vec<Expression>,
        syntax: &syntax::Call,
    ) -> Result<Vec<Expression>> {
        let count = signature.parameters.len();
        if syntax.has_dots && !signature.is_variadic {
            fail!(
                syntax.end,
                "cannot use ... in a call of a function that is not variadic"
            );
        }
        if signature.is_variadic && !syntax.has_dots && arguments.len() + 1 >= count {
            let rest = arguments.split_off(count - 1);
            arguments.push(self.pack(rest, signature.parameters[count - 1], syntax.end)?);
        }
        match arguments.get(count) {
            Some(extra) => fail!(extra.position, "too many arguments in call"),
            None if arguments.len() < count => fail!(syntax.end, "not enough arguments in call"),
            None => arguments
                .into_iter()
                .zip(&signature.parameters)
                .map(|(value, &ty)| self.assign_to(value, ty))
                .collect(),
        }
    }

    fn pack(
        &mut self,
        values: Vec<Expression>,
        slice: Ty,
        position: Position,
    ) -> Result<Expression> {
        if values.is_empty() {
            return Ok(Expression::new(Form::Zero, slice, position));
        }
        let element = self.types.element(slice);
        let ty = self.types.array(element, values.len() as u64);
        let parts = (0..)
            .zip(values)
            .map(|(index, value)| Ok((index, self.assign_to(value, element)?)));
        let array = Expression::new(Form::Composite(parts.collect::<Result<_>>()?), ty, position);
        Ok(self.slice_of(array, slice))
    }

    /// A call whose arguments have the types of the parameters.
    pub(super) fn call_exactly(
        &self,
        callable: Callable,
        mut arguments: Vec<Expression>,
        position: Position,
    ) -> Expression {
        let ty = self.types.tuple(&self.types.signature(callable.ty).results);
        arguments.splice(..0, callable.first);
        Expression::new(Form::Call(callable.callee, arguments), ty, position)
    }

    pub(super) fn call_runtime(
        &mut self,
        name: &str,
        arguments: Vec<Expression>,
        position: Position,
    ) -> Result<Expression> {
        let id = self.packages[RUNTIME][name];
        let (callee, ty) = (
            Callee::Static(Routine::Declared(id, Vec::new())),
            self.function_type(id)?.ty,
        );
        Ok(self.call_exactly(
            Callable {
                callee,
                first: None,
                ty,
            },
            arguments,
            position,
        ))
    }

    /// A type of the package `runtime`.
    pub fn runtime_type(&mut self, text: &'static str) -> Ty {
        let outer = self.context.declaration.take();
        let entity = self.refer_to(self.packages[RUNTIME][text]);
        self.context.declaration = outer;
        match entity {
            Ok(super::scope::Entity::Type(ty)) => ty,
            _ => unreachable!("the runtime declares {text}"),
        }
    }

    /// A method bound to a copy of its receiver.
    pub(super) fn method_value(
        &mut self,
        method: Callable,
        position: Position,
    ) -> Result<Expression> {
        let Callable { callee, first, ty } = method;
        let receiver = first.expect("a method has one");
        let local = self.temporary(receiver.ty, position);
        let receiver_type = receiver.ty;
        let before = vec![Statement::declare(
            local,
            receiver.through(Builtin::CheckNil, receiver_type),
        )];
        let closure = self.wrapper(
            self.types.signature(ty),
            "-fm",
            position,
            |this, arguments| {
                let first = Some(this.local(local, position));
                Ok(this.call_exactly(Callable { callee, first, ty }, arguments, position))
            },
        )?;
        Ok(closure.after(before))
    }
}

/// The type that each of some arguments of a function is assigned to.
fn parameter_types(types: &Types, function: Ty, count: usize, has_dots: bool) -> Vec<Ty> {
    let signature = types.signature(function);
    let mut list = signature.parameters.clone();
    if let Some(last) = list.pop_if(|_| signature.is_variadic && !has_dots) {
        list.resize(count.max(list.len()), types.element(last));
    }
    list
}
