//! What the JIT must know of the processor that it runs on: the few instructions that it writes
//! itself, and how new code reaches the instruction cache.

#[cfg_attr(
    not(target_arch = "aarch64"),
    allow(dead_code, reason = "tested on every host")
)]
pub mod aarch64;
#[cfg(not(target_arch = "aarch64"))]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub use aarch64::{ADAPTER_SIZE, STUB_SIZE, adapter, stub};
#[cfg(not(target_arch = "aarch64"))]
pub use x86_64::{ADAPTER_SIZE, STUB_SIZE, adapter, stub};

/// Makes every core fetch these addresses afresh. On x86-64 the processor sees to that.
pub fn publish(_code: std::ops::Range<usize>) {
    #[cfg(target_arch = "aarch64")]
    {
        unsafe extern "C" {
            fn __clear_cache(start: usize, end: usize);
        }
        // SAFETY: The range is mapped and readable, and cleaning a cache changes no contents.
        unsafe { __clear_cache(_code.start, _code.end) };
    }
}
