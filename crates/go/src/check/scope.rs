//! What names mean: in blocks, in a package, by import and in the universe.

use gosyn::ast;
use rustc_hash::FxHashMap;

use super::{Checker, expression};
use crate::constant::Constant;
use crate::source::{MAIN, Position, Result};
use crate::tree::{Builtin, Expression, Form, FunctionId, GlobalId, Local, LocalId};
use crate::types::{Basic, Kind, Name, Selector, Signature, Ty, is_exported};

#[derive(Clone)]
pub enum Entity {
    Constant(Constant, Ty),
    Type(Ty),
    Local(LocalId),
    Global(GlobalId),
    /// With its type, which leaves out any receiver.
    Function(FunctionId, Ty),
    Package(usize),
    Builtin(Builtin),
    Nil,
    Iota,
}

pub struct Import<'a> {
    pub name: &'a str,
    pub package: usize,
    pub position: Position,
    pub is_used: bool,
}

/// The open blocks.
#[derive(Default)]
pub struct Scopes<'a> {
    /// The meanings of each name, innermost last, with the depth of their blocks.
    meanings: FxHashMap<&'a str, Vec<(usize, Entity)>>,
    blocks: Vec<Vec<&'a str>>,
}

impl<'a> Scopes<'a> {
    pub fn open(&mut self) {
        self.blocks.push(Vec::new());
    }

    pub fn close(&mut self) {
        for name in self.blocks.pop().unwrap_or_default() {
            self.meanings.entry(name).or_default().pop();
        }
    }

    pub fn in_innermost(&self, name: &str) -> Option<&Entity> {
        let (depth, entity) = self.meanings.get(name)?.last()?;
        (*depth == self.blocks.len()).then_some(entity)
    }

    pub fn get(&self, name: &str) -> Option<&Entity> {
        Some(&self.meanings.get(name)?.last()?.1)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn fill_universe(&mut self) {
        use Builtin::*;
        let types = &mut self.program.types;
        let signature = Signature {
            results: vec![Ty::STRING],
            ..Signature::default()
        };
        let method = Selector {
            name: Name::new("Error", MAIN),
            ty: types.intern(Kind::Function(signature.into())),
        };
        let error = types.declare("error".to_owned());
        let underlying = types.intern(Kind::Interface([method.clone()].into()));
        types.define(error, underlying);
        self.program.selectors.insert(method, 0);
        let typed = Basic::ALL.iter().filter(|basic| !basic.is_untyped());
        let basics = typed.map(|&basic| (basic.name(), types.intern(Kind::Basic(basic))));
        let others = [
            ("byte", Ty::UINT8),
            ("rune", Ty::INT32),
            ("error", error),
            ("any", Ty::ANY),
        ];
        self.universe.extend(
            basics
                .chain(others)
                .map(|(name, ty)| (name, Entity::Type(ty))),
        );
        let builtins = [
            ("append", Append),
            ("cap", Cap),
            ("close", Close),
            ("complex", Complex),
            ("copy", Copy),
            ("delete", Delete),
            ("imag", Imag),
            ("len", Len),
            ("make", Make),
            ("new", New),
            ("panic", Panic),
            ("print", Print),
            ("println", Println),
            ("real", Real),
            ("recover", Recover),
        ];
        self.universe
            .extend(builtins.map(|(name, builtin)| (name, Entity::Builtin(builtin))));
        let truth = |value| Entity::Constant(Constant::Bool(value), Ty::UNTYPED_BOOL);
        self.universe.extend([
            ("true", truth(true)),
            ("false", truth(false)),
            ("nil", Entity::Nil),
            ("iota", Entity::Iota),
        ]);
    }

    pub(super) fn look_up(&mut self, name: &ast::Ident) -> Result<Entity> {
        let (text, position, file) = (&*name.name, self.at(name.pos), self.context.file);
        if let Some(entity) = self.context.scopes.get(text) {
            return Ok(entity.clone());
        }
        if let Some(&index) = self.packages[self.package()].get(text) {
            return self.refer_to(index);
        }
        for import in &mut self.imports[file] {
            if import.name == text && text != "_" {
                import.is_used = true;
                return Ok(Entity::Package(import.package));
            }
            if import.name == "."
                && is_exported(text)
                && let Some(&index) = self.packages[import.package].get(text)
            {
                import.is_used = true;
                return self.refer_to(index);
            }
        }
        match self.universe.get(text) {
            Some(Entity::Type(Ty::RAW_POINTER | Ty::STACK_POINTER)) if self.package() == MAIN => {}
            Some(entity) => return Ok(entity.clone()),
            None if text == "comparable" => fail!(self, position, "generics are not supported"),
            None if text == "_" => fail!(self, position, "cannot use _ as value"),
            None => {}
        }
        fail!(self, position, "undefined: {text}")
    }

    /// The library's packages may use each other's unexported names.
    pub(super) fn look_up_in(&mut self, package: usize, name: &ast::Ident) -> Result<Entity> {
        let is_visible = is_exported(&name.name) || self.package() != MAIN;
        match self.packages[package].get(&*name.name) {
            Some(&index) if is_visible => self.refer_to(index),
            _ => fail!(
                self,
                self.at(name.pos),
                "{}.{} is undefined or not supported",
                self.sources.packages[package],
                name.name
            ),
        }
    }

    pub(super) fn bind(&mut self, name: &'a ast::Ident, entity: Entity) -> Result<()> {
        if self.context.scopes.in_innermost(&name.name).is_some() {
            fail!(
                self,
                self.at(name.pos),
                "{} redeclared in this block",
                name.name
            );
        }
        let scopes = &mut self.context.scopes;
        if name.name != "_" {
            scopes
                .meanings
                .entry(&name.name)
                .or_default()
                .push((scopes.blocks.len(), entity));
            scopes
                .blocks
                .last_mut()
                .expect("a block is open")
                .push(&name.name);
        }
        Ok(())
    }

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.context.scopes.open();
        let result = work(self);
        self.context.scopes.close();
        result
    }

    pub(super) fn new_local(
        &mut self,
        owner: FunctionId,
        name: &str,
        ty: Ty,
        position: Position,
    ) -> LocalId {
        self.program.locals.push(Local {
            name: name.into(),
            ty,
            position,
            owner,
            is_used: true,
            is_captured: false,
            is_assigned: false,
            is_addressed: false,
        });
        self.program.locals.len() - 1
    }

    pub(super) fn temporary(&mut self, ty: Ty, position: Position) -> LocalId {
        self.new_local(self.current_function(), "", ty, position)
    }

    /// Declares a variable in the innermost block. It is an error if nothing reads it.
    pub(super) fn declare_variable(&mut self, name: &'a ast::Ident, ty: Ty) -> Result<LocalId> {
        let local = self.new_local(self.current_function(), &name.name, ty, self.at(name.pos));
        self.program.locals[local].is_used = name.name == "_";
        self.bind(name, Entity::Local(local))?;
        Ok(local)
    }

    /// Names a variable. Each function between here and its owner captures it.
    pub(super) fn local(&mut self, id: LocalId, position: Position) -> Expression {
        let local = &mut self.program.locals[id];
        local.is_used = true;
        for frame in self
            .context
            .frames
            .iter()
            .rev()
            .take_while(|it| it.function != local.owner)
        {
            let captures = &mut self.program.functions[frame.function].captures;
            local.is_captured = true;
            if self.captures.insert((frame.function, id)) {
                captures.push(id);
            }
        }
        expression(Form::Local(id), local.ty, position)
    }

    pub(super) fn check_imports_are_used(&self) -> Result<()> {
        let files = self.imports.iter().zip(&self.sources.files);
        for import in files.filter(|it| it.1.package == MAIN).flat_map(|it| it.0) {
            if !import.is_used && import.name != "_" {
                fail!(
                    self,
                    import.position,
                    "imported and not used: \"{}\"",
                    self.sources.packages[import.package]
                );
            }
        }
        Ok(())
    }
}
