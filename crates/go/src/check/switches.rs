//! Expression switches and type switches.

use rustc_hash::FxHashSet;

use super::Checker;
use super::expressions::Operand;
use super::flow::{Own, falls_through};
use crate::constant::Constant;
use crate::source::{Error, Result};
use crate::syntax::{self, Clause, Switch};
use crate::tree::{Builtin, Comparison, Expression, Form, Statement};
use crate::types::Ty;

/// What a clause tests, and the statements that come before its own.
type Heading = (Vec<Expression>, Vec<Statement>);

impl Checker {
    /// Lays out the clauses in order. One that does not fall through ends with a jump.
    pub(super) fn clauses(
        &mut self,
        clauses: &'static [Clause],
        (own, may_fall): (Own, bool),
        out: &mut Vec<Statement>,
        mut heading: impl FnMut(&mut Self, &'static Clause) -> Result<Heading>,
    ) {
        let exit = self.new_label();
        let (mut tests, mut default, mut bodies) = (Vec::new(), None, Vec::new());
        for (index, clause) in clauses.iter().enumerate() {
            let start = self.new_label();
            if clause.is_default() && default.replace(start).is_some() {
                self.errors
                    .push(Error::at(clause.position, "multiple defaults"));
            }
            let last = falls_through(clause).filter(|_| may_fall && index + 1 < clauses.len());
            self.frame().fallthroughs.extend(last);
            let body = self.scoped(|this| {
                let outcome = heading(this, clause);
                let (conditions, mut body) = this.report(outcome).unwrap_or_default();
                tests.extend(conditions.into_iter().map(|condition| (condition, start)));
                body.extend(
                    this.enclosed(own, exit, None, |this| this.statements(&clause.statements)),
                );
                body
            });
            bodies.extend([Statement::Label(start), Statement::Block(body)]);
            bodies.extend(last.is_none().then_some(Statement::Goto(exit)));
        }
        out.push(Statement::Switch(tests, default.unwrap_or(exit)));
        out.extend(bodies);
        out.push(Statement::Label(exit));
    }

    pub(super) fn switch(
        &mut self,
        syntax: &'static Switch,
        own: Own,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let tag = syntax
            .tag
            .as_ref()
            .map(|tag| self.typed_value(tag))
            .transpose()?;
        if let Some(tag) = tag
            .as_ref()
            .filter(|it| !self.types.is_comparable(it.ty) && !self.types.has_nil(it.ty))
        {
            fail!(
                tag.position,
                "cannot switch on a value of type {}",
                self.show(tag.ty)
            );
        }
        let (tag, mut seen) = (tag.map(|tag| self.keep(tag, out)), FxHashSet::default());
        self.clauses(&syntax.clauses, (own, true), out, |this, clause| {
            let tests = clause
                .cases
                .iter()
                .map(|case| this.case(tag.as_ref(), case, &mut seen));
            Ok((tests.collect::<Result<_>>()?, Vec::new()))
        });
        Ok(())
    }

    fn case(
        &mut self,
        tag: Option<&Expression>,
        syntax: &'static syntax::Expression,
        seen: &mut FxHashSet<(Constant, Ty)>,
    ) -> Result<Expression> {
        let (value, position) = (self.value(syntax)?, syntax.position);
        let Some(tag) = tag else {
            return match self.types.is_interface(value.ty) {
                true => self.compare(
                    Comparison::Equal,
                    Expression::truth(true, Ty::BOOL, position),
                    value,
                ),
                false => self.assign_to(value, Ty::BOOL),
            };
        };
        let value = match value.constant() {
            Some(_) if self.types.is_interface(tag.ty) => self.with_default_type(value)?,
            Some(_) => self.settle(value, tag.ty)?,
            None => value,
        };
        if let Some(constant) = value
            .constant()
            .filter(|it| !matches!(it, Constant::Bool(_) | Constant::Complex(_)))
            && !seen.insert((constant.clone(), value.ty))
        {
            fail!(position, "duplicate case {constant} in switch");
        }
        self.compare(
            Comparison::Equal,
            Expression {
                position,
                ..tag.clone()
            },
            value,
        )
    }

    pub(super) fn type_switch(
        &mut self,
        syntax: &'static Switch,
        own: Own,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let subject = self.typed_value(syntax.tag.as_ref().expect("the parser has seen it"))?;
        self.check_assertion(subject.ty, Ty::ANY, subject.position)?;
        let (subject, error_count) = (self.keep(subject, out), self.errors.len());
        let (mut seen, mut variables) = (FxHashSet::default(), Vec::new());
        self.clauses(&syntax.clauses, (own, false), out, |this, clause| {
            this.declaring(syntax.name, |this| {
                let tests: Vec<_> = clause
                    .cases
                    .iter()
                    .map(|it| this.type_case(&subject, it, &mut seen))
                    .collect::<Result<_>>()?;
                let Some(name) = syntax.name else {
                    return Ok((tests, Vec::new()));
                };
                let value = match tests[..] {
                    [
                        Expression {
                            form: Form::HasType(_, ty),
                            ..
                        },
                    ] => subject.clone().through(Builtin::Extract, ty),
                    _ => subject.clone(),
                };
                let variable = this.declare_variable(name, value.ty)?;
                variables.push(variable);
                Ok((tests, vec![Statement::declare(variable, value)]))
            })
        });
        let locals = &mut self.context.body.locals;
        let is_used =
            variables.iter().any(|&it| locals[it].is_used) || self.errors.len() > error_count;
        variables.iter().for_each(|&it| locals[it].is_used = true);
        match syntax.name {
            Some(name) if name.text == "_" || !is_used && self.is_strict() => {
                fail!(name.position, "declared and not used: {}", name.text)
            }
            _ => Ok(()),
        }
    }

    fn type_case(
        &mut self,
        subject: &Expression,
        syntax: &'static syntax::Expression,
        seen: &mut FxHashSet<Ty>,
    ) -> Result<Expression> {
        let position = syntax.position;
        let ty = match self.operand(syntax)? {
            Operand::Type(ty) => ty,
            Operand::Value(value) if value.ty == Ty::NIL => Ty::NIL,
            _ => fail!(position, "this is not a type"),
        };
        if !seen.insert(ty) {
            fail!(position, "duplicate case {} in type switch", self.show(ty));
        }
        if ty == Ty::NIL {
            return self.compare(
                Comparison::Equal,
                subject.clone(),
                Expression::new(Form::Zero, ty, position),
            );
        }
        self.delay(position, super::delayed::Delayed::OfValue(ty));
        self.check_assertion(subject.ty, ty, position)?;
        Ok(subject.clone().wrap(Ty::BOOL, |it| Form::HasType(it, ty)))
    }
}
