//! Basic and composite literals.

use rustc_hash::FxHashSet;

use super::Checker;
use crate::constant::{Constant, string_bytes, unquote};
use crate::source::{Position, Result};
use crate::syntax::{self, Element, Token};
use crate::tree::{Expression, Form};
use crate::types::{Field, Kind, Ty};

type Parts = Vec<(u64, Expression)>;

impl Checker {
    pub(super) fn basic_literal(
        &self,
        token: Token,
        text: &str,
        position: Position,
    ) -> Result<Expression> {
        let character = || match unquote(text)?[..] {
            [only] => Some(Constant::Integer(
                only.map_or_else(u32::from, u32::from).into(),
            )),
            _ => None,
        };
        let (constant, ty) = match token {
            Token::String => (string_bytes(text).map(Constant::text), Ty::UNTYPED_STRING),
            Token::Rune => (character(), Ty::UNTYPED_RUNE),
            Token::Imaginary => (Constant::number(text), Ty::UNTYPED_COMPLEX),
            Token::Float => (Constant::number(text), Ty::UNTYPED_FLOAT),
            _ => (
                Constant::number(text).filter(|it| !it.is_too_large(true)),
                Ty::UNTYPED_INT,
            ),
        };
        match constant {
            Some(constant) => Ok(Expression::new(Form::Constant(constant), ty, position)),
            None => fail!(position, "the literal {text:.40} is malformed or too large"),
        }
    }

    pub(super) fn composite_literal(
        &mut self,
        ty: Option<&'static syntax::Expression>,
        elements: &'static [Element],
        position: Position,
    ) -> Result<Expression> {
        match ty {
            None => fail!(position, "this composite literal needs a type"),
            Some(syntax::Expression {
                form: syntax::Form::ArrayType(None, element),
                ..
            }) => {
                let element = self.type_of(element)?;
                self.array_of_any_length(element, elements, position)
            }
            Some(ty) => {
                let ty = self.type_of(ty)?;
                self.composite(ty, elements, position)
            }
        }
    }

    fn composite(
        &mut self,
        ty: Ty,
        elements: &'static [Element],
        position: Position,
    ) -> Result<Expression> {
        let form = match *self.types.core_kind(ty) {
            Kind::Struct(ref fields) => {
                Form::Composite(self.struct_parts(ty, fields, elements, position)?)
            }
            Kind::Array(element, length) => {
                Form::Composite(self.array_parts(element, length, elements)?)
            }
            Kind::Slice(element) => {
                let array = self.array_of_any_length(element, elements, position)?;
                return Ok(self.slice_of(array, ty));
            }
            Kind::Map(key, element) => Form::MapLiteral(self.map_entries(key, element, elements)?),
            _ => fail!(position, "invalid composite literal type {}", self.show(ty)),
        };
        Ok(Expression::new(form, ty, position))
    }

    /// A slice of all of an array.
    pub(super) fn slice_of(&self, array: Expression, ty: Ty) -> Expression {
        self.address_of(array)
            .wrap(ty, |it| Form::Slice(it, [None, None, None]))
    }

    fn array_of_any_length(
        &mut self,
        element: Ty,
        elements: &'static [Element],
        position: Position,
    ) -> Result<Expression> {
        let parts = self.array_parts(element, u64::MAX, elements)?;
        let length = parts.iter().map(|part| part.0 + 1).max().unwrap_or(0);
        Ok(Expression::new(
            Form::Composite(parts),
            self.spell(Kind::Array(element, length), position)?,
            position,
        ))
    }

    /// An element or key, whose `T` or `&T` may be left out.
    fn element(&mut self, syntax: &'static syntax::Expression, ty: Ty) -> Result<Expression> {
        let syntax::Form::Composite(None, elements) = &syntax.form else {
            return self.value_as(syntax, ty);
        };
        let target = self.types.pointee(self.types.core(ty));
        let value = self.nested(syntax.position, |this| {
            this.composite(target.unwrap_or(ty), elements, syntax.position)
        })?;
        Ok(if target.is_some() {
            value.wrap(ty, Form::Address)
        } else {
            value
        })
    }

    fn array_parts(
        &mut self,
        element: Ty,
        length: u64,
        elements: &'static [Element],
    ) -> Result<Parts> {
        let (mut parts, mut seen, mut index) =
            (Vec::with_capacity(elements.len()), FxHashSet::default(), 0);
        let can_repeat = elements.iter().any(|it| it.key.is_some());
        for entry in elements {
            if let Some(key) = &entry.key {
                let key = self.value(key)?;
                index = self.constant_index(key)?;
            }
            if index >= length || (can_repeat && !seen.insert(index)) {
                fail!(
                    entry.key.as_ref().unwrap_or(&entry.value).position,
                    "index {index} is out of bounds or given twice"
                );
            }
            parts.push((index, self.element(&entry.value, element)?));
            index += 1;
        }
        Ok(parts)
    }

    fn struct_parts(
        &mut self,
        ty: Ty,
        fields: &[Field],
        elements: &'static [Element],
        position: Position,
    ) -> Result<Parts> {
        let (mut parts, mut is_given) = (Parts::new(), vec![false; fields.len()]);
        let is_keyed = elements.first().is_none_or(|entry| entry.key.is_some());
        for (place, entry) in elements.iter().enumerate() {
            let index = match (&entry.key, fields.get(place)) {
                (None, Some(field))
                    if !is_keyed && field.name == self.member_name(ty, field.name.text) =>
                {
                    place
                }
                (None, Some(field)) if !is_keyed => fail!(
                    entry.value.position,
                    "implicit assignment to unexported field {}",
                    field.name.text
                ),
                (None, None) if !is_keyed => fail!(
                    entry.value.position,
                    "too many values for {}",
                    self.show(ty)
                ),
                (Some(key), _) if is_keyed && let Some(key) = key.as_name() => {
                    let name = self.member_name(ty, key.text);
                    match fields
                        .iter()
                        .position(|field| field.name == name && name.text != "_")
                    {
                        Some(index) if !std::mem::replace(&mut is_given[index], true) => index,
                        _ => fail!(key.position, "field {} is unknown or given twice", key.text),
                    }
                }
                _ => fail!(
                    entry.value.position,
                    "a struct literal must name all of its fields or none"
                ),
            };
            parts.push((index as u64, self.value_as(&entry.value, fields[index].ty)?));
        }
        if !is_keyed && parts.len() < fields.len() {
            fail!(position, "too few values for {}", self.show(ty));
        }
        Ok(parts)
    }

    fn map_entries(
        &mut self,
        key: Ty,
        element: Ty,
        elements: &'static [Element],
    ) -> Result<Vec<[Expression; 2]>> {
        let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
        for entry in elements {
            let Some(stated) = &entry.key else {
                fail!(entry.value.position, "missing key in map literal");
            };
            let key = self.element(stated, key)?;
            let stated = match &key.form {
                Form::Convert(inner) if self.types.is_interface(key.ty) => inner,
                _ => &key,
            };
            if let Some(constant) = stated.constant()
                && !seen.insert((constant.clone(), stated.ty))
            {
                fail!(key.position, "duplicate key {constant} in map literal");
            }
            entries.push([key, self.element(&entry.value, element)?]);
        }
        Ok(entries)
    }
}
