//! Facts about code that passes and back ends share.

mod loops;

pub use loops::Loops;
