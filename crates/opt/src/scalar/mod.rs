//! Passes on one function.

pub mod mem2reg;
