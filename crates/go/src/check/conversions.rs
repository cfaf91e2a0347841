//! Giving untyped values a type, assignability, and conversions.

use super::Checker;
use crate::constant::Constant;
use crate::source::Result;
use crate::tree::{Binary, Builtin, Expression, Form};
use crate::types::{Basic, Direction, Kind, Ty};

impl Checker {
    /// Gives an untyped value a type. In `1 << n`, that reaches the constant.
    pub(super) fn settle(&mut self, value: Expression, ty: Ty) -> Result<Expression> {
        let (types, from, position) = (self.types, value.ty, value.position);
        if from == Ty::GENERIC {
            return self.infer_from_target(value, Some(ty));
        }
        let form = match value.form {
            _ if !from.is_untyped() => return Ok(value),
            Form::Zero if types.has_nil(ty) => Form::Zero,
            Form::Constant(constant) => match types
                .basic(ty)
                .and_then(|basic| constant.represent(basic))
            {
                Some(constant) => Form::Constant(constant),
                // A value of a type parameter is never constant.
                None if types.is(ty, |basic| constant.represent(basic).is_some()) => {
                    Form::Convert(Expression::new(Form::Constant(constant), ty, position).into())
                }
                None => fail!(
                    position,
                    "cannot use {constant} ({} constant) as {}",
                    self.show(from),
                    self.show(ty)
                ),
            },
            Form::Binary(operator @ (Binary::ShiftLeft | Binary::ShiftRight), left, right) => {
                if !types.is(ty, Basic::is_integer) && !ty.is_untyped() {
                    fail!(position, "cannot shift a value of type {}", self.show(ty));
                }
                Form::Binary(operator, self.settle(*left, ty)?.into(), right)
            }
            Form::Binary(operator, left, right) => Form::Binary(
                operator,
                self.settle(*left, ty)?.into(),
                self.settle(*right, ty)?.into(),
            ),
            Form::Unary(operator, operand) => {
                Form::Unary(operator, self.settle(*operand, ty)?.into())
            }
            Form::Builtin(builtin @ (Builtin::Min | Builtin::Max), list) => Form::Builtin(
                builtin,
                list.into_iter()
                    .map(|it| self.settle(it, ty))
                    .collect::<Result<_>>()?,
            ),
            form if from == Ty::UNTYPED_BOOL && types.is(ty, Basic::is_bool) => form,
            _ => fail!(
                position,
                "cannot use a value of type {} as {}",
                self.show(from),
                self.show(ty)
            ),
        };
        Ok(Expression::new(form, ty, position))
    }

    pub(super) fn with_default_type(&mut self, value: Expression) -> Result<Expression> {
        match value.ty {
            Ty::NIL => fail!(value.position, "use of untyped nil"),
            Ty::GENERIC => self.infer_from_target(value, None),
            ty => self.settle(value, ty.or_default()),
        }
    }

    pub(super) fn is_assignable(&mut self, from: Ty, to: Ty) -> bool {
        let types = self.types;
        let are_both_named = types.has_name(from) && types.has_name(to);
        from == to
            || match (types.kind(from), types.kind(to)) {
                (_, Kind::Interface(_)) if self.missing_method(from, to).is_none() => true,
                _ if are_both_named => false,
                (Kind::Parameter(_), _) => types.all(from, |it| self.is_assignable(it, to)),
                (_, Kind::Parameter(_)) => types.all(to, |it| self.is_assignable(from, it)),
                (Kind::Channel(Direction::Both, one), Kind::Channel(_, other)) => one == other,
                _ => types.underlying(from) == types.underlying(to),
            }
    }

    /// A value as one of a type that it is assignable to.
    pub(super) fn assign_to(&mut self, value: Expression, ty: Ty) -> Result<Expression> {
        let value = match value.ty {
            from if from == ty => return Ok(value),
            from if from != Ty::NIL && self.types.is_interface(ty) => {
                self.with_default_type(value)?
            }
            _ => self.settle(value, ty)?,
        };
        if !self.is_assignable(value.ty, ty) {
            let reason = self
                .missing_method(value.ty, ty)
                .map(|name| format!(": it lacks the method {}", name.text));
            let (from, to) = (self.show(value.ty), self.show(ty));
            fail!(
                value.position,
                "cannot use a value of type {from} as {to}{}",
                reason.unwrap_or_default()
            );
        }
        Ok(if value.ty == ty {
            value
        } else {
            value.wrap(ty, Form::Convert)
        })
    }

    /// The first value of a variable whose type may be stated.
    pub(super) fn initial_value(
        &mut self,
        value: Expression,
        stated: Option<Ty>,
    ) -> Result<Expression> {
        match stated {
            Some(ty) => self.assign_to(value, ty),
            None => self.with_default_type(value),
        }
    }

    /// `T(value)`
    pub(super) fn convert(&mut self, value: Expression, ty: Ty) -> Result<Expression> {
        let (types, position) = (self.types, value.position);
        if let Some(constant) = value.constant()
            && let Some(basic) = types.basic(ty).filter(|&it| it != Basic::UnsafePointer)
        {
            let converted = match basic.is_string() && types.is(value.ty, Basic::is_integer) {
                true => {
                    let code = constant
                        .as_i128()
                        .and_then(|it| char::from_u32(it.try_into().ok()?));
                    Some(Constant::text(
                        code.unwrap_or(char::REPLACEMENT_CHARACTER).to_string(),
                    ))
                }
                false => constant.represent(basic),
            };
            return match converted {
                Some(constant) => Ok(Expression::new(Form::Constant(constant), ty, position)),
                None => fail!(position, "cannot convert {constant} to {}", self.show(ty)),
            };
        }
        let value = match value.ty == Ty::NIL || types.is(ty, |it| it.is_numeric() || it.is_bool())
        {
            true => self.settle(value, ty)?,
            false => self.with_default_type(value)?,
        };
        let from = value.ty;
        if !self.is_assignable(from, ty)
            && !types.all(from, |from| {
                types.all(ty, |to| self.is_convertible(from, to))
            })
        {
            fail!(
                position,
                "cannot convert a value of type {} to {}",
                self.show(from),
                self.show(ty)
            );
        }
        Ok(value.wrap(ty, Form::Convert))
    }

    fn is_convertible(&mut self, from: Ty, to: Ty) -> bool {
        let types = self.types;
        let is_alike = |from, to| {
            self.without_tags(types.underlying(from)) == self.without_tags(types.underlying(to))
        };
        let is_allowed = match (types.kind(from), types.kind(to)) {
            (&Kind::Pointer(one), &Kind::Pointer(other)) => {
                !types.has_name(from) && !types.has_name(to) && is_alike(one, other)
            }
            (Kind::Pointer(_) | Kind::Basic(Basic::Uintptr), Kind::Basic(Basic::UnsafePointer))
            | (Kind::Basic(Basic::UnsafePointer), Kind::Pointer(_) | Kind::Basic(Basic::Uintptr)) => {
                true
            }
            (&Kind::Slice(element), Kind::Basic(Basic::String))
            | (Kind::Basic(Basic::String), &Kind::Slice(element)) => {
                matches!(types.basic(element), Some(Basic::Uint8 | Basic::Int32))
            }
            (&Kind::Slice(element), _) => types.array_behind(to).is_some_and(|it| it.0 == element),
            (Kind::Basic(from), Kind::Basic(to)) => {
                (from.is_numeric() && to.is_numeric() && from.is_complex() == to.is_complex())
                    || (from.is_integer() && to.is_string())
            }
            _ => false,
        };
        is_allowed || is_alike(from, to) || self.is_assignable(from, to)
    }

    fn without_tags(&self, ty: Ty) -> Ty {
        if self.types.has_name(ty) {
            return ty;
        }
        let mut kind = self
            .types
            .own_kind(ty)
            .map_parts(|it| self.without_tags(it));
        if let Kind::Struct(fields) = &mut kind {
            fields.iter_mut().for_each(|it| it.tag.clear());
        }
        self.types.intern(kind)
    }
}
