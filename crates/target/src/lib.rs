//! What code is compiled for: triples, data layouts, processors, their features, and what
//! instructions cost on them.

pub mod costs;
mod facts;
pub mod host;
mod layout;
mod machine;
mod names;
mod processor;
mod target;
mod triple;
pub mod x86;

pub use facts::{Assembler, Facts};
pub use machine::{Compilation, Fit, Machine};
pub use names::Refusals;
pub use processor::Processor;
pub use target::{Architecture, Target};
pub use triple::{Family, System, Triple};
