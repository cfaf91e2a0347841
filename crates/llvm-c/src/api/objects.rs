//! Reading 64-bit little-endian ELF files.

use std::ops::Range;
use std::rc::Rc;

use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as Le, elf};

use super::buffers::MemoryBuffer;
use super::errors::failed;
use crate::ffi::Object;
use crate::prelude::*;

struct Section {
    name: CString,
    address: u64,
    size: u64,
    contents: Range<usize>,
    /// Those that it holds, not those that apply to it.
    relocations: Vec<Relocation>,
}

struct Relocation {
    offset: u64,
    kind: u32,
    symbol: usize,
}

struct Entry {
    name: CString,
    address: u64,
    size: u64,
    section: usize,
}

struct File {
    buffer: Box<MemoryBuffer>,
    machine: elf::Machine,
    sections: Vec<Section>,
    symbols: Vec<Entry>,
}

impl File {
    fn parse(buffer: &MemoryBuffer) -> object::Result<Self> {
        let buffer = MemoryBuffer::new(buffer.bytes().to_vec(), &buffer.name);
        let (bytes, name) = (buffer.bytes(), |it| CString::new(it).unwrap_or_default());
        let header = elf::FileHeader64::<Le>::parse(bytes)?;
        let table = header.sections(header.endian()?, bytes)?;
        let (mut sections, mut symbols) = (Vec::new(), Vec::new());
        for section in table.iter() {
            let entries = section.rela(Le, bytes)?.map_or(&[][..], |it| it.0);
            let relocations = entries.iter().map(|it| Relocation {
                offset: it.r_offset.get(Le),
                kind: it.r_info.get(Le) as u32,
                symbol: (it.r_info.get(Le) >> 32) as usize,
            });
            let (start, length) = (
                section.sh_offset(Le) as usize,
                section.data(Le, bytes)?.len(),
            );
            sections.push(Section {
                name: name(table.section_name(Le, section)?),
                address: section.sh_addr(Le),
                size: section.sh_size(Le),
                contents: if length == 0 {
                    0..0
                } else {
                    start..start + length
                },
                relocations: relocations.collect(),
            });
        }
        let entries = table.symbols(Le, bytes, elf::SHT_SYMTAB)?;
        for (index, entry) in entries.enumerate() {
            let section = entries
                .symbol_section(Le, entry, index)?
                .map_or(sections.len(), |it| it.0);
            symbols.push(Entry {
                name: match sections.get(section) {
                    Some(section) if entry.st_type() == elf::STT_SECTION => section.name.clone(),
                    _ => name(entries.symbol_name(Le, entry)?),
                },
                address: entry.st_value(Le),
                size: entry.st_size(Le),
                section,
            });
        }
        let machine = header.e_machine(Le);
        Ok(Self {
            buffer,
            machine,
            sections,
            symbols,
        })
    }
}

pub struct Binary(Rc<File>);
pub struct SectionIterator(Rc<File>, usize);
pub struct SymbolIterator(Rc<File>, usize);
pub struct RelocationIterator(SectionIterator, usize);
pub type ObjectFile = Binary;

impl Object for Binary {}
impl Object for SectionIterator {}
impl Object for SymbolIterator {}
impl Object for RelocationIterator {}

const AT_END: &str = "the iterator is at its end";

impl SectionIterator {
    fn get(&self) -> &Section {
        self.0.sections.get(self.1).or_stop(AT_END)
    }
}

impl SymbolIterator {
    fn get(&self) -> &Entry {
        self.0.symbols.get(self.1).or_stop(AT_END)
    }
}

impl RelocationIterator {
    fn get(&self) -> &Relocation {
        self.0.get().relocations.get(self.1).or_stop(AT_END)
    }
}

pub fn LLVMCreateBinary(
    buffer: &MemoryBuffer,
    _context: Option<ContextRef>,
    message: Out<Message>,
) -> Option<Box<Binary>> {
    let file =
        File::parse(buffer).map_err(|it| Error::new(format!("this is no 64-bit ELF file: {it}")));
    failed(file.as_ref().map(drop).map_err(Error::clone), message);
    Some(Box::new(Binary(Rc::new(file.ok()?))))
}

pub fn LLVMCreateObjectFile(buffer: Box<MemoryBuffer>) -> Option<Box<ObjectFile>> {
    Some(Box::new(Binary(Rc::new(File::parse(&buffer).ok()?))))
}

pub fn LLVMDisposeBinary(_binary: Option<Box<Binary>>) {}

pub fn LLVMDisposeObjectFile(_file: Option<Box<ObjectFile>>) {}

pub fn LLVMBinaryCopyMemoryBuffer(binary: &Binary) -> Box<MemoryBuffer> {
    MemoryBuffer::new(binary.0.buffer.bytes().to_vec(), &binary.0.buffer.name)
}

pub fn LLVMBinaryGetType(_binary: &Binary) -> LLVMBinaryType {
    LLVMBinaryTypeELF64L
}

pub fn LLVMGetSections(file: &ObjectFile) -> Box<SectionIterator> {
    Box::new(SectionIterator(file.0.clone(), 0))
}

pub fn LLVMObjectFileCopySectionIterator(binary: &Binary) -> Option<Box<SectionIterator>> {
    Some(LLVMGetSections(binary)).filter(|it| !LLVMIsSectionIteratorAtEnd(binary, it))
}

pub fn LLVMIsSectionIteratorAtEnd(file: &ObjectFile, sections: &SectionIterator) -> bool {
    sections.1 >= file.0.sections.len()
}

pub fn LLVMObjectFileIsSectionIteratorAtEnd(binary: &Binary, sections: &SectionIterator) -> bool {
    LLVMIsSectionIteratorAtEnd(binary, sections)
}

pub fn LLVMDisposeSectionIterator(_sections: Option<Box<SectionIterator>>) {}

pub fn LLVMMoveToNextSection(sections: &mut SectionIterator) {
    sections.1 += 1;
}

pub fn LLVMMoveToContainingSection(sections: &mut SectionIterator, symbol: &SymbolIterator) {
    sections.1 = symbol.get().section;
}

pub fn LLVMGetSectionName(section: &SectionIterator) -> Chars {
    Chars::of(&section.get().name)
}

pub fn LLVMGetSectionSize(section: &SectionIterator) -> u64 {
    section.get().size
}

pub fn LLVMGetSectionContents(section: &SectionIterator) -> Chars {
    Chars::at(&section.0.buffer.bytes()[section.get().contents.clone()])
}

pub fn LLVMGetSectionAddress(section: &SectionIterator) -> u64 {
    section.get().address
}

pub fn LLVMGetSectionContainsSymbol(section: &SectionIterator, symbol: &SymbolIterator) -> bool {
    symbol.get().section == section.1
}

/// The first symbol is ELF's null one.
pub fn LLVMGetSymbols(file: &ObjectFile) -> Box<SymbolIterator> {
    Box::new(SymbolIterator(file.0.clone(), 1))
}

pub fn LLVMObjectFileCopySymbolIterator(binary: &Binary) -> Option<Box<SymbolIterator>> {
    Some(LLVMGetSymbols(binary)).filter(|it| !LLVMIsSymbolIteratorAtEnd(binary, it))
}

pub fn LLVMIsSymbolIteratorAtEnd(file: &ObjectFile, symbols: &SymbolIterator) -> bool {
    symbols.1 >= file.0.symbols.len()
}

pub fn LLVMObjectFileIsSymbolIteratorAtEnd(binary: &Binary, symbols: &SymbolIterator) -> bool {
    LLVMIsSymbolIteratorAtEnd(binary, symbols)
}

pub fn LLVMDisposeSymbolIterator(_symbols: Option<Box<SymbolIterator>>) {}

pub fn LLVMMoveToNextSymbol(symbols: &mut SymbolIterator) {
    symbols.1 += 1;
}

pub fn LLVMGetSymbolName(symbol: &SymbolIterator) -> Chars {
    Chars::of(&symbol.get().name)
}

pub fn LLVMGetSymbolAddress(symbol: &SymbolIterator) -> u64 {
    symbol.get().address
}

pub fn LLVMGetSymbolSize(symbol: &SymbolIterator) -> u64 {
    symbol.get().size
}

pub fn LLVMGetRelocations(section: &SectionIterator) -> Box<RelocationIterator> {
    Box::new(RelocationIterator(
        SectionIterator(section.0.clone(), section.1),
        0,
    ))
}

pub fn LLVMDisposeRelocationIterator(_relocations: Option<Box<RelocationIterator>>) {}

pub fn LLVMIsRelocationIteratorAtEnd(
    section: &SectionIterator,
    relocations: &RelocationIterator,
) -> bool {
    relocations.1 >= section.get().relocations.len()
}

pub fn LLVMMoveToNextRelocation(relocations: &mut RelocationIterator) {
    relocations.1 += 1;
}

pub fn LLVMGetRelocationOffset(relocation: &RelocationIterator) -> u64 {
    relocation.get().offset
}

pub fn LLVMGetRelocationSymbol(relocation: &RelocationIterator) -> Box<SymbolIterator> {
    Box::new(SymbolIterator(
        relocation.0.0.clone(),
        relocation.get().symbol,
    ))
}

pub fn LLVMGetRelocationType(relocation: &RelocationIterator) -> u64 {
    relocation.get().kind.into()
}

/// The client frees it.
pub fn LLVMGetRelocationTypeName(relocation: &RelocationIterator) -> Message {
    let names = elf::machine_names(relocation.0.0.machine).r;
    Message::new(
        names
            .name(elf::RelocationType(relocation.get().kind))
            .unwrap_or("Unknown"),
    )
}

/// It is empty in LLVM too.
pub fn LLVMGetRelocationValueString(_relocation: &RelocationIterator) -> Message {
    Message::new("")
}
