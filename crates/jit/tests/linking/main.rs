//! Runs small modules of machine code, through object files and through the JIT.

mod data;
mod exceptions;
mod lifetime;
mod objects;
mod support;
mod symbols;
mod tools;
