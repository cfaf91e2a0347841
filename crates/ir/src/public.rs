//! The error type of the promised API, which shows less than the crates' own.

use std::fmt;

use crate::ErrorKind;

/// A result with lindworm's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be read, built, compiled or loaded.
///
/// It prints as a compiler's message does, with the place and the source line where they are known.
pub struct Error(crate::Error);

impl Error {
    /// An error with no place, of the kind [`ErrorKind::Other`].
    pub fn new(message: impl Into<String>) -> Self {
        Self(crate::Error::new(message).of_kind(ErrorKind::Other))
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> &ErrorKind {
        self.0.kind()
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        self.0.message()
    }

    /// The name of the IR function that the fault is in.
    pub fn function(&self) -> Option<&str> {
        self.0.function()
    }

    /// The line and column of the fault in text, both counted from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.0.position().map(|at| (at.line, at.column))
    }

    /// Names the file that the input came from, for the printed message.
    #[must_use]
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        Self(self.0.in_file(file))
    }
}

/// An error of the crates below, as users get it. A `From` would put their type in the API.
pub fn public_error(error: crate::Error) -> Error {
    Error(error)
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The same as `Display`, so that an error that leaves `main` is readable.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Error {}
