//! The package `unsafe`, whose functions are built in.

use super::Checker;
use super::members::Member;
use super::scope::Entity;
use crate::source::{Position, Result};
use crate::syntax;
use crate::tree::{Builtin, Expression, Form};
use crate::types::{Basic, Kind, Ty};

pub fn member(name: &str) -> Option<Entity> {
    Some(Entity::Builtin(match name {
        "Pointer" => return Some(Entity::Type(Ty::UNSAFE_POINTER)),
        "Add" => Builtin::Add,
        "Alignof" => Builtin::Alignof,
        "Offsetof" => Builtin::Offsetof,
        "Sizeof" => Builtin::Sizeof,
        "Slice" => Builtin::Slice,
        "SliceData" => Builtin::SliceData,
        "String" => Builtin::String,
        "StringData" => Builtin::StringData,
        _ => return None,
    }))
}

impl Checker {
    /// A size, an alignment or an offset. If it depends on a type parameter, the call stays, with
    /// a zero or the fields of one as its argument.
    pub(super) fn measure(
        &mut self,
        builtin: Builtin,
        syntax: &'static syntax::Expression,
        position: Position,
    ) -> Result<Expression> {
        let (ty, path) = match &syntax.without_parentheses().form {
            _ if builtin != Builtin::Offsetof => (self.typed_value(syntax)?.ty, Vec::new()),
            syntax::Form::Selector(whole, name) => {
                let ty = self.typed_value(whole)?.ty;
                let found = self.find_one(ty, self.member_name(ty, name.text), name.position)?;
                if !matches!(found.member, Member::Field) {
                    fail!(name.position, "{} is not a field", name.text);
                }
                (self.types.pointee(ty).unwrap_or(ty), found.path)
            }
            _ => fail!(syntax.position, "Offsetof needs a field"),
        };
        let Some(layout) = self.types.try_layout(ty) else {
            fail!(position, "invalid recursive type {}", self.show(ty));
        };
        if layout.size >= super::delayed::MAX_SIZE {
            fail!(position, "the type {} is too large", self.show(ty));
        }
        let mut operand = Expression::new(Form::Zero, ty, position);
        for index in path {
            if self.types.pointee(operand.ty).is_some() {
                fail!(position, "this field is embedded through a pointer");
            }
            operand = self.field(operand, index);
        }
        Ok(match layout.is_variable {
            true => operand.through(builtin, Ty::UINTPTR),
            false => {
                Expression::integer(operand.measure(builtin, self.types), Ty::UINTPTR, position)
            }
        })
    }

    pub(super) fn unsafe_call(
        &mut self,
        builtin: Builtin,
        mut arguments: Vec<Expression>,
        position: Position,
    ) -> Result<Expression> {
        let (types, bytes) = (self.types, self.types.pointer(Ty::UINT8));
        let first = arguments.first().map_or(Ty::VOID, |it| it.ty);
        let (wanted, ty) = match (builtin, arguments.len(), types.core_kind(first)) {
            (Builtin::Add, 2, _) => (Ty::UNSAFE_POINTER, Ty::UNSAFE_POINTER),
            (Builtin::Slice, 2, &Kind::Pointer(element)) => (first, types.slice(element)),
            (Builtin::String, 2, _) => (bytes, Ty::STRING),
            (Builtin::SliceData, 1, &Kind::Slice(element)) => (first, types.pointer(element)),
            (Builtin::StringData, 1, _) => (Ty::STRING, bytes),
            _ => fail!(position, "wrong arguments for this built-in function"),
        };
        let mut converted = vec![self.assign_to(arguments.remove(0), wanted)?];
        for count in arguments {
            let count = self.settle(count, Ty::INT)?;
            let is_offset = builtin == Builtin::Add && types.is(count.ty, Basic::is_integer);
            converted.push(if is_offset {
                count
            } else {
                self.as_index(count, None)?
            });
        }
        Ok(Expression::new(
            Form::Builtin(builtin, converted),
            ty,
            position,
        ))
    }
}
