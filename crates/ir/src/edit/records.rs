//! Debug records during edits.
//!
//! Records stand outside the lists of instructions and uses, so no pass can see them by accident.
//! They keep their place in the code, and what they name is brought up to date when they are read.

use rustc_hash::FxHashMap;

use super::{Editor, NONE, Place};
use crate::{Block, DebugOperand, DebugRecord, DebugRecordKind, Inst, Value};

pub(super) struct Entry {
    /// `None` once it is taken out.
    pub record: Option<DebugRecord>,
    /// The next at its place.
    next: u32,
    /// Right only for the last at a place.
    place: Place,
}

#[derive(Default)]
pub(super) struct Records {
    pub entries: Vec<Entry>,
    /// The first and last entry before an instruction or at the end of a block.
    lists: FxHashMap<Value, (u32, u32)>,
    /// The entries that tie a variable to each address.
    declarations: FxHashMap<Inst, Vec<u32>>,
    /// The entries that give a variable each value.
    pub mentions: FxHashMap<Inst, Vec<u32>>,
    /// The entries whose value is in each stack slot, until that is promoted.
    pub waiting: FxHashMap<Inst, Vec<u32>>,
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
            self.redirect(old, new);
        }
    }

    fn redirect(&mut self, old: Inst, new: Value) {
        self.replacements.insert(old, new);
        let moved = self.mentions.remove(&old);
        if let Some(new) = new.as_inst() {
            self.replacements.remove(&new);
            if let Some(mut moved) = moved {
                let list = self.mentions.entry(new).or_default();
                if list.len() < moved.len() {
                    std::mem::swap(list, &mut moved);
                }
                list.append(&mut moved);
            }
        }
    }

    /// Where an entry stands.
    pub fn place(&self, mut index: u32) -> Place {
        while self.entries[index as usize].next != NONE {
            index = self.entries[index as usize].next;
        }
        self.entries[index as usize].place
    }

    /// The records at a place, as they were added.
    fn at(&self, place: Place) -> impl Iterator<Item = &DebugRecord> {
        let entry = |index: u32| self.entries.get(index as usize);
        let first = self.lists.get(&key(place)).and_then(|list| entry(list.0));
        std::iter::successors(first, move |it| entry(it.next)).filter_map(|it| it.record.as_ref())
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
            let last = &mut self.entries[last as usize];
            (last.next, last.place) = (std::mem::replace(&mut list.0, first), to);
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
        let named = record
            .operand
            .values()
            .first()
            .and_then(|&it| self.survivor(it).as_inst());
        let records = &mut self.records;
        let (index, place) = (records.entries.len() as u32, Place::Before(record.before));
        match (record.kind, &record.operand, named) {
            (DebugRecordKind::Declare, _, Some(address)) => {
                records.declarations.entry(address).or_default().push(index)
            }
            (_, DebugOperand::One(_), Some(value)) => {
                records.mentions.entry(value).or_default().push(index)
            }
            _ => {}
        }
        let list = records.lists.entry(key(place)).or_insert((index, NONE));
        if let Some(last) = records
            .entries
            .get_mut(std::mem::replace(&mut list.1, index) as usize)
        {
            last.next = index;
        }
        records.entries.push(Entry {
            record: Some(record),
            next: NONE,
            place,
        });
    }

    /// Adds records ahead of all others in a block.
    pub(super) fn add_records_first(&mut self, block: Block, records: &[DebugRecord]) {
        let before = self.insertion_point(block);
        // Only a block without a terminator has any at its end, so that place is free for a moment.
        self.records.splice(before.into(), block.into());
        for record in records {
            self.add_record(DebugRecord {
                before,
                ..record.clone()
            });
        }
        self.records.splice(before.into(), block.into());
        self.records.splice(block.into(), before.into());
    }

    /// The records in a block, as they were added.
    pub(super) fn records_in(&self, block: Block) -> impl Iterator<Item = &DebugRecord> {
        let places = self
            .block_insts(block)
            .map(Place::Before)
            .chain([block.into()]);
        places.flat_map(|place| self.records.at(place))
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
            .filter_map(|index| entries[index as usize].record.take())
            .collect()
    }

    /// Copies of the records before an instruction. A value that is gone reads as `poison`.
    pub fn records_before(&self, inst: Inst) -> impl Iterator<Item = DebugRecord> + '_ {
        self.records
            .at(inst.into())
            .cloned()
            .map(move |mut record| {
                record.before = inst;
                // Stores to a slot that has been promoted since may have had no records.
                let slot = record
                    .assignment
                    .as_ref()
                    .and_then(|it| it.address.as_inst());
                if slot.is_some_and(|slot| self.is_removed(slot)) {
                    record.operand = self.unknown();
                }
                for value in record.values_mut() {
                    *value = self.survivor(*value);
                }
                record
            })
    }

    /// The operand of a record that says that its variable's value is not known.
    pub(super) fn unknown(&self) -> DebugOperand {
        DebugOperand::One(self.module.poison(crate::Type::I1).into())
    }

    /// What a weak use of a value names now.
    pub(super) fn survivor(&self, mut value: Value) -> Value {
        /// Longer chains of replacements are rare, and following them all could take square time.
        const MAX_STEPS: usize = 16;
        for step in 0.. {
            let Some(inst) = value.as_inst().filter(|it| it.index() < self.nodes.len()) else {
                break;
            };
            value = match self.records.replacements.get(&inst) {
                Some(&new) if step < MAX_STEPS => new,
                None if !self.is_removed(inst) => break,
                _ => self.module.poison(self.ty(inst)).into(),
            };
        }
        value
    }
}
