//! Types, and the lists of parameters and fields in them.

use super::parser::{Parser, refuse};
use super::{Direction, Expression, Field, Form, Identifier, Signature, Token};
use crate::error::Result;

impl Parser {
    pub fn ty(&mut self) -> Result<Expression> {
        let position = self.position();
        let form = match self.token() {
            Token::Name => return self.type_name(),
            token if token.starts_type() => self.nested(|this| {
                this.advance()?;
                this.type_after(token)
            })?,
            _ => return self.unexpected("type"),
        };
        Ok(Expression { position, form })
    }

    fn inner_type(&mut self) -> Result<Box<Expression>> {
        self.ty().map(Box::new)
    }

    fn type_after(&mut self, first: Token) -> Result<Form> {
        Ok(match first {
            Token::Star => Form::Unary(Token::Star, self.inner_type()?),
            Token::Func => Form::FunctionType(self.signature()?.into()),
            Token::Struct => Form::StructType(self.members(Self::field)?),
            Token::Interface => Form::InterfaceType(self.members(Self::interface_element)?),
            Token::Chan if self.passes(Token::Arrow)? => {
                Form::ChannelType(Direction::Sending, self.inner_type()?)
            }
            Token::Chan => Form::ChannelType(Direction::Both, self.inner_type()?),
            Token::Arrow => {
                self.expect(Token::Chan)?;
                Form::ChannelType(Direction::Receiving, self.inner_type()?)
            }
            Token::Map => {
                self.expect(Token::OpenBracket)?;
                let key = self.inner_type()?;
                self.expect(Token::CloseBracket)?;
                Form::MapType(key, self.inner_type()?)
            }
            Token::OpenBracket if self.passes(Token::CloseBracket)? => {
                Form::SliceType(self.inner_type()?)
            }
            Token::OpenBracket => {
                let is_stated = !self.passes(Token::Dots)?;
                let length = is_stated
                    .then(|| self.enclosed(Self::expression))
                    .transpose()?;
                self.expect(Token::CloseBracket)?;
                Form::ArrayType(length.map(Box::new), self.inner_type()?)
            }
            _ => {
                let inner = self.inner_type()?;
                self.expect(Token::Close)?;
                Form::Parenthesized(inner)
            }
        })
    }

    /// `T`, `p.T`, or either with arguments.
    fn type_name(&mut self) -> Result<Expression> {
        let Identifier { text, position } = self.identifier()?;
        let mut ty = Expression {
            position,
            form: Form::Name(text),
        };
        if self.passes(Token::Dot)? {
            ty = Expression {
                position,
                form: Form::Selector(ty.into(), self.identifier()?),
            };
        }
        if self.passes(Token::OpenBracket)? {
            let mut arguments = Vec::new();
            self.list(Token::Comma, Token::CloseBracket, |this| {
                this.nested(Self::ty).map(|it| arguments.push(it))
            })?;
            if arguments.is_empty() {
                return refuse(position, "the list of type arguments is empty");
            }
            ty = Expression {
                position,
                form: Form::Index(ty.into(), arguments),
            };
        }
        Ok(ty)
    }

    /// Types with `|` between them, each with or without `~`.
    fn union(&mut self) -> Result<Expression> {
        let term = |this: &mut Self| {
            let position = this.position();
            match this.passes(Token::Tilde)? {
                true => Ok(Expression {
                    position,
                    form: Form::Unary(Token::Tilde, this.inner_type()?),
                }),
                false => this.ty(),
            }
        };
        self.nested(|this| {
            let mut union = term(this)?;
            while this.passes(Token::Or)? {
                this.deepen()?;
                let position = union.position;
                union = Expression {
                    position,
                    form: Form::Binary(Token::Or, union.into(), term(this)?.into()),
                };
            }
            Ok(union)
        })
    }

    /// Whether the token at hand is a name that a type follows: `a [2]T`, and not `T[int]`.
    fn names_typed_thing(&self) -> bool {
        if self.token() != Token::Name {
            return false;
        }
        let (mut ahead, mut depth) = (self.ahead(), 0);
        while let Some(token) = ahead.next() {
            match token {
                Token::OpenBracket => depth += 1,
                Token::CloseBracket if depth == 1 => {
                    return ahead.next().is_some_and(Token::starts_type);
                }
                Token::CloseBracket if depth > 1 => depth -= 1,
                _ if depth == 0 => {
                    return token.starts_type() || matches!(token, Token::Dots | Token::Tilde);
                }
                _ => {}
            }
        }
        false
    }

    fn members(&mut self, member: impl Fn(&mut Self) -> Result<Field>) -> Result<Vec<Field>> {
        let mut members = Vec::new();
        self.expect(Token::OpenBrace)?;
        self.list(Token::Semicolon, Token::CloseBrace, |this| {
            member(this).map(|it| members.push(it))
        })?;
        Ok(members)
    }

    fn field(&mut self) -> Result<Field> {
        let (mut names, position) = (Vec::new(), self.position());
        let ty = if self.names_typed_thing() || self.ahead().next() == Some(Token::Comma) {
            names = self.with_commas(Self::identifier)?;
            self.ty()?
        } else if self.passes(Token::Star)? {
            Expression {
                position,
                form: Form::Unary(Token::Star, self.type_name()?.into()),
            }
        } else {
            self.type_name()?
        };
        let spelling = self.scanner.spelling();
        Ok(Field {
            names,
            ty,
            tag: self.passes(Token::String)?.then_some(spelling),
        })
    }

    fn interface_element(&mut self) -> Result<Field> {
        if self.token() != Token::Name || self.ahead().next() != Some(Token::Open) {
            return Ok(Field {
                names: Vec::new(),
                ty: self.union()?,
                tag: None,
            });
        }
        let name = self.identifier()?;
        let form = Form::FunctionType(self.signature()?.into());
        Ok(Field {
            names: vec![name],
            ty: Expression {
                position: name.position,
                form,
            },
            tag: None,
        })
    }

    pub fn signature(&mut self) -> Result<Signature> {
        let parameters = self.parameters()?;
        let results = match self.token() {
            Token::Open => self.parameters()?,
            token if token.starts_type() => vec![Field {
                names: Vec::new(),
                ty: self.ty()?,
                tag: None,
            }],
            _ => Vec::new(),
        };
        Ok(Signature {
            parameters,
            results,
        })
    }

    pub fn parameters(&mut self) -> Result<Vec<Field>> {
        self.expect(Token::Open)?;
        self.grouped(Token::Close, |this| {
            let position = this.position();
            match this.passes(Token::Dots)? {
                true => Ok(Expression {
                    position,
                    form: Form::Variadic(this.inner_type()?),
                }),
                false => this.ty(),
            }
        })
    }

    pub fn type_parameters(&mut self) -> Result<Vec<Field>> {
        let position = self.expect(Token::OpenBracket)?;
        let fields = self.grouped(Token::CloseBracket, Self::union)?;
        match fields.first() {
            Some(first) if !first.names.is_empty() => Ok(fields),
            _ => refuse(position, "type parameters need names and constraints"),
        }
    }

    /// A list such as `a, b T, c U`, or one of types alone.
    fn grouped(
        &mut self,
        close: Token,
        ty: impl Fn(&mut Self) -> Result<Expression>,
    ) -> Result<Vec<Field>> {
        const MIXED: &str = "either all parameters have names or none does";
        let (mut named, mut unnamed) = (Vec::new(), Vec::<Expression>::new());
        self.list(Token::Comma, close, |this| {
            if !this.names_typed_thing() {
                return ty(this).map(|it| unnamed.push(it));
            }
            let as_name =
                |it: Expression| it.as_name().map_or_else(|| refuse(it.position, MIXED), Ok);
            let mut names = unnamed.drain(..).map(as_name).collect::<Result<Vec<_>>>()?;
            names.push(this.identifier()?);
            named.push(Field {
                names,
                ty: ty(this)?,
                tag: None,
            });
            Ok(())
        })?;
        match unnamed.last() {
            None => Ok(named),
            Some(last) if !named.is_empty() => refuse(last.position, MIXED),
            Some(_) => Ok(unnamed
                .into_iter()
                .map(|ty| Field {
                    names: Vec::new(),
                    ty,
                    tag: None,
                })
                .collect()),
        }
    }
}
