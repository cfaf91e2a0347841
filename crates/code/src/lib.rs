//! Compiled code: bytes, relocations, data, and the tables for unwinding and debugging.
//!
//! A back end hands each [`CompiledFunction`] to a [`CodeBuilder`], which adds the module's
//! variables and makes a [`Code`]. That is all that the ELF writer and the JIT see.

mod builder;
mod debug_info;
mod dwarf;
mod flags;
mod format;
mod function;
mod image;
mod interface;
mod listing;
mod reach;
mod stack_map;

mod unwind;

pub use builder::{CodeBuilder, Directives, name_in_assembly};
pub use flags::{flag_number, flag_text, is_flag_set};
pub use format::Format;
pub use function::*;
pub use image::*;
pub use interface::{Interface, Passed, Prototype};
pub use listing::{Distance, IN_POOL, ListedFunction, Listing, Outline, Point, SourceLine};
pub use reach::{has_local_copy, is_far, is_near};
pub use stack_map::{StackLocation, StackMap, StackRecord};
pub use unwind::{
    Catch, ExceptionTable, Frame, Funclet, Funclets, Handler, NO_STATE, Region, State, Try,
};
