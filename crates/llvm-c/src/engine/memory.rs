//! Memory for code that a client's callbacks supply.

use std::ffi::CStr;
use std::io;
use std::sync::atomic::{AtomicU32, Ordering};

use lindworm_jit::LoadedModule;

use crate::ffi::{Object, system};
use crate::prelude::*;

pub type MemoryManagerAllocateCodeSectionCallback =
    Option<extern "C" fn(Opaque, usize, u32, u32, Chars) -> Opaque>;
pub type MemoryManagerAllocateDataSectionCallback =
    Option<extern "C" fn(Opaque, usize, u32, u32, Chars, i32) -> Opaque>;
pub type MemoryManagerFinalizeMemoryCallback = Option<extern "C" fn(Opaque, *mut Message) -> i32>;
pub type MemoryManagerDestroyCallback = Option<extern "C" fn(Opaque)>;
pub type MemoryManagerCreateContextCallback = Option<extern "C" fn(Opaque) -> Opaque>;
pub type MemoryManagerNotifyTerminatingCallback = Option<extern "C" fn(Opaque)>;
pub type MCJITMemoryManager = MemoryManager;

#[derive(Clone, Copy)]
pub struct Callbacks {
    pub code: MemoryManagerAllocateCodeSectionCallback,
    pub data: MemoryManagerAllocateDataSectionCallback,
    pub finalize: MemoryManagerFinalizeMemoryCallback,
    pub destroy: MemoryManagerDestroyCallback,
}

pub struct MemoryManager {
    argument: Opaque,
    callbacks: Callbacks,
    next_section: AtomicU32,
}

impl Object for MemoryManager {}

impl MemoryManager {
    pub fn new(argument: Opaque, callbacks: Callbacks) -> Self {
        let next_section = AtomicU32::new(0);
        Self {
            argument,
            callbacks,
            next_section,
        }
    }

    /// `is_constant` is `None` for code.
    fn section(
        &self,
        name: &CStr,
        (size, alignment): (usize, usize),
        is_constant: Option<bool>,
    ) -> io::Result<usize> {
        let number = self.next_section.fetch_add(1, Ordering::Relaxed);
        let (own, size, name, bytes) = (
            self.argument,
            size.max(1),
            Chars::of(name),
            alignment as u32,
        );
        let address = match is_constant {
            None => self
                .callbacks
                .code
                .map(|it| it(own, size, bytes, number, name)),
            Some(flag) => self
                .callbacks
                .data
                .map(|it| it(own, size, bytes, number, name, flag.into())),
        };
        let address = address
            .map(|it| it.0)
            .filter(|&it| it != 0 && it.is_multiple_of(alignment));
        address.ok_or_else(|| io::Error::other("the memory manager gave no aligned memory"))
    }

    pub fn allocate_blocks(
        &self,
        [code, constants, data]: [(usize, usize); 3],
    ) -> io::Result<[usize; 3]> {
        Ok([
            self.section(c".text", code, None)?,
            self.section(c".rodata", constants, Some(true))?,
            self.section(c".data", data, Some(false))?,
        ])
    }

    /// Hands over the stack maps, which clients know by their section, and has the code made executable.
    pub fn finalize(&self, module: &LoadedModule) -> Result<()> {
        let maps = module.stack_maps();
        if !maps.is_empty() {
            let address = self.section(c".llvm_stackmaps", (maps.len(), 8), Some(true));
            system::copy_to(
                Opaque(address.map_err(|it| Error::new(it.to_string()))?),
                maps,
            );
        }
        let mut message = Message::NULL;
        match self
            .callbacks
            .finalize
            .map_or(0, |it| it(self.argument, &mut message))
        {
            0 => Ok(()),
            _ => Err(Error::new(format!(
                "the memory manager failed: {}",
                message.text()
            ))),
        }
    }
}

impl Drop for MemoryManager {
    fn drop(&mut self) {
        self.callbacks.destroy.inspect(|it| it(self.argument));
    }
}
