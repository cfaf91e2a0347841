//! Notices `fork`, after which two processes see the same code pages and neither may write them.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

static BEGUN: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

/// The time between two forks.
#[derive(Clone, Copy)]
pub struct Epoch(u64);

impl Epoch {
    /// While another thread is forking, this is an epoch that has already ended.
    pub fn now() -> Epoch {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| {
            // SAFETY: The handlers touch only atomics, which is allowed around a fork.
            unsafe { crate::system::at_fork([before, in_parent, in_child]) };
        });
        Epoch(ENDED.load(SeqCst))
    }

    pub fn has_ended(self) -> bool {
        BEGUN.load(SeqCst) != self.0
    }
}

extern "C" fn before() {
    BEGUN.fetch_add(1, SeqCst);
}

extern "C" fn in_parent() {
    ENDED.fetch_add(1, SeqCst);
}

/// Forks that other threads had begun never end in the child, so they all count as ended.
extern "C" fn in_child() {
    ENDED.store(BEGUN.load(SeqCst), SeqCst);
}
