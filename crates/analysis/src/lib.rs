//! Facts about code that passes and back ends share.

pub mod address;
pub mod alias;
pub mod call_graph;
pub mod conditions;
pub mod dependence;
pub mod effects;
pub mod escape;
mod flow;
pub mod integers;
pub mod known_bits;
mod loops;
pub mod memory;
mod nest;
pub mod ranges;
pub mod recurrence;
pub mod scopes;
pub mod simple_loop;
pub mod tbaa;
pub mod trips;

pub use flow::Flow;
pub use loops::Loops;
pub use nest::Nest;
pub use simple_loop::Loop;
