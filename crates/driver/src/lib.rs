//! The way from a file or a module to compiled code: the reader, the target, and the threads.

#[cfg(feature = "readers")]
mod input;
#[cfg(feature = "readers")]
mod mistakes;
mod optimizer;
mod pipeline;
mod target;
mod timings;
mod vetting;

#[cfg(feature = "readers")]
pub use input::{Source, open, read};
pub use lindworm_opt::check_roots;
pub use lindworm_target::Processor;
#[cfg(feature = "readers")]
pub use mistakes::mistaken_for_ir;
pub use optimizer::{Passes, Remarks, optimize};
pub use pipeline::{Settings, compile, compile_with};
pub use target::Target;
pub use timings::{Stage, Timings};
