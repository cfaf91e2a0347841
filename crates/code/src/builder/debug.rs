//! Gathers what the debug sections are written from.

use lindworm_ir::{Global, Metadata, MetadataKind, Result};
use rustc_hash::FxHashMap;

use super::CodeBuilder;
use crate::debug_info::{self, DescribedFunction};
use crate::{CompiledFunction, Place, SymbolId};

impl CodeBuilder<'_> {
    pub(super) fn note_debug_facts(&mut self, start: SymbolId, compiled: &CompiledFunction) {
        if let Some(subprogram) = compiled.debug.subprogram {
            self.described.push(DescribedFunction {
                start,
                length: compiled.instruction_bytes,
                subprogram,
                facts: compiled.debug.clone(),
            });
        }
    }

    pub(super) fn add_debug_sections(&mut self) -> Result<()> {
        if self.module.metadata.named_nodes("llvm.dbg.cu").is_empty() {
            return Ok(());
        }
        let mut addresses: FxHashMap<Metadata, SymbolId> = FxHashMap::default();
        for (global, data) in self.module.globals.iter() {
            let described = data.metadata.iter().filter(|it| it.0 == MetadataKind::DBG);
            if let Some(symbol) = self.fixed_symbol(global) {
                addresses.extend(described.map(|it| (it.1, symbol)));
            }
        }
        debug_info::write(self.module, &mut self.code, &self.described, &addresses)
    }

    /// The symbol of a global that is defined here, at one address for all threads.
    fn fixed_symbol(&self, global: Global) -> Option<SymbolId> {
        let symbol = self.existing_symbol(global)?;
        let is_shared = self.module.globals[global].thread_local.is_none();
        (is_shared && self.place(symbol) != Place::Undefined).then_some(symbol)
    }
}
