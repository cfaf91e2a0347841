//! Tables that grow through a shared reference.
//!
//! Workers decode and compile bodies while they share one module, yet a body can mention a type or
//! a constant that the module has not seen. These tables never move an entry, so reading takes no
//! lock; only adding does.

mod append;
mod chunks;
mod interner;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use append::AppendVec;
pub use interner::Interner;

/// Locks a table. Entries are complete before they are visible, so a panic elsewhere does no harm.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
