//! The types that syntax spells.

use std::mem;

use rustc_hash::FxHashSet;

use super::Checker;
use super::delayed::Delayed;
use super::expressions::Operand;
use crate::constant::string_bytes;
use crate::source::{Position, Result};
use crate::syntax::{self, Form, Identifier, entries};
use crate::types::{Field, Kind, Signature, Ty};

/// How many types the name of one may spell out. Aliases can double that with each line.
const MAX_PARTS: u32 = 1 << 16;

impl Checker {
    /// The type of a value.
    pub(super) fn type_of(&mut self, syntax: &'static syntax::Expression) -> Result<Ty> {
        let ty = self.type_or_constraint(syntax)?;
        if matches!(
            self.types.own_kind(ty),
            Kind::Named(..) | Kind::Interface(_)
        ) {
            self.delay(syntax.position, Delayed::OfValue(ty));
        }
        Ok(ty)
    }

    pub(super) fn type_or_constraint(&mut self, syntax: &'static syntax::Expression) -> Result<Ty> {
        match self.operand(syntax)? {
            Operand::Type(ty) => Ok(ty),
            Operand::GenericType(_) => fail!(
                syntax.position,
                "cannot use a generic type without instantiation"
            ),
            _ => fail!(syntax.position, "this is not a type"),
        }
    }

    pub(super) fn type_literal(&mut self, syntax: &'static syntax::Expression) -> Result<Ty> {
        let kind = match &syntax.form {
            Form::SliceType(element) => Kind::Slice(self.type_of(element)?),
            Form::ArrayType(Some(length), element) => {
                let length = self.array_length(length)?;
                Kind::Array(self.type_of(element)?, length)
            }
            Form::MapType(key, element) => Kind::Map(self.type_of(key)?, self.type_of(element)?),
            Form::ChannelType(direction, element) => {
                Kind::Channel(*direction, self.type_of(element)?)
            }
            Form::FunctionType(signature) => Kind::Function(self.signature(signature)?),
            Form::StructType(fields) => Kind::Struct(self.fields(fields)?),
            Form::InterfaceType(elements) => Kind::Interface(self.interface(elements)?),
            _ => fail!(syntax.position, "invalid use of ..."),
        };
        self.spell(kind, syntax.position)
    }

    /// A type that the source asks for, within the limits.
    pub(super) fn spell(&mut self, kind: Kind, position: Position) -> Result<Ty> {
        let needs_check = matches!(
            kind,
            Kind::Array(..) | Kind::Struct(_) | Kind::Map(..) | Kind::Channel(..)
        );
        let ty = self.types.intern(kind);
        if needs_check {
            self.delay(position, Delayed::Spelled(ty));
        }
        self.within_limits(ty, position)
    }

    pub(super) fn within_limits(&self, ty: Ty, position: Position) -> Result<Ty> {
        if self.types.part_count(ty) > MAX_PARTS {
            fail!(
                position,
                "types of more than {MAX_PARTS} parts are not supported"
            );
        }
        Ok(ty)
    }

    fn array_length(&mut self, syntax: &'static syntax::Expression) -> Result<u64> {
        let was_in_type = mem::take(&mut self.context.is_in_type);
        let length = self.value(syntax);
        self.context.is_in_type = was_in_type;
        self.constant_index(length?)
    }

    pub(super) fn signature(&mut self, syntax: &'static syntax::Signature) -> Result<Signature> {
        let mut signature = Signature::default();
        for (index, field) in syntax.parameters.iter().enumerate() {
            let ty = match &field.ty.form {
                Form::Variadic(element)
                    if index + 1 == syntax.parameters.len() && field.names.len() <= 1 =>
                {
                    signature.is_variadic = true;
                    self.types.slice(self.type_of(element)?)
                }
                _ => self.type_of(&field.ty)?,
            };
            signature
                .parameters
                .extend(std::iter::repeat_n(ty, field.names.len().max(1)));
        }
        for field in &syntax.results {
            signature.results.extend(std::iter::repeat_n(
                self.type_of(&field.ty)?,
                field.names.len().max(1),
            ));
        }
        if self.is_strict() {
            check_distinct(
                entries(&syntax.parameters)
                    .chain(entries(&syntax.results))
                    .filter_map(|it| it.0),
            )?;
        }
        Ok(signature)
    }

    fn fields(&mut self, syntax: &'static [syntax::Field]) -> Result<Vec<Field>> {
        let (mut fields, mut all_names) = (Vec::new(), Vec::new());
        for field in syntax {
            let (ty, is_embedded) = (self.type_of(&field.ty)?, field.names.is_empty());
            let Some(tag) = field.tag.map_or(Some(Vec::new()), string_bytes) else {
                fail!(field.ty.position, "this field's tag is malformed");
            };
            let implied = match field.ty.without_star().split_indices().0 {
                _ if !is_embedded => None,
                syntax::Expression {
                    form: Form::Selector(_, name),
                    ..
                } => Some(*name),
                other => other.as_name(),
            };
            if is_embedded {
                self.delay(field.ty.position, Delayed::Embedded(ty));
            }
            for name in field.names.iter().copied().chain(implied) {
                fields.push(Field {
                    name: self.own_name(name.text),
                    ty,
                    is_embedded,
                    tag: tag.clone(),
                });
                all_names.push(name);
            }
        }
        check_distinct(all_names).map(|()| fields)
    }
}

pub fn check_distinct(names: impl IntoIterator<Item = Identifier>) -> Result<()> {
    let mut seen = FxHashSet::default();
    match names
        .into_iter()
        .find(|it| it.text != "_" && !seen.insert(it.text))
    {
        Some(name) => fail!(name.position, "{} redeclared", name.text),
        None => Ok(()),
    }
}
