//! LLVM's bitcode: a reader for what LLVM 14 to 22 write, and a writer for LLVM 22.

mod codes;
mod layouts;
mod read;
mod stream;

pub use read::{Source, is_bitcode, open, read};

use lindworm_ir::Error;

/// The error for a file that breaks the format.
#[cold]
fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("invalid bitcode: {reason}"))
}

/// The error for a record that breaks a rule of the IR.
#[cold]
fn invalid(error: &Error) -> Error {
    damaged(error.message())
}
