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

pub use form::Form;

/// The AArch64 target.
#[derive(Clone, Copy, Debug)]
pub struct AArch64;

impl lindworm_codegen::Target for AArch64 {}

impl lindworm_codegen::EncodeDirectly for AArch64 {}
