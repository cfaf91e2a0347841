//! The choice of tier, for objects and the JIT alike.

/// How much time to spend on better code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// The code is ready soonest.
    #[default]
    O0,
    /// Values stay in registers, and vectors use the processor's vector instructions.
    O2,
}
