//! Builds the symbol table: local symbols first, as ELF demands, and private ones left out.

use crate::numbering::Numbering;
use lindworm_code::{Binding, Code, Name, Place};
use lindworm_code::{Symbol, SymbolKind, SymbolVisibility};
use object::{LittleEndian, U32, elf};

pub type Entry = elf::Sym64<LittleEndian>;

#[derive(Default)]
pub struct SymbolTable {
    pub entries: Vec<Entry>,
    /// `.symtab_shndx`: the section of each entry whose own field is too small. Empty if none is.
    pub large_sections: Vec<U32<LittleEndian>>,
    pub local_count: u32,
    /// For each of the code's symbols, the entry that its relocations name, and what they add.
    pub targets: Vec<(u32, u64)>,
    /// The entry that names each group.
    pub signatures: Vec<u32>,
    pub has_indirect_function: bool,
}

impl SymbolTable {
    pub fn new(code: &Code, numbering: &Numbering) -> SymbolTable {
        let mut table = SymbolTable {
            entries: Vec::with_capacity(code.symbols().len() + 2),
            targets: vec![(0, 0); code.symbols().len()],
            ..SymbolTable::default()
        };
        table.push_local(Name::default(), elf::STT_NOTYPE);
        if !code.name(code.source_file()).is_empty() {
            let file = table.push_local(code.source_file(), elf::STT_FILE);
            table.entries[file as usize].st_shndx = elf::SHN_ABS.into();
        }
        table.add_locals(code, numbering);
        table.add_missing_signatures(code, numbering);
        table.local_count = table.entries.len() as u32;
        for (index, symbol) in code.symbols().iter().enumerate() {
            if !symbol.binding.is_local() {
                table.targets[index] = (table.push_symbol(symbol, numbering), 0);
            }
        }
        for (signature, group) in table.signatures.iter_mut().zip(code.groups()) {
            if let (0, Some(symbol)) = (*signature, group.symbol) {
                *signature = table.targets[symbol.index()].0;
            }
        }
        if !table.large_sections.is_empty() {
            table.large_sections.resize(table.entries.len(), 0.into());
        }
        table
    }

    fn add_locals(&mut self, code: &Code, numbering: &Numbering) {
        let needs_entry = symbols_with_table_entries(code);
        let mut section_symbols = vec![0; code.sections().len()];
        for (index, symbol) in code.symbols().iter().enumerate() {
            let is_special = matches!(
                symbol.kind,
                SymbolKind::ThreadLocal | SymbolKind::IndirectFunction
            );
            self.targets[index] = match (symbol.binding, symbol.place) {
                (Binding::Global | Binding::Weak, _) => continue,
                (Binding::Private, Place::Section { section, offset })
                    if !is_special && !needs_entry[index] =>
                {
                    let entry = &mut section_symbols[section.index()];
                    if *entry == 0 {
                        *entry = self.push_local(Name::default(), elf::STT_SECTION);
                        self.set_section(*entry, numbering.section(section.index()));
                    }
                    (*entry, offset)
                }
                _ => (self.push_symbol(symbol, numbering), 0),
            };
        }
    }

    /// Gives a local symbol to each group that shares its name with no symbol in the table.
    fn add_missing_signatures(&mut self, code: &Code, numbering: &Numbering) {
        for (index, group) in code.groups().iter().enumerate() {
            let symbol = group.symbol.map(|symbol| &code.symbols()[symbol.index()]);
            let mut entry = 0;
            if symbol.is_none_or(|symbol| symbol.binding == Binding::Private) {
                entry = self.push_local(group.name, elf::STT_NOTYPE);
                self.set_section(entry, numbering.group(index));
            }
            self.signatures.push(entry);
        }
    }

    fn push_local(&mut self, name: Name, kind: elf::SymbolType) -> u32 {
        self.entries.push(Entry {
            st_name: name.offset().into(),
            st_info: elf::SymbolInfo::new(elf::STB_LOCAL, kind),
            ..Entry::default()
        });
        self.entries.len() as u32 - 1
    }

    fn push_symbol(&mut self, symbol: &Symbol, numbering: &Numbering) -> u32 {
        let binding = match symbol.binding {
            Binding::Private | Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match symbol.kind {
            SymbolKind::Unknown => elf::STT_NOTYPE,
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::Data => elf::STT_OBJECT,
            SymbolKind::ThreadLocal => elf::STT_TLS,
            SymbolKind::IndirectFunction => elf::STT_GNU_IFUNC,
        };
        let visibility = match symbol.visibility {
            SymbolVisibility::Default => elf::STV_DEFAULT,
            SymbolVisibility::Hidden => elf::STV_HIDDEN,
            SymbolVisibility::Protected => elf::STV_PROTECTED,
        };
        let (special_section, value) = match symbol.place {
            Place::Undefined => (elf::SHN_UNDEF, 0),
            Place::Common { alignment } => (elf::SHN_COMMON, alignment),
            Place::Section { offset, .. } => (elf::SHN_UNDEF, offset),
        };
        self.has_indirect_function |= kind == elf::STT_GNU_IFUNC;
        let entry = self.entries.len() as u32;
        self.entries.push(Entry {
            st_name: symbol.name.offset().into(),
            st_info: elf::SymbolInfo::new(binding, kind),
            st_other: elf::SymbolOther(0).with_visibility(visibility),
            st_shndx: special_section.into(),
            st_value: value.into(),
            st_size: symbol.size.into(),
        });
        if let Place::Section { section, .. } = symbol.place {
            self.set_section(entry, numbering.section(section.index()));
        }
        entry
    }

    /// Puts the newest entry in a section.
    fn set_section(&mut self, entry: u32, section: u32) {
        let short = elf::SymbolSection::new(section);
        self.entries[entry as usize].st_shndx = short.into();
        if short == elf::SHN_XINDEX {
            self.large_sections.resize(entry as usize, 0.into());
            self.large_sections.push(section.into());
        }
    }
}

/// A linker keeps a table entry for a symbol, never for an offset in a section.
pub fn symbols_with_table_entries(code: &Code) -> Vec<bool> {
    let mut has_entry = vec![false; code.symbols().len()];
    for section in code.sections() {
        for relocation in &section.relocations {
            if relocation.kind.needs_table_entry() {
                has_entry[relocation.symbol.index()] = true;
            }
        }
    }
    has_entry
}
