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
//!
//! To generate code, start from [`ModuleBuilder`]. [`ModuleBuilder::declare_c`] calls and defines
//! C functions by their source signature.
//!
//! # Features
//!
//! All but `listings` are on by default. The builder and the JIT need none.
//!
//! | Feature | Adds |
//! |---|---|
//! | `assembler` | Inline and module assembly that holds instructions, through GNU `as` |
//! | `formats` | Reading and writing LLVM's text and bitcode |
//! | `listings` | `Module::assembly` |
//! | `objects` | Writing object files, and caching the JIT's code |
//! | `passes` | `Module::optimize`, `run_passes` and `link`, `Passes` and the module `inspect`; code that uses `llvm.coro.*` or `llvm.gcroot` |
//! | `reactor` | The typed embedded language in the module `reactor` |

#[cfg(feature = "passes")]
pub mod inspect;
mod jit;
#[cfg(feature = "passes")]
mod link;
mod module;
mod options;
#[cfg(feature = "passes")]
mod passes;
#[cfg(feature = "reactor")]
pub mod reactor;
mod stub;

pub use jit::{Compiled, Jit};
pub use lindworm_driver::Level;
pub use lindworm_frontend::{
    AsmOptions, Attribute, Block, CSignature, CType, ComdatSelection, Convention, DebugType,
    DebugVariable, Disposition, Flags, FloatPredicate, Function, FunctionBuilder, Global,
    IntPredicate, Linkage, Lowering, Metadata, ModuleBuilder, Ordering, Passing, Position,
    RmwOperation, Tail, ThreadLocalModel, Type, Value, Variable, Visibility,
};
pub use lindworm_ir::ErrorKind;
pub use lindworm_ir::public::{Error, Result};
pub use lindworm_jit::{LoadedModule, Routine, Signature};
pub use module::Module;
#[cfg(all(feature = "formats", feature = "objects"))]
pub use module::compile;
pub use options::Options;
#[cfg(feature = "passes")]
pub use passes::Passes;
pub use stub::Stub;
