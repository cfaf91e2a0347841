//! The directives for sections, symbols and relocations.

use std::io;

use lindworm_code::{Binding, Place, Relocation, Section, SymbolKind, SymbolVisibility};
use lindworm_ir::ComdatSelection;
use lindworm_target::Architecture;
use object::elf;

use super::Writer;
use super::names::spelled;
use crate::machine::aarch64_relocation;
use crate::sections::type_and_flags;

impl Writer<'_> {
    pub(super) fn heading(
        &mut self,
        section: &Section,
        name: &[u8],
        unique: Option<usize>,
    ) -> io::Result<()> {
        let (kind, flags) = type_and_flags(section.kind, &self.machine);
        let has = |flag: elf::SectionFlags| flags.0 & flag.0 != 0;
        let is_large = self.code.target().architecture == lindworm_target::Architecture::X86_64
            && crate::names::is_large(self.code.name(section.stated_name().unwrap_or_default()));
        let letters = [
            ('a', has(elf::SHF_ALLOC)),
            ('w', has(elf::SHF_WRITE)),
            ('x', has(elf::SHF_EXECINSTR)),
            ('T', has(elf::SHF_TLS)),
            ('e', has(elf::SHF_EXCLUDE)),
            ('M', has(elf::SHF_MERGE)),
            ('S', has(elf::SHF_STRINGS)),
            ('o', section.follows.is_some()),
            ('G', section.group.is_some()),
            ('R', section.retained),
            ('l', is_large),
        ];
        let letters: String = letters.iter().filter(|it| it.1).map(|it| it.0).collect();
        let kind = match kind {
            elf::SHT_PROGBITS => "progbits".into(),
            elf::SHT_NOBITS => "nobits".into(),
            elf::SHT_NOTE => "note".into(),
            elf::SHT_INIT_ARRAY => "init_array".into(),
            elf::SHT_FINI_ARRAY => "fini_array".into(),
            _ if kind == self.machine.unwind_section_type => "unwind".into(),
            other => format!("{:#x}", other.0),
        };
        write!(
            self.out,
            "\n\t.section {},\"{letters}\",@{kind}",
            spelled(name)?
        )?;
        if has(elf::SHF_STRINGS) {
            write!(self.out, ",1")?;
        }
        if let Some(other) = section.follows {
            match self.code.symbols()[other.index()].place {
                Place::Section { .. } => write!(self.out, ",{}", self.names[other.index()])?,
                _ => write!(self.out, ",0")?,
            }
        }
        if let Some(group) = section.group.map(|it| &self.code.groups()[it.index()]) {
            let linkage = if group.selection == ComdatSelection::Any {
                ",comdat"
            } else {
                ""
            };
            write!(
                self.out,
                ",{}{linkage}",
                spelled(self.code.name(group.name))?
            )?;
        }
        if let Some(number) = unique {
            write!(self.out, ",unique,{number}")?;
        }
        writeln!(self.out, "\n\t.balign {}", section.alignment)
    }

    /// The directives that give a symbol its properties. A label may say where it ends.
    pub(super) fn describe(&mut self, index: usize, end: Option<&str>) -> io::Result<()> {
        let (symbol, name) = (&self.code.symbols()[index], &self.names[index]);
        let is_defined = matches!(symbol.place, Place::Section { .. });
        if is_defined && symbol.kind == SymbolKind::Function {
            writeln!(self.out)?;
        }
        match (symbol.binding, symbol.place) {
            (_, Place::Common { alignment }) => {
                writeln!(self.out, "\t.comm {name},{},{alignment}", symbol.size)?;
            }
            (Binding::Global, _) => writeln!(self.out, "\t.globl {name}")?,
            (Binding::Weak, _) => writeln!(self.out, "\t.weak {name}")?,
            _ => {}
        }
        match symbol.visibility {
            SymbolVisibility::Default => {}
            SymbolVisibility::Hidden => writeln!(self.out, "\t.hidden {name}")?,
            SymbolVisibility::Protected => writeln!(self.out, "\t.protected {name}")?,
        }
        let kind = match symbol.kind {
            _ if name.starts_with(".L") => return Ok(()),
            SymbolKind::Unknown => return Ok(()),
            SymbolKind::Function => "function",
            SymbolKind::Data => "object",
            SymbolKind::ThreadLocal => "tls_object",
            SymbolKind::IndirectFunction => "gnu_indirect_function",
        };
        writeln!(self.out, "\t.type {name},@{kind}")?;
        match end {
            Some(end) => writeln!(self.out, "\t.size {name},{end}-{name}")?,
            None if is_defined => writeln!(self.out, "\t.size {name},{}", symbol.size)?,
            None => {}
        }
        Ok(())
    }

    /// Asks for a relocation of any kind, when the assembler has got as far as `here`.
    pub(super) fn relocation(&self, relocation: &Relocation, here: u64) -> String {
        let distance = u64::from(relocation.offset) - here;
        let kind = match self.code.target().architecture {
            Architecture::X86_64 => {
                relocation_name((self.machine.relocation_type)(relocation.kind))
            }
            Architecture::AArch64 => aarch64_relocation(relocation.kind).1.into(),
        };
        let target = self.address(relocation.symbol, "", relocation.addend_from_field());
        format!(".reloc .+{distance}, {kind}, {target}")
    }
}

/// The name that an assembler knows an x86-64 relocation by.
fn relocation_name(number: elf::RelocationType) -> String {
    const IN_ORDER: &str = "NONE 64 PC32 GOT32 PLT32 COPY GLOB_DAT JUMP_SLOT RELATIVE GOTPCREL 32 \
        32S 16 PC16 8 PC8 DTPMOD64 DTPOFF64 TPOFF64 TLSGD TLSLD DTPOFF32 GOTTPOFF TPOFF32 PC64 \
        GOTOFF64 GOTPC32 GOT64 GOTPCREL64 GOTPC64 GOTPLT64 PLTOFF64 SIZE32 SIZE64 \
        GOTPC32_TLSDESC TLSDESC_CALL TLSDESC IRELATIVE RELATIVE64 PC32_BND PLT32_BND GOTPCRELX \
        REX_GOTPCRELX";
    let name = IN_ORDER.split(' ').nth(number.0 as usize);
    format!("R_X86_64_{}", name.expect("a relocation of the psABI"))
}
