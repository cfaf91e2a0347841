//! What the runtime needs of Linux's C library. The numbers are those of x86-64 and AArch64.

use core::ffi::{CStr, c_char, c_int, c_void};

pub const PROT_NONE: c_int = 0;
pub const PROT_READ_WRITE: c_int = 3;
/// `MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE`
pub const MAP_FRESH: c_int = 0x4022;
pub const MAP_GROWSDOWN: c_int = 0x100;
pub const MADV_DONTNEED: c_int = 4;
pub const MADV_HUGEPAGE: c_int = 14;
pub const MADV_NOHUGEPAGE: c_int = 15;
pub const SIGBUS: c_int = 7;
pub const SIGSEGV: c_int = 11;
/// `SA_SIGINFO | SA_ONSTACK | SA_RESTART`
const HANDLER_FLAGS: c_int = 0x1800_0004;
pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
pub const POLLIN: i16 = 1;
/// `EFD_CLOEXEC | EFD_NONBLOCK`
pub const EVENT_FLAGS: c_int = 0x8_0800;

#[derive(Default)]
#[repr(C)]
struct SignalAction {
    handler: usize,
    mask: [u64; 16],
    flags: c_int,
    restorer: usize,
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

#[repr(C)]
pub struct Watched {
    pub file: c_int,
    pub wanted: i16,
    pub found: i16,
}

/// Seconds and nanoseconds.
pub type Time = [i64; 2];
type ThreadAttributes = [usize; 8];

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
    pub fn write(file: c_int, bytes: *const c_void, count: usize) -> isize;
    pub safe fn _exit(status: c_int) -> !;
    fn getenv(name: *const c_char) -> *const c_char;
    pub static environ: *const *const u8;
    pub fn syscall(number: usize, ...) -> isize;
    pub fn __errno_location() -> *mut c_int;
    pub fn clock_gettime(clock: c_int, time: &mut Time) -> c_int;
    pub fn ppoll(files: &mut Watched, count: usize, timeout: Option<&Time>, mask: usize) -> c_int;
    pub safe fn eventfd(count: u32, flags: c_int) -> c_int;
    pub safe fn usleep(microseconds: u32) -> c_int;
    fn sigaction(signal: c_int, action: Option<&SignalAction>, old: &mut SignalAction) -> c_int;
    pub fn sigaltstack(stack: &SignalStack, old: usize) -> c_int;
    fn pthread_attr_init(attributes: &mut ThreadAttributes) -> c_int;
    fn pthread_attr_setstacksize(attributes: &mut ThreadAttributes, size: usize) -> c_int;
    fn pthread_create(
        thread: &mut usize,
        attributes: &ThreadAttributes,
        run: unsafe extern "C" fn(usize) -> usize,
        argument: usize,
    ) -> c_int;
    fn pthread_detach(thread: usize) -> c_int;
}

/// Gives a signal a handler, if one is given. Says which it had.
pub unsafe fn handle(signal: c_int, handler: Option<usize>) -> usize {
    let action = handler.map(|handler| SignalAction {
        handler,
        flags: HANDLER_FLAGS,
        ..SignalAction::default()
    });
    let mut old = SignalAction::default();
    sigaction(signal, action.as_ref(), &mut old);
    old.handler
}

/// Starts a thread with a small stack, which nothing waits for.
pub unsafe fn start_thread(run: unsafe extern "C" fn(usize) -> usize, argument: usize) {
    let (mut attributes, mut thread) = (ThreadAttributes::default(), 0);
    pthread_attr_init(&mut attributes);
    pthread_attr_setstacksize(&mut attributes, 1 << 18);
    if pthread_create(&mut thread, &attributes, run, argument) != 0 {
        fatal("cannot start a thread");
    }
    pthread_detach(thread);
}

pub unsafe fn variable(name: &CStr) -> Option<&'static [u8]> {
    let value = getenv(name.as_ptr());
    (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
}

/// Ends the program, in a way that `recover` cannot stop.
pub unsafe fn fatal(reason: &str) -> ! {
    for part in ["fatal error: ", reason, "\n"] {
        write(2, part.as_ptr().cast(), part.len());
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
