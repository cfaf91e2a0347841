//! One half of the heap: a range of addresses that fills from its start.

use alloc::vec::Vec;

use super::system;

pub const PAGE: usize = 4096;
/// The addresses that a space sets aside. Only what it uses takes memory.
const RESERVATION: usize = 1 << 36;
/// The size of a huge page.
const COMMIT_STEP: usize = 2 << 20;

pub struct Space {
    pub start: usize,
    /// The end of its last page in use.
    pub end: usize,
    /// For each page in use, the header of the object that has the page's first byte.
    pub first_objects: Vec<usize>,
    /// Up to here it can be written.
    committed: usize,
    /// From here on it has never been used, and holds zeros.
    pub untouched: usize,
    reserved: usize,
}

impl Space {
    pub const EMPTY: Self = Self {
        start: 0,
        end: 0,
        first_objects: Vec::new(),
        committed: 0,
        untouched: 0,
        reserved: 0,
    };

    pub unsafe fn new() -> Self {
        let (start, size) = system::reserve(RESERVATION, system::PROT_NONE, 0);
        Self {
            start,
            end: start,
            first_objects: Vec::new(),
            committed: start,
            untouched: start,
            reserved: start + size,
        }
    }

    /// Adds the pages for an object from `header` to `end`.
    pub unsafe fn extend(&mut self, header: usize, end: usize) {
        if end > self.committed {
            let wanted = end.next_multiple_of(COMMIT_STEP);
            if wanted > self.reserved
                || system::mprotect(
                    self.committed,
                    wanted - self.committed,
                    system::PROT_READ_WRITE,
                ) != 0
            {
                system::fatal("out of memory");
            }
            // A small program keeps to small pages, and a large one saves most of its faults.
            if self.committed > self.start {
                system::madvise(
                    self.committed,
                    wanted - self.committed,
                    system::MADV_HUGEPAGE,
                );
            }
            self.committed = wanted;
        }
        self.end = end.next_multiple_of(PAGE);
        self.untouched = self.untouched.max(self.end);
        self.first_objects
            .resize((self.end - self.start) / PAGE, header);
    }

    /// Empties it, and gives back its memory beyond some bytes.
    pub unsafe fn clear(&mut self, kept: usize) {
        let kept = (self.start + kept).next_multiple_of(COMMIT_STEP);
        if kept < self.committed {
            system::mmap(
                kept,
                self.committed - kept,
                system::PROT_NONE,
                system::MAP_FRESH | system::MAP_FIXED,
                -1,
                0,
            );
            (self.committed, self.untouched) = (kept, self.untouched.min(kept));
        }
        self.end = self.start;
        self.first_objects.clear();
    }
}
