//! Adds the stack maps, in sections that link cleanly.
//!
//! The tables are writable until the loader has relocated them, and are kept when nothing refers
//! to them. A comdat group has a table of its own, which is discarded with its functions. Each
//! table's address and size go in a section whose name is a C identifier, so the linker marks the
//! ends of the list of them all.

use lindworm_ir::{Result, Sort};
use rustc_hash::FxHashMap;

use super::CodeBuilder;
use crate::Role;
use crate::stack_map::StackMapWriter;
use crate::{
    Binding, GroupId, Name, Place, SectionId, SectionKind, StackMap, SymbolId, SymbolKind,
    SymbolModel, SymbolVisibility,
};

/// The symbol at the start of a module's table.
const STACK_MAPS_SYMBOL: &str = "__LLVM_StackMaps";
const LIST: &[u8] = b"lindworm_stack_maps";

/// The table of each comdat group, and that of the other functions.
#[derive(Default)]
pub struct StackMaps(FxHashMap<Option<u32>, StackMapWriter>);

impl CodeBuilder<'_> {
    pub(super) fn note_stack_map(&mut self, section: SectionId, start: SymbolId, map: &StackMap) {
        if map.records.is_empty() {
            return;
        }
        // The JIT discards no group.
        let group = self.code.sections[section.index()].group;
        let group = group.filter(|_| self.model != SymbolModel::Jit);
        self.stack_maps.0.entry(None).or_default();
        let table = self.stack_maps.0.entry(group.map(|it| it.0)).or_default();
        table.add(self.code.target.architecture, start, map);
    }

    pub(super) fn add_stack_maps(&mut self) -> Result<()> {
        let mut tables = Vec::from_iter(self.stack_maps.0.drain());
        tables.order_by_key(|it| it.0);
        for (group, table) in tables {
            let group = group.map(GroupId);
            let section = self.kept_section(Role::StackMaps, Name::default(), group);
            self.check_room(section, table.size(), 8)?;
            table.write(self.code.section_mut(section));
            self.code.note_distances(section, table.return_offsets());

            let (start, name) = (
                self.code.add_marker(section, 0),
                self.code.add_name(&[LIST]),
            );
            let list = self.kept_section(Role::Stated, name, group);
            let list = self.code.section_mut(list);
            list.append_pointer(start);
            list.append(&table.size().to_le_bytes());
            if group.is_none() {
                self.code.stack_maps = Some(section);
                self.name_table(section, table.size());
            }
        }
        Ok(())
    }

    fn kept_section(&mut self, role: Role, name: Name, group: Option<GroupId>) -> SectionId {
        let id = self.code.add_section(role, name, SectionKind::Relocated);
        let section = self.code.section_mut(id);
        (section.group, section.retained) = (group, true);
        id
    }

    /// By the table's name, the module itself means its own, and other code the first in the link.
    fn name_table(&mut self, section: SectionId, size: u64) {
        let place = Place::Section { section, offset: 0 };
        if let Some(global) = self.module.globals.find(STACK_MAPS_SYMBOL.as_bytes()) {
            if !self.module.globals[global].is_declaration() {
                return;
            }
            if let Some(own) = self.existing_symbol(global) {
                let own = self.code.symbol_mut(own);
                (own.name, own.binding, own.place) = (Name::default(), Binding::Private, place);
                own.visibility = SymbolVisibility::Default;
            }
        }
        let (binding, visibility) = match self.model {
            SymbolModel::Jit => (Binding::Local, SymbolVisibility::Default),
            _ => (Binding::Weak, SymbolVisibility::Hidden),
        };
        let name = self.code.add_name(&[STACK_MAPS_SYMBOL.as_bytes()]);
        let symbol = self.code.add_symbol(name, binding);
        let symbol = self.code.symbol_mut(symbol);
        (symbol.kind, symbol.visibility) = (SymbolKind::Data, visibility);
        (symbol.place, symbol.size) = (place, size);
    }
}
