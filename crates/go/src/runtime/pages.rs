//! The heap's addresses: one range, divided into spans of whole pages. A span's objects have one
//! size, so any address within one leads to its start.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr;

use super::collector::Layout;
use super::heap::Pool;
use super::system;

pub const PAGE: usize = 8192;
/// The addresses that the heap sets aside. Only what it uses takes memory.
const RESERVATION: usize = 1 << 37;
/// The size of a huge page.
const COMMIT_STEP: usize = 2 << 20;
/// An offset times a span's reciprocal has the object's index above these bits.
const RECIPROCAL_BITS: u32 = 40;

/// Where the pointers of a span's objects are.
#[derive(Clone, Copy)]
pub enum Pointers {
    /// A bit for each word.
    Masked(u64),
    /// The last word of each object points to the layout that the rest repeats.
    InFooter,
    Repeated(&'static Layout),
}

pub struct Span {
    pub start: usize,
    pub size: usize,
    pub count: usize,
    reciprocal: usize,
    pub pointers: Pointers,
    /// A bit for each object that the last collection found alive.
    pub marks: [u64; PAGE / 8 / 64],
    page_count: usize,
    /// Null for one large object.
    pub pool: *mut Pool,
    /// The objects before this one are not free, whatever their marks say.
    pub cursor: usize,
    /// How many have ever been handed out.
    pub used_count: usize,
    /// The next of its pool's spans that have room.
    pub next: *mut Span,
}

impl Span {
    #[inline]
    pub fn index_of(&self, address: usize) -> usize {
        ((address - self.start) * self.reciprocal) >> RECIPROCAL_BITS
    }

    #[inline]
    pub fn is_marked(&self, index: usize) -> bool {
        self.marks[index / 64] >> (index % 64) & 1 == 1
    }

    /// The first object from some index on that is marked, or that is not. Its count if there is none.
    pub fn find(&self, mut index: usize, is_marked: bool) -> usize {
        while index < self.count {
            let word = if is_marked {
                self.marks[index / 64]
            } else {
                !self.marks[index / 64]
            };
            match word >> (index % 64) {
                0 => index = (index + 1).next_multiple_of(64),
                bits => return self.count.min(index + bits.trailing_zeros() as usize),
            }
        }
        self.count
    }
}

pub struct Pages {
    start: usize,
    /// For each page that has ever been used, its span or null.
    table: Vec<*mut Span>,
    pub spans: Vec<*mut Span>,
    /// The first page and the length of each free run, lowest last.
    runs: Vec<(usize, usize)>,
    /// No run has this many pages.
    too_long: usize,
    committed: usize,
    reserved: usize,
}

impl Pages {
    pub const EMPTY: Self = Self {
        start: 0,
        table: Vec::new(),
        spans: Vec::new(),
        runs: Vec::new(),
        too_long: 0,
        committed: 0,
        reserved: 0,
    };

    pub unsafe fn new() -> Self {
        let (start, size) = system::reserve(RESERVATION, system::PROT_NONE, 0);
        let aligned = start.next_multiple_of(COMMIT_STEP);
        Self {
            start: aligned,
            committed: aligned,
            reserved: start + size,
            ..Self::EMPTY
        }
    }

    pub fn used_bytes(&self) -> usize {
        self.table.len() * PAGE
    }

    /// The span and the index of the object that has an address, if it is in the heap.
    #[inline]
    pub unsafe fn object_at(&self, address: usize) -> Option<(&'static mut Span, usize)> {
        let span = self
            .table
            .get(address.wrapping_sub(self.start) / PAGE)?
            .as_mut()?;
        let index = span.index_of(address);
        (index < span.count).then_some((span, index))
    }

    /// A span of zeros, for at least some objects of a size.
    pub unsafe fn add_span(
        &mut self,
        size: usize,
        least_count: usize,
        pointers: Pointers,
        pool: *mut Pool,
    ) -> *mut Span {
        let page_count = (size * least_count).div_ceil(PAGE);
        let first = self
            .reuse(page_count)
            .unwrap_or_else(|| self.extend(page_count));
        let (count, reciprocal) = if pool.is_null() {
            (1, 0)
        } else {
            (page_count * PAGE / size, (1 << RECIPROCAL_BITS) / size + 1)
        };
        let start = self.start + first * PAGE;
        let span = Span {
            start,
            size,
            count,
            reciprocal,
            pointers,
            marks: [0; _],
            page_count,
            pool,
            cursor: 0,
            used_count: 1,
            next: ptr::null_mut(),
        };
        let span = Box::into_raw(Box::new(span));
        self.table[first..][..page_count].fill(span);
        self.spans.push(span);
        span
    }

    unsafe fn reuse(&mut self, count: usize) -> Option<usize> {
        let found = (count < self.too_long)
            .then(|| self.runs.iter().rposition(|it| it.1 >= count))
            .flatten();
        let Some(index) = found else {
            self.too_long = self.too_long.min(count);
            return None;
        };
        let (first, length) = self.runs[index];
        match length - count {
            0 => _ = self.runs.remove(index),
            rest => self.runs[index] = (first + count, rest),
        }
        ptr::write_bytes((self.start + first * PAGE) as *mut u8, 0, count * PAGE);
        Some(first)
    }

    unsafe fn extend(&mut self, count: usize) -> usize {
        let first = self.table.len();
        let wanted = (self.start + (first + count) * PAGE).next_multiple_of(COMMIT_STEP);
        if wanted > self.committed {
            let more = wanted - self.committed;
            if wanted > self.reserved
                || system::mprotect(self.committed, more, system::PROT_READ_WRITE) != 0
            {
                system::fatal("out of memory");
            }
            // A small program keeps to small pages, and a large one saves most of its faults.
            if self.committed > self.start {
                system::madvise(self.committed, more, system::MADV_HUGEPAGE);
            }
            self.committed = wanted;
        }
        self.table.resize(first + count, ptr::null_mut());
        first
    }

    /// Frees the spans that a test refuses, and joins free pages that are neighbours.
    pub unsafe fn retain(&mut self, mut is_kept: impl FnMut(&mut Span) -> bool) {
        self.spans.retain(|&span| {
            is_kept(&mut *span) || {
                let span = Box::from_raw(span);
                self.table[(span.start - self.start) / PAGE..][..span.page_count]
                    .fill(ptr::null_mut());
                false
            }
        });
        self.runs.clear();
        let mut end = self.table.len();
        for run in self.table.chunk_by(|a, b| a.is_null() == b.is_null()).rev() {
            end -= run.len();
            self.runs
                .extend(run[0].is_null().then_some((end, run.len())));
        }
        self.too_long = usize::MAX;
    }
}
