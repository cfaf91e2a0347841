//! The x86-64 target: its registers, calling convention, selection and encodings.
//!
//! The code needs SSE2 and, for 128-bit atomics, `cmpxchg16b`.

mod convention;
mod describe;
mod dialect;
mod encode;

mod form;
mod registers;
mod requests;
mod select;
mod table;

pub use form::Form;

/// The x86-64 target.
#[derive(Clone, Copy, Debug)]
pub struct X86;

impl lindworm_codegen::Target for X86 {}
