//! LLVM 22's intermediate representation, whole.
//!
//! Everything is named by a 32-bit id. A [`Module`] owns the types, constants, attributes, metadata
//! and globals, and adds to the first four through a shared reference, so threads can work on
//! different [`Body`]s at once.

// Some helpers serve only the modules that a feature brings.
#![cfg_attr(not(all(feature = "link", feature = "upgrade")), allow(dead_code))]

pub mod attributes;
mod body;
mod constants;
pub mod copy;
mod crash;
mod data_layout;
mod debug_records;
pub mod edit;
mod error;
pub mod fold;
pub mod gc;
mod globals;
pub mod graph;
mod inst_table;
mod instruction;
pub mod intrinsics;
mod layout;
#[cfg(feature = "link")]
pub mod link;
pub mod metadata;
mod module;
pub mod open;
pub mod public;
mod sort;
mod source;
pub mod spelling;
pub mod store;
pub mod tally;
pub mod threads;
mod types;
#[cfg(feature = "upgrade")]
pub mod upgrade;
mod value;
pub mod verify;

pub use attributes::{AttributeList, AttributeSet, Attributes};
pub use body::{Attachment, Body, Insts};
pub use constants::{
    ConstantKind, Constants, Expression, InlineAsm, MAX_SPELLED_LANES, sign_extend, truncate,
};
pub use crash::CrashNote;
pub use data_layout::DataLayout;
pub use debug_records::{DebugAssignment, DebugOperand, DebugRecord, DebugRecordKind};
pub use error::{Error, ErrorKind, Result, SourcePosition};
pub use globals::*;
pub use inst_table::{CallParts, InstTable};
pub use instruction::*;
pub use intrinsics::Intrinsic;
pub use layout::{Layout, LayoutError, MAX_NESTING};
pub use metadata::{Metadata, MetadataKind, MetadataStore};
pub use module::Module;
pub use sort::Sort;
pub use source::{BodyDecoder, BodySource};
pub use types::{FunctionType, StructType, TargetType, Type, TypeKind, Types, VectorType};
pub use value::{Block, Constant, Global, Inst, Label, Text, Value, ValueKind};
