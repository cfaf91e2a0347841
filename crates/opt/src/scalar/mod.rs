//! Passes on one function.

pub mod coerce;
pub mod dse;
pub mod expectations;
pub mod gvn;
pub mod hints;
pub mod jump_threading;
#[cfg(feature = "passes")]
pub mod mem2reg;
pub mod memcpyopt;
#[cfg(feature = "passes")]
pub mod reassociate;
#[cfg(feature = "passes")]
pub mod sccp;
pub mod simplifycfg;
pub mod sink;
pub mod slp;
pub mod sroa;
pub mod tail_calls;
mod tail_recursion;
