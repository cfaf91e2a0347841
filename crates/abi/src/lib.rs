//! The C ABI oracle: the IR signature that stands for a C signature, as clang 22 writes it.
//!
//! A [`CType`] has the same layout on every [`Abi`] here and belongs to no module. [`lower`]
//! classifies the result and then each parameter, in one file for each family of conventions.

mod aapcs;
mod c_type;
mod ir_types;
mod lowering;
mod managed;
mod riscv;
mod signature;
mod sysv;
mod target;
mod win64;

pub use c_type::CType;
pub use ir_types::TypeMap;
pub use lowering::{Disposition, Lowering, Part, Passing, lower};
pub use signature::CSignature;
pub use target::Abi;

/// What the crates above need of a [`CType`], kept out of its public methods.
pub mod inspect {
    pub use crate::c_type::{declared_type, is_signed, is_union};
}
