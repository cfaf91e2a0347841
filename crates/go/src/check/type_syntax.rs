//! The types that syntax spells.

use std::mem;

use gosyn::ast;
use gosyn::token::Operator;
use rustc_hash::FxHashSet;

use super::Checker;
use super::expressions::{Operand, start_of};
use crate::constant::string_bytes;
use crate::source::{Position, Result};
use crate::types::{Field, Kind, MAX_NESTING, Name, Selector, Signature, Ty};

const MAX_SIZE: u64 = 1 << 30;
/// How many types the name of one may spell out. Aliases can double that with each line.
const MAX_PARTS: u32 = 1 << 16;

/// The `x` of `*x`, which the parser has three forms for.
pub fn pointer_operand(syntax: &ast::Expression) -> Option<&ast::Expression> {
    match syntax {
        ast::Expression::TypePointer(pointer) => Some(&pointer.typ),
        ast::Expression::Star(star) => Some(&star.right),
        ast::Expression::Operation(it) if it.op == Operator::Star && it.y.is_none() => Some(&it.x),
        _ => None,
    }
}

/// Each parameter, result or field of a list, with its name if it has one.
pub fn entries(fields: &[ast::Field]) -> impl Iterator<Item = (Option<&ast::Ident>, &ast::Field)> {
    fields.iter().flat_map(|field| {
        (0..field.name.len().max(1)).map(move |index| (field.name.get(index), field))
    })
}

impl<'a> Checker<'a> {
    pub(super) fn type_of(&mut self, syntax: &'a ast::Expression) -> Result<Ty> {
        match self.operand(syntax)? {
            Operand::Type(ty) => Ok(ty),
            _ => fail!(self, self.at(start_of(syntax)), "this is not a type"),
        }
    }

    pub(super) fn type_literal(&mut self, syntax: &'a ast::Expression) -> Result<Ty> {
        let position = self.at(start_of(syntax));
        let kind = match syntax {
            ast::Expression::TypeSlice(slice) => Kind::Slice(self.type_of(&slice.typ)?),
            ast::Expression::TypeArray(array) => {
                Kind::Array(self.type_of(&array.typ)?, self.array_length(&array.len)?)
            }
            ast::Expression::TypeMap(map) => {
                Kind::Map(self.type_of(&map.key)?, self.type_of(&map.val)?)
            }
            ast::Expression::TypeFunction(function) => {
                Kind::Function(self.signature(function)?.into())
            }
            ast::Expression::TypeStruct(structure) => {
                Kind::Struct(self.fields(&structure.fields)?.into())
            }
            ast::Expression::TypeInterface(interface) => {
                Kind::Interface(self.interface(&interface.methods.list)?.into())
            }
            ast::Expression::TypeChannel(_) => fail!(self, position, "channels are not supported"),
            ast::Expression::IndexList(_) => fail!(self, position, "generics are not supported"),
            _ => fail!(self, position, "expected an expression"),
        };
        self.spell(kind, position)
    }

    /// A type that the source asks for, within the limits.
    pub(super) fn spell(&mut self, kind: Kind, position: Position) -> Result<Ty> {
        let ty = self.program.types.intern(kind);
        if self.types().part_count(ty) > MAX_PARTS {
            fail!(
                self,
                position,
                "types of more than {MAX_PARTS} parts are not supported"
            );
        }
        self.spelled.push((ty, position));
        Ok(ty)
    }

    /// What can be told of a type only once those that it names are complete.
    pub(super) fn check_spelled_types(&self) -> Result<()> {
        for &(ty, position) in &self.spelled {
            match *self.types().kind(ty) {
                Kind::Map(key, _) if !self.types().is_comparable(key) => {
                    fail!(self, position, "invalid map key type {}", self.show(key))
                }
                Kind::Struct(ref fields) if fields.iter().any(|it| self.is_bad_embedding(it)) => {
                    fail!(
                        self,
                        position,
                        "cannot embed a pointer type, or a pointer to one or to an interface"
                    )
                }
                _ => self.check_size(ty, position)?,
            }
        }
        Ok(())
    }

    fn is_bad_embedding(&self, field: &Field) -> bool {
        let types = self.types();
        let is_bad = |target| {
            types.has_name(field.ty)
                || types.pointee(target).is_some()
                || types.is_interface(target)
        };
        field.is_embedded && types.pointee(field.ty).is_some_and(is_bad)
    }

    pub(super) fn check_size(&self, ty: Ty, position: Position) -> Result<()> {
        match self.types().facts(ty) {
            Some(facts) if facts.least_size <= MAX_SIZE => Ok(()),
            Some(_) => fail!(self, position, "types of more than 1 GiB are not supported"),
            None => fail!(
                self,
                position,
                "structs and arrays that nest deeper than {MAX_NESTING} levels are not supported"
            ),
        }
    }

    /// The type of a field or parameter, which is checked once for all names that share it.
    fn shared_type(
        &mut self,
        syntax: &'a ast::Expression,
        last: &mut Option<(&'a ast::Expression, Ty)>,
    ) -> Result<Ty> {
        match *last {
            Some((seen, ty)) if std::ptr::eq(seen, syntax) => Ok(ty),
            _ => Ok(last.insert((syntax, self.type_of(syntax)?)).1),
        }
    }

    fn array_length(&mut self, syntax: &'a ast::Expression) -> Result<u64> {
        let was_in_type = mem::take(&mut self.context.is_in_type);
        let length = self.value(syntax)?;
        self.context.is_in_type = was_in_type;
        self.constant_index(length)
    }

    pub(super) fn signature(&mut self, syntax: &'a ast::FuncType) -> Result<Signature> {
        if !syntax.typ_params.list.is_empty() {
            fail!(
                self,
                self.at(syntax.typ_params.pos()),
                "generics are not supported"
            );
        }
        let (mut signature, last) = (Signature::default(), &mut None);
        for (_, field) in entries(&syntax.params.list) {
            if signature.is_variadic {
                fail!(
                    self,
                    self.at(start_of(&field.typ)),
                    "can only use ... with the final parameter"
                );
            }
            signature.parameters.push(match &field.typ {
                ast::Expression::Ellipsis(ast::Ellipsis {
                    elt: Some(element), ..
                }) => {
                    signature.is_variadic = true;
                    let element = self.type_of(element)?;
                    self.program.types.intern(Kind::Slice(element))
                }
                ty => self.shared_type(ty, last)?,
            });
        }
        for (_, field) in entries(&syntax.result.list) {
            signature.results.push(self.shared_type(&field.typ, last)?);
        }
        Ok(signature)
    }

    fn fields(&mut self, syntax: &'a [ast::Field]) -> Result<Vec<Field>> {
        let (mut fields, mut names, last) = (Vec::new(), FxHashSet::default(), &mut None);
        for (stated, field) in entries(syntax) {
            let ty = self.shared_type(&field.typ, last)?;
            let name = match (stated, pointer_operand(&field.typ).unwrap_or(&field.typ)) {
                (Some(name), _) | (None, ast::Expression::Ident(name)) => name,
                (None, ast::Expression::Selector(selector)) => &selector.sel,
                _ => fail!(
                    self,
                    self.at(start_of(&field.typ)),
                    "an embedded field must name a type"
                ),
            };
            if name.name != "_" && !names.insert(&name.name) {
                fail!(self, self.at(name.pos), "duplicate field {}", name.name);
            }
            let tag = field
                .tag
                .as_ref()
                .and_then(|tag| string_bytes(&tag.value))
                .filter(|tag| !tag.is_empty());
            fields.push(Field {
                name: Name::new(&name.name, self.package()),
                ty,
                is_embedded: stated.is_none(),
                tag,
            });
        }
        Ok(fields)
    }

    fn interface(&mut self, syntax: &'a [ast::Field]) -> Result<Vec<Selector>> {
        let mut methods = Vec::new();
        for (name, field) in entries(syntax) {
            let position = self.at(name.map_or(start_of(&field.typ), |name| name.pos));
            if matches!(field.typ, ast::Expression::Operation(_)) {
                fail!(self, position, "generics are not supported");
            }
            let ty = self.type_of(&field.typ)?;
            self.complete(ty)?;
            let added = match (name, self.types().kind(ty)) {
                (Some(name), _) => vec![Selector {
                    name: Name::new(&name.name, self.package()),
                    ty,
                }],
                (None, Kind::Interface(embedded)) => embedded.to_vec(),
                _ => fail!(
                    self,
                    position,
                    "cannot embed {} in an interface",
                    self.show(ty)
                ),
            };
            for method in added {
                match methods.binary_search_by(|it: &Selector| it.name.cmp(&method.name)) {
                    Ok(place) if methods[place] == method => {}
                    Ok(_) => fail!(self, position, "duplicate method {}", method.name.text),
                    Err(place) => methods.insert(place, method),
                }
            }
        }
        for method in &methods {
            let next = self.program.selectors.len();
            self.program.selectors.entry(method.clone()).or_insert(next);
        }
        Ok(methods)
    }
}
