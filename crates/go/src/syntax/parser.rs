//! What all parts of the parser share. It descends recursively, and the first error ends it.

use super::scanner::Scanner;
use super::{Block, Directive, File, Identifier, Token};
use crate::error::{Error, MAX_DEPTH, Position, Result};

/// What becomes of the bodies of a file's functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bodies {
    Parsed,
    Skipped,
}

pub struct Parser {
    pub scanner: Scanner,
    pub bodies: Bodies,
    /// All so far, and how many of them have been given to declarations.
    pub directives: Vec<Directive>,
    given_directives: usize,
    /// Whether a `{` after a name would start a statement's block, and not a literal.
    pub is_in_header: bool,
    pub depth: usize,
}

/// Parses a file whose first byte has a position.
pub fn parse_file(text: &'static str, start: Position, bodies: Bodies) -> Result<File> {
    Parser::new(text, start, bodies)?.file()
}

/// Parses a body that was skipped.
pub fn parse_body(text: &'static str, start: Position) -> Result<Block> {
    Parser::new(text, start, Bodies::Parsed)?.block()
}

impl Parser {
    fn new(text: &'static str, start: Position, bodies: Bodies) -> Result<Self> {
        let mut parser = Self {
            scanner: Scanner::new(text, start),
            bodies,
            directives: Vec::new(),
            given_directives: 0,
            is_in_header: false,
            depth: 0,
        };
        parser.advance()?;
        Ok(parser)
    }

    pub fn token(&self) -> Token {
        self.scanner.token
    }

    pub fn position(&self) -> Position {
        self.scanner.position()
    }

    pub fn advance(&mut self) -> Result<()> {
        self.scanner.advance(&mut self.directives)
    }

    /// The tokens after the one at hand, up to any that is malformed.
    pub fn ahead(&self) -> impl Iterator<Item = Token> + use<> {
        let mut scanner = self.scanner;
        std::iter::from_fn(move || {
            scanner.advance(&mut Vec::new()).ok()?;
            Some(scanner.token).filter(|&it| it != Token::End)
        })
    }

    /// Passes a token if it is at hand.
    pub fn passes(&mut self, token: Token) -> Result<bool> {
        let is_there = self.token() == token;
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    /// Passes a token that has to be at hand, and says where it was.
    pub fn expect(&mut self, token: Token) -> Result<Position> {
        let position = self.position();
        match self.passes(token)? {
            true => Ok(position),
            false => self.unexpected(token.spelling()),
        }
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        let found = match (self.token(), self.scanner.spelling()) {
            (_, "") => Token::End.spelling(),
            (Token::Semicolon, spelling) if spelling != ";" => "newline",
            (Token::String, _) => Token::String.spelling(),
            (_, spelling) => spelling,
        };
        refuse(
            self.position(),
            &format!("unexpected {found}, expected {wanted}"),
        )
    }

    pub fn identifier(&mut self) -> Result<Identifier> {
        let text = self.scanner.spelling();
        Ok(Identifier {
            text,
            position: self.expect(Token::Name)?,
        })
    }

    /// Items with commas between them.
    pub fn with_commas<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.passes(Token::Comma)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items up to a closing token, each with a separator that the last may lack. Passes that token,
    /// and says where it was.
    pub fn list(
        &mut self,
        separator: Token,
        close: Token,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<Position> {
        let was_in_header = std::mem::take(&mut self.is_in_header);
        while self.token() != close {
            item(self)?;
            if self.token() != close && !self.passes(separator)? {
                return self.unexpected(&format!(
                    "{} or {}",
                    separator.spelling(),
                    close.spelling()
                ));
            }
        }
        self.is_in_header = was_in_header;
        self.expect(close)
    }

    /// Parses what stands between brackets, where literals are always allowed.
    pub fn enclosed<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let was_in_header = std::mem::take(&mut self.is_in_header);
        let result = work(self);
        self.is_in_header = was_in_header;
        result
    }

    /// Counts one more level of the tree that is being made.
    pub fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            Err(Error::too_deep(self.position()))
        } else {
            Ok(())
        }
    }

    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen()?;
        let result = work(self);
        self.depth = depth;
        result
    }

    /// The directives since this was last asked.
    pub fn take_directives(&mut self) -> Vec<Directive> {
        let first = std::mem::replace(&mut self.given_directives, self.directives.len());
        self.directives[first..].to_vec()
    }
}

pub fn refuse<T>(position: Position, reason: &str) -> Result<T> {
    Err(Error::at(position, format!("syntax error: {reason}")))
}
