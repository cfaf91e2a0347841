//! Expression switches and type switches.

use gosyn::ast;
use gosyn::token::Keyword;
use rustc_hash::FxHashSet;

use super::expressions::{Operand, start_of, without_parentheses};
use super::flow::without_empty_end;
use super::{Checker, expression};
use crate::constant::Constant;
use crate::source::Result;
use crate::tree::{Comparison, Expression, Form, Statement};
use crate::types::Ty;

/// What a clause tests, and the statements that it then runs.
type Clause = (Vec<Expression>, Vec<Statement>);

impl<'a> Checker<'a> {
    /// Keeps a value in a variable, and gives that.
    fn keep(&mut self, value: Expression, out: &mut Vec<Statement>) -> Expression {
        let position = value.position;
        let local = self.temporary(value.ty, position);
        out.push(Statement::declare(local, value));
        self.local(local, position)
    }

    /// Lays out the clauses in order. One that does not fall through ends with a jump.
    fn clauses(
        &mut self,
        block: &'a ast::CaseBlock,
        label: Option<&'a str>,
        out: &mut Vec<Statement>,
        mut check: impl FnMut(&mut Self, &'a ast::CaseClause) -> Result<Clause>,
    ) -> Result<()> {
        let exit = self.new_label();
        let (mut tests, mut default, mut bodies) = (Vec::new(), None, Vec::new());
        self.enter(label, block.pos.0, exit, None);
        for (index, clause) in block.body.iter().enumerate() {
            let start = self.new_label();
            if clause.tok == Keyword::Default && default.replace(start).is_some() {
                fail!(self, self.at(clause.pos.0), "multiple defaults in switch");
            }
            let last = falls_through(&clause.body).filter(|_| index + 1 < block.body.len());
            self.frame().fallthroughs.extend(last);
            let (conditions, body) = self.scoped(|this| check(this, clause))?;
            tests.extend(conditions.into_iter().map(|condition| (condition, start)));
            bodies.extend([Statement::Label(start), Statement::Block(body)]);
            bodies.extend(last.is_none().then_some(Statement::Goto(exit)));
        }
        self.frame().enclosing.pop();
        out.push(Statement::Switch(tests, default.unwrap_or(exit)));
        out.extend(bodies);
        out.push(Statement::Label(exit));
        Ok(())
    }

    pub(super) fn switch(
        &mut self,
        syntax: &'a ast::SwitchStmt,
        label: Option<&'a str>,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let tag = syntax
            .tag
            .as_ref()
            .map(|tag| self.typed_value(tag))
            .transpose()?;
        let tag = tag.map(|tag| self.keep(tag, out));
        let mut seen = FxHashSet::default();
        self.clauses(&syntax.block, label, out, |this, clause| {
            let test = |case| {
                let value = this.value(case)?;
                let Some(tag) = &tag else {
                    let truth = expression(
                        Form::Constant(Constant::Bool(true)),
                        Ty::BOOL,
                        value.position,
                    );
                    return match this.types().is_interface(value.ty) {
                        true => this.compare(Comparison::Equal, truth, value),
                        false => this.assign_to(value, Ty::BOOL),
                    };
                };
                if let Some(constant) = value
                    .constant()
                    .filter(|it| !matches!(it, Constant::Bool(_)))
                    && !seen.insert((constant.clone(), value.ty))
                {
                    fail!(this, value.position, "duplicate case {constant} in switch");
                }
                this.compare(
                    Comparison::Equal,
                    Expression {
                        position: value.position,
                        ..tag.clone()
                    },
                    value,
                )
            };
            let conditions = clause.list.iter().map(test).collect::<Result<_>>()?;
            Ok((conditions, this.statements(&clause.body)?))
        })
    }

    pub(super) fn type_switch(
        &mut self,
        syntax: &'a ast::TypeSwitchStmt,
        label: Option<&'a str>,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let Some((name, subject)) = syntax.tag.as_deref().and_then(guard) else {
            fail!(self, self.at(syntax.pos), "malformed type switch");
        };
        let subject = self.typed_value(subject)?;
        self.check_assertion(subject.ty, Ty::ANY, subject.position)?;
        let subject = self.keep(subject, out);
        let (mut seen, mut variables) = (FxHashSet::default(), Vec::new());
        self.clauses(&syntax.block, label, out, |this, clause| {
            let (mut conditions, mut value) = (Vec::new(), subject.clone());
            for case in &clause.list {
                let position = this.at(start_of(case));
                let ty = match this.operand(case)? {
                    Operand::Type(ty) => ty,
                    Operand::Value(value) if value.ty == Ty::NIL => Ty::NIL,
                    _ => fail!(this, position, "this is not a type"),
                };
                if !seen.insert(ty) {
                    fail!(
                        this,
                        position,
                        "duplicate case {} in type switch",
                        this.show(ty)
                    );
                }
                if ty == Ty::NIL {
                    conditions.push(this.compare(
                        Comparison::Equal,
                        subject.clone(),
                        expression(Form::Zero, ty, position),
                    )?);
                    continue;
                }
                this.check_assertion(subject.ty, ty, position)?;
                conditions.push(subject.clone().wrap(Ty::BOOL, |it| Form::HasType(it, ty)));
                if clause.list.len() == 1 {
                    value = value.wrap(ty, Form::Assert);
                }
            }
            if let Some(offset) = falls_through(&clause.body) {
                fail!(this, this.at(offset), "cannot fallthrough in a type switch");
            }
            let mut body = Vec::new();
            if let Some(name) = name {
                let variable = this.declare_variable(name, value.ty)?;
                variables.push(variable);
                body.push(Statement::declare(variable, value));
            }
            body.extend(this.statements(&clause.body)?);
            Ok((conditions, body))
        })?;
        let is_used = variables.iter().any(|&it| self.program.locals[it].is_used);
        variables
            .iter()
            .for_each(|&it| self.program.locals[it].is_used = is_used);
        Ok(())
    }
}

/// The `name` and the `x` of `name := x.(type)`.
fn guard(syntax: &ast::Statement) -> Option<(Option<&ast::Ident>, &ast::Expression)> {
    let (name, assertion) = match syntax {
        ast::Statement::Expr(statement) => (None, &statement.expr),
        ast::Statement::Assign(statement) => match (&statement.left[..], &statement.right[..]) {
            ([ast::Expression::Ident(name)], [assertion]) => (Some(name), assertion),
            _ => return None,
        },
        _ => return None,
    };
    match without_parentheses(assertion) {
        ast::Expression::TypeAssert(assertion) => Some((name, &assertion.left)),
        _ => None,
    }
}

/// Where the `fallthrough` is that ends a clause.
fn falls_through(body: &[ast::Statement]) -> Option<usize> {
    match without_empty_end(body).last()? {
        ast::Statement::Branch(branch) if branch.key == Keyword::FallThrough => Some(branch.pos),
        ast::Statement::Label(labeled) => falls_through(std::slice::from_ref(&labeled.stmt)),
        _ => None,
    }
}
