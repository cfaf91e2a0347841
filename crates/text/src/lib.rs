//! LLVM 22's textual IR: the reader and the printer.
//!
//! ```
//! let module = lindworm_text::read(b"define i32 @answer() { ret i32 42 }")?;
//! assert_eq!(module.defined_functions().count(), 1);
//! # Ok::<(), lindworm_ir::Error>(())
//! ```

mod print;
mod read;
mod words;

pub use print::{print, print_blocks, print_function};
pub use read::{Source, open, read};
