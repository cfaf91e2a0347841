//! The rules that make IR valid.
//!
//! [`check_instruction`] looks at one instruction's types. A [`BodyVerifier`] adds everything else
//! about a body, and [`verify_module`] everything outside bodies. After them, code may trust types,
//! operand counts, indices and dominance, with LLVM's one exception: in a block that the entry
//! does not reach, any value may be used, even by its own instruction.
//!
//! Faults in debug information are looked for separately, because readers drop it and carry on.

/// Returns an error with the message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::verify::failure(format_args!($($message)+)).into());
        }
    };
}

mod attachments;
mod attributes;
mod body;
mod bundles;
mod calls;
mod debug_body;
mod debug_nodes;
mod exceptions;
mod glance;
mod globals;
mod inline_asm;
mod instruction;
mod intrinsics;
mod named;
mod nesting;
mod statepoints;
mod tail_calls;
mod typing;
pub mod usual;

pub use attributes::is_floating;
pub use body::BodyVerifier;
pub use inline_asm::check_inline_asm;
pub use instruction::check_instruction;
pub use nesting::{MAX_SPELLED_PARTS, check_nesting};
pub use statepoints::Statepoints;
pub use typing::{
    check_cast, check_compound_type, check_pointer_auth, element_pointer_type, field_type,
    is_first_class, is_sized,
};

#[cfg(feature = "upgrade")]
pub(crate) use debug_nodes::check_debug_info;

use crate::{Error, Global, Inst, Metadata, Module, Result};

#[cold]
fn failure(message: std::fmt::Arguments<'_>) -> Error {
    Error::new(message.to_string())
}

/// What a fault is in, so that a reader can point at its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Nothing in particular.
    Module,
    /// A function, variable, alias or ifunc.
    Global(Global),
    /// An instruction of the body being verified.
    Inst(Inst),
    /// A metadata node.
    Metadata(Metadata),
}

/// A broken rule, and what broke it.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What is at fault.
    pub place: Place,
    /// What is wrong.
    pub error: Error,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.error
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self {
            place: Place::Module,
            error,
        }
    }
}

impl Place {
    fn blame<T>(self, result: Result<T>) -> Result<T, Fault> {
        result.map_err(|error| Fault { place: self, error })
    }
}

/// Verifies the globals alone, as suits a few that were taken out of their module.
pub fn verify_globals(module: &Module) -> Result<(), Fault> {
    globals::check_globals(module)
}

/// Verifies everything outside bodies.
pub fn verify_module(module: &Module) -> Result<(), Fault> {
    globals::check_globals(module)?;
    named::check_named_metadata(module)?;
    debug_nodes::check_reachable_nodes(module)
}

/// Verifies what functions have attached, which bitcode brings only with their bodies. If debug
/// information has been dropped, they may still lead to invalid nodes of it.
pub(crate) fn verify_function_attachments(module: &Module, has_dropped: bool) -> Result<(), Fault> {
    for (function, data) in module.globals.iter().filter(|it| it.1.body().is_some()) {
        let checked = attachments::check_global_attachments(module, data);
        Place::Global(function).blame(checked.map_err(|error| error.in_function(data.name())))?;
    }
    match has_dropped {
        true => debug_nodes::check_reachable_nodes(module),
        false => Ok(()),
    }
}

/// Verifies a module and its loaded bodies, debug information included.
pub fn verify(module: &Module) -> Result<(), Fault> {
    verify_module(module)?;
    let mut verifier = BodyVerifier::default();
    for (function, data) in module.globals.iter() {
        if let Some(body) = data.body() {
            verifier.verify(module, function, body)?;
            verifier.verify_debug_info(module, function, body)?;
        }
    }
    Ok(())
}

/// The integer of up to 128 bits that a node's operand holds.
fn int_operand(module: &Module, operand: Option<Metadata>) -> Option<u128> {
    module.as_unsigned(module.metadata.constant(operand?)?)
}

/// The string that a node's operand holds.
fn string_operand(module: &Module, operand: Option<Metadata>) -> Option<&[u8]> {
    module.metadata.string(operand?)
}

/// The operands of the node that a node's operand holds.
fn node_operand(module: &Module, operand: Option<Metadata>) -> Option<&[Option<Metadata>]> {
    Some(&module.metadata.node(operand?)?.operands)
}
