//! Writes compiled code as a relocatable ELF object.
//!
//! The file's layout is computed first, so its bytes stream out in one pass, without hashing or
//! sorting. The symbols' string table is the code's own pool of names.

#[cfg(feature = "assembly")]
mod assembly;
#[cfg(feature = "cache")]
pub mod cache;
mod format;
mod machine;
mod names;
mod numbering;
mod sections;
mod symbols;

use std::io::{self, Read, Write};

use lindworm_code::Code;
use lindworm_code::Relocation;
use lindworm_ir::{Error, Result};
use object::pod::{bytes_of, bytes_of_slice};
use object::{I64, LittleEndian, U16, U32, U64, elf};

pub use format::format;
use machine::Machine;
use numbering::Numbering;
use sections::{Contents, SectionTable};
use symbols::SymbolTable;

type FileHeader = elf::FileHeader64<LittleEndian>;
type Rela = elf::Rela64<LittleEndian>;

/// So many are encoded into a buffer that stays in the cache.
const RELOCATIONS_AT_ONCE: usize = 1 << 13;

/// Code that ELF can express.
pub struct Object(Code);

impl Object {
    /// Refuses what ELF has no way to say.
    pub fn new(code: Code) -> Result<Self> {
        if code.target().system != lindworm_target::System::Linux {
            return Err(Error::unsupported(format!(
                "an ELF object for {}",
                code.target()
            )));
        }
        match code.choosy_group() {
            Some(group) => {
                let construct = format!("in ELF, `comdat {}`", group.selection.keyword());
                Err(Error::unsupported(construct).in_function(code.name(group.name)))
            }
            None => Ok(Self(code)),
        }
    }

    /// Writes the object file, in many small pieces: a file should be buffered.
    pub fn write_to(&mut self, output: &mut dyn Write) -> io::Result<()> {
        self.0.encode_frames();
        File::new(&self.0, &[]).write_to(output)
    }

    /// Writes code that has a listing as assembly. It fails if an assembler could not read a name.
    #[cfg(feature = "assembly")]
    pub fn write_assembly(&self, output: &mut dyn Write) -> io::Result<()> {
        assembly::write(&self.0, output)
    }
}

/// Returns the bytes of an object file.
pub fn write(code: Code) -> Result<Vec<u8>> {
    let Object(mut code) = Object::new(code)?;
    code.encode_frames();
    Ok(File::new(&code, &[]).to_bytes())
}

/// Returns an object file that tells a debugger the address at which each section was loaded.
/// The frames must have been encoded.
pub fn write_loaded(code: &Code, section_addresses: &[u64]) -> Vec<u8> {
    File::new(code, section_addresses).to_bytes()
}

struct File<'a> {
    machine: Machine,
    symbols: SymbolTable,
    sections: SectionTable<'a>,
    os_abi: elf::OsAbi,
}

impl<'a> File<'a> {
    fn new(code: &'a Code, addresses: &[u64]) -> Self {
        let machine = Machine::new(code.target().architecture);
        let numbering = Numbering::new(code);
        let symbols = SymbolTable::new(code, &numbering);
        let sections = SectionTable::new(code, &machine, &numbering, &symbols, addresses);
        let retains = code.sections().iter().any(|section| section.retained);
        let os_abi = if retains || symbols.has_indirect_function {
            elf::ELFOSABI_GNU
        } else {
            elf::ELFOSABI_NONE
        };
        File {
            machine,
            symbols,
            sections,
            os_abi,
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let headers = size_of_val(&self.sections.headers[..]);
        let mut bytes = Vec::with_capacity(self.sections.end as usize + headers);
        self.write_to(&mut bytes).expect("a vector takes any bytes");
        bytes
    }

    fn write_to(&self, output: &mut dyn Write) -> io::Result<()> {
        output.write_all(bytes_of(&self.file_header()))?;
        let mut written = size_of::<FileHeader>() as u64;
        let mut relocations = Vec::new();
        for (header, contents) in self.sections.headers.iter().zip(&self.sections.contents) {
            if matches!(contents, Contents::Nothing) {
                continue;
            }
            // This padding is also the unstored zeros at the end of the section before.
            let offset = header.sh_offset.get(LittleEndian);
            write_zeros(output, offset - written)?;
            written = offset;
            let mut write = |bytes: &[u8]| {
                written += bytes.len() as u64;
                output.write_all(bytes)
            };
            match contents {
                Contents::Nothing => {}
                Contents::Bytes(bytes) => write(bytes)?,
                Contents::Words(words) => write(bytes_of_slice(words))?,
                Contents::Symbols => write(bytes_of_slice(&self.symbols.entries))?,
                Contents::SymbolSections => write(bytes_of_slice(&self.symbols.large_sections))?,
                Contents::SectionNames => write(&self.sections.names)?,
                Contents::Relocations(section) => {
                    for some in section.relocations.chunks(RELOCATIONS_AT_ONCE) {
                        self.encode_relocations(some, &mut relocations);
                        write(bytes_of_slice(&relocations))?;
                    }
                }
            }
        }
        write_zeros(output, self.sections.end - written)?;
        output.write_all(bytes_of_slice(&self.sections.headers))
    }

    fn encode_relocations(&self, relocations: &[Relocation], encoded: &mut Vec<Rela>) {
        encoded.clear();
        encoded.extend(relocations.iter().map(|relocation| {
            let (symbol, offset) = self.symbols.targets[relocation.symbol.index()];
            let kind = (self.machine.relocation_type)(relocation.kind);
            Rela {
                r_offset: u64::from(relocation.offset).into(),
                r_info: U64::from(u64::from(symbol) << 32 | u64::from(kind.0)),
                r_addend: I64::from(relocation.addend_from_field().wrapping_add_unsigned(offset)),
            }
        }));
    }

    fn file_header(&self) -> FileHeader {
        FileHeader {
            e_ident: elf::Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: elf::ELFDATA2LSB,
                version: elf::EV_CURRENT,
                os_abi: self.os_abi,
                abi_version: 0,
                padding: [0; 7],
            },
            e_type: elf::ET_REL.into(),
            e_machine: self.machine.number.into(),
            e_version: U32::from(u32::from(elf::EV_CURRENT.0)),
            e_entry: 0.into(),
            e_phoff: 0.into(),
            e_shoff: self.sections.end.into(),
            e_flags: elf::FileFlags(0).into(),
            e_ehsize: U16::from(size_of::<FileHeader>() as u16),
            e_phentsize: 0.into(),
            e_phnum: 0.into(),
            e_shentsize: U16::from(size_of::<sections::Header>() as u16),
            e_shnum: self.sections.short_count().into(),
            e_shstrndx: elf::SymbolSection::new(Numbering::SECTION_NAMES).into(),
        }
    }
}

fn write_zeros(output: &mut dyn Write, count: u64) -> io::Result<()> {
    const FEW: [u8; 64] = [0; 64];
    match FEW.get(..count as usize) {
        Some([]) => Ok(()),
        Some(zeros) => output.write_all(zeros),
        None => io::copy(&mut io::repeat(0).take(count), output).map(drop),
    }
}
