//! Reads tokens straight from the bytes, as the parser asks for them.
//!
//! There is no token type: the parser knows what may come next and tests for it. The cursor always
//! rests on the first byte of a token, past any space and comments.

use std::borrow::Cow;
use std::fmt;

use lindworm_ir::{Error, Result};

use super::skip::find;

/// Letters, digits and `_`.
const WORD: u8 = 1;
/// What a name without quotes may hold.
const NAME: u8 = 2;
/// What, straight after a keyword, makes it part of a label instead.
const LABEL: u8 = 4;
/// What may start space or a comment.
const GAP: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\r' | b';' | b'/' => GAP,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME | LABEL,
            b'-' | b'$' | b'.' => NAME | LABEL,
            b':' => LABEL,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

#[inline(always)]
fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

/// Whether a name without quotes may hold this byte. With no table or branch, it vectorizes.
#[inline(always)]
pub const fn is_name_byte(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    let is_digit = byte.wrapping_sub(b'0') < 10;
    is_letter | is_digit | (byte == b'_') | (byte == b'-') | (byte == b'.') | (byte == b'$')
}

/// What follows a `%`, `@` or `$`, or comes before a label's colon.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Name<'_> {
    pub fn into_owned(self) -> Name<'static> {
        match self {
            Self::Number(number) => Name::Number(number),
            Self::Text(text) => Name::Text(text.into_owned().into()),
        }
    }

    /// The text; empty for a number.
    pub fn text(&self) -> &[u8] {
        match self {
            Self::Number(_) => &[],
            Self::Text(text) => text,
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => lindworm_ir::spelling::name(text).fmt(out),
        }
    }
}

/// Replaces each `\\` and `\XX` by its byte.
fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    let Some(first) = memchr::memchr(b'\\', text) else {
        return text.into();
    };
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), &text[first..]);
    bytes.extend_from_slice(&text[..first]);
    while let [first, ..] = *rest {
        let escaped = || Some((digit(rest.get(1)?)? << 4 | digit(rest.get(2)?)?) as u8);
        let (byte, length) = match first {
            b'\\' if rest.get(1) == Some(&b'\\') => (b'\\', 2),
            b'\\' => escaped().map_or((first, 1), |byte| (byte, 3)),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes.into()
}

/// A position in the text.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor on the first token from `at` on.
    pub fn new(text: &'a [u8], at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.move_to(at);
        cursor
    }

    /// The byte at a position; zero past the end.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Moves to the first token from `at` on. Most gaps are one space or none.
    #[inline(always)]
    pub fn move_to(&mut self, at: usize) {
        self.at = at + usize::from(self.byte(at) == b' ');
        if is(GAP, self.peek()) {
            self.skip_gap();
        }
    }

    /// Skips more than a space: most often, the way to the next instruction.
    #[inline(never)]
    fn skip_gap(&mut self) {
        match self.text.get(self.at..).and_then(|rest| rest.first_chunk()) {
            Some(&[b'\n', b' ', b' ', next]) if !is(GAP, next) => self.at += 3,
            _ => self.skip_any_gap(),
        }
    }

    #[inline(never)]
    fn skip_any_gap(&mut self) {
        loop {
            let is_token = |byte| (byte != b' ') & (byte != b'\t') & !is_line_end(byte);
            self.at = find(self.text, self.at, is_token).unwrap_or(self.text.len());
            if !is(GAP, self.peek()) {
                return;
            }
            match self.end_of_comment(self.at) {
                Some(end) => self.at = end,
                None => return,
            }
        }
    }

    /// The end of the comment that starts at a position, if a whole one does.
    #[inline]
    pub fn end_of_comment(&self, at: usize) -> Option<usize> {
        match self.text.get(at..)? {
            [b';', ..] => Some(find(self.text, at, is_line_end).unwrap_or(self.text.len())),
            [b'/', b'*', rest @ ..] => {
                // Finding the end of an unclosed comment once is enough, for it is an error.
                Some(at + 4 + memchr::memmem::find(rest, b"*/")?)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn end_of(&self, class: u8, mut at: usize) -> usize {
        while is(class, self.byte(at)) {
            at += 1;
        }
        at
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl fmt::Display) -> Error {
        self.error_at(self.at, message)
    }

    #[cold]
    pub fn error_at(&self, at: usize, message: impl fmt::Display) -> Error {
        Error::new(message.to_string()).at(self.text, at)
    }

    /// An error that says what should have come next.
    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> Error {
        match self.text.get(self.at..).unwrap_or_default() {
            [] => self.error(format_args!("expected {what}, but the file ends")),
            [b'/', b'*', ..] => self.error("this comment is never closed"),
            _ => self.error(format_args!("expected {what}")),
        }
    }

    /// Gives an error a position.
    #[inline]
    pub fn locate<T>(&self, at: usize, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(self.text, at))
    }

    /// Takes a punctuation mark, if it is next.
    #[inline(always)]
    pub fn eat(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == mark;
        if is_next {
            self.move_to(self.at + 1);
        }
        is_next
    }

    #[inline(always)]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            Err(self.expected_mark(mark))
        }
    }

    #[cold]
    fn expected_mark(&self, mark: u8) -> Error {
        self.expected(format_args!("`{}`", char::from(mark)))
    }

    #[inline(always)]
    pub fn sees(&self, word: &str) -> bool {
        let end = self.at + word.len();
        self.text.get(self.at..end) == Some(word.as_bytes()) && !is(LABEL, self.byte(end))
    }

    /// Takes a keyword, if it is next.
    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_next = self.sees(word);
        if is_next {
            self.move_to(self.at + word.len());
        }
        is_next
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{word}`")))
        }
    }

    /// Takes `...`, if it is next.
    #[inline]
    pub fn eat_ellipsis(&mut self) -> bool {
        self.peek() == b'.' && self.eat_word("...")
    }

    /// The letters, digits and underscores that come next.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        self.text
            .get(self.at..self.end_of(WORD, self.at))
            .unwrap_or_default()
    }

    /// Takes the letters, digits and underscores that come next.
    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.move_to(self.at + word.len());
        word
    }

    /// Takes the next keyword, if it has a meaning.
    #[inline]
    pub fn eat_known<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let end = self.at + word.len();
        let meant = meaning(word).filter(|_| !is(LABEL, self.byte(end)))?;
        self.move_to(end);
        Some(meant)
    }

    #[inline]
    pub fn expect_known<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Result<T> {
        self.eat_known(meaning).ok_or_else(|| self.expected(what))
    }

    /// Takes `word:`, if that is next.
    pub fn eat_field(&mut self) -> Option<&'a [u8]> {
        let word = self.peek_word();
        let mut after = Self::new(self.text, self.at + word.len());
        (!word.is_empty() && after.eat(b':')).then(|| {
            *self = after;
            word
        })
    }

    /// The number whose digits start at a position, and where they end. `None` past 64 bits.
    #[inline(always)]
    pub fn digits(&self, start: usize) -> (Option<u64>, usize) {
        let (mut number, mut end) = (0_u64, start);
        while let digit @ 0..=9 = self.byte(end).wrapping_sub(b'0') {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        match end - start {
            1..=19 => (Some(number), end),
            _ => (self.long_digits(start, end), end),
        }
    }

    #[cold]
    fn long_digits(&self, start: usize, end: usize) -> Option<u64> {
        str::from_utf8(self.text.get(start..end)?)
            .ok()?
            .parse()
            .ok()
    }

    /// Takes an unsigned number.
    #[inline(always)]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let (number, end) = self.digits(self.at);
        match number.and_then(|number| T::try_from(number).ok()) {
            Some(number) => {
                self.move_to(end);
                Ok(number)
            }
            None => self.other_number(),
        }
    }

    #[cold]
    fn other_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let at = self.at;
        let number = u64::try_from(self.big_integer()?)
            .ok()
            .and_then(|it| T::try_from(it).ok());
        number.ok_or_else(|| self.error_at(at, "the number is out of range"))
    }

    /// Takes `(number)`.
    pub fn number_in_parentheses<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.expect(b'(')?;
        let number = self.number()?;
        self.expect(b')').map(|()| number)
    }

    /// The position after the string whose opening quote is at `at`.
    pub fn end_of_string(&self, at: usize) -> Result<usize> {
        let length = memchr::memchr(b'"', self.text.get(at + 1..).unwrap_or_default());
        Ok(at + 2 + length.ok_or_else(|| self.error_at(at, "this string is never closed"))?)
    }

    /// Takes a string in quotes.
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (start, end) = (self.at + 1, self.end_of_string(self.at)?);
        self.move_to(end);
        Ok(unescape(&self.text[start..end - 1]))
    }

    /// Takes `%` and a number of up to nine digits, if that is next.
    #[inline(always)]
    pub fn eat_local_number(&mut self) -> Option<u32> {
        let [b'%', digits @ ..] = self.text.get(self.at..)?.first_chunk::<11>()? else {
            return None;
        };
        let mut number = 0_u32;
        for (length, digit) in digits
            .iter()
            .map(|byte| byte.wrapping_sub(b'0'))
            .enumerate()
        {
            if digit > 9 {
                return (length > 0).then(|| {
                    self.move_to(self.at + 1 + length);
                    number
                });
            }
            number = number.wrapping_mul(10).wrapping_add(digit.into());
        }
        None
    }

    /// Takes a sigil, such as `%`, and the name after it.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'a>> {
        let start = self.at + 1;
        if !self.byte(start).is_ascii_digit() {
            return self.text_name().map(Name::Text);
        }
        let (number, end) = self.digits(start);
        match number.and_then(|number| u32::try_from(number).ok()) {
            Some(number) if number < u32::MAX => {
                self.move_to(end);
                Ok(Name::Number(number))
            }
            _ => Err(self.error("the number is past the limit of 2^32")),
        }
    }

    fn quoted_name(&mut self) -> Result<Cow<'a, [u8]>> {
        let start = self.at + 1;
        let stop = find(self.text, start, |byte| {
            (byte == b'"') | (byte == b'\\') | (byte == 0)
        });
        if let Some(end) = stop.filter(|&end| self.text[end] == b'"') {
            self.move_to(end + 1);
            return Ok(self.text[start..end].into());
        }
        match self.string()? {
            text if text.contains(&0) => {
                Err(self.error_at(start, "a name cannot hold a zero byte"))
            }
            text => Ok(text),
        }
    }

    fn text_name(&mut self) -> Result<Cow<'a, [u8]>> {
        let start = self.at + 1;
        if self.byte(start) == b'"' {
            self.at = start;
            return self.quoted_name();
        }
        let end = find(self.text, start, |byte| !is_name_byte(byte)).unwrap_or(self.text.len());
        if end == start {
            return Err(self.expected("a name"));
        }
        self.move_to(end);
        Ok(self.text[start..end].into())
    }

    /// Takes `!name`, in which escapes need no quotes.
    pub fn metadata_name(&mut self) -> Result<Cow<'a, [u8]>> {
        if !self.sees_metadata_name() {
            return Err(self.expected("a metadata name"));
        }
        let start = self.at + 1;
        let mut end = self.end_of(NAME, start);
        let is_plain = self.byte(end) != b'\\';
        while self.byte(end) == b'\\' {
            end = self.end_of(NAME, end + 1);
        }
        self.move_to(end);
        let text = &self.text[start..end];
        Ok(if is_plain {
            text.into()
        } else {
            unescape(text)
        })
    }

    #[inline]
    pub fn sees_metadata_name(&self) -> bool {
        let first = self.byte(self.at + 1);
        self.peek() == b'!' && (is(NAME, first) && !first.is_ascii_digit() || first == b'\\')
    }

    /// Takes the label that starts a block, if one is next.
    pub fn eat_label(&mut self) -> Result<Option<Name<'a>>> {
        let is_quoted = self.peek() == b'"';
        let end = if is_quoted {
            self.end_of_string(self.at)?
        } else {
            self.end_of(NAME, self.at)
        };
        if end == self.at || self.byte(end) != b':' {
            return Ok(None);
        }
        let name = match self.digits(self.at) {
            _ if is_quoted => Name::Text(self.quoted_name()?),
            (_, digits_end) if digits_end == end => Name::Number(self.number::<u32>()?),
            _ => Name::Text(self.text[self.at..end].into()),
        };
        self.move_to(end + 1);
        Ok(Some(name))
    }

    /// Whether a string is next, and not a label in quotes.
    pub fn sees_string(&self) -> bool {
        self.peek() == b'"'
            && !self
                .end_of_string(self.at)
                .is_ok_and(|end| self.byte(end) == b':')
    }

    /// After an item of a list: takes a comma, which means more, or the closing mark.
    #[inline(always)]
    pub fn more(&mut self, close: u8) -> Result<bool> {
        if self.eat(b',') {
            Ok(true)
        } else {
            self.expect(close).map(|()| false)
        }
    }
}
