//! Files and declarations.

use super::parser::{Bodies, Parser, refuse};
use super::{
    Body, Declaration, File, Function, Identifier, Import, Token, TypeDeclaration, Values,
};
use crate::constant::string_bytes;
use crate::error::Result;

impl Parser {
    pub fn file(mut self) -> Result<File> {
        self.expect(Token::Package)?;
        let package = self.identifier()?;
        self.expect(Token::Semicolon)?;
        let (mut imports, mut declarations) = (Vec::new(), Vec::new());
        while self.token() == Token::Import {
            imports.extend(self.group(Self::import)?);
            self.expect(Token::Semicolon)?;
        }
        while self.token() != Token::End {
            match self.token() {
                Token::Func => declarations.push(Declaration::Function(self.function()?)),
                _ => declarations.extend(self.declarations()?),
            }
            self.expect(Token::Semicolon)?;
        }
        Ok(File {
            package,
            imports,
            declarations,
            directives: self.directives,
        })
    }

    /// After a keyword, one item or any number in parentheses.
    fn group<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.advance()?;
        if !self.passes(Token::Open)? {
            return Ok(vec![item(self)?]);
        }
        let mut items = Vec::new();
        self.list(Token::Semicolon, Token::Close, |this| {
            item(this).map(|it| items.push(it))
        })?;
        Ok(items)
    }

    fn import(&mut self) -> Result<Import> {
        let mut name = None;
        if matches!(self.token(), Token::Name | Token::Dot) {
            name = Some(Identifier {
                text: self.scanner.spelling(),
                position: self.position(),
            });
            self.advance()?;
        }
        let spelling = self.scanner.spelling();
        let position = self.expect(Token::String)?;
        let is_allowed =
            |it: char| !it.is_control() && !r##" !"#$%&'()*,:;<=>?[\]^`{|}"##.contains(it);
        match string_bytes(spelling).and_then(|bytes| String::from_utf8(bytes).ok()) {
            Some(path) if path.chars().all(is_allowed) && !path.is_empty() => Ok(Import {
                name,
                path,
                position,
            }),
            _ => refuse(position, "this is no import path"),
        }
    }

    pub fn declarations(&mut self) -> Result<Vec<Declaration>> {
        match self.token() {
            Token::Const => Ok(vec![Declaration::Constants(self.group(Self::values)?)]),
            Token::Type => self.group(|this| this.type_declaration().map(Declaration::Type)),
            Token::Var => self.group(|this| match this.values()? {
                Values {
                    ty: None, values, ..
                } if values.is_empty() => this.unexpected("type"),
                values => Ok(Declaration::Variables(values)),
            }),
            _ => self.unexpected("declaration"),
        }
    }

    fn values(&mut self) -> Result<Values> {
        let (directives, names) = (self.take_directives(), self.with_commas(Self::identifier)?);
        let ty = self.token().starts_type().then(|| self.ty()).transpose()?;
        let values = match self.passes(Token::Assign)? {
            true => self.with_commas(Self::expression)?,
            false => Vec::new(),
        };
        Ok(Values {
            names,
            ty,
            values,
            directives,
        })
    }

    fn type_declaration(&mut self) -> Result<TypeDeclaration> {
        let name = self.identifier()?;
        let is_generic = self.token() == Token::OpenBracket && self.starts_type_parameters();
        let parameters = if is_generic {
            self.type_parameters()?
        } else {
            Vec::new()
        };
        Ok(TypeDeclaration {
            name,
            parameters,
            is_alias: self.passes(Token::Assign)?,
            ty: self.ty()?,
        })
    }

    /// Whether a `[` after a type's name is not that of an array. `[P *C]` is an array's length,
    /// unless a comma or a type literal shows otherwise.
    fn starts_type_parameters(&self) -> bool {
        let mut ahead = self.ahead();
        let (Some(Token::Name), Some(second)) = (ahead.next(), ahead.next()) else {
            return false;
        };
        if !matches!(second, Token::Star | Token::Open) {
            return second.starts_type() || matches!(second, Token::Comma | Token::Tilde);
        }
        let (mut depth, mut previous) = (usize::from(second == Token::Open), second);
        for token in ahead {
            let follows_operator = matches!(previous, Token::Star | Token::Or);
            match token {
                Token::Tilde => return true,
                _ if depth == 0 && follows_operator && token.starts_type_literal() => return true,
                Token::Comma if depth == 0 => return true,
                Token::Open | Token::OpenBracket | Token::OpenBrace => depth += 1,
                Token::Close | Token::CloseBracket | Token::CloseBrace if depth == 0 => break,
                Token::Close | Token::CloseBracket | Token::CloseBrace => depth -= 1,
                _ => {}
            }
            previous = token;
        }
        false
    }

    fn function(&mut self) -> Result<Function> {
        let (directives, position) = (self.take_directives(), self.expect(Token::Func)?);
        let mut receiver = None;
        if self.token() == Token::Open {
            let mut fields = self.parameters()?;
            receiver = fields
                .pop()
                .filter(|it| it.names.len() <= 1 && fields.is_empty());
            if receiver.is_none() {
                return refuse(position, "a method has exactly one receiver");
            }
        }
        let name = self.identifier()?;
        let type_parameters = match self.token() {
            Token::OpenBracket if receiver.is_none() => self.type_parameters()?,
            _ => Vec::new(),
        };
        let signature = self.signature()?;
        let body = match (self.token(), self.bodies) {
            (Token::OpenBrace, Bodies::Parsed) => Some(Body::Parsed(self.block()?)),
            (Token::OpenBrace, Bodies::Skipped) => {
                let start = self.position();
                self.scanner.skip_block()?;
                Some(Body::Skipped(start, self.expect(Token::CloseBrace)?))
            }
            _ => None,
        };
        Ok(Function {
            name,
            receiver,
            type_parameters,
            signature,
            body,
            directives,
        })
    }
}
