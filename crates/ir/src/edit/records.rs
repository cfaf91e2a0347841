//! Debug records during edits.
//!
//! Records stand outside the lists of instructions and uses, so no pass can see them by accident.
//! They keep their place in the code, and what they name is brought up to date when they are read.

use rustc_hash::FxHashMap;

use super::{Editor, NONE, Place};
use crate::{DebugRecord, DebugRecordKind, Inst, Value};

#[derive(Default)]
pub(super) struct Records {
    /// Each with the next at its place. `None` once it is taken out.
    entries: Vec<(Option<DebugRecord>, u32)>,
    /// The first and last entry before an instruction or at the end of a block.
    lists: FxHashMap<Value, (u32, u32)>,
    /// The entries that tie a variable to each address.
    declarations: FxHashMap<Inst, Vec<u32>>,
    replacements: FxHashMap<Inst, Value>,
}

fn key(place: Place) -> Value {
    match place {
        Place::Before(inst) => inst.into(),
        Place::End(block) => block.into(),
    }
}

impl Records {
    #[inline]
    pub fn forward(&mut self, old: Inst, new: Value) {
        if !self.entries.is_empty() {
            self.replacements.insert(old, new);
        }
    }

    /// Moves the records at one place ahead of those at another.
    #[inline]
    pub fn shift(&mut self, from: Place, to: Place) {
        if !self.entries.is_empty() {
            self.splice(from, to);
        }
    }

    fn splice(&mut self, from: Place, to: Place) {
        if let Some((first, last)) = self.lists.remove(&key(from)) {
            let list = self.lists.entry(key(to)).or_insert((NONE, last));
            self.entries[last as usize].1 = std::mem::replace(&mut list.0, first);
        }
    }
}

impl Editor<'_> {
    /// Whether the function has had any debug record.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.entries.is_empty()
    }

    /// Adds a record after the others that stand before its instruction.
    pub fn add_record(&mut self, record: DebugRecord) {
        let records = &mut self.records;
        let index = records.entries.len() as u32;
        if record.kind == DebugRecordKind::Declare
            && let Some(address) = record.operand.values().first().and_then(|it| it.as_inst())
        {
            records.declarations.entry(address).or_default().push(index);
        }
        let list = records
            .lists
            .entry(record.before.into())
            .or_insert((index, NONE));
        if let Some(last) = records
            .entries
            .get_mut(std::mem::replace(&mut list.1, index) as usize)
        {
            last.1 = index;
        }
        records.entries.push((Some(record), NONE));
    }

    /// Takes out the `#dbg_declare`s of an address.
    pub fn take_declarations(&mut self, address: Inst) -> Vec<DebugRecord> {
        if !self.has_records() {
            return Vec::new();
        }
        let indices = self
            .records
            .declarations
            .remove(&address)
            .unwrap_or_default();
        let entries = &mut self.records.entries;
        indices
            .into_iter()
            .filter_map(|index| entries[index as usize].0.take())
            .collect()
    }

    /// Copies of the records before an instruction. A value that is gone reads as `poison`.
    pub fn records_before(&self, inst: Inst) -> impl Iterator<Item = DebugRecord> + '_ {
        let entry = |index: u32| self.records.entries.get(index as usize);
        let first = self
            .records
            .lists
            .get(&inst.into())
            .and_then(|list| entry(list.0));
        let entries = std::iter::successors(first, move |it| entry(it.1));
        entries
            .filter_map(|it| it.0.clone())
            .map(move |mut record| {
                record.before = inst;
                for value in record.values_mut() {
                    *value = self.survivor(*value);
                }
                record
            })
    }

    /// What a weak use of a value names now.
    pub(super) fn survivor(&self, mut value: Value) -> Value {
        /// Longer chains of replacements are rare, and following them all could take square time.
        const MAX_STEPS: usize = 16;
        for step in 0.. {
            let Some(gone) = value
                .as_inst()
                .filter(|it| self.nodes[it.index()].block == NONE)
            else {
                break;
            };
            value = match self.records.replacements.get(&gone) {
                Some(&new) if step < MAX_STEPS => new,
                _ => self.module.poison(self.ty(gone)).into(),
            };
        }
        value
    }
}
