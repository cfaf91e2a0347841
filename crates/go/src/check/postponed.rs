//! `go` and `defer`. The callee and the arguments are computed now, and a closure makes the call.

use super::Checker;
use crate::source::{Position, Result};
use crate::syntax::{self, Token};
use crate::tree::{Builtin, Callee, Expression, Form, LocalId, Statement, Target};
use crate::types::{Signature, Ty};

impl Checker {
    pub(super) fn postpone(
        &mut self,
        keyword: Token,
        syntax: &'static syntax::Expression,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let (position, mut call) = (syntax.position, self.any_value(syntax)?);
        self.check_is_statement(&call, syntax)?;
        if let Form::Sequence(before, rest) = call.form {
            out.extend(before);
            call = *rest;
        }
        let closure = self.closure_for(call, position, out)?;
        let start = match keyword {
            Token::Go => self.call_runtime("spawn", vec![closure], position)?,
            _ => self.deferral(closure, position)?,
        };
        out.push(Statement::Evaluate(start));
        Ok(())
    }

    fn closure_for(
        &mut self,
        mut call: Expression,
        position: Position,
        out: &mut Vec<Statement>,
    ) -> Result<Expression> {
        let has_result = call.ty != Ty::VOID;
        let arguments = match &mut call.form {
            Form::Call(Callee::Value, arguments) if arguments.len() == 1 && !has_result => {
                return Ok(arguments.remove(0));
            }
            Form::Call(Callee::Interface(_), arguments) => {
                let receiver = arguments.remove(0);
                let ty = receiver.ty;
                arguments.insert(0, receiver.through(Builtin::CheckNil, ty));
                arguments
            }
            Form::Call(_, arguments) | Form::Builtin(_, arguments) => arguments,
            _ => unreachable!("it is a call"),
        };
        let locals = Vec::from_iter(arguments.iter().map(|it| self.temporary(it.ty, position)));
        out.push(Statement::Assign(
            locals.iter().map(|&it| Target::New(it)).collect(),
            std::mem::take(arguments),
        ));
        self.wrapper(&Signature::default(), ".wrap", position, |this, _| {
            if let Form::Call(_, arguments) | Form::Builtin(_, arguments) = &mut call.form {
                arguments.extend(locals.iter().map(|&it| this.local(it, position)));
            }
            Ok(call)
        })
    }

    /// A `defer` that runs at most once keeps its record, and so its closure, on the stack.
    fn deferral(&mut self, closure: Expression, position: Position) -> Result<Expression> {
        let (frame_type, record_type) = (
            self.runtime_type("deferFrame"),
            self.runtime_type("deferred"),
        );
        let frame = self.hidden_variable(|function| &mut function.frame, frame_type, position);
        let record = Expression::new(Form::Composite(vec![(0, closure)]), record_type, position);
        let frame = self.local(frame, position);
        let arguments = vec![self.address_of(frame), self.address_of(record)];
        let name = if self.frame().may_repeat() {
            "deferAgain"
        } else {
            "deferOnce"
        };
        self.call_runtime(name, arguments, position)
    }

    pub(super) fn recover(&mut self, position: Position) -> Result<Expression> {
        if self.context.frames.is_empty() {
            fail!(position, "the value of recover is not constant");
        }
        let claim =
            self.hidden_variable(|function| &mut function.claim, Ty::UNSAFE_POINTER, position);
        let claim = self.local(claim, position);
        self.call_runtime("stopPanic", vec![claim], position)
    }

    /// A variable that the function at hand has once it needs it.
    fn hidden_variable(
        &mut self,
        field: fn(&mut crate::tree::Function) -> &mut Option<LocalId>,
        ty: Ty,
        position: Position,
    ) -> LocalId {
        let function = self.frame().function;
        let known = *field(&mut self.context.body.functions[function]);
        let local = known.unwrap_or_else(|| self.new_local(function, ty, position));
        *field(&mut self.context.body.functions[function]).insert(local)
    }

    pub(super) fn check_is_statement(
        &self,
        value: &Expression,
        syntax: &syntax::Expression,
    ) -> Result<()> {
        use Builtin::{Clear, Close, Copy, Delete, Panic, Print, Println};
        match (&value.form, &syntax.without_parentheses().form) {
            (Form::Sequence(_, rest), _) => self.check_is_statement(rest, syntax),
            (
                Form::Call(..)
                | Form::Builtin(Clear | Close | Copy | Delete | Panic | Print | Println, _),
                syntax::Form::Call(_),
            ) => Ok(()),
            (Form::Receive(_), _) => Ok(()),
            _ => fail!(syntax.position, "this value is not used"),
        }
    }
}
