//! Takes the sections, symbols and relocations of the assembler's object into the module's code.

use lindworm_ir::{Error, Result};
use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64, SectionHeader as _, Sym as _};
use object::{
    LittleEndian, Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationFlags,
    RelocationTarget, SymbolSection, elf,
};
use rustc_hash::FxHashMap;

use super::own_symbols::{MENTIONS, numbered};
use super::{CodeBuilder, FRAGMENT, GROUP, RESUME};
use crate::Role;

use crate::{
    Binding, Group, GroupId, Name, Place, Relocation, SectionId, SectionKind, Symbol, SymbolId,
    SymbolKind, SymbolModel, SymbolVisibility, Unloaded,
};

/// The section and the offset that each of the object's sections has gone to.
type Homes = FxHashMap<object::SectionIndex, (SectionId, u32)>;

/// The symbol that each stand-in's section is for, and what it was before any directive.
type StandIns = FxHashMap<object::SectionIndex, (SymbolId, Symbol)>;

fn unreadable(cause: object::Error) -> Error {
    Error::new(format!("the assembler's output cannot be read: {cause}"))
}

/// `None` if it is loaded.
fn unloaded_kind(section: &ElfSection64<LittleEndian>) -> Option<Unloaded> {
    let header = section.elf_section_header();
    let flags = header.sh_flags(LittleEndian);
    Some(match header.sh_type(LittleEndian) {
        _ if flags.contains(elf::SHF_EXCLUDE) => Unloaded::Excluded,
        _ if flags.contains(elf::SHF_ALLOC) => return None,
        elf::SHT_NOTE => Unloaded::Note,
        _ if flags.contains(elf::SHF_STRINGS) && header.sh_entsize(LittleEndian) == 1 => {
            Unloaded::Strings
        }
        _ => Unloaded::Data,
    })
}

/// `None` if it only describes the assembler's object.
fn section_kind(
    rules: &crate::Format,
    section: &ElfSection64<LittleEndian>,
    name: &[u8],
) -> Result<Option<SectionKind>> {
    let header = section.elf_section_header();
    let (flags, format) = (header.sh_flags(LittleEndian), header.sh_type(LittleEndian));
    let has_addresses = section.relocations().next().is_some();
    let is_table = matches!(
        format,
        elf::SHT_SYMTAB | elf::SHT_SYMTAB_SHNDX | elf::SHT_STRTAB | elf::SHT_RELA | elf::SHT_GROUP
    );
    Ok(Some(match (name, unloaded_kind(section)) {
        (b".note.GNU-stack", _) if flags.contains(elf::SHF_EXECINSTR) => {
            return Err(Error::unsupported(
                "assembly that asks for an executable stack",
            ));
        }
        // These would speak for the whole object.
        (b".note.GNU-stack" | b".note.gnu.property" | b".ARM.attributes", _) => return Ok(None),
        _ if is_table || name == MENTIONS.as_bytes() => return Ok(None),
        (_, Some(_)) if !matches!(format, elf::SHT_PROGBITS | elf::SHT_NOTE) => {
            let name = String::from_utf8_lossy(name);
            return Err(Error::unsupported(format!(
                "in assembly, the type of the section `{name}`"
            )));
        }
        (_, Some(purpose)) => SectionKind::Unloaded(purpose),
        (b".eh_frame", _) => SectionKind::Unwind,
        _ if let Some(kind) = (rules.kind_by_name)(name) => kind,
        _ if format == elf::SHT_NOTE => SectionKind::Note,
        _ if flags.contains(elf::SHF_EXECINSTR) && flags.contains(elf::SHF_WRITE) => {
            let name = String::from_utf8_lossy(name);
            return Err(Error::unsupported(format!(
                "in assembly, the writable and executable section `{name}`"
            )));
        }
        _ if flags.contains(elf::SHF_EXECINSTR) => SectionKind::Text,
        _ if flags.contains(elf::SHF_TLS) => SectionKind::ThreadData,
        _ if flags.contains(elf::SHF_WRITE) => SectionKind::Data,
        _ if has_addresses && name.starts_with(b".data") => SectionKind::Relocated,
        _ => SectionKind::ReadOnly,
    }))
}

/// What the assembler says of a symbol, apart from its name.
fn stated(symbol: &ElfSymbol64<LittleEndian>, place: Place) -> Symbol {
    Symbol {
        name: Name::default(),
        place,
        size: symbol.size(),
        binding: match (symbol.is_local(), symbol.is_weak()) {
            (true, _) => Binding::Local,
            (_, true) => Binding::Weak,
            _ => Binding::Global,
        },
        kind: match symbol.elf_symbol().st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT => SymbolKind::Data,
            elf::STT_TLS => SymbolKind::ThreadLocal,
            elf::STT_GNU_IFUNC => SymbolKind::IndirectFunction,
            _ => SymbolKind::Unknown,
        },
        visibility: match symbol.elf_symbol().st_visibility() {
            _ if symbol.is_local() => SymbolVisibility::Default,
            elf::STV_HIDDEN | elf::STV_INTERNAL => SymbolVisibility::Hidden,
            elf::STV_PROTECTED => SymbolVisibility::Protected,
            _ => SymbolVisibility::Default,
        },
    }
}

impl CodeBuilder<'_> {
    pub(super) fn import(&mut self, bytes: &[u8]) -> Result<()> {
        let file = ElfFile64::<LittleEndian>::parse(bytes).map_err(unreadable)?;
        let (mut homes, mut stand_ins) = (Homes::default(), StandIns::default());
        for section in file.sections() {
            match self.stood_in_for(section.name_bytes().map_err(unreadable)?) {
                Some(symbol) => {
                    _ = stand_ins
                        .insert(section.index(), (symbol, self.code.symbols[symbol.index()]))
                }
                None => homes.extend(
                    self.import_section(&section)?
                        .map(|home| (section.index(), home)),
                ),
            }
        }
        let mut symbols = FxHashMap::default();
        for symbol in file.symbols() {
            let ours = self.import_symbol(&symbol, &homes, &stand_ins)?;
            symbols.extend(ours.map(|ours| (symbol.index(), ours)));
        }
        for comdat in file.comdats() {
            // A group that is named after a section has that section's nameless symbol.
            let signature = file.symbol_by_index(comdat.symbol()).map_err(unreadable)?;
            let name = match (signature.kind(), signature.section_index()) {
                (object::SymbolKind::Section, Some(index)) => file
                    .section_by_index(index)
                    .and_then(|section| section.name_bytes()),
                _ => signature.name_bytes(),
            };
            let name = name.map_err(unreadable)?;
            let own = numbered(name, GROUP).filter(|&index| index < self.code.groups.len());
            let group = GroupId(own.unwrap_or(self.code.groups.len()) as u32);
            if own.is_none() {
                let name = self.code.add_name(&[name]);
                self.code.groups.push(Group {
                    name,
                    symbol: symbols.get(&comdat.symbol()).copied(),
                    selection: lindworm_ir::ComdatSelection::Any,
                });
            }
            for &(section, _) in comdat.sections().filter_map(|index| homes.get(&index)) {
                self.code.section_mut(section).group = Some(group);
            }
        }
        for section in file.sections() {
            let Some(&(home, start)) = homes.get(&section.index()) else {
                continue;
            };
            let header = section.elf_section_header();
            if header.sh_flags(LittleEndian).contains(elf::SHF_LINK_ORDER) {
                let other = object::SectionIndex(header.sh_link(LittleEndian) as usize);
                let marker = homes
                    .get(&other)
                    .map(|&(other, _)| self.code.add_marker(other, 0));
                self.code.section_mut(home).follows =
                    marker.or(stand_ins.get(&other).map(|it| it.0));
            }
            for (offset, relocation) in section.relocations() {
                let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(target)) =
                    (relocation.flags(), relocation.target())
                else {
                    return Err(Error::unsupported(
                        "a relocation without a symbol in assembly",
                    ));
                };
                let (Some(kind), Some(&symbol)) = (
                    (self.format.relocation_kind)(r_type.0),
                    symbols.get(&target),
                ) else {
                    let error = Error::unsupported(format!(
                        "the relocation of type {} in assembly",
                        r_type.0
                    ));
                    let fragment = numbered(section.name_bytes().map_err(unreadable)?, FRAGMENT);
                    return Err(self.blame(fragment.unwrap_or(usize::MAX), error));
                };
                let (offset, addend) = (start + offset as u32, relocation.addend());
                self.code.section_mut(home).relocations.push(Relocation {
                    offset,
                    kind,
                    symbol,
                    addend,
                    origin: 0,
                });
            }
        }
        Ok(())
    }

    fn import_section(
        &mut self,
        section: &ElfSection64<LittleEndian>,
    ) -> Result<Option<(SectionId, u32)>> {
        let name = section.name_bytes().map_err(unreadable)?;
        let kind = match section_kind(&self.format, section, name)? {
            Some(SectionKind::Unloaded(_)) if self.model == SymbolModel::Jit => return Ok(None),
            Some(kind) => kind,
            None => return Ok(None),
        };
        let fragment =
            numbered(name, FRAGMENT).and_then(|number| self.assembly.fragments.get(number));
        let home = match fragment.map(|fragment| fragment.start) {
            _ if kind == SectionKind::Unwind => self.shared_section(kind),
            Some(start) => {
                let home = self
                    .code
                    .add_section(Role::Fragment, Default::default(), kind);
                let symbol = self.code.symbol_mut(start);
                (symbol.kind, symbol.size) = (SymbolKind::Function, section.size());
                symbol.place = Place::Section {
                    section: home,
                    offset: 0,
                };
                home
            }
            None => {
                let name = self.code.add_name(&[name]);
                self.code.add_section(Role::Stated, name, kind)
            }
        };
        let flags = section.elf_section_header().sh_flags(LittleEndian);
        let alignment = if kind == SectionKind::Unwind {
            1
        } else {
            section.align().max(1)
        };
        self.check_room(home, section.size(), alignment)?;
        let ours = self.code.section_mut(home);
        let start = ours.align(alignment);
        if !kind.is_zeros() {
            ours.append(section.data().map_err(unreadable)?);
        }
        ours.size = start + section.size();
        ours.retained |= flags.contains(elf::SHF_GNU_RETAIN);
        Ok(Some((home, start as u32)))
    }

    fn import_symbol(
        &mut self,
        symbol: &ElfSymbol64<LittleEndian>,
        homes: &Homes,
        stand_ins: &StandIns,
    ) -> Result<Option<SymbolId>> {
        let name = symbol.name_bytes().map_err(unreadable)?;
        let original = symbol
            .section_index()
            .and_then(|index| stand_ins.get(&index))
            .copied();
        if original.is_some() && symbol.kind() == object::SymbolKind::Section {
            return Ok(original.map(|it| it.0));
        }
        let place = match symbol.section() {
            // The assembler mentions it beside any use of a table entry.
            SymbolSection::Undefined if name == b"_GLOBAL_OFFSET_TABLE_" => return Ok(None),
            SymbolSection::Undefined => Place::Undefined,
            SymbolSection::Common => Place::Common {
                alignment: symbol.elf_symbol().st_value(LittleEndian).max(1),
            },
            _ if let Some(Place::Section { section, offset }) = original.map(|it| it.1.place) => {
                let offset = offset.wrapping_add(symbol.address());
                Place::Section { section, offset }
            }
            SymbolSection::Section(index) if let Some(&(section, start)) = homes.get(&index) => {
                Place::Section {
                    section,
                    offset: u64::from(start) + symbol.address(),
                }
            }
            _ if symbol.is_local() => return Ok(None),
            _ => {
                return Err(Error::unsupported(
                    "a global symbol outside any section that is kept, in assembly,",
                ));
            }
        };
        if let (object::SymbolKind::Section, Place::Section { section, offset }) =
            (symbol.kind(), place)
        {
            return Ok(Some(self.code.add_marker(section, offset)));
        }
        if let Some(fragment) =
            numbered(name, RESUME).and_then(|number| self.assembly.fragments.get(number))
        {
            return Ok(Some(fragment.resume));
        }
        let (global, stated) = (self.global_in_assembly(name), stated(symbol, place));
        let id = match global {
            Some(global) => self.symbol(global),
            // Such names may repeat, as Arm's mapping symbols do.
            None if name.starts_with(b"$") && symbol.is_local() => {
                let name = self.code.add_name(&[name]);
                self.code.add_symbol(name, Binding::Local)
            }
            None => self.named_symbol(name),
        };
        let before = original.filter(|it| it.0 == id).map(|it| it.1);
        if place == Place::Undefined || before.is_some() {
            let applied = self.apply_directives(id, before, stated);
            return applied
                .map(|()| Some(id))
                .map_err(|error| error.in_function(name));
        }
        let ours = self.code.symbol_mut(id);
        if ours.place != Place::Undefined {
            return Err(Error::new("assembly defines its symbol a second time").in_function(name));
        }
        let keeps_visibility = stated.visibility == SymbolVisibility::Default && !symbol.is_local();
        *ours = Symbol {
            name: ours.name,
            visibility: if keeps_visibility {
                ours.visibility
            } else {
                stated.visibility
            },
            ..stated
        };
        Ok(Some(id))
    }
}
