//! Finds the end of a bracketed stretch, such as a body, without parsing it.

use lindworm_ir::Result;

use super::cursor::{Cursor, is_name_byte};

/// The position of the first byte from `at` on that `is_special`.
///
/// Whole chunks are tested without a branch, which compiles to vector compares.
#[inline(always)]
pub fn find(text: &[u8], mut at: usize, is_special: impl Fn(u8) -> bool) -> Option<usize> {
    while let Some(chunk) = text.get(at..)?.first_chunk::<16>() {
        let marks =
            u128::from_le_bytes(chunk.map(|byte| u8::from(is_special(byte)).wrapping_neg()));
        if marks != 0 {
            return Some(at + marks.trailing_zeros() as usize / 8);
        }
        at += 16;
    }
    Some(at + text[at..].iter().position(|&byte| is_special(byte))?)
}

impl Cursor<'_> {
    /// Skips from an opening bracket past its partner, minding strings and comments.
    pub fn skip_bracketed(&mut self, open: u8, close: u8) -> Result<()> {
        let (start, mut depth) = (self.at, 1_usize);
        self.expect(open)?;
        // Five bytes matter and one search takes three, so the next of the rarer two is kept.
        let (mut at, mut rare) = (self.at, 0);
        while depth > 0 {
            let rest = &self.text[at..];
            if rare < at {
                rare = at + memchr::memchr2(open, b'/', rest).unwrap_or(rest.len());
            }
            at = memchr::memchr3(close, b'"', b';', &rest[..rare - at]).map_or(rare, |it| at + it);
            let Some(&byte) = self.text.get(at) else {
                return Err(self.error_at(
                    start,
                    format_args!("this `{}` is never closed", char::from(open)),
                ));
            };
            depth = depth + usize::from(byte == open) - usize::from(byte == close);
            at = self.end_of_item(at)?;
        }
        self.move_to(at);
        Ok(())
    }

    /// The end of the string or comment that starts at a position, or else of its byte.
    #[inline]
    fn end_of_item(&self, at: usize) -> Result<usize> {
        match (self.text[at], self.byte(at + 1)) {
            (b'"', _) => self.end_of_string(at),
            (b';', _) | (b'/', b'*') => self
                .end_of_comment(at)
                .ok_or_else(|| self.error_at(at, "this comment is never closed")),
            _ => Ok(at + 1),
        }
    }

    /// Moves to the next use of a keyword before `end`, if there is one.
    pub fn find_word(&mut self, word: &str, end: usize) -> Result<bool> {
        while self.at < end {
            let before = self.byte(self.at.wrapping_sub(1));
            if self.sees(word) && !is_name_byte(before) && !b"%@!".contains(&before) {
                return Ok(true);
            }
            self.at = self.end_of_item(self.at)?;
        }
        Ok(false)
    }
}
