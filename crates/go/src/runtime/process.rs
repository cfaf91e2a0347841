//! Starting and ending a program, its stack, and its arguments.

use alloc::ffi::CString;
use core::ffi::{CStr, c_int};
use core::{mem, slice};

use super::strings::{Pair, Text};
use super::{collector, heap, system};

/// Go's own limit.
const STACK_SIZE: usize = 1 << 30;
/// The unusable end of the stack.
const GUARD_SIZE: usize = 1 << 19;
const SIGNAL_STACK_SIZE: usize = 1 << 16;
const SIGPIPE: c_int = 13;

static mut ARGUMENTS: &[*const u8] = &[];
static mut STACK_START: usize = 0;

pub unsafe fn start(
    count: i32,
    arguments: *const *const u8,
    entry: extern "C" fn(),
    layouts: *const u32,
    roots: *const collector::Variable,
    root_count: usize,
) -> i32 {
    ARGUMENTS = slice::from_raw_parts(arguments, count as usize);
    heap::start(layouts, slice::from_raw_parts(roots, root_count));
    system::signal(SIGPIPE, 0);
    let (stack, size) = system::reserve(STACK_SIZE, system::PROT_READ_WRITE, system::MAP_GROWSDOWN);
    STACK_START = stack;
    system::mprotect(stack, GUARD_SIZE, system::PROT_NONE);
    let (mut attributes, mut thread) = (Default::default(), 0);
    system::pthread_attr_init(&mut attributes);
    system::pthread_attr_setstack(&mut attributes, stack, size);
    if system::pthread_create(&mut thread, &attributes, run, entry as usize) != 0 {
        system::fatal("cannot start a thread");
    }
    system::pthread_join(thread, 0)
}

unsafe extern "C" fn run(entry: usize) -> usize {
    let spare = alloc::vec![0_u8; SIGNAL_STACK_SIZE].leak();
    system::sigaltstack(
        &system::SignalStack {
            start: spare.as_ptr() as usize,
            flags: 0,
            size: spare.len(),
        },
        0,
    );
    let action = system::SignalAction {
        handler: on_fault,
        mask: [0; 16],
        flags: system::SA_SIGINFO_ONSTACK,
        restorer: 0,
    };
    system::sigaction(system::SIGSEGV, &action, 0);
    mem::transmute::<usize, extern "C" fn()>(entry)();
    exit(0);
    0
}

unsafe extern "C" fn on_fault(_: c_int, info: &system::SignalInfo) {
    let is_overflow = info.address.abs_diff(STACK_START) <= GUARD_SIZE;
    system::fatal(if is_overflow {
        "stack overflow"
    } else {
        "unexpected fault"
    })
}

pub unsafe fn exit(status: isize) {
    system::_exit(status as c_int)
}

pub unsafe fn argument_count() -> usize {
    let arguments = ARGUMENTS;
    arguments.len()
}

pub unsafe fn argument(index: usize) -> Text {
    Text::of_static(CStr::from_ptr(ARGUMENTS[index].cast()).to_bytes())
}

pub unsafe fn environment(name: Text) -> Pair<Text, bool> {
    let value = CString::new(name.bytes())
        .ok()
        .and_then(|name| system::variable(&name));
    Pair(Text::of_static(value.unwrap_or_default()), value.is_some())
}

/// The exception object and the stop function with which a panic unwinds to the next `defer`.
pub unsafe fn unwinding() -> Pair<usize, usize> {
    static mut EXCEPTION: [u128; 4] = [0; 4];

    extern "C" fn go_on() -> c_int {
        0
    }

    Pair(&raw mut EXCEPTION as usize, go_on as *const u8 as usize)
}
