//! Calls, functions and methods as values, and `defer`.

use gosyn::ast;

use super::expressions::Operand;
use super::functions::closure_function;
use super::{Checker, expression};
use crate::source::{Position, Result};
use crate::tree::{Builtin, Callee, Expression, Form, Statement, Target};
use crate::types::{Kind, Signature, Ty};

pub struct Callable {
    pub callee: Callee,
    /// The receiver or function value, which goes before the arguments.
    pub first: Option<Expression>,
    pub ty: Ty,
}

/// A value that some statements prepare.
fn after(statements: Vec<Statement>, value: Expression) -> Expression {
    let ty = value.ty;
    match statements.is_empty() {
        true => value,
        false => value.wrap(ty, |it| {
            Form::Sequence(Statement::Block(statements).into(), it)
        }),
    }
}

fn checked_for_nil(interface: Expression) -> Expression {
    let ty = interface.ty;
    interface.wrap(ty, |it| Form::Builtin(Builtin::CheckNil, vec![*it]))
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, syntax: &'a ast::Call, position: Position) -> Result<Expression> {
        let mut before = Vec::new();
        let mut callable = match self.operand(&syntax.func)? {
            Operand::Callable(callable) => callable,
            Operand::Builtin(builtin) => {
                let value = self.builtin(builtin, syntax, position, &mut before)?;
                return Ok(after(before, value));
            }
            Operand::Type(ty) => {
                let ([argument], None) = (&syntax.args[..], syntax.dots) else {
                    fail!(
                        self,
                        position,
                        "a conversion to {} takes one value",
                        self.show(ty)
                    );
                };
                let value = self.value(argument)?;
                return Ok(Expression {
                    position,
                    ..self.convert(value, ty)?
                });
            }
            operand => {
                let value = self.as_value(operand, position)?;
                if !matches!(self.types().kind(value.ty), Kind::Function(_)) {
                    fail!(
                        self,
                        position,
                        "cannot call a value of type {}",
                        self.show(value.ty)
                    );
                }
                Callable {
                    callee: Callee::Value,
                    ty: value.ty,
                    first: Some(value),
                }
            }
        };
        let signature = self.types().signature(callable.ty);
        let arguments = self.arguments(&syntax.args, &mut before)?;
        if !before.is_empty()
            && let Some(first) = callable.first.take_if(|it| it.has_call())
        {
            let local = self.temporary(first.ty, position);
            before.insert(0, Statement::declare(local, first));
            callable.first = Some(self.local(local, position));
        }
        let arguments =
            self.match_arguments(&signature, arguments, syntax.dots.is_some(), position)?;
        Ok(after(
            before,
            self.call_exactly(callable, arguments, position),
        ))
    }

    /// The values of a list, or all those of its only call.
    pub(super) fn arguments(
        &mut self,
        syntax: &'a [ast::Expression],
        before: &mut Vec<Statement>,
    ) -> Result<Vec<Expression>> {
        let [only] = syntax else {
            return syntax.iter().map(|it| self.value(it)).collect();
        };
        match self.any_value(only)? {
            value if value.ty == Ty::VOID => fail!(self, value.position, "this call has no value"),
            value => Ok(self.spread(value, before)),
        }
    }

    /// The members of a tuple, or any other value alone.
    pub(super) fn spread(
        &mut self,
        value: Expression,
        before: &mut Vec<Statement>,
    ) -> Vec<Expression> {
        let Kind::Tuple(members) = self.types().kind(value.ty) else {
            return vec![value];
        };
        let (count, position) = (members.len(), value.position);
        let local = self.temporary(value.ty, position);
        before.push(Statement::declare(local, value));
        let tuple = self.local(local, position);
        (0..count)
            .map(|index| self.field(tuple.clone(), index))
            .collect()
    }

    fn match_arguments(
        &mut self,
        signature: &Signature,
        mut arguments: Vec<Expression>,
        has_dots: bool,
        position: Position,
    ) -> Result<Vec<Expression>> {
        let count = signature.parameters.len();
        if has_dots && !signature.is_variadic {
            fail!(
                self,
                position,
                "cannot use ... in a call of a function that is not variadic"
            );
        }
        if signature.is_variadic && !has_dots && arguments.len() + 1 >= count {
            let rest = arguments.split_off(count - 1);
            arguments.push(self.pack(rest, signature.parameters[count - 1], position)?);
        }
        if arguments.len() != count {
            let amount = if arguments.len() < count {
                "not enough"
            } else {
                "too many"
            };
            fail!(self, position, "{amount} arguments in call");
        }
        arguments
            .into_iter()
            .zip(&signature.parameters)
            .map(|(value, &ty)| self.assign_to(value, ty))
            .collect()
    }

    fn pack(
        &mut self,
        values: Vec<Expression>,
        slice: Ty,
        position: Position,
    ) -> Result<Expression> {
        if values.is_empty() {
            return Ok(expression(Form::Zero, slice, position));
        }
        let element = self.types().element(slice);
        let ty = self
            .program
            .types
            .intern(Kind::Array(element, values.len() as u64));
        let parts = (0..)
            .zip(values)
            .map(|(index, value)| Ok((index, self.assign_to(value, element)?)));
        let array = expression(Form::Composite(parts.collect::<Result<_>>()?), ty, position);
        Ok(self.slice_of(array, slice))
    }

    /// A call whose arguments have the types of the parameters.
    pub(super) fn call_exactly(
        &mut self,
        callable: Callable,
        arguments: Vec<Expression>,
        position: Position,
    ) -> Expression {
        let signature = self.types().signature(callable.ty);
        let arguments = callable.first.into_iter().chain(arguments).collect();
        expression(
            Form::Call(callable.callee, arguments),
            self.program.types.tuple(&signature.results),
            position,
        )
    }

    /// A function as a value, or a method bound to a copy of its receiver.
    pub(super) fn function_value(
        &mut self,
        callable: Callable,
        position: Position,
    ) -> Result<Expression> {
        let Callable { callee, first, ty } = callable;
        let signature = self.types().signature(ty);
        let (mut before, mut receiver) = (Vec::new(), None);
        match (first, callee) {
            (Some(mut value), _) => {
                let ty = value.ty;
                if let Callee::Interface(_) = callee {
                    value = checked_for_nil(value);
                }
                let local = *receiver.insert(self.temporary(ty, position));
                before.push(Statement::declare(local, value));
            }
            (None, Callee::Static(function)) if self.function_values.contains_key(&function) => {
                return Ok(expression(
                    Form::Closure(self.function_values[&function]),
                    ty,
                    position,
                ));
            }
            _ => {}
        }
        let closure = self.wrapper(&signature, position, |this, arguments| {
            let first = receiver.map(|local| this.local(local, position));
            Ok(this.call_exactly(Callable { callee, first, ty }, arguments, position))
        })?;
        if let (None, Callee::Static(function)) = (receiver, callee) {
            self.function_values
                .insert(function, closure_function(&closure));
        }
        Ok(after(before, closure))
    }

    /// The callee and the arguments are computed now, and a closure makes the call.
    pub(super) fn defer(
        &mut self,
        syntax: &'a ast::DeferStmt,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let position = self.at(syntax.pos);
        let mut call = self.call(&syntax.call, position)?;
        self.check_is_statement(&call)?;
        let function = self.current_function();
        self.program.functions[function].defers = true;
        if let Form::Sequence(before, rest) = call.form {
            out.push(*before);
            call = *rest;
        }
        if let (Form::Call(Callee::Value, arguments), Ty::VOID) = (&mut call.form, call.ty)
            && arguments.len() == 1
        {
            out.push(Statement::Defer(arguments.remove(0)));
            return Ok(());
        }
        if let Form::Call(Callee::Interface(_), arguments) = &mut call.form {
            arguments[0] = checked_for_nil(arguments[0].clone());
        }
        let (Form::Call(_, arguments) | Form::Builtin(_, arguments)) = &mut call.form else {
            unreachable!("it is a statement")
        };
        let locals = Vec::from_iter(arguments.iter().map(|it| self.temporary(it.ty, position)));
        out.push(Statement::Assign(
            locals.iter().map(|&it| Target::New(it)).collect(),
            std::mem::take(arguments),
        ));
        let closure = self.wrapper(&Signature::default(), position, |this, _| {
            if let Form::Call(_, arguments) | Form::Builtin(_, arguments) = &mut call.form {
                arguments.extend(locals.iter().map(|&it| this.local(it, position)));
            }
            Ok(call)
        })?;
        out.push(Statement::Defer(closure));
        Ok(())
    }

    pub(super) fn check_is_statement(&self, value: &Expression) -> Result<()> {
        use Builtin::{Copy, Delete, Panic, Print, Println, Recover};
        match &value.form {
            Form::Sequence(_, rest) => self.check_is_statement(rest),
            Form::Call(..)
            | Form::Builtin(Copy | Delete | Panic | Print | Println | Recover, _) => Ok(()),
            _ => fail!(self, value.position, "this value is not used"),
        }
    }
}
