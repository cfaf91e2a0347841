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
    let work = &mut (&mut once as &mut dyn FnMut());
    call_without_caller(work, enter);
    result.expect("the work has returned")
}

/// Defines `call_without_caller`, with one body for each processor that has a JIT. The tests get the
/// text of them all, so that each is assembled and run whatever the host.
macro_rules! bodies {
    ($($processor:literal => [$($line:literal),* $(,)?]),* $(,)?) => {
        /// Calls `function(argument)` from a frame whose unwind record gives no return address.
        #[cfg(any($(target_arch = $processor),*))]
        #[unsafe(naked)]
        extern "C" fn call_without_caller(argument: Work, function: extern "C-unwind" fn(Work)) {
            $(
                #[cfg(target_arch = $processor)]
                std::arch::naked_asm!($($line),*);
            )*
        }

        #[cfg(not(any($(target_arch = $processor),*)))]
        fn call_without_caller(argument: Work, function: extern "C-unwind" fn(Work)) {
            function(argument);
        }

        #[cfg(test)]
        const BODIES: &[(&str, &[&str])] = &[$(($processor, &[$($line),*])),*];
    };
}

type Work<'a, 'b> = &'a mut &'b mut dyn FnMut();

bodies! {
    "x86_64" => [
        ".cfi_startproc",
        ".cfi_undefined rip",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call rsi",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
    ],
    "aarch64" => [
        ".cfi_startproc",
        ".cfi_undefined x30",
        "str x30, [sp, #-16]!",
        ".cfi_adjust_cfa_offset 16",
        "blr x1",
        "ldr x30, [sp], #16",
        ".cfi_adjust_cfa_offset -16",
        "ret",
        ".cfi_endproc",
    ],
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// Counts the frames that an unwinder sees: those of `work` and of its caller, but not `main`'s.
    const PROGRAM: &str = r#"
        #include <stdio.h>
        #include <unwind.h>
        void call_without_caller(const char *, void (*)(const char *));
        static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *frames) {
          *(int *)frames += _Unwind_GetIP(context) != 0;
          return _URC_NO_REASON;
        }
        static void work(const char *text) {
          int frames = 0;
          _Unwind_Backtrace(count, &frames);
          printf("%s %d", text, frames);
        }
        int main(void) { call_without_caller("frames:", work); }
    "#;

    #[test]
    #[ignore = "needs a C compiler for AArch64, and qemu"]
    fn on_aarch64_the_call_returns_and_ends_the_stack() {
        let (_, lines) = super::BODIES.iter().find(|it| it.0 == "aarch64").unwrap();
        let folder = tempfile::tempdir().unwrap();
        let body = format!(
            ".globl call_without_caller\ncall_without_caller:\n{}\n",
            lines.join("\n")
        );
        std::fs::write(folder.path().join("body.s"), body).unwrap();
        std::fs::write(folder.path().join("main.c"), PROGRAM).unwrap();
        let run = |command: &mut Command| command.current_dir(&folder).output().unwrap();
        let built =
            run(Command::new("aarch64-linux-gnu-gcc").args(["-static", "main.c", "body.s"]));
        assert!(built.status.success(), "{built:?}");
        let output = run(Command::new("qemu-aarch64").arg("a.out"));
        assert!(output.status.success(), "{output:?}");
        assert_eq!(output.stdout, b"frames: 2");
    }
}
