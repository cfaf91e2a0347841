//! Expressions.

use super::parser::{Parser, refuse};
use super::{Call, Direction, Element, Expression, Form, Token};
use crate::error::{Position, Result};

impl Parser {
    pub fn expression(&mut self) -> Result<Expression> {
        self.nested(|this| this.binary(1))
    }

    /// Operands joined by operators that bind at least so tightly.
    fn binary(&mut self, least: u8) -> Result<Expression> {
        let (mut left, depth) = (self.unary()?, self.depth);
        while self.token().precedence() >= least {
            let (operator, position) = (self.token(), left.position);
            self.advance()?;
            self.deepen()?;
            let right = self.binary(operator.precedence() + 1)?;
            left = Expression {
                position,
                form: Form::Binary(operator, left.into(), right.into()),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        use Token::*;
        let (operator, position) = (self.token(), self.position());
        if !matches!(
            operator,
            Plus | Minus | Not | Caret | Star | And | Arrow | Tilde
        ) {
            return self.primary();
        }
        self.advance()?;
        let mut operand = self.nested(Self::unary)?;
        if operator == Arrow && matches!(operand.form, Form::ChannelType(..)) {
            shift_arrows(&mut operand)?;
            return Ok(Expression {
                position,
                ..operand
            });
        }
        Ok(Expression {
            position,
            form: Form::Unary(operator, operand.into()),
        })
    }

    fn primary(&mut self) -> Result<Expression> {
        let (mut whole, depth) = (self.operand()?, self.depth);
        loop {
            let (token, position) = (self.token(), whole.position);
            let goes_on = match token {
                Token::OpenBrace => self.can_start_literal(&whole),
                _ => matches!(token, Token::Dot | Token::OpenBracket | Token::Open),
            };
            if !goes_on {
                self.depth = depth;
                return Ok(whole);
            }
            self.advance()?;
            self.deepen()?;
            let form = match token {
                Token::Dot => self.selector(whole)?,
                Token::OpenBracket => self.enclosed(|this| this.index(whole))?,
                Token::Open => self.call(whole)?,
                _ => self.composite(Some(whole))?,
            };
            whole = Expression { position, form };
        }
    }

    fn can_start_literal(&self, ty: &Expression) -> bool {
        match ty.form {
            Form::Name(_) | Form::Selector(..) | Form::Index(..) => !self.is_in_header,
            Form::ArrayType(..) | Form::SliceType(_) | Form::MapType(..) | Form::StructType(_) => {
                true
            }
            _ => false,
        }
    }

    fn operand(&mut self) -> Result<Expression> {
        let (token, position, spelling) = (self.token(), self.position(), self.scanner.spelling());
        if token.starts_type_literal() {
            return match self.ty()? {
                Expression {
                    form: Form::FunctionType(signature),
                    ..
                } if self.token() == Token::OpenBrace => Ok(Expression {
                    position,
                    form: Form::Function(signature, self.block()?.into()),
                }),
                ty => Ok(ty),
            };
        }
        if !token.is_literal() && !matches!(token, Token::Name | Token::Open) {
            return self.unexpected("expression");
        }
        self.advance()?;
        let form = match token {
            Token::Name => Form::Name(spelling),
            Token::Open => {
                let inner = self.enclosed(Self::expression)?;
                self.expect(Token::Close)?;
                Form::Parenthesized(inner.into())
            }
            _ => Form::Literal(token, spelling),
        };
        Ok(Expression { position, form })
    }

    fn selector(&mut self, whole: Expression) -> Result<Form> {
        if !self.passes(Token::Open)? {
            return Ok(Form::Selector(whole.into(), self.identifier()?));
        }
        let ty = if self.passes(Token::Type)? {
            None
        } else {
            Some(self.ty()?.into())
        };
        self.expect(Token::Close)?;
        Ok(Form::Assertion(whole.into(), ty))
    }

    fn bound(&mut self) -> Result<Option<Expression>> {
        let is_there = !matches!(self.token(), Token::Colon | Token::CloseBracket);
        is_there.then(|| self.expression()).transpose()
    }

    fn index(&mut self, whole: Expression) -> Result<Form> {
        let first = self.bound()?;
        if !self.passes(Token::Colon)? {
            let Some(first) = first else {
                return self.unexpected("expression");
            };
            let mut indices = vec![first];
            while self.passes(Token::Comma)? && self.token() != Token::CloseBracket {
                indices.push(self.ty()?);
            }
            self.expect(Token::CloseBracket)?;
            return Ok(Form::Index(whole.into(), indices));
        }
        let (high, has_three) = (self.bound()?, self.passes(Token::Colon)?);
        let most = if has_three { self.bound()? } else { None };
        let end = self.expect(Token::CloseBracket)?;
        if has_three && (high.is_none() || most.is_none()) {
            return refuse(end, "only the first of three bounds may be left out");
        }
        Ok(Form::Slice(whole.into(), [first, high, most].into()))
    }

    fn call(&mut self, callee: Expression) -> Result<Form> {
        let (mut arguments, mut has_dots) = (Vec::new(), false);
        let end = self.list(Token::Comma, Token::Close, |this| {
            if has_dots {
                return this.unexpected(")");
            }
            arguments.push(this.expression()?);
            has_dots = this.passes(Token::Dots)?;
            Ok(())
        })?;
        Ok(Form::Call(
            Call {
                callee,
                arguments,
                has_dots,
                end,
            }
            .into(),
        ))
    }

    /// The rest of a literal, after its `{`.
    fn composite(&mut self, ty: Option<Expression>) -> Result<Form> {
        let mut elements = Vec::new();
        self.list(Token::Comma, Token::CloseBrace, |this| {
            let first = this.element()?;
            elements.push(match this.passes(Token::Colon)? {
                true => Element {
                    key: Some(first),
                    value: this.element()?,
                },
                false => Element {
                    key: None,
                    value: first,
                },
            });
            Ok(())
        })?;
        Ok(Form::Composite(ty.map(Box::new), elements))
    }

    fn element(&mut self) -> Result<Expression> {
        let position: Position = self.position();
        match self.passes(Token::OpenBrace)? {
            true => Ok(Expression {
                position,
                form: self.nested(|this| this.composite(None))?,
            }),
            false => self.expression(),
        }
    }
}

/// Gives a channel type the arrow before it. In `<-chan<- chan T`, each arrow is the next `chan`'s.
fn shift_arrows(mut ty: &mut Expression) -> Result<()> {
    loop {
        let Form::ChannelType(direction @ (Direction::Both | Direction::Sending), element) =
            &mut ty.form
        else {
            return refuse(ty.position, "expected chan after <-");
        };
        if std::mem::replace(direction, Direction::Receiving) == Direction::Both {
            return Ok(());
        }
        ty = element;
    }
}
