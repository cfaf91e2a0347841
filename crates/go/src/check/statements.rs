//! Blocks, conditions and loops.

use gosyn::ast;
use gosyn::token::Operator;

use super::assignments::is_blank;
use super::expressions::start_of;
use super::{Checker, expression, integer};
use crate::constant::Constant;
use crate::source::Result;
use crate::tree::{Builtin, Expression, Form, Header, Loop, Statement};
use crate::types::{Basic, Kind, Ty};

pub fn offset_of(syntax: &ast::Statement) -> usize {
    use ast::Statement as S;
    match syntax {
        S::Go(it) => it.pos,
        S::If(it) => it.pos,
        S::For(it) => it.pos,
        S::Send(it) => it.pos,
        S::Expr(it) => start_of(&it.expr),
        S::Defer(it) => it.pos,
        S::Block(it) => it.pos.0,
        S::Range(it) => it.pos.0,
        S::Empty(it) => it.pos,
        S::Label(it) => it.pos,
        S::IncDec(it) => start_of(&it.expr),
        S::Assign(it) => start_of(&it.left[0]),
        S::Return(it) => it.pos,
        S::Branch(it) => it.pos,
        S::Switch(it) => it.pos,
        S::Select(it) => it.pos,
        S::TypeSwitch(it) => it.pos,
        S::Declaration(ast::DeclStmt::Type(it)) => it.pos0,
        S::Declaration(ast::DeclStmt::Const(it)) => it.pos0,
        S::Declaration(ast::DeclStmt::Variable(it)) => it.pos0,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn statements(&mut self, list: &'a [ast::Statement]) -> Result<Vec<Statement>> {
        self.open_labels(list)?;
        let mut out = Vec::new();
        list.iter()
            .try_for_each(|it| self.statement(it, &mut out))?;
        self.close_labels(list);
        Ok(out)
    }

    fn block(&mut self, syntax: &'a ast::BlockStmt) -> Result<Vec<Statement>> {
        self.scoped(|this| this.statements(&syntax.list))
    }

    /// A statement with a scope of its own, which starts with an optional simple statement.
    pub(super) fn with_header(
        &mut self,
        first: &'a Option<Box<ast::Statement>>,
        out: &mut Vec<Statement>,
        rest: impl FnOnce(&mut Self, &mut Vec<Statement>) -> Result<()>,
    ) -> Result<()> {
        let mut inner = Vec::new();
        self.scoped(|this| {
            first
                .iter()
                .try_for_each(|it| this.statement(it, &mut inner))?;
            rest(this, &mut inner)
        })?;
        out.push(Statement::Block(inner));
        Ok(())
    }

    pub(super) fn statement(
        &mut self,
        syntax: &'a ast::Statement,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let (position, label) = (self.at(offset_of(syntax)), self.frame().own_label.take());
        out.push(Statement::At(position));
        self.nested(position, |this| match syntax {
            ast::Statement::Go(_) => fail!(this, position, "goroutines are not supported"),
            ast::Statement::Send(_) | ast::Statement::Select(_) => {
                fail!(this, position, "channels are not supported")
            }
            ast::Statement::Empty(_) => Ok(()),
            ast::Statement::Block(block) => {
                this.block(block).map(|it| out.push(Statement::Block(it)))
            }
            ast::Statement::Expr(statement) => {
                let value = this.any_value(&statement.expr)?;
                this.check_is_statement(&value)?;
                if let Form::Builtin(Builtin::Panic, _) = value.form {
                    this.frame().panics.insert(start_of(&statement.expr));
                }
                out.push(Statement::Evaluate(value));
                Ok(())
            }
            ast::Statement::IncDec(statement) => {
                let one = expression(
                    Form::Constant(Constant::integer(1)),
                    Ty::UNTYPED_INT,
                    position,
                );
                this.update(statement.op, &statement.expr, one, out)
            }
            ast::Statement::Assign(statement) => this.assignment(statement, out),
            ast::Statement::Declaration(declaration) => this.local_declaration(declaration, out),
            ast::Statement::Return(statement) => this.return_statement(statement, out),
            ast::Statement::Defer(statement) => this.defer(statement, out),
            ast::Statement::Label(statement) => this.labeled(statement, out),
            ast::Statement::Branch(statement) => this.branch(statement, out),
            ast::Statement::If(it) => {
                this.with_header(&it.init, out, |this, out| this.if_statement(it, out))
            }
            ast::Statement::For(it) => this.with_header(&it.init, out, |this, out| {
                this.for_statement(it, label, out)
            }),
            ast::Statement::Range(it) => {
                this.with_header(&None, out, |this, out| this.range(it, label, out))
            }
            ast::Statement::Switch(it) => {
                this.with_header(&it.init, out, |this, out| this.switch(it, label, out))
            }
            ast::Statement::TypeSwitch(it) => {
                this.with_header(&it.init, out, |this, out| this.type_switch(it, label, out))
            }
        })
    }

    pub(super) fn condition(&mut self, syntax: &'a ast::Expression) -> Result<Expression> {
        let value = self.typed_value(syntax)?;
        if !self.types().is(value.ty, Basic::is_bool) {
            fail!(
                self,
                value.position,
                "a condition of type {} is not boolean",
                self.show(value.ty)
            );
        }
        Ok(value)
    }

    fn if_statement(&mut self, syntax: &'a ast::IfStmt, out: &mut Vec<Statement>) -> Result<()> {
        let (condition, then, mut otherwise) = (
            self.condition(&syntax.cond)?,
            self.block(&syntax.body)?,
            Vec::new(),
        );
        syntax
            .else_
            .iter()
            .try_for_each(|it| self.statement(it, &mut otherwise))?;
        out.push(Statement::If(condition, then, otherwise));
        Ok(())
    }

    fn loop_of(
        &mut self,
        header: Header,
        mut body: Vec<Statement>,
        block: &'a ast::BlockStmt,
        label: Option<&'a str>,
    ) -> Result<Statement> {
        let (next, exit) = (self.new_label(), self.new_label());
        self.enter(label, block.pos.0, exit, Some(next));
        body.push(Statement::Block(self.block(block)?));
        self.frame().enclosing.pop();
        Ok(Statement::Loop(Box::new(Loop {
            header,
            body,
            next,
            exit,
        })))
    }

    fn for_statement(
        &mut self,
        syntax: &'a ast::ForStmt,
        label: Option<&'a str>,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let condition = match syntax.cond.as_deref() {
            None | Some(ast::Statement::Empty(_)) => None,
            Some(ast::Statement::Expr(condition)) => Some(self.condition(&condition.expr)?),
            Some(other) => fail!(self, self.at(offset_of(other)), "expected a condition"),
        };
        if let Some(ast::Statement::Assign(post)) = syntax.post.as_deref()
            && post.op == Operator::Define
        {
            fail!(
                self,
                self.at(post.pos),
                "cannot declare in the post statement of a for loop"
            );
        }
        let mut post = Vec::new();
        syntax
            .post
            .iter()
            .try_for_each(|it| self.statement(it, &mut post))?;
        out.push(self.loop_of(
            Header::While(condition, post),
            Vec::new(),
            &syntax.body,
            label,
        )?);
        Ok(())
    }

    fn range(
        &mut self,
        syntax: &'a ast::RangeStmt,
        label: Option<&'a str>,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let subject = self.typed_value(&syntax.expr)?;
        let (position, whole) = (
            subject.position,
            self.through_array_pointer(subject.clone()),
        );
        let types = match *self.types().kind(whole.ty) {
            Kind::Array(element, _) | Kind::Slice(element) => [Ty::INT, element],
            Kind::Basic(Basic::String) => [Ty::INT, Ty::INT32],
            Kind::Map(key, element) => [key, element],
            _ => fail!(
                self,
                position,
                "cannot range over a value of type {}",
                self.show(subject.ty)
            ),
        };
        let places = [&syntax.key, &syntax.value].map(|it| it.as_ref().filter(|it| !is_blank(it)));
        let subject = match *self.types().kind(whole.ty) {
            Kind::Array(_, length) if places[1].is_none() => {
                self.after_calls_in(whole, integer(length, position))
            }
            _ => subject,
        };
        let (mut rounds, mut values) = ([None, None], Vec::new());
        for ((place, ty), round) in places.into_iter().zip(types).zip(&mut rounds) {
            let Some(place) = place else { continue };
            let local = *round.insert(self.temporary(ty, position));
            values.push(self.local(local, position));
            // All rounds share the variables that the statement declares.
            if let (Some((_, Operator::Define)), ast::Expression::Ident(name)) = (syntax.op, place)
            {
                out.push(Statement::declare(
                    self.declare_variable(name, ty)?,
                    expression(Form::Zero, ty, position),
                ));
            }
        }
        let first = self.assign(places.into_iter().flatten(), values)?;
        out.push(self.loop_of(
            Header::Range(subject, rounds),
            vec![first],
            &syntax.body,
            label,
        )?);
        Ok(())
    }
}
