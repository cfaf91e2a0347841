//! The table of intrinsics.

/// An intrinsic that the table knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {}
