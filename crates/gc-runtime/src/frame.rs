//! Managed frames, and the list of those that have called the host.

use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};

/// The instruction that follows each safepoint's call, and does nothing.
const AFTER_SAFEPOINT: &[u8] = if cfg!(target_arch = "aarch64") {
    &0xd28c_6cff_u32.to_le_bytes()
} else {
    b"\x0f\x1f\x80lwgc"
};

/// On AArch64, the bits above these may hold a return address's signature.
const ADDRESS_BITS: usize = if cfg!(target_arch = "aarch64") {
    usize::MAX >> 16
} else {
    usize::MAX
};

/// A managed function that is waiting for a call to return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its frame pointer.
    pub pointer: *mut u8,
    /// Where in it the call returns to.
    pub return_address: usize,
}

impl Frame {
    /// A frame that the runtime has found by its own means. The return address may be signed.
    pub const fn new(pointer: *mut u8, return_address: usize) -> Self {
        Self {
            pointer,
            return_address: return_address & ADDRESS_BITS,
        }
    }

    /// The frame of its caller. Its pointer means nothing unless the caller is managed too.
    ///
    /// # Safety
    ///
    /// This must be a live managed frame.
    pub(crate) unsafe fn caller(self) -> Self {
        let saved = self.pointer.cast::<*mut u8>();
        // SAFETY: On both targets a frame pointer points to the caller's, then the return address.
        unsafe { Self::new(*saved, saved.add(1).read().addr()) }
    }

    /// Whether its call is one of lindworm's safepoints, whatever stack maps are known.
    ///
    /// # Safety
    ///
    /// The return address must be null or lie in readable code.
    pub(crate) unsafe fn is_at_safepoint(self) -> bool {
        let code = ptr::with_exposed_provenance::<u8>(self.return_address);
        // SAFETY: A byte is read only if those before it begin an instruction that goes on.
        let matches = |(at, &byte)| unsafe { code.add(at).read() == byte };
        !code.is_null() && AFTER_SAFEPOINT.iter().enumerate().all(matches)
    }
}

/// What a managed function keeps in its frame while it calls the host.
#[repr(C)]
pub(crate) struct Exit {
    pub previous: *const Exit,
    pub pointer: *mut u8,
    pub return_address: usize,
}

/// The variable in which managed code records its last frame when it calls the host.
///
/// It is one pointer, which starts as null. Each stack that runs managed code needs its own.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct LastFrame(AtomicPtr<Exit>);

impl LastFrame {
    /// The variable while no managed code runs.
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// Its address, for the JIT to give to generated code.
    pub const fn address(&self) -> *const u8 {
        self.0.as_ptr().cast()
    }

    /// Calls `work`, and then puts the variable back as it was, even if `work` unwinds.
    ///
    /// A panic or exception takes the frames that it leaves off the list by itself. This is for a
    /// host that leaves them without unwinding, as `longjmp` does.
    pub fn preserved<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore<'a>(&'a LastFrame, *mut Exit);

        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                self.0.0.store(self.1, Ordering::Relaxed);
            }
        }

        let _restore = Restore(self, self.0.load(Ordering::Relaxed));
        work()
    }

    pub(crate) fn latest(&self) -> *const Exit {
        self.0.load(Ordering::Relaxed)
    }
}
