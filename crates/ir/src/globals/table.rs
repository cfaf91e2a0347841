//! A module's globals, in order and by name.

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{GlobalData, is_reserved};
use crate::Global;
use crate::Sort;
use crate::store::{AppendVec, lock};

/// A module's globals. Ids stay valid when others are added or removed.
#[derive(Default)]
pub struct Globals {
    pub(crate) entries: AppendVec<GlobalData>,
    order: Vec<Global>,
    by_name: HashTable<Global>,
    /// Declarations added through a shared reference, by name, whichever thread came first.
    late: Mutex<Vec<Global>>,
    /// Whether there are any, to ask without the lock.
    has_late: AtomicBool,
}

fn hash_name(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl Globals {
    /// The length of a side table over the ids handed out so far.
    pub fn id_count(&self) -> usize {
        self.entries.len() as usize
    }

    /// An id for a global that is named before it is [`define`](Self::define)d.
    pub fn reserve(&self) -> Global {
        Global(self.entries.reserve(1))
    }

    /// The global with this id, unless it is only reserved.
    #[inline]
    pub fn get(&self, global: Global) -> Option<&GlobalData> {
        self.entries.get(global.0)
    }

    /// Gives a reserved id its global, last in order. Fails with the holder of a name that is taken.
    pub fn define(&mut self, global: Global, data: GlobalData) -> Result<(), Global> {
        self.adopt_late_declarations();
        if let Some(holder) = self.find_settled(&data.name) {
            return Err(holder);
        }
        assert!(self.entries.fill_alone(global.0, data), "defined twice");
        self.order.push(global);
        self.index_name(global);
        Ok(())
    }

    /// Adds a global, last in order. Fails with the holder of a name that is taken.
    pub fn add(&mut self, data: GlobalData) -> Result<Global, Global> {
        let global = self.reserve();
        self.define(global, data).map(|()| global)
    }

    /// Finds the global of this name, or declares it as `make` says, through a shared reference.
    pub fn find_or_declare(&self, name: &[u8], make: impl FnOnce() -> GlobalData) -> Global {
        if let Some(global) = self.find_settled(name) {
            return global;
        }
        let mut late = lock(&self.late);
        let found = late.binary_search_by(|&global| self[global].name().cmp(name));
        let position = found.unwrap_or_else(|position| {
            self.has_late.store(true, Ordering::Release);
            late.insert(position, Global(self.entries.push(make())));
            position
        });
        late[position]
    }

    /// Whether any declaration has been added through a shared reference since the last change.
    #[inline]
    pub fn has_late_declarations(&self) -> bool {
        self.has_late.load(Ordering::Acquire)
    }

    pub(crate) fn adopt_late_declarations(&mut self) {
        let late = std::mem::take(self.late.get_mut().expect("no declaration has panicked"));
        *self.has_late.get_mut() = false;
        for global in late {
            self.order.push(global);
            self.index_name(global);
        }
    }

    fn index_name(&mut self, global: Global) {
        let entries = &self.entries;
        let hash = |global: &Global| hash_name(&entries[global.0].name);
        if !entries[global.0].name.is_empty() {
            self.by_name.insert_unique(hash(&global), global, hash);
        }
    }

    fn forget_name(&mut self, global: Global) {
        let hash = hash_name(&self.entries[global.0].name);
        if let Ok(entry) = self.by_name.find_entry(hash, |&other| other == global) {
            entry.remove();
        }
    }

    /// Makes room for this many more globals, so that no name is hashed twice.
    pub fn make_room(&mut self, count: usize) {
        let entries = &self.entries;
        self.order.reserve(count);
        self.by_name
            .reserve(count, |global| hash_name(&entries[global.0].name));
    }

    #[inline]
    fn find_settled(&self, name: &[u8]) -> Option<Global> {
        let is_it = |&global: &Global| self[global].name() == name;
        self.by_name.find(hash_name(name), is_it).copied()
    }

    /// The global of this name.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Global> {
        self.find_settled(name).or_else(|| {
            let late = self.has_late_declarations().then(|| lock(&self.late))?;
            let found = late.binary_search_by(|&global| self[global].name().cmp(name));
            found.ok().map(|position| late[position])
        })
    }

    /// Renames a global. Fails with the holder of a name that another has taken.
    pub fn rename(&mut self, global: Global, name: &[u8]) -> Result<(), Global> {
        self.adopt_late_declarations();
        if let Some(holder) = self.find_settled(name).filter(|&holder| holder != global) {
            return Err(holder);
        }
        self.forget_name(global);
        (self[global].name, self[global].is_reserved) = (name.into(), is_reserved(name));
        self.index_name(global);
        Ok(())
    }

    /// Removes the globals that fail a test. Nothing may still use them.
    pub fn retain(&mut self, mut keep: impl FnMut(Global, &GlobalData) -> bool) {
        self.adopt_late_declarations();
        for global in std::mem::take(&mut self.order) {
            if keep(global, &self[global]) {
                self.order.push(global);
            } else {
                self.forget_name(global);
            }
        }
    }

    /// Reorders the globals by a key, keeping the order of those with equal keys.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl FnMut(&Global) -> K) {
        self.adopt_late_declarations();
        self.order.order_by_key(key);
    }

    /// The ids in order: as they were defined, then late declarations by name.
    pub fn ids(&self) -> impl Iterator<Item = Global> + '_ {
        let late = match self.has_late_declarations() {
            true => lock(&self.late).clone(),
            false => Vec::new(),
        };
        self.order.iter().copied().chain(late)
    }

    /// The globals, in the order of [`ids`](Self::ids).
    pub fn iter(&self) -> impl Iterator<Item = (Global, &GlobalData)> {
        self.ids().map(|global| (global, &self[global]))
    }
}

impl Clone for Globals {
    fn clone(&self) -> Self {
        let late = lock(&self.late);
        Self {
            entries: self.entries.clone(),
            order: self.order.clone(),
            by_name: self.by_name.clone(),
            late: Mutex::new(late.clone()),
            has_late: AtomicBool::new(!late.is_empty()),
        }
    }
}

impl std::ops::Index<Global> for Globals {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        &self.entries[global.0]
    }
}

impl std::ops::IndexMut<Global> for Globals {
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        &mut self.entries[global.0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{GlobalKind, Type, Variable};

    fn variable(name: &str) -> GlobalData {
        let kind = GlobalKind::Variable(Variable::default());
        GlobalData::new(name.as_bytes(), Type::I8, kind)
    }

    #[test]
    fn late_declarations_are_ordered_by_name() {
        let mut globals = Globals::default();
        let first = globals.add(variable("z")).unwrap();
        let [b, a] = ["b", "a"].map(|n| globals.find_or_declare(n.as_bytes(), || variable(n)));
        assert_eq!(globals.ids().collect::<Vec<_>>(), [first, a, b]);
        assert_eq!(globals.add(variable("a")), Err(a));
    }

    #[test]
    fn renaming_and_removing_free_a_name() {
        let mut globals = Globals::default();
        let global = globals.add(variable("old")).unwrap();
        globals.rename(global, b"new").unwrap();
        assert_eq!(
            (globals.find(b"old"), globals.find(b"new")),
            (None, Some(global))
        );
        globals.retain(|_, _| false);
        assert_eq!(globals.find(b"new"), None);
    }
}
