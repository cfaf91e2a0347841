//! Statements that give variables values: declarations, assignments and `return`.

use super::Checker;
use super::collection::constants;
use super::scope::Entity;
use super::type_syntax::check_distinct;
use crate::source::{Position, Result};
use crate::syntax::{self, Declaration, Token, Values};
use crate::tree::{Expression, Form, Statement, Target};
use crate::types::{Basic, Ty};

impl Checker {
    /// A given number of values: from a list, a call, or a form with `ok`.
    pub(super) fn values(
        &mut self,
        syntax: &'static [syntax::Expression],
        count: usize,
        position: Position,
        out: &mut Vec<Statement>,
    ) -> Result<Vec<Expression>> {
        let mut values = self.arguments(syntax, out)?;
        if let ([only], 2) = (&values[..], count)
            && matches!(
                only.form,
                Form::MapIndex(..) | Form::Assert(_) | Form::Receive(_)
            )
        {
            let ty = self.types.tuple(&[only.ty, Ty::BOOL]);
            values = self.spread(values.remove(0).wrap(ty, Form::WithOk), out);
            values[1].ty = Ty::UNTYPED_BOOL;
        }
        if values.len() != count {
            fail!(
                position,
                "assignment mismatch: {count} wanted, but {} given",
                values.len()
            );
        }
        Ok(values)
    }

    pub(super) fn local_declaration(
        &mut self,
        syntax: &'static Declaration,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        match syntax {
            Declaration::Variables(line) => {
                self.declaring(line.names.iter().copied(), |this| this.variables(line, out))
            }
            Declaration::Type(ty) => self.declaring([ty.name], |this| this.local_type(ty)),
            Declaration::Constants(lines) => constants(lines).try_for_each(|line| {
                // The names of one line come into scope together, after all of its values.
                let entities = Vec::from_iter(line.map(|it| {
                    let entity = self.constant_entity(it);
                    (it.name, self.report(entity).unwrap_or(Entity::Invalid))
                }));
                entities
                    .into_iter()
                    .try_for_each(|(name, entity)| self.bind(name, entity))
            }),
            Declaration::Function(_) => unreachable!("the parser takes none here"),
        }
    }

    fn variables(&mut self, line: &'static Values, out: &mut Vec<Statement>) -> Result<()> {
        let position = line.names[0].position;
        let stated = line.ty.as_ref().map(|ty| self.type_of(ty)).transpose()?;
        let values = match stated {
            Some(ty) if line.values.is_empty() => {
                vec![Expression::new(Form::Zero, ty, position); line.names.len()]
            }
            _ => self.values(&line.values, line.names.len(), position, out)?,
        };
        let values: Vec<_> = values
            .into_iter()
            .map(|it| self.initial_value(it, stated))
            .collect::<Result<_>>()?;
        let targets = line
            .names
            .iter()
            .zip(&values)
            .map(|(&name, value)| self.declare_variable(name, value.ty).map(Target::New));
        out.push(Statement::Assign(targets.collect::<Result<_>>()?, values));
        Ok(())
    }

    fn writable(&mut self, syntax: &'static syntax::Expression) -> Result<Expression> {
        let place = self.value(syntax)?;
        if !self.is_addressable(&place) && !matches!(place.form, Form::MapIndex(..)) {
            fail!(syntax.position, "cannot assign to this expression");
        }
        Ok(place)
    }

    /// A place that is only written. That is no use of a variable.
    pub(super) fn place(&mut self, syntax: &'static syntax::Expression) -> Result<Expression> {
        let unused = match syntax
            .without_parentheses()
            .as_name()
            .and_then(|it| self.context.scopes.get(it.text))
        {
            Some(&Entity::Local(local)) => {
                Some(local).filter(|&it| !self.context.body.locals[it].is_used)
            }
            _ => None,
        };
        let place = self.writable(syntax)?;
        unused
            .into_iter()
            .for_each(|it| self.context.body.locals[it].is_used = false);
        Ok(place)
    }

    pub(super) fn assignment(
        &mut self,
        operator: Token,
        left: &'static [syntax::Expression],
        right: &'static [syntax::Expression],
    ) -> Result<Statement> {
        let declares = operator == Token::Define;
        self.declaring(
            left.iter()
                .filter(|_| declares)
                .filter_map(syntax::Expression::as_name),
            |this| {
                let mut before = Vec::new();
                let values = this.values(right, left.len(), left[0].position, &mut before)?;
                let mut statement = if declares {
                    this.define(left, values)?
                } else {
                    this.assign(left.iter(), values)?
                };
                // A tuple is computed with its first member, and so after the calls on the left.
                if let Statement::Assign(_, values) = &mut statement {
                    let first = values.remove(0);
                    values.insert(0, first.after(before));
                }
                Ok(statement)
            },
        )
    }

    pub(super) fn assign(
        &mut self,
        places: impl Iterator<Item = &'static syntax::Expression>,
        values: Vec<Expression>,
    ) -> Result<Statement> {
        let (mut targets, mut converted) = (Vec::new(), Vec::new());
        for (syntax, value) in places.zip(values) {
            let place = (!syntax.is_blank())
                .then(|| self.place(syntax))
                .transpose()?;
            converted.push(self.initial_value(value, place.as_ref().map(|it| it.ty))?);
            targets.push(place.map_or(Target::Blank, Target::Place));
        }
        Ok(Statement::Assign(targets, converted))
    }

    /// `names := values`
    pub(super) fn define(
        &mut self,
        names: &'static [syntax::Expression],
        values: Vec<Expression>,
    ) -> Result<Statement> {
        check_distinct(names.iter().filter_map(syntax::Expression::as_name))?;
        let (mut targets, mut converted) = (Vec::new(), Vec::new());
        for (syntax, value) in names.iter().zip(values) {
            let Some(name) = syntax.as_name() else {
                fail!(syntax.position, "only names may stand on the left of :=");
            };
            let place = self
                .context
                .scopes
                .is_in_innermost(name.text)
                .then(|| self.place(syntax))
                .transpose()?;
            let value = self.initial_value(value, place.as_ref().map(|it| it.ty))?;
            targets.push(match place {
                Some(place) => Target::Place(place),
                None if name.text == "_" => Target::Blank,
                None => Target::New(self.declare_variable(name, value.ty)?),
            });
            converted.push(value);
        }
        if !targets
            .iter()
            .any(|target| matches!(target, Target::New(_)))
        {
            fail!(names[0].position, "no new variables on left side of :=");
        }
        Ok(Statement::Assign(targets, converted))
    }

    /// `place += value`, or `place++` without a value.
    pub(super) fn update(
        &mut self,
        operator: Token,
        place: &'static syntax::Expression,
        value: Option<&'static syntax::Expression>,
    ) -> Result<Statement> {
        let place = self.writable(place)?;
        let value = match value {
            Some(value) => self.value(value)?,
            None if self.types.is(place.ty, Basic::is_numeric) => {
                Expression::integer(1, Ty::UNTYPED_INT, place.position)
            }
            None => fail!(
                place.position,
                "a value of type {} is not a number",
                self.show(place.ty)
            ),
        };
        match self.binary(operator, place, value)?.form {
            Form::Binary(operator, place, value) => Ok(Statement::Update(operator, *place, *value)),
            _ => unreachable!("a place is not constant"),
        }
    }

    pub(super) fn return_statement(
        &mut self,
        syntax: &'static [syntax::Expression],
        position: Position,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let function = self.frame().function;
        let (results, locals) = (
            &self.context.body.functions[function].results,
            &self.context.body.locals,
        );
        let count = results.len();
        if syntax.is_empty() && results.iter().all(|&it| !locals[it].name.is_empty()) {
            let is_hidden = |&&id: &&usize| {
                !matches!(
                    self.context.scopes.get(locals[id].name),
                    None | Some(Entity::Invalid)
                ) && !matches!(self.context.scopes.get(locals[id].name), Some(&Entity::Local(seen)) if seen == id)
            };
            if let Some(&hidden) = results.iter().find(is_hidden) {
                fail!(
                    position,
                    "result parameter {} not in scope at return",
                    locals[hidden].name
                );
            }
            out.push(Statement::Return);
            return Ok(());
        }
        let values = self.arguments(syntax, out)?;
        if values.len() != count {
            fail!(
                position,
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
        let (function, mut targets, mut converted) =
            (self.frame().function, Vec::new(), Vec::new());
        for (index, value) in values.into_iter().enumerate() {
            let place = self.local(
                self.context.body.functions[function].results[index],
                value.position,
            );
            converted.push(self.assign_to(value, place.ty)?);
            targets.push(Target::Place(place));
        }
        out.extend([Statement::Assign(targets, converted), Statement::Return]);
        Ok(())
    }
}
