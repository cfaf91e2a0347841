//! What waits for an object's death: weak pointers, finalizers and cleanups.
//!
//! Each has a record in the heap, whose first word is written when the object dies.

use alloc::collections::{BTreeMap, VecDeque};

use super::Owned;
use super::collector::Marker;

/// The kinds. Each cleanup has a higher number of its own.
const WEAK: usize = 0;
const FINALIZER: usize = 1;

struct Watches {
    /// By an address within an object, and the kind.
    records: BTreeMap<(usize, usize), usize>,
    /// The records of the finalizers and cleanups that are to run.
    due: VecDeque<usize>,
}

static WATCHES: Owned<Watches> = Owned::new(Watches {
    records: BTreeMap::new(),
    due: VecDeque::new(),
});

/// Gives the record that counts: an earlier one stays.
pub unsafe fn add(object: usize, kind: usize, record: usize) -> usize {
    *WATCHES
        .get()
        .records
        .entry((object, kind))
        .or_insert(record)
}

pub unsafe fn remove(object: usize, kind: usize) {
    WATCHES.get().records.remove(&(object, kind));
}

pub unsafe fn next_due() -> usize {
    WATCHES.get().due.pop_front().unwrap_or(0)
}

pub unsafe fn due_count() -> usize {
    WATCHES.get().due.len()
}

/// Finishes a marking, and finds what has died.
pub unsafe fn update(marker: &mut Marker) {
    let Watches { records, due } = WATCHES.get();
    records
        .values()
        .chain(&*due)
        .for_each(|&record| marker.mark(record));
    // What a finalizer's object points to has to wait for that finalizer.
    records
        .keys()
        .filter(|it| it.1 == FINALIZER)
        .for_each(|it| marker.mark_from(it.0));
    marker.drain();
    records.retain(|&(object, kind), &mut record| {
        let is_kept = kind > FINALIZER || marker.is_alive(object);
        if !is_kept {
            *(record as *mut usize) = if kind == WEAK { 0 } else { object };
            due.extend((kind == FINALIZER).then_some(record));
        }
        is_kept
    });
    due.iter()
        .for_each(|&record| marker.mark(*(record as *const usize)));
    marker.drain();
    records.retain(|&(object, _), &mut record| {
        due.extend((!marker.is_alive(object)).then_some(record));
        marker.is_alive(object)
    });
}
