//! Package-level declarations: what each means, found when it is first named.

use std::mem;

use super::scope::Entity;
use super::{Checker, Context};
use crate::source::{Error, Result};
use crate::syntax::{self, Identifier, TypeDeclaration, Values};
use crate::tree::{Body, DeclarationId, Form};

pub struct Declaration {
    pub name: Identifier,
    pub file: usize,
    pub syntax: Syntax,
    /// For a method, the declaration of its type.
    pub owner: Option<DeclarationId>,
    pub entity: Option<Entity>,
    is_started: bool,
    /// Whether it defines a type that has been named, and is still to get its structure.
    pub is_incomplete: bool,
    /// The variables and functions that its initializer or body names.
    pub references: Vec<DeclarationId>,
    /// Of a function, or of a variable's initializer, once that has been checked.
    pub body: Option<Body>,
}

#[derive(Clone, Copy)]
pub enum Syntax {
    Constant(ConstantSyntax),
    Type(&'static TypeDeclaration),
    /// With its place among the names.
    Variable(&'static Values, usize),
    Function(&'static syntax::Function),
}

#[derive(Clone, Copy)]
pub struct ConstantSyntax {
    pub name: Identifier,
    pub ty: Option<&'static syntax::Expression>,
    /// None unless its line has a value for each name.
    pub value: Option<&'static syntax::Expression>,
    pub iota: usize,
}

impl Declaration {
    pub fn new(name: Identifier, file: usize, syntax: Syntax) -> Self {
        Self {
            name,
            file,
            syntax,
            owner: None,
            entity: None,
            is_started: false,
            is_incomplete: false,
            references: Vec::new(),
            body: None,
        }
    }

    /// Gives it another name, since one of ours has taken its own.
    pub fn set_aside(&mut self) -> &'static str {
        self.name.text = format!("go_{}", self.name.text).leak();
        self.name.text
    }

    pub fn is_supplied_elsewhere(&self) -> bool {
        match self.syntax {
            Syntax::Function(function) => function.body.is_none(),
            Syntax::Variable(line, _) => line.values.is_empty(),
            _ => false,
        }
    }
}

impl Checker {
    /// Checks all of a declaration.
    pub(super) fn check_declaration(&mut self, id: DeclarationId) -> Result<()> {
        self.resolve(id)?;
        self.complete_types();
        match self.declarations[id].syntax {
            Syntax::Function(_) => self.check_function(id),
            Syntax::Variable(..) if self.initializer_of(id) == Some(id) => {
                self.check_initializer(id)
            }
            _ => Ok(()),
        }
    }

    /// Does some work in the file of a declaration, with nothing of the work at hand in scope.
    pub(super) fn within<T>(
        &mut self,
        id: DeclarationId,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Declaration { file, name, .. } = self.declarations[id];
        let outer = mem::replace(
            &mut self.context,
            Context {
                file,
                declaration: Some(id),
                ..Context::default()
            },
        );
        let result = self.nested(name.position, work);
        self.context = outer;
        result
    }

    pub(super) fn note_reference(&mut self, id: DeclarationId) {
        if let Some(current) = self.context.declaration {
            self.declarations[current].references.push(id);
        }
    }

    pub(super) fn refer_to(&mut self, id: DeclarationId) -> Result<Entity> {
        let entity = self.resolve(id)?;
        match entity {
            Entity::Global(..) | Entity::Function(..) => self.note_reference(id),
            // An array's length should not disturb the types around it.
            Entity::Constant(..) => return Ok(entity),
            _ => {}
        }
        if !self.context.is_in_type {
            self.complete_types();
        }
        Ok(entity)
    }

    pub(super) fn resolve(&mut self, id: DeclarationId) -> Result<Entity> {
        let declaration = &mut self.declarations[id];
        match &declaration.entity {
            Some(Entity::Invalid) => return Err(Error::REPORTED),
            Some(entity) => return Ok(entity.clone()),
            None => {}
        }
        let Declaration { name, syntax, .. } = *declaration;
        if mem::replace(&mut declaration.is_started, true) {
            // A cycle through an alias is told where it closes.
            let closing = self
                .context
                .declaration
                .filter(|_| matches!(syntax, Syntax::Type(_)));
            fail!(
                closing
                    .map_or(name, |it| self.declarations[it].name)
                    .position,
                "{} refers to itself",
                name.text
            );
        }
        let outcome = self.within(id, |this| match syntax {
            Syntax::Constant(syntax) => this.constant_entity(syntax),
            Syntax::Variable(line, _) => this.global_variable(line, id),
            Syntax::Type(syntax) => this.package_type(syntax, id),
            Syntax::Function(syntax) => this.declare_function(syntax, id),
        });
        let entity = self.report(outcome);
        self.declarations[id].entity = Some(entity.clone().unwrap_or(Entity::Invalid));
        entity.ok_or(Error::REPORTED)
    }

    pub(super) fn constant_entity(&mut self, syntax: ConstantSyntax) -> Result<Entity> {
        let Some(value) = syntax.value else {
            fail!(
                syntax.name.position,
                "each constant needs exactly one value"
            );
        };
        let outer = self.context.iota.replace(syntax.iota);
        let stated = syntax.ty.map(|ty| self.constant_type(ty)).transpose();
        let value = stated.and_then(|stated| match stated {
            Some(ty) => self.value_as(value, ty),
            None => self.value(value),
        });
        self.context.iota = outer;
        // A repeated expression is wrong for the name that repeats it.
        let is_repeated = syntax
            .value
            .is_some_and(|it| it.position < syntax.name.position);
        let value = value.map_err(|error| {
            if is_repeated {
                error.moved_to(syntax.name.position)
            } else {
                error
            }
        })?;
        match value.form {
            Form::Constant(constant) => Ok(Entity::Constant(constant, value.ty)),
            _ => fail!(
                value.position,
                "the value of {} is not constant",
                syntax.name.text
            ),
        }
    }

    fn constant_type(&mut self, syntax: &'static syntax::Expression) -> Result<crate::types::Ty> {
        let ty = self.type_of(syntax)?;
        self.complete(ty);
        Ok(ty)
    }
}
