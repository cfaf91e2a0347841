//! Basic and composite literals.

use gosyn::ast;
use gosyn::token::LitKind;
use rustc_hash::FxHashSet;

use super::{Checker, expression};
use crate::constant::{Constant, string_bytes, unquote};
use crate::source::{Position, Result};
use crate::tree::{Expression, Form};
use crate::types::{Field, Kind, Name, Ty};

type Parts = Vec<(u64, Expression)>;

impl<'a> Checker<'a> {
    pub(super) fn basic_literal(&self, literal: &ast::BasicLit) -> Result<Expression> {
        let (text, position) = (&literal.value, self.at(literal.pos));
        let character = || {
            Some(Constant::integer(
                unquote(text)?.first()?.map_or_else(u32::from, u32::from),
            ))
        };
        let (constant, ty) = match literal.kind {
            LitKind::String => (string_bytes(text).map(Constant::String), Ty::UNTYPED_STRING),
            LitKind::Char => (character(), Ty::UNTYPED_RUNE),
            LitKind::Imag => (Constant::number(text), Ty::UNTYPED_COMPLEX),
            LitKind::Float => (Constant::number(text), Ty::UNTYPED_FLOAT),
            _ => (Constant::number(text), Ty::UNTYPED_INT),
        };
        match constant {
            Some(constant) => Ok(expression(Form::Constant(constant), ty, position)),
            None => fail!(
                self,
                position,
                "the literal {text:.40} is malformed or too large"
            ),
        }
    }

    pub(super) fn composite_literal(
        &mut self,
        literal: &'a ast::CompositeLit,
        position: Position,
    ) -> Result<Expression> {
        if let ast::Expression::TypeArray(array) = &*literal.typ
            && let ast::Expression::Ellipsis(_) = *array.len
        {
            let element = self.type_of(&array.typ)?;
            return self.array_of_any_length(element, &literal.val, position);
        }
        let ty = self.type_of(&literal.typ)?;
        self.composite(ty, &literal.val, position)
    }

    fn composite(
        &mut self,
        ty: Ty,
        syntax: &'a ast::LiteralValue,
        position: Position,
    ) -> Result<Expression> {
        let form = match self.types().kind(ty).clone() {
            Kind::Struct(fields) => Form::Composite(self.struct_parts(&fields, syntax)?),
            Kind::Array(element, length) => {
                Form::Composite(self.array_parts(element, length, syntax)?)
            }
            Kind::Slice(element) => {
                let array = self.array_of_any_length(element, syntax, position)?;
                return Ok(self.slice_of(array, ty));
            }
            Kind::Map(key, element) => Form::MapLiteral(self.map_entries(key, element, syntax)?),
            _ => fail!(
                self,
                position,
                "invalid composite literal type {}",
                self.show(ty)
            ),
        };
        Ok(expression(form, ty, position))
    }

    /// A slice of all of a new array.
    pub(super) fn slice_of(&mut self, array: Expression, ty: Ty) -> Expression {
        self.address_of(array)
            .wrap(ty, |it| Form::Slice(it, [None, None, None]))
    }

    fn array_of_any_length(
        &mut self,
        element: Ty,
        syntax: &'a ast::LiteralValue,
        position: Position,
    ) -> Result<Expression> {
        let parts = self.array_parts(element, u64::MAX, syntax)?;
        let length = parts.iter().map(|part| part.0 + 1).max().unwrap_or(0);
        let ty = self.spell(Kind::Array(element, length), position)?;
        Ok(expression(Form::Composite(parts), ty, position))
    }

    /// An element or key, whose `T` or `&T` may be left out.
    fn element(&mut self, syntax: &'a ast::Element, ty: Ty) -> Result<Expression> {
        let literal = match syntax {
            ast::Element::Expr(syntax) => return self.value_as(syntax, ty),
            ast::Element::LitValue(literal) => literal,
        };
        let (position, target) = (self.at(literal.pos.0), self.types().pointee(ty));
        let value = self.nested(position, |this| {
            this.composite(target.unwrap_or(ty), literal, position)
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
        syntax: &'a ast::LiteralValue,
    ) -> Result<Parts> {
        let (mut parts, mut seen, mut index) = (Vec::new(), FxHashSet::default(), 0);
        for entry in &syntax.values {
            if let Some(ast::Element::Expr(key)) = &entry.key {
                let key = self.value(key)?;
                index = self.constant_index(key)?;
            }
            let value = self.element(&entry.val, element)?;
            if index >= length || !seen.insert(index) {
                fail!(
                    self,
                    value.position,
                    "index {index} is out of bounds or given twice"
                );
            }
            parts.push((index, value));
            index += 1;
        }
        Ok(parts)
    }

    fn struct_parts(&mut self, fields: &[Field], syntax: &'a ast::LiteralValue) -> Result<Parts> {
        let (mut parts, position): (Parts, _) = (Vec::new(), self.at(syntax.pos.0));
        let is_keyed = syntax
            .values
            .first()
            .is_none_or(|entry| entry.key.is_some());
        if !is_keyed && syntax.values.len() != fields.len() {
            fail!(
                self,
                position,
                "{} values for a struct of {} fields",
                syntax.values.len(),
                fields.len()
            );
        }
        let mut seen = FxHashSet::default();
        for (place, entry) in syntax.values.iter().enumerate() {
            let index = match &entry.key {
                None if !is_keyed => place,
                Some(ast::Element::Expr(ast::Expression::Ident(key))) if is_keyed => {
                    let name = Name::new(&key.name, self.package());
                    match fields.iter().position(|field| field.name == name) {
                        Some(index) if seen.insert(index) => index,
                        _ => fail!(
                            self,
                            self.at(key.pos),
                            "field {} is unknown or given twice",
                            key.name
                        ),
                    }
                }
                _ => fail!(
                    self,
                    position,
                    "a struct literal must name all of its fields or none"
                ),
            };
            parts.push((index as u64, self.element(&entry.val, fields[index].ty)?));
        }
        Ok(parts)
    }

    fn map_entries(
        &mut self,
        key: Ty,
        element: Ty,
        syntax: &'a ast::LiteralValue,
    ) -> Result<Vec<[Expression; 2]>> {
        let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
        for entry in &syntax.values {
            let Some(stated) = &entry.key else {
                fail!(self, self.at(syntax.pos.0), "missing key in map literal");
            };
            let key = self.element(stated, key)?;
            if let Some(constant) = key.constant()
                && !seen.insert(constant.clone())
            {
                fail!(
                    self,
                    key.position,
                    "duplicate key {constant} in map literal"
                );
            }
            entries.push([key, self.element(&entry.val, element)?]);
        }
        Ok(entries)
    }
}
