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

use lindworm_codegen::{AnyCompiler, Compiler, Context};

pub use form::Form;

/// The x86-64 target.
#[derive(Clone, Copy, Debug)]
pub struct X86;

impl lindworm_codegen::Target for X86 {}

/// A compiler for this target, with the `-O2` tier or else the `-O0` tier.
pub fn compiler(context: Context<'_>, optimizes: bool) -> Box<dyn AnyCompiler + '_> {
    Compiler::<X86>::boxed(context, optimizes)
}
