//! Lets assembly apply directives to what the module defines, and give that further names.
//!
//! LLVM assembles a module as one text. Our assembler sees only the assembly, so each definition
//! that this mentions gets a *stand-in* there: a label in an empty section of its own. What the
//! assembler makes of the stand-in is then done to the real symbol.

use std::fmt::Write as _;

use lindworm_ir::{Error, Global, Result};
use rustc_hash::FxHashSet;

use super::{CodeBuilder, GLOBAL};
use crate::{Binding, Place, Symbol, SymbolId, SymbolKind, SymbolVisibility};

/// How the name of a stand-in's section starts. The number of its symbol follows.
pub const STAND_IN: &str = "lindworm.symbol.";

/// The section that refers to the declarations which assembly mentions.
pub const MENTIONS: &str = "lindworm.mentions";

/// The number in one of our own names.
pub fn numbered(name: &[u8], stem: &str) -> Option<usize> {
    str::from_utf8(name.strip_prefix(stem.as_bytes())?)
        .ok()?
        .parse()
        .ok()
}

/// Everything in a text that could be the name of a symbol.
fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let runs = text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_.$".contains(byte));
    runs.filter_map(|run| str::from_utf8(run).ok())
        .filter(|word| word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'))
}

impl CodeBuilder<'_> {
    /// The global that assembly means by a name.
    pub(super) fn global_in_assembly(&self, name: &[u8]) -> Option<Global> {
        let globals = &self.module.globals;
        let by_number = numbered(name, GLOBAL).filter(|&index| index < globals.id_count());
        (by_number.map(Global::from_index))
            .or_else(|| globals.find(name))
            .or_else(|| globals.find(&[b"\x01", name].concat()))
    }

    /// The assembly that defines the stand-ins for a text.
    pub(super) fn stand_ins(&self, text: &[u8]) -> Vec<u8> {
        let (mut seen, mut output) = (FxHashSet::default(), String::new());
        for name in words(text).filter(|&word| seen.insert(word)) {
            let global = self.global_in_assembly(name.as_bytes());
            let Some(id) = global.and_then(|global| self.existing_symbol(global)) else {
                continue;
            };
            let symbol = &self.code.symbols[id.index()];
            let (flags, kind) = match symbol.kind {
                // The assembler says nothing of a symbol that it neither defines nor uses.
                _ if !matches!(symbol.place, Place::Section { .. }) => {
                    let _ = writeln!(output, ".pushsection {MENTIONS}\n.quad {name}\n.popsection");
                    continue;
                }
                SymbolKind::Function => ("ax", "function"),
                SymbolKind::IndirectFunction => ("ax", "gnu_indirect_function"),
                SymbolKind::ThreadLocal => ("awT", "tls_object"),
                SymbolKind::Data | SymbolKind::Unknown => ("aw", "object"),
            };
            let binding = match symbol.binding {
                Binding::Private | Binding::Local => "local",
                Binding::Global => "globl",
                Binding::Weak => "weak",
            };
            let (number, size) = (id.index(), symbol.size);
            let _ = writeln!(
                output,
                ".pushsection {STAND_IN}{number},\"{flags}\"\n.{binding} {name}\n\
                 .type {name},%{kind}\n.size {name},{size}\n{name}:\n.popsection"
            );
        }
        output.into_bytes()
    }

    /// The symbol that the stand-in in a section of this name is for.
    pub(super) fn stood_in_for(&self, section_name: &[u8]) -> Option<SymbolId> {
        let index = numbered(section_name, STAND_IN)?;
        let symbol = self.code.symbols.get(index)?;
        matches!(symbol.place, Place::Section { .. }).then_some(SymbolId(index as u32))
    }

    /// Gives a symbol what assembly says of its declaration, or has changed about its stand-in. It
    /// may have two of those, by name and by number.
    pub(super) fn apply_directives(
        &mut self,
        id: SymbolId,
        before: Option<Symbol>,
        stated: Symbol,
    ) -> Result<()> {
        let ours = self.code.symbol_mut(id);
        if let Some(before) = before {
            let is_thread_local = |symbol: Symbol| symbol.kind == SymbolKind::ThreadLocal;
            if is_thread_local(before) != is_thread_local(stated) {
                return Err(Error::new("assembly changes whether it is thread-local"));
            }
            let stays_local = before.binding.is_local() && stated.binding.is_local();
            if stated.binding != before.binding && !stays_local {
                ours.binding = stated.binding;
            }
            if stated.kind != before.kind {
                ours.kind = stated.kind;
            }
            if stated.size != before.size {
                ours.size = stated.size;
            }
        } else if stated.binding == Binding::Weak && ours.place == Place::Undefined {
            ours.binding = Binding::Weak;
        }
        if stated.visibility != SymbolVisibility::Default {
            ours.visibility = stated.visibility;
        }
        Ok(())
    }
}
