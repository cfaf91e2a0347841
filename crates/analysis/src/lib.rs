//! Facts about code that passes and back ends share.

pub mod address;
pub mod alias;
pub mod call_graph;
pub mod conditions;
pub mod effects;
pub mod escape;
mod flow;
pub mod integers;
pub mod known_bits;
mod loops;
pub mod memory;
mod nest;
pub mod ranges;
pub mod tbaa;

pub use flow::Flow;
pub use loops::Loops;
pub use nest::Nest;
