//! Giving untyped values a type, assignability, and conversions.

use super::{Checker, expression};
use crate::constant::Constant;
use crate::source::Result;
use crate::tree::{Binary, Expression, Form};
use crate::types::{Basic, Field, Kind, Ty};

impl Checker<'_> {
    /// Gives an untyped value a type. In `1 << n`, that reaches the constant.
    pub(super) fn settle(&mut self, value: Expression, ty: Ty) -> Result<Expression> {
        let (from, position) = (value.ty, value.position);
        let basic = self.types().basic(ty);
        let is = |test: fn(Basic) -> bool| basic.is_some_and(test);
        let form = match value.form {
            form if !from.is_untyped() => return Ok(expression(form, from, position)),
            Form::Zero if self.types().has_nil(ty) => Form::Zero,
            Form::Constant(constant) => match basic.and_then(|basic| constant.represent(basic)) {
                Some(constant) => Form::Constant(constant),
                None => fail!(
                    self,
                    position,
                    "cannot use {constant} ({} constant) as {}",
                    self.show(from),
                    self.show(ty)
                ),
            },
            Form::Binary(operator @ (Binary::ShiftLeft | Binary::ShiftRight), left, right)
                if is(Basic::is_integer) || ty.is_untyped() =>
            {
                Form::Binary(operator, self.settle(*left, ty)?.into(), right)
            }
            Form::Binary(Binary::ShiftLeft | Binary::ShiftRight, ..) => fail!(
                self,
                position,
                "cannot shift a value of type {}",
                self.show(ty)
            ),
            Form::Binary(operator, left, right) => Form::Binary(
                operator,
                self.settle(*left, ty)?.into(),
                self.settle(*right, ty)?.into(),
            ),
            Form::Unary(operator, operand) => {
                Form::Unary(operator, self.settle(*operand, ty)?.into())
            }
            form if from == Ty::UNTYPED_BOOL && is(Basic::is_bool) => form,
            _ => fail!(
                self,
                position,
                "cannot use a value of type {} as {}",
                self.show(from),
                self.show(ty)
            ),
        };
        Ok(expression(form, ty, position))
    }

    pub(super) fn with_default_type(&mut self, value: Expression) -> Result<Expression> {
        if value.ty == Ty::NIL {
            fail!(self, value.position, "use of untyped nil");
        }
        let ty = value.ty.or_default();
        self.settle(value, ty)
    }

    pub(super) fn is_assignable(&self, from: Ty, to: Ty) -> bool {
        let types = self.types();
        from == to
            || (types.underlying(from) == types.underlying(to)
                && !(types.has_name(from) && types.has_name(to)))
            || (types.is_interface(to) && self.missing_method(from, to).is_none())
    }

    /// A value as one of a type that it is assignable to.
    pub(super) fn assign_to(&mut self, value: Expression, ty: Ty) -> Result<Expression> {
        let value = match self.types().is_interface(ty) && value.ty != Ty::NIL {
            true => self.with_default_type(value)?,
            false => self.settle(value, ty)?,
        };
        if value.ty == ty {
            return Ok(value);
        }
        if !self.is_assignable(value.ty, ty) {
            let reason = self
                .missing_method(value.ty, ty)
                .map(|name| format!(": it lacks the method {name}"));
            let (from, to) = (self.show(value.ty), self.show(ty));
            fail!(
                self,
                value.position,
                "cannot use a value of type {from} as {to}{}",
                reason.unwrap_or_default()
            );
        }
        Ok(value.wrap(ty, Form::Convert))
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
        let (position, basic) = (value.position, self.types().basic(ty));
        if let (Some(constant), Some(basic)) = (value.constant(), basic) {
            let converted = match basic.is_string() && self.types().is(value.ty, Basic::is_integer)
            {
                true => {
                    let code = constant
                        .as_i128()
                        .and_then(|it| char::from_u32(it.try_into().ok()?));
                    Some(Constant::String(
                        code.unwrap_or('\u{fffd}').to_string().as_bytes().into(),
                    ))
                }
                false => constant.represent(basic),
            };
            return match converted {
                Some(constant) => Ok(expression(Form::Constant(constant), ty, position)),
                None => fail!(
                    self,
                    position,
                    "cannot convert {constant} to {}",
                    self.show(ty)
                ),
            };
        }
        let value = match value.ty == Ty::NIL || basic.is_some_and(|it| !it.is_string()) {
            true => self.settle(value, ty)?,
            false => self.with_default_type(value)?,
        };
        if !self.is_convertible(value.ty, ty) {
            fail!(
                self,
                position,
                "cannot convert a value of type {} to {}",
                self.show(value.ty),
                self.show(ty)
            );
        }
        Ok(value.wrap(ty, Form::Convert))
    }

    fn is_convertible(&self, from: Ty, to: Ty) -> bool {
        let types = self.types();
        let is_text =
            |element: &Ty| matches!(types.basic(*element), Some(Basic::Uint8 | Basic::Int32));
        let is_alike = |from, to| self.are_alike(types.underlying(from), types.underlying(to));
        self.is_assignable(from, to)
            || is_alike(from, to)
            || match (types.kind(from), types.kind(to)) {
                (Kind::Pointer(from), Kind::Pointer(to)) => is_alike(*from, *to),
                (Kind::Pointer(_), Kind::Basic(Basic::RawPointer))
                | (Kind::Basic(Basic::RawPointer), Kind::Pointer(_)) => true,
                (Kind::Slice(element), Kind::Basic(Basic::String))
                | (Kind::Basic(Basic::String), Kind::Slice(element)) => is_text(element),
                (Kind::Slice(element), Kind::Pointer(array)) => {
                    matches!(types.kind(*array), Kind::Array(other, _) if other == element)
                }
                (Kind::Basic(from), Kind::Basic(to)) => {
                    (from.is_numeric() && to.is_numeric() && from.is_complex() == to.is_complex())
                        || (from.is_integer() && to.is_string())
                }
                _ => false,
            }
    }

    /// Whether types are identical but for the tags of fields.
    fn are_alike(&self, left: Ty, right: Ty) -> bool {
        let same_field = |(a, b): (&Field, &Field)| {
            a.name == b.name && a.is_embedded == b.is_embedded && self.are_alike(a.ty, b.ty)
        };
        let same_list = |a: &[Ty], b: &[Ty]| {
            a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.are_alike(a, b))
        };
        left == right
            || match (self.types().own_kind(left), self.types().own_kind(right)) {
                (Kind::Struct(a), Kind::Struct(b)) => {
                    a.len() == b.len() && a.iter().zip(b.iter()).all(same_field)
                }
                (Kind::Pointer(a), Kind::Pointer(b)) | (Kind::Slice(a), Kind::Slice(b)) => {
                    self.are_alike(*a, *b)
                }
                (Kind::Array(a, length), Kind::Array(b, other)) => {
                    length == other && self.are_alike(*a, *b)
                }
                (Kind::Map(key, a), Kind::Map(other, b)) => same_list(&[*key, *a], &[*other, *b]),
                (Kind::Function(a), Kind::Function(b)) => {
                    a.is_variadic == b.is_variadic
                        && same_list(&a.parameters, &b.parameters)
                        && same_list(&a.results, &b.results)
                }
                _ => false,
            }
    }
}
