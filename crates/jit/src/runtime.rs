//! What a linked program gets from start-up files and static archives, where `dlsym` can't look.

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
    fn __stack_chk_fail() -> !;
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

/// Finds what the shared libraries of some systems lack: before glibc 2.33 the `stat` family, and
/// before GCC 13 the conversions to bfloat.
pub fn fallback(name: &[u8]) -> Option<usize> {
    let function = match name {
        b"stat" | b"stat64" => libc::stat as *const (),
        b"fstat" | b"fstat64" => libc::fstat as *const (),
        b"lstat" | b"lstat64" => libc::lstat as *const (),
        b"fstatat" | b"fstatat64" => libc::fstatat as *const (),
        b"mknod" => libc::mknod as *const (),
        b"mknodat" => libc::mknodat as *const (),
        b"__stack_chk_fail_local" => __stack_chk_fail as *const (),
        b"__truncsfbf2" => float_to_bfloat as *const (),
        b"__truncdfbf2" => double_to_bfloat as *const (),
        b"__cpu_model" => return processor_model(c"__cpu_model"),
        b"__cpu_indicator_init" => return processor_model(c"__cpu_indicator_init"),
        _ => return None,
    };
    Some(function.expose_provenance())
}

/// libgcc_s has what `__builtin_cpu_supports` needs, but only for those who name its version.
fn processor_model(name: &std::ffi::CStr) -> Option<usize> {
    // SAFETY: Both strings end in a zero byte.
    let address = unsafe { libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), c"GCC_4.8.0".as_ptr()) };
    (!address.is_null()).then(|| address.expose_provenance())
}

/// Rounds to nearest, ties to even. The result is the low half of a float register.
extern "C" fn float_to_bfloat(value: f32) -> f32 {
    const QUIET: u32 = 0x40;
    let bits = value.to_bits();
    f32::from_bits(if value.is_nan() {
        bits >> 16 | QUIET
    } else {
        (bits + 0x7fff + (bits >> 16 & 1)) >> 16
    })
}

/// Narrows to a float by rounding to odd, after which a second rounding is exact.
extern "C" fn double_to_bfloat(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return float_to_bfloat(nearest);
    }
    let went_away_from_zero = f64::from(nearest).abs() > value.abs();
    let truncated = nearest.to_bits() - u32::from(went_away_from_zero);
    float_to_bfloat(f32::from_bits(truncated | 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bfloat_conversions_round_once_to_even() {
        let tie = 1.0 + 1.0 / 256.0;
        assert_eq!(float_to_bfloat(tie as f32).to_bits(), 0x3f80);
        assert_eq!(float_to_bfloat(1.0 + 3.0 / 256.0).to_bits(), 0x3f82);
        assert_eq!(double_to_bfloat(tie + 1e-12).to_bits(), 0x3f81);
        assert_eq!(double_to_bfloat(tie - 1e-12).to_bits(), 0x3f80);
        assert_eq!(double_to_bfloat(-1e300).to_bits(), 0xff80);
        assert_eq!(double_to_bfloat(1e-300).to_bits(), 0);
        assert_eq!(double_to_bfloat(f64::NAN).to_bits() & 0x7fc0, 0x7fc0);
    }
}
