//! The names that the API's declarations are written in.

pub use std::ffi::{CString, c_char, c_longlong, c_ulonglong};

pub use lindworm_ir::open::{Place, Record};
pub use lindworm_ir::{
    Align, AttributeSet, Block, Comdat, Constant, ConstantKind, Error, Flags, Global, GlobalKind,
    Inst, Intrinsic, Metadata, MetadataKind, Opcode, Operation, Result, Type, TypeKind, Value,
    ValueKind,
};

pub use crate::context::{Context, Kind, Scope};
pub use crate::ffi::{
    AnyMetadata, Array, Chars, ContextRef, In, Lent, LongList, Message, ModuleRef, Name,
    NamedMDNodeRef, Numbers, Opaque, OrStop, Out, Scoped, ShortBytes, UseRef,
};
pub use numbers::*;

#[allow(dead_code)]
mod numbers {
    include!(concat!(env!("OUT_DIR"), "/types.rs"));
}
