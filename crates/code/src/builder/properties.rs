//! Writes what an object says about itself, for linkers and other tools.

use super::CodeBuilder;
use crate::Role;
use crate::{SectionKind, SymbolModel, Unloaded};

impl CodeBuilder<'_> {
    pub(super) fn add_properties(&mut self) {
        if self.model != SymbolModel::Jit {
            self.add_property_note();
            self.add_strings(
                "llvm.dependent-libraries",
                Role::Libraries,
                Unloaded::Libraries,
            );
            self.add_strings("llvm.commandline", Role::CommandLine, Unloaded::Strings);
        }
    }

    /// Writes the string that each node of some named metadata holds.
    fn add_strings(&mut self, nodes: &str, role: Role, purpose: Unloaded) {
        let store = &self.module.metadata;
        let string = |&node| store.string((*store.operands(node).first()?)?);
        for text in store.named_nodes(nodes).iter().filter_map(string) {
            let section = self.standard_section(role, SectionKind::Unloaded(purpose));
            self.code
                .section_mut(section)
                .append(&[text, b"\0"].concat());
        }
    }

    fn add_property_note(&mut self) {
        if let Some(bytes) = (self.format.properties)(self.module) {
            let section = self.standard_section(Role::Properties, SectionKind::Note);
            let note = self.code.section_mut(section);
            note.align(8);
            note.append(&bytes);
        }
    }
}
