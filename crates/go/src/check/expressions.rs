//! Operands: names, selectors, pointers and assertions.

use super::Checker;
use super::calls::Callable;
use super::scope::{Entity, Generic};
use crate::source::{Error, PackageId, Position, Result};
use crate::syntax::{self, Identifier, Token};
use crate::tree::{Builtin, Expression, Form};
use crate::types::{Kind, Ty};

/// What a piece of expression syntax stands for.
pub enum Operand {
    Value(Expression),
    Type(Ty),
    GenericType(&'static Generic),
    /// A method with its receiver, which becomes a value only if it is not called.
    Method(Callable),
    Builtin(Builtin),
    Package(PackageId),
}

impl Checker {
    pub(super) fn operand(&mut self, syntax: &'static syntax::Expression) -> Result<Operand> {
        self.nested(syntax.position, |this| this.operand_here(syntax))
    }

    fn operand_here(&mut self, syntax: &'static syntax::Expression) -> Result<Operand> {
        use syntax::Form::*;
        let position = syntax.position;
        Ok(Operand::Value(match &syntax.form {
            Parenthesized(inner) => return self.operand(inner),
            Selector(whole, name) => return self.selector(whole, *name),
            Unary(Token::Star, inner) => return self.star(inner, position),
            Index(whole, indices) => return self.indexed(whole, indices),
            Name(text) => {
                let entity = self.look_up(Identifier { text, position })?;
                return self.entity(entity, position);
            }
            Literal(token, text) => self.basic_literal(*token, text, position)?,
            Composite(ty, elements) => self.composite_literal(ty.as_deref(), elements, position)?,
            Function(signature, block) => self.function_literal(signature, block, position)?,
            Unary(operator, operand) => self.unary(*operator, operand, position)?,
            Binary(operator, left, right) => self.operation(*operator, left, right)?,
            Call(call) => self.call(call, position)?,
            Slice(whole, bounds) => self.slice(whole, bounds)?,
            Assertion(_, None) => fail!(position, "use of .(type) outside a type switch"),
            Assertion(value, Some(target)) => {
                let (value, ty) = (self.value(value)?, self.type_of(target)?);
                self.check_assertion(value.ty, ty, position)?;
                value.wrap(ty, Form::Assert)
            }
            _ => return self.type_literal(syntax).map(Operand::Type),
        }))
    }

    fn entity(&mut self, entity: Entity, position: Position) -> Result<Operand> {
        let value = |form, ty| Expression::new(form, ty, position);
        Ok(Operand::Value(match entity {
            Entity::Invalid => return Err(Error::REPORTED),
            Entity::Type(ty) => return Ok(Operand::Type(ty)),
            Entity::GenericType(generic) => return Ok(Operand::GenericType(generic)),
            Entity::Package(package) => return Ok(Operand::Package(package)),
            Entity::Builtin(builtin) => return Ok(Operand::Builtin(builtin)),
            Entity::Local(local) => self.local(local, position),
            Entity::Function(id, _) => self.function_with(id, Vec::new(), position)?,
            Entity::Constant(constant, ty) => value(Form::Constant(constant), ty),
            Entity::Global(id, ty) => value(Form::Global(id), ty),
            Entity::Nil => value(Form::Zero, Ty::NIL),
            Entity::Iota => match self.context.iota {
                Some(iota) => Expression::integer(iota as u64, Ty::UNTYPED_INT, position),
                None => fail!(position, "cannot use iota outside a constant declaration"),
            },
        }))
    }

    /// An expression with any number of values.
    pub(super) fn any_value(&mut self, syntax: &'static syntax::Expression) -> Result<Expression> {
        let operand = self.operand(syntax)?;
        self.as_value(operand, syntax.position)
    }

    pub(super) fn as_value(&mut self, operand: Operand, position: Position) -> Result<Expression> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Method(method) => self.method_value(method, position),
            Operand::Type(ty) | Operand::GenericType(&Generic { ty, .. }) => {
                fail!(position, "type {} is not an expression", self.show(ty))
            }
            Operand::Builtin(_) => fail!(position, "a built-in function must be called"),
            Operand::Package(_) => fail!(position, "use of a package without a selector"),
        }
    }

    /// An expression with one value, which may be untyped.
    pub(super) fn value(&mut self, syntax: &'static syntax::Expression) -> Result<Expression> {
        let operand = self.operand(syntax)?;
        self.as_one_value(operand, syntax.position)
    }

    pub(super) fn as_one_value(
        &mut self,
        operand: Operand,
        position: Position,
    ) -> Result<Expression> {
        let value = self.as_value(operand, position)?;
        match self.types.own_kind(value.ty) {
            Kind::Tuple(members) => fail!(position, "{} values where one is needed", members.len()),
            _ => Ok(value),
        }
    }

    pub(super) fn typed_value(
        &mut self,
        syntax: &'static syntax::Expression,
    ) -> Result<Expression> {
        let value = self.value(syntax)?;
        self.with_default_type(value)
    }

    pub(super) fn value_as(
        &mut self,
        syntax: &'static syntax::Expression,
        ty: Ty,
    ) -> Result<Expression> {
        let value = self.value(syntax)?;
        self.assign_to(value, ty)
    }

    fn star(&mut self, inner: &'static syntax::Expression, position: Position) -> Result<Operand> {
        let value = match self.operand(inner)? {
            Operand::Type(ty) => {
                self.delay(position, super::delayed::Delayed::OfValue(ty));
                return self.spell(Kind::Pointer(ty), position).map(Operand::Type);
            }
            operand => self.as_one_value(operand, position)?,
        };
        match *self.types.core_kind(value.ty) {
            Kind::Pointer(target) => Ok(Operand::Value(Expression {
                position,
                ..value.wrap(target, Form::Dereference)
            })),
            _ => fail!(
                position,
                "invalid indirect of a value of type {}",
                self.show(value.ty)
            ),
        }
    }

    fn selector(
        &mut self,
        whole: &'static syntax::Expression,
        name: Identifier,
    ) -> Result<Operand> {
        match self.operand(whole)? {
            Operand::Package(package) if whole.as_name().is_some() => {
                let entity = self.look_up_in(package, name)?;
                self.entity(entity, whole.position)
            }
            Operand::Type(ty) => self
                .method_expression(ty, name, whole.position)
                .map(Operand::Value),
            operand => {
                let value = self.as_one_value(operand, whole.position)?;
                let member = self.member_name(value.ty, name.text);
                self.select(value, member, name.position)
            }
        }
    }

    pub(super) fn check_assertion(
        &mut self,
        interface: Ty,
        target: Ty,
        position: Position,
    ) -> Result<()> {
        if !self.types.is_interface(interface) {
            fail!(
                position,
                "invalid type assertion: {} is not an interface",
                self.show(interface)
            );
        }
        match self
            .is_strict()
            .then(|| self.missing_method(target, interface))
            .flatten()
        {
            Some(name) if !self.types.is_interface(target) && !self.types.is_parameter(target) => {
                fail!(
                    position,
                    "impossible type assertion: {} lacks the method {}",
                    self.show(target),
                    name.text
                )
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_addressable(&self, mut value: &Expression) -> bool {
        loop {
            value = match &value.form {
                Form::Local(_) | Form::Global(_) | Form::Dereference(_) => return true,
                Form::Field(whole, _) => whole,
                Form::Index(whole, _) => match () {
                    () if self.types.all(whole.ty, |it| {
                        matches!(self.types.kind(it), Kind::Slice(_) | Kind::Pointer(_))
                    }) =>
                    {
                        return true;
                    }
                    () if self
                        .types
                        .all(whole.ty, |it| self.types.basic(it).is_none()) =>
                    {
                        whole
                    }
                    () => return false,
                },
                _ => return false,
            }
        }
    }

    /// The address of a place, or of a new variable that holds any value that is not one.
    pub(super) fn address_of(&self, value: Expression) -> Expression {
        let ty = self.types.pointer(value.ty);
        value.wrap(ty, Form::Address)
    }
}
