//! gdb's JIT interface: a list of object files in memory, and a function that gdb breaks on.

use crate::error::Fault;
use crate::lock;
use crate::system::Placed;
use lindworm_code::SectionKind;
use std::ptr::{self, NonNull};
use std::sync::Mutex;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    object_size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

// gdb finds these two by name. They are weak, which stable Rust can say only in assembly, so that
// a program can also link another JIT that defines them.
std::arch::global_asm!(
    ".pushsection .text.__jit_debug_register_code, \"ax\"",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, %function",
    "__jit_debug_register_code:",
    "ret",
    ".popsection",
    ".pushsection .data.__jit_debug_descriptor, \"aw\"",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, %object",
    ".size __jit_debug_descriptor, 24",
    ".balign 8",
    "__jit_debug_descriptor:",
    ".long 1, 0",
    ".quad 0, 0",
    ".popsection",
);

unsafe extern "C" {
    fn __jit_debug_register_code();
    static mut __jit_debug_descriptor: Descriptor;
}

/// Guards the descriptor and every entry.
static LIST: Mutex<()> = Mutex::new(());

/// An object file that the debugger knows until this is dropped.
pub struct DebugObject {
    entry: NonNull<Entry>,
    _object: Vec<u8>,
}

// SAFETY: The entry is touched only under the list's lock.
unsafe impl Send for DebugObject {}
// SAFETY: A shared reference gives access to nothing.
unsafe impl Sync for DebugObject {}

impl DebugObject {
    pub fn of(module: &Placed) -> Result<DebugObject, Fault> {
        let sections = module.code.sections().iter().zip(module.sections);
        let addresses = sections.map(|(section, &address)| {
            if section.kind == SectionKind::Debug {
                0
            } else {
                address as u64
            }
        });
        Ok(Self::register(lindworm_elf::write_loaded(
            module.code,
            &Vec::from_iter(addresses),
        )))
    }

    fn register(object: Vec<u8>) -> DebugObject {
        let entry = NonNull::from(Box::leak(Box::new(Entry {
            next: ptr::null_mut(),
            previous: ptr::null_mut(),
            object: object.as_ptr(),
            object_size: object.len() as u64,
        })));
        let _guard = lock(&LIST);
        // SAFETY: The lock is held, and every entry in the list is alive.
        unsafe {
            let next = __jit_debug_descriptor.first;
            (*entry.as_ptr()).next = next;
            if !next.is_null() {
                (*next).previous = entry.as_ptr();
            }
            __jit_debug_descriptor.first = entry.as_ptr();
            announce(REGISTER, entry);
        }
        DebugObject {
            entry,
            _object: object,
        }
    }
}

impl Drop for DebugObject {
    fn drop(&mut self) {
        let _guard = lock(&LIST);
        // SAFETY: The lock is held, the neighbours are alive, and the entry came from a box.
        unsafe {
            let Entry { next, previous, .. } = *self.entry.as_ptr();
            if !next.is_null() {
                (*next).previous = previous;
            }
            if previous.is_null() {
                __jit_debug_descriptor.first = next;
            } else {
                (*previous).next = next;
            }
            announce(UNREGISTER, self.entry);
            drop(Box::from_raw(self.entry.as_ptr()));
        }
    }
}

/// # Safety
///
/// The list's lock must be held.
unsafe fn announce(action: u32, entry: NonNull<Entry>) {
    // SAFETY: The caller holds the lock, and the function does nothing.
    unsafe {
        __jit_debug_descriptor.action = action;
        __jit_debug_descriptor.relevant = entry.as_ptr();
        __jit_debug_register_code();
    }
}
