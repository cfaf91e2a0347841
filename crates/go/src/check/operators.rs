//! Unary and binary operators, folded where their operands are constant.

use gosyn::ast;
use gosyn::token::Operator;

use super::expressions::without_parentheses;
use super::{Checker, expression};
use crate::constant::Constant;
use crate::source::{Position, Result};
use crate::tree::{Binary, Comparison, Expression, Form, Unary};
use crate::types::{Basic, Kind, Ty};

/// The arithmetic of an operator, or of its assigning form.
pub fn arithmetic(operator: Operator) -> Option<Binary> {
    Some(match operator {
        Operator::Add | Operator::AddAssign | Operator::Inc => Binary::Add,
        Operator::Sub | Operator::SubAssign | Operator::Dec => Binary::Subtract,
        Operator::Star | Operator::MulAssign => Binary::Multiply,
        Operator::Quo | Operator::QuoAssign => Binary::Divide,
        Operator::Rem | Operator::RemAssign => Binary::Remainder,
        Operator::And | Operator::AndAssign => Binary::And,
        Operator::Or | Operator::OrAssign => Binary::Or,
        Operator::Xor | Operator::XorAssign => Binary::Xor,
        Operator::AndNot | Operator::AndNotAssign => Binary::AndNot,
        Operator::Shl | Operator::ShlAssign => Binary::ShiftLeft,
        Operator::Shr | Operator::ShrAssign => Binary::ShiftRight,
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn operation(
        &mut self,
        syntax: &'a ast::Operation,
        position: Position,
    ) -> Result<Expression> {
        let Some(right) = &syntax.y else {
            return self.unary(syntax, position);
        };
        let (left, right) = (self.value(&syntax.x)?, self.value(right)?);
        let comparison = match syntax.op {
            Operator::AndAnd | Operator::OrOr => {
                return self.logical(syntax.op == Operator::AndAnd, left, right);
            }
            Operator::Equal => Comparison::Equal,
            Operator::NotEqual => Comparison::NotEqual,
            Operator::Less => Comparison::Less,
            Operator::LessEqual => Comparison::LessOrEqual,
            Operator::Greater => Comparison::Greater,
            Operator::GreaterEqual => Comparison::GreaterOrEqual,
            operator => return self.binary(operator, left, right),
        };
        self.compare(comparison, left, right)
    }

    fn undefined<T>(&self, operator: Operator, value: &Expression) -> Result<T> {
        let spelling: &str = operator.into();
        fail!(
            self,
            value.position,
            "operator {spelling} is not defined on {}",
            self.show(value.ty)
        )
    }

    /// The result of folding, which has to fit its type.
    fn folded(&self, constant: Option<Constant>, ty: Ty, position: Position) -> Result<Expression> {
        let basic = self.types().basic(ty).expect("constants have basic types");
        match constant
            .filter(|it| !it.is_too_large())
            .and_then(|it| it.represent(basic))
        {
            Some(constant) => Ok(expression(Form::Constant(constant), ty, position)),
            None => fail!(self, position, "the constant overflows {}", self.show(ty)),
        }
    }

    fn unary(&mut self, syntax: &'a ast::Operation, position: Position) -> Result<Expression> {
        if syntax.op == Operator::Arrow {
            fail!(self, position, "channels are not supported");
        }
        let mut value = self.value(&syntax.x)?;
        value.position = position;
        if syntax.op == Operator::And {
            if !self.is_addressable(&value)
                && !matches!(
                    without_parentheses(&syntax.x),
                    ast::Expression::CompositeLit(_)
                )
            {
                fail!(self, position, "cannot take the address of this value");
            }
            self.spell(Kind::Pointer(value.ty), position)?;
            return Ok(self.address_of(value));
        }
        let (ty, basic) = (value.ty, self.types().basic(value.ty).unwrap_or(Basic::Nil));
        let operator = match syntax.op {
            Operator::Add if basic.is_numeric() && value.constant().is_some() => return Ok(value),
            Operator::Add if basic.is_numeric() && ty.is_untyped() => return Ok(value),
            Operator::Add if basic.is_numeric() => return Ok(value.wrap(ty, Form::Convert)),
            Operator::Sub if basic.is_numeric() => Unary::Negate,
            Operator::Xor if basic.is_integer() => Unary::Not,
            Operator::Not if basic.is_bool() => Unary::Not,
            operator => return self.undefined(operator, &value),
        };
        let constant = match (value.constant(), operator) {
            (None, _) => return Ok(value.wrap(ty, |it| Form::Unary(operator, it))),
            (Some(Constant::Bool(truth)), _) => Some(Constant::Bool(!truth)),
            (Some(constant), Unary::Negate) => {
                Constant::integer(0).binary(Binary::Subtract, constant, basic.is_integer())
            }
            (Some(constant), Unary::Not) => {
                let ones = if basic.is_unsigned() {
                    (1_i128 << basic.bits()) - 1
                } else {
                    -1
                };
                constant.binary(Binary::Xor, &Constant::integer(ones), true)
            }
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
            (true, true) if self.types().basic(left.ty) < self.types().basic(right.ty) => right.ty,
            (true, false) => right.ty,
            (false, false) if left.ty != right.ty => {
                fail!(
                    self,
                    left.position,
                    "mismatched types {} and {}",
                    self.show(left.ty),
                    self.show(right.ty)
                )
            }
            _ => left.ty,
        };
        Ok((self.settle(left, ty)?, self.settle(right, ty)?))
    }

    fn logical(&mut self, is_and: bool, left: Expression, right: Expression) -> Result<Expression> {
        let (left, right) = self.unify(left, right)?;
        let ty = left.ty;
        if !self.types().is(ty, Basic::is_bool) {
            return self.undefined(
                if is_and {
                    Operator::AndAnd
                } else {
                    Operator::OrOr
                },
                &left,
            );
        }
        Ok(match (left.constant(), right.constant()) {
            (Some(&Constant::Bool(first)), Some(_)) if first == is_and => right,
            (Some(_), Some(_)) => left,
            _ => left.wrap(ty, |left| Form::Logical(is_and, left, right.into())),
        })
    }

    pub(super) fn binary(
        &mut self,
        spelled: Operator,
        left: Expression,
        right: Expression,
    ) -> Result<Expression> {
        let Some(operator) = arithmetic(spelled) else {
            return self.undefined(spelled, &left);
        };
        let is_shift = matches!(operator, Binary::ShiftLeft | Binary::ShiftRight);
        let (left, right) = if is_shift {
            self.shift_operands(left, right)?
        } else {
            self.unify(left, right)?
        };
        let (ty, basic) = (left.ty, self.types().basic(left.ty).unwrap_or(Basic::Nil));
        let is_defined = match operator {
            Binary::Add => basic.is_numeric() || basic.is_string(),
            Binary::Subtract | Binary::Multiply | Binary::Divide => basic.is_numeric(),
            _ => basic.is_integer() || (is_shift && basic.is_untyped() && basic.is_numeric()),
        };
        if !is_defined {
            return self.undefined(spelled, &left);
        }
        if matches!(operator, Binary::Divide | Binary::Remainder)
            && right.constant().is_some_and(Constant::is_zero)
            && (basic.is_integer() || left.constant().is_some())
        {
            fail!(self, right.position, "division by zero");
        }
        match (left.constant(), right.constant()) {
            (Some(first), Some(second)) => self.folded(
                first.binary(operator, second, basic.is_integer()),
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
        if !self.types().is(count.ty, Basic::is_integer)
            || count
                .constant()
                .and_then(Constant::as_i128)
                .is_some_and(|it| it < 0)
        {
            fail!(
                self,
                count.position,
                "a shift count must be an integer that is not negative"
            );
        }
        if left.constant().is_some() && count.constant().is_some() && left.ty != Ty::UNTYPED_RUNE {
            left = self.settle(left, Ty::UNTYPED_INT)?;
        }
        Ok((left, count))
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: Expression,
        right: Expression,
    ) -> Result<Expression> {
        let (position, is_with_nil) =
            (left.position, (left.ty == Ty::NIL) != (right.ty == Ty::NIL));
        let types = self.types();
        let is_wider = |ty: Ty, other: Ty| {
            !ty.is_untyped()
                && if other.is_untyped() {
                    types.is_interface(ty)
                } else {
                    self.is_assignable(other, ty)
                }
        };
        let is_comparable =
            is_with_nil || (types.is_comparable(left.ty) && types.is_comparable(right.ty));
        let (mut left, mut right) = match (left.ty, right.ty) {
            (ty, other) if is_wider(ty, other) => (left, self.assign_to(right, ty)?),
            (other, ty) if is_wider(ty, other) => (self.assign_to(left, ty)?, right),
            _ => self.unify(left, right)?,
        };
        let is_defined = match comparison {
            Comparison::Equal | Comparison::NotEqual => is_comparable && left.ty != Ty::NIL,
            _ => self.types().is(left.ty, Basic::is_ordered),
        };
        if !is_defined {
            fail!(
                self,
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
            return Ok(expression(
                Form::Constant(Constant::Bool(holds)),
                Ty::UNTYPED_BOOL,
                position,
            ));
        }
        (left, right) = (
            self.with_default_type(left)?,
            self.with_default_type(right)?,
        );
        Ok(expression(
            Form::Compare(comparison, left.into(), right.into()),
            Ty::UNTYPED_BOOL,
            position,
        ))
    }
}
