//! Runs a module's start-up code once, after that of the modules which it uses.

use std::ffi::{c_char, c_int};
use std::sync::atomic::Ordering;
use std::{mem, ptr};

use rustc_hash::FxHashSet;

use super::Image;
use crate::system;

/// The type of `main`. The C library passes constructors the same arguments.
pub type Entry =
    unsafe extern "C-unwind" fn(c_int, *const *mut c_char, *const *mut c_char) -> c_int;

impl Image {
    /// Whether all the start-up code has run that this module's functions may depend on.
    pub fn check_readiness(&self) -> bool {
        let has_run =
            |image: &&Image| !image.start_up.is_needed() || image.initialized.is_completed();
        let unchecked = self.not_known_to_be_ready();
        let is_ready = unchecked.iter().all(has_run);
        for image in unchecked.iter().filter(|_| is_ready) {
            image.is_ready.store(true, Ordering::Release);
        }
        is_ready
    }

    /// Those among this module and all that it uses, each after its own dependencies.
    fn not_known_to_be_ready(&self) -> Vec<&Image> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(self, false)];
        while let Some((image, is_finished)) = pending.pop() {
            if is_finished {
                found.push(image);
            } else if !image.is_ready.load(Ordering::Acquire) && seen.insert(ptr::from_ref(image)) {
                pending.push((image, true));
                pending.extend(image.dependencies.iter().rev().map(|it| (&**it, false)));
            }
        }
        found
    }

    /// Starts the modules that this one waits for, and then itself.
    ///
    /// # Safety
    ///
    /// The start-up code must be sound, and the arguments must last as long as the modules.
    pub unsafe fn initialize(&self, count: c_int, vector: *const *mut c_char) {
        for image in self.not_known_to_be_ready() {
            // SAFETY: The caller vouches for them all.
            unsafe { image.initialize_alone(count, vector) };
            image.is_ready.store(true, Ordering::Release);
        }
    }

    /// # Safety
    ///
    /// As for [`Image::initialize`].
    unsafe fn initialize_alone(&self, count: c_int, vector: *const *mut c_char) {
        // SAFETY: The caller vouches for the code. Each pointer is in the module's own data.
        self.initialized.call_once(|| unsafe {
            for &(resolver, pointer) in &self.start_up.resolvers {
                *(pointer as *mut usize) = resolve(resolver);
            }
            // Registered first, so they run after the handlers that the program registers.
            if let Some(handle) = &self.handle {
                for &destructor in &self.start_up.destructors {
                    handle.at_exit(destructor);
                }
            }
            for &constructor in &self.start_up.constructors {
                mem::transmute::<usize, Entry>(constructor)(count, vector, system::environment());
            }
        });
    }
}

/// Calls an ifunc's resolver with the arguments of AArch64's ABI. One for x86-64 takes none.
///
/// # Safety
///
/// The address must be that of a sound resolver.
unsafe fn resolve(resolver: usize) -> usize {
    /// `_IFUNC_ARG_HWCAP`: the second argument is there.
    const HAS_RECORD: u64 = 1 << 62;
    let [first, second] = system::capabilities();
    // SAFETY: The caller vouches for the resolver.
    unsafe {
        let record = [size_of::<[u64; 3]>() as u64, first, second];
        let resolver =
            mem::transmute::<usize, unsafe extern "C" fn(u64, &[u64; 3]) -> usize>(resolver);
        resolver(first | HAS_RECORD, &record)
    }
}
