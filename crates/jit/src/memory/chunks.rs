//! Chunks that small modules share.
//!
//! A chunk has a part for each block: code, constants, and private data. The first two have a
//! second, writable view elsewhere, so a module is loaded beside running ones without a system call.

use super::fork::Epoch;
use super::mapping::Mapping;
use super::ranges::FreeRanges;
use super::{Blocks, CODE, CONSTANTS, DATA, Request};
use std::ops::Range;
use std::{array, io};

/// The size of each part of a chunk.
const PART: usize = 1 << 20;
/// Everything starts on a multiple of this, which leaves no slivers.
const GRANULE: usize = 16;

/// Whether a module is small enough to share pages.
pub fn suits(requests: Blocks<Request>) -> bool {
    requests
        .iter()
        .all(|it| it.size <= PART / 8 && it.alignment <= 4096)
}

struct Chunk {
    memory: Mapping,
    writable: Mapping,
    free: Blocks<FreeRanges>,
    epoch: Epoch,
    is_open: bool,
}

/// A module's part of a chunk.
pub struct Share {
    chunk: usize,
    ranges: Blocks<Range<usize>>,
    pub addresses: Blocks<usize>,
    pub writable_addresses: Blocks<usize>,
}

impl Chunk {
    fn new() -> io::Result<Chunk> {
        let epoch = Epoch::now();
        let [mut memory, writable] = Mapping::twice(2 * PART, 3 * PART)?;
        let start = memory.start();
        memory.seal(start..start + PART, start + 2 * PART)?;
        Ok(Chunk {
            memory,
            writable,
            free: array::from_fn(|_| FreeRanges::new(PART)),
            epoch,
            is_open: true,
        })
    }

    fn take(&mut self, index: usize, requests: Blocks<Request>) -> Option<Share> {
        let mut ranges = Blocks::<Range<usize>>::default();
        for block in [CODE, CONSTANTS, DATA] {
            let Request { size, alignment } = requests[block];
            let Some(range) = self.free[block].take(size.next_multiple_of(GRANULE), alignment)
            else {
                self.give_back(&ranges[..block]);
                return None;
            };
            ranges[block] = range;
        }
        let within =
            |view: &Mapping, block: usize| view.start() + block * PART + ranges[block].start;
        let views = [&self.writable, &self.writable, &self.memory];
        Some(Share {
            chunk: index,
            addresses: array::from_fn(|block| within(&self.memory, block)),
            writable_addresses: array::from_fn(|block| within(views[block], block)),
            ranges,
        })
    }

    fn give_back(&mut self, ranges: &[Range<usize>]) {
        for (free, range) in self.free.iter_mut().zip(ranges) {
            free.give_back(range.clone());
        }
    }

    /// The free bytes in the fullest part.
    fn room(&self) -> usize {
        self.free
            .iter()
            .fold(PART, |least, it| least.min(it.total()))
    }

    fn is_empty(&self) -> bool {
        self.room() == PART
    }
}

#[derive(Default)]
pub struct Chunks {
    /// Shares hold positions in this list, so an unmapped chunk leaves a gap.
    chunks: Vec<Option<Chunk>>,
    /// The chunks that are worth trying, the last one first.
    open: Vec<usize>,
    /// The one chunk that may stay while empty, so that a loop of loads and drops maps nothing.
    spare: Option<usize>,
}

impl Chunks {
    /// The requests must pass [`suits`], and that for code must not be empty.
    pub fn take(&mut self, requests: Blocks<Request>) -> io::Result<Share> {
        while let Some(&index) = self.open.last() {
            let chunk = self.chunk(index);
            if !chunk.epoch.has_ended()
                && let Some(share) = chunk.take(index, requests)
            {
                self.spare.take_if(|spare| *spare == index);
                return Ok(share);
            }
            chunk.is_open = false;
            self.open.pop();
            if self.spare.take_if(|spare| *spare == index).is_some() {
                self.chunks[index] = None;
            }
        }
        let mut chunk = Chunk::new()?;
        let index = self
            .chunks
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.chunks.push(None);
                self.chunks.len() - 1
            });
        let share = chunk.take(index, requests);
        self.chunks[index] = Some(chunk);
        self.open.push(index);
        Ok(share.expect("a new chunk holds any small module"))
    }

    pub fn give_back(&mut self, share: &Share) {
        let has_spare = self.spare.is_some();
        let chunk = self.chunk(share.chunk);
        chunk.give_back(&share.ranges);
        let is_empty = chunk.is_empty();
        if is_empty && (has_spare || chunk.epoch.has_ended()) {
            self.chunks[share.chunk] = None;
            self.open.retain(|&index| index != share.chunk);
            return;
        }
        if !chunk.is_open && chunk.room() >= PART / 4 {
            chunk.is_open = true;
            self.open.push(share.chunk);
        }
        if is_empty {
            self.spare = Some(share.chunk);
        }
    }

    fn chunk(&mut self, index: usize) -> &mut Chunk {
        self.chunks[index]
            .as_mut()
            .expect("a chunk in use is mapped")
    }
}
