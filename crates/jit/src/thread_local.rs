//! Thread-local variables.
//!
//! Generated code passes a [`Variable`] to [`address_in_this_thread`]. Each thread has a table of
//! its copies, which it makes on first use. They are freed when the thread ends, or, if their
//! module goes first, when the table next grows.

use crate::memory::Request;
use crate::process;
use libloading::os::unix::Library;
use rustc_hash::FxHashMap;
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, OnceLock, Weak};

/// Where each thread's copy of some variables comes from.
pub enum Storage {
    /// All of a module's own. The first bytes are copied from `image`, and the rest are zero.
    Module {
        image: usize,
        image_size: usize,
        layout: Layout,
    },
    /// One that a shared library defines.
    Library {
        library: Arc<Library>,
        name: Vec<u8>,
    },
    /// A weak one that nothing defines.
    Missing,
}

impl Storage {
    /// Returns `None` if no thread could allocate the block.
    pub fn of_module(image: usize, image_size: usize, block: Request) -> Option<Storage> {
        let layout = Layout::from_size_align(block.size.max(1), block.alignment).ok()?;
        Some(Storage::Module {
            image,
            image_size,
            layout,
        })
    }
}

pub struct Variable {
    pub storage: Arc<Storage>,
    pub offset: usize,
}

/// One thread's copy of a [`Storage`].
struct Block {
    /// Also keeps the address, which is the table's key, from being used again.
    storage: Weak<Storage>,
    start: *mut u8,
    /// Present if the memory is ours.
    layout: Option<Layout>,
}

impl Block {
    fn new(storage: &Arc<Storage>) -> Block {
        let (start, layout) = match **storage {
            Storage::Module {
                image,
                image_size,
                layout,
            } => {
                // SAFETY: The layout's size is not zero.
                let start = unsafe { alloc::alloc_zeroed(layout) };
                if start.is_null() {
                    alloc::handle_alloc_error(layout);
                }
                // SAFETY: The image is the first part of the block, and its module is alive.
                unsafe { start.copy_from_nonoverlapping(image as *const u8, image_size) };
                (start, Some(layout))
            }
            Storage::Library {
                ref library,
                ref name,
            } => (
                process::address_in(library, name).unwrap_or(0) as *mut u8,
                None,
            ),
            Storage::Missing => (ptr::null_mut(), None),
        };
        Block {
            storage: Arc::downgrade(storage),
            start,
            layout,
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(layout) = self.layout {
            // SAFETY: `Block::new` allocated this, and its thread or its module has ended.
            unsafe { alloc::dealloc(self.start, layout) };
        }
    }
}

#[derive(Default)]
struct Table {
    blocks: FxHashMap<*const Storage, Block>,
    /// The number of blocks at which those of dropped modules are next swept out.
    sweep_at: usize,
    /// How often the thread's key destructors have run.
    exit_rounds: u32,
}

thread_local! {
    /// Has no destructor, so it still works while those of C++ and Rust variables run.
    static TABLE: Cell<*mut Table> = const { Cell::new(ptr::null_mut()) };
}

/// What generated code knows as [`lindworm_code::THREAD_LOCAL_HELPER`].
pub extern "C" fn address_in_this_thread(variable: &Variable) -> *mut u8 {
    // SAFETY: The table is this thread's own, and nothing else is using it.
    let table = unsafe { TABLE.get().as_ref() };
    let block = table.and_then(|table| table.blocks.get(&Arc::as_ptr(&variable.storage)));
    let start = block.map_or_else(|| add_block(&variable.storage), |block| block.start);
    start.wrapping_add(variable.offset)
}

#[cold]
fn add_block(storage: &Arc<Storage>) -> *mut u8 {
    // Reading a variable must not change `errno`, as allocating might.
    // SAFETY: The C library gives each thread a valid `errno`.
    let errno = unsafe { *libc::__errno_location() };
    let block = Block::new(storage);
    let start = block.start;
    if TABLE.get().is_null() {
        TABLE.set(Box::into_raw(Box::default()));
        free_at_thread_exit();
    }
    // SAFETY: The table is this thread's own, and nothing else is using it.
    let table = unsafe { &mut *TABLE.get() };
    if table.blocks.len() >= table.sweep_at {
        table
            .blocks
            .retain(|_, block| block.storage.strong_count() > 0);
        table.sweep_at = 2 * table.blocks.len();
    }
    table.blocks.insert(Arc::as_ptr(storage), block);
    // SAFETY: As above.
    unsafe { *libc::__errno_location() = errno };
    start
}

fn free_at_thread_exit() {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is writable.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(on_thread_exit)) };
        (status == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: The key exists, and its value is what its destructor expects.
        unsafe { libc::pthread_setspecific(key, TABLE.get().cast()) };
    }
}

/// Other keys' destructors may still use the variables, so this waits for a late round of the four
/// that POSIX grants.
///
/// # Safety
///
/// Only the C library may call it, as the key's destructor.
unsafe extern "C" fn on_thread_exit(table: *mut c_void) {
    // SAFETY: The key's value is this thread's table, which came from a box.
    let mut table = unsafe { Box::from_raw(table.cast::<Table>()) };
    table.exit_rounds += 1;
    if table.exit_rounds < 3 {
        TABLE.set(Box::into_raw(table));
        free_at_thread_exit();
    } else {
        TABLE.set(ptr::null_mut());
    }
}
