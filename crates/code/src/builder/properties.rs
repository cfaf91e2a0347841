//! Writes what an object says about itself, for linkers and other tools.

use lindworm_target::Architecture;

use super::CodeBuilder;
use crate::Role;
use crate::{SectionKind, SymbolModel, Unloaded, is_flag_set};

/// `NT_GNU_PROPERTY_TYPE_0`
const NOTE_TYPE: u32 = 5;

/// The number of a processor's `FEATURE_1_AND` property, and the module flag for each of its bits.
fn property(architecture: Architecture) -> (u32, &'static [&'static str]) {
    match architecture {
        Architecture::X86_64 => (
            0xc000_0002,
            &["cf-protection-branch", "cf-protection-return"],
        ),
        Architecture::AArch64 => (
            0xc000_0000,
            &[
                "branch-target-enforcement",
                "sign-return-address",
                "guarded-control-stack",
            ],
        ),
    }
}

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

    /// Says what protections the code is ready for. A linker gives its output only those that every
    /// object has, and the loader turns on no others.
    fn add_property_note(&mut self) {
        let (property, flags) = property(self.code.target.architecture);
        let bit = |(position, flag): (usize, &&str)| {
            u32::from(is_flag_set(self.module, flag)) << position
        };
        let bits: u32 = flags.iter().enumerate().map(bit).sum();
        if bits == 0 {
            return;
        }
        let header = [4, 16, NOTE_TYPE, u32::from_le_bytes(*b"GNU\0")];
        let description = [property, 4, bits, 0];
        let section = self.standard_section(Role::Properties, SectionKind::Note);
        let note = self.code.section_mut(section);
        note.align(8);
        for word in header.into_iter().chain(description) {
            note.append(&word.to_le_bytes());
        }
    }
}
