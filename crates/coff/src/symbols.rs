//! The tables of symbols and of long names.
//!
//! Each section has a symbol, which holds its comdat rule and stands for the private places in it.
//! The symbol that a comdat goes by comes right after that.

use lindworm_code::{Binding, Code, Place, Symbol, SymbolId, SymbolKind};
use lindworm_ir::{ComdatSelection, Error, Result};
use lindworm_target::System;

use crate::sections::{Comdat, Header};

const EXTERNAL: u8 = 2;
const STATIC: u8 = 3;
const WEAK_EXTERNAL: u8 = 105;
const UNDEFINED: u32 = 0;
const ABSOLUTE: u32 = u32::MAX;
/// The bytes of the string table's own length.
const LENGTH_BYTES: usize = 4;

pub struct SymbolTable {
    entries: Vec<u8>,
    strings: Vec<u8>,
    is_big: bool,
    /// For each of the code's symbols, the entry to relocate against and the distance from it.
    targets: Vec<Option<(u32, u64)>>,
}

/// An entry, but for its name.
#[derive(Clone, Copy)]
struct Entry {
    value: u32,
    section: u32,
    is_function: bool,
    class: u8,
}

impl SymbolTable {
    pub fn new(code: &Code, headers: &[Header], is_big: bool) -> Result<Self> {
        let mut table = Self {
            entries: Vec::new(),
            strings: vec![0; LENGTH_BYTES],
            is_big,
            targets: vec![None; code.symbols().len()],
        };
        let (mut numbers, mut starts) = (
            vec![0; code.sections().len()],
            vec![0; code.sections().len()],
        );
        let mut is_used = vec![false; code.symbols().len()];
        for (number, header) in (1..).zip(headers) {
            numbers[header.section.index()] = number;
            let relocations = &code.sections()[header.section.index()].relocations;
            relocations
                .iter()
                .for_each(|it| is_used[it.symbol.index()] = true);
        }
        for header in headers {
            starts[header.section.index()] = table.add_section(code, header, &numbers);
            if let Some(Comdat::Leads(leader, _)) = header.comdat {
                let symbol = &code.symbols()[leader.index()];
                let index = table.add(code.name(symbol.name), entry(code, symbol, &numbers)?, None);
                table.targets[leader.index()] = Some((index, 0));
            }
        }
        // Two objects may give one weak symbol a default, so its name has one that is theirs alone.
        let is_unique = |it: &&Symbol| {
            it.binding == Binding::Global
                && matches!(it.place, Place::Section { section, .. } if code.sections()[section.index()].group.is_none())
        };
        let unique = code.name(
            code.symbols()
                .iter()
                .find(is_unique)
                .map_or(code.source_file(), |it| it.name),
        );

        for (index, symbol) in code.symbols().iter().enumerate() {
            let name = code.name(symbol.name);
            table.targets[index] = match symbol.place {
                _ if table.targets[index].is_some() => continue,
                Place::Undefined if !is_used[index] => continue,
                Place::Section { section, .. } if numbers[section.index()] == 0 => continue,
                Place::Section { section, offset } if symbol.binding == Binding::Private => {
                    Some((starts[section.index()], offset))
                }
                Place::Section { section, .. }
                    if code.sections()[section.index()].group.is_some() =>
                {
                    Some((table.add(name, entry(code, symbol, &numbers)?, None), 0))
                }
                _ if symbol.binding == Binding::Weak => Some((
                    table.add_weak(name, entry(code, symbol, &numbers)?, unique),
                    0,
                )),
                _ => Some((table.add(name, entry(code, symbol, &numbers)?, None), 0)),
            };
        }
        Ok(table)
    }

    fn entry_bytes(&self) -> usize {
        if self.is_big { 20 } else { 18 }
    }

    pub fn count(&self) -> u32 {
        (self.entries.len() / self.entry_bytes()) as u32
    }

    pub fn target(&self, symbol: SymbolId) -> (u32, u64) {
        self.targets[symbol.index()].expect("what is referred to has an entry")
    }

    fn add_string(&mut self, text: &[u8]) -> u32 {
        let offset = self.strings.len() as u32;
        self.strings.extend(text);
        self.strings.push(0);
        offset
    }

    /// Adds an entry, with any auxiliary record, and gives its index.
    fn add(&mut self, name: &[u8], entry: Entry, auxiliary: Option<&[u8]>) -> u32 {
        const FUNCTION: u8 = 0x20;
        let (index, mut field) = (self.count(), [0; 8]);
        match name.len() {
            1..=8 => field[..name.len()].copy_from_slice(name),
            _ => field[4..].copy_from_slice(&self.add_string(name).to_le_bytes()),
        }
        self.entries
            .extend(field.into_iter().chain(entry.value.to_le_bytes()));
        self.entries
            .extend(&entry.section.to_le_bytes()[..if self.is_big { 4 } else { 2 }]);
        self.entries.extend([
            FUNCTION * u8::from(entry.is_function),
            0,
            entry.class,
            auxiliary.is_some().into(),
        ]);
        if let Some(record) = auxiliary {
            let end = self.entries.len() + self.entry_bytes();
            self.entries.extend(record);
            self.entries.resize(end, 0);
        }
        index
    }

    fn add_section(&mut self, code: &Code, header: &Header, numbers: &[u32]) -> u32 {
        let section = &code.sections()[header.section.index()];
        let (selection, followed) = match header.comdat {
            None => (0, 0),
            Some(Comdat::Leads(_, ComdatSelection::NoDeduplicate)) => (1, 0),
            Some(Comdat::Leads(_, ComdatSelection::Any) | Comdat::ByName) => (2, 0),
            Some(Comdat::Leads(_, ComdatSelection::SameSize)) => (3, 0),
            Some(Comdat::Leads(_, ComdatSelection::ExactMatch)) => (4, 0),
            Some(Comdat::Follows(leader)) => (5, numbers[leader.index()]),
            Some(Comdat::Leads(_, ComdatSelection::Largest)) => (6, 0),
        };
        let (followed, count) = (
            followed.to_le_bytes(),
            section.relocations.len().min(u16::MAX.into()),
        );
        let sizes = [section.size as u32, count as u32, 0].map(u32::to_le_bytes);
        let record = [
            sizes.as_flattened(),
            &followed[..2],
            &[selection, 0],
            &followed[2..],
        ]
        .concat();
        let entry = Entry {
            value: 0,
            section: numbers[header.section.index()],
            is_function: false,
            class: STATIC,
        };
        self.add(&header.name, entry, Some(&record))
    }

    /// A weak symbol is one that names another to use if nothing defines it.
    fn add_weak(&mut self, name: &[u8], mut default: Entry, unique: &[u8]) -> u32 {
        const IS_ALIAS: u32 = 3;
        let weak = Entry {
            value: 0,
            section: UNDEFINED,
            class: WEAK_EXTERNAL,
            ..default
        };
        if default.section == UNDEFINED {
            default.section = ABSOLUTE;
        }
        let default = self.add(
            &[b".weak.", name, b".default.", unique].concat(),
            default,
            None,
        );
        self.add(
            name,
            weak,
            Some([default, IS_ALIAS].map(u32::to_le_bytes).as_flattened()),
        )
    }

    /// The field for a name in a section's header.
    pub fn section_name(&mut self, name: &[u8]) -> [u8; 8] {
        const DIGITS: &[u8; 64] =
            b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let is_short = name.len() <= 8 && !name.starts_with(b"/");
        let mut field = match (!is_short).then(|| self.add_string(name)) {
            None => name.to_vec(),
            Some(offset @ ..10_000_000) => format!("/{offset}").into(),
            Some(offset) => {
                let digits = (0..6)
                    .rev()
                    .map(|place| DIGITS[(offset >> (6 * place)) as usize & 63]);
                b"//".iter().copied().chain(digits).collect()
            }
        };
        field.resize(8, 0);
        field.try_into().expect("eight bytes")
    }

    pub fn append_to(self, file: &mut Vec<u8>) {
        file.extend(self.entries);
        file.extend((self.strings.len() as u32).to_le_bytes());
        file.extend(&self.strings[LENGTH_BYTES..]);
    }
}

fn entry(code: &Code, symbol: &Symbol, numbers: &[u32]) -> Result<Entry> {
    /// Microsoft's linker aligns a common symbol by its size, up to this.
    const MOST_ALIGNED_COMMON: u64 = 32;
    let refusal =
        |what| Error::unsupported(format!("in COFF, {what}")).in_function(code.name(symbol.name));
    let (value, section) = match symbol.place {
        Place::Undefined => (0, UNDEFINED),
        Place::Section { section, offset } => (offset, numbers[section.index()]),
        Place::Common { alignment }
            if alignment > MOST_ALIGNED_COMMON && code.target().system == System::Windows =>
        {
            return Err(refusal("a `common` variable aligned to more than 32"));
        }
        Place::Common { alignment } => (symbol.size.max(alignment), UNDEFINED),
    };
    Ok(Entry {
        value: value
            .try_into()
            .map_err(|_| refusal("an offset or size of more than 32 bits"))?,
        section,
        is_function: symbol.kind == SymbolKind::Function,
        class: if symbol.binding.is_local() {
            STATIC
        } else {
            EXTERNAL
        },
    })
}
