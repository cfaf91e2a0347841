//! What Linux and macOS have in common.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::{io, mem, ptr};

use libc::{MAP_ANONYMOUS, MAP_NORESERVE, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
pub use libloading::os::unix::Library;
use lindworm_code::{Code, SectionKind};

use super::{Placed, Rights, check, errno};
use crate::error::Fault;

unsafe extern "C" {
    /// Has a handler called with its argument at `exit`, or when its owner is finalized.
    #[link_name = "__cxa_atexit"]
    pub fn at_exit(handler: *const c_void, argument: *mut c_void, owner: *const c_void) -> c_int;
    #[link_name = "__cxa_finalize"]
    pub fn finalize(owner: *const c_void);
}

pub fn page_size() -> usize {
    // SAFETY: This only reads a value that the kernel gave the process at start-up.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(super) fn map_with(near: usize, size: usize, rights: c_int, flags: c_int) -> io::Result<usize> {
    let (rights, flags) = (PROT_READ | PROT_WRITE | rights, flags | MAP_ANONYMOUS);
    // SAFETY: The kernel picks an address that nothing uses.
    let start = unsafe { libc::mmap(near as *mut _, size, rights, flags, -1, 0) };
    check(start != libc::MAP_FAILED).map(|()| start.expose_provenance())
}

/// Zeroed, writable pages: just after `near`, if that is not zero and there is room.
pub fn map(near: usize, size: usize) -> io::Result<usize> {
    map_with(near, size, 0, MAP_PRIVATE | MAP_NORESERVE)
}

/// # Safety
///
/// The pages must be ours, and nothing may write to them any more.
pub unsafe fn protect(pages: Range<usize>, rights: Rights) -> io::Result<()> {
    let rights = match rights {
        Rights::Read => PROT_READ,
        Rights::Execute => PROT_READ | PROT_EXEC,
    };
    // SAFETY: The caller vouches for the pages.
    check(unsafe { libc::mprotect(pages.start as *mut _, pages.len(), rights) } == 0)
}

/// # Safety
///
/// The pages must be a whole mapping of ours that nothing uses.
pub unsafe fn unmap(start: usize, size: usize) {
    // SAFETY: The caller vouches for the pages.
    unsafe { libc::munmap(start as *mut _, size) };
}

/// # Safety
///
/// The handlers must do only what is allowed around a fork.
pub unsafe fn at_fork([before, in_parent, in_child]: [extern "C" fn(); 3]) {
    // SAFETY: The caller vouches for the handlers.
    let status = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    assert_eq!(status, 0, "no memory for a fork handler");
}

/// Loaded code may leave pointers into a library anywhere, so none is ever unloaded.
///
/// # Safety
///
/// This runs the library's constructors.
pub unsafe fn open_library(path: &Path) -> Result<Library, libloading::Error> {
    // Global, so that a library can use those before it, as on a linker's command line.
    // A name that is missing must be an error now, and not end the process at its first call.
    let flags = libc::RTLD_NODELETE | libc::RTLD_GLOBAL | libc::RTLD_NOW;
    // SAFETY: The caller vouches for the library.
    unsafe { Library::open(Some(path), flags) }
}

/// One of the `RUNTIME_LIBRARIES`.
pub fn open_runtime(index: usize) -> Option<Library> {
    let flags = libc::RTLD_NODELETE | libc::RTLD_LAZY;
    // SAFETY: These are the system's own libraries, which any process may load.
    unsafe { Library::open(Some(super::RUNTIME_LIBRARIES[index]), flags) }.ok()
}

pub fn this_process() -> Library {
    Library::this()
}

pub fn address_in(library: &Library, name: &[u8]) -> Option<usize> {
    // SAFETY: The symbol is only taken as an address.
    let symbol = unsafe { library.get::<*const u8>(name) }.ok()?;
    Some(symbol.into_raw().expose_provenance())
}

pub fn encode_frames(code: &mut Code) -> Result<(), Fault> {
    code.encode_frames();
    Ok(())
}

/// The address of a module's unwind records, if it has any.
pub(super) fn unwind_records(module: &Placed) -> Option<usize> {
    let index = module
        .code
        .sections()
        .iter()
        .position(|it| it.kind == SectionKind::Unwind)?;
    Some(module.sections[index])
}

static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();

thread_local! {
    /// How often the thread's key destructors have run.
    static EXIT_ROUNDS: Cell<u32> = const { Cell::new(0) };
}

/// Does what a signal handler could not, ahead of any use of a thread-local.
pub fn prepare_thread_exit() {
    KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is writable.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(on_thread_exit)) };
        (status == 0).then_some(key)
    });
}

/// Has the running thread's copies of thread-locals freed when it ends.
pub fn release_at_thread_exit() {
    if let Some(&Some(key)) = KEY.get() {
        // SAFETY: The key exists. Its destructor runs for any value but null, and reads none.
        unsafe { libc::pthread_setspecific(key, ptr::dangling()) };
    }
}

/// Other keys' destructors may still use the variables, so this waits for a late round of the four
/// that POSIX grants.
extern "C" fn on_thread_exit(_: *mut c_void) {
    EXIT_ROUNDS.set(EXIT_ROUNDS.get() + 1);
    if EXIT_ROUNDS.get() < super::LAST_EXIT_ROUND {
        release_at_thread_exit()
    } else {
        crate::thread_local::release_copies()
    }
}

/// Does some work that no signal interrupts, and that leaves `errno` as it was.
#[cold]
pub fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: The sets are written before they are read, and each thread has an `errno`.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        let kept = *errno();
        let result = work();
        *errno() = kept;
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        result
    }
}
