//! Tables that grow through a shared reference.
//!
//! Workers decode and compile bodies while they share one module, yet a body can mention a type or
//! a constant that the module has not seen. These tables never move an entry, so reading takes no
//! lock; only adding does.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxBuildHasher;

/// Chunk `k` holds `FIRST_CHUNK << k` entries, so a small table costs one small allocation.
const FIRST_CHUNK: usize = 8;
const LATER_CHUNKS: usize = 29;
/// A longer table is not settled, since it would be in memory twice meanwhile.
const MOST_SETTLED: u32 = 1 << 16;

type Chunk<T> = OnceLock<Box<[OnceLock<T>]>>;

/// A vector that can be appended to while it is being read.
pub struct AppendVec<T> {
    /// The first entries, which take one step to read. The chunks hold those that follow.
    settled: Vec<T>,
    /// All that most tables of a small module need.
    first: Chunk<T>,
    /// Boxed, since a module has a dozen of these tables and is moved about.
    later: OnceLock<Box<[Chunk<T>; LATER_CHUNKS]>>,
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
            first: OnceLock::new(),
            later: OnceLock::new(),
        }
    }
}

/// The chunk that holds `index`, and the position in it.
#[inline]
fn locate(index: u32) -> (usize, usize) {
    let shifted = index as usize + FIRST_CHUNK;
    let top_bit = shifted.ilog2();
    let chunk = top_bit - FIRST_CHUNK.ilog2();
    (chunk as usize, shifted - (1 << top_bit))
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
        let (chunk, position) = locate(index);
        let allocate = || (0..FIRST_CHUNK << chunk).map(|_| OnceLock::new()).collect();
        let no_chunks = || Box::new([const { OnceLock::new() }; LATER_CHUNKS]);
        let chunk = match chunk {
            0 => &self.first,
            _ => &self.later.get_or_init(no_chunks)[chunk - 1],
        };
        chunk.get_or_init(allocate)[position].set(entry).is_ok()
    }

    /// The same while nobody reads. An entry that comes in its turn is settled at once.
    pub fn fill_alone(&mut self, index: u32, entry: T) -> bool {
        let has_chunks = self.first.get().is_some() || self.later.get().is_some();
        if has_chunks || index as usize != self.settled.len() {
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
        let (chunk, position) = locate(index - self.settled.len() as u32);
        let chunk = match chunk {
            0 => &self.first,
            _ => &self.later.get()?[chunk - 1],
        };
        chunk.get()?[position].get()
    }

    /// The entry at `index`, to change.
    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let Some(recent) = index.checked_sub(self.settled.len() as u32) else {
            return self.settled.get_mut(index as usize);
        };
        let (chunk, position) = locate(recent);
        let chunk = match chunk {
            0 => &mut self.first,
            _ => &mut self.later.get_mut()?[chunk - 1],
        };
        chunk.get_mut()?[position].get_mut()
    }

    /// Moves the entries to where they are quickest to read, if all are filled.
    pub fn settle(&mut self) {
        let mut recent = self.settled.len() as u32..self.len();
        let count = recent.len();
        if self.len() > MOST_SETTLED || recent.any(|index| self.get_recent(index).is_none()) {
            return;
        }
        self.settled.reserve_exact(count);
        let later = self.later.get_mut().map_or(&mut [][..], |it| &mut **it);
        let chunks = std::iter::once(&mut self.first).chain(later);
        for chunk in chunks.map_while(OnceLock::take) {
            self.settled
                .extend(chunk.into_iter().map_while(OnceLock::into_inner));
        }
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
            first: self.first.clone(),
            later: self.later.clone(),
            len: AtomicU32::new(self.len()),
        }
    }
}

/// Locks a table. Entries are complete before they are visible, so a panic elsewhere does no harm.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Finds indices by hash, with linear probing. A large module adds a million entries that are each
/// looked up once, and this takes one cache miss for each where a table with control bytes takes two.
#[derive(Clone, Default)]
struct Lookup {
    /// A hash and an index. Zero is no hash, and marks a free slot. The length is a power of two.
    slots: Vec<(u32, u32)>,
    count: usize,
}

impl Lookup {
    /// The first slot for a hash that is free or that `matches` the index in it. The search starts
    /// from the hash's high bits, so that growing goes through both tables in order.
    #[inline]
    fn slot(&mut self, hash: u32, matches: impl Fn(u32) -> bool) -> &mut (u32, u32) {
        let length = self.slots.len();
        let mut position = ((u64::from(hash) * length as u64) >> 32) as usize;
        while let (other @ 1.., index) = self.slots[position]
            && !(other == hash && matches(index))
        {
            position = (position + 1) & (length - 1);
        }
        &mut self.slots[position]
    }

    /// Keeps a third of the slots free.
    #[inline]
    fn make_room(&mut self) {
        if 3 * self.count >= 2 * self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![(0, 0); (2 * self.slots.len()).max(16)];
        let slots = std::mem::replace(&mut self.slots, larger);
        for slot in slots.into_iter().filter(|slot| slot.0 != 0) {
            *self.slot(slot.0, |_| false) = slot;
        }
    }
}

/// A table that gives equal entries one index.
pub struct Interner<T> {
    entries: AppendVec<T>,
    lookup: Apart<Mutex<Lookup>>,
}

/// Keeps what threads write out of the cache lines that they all read.
#[derive(Default)]
#[repr(align(64))]
struct Apart<T>(T);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            entries: AppendVec::default(),
            lookup: Apart::default(),
        }
    }
}

impl<T> Interner<T> {
    /// A table whose first entry is equal to no other.
    pub fn starting_with(entry: T) -> Self {
        Self {
            entries: vec![entry].into(),
            lookup: Apart::default(),
        }
    }

    /// The number of entries.
    pub fn len(&self) -> u32 {
        self.entries.len()
    }

    /// See [`AppendVec::settle`].
    pub fn settle(&mut self) {
        self.entries.settle();
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Finds the entry that `matches` a borrowed key, or adds the one that `make` builds.
    ///
    /// Keys that stand for the same entry must hash alike. `make` must not use this table's lock,
    /// so it may read entries but not intern them.
    pub fn intern_with(
        &self,
        key: impl Hash,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> u32 {
        self.find_or_list(key, matches, || self.entries.push(make()))
    }

    /// Lists an entry under its key again, after a change. Gives its index, or that of an equal one.
    pub fn reintern(&self, index: u32, key: impl Hash, matches: impl Fn(&T) -> bool) -> u32 {
        self.find_or_list(key, matches, || index)
    }

    #[inline]
    fn find_or_list(
        &self,
        key: impl Hash,
        matches: impl Fn(&T) -> bool,
        add: impl FnOnce() -> u32,
    ) -> u32 {
        // Multiplying by 2^64 over the golden ratio spreads every bit into the high ones.
        let spread = FxBuildHasher
            .hash_one(key)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (spread >> 32) as u32 | 1;
        let mut lookup = lock(&self.lookup.0);
        lookup.make_room();
        let slot = lookup.slot(hash, |index| matches(&self.entries[index]));
        if slot.0 == hash {
            return slot.1;
        }
        let index = add();
        *slot = (hash, index);
        lookup.count += 1;
        index
    }

    /// Adds an entry that is equal to no other, whatever it holds.
    pub fn push_distinct(&self, entry: T) -> u32 {
        self.entries.push(entry)
    }

    /// An index for an entry that is equal to no other, to [`fill`](Self::fill) later.
    pub fn reserve(&self) -> u32 {
        self.entries.reserve(1)
    }

    /// Gives a reserved index its entry. Returns `false`, and changes nothing, if it has one.
    pub fn fill(&self, index: u32, entry: T) -> bool {
        self.entries.fill(index, entry)
    }

    /// The entry at `index`, unless it is only reserved.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        self.entries.get(index)
    }

    /// An entry that was added with [`push_distinct`](Self::push_distinct), to change.
    pub fn distinct_mut(&mut self, index: u32) -> &mut T {
        &mut self.entries[index]
    }
}

impl<T: Hash + Eq + Clone> Interner<T> {
    /// The index of the entry equal to `entry`, which is copied in if it is new.
    pub fn intern(&self, entry: &T) -> u32 {
        self.intern_with(entry, |other| other == entry, || entry.clone())
    }

    /// Changes an entry that [`intern_owned`](Self::intern_owned) could have made. Gives its index,
    /// or that of an equal one.
    pub fn replace_owned(&mut self, index: u32, entry: T) -> u32 {
        self.entries[index] = entry;
        let entry = &self.entries[index];
        self.reintern(index, FxBuildHasher.hash_one(entry), |other| other == entry)
    }

    /// The index of the entry equal to `entry`, which is moved in if it is new.
    pub fn intern_owned(&self, entry: T) -> u32 {
        let hash = FxBuildHasher.hash_one(&entry);
        let entry = std::cell::RefCell::new(Some(entry));
        let matches = |other: &T| entry.borrow().as_ref() == Some(other);
        self.intern_with(hash, matches, || entry.take().expect("made once"))
    }
}

impl<T: Hash + Eq + Clone> Interner<Box<[T]>> {
    /// The index of the list equal to `items`, which is copied in if it is new.
    pub fn intern_slice(&self, items: &[T]) -> u32 {
        self.intern_with(items, |other| **other == *items, || items.into())
    }
}

impl<T> std::ops::Index<u32> for Interner<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.entries[index]
    }
}

impl<T: Clone> Clone for Interner<T> {
    fn clone(&self) -> Self {
        let lookup = lock(&self.lookup.0);
        Self {
            entries: self.entries.clone(),
            lookup: Apart(Mutex::new(lookup.clone())),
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

    #[test]
    fn threads_agree_on_indices() {
        let table = Interner::default();
        let intern_all = || (0..500).map(|n| table.intern(&n)).collect::<Vec<_>>();
        std::thread::scope(|scope| {
            let other = scope.spawn(intern_all);
            assert_eq!(intern_all(), other.join().unwrap());
        });
        assert_eq!(table.len(), 500);
    }
}
