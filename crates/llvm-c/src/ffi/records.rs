//! The structs that the API passes by their layout.

use std::ptr;

use super::system::Symbol;
use super::{Argument, Output};
use crate::context::Scope;
use crate::engine::memory::MemoryManager;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawOptions {
    level: u32,
    code_model: u32,
    keeps_frame_pointers: i32,
    selects_quickly: i32,
    manager: *mut MemoryManager,
}

/// Any code model is served, as the JIT reaches every address.
pub struct McJitOptions {
    pub level: u32,
    pub keeps_frame_pointers: bool,
    pub manager: Option<Box<MemoryManager>>,
}

impl McJitOptions {
    pub const SIZE: usize = size_of::<RawOptions>();

    pub const DEFAULT: Self = Self {
        level: 0,
        keeps_frame_pointers: false,
        manager: None,
    };
}

impl Argument for McJitOptions {
    type Raw = RawOptions;

    unsafe fn from_c(raw: RawOptions, scope: Scope) -> Self {
        Self {
            level: raw.level,
            keeps_frame_pointers: raw.keeps_frame_pointers != 0,
            // SAFETY: It is null, or a manager that the client gives up.
            manager: unsafe { Argument::from_c(raw.manager, scope) },
        }
    }
}

impl Output for McJitOptions {
    type Raw = RawOptions;

    fn into_c(self, _: Scope) -> RawOptions {
        RawOptions {
            level: self.level,
            code_model: crate::prelude::LLVMCodeModelJITDefault,
            keeps_frame_pointers: self.keeps_frame_pointers.into(),
            selects_quickly: 0,
            manager: self.manager.map_or(ptr::null_mut(), Box::into_raw),
        }
    }
}

macro_rules! records {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            $(pub $field: $ty),*
        }

        plain!($name);
    )*};
}

records! {
    SymbolFlags { generic: u8, of_target: u8 }
    CSymbolFlagsMapPair { name: Symbol, flags: SymbolFlags }
    CSymbolMapPair { name: Symbol, address: u64, flags: SymbolFlags }
    CSymbolAliasMapPair { name: Symbol, target: Symbol, flags: SymbolFlags }
    CLookupSetElement { name: Symbol, flags: u32 }
    CSymbolDependenceGroup { unread: [usize; 4] }
}

/// A library to search, and which of its names count.
pub struct CJITDylibSearchOrderElement {
    pub library: usize,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawSearch(*mut crate::api::orc_dylibs::JITDylib, u32);

impl Argument for CJITDylibSearchOrderElement {
    type Raw = RawSearch;

    unsafe fn from_c(RawSearch(library, flags): RawSearch, scope: Scope) -> Self {
        // SAFETY: C passes a living library.
        let library = unsafe { <&crate::api::orc_dylibs::JITDylib>::from_c(library, scope) }.index;
        Self { library, flags }
    }
}
