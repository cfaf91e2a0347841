//! What can go wrong.

use core::fmt;

/// Why stack maps could not be read, or a stack could not be walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The maps are in this version of the format, and not in version 3.
    Version(u8),
    /// The maps end too soon, or contradict themselves.
    Malformed,
    /// The call that returns to this address has a root that is not in a slot off the frame pointer.
    UnreachableRoot(usize),
    /// A managed frame returns to this address, whose stack map has not been added.
    UnknownFrame(usize),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => write!(out, "the stack maps have version {version}, not 3"),
            Self::Malformed => out.write_str("the stack maps are cut short or malformed"),
            Self::UnreachableRoot(address) => write!(
                out,
                "a root of the call at {address:#x} is not in a slot off the frame pointer"
            ),
            Self::UnknownFrame(address) => write!(
                out,
                "no stack map has been added for the managed code at {address:#x}"
            ),
        }
    }
}

impl core::error::Error for Error {}
