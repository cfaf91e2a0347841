//! Fields and methods: finding them through embedded fields, and method sets.

use rustc_hash::FxHashSet;

use super::Checker;
use super::calls::Callable;
use super::expressions::Operand;
use super::scope::Generic;
use crate::source::{Error, Position, Result};
use crate::syntax::Identifier;
use crate::tree::{Callee, DeclarationId, Expression, Form, Routine};
use crate::types::{Field, Kind, Name, Selector, Ty};

/// What a selector finds, at the end of a path of fields.
pub struct Found {
    pub path: Vec<usize>,
    /// Whether a pointer is followed on the way.
    is_indirect: bool,
    pub member: Member,
}

#[derive(Clone, Copy)]
pub enum Member {
    Field,
    /// With the named type that has it.
    Method(DeclarationId, Ty),
    /// That of an interface or a type parameter.
    Abstract(Selector),
}

/// A method of an instantiated type.
pub struct Method {
    pub routine: Routine,
    pub ty: Ty,
    pub takes_pointer: bool,
}

impl Checker {
    /// The members of that name at the least depth. More than one make it ambiguous.
    pub(super) fn find(&self, ty: Ty, name: Name) -> Vec<Found> {
        let types = self.types;
        let base = types.pointee(ty).unwrap_or(ty);
        if name.text == "_"
            || (base != ty && (types.is_interface(base) || types.is_parameter(base)))
        {
            return Vec::new();
        }
        let (mut level, mut found) = (vec![(base, Vec::new(), base != ty)], Vec::new());
        let mut seen = FxHashSet::default();
        while !level.is_empty() && found.is_empty() {
            for (ty, path, is_indirect) in std::mem::take(&mut level) {
                let mut add = |path, member| {
                    found.push(Found {
                        path,
                        is_indirect,
                        member,
                    })
                };
                if let Some(&id) = self
                    .declaration_of(ty)
                    .and_then(|it| self.methods.get(&it)?.get(&name))
                {
                    add(path.clone(), Member::Method(id, ty));
                }
                let methods = types
                    .bounds(ty)
                    .or(types.interface(ty))
                    .map_or(&[][..], |it| &it.methods);
                if let Ok(index) = methods.binary_search_by_key(&name, |it| it.name) {
                    add(path.clone(), Member::Abstract(methods[index]));
                }
                for (index, field) in self.fields_of(ty).iter().enumerate() {
                    let longer = || [&path[..], &[index]].concat();
                    if field.name == name {
                        add(longer(), Member::Field);
                    } else if field.is_embedded {
                        let inner = types.pointee(field.ty).unwrap_or(field.ty);
                        level.push((inner, longer(), is_indirect || inner != field.ty));
                    }
                }
            }
            // Two ways to a type are enough to make its members ambiguous.
            let (mut once, mut twice) = (FxHashSet::default(), FxHashSet::default());
            level.retain(|it| {
                it.0 != base && !seen.contains(&it.0) && (once.insert(it.0) || twice.insert(it.0))
            });
            seen.extend(once);
        }
        // A defined pointer type has its target's fields, but not its methods.
        if base != ty && types.has_name(ty) {
            found.retain(|it| matches!(it.member, Member::Field));
        }
        found
    }

    fn fields_of(&self, ty: Ty) -> &'static [Field] {
        match self.types.kind(ty) {
            Kind::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// What a name means after a value of some type. Our own files see the hidden names of its package.
    pub(super) fn member_name(&self, ty: Ty, text: &'static str) -> Name {
        let package = self
            .types
            .definition(self.types.pointee(ty).unwrap_or(ty))
            .and_then(|it| it.package);
        Name::new(
            text,
            package
                .filter(|_| self.file().is_ours)
                .unwrap_or(self.file().package),
        )
    }

    pub(super) fn method(&mut self, id: DeclarationId, owner: Ty) -> Result<Method> {
        let Generic {
            parameters,
            ty,
            receiver,
        } = self.function_type(id)?;
        let Kind::Named(_, arguments) = self.types.own_kind(owner) else {
            return Err(Error::REPORTED);
        };
        Ok(Method {
            routine: Routine::Declared(id, arguments.clone()),
            ty: self.types.substitute(*ty, parameters, arguments),
            takes_pointer: receiver.is_some_and(|it| !self.types.has_name(it)),
        })
    }

    /// The type of a method in a type's method set.
    pub fn method_type(&mut self, ty: Ty, name: Name) -> Option<Ty> {
        let [found] = &self.find(ty, name)[..] else {
            return None;
        };
        match found.member {
            Member::Method(id, owner) => {
                let method = self.method(id, owner).ok()?;
                (found.is_indirect || !method.takes_pointer).then_some(method.ty)
            }
            Member::Abstract(selector) => Some(selector.ty),
            Member::Field => None,
        }
    }

    /// The method set of a type that is no interface, sorted by name.
    pub fn method_set(&mut self, ty: Ty) -> Vec<Selector> {
        let (mut names, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![ty]);
        while let Some(ty) = pending.pop().map(|it| self.types.pointee(it).unwrap_or(it)) {
            if seen.insert(ty) {
                names.extend(
                    self.declaration_of(ty)
                        .and_then(|it| self.methods.get(&it))
                        .into_iter()
                        .flat_map(|it| it.keys()),
                );
                names.extend(
                    self.types
                        .interface(ty)
                        .into_iter()
                        .flat_map(|it| &it.methods)
                        .map(|it| it.name),
                );
                pending.extend(
                    self.fields_of(ty)
                        .iter()
                        .filter(|it| it.is_embedded)
                        .map(|it| it.ty),
                );
            }
        }
        names.sort();
        names.dedup();
        names
            .into_iter()
            .filter_map(|name| {
                Some(Selector {
                    name,
                    ty: self.method_type(ty, name)?,
                })
            })
            .collect()
    }

    pub(super) fn find_one(&self, ty: Ty, name: Name, position: Position) -> Result<Found> {
        let mut all = self.find(ty, name);
        let base = self.types.pointee(ty).unwrap_or(ty);
        match (all.pop(), all.is_empty()) {
            (Some(found), true) => Ok(found),
            (Some(_), false) => fail!(position, "ambiguous selector {}", name.text),
            // The type's own declaration has an error.
            (None, _)
                if matches!(self.types.kind(base), Kind::Named(..)) && !self.errors.is_empty() =>
            {
                Err(Error::REPORTED)
            }
            (None, _) => fail!(
                position,
                "type {} has no field or method {}",
                self.show(ty),
                name.text
            ),
        }
    }

    /// `value.name`
    pub(super) fn select(
        &mut self,
        mut value: Expression,
        name: Name,
        position: Position,
    ) -> Result<Operand> {
        let found = self.find_one(value.ty, name, position)?;
        for index in found.path {
            value = self.field(self.through_pointer(value), index);
        }
        let (callee, ty) = match found.member {
            Member::Field => return Ok(Operand::Value(value)),
            Member::Abstract(it) if self.types.is_parameter(value.ty) => {
                (Callee::Static(Routine::Method(value.ty, name)), it.ty)
            }
            Member::Abstract(selector) => (Callee::Interface(selector), selector.ty),
            Member::Method(id, owner) => {
                let method = self.method(id, owner)?;
                if !method.takes_pointer {
                    value = self.through_pointer(value);
                } else if self.types.pointee(value.ty).is_none() {
                    if !self.is_addressable(&value) {
                        fail!(
                            position,
                            "cannot call pointer method {} on {}",
                            name.text,
                            self.show(value.ty)
                        );
                    }
                    value = self.address_of(value);
                }
                self.note_reference(id);
                (Callee::Static(method.routine), method.ty)
            }
        };
        Ok(Operand::Method(Callable {
            callee,
            first: Some(value),
            ty,
        }))
    }

    pub(super) fn field(&self, value: Expression, index: usize) -> Expression {
        let ty = self
            .types
            .member(value.ty, index)
            .expect("the field has been found");
        value.wrap(ty, |it| Form::Field(it, index))
    }

    /// What a pointer points to, or any other value itself.
    pub(super) fn through_pointer(&self, value: Expression) -> Expression {
        match self.types.pointee(value.ty) {
            Some(target) => value.wrap(target, Form::Dereference),
            None => value,
        }
    }

    /// `T.name`: a function that takes the receiver first.
    pub(super) fn method_expression(
        &mut self,
        ty: Ty,
        selector: Identifier,
        start: Position,
    ) -> Result<Expression> {
        let name = self.member_name(ty, selector.text);
        let Some(method_type) = self.method_type(ty, name) else {
            fail!(
                selector.position,
                "type {} has no method {}",
                self.show(ty),
                name.text
            );
        };
        if let Member::Method(id, _) = self.find_one(ty, name, start)?.member {
            self.note_reference(id);
        }
        let mut signature = self.types.signature(method_type).clone();
        signature.parameters.insert(0, ty);
        Ok(Expression::new(
            Form::Function(Routine::Method(ty, name)),
            self.types.intern(Kind::Function(signature)),
            start,
        ))
    }
}
