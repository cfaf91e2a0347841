//! Passes that look across functions.

pub mod inlinable;
pub mod specialize;
pub mod splice;
