//! Passes on one function.

pub mod coerce;
pub mod dce;
pub mod dse;
pub mod duplicate;
pub mod gvn;
pub mod hints;
pub mod jump_threading;
pub mod mem2reg;
pub mod memcpyopt;
pub mod merging;
pub mod object_size;
pub mod reassociate;
pub mod sccp;
pub mod simplifycfg;
pub mod sink;
pub mod sroa;
pub mod tail_calls;
pub mod weights;
