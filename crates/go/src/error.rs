//! Places in the source, and the errors that name them.

/// How deeply expressions, statements and declarations that need each other may nest.
pub const MAX_DEPTH: usize = 10_000;

/// A byte of a file, counted through all files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub u32);

impl Position {
    pub fn after(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u32)
    }
}

/// Why a program cannot be compiled.
#[derive(Debug)]
pub struct Error(pub Option<Box<(Option<Position>, String)>>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// One that only follows from another, and is not shown.
    pub const REPORTED: Self = Self(None);

    pub fn new(message: impl Into<String>) -> Self {
        Self(Some((None, message.into()).into()))
    }

    pub fn at(position: Position, message: impl Into<String>) -> Self {
        Self(Some((Some(position), message.into()).into()))
    }

    pub fn too_deep(position: Position) -> Self {
        Self::at(
            position,
            format!("nesting deeper than {MAX_DEPTH} levels is not supported"),
        )
    }

    pub fn moved_to(self, position: Position) -> Self {
        Self(self.0.map(|it| (Some(position), it.1).into()))
    }
}

impl From<lindworm::Error> for Error {
    fn from(error: lindworm::Error) -> Self {
        Self::new(error.to_string())
    }
}
