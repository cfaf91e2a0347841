//! What the rest of the compiler asks about functions and variables.

use std::mem;

use super::Checker;
use super::declarations::Syntax;
use super::expressions::Operand;
use super::members::Member;
use super::scope::Entity;
use crate::source::{Error, Package, Position, RUNTIME, Result};
use crate::tree::{Body, DeclarationId, Routine};
use crate::types::{Name, Ty};

impl Checker {
    /// The one routine that stands for all that have the same code.
    pub fn canonical(&mut self, routine: &Routine) -> Routine {
        match *routine {
            Routine::Declared(id, ref arguments) => {
                Routine::Declared(self.linked(id), arguments.clone())
            }
            Routine::Method(ty, name)
                if let [found] = &self.find(ty, name)[..]
                    && let (Member::Method(id, owner), []) = (found.member, &found.path[..])
                    && let Ok(method) = self.method(id, owner)
                    && method.takes_pointer == (owner != ty) =>
            {
                method.routine
            }
            _ => routine.clone(),
        }
    }

    /// The declaration that supplies one without a body or value, by `//go:linkname`.
    pub fn linked(&self, mut id: DeclarationId) -> DeclarationId {
        // Names that stand for each other end nowhere.
        for _ in 0..4 {
            if !self.declarations[id].is_supplied_elsewhere() {
                break;
            }
            let own = self.qualified_name(id);
            let name = self.pulled.get(&id).copied().unwrap_or(&own);
            let declared = || {
                let (path, name) = name.rsplit_once('.')?;
                self.packages[self.sources.package_named(path)?].get(name)
            };
            match self
                .pushed
                .get(&*own)
                .or(self.pushed.get(name))
                .or_else(declared)
            {
                Some(&next) if next != id => id = next,
                _ => break,
            }
        }
        id
    }

    pub fn qualified_name(&self, id: DeclarationId) -> String {
        format!(
            "{}.{}",
            self.sources.packages[self.package_of(id)].path,
            self.declarations[id].name.text
        )
    }

    /// As a backtrace shows it.
    pub fn routine_name(&self, routine: &Routine) -> String {
        let id = match *routine {
            Routine::Method(ty, name) => return format!("({}).{}", self.types.name(ty), name.text),
            Routine::Initializer(id) => {
                return format!("{}.init", self.sources.packages[self.package_of(id)].path);
            }
            Routine::Declared(id, _) => id,
        };
        let (declaration, path) = (
            &self.declarations[id],
            &self.sources.packages[self.package_of(id)].path,
        );
        let Some(Entity::Function(_, generic)) = declaration.entity else {
            return self.qualified_name(id);
        };
        let (name, dots) = (
            declaration.name.text.trim_start_matches("go_"),
            if generic.parameters.is_empty() {
                ""
            } else {
                "[...]"
            },
        );
        match declaration
            .owner
            .map(|it| self.declarations[it].name.text)
            .zip(generic.receiver)
        {
            Some((owner, ty)) if self.types.has_name(ty) => format!("{path}.{owner}{dots}.{name}"),
            Some((owner, _)) => format!("{path}.(*{owner}{dots}).{name}"),
            None => format!("{path}.{}{dots}", declaration.name.text),
        }
    }

    pub fn package(&self, routine: &Routine) -> &'static Package {
        match *routine {
            Routine::Declared(id, _) | Routine::Initializer(id) => {
                &self.sources.packages[self.package_of(id)]
            }
            Routine::Method(..) => &self.sources.packages[RUNTIME],
        }
    }

    /// What follows a word in a comment such as `//go:noescape` before a function.
    pub fn directive(&self, routine: &Routine, word: &str) -> Option<&'static str> {
        let &Routine::Declared(id, _) = routine else {
            return None;
        };
        let Syntax::Function(function) = self.declarations[id].syntax else {
            return None;
        };
        let mut rests = function
            .directives
            .iter()
            .filter_map(|it| it.text.strip_prefix(word));
        rests
            .find(|it| it.is_empty() || it.starts_with(' '))
            .map(str::trim)
    }

    pub fn runtime_function(&self, name: &str) -> Routine {
        Routine::Declared(self.packages[RUNTIME][name], Vec::new())
    }

    /// The type of a package's variable, and where it is declared.
    pub fn variable(&mut self, id: DeclarationId) -> (Ty, Position) {
        let entity = self.resolve(id);
        self.complete_types();
        (
            if let Ok(Entity::Global(_, ty)) = entity {
                ty
            } else {
                Ty::VOID
            },
            self.declarations[id].name.position,
        )
    }

    /// A body with its type arguments put in. None if it has an error.
    pub fn body(&mut self, routine: &Routine) -> Option<Body> {
        let error_count = self.errors.len();
        let outcome = match routine {
            Routine::Method(ty, name) => self.method_body(*ty, *name),
            Routine::Declared(id, arguments) => self.instance(*id, arguments),
            Routine::Initializer(id) => self
                .check_declaration(*id)
                .and_then(|()| self.declarations[*id].body.take().ok_or(Error::REPORTED)),
        };
        self.complete_types();
        self.report(outcome)
            .filter(|_| self.errors.len() == error_count)
    }

    fn instance(&mut self, id: DeclarationId, arguments: &[Ty]) -> Result<Body> {
        self.check_function(id)?;
        let (types, parameters) = (self.types, &self.function_type(id)?.parameters);
        let checked = &mut self.declarations[id].body;
        let mut body = if arguments.is_empty() {
            checked.take()
        } else {
            checked.clone()
        }
        .ok_or(Error::REPORTED)?;
        if !arguments.is_empty() {
            body.change_types(&|ty| types.substitute(ty, parameters, arguments));
        }
        Ok(body)
    }

    fn method_body(&mut self, ty: Ty, name: Name) -> Result<Body> {
        let (outer, position) = (mem::take(&mut self.context), Position::default());
        let outcome = self
            .method_type(ty, name)
            .ok_or(Error::REPORTED)
            .and_then(|method_type| {
                let mut signature = self.types.signature(method_type).clone();
                signature.parameters.insert(0, ty);
                self.wrapper(&signature, "", position, |this, mut arguments| {
                    match this.select(arguments.remove(0), name, position)? {
                        Operand::Method(method) => {
                            Ok(this.call_exactly(method, arguments, position))
                        }
                        _ => unreachable!("it is in the method set"),
                    }
                })
            });
        let body = mem::replace(&mut self.context, outer).body;
        outcome.map(|_| body)
    }
}
