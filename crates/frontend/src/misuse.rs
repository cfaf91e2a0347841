//! Which call of the user's a fault is laid to.

use std::panic::Location;

use lindworm_ir::{Error, ErrorKind};

/// A call of a public method.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    method: &'static str,
    caller: &'static Location<'static>,
}

impl Site {
    #[track_caller]
    pub fn of(method: &'static str) -> Self {
        Self::at(method, Location::caller())
    }

    pub fn at(method: &'static str, caller: &'static Location<'static>) -> Self {
        Self { method, caller }
    }

    #[cold]
    pub fn blame(self, error: &Error) -> Error {
        let (method, caller, message) = (self.method, self.caller, error.message());
        let kind = match error.kind() {
            ErrorKind::Invalid => ErrorKind::Misuse,
            other => other.clone(),
        };
        Error::new(format!("`{method}` at {caller}: {message}")).of_kind(kind)
    }
}

/// What a method returns once its builder has failed. Nothing looks at it again.
pub(crate) trait Fallback {
    const FALLBACK: Self;
}

impl Fallback for () {
    const FALLBACK: Self = ();
}

impl Fallback for u64 {
    const FALLBACK: Self = 0;
}

impl<T> Fallback for Option<T> {
    const FALLBACK: Self = None;
}
