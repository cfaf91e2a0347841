//! Types that a declaration defines. Each is named first, and gets its structure later.

use std::cell::Cell;

use super::Checker;
use super::declarations::Syntax;
use super::delayed::Delayed;
use super::scope::{Entity, Generic};
use crate::source::{Result, leak};
use crate::syntax::TypeDeclaration;
use crate::tree::DeclarationId;
use crate::types::{Definition, Kind, Ty};

fn type_entity(parameters: Vec<Ty>, ty: Ty) -> Entity {
    match parameters.is_empty() {
        true => Entity::Type(ty),
        false => Entity::GenericType(leak(Generic {
            parameters,
            ty,
            receiver: None,
        })),
    }
}

impl Checker {
    pub(super) fn package_type(
        &mut self,
        syntax: &'static TypeDeclaration,
        id: DeclarationId,
    ) -> Result<Entity> {
        self.context.is_in_type = true;
        if syntax.is_alias {
            return self.alias(syntax);
        }
        let (parameters, ty) = self.name_type(syntax, 0)?;
        if let Kind::Named(definition, _) = *self.types.own_kind(ty) {
            self.definitions.insert(definition, id);
        }
        self.incomplete.push(id);
        self.declarations[id].is_incomplete = true;
        Ok(type_entity(parameters, ty))
    }

    pub(super) fn local_type(&mut self, syntax: &'static TypeDeclaration) -> Result<()> {
        if syntax.is_alias {
            let entity = self.alias(syntax)?;
            return self.bind(syntax.name, entity);
        }
        let count = &mut self.local_type_counts[self.sources.files[self.context.file].package];
        *count += 1;
        let number = *count;
        let (parameters, ty) = self.name_type(syntax, number)?;
        self.bind(syntax.name, type_entity(parameters, ty))?;
        self.define_type(ty, syntax);
        Ok(())
    }

    fn alias(&mut self, syntax: &'static TypeDeclaration) -> Result<Entity> {
        let parameters = self.new_type_parameters(&syntax.parameters)?;
        self.scoped(|this| {
            this.bind_type_parameters(&syntax.parameters, &parameters)?;
            let ty = this.type_or_constraint(&syntax.ty)?;
            Ok(type_entity(parameters, ty))
        })
    }

    /// Gives its own parameters, and the type with those and the function's as its arguments.
    fn name_type(
        &mut self,
        syntax: &'static TypeDeclaration,
        local_number: usize,
    ) -> Result<(Vec<Ty>, Ty)> {
        let (own, outer) = (
            self.new_type_parameters(&syntax.parameters)?,
            &self.context.type_parameters,
        );
        let ty = self.types.declare(Definition {
            name: syntax.name.text,
            package: Some(self.file().package),
            parameters: [&outer[..], &own].concat(),
            outer_parameter_count: outer.len(),
            local_number,
            model: Cell::new(None),
        });
        Ok((own, ty))
    }

    /// The package-level declaration of a named type.
    pub(super) fn declaration_of(&self, ty: Ty) -> Option<DeclarationId> {
        match self.types.own_kind(ty) {
            Kind::Named(definition, _) => self.definitions.get(definition).copied(),
            _ => None,
        }
    }

    pub(super) fn complete_types(&mut self) {
        while let Some(id) = self.incomplete.pop() {
            self.complete_declaration(id);
        }
    }

    /// Makes a type's underlying type known now, unless that is being worked out.
    pub(super) fn complete(&mut self, ty: Ty) {
        let mut next = Some(ty);
        while let Some(ty) = next {
            self.declaration_of(ty)
                .into_iter()
                .for_each(|id| self.complete_declaration(id));
            next = self.types.model(ty);
        }
    }

    fn complete_declaration(&mut self, id: DeclarationId) {
        let declaration = &mut self.declarations[id];
        let (
            Syntax::Type(syntax),
            Some(Entity::Type(ty) | Entity::GenericType(Generic { ty, .. })),
        ) = (declaration.syntax, &declaration.entity)
        else {
            return;
        };
        let ty = *ty;
        if std::mem::take(&mut declaration.is_incomplete) {
            let outcome = self.within(id, |this| {
                this.context.is_in_type = true;
                this.define_type(ty, syntax);
                Ok(())
            });
            self.report(outcome);
        }
    }

    /// After an error the type stays without a structure, and nothing more is said of it.
    fn define_type(&mut self, ty: Ty, syntax: &'static TypeDeclaration) {
        let definition = self.types.definition(ty).expect("it has been named");
        let outcome = self.scoped(|this| {
            this.bind_type_parameters(
                &syntax.parameters,
                &definition.parameters[definition.outer_parameter_count..],
            )?;
            let model = this.type_or_constraint(&syntax.ty)?;
            let mut chain = std::iter::successors(Some(model), |&it| this.types.model(it));
            if chain.any(|it| {
                this.types
                    .definition(it)
                    .is_some_and(|it| std::ptr::eq(it, definition))
            }) {
                fail!(
                    syntax.name.position,
                    "invalid recursive type {}",
                    syntax.name.text
                );
            }
            if this.types.is_parameter(model) {
                fail!(
                    syntax.ty.position,
                    "cannot use a type parameter as the right side of a type's declaration"
                );
            }
            Ok(model)
        });
        definition.model.set(self.report(outcome));
        self.delay(syntax.name.position, Delayed::Defined(ty));
    }
}
