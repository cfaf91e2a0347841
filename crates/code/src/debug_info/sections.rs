//! From gimli's output to sections with relocations.

use gimli::LittleEndian;
use gimli::write::{self, Dwarf, EndianVec, RelocateWriter, RelocationTarget, Sections};
use lindworm_ir::{Error, Result};

use crate::{Code, Name, Relocation, RelocationKind, SectionKind, SymbolId};

#[derive(Clone)]
struct Written {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl RelocateWriter for Written {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

pub(super) fn add(code: &mut Code, dwarf: &mut Dwarf) -> Result<()> {
    let mut sections = Sections::new(Written {
        bytes: EndianVec::new(LittleEndian),
        relocations: Vec::new(),
    });
    let failure = |error| Error::new(format!("the debug information cannot be written: {error}"));
    dwarf.write(&mut sections).map_err(failure)?;
    let mut added = Vec::new();
    sections.for_each(|name, written| {
        let bytes = written.bytes.slice();
        if u32::try_from(bytes.len()).is_err() {
            return Err(Error::new(
                "the debug information is past the limit of 4 GiB",
            ));
        }
        if !bytes.is_empty() {
            let section = code.add_section(name.name(), Name::default(), SectionKind::Debug);
            code.section_mut(section).append(bytes);
            added.push((name, section, code.add_marker(section, 0), written));
        }
        Ok(())
    })?;
    let start_of = |name| added.iter().find(|it| it.0 == name).map(|it| it.2);
    for &(_, section, _, written) in &added {
        let convert = |relocation: &write::Relocation| Relocation {
            offset: relocation.offset as u32,
            kind: match relocation.size {
                8 => RelocationKind::Absolute64,
                _ => RelocationKind::Absolute32,
            },
            symbol: match relocation.target {
                RelocationTarget::Symbol(index) => SymbolId(index as u32),
                RelocationTarget::Section(name) => {
                    start_of(name).expect("a used section has bytes")
                }
            },
            addend: relocation.addend,
        };
        code.section_mut(section).relocations = written.relocations.iter().map(convert).collect();
    }
    Ok(())
}
