//! Writes compiled code as assembly, for people to read and for the GNU assembler to build.
//!
//! Instructions are given as bytes with their disassembly in comments, and addresses as symbolic
//! relocations, so the assembler has nothing to choose and builds the same program.

mod aarch64;
mod data;
mod names;
mod x86_64;

use std::collections::HashSet;
use std::io::{self, Write};

use lindworm_code::{
    Binding, Code, Place, Relocation, Section, SectionKind, SymbolKind, SymbolVisibility,
};
use lindworm_target::Architecture;
use object::elf;

use crate::machine::{Machine, aarch64_relocation};
use crate::sections::type_and_flags;
use names::{quoted, spelled, symbol_names};

/// Writes the assembly. It fails if an assembler could not read one of the names.
pub fn write_assembly(code: &Code, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer {
        code,
        machine: Machine::new(code.target().architecture),
        names: symbol_names(code)?,
        out,
    };
    if !code.name(code.source_file()).is_empty() {
        writeln!(
            writer.out,
            "\t.file {}",
            quoted(code.name(code.source_file()))
        )?;
    }
    let mut labels = vec![Vec::new(); code.sections().len()];
    for (index, symbol) in code.symbols().iter().enumerate() {
        if let Place::Section { section, offset } = symbol.place {
            labels[section.index()].push((offset, index));
        }
    }
    let mut seen = HashSet::new();
    for (index, (section, labels)) in code.sections().iter().zip(&mut labels).enumerate() {
        let name = [section.stem.as_bytes(), code.name(section.name)].concat();
        let is_repeat = !seen.insert(name.clone());
        writer.heading(section, &name, is_repeat.then_some(index))?;
        labels.sort_unstable();
        writer.contents(section, labels)?;
    }
    writeln!(writer.out)?;
    for (index, symbol) in code.symbols().iter().enumerate() {
        if !matches!(symbol.place, Place::Section { .. }) {
            writer.describe(index)?;
        }
    }
    writeln!(writer.out, "\t.section .note.GNU-stack,\"\",@progbits")
}

struct Writer<'a> {
    code: &'a Code,
    machine: Machine,
    /// Each symbol as the assembler spells it.
    names: Vec<String>,
    out: &'a mut dyn Write,
}

/// A part of a section from one label to the next.
struct Stretch<'a> {
    start: u64,
    bytes: &'a [u8],
    /// In order of offset.
    relocations: &'a [Relocation],
}

impl Writer<'_> {
    fn heading(&mut self, section: &Section, name: &[u8], unique: Option<usize>) -> io::Result<()> {
        let (kind, flags) = type_and_flags(section.kind, &self.machine);
        let has = |flag: elf::SectionFlags| flags.0 & flag.0 != 0;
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
            let linkage = if group.deduplicate { ",comdat" } else { "" };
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

    /// `labels` are the offsets and indices of the section's symbols, in order.
    fn contents(&mut self, section: &Section, labels: &[(u64, usize)]) -> io::Result<()> {
        let mut relocations = section.relocations.clone();
        relocations.sort_by_key(|relocation| relocation.offset);
        let (mut rest, mut start) = (&relocations[..], 0);
        let mut holds_code = section.kind == SectionKind::Text;
        // An alias may lie outside its section, where no label can.
        let (inside, outside) = labels.split_at(labels.partition_point(|it| it.0 <= section.size));
        let ends = inside
            .iter()
            .map(|&(offset, symbol)| (offset, Some(symbol)));
        for (end, symbol) in ends.chain([(section.size, None)]) {
            let clamp = |offset: u64| offset.min(section.bytes.len() as u64) as usize;
            let relocations;
            (relocations, rest) =
                rest.split_at(rest.partition_point(|it| u64::from(it.offset) < end));
            let bytes = &section.bytes[clamp(start)..clamp(end)];
            let stretch = Stretch {
                start,
                bytes,
                relocations,
            };
            match self.code.target().architecture {
                _ if !holds_code => self.data(&stretch)?,
                Architecture::X86_64 => self.x86_64_instructions(&stretch)?,
                Architecture::AArch64 => self.aarch64_instructions(&stretch)?,
            }
            let zeros = end - start - bytes.len() as u64;
            if zeros > 0 {
                writeln!(self.out, "\t.zero {zeros}")?;
            }
            start = end;
            if let Some(starts_code) = symbol.and_then(|symbol| self.mapping(symbol)) {
                holds_code = starts_code;
            } else if let Some(symbol) = symbol {
                self.describe(symbol)?;
                writeln!(self.out, "{}:", self.names[symbol])?;
                let is_data = self.code.symbols()[symbol].kind == SymbolKind::Data;
                holds_code = section.kind == SectionKind::Text && !is_data;
            }
        }
        for &(offset, symbol) in outside {
            self.describe(symbol)?;
            let distance = (offset - section.size) as i64;
            writeln!(self.out, "\t.set {}, .{distance:+}", self.names[symbol])?;
        }
        Ok(())
    }

    /// The directives that give a symbol its properties.
    fn describe(&mut self, index: usize) -> io::Result<()> {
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
        if is_defined {
            writeln!(self.out, "\t.size {name},{}", symbol.size)?;
        }
        Ok(())
    }

    /// A relocation's symbol, plus a number.
    fn target(&self, relocation: &Relocation, addend: i64) -> String {
        let name = &self.names[relocation.symbol.index()];
        match addend {
            0 => name.clone(),
            _ => format!("{name}{addend:+}"),
        }
    }

    /// Asks for a relocation of any kind, when the assembler has got as far as `here`.
    fn relocation(&mut self, relocation: &Relocation, here: u64) -> io::Result<()> {
        let distance = u64::from(relocation.offset) - here;
        let kind = match self.code.target().architecture {
            Architecture::X86_64 => {
                relocation_name((self.machine.relocation_type)(relocation.kind))
            }
            Architecture::AArch64 => aarch64_relocation(relocation.kind).1.into(),
        };
        let target = self.target(relocation, relocation.addend);
        writeln!(self.out, "\t.reloc .+{distance}, {kind}, {target}")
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

fn byte_directive(bytes: &[u8]) -> String {
    let numbers: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    format!(".byte {}", numbers.join(","))
}
