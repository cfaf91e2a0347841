//! LLVM's IR and back end in pure Rust.
//!
//! Read what clang or rustc emit, as text or bitcode, and write an object or run the code at once.
//!
//! ```
//! use lindworm::{Jit, Module, Options};
//!
//! let module = Module::read(
//!     "define i32 @twice(i32 %n) {
//!        %sum = add i32 %n, %n
//!        ret i32 %sum
//!      }",
//! )?;
//!
//! let object = module.compile(&Options::new())?;
//! assert!(object.starts_with(b"\x7fELF"));
//!
//! let loaded = Jit::new().add(&module)?;
//! let twice = loaded.routine::<unsafe extern "C" fn(i32) -> i32>("twice")?;
//! // SAFETY: The function has this signature, and only adds.
//! assert_eq!(unsafe { twice(21) }, 42);
//! # Ok::<(), lindworm::Error>(())
//! ```

mod error;
mod jit;
mod module;
mod options;

pub use error::{Error, Result};
pub use jit::Jit;
pub use lindworm_jit::{LoadedModule, Routine, Signature};
pub use module::{Module, compile};
pub use options::Options;
