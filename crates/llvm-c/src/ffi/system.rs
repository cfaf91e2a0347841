//! What is done on the client's word: running its code, and using its files, memory and libraries.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Write};
use std::mem::{ManuallyDrop, transmute};
use std::os::fd::FromRawFd;
use std::ptr;

use lindworm_ir::{Error, Result};
use lindworm_jit::{Allocator, LoadedModule};

use super::Opaque;
use crate::engine::memory::MemoryManager;

/// A shared library that stays loaded, or the whole process.
#[derive(Clone, Copy)]
pub struct Library(usize);

impl Library {
    pub const PROCESS: Self = Self(0);

    pub fn open(path: &[u8]) -> Result<Self> {
        if path.is_empty() {
            return Ok(Self::PROCESS);
        }
        let path = CString::new(path).expect("it was a C string");
        // SAFETY: The client asks for this library, and so for its constructors.
        unsafe {
            let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
            match handle.is_null() {
                true => Err(Error::new(
                    CStr::from_ptr(libc::dlerror()).to_string_lossy(),
                )),
                false => Ok(Self(handle.expose_provenance())),
            }
        }
    }

    pub fn find(self, name: &[u8]) -> Option<usize> {
        let (handle, name) = (
            ptr::with_exposed_provenance_mut(self.0),
            CString::new(name).ok()?,
        );
        // SAFETY: The handle is `RTLD_DEFAULT` or that of a library that is never closed.
        let address = unsafe { libc::dlsym(handle, name.as_ptr()) };
        (!address.is_null()).then(|| address.expose_provenance())
    }
}

pub fn write_to_descriptor(descriptor: i32, bytes: &[u8], closes: bool) -> io::Result<()> {
    if descriptor < 0 {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // SAFETY: The client lends or gives this descriptor.
    let mut file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
    let outcome = file.write_all(bytes);
    if closes {
        drop(ManuallyDrop::into_inner(file));
    }
    outcome
}

/// Bytes that the client keeps alive and unchanged for as long as a buffer.
#[derive(Clone, Copy)]
pub struct ClientBytes(usize, usize);

impl ClientBytes {
    pub fn of(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr().expose_provenance(), bytes.len())
    }

    pub fn get(&self) -> &[u8] {
        // SAFETY: The client's promise.
        unsafe { super::slice(ptr::with_exposed_provenance(self.0), self.1) }
    }
}

/// The name of a symbol, which its session keeps until it ends.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Symbol(usize);

plain!(Symbol);

impl Symbol {
    pub const NULL: Self = Self(0);

    pub fn of(kept: &CStr) -> Self {
        Self(kept.as_ptr().expose_provenance())
    }

    pub fn name(&self) -> &[u8] {
        // SAFETY: The client uses no symbol after its session.
        unsafe { super::name(ptr::with_exposed_provenance(self.0)) }
    }
}

pub fn run_constructors(module: &LoadedModule) {
    // SAFETY: The client asks for its code to run.
    unsafe { module.initialize() }
}

/// Calls a function that an engine has compiled to take the address of some slots.
pub fn call_with_slots(function: usize, slots: &mut [u128]) {
    // SAFETY: The function has this type, and the client asks for the code that it calls.
    unsafe { transmute::<usize, extern "C" fn(*mut u128)>(function)(slots.as_mut_ptr()) }
}

/// Copies bytes to memory that the client's allocator has just given for them.
pub fn copy_to(address: Opaque, bytes: &[u8]) {
    let target = ptr::with_exposed_provenance_mut::<u8>(address.0);
    // SAFETY: The client's promise.
    unsafe { target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
}

// SAFETY: The client's callbacks give such memory, and free it only when the manager is dropped.
unsafe impl Allocator for MemoryManager {
    fn allocate(&self, blocks: [(usize, usize); 3]) -> io::Result<[usize; 3]> {
        self.allocate_blocks(blocks)
    }
}
