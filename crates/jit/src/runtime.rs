//! A module's exit and fork handlers, for which a linked program has start-up files.

use crate::module::Image;
use crate::system::{self, Handler};
use std::ffi::{c_int, c_void};
use std::sync::{Arc, OnceLock, Weak};

/// A module's `__dso_handle`. The C library files the module's exit and fork handlers under its
/// address, and runs them at `exit` unless the module is dropped first.
#[derive(Default)]
pub struct Handle {
    pub image: OnceLock<Weak<Image>>,
}

impl Handle {
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    /// # Safety
    ///
    /// `function` must be safe to call until [`Handle::finalize`] is.
    pub unsafe fn at_exit(&self, function: usize) {
        // SAFETY: A function without parameters ignores the argument.
        let status = unsafe {
            system::at_exit(
                function as *const _,
                std::ptr::null_mut(),
                self.address() as *const _,
            )
        };
        assert_eq!(status, 0, "no memory for an exit handler");
    }

    /// Runs the exit handlers and forgets the fork handlers. The module must still be in memory.
    pub fn finalize(&self) {
        // SAFETY: Only running the module's code registers handlers, and whoever did that vouched
        // for them.
        unsafe { system::finalize(self.address() as *const _) };
    }
}

/// A function that also needs the calling module's [`Handle`].
#[derive(Clone, Copy)]
pub struct Adapted {
    pub function: usize,
    /// How many of the caller's arguments it takes.
    pub given: usize,
    /// How many null pointers come between those and the handle.
    pub nulls: usize,
}

impl Adapted {
    pub fn new(function: *const (), given: usize, nulls: usize) -> Self {
        Self {
            function: function.expose_provenance(),
            given,
            nulls,
        }
    }

    pub fn at_thread_exit() -> Self {
        Self::new(at_thread_exit as *const (), 2, 0)
    }
}

pub fn adapted(name: &[u8]) -> Option<Adapted> {
    match name {
        b"atexit" => Some(Adapted::new(system::at_exit as *const (), 1, 1)),
        b"__cxa_atexit" => Some(Adapted::new(system::at_exit as *const (), 2, 0)),
        b"__cxa_thread_atexit" | b"__cxa_thread_atexit_impl" => Some(Adapted::at_thread_exit()),
        _ => system::adapted(name),
    }
}

/// The destructor of one thread's copy of a variable. It keeps its module loaded until it has run.
struct ThreadHandler {
    handler: Handler,
    argument: *mut c_void,
    _image: Arc<Image>,
}

/// # Safety
///
/// The handler must be safe to call with the argument when this thread ends.
unsafe extern "C" fn at_thread_exit(
    handler: Handler,
    argument: *mut c_void,
    owner: &Handle,
) -> c_int {
    unsafe extern "C" fn run(boxed: *mut c_void) {
        // SAFETY: This is the box made below, and its module is still loaded.
        unsafe {
            let boxed = Box::from_raw(boxed.cast::<ThreadHandler>());
            (boxed.handler)(boxed.argument);
        }
    }
    // A module that is being dropped will not be there when the thread ends.
    let Some(_image) = owner.image.get().and_then(Weak::upgrade) else {
        return 0;
    };
    let boxed = Box::into_raw(Box::new(ThreadHandler {
        handler,
        argument,
        _image,
    }));
    // SAFETY: `run` expects this box.
    unsafe { system::at_thread_exit(run, boxed.cast()) }
}
