//! Takes the sections, symbols and relocations of the assembler's object into the module's code.

use lindworm_ir::{Error, Global, Result};
use object::elf;
use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64, SectionHeader as _, Sym as _};
use object::{
    LittleEndian, Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationFlags,
    RelocationTarget, SymbolSection,
};
use rustc_hash::FxHashMap;

use super::super::sections::kind_by_name;
use super::{CodeBuilder, FRAGMENT, GLOBAL, RESUME, relocations};
use crate::{
    Binding, Group, GroupId, Place, Relocation, SectionId, SectionKind, SymbolId, SymbolKind,
    SymbolVisibility,
};

/// The section and the offset that each of the object's sections has gone to.
type Homes = FxHashMap<object::SectionIndex, (SectionId, u32)>;

fn unreadable(cause: object::Error) -> Error {
    Error::new(format!("the assembler's output cannot be read: {cause}"))
}

/// The number in one of our own names.
fn numbered(name: &[u8], stem: &str) -> Option<usize> {
    str::from_utf8(name.strip_prefix(stem.as_bytes())?)
        .ok()?
        .parse()
        .ok()
}

/// `None` if it is not loaded.
fn section_kind(section: &ElfSection64<LittleEndian>, name: &[u8]) -> Option<SectionKind> {
    let flags = section.elf_section_header().sh_flags(LittleEndian);
    let has_addresses = section.relocations().next().is_some();
    Some(match kind_by_name(name) {
        _ if !flags.contains(elf::SHF_ALLOC) => return None,
        _ if name == b".eh_frame" => SectionKind::Unwind,
        // It would speak for the whole object.
        _ if name == b".note.gnu.property" => return None,
        Some(kind) => kind,
        _ if flags.contains(elf::SHF_EXECINSTR) => SectionKind::Text,
        _ if flags.contains(elf::SHF_TLS) => SectionKind::ThreadData,
        _ if flags.contains(elf::SHF_WRITE) => SectionKind::Data,
        _ if has_addresses && name.starts_with(b".data") => SectionKind::Relocated,
        _ => SectionKind::ReadOnly,
    })
}

impl CodeBuilder<'_> {
    pub(super) fn import(&mut self, bytes: &[u8]) -> Result<()> {
        let file = ElfFile64::<LittleEndian>::parse(bytes).map_err(unreadable)?;
        let mut homes = Homes::default();
        for section in file.sections() {
            homes.extend(
                self.import_section(&section)?
                    .map(|home| (section.index(), home)),
            );
        }
        let mut symbols = FxHashMap::default();
        for symbol in file.symbols() {
            symbols.extend(
                self.import_symbol(&symbol, &homes)?
                    .map(|ours| (symbol.index(), ours)),
            );
        }
        for comdat in file.comdats() {
            let name = self
                .code
                .add_name(&[comdat.name_bytes().map_err(unreadable)?]);
            let group = GroupId(self.code.groups.len() as u32);
            let symbol = symbols.get(&comdat.symbol()).copied();
            self.code.groups.push(Group {
                name,
                symbol,
                deduplicate: true,
            });
            for &(section, _) in comdat.sections().filter_map(|index| homes.get(&index)) {
                self.code.section_mut(section).group = Some(group);
            }
        }
        for section in file.sections() {
            let Some(&(home, start)) = homes.get(&section.index()) else {
                continue;
            };
            for (offset, relocation) in section.relocations() {
                let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(target)) =
                    (relocation.flags(), relocation.target())
                else {
                    return Err(Error::unsupported(
                        "a relocation without a symbol in assembly",
                    ));
                };
                let (Some(kind), Some(&symbol)) = (
                    relocations::kind(self.code.architecture, r_type),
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
        let Some(kind) = section_kind(section, name) else {
            return Ok(None);
        };
        let fragment =
            numbered(name, FRAGMENT).and_then(|number| self.assembly.fragments.get(number));
        let home = match fragment.map(|fragment| (fragment.start, fragment.group)) {
            _ if kind == SectionKind::Unwind => self.shared_section(kind),
            Some((start, group)) => {
                let home = self.code.add_section(".text.asm", Default::default(), kind);
                self.code.section_mut(home).group = group;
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
                self.code.add_section("", name, kind)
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
    ) -> Result<Option<SymbolId>> {
        let name = symbol.name_bytes().map_err(unreadable)?;
        let place = match symbol.section() {
            // The assembler mentions it beside any use of a table entry.
            SymbolSection::Undefined if name == b"_GLOBAL_OFFSET_TABLE_" => return Ok(None),
            SymbolSection::Undefined => Place::Undefined,
            SymbolSection::Common => Place::Common {
                alignment: symbol.elf_symbol().st_value(LittleEndian).max(1),
            },
            SymbolSection::Section(index) if let Some(&(section, start)) = homes.get(&index) => {
                Place::Section {
                    section,
                    offset: u64::from(start) + symbol.address(),
                }
            }
            _ if symbol.is_local() => return Ok(None),
            _ => {
                return Err(Error::unsupported(
                    "a global symbol outside any loaded section, in assembly,",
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
        let globals = &self.module.globals;
        let by_number = numbered(name, GLOBAL)
            .filter(|&index| index < globals.id_count())
            .map(Global::from_index);
        let global = by_number
            .or_else(|| globals.find(name))
            .or_else(|| globals.find(&[b"\x01", name].concat()));
        let id = match global {
            Some(global) => self.symbol(global),
            None => self.named_symbol(name),
        };
        let ours = self.code.symbol_mut(id);
        if place == Place::Undefined && (global.is_some() || !symbol.is_weak()) {
            return Ok(Some(id));
        }
        if ours.place != Place::Undefined && global.is_some() {
            return Err(Error::new("assembly defines its symbol a second time").in_function(name));
        }
        (ours.place, ours.size) = (place, symbol.size());
        ours.binding = match (symbol.is_local(), symbol.is_weak()) {
            (true, _) => Binding::Local,
            (_, true) => Binding::Weak,
            _ => Binding::Global,
        };
        ours.kind = match symbol.elf_symbol().st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT => SymbolKind::Data,
            elf::STT_TLS => SymbolKind::ThreadLocal,
            elf::STT_GNU_IFUNC => SymbolKind::IndirectFunction,
            _ => SymbolKind::Unknown,
        };
        ours.visibility = match symbol.elf_symbol().st_visibility() {
            _ if symbol.is_local() => SymbolVisibility::Default,
            elf::STV_HIDDEN | elf::STV_INTERNAL => SymbolVisibility::Hidden,
            elf::STV_PROTECTED => SymbolVisibility::Protected,
            _ => ours.visibility,
        };
        Ok(Some(id))
    }
}
