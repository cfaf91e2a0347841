//! Operands: names, selectors, indices, slices and assertions.

use gosyn::ast;

use super::calls::Callable;
use super::scope::Entity;
use super::type_syntax::pointer_operand;
use super::{Checker, expression};
use crate::constant::Constant;
use crate::source::{Position, Result};
use crate::tree::{Builtin, Callee, Expression, Form, LocalId};
use crate::types::{Basic, Kind, Name, Ty};

/// What a piece of expression syntax stands for.
pub enum Operand {
    Value(Expression),
    Type(Ty),
    /// A function or method, which becomes a value only if it is not called.
    Callable(Callable),
    Builtin(Builtin),
    Package(usize),
}

pub fn without_parentheses(mut syntax: &ast::Expression) -> &ast::Expression {
    while let ast::Expression::Paren(inner) = syntax {
        syntax = &inner.expr;
    }
    syntax
}

/// The offset of an expression's first character.
pub fn start_of(mut syntax: &ast::Expression) -> usize {
    loop {
        syntax = match syntax {
            ast::Expression::Call(it) => &it.func,
            ast::Expression::Index(it) => &it.left,
            ast::Expression::Slice(it) => &it.left,
            ast::Expression::Selector(it) => &it.x,
            ast::Expression::TypeAssert(it) => &it.left,
            ast::Expression::Operation(it) if it.y.is_some() => &it.x,
            ast::Expression::Operation(it) => return it.pos,
            ast::Expression::List(list) => return list.first().map_or(0, start_of),
            _ => return syntax.pos(),
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn operand(&mut self, syntax: &'a ast::Expression) -> Result<Operand> {
        let position = self.at(start_of(syntax));
        self.nested(position, |this| this.operand_at(syntax, position))
    }

    fn operand_at(&mut self, syntax: &'a ast::Expression, position: Position) -> Result<Operand> {
        if let Some(inner) = pointer_operand(syntax) {
            return self.star(inner, position);
        }
        Ok(Operand::Value(match syntax {
            ast::Expression::Paren(inner) => return self.operand(&inner.expr),
            ast::Expression::Selector(selector) => return self.selector(selector, position),
            ast::Expression::Ident(name) => {
                let entity = self.look_up(name)?;
                return self.entity(entity, position);
            }
            ast::Expression::BasicLit(literal) => self.basic_literal(literal)?,
            ast::Expression::CompositeLit(literal) => self.composite_literal(literal, position)?,
            ast::Expression::FuncLit(literal) => self.function_literal(literal)?,
            ast::Expression::Operation(operation) => self.operation(operation, position)?,
            ast::Expression::Call(call) => self.call(call, position)?,
            ast::Expression::Index(index) => self.index(index)?,
            ast::Expression::Slice(slice) => self.slice(slice)?,
            ast::Expression::TypeAssert(assertion) => {
                let Some(target) = &assertion.right else {
                    fail!(self, position, "use of .(type) outside a type switch");
                };
                let (value, target) = (self.value(&assertion.left)?, self.type_of(target)?);
                self.check_assertion(value.ty, target, position)?;
                value.wrap(target, Form::Assert)
            }
            _ => return Ok(Operand::Type(self.type_literal(syntax)?)),
        }))
    }

    fn entity(&mut self, entity: Entity, position: Position) -> Result<Operand> {
        let (form, ty) = match entity {
            Entity::Type(ty) => return Ok(Operand::Type(ty)),
            Entity::Package(package) => return Ok(Operand::Package(package)),
            Entity::Builtin(builtin) => return Ok(Operand::Builtin(builtin)),
            Entity::Local(local) => return Ok(Operand::Value(self.local(local, position))),
            Entity::Function(function, ty) => {
                return Ok(Operand::Callable(Callable {
                    callee: Callee::Static(function),
                    first: None,
                    ty,
                }));
            }
            Entity::Constant(constant, ty) => (Form::Constant(constant), ty),
            Entity::Global(global) => (Form::Global(global), self.program.globals[global].ty),
            Entity::Nil => (Form::Zero, Ty::NIL),
            Entity::Iota => match self.context.iota {
                Some(iota) => (Form::Constant(Constant::integer(iota)), Ty::UNTYPED_INT),
                None => fail!(
                    self,
                    position,
                    "cannot use iota outside a constant declaration"
                ),
            },
        };
        Ok(Operand::Value(expression(form, ty, position)))
    }

    /// An expression with any number of values.
    pub(super) fn any_value(&mut self, syntax: &'a ast::Expression) -> Result<Expression> {
        let operand = self.operand(syntax)?;
        self.as_value(operand, self.at(start_of(syntax)))
    }

    pub(super) fn as_value(&mut self, operand: Operand, position: Position) -> Result<Expression> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Callable(callable) => self.function_value(callable, position),
            Operand::Type(ty) => fail!(
                self,
                position,
                "type {} is not an expression",
                self.show(ty)
            ),
            Operand::Builtin(_) => fail!(self, position, "a built-in function must be called"),
            Operand::Package(_) => fail!(self, position, "use of a package without a selector"),
        }
    }

    /// An expression with one value, which may be untyped.
    pub(super) fn value(&mut self, syntax: &'a ast::Expression) -> Result<Expression> {
        let value = self.any_value(syntax)?;
        self.single(value)
    }

    pub(super) fn single(&self, value: Expression) -> Result<Expression> {
        match self.types().kind(value.ty) {
            Kind::Tuple(members) => fail!(
                self,
                value.position,
                "{} values where one is needed",
                members.len()
            ),
            _ => Ok(value),
        }
    }

    pub(super) fn typed_value(&mut self, syntax: &'a ast::Expression) -> Result<Expression> {
        let value = self.value(syntax)?;
        self.with_default_type(value)
    }

    pub(super) fn value_as(&mut self, syntax: &'a ast::Expression, ty: Ty) -> Result<Expression> {
        let value = self.value(syntax)?;
        self.assign_to(value, ty)
    }

    fn star(&mut self, inner: &'a ast::Expression, position: Position) -> Result<Operand> {
        let value = match self.operand(inner)? {
            Operand::Type(ty) => {
                return Ok(Operand::Type(self.spell(Kind::Pointer(ty), position)?));
            }
            operand => self.as_value(operand, position)?,
        };
        if self.types().pointee(value.ty).is_none() {
            fail!(
                self,
                position,
                "invalid indirect of a value of type {}",
                self.show(value.ty)
            );
        }
        Ok(Operand::Value(self.through_pointer(value)))
    }

    fn selector(&mut self, syntax: &'a ast::Selector, start: Position) -> Result<Operand> {
        let (name, position) = (
            Name::new(&syntax.sel.name, self.package()),
            self.at(syntax.sel.pos),
        );
        match self.operand(&syntax.x)? {
            Operand::Package(package) => {
                let entity = self.look_up_in(package, &syntax.sel)?;
                self.entity(entity, start)
            }
            Operand::Type(ty) => Ok(Operand::Value(
                self.method_expression(ty, false, &name, position)?,
            )),
            operand => {
                let value = self.as_value(operand, start)?;
                self.select(value, &name, position)
            }
        }
    }

    pub(super) fn check_assertion(
        &self,
        interface: Ty,
        target: Ty,
        position: Position,
    ) -> Result<()> {
        if !self.types().is_interface(interface) {
            fail!(
                self,
                position,
                "invalid type assertion: {} is not an interface",
                self.show(interface)
            );
        }
        match self.missing_method(target, interface) {
            Some(name) if !self.types().is_interface(target) => {
                fail!(
                    self,
                    position,
                    "impossible type assertion: {} lacks the method {name}",
                    self.show(target)
                )
            }
            _ => Ok(()),
        }
    }

    /// The array that a pointer points to, or any other value itself.
    pub(super) fn through_array_pointer(&self, value: Expression) -> Expression {
        match self
            .types()
            .pointee(value.ty)
            .map(|it| self.types().kind(it))
        {
            Some(Kind::Array(..)) => self.through_pointer(value),
            _ => value,
        }
    }

    /// The length of an array or of a constant string.
    pub(super) fn fixed_length(&self, value: &Expression) -> Option<u64> {
        match (self.types().kind(value.ty), value.constant()) {
            (Kind::Array(_, length), _) => Some(*length),
            (_, Some(Constant::String(bytes))) => Some(bytes.len() as u64),
            _ => None,
        }
    }

    /// An index, bound or size, as an `int`. A constant one must be below the limit.
    pub(super) fn as_index(&mut self, value: Expression, limit: Option<u64>) -> Result<Expression> {
        let value = if value.ty.is_untyped() {
            self.settle(value, Ty::INT)?
        } else {
            value
        };
        if !self.types().is(value.ty, Basic::is_integer) {
            fail!(
                self,
                value.position,
                "a value of type {} is not an integer",
                self.show(value.ty)
            );
        }
        let limit = limit.map_or(1 << 63, i128::from);
        match value.constant().and_then(Constant::as_i128) {
            Some(index) if !(0..limit).contains(&index) => {
                fail!(self, value.position, "the constant {index} is out of range")
            }
            _ => self.convert(value, Ty::INT),
        }
    }

    pub(super) fn constant_index(&mut self, value: Expression) -> Result<u64> {
        let index = self.as_index(value, None)?;
        match index.constant().and_then(Constant::as_i128) {
            Some(index) => Ok(index as u64),
            None => fail!(
                self,
                index.position,
                "an array's length or index must be constant"
            ),
        }
    }

    fn index(&mut self, syntax: &'a ast::Index) -> Result<Expression> {
        let whole = self.typed_value(&syntax.left)?;
        let whole = self.through_array_pointer(whole);
        match *self.types().kind(whole.ty) {
            Kind::Map(key, element) => {
                let key = self.value_as(&syntax.index, key)?;
                Ok(whole.wrap(element, |map| Form::MapIndex(map, key.into())))
            }
            Kind::Slice(_) | Kind::Array(..) | Kind::Basic(Basic::String) => {
                let index = self.value(&syntax.index)?;
                let index = self.as_index(index, self.fixed_length(&whole))?;
                let element = self.types().element(whole.ty);
                Ok(whole.wrap(element, |whole| Form::Index(whole, index.into())))
            }
            _ => fail!(
                self,
                whole.position,
                "cannot index a value of type {}",
                self.show(whole.ty)
            ),
        }
    }

    fn slice(&mut self, syntax: &'a ast::Slice) -> Result<Expression> {
        let whole = self.typed_value(&syntax.left)?;
        let mut whole = self.through_array_pointer(whole);
        let (limit, mut bounds) = (
            self.fixed_length(&whole).map(|it| it + 1),
            [None, None, None],
        );
        for (bound, syntax) in bounds.iter_mut().zip(&syntax.index) {
            if let Some(syntax) = syntax {
                let value = self.value(syntax)?;
                *bound = Some(Box::new(self.as_index(value, limit)?));
            }
        }
        if !bounds
            .iter()
            .flatten()
            .filter_map(|it| it.constant()?.as_i128())
            .is_sorted()
        {
            fail!(
                self,
                whole.position,
                "the constant bounds of this slice are out of order"
            );
        }
        let ty = match *self.types().kind(whole.ty) {
            Kind::Slice(_) => whole.ty,
            Kind::Basic(Basic::String) if bounds[2].is_none() => whole.ty,
            Kind::Array(element, _) if self.is_addressable(&whole) => {
                whole = self.address_of(whole);
                self.program.types.intern(Kind::Slice(element))
            }
            _ => fail!(
                self,
                whole.position,
                "cannot slice this value of type {}",
                self.show(whole.ty)
            ),
        };
        Ok(whole.wrap(ty, |whole| Form::Slice(whole, bounds)))
    }

    /// The value that this one is a field or array element of, however deeply.
    fn outermost<'e>(&self, mut value: &'e Expression) -> &'e Expression {
        loop {
            value = match &value.form {
                Form::Field(whole, _) => whole,
                Form::Index(whole, _) if matches!(self.types().kind(whole.ty), Kind::Array(..)) => {
                    whole
                }
                _ => return value,
            }
        }
    }

    pub(super) fn is_addressable(&self, value: &Expression) -> bool {
        match &self.outermost(value).form {
            Form::Local(_) | Form::Global(_) | Form::Dereference(_) => true,
            Form::Index(whole, _) => matches!(self.types().kind(whole.ty), Kind::Slice(_)),
            _ => false,
        }
    }

    /// The local variable that a place lies within.
    pub(super) fn variable_of(&self, place: &Expression) -> Option<LocalId> {
        match self.outermost(place).form {
            Form::Local(local) => Some(local),
            _ => None,
        }
    }

    /// The address of a place, or of a new variable that holds any other value.
    pub(super) fn address_of(&mut self, value: Expression) -> Expression {
        if let Some(local) = self.variable_of(&value) {
            self.program.locals[local].is_addressed = true;
        }
        let ty = self.program.types.pointer(value.ty);
        value.wrap(ty, Form::Address)
    }
}
