//! Statements that give variables values: declarations, assignments and `return`.

use gosyn::ast;
use gosyn::token::Operator;

use super::expressions::{start_of, without_parentheses};
use super::scope::Entity;
use super::{Checker, expression};
use crate::source::{Position, Result};
use crate::tree::{Expression, Form, Statement, Target};
use crate::types::Ty;

pub fn is_blank(syntax: &ast::Expression) -> bool {
    matches!(without_parentheses(syntax), ast::Expression::Ident(name) if name.name == "_")
}

impl<'a> Checker<'a> {
    /// A given number of values: from a list, a call, or a form with `ok`.
    pub(super) fn values(
        &mut self,
        syntax: &'a [ast::Expression],
        count: usize,
        position: Position,
        out: &mut Vec<Statement>,
    ) -> Result<Vec<Expression>> {
        let mut values = self.arguments(syntax, out)?;
        if let ([only], 2) = (&values[..], count)
            && matches!(only.form, Form::MapIndex(..) | Form::Assert(_))
        {
            let ty = self.program.types.tuple(&[only.ty, Ty::BOOL]);
            let pair = Expression {
                ty,
                ..values.remove(0)
            };
            values = self.spread(pair, out);
            values[1].ty = Ty::UNTYPED_BOOL;
        }
        if values.len() != count {
            fail!(
                self,
                position,
                "assignment mismatch: {count} wanted, but {} given",
                values.len()
            );
        }
        Ok(values)
    }

    pub(super) fn local_declaration(
        &mut self,
        syntax: &'a ast::DeclStmt,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        match syntax {
            ast::DeclStmt::Variable(group) => group
                .specs
                .iter()
                .try_for_each(|spec| self.variables(spec, out)),
            ast::DeclStmt::Const(group) => {
                // The names of one line come into scope together, after all of its values.
                let mut constants = self.constant_group(&group.specs)?.into_iter();
                group.specs.iter().try_for_each(|spec| {
                    let line = constants
                        .by_ref()
                        .take(spec.name.len())
                        .map(|it| self.constant_entity(it));
                    let entities = line.collect::<Result<Vec<_>>>()?;
                    spec.name
                        .iter()
                        .zip(entities)
                        .try_for_each(|(name, entity)| self.bind(name, entity))
                })
            }
            ast::DeclStmt::Type(group) => group.specs.iter().try_for_each(|spec| {
                let ty = if spec.alias {
                    self.type_of(&spec.typ)?
                } else {
                    self.name_type(spec)?
                };
                self.bind(&spec.name, Entity::Type(ty))?;
                if spec.alias {
                    Ok(())
                } else {
                    self.define_type(ty, spec)
                }
            }),
        }
    }

    fn variables(&mut self, spec: &'a ast::VarSpec, out: &mut Vec<Statement>) -> Result<()> {
        let position = self.at(spec.name[0].pos);
        let stated = spec.typ.as_ref().map(|ty| self.type_of(ty)).transpose()?;
        let values = match stated {
            Some(ty) if spec.values.is_empty() => {
                vec![expression(Form::Zero, ty, position); spec.name.len()]
            }
            _ => self.values(&spec.values, spec.name.len(), position, out)?,
        };
        let values = values
            .into_iter()
            .map(|it| self.initial_value(it, stated))
            .collect::<Result<Vec<_>>>()?;
        let targets = spec
            .name
            .iter()
            .zip(&values)
            .map(|(name, value)| Ok(Target::New(self.declare_variable(name, value.ty)?)));
        out.push(Statement::Assign(targets.collect::<Result<_>>()?, values));
        Ok(())
    }

    /// A place that is written. That alone is no use of a variable.
    pub(super) fn place(&mut self, syntax: &'a ast::Expression) -> Result<Expression> {
        let unused = match without_parentheses(syntax) {
            ast::Expression::Ident(name) => match self.context.scopes.get(&name.name) {
                Some(&Entity::Local(local)) => {
                    Some(local).filter(|&it| !self.program.locals[it].is_used)
                }
                _ => None,
            },
            _ => None,
        };
        let place = self.value(syntax)?;
        if !self.is_addressable(&place) && !matches!(place.form, Form::MapIndex(..)) {
            fail!(self, place.position, "cannot assign to this expression");
        }
        if let Some(local) = self.variable_of(&place) {
            let local = &mut self.program.locals[local];
            local.is_assigned = true;
            local.is_used = unused.is_none() || local.is_captured;
        }
        Ok(place)
    }

    pub(super) fn assignment(
        &mut self,
        syntax: &'a ast::AssignStmt,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let position = self.at(start_of(&syntax.left[0]));
        if !matches!(syntax.op, Operator::Assign | Operator::Define) {
            let ([place], [value]) = (&syntax.left[..], &syntax.right[..]) else {
                fail!(
                    self,
                    position,
                    "this assignment takes one value on each side"
                );
            };
            let value = self.value(value)?;
            return self.update(syntax.op, place, value, out);
        }
        let mut before = Vec::new();
        let values = self.values(&syntax.right, syntax.left.len(), position, &mut before)?;
        let mut statement = match syntax.op {
            Operator::Define => self.define(&syntax.left, values, position)?,
            _ => self.assign(syntax.left.iter(), values)?,
        };
        // A tuple is computed with its first member, and so after the calls on the left.
        if let (Statement::Assign(_, values), Some(tuple)) = (&mut statement, before.pop()) {
            let first = values.remove(0);
            let ty = first.ty;
            values.insert(0, first.wrap(ty, |it| Form::Sequence(tuple.into(), it)));
        }
        out.push(statement);
        Ok(())
    }

    pub(super) fn assign(
        &mut self,
        places: impl Iterator<Item = &'a ast::Expression>,
        values: Vec<Expression>,
    ) -> Result<Statement> {
        let (mut targets, mut converted) = (Vec::new(), Vec::new());
        for (syntax, value) in places.zip(values) {
            let place = (!is_blank(syntax))
                .then(|| self.place(syntax))
                .transpose()?;
            converted.push(self.initial_value(value, place.as_ref().map(|it| it.ty))?);
            targets.push(place.map_or(Target::Blank, Target::Place));
        }
        Ok(Statement::Assign(targets, converted))
    }

    fn define(
        &mut self,
        names: &'a [ast::Expression],
        values: Vec<Expression>,
        position: Position,
    ) -> Result<Statement> {
        let (mut targets, mut converted) = (Vec::new(), Vec::new());
        for (syntax, value) in names.iter().zip(values) {
            let ast::Expression::Ident(name) = syntax else {
                fail!(
                    self,
                    self.at(start_of(syntax)),
                    "only names may stand on the left of :="
                );
            };
            let is_old = self.context.scopes.in_innermost(&name.name).is_some();
            let place = is_old.then(|| self.place(syntax)).transpose()?;
            let value = self.initial_value(value, place.as_ref().map(|it| it.ty))?;
            targets.push(match place {
                Some(place) => Target::Place(place),
                None if name.name == "_" => Target::Blank,
                None => Target::New(self.declare_variable(name, value.ty)?),
            });
            converted.push(value);
        }
        if !targets
            .iter()
            .any(|target| matches!(target, Target::New(_)))
        {
            fail!(self, position, "no new variables on left side of :=");
        }
        Ok(Statement::Assign(targets, converted))
    }

    /// `place += value`, and its like.
    pub(super) fn update(
        &mut self,
        operator: Operator,
        place: &'a ast::Expression,
        value: Expression,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let place = self.place(place)?;
        if let Some(local) = self.variable_of(&place) {
            self.program.locals[local].is_used = true;
        }
        let Form::Binary(operator, place, value) = self.binary(operator, place, value)?.form else {
            unreachable!("a place is not constant")
        };
        out.push(Statement::Update(operator, *place, *value));
        Ok(())
    }

    pub(super) fn return_statement(
        &mut self,
        syntax: &'a ast::ReturnStmt,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let results = &self.program.functions[self.current_function()].results;
        let (count, are_named) = (
            results.len(),
            results
                .iter()
                .all(|&it| !self.program.locals[it].name.is_empty()),
        );
        if syntax.ret.is_empty() && are_named {
            out.push(Statement::Return);
            return Ok(());
        }
        let values = self.arguments(&syntax.ret, out)?;
        if values.len() != count {
            fail!(
                self,
                self.at(syntax.pos),
                "{} values returned, but the function has {count} results",
                values.len()
            );
        }
        self.return_values(values, out)
    }

    pub(super) fn return_values(
        &mut self,
        values: Vec<Expression>,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let (mut targets, mut converted) = (Vec::new(), Vec::new());
        for (result, value) in self.program.functions[self.current_function()]
            .results
            .clone()
            .into_iter()
            .zip(values)
        {
            let place = self.local(result, value.position);
            converted.push(self.assign_to(value, place.ty)?);
            targets.push(Target::Place(place));
        }
        out.extend([Statement::Assign(targets, converted), Statement::Return]);
        Ok(())
    }
}
