//! Signals that would end a command while it has temporary files.

use std::sync::atomic::{AtomicI32, Ordering};

use libc::{SIG_IGN, c_int, sighandler_t};

use crate::system::{FILE_TOO_LARGE, INTERRUPTS};

/// The interrupt that is being held back, or zero.
static PENDING: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int) {
    PENDING.store(signal, Ordering::Relaxed);
}

extern "C" fn overlook(_: c_int) {}

fn handler(function: extern "C" fn(c_int)) -> sighandler_t {
    function as sighandler_t
}

/// Gives the action that the signal had.
fn set(signal: c_int, action: sighandler_t) -> sighandler_t {
    // SAFETY: An action is the system's own, one that the signal had before, or one of the
    // handlers above, which at most store to an atomic.
    unsafe { libc::signal(signal, action) }
}

/// Makes a write past `ulimit -f` fail like any other. Unlike `SIG_IGN`, children do not inherit it.
pub fn survive_the_file_size_limit() {
    if let Some(signal) = FILE_TOO_LARGE {
        set(signal, handler(overlook));
    }
}

/// Whether the work in [`holding_interrupts`] should clean up and return.
pub fn is_interrupted() -> bool {
    PENDING.load(Ordering::Relaxed) != 0
}

/// Does some work. An interrupt meanwhile ends the process only once that has returned.
pub fn holding_interrupts<T>(work: impl FnOnce() -> T) -> T {
    let before = INTERRUPTS.map(|signal| (signal, set(signal, handler(note))));
    for (signal, _) in before.into_iter().filter(|it| it.1 == SIG_IGN) {
        set(signal, SIG_IGN);
    }
    let result = work();
    for (signal, action) in before {
        set(signal, action);
    }
    if is_interrupted() {
        // SAFETY: `raise` touches no memory. Inside another hold, the signal is only noted again.
        unsafe { libc::raise(PENDING.load(Ordering::Relaxed)) };
    }
    result
}
