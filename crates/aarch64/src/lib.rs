//! The AArch64 target, for Linux: its registers, calling convention, selection and encodings.
//!
//! The code needs only Armv8.0-A, with its floating-point and NEON instructions.

mod convention;
mod describe;
mod dialect;
mod encode;
mod features;
mod fold;
mod form;
mod immediate;
mod opcodes;
mod registers;
mod requests;
mod select;

use lindworm_codegen::{AnyCompiler, Compiler, Context};

pub use form::Form;

/// The AArch64 target.
#[derive(Clone, Copy, Debug)]
pub struct AArch64;

impl lindworm_codegen::Target for AArch64 {}

impl lindworm_codegen::EncodeDirectly for AArch64 {}

/// A compiler for this target, with the `-O2` tier or else the `-O0` tier.
pub fn compiler(context: Context<'_>, optimizes: bool) -> Box<dyn AnyCompiler + '_> {
    Compiler::<AArch64>::boxed(context, optimizes)
}
