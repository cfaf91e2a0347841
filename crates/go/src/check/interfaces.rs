//! Interfaces and constraints: what they ask for, and which types give that.

use super::Checker;
use super::type_syntax::check_distinct;
use crate::source::Result;
use crate::syntax::{self, Form, Token};
use crate::types::{Interface, Kind, Name, Selector, Term, Ty};

impl Checker {
    pub(super) fn interface(&mut self, elements: &'static [syntax::Field]) -> Result<Interface> {
        let mut whole = Interface::default();
        check_distinct(elements.iter().flat_map(|it| it.names.iter().copied()))?;
        for element in elements {
            let methods = match element.names[..] {
                [name] if name.text == "_" => {
                    fail!(name.position, "methods must have a unique non-blank name")
                }
                [name] => vec![Selector {
                    name: self.own_name(name.text),
                    ty: self.type_of(&element.ty)?,
                }],
                _ => {
                    let part = self.constraint_element(&element.ty)?;
                    whole.is_comparable |= part.is_comparable;
                    whole.terms = self.types.intersect(whole.terms, part.terms.as_deref());
                    part.methods
                }
            };
            for method in methods {
                match whole
                    .methods
                    .binary_search_by_key(&method.name, |it| it.name)
                {
                    Ok(place) if whole.methods[place] == method => {}
                    Ok(_) => fail!(element.ty.position, "duplicate method {}", method.name.text),
                    Err(place) => whole.methods.insert(place, method),
                }
            }
        }
        Ok(whole)
    }

    /// What is written after a type parameter.
    pub(super) fn constraint(&mut self, syntax: &'static syntax::Expression) -> Result<Ty> {
        if let Form::Binary(Token::Or, ..) | Form::Unary(Token::Tilde, _) = syntax.form {
            return Ok(self
                .types
                .intern(Kind::Interface(self.constraint_element(syntax)?)));
        }
        match self.type_or_constraint(syntax)? {
            ty if self.types.is_parameter(ty) => fail!(
                syntax.position,
                "cannot use a type parameter as a constraint"
            ),
            ty => Ok(ty),
        }
    }

    /// An embedded interface, a type, or a union.
    fn constraint_element(&mut self, syntax: &'static syntax::Expression) -> Result<Interface> {
        let (inner, is_loose) = match &syntax.form {
            Form::Binary(Token::Or, left, right) => return self.union([left, right]),
            Form::Unary(Token::Tilde, inner) => (&**inner, true),
            _ => (syntax, false),
        };
        let ty = self.type_or_constraint(inner)?;
        self.complete(ty);
        match self.types.kind(ty) {
            Kind::Parameter(_) => fail!(syntax.position, "cannot embed a type parameter"),
            _ if is_loose && (self.types.underlying(ty) != ty || self.types.is_interface(ty)) => {
                fail!(syntax.position, "invalid use of ~ with {}", self.show(ty))
            }
            Kind::Interface(interface) => Ok(interface.clone()),
            Kind::Named(..) if self.is_interface_in_the_making(ty) => {
                fail!(syntax.position, "invalid recursive type {}", self.show(ty))
            }
            _ => {
                self.require_version(18, "embedding a type that is no interface", syntax.position)?;
                Ok(Interface {
                    terms: Some(vec![Term { ty, is_loose }]),
                    ..Interface::default()
                })
            }
        }
    }

    /// Whether a type that is not yet defined may turn out to be an interface.
    fn is_interface_in_the_making(&self, ty: Ty) -> bool {
        match self
            .declaration_of(ty)
            .map(|it| self.declarations[it].syntax)
        {
            Some(super::declarations::Syntax::Type(syntax)) => {
                matches!(
                    syntax.ty.form,
                    Form::InterfaceType(_) | Form::Name(_) | Form::Index(..)
                )
            }
            _ => true,
        }
    }

    fn union(&mut self, sides: [&'static syntax::Expression; 2]) -> Result<Interface> {
        let mut terms = Some(Vec::<Term>::new());
        for side in sides {
            let part = self.nested(side.position, |this| this.constraint_element(side))?;
            if part.is_comparable || !part.methods.is_empty() {
                fail!(
                    side.position,
                    "a union cannot hold comparable, or an interface with methods"
                );
            }
            terms = terms
                .zip(part.terms)
                .map(|(left, right)| [left, right].concat());
        }
        if let Some(terms) = &mut terms {
            terms.sort();
            terms.dedup();
        }
        Ok(Interface {
            terms,
            ..Interface::default()
        })
    }

    /// The first method of an interface that a type lacks.
    pub(super) fn missing_method(&mut self, ty: Ty, interface: Ty) -> Option<Name> {
        let methods = &self.types.interface(interface)?.methods;
        if methods.is_empty() || self.implemented.contains(&(ty, interface)) {
            return None;
        }
        let missing = methods
            .iter()
            .find(|it| self.method_type(ty, it.name) != Some(it.ty));
        self.implemented
            .extend(missing.is_none().then_some((ty, interface)));
        missing.map(|it| it.name)
    }

    pub(super) fn satisfies(&mut self, ty: Ty, constraint: Ty) -> bool {
        let (types, wanted) = (self.types, self.types.as_constraint(constraint));
        let is_listed = |terms: &[Term]| {
            let is_in = |term| terms.iter().any(|&outer| types.is_within(term, outer));
            match types.bounds(ty) {
                Some(own) => own
                    .terms
                    .as_ref()
                    .is_some_and(|own| own.iter().copied().all(is_in)),
                None => is_in(Term {
                    ty,
                    is_loose: false,
                }),
            }
        };
        wanted.terms.as_deref().is_none_or(is_listed)
            && (!wanted.is_comparable || types.is_comparable(ty))
            && self.missing_method(ty, constraint).is_none()
    }
}
