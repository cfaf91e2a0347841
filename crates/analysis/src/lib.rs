//! Facts about code that passes and back ends share.

pub mod effects;
mod flow;
mod loops;
mod nest;

pub use flow::Flow;
pub use loops::Loops;
pub use nest::Nest;
