//! The symbol table. A linker takes each symbol for the start of an *atom*, which it moves or drops
//! by itself. So every function and variable has one, and a place inside is named by its atom.

use lindworm_code::{
    Binding, Code, Place, SectionId, SectionKind, Symbol, SymbolId, SymbolVisibility,
};

use crate::relocations::Entry as Relocation;
use crate::sections::{Home, Layout};

const EXTERNAL: u8 = 0x01;
const IN_SECTION: u8 = 0x0e;
const HIDDEN: u8 = 0x10;
const KEPT: u16 = 0x20;
const WEAK_REFERENCE: u16 = 0x40;
const WEAK_DEFINITION: u16 = 0x80;
/// It lies inside an atom.
const ALTERNATIVE: u16 = 0x200;

struct Entry {
    name: u32,
    kind: u8,
    section: u8,
    description: u16,
    value: u64,
}

impl Entry {
    /// Locals come first in the file, then definitions, then the rest.
    fn rank(&self) -> usize {
        usize::from(self.kind & EXTERNAL != 0) + usize::from(self.section == 0)
    }
}

pub struct SymbolTable {
    entries: Vec<Entry>,
    names: Vec<u8>,
    /// For each of the code's symbols, the entry to relocate against and the distance from it.
    targets: Vec<Option<(u32, u64)>>,
    /// For each section, the offset and the entry of each atom.
    atoms: Vec<Vec<(u64, u32)>>,
}

/// The table as it goes into the file.
pub struct Encoded {
    pub entries: Vec<u8>,
    pub names: Vec<u8>,
    /// How many there are of each rank.
    pub counts: [u32; 3],
}

impl SymbolTable {
    pub fn new(code: &Code, layout: &Layout) -> Self {
        let mut table = Self {
            entries: Vec::new(),
            names: vec![0],
            targets: vec![None; code.symbols().len()],
            atoms: vec![Vec::new(); code.sections().len()],
        };
        let mut placed = vec![Vec::new(); code.sections().len()];
        for (id, symbol) in code.symbol_ids().zip(code.symbols()) {
            match symbol.place {
                Place::Section { section, offset } => placed[section.index()].push((offset, id)),
                Place::Common { .. } => _ = table.target(code, id),
                Place::Undefined => {}
            }
        }
        for (section, mut symbols) in code.section_ids().zip(placed) {
            let home = layout.homes[section.index()];
            if home.number != 0
                && !matches!(
                    code.sections()[section.index()].kind,
                    SectionKind::Debug | SectionKind::Unwind
                )
            {
                symbols
                    .sort_by_key(|&(offset, id)| (offset, code.symbols()[id.index()].is_marker()));
                table.divide(code, section, home, &symbols);
            }
        }
        table
    }

    /// Cuts a section into atoms at its symbols, which come by rising offset.
    fn divide(&mut self, code: &Code, id: SectionId, home: Home, symbols: &[(u64, SymbolId)]) {
        let section = &code.sections()[id.index()];
        let kept = if section.retained { KEPT } else { 0 };
        let (mut atoms, mut end) = (Vec::new(), 0);
        if symbols
            .first()
            .is_none_or(|&(offset, id)| offset > 0 || code.symbols()[id.index()].is_marker())
        {
            atoms.push((0, self.add_nameless(home, 0, kept)));
        }
        for &(offset, id) in symbols {
            let (symbol, last) = (&code.symbols()[id.index()], atoms.last().copied());
            let is_at_start = last.is_some_and(|(start, _)| start == offset);
            let is_inside = !is_at_start
                && (offset < end || symbol.is_marker() && section.kind == SectionKind::Text);
            end = end.max(offset.saturating_add(symbol.size));
            let description = kept | if is_inside { ALTERNATIVE } else { 0 };
            let entry = match (symbol.binding, last) {
                (Binding::Private, Some((start, atom)))
                    if is_inside || is_at_start && symbol.is_marker() =>
                {
                    self.targets[id.index()] = Some((atom, offset - start));
                    continue;
                }
                (Binding::Private, _) => self.add_nameless(home, offset, description),
                _ => self.add_named(
                    code,
                    symbol,
                    home.number,
                    description,
                    home.address.wrapping_add(offset),
                ),
            };
            self.targets[id.index()] = Some((entry, 0));
            if !is_inside && !is_at_start {
                atoms.push((offset, entry));
            }
        }
        self.atoms[id.index()] = atoms;
    }

    fn add(
        &mut self,
        name: [&[u8]; 2],
        kind: u8,
        section: u8,
        description: u16,
        value: u64,
    ) -> u32 {
        self.entries.push(Entry {
            name: self.names.len() as u32,
            kind,
            section,
            description,
            value,
        });
        self.names.extend(name[0].iter().chain(name[1]).chain(&[0]));
        self.entries.len() as u32 - 1
    }

    /// The linker leaves names that start with `l` out of its output.
    fn add_nameless(&mut self, home: Home, offset: u64, description: u16) -> u32 {
        let number = self.entries.len().to_string();
        self.add(
            [b"l_", number.as_bytes()],
            IN_SECTION,
            home.number,
            description,
            home.address.wrapping_add(offset),
        )
    }

    fn add_named(
        &mut self,
        code: &Code,
        symbol: &Symbol,
        section: u8,
        mut description: u16,
        value: u64,
    ) -> u32 {
        let mut kind = if section == 0 { 0 } else { IN_SECTION };
        if !symbol.binding.is_local() {
            let is_hidden =
                symbol.visibility == SymbolVisibility::Hidden && symbol.place != Place::Undefined;
            kind |= EXTERNAL | if is_hidden { HIDDEN } else { 0 };
        }
        if symbol.binding == Binding::Weak {
            description |= if section == 0 {
                WEAK_REFERENCE
            } else {
                WEAK_DEFINITION
            };
        }
        let name: [&[u8]; 2] = match code.name(symbol.name) {
            [1, exact @ ..] => [b"", exact],
            name => [b"_", name],
        };
        self.add(name, kind, section, description, value)
    }

    /// The entry that stands for a symbol, and the distance from it. Another module's gets one now.
    pub fn target(&mut self, code: &Code, id: SymbolId) -> (u32, u64) {
        if let Some(known) = self.targets[id.index()] {
            return known;
        }
        let symbol = &code.symbols()[id.index()];
        let (description, size) = match symbol.place {
            Place::Common { alignment } => ((alignment.ilog2().min(15) << 8) as u16, symbol.size),
            _ => (0, 0),
        };
        let entry = self.add_named(code, symbol, 0, description, size);
        *self.targets[id.index()].insert((entry, 0))
    }

    /// The atom that holds a place, and the distance from its start.
    pub fn atom_at(&self, section: SectionId, offset: u64) -> (u32, u64) {
        let atoms = &self.atoms[section.index()];
        let (start, entry) = atoms[atoms.partition_point(|it| it.0 <= offset) - 1];
        (entry, offset - start)
    }

    /// Puts the entries in the file's order, and encodes them and each section's relocations.
    pub fn finish(mut self, relocations: Vec<Vec<Relocation>>) -> (Vec<Vec<u8>>, Encoded) {
        let mut order = Vec::from_iter(0..self.entries.len());
        order.sort_by_key(|&index| self.entries[index].rank());
        let (mut numbers, mut entries, mut counts) = (vec![0; order.len()], Vec::new(), [0; 3]);
        for (number, index) in (0..).zip(order) {
            let entry = &self.entries[index];
            numbers[index] = number;
            counts[entry.rank()] += 1;
            entries.extend(
                entry
                    .name
                    .to_le_bytes()
                    .into_iter()
                    .chain([entry.kind, entry.section]),
            );
            entries.extend(
                entry
                    .description
                    .to_le_bytes()
                    .into_iter()
                    .chain(entry.value.to_le_bytes()),
            );
        }
        self.names.resize(self.names.len().next_multiple_of(8), 0);
        let encode = |list: Vec<Relocation>| {
            list.into_iter()
                .flat_map(|it| it.encode(&numbers))
                .collect()
        };
        (
            relocations.into_iter().map(encode).collect(),
            Encoded {
                entries,
                names: self.names,
                counts,
            },
        )
    }
}
