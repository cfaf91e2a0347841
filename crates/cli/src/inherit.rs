//! Gives a program that runs in this process the start that it would have had in its own.

use std::ffi::{CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::ptr;
use std::sync::OnceLock;

use libc::{SIG_DFL, SIG_IGN, SIGBUS, SIGPIPE, SIGSEGV, SIGXFSZ};

/// The signals that Rust's runtime or this command takes over.
const SIGNALS: [c_int; 4] = [SIGPIPE, SIGXFSZ, SIGSEGV, SIGBUS];

/// What the parent left to this process.
struct Inherited {
    is_ignored: [bool; SIGNALS.len()],
    /// Rust's runtime opens each standard file that is not open.
    is_closed: [bool; 3],
}

static INHERITED: OnceLock<Inherited> = OnceLock::new();

/// Runs before Rust's runtime starts.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE: extern "C" fn() = note;

extern "C" fn note() {
    // SAFETY: These calls only ask, and the first fills in its last argument.
    INHERITED.get_or_init(|| unsafe {
        Inherited {
            is_ignored: SIGNALS.map(|signal| {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut action);
                action.sa_sigaction == SIG_IGN
            }),
            is_closed: [0, 1, 2].map(|file| libc::fcntl(file, libc::F_GETFD) < 0),
        }
    });
}

unsafe extern "C" {
    static mut program_invocation_name: *const c_char;
    static mut program_invocation_short_name: *const c_char;
}

/// Undoes what this command has changed in the process, and gives it the program's name.
pub fn restore(name: &OsStr) {
    let inherited = INHERITED.get().expect("the loader has run `note`");
    let folder_length = name
        .as_bytes()
        .iter()
        .rposition(|&byte| byte == b'/')
        .map_or(0, |at| at + 1);
    let no_stack = libc::stack_t {
        ss_sp: ptr::null_mut(),
        ss_flags: libc::SS_DISABLE,
        ss_size: libc::SIGSTKSZ,
    };
    // SAFETY: No other thread runs. The actions are the system's own, and the name is never freed.
    unsafe {
        for (signal, is_ignored) in SIGNALS.into_iter().zip(inherited.is_ignored) {
            libc::signal(signal, if is_ignored { SIG_IGN } else { SIG_DFL });
        }
        libc::sigaltstack(&no_stack, ptr::null_mut());
        for (file, _) in (0..).zip(inherited.is_closed).filter(|it| it.1) {
            libc::close(file);
        }
        if let Ok(name) = CString::new(name.as_bytes()).map(CString::into_raw) {
            program_invocation_name = name;
            program_invocation_short_name = name.add(folder_length);
        }
        *libc::__errno_location() = 0;
    }
}

/// Does some work that an unwinder takes for the outermost frame. So an exception that the program
/// does not catch finds no handler of ours, and `pthread_exit` ends just the thread.
pub fn as_outermost_frame<T>(work: impl FnOnce() -> T) -> T {
    extern "C-unwind" fn enter(work: &mut &mut dyn FnMut()) {
        work();
    }
    let (mut work, mut result) = (Some(work), None);
    let mut once = || result = work.take().map(|work| work());
    call_without_caller(&mut (&mut once as &mut dyn FnMut()), enter);
    result.expect("the work has returned")
}

/// No JIT runs on other processors.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn call_without_caller(
    argument: &mut &mut dyn FnMut(),
    function: extern "C-unwind" fn(&mut &mut dyn FnMut()),
) {
    function(argument);
}

/// Calls `function(argument)` from a frame whose unwind record gives no return address.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[unsafe(naked)]
extern "C" fn call_without_caller(
    argument: &mut &mut dyn FnMut(),
    function: extern "C-unwind" fn(&mut &mut dyn FnMut()),
) {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call rsi",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined x30",
        "str x30, [sp, #-16]!",
        ".cfi_adjust_cfa_offset 16",
        "blr x1",
        "ldr x30, [sp], #16",
        ".cfi_adjust_cfa_offset -16",
        "ret",
        ".cfi_endproc",
    );
}
