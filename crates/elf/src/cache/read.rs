//! Turns a cached object back into code. Past the checksum, the object is taken to be ours.

use lindworm_code::{
    Binding, Code, Group, Name, Place, Relocation, Role, SectionId, SectionKind, Symbol, SymbolId,
    SymbolKind, SymbolVisibility,
};
use lindworm_ir::{Align, ComdatSelection, Error, ErrorKind, Result};
use lindworm_target::{Architecture, Target};
use object::pod::{self, Pod};
use object::{LittleEndian as Le, U32, elf};

use super::note::{self, Note};
use crate::machine::Machine;
use crate::sections::Header;
use crate::symbols::Entry;
use crate::{FileHeader, Rela};

/// The code in an object that [`write`](super::write) made, and the features that it needs.
pub fn read(bytes: &[u8]) -> Result<(Code, String)> {
    let refusal = |reason: &str| Error::new(reason).of_kind(ErrorKind::UnusableObject);
    let damaged = || refusal("the object is damaged");
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err(refusal("these bytes are no ELF object"));
    }
    let file = File::parse(bytes).ok_or_else(damaged)?;
    let is_note = |it: &&Header| file.section_name(it) == Some(note::SECTION);
    let header = file.headers.iter().rfind(is_note).ok_or_else(|| {
        refusal("the object is damaged, or was not made by `Compiled::to_object`")
    })?;
    let contents = file.contents(header).ok_or_else(damaged)?;
    let stated = contents.get(note::CHECKSUM..).and_then(<[u8]>::first_chunk);
    let stated = u64::from_le_bytes(*stated.ok_or_else(damaged)?);
    if stated != super::checksum(bytes, header.sh_offset.get(Le) as usize + note::CHECKSUM) {
        return Err(damaged());
    }
    let decoded = Note::decode(contents).and_then(|note| Some((file.code(&note)?, note.features)));
    decoded.ok_or_else(|| refusal("the object is from a later release of lindworm"))
}

/// The code in any relocatable object, whose tables are taken on trust.
pub fn read_any(bytes: &[u8]) -> Result<Code> {
    let file = File::parse(bytes).filter(|it| {
        bytes.starts_with(b"\x7fELF\x02\x01") && it.header.e_type.get(Le) == elf::ET_REL
    });
    let code = file.and_then(|file| file.code(&file.implied_note()?));
    code.ok_or_else(|| {
        let reason = "this is no relocatable ELF object whose relocations the JIT knows";
        Error::new(reason).of_kind(ErrorKind::UnusableObject)
    })
}

struct File<'a> {
    bytes: &'a [u8],
    header: &'a FileHeader,
    headers: &'a [Header],
}

impl<'a> File<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let header: &FileHeader = pod::from_bytes(bytes).ok()?.0;
        // The headers come last, so their count follows from the file's length.
        let headers =
            pod::slice_from_all_bytes(bytes.get(header.e_shoff.get(Le) as usize..)?).ok()?;
        Some(Self {
            bytes,
            header,
            headers,
        })
    }

    fn contents(&self, section: &Header) -> Option<&'a [u8]> {
        let rest = self.bytes.get(section.sh_offset.get(Le) as usize..)?;
        rest.get(..section.sh_size.get(Le) as usize)
    }

    fn entries<T: Pod>(&self, section: &Header) -> Option<&'a [T]> {
        pod::slice_from_all_bytes(self.contents(section)?).ok()
    }

    fn of_type(&self, kind: elf::SectionType) -> impl Iterator<Item = &'a Header> {
        self.headers
            .iter()
            .filter(move |it| it.sh_type.get(Le) == kind)
    }

    fn string(&self, table: u32, offset: u32) -> Option<&'a [u8]> {
        let strings = self.contents(self.headers.get(table as usize)?)?;
        let text = std::ffi::CStr::from_bytes_until_nul(strings.get(offset as usize..)?).ok()?;
        Some(text.to_bytes())
    }

    fn section_name(&self, section: &Header) -> Option<&'a [u8]> {
        let names = self.header.e_shstrndx.get(Le).0;
        self.string(names.into(), section.sh_name.get(Le))
    }

    /// What the sections' headers say by themselves.
    fn implied_note(&self) -> Option<Note> {
        let mut note = Note {
            features: String::new(),
            stack_maps: 0,
            sections: Vec::new(),
            interfaces: Vec::new(),
        };
        for (index, header) in (0..).zip(self.headers) {
            let (name, flags) = (self.section_name(header)?, header.sh_flags.get(Le));
            let has = |flag| flags.contains(flag);
            let priority = || {
                let digits = str::from_utf8(name).ok()?.rsplit('.').next()?;
                digits.parse().ok()
            };
            let priority = priority().unwrap_or(SectionKind::DEFAULT_PRIORITY);
            let kind = match header.sh_type.get(Le) {
                _ if name.starts_with(b".debug_") => SectionKind::Debug,
                _ if !has(elf::SHF_ALLOC) => continue,
                _ if name == b".eh_frame" => SectionKind::Unwind,
                elf::SHT_INIT_ARRAY => SectionKind::Constructors(priority),
                elf::SHT_FINI_ARRAY => SectionKind::Destructors(priority),
                elf::SHT_NOBITS if has(elf::SHF_TLS) => SectionKind::ThreadZeros,
                elf::SHT_NOBITS => SectionKind::Zeros,
                _ if has(elf::SHF_TLS) => SectionKind::ThreadData,
                _ if has(elf::SHF_EXECINSTR) => SectionKind::Text,
                _ if has(elf::SHF_WRITE) => SectionKind::Data,
                _ => SectionKind::Relocated,
            };
            if name == b".llvm_stackmaps" {
                note.stack_maps = index;
            }
            note.sections.push((index, kind));
        }
        Some(note)
    }

    fn code(&self, note: &Note) -> Option<Code> {
        let is_its = |&it: &Architecture| Machine::new(it).number == self.header.e_machine.get(Le);
        let architecture = Architecture::ALL.into_iter().find(is_its)?;
        let mut reader = Reader {
            file: self,
            code: Code::new(Target::linux(architecture)),
            sections: vec![None; self.headers.len()],
            symbols: Vec::new(),
        };
        for &(index, kind) in &note.sections {
            reader.add_section(index as usize, kind)?;
        }
        reader.add_symbols()?;
        self.of_type(elf::SHT_RELA)
            .try_for_each(|it| reader.add_relocations(it))?;
        self.of_type(elf::SHT_GROUP)
            .try_for_each(|it| reader.add_group(it))?;
        for (index, interface) in &note.interfaces {
            reader
                .code
                .set_interface(reader.symbol(*index)?, interface.clone());
        }
        reader.code.set_stack_maps(reader.section(note.stack_maps));
        Some(reader.code)
    }
}

/// A stated alignment, if IR could have it.
fn alignment(stated: u64) -> Option<u64> {
    Align::new(stated.max(1)).map(Align::bytes)
}

struct Reader<'a> {
    file: &'a File<'a>,
    code: Code,
    /// What the file's sections and symbols have become.
    sections: Vec<Option<SectionId>>,
    symbols: Vec<Option<SymbolId>>,
}

impl Reader<'_> {
    fn section(&self, index: u32) -> Option<SectionId> {
        *self.sections.get(index as usize)?
    }

    fn symbol(&self, index: u32) -> Option<SymbolId> {
        *self.symbols.get(index as usize)?
    }

    fn add_section(&mut self, index: usize, kind: SectionKind) -> Option<()> {
        let header = self.file.headers.get(index)?;
        let name = self.code.add_name(&[self.file.section_name(header)?]);
        let id = self.code.add_section(Role::Stated, name, kind);
        self.sections[index] = Some(id);
        let section = self.code.section_mut(id);
        section.size = header.sh_size.get(Le);
        section.alignment = alignment(header.sh_addralign.get(Le))?;
        if !kind.is_zeros() {
            section.bytes = self.file.contents(header)?.to_vec();
        }
        Some(())
    }

    fn add_symbols(&mut self) -> Option<()> {
        let table = self.file.of_type(elf::SHT_SYMTAB).next()?;
        let large: &[U32<Le>] = match self.file.of_type(elf::SHT_SYMTAB_SHNDX).next() {
            Some(header) => self.file.entries(header)?,
            None => &[],
        };
        self.symbols.push(None);
        for (index, entry) in self
            .file
            .entries::<Entry>(table)?
            .iter()
            .enumerate()
            .skip(1)
        {
            let offset = entry.st_value.get(Le);
            let inside = |number| {
                Some(Place::Section {
                    section: self.section(number)?,
                    offset,
                })
            };
            // The file's name and the signatures of groups lie nowhere.
            let place = match entry.st_shndx.get(Le) {
                elf::SHN_UNDEF => Some(Place::Undefined),
                elf::SHN_COMMON => Some(Place::Common {
                    alignment: alignment(offset)?,
                }),
                elf::SHN_ABS => None,
                elf::SHN_XINDEX => inside(large.get(index)?.get(Le)),
                short => inside(short.0.into()),
            };
            let name = self
                .file
                .string(table.sh_link.get(Le), entry.st_name.get(Le))?;
            let symbol = place.map(|place| self.add_symbol(entry, name, place));
            self.symbols.push(symbol);
        }
        Some(())
    }

    fn add_symbol(&mut self, entry: &Entry, name: &[u8], place: Place) -> SymbolId {
        let binding = match entry.st_bind() {
            elf::STB_LOCAL if name.is_empty() => Binding::Private,
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        };
        let kind = match entry.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT => SymbolKind::Data,
            elf::STT_TLS => SymbolKind::ThreadLocal,
            elf::STT_GNU_IFUNC => SymbolKind::IndirectFunction,
            _ => SymbolKind::Unknown,
        };
        let name = self.code.add_name(&[name]);
        let id = self.code.add_symbol(name, binding);
        // The JIT heeds no visibility.
        let (visibility, size) = (SymbolVisibility::Default, entry.st_size.get(Le));
        *self.code.symbol_mut(id) = Symbol {
            name,
            binding,
            visibility,
            kind,
            place,
            size,
        };
        id
    }

    fn add_relocations(&mut self, header: &Header) -> Option<()> {
        let kind_of = crate::format(self.code.target().architecture).relocation_kind;
        let decode = |entry: &Rela| {
            let info = entry.r_info.get(Le);
            Some(Relocation {
                offset: entry.r_offset.get(Le).try_into().ok()?,
                kind: kind_of(info as u32)?,
                symbol: self.symbol((info >> 32) as u32)?,
                addend: entry.r_addend.get(Le),
                origin: 0,
            })
        };
        let relocations = self
            .file
            .entries(header)?
            .iter()
            .map(decode)
            .collect::<Option<_>>()?;
        let section = self.section(header.sh_info.get(Le))?;
        self.code.section_mut(section).relocations = relocations;
        Some(())
    }

    fn add_group(&mut self, header: &Header) -> Option<()> {
        let (flags, members) = self.file.entries::<U32<Le>>(header)?.split_first()?;
        let symbol = self.symbol(header.sh_info.get(Le));
        let group = self.code.push_group(Group {
            name: symbol.map_or(Name::default(), |it| self.code.symbols()[it.index()].name),
            symbol,
            selection: match flags.get(Le) == elf::GRP_COMDAT.0 {
                true => ComdatSelection::Any,
                false => ComdatSelection::NoDeduplicate,
            },
        });
        for member in members {
            if let Some(section) = self.section(member.get(Le)) {
                self.code.section_mut(section).group = Some(group);
            }
        }
        Some(())
    }
}
