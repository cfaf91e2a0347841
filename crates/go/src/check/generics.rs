//! Lists of type parameters, and the arguments that are given for them.

use rustc_hash::FxHashSet;

use super::Checker;
use super::delayed::Delayed;
use super::scope::{Entity, Generic};
use crate::source::{Error, Position, Result};
use crate::syntax::{self, entries};
use crate::tree::{DeclarationId, Expression, Form, Routine};
use crate::types::Ty;

impl Checker {
    pub(super) fn new_type_parameters(
        &mut self,
        syntax: &'static [syntax::Field],
    ) -> Result<Vec<Ty>> {
        syntax.first().map_or(Ok(()), |it| {
            self.require_version(18, "a type parameter", it.ty.position)
        })?;
        Ok(entries(syntax)
            .filter_map(|it| it.0)
            .map(|name| self.types.parameter(name.text))
            .collect())
    }

    /// Brings new parameters into scope, and gives them their constraints.
    pub(super) fn bind_type_parameters(
        &mut self,
        syntax: &'static [syntax::Field],
        parameters: &[Ty],
    ) -> Result<()> {
        for (name, &parameter) in entries(syntax).filter_map(|it| it.0).zip(parameters) {
            self.bind(name, Entity::Type(parameter))?;
        }
        let mut remaining = parameters.iter();
        for field in syntax {
            let constraint = self.constraint(&field.ty)?;
            remaining
                .by_ref()
                .take(field.names.len())
                .for_each(|&it| self.types.constrain(it, constraint));
        }
        Ok(())
    }

    pub(super) fn type_arguments(
        &mut self,
        syntax: &'static [syntax::Expression],
    ) -> Result<Vec<Ty>> {
        self.require_version(18, "instantiation", syntax[0].position)?;
        syntax.iter().map(|it| self.type_of(it)).collect()
    }

    /// The type of a generic type or function with these arguments.
    pub(super) fn instantiate(
        &mut self,
        generic: &Generic,
        arguments: &[Ty],
        position: Position,
    ) -> Result<Ty> {
        let (types, parameters) = (self.types, &generic.parameters);
        if arguments.len() != parameters.len() {
            fail!(
                position,
                "{} type arguments given, but {} wanted",
                arguments.len(),
                parameters.len()
            );
        }
        if self.is_strict() {
            self.delay(
                position,
                Delayed::Arguments(parameters.clone(), arguments.into()),
            );
            for (&parameter, &argument) in parameters.iter().zip(arguments) {
                types.for_each_parameter(argument, &mut |used| {
                    let growth = (used != argument).then_some(position);
                    self.passed_on
                        .entry(used)
                        .or_default()
                        .push((parameter, growth));
                });
            }
        }
        self.within_limits(
            types.substitute(generic.ty, parameters, arguments),
            position,
        )
    }

    /// A function as a value. With too few arguments it stays generic, and the rest must be inferred.
    pub(super) fn function_with(
        &mut self,
        id: DeclarationId,
        arguments: Vec<Ty>,
        position: Position,
    ) -> Result<Expression> {
        let generic = self.function_type(id)?;
        let ty = match arguments.len() {
            count if count < generic.parameters.len() => Ty::GENERIC,
            0 => generic.ty,
            _ => self.instantiate(generic, &arguments, position)?,
        };
        Ok(Expression::new(
            Form::Function(Routine::Declared(id, arguments)),
            ty,
            position,
        ))
    }

    /// A parameter must not come back to itself within a larger type: there would be no last instance.
    pub(super) fn check_instantiations_end(&mut self) {
        for (&start, passed) in &self.passed_on {
            for (next, position) in passed
                .iter()
                .filter_map(|&(next, growth)| Some((next, growth?)))
            {
                let (mut pending, mut seen) = (vec![next], FxHashSet::default());
                while let Some(parameter) = pending.pop() {
                    if seen.insert(parameter) {
                        pending.extend(
                            self.passed_on
                                .get(&parameter)
                                .into_iter()
                                .flatten()
                                .map(|it| it.0),
                        );
                    }
                }
                self.errors.extend(
                    seen.contains(&start)
                        .then(|| Error::at(position, "instantiation cycle")),
                );
            }
        }
    }
}
