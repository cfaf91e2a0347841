//! Each thread's copies of the modules' thread-locals, in pages straight from the system.
//!
//! A copy is made at its first use, while signals are blocked. It is freed when the thread ends, or
//! when the thread uses the module that next gets its slot.

use super::Template;
use crate::memory::Mapping;
use crate::system::{release_at_thread_exit, undisturbed};
use std::mem::{self, MaybeUninit};
use std::ptr;

use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

/// All zeros are an empty entry.
struct Entry {
    /// That of the copy's template. A handler may set it while the thread is looking.
    serial: AtomicU64,
    start: *mut u8,
    pages: MaybeUninit<Mapping>,
}

/// The entries are in pieces that never move, as a handler may add one during a search. Piece `n`
/// has `FIRST_PIECE << n` of them.
const FIRST_PIECE: usize = 128;
const PIECES: usize = 24;

thread_local! {
    /// Has no destructor, so it still works while those of C++ and Rust variables run.
    static TABLE: [AtomicPtr<Entry>; PIECES] = const { [const { AtomicPtr::new(ptr::null_mut()) }; PIECES] };
}

/// A slot's piece, and its index there.
fn place(slot: usize) -> (usize, usize) {
    let piece = (slot / FIRST_PIECE + 1).ilog2() as usize;
    (piece, slot + FIRST_PIECE - (FIRST_PIECE << piece))
}

fn piece_bytes(piece: usize) -> usize {
    (FIRST_PIECE << piece) * size_of::<Entry>()
}

/// The start of this thread's copy, unless the system has no memory for it.
#[inline]
pub fn copy_of(template: &Template) -> Option<*mut u8> {
    let (piece, index) = place(template.slot);
    let entries = TABLE.with(|table| table[piece].load(Ordering::Acquire));
    // SAFETY: A piece has this entry, and only this thread uses it.
    unsafe {
        if !entries.is_null()
            && (*entries.add(index)).serial.load(Ordering::Acquire) == template.serial
        {
            return Some((*entries.add(index)).start);
        }
    }
    undisturbed(|| make_copy(template))
}

fn make_copy(template: &Template) -> Option<*mut u8> {
    let (piece, index) = place(template.slot);
    let mut entries = TABLE.with(|table| table[piece].load(Ordering::Acquire));
    if entries.is_null() {
        entries = Mapping::private(piece_bytes(piece)).ok()?.into_raw().cast();
        TABLE.with(|table| table[piece].store(entries, Ordering::Release));
        release_at_thread_exit();
    }
    // SAFETY: The piece has this entry, and nothing else runs on this thread.
    let entry = unsafe { &mut *entries.add(index) };
    // A handler may have come first.
    if *entry.serial.get_mut() != template.serial {
        let pages = Mapping::private(template.block.size + template.block.alignment).ok()?;
        entry.clear();
        entry.start = ptr::with_exposed_provenance_mut(
            pages.start().next_multiple_of(template.block.alignment),
        );
        // SAFETY: The image is the first part of the block, and its module is alive.
        unsafe {
            (entry.start).copy_from_nonoverlapping(template.image as *const u8, template.image_size)
        };
        entry.pages.write(pages);
        entry.serial.store(template.serial, Ordering::Release);
    }
    Some(entry.start)
}

impl Entry {
    fn clear(&mut self) {
        if mem::take(self.serial.get_mut()) != 0 {
            // SAFETY: An entry with a serial has pages, and their thread or their module has ended.
            unsafe { self.pages.assume_init_drop() };
        }
    }
}

/// Frees the copies of a thread that is ending.
pub fn release_copies() {
    for piece in 0..PIECES {
        let entries = TABLE.with(|table| table[piece].swap(ptr::null_mut(), Ordering::AcqRel));
        if !entries.is_null() {
            // SAFETY: `make_copy` mapped this piece, and nothing leads to it any more.
            unsafe {
                let all = std::slice::from_raw_parts_mut(entries, FIRST_PIECE << piece);
                all.iter_mut().for_each(Entry::clear);
                drop(Mapping::from_raw(entries.cast(), piece_bytes(piece)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_fill_each_piece_in_turn() {
        assert_eq!(
            [0, 127, 128, 383, 384].map(place),
            [(0, 0), (0, 127), (1, 0), (1, 255), (2, 0)]
        );
    }
}
