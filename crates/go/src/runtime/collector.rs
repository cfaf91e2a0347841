//! Cheney's copying collector, for pointers that may point anywhere in their objects.
//!
//! A pointer belongs to the object that has the byte before it. Headers make that right for an
//! object's first byte, and it also covers an empty slice at the very end. To find that object, the
//! collector walks the pointer's page once, and notes where objects start. So the time follows
//! what is alive, and allocation records nothing.

use alloc::vec;
use alloc::vec::Vec;
use core::ptr;

use super::heap::{Heap, LAST_FRAME};
use super::space::{PAGE, Space};
use super::{layout, system};

/// The bytes of objects that take about as long to copy as a frame does to visit.
const FRAME_COST: usize = 128;

/// A package-level variable that holds pointers.
#[repr(C)]
pub struct Variable {
    address: *mut usize,
    words: usize,
    layout: usize,
}

/// A bit for each word of a page, set for headers.
type Starts = [u64; PAGE / 8 / 64];

struct Collector<'h> {
    from: &'h Space,
    from_end: usize,
    to: &'h mut Space,
    to_end: usize,
    /// For each page, 0 or one more than its place in `starts`.
    walked: Vec<u32>,
    starts: Vec<Starts>,
}

/// Copies what is alive to the other space. Gives its end there, and what the roots cost in bytes.
pub unsafe fn evacuate(heap: &mut Heap, from_end: usize, kept: &mut [*mut u8]) -> (usize, usize) {
    let walked = vec![0; heap.current.first_objects.len()];
    let mut scanned = heap.other.start;
    let mut collector = Collector {
        from: &heap.current,
        from_end,
        to: &mut heap.other,
        to_end: scanned,
        walked,
        starts: Vec::new(),
    };
    let visited = heap.safepoints.frames(&LAST_FRAME).and_then(|frames| {
        heap.safepoints.visit_frames(&frames, |root| {
            collector.forward(root.base as usize) as *mut u8
        })?;
        Ok(frames.len())
    });
    let mut root_bytes =
        FRAME_COST * visited.unwrap_or_else(|_| system::fatal("a frame has no stack map"));
    for pointer in kept {
        *pointer = collector.forward(*pointer as usize) as *mut u8;
    }
    for variable in heap.variables {
        layout::for_each_pointer(
            variable.layout as u32,
            heap.layouts,
            variable.address,
            variable.words,
            |it| *it = collector.forward(*it),
        );
        root_bytes += 8 * variable.words;
    }
    while scanned < collector.to_end {
        let header = *(scanned as *const usize);
        layout::for_each_pointer(
            header as u32,
            heap.layouts,
            (scanned + 8) as *mut usize,
            header >> 32,
            |it| *it = collector.forward(*it),
        );
        scanned += size_from(header);
    }
    (scanned, root_bytes)
}

/// With the header itself.
fn size_from(header: usize) -> usize {
    8 * (header >> 32) + 8
}

fn is_forwarded(header: usize) -> bool {
    header & 1 == 0
}

impl Collector<'_> {
    /// Where a pointer points after the collection. One outside the heap stays as it is.
    #[inline]
    unsafe fn forward(&mut self, pointer: usize) -> usize {
        let offset = pointer.wrapping_sub(self.from.start + 1);
        if offset >= self.from_end - self.from.start {
            return pointer;
        }
        let old = self.header_before(offset);
        let header = *(old as *const usize);
        let new = if is_forwarded(header) {
            header
        } else {
            self.copy(old, size_from(header))
        };
        new + (pointer - old)
    }

    unsafe fn copy(&mut self, old: usize, size: usize) -> usize {
        let new = self.to_end;
        self.to_end += size;
        if self.to_end > self.to.end {
            self.to.extend(new, self.to_end);
        }
        ptr::copy_nonoverlapping(old as *const u8, new as *mut u8, size);
        *(old as *mut usize) = new;
        new
    }

    /// The header of the object that has the byte at an offset in the old space.
    #[inline]
    unsafe fn header_before(&mut self, offset: usize) -> usize {
        let (page, word) = (offset / PAGE, offset % PAGE / 8);
        if self.walked[page] == 0 {
            self.walk(page);
        }
        let starts = &self.starts[self.walked[page] as usize - 1];
        let (mut group, mut bits) = (word / 64, starts[word / 64] & u64::MAX >> (63 - word % 64));
        while bits == 0 {
            if group == 0 {
                return self.from.first_objects[page];
            }
            group -= 1;
            bits = starts[group];
        }
        self.from.start + page * PAGE + 8 * (64 * group + bits.ilog2() as usize)
    }

    #[inline(never)]
    unsafe fn walk(&mut self, page: usize) {
        let (start, mut object, mut starts) = (
            self.from.start + page * PAGE,
            self.from.first_objects[page],
            Starts::default(),
        );
        while object < self.from_end.min(start + PAGE) {
            if let Some(word) = object.checked_sub(start).map(|it| it / 8) {
                starts[word / 64] |= 1 << (word % 64);
            }
            let header = *(object as *const usize);
            object += size_from(if is_forwarded(header) {
                *(header as *const usize)
            } else {
                header
            });
        }
        self.starts.push(starts);
        self.walked[page] = self.starts.len() as u32;
    }
}
