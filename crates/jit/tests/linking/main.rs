//! Runs small modules of machine code, through object files and through the JIT.
//!
//! Windows has only the JIT's side of each test.

mod data;
mod exceptions;
mod lifetime;
#[cfg(target_os = "linux")]
mod objects;
mod support;
mod symbols;
#[cfg(target_os = "linux")]
mod tools;
