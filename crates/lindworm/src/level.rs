//! The choice of passes and tier, for objects and the JIT alike.

use lindworm_driver::Passes;

/// How much time to spend on better code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// The code is ready soonest.
    #[default]
    O0,
    /// Values stay in registers, vectors use the processor's vector instructions, and the cheapest
    /// optimizations run.
    O1,
    /// The whole optimizer runs too: inlining, and the passes on memory, branches and loops.
    O2,
}

impl Level {
    pub(crate) fn passes(self) -> Option<Passes> {
        match self {
            Self::O0 => None,
            Self::O1 => Some(Passes::O1),
            Self::O2 => Some(Passes::O2),
        }
    }
}
