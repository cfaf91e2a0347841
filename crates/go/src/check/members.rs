//! Fields and methods: finding them through embedded fields, and method sets.

use rustc_hash::FxHashSet;

use super::Checker;
use super::calls::Callable;
use super::expressions::Operand;
use super::functions::closure_function;
use crate::source::{Position, Result};
use crate::tree::{Callee, Expression, Form, FunctionId};
use crate::types::{Kind, Method, Name, Selector, Ty};

/// What a selector finds, at the end of a path of fields.
pub struct Found {
    path: Vec<usize>,
    /// Whether a pointer is followed on the way.
    is_indirect: bool,
    member: Member,
}

enum Member {
    Field,
    Method(Method),
    Abstract(Selector),
}

impl Checker<'_> {
    /// The members of that name at the least depth. More than one make it ambiguous.
    fn find(&self, ty: Ty, name: &Name) -> Vec<Found> {
        let types = self.types();
        let base = types.pointee(ty).unwrap_or(ty);
        if &*name.text == "_" || (base != ty && types.is_interface(base)) {
            return Vec::new();
        }
        let (mut level, mut found) = (vec![(base, Vec::new(), base != ty)], Vec::new());
        let mut seen = FxHashSet::default();
        while !level.is_empty() && found.is_empty() {
            // Two ways to a type are enough to make its members ambiguous.
            let mut twice = FxHashSet::default();
            level.retain(|it| seen.insert(it.0) || twice.insert(it.0));
            for (ty, path, is_indirect) in std::mem::take(&mut level) {
                let mut add = |path, member| {
                    found.push(Found {
                        path,
                        is_indirect,
                        member,
                    })
                };
                if let Some(method) = types.named(ty).and_then(|it| it.methods.get(name)) {
                    add(path.clone(), Member::Method(method.clone()));
                }
                match types.kind(ty) {
                    Kind::Interface(methods) => {
                        if let Ok(index) = methods.binary_search_by(|it| it.name.cmp(name)) {
                            add(path, Member::Abstract(methods[index].clone()));
                        }
                    }
                    Kind::Struct(fields) => {
                        for (index, field) in fields.iter().enumerate() {
                            let longer = || [&path[..], &[index]].concat();
                            let inner = types.pointee(field.ty).unwrap_or(field.ty);
                            if field.name == *name {
                                add(longer(), Member::Field);
                            } else if field.is_embedded && !seen.contains(&inner) {
                                level.push((inner, longer(), is_indirect || inner != field.ty));
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        // A defined pointer type has its target's fields, but not its methods.
        if base != ty && types.has_name(ty) {
            found.retain(|it| matches!(it.member, Member::Field));
        }
        found
    }

    /// The type of a method in a type's method set.
    fn method_type(&self, ty: Ty, name: &Name) -> Option<Ty> {
        let [found] = &self.find(ty, name)[..] else {
            return None;
        };
        match &found.member {
            Member::Method(method) if found.is_indirect || !method.takes_pointer => {
                Some(method.selector.ty)
            }
            Member::Abstract(selector) => Some(selector.ty),
            _ => None,
        }
    }

    /// The first method of an interface that a type lacks.
    pub(super) fn missing_method(&self, ty: Ty, interface: Ty) -> Option<&str> {
        let Kind::Interface(methods) = self.types().kind(interface) else {
            return None;
        };
        let missing = methods
            .iter()
            .find(|it| self.method_type(ty, &it.name) != Some(it.ty));
        missing.map(|it| &*it.name.text)
    }

    /// `value.name`
    pub(super) fn select(
        &mut self,
        mut value: Expression,
        name: &Name,
        position: Position,
    ) -> Result<Operand> {
        let mut all = self.find(value.ty, name);
        let found = match (all.pop(), all.is_empty()) {
            (Some(found), true) => found,
            (Some(_), false) => fail!(self, position, "ambiguous selector {}", name.text),
            (None, _) => fail!(
                self,
                position,
                "type {} has no field or method {}",
                self.show(value.ty),
                name.text
            ),
        };
        for index in found.path {
            value = self.through_pointer(value);
            value = self.field(value, index);
        }
        let (callee, ty) = match found.member {
            Member::Field => return Ok(Operand::Value(value)),
            Member::Abstract(selector) => (
                Callee::Interface(self.program.selectors[&selector]),
                selector.ty,
            ),
            Member::Method(method) => {
                if !method.takes_pointer {
                    value = self.through_pointer(value);
                } else if self.types().pointee(value.ty).is_none() {
                    if !self.is_addressable(&value) {
                        fail!(
                            self,
                            position,
                            "cannot call pointer method {} on {}",
                            name.text,
                            self.show(value.ty)
                        );
                    }
                    value = self.address_of(value);
                }
                if let Some(&index) = self.function_declarations.get(&method.function) {
                    self.note_reference(index);
                }
                (Callee::Static(method.function), method.selector.ty)
            }
        };
        Ok(Operand::Callable(Callable {
            callee,
            first: Some(value),
            ty,
        }))
    }

    pub(super) fn field(&self, value: Expression, index: usize) -> Expression {
        let ty = match self.types().kind(value.ty) {
            Kind::Struct(fields) => fields[index].ty,
            _ => self.types().members(value.ty)[index],
        };
        value.wrap(ty, |it| Form::Field(it, index))
    }

    /// What a pointer points to, or any other value itself.
    pub(super) fn through_pointer(&self, value: Expression) -> Expression {
        match self.types().pointee(value.ty) {
            Some(target) => value.wrap(target, Form::Dereference),
            None => value,
        }
    }

    /// `T.name`: a function that takes the receiver first, or a pointer to it if `is_boxed`.
    pub(super) fn method_expression(
        &mut self,
        ty: Ty,
        is_boxed: bool,
        name: &Name,
        position: Position,
    ) -> Result<Expression> {
        let Some(method_type) = self.method_type(ty, name) else {
            fail!(
                self,
                position,
                "type {} has no method {}",
                self.show(ty),
                name.text
            );
        };
        let mut signature = (*self.types().signature(method_type)).clone();
        signature.parameters.insert(
            0,
            if is_boxed {
                self.program.types.pointer(ty)
            } else {
                ty
            },
        );
        self.wrapper(&signature, position, |this, mut arguments| {
            let mut receiver = arguments.remove(0);
            if is_boxed {
                receiver = this.through_pointer(receiver);
            }
            match this.select(receiver, name, position)? {
                Operand::Callable(method) => Ok(this.call_exactly(method, arguments, position)),
                _ => unreachable!("it is in the method set"),
            }
        })
    }

    /// Gives each type that an interface may hold the functions that answer the selectors.
    pub(super) fn make_method_tables(&mut self) -> Result<()> {
        for index in 0.. {
            let Some(ty) = self.types().nth(index) else {
                break;
            };
            let answer = |name: Name| {
                let ty = self.method_type(ty, &name)?;
                let selector = Selector { name, ty };
                Some((*self.program.selectors.get(&selector)?, selector.name))
            };
            let mut answers = Vec::from_iter(self.method_names(ty).into_iter().filter_map(answer));
            answers.sort();
            let entry = |(number, name)| Ok((number, self.table_entry(ty, &name)?));
            let table = answers.into_iter().map(entry).collect::<Result<_>>()?;
            self.program.method_tables.insert(ty, table);
        }
        Ok(())
    }

    /// The names of the methods that a concrete type may have, its own or through its fields.
    fn method_names(&self, ty: Ty) -> FxHashSet<Name> {
        let types = self.types();
        let (mut names, mut seen) = (FxHashSet::default(), FxHashSet::default());
        let mut pending = Vec::from_iter((!types.is_interface(ty)).then_some(ty));
        while let Some(ty) = pending.pop().map(|it| types.pointee(it).unwrap_or(it)) {
            if !seen.insert(ty) {
                continue;
            }
            let own = types.named(ty).into_iter().flat_map(|it| it.methods.keys());
            names.extend(own.cloned());
            match types.kind(ty) {
                Kind::Interface(methods) => names.extend(methods.iter().map(|it| it.name.clone())),
                Kind::Struct(fields) => {
                    pending.extend(fields.iter().filter(|it| it.is_embedded).map(|it| it.ty));
                }
                _ => {}
            }
        }
        names
    }

    fn table_entry(&mut self, ty: Ty, name: &Name) -> Result<FunctionId> {
        if let [
            Found {
                path,
                member: Member::Method(method),
                ..
            },
        ] = &self.find(ty, name)[..]
            && path.is_empty()
            && method.takes_pointer
        {
            return Ok(method.function);
        }
        let is_boxed = !self.types().is_pointer_shaped(ty);
        let function =
            closure_function(&self.method_expression(ty, is_boxed, name, Position::default())?);
        self.program.functions[function].name =
            format!("({}).{}", self.types().name(ty), name.text);
        self.program.functions[function].is_closure = false;
        Ok(function)
    }
}
