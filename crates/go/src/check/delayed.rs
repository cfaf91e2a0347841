//! What can be told of a type only once those that it names are complete.

use super::Checker;
use crate::source::{Error, Position, Result};
use crate::types::{Kind, MAX_NESTING, Ty};

/// No address space has room for more.
pub const MAX_SIZE: u64 = 1 << 50;

pub enum Delayed {
    /// A declaration defines this type.
    Defined(Ty),
    /// A literal spells this type.
    Spelled(Ty),
    /// It stands where only the type of a value may.
    OfValue(Ty),
    Embedded(Ty),
    /// Type parameters, and the arguments that have to satisfy their constraints.
    Arguments(Vec<Ty>, Vec<Ty>),
}

impl Checker {
    pub(super) fn delay(&mut self, position: Position, check: Delayed) {
        if self.is_strict() {
            self.delayed.push((position, check));
        }
    }

    pub(super) fn run_delayed_checks(&mut self) {
        while !self.delayed.is_empty() {
            self.complete_types();
            for (position, check) in std::mem::take(&mut self.delayed) {
                let outcome = self.run_delayed(position, check);
                self.report(outcome);
            }
        }
    }

    fn run_delayed(&mut self, position: Position, check: Delayed) -> Result<()> {
        let types = self.types;
        match check {
            Delayed::Defined(ty) if types.try_layout(ty).is_none() && types.holds_itself(ty) => {
                fail!(position, "invalid recursive type {}", self.show(ty))
            }
            Delayed::Spelled(ty)
                if let Kind::Map(key, _) = *types.kind(ty)
                    && !types.is_comparable(key) =>
            {
                fail!(position, "invalid map key type {}", self.show(key))
            }
            Delayed::Spelled(ty) if let Kind::Channel(_, element) = *types.kind(ty) => {
                match types.try_layout(element) {
                    Some(layout) if layout.size >> 16 > 0 => {
                        fail!(position, "a channel's element must be smaller than 64 KiB")
                    }
                    _ => Ok(()),
                }
            }
            Delayed::Defined(ty) | Delayed::Spelled(ty) => self.check_size(ty, position),
            Delayed::OfValue(ty)
                if types
                    .interface(ty)
                    .is_some_and(|it| it.is_comparable || it.terms.is_some()) =>
            {
                fail!(
                    position,
                    "cannot use type {} outside a type constraint",
                    self.show(ty)
                )
            }
            Delayed::Embedded(ty) => {
                let base = if types.has_name(ty) {
                    ty
                } else {
                    types.pointee(ty).unwrap_or(ty)
                };
                let is_pointer =
                    types.pointee(base).is_some() || types.underlying(base) == Ty::UNSAFE_POINTER;
                if is_pointer
                    || types.is_parameter(base)
                    || (base != ty && types.is_interface(base))
                {
                    fail!(
                        position,
                        "an embedded field cannot have the type {}",
                        self.show(ty)
                    );
                }
                Ok(())
            }
            Delayed::Arguments(parameters, arguments) => {
                for (&parameter, &ty) in parameters.iter().zip(&arguments) {
                    let constraint = types.substitute(
                        types.constraint(parameter).unwrap_or(Ty::ANY),
                        &parameters,
                        &arguments,
                    );
                    if !self.satisfies(ty, constraint) {
                        fail!(
                            position,
                            "{} does not satisfy {}",
                            self.show(ty),
                            self.show(constraint)
                        );
                    }
                }
                Ok(())
            }
            Delayed::OfValue(_) => Ok(()),
        }
    }

    fn check_size(&self, ty: Ty, position: Position) -> Result<()> {
        match self.types.try_layout(ty) {
            Some(layout) if layout.size < MAX_SIZE => Ok(()),
            Some(_) => fail!(position, "this type is larger than the address space"),
            // It holds a type that has an error of its own.
            None if !self.errors.is_empty() || self.types.holds_itself(ty) => Err(Error::REPORTED),
            None => fail!(
                position,
                "structs and arrays that nest deeper than {MAX_NESTING} levels are not supported"
            ),
        }
    }
}
