//! Type parameters, the sets of types that they stand for, and substitution.

use super::{Direction, Interface, Kind, Ty, Types};

/// One choice of a union.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub ty: Ty,
    /// Whether it has a `~`, and takes in all types with this underlying one.
    pub is_loose: bool,
}

impl Types {
    /// A new type parameter, which is free until it is constrained.
    pub fn parameter(&self, name: &'static str) -> Ty {
        let index = self.parameters.borrow().len();
        self.parameters.borrow_mut().push((name, Ty::ANY));
        self.intern(Kind::Parameter(index))
    }

    pub fn constrain(&self, parameter: Ty, constraint: Ty) {
        if let Kind::Parameter(index) = *self.own_kind(parameter) {
            self.parameters.borrow_mut()[index].1 = constraint;
        }
    }

    /// The constraint of a type parameter, as it is written.
    pub fn constraint(&self, ty: Ty) -> Option<Ty> {
        match *self.own_kind(ty) {
            Kind::Parameter(index) => Some(self.parameters.borrow()[index].1),
            _ => None,
        }
    }

    pub fn is_parameter(&self, ty: Ty) -> bool {
        matches!(self.own_kind(ty), Kind::Parameter(_))
    }

    pub fn has_parameters(&self, ty: Ty) -> bool {
        self.entry(ty).has_parameters
    }

    /// An interface itself, or the one that holds just this other type.
    pub fn as_constraint(&self, ty: Ty) -> &'static Interface {
        let terms = || {
            Some(vec![Term {
                ty,
                is_loose: false,
            }])
        };
        let alone = || {
            self.intern(Kind::Interface(Interface {
                terms: terms(),
                ..Interface::default()
            }))
        };
        self.interface(ty)
            .or_else(|| self.interface(alone()))
            .expect("it was made one")
    }

    /// What a type parameter is bound to. None for any other type.
    pub fn bounds(&self, ty: Ty) -> Option<&'static Interface> {
        Some(self.as_constraint(self.constraint(ty)?))
    }

    /// Whether a test holds for a type. For a parameter, it must list types, and each must pass.
    pub fn all(&self, ty: Ty, mut test: impl FnMut(Ty) -> bool) -> bool {
        match self
            .bounds(ty)
            .map(|it| it.terms.as_deref().unwrap_or_default())
        {
            None => test(ty),
            Some(terms) => !terms.is_empty() && terms.iter().all(|it| test(it.ty)),
        }
    }

    /// The underlying type. For a parameter, the one that all of its types share, or else itself.
    pub fn core(&self, ty: Ty) -> Ty {
        let mut shared = None;
        let is_shared = self.all(ty, |term| {
            let next = self.underlying(term);
            let first = *shared.get_or_insert(next);
            match (self.kind(first), self.kind(next)) {
                (&Kind::Channel(Direction::Both, one), &Kind::Channel(_, other))
                    if one == other =>
                {
                    shared = Some(next);
                    true
                }
                (Kind::Channel(_, one), Kind::Channel(Direction::Both, other)) => one == other,
                _ => first == next,
            }
        });
        shared.filter(|_| is_shared).unwrap_or(ty)
    }

    pub fn core_kind(&self, ty: Ty) -> &'static Kind {
        if self.is_parameter(ty) {
            self.own_kind(self.core(ty))
        } else {
            self.kind(ty)
        }
    }

    /// Whether all types of one term are in another.
    pub fn is_within(&self, inner: Term, outer: Term) -> bool {
        match outer.is_loose {
            true => self.underlying(inner.ty) == self.underlying(outer.ty),
            false => inner == outer,
        }
    }

    /// The terms for the types that are in both unions. None stands for all types.
    pub fn intersect(&self, left: Option<Vec<Term>>, right: Option<&[Term]>) -> Option<Vec<Term>> {
        let (Some(left), Some(right)) = (&left, right) else {
            return left.or(right.map(Vec::from));
        };
        let covered = |terms: &[Term], by: &[Term]| {
            Vec::from_iter(
                terms
                    .iter()
                    .copied()
                    .filter(|&it| by.iter().any(|&outer| self.is_within(it, outer))),
            )
        };
        let mut terms = [covered(left, right), covered(right, left)].concat();
        terms.sort();
        terms.dedup();
        Some(terms)
    }

    pub fn substitute(&self, ty: Ty, parameters: &[Ty], arguments: &[Ty]) -> Ty {
        if !self.has_parameters(ty) || parameters == arguments {
            return ty;
        }
        match parameters.iter().position(|&it| it == ty) {
            Some(index) => arguments[index],
            None => self.intern(
                self.own_kind(ty)
                    .map_parts(|it| self.substitute(it, parameters, arguments)),
            ),
        }
    }

    /// Visits the parameters that a type is spelled with.
    pub fn for_each_parameter(&self, ty: Ty, visit: &mut dyn FnMut(Ty)) {
        if self.is_parameter(ty) {
            visit(ty);
        } else if self.has_parameters(ty) {
            self.own_kind(ty)
                .for_each_part(|part| self.for_each_parameter(part, visit));
        }
    }

    /// New parameters with the constraints of these.
    pub fn renamed(&self, parameters: &[Ty]) -> Vec<Ty> {
        let fresh = Vec::from_iter(
            parameters
                .iter()
                .map(|&it| self.parameter(self.parameter_name(it))),
        );
        for (&old, &new) in parameters.iter().zip(&fresh) {
            let constraint = self.constraint(old).unwrap_or(Ty::ANY);
            self.constrain(new, self.substitute(constraint, parameters, &fresh));
        }
        fresh
    }

    pub(super) fn parameter_name(&self, ty: Ty) -> &'static str {
        match *self.own_kind(ty) {
            Kind::Parameter(index) => self.parameters.borrow()[index].0,
            _ => "",
        }
    }
}
