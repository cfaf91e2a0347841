//! The built-in functions.

use super::Checker;
use super::expressions::Operand;
use crate::constant::Constant;
use crate::source::{Position, Result};
use crate::syntax;
use crate::tree::{Builtin, Expression, Form, Statement};
use crate::types::{Basic, Direction, Kind, Ty};

impl Checker {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        syntax: &'static syntax::Call,
        position: Position,
        before: &mut Vec<Statement>,
    ) -> Result<Expression> {
        use Builtin::*;
        match (builtin, &syntax.arguments[..]) {
            (_, list) if syntax.has_dots && (builtin != Append || list.len() != 2) => {
                fail!(position, "invalid use of ... with a built-in function")
            }
            (Make, [ty, sizes @ ..]) => return self.make(ty, sizes, position),
            (New, [only]) => return self.new_variable(only, position),
            (Recover, []) => return self.recover(position),
            (Alignof | Offsetof | Sizeof, [only]) => return self.measure(builtin, only, position),
            (Min | Max | Clear, _) => {
                self.require_version(21, "this built-in function", position)?
            }
            _ => {}
        }
        let mut arguments = self.arguments(&syntax.arguments, before)?;
        let builtin = if syntax.has_dots { AppendAll } else { builtin };
        match (builtin, arguments.len()) {
            (Len | Cap, 1) => return self.length(builtin, arguments.remove(0), position),
            (Real | Imag, 1) => return self.part(builtin, arguments.remove(0), position),
            (Complex, 2) => {
                return self.complex(arguments.remove(0), arguments.remove(0), position);
            }
            (Min | Max, 1..) => return self.extreme(builtin, arguments, position),
            (Add | Slice | SliceData | String | StringData, _) => {
                return self.unsafe_call(builtin, arguments, position);
            }
            _ => {}
        }
        let Some((types, ty)) = self.builtin_signature(builtin, &arguments) else {
            fail!(position, "wrong arguments for this built-in function");
        };
        let converted = arguments
            .into_iter()
            .zip(types)
            .map(|(value, ty)| match ty {
                ty if ty.is_untyped() => self.with_default_type(value),
                ty => self.assign_to(value, ty),
            });
        Ok(Expression::new(
            Form::Builtin(builtin, converted.collect::<Result<_>>()?),
            ty,
            position,
        ))
    }

    /// The types that the arguments are assigned to, and that of the result.
    fn builtin_signature(
        &self,
        builtin: Builtin,
        arguments: &[Expression],
    ) -> Option<(Vec<Ty>, Ty)> {
        use Builtin::*;
        let types = self.types;
        let given = Vec::from_iter(arguments.iter().map(|it| it.ty));
        let all = |ty, test: fn(&Kind) -> bool| types.all(ty, |it| test(types.kind(it)));
        Some(
            match (
                builtin,
                &given[..],
                given.first().map(|&it| types.core_kind(it)),
            ) {
                (Append, &[slice, ref rest @ ..], Some(&Kind::Slice(element))) => {
                    ([vec![slice], vec![element; rest.len()]].concat(), slice)
                }
                (AppendAll | Copy, &[slice, source], Some(&Kind::Slice(element))) => {
                    let is_fit = (element == Ty::UINT8 && self.is_text(source))
                        || *types.core_kind(source) == Kind::Slice(element);
                    match builtin {
                        Copy if is_fit => (given, Ty::INT),
                        Copy => return None,
                        _ => (
                            vec![slice, if is_fit { source } else { types.slice(element) }],
                            slice,
                        ),
                    }
                }
                (Delete, &[map, _], _) => {
                    let mut shared = None;
                    let is_map = types.all(map, |it| matches!(*types.kind(it), Kind::Map(key, _) if *shared.get_or_insert(key) == key));
                    (vec![map, shared.filter(|_| is_map)?], Ty::VOID)
                }
                (Clear, &[only], _)
                    if all(only, |it| matches!(it, Kind::Map(..) | Kind::Slice(_))) =>
                {
                    (given, Ty::VOID)
                }
                (Close, &[only], _)
                    if all(only, |it| {
                        matches!(it, Kind::Channel(Direction::Both | Direction::Sending, _))
                    }) =>
                {
                    (given, Ty::VOID)
                }
                (Panic, [_], _) => (vec![Ty::ANY], Ty::VOID),
                (Print | Println, list, _)
                    if !list
                        .iter()
                        .any(|&it| matches!(types.kind(it), Kind::Struct(_) | Kind::Array(..))) =>
                {
                    (given, Ty::VOID)
                }
                _ => return None,
            },
        )
    }

    fn new_variable(
        &mut self,
        syntax: &'static syntax::Expression,
        position: Position,
    ) -> Result<Expression> {
        let value = match self.operand(syntax)? {
            Operand::Type(ty) => {
                self.delay(position, super::delayed::Delayed::OfValue(ty));
                Expression::new(Form::Zero, ty, position)
            }
            operand => {
                let value = self.as_one_value(operand, position)?;
                self.require_version(26, "new of a value", position)?;
                let value = self.with_default_type(value)?;
                let ty = value.ty;
                if value.is_place() {
                    value.wrap(ty, Form::Convert)
                } else {
                    value
                }
            }
        };
        Ok(self.address_of(value))
    }

    fn make(
        &mut self,
        ty: &'static syntax::Expression,
        sizes: &'static [syntax::Expression],
        position: Position,
    ) -> Result<Expression> {
        let ty = self.type_of(ty)?;
        if !matches!(
            (self.types.core_kind(ty), sizes.len()),
            (Kind::Slice(_), 1 | 2) | (Kind::Map(..) | Kind::Channel(..), 0 | 1)
        ) {
            fail!(position, "wrong arguments for making a {}", self.show(ty));
        }
        let size = |syntax| {
            let value = self.value(syntax)?;
            self.as_index(value, None)
        };
        let sizes: Vec<_> = sizes.iter().map(size).collect::<Result<_>>()?;
        if !sizes.iter().filter_map(Expression::as_i128).is_sorted() {
            fail!(position, "the length is larger than the capacity");
        }
        Ok(Expression::new(
            Form::Builtin(Builtin::Make, sizes),
            ty,
            position,
        ))
    }

    fn length(
        &mut self,
        builtin: Builtin,
        value: Expression,
        position: Position,
    ) -> Result<Expression> {
        let (types, value) = (self.types, self.with_default_type(value)?);
        let has_one = |ty| match types.kind(ty) {
            Kind::Slice(_) | Kind::Channel(..) => true,
            Kind::Map(..) | Kind::Basic(Basic::String) => builtin == Builtin::Len,
            _ => types.array_behind(ty).is_some(),
        };
        if !types.all(value.ty, has_one) {
            fail!(
                value.position,
                "invalid argument of type {}",
                self.show(value.ty)
            );
        }
        Ok(
            match self.fixed_length(&value).filter(|_| !value.has_call()) {
                Some(length) => Expression::integer(length, Ty::INT, position),
                None => Expression::new(Form::Builtin(builtin, vec![value]), Ty::INT, position),
            },
        )
    }

    fn extreme(
        &mut self,
        builtin: Builtin,
        arguments: Vec<Expression>,
        position: Position,
    ) -> Result<Expression> {
        let mut given = arguments.iter().map(|it| it.ty);
        let ty = given
            .clone()
            .find(|it| !it.is_untyped())
            .or(given.by_ref().max())
            .unwrap_or_default();
        if !self.types.is(ty, Basic::is_ordered) {
            fail!(
                position,
                "values of type {} cannot be ordered",
                self.show(ty)
            );
        }
        let arguments: Vec<_> = arguments
            .into_iter()
            .map(|it| self.settle(it, ty))
            .collect::<Result<_>>()?;
        if let Some(other) = arguments.iter().find(|it| it.ty != ty) {
            fail!(
                other.position,
                "mismatched types {} and {}",
                self.show(ty),
                self.show(other.ty)
            );
        }
        let constants: Option<Vec<_>> = arguments.iter().map(Expression::constant).collect();
        let chosen = constants.and_then(|all| match builtin {
            Builtin::Min => all.into_iter().min_by(|a, b| a.compare(b)).cloned(),
            _ => all.into_iter().max_by(|a, b| a.compare(b)).cloned(),
        });
        Ok(Expression::new(
            chosen.map_or(Form::Builtin(builtin, arguments), Form::Constant),
            ty,
            position,
        ))
    }

    fn part(
        &mut self,
        builtin: Builtin,
        value: Expression,
        position: Position,
    ) -> Result<Expression> {
        let ty = match self.types.basic(value.ty) {
            Some(Basic::Complex64) => Ty::FLOAT32,
            Some(Basic::Complex128) => Ty::FLOAT64,
            Some(basic)
                if basic.is_untyped() && basic.is_numeric() && value.constant().is_some() =>
            {
                Ty::UNTYPED_FLOAT
            }
            _ => fail!(
                value.position,
                "a value of type {} is not complex",
                self.show(value.ty)
            ),
        };
        let form = match value.constant().and_then(Constant::parts) {
            Some([real, _]) if builtin == Builtin::Real => Form::Constant(Constant::real(real)),
            Some([_, imaginary]) => Form::Constant(Constant::real(imaginary)),
            None => Form::Builtin(builtin, vec![value]),
        };
        Ok(Expression::new(form, ty, position))
    }

    fn complex(
        &mut self,
        real: Expression,
        imaginary: Expression,
        position: Position,
    ) -> Result<Expression> {
        let (real, imaginary) = self.unify(real, imaginary)?;
        let (real, imaginary) = (
            self.settle(real, Ty::UNTYPED_FLOAT)?,
            self.settle(imaginary, Ty::UNTYPED_FLOAT)?,
        );
        let constants = real
            .constant()
            .and_then(Constant::parts)
            .zip(imaginary.constant().and_then(Constant::parts));
        let ty = match self.types.basic(real.ty) {
            Some(Basic::Float32) => Ty::COMPLEX64,
            Some(Basic::Float64) => Ty::COMPLEX128,
            Some(Basic::UntypedFloat) if constants.is_some() => Ty::UNTYPED_COMPLEX,
            _ => fail!(
                position,
                "the parts of a complex number must be floating-point numbers"
            ),
        };
        let form = match constants {
            Some(([real, _], [imaginary, _])) => Form::Constant(Constant::complex(real, imaginary)),
            None => Form::Builtin(Builtin::Complex, vec![real, imaginary]),
        };
        Ok(Expression::new(form, ty, position))
    }
}
