//! The x86-64 target, for Linux: its registers, calling convention, selection and encodings.
//!
//! The code needs SSE2 and, for 128-bit atomics, `cmpxchg16b`.

mod convention;
mod describe;
mod dialect;
mod encode;

mod form;
mod names;
mod registers;
mod select;
mod table;

pub use form::Form;
pub use names::{FEATURE_NAMES, PROCESSOR_NAMES};

/// The data layout of `x86_64-linux-gnu`.
pub const DATA_LAYOUT: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// The x86-64 target.
#[derive(Clone, Copy, Debug)]
pub struct X86;

impl lindworm_codegen::Target for X86 {}
