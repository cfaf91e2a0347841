//! What runs when a module, a thread or the process ends. Windows' C library cannot take a handler
//! back, so the lists are ours.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, Once};

use crate::lock;
use crate::runtime::Adapted;
use crate::system::Handler;

struct Pending {
    handler: Handler,
    argument: usize,
    owner: usize,
}

static AT_EXIT: Mutex<Vec<Pending>> = Mutex::new(Vec::new());

/// Has a handler called with its argument at `exit`, or when its owner is finalized.
///
/// # Safety
///
/// It must be a function that is safe to call then.
pub unsafe extern "C" fn at_exit(
    handler: *const c_void,
    argument: *mut c_void,
    owner: *const c_void,
) -> c_int {
    extern "C" fn finalize_all() {
        // SAFETY: Whoever added a handler vouched for it.
        unsafe { finalize(std::ptr::null()) };
    }
    static FIRST: Once = Once::new();
    // SAFETY: The first handler is ours, and the caller vouches for the other.
    let handler = unsafe {
        FIRST.call_once(|| _ = libc::atexit(finalize_all));
        std::mem::transmute::<*const c_void, Handler>(handler)
    };
    lock(&AT_EXIT).push(Pending {
        handler,
        argument: argument.expose_provenance(),
        owner: owner.addr(),
    });
    0
}

/// Runs an owner's handlers, or with null all, from the last. A handler may add others.
///
/// # Safety
///
/// Their code must still be in memory.
pub unsafe fn finalize(owner: *const c_void) {
    let take_last = || {
        let mut list = lock(&AT_EXIT);
        let last = list
            .iter()
            .rposition(|it| owner.is_null() || it.owner == owner.addr())?;
        Some(list.remove(last))
    };
    while let Some(Pending {
        handler, argument, ..
    }) = take_last()
    {
        // SAFETY: Whoever added the handler vouched for it.
        unsafe { handler(argument as *mut _) };
    }
}

/// Runs the thread's handlers, and only then frees the variables that they use.
struct Farewell;

thread_local! {
    static FAREWELL: Farewell = const { Farewell };
    /// It has no destructor, so that a handler can still add to it.
    static AT_THREAD_EXIT: RefCell<std::mem::ManuallyDrop<Vec<(Handler, *mut c_void)>>> = const { RefCell::new(std::mem::ManuallyDrop::new(Vec::new())) };
}

impl Drop for Farewell {
    fn drop(&mut self) {
        while let Some((handler, argument)) = AT_THREAD_EXIT.with_borrow_mut(|list| list.pop()) {
            // SAFETY: Whoever added the handler vouched for it.
            unsafe { handler(argument) };
        }
        AT_THREAD_EXIT.with_borrow_mut(|list| list.shrink_to_fit());
        crate::thread_local::release_copies();
    }
}

/// # Safety
///
/// The handler must be safe to call with the argument when this thread ends.
pub unsafe fn at_thread_exit(handler: Handler, argument: *mut c_void) -> c_int {
    release_at_thread_exit();
    AT_THREAD_EXIT.with_borrow_mut(|list| list.push((handler, argument)));
    0
}

pub fn adapted(_name: &[u8]) -> Option<Adapted> {
    None
}

pub fn prepare_thread_exit() {}

/// Has the running thread's copies of thread-locals freed when it ends.
pub fn release_at_thread_exit() {
    _ = FAREWELL.try_with(|_| ());
}

/// No signal interrupts a thread here.
pub fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    work()
}
