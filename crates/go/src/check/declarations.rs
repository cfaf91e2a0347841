//! Constants, types, variables and functions at the level of a package.

use std::mem;

use gosyn::ast;

use super::expressions::without_parentheses;
use super::scope::{Entity, Import};
use super::type_syntax::pointer_operand;
use super::{Checker, Context};
use crate::source::{MAIN, Position, RUNTIME, Result, import_name};
use crate::tree::{Form, FunctionId, Global, Statement, Target};
use crate::types::{Basic, Ty};

pub struct Declaration<'a> {
    pub name: &'a ast::Ident,
    pub file: usize,
    pub syntax: Syntax<'a>,
    pub entity: Option<Entity>,
    is_started: bool,
    /// The declarations that its initializer or body names.
    pub references: Vec<usize>,
    /// The function that gives a variable its first value.
    pub initializer: Option<FunctionId>,
}

#[derive(Clone, Copy)]
pub enum Syntax<'a> {
    Constant(ConstantSyntax<'a>),
    Type(&'a ast::TypeSpec),
    /// With its place among the names.
    Variable(&'a ast::VarSpec, usize),
    Function(&'a ast::FuncDecl),
}

#[derive(Clone, Copy)]
pub struct ConstantSyntax<'a> {
    pub name: &'a ast::Ident,
    ty: Option<&'a ast::Expression>,
    value: &'a ast::Expression,
    iota: usize,
}

impl Declaration<'_> {
    pub fn position(&self) -> Position {
        Position {
            file: self.file as u32,
            offset: self.name.pos as u32,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn collect_declarations(&mut self) -> Result<()> {
        for (index, file) in self.sources.files.iter().enumerate() {
            self.context.file = index;
            let package = &file.syntax.pkg_name;
            if file.package == MAIN && package.name != "main" {
                fail!(
                    self,
                    self.at(package.pos),
                    "packages other than main are not supported"
                );
            }
            let import = |import: &'a ast::Import| {
                let path = import_name(&import.path);
                Import {
                    name: import.name.as_ref().map_or(path, |it| &it.name),
                    package: self
                        .sources
                        .packages
                        .iter()
                        .position(|&it| it == path)
                        .expect("it was loaded"),
                    position: self.at(import.path.pos),
                    is_used: false,
                }
            };
            let imports = file.syntax.imports.iter().map(import).collect();
            self.imports.push(imports);
            file.syntax
                .decl
                .iter()
                .try_for_each(|it| self.collect(it))?;
        }
        for index in 0..self.declarations.len() {
            if let Syntax::Function(ast::FuncDecl {
                recv: Some(receiver),
                ..
            }) = self.declarations[index].syntax
            {
                self.context.file = self.declarations[index].file;
                let Some(owner) = self.receiver_declaration(receiver) else {
                    let is_generic = |it: &ast::Field| {
                        matches!(
                            pointer_operand(&it.typ).unwrap_or(&it.typ),
                            ast::Expression::Index(_) | ast::Expression::IndexList(_)
                        )
                    };
                    if receiver.list.iter().any(is_generic) {
                        fail!(self, self.at(receiver.pos()), "generics are not supported");
                    }
                    fail!(self, self.at(receiver.pos()), "invalid receiver type");
                };
                self.methods.entry(owner).or_default().push(index);
            }
        }
        Ok(())
    }

    fn collect(&mut self, declaration: &'a ast::Declaration) -> Result<()> {
        match declaration {
            ast::Declaration::Function(function) => {
                self.add(&function.name, Syntax::Function(function))
            }
            ast::Declaration::Type(group) => group
                .specs
                .iter()
                .try_for_each(|it| self.add(&it.name, Syntax::Type(it))),
            ast::Declaration::Const(group) => {
                let constants = self.constant_group(&group.specs)?;
                constants
                    .into_iter()
                    .try_for_each(|it| self.add(it.name, Syntax::Constant(it)))
            }
            ast::Declaration::Variable(group) => group.specs.iter().try_for_each(|spec| {
                let mut names = spec.name.iter().enumerate();
                names.try_for_each(|(place, name)| self.add(name, Syntax::Variable(spec, place)))
            }),
        }
    }

    fn add(&mut self, name: &'a ast::Ident, syntax: Syntax<'a>) -> Result<()> {
        if name.name == "init" && !matches!(syntax, Syntax::Function(_)) {
            fail!(self, self.at(name.pos), "init must be a function");
        }
        let is_nameless = name.name == "_"
            || matches!(syntax, Syntax::Function(it) if it.recv.is_some() || name.name == "init");
        let (package, file) = (self.package(), self.context.file);
        if !is_nameless
            && self.packages[package]
                .insert(&name.name, self.declarations.len())
                .is_some()
        {
            fail!(
                self,
                self.at(name.pos),
                "{} redeclared in this block",
                name.name
            );
        }
        self.declarations.push(Declaration {
            name,
            file,
            syntax,
            entity: None,
            is_started: false,
            references: Vec::new(),
            initializer: None,
        });
        Ok(())
    }

    /// The declaration of a receiver's type, behind any `*` and aliases.
    fn receiver_declaration(&self, receiver: &'a ast::FieldList) -> Option<usize> {
        let [field] = &receiver.list[..] else {
            return None;
        };
        let mut syntax = &field.typ;
        for _ in 0..self.declarations.len() {
            let base = pointer_operand(without_parentheses(syntax)).unwrap_or(syntax);
            let ast::Expression::Ident(name) = without_parentheses(base) else {
                break;
            };
            let index = *self.packages[self.package()].get(&*name.name)?;
            match self.declarations[index].syntax {
                Syntax::Type(spec) if spec.alias => syntax = &spec.typ,
                Syntax::Type(_) => return Some(index),
                _ => break,
            }
        }
        None
    }

    /// Gives each name its expression: one without repeats the last.
    pub(super) fn constant_group(
        &self,
        specs: &'a [ast::ConstSpec],
    ) -> Result<Vec<ConstantSyntax<'a>>> {
        let (mut constants, mut last) = (Vec::new(), specs.first());
        for (iota, spec) in specs.iter().enumerate() {
            let model = last.filter(|_| spec.values.is_empty()).unwrap_or(spec);
            if model.values.len() != spec.name.len() {
                fail!(
                    self,
                    self.at(spec.name[0].pos),
                    "each constant needs exactly one value"
                );
            }
            let (pairs, ty) = (spec.name.iter().zip(&model.values), model.typ.as_ref());
            constants.extend(pairs.map(|(name, value)| ConstantSyntax {
                name,
                ty,
                value,
                iota,
            }));
            last = Some(model);
        }
        Ok(constants)
    }

    pub(super) fn constant_entity(&mut self, syntax: ConstantSyntax<'a>) -> Result<Entity> {
        let outer = self.context.iota.replace(syntax.iota);
        let mut value = self.value(syntax.value)?;
        if let Some(ty) = syntax.ty {
            let ty = self.type_of(ty)?;
            value = self.assign_to(value, ty)?;
        }
        self.context.iota = outer;
        match value.form {
            Form::Constant(constant) => Ok(Entity::Constant(constant, value.ty)),
            _ => fail!(
                self,
                value.position,
                "the value of {} is not constant",
                syntax.name.name
            ),
        }
    }

    /// Checks all of the user's declarations and the runtime's, and whatever they reach.
    pub(super) fn check_declarations(&mut self) -> Result<()> {
        for index in 0..self.declarations.len() {
            let Declaration { file, syntax, .. } = self.declarations[index];
            // A method is resolved with its receiver's type.
            let is_method = matches!(syntax, Syntax::Function(it) if it.recv.is_some());
            if self.sources.files[file].package <= RUNTIME && !is_method {
                self.resolve(index)?;
                self.complete_types()?;
            }
        }
        let mut next = 0;
        while let Some(&(function, index)) = self.unchecked.get(next) {
            let Syntax::Function(syntax) = self.declarations[index].syntax else {
                unreachable!("only functions have bodies")
            };
            self.within(index, |this| this.declared_body(function, syntax))?;
            next += 1;
        }
        if let Some(local) = self.program.locals.iter().find(|local| !local.is_used) {
            fail!(self, local.position, "{} declared but not used", local.name);
        }
        self.check_spelled_types()
    }

    pub(super) fn within<T>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let declaration = &self.declarations[index];
        let inner = Context {
            file: declaration.file,
            declaration: Some(index),
            ..Context::default()
        };
        let outer = mem::replace(&mut self.context, inner);
        let result = self.nested(declaration.position(), work);
        self.context = outer;
        result
    }

    pub(super) fn note_reference(&mut self, index: usize) {
        if let Some(current) = self.context.declaration {
            self.declarations[current].references.push(index);
        }
    }

    pub(super) fn refer_to(&mut self, index: usize) -> Result<Entity> {
        self.note_reference(index);
        let entity = self.resolve(index)?;
        if !self.context.is_in_type {
            self.complete_types()?;
        }
        Ok(entity)
    }

    pub(super) fn resolve(&mut self, index: usize) -> Result<Entity> {
        let declaration = &mut self.declarations[index];
        if let Some(entity) = &declaration.entity {
            return Ok(entity.clone());
        }
        let (name, syntax, position) =
            (declaration.name, declaration.syntax, declaration.position());
        if mem::replace(&mut declaration.is_started, true) {
            fail!(self, position, "{} refers to itself", name.name);
        }
        let entity = self.within(index, |this| match syntax {
            Syntax::Constant(syntax) => this.constant_entity(syntax),
            Syntax::Variable(spec, place) => this.global_variable(spec, place, index),
            Syntax::Type(spec) if spec.alias => {
                this.context.is_in_type = true;
                Ok(Entity::Type(this.type_of(&spec.typ)?))
            }
            Syntax::Type(spec) => {
                let ty = this.name_type(spec)?;
                this.incomplete.insert(ty, index);
                Ok(Entity::Type(ty))
            }
            Syntax::Function(syntax) => {
                this.context.is_in_type = true;
                let (function, ty) = this.declare_function(syntax)?;
                this.unchecked.push((function, index));
                this.function_declarations.insert(function, index);
                Ok(Entity::Function(function, ty))
            }
        })?;
        self.declarations[index].entity = Some(entity.clone());
        Ok(entity)
    }

    pub(super) fn qualified(&self, name: &str) -> String {
        format!("{}.{name}", self.sources.packages[self.package()])
    }

    /// Variables that share one value are initialized together, by the first of them.
    fn global_variable(
        &mut self,
        spec: &'a ast::VarSpec,
        place: usize,
        index: usize,
    ) -> Result<Entity> {
        let is_shared = spec.values.len() != spec.name.len() && !spec.values.is_empty();
        if is_shared && place > 0 {
            self.refer_to(index - place)?;
            return Ok(self.declarations[index]
                .entity
                .clone()
                .expect("the first declares all"));
        }
        let stated = spec.typ.as_ref().map(|ty| self.type_of(ty)).transpose()?;
        let (names, values) = match is_shared {
            true => (&spec.name[..], &spec.values[..]),
            false => (
                &spec.name[place..=place],
                spec.values.get(place..=place).unwrap_or_default(),
            ),
        };
        let position = self.at(names[0].pos);
        if let Some(ty) = stated {
            (index..index + names.len()).for_each(|index| self.add_global(index, ty));
        }
        if !values.is_empty() {
            let function = self.new_function(self.qualified("init"), position);
            self.open_function(function);
            let mut body = vec![Statement::At(position)];
            let (mut targets, mut converted) = (Vec::new(), Vec::new());
            for (index, value) in
                (index..).zip(self.values(values, names.len(), position, &mut body)?)
            {
                let value = self.initial_value(value, stated)?;
                if stated.is_none() {
                    self.add_global(index, value.ty);
                }
                if let Some(Entity::Global(global)) = self.declarations[index].entity {
                    targets.push(Target::Place(super::expression(
                        Form::Global(global),
                        value.ty,
                        position,
                    )));
                }
                converted.push(value);
            }
            body.push(Statement::Assign(targets, converted));
            self.close_function(body)?;
            self.declarations[index].initializer = Some(function);
        }
        match self.declarations[index].entity.clone() {
            Some(entity) => Ok(entity),
            None => fail!(self, position, "a variable needs a type or a value"),
        }
    }

    fn add_global(&mut self, index: usize, ty: Ty) {
        debug_assert!(!self.types().is(ty, Basic::is_untyped));
        self.declarations[index].entity = Some(Entity::Global(self.program.globals.len()));
        let name = self.qualified(&self.declarations[index].name.name);
        self.program.globals.push(Global {
            name,
            ty,
            position: self.declarations[index].position(),
        });
    }
}
