//! What the linkers of Windows and macOS must know besides sections and symbols.

use lindworm_ir::{DllStorage, Error, GlobalKind, Result};

use super::CodeBuilder;
use crate::{Place, SymbolId};

/// What a module tells the linker of Windows or macOS.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directives {
    /// The symbols that are `dllimport`.
    pub imports: Vec<SymbolId>,
    /// Those that are `dllexport`.
    pub exports: Vec<SymbolId>,
    /// The words of each of `llvm.linker.options`.
    pub options: Vec<Vec<Vec<u8>>>,
    /// The module's own triple, which may have the system's version.
    pub triple: String,
    /// Whether something depends on the distance between two symbols of a section.
    pub is_indivisible: bool,
}

impl CodeBuilder<'_> {
    pub(super) fn add_directives(&mut self) -> Result<()> {
        let (module, target) = (self.module, self.code.target);
        if !module.assembly.trim_ascii().is_empty() {
            return Err(Error::unsupported(format!("module assembly for {target}")));
        }
        for (global, data) in module.globals.iter() {
            if let GlobalKind::IFunc(_) = data.kind {
                return Err(
                    Error::unsupported(format!("an ifunc for {target}")).in_function(data.name())
                );
            }
            let Some(symbol) = self.existing_symbol(global) else {
                continue;
            };
            let is_defined = self.place(symbol) != Place::Undefined;
            match data.dll_storage {
                Some(DllStorage::Import) if !is_defined => {
                    self.code.directives.imports.push(symbol)
                }
                Some(DllStorage::Export) if is_defined => self.code.directives.exports.push(symbol),
                _ => {}
            }
        }
        let (store, directives) = (&module.metadata, &mut self.code.directives);
        for &option in store.named_nodes("llvm.linker.options") {
            let words = store
                .operands(option)
                .iter()
                .filter_map(|&word| store.string(word?));
            directives.options.push(words.map(Vec::from).collect());
        }
        directives.triple = module.triple.to_string();
        Ok(())
    }
}
