//! The root of the runtime as an object for executables, which the build script compiles.

#![no_std]
#![allow(dead_code, unused_imports)]

extern crate alloc;

#[path = "mod.rs"]
mod runtime;

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn realloc(old: *mut u8, size: usize) -> *mut u8;
    fn free(old: *mut u8);
    safe fn abort() -> !;
}

struct Malloc;

// SAFETY: The C library's blocks are aligned to 16 bytes, and the runtime needs no more.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: Any size may be asked for.
        unsafe { malloc(layout.size()) }
    }

    unsafe fn realloc(&self, old: *mut u8, _: Layout, size: usize) -> *mut u8 {
        // SAFETY: The caller got the block from this allocator, and so from `malloc`.
        unsafe { realloc(old, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, _: Layout) {
        // SAFETY: As in `realloc`.
        unsafe { free(old) }
    }
}

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

/// Rust's own library names this in its unwind tables. No panic ever passes through its frames.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() -> ! {
    abort()
}
