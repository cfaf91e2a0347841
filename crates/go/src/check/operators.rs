//! Unary and binary operators, folded where their operands are constant.

use super::Checker;
use crate::constant::Constant;
use crate::source::{Position, Result};
use crate::syntax::{self, Token};
use crate::tree::{Binary, Comparison, Expression, Form, Unary};
use crate::types::{Basic, Direction, Kind, Ty};

fn arithmetic(operator: Token) -> Binary {
    match operator {
        Token::Plus => Binary::Add,
        Token::Minus => Binary::Subtract,
        Token::Star => Binary::Multiply,
        Token::Slash => Binary::Divide,
        Token::Percent => Binary::Remainder,
        Token::And => Binary::And,
        Token::Or => Binary::Or,
        Token::Caret => Binary::Xor,
        Token::AndNot => Binary::AndNot,
        Token::ShiftLeft => Binary::ShiftLeft,
        Token::ShiftRight => Binary::ShiftRight,
        _ => unreachable!("the parser takes no other operator"),
    }
}

impl Checker {
    pub(super) fn operation(
        &mut self,
        operator: Token,
        left: &'static syntax::Expression,
        right: &'static syntax::Expression,
    ) -> Result<Expression> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let comparison = match operator {
            Token::AndAnd | Token::OrOr => return self.logical(operator, left, right),
            Token::Equal => Comparison::Equal,
            Token::NotEqual => Comparison::NotEqual,
            Token::Less => Comparison::Less,
            Token::LessOrEqual => Comparison::LessOrEqual,
            Token::Greater => Comparison::Greater,
            Token::GreaterOrEqual => Comparison::GreaterOrEqual,
            _ => return self.binary(operator, left, right),
        };
        self.compare(comparison, left, right)
    }

    fn undefined<T>(&self, operator: Token, value: &Expression) -> Result<T> {
        fail!(
            value.position,
            "operator {} is not defined on {}",
            operator.spelling(),
            self.show(value.ty)
        )
    }

    /// The result of folding, which has to fit its type.
    fn folded(&self, constant: Option<Constant>, ty: Ty, position: Position) -> Result<Expression> {
        let basic = self.types.basic(ty).expect("constants have basic types");
        match constant
            .filter(|it| !it.is_too_large(basic.is_integer()))
            .and_then(|it| it.represent(basic))
        {
            Some(constant) => Ok(Expression::new(Form::Constant(constant), ty, position)),
            None => fail!(position, "the constant overflows {}", self.show(ty)),
        }
    }

    /// The type of what a channel carries, if it may be used in this direction.
    pub(super) fn carried(&self, channel: &Expression, wanted: Direction) -> Result<Ty> {
        match *self.types.core_kind(channel.ty) {
            Kind::Channel(direction, element)
                if direction == wanted || direction == Direction::Both =>
            {
                Ok(element)
            }
            _ if wanted == Direction::Sending => fail!(
                channel.position,
                "cannot send to a value of type {}",
                self.show(channel.ty)
            ),
            _ => fail!(
                channel.position,
                "cannot receive from a value of type {}",
                self.show(channel.ty)
            ),
        }
    }

    pub(super) fn unary(
        &mut self,
        spelled: Token,
        syntax: &'static syntax::Expression,
        position: Position,
    ) -> Result<Expression> {
        let value = Expression {
            position,
            ..self.value(syntax)?
        };
        let (types, ty) = (self.types, value.ty);
        let operator = match spelled {
            Token::Arrow => {
                let element = self.carried(&value, Direction::Receiving)?;
                return Ok(value.wrap(element, Form::Receive));
            }
            Token::And
                if self.is_addressable(&value)
                    || matches!(
                        syntax.without_parentheses().form,
                        syntax::Form::Composite(..)
                    ) =>
            {
                return Ok(self.address_of(value));
            }
            Token::And => fail!(position, "cannot take the address of this value"),
            Token::Plus if types.is(ty, Basic::is_numeric) => {
                return Ok(if value.constant().is_some() || ty.is_untyped() {
                    value
                } else {
                    value.wrap(ty, Form::Convert)
                });
            }
            Token::Minus if types.is(ty, Basic::is_numeric) => Unary::Negate,
            Token::Caret if types.is(ty, Basic::is_integer) => Unary::Not,
            Token::Not if types.is(ty, Basic::is_bool) => Unary::Not,
            _ => return self.undefined(spelled, &value),
        };
        let Some((constant, basic)) = value.constant().zip(types.basic(ty)) else {
            return Ok(value.wrap(ty, |it| Form::Unary(operator, it)));
        };
        let ones = if basic.is_unsigned() {
            (1 << basic.bits()) - 1
        } else {
            -1
        };
        let constant = match (constant, operator) {
            (Constant::Bool(truth), _) => Some(Constant::Bool(!truth)),
            (_, Unary::Negate) => {
                Constant::Integer(0).binary(Binary::Subtract, constant, basic.is_integer())
            }
            (_, Unary::Not) => constant.binary(Binary::Xor, &Constant::Integer(ones), true),
        };
        self.folded(constant, ty, position)
    }

    /// Gives two operands one type.
    pub(super) fn unify(
        &mut self,
        left: Expression,
        right: Expression,
    ) -> Result<(Expression, Expression)> {
        let ty = match (left.ty.is_untyped(), right.ty.is_untyped()) {
            _ if left.ty == Ty::GENERIC || right.ty == Ty::GENERIC => fail!(
                left.position,
                "cannot use a generic function without instantiation"
            ),
            (true, true) => left.ty.max(right.ty),
            (true, false) => right.ty,
            (false, false) if left.ty != right.ty => fail!(
                left.position,
                "mismatched types {} and {}",
                self.show(left.ty),
                self.show(right.ty)
            ),
            _ => left.ty,
        };
        Ok((self.settle(left, ty)?, self.settle(right, ty)?))
    }

    fn logical(
        &mut self,
        operator: Token,
        left: Expression,
        right: Expression,
    ) -> Result<Expression> {
        let (left, right) = self.unify(left, right)?;
        let (ty, is_and) = (left.ty, operator == Token::AndAnd);
        if !self.types.is(ty, Basic::is_bool) {
            return self.undefined(operator, &left);
        }
        Ok(match (left.constant(), right.constant()) {
            (Some(&Constant::Bool(first)), Some(_)) if first == is_and => right,
            (Some(_), Some(_)) => left,
            _ => left.wrap(ty, |left| Form::Logical(is_and, left, right.into())),
        })
    }

    pub(super) fn binary(
        &mut self,
        spelled: Token,
        left: Expression,
        right: Expression,
    ) -> Result<Expression> {
        let operator = arithmetic(spelled);
        let is_shift = matches!(operator, Binary::ShiftLeft | Binary::ShiftRight);
        let (left, right) = if is_shift {
            self.shift_operands(left, right)?
        } else {
            self.unify(left, right)?
        };
        let (ty, is_integer) = (left.ty, self.types.is(left.ty, Basic::is_integer));
        let is_defined = self.types.is(ty, |basic| match operator {
            Binary::Add => basic.is_numeric() || basic.is_string(),
            Binary::Subtract | Binary::Multiply | Binary::Divide => basic.is_numeric(),
            _ => basic.is_integer() || (is_shift && basic.is_untyped() && basic.is_numeric()),
        });
        if !is_defined {
            return self.undefined(spelled, &left);
        }
        let is_by_zero = matches!(operator, Binary::Divide | Binary::Remainder)
            && right.constant().is_some_and(Constant::is_zero);
        match (left.constant(), right.constant()) {
            (first, _) if is_by_zero && (is_integer || first.is_some()) => {
                fail!(right.position, "division by zero")
            }
            (Some(first), Some(second)) => self.folded(
                first.binary(operator, second, is_integer),
                ty,
                left.position,
            ),
            _ => Ok(left.wrap(ty, |left| Form::Binary(operator, left, right.into()))),
        }
    }

    fn shift_operands(
        &mut self,
        mut left: Expression,
        count: Expression,
    ) -> Result<(Expression, Expression)> {
        let count = self.settle(count, Ty::UINT)?;
        if !self.types.is(count.ty, Basic::is_integer) || count.as_i128().is_some_and(|it| it < 0) {
            fail!(
                count.position,
                "a shift count must be an integer that is not negative"
            );
        }
        if left.constant().is_some() && count.constant().is_some() && left.ty != Ty::UNTYPED_RUNE {
            left = self.settle(left, Ty::UNTYPED_INT)?;
        }
        Ok((left, count))
    }

    /// Whether the other of two operands is converted to the type of this one.
    fn is_wider(&mut self, ty: Ty, other: Ty) -> bool {
        !ty.is_untyped()
            && if other.is_untyped() {
                self.types.is_interface(ty)
            } else {
                self.is_assignable(other, ty)
            }
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: Expression,
        right: Expression,
    ) -> Result<Expression> {
        let (types, position) = (self.types, left.position);
        let is_with_nil = (left.ty == Ty::NIL) != (right.ty == Ty::NIL);
        let is_comparable =
            is_with_nil || (types.is_comparable(left.ty) && types.is_comparable(right.ty));
        let (left, right) = match (left.ty, right.ty) {
            (ty, other) if self.is_wider(ty, other) => (left, self.assign_to(right, ty)?),
            (other, ty) if self.is_wider(ty, other) => (self.assign_to(left, ty)?, right),
            _ => self.unify(left, right)?,
        };
        let is_defined = match comparison {
            Comparison::Equal | Comparison::NotEqual => is_comparable && left.ty != Ty::NIL,
            _ => types.is(left.ty, Basic::is_ordered),
        };
        if !is_defined {
            fail!(
                position,
                "values of type {} cannot be compared in this way",
                self.show(left.ty)
            );
        }
        if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
            let order = left.compare(right);
            let holds = match comparison {
                Comparison::Equal => order.is_eq(),
                Comparison::NotEqual => order.is_ne(),
                Comparison::Less => order.is_lt(),
                Comparison::LessOrEqual => order.is_le(),
                Comparison::Greater => order.is_gt(),
                Comparison::GreaterOrEqual => order.is_ge(),
            };
            return Ok(Expression::truth(holds, Ty::UNTYPED_BOOL, position));
        }
        let (left, right) = (
            self.with_default_type(left)?,
            self.with_default_type(right)?,
        );
        Ok(Expression::new(
            Form::Compare(comparison, left.into(), right.into()),
            Ty::UNTYPED_BOOL,
            position,
        ))
    }
}
