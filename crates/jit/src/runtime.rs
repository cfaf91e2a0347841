//! A module's exit and fork handlers, for which a linked program has start-up files.

use crate::module::Image;
use std::ffi::{c_int, c_void};
use std::sync::{Arc, OnceLock, Weak};

type Handler = unsafe extern "C" fn(*mut c_void);

unsafe extern "C" {
    fn __cxa_atexit(handler: *const c_void, argument: *mut c_void, owner: *const c_void) -> c_int;
    fn __cxa_at_quick_exit(handler: *const c_void, owner: *const c_void) -> c_int;
    fn __cxa_thread_atexit_impl(
        handler: Handler,
        argument: *mut c_void,
        owner: *const c_void,
    ) -> c_int;
    fn __cxa_finalize(owner: *const c_void);
    fn __register_atfork(
        before: *const c_void,
        in_parent: *const c_void,
        in_child: *const c_void,
        owner: *const c_void,
    ) -> c_int;
}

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
            __cxa_atexit(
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
        unsafe { __cxa_finalize(self.address() as *const _) };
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

pub fn adapted(name: &[u8]) -> Option<Adapted> {
    let (function, given, nulls) = match name {
        b"atexit" => (__cxa_atexit as *const (), 1, 1),
        b"__cxa_atexit" => (__cxa_atexit as *const (), 2, 0),
        b"at_quick_exit" => (__cxa_at_quick_exit as *const (), 1, 0),
        b"pthread_atfork" => (__register_atfork as *const (), 3, 0),
        b"__cxa_thread_atexit" | b"__cxa_thread_atexit_impl" => (at_thread_exit as *const (), 2, 0),
        _ => return None,
    };
    Some(Adapted {
        function: function.expose_provenance(),
        given,
        nulls,
    })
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
    // SAFETY: `run` expects this box. Its address tells the C library which file to keep loaded.
    unsafe { __cxa_thread_atexit_impl(run, boxed.cast(), run as *const c_void) }
}
