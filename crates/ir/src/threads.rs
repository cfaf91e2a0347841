//! Shares work among threads, with the outcome that one thread would have.

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Result;

/// How many items a thread takes at a time.
const BATCH: usize = 8;
/// How many items make it worth starting another thread.
const ITEMS_FOR_A_THREAD: usize = 32;

/// How many threads may be used: as many as were asked for, or else one for each processor.
pub fn allowed(asked: Option<NonZeroUsize>) -> usize {
    // The system takes a dozen calls to say.
    static PROCESSORS: OnceLock<Option<NonZeroUsize>> = OnceLock::new();
    let count =
        asked.or_else(|| *PROCESSORS.get_or_init(|| std::thread::available_parallelism().ok()));
    count.map_or(1, usize::from)
}

/// How many threads are worth starting for so many functions.
pub fn useful(asked: Option<NonZeroUsize>, functions: usize) -> usize {
    match functions.div_ceil(ITEMS_FOR_A_THREAD) {
        ..=1 => 1,
        most => allowed(asked).min(most),
    }
}

/// Does `own` on this thread while the others do `work`. If the system grants fewer threads, those
/// must take over the share of the missing ones.
pub fn together(threads: usize, work: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
    std::thread::scope(|scope| {
        for _ in 1..threads {
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        own();
    });
}

/// Each item's outcome in order, at least up to the first error. Each thread makes its own worker.
pub fn map<I: Sync, R: Send + Sync, W: FnMut(&I) -> Result<R>>(
    items: &[I],
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
) -> Vec<Result<R>> {
    let batches: Vec<_> = items
        .chunks(BATCH)
        .map(|batch| (batch, OnceLock::new()))
        .collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = new_worker();
        while let Some((batch, done)) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
            let outcomes: &Vec<_> = done.get_or_init(|| batch.iter().map(&mut worker).collect());
            if outcomes.iter().any(Result::is_err) {
                // Every earlier batch has been taken, so no earlier error is missed.
                next.store(batches.len(), Ordering::Relaxed);
            }
        }
    };
    together(threads, &work, &mut &work);
    batches
        .into_iter()
        .map_while(|(_, done)| done.into_inner())
        .flatten()
        .collect()
}
