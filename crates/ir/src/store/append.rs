//! A vector whose entries stay where they are.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::chunks::{Chunks, room_in, slots};

/// How many entries lie in chunks. A longer table is not settled, since it would be in memory twice
/// meanwhile.
const IN_CHUNKS: u32 = room_in(13);
/// So few entries are still in the cache when they are filled.
const PAGE: u32 = 2048;

/// A vector that can be appended to while it is being read.
pub struct AppendVec<T> {
    /// The first entries, which take one step to read. The chunks hold those that follow.
    settled: Vec<T>,
    chunks: Chunks<T>,
    /// What follows the chunks. Doubling further would clear megabytes that nothing may use.
    pages: Chunks<Box<[OnceLock<T>]>>,
    len: AtomicU32,
}

impl<T> Default for AppendVec<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for AppendVec<T> {
    fn from(settled: Vec<T>) -> Self {
        Self {
            len: AtomicU32::new(settled.len() as u32),
            settled,
            chunks: Chunks::new(),
            pages: Chunks::new(),
        }
    }
}

/// The page and the position in it, for an index that counts from the first chunk.
#[inline]
fn on_page(index: u32) -> Option<(u32, usize)> {
    let beyond = index.checked_sub(IN_CHUNKS)?;
    Some((beyond / PAGE, (beyond % PAGE) as usize))
}

impl<T> AppendVec<T> {
    /// The number of indices handed out, filled or not.
    pub fn len(&self) -> u32 {
        self.len.load(Ordering::Acquire)
    }

    /// Whether no index has been handed out.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Hands out `count` consecutive indices to [`fill`](Self::fill) later, and returns the first.
    pub fn reserve(&self, count: u32) -> u32 {
        self.len.fetch_add(count, Ordering::AcqRel)
    }

    /// Gives a reserved index its entry. Returns `false`, and changes nothing, if it has one.
    pub fn fill(&self, index: u32, entry: T) -> bool {
        let Some(index) = index.checked_sub(self.settled.len() as u32) else {
            return false;
        };
        let slot = match on_page(index) {
            None => self.chunks.slot(index),
            Some((page, position)) => {
                &self.pages.slot(page).get_or_init(|| slots(PAGE as usize))[position]
            }
        };
        slot.set(entry).is_ok()
    }

    /// The same while nobody reads. An entry that comes in its turn is settled at once.
    pub fn fill_alone(&mut self, index: u32, entry: T) -> bool {
        let has_recent = !self.chunks.is_empty() || !self.pages.is_empty();
        if has_recent || index as usize != self.settled.len() {
            return self.fill(index, entry);
        }
        self.settled.push(entry);
        true
    }

    /// Appends an entry and returns its index.
    pub fn push(&self, entry: T) -> u32 {
        let index = self.reserve(1);
        self.fill(index, entry);
        index
    }

    /// The entry at `index`, unless it is yet to be filled.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        if let Some(entry) = self.settled.get(index as usize) {
            return Some(entry);
        }
        self.get_recent(index)
    }

    #[inline(never)]
    fn get_recent(&self, index: u32) -> Option<&T> {
        let recent = index - self.settled.len() as u32;
        match on_page(recent) {
            None => self.chunks.get(recent),
            Some((page, position)) => self.pages.get(page)?[position].get(),
        }
    }

    /// The entry at `index`, to change.
    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let Some(recent) = index.checked_sub(self.settled.len() as u32) else {
            return self.settled.get_mut(index as usize);
        };
        match on_page(recent) {
            None => self.chunks.get_mut(recent),
            Some((page, position)) => self.pages.get_mut(page)?[position].get_mut(),
        }
    }

    /// Moves the entries to where they are quickest to read, if all are filled.
    pub fn settle(&mut self) {
        let mut recent = self.settled.len() as u32..self.len();
        let count = recent.len();
        if self.len() > IN_CHUNKS || recent.any(|index| self.get_recent(index).is_none()) {
            return;
        }
        self.settled.reserve_exact(count);
        self.chunks.move_to(&mut self.settled);
    }
}

impl<T> std::ops::Index<u32> for AppendVec<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        self.get(index).expect("the id belongs to this module")
    }
}

impl<T> std::ops::IndexMut<u32> for AppendVec<T> {
    fn index_mut(&mut self, index: u32) -> &mut T {
        self.get_mut(index).expect("the id belongs to this module")
    }
}

impl<T: Clone> Clone for AppendVec<T> {
    fn clone(&self) -> Self {
        Self {
            settled: self.settled.clone(),
            chunks: self.chunks.clone(),
            pages: self.pages.clone(),
            len: AtomicU32::new(self.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_keep_their_index_across_chunks_and_when_settled() {
        let mut table = AppendVec::default();
        for number in 0..1000 {
            assert_eq!(table.push(number * 3), number);
            if number % 300 == 7 {
                table.settle();
            }
        }
        assert!((0..1000).all(|number| table[number] == number * 3));
    }

    #[test]
    fn entries_keep_their_index_across_pages() {
        let (mut table, count) = (AppendVec::from(vec![0]), IN_CHUNKS + 10 * PAGE);
        assert!((1..count).all(|number| table.push(number) == number));
        table.settle();
        table[count - 1] = 0;
        assert!((0..count).all(|number| table[number] == number % (count - 1)));
        assert_eq!(table.get(u32::MAX), None);
    }

    #[test]
    fn a_reserved_index_is_filled_once() {
        let mut table = AppendVec::default();
        let index = table.reserve(1);
        table.settle();
        assert_eq!(table.get(index), None);
        assert!(table.fill(index, 'a'));
        assert!(!table.fill(index, 'b'));
        assert_eq!(table[index], 'a');
    }

    #[test]
    fn entries_that_are_filled_alone_may_come_in_any_order() {
        for order in [[0, 1, 2, 3], [0, 2, 1, 3], [3, 0, 1, 2]] {
            let mut table = AppendVec::default();
            table.reserve(4);
            assert!(order.iter().all(|&it| table.fill_alone(it, it * 3)));
            assert!(order.iter().all(|&it| !table.fill_alone(it, 1)));
            assert!((0..4).all(|index| table[index] == index * 3));
        }
    }
}
