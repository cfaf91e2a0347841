//! Types that a declaration defines. Each is named first, and gets its structure and methods later.

use gosyn::ast;

use super::Checker;
use super::declarations::Syntax;
use super::scope::Entity;
use crate::source::Result;
use crate::types::{Kind, Method, Name, Selector, Ty};

impl<'a> Checker<'a> {
    pub(super) fn name_type(&mut self, spec: &ast::TypeSpec) -> Result<Ty> {
        if !spec.params.list.is_empty() {
            fail!(
                self,
                self.at(spec.params.pos()),
                "generics are not supported"
            );
        }
        let name = self.qualified(&spec.name.name);
        Ok(self.program.types.declare(name))
    }

    pub(super) fn complete_types(&mut self) -> Result<()> {
        while let Some((&ty, _)) = self.incomplete.last_key_value() {
            self.complete(ty)?;
        }
        Ok(())
    }

    /// Gives a package's type its structure and methods now, if that is still to do.
    pub(super) fn complete(&mut self, ty: Ty) -> Result<()> {
        let Some(index) = self.incomplete.remove(&ty) else {
            return Ok(());
        };
        let Syntax::Type(spec) = self.declarations[index].syntax else {
            unreachable!("it declares a type")
        };
        self.within(index, |this| {
            this.context.is_in_type = true;
            this.define_type(ty, spec)
        })?;
        self.methods
            .remove(&index)
            .into_iter()
            .flatten()
            .try_for_each(|method| self.add_method(ty, method))
    }

    fn add_method(&mut self, ty: Ty, index: usize) -> Result<()> {
        let Entity::Function(function, method_type) = self.resolve(index)? else {
            unreachable!("it declares a method")
        };
        let declaration = &self.declarations[index];
        let name = Name::new(
            &declaration.name.name,
            self.sources.files[declaration.file].package,
        );
        let is_field = match self.types().kind(ty) {
            Kind::Pointer(_) | Kind::Interface(_) => fail!(
                self,
                declaration.position(),
                "invalid receiver type {}",
                self.show(ty)
            ),
            Kind::Struct(fields) => fields.iter().any(|field| field.name == name),
            _ => false,
        };
        let receiver = self.program.functions[function].parameters[0];
        let takes_pointer = self.program.locals[receiver].ty != ty;
        let methods = &mut self.program.types.named_mut(ty).methods;
        if &*name.text == "_" {
            return Ok(());
        }
        if is_field || methods.contains_key(&name) {
            fail!(
                self,
                declaration.position(),
                "{} already has a field or method {}",
                self.show(ty),
                name.text
            );
        }
        methods.insert(
            name.clone(),
            Method {
                selector: Selector {
                    name,
                    ty: method_type,
                },
                function,
                takes_pointer,
            },
        );
        Ok(())
    }

    pub(super) fn define_type(&mut self, ty: Ty, spec: &'a ast::TypeSpec) -> Result<()> {
        let model = self.type_of(&spec.typ)?;
        self.complete(model)?;
        let underlying = self.types().underlying(model);
        let is_itself = self.types().named(underlying).is_some();
        self.program.types.define(ty, underlying);
        let position = self.at(spec.name.pos);
        let types = self.types();
        if is_itself || (types.facts(ty).is_none() && types.contains(underlying, ty)) {
            fail!(self, position, "invalid recursive type {}", spec.name.name);
        }
        self.check_size(ty, position)
    }
}
