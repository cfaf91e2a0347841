//! Where a function's safepoints keep their roots, and version 3 of LLVM's table of that.

use std::ops::Range;

use lindworm_target::Architecture;
use rustc_hash::FxHashMap;

use crate::{Distance, Point};
use crate::{Relocation, RelocationKind, Section, SymbolId};

/// Where a value is during a call. Offsets are from the frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackLocation {
    /// It is this number.
    Constant(i64),
    /// It is in a register.
    Register {
        /// The register's number in DWARF.
        number: u8,
        /// The size of the value.
        bytes: u16,
    },
    /// It is no value, but a register that code which is patched in must keep.
    LiveOut {
        /// The register's number in DWARF.
        number: u8,
        /// How much of it.
        bytes: u8,
    },
    /// It is the address at this offset.
    Address(i32),
    /// It lies in the frame.
    Slot {
        /// Where it starts.
        offset: i32,
        /// Its size.
        bytes: u16,
    },
}

/// What holds during one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackRecord {
    /// The number that the statepoint states.
    pub id: u64,
    /// The offset of the address that the call returns to.
    pub return_offset: u32,
    /// Its part of [`StackMap::locations`]. Any live-out registers come last.
    pub locations: Range<usize>,
}

/// The safepoints of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackMap {
    /// The distance from the caller's stack pointer to this function's, if that is fixed.
    pub frame_bytes: Option<u64>,
    /// By rising offset.
    pub records: Vec<StackRecord>,
    /// Those of all the records.
    pub locations: Vec<StackLocation>,
}

const VERSION: u32 = 3;
const REGISTER: u8 = 1;
const DIRECT: u8 = 2;
const INDIRECT: u8 = 3;
const CONSTANT: u8 = 4;
const CONSTANT_INDEX: u8 = 5;

/// Gathers the functions of one table.
#[derive(Default)]
pub(crate) struct StackMapWriter {
    /// Each one's start, frame size and number of records.
    functions: Vec<(SymbolId, u64, u64)>,
    constants: Vec<i64>,
    constant_indices: FxHashMap<i64, i32>,
    records: Vec<u8>,
    /// Each return address, with the position of its offset in the records.
    returns: Vec<(u32, Point)>,
}

impl StackMapWriter {
    pub fn add(&mut self, architecture: Architecture, start: SymbolId, map: &StackMap) {
        let facts = architecture.facts();
        // A return address that the call itself pushes does not count as part of the frame.
        let size =
            (map.frame_bytes).map_or(u64::MAX, |bytes| bytes - u64::from(facts.pushed_by_call));
        self.functions.push((start, size, map.records.len() as u64));
        for record in &map.records {
            self.records.extend(record.id.to_le_bytes());
            self.returns
                .push((self.records.len() as u32, (start, record.return_offset)));
            self.records.extend(record.return_offset.to_le_bytes());
            self.records.extend([0; 2]);
            let all = &map.locations[record.locations.clone()];
            let count = all.partition_point(|it| !matches!(it, StackLocation::LiveOut { .. }));
            let (values, live_outs) = all.split_at(count);
            self.add_list(values, facts.frame_pointer);
            self.records.extend([0; 2]);
            self.add_list(live_outs, facts.frame_pointer);
        }
    }

    /// A count, the entries, and padding.
    fn add_list(&mut self, locations: &[StackLocation], frame_pointer: u8) {
        let count = u16::try_from(locations.len()).expect("the back end checks");
        self.records.extend(count.to_le_bytes());
        for &location in locations {
            self.add_location(location, frame_pointer);
        }
        let end = self.records.len().next_multiple_of(8);
        self.records.resize(end, 0);
    }

    fn add_location(&mut self, location: StackLocation, frame_pointer: u8) {
        let (kind, bytes, register, value) = match location {
            StackLocation::LiveOut { number, bytes } => {
                return self.records.extend([number, 0, 0, bytes]);
            }
            StackLocation::Register { number, bytes } => (REGISTER, bytes, number, 0),
            StackLocation::Address(offset) => (DIRECT, 8, frame_pointer, offset),
            StackLocation::Slot { offset, bytes } => (INDIRECT, bytes, frame_pointer, offset),
            StackLocation::Constant(number) => match i32::try_from(number) {
                Ok(small) => (CONSTANT, 8, 0, small),
                Err(_) => (CONSTANT_INDEX, 8, 0, self.constant_index(number)),
            },
        };
        let [low, high] = bytes.to_le_bytes();
        self.records.extend([kind, 0, low, high, register, 0, 0, 0]);
        self.records.extend(value.to_le_bytes());
    }

    fn constant_index(&mut self, number: i64) -> i32 {
        *self.constant_indices.entry(number).or_insert_with(|| {
            self.constants.push(number);
            self.constants.len() as i32 - 1
        })
    }

    /// The size of the table.
    pub fn size(&self) -> u64 {
        (16 + 24 * self.functions.len() + 8 * self.constants.len() + self.records.len()) as u64
    }

    /// The fields of the table that hold the offsets of return addresses.
    pub fn return_offsets(&self) -> impl Iterator<Item = Distance> {
        let records = self.size() as u32 - self.records.len() as u32;
        let returns = self.returns.iter();
        returns.map(move |&(at, (function, offset))| {
            Distance::of_run(records + at, 4, function, 0..offset)
        })
    }

    /// Writes the table into an empty section.
    pub fn write(&self, section: &mut Section) {
        let records: u64 = self.functions.iter().map(|&(_, _, count)| count).sum();
        let (functions, constants) = (self.functions.len() as u32, self.constants.len() as u32);
        section.align(8);
        for field in [VERSION, functions, constants, records as u32] {
            section.append(&field.to_le_bytes());
        }
        for &(symbol, size, count) in &self.functions {
            let offset = section.append([0, size, count].map(u64::to_le_bytes).as_flattened());
            section.relocations.push(Relocation {
                offset,
                kind: RelocationKind::Absolute64,
                symbol,
                addend: 0,
                origin: 0,
            });
        }
        for constant in &self.constants {
            section.append(&constant.to_le_bytes());
        }
        section.append(&self.records);
    }
}
