//! The API's functions, by subject. `ffi` says what their types mean in C.

pub mod aggregates;
pub mod attributes;
pub mod blocks;
pub mod buffers;
pub mod build_arithmetic;
pub mod build_calls;
pub mod build_control;
pub mod build_memory;
pub mod builder;
pub mod calls;
pub mod classes;
pub mod constants;
pub mod contexts;
pub mod debug_builder;
mod debug_draft;
pub mod debug_queries;
pub mod debug_records;
pub mod debug_types;
pub mod debug_variables;
pub mod errors;
pub mod execution;
pub mod expressions;
pub mod formats;
pub mod functions;
pub mod generic_values;
pub mod globals;
pub mod instructions;
pub mod layouts;
pub mod lljit;
pub mod machines;
pub mod metadata;
pub mod modules;
pub mod objects;
pub mod opcodes;
pub mod orc_dylibs;
pub mod orc_layers;
pub mod orc_units;
pub mod passes;
pub mod targets;
pub mod terminators;
pub mod types;
pub mod values;

/// What the declarations and the rows of families name, for the exported functions.
pub mod exported {
    pub use lindworm_ir::DebugRecordKind;
    pub use lindworm_ir::metadata::{Field, dwarf};

    pub use super::buffers::MemoryBuffer;
    pub use super::builder::Builder;
    pub use super::calls::OperandBundle;
    pub use super::classes::Class;
    pub use super::contexts::{DiagnosticHandler, DiagnosticInfo, GLOBAL, YieldCallback};
    pub use super::debug_builder::DIBuilder;
    pub use super::debug_draft::Link;
    pub use super::debug_types::DWARFTypeEncoding;
    pub use super::errors::{ErrorTypeId, FatalErrorHandler};
    pub use super::execution::{ExecutionEngine, JITEventListener};
    pub use super::functions::Data;
    pub use super::generic_values::GenericValue;
    pub use super::lljit::*;
    pub use super::machines::{TargetMachine, TargetMachineOptions};
    pub use super::metadata::{FlagEntries, MetadataEntries};
    pub use super::modules::ModuleProviderRef;
    pub use super::objects::*;
    pub use super::orc_dylibs::*;
    pub use super::orc_layers::*;
    pub use super::orc_units::*;
    pub use super::passes::{PassBuilderOptions, PassManager};
    pub use super::targets::Target;
    pub use crate::context::TargetData;
    pub use crate::engine::memory::*;
    pub use crate::ffi::Word;
    pub use crate::ffi::records::*;
    pub use crate::ffi::system::Symbol;
}
