//! Starting a program, and what it asks of the system on its own thread.

use core::ffi::c_int;
use core::{ptr, slice};

use super::collector::Variable;
use super::threads::Call;
use super::{Owned, heap, stacks, system, threads};

const SIGNAL_STACK_SIZE: usize = 1 << 16;
const NANOSECONDS: i64 = 1_000_000_000;

static ARGUMENTS: Owned<&[*const u8]> = Owned::new(&[]);

pub unsafe fn start(
    count: i32,
    arguments: *const *const u8,
    entry: extern "C" fn(),
    variables: *const Variable,
    variable_count: usize,
) -> i32 {
    *ARGUMENTS.get() = slice::from_raw_parts(arguments, count as usize);
    heap::start(slice::from_raw_parts(variables, variable_count));
    let spare = alloc::vec![0_u8; SIGNAL_STACK_SIZE].leak();
    system::sigaltstack(
        &system::SignalStack {
            start: spare.as_ptr() as usize,
            flags: 0,
            size: spare.len(),
        },
        0,
    );
    for signal in [system::SIGSEGV, system::SIGBUS] {
        system::handle(signal, Some(on_fault as *const u8 as usize));
    }
    threads::start();
    stacks::start(entry)
}

unsafe extern "C" fn on_fault(_: c_int, info: &system::SignalInfo) {
    system::fatal(if stacks::is_in_guard(info.address) {
        "stack overflow"
    } else {
        "unexpected fault"
    })
}

pub unsafe fn argument(index: usize) -> *const u8 {
    ARGUMENTS.get().get(index).copied().unwrap_or(ptr::null())
}

pub unsafe fn setting(index: usize) -> *const u8 {
    *system::environ.add(index)
}

pub unsafe fn clock(which: i32) -> i64 {
    let mut time = system::Time::default();
    system::clock_gettime(which, &mut time);
    time[0] * NANOSECONDS + time[1]
}

pub unsafe fn result_of([number, a, b, c, d, e, f]: [usize; 7]) -> isize {
    match system::syscall(number, a, b, c, d, e, f) {
        -1 => -*system::__errno_location() as isize,
        result => result,
    }
}

pub unsafe fn system_call(call: &mut Call) {
    call.result = result_of(call.words);
}

pub unsafe fn wait_for_input(file: i32, nanoseconds: i64) {
    let timeout = [nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS];
    let mut watched = system::Watched {
        file,
        wanted: system::POLLIN,
        found: 0,
    };
    system::ppoll(&mut watched, 1, (nanoseconds >= 0).then_some(&timeout), 0);
}

/// The object with which a recovered panic unwinds.
pub unsafe fn exception() -> usize {
    static EXCEPTION: Owned<[u128; 4]> = Owned::new([0; 4]);
    EXCEPTION.get().as_mut_ptr() as usize
}

/// The function that tells the unwinder never to stop by itself.
pub unsafe fn go_on() -> usize {
    extern "C" fn go_on() -> c_int {
        0
    }
    go_on as *const u8 as usize
}
