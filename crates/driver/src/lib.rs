//! The way from a file or a module to compiled code: the reader, the target, and the threads.

mod hardening;
#[cfg(feature = "readers")]
mod input;
mod optimizer;
mod pipeline;
mod target;
mod timings;

pub use hardening::unhonoured_hardening;
#[cfg(feature = "readers")]
pub use input::{Source, open, read};
pub use lindworm_codegen::Processor;
pub use optimizer::{Passes, Remarks, optimize};
pub use pipeline::{Settings, compile, compile_with};
pub use target::Target;
pub use timings::{Stage, Timings};
