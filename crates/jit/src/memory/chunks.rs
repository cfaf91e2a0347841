//! Chunks that small modules share.
//!
//! A chunk is code pages followed by private data pages. Its code pages have a second, writable
//! view elsewhere, so a module is loaded beside running ones without a system call.

use super::Request;
use super::fork::Epoch;
use super::mapping::Mapping;
use super::ranges::FreeRanges;
use std::io;
use std::ops::Range;

/// The size of each half of a chunk.
const HALF: usize = 1 << 20;
/// Everything starts on a multiple of this, which leaves no slivers.
const GRANULE: usize = 16;

/// Whether a module is small enough to share pages.
pub fn suits(code: Request, data: Request) -> bool {
    code.size.max(data.size) <= HALF / 8 && code.alignment.max(data.alignment) <= 4096
}

struct Chunk {
    memory: Mapping,
    writable: Mapping,
    free_code: FreeRanges,
    free_data: FreeRanges,
    epoch: Epoch,
    is_open: bool,
}

/// A module's part of a chunk.
pub struct Share {
    chunk: usize,
    code: Range<usize>,
    data: Range<usize>,
    pub code_address: usize,
    pub writable_code_address: usize,
    pub data_address: usize,
}

impl Chunk {
    fn new() -> io::Result<Chunk> {
        let epoch = Epoch::now();
        let writable = Mapping::shared(HALF)?;
        let mut memory = Mapping::private(2 * HALF)?;
        memory.mirror_as_code(&writable)?;
        Ok(Chunk {
            memory,
            writable,
            free_code: FreeRanges::new(HALF),
            free_data: FreeRanges::new(HALF),
            epoch,
            is_open: true,
        })
    }

    fn take(&mut self, index: usize, code: Request, data: Request) -> Option<Share> {
        let take = |free: &mut FreeRanges, request: Request| {
            free.take(request.size.next_multiple_of(GRANULE), request.alignment)
        };
        let code = take(&mut self.free_code, code)?;
        let Some(data) = take(&mut self.free_data, data) else {
            self.free_code.give_back(code);
            return None;
        };
        Some(Share {
            chunk: index,
            code_address: self.memory.start() + code.start,
            writable_code_address: self.writable.start() + code.start,
            data_address: self.memory.start() + HALF + data.start,
            code,
            data,
        })
    }

    /// The free bytes in the fuller half.
    fn room(&self) -> usize {
        self.free_code.total().min(self.free_data.total())
    }

    fn is_empty(&self) -> bool {
        self.room() == HALF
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
    /// The requests must pass [`suits`], and `code` must not be empty.
    pub fn take(&mut self, code: Request, data: Request) -> io::Result<Share> {
        while let Some(&index) = self.open.last() {
            let chunk = self.chunk(index);
            if !chunk.epoch.has_ended()
                && let Some(share) = chunk.take(index, code, data)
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
        let share = chunk.take(index, code, data);
        self.chunks[index] = Some(chunk);
        self.open.push(index);
        Ok(share.expect("a new chunk holds any small module"))
    }

    pub fn give_back(&mut self, share: &Share) {
        let has_spare = self.spare.is_some();
        let chunk = self.chunk(share.chunk);
        chunk.free_code.give_back(share.code.clone());
        chunk.free_data.give_back(share.data.clone());
        let is_empty = chunk.is_empty();
        if is_empty && (has_spare || chunk.epoch.has_ended()) {
            self.chunks[share.chunk] = None;
            self.open.retain(|&index| index != share.chunk);
            return;
        }
        if !chunk.is_open && chunk.room() >= HALF / 4 {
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
