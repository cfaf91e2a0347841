//! The command's allocator. Passes make and drop many short lists, on several threads, and the C
//! library's takes a tenth of `-O2`'s time for that.
//!
//! A small block comes from its thread's list of free blocks of that size, or else from the end of
//! a chunk. Chunks are never given back: a thread that ends leaves its lists to the next that starts.
//! Large blocks are the system's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::Mutex;

const GRAIN: usize = 16;
const LARGEST: usize = 8 << 10;
const CHUNK: usize = 64 << 10;
/// Sizes rise by a grain up to here, and from here on in four steps to each doubling.
const EVEN: usize = 128;
const CLASSES: usize = class_of(LARGEST) + 1;
/// How many threads' lists can wait for a new owner.
const MOST_LEFT: usize = 64;

/// The class of the least blocks that hold so many bytes.
#[inline]
const fn class_of(size: usize) -> usize {
    let last = size - 1;
    if size <= EVEN {
        return last / GRAIN;
    }
    let doublings = (last.ilog2() - EVEN.ilog2()) as usize;
    EVEN / GRAIN + 4 * doublings + (last >> (last.ilog2() - 2) & 3)
}

const fn size_of_class(class: usize) -> usize {
    match class.checked_sub(EVEN / GRAIN) {
        Some(step) => ((5 + step % 4) * (EVEN / 4)) << (step / 4),
        None => (class + 1) * GRAIN,
    }
}

#[inline]
fn small_class(layout: Layout) -> Option<usize> {
    (layout.size() <= LARGEST && layout.align() <= GRAIN).then(|| class_of(layout.size()))
}

/// One thread's memory.
struct Lists {
    /// The first free block of each class. Each starts with the address of the next, or null.
    free: [Cell<*mut u8>; CLASSES],
    /// What is left of the latest chunk.
    rest: Cell<(*mut u8, usize)>,
}

// SAFETY: The blocks in the lists belong to nobody else, so they go wherever the lists do.
unsafe impl Send for Lists {}

/// Passes its thread's lists on when it is dropped.
struct Will;

thread_local! {
    static OWN: Lists = const { Lists::new() };
    static WILL: Will = const { Will };
}

static LEFT: Mutex<([Lists; MOST_LEFT], usize)> =
    Mutex::new(([const { Lists::new() }; MOST_LEFT], 0));

impl Lists {
    const fn new() -> Self {
        Self {
            free: [const { Cell::new(null_mut()) }; CLASSES],
            rest: Cell::new((null_mut(), 0)),
        }
    }

    fn swap(&self, other: &Self) {
        self.free
            .iter()
            .zip(&other.free)
            .for_each(|(own, other)| own.swap(other));
        self.rest.swap(&other.rest);
    }

    #[inline]
    fn take(&self, class: usize) -> *mut u8 {
        let block = self.free[class].get();
        if block.is_null() {
            return self.cut(size_of_class(class));
        }
        // SAFETY: `give` wrote the address of the next block here.
        self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        block
    }

    /// # Safety
    /// The block must be of this class, and no longer in use.
    #[inline]
    unsafe fn give(&self, class: usize, block: *mut u8) {
        // SAFETY: Every block has the room and the alignment for an address.
        unsafe {
            block
                .cast::<*mut u8>()
                .write(self.free[class].replace(block))
        }
    }

    #[inline(never)]
    fn cut(&self, size: usize) -> *mut u8 {
        if self.rest.get().1 < size && !self.refill(size) {
            return null_mut();
        }
        let (block, room) = self.rest.get();
        self.rest.set((block.wrapping_add(size), room - size));
        block
    }

    #[cold]
    fn refill(&self, size: usize) -> bool {
        const LAYOUT: Layout = Layout::new::<[u128; CHUNK / GRAIN]>();
        if self.rest.get().0.is_null() && WILL.try_with(|_| ()).is_ok() {
            self.inherit();
        }
        if self.rest.get().1 >= size {
            return true;
        }
        // SAFETY: The layout has a size.
        let chunk = unsafe { System.alloc(LAYOUT) };
        self.rest
            .set((chunk, if chunk.is_null() { 0 } else { CHUNK }));
        !chunk.is_null()
    }

    /// Takes over from a thread that has ended, in place of the few blocks freed so far.
    fn inherit(&self) {
        if let Ok(mut left) = LEFT.lock()
            && let Some(last) = left.1.checked_sub(1)
        {
            self.swap(&std::mem::replace(&mut left.0[last], Self::new()));
            left.1 = last;
        }
    }
}

impl Drop for Will {
    fn drop(&mut self) {
        if let Ok(mut left) = LEFT.lock()
            && let Some(place) = left.0.get(left.1)
        {
            OWN.with(|own| own.swap(place));
            left.1 += 1;
        }
    }
}

/// See the module's description.
pub struct Allocator;

// SAFETY: A small block is in one list or with one user, and has its class's size. Chunks and sizes
// keep the alignment of a grain. The layout alone decides who gave a block out.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match small_class(layout) {
            Some(class) => OWN.with(|own| own.take(class)),
            // SAFETY: The caller's promises are passed on.
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are passed on, and a block has the size that was asked for.
        unsafe {
            if small_class(layout).is_none() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match small_class(layout) {
            // SAFETY: It was given out with this layout.
            Some(class) => OWN.with(|own| unsafe { own.give(class, block) }),
            // SAFETY: The same.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: The caller promises that the block has the old layout, and that the new is valid.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match (small_class(old), small_class(new)) {
                (None, None) => return System.realloc(block, old, size),
                (from, to) if from == to => return block,
                _ => {}
            }
            let moved = self.alloc(new);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, old.size().min(size));
                self.dealloc(block, old);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_gets_the_least_class_that_holds_it() {
        for size in 1..=LARGEST {
            let class = class_of(size);
            assert!(size_of_class(class) >= size && size_of_class(class).is_multiple_of(GRAIN));
            assert!(class == 0 || size_of_class(class - 1) < size);
        }
    }

    /// The tests of this program run on the allocator.
    #[test]
    fn lists_keep_their_contents_as_they_grow_and_pass_between_threads() {
        let mut lists = vec![Vec::new(); 50];
        for round in 0..20 {
            let grow = move || {
                for (number, list) in lists.iter_mut().enumerate() {
                    list.extend(std::iter::repeat_n(number * round, number));
                    list.shrink_to(list.len() + round);
                }
                lists
            };
            lists = std::thread::spawn(grow).join().unwrap();
        }
        for (number, list) in lists.iter().enumerate() {
            let rounds = (0..20).flat_map(|round| std::iter::repeat_n(number * round, number));
            assert!(list.iter().copied().eq(rounds));
        }
    }
}
