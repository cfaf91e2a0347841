//! Cuts text into tokens, one at a time. A copy of a scanner looks ahead.

use super::{Directive, Token};
use crate::error::{Error, Position, Result};

#[derive(Clone, Copy)]
pub struct Scanner {
    text: &'static str,
    /// The position of the text's first byte.
    base: Position,
    /// The token at hand lies between these.
    start: usize,
    end: usize,
    pub token: Token,
}

impl Scanner {
    /// One that stands before the first token.
    pub fn new(text: &'static str, base: Position) -> Self {
        Self {
            text,
            base,
            start: 0,
            end: 0,
            token: Token::Semicolon,
        }
    }

    pub fn position(&self) -> Position {
        self.base.after(self.start)
    }

    pub fn spelling(&self) -> &'static str {
        &self.text[self.start..self.end]
    }

    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    fn error<T>(&self, offset: usize, reason: &str) -> Result<T> {
        Err(Error::at(
            self.base.after(offset),
            format!("syntax error: {reason}"),
        ))
    }

    /// Goes on to the next token, and lists the directives that it passes.
    pub fn advance(&mut self, directives: &mut Vec<Directive>) -> Result<()> {
        let may_end = self.token.can_end_statement();
        loop {
            self.start = self.end;
            match (self.byte(self.start), self.byte(self.start + 1)) {
                (b' ' | b'\t' | b'\r', _) => self.end += 1,
                (b'\n', _) => self.end += 1,
                (b'/', b'/') => self.line_comment(directives),
                (b'/', b'*') => self.end = self.comment_end(self.start)?,
                _ => break,
            }
            let is_blank = self.end == self.start + 1 && self.byte(self.start) != b'\n';
            if may_end && !is_blank && self.spelling().contains('\n') {
                self.token = Token::Semicolon;
                return Ok(());
            }
        }
        self.token = match (self.byte(self.start), self.byte(self.start + 1)) {
            _ if self.start == self.text.len() && may_end => Token::Semicolon,
            _ if self.start == self.text.len() => Token::End,
            (b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., _) => self.word()?,
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => self.number()?,
            (quote @ (b'"' | b'`' | b'\''), _) => {
                self.end = self.quotation_end(self.start)?;
                if quote == b'\'' {
                    Token::Rune
                } else {
                    Token::String
                }
            }
            _ => self.mark()?,
        };
        Ok(())
    }

    fn line_end(&self, from: usize) -> usize {
        self.text[from..]
            .find('\n')
            .map_or(self.text.len(), |length| from + length)
    }

    fn line_comment(&mut self, directives: &mut Vec<Directive>) {
        self.end = self.line_end(self.start);
        let text = &self.spelling()[2..];
        if text.starts_with("go:") || text.starts_with("lindworm:") {
            directives.push(Directive {
                text,
                position: self.position(),
            });
        }
    }

    fn comment_end(&self, start: usize) -> Result<usize> {
        match self.text[start + 2..].find("*/") {
            Some(length) => Ok(start + length + 4),
            None => self.error(start, "this comment has no end"),
        }
    }

    fn quotation_end(&self, start: usize) -> Result<usize> {
        let (quote, mut next) = (self.byte(start), start + 1);
        while next < self.text.len() {
            match self.byte(next) {
                byte if byte == quote => return Ok(next + 1),
                b'\n' if quote != b'`' => break,
                b'\\' if quote != b'`' && self.byte(next + 1) != b'\n' => next += 2,
                _ => next += 1,
            }
        }
        self.error(start, "this literal has no end")
    }

    fn word(&mut self) -> Result<Token> {
        loop {
            while matches!(self.byte(self.end), b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_') {
                self.end += 1;
            }
            let Some(wide) = self.text[self.end..]
                .chars()
                .next()
                .filter(|it| !it.is_ascii())
            else {
                return Ok(Token::of_word(self.spelling()));
            };
            if !(wide.is_alphabetic() || wide.is_numeric() && self.end > self.start) {
                return self.error(self.end, &format!("invalid character {wide:?}"));
            }
            self.end += wide.len_utf8();
        }
    }

    /// Passes digits and underscores, and gives them.
    fn digits(&mut self, radix: u32) -> &'static str {
        let start = self.end;
        while self.byte(self.end) == b'_' || char::from(self.byte(self.end)).is_digit(radix.max(10))
        {
            self.end += 1;
        }
        &self.text[start..self.end]
    }

    fn passes(&mut self, wanted: &[u8]) -> bool {
        let is_there = wanted.contains(&self.byte(self.end));
        self.end += usize::from(is_there);
        is_there
    }

    fn number(&mut self) -> Result<Token> {
        let radix = match (self.byte(self.start), self.byte(self.start + 1) | 0x20) {
            (b'0', b'x') => 16,
            (b'0', b'o') => 8,
            (b'0', b'b') => 2,
            _ => 10,
        };
        self.end += if radix == 10 { 0 } else { 2 };
        let whole = self.digits(radix);
        let fraction = self.passes(b".").then(|| self.digits(radix));
        let exponent = self
            .passes(if radix == 16 { b"pP" } else { b"eE" })
            .then(|| {
                self.passes(b"+-");
                self.digits(10)
            });
        let token = match fraction.or(exponent) {
            _ if self.passes(b"i") => Token::Imaginary,
            Some(_) => Token::Float,
            None => Token::Integer,
        };
        let is_octal = radix == 10 && token == Token::Integer && whole.starts_with('0');
        let is_digit = |it: char| it == '_' || it.is_digit(if is_octal { 8 } else { radix });
        let is_spaced = |run: &str| !run.ends_with('_') && !run.contains("__");
        let is_later_run = |run: &str| is_spaced(run) && !run.starts_with('_');
        let is_right = whole.chars().all(is_digit)
            && is_spaced(whole)
            && whole.len() + fraction.map_or(0, str::len) > 0
            && fraction.is_none_or(|it| is_later_run(it) && (radix == 10 || exponent.is_some()))
            && exponent.is_none_or(|it| is_later_run(it) && !it.is_empty() && radix >= 10);
        if is_right {
            Ok(token)
        } else {
            self.error(self.start, "this number is malformed")
        }
    }

    fn mark(&mut self) -> Result<Token> {
        let is_alone = matches!(
            self.byte(self.start),
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b','
        );
        let found = (1..=if is_alone { 1 } else { 3 }).rev().find_map(|length| {
            let token = Token::of_mark(self.text.get(self.start..self.start + length)?)?;
            Some((token, length))
        });
        let Some((token, length)) = found else {
            let character = char::from(self.byte(self.start));
            return self.error(self.start, &format!("invalid character {character:?}"));
        };
        self.end += length;
        Ok(if token.precedence() >= 4 && self.passes(b"=") {
            Token::Update
        } else {
            token
        })
    }

    /// Goes from a `{` to its `}`, without making tokens.
    pub fn skip_block(&mut self) -> Result<()> {
        let (mut depth, mut next) = (0, self.start);
        while next < self.text.len() {
            next = match self.byte(next) {
                b'}' if depth == 1 => {
                    (self.start, self.end, self.token) = (next, next + 1, Token::CloseBrace);
                    return Ok(());
                }
                brace @ (b'{' | b'}') => {
                    depth += if brace == b'{' { 1 } else { -1 };
                    next + 1
                }
                b'"' | b'`' | b'\'' => self.quotation_end(next)?,
                b'/' if self.byte(next + 1) == b'/' => self.line_end(next),
                b'/' if self.byte(next + 1) == b'*' => self.comment_end(next)?,
                _ => next + 1,
            };
        }
        self.error(self.start, "this block has no end")
    }
}

/// The offset of the first such character outside comments, which is not ASCII.
pub fn find_in_tokens(text: &'static str, wanted: char) -> Option<usize> {
    let mut scanner = Scanner::new(text, Position::default());
    while scanner.token != Token::End {
        let is_token = scanner.advance(&mut Vec::new()).is_ok();
        if !is_token {
            return text[scanner.end..]
                .starts_with(wanted)
                .then_some(scanner.end);
        }
        if scanner.token != Token::Semicolon && scanner.spelling().contains(wanted) {
            return Some(scanner.start);
        }
    }
    None
}
