//! Slots that come into being a chunk at a time, and never move.

use std::sync::OnceLock;

/// Chunk `k` has `FIRST_CHUNK << k` slots, so a small table costs one small allocation.
const FIRST_CHUNK: usize = 8;
/// Enough to list the pages of any table.
const LATER_CHUNKS: usize = 18;

type Chunk<T> = OnceLock<Box<[OnceLock<T>]>>;

#[derive(Clone)]
pub struct Chunks<T> {
    /// All that most tables of a small module need.
    first: Chunk<T>,
    /// Boxed, since a module has a dozen tables and is moved about.
    later: OnceLock<Box<[Chunk<T>; LATER_CHUNKS]>>,
}

/// So many empty slots.
pub fn slots<T>(count: usize) -> Box<[OnceLock<T>]> {
    (0..count).map(|_| OnceLock::new()).collect()
}

/// How many slots so many chunks have.
pub const fn room_in(chunks: u32) -> u32 {
    FIRST_CHUNK as u32 * ((1 << chunks) - 1)
}

/// The chunk that holds `index`, and the position in it.
#[inline]
fn locate(index: u32) -> (usize, usize) {
    let shifted = index as usize + FIRST_CHUNK;
    let top_bit = shifted.ilog2();
    let chunk = top_bit - FIRST_CHUNK.ilog2();
    (chunk as usize, shifted - (1 << top_bit))
}

impl<T> Chunks<T> {
    pub const fn new() -> Self {
        Self {
            first: OnceLock::new(),
            later: OnceLock::new(),
        }
    }

    /// Whether no slot has been made.
    pub fn is_empty(&self) -> bool {
        self.first.get().is_none() && self.later.get().is_none()
    }

    /// The slot at an index, which is made if need be.
    #[inline]
    pub fn slot(&self, index: u32) -> &OnceLock<T> {
        let (number, position) = locate(index);
        let no_chunks = || Box::new([const { OnceLock::new() }; LATER_CHUNKS]);
        let chunk = match number {
            0 => &self.first,
            _ => &self.later.get_or_init(no_chunks)[number - 1],
        };
        &chunk.get_or_init(|| slots(FIRST_CHUNK << number))[position]
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        let (number, position) = locate(index);
        let chunk = match number {
            0 => &self.first,
            _ => &self.later.get()?[number - 1],
        };
        chunk.get()?[position].get()
    }

    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let (number, position) = locate(index);
        let chunk = match number {
            0 => &mut self.first,
            _ => &mut self.later.get_mut()?[number - 1],
        };
        chunk.get_mut()?[position].get_mut()
    }

    /// Moves the entries, among which there must be no gap, to the end of a vector.
    pub fn move_to(&mut self, entries: &mut Vec<T>) {
        let later = self.later.get_mut().map_or(&mut [][..], |it| &mut **it);
        let chunks = std::iter::once(&mut self.first).chain(later);
        for chunk in chunks.map_while(OnceLock::take) {
            entries.extend(chunk.into_iter().map_while(OnceLock::into_inner));
        }
    }
}
