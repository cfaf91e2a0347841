//! Thread-local variables.
//!
//! Generated code passes a [`Variable`] to [`address_in_this_thread`]. It may do so in a signal
//! handler, so nothing on that way takes a lock or uses the allocator.

mod table;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex};

use crate::error::Fault;
use crate::lock;
use crate::memory::Request;
use crate::system::{self, LibraryVariable};
pub use table::release_copies;

/// The most that one module's thread-locals may take in each thread.
const MAX_BYTES: usize = 1 << 30;

/// Where each thread's copy of some variables comes from.
pub enum Storage {
    /// All of a module's own.
    Module(Template),
    /// One that a shared library defines.
    Library(LibraryVariable),
    /// A weak one that nothing defines.
    Missing,
}

/// How a thread makes its copy. The first bytes are copied from `image`, and the rest are zero.
pub struct Template {
    image: usize,
    image_size: usize,
    block: Request,
    /// Its place in each thread's table, which a later template may get again.
    slot: usize,
    /// No other template ever has it, and it is not zero.
    serial: u64,
}

struct Slots {
    free: BinaryHeap<Reverse<usize>>,
    count: usize,
    last_serial: u64,
}

static SLOTS: Mutex<Slots> = Mutex::new(Slots {
    free: BinaryHeap::new(),
    count: 0,
    last_serial: 0,
});

impl Storage {
    pub fn of_module(image: usize, image_size: usize, block: Request) -> Result<Storage, Fault> {
        if block.size.max(block.alignment) > MAX_BYTES {
            return Err(Fault::HugeThreadLocals(MAX_BYTES));
        }
        system::prepare_thread_exit();
        let mut slots = lock(&SLOTS);
        let slot = slots.free.pop().map_or(slots.count, |it| it.0);
        slots.count = slots.count.max(slot + 1);
        slots.last_serial += 1;
        let serial = slots.last_serial;
        Ok(Storage::Module(Template {
            image,
            image_size,
            block,
            slot,
            serial,
        }))
    }

    /// `None` if the address is that of no thread-local of the running thread's.
    pub fn in_library(address: usize) -> Option<Storage> {
        LibraryVariable::of(address).map(Storage::Library)
    }
}

impl Drop for Template {
    fn drop(&mut self) {
        lock(&SLOTS).free.push(Reverse(self.slot));
    }
}

pub struct Variable {
    pub storage: Arc<Storage>,
    pub offset: usize,
}

impl Variable {
    /// `None` if the system has no memory for this thread's copy.
    #[inline]
    pub fn address(&self) -> Option<*mut u8> {
        let start = match &*self.storage {
            Storage::Module(template) => table::copy_of(template)?,
            Storage::Library(index) => index.address(),
            Storage::Missing => std::ptr::null_mut(),
        };
        Some(start.wrapping_add(self.offset))
    }
}

/// What generated code knows as [`lindworm_code::THREAD_LOCAL_HELPER`].
pub extern "C" fn address_in_this_thread(variable: &Variable) -> *mut u8 {
    (variable.address()).expect("no memory for a thread's own variables")
}
