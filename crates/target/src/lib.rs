//! What code is compiled for: triples, data layouts, processors, their features, and what
//! instructions cost on them.

pub mod costs;
mod layout;
mod machine;
mod processor;
mod triple;
pub mod x86;

pub use machine::{Compilation, Fit, Machine};
pub use processor::Processor;
pub use triple::{Family, System, Triple};
