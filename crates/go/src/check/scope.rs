//! What names mean: in blocks, in a package, by import and in the universe.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::Checker;
use crate::constant::Constant;
use crate::source::{Error, PackageId, Position, Result, UNSAFE};
use crate::syntax::{Identifier, Import};
use crate::tree::{Builtin, DeclarationId, Expression, Form, FunctionId, Local, LocalId};
use crate::types::{
    Basic, Definition, Interface, Kind, Name, Selector, Signature, Ty, is_exported,
};

#[derive(Clone)]
pub enum Entity {
    Constant(Constant, Ty),
    Type(Ty),
    GenericType(&'static Generic),
    Local(LocalId),
    Global(DeclarationId, Ty),
    Function(DeclarationId, &'static Generic),
    Package(PackageId),
    Builtin(Builtin),
    Nil,
    Iota,
    /// Its declaration has an error.
    Invalid,
}

/// A type, or the type of a function, which may be spelled with parameters.
pub struct Generic {
    pub parameters: Vec<Ty>,
    /// That of a method leaves out its receiver.
    pub ty: Ty,
    pub receiver: Option<Ty>,
}

/// The open blocks.
#[derive(Default)]
pub struct Scopes {
    /// The meanings of each name, innermost last, with the depth of their blocks.
    meanings: FxHashMap<&'static str, Vec<(usize, Entity)>>,
    /// The names of all blocks, and where those of each start.
    names: Vec<&'static str>,
    starts: Vec<usize>,
}

impl Scopes {
    pub fn open(&mut self) {
        self.starts.push(self.names.len());
    }

    pub fn close(&mut self) {
        for name in self.names.drain(self.starts.pop().unwrap_or_default()..) {
            self.meanings.entry(name).or_default().pop();
        }
    }

    pub fn is_in_innermost(&self, name: &str) -> bool {
        self.meanings
            .get(name)
            .and_then(|it| it.last())
            .is_some_and(|it| it.0 == self.starts.len())
    }

    pub fn get(&self, name: &str) -> Option<&Entity> {
        Some(&self.meanings.get(name)?.last()?.1)
    }
}

impl Checker {
    pub(super) fn fill_universe(&mut self) {
        use Builtin::*;
        let types = self.types;
        let named = |name, interface| {
            let model = Cell::new(Some(types.intern(Kind::Interface(interface))));
            let parameters = Vec::new();
            (
                name,
                types.declare(Definition {
                    name,
                    package: None,
                    parameters,
                    outer_parameter_count: 0,
                    local_number: 0,
                    model,
                }),
            )
        };
        let signature = Signature {
            results: vec![Ty::STRING],
            ..Signature::default()
        };
        let methods = vec![Selector {
            name: Name::new("Error", 0),
            ty: types.intern(Kind::Function(signature)),
        }];
        let others = [
            ("byte", Ty::UINT8),
            ("rune", Ty::INT32),
            ("any", Ty::ANY),
            named(
                "error",
                Interface {
                    methods,
                    ..Interface::default()
                },
            ),
            named(
                "comparable",
                Interface {
                    is_comparable: true,
                    ..Interface::default()
                },
            ),
        ];
        let typed = Basic::ALL.iter().take_while(|&&it| it <= Basic::String);
        let basics = typed.map(|&basic| (basic.name(), types.intern(Kind::Basic(basic))));
        self.universe.extend(
            basics
                .chain(others)
                .map(|(name, ty)| (name, Entity::Type(ty))),
        );
        let builtins = [
            ("append", Append),
            ("cap", Cap),
            ("clear", Clear),
            ("close", Close),
            ("complex", Complex),
            ("copy", Copy),
            ("delete", Delete),
            ("imag", Imag),
            ("len", Len),
            ("make", Make),
            ("max", Max),
            ("min", Min),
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

    /// Each import of a file, with the name that it gives and the package.
    pub(super) fn imports(
        &self,
        file: usize,
    ) -> impl Iterator<Item = (&'static Import, &'static str, PackageId)> + use<> {
        let (file, packages) = (&self.sources.files[file], &self.sources.packages);
        let imports = file
            .syntax
            .iter()
            .flat_map(|it| &it.imports)
            .zip(&file.imports);
        imports.map(|(import, &id)| {
            (
                import,
                import.name.map_or(&*packages[id].name, |it| it.text),
                id,
            )
        })
    }

    pub(super) fn look_up(&mut self, name: Identifier) -> Result<Entity> {
        let Identifier { text, position } = name;
        if let Some(entity) = self.context.scopes.get(text) {
            return Ok(entity.clone());
        }
        if let Some(&id) = self.packages[self.file().package].get(text) {
            return self.refer_to(id);
        }
        for (import, given, package) in self.imports(self.context.file) {
            let is_member = given == "." && is_exported(text) && self.has_member(package, text);
            if is_member || (given == text && text != "_") {
                self.used_imports.insert(import.position);
                return if is_member {
                    self.look_up_in(package, name)
                } else {
                    Ok(Entity::Package(package))
                };
            }
        }
        match self.universe.get(text) {
            Some(entity) if matches!(text, "any" | "comparable") => self
                .require_version(18, text, position)
                .map(|()| entity.clone()),
            Some(entity) => Ok(entity.clone()),
            None if text == "_" => fail!(position, "cannot use _ as value"),
            None => fail!(position, "undefined: {text}"),
        }
    }

    pub(super) fn has_member(&self, package: PackageId, name: &str) -> bool {
        self.packages[package].contains_key(name)
            || (package == UNSAFE && super::unsafe_package::member(name).is_some())
    }

    pub(super) fn look_up_in(&mut self, package: PackageId, name: Identifier) -> Result<Entity> {
        let (text, owner) = (name.text, &self.sources.packages[package]);
        match self.packages[package].get(text) {
            Some(&id) if is_exported(text) || self.file().is_ours => self.refer_to(id),
            Some(_) => fail!(
                name.position,
                "name {text} not exported by package {}",
                owner.name
            ),
            None if package == UNSAFE
                && let Some(entity) = super::unsafe_package::member(text) =>
            {
                Ok(entity)
            }
            None if owner.is_replaced() && package != UNSAFE && is_exported(text) => fail!(
                name.position,
                "{}.{text} is undefined or not supported",
                owner.name
            ),
            None => fail!(name.position, "undefined: {}.{text}", owner.name),
        }
    }

    /// The name of a field or method, as the file at hand declares it.
    pub(super) fn own_name(&self, text: &'static str) -> Name {
        Name::new(text, self.file().package)
    }

    pub(super) fn bind(&mut self, name: Identifier, entity: Entity) -> Result<()> {
        let scopes = &mut self.context.scopes;
        if scopes.is_in_innermost(name.text) {
            fail!(name.position, "{} redeclared in this block", name.text);
        }
        if name.text != "_" {
            scopes
                .meanings
                .entry(name.text)
                .or_default()
                .push((scopes.starts.len(), entity));
            scopes.names.push(name.text);
        }
        Ok(())
    }

    /// If some work fails, the names that it was to declare are taken, and cause no more errors.
    pub(super) fn declaring<T>(
        &mut self,
        names: impl IntoIterator<Item = Identifier>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        work(self).inspect_err(|_| {
            names
                .into_iter()
                .for_each(|name| _ = self.bind(name, Entity::Invalid))
        })
    }

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.context.scopes.open();
        let result = work(self);
        self.context.scopes.close();
        result
    }

    pub(super) fn new_local(&mut self, owner: FunctionId, ty: Ty, position: Position) -> LocalId {
        self.context.body.locals.push(Local {
            name: "",
            ty,
            position,
            owner,
            is_used: true,
        });
        self.context.body.locals.len() - 1
    }

    pub(super) fn temporary(&mut self, ty: Ty, position: Position) -> LocalId {
        self.new_local(
            self.context.open.last().copied().unwrap_or_default(),
            ty,
            position,
        )
    }

    /// Declares a variable in the innermost block. It is an error if nothing reads it.
    pub(super) fn declare_variable(&mut self, name: Identifier, ty: Ty) -> Result<LocalId> {
        let id = self.temporary(ty, name.position);
        self.bind(name, Entity::Local(id))?;
        let local = &mut self.context.body.locals[id];
        (local.name, local.is_used) = (name.text, name.text == "_");
        Ok(id)
    }

    /// Names a variable. Each function between here and its owner captures it.
    pub(super) fn local(&mut self, id: LocalId, position: Position) -> Expression {
        let local = &mut self.context.body.locals[id];
        local.is_used = true;
        for &function in self
            .context
            .open
            .iter()
            .rev()
            .take_while(|&&it| it != local.owner)
        {
            if self.context.captures.insert((function, id)) {
                self.context.body.functions[function].captures.push(id);
            }
        }
        Expression::new(Form::Local(id), local.ty, position)
    }

    pub(super) fn check_imports_are_used(&mut self) {
        let packages = self
            .sources
            .packages
            .iter()
            .filter(|it| it.is_checked_whole);
        for &file in packages.flat_map(|it| &it.files) {
            for (import, name, _) in self.imports(file) {
                if name != "_" && !self.used_imports.contains(&import.position) {
                    self.errors.push(Error::at(
                        import.position,
                        format!("{:?} imported and not used", import.path),
                    ));
                }
            }
        }
    }
}
