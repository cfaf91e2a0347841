//! The built-in functions.

use gosyn::ast;

use super::{Checker, expression, integer};
use crate::constant::Constant;
use crate::source::{Position, Result};
use crate::tree::{Builtin, Expression, Form, Statement};
use crate::types::{Basic, Kind, Ty};

impl<'a> Checker<'a> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        syntax: &'a ast::Call,
        position: Position,
        before: &mut Vec<Statement>,
    ) -> Result<Expression> {
        if syntax.dots.is_some() && builtin != Builtin::Append {
            fail!(
                self,
                position,
                "invalid use of ... with a built-in function"
            );
        }
        if let (Builtin::Make | Builtin::New, [ty, sizes @ ..]) = (builtin, &syntax.args[..]) {
            let ty = self.type_of(ty)?;
            return self.allocation(builtin, ty, sizes, position);
        }
        let mut arguments = self.arguments(&syntax.args, before)?;
        let kind = arguments.first().map(|it| self.types().kind(it.ty).clone());
        let (types, ty) = match (builtin, &arguments[..], kind) {
            (Builtin::Close, ..) => fail!(self, position, "channels are not supported"),
            (Builtin::Len | Builtin::Cap, [_], _) => {
                return self.length(builtin, arguments.remove(0), position);
            }
            (Builtin::Real | Builtin::Imag, [_], _) => {
                return self.part(builtin, arguments.remove(0), position);
            }
            (Builtin::Complex, [_, _], _) => {
                return self.complex(arguments.remove(0), arguments.remove(0), position);
            }
            (Builtin::Append, [slice, ..], Some(Kind::Slice(element))) if syntax.dots.is_none() => {
                (
                    [vec![slice.ty], vec![element; arguments.len() - 1]].concat(),
                    slice.ty,
                )
            }
            (Builtin::Append | Builtin::Copy, [slice, source], Some(Kind::Slice(element))) => {
                let source = match self.types().kind(source.ty) {
                    Kind::Basic(basic) if basic.is_string() && element == Ty::UINT8 => {
                        source.ty.or_default()
                    }
                    Kind::Slice(other) if *other == element => source.ty,
                    _ => slice.ty,
                };
                (
                    vec![slice.ty, source],
                    if builtin == Builtin::Copy {
                        Ty::INT
                    } else {
                        slice.ty
                    },
                )
            }
            (Builtin::Delete, [map, _], Some(Kind::Map(key, _))) => (vec![map.ty, key], Ty::VOID),
            (Builtin::Panic, [_], _) => (vec![Ty::ANY], Ty::VOID),
            (Builtin::Recover, [], _) => {
                let function = self.current_function();
                if let Some(function) = self.program.functions.get_mut(function) {
                    function.recovers = true;
                }
                (Vec::new(), Ty::ANY)
            }
            (Builtin::Print | Builtin::Println, ..) => {
                let is_aggregate =
                    |ty| matches!(self.types().kind(ty), Kind::Struct(_) | Kind::Array(..));
                if let Some(value) = arguments.iter().find(|it| is_aggregate(it.ty)) {
                    fail!(
                        self,
                        value.position,
                        "cannot print a value of type {}",
                        self.show(value.ty)
                    );
                }
                (
                    arguments.iter().map(|it| it.ty.or_default()).collect(),
                    Ty::VOID,
                )
            }
            _ => fail!(self, position, "wrong arguments for this built-in function"),
        };
        let converted = arguments
            .into_iter()
            .zip(types)
            .map(|(value, ty)| self.assign_to(value, ty));
        let arguments = converted.collect::<Result<_>>()?;
        let builtin = if syntax.dots.is_some() {
            Builtin::AppendAll
        } else {
            builtin
        };
        Ok(expression(Form::Builtin(builtin, arguments), ty, position))
    }

    fn allocation(
        &mut self,
        builtin: Builtin,
        ty: Ty,
        sizes: &'a [ast::Expression],
        position: Position,
    ) -> Result<Expression> {
        match (builtin, self.types().kind(ty), sizes.len()) {
            (Builtin::New, _, 0) => {
                return Ok(self.address_of(expression(Form::Zero, ty, position)));
            }
            (Builtin::Make, Kind::Slice(_), 1 | 2) | (Builtin::Make, Kind::Map(..), 0 | 1) => {}
            _ => fail!(
                self,
                position,
                "wrong arguments for making a {}",
                self.show(ty)
            ),
        }
        let size = |syntax| {
            let value = self.value(syntax)?;
            self.as_index(value, None)
        };
        let sizes = sizes.iter().map(size).collect::<Result<_>>()?;
        Ok(expression(Form::Builtin(builtin, sizes), ty, position))
    }

    fn length(
        &mut self,
        builtin: Builtin,
        value: Expression,
        position: Position,
    ) -> Result<Expression> {
        let value = self.with_default_type(value)?;
        let value = self.through_array_pointer(value);
        match self.types().kind(value.ty) {
            Kind::Array(..) | Kind::Slice(_) => {}
            Kind::Map(..) | Kind::Basic(Basic::String) if builtin == Builtin::Len => {}
            _ => fail!(
                self,
                value.position,
                "invalid argument of type {}",
                self.show(value.ty)
            ),
        }
        Ok(match self.fixed_length(&value) {
            Some(length) => self.after_calls_in(value, integer(length, position)),
            None => expression(Form::Builtin(builtin, vec![value]), Ty::INT, position),
        })
    }

    /// An array's length, for which the array is computed only if that makes a call.
    pub(super) fn after_calls_in(&self, array: Expression, length: Expression) -> Expression {
        let effect = match array.form {
            _ if !array.has_call() => return length,
            Form::Dereference(pointer) => *pointer,
            _ => array,
        };
        length.wrap(Ty::INT, |it| {
            Form::Sequence(Statement::Evaluate(effect).into(), it)
        })
    }

    fn part(
        &mut self,
        builtin: Builtin,
        value: Expression,
        position: Position,
    ) -> Result<Expression> {
        let ty = match self.types().basic(value.ty) {
            Some(Basic::Complex64) => Ty::FLOAT32,
            Some(Basic::Complex128) => Ty::FLOAT64,
            Some(basic)
                if basic.is_untyped() && basic.is_numeric() && value.constant().is_some() =>
            {
                Ty::UNTYPED_FLOAT
            }
            _ => fail!(
                self,
                value.position,
                "a value of type {} is not complex",
                self.show(value.ty)
            ),
        };
        let form = match value.constant().and_then(Constant::parts) {
            Some([real, imaginary]) => {
                Form::Constant(Constant::real(if builtin == Builtin::Real {
                    real
                } else {
                    imaginary
                }))
            }
            None => Form::Builtin(builtin, vec![value]),
        };
        Ok(expression(form, ty, position))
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
        let ty = match self.types().basic(real.ty) {
            Some(Basic::Float32) => Ty::COMPLEX64,
            Some(Basic::Float64) => Ty::COMPLEX128,
            Some(Basic::UntypedFloat) if constants.is_some() => Ty::UNTYPED_COMPLEX,
            _ => fail!(
                self,
                position,
                "the parts of a complex number must be floating-point numbers"
            ),
        };
        let form = match constants {
            Some(([real, _], [imaginary, _])) => Form::Constant(Constant::complex(real, imaginary)),
            None => Form::Builtin(Builtin::Complex, vec![real, imaginary]),
        };
        Ok(expression(form, ty, position))
    }
}
