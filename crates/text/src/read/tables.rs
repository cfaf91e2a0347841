//! Small tables that the reader leans on for speed.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cursor::Name;

/// A map from numbers that are nearly always dense, but need not be.
pub struct Numbered<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u32, T>,
    /// The numbers that may go in `dense`: in proportion to the text, so that its memory is.
    dense_limit: usize,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self {
            dense: Vec::new(),
            sparse: FxHashMap::default(),
            dense_limit: 0,
        }
    }
}

impl<T: Copy> Numbered<T> {
    /// Empties the map, for the numbers in a text of this length.
    pub fn reset(&mut self, text_length: usize) {
        self.dense.clear();
        self.sparse = FxHashMap::default();
        self.dense_limit = text_length / 4;
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<T> {
        match self.dense.get(number as usize) {
            Some(&entry) => entry,
            None if self.sparse.is_empty() => None,
            None => self.sparse.get(&number).copied(),
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, number: u32, entry: T) -> Option<T> {
        match self.dense.get_mut(number as usize) {
            Some(slot) => slot.replace(entry),
            None => self.insert_beyond(number, entry),
        }
    }

    #[inline(never)]
    fn insert_beyond(&mut self, number: u32, entry: T) -> Option<T> {
        let index = number as usize;
        if index >= self.dense_limit {
            return self.sparse.insert(number, entry);
        }
        self.dense.resize((index + 32).min(self.dense_limit), None);
        self.dense[index].replace(entry)
    }
}

/// A map from names and numbers.
pub struct Names<'a, T> {
    numbered: Numbered<T>,
    named: FxHashMap<Cow<'a, [u8]>, T>,
}

impl<T> Default for Names<'_, T> {
    fn default() -> Self {
        Self {
            numbered: Numbered::default(),
            named: FxHashMap::default(),
        }
    }
}

impl<'a, T: Copy> Names<'a, T> {
    /// Empties the map, for the names in a text of this length.
    pub fn reset(&mut self, text_length: usize) {
        self.numbered.reset(text_length);
        // Clearing takes as long as the table is large, so one huge function must not leave it so.
        if self.named.capacity() > 64 + text_length {
            self.named = FxHashMap::default();
        }
        self.named.clear();
    }

    #[inline(always)]
    pub fn get(&self, name: &Name<'_>) -> Option<T> {
        match name {
            Name::Number(number) => self.numbered.get(*number),
            Name::Text(text) => self.named.get(&**text).copied(),
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, name: Name<'a>, entry: T) -> Option<T> {
        match name {
            Name::Number(number) => self.numbered.insert(number, entry),
            Name::Text(text) => self.named.insert(text, entry),
        }
    }
}

/// Recently interned ids, which spare a decoder the module's locks.
pub struct Recent<T>(Box<[Option<T>; 512]>);

impl<T: Copy> Default for Recent<T> {
    fn default() -> Self {
        Self(Box::new([None; 512]))
    }
}

impl<T: Copy> Recent<T> {
    /// The id last kept under this key's hash, if it `is_right`; or else the one that `make` gives.
    #[inline]
    pub fn get(
        &mut self,
        key: impl Hash,
        is_right: impl FnOnce(T) -> bool,
        make: impl FnOnce() -> T,
    ) -> T {
        let slot = &mut self.0[FxBuildHasher.hash_one(key) as usize % 512];
        match *slot {
            Some(id) if is_right(id) => id,
            _ => *slot.insert(make()),
        }
    }
}
