//! Gives each section a header and a place in the file.

use lindworm_code::{Code, Place, Section, SectionKind, Unloaded};
use lindworm_ir::ComdatSelection;
use object::elf::{self, SectionFlags, SectionType};
use object::{LittleEndian, U32};
use smallvec::SmallVec;

use crate::machine::Machine;
use crate::names::section_name;
use crate::numbering::Numbering;
use crate::symbols::{self, SymbolTable};
use crate::{FileHeader, Rela};

/// `SHF_X86_64_LARGE`
const LARGE: SectionFlags = SectionFlags(0x1000_0000);

pub type Header = elf::SectionHeader64<LittleEndian>;
type Word = U32<LittleEndian>;

/// A group's flags and members: most often one section, and its relocations.
type Words = SmallVec<[Word; 4]>;

/// `SHT_LLVM_DEPENDENT_LIBRARIES`
const DEPENDENT_LIBRARIES: SectionType = SectionType(0x6fff_4c04);

/// Where a section's bytes come from.
pub enum Contents<'a> {
    Nothing,
    Bytes(&'a [u8]),
    Words(Words),
    Relocations(&'a Section),
    Symbols,
    SymbolSections,
    SectionNames,
}

pub struct SectionTable<'a> {
    pub headers: Vec<Header>,
    pub contents: Vec<Contents<'a>>,
    pub names: Vec<u8>,
    /// The offset after all contents, where the headers go.
    pub end: u64,
}

impl<'a> SectionTable<'a> {
    pub fn new(
        code: &'a Code,
        machine: &Machine,
        numbering: &Numbering,
        symbols: &SymbolTable,
        addresses: &[u64],
    ) -> Self {
        let capacity = 2 * code.sections().len() + code.groups().len() + 6;
        let mut table = SectionTable {
            headers: Vec::with_capacity(capacity),
            contents: Vec::with_capacity(capacity),
            names: vec![0],
            end: 0,
        };
        let name_bytes = |section: &Section| ".rela.rodata.".len() + code.name(section.name).len();
        table
            .names
            .reserve(code.sections().iter().map(name_bytes).sum::<usize>() + 128);
        table.push(0, elf::SHT_NULL, Contents::Nothing).sh_addralign = 0.into();
        table.add_tables(code, symbols);
        table.add_groups(code, numbering, symbols);
        for (index, section) in code.sections().iter().enumerate() {
            let address = addresses.get(index).copied().unwrap_or(0);
            table.add_section(section_name(code, section), section, machine, address);
            if let Some(Place::Section { section: other, .. }) =
                section.follows.map(|it| code.symbols()[it.index()].place)
            {
                let header = &mut table.headers[numbering.section(index) as usize];
                header.sh_link = numbering.section(other.index()).into();
            }
        }
        // Without this marker, the linker would make the stack executable.
        let name = table.add_name(&[b".note.GNU-stack"]);
        let marker = table.push(name, elf::SHT_PROGBITS, Contents::Bytes(&[]));
        if code.runs_stack() {
            marker.sh_flags = elf::SHF_EXECINSTR.into();
        }
        if !symbols.large_sections.is_empty() {
            let name = table.add_name(&[b".symtab_shndx"]);
            let header = table.push(name, elf::SHT_SYMTAB_SHNDX, Contents::SymbolSections);
            describe_entries::<Word>(header, symbols.entries.len(), Numbering::SYMBOLS, 0);
        }
        let names_size = table.names.len() as u64;
        table.headers[Numbering::SECTION_NAMES as usize].sh_size = names_size.into();
        table.assign_offsets();
        if table.short_count() == 0 {
            table.headers[0].sh_size = (table.headers.len() as u64).into();
        }
        table
    }

    /// The count for the file header. Zero says that it is too large, and in the first section.
    pub fn short_count(&self) -> u16 {
        let count = u16::try_from(self.headers.len()).ok();
        count
            .filter(|&count| count < elf::SHN_LORESERVE)
            .unwrap_or(0)
    }

    fn add_tables(&mut self, code: &'a Code, symbols: &SymbolTable) {
        let name = self.add_name(&[b".shstrtab"]);
        self.push(name, elf::SHT_STRTAB, Contents::SectionNames);
        let name = self.add_name(&[b".strtab"]);
        let header = self.push(name, elf::SHT_STRTAB, Contents::Bytes(code.names()));
        header.sh_size = (code.names().len() as u64).into();
        let name = self.add_name(&[b".symtab"]);
        describe_entries::<symbols::Entry>(
            self.push(name, elf::SHT_SYMTAB, Contents::Symbols),
            symbols.entries.len(),
            Numbering::SYMBOL_NAMES,
            symbols.local_count,
        );
    }

    fn add_groups(&mut self, code: &Code, numbering: &Numbering, symbols: &SymbolTable) {
        let groups = code.groups().iter().map(|group| {
            let mut words = Words::new();
            words.push(Word::from(if group.selection == ComdatSelection::Any {
                elf::GRP_COMDAT.0
            } else {
                0
            }));
            words
        });
        let mut groups: Vec<_> = groups.collect();
        for (index, section) in code.sections().iter().enumerate() {
            let Some(group) = section.group else { continue };
            let number = numbering.section(index);
            groups[group.index()].push(number.into());
            if !section.relocations.is_empty() {
                groups[group.index()].push((number + 1).into());
            }
        }
        let name = self.add_name(&[b".group"]);
        for (words, &signature) in groups.into_iter().zip(&symbols.signatures) {
            let count = words.len();
            let header = self.push(name, elf::SHT_GROUP, Contents::Words(words));
            describe_entries::<Word>(header, count, Numbering::SYMBOLS, signature);
        }
    }

    fn add_section(
        &mut self,
        name: [&[u8]; 2],
        section: &'a Section,
        machine: &Machine,
        address: u64,
    ) {
        let is_large = machine.number == elf::EM_X86_64 && crate::names::is_large(name[1]);
        // A section's name is the tail of its relocations' name.
        let relocations_name = self.names.len() as u32;
        if !section.relocations.is_empty() {
            self.names.extend_from_slice(b".rela");
        }
        let name = self.add_name(&name);
        let (kind, mut flags) = type_and_flags(section.kind, machine);
        let membership = section.group.map_or(SectionFlags(0), |_| elf::SHF_GROUP);
        if section.retained {
            flags |= elf::SHF_GNU_RETAIN;
        }
        if is_large {
            flags |= LARGE;
        }
        if section.follows.is_some() {
            flags |= elf::SHF_LINK_ORDER;
        }
        let contents = match kind {
            elf::SHT_NOBITS => Contents::Nothing,
            _ => Contents::Bytes(&section.bytes),
        };
        let number = self.headers.len() as u32;
        let header = self.push(name, kind, contents);
        header.sh_flags = (flags | membership).into();
        header.sh_addr = address.into();
        header.sh_size = section.size.into();
        header.sh_addralign = section.alignment.into();
        header.sh_entsize = u64::from(flags.contains(elf::SHF_STRINGS)).into();

        if !section.relocations.is_empty() {
            let header = self.push(
                relocations_name,
                elf::SHT_RELA,
                Contents::Relocations(section),
            );
            header.sh_flags = (elf::SHF_INFO_LINK | membership).into();
            describe_entries::<Rela>(
                header,
                section.relocations.len(),
                Numbering::SYMBOLS,
                number,
            );
        }
    }

    fn assign_offsets(&mut self) {
        let mut end = size_of::<FileHeader>() as u64;
        for (header, contents) in self.headers.iter_mut().zip(&self.contents).skip(1) {
            // The linker applies the real alignment. The file's only helps those who map it.
            end = end.next_multiple_of(header.sh_addralign.get(LittleEndian).min(64));
            header.sh_offset = end.into();
            if !matches!(contents, Contents::Nothing) {
                end += header.sh_size.get(LittleEndian);
            }
        }
        self.end = end.next_multiple_of(8);
    }

    fn add_name(&mut self, pieces: &[&[u8]]) -> u32 {
        let offset = self.names.len() as u32;
        for piece in pieces {
            self.names.extend_from_slice(piece);
        }
        self.names.push(0);
        offset
    }

    fn push(&mut self, name: u32, kind: SectionType, contents: Contents<'a>) -> &mut Header {
        self.contents.push(contents);
        self.headers.push_mut(Header {
            sh_name: name.into(),
            sh_type: kind.into(),
            sh_flags: SectionFlags(0).into(),
            sh_addr: 0.into(),
            sh_offset: 0.into(),
            sh_size: 0.into(),
            sh_link: 0.into(),
            sh_info: 0.into(),
            sh_addralign: 1.into(),
            sh_entsize: 0.into(),
        })
    }
}

/// Fills in the header of a section that is an array.
fn describe_entries<Entry>(header: &mut Header, count: usize, link: u32, info: u32) {
    let entry_size = size_of::<Entry>() as u64;
    header.sh_size = (count as u64 * entry_size).into();
    header.sh_entsize = entry_size.into();
    header.sh_addralign = entry_size.min(8).into();
    header.sh_link = link.into();
    header.sh_info = info.into();
}

pub fn type_and_flags(kind: SectionKind, machine: &Machine) -> (SectionType, SectionFlags) {
    let writable = elf::SHF_ALLOC | elf::SHF_WRITE;
    match kind {
        SectionKind::Text => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
        SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
        SectionKind::Relocated | SectionKind::Data => (elf::SHT_PROGBITS, writable),
        SectionKind::Zeros => (elf::SHT_NOBITS, writable),
        SectionKind::ThreadData => (elf::SHT_PROGBITS, writable | elf::SHF_TLS),
        SectionKind::ThreadZeros => (elf::SHT_NOBITS, writable | elf::SHF_TLS),
        SectionKind::Constructors(_) => (elf::SHT_INIT_ARRAY, writable),
        SectionKind::Destructors(_) => (elf::SHT_FINI_ARRAY, writable),
        SectionKind::Debug | SectionKind::Unloaded(Unloaded::Data) => {
            (elf::SHT_PROGBITS, SectionFlags(0))
        }
        SectionKind::Unloaded(Unloaded::Note) => (elf::SHT_NOTE, SectionFlags(0)),
        SectionKind::Unloaded(Unloaded::Strings) => {
            (elf::SHT_PROGBITS, elf::SHF_MERGE | elf::SHF_STRINGS)
        }
        SectionKind::Unloaded(Unloaded::Libraries) => {
            (DEPENDENT_LIBRARIES, elf::SHF_MERGE | elf::SHF_STRINGS)
        }
        SectionKind::Unloaded(Unloaded::Excluded) => (elf::SHT_PROGBITS, elf::SHF_EXCLUDE),
        SectionKind::Note => (elf::SHT_NOTE, elf::SHF_ALLOC),
        SectionKind::Unwind => (machine.unwind_section_type, elf::SHF_ALLOC),
    }
}
