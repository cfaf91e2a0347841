//! Lists of statements, the simple ones, and `if`.

use super::Checker;
use crate::constant::Constant;
use crate::source::{Position, Result};
use crate::syntax::{self, Action, Block};
use crate::tree::{Builtin, Expression, Form, Statement};
use crate::types::{Basic, Direction, Ty};

/// What a condition is, if constants decide that before anything is computed.
fn outcome(condition: &Expression) -> Option<bool> {
    match &condition.form {
        Form::Constant(Constant::Bool(truth)) => Some(*truth),
        Form::Logical(is_and, left, right) if outcome(left)? == *is_and => outcome(right),
        Form::Logical(is_and, ..) => Some(!is_and),
        _ => None,
    }
}

impl Checker {
    pub(super) fn statements(&mut self, list: &'static [syntax::Statement]) -> Vec<Statement> {
        let mut out = Vec::with_capacity(2 * list.len());
        self.open_labels(list);
        list.iter().for_each(|it| self.statement(it, &mut out));
        self.close_labels(list);
        out
    }

    pub(super) fn block(&mut self, syntax: &'static Block) -> Vec<Statement> {
        self.scoped(|this| this.statements(&syntax.statements))
    }

    pub(super) fn statement(
        &mut self,
        syntax: &'static syntax::Statement,
        out: &mut Vec<Statement>,
    ) {
        out.push(Statement::At(syntax.position));
        let outcome = self.nested(syntax.position, |this| {
            this.action(&syntax.action, syntax.position, out)
        });
        self.report(outcome);
    }

    /// A statement with a scope of its own, which starts with an optional simple statement.
    fn with_header(
        &mut self,
        first: Option<&'static syntax::Statement>,
        rest: impl FnOnce(&mut Self, &mut Vec<Statement>) -> Result<()>,
    ) -> Result<Statement> {
        let mut inner = Vec::new();
        self.scoped(|this| {
            first
                .into_iter()
                .for_each(|it| this.statement(it, &mut inner));
            rest(this, &mut inner)
        })?;
        Ok(Statement::Block(inner))
    }

    fn action(
        &mut self,
        action: &'static Action,
        position: Position,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let own = (self.frame().own_label.take(), position);
        let statement = match action {
            Action::Empty => return Ok(()),
            Action::Declare(list) => {
                return list
                    .iter()
                    .try_for_each(|it| self.local_declaration(it, out));
            }
            Action::Return(values) => return self.return_statement(values, position, out),
            Action::Postpone(keyword, call) => return self.postpone(*keyword, call, out),
            Action::Labeled(name, inner) => {
                self.labeled(*name, inner, out);
                return Ok(());
            }
            Action::Branch(keyword, name) => return self.branch(*keyword, *name, position, out),
            Action::Block(block) => Statement::Block(self.block(block)),
            Action::Evaluate(syntax) => self.evaluation(syntax)?,
            Action::Send(sides) => Statement::Evaluate(Expression::new(
                Form::Builtin(Builtin::Send, self.sending(sides)?.into()),
                Ty::VOID,
                position,
            )),
            Action::Assign(operator, left, right) => self.assignment(*operator, left, right)?,
            Action::Update(operator, place, value) => {
                self.update(*operator, place, value.as_deref())?
            }
            Action::If(it) => self.with_header(it.first.as_ref(), |this, out| {
                this.if_statement(it, out);
                Ok(())
            })?,
            Action::For(it) => self.with_header(it.first.as_ref(), |this, out| {
                this.for_statement(it, own, out);
                Ok(())
            })?,
            Action::Range(it) => self.with_header(None, |this, out| this.range(it, own, out))?,
            Action::Select(clauses) => {
                self.with_header(None, |this, out| this.select_statement(clauses, own, out))?
            }
            Action::Switch(it) if it.is_on_types => self
                .with_header(it.first.as_ref(), |this, out| {
                    this.type_switch(it, own, out)
                })?,
            Action::Switch(it) => {
                self.with_header(it.first.as_ref(), |this, out| this.switch(it, own, out))?
            }
        };
        out.push(statement);
        Ok(())
    }

    fn evaluation(&mut self, syntax: &'static syntax::Expression) -> Result<Statement> {
        let value = self.any_value(syntax)?;
        self.check_is_statement(&value, syntax)?;
        if let Form::Builtin(Builtin::Panic, _) = value.form {
            self.frame().panics.insert(syntax.position);
        }
        Ok(Statement::Evaluate(value))
    }

    /// A channel, and the value that is sent to it.
    pub(super) fn sending(
        &mut self,
        [channel, value]: &'static [syntax::Expression; 2],
    ) -> Result<[Expression; 2]> {
        let channel = self.value(channel)?;
        let element = self.carried(&channel, Direction::Sending)?;
        Ok([channel, self.value_as(value, element)?])
    }

    /// None if it has an error.
    pub(super) fn condition(&mut self, syntax: &'static syntax::Expression) -> Option<Expression> {
        let outcome = self.typed_value(syntax).and_then(|value| {
            match self.types.is(value.ty, Basic::is_bool) {
                true => Ok(value),
                false => fail!(
                    syntax.position,
                    "a condition of type {} is not boolean",
                    self.show(value.ty)
                ),
            }
        });
        self.report(outcome)
    }

    /// A side that constants rule out is dropped. The library's is not even checked, which leaves
    /// out what it has for other systems and for the race detector.
    fn if_statement(&mut self, syntax: &'static syntax::If, out: &mut Vec<Statement>) {
        let condition = self.condition(&syntax.condition);
        let known = condition.as_ref().and_then(outcome);
        let (mut then, mut otherwise) = (Vec::new(), Vec::new());
        if known != Some(false) || self.is_strict() {
            then = self.block(&syntax.then);
        }
        if known != Some(true) || self.is_strict() {
            syntax
                .otherwise
                .iter()
                .for_each(|it| self.statement(it, &mut otherwise));
        }
        match known {
            Some(truth) => out.push(Statement::Block(if truth { then } else { otherwise })),
            None => out.extend(condition.map(|it| Statement::If(it, then, otherwise))),
        }
    }
}
