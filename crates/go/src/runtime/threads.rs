//! What happens beside the thread that runs Go: the clock for preemption, system calls that may
//! block, and signals. The last two wake the scheduler through one file.

use core::ffi::c_int;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};

use super::{process, system};

const TIME_SLICE_MICROSECONDS: u32 = 4000;

/// Generated code looks at this in its loops.
#[unsafe(export_name = "lindworm_go_is_overdue")]
pub static IS_OVERDUE: AtomicBool = AtomicBool::new(false);
static WAKER: AtomicI32 = AtomicI32::new(-1);
/// A bit for each signal that has come, from signal 1.
static SIGNALS: AtomicU64 = AtomicU64::new(0);

#[repr(C)]
pub struct Call {
    /// The number, and then the arguments.
    pub words: [usize; 7],
    /// An error's number is negative.
    pub result: isize,
    is_done: AtomicI32,
}

pub unsafe fn start_ticking() {
    unsafe extern "C" fn tick(_: usize) -> usize {
        loop {
            system::usleep(TIME_SLICE_MICROSECONDS);
            IS_OVERDUE.store(true, Ordering::Relaxed);
        }
    }
    system::start_thread(tick, 0);
}

pub unsafe fn reset_time() {
    IS_OVERDUE.store(false, Ordering::Relaxed);
}

pub unsafe fn waker() -> c_int {
    if WAKER.load(Ordering::Relaxed) < 0 {
        WAKER.store(system::eventfd(0, system::EVENT_FLAGS), Ordering::Relaxed);
    }
    WAKER.load(Ordering::Relaxed)
}

unsafe fn wake() {
    system::write(WAKER.load(Ordering::Relaxed), [1_u64].as_ptr().cast(), 8);
}

pub unsafe fn start_call(call: *mut Call) {
    unsafe extern "C" fn make(call: usize) -> usize {
        let call = call as *mut Call;
        (*call).result = process::result_of((*call).words);
        (*call).is_done.store(1, Ordering::Release);
        wake();
        0
    }
    system::start_thread(make, call as usize);
}

pub unsafe fn is_call_done(call: *const Call) -> i32 {
    (*call).is_done.load(Ordering::Acquire)
}

/// What can be done with a signal. Any other number only asks.
const AS_AT_THE_START: usize = 0;
const IGNORED: usize = 1;
const CAUGHT: usize = 2;
const FATAL: usize = 3;

/// Those that end a C program, but not one in Go: `SIGUSR1`, `SIGUSR2`, `SIGPIPE`, `SIGALRM`, `SIGXCPU`,
/// `SIGXFSZ`, `SIGVTALRM`, `SIGPROF`, `SIGIO` and `SIGPWR`.
const HARMLESS_SIGNALS: [c_int; 10] = [10, 12, 13, 14, 24, 25, 26, 27, 29, 30];

/// Gives 1 if the signal was ignored before.
pub unsafe fn set_signal(number: c_int, handling: usize) -> usize {
    unsafe extern "C" fn note(number: c_int) {
        let error = *system::__errno_location();
        SIGNALS.fetch_or(1 << (number - 1), Ordering::Relaxed);
        wake();
        *system::__errno_location() = error;
    }
    // Unlike ignoring, this does not pass on to other programs.
    extern "C" fn do_nothing() {}
    let handler = match handling {
        _ if matches!(number, system::SIGSEGV | system::SIGBUS) => None,
        AS_AT_THE_START if HARMLESS_SIGNALS.contains(&number) => {
            Some(do_nothing as *const u8 as usize)
        }
        AS_AT_THE_START | FATAL => Some(system::SIG_DFL),
        IGNORED => Some(system::SIG_IGN),
        CAUGHT => Some(note as *const u8 as usize),
        _ => None,
    };
    (system::handle(number, handler) == system::SIG_IGN).into()
}

pub unsafe fn take_signals() -> u64 {
    SIGNALS.swap(0, Ordering::Relaxed)
}

pub unsafe fn start() {
    HARMLESS_SIGNALS
        .into_iter()
        .for_each(|number| _ = set_signal(number, AS_AT_THE_START));
}
