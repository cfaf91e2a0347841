//! LLVM 22's textual IR: the reader and the printer.
//!
//! ```
//! let module = lindworm_text::read(b"define i32 @answer() { ret i32 42 }")?;
//! assert_eq!(lindworm_text::print(&module), "\ndefine i32 @answer() {\n  ret i32 42\n}\n");
//! # Ok::<(), lindworm_ir::Error>(())
//! ```

mod print;
mod read;
mod words;

pub use print::{BlockPrinter, Part, print, print_function, print_part};
pub use read::{Source, open, read};
