//! What the JIT must know of the processor that it runs on: the few instructions that it writes
//! itself.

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
