//! LLVM 22's C API on lindworm. `install` builds it as `libLLVM`, and `docs/llvm-c.md` is its manual.
//!
//! `api` has each function in safe Rust. The build script makes the exported functions and the headers
//! from those declarations, with the conversions in `ffi`. `context` keeps the IR that handles name,
//! and `engine` is the JIT behind both MCJIT and ORC.

#![allow(
    non_snake_case,
    non_upper_case_globals,
    reason = "the API has LLVM's names"
)]
#![allow(clippy::too_many_arguments, reason = "and LLVM's parameters")]
#![allow(clippy::boxed_local, reason = "a `Box` says who owns an argument")]
#![allow(
    clippy::upper_case_acronyms,
    reason = "the headers take the types' names"
)]
#![deny(unsafe_code)]

#[macro_use]
#[allow(unsafe_code)]
mod ffi;

mod api;
mod context;
mod engine;
mod prelude;

/// The functions that C calls.
#[doc(hidden)]
#[allow(unsafe_code, unused, missing_docs, private_interfaces, clippy::all)]
#[allow(clippy::undocumented_unsafe_blocks, improper_ctypes_definitions)]
pub mod exports {
    use crate::api::{self, exported::*};
    use crate::ffi::{self, Argument, Output};
    use crate::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}
