//! A text in the form that is matched, and messages that point into it.

use super::Options;

pub struct Source<'a> {
    pub name: &'a str,
    pub text: Vec<u8>,
    line_starts: Vec<usize>,
}

impl<'a> Source<'a> {
    /// CRLF becomes LF, and each run of spaces and tabs one space, unless whitespace is strict.
    pub fn new(name: &'a str, bytes: &[u8], options: &Options) -> Self {
        let mut text = Vec::with_capacity(bytes.len());
        for &byte in bytes {
            match (text.last_mut(), byte) {
                (Some(last @ b'\r'), b'\n') => *last = b'\n',
                _ if options.strict_whitespace => text.push(byte),
                (Some(b' '), b' ' | b'\t') => {}
                (_, b'\t') => text.push(b' '),
                _ => text.push(byte),
            }
        }
        let after_newlines = memchr::memchr_iter(b'\n', &text).map(|at| at + 1);
        let line_starts = [0].into_iter().chain(after_newlines).collect();
        Self {
            name,
            text,
            line_starts,
        }
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// The line and column of an offset, both counted from 0.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        (line, offset - self.line_starts[line])
    }

    /// A line, with its newline.
    pub fn line(&self, line: usize) -> &[u8] {
        let end = self.line_starts.get(line + 1).copied();
        &self.text[self.line_starts[line]..end.unwrap_or(self.text.len())]
    }

    /// `name:line:column: severity: message`, then the line with a caret under the place.
    pub fn diagnostic(&self, offset: usize, severity: &str, message: &str) -> String {
        let (line, column) = self.position(offset);
        let text = String::from_utf8_lossy(self.line(line));
        format!(
            "{}:{}:{}: {severity}: {message}\n{}\n{}^\n",
            self.name,
            line + 1,
            column + 1,
            text.trim_end_matches('\n'),
            " ".repeat(column)
        )
    }
}
