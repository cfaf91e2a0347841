//! A table that finds its entries by their content.

use std::hash::{BuildHasher, Hash};
use std::sync::Mutex;

use rustc_hash::FxBuildHasher;

use super::{AppendVec, lock};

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
