//! The one error type: what is wrong with the input, and where.

use std::fmt;

/// A result with our [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A place in a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// The text of the line; of a very long one, the part around the place.
    pub excerpt: String,
    /// How many characters of the excerpt come before the place.
    pub excerpt_column: usize,
}

impl SourcePosition {
    /// The place that lies `offset` bytes into `text`.
    pub fn new(text: &[u8], offset: usize) -> Self {
        const REACH: usize = 120;
        let (before, after) = text.split_at(offset.min(text.len()));
        let is_newline = |&byte: &u8| byte == b'\n';
        let left = before.rsplit(is_newline).next().unwrap_or_default();
        let right = after.split(is_newline).next().unwrap_or_default();
        let shown_left = String::from_utf8_lossy(&left[left.len().saturating_sub(REACH)..]);
        let shown_right = String::from_utf8_lossy(&right[..right.len().min(REACH)]);
        let excerpt = format!("{shown_left}{}", shown_right.trim_end());
        Self {
            line: before.iter().filter(|byte| is_newline(byte)).count() + 1,
            column: String::from_utf8_lossy(left).chars().count() + 1,
            excerpt: excerpt.replace(char::is_control, " "),
            excerpt_column: shown_left.chars().count(),
        }
    }
}

/// What sort of fault an error reports, for a program to act on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The IR or the options are malformed, contradict themselves, or are past a limit.
    Invalid,
    /// The IR is valid, but asks for something that lindworm does not do.
    Unsupported,
    /// A builder, a recorder or a list of edits was used wrongly.
    Misuse,
    /// Nothing defines these names. Once something does, the same module can be added again.
    UndefinedSymbols(Vec<String>),
    /// A name is used as another kind of thing, type or convention than it is defined as.
    Mismatch,
    /// A routine was asked for before its module was initialized.
    NotInitialized,
    /// Cached code is damaged, foreign, or for another processor. Compile it again.
    UnusableObject,
    /// The system refused memory, a file or a library.
    System,
    /// The error is the user's own.
    Other,
}

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    function: Option<String>,
    position: Option<SourcePosition>,
}

/// Bad or unsupported input. It prints as `file:line:column: error: in @function: message`,
/// with the parts that are known, and then the source line.
#[derive(Clone)]
pub struct Error(Box<Details>);

impl Error {
    /// An error with no place yet.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::Invalid,
            message: message.into(),
            file: None,
            function: None,
            position: None,
        }))
    }

    /// An error for a valid construct that lindworm cannot compile.
    #[cold]
    pub fn unsupported(construct: impl fmt::Display) -> Self {
        Self::new(format!("{construct} is not supported")).of_kind(ErrorKind::Unsupported)
    }

    /// Says what sort of fault it is, if not [`ErrorKind::Invalid`].
    #[must_use]
    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Names the function, unless one is named already.
    #[must_use]
    pub fn in_function(mut self, name: &[u8]) -> Self {
        let name = || String::from_utf8_lossy(name).into_owned();
        self.0.function.get_or_insert_with(name);
        self
    }

    /// Gives the place, `offset` bytes into `text`, unless one is given already.
    #[must_use]
    pub fn at(mut self, text: &[u8], offset: usize) -> Self {
        let position = || SourcePosition::new(text, offset);
        self.0.position.get_or_insert_with(position);
        self
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the function that it is in.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }

    /// Its place in a text file.
    pub fn position(&self) -> Option<&SourcePosition> {
        self.0.position.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.file, self.position()) {
            (Some(file), Some(at)) => write!(out, "{file}:{}:{}: ", at.line, at.column)?,
            (None, Some(at)) => write!(out, "{}:{}: ", at.line, at.column)?,
            (Some(file), None) => write!(out, "{file}: ")?,
            (None, None) => {}
        }
        out.write_str("error: ")?;
        if let Some(function) = self.function() {
            write!(out, "in @{function}: ")?;
        }
        out.write_str(self.message())?;
        if let Some(at) = self.position() {
            write!(out, "\n{}\n{}^", at.excerpt, " ".repeat(at.excerpt_column))?;
        }
        Ok(())
    }
}

/// The same as `Display`, so that an error that leaves `main` is readable.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_points_into_its_line() {
        let error = Error::new("no such value").at(b"one\r\n  ret %y\r\n", 11);
        let printed = error.in_function(b"f").in_file("a.ll").to_string();
        assert_eq!(
            printed,
            "a.ll:2:7: error: in @f: no such value\n  ret %y\n      ^"
        );
    }
}
