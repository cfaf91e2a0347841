//! LLVM 22's intermediate representation.

pub mod store;
