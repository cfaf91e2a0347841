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
mod names;
mod opcodes;
mod registers;
mod select;

pub use form::Form;
pub use names::{FEATURE_NAMES, PROCESSOR_NAMES};

/// The data layout of `aarch64-linux-gnu`.
pub const DATA_LAYOUT: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";

/// The AArch64 target.
#[derive(Clone, Copy, Debug)]
pub struct AArch64;

impl lindworm_codegen::Target for AArch64 {}
