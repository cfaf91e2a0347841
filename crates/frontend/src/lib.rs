//! The builder.

pub mod draft;
pub mod marshal;
