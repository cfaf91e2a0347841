//! Marks what is alive. A pointer may point anywhere in its object. One outside the heap is left
//! alone: an object on a stack is a root of its own.

use alloc::vec::Vec;

use super::pages::{Pages, Pointers, Span};
use super::{backtrace, stacks, system, watches};

/// The bytes of objects that take about as long to mark as a frame does to visit.
const FRAME_COST: usize = 128;

/// The start of an `abi.Type`.
#[repr(C)]
pub struct Layout {
    size: usize,
    pointer_bytes: usize,
    others: [usize; 2],
    /// A bit for each word.
    mask: *const u8,
}

impl Layout {
    pub fn has_pointers(&self) -> bool {
        self.pointer_bytes > 0
    }
}

/// A variable outside the heap that holds pointers.
#[repr(C)]
pub struct Variable {
    address: usize,
    layout: &'static Layout,
    size: usize,
}

pub struct Marker<'p> {
    pages: &'p Pages,
    /// Marked objects whose pointers are still to be followed.
    pending: Vec<(usize, &'static Span)>,
}

/// Says what the roots cost, in bytes.
pub unsafe fn mark(pages: &Pages, variables: &[Variable]) -> usize {
    pages.spans.iter().for_each(|&span| (*span).marks.fill(0));
    let (mut marker, mut cost) = (
        Marker {
            pages,
            pending: Vec::new(),
        },
        0,
    );
    for variable in variables {
        marker.follow_repeated(variable.address, variable.size, variable.layout);
        cost += variable.size;
    }
    for stack in stacks::all() {
        let frames = backtrace::frames(stack);
        let visited = backtrace::safepoints().visit_frames(&frames, |root| {
            marker.mark(root.base as usize);
            root.base
        });
        visited.unwrap_or_else(|_| system::fatal("a frame has no stack map"));
        cost += FRAME_COST * frames.len();
    }
    watches::update(&mut marker);
    cost
}

impl Marker<'_> {
    #[inline]
    pub unsafe fn mark(&mut self, address: usize) {
        if let Some((span, index)) = self.pages.object_at(address)
            && !span.is_marked(index)
        {
            span.marks[index / 64] |= 1 << (index % 64);
            if !matches!(span.pointers, Pointers::Masked(0)) {
                self.pending.push((span.start + index * span.size, span));
            }
        }
    }

    /// What is outside the heap always is.
    pub unsafe fn is_alive(&self, address: usize) -> bool {
        self.pages
            .object_at(address)
            .is_none_or(|(span, index)| span.is_marked(index))
    }

    /// Marks what an object points to, but not the object.
    pub unsafe fn mark_from(&mut self, address: usize) {
        if let Some((span, index)) = self.pages.object_at(address) {
            self.follow(span.start + index * span.size, span);
        }
    }

    pub unsafe fn drain(&mut self) {
        while let Some((object, span)) = self.pending.pop() {
            self.follow(object, span);
        }
    }

    #[inline]
    unsafe fn follow(&mut self, object: usize, span: &Span) {
        match span.pointers {
            Pointers::Masked(mask) => self.follow_mask(object, mask),
            Pointers::Repeated(layout) => self.follow_repeated(object, span.size, layout),
            Pointers::InFooter => {
                if let Some(layout) = *((object + span.size - 8) as *const Option<&Layout>) {
                    self.follow_repeated(object, span.size - 8, layout);
                }
            }
        }
    }

    #[inline]
    unsafe fn follow_mask(&mut self, start: usize, mut mask: u64) {
        while mask != 0 {
            self.mark(*(start as *const usize).add(mask.trailing_zeros() as usize));
            mask &= mask - 1;
        }
    }

    unsafe fn follow_repeated(&mut self, start: usize, size: usize, layout: &Layout) {
        let words = layout.pointer_bytes / 8;
        for value in (0..size / layout.size).map(|it| start + it * layout.size) {
            for byte in 0..words.div_ceil(8) {
                let within = (1 << (words - 8 * byte).min(8)) - 1;
                self.follow_mask(
                    value + 64 * byte,
                    u64::from(*layout.mask.add(byte)) & within,
                );
            }
        }
    }
}
