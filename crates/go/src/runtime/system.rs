//! What the runtime needs of Linux's C library. The numbers are those of x86-64 and AArch64.

use core::ffi::{CStr, c_char, c_int, c_void};

pub const PROT_NONE: c_int = 0;
pub const PROT_READ_WRITE: c_int = 3;
/// `MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE`
pub const MAP_FRESH: c_int = 0x4022;
pub const MAP_FIXED: c_int = 0x10;
pub const MAP_GROWSDOWN: c_int = 0x100;
pub const MADV_HUGEPAGE: c_int = 14;
pub const SIGSEGV: c_int = 11;
pub const SA_SIGINFO_ONSTACK: c_int = 0x0800_0004;

#[repr(C)]
pub struct SignalAction {
    pub handler: unsafe extern "C" fn(c_int, &SignalInfo),
    pub mask: [u64; 16],
    pub flags: c_int,
    pub restorer: usize,
}

#[repr(C)]
pub struct SignalInfo {
    codes: [c_int; 4],
    pub address: usize,
}

#[repr(C)]
pub struct SignalStack {
    pub start: usize,
    pub flags: c_int,
    pub size: usize,
}

pub type ThreadAttributes = [usize; 8];

unsafe extern "C" {
    pub fn mmap(
        address: usize,
        size: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> usize;
    pub fn mprotect(address: usize, size: usize, protection: c_int) -> c_int;
    pub fn madvise(address: usize, size: usize, advice: c_int) -> c_int;
    pub fn read(file: c_int, bytes: *mut c_void, count: usize) -> isize;
    fn write(file: c_int, bytes: *const c_void, count: usize) -> isize;
    pub safe fn _exit(status: c_int) -> !;
    fn getenv(name: *const c_char) -> *const c_char;
    pub fn sigaction(signal: c_int, action: &SignalAction, old: usize) -> c_int;
    pub fn signal(signal: c_int, handler: usize) -> usize;
    pub fn sigaltstack(stack: &SignalStack, old: usize) -> c_int;
    pub fn pthread_attr_init(attributes: &mut ThreadAttributes) -> c_int;
    pub fn pthread_attr_setstack(
        attributes: &mut ThreadAttributes,
        start: usize,
        size: usize,
    ) -> c_int;
    pub fn pthread_create(
        thread: &mut usize,
        attributes: &ThreadAttributes,
        run: unsafe extern "C" fn(usize) -> usize,
        argument: usize,
    ) -> c_int;
    pub fn pthread_join(thread: usize, result: usize) -> c_int;
}

/// False if not all of the bytes could be written.
pub unsafe fn write_all(file: c_int, mut bytes: &[u8]) -> bool {
    while !bytes.is_empty() {
        match usize::try_from(write(file, bytes.as_ptr().cast(), bytes.len())) {
            Ok(count) => bytes = &bytes[count..],
            Err(_) => return false,
        }
    }
    true
}

pub unsafe fn variable(name: &CStr) -> Option<&'static [u8]> {
    let value = getenv(name.as_ptr());
    (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
}

/// Ends the program, in a way that `recover` cannot stop.
pub unsafe fn fatal(reason: &str) -> ! {
    for part in ["fatal error: ", reason, "\n"] {
        write_all(2, part.as_bytes());
    }
    _exit(2)
}

/// Maps as many bytes as the system allows, up to `size`. Gives their start and number.
pub unsafe fn reserve(mut size: usize, protection: c_int, flags: c_int) -> (usize, usize) {
    while size >= 1 << 20 {
        match mmap(0, size, protection, MAP_FRESH | flags, -1, 0) {
            usize::MAX => size /= 2,
            start => return (start, size),
        }
    }
    fatal("out of memory")
}
