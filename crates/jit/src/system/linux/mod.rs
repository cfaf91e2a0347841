//! Linux, with glibc.

mod archives;
mod debugger;
mod library_variable;
mod perf;
mod unwinder;

use std::ffi::{c_char, c_int, c_void};
use std::io;
use std::ops::Range;

pub use archives::find_elsewhere;
pub use debugger::DebugObject;
pub(super) use libc::__errno_location as errno;
pub use library_variable::LibraryVariable;
pub use perf::append_to_perf_map;
pub use unwinder::Frames;

use super::unix::{map, map_with, unmap};
use super::{Handler, check};
use crate::runtime::Adapted;

/// What `cc` and `c++` link without being asked, with the C library first.
pub const RUNTIME_LIBRARIES: [&str; 5] = [
    "libc.so.6",
    "libm.so.6",
    "libgcc_s.so.1",
    "libatomic.so.1",
    "libstdc++.so.6",
];

pub(super) const LAST_EXIT_ROUND: u32 = 3;

unsafe extern "C" {
    static mut environ: *const *mut c_char;
    fn __cxa_at_quick_exit(handler: *const c_void, owner: *const c_void) -> c_int;
    fn __cxa_thread_atexit_impl(
        handler: Handler,
        argument: *mut c_void,
        owner: *const c_void,
    ) -> c_int;
    fn __register_atfork(
        before: *const c_void,
        in_parent: *const c_void,
        in_child: *const c_void,
        owner: *const c_void,
    ) -> c_int;
}

/// Two mappings of `size` bytes whose first `shared` bytes are the same pages. They are anonymous,
/// because perf consults its map for no other kind.
pub fn map_twice(shared: usize, size: usize) -> io::Result<[(usize, usize); 2]> {
    let second = map_with(0, shared, 0, libc::MAP_SHARED)?;
    let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: An old size of zero leaves the second in place. The pages replaced or unmapped are new.
    unsafe {
        let mirror = |first: usize| {
            let moved = libc::mremap(second as *mut _, 0, shared, flags, first as *mut c_void);
            check(moved != libc::MAP_FAILED).inspect_err(|_| unmap(first, size))?;
            Ok([(first, size), (second, shared)])
        };
        map(0, size)
            .and_then(mirror)
            .inspect_err(|_| unmap(second, shared))
    }
}

/// Code needs no mapping of its own kind.
pub fn map_code_apart(_size: usize) -> Option<io::Result<usize>> {
    None
}

/// Any thread may write new code at any time.
pub struct Writing;

impl Writing {
    pub fn start() -> Self {
        Self
    }
}

/// Makes every core fetch these addresses afresh. On x86-64 the processor sees to that.
pub fn flush_instructions(_code: Range<usize>) {
    #[cfg(target_arch = "aarch64")]
    {
        unsafe extern "C" {
            fn __clear_cache(start: usize, end: usize);
        }
        // SAFETY: The range is mapped and readable, and cleaning a cache changes no contents.
        unsafe { __clear_cache(_code.start, _code.end) };
    }
    if cfg!(target_arch = "aarch64") {
        // Only a kernel that lacks the barrier, or a sandbox, refuses it. Nothing can stand in.
        let _ = synchronize_cores();
    }
}

/// Has each core that runs a thread of ours drop the instructions that it has already fetched.
fn synchronize_cores() -> io::Result<()> {
    // A process registers once. Later requests to register return at once.
    let commands = [
        libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE,
        libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE,
    ];
    commands.into_iter().try_for_each(|command| {
        // SAFETY: The call takes no pointer and changes no memory.
        check(unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0)
    })
}

pub fn environment() -> *const *mut c_char {
    // SAFETY: Only the pointer is read.
    unsafe { environ }
}

/// What the kernel says of the processor, for ifunc resolvers.
pub fn capabilities() -> [u64; 2] {
    // SAFETY: The calls only read what the kernel gave the process.
    [libc::AT_HWCAP, libc::AT_HWCAP2].map(|it| unsafe { libc::getauxval(it) })
}

/// # Safety
///
/// The handler must be ours, and safe to call with the argument when this thread ends.
pub unsafe fn at_thread_exit(handler: Handler, argument: *mut c_void) -> c_int {
    // SAFETY: The handler's address tells the C library which file to keep loaded.
    unsafe { __cxa_thread_atexit_impl(handler, argument, handler as *const c_void) }
}

pub fn adapted(name: &[u8]) -> Option<Adapted> {
    match name {
        b"at_quick_exit" => Some(Adapted::new(__cxa_at_quick_exit as *const (), 1, 0)),
        b"pthread_atfork" => Some(Adapted::new(__register_atfork as *const (), 3, 0)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn cores_are_synchronized_exactly_if_the_kernel_offers_that() {
        // SAFETY: The call takes no pointer and changes no memory.
        let offers =
            unsafe { libc::syscall(libc::SYS_membarrier, libc::MEMBARRIER_CMD_QUERY, 0, 0) };
        let wanted = i64::from(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
        let is_offered = offers > 0 && offers & wanted != 0;
        assert_eq!(super::synchronize_cores().is_ok(), is_offered);
    }
}
