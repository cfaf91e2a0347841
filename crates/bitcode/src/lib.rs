//! LLVM's bitcode: a reader for what LLVM 14 to 22 write, and a writer for LLVM 22.
//!
//! ```
//! let module = lindworm_text::read(b"define i32 @answer() { ret i32 42 }")?;
//! let bytes = lindworm_bitcode::write(&module)?;
//! assert_eq!(lindworm_bitcode::read(&bytes)?.defined_functions().count(), 1);
//! # Ok::<(), lindworm_ir::Error>(())
//! ```

mod codes;
mod layouts;
mod read;
mod stream;
mod write;

pub use read::{Source, is_bitcode, open, read};
pub use write::write;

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
