//! The way from a file or a module to compiled code. Every command and library runs a [`Job`].

mod choice;
mod generate;
#[cfg(feature = "readers")]
mod input;
mod job;
#[cfg(feature = "readers")]
mod mistakes;
mod object;
mod options;
#[cfg(feature = "passes")]
mod passes;
mod requests;
mod timings;
mod vetting;

pub use choice::{target_named, target_of};
#[cfg(feature = "readers")]
pub use input::{Source, open, read};
pub use job::Job;
pub use lindworm_opt::check_roots;
#[cfg(feature = "passes")]
pub use lindworm_opt::{Stretch, extract_region, inline_call, split_pipeline};
#[cfg(feature = "readers")]
pub use mistakes::mistaken_for_ir;
pub use object::write_object;
pub use options::{Level, Options};
pub use timings::{Stage, Timings};
