//! Which words of an object are pointers, in the 32 bits that its header has for that.
//!
//! An object repeats a pattern of some words, its *stride*. Bit 0 is always set, which tells a
//! header from a forwarding address. If bit 1 is clear, five bits of stride and a mask follow.
//! Otherwise an index follows, into a table that holds the stride, a count, and the words' numbers.

use alloc::vec::Vec;

/// The layout of objects without pointers.
pub const PLAIN: u32 = 1;
const IN_TABLE: u32 = 2;
const MASK_SHIFT: u32 = 7;

pub const fn inline(stride: u32, mask: u32) -> u32 {
    mask << MASK_SHIFT | stride << 2 | PLAIN
}

pub fn encode(stride: u32, pointers: &[u32], table: &mut Vec<u32>) -> u32 {
    if pointers.is_empty() {
        return PLAIN;
    }
    if stride <= u32::BITS - MASK_SHIFT {
        return inline(stride, pointers.iter().map(|word| 1 << word).sum());
    }
    let index = table.len() as u32;
    table.extend([stride, pointers.len() as u32]);
    table.extend(pointers);
    index << 2 | IN_TABLE | PLAIN
}

/// Visits each pointer among the words from `first`.
#[inline(always)]
pub unsafe fn for_each_pointer(
    layout: u32,
    table: *const u32,
    first: *mut usize,
    words: usize,
    mut visit: impl FnMut(*mut usize),
) {
    if layout == PLAIN {
        return;
    }
    let mut start = 0;
    if layout & IN_TABLE == 0 {
        let stride = (layout >> 2 & 31) as usize;
        while start + stride <= words {
            let mut mask = layout >> MASK_SHIFT;
            while mask != 0 {
                visit(first.add(start + mask.trailing_zeros() as usize));
                mask &= mask - 1;
            }
            start += stride;
        }
        return;
    }
    let entry = table.add(layout as usize >> 2);
    let (stride, pointers) = (
        *entry as usize,
        core::slice::from_raw_parts(entry.add(2), *entry.add(1) as usize),
    );
    while start + stride <= words {
        pointers
            .iter()
            .for_each(|&word| visit(first.add(start + word as usize)));
        start += stride;
    }
}
