//! macOS on Apple's processors, by Apple's "Porting just-in-time compilers to Apple silicon".
//!
//! Code lies in pages of `MAP_JIT`, which each thread sees either as writable or as executable. So
//! constants and variables get a mapping of their own, and modules share no pages.

mod unwinder;

use std::ffi::{c_char, c_int, c_void};
use std::io;
use std::marker::PhantomData;
use std::ops::Range;

pub(super) use libc::__error as errno;
pub use unwinder::Frames;

use super::Handler;
use super::unix::map_with;
use crate::runtime::Adapted;

/// What `cc` and `c++` link without being asked, with the C library first.
pub const RUNTIME_LIBRARIES: [&str; 2] = ["/usr/lib/libSystem.B.dylib", "/usr/lib/libc++.1.dylib"];

/// The system frees our own thread-locals with the first round, and has run their destructors before.
pub(super) const LAST_EXIT_ROUND: u32 = 1;

unsafe extern "C" {
    fn sys_icache_invalidate(start: usize, size: usize);
    fn _tlv_atexit(handler: Handler, argument: *mut c_void);
}

pub fn map_twice(_shared: usize, _size: usize) -> io::Result<[(usize, usize); 2]> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn map_code_apart(size: usize) -> Option<io::Result<usize>> {
    Some(map_with(
        0,
        size,
        libc::PROT_EXEC,
        libc::MAP_PRIVATE | libc::MAP_JIT,
    ))
}

/// Until it is dropped, this thread can write code and cannot run any that is generated.
pub struct Writing(PhantomData<*const ()>);

impl Writing {
    pub fn start() -> Self {
        // SAFETY: The JIT runs no generated code while it writes a module.
        unsafe { libc::pthread_jit_write_protect_np(0) };
        Self(PhantomData)
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        // SAFETY: This is how every thread starts.
        unsafe { libc::pthread_jit_write_protect_np(1) };
    }
}

pub fn flush_instructions(code: Range<usize>) {
    // SAFETY: The range is mapped and readable, and cleaning a cache changes no contents.
    unsafe { sys_icache_invalidate(code.start, code.len()) };
}

pub fn find_elsewhere(_name: &[u8]) -> Option<usize> {
    None
}

pub fn environment() -> *const *mut c_char {
    // SAFETY: The function gives the address of the process's variable.
    unsafe { *libc::_NSGetEnviron() }
}

/// # Safety
///
/// The handler must be safe to call with the argument when this thread ends.
pub unsafe fn at_thread_exit(handler: Handler, argument: *mut c_void) -> c_int {
    // SAFETY: The caller vouches for the handler.
    unsafe { _tlv_atexit(handler, argument) };
    0
}

pub fn adapted(name: &[u8]) -> Option<Adapted> {
    (name == b"_tlv_atexit").then(Adapted::at_thread_exit)
}
