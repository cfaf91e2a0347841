//! Debug records. Each stands before an instruction or at the end of a block.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{OpenBodies, Place, Record};
use crate::{DebugRecord, Value};

#[derive(Default)]
pub(super) struct Records {
    /// `None` once it is removed.
    entries: Vec<Option<(DebugRecord, Place)>>,
    free: Vec<Record>,
    lists: FxHashMap<Place, SmallVec<[Record; 2]>>,
    /// The records that have named each value, and may still do so.
    mentions: FxHashMap<Value, SmallVec<[Record; 2]>>,
}

impl Records {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    /// Moves the records at one place ahead of those at another.
    #[inline]
    pub fn shift(&mut self, from: Place, to: Place) {
        if !self.is_empty() {
            self.splice(from, to);
        }
    }

    fn splice(&mut self, from: Place, to: Place) {
        let Some(mut moved) = self.lists.remove(&from) else {
            return;
        };
        for record in &moved {
            self.entries[record.index()]
                .as_mut()
                .expect("it is listed")
                .1 = to;
        }
        moved.extend(self.lists.remove(&to).into_iter().flatten());
        self.lists.insert(to, moved);
    }
}

impl OpenBodies {
    /// Adds a record after the others at a place. Its `before` is ignored.
    pub fn add_record(&mut self, place: Place, mut record: DebugRecord) -> Record {
        let records = &mut self.records;
        let id = records.free.pop().unwrap_or_else(|| {
            records.entries.push(None);
            Record::from_index(records.entries.len() - 1)
        });
        for value in record.values_mut().filter(|it| it.as_small().is_none()) {
            records.mentions.entry(*value).or_default().push(id);
        }
        records.entries[id.index()] = Some((record, place));
        records.lists.entry(place).or_default().push(id);
        id
    }

    /// A record and its place, unless it has been removed.
    pub fn record(&self, record: Record) -> Option<&(DebugRecord, Place)> {
        self.records.entries.get(record.index())?.as_ref()
    }

    /// The records at a place.
    pub fn records_at(&self, place: Place) -> &[Record] {
        self.records.lists.get(&place).map_or(&[], |list| list)
    }

    /// Removes the records at a place.
    pub fn remove_records(&mut self, place: Place) {
        for record in self.records.lists.remove(&place).into_iter().flatten() {
            self.records.entries[record.index()] = None;
            self.records.free.push(record);
        }
    }

    /// Has the records that name a value name the one that `new` gives.
    pub(super) fn redirect_records(&mut self, old: Value, new: impl FnOnce() -> Value) {
        let Some(users) = self.records.mentions.remove(&old) else {
            return;
        };
        let new = new();
        for user in &users {
            let entry = self.records.entries[user.index()].iter_mut();
            let values = entry.flat_map(|it| it.0.values_mut());
            values.filter(|it| **it == old).for_each(|it| *it = new);
        }
        if new.as_inst().is_some() || new.as_global().is_some() {
            self.records.mentions.entry(new).or_default().extend(users);
        }
    }
}
