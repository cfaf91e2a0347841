//! Tells libgcc's unwinder about a module's frames.

unsafe extern "C" {
    fn __register_frame(records: *const u8);
    fn __deregister_frame(records: *const u8);
}

/// The zero word that ends the records.
pub const TERMINATOR_SIZE: u64 = 4;

/// Lets exceptions and panics pass through a module until it is dropped.
pub struct Frames(usize);

impl Frames {
    /// # Safety
    ///
    /// Well-formed `.eh_frame` records and a terminator must stay at the address until the drop.
    pub unsafe fn register(address: usize) -> Frames {
        // SAFETY: The caller's promise is all that libgcc asks.
        unsafe { __register_frame(address as *const u8) };
        Frames(address)
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        // SAFETY: These records were registered, and are still there.
        unsafe { __deregister_frame(self.0 as *const u8) };
    }
}
