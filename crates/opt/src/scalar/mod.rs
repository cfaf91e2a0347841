//! Passes on one function.

pub mod coerce;
pub mod dse;
pub mod expectations;
pub mod gvn;
pub mod hints;
pub mod jump_threading;
pub mod mem2reg;
pub mod memcpyopt;
pub mod reassociate;
pub mod sccp;
pub mod simplifycfg;
pub mod sink;
pub mod slp;
pub mod sroa;
pub mod tail_calls;
mod tail_recursion;
