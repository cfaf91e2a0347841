//! What several folders of passes need. No such folder imports another.

#[macro_use]
pub mod rules;

pub mod dead_code;
pub mod duplicate;
pub mod frames;
pub mod function_facts;
pub mod inlinable;
pub mod lanes;
pub mod library;
pub mod merging;
pub mod object_size;
pub mod pattern;
pub mod scopes;
pub mod simplify;
pub mod specialize;
pub mod splice;
pub mod ssa;
pub mod weights;
