//! The debug sections as they grow, and the three that hold lists of addresses.

use std::ops::Range;

use gimli::constants::*;
use lindworm_ir::{Error, Metadata, Module, Result};

use crate::dwarf::push_unsigned;
use crate::{Code, Name, Relocation, RelocationKind, SectionKind, SymbolId};
use crate::{Distance, Moment, Role};

pub(super) const VERSION: u16 = 5;
pub(super) const ADDRESS_SIZE: u8 = 8;

#[derive(Clone, Copy)]
pub(super) enum Table {
    Info,
    Abbreviations,
    Lines,
    Strings,
    Ranges,
    UnitRanges,
    Locations,
}

/// In the order of [`Table`].
const NAMES: [&str; 7] = [
    "info", "abbrev", "line", "str", "rnglists", "aranges", "loclists",
];

#[derive(Default)]
pub(super) struct Written {
    pub bytes: Vec<u8>,
    /// Until the sections have symbols, an `Absolute32` names a [`Table`] by its number.
    relocations: Vec<Relocation>,
    /// Kept only for assembly.
    distances: Option<Vec<Distance>>,
}

impl Written {
    /// Past 4 GiB it means nothing, and [`Sections::add_to`] refuses the module.
    pub fn position(&self) -> u32 {
        self.bytes.len() as u32
    }

    fn relocate(&mut self, kind: RelocationKind, symbol: SymbolId, addend: u32) {
        self.relocations.push(Relocation {
            offset: self.position(),
            kind,
            symbol,
            addend: addend.into(),
            origin: 0,
        });
    }

    pub fn push_address(&mut self, symbol: SymbolId, offset: u32) {
        self.relocate(RelocationKind::Absolute64, symbol, offset);
        self.bytes.extend([0; 8]);
    }

    pub fn push_thread_offset(&mut self, symbol: SymbolId) {
        self.relocate(RelocationKind::ThreadBlockOffset64, symbol, 0);
        self.bytes.extend([0; 8]);
    }

    fn push_moment(&mut self, function: SymbolId, moment: Moment) {
        let start = self.position();
        push_unsigned(
            &mut self.bytes,
            u64::from(moment.offset) + u64::from(moment.has_begun),
        );
        self.note_length(start, true, function, 0..moment.offset);
        if let Some(distance) = self.distances.as_mut().and_then(|it| it.last_mut()) {
            distance.addend = moment.has_begun.into();
        }
    }

    /// Starts a table of lists that serves every unit. It has no index.
    fn open_lists(&mut self) {
        self.open();
        self.bytes.extend(VERSION.to_le_bytes());
        self.bytes.extend([ADDRESS_SIZE, 0, 0, 0, 0, 0]);
    }

    pub fn push_offset(&mut self, table: Table, offset: u32) {
        self.relocate(RelocationKind::Absolute32, SymbolId(table as u32), offset);
        self.bytes.extend([0; 4]);
    }

    /// Appends the length of a run in a function, as a LEB128 number.
    pub fn push_length(&mut self, function: SymbolId, run: Range<u32>) {
        let start = self.position();
        push_unsigned(&mut self.bytes, run.len() as u64);
        self.note_length(start, true, function, run);
    }

    fn note_length(&mut self, start: u32, is_packed: bool, function: SymbolId, run: Range<u32>) {
        let size = (self.position() - start) as u8;
        if let Some(distances) = &mut self.distances {
            distances.push(Distance {
                is_packed,
                ..Distance::of_run(start, size, function, run)
            });
        }
    }

    /// Leaves room for a length, and gives its position for [`Written::close`].
    pub fn open(&mut self) -> usize {
        self.bytes.extend([0; 4]);
        self.bytes.len() - 4
    }

    pub fn close(&mut self, start: usize) {
        self.patch(start, (self.bytes.len() - start - 4) as u32);
    }

    pub fn patch(&mut self, position: usize, word: u32) {
        self.bytes[position..position + 4].copy_from_slice(&word.to_le_bytes());
    }
}

/// What all of a module's units are written into.
pub(super) struct Sections {
    tables: [Written; NAMES.len()],
    abbreviation_count: u32,
    /// Where each metadata string is; zero if it is not written yet. Equal strings have one id,
    /// so none is hashed here.
    strings: Vec<u32>,
}

impl std::ops::Index<Table> for Sections {
    type Output = Written;

    fn index(&self, table: Table) -> &Written {
        &self.tables[table as usize]
    }
}

impl std::ops::IndexMut<Table> for Sections {
    fn index_mut(&mut self, table: Table) -> &mut Written {
        &mut self.tables[table as usize]
    }
}

/// DWARF's strings end at a zero byte.
pub(super) fn until_zero(text: &[u8]) -> &[u8] {
    std::ffi::CStr::from_bytes_until_nul(text).map_or(text, |it| it.to_bytes())
}

impl Sections {
    pub fn new(module: &Module, is_listed: bool) -> Sections {
        let mut sections = Sections {
            tables: Default::default(),
            abbreviation_count: 0,
            strings: vec![0; module.metadata.count()],
        };
        for table in &mut sections.tables {
            table.distances = is_listed.then(Vec::new);
        }
        sections[Table::Strings].bytes.push(0);
        sections[Table::Ranges].open_lists();
        sections
    }

    /// Where a string is in its section, unless it is empty.
    pub fn string(&mut self, module: &Module, id: Metadata) -> Option<u32> {
        let known = self.strings.get_mut(id.index() as usize)?;
        if *known == 0 {
            let text = module.metadata.string(id).map(until_zero);
            let text = text.filter(|it| !it.is_empty())?;
            let strings = &mut self.tables[Table::Strings as usize];
            *known = strings.position();
            strings.bytes.extend_from_slice(text);
            strings.bytes.push(0);
        }
        Some(*known)
    }

    /// A new code for an entry's tag, whether it has children, and its attributes' names and forms.
    pub fn add_abbreviation(&mut self, shape: &[u8]) -> u32 {
        self.abbreviation_count += 1;
        let code = self.abbreviation_count;
        let bytes = &mut self[Table::Abbreviations].bytes;
        push_unsigned(bytes, code.into());
        bytes.extend_from_slice(shape);
        bytes.extend([0, 0]);
        code
    }

    /// Adds a list of runs in one function, and gives its place.
    pub fn add_runs(&mut self, function: SymbolId, runs: &[Range<u32>]) -> u32 {
        let ranges = &mut self[Table::Ranges];
        let start = ranges.position();
        ranges.bytes.push(DW_RLE_base_address.0);
        ranges.push_address(function, 0);
        for run in runs {
            ranges.bytes.push(DW_RLE_offset_pair.0);
            ranges.push_length(function, 0..run.start);
            ranges.push_length(function, 0..run.end);
        }
        ranges.bytes.push(DW_RLE_end_of_list.0);
        start
    }

    /// Adds a list of a variable's locations in one function, and gives its place.
    pub fn add_locations(
        &mut self,
        function: SymbolId,
        locations: &[(Moment, Moment, Vec<u8>)],
    ) -> u32 {
        let list = &mut self[Table::Locations];
        if list.bytes.is_empty() {
            list.open_lists();
        }
        let start = list.position();
        list.bytes.push(DW_LLE_base_address.0);
        list.push_address(function, 0);
        for (from, to, operations) in locations {
            list.bytes.push(DW_LLE_offset_pair.0);
            list.push_moment(function, *from);
            list.push_moment(function, *to);
            push_unsigned(&mut list.bytes, operations.len() as u64);
            list.bytes.extend_from_slice(operations);
        }
        list.bytes.push(DW_LLE_end_of_list.0);
        start
    }

    /// Lists the functions of the unit that is written next, with their lengths, in both tables.
    /// Gives the place of the range list.
    pub fn add_functions(&mut self, functions: &[(SymbolId, u32)]) -> u32 {
        let unit = self[Table::Info].position();
        let lookup = &mut self[Table::UnitRanges];
        let header = lookup.open();
        lookup.bytes.extend(2u16.to_le_bytes());
        lookup.push_offset(Table::Info, unit);
        lookup.bytes.extend([ADDRESS_SIZE, 0, 0, 0, 0, 0]);
        for &(function, length) in functions {
            lookup.push_address(function, 0);
            lookup.bytes.extend(u64::from(length).to_le_bytes());
            lookup.note_length(lookup.position() - 8, false, function, 0..length);
        }
        lookup.bytes.extend([0; 16]);
        lookup.close(header);

        let ranges = &mut self[Table::Ranges];
        let start = ranges.position();
        for &(function, length) in functions {
            ranges.bytes.push(DW_RLE_start_length.0);
            ranges.push_address(function, 0);
            ranges.push_length(function, 0..length);
        }
        ranges.bytes.push(DW_RLE_end_of_list.0);
        start
    }

    pub fn add_to(mut self, code: &mut Code) -> Result<()> {
        if self[Table::Info].bytes.is_empty() {
            return Ok(());
        }
        self[Table::Abbreviations].bytes.push(0);
        self[Table::Ranges].close(0);
        if self.tables.iter().any(|it| it.bytes.len() >> 32 != 0) {
            return Err(Error::new(
                "the debug information is past the limit of 4 GiB",
            ));
        }
        let has_lists = !self[Table::Locations].bytes.is_empty();
        if has_lists {
            self[Table::Locations].close(0);
        }
        let add = |name| code.add_section(Role::Dwarf(name), Name::default(), SectionKind::Debug);
        let ids = Vec::from_iter(
            NAMES
                .into_iter()
                .take(NAMES.len() - usize::from(!has_lists))
                .map(add),
        );
        let starts = Vec::from_iter(ids.iter().map(|&section| code.add_marker(section, 0)));
        for (id, mut written) in ids.into_iter().zip(self.tables) {
            for relocation in &mut written.relocations {
                if relocation.kind == RelocationKind::Absolute32 {
                    relocation.symbol = starts[relocation.symbol.index()];
                }
            }
            code.note_distances(id, written.distances.unwrap_or_default());
            let section = code.section_mut(id);
            section.size = written.bytes.len() as u64;
            (section.bytes, section.relocations) = (written.bytes, written.relocations);
        }
        Ok(())
    }
}
