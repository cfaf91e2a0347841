//! Gathers what the debug sections are written from.

use lindworm_ir::{Global, Metadata, MetadataKind, Result};
use rustc_hash::FxHashMap;

use super::CodeBuilder;
use crate::debug_info::{self, DescribedFunction, GlobalPlace};
use crate::{CompiledFunction, Place, SymbolId, SymbolModel};
use lindworm_target::Architecture;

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
        if self.code.target.system.is_windows() && crate::is_flag_set(self.module, "CodeView") {
            debug_info::write_codeview(self.module, &mut self.code, &self.described);
            if !crate::is_flag_set(self.module, "Dwarf Version") {
                return Ok(());
            }
        }
        let mut addresses: FxHashMap<Metadata, GlobalPlace> = FxHashMap::default();
        for (global, data) in self.module.globals.iter() {
            let described = data.metadata.iter().filter(|it| it.0 == MetadataKind::DBG);
            if let Some(symbol) = self.debugger_place(global) {
                addresses.extend(described.map(|it| (it.1, symbol)));
            }
        }
        debug_info::write(self.module, &mut self.code, &self.described, &addresses)
    }

    /// Where a debugger finds a global that is defined here.
    fn debugger_place(&self, global: Global) -> Option<GlobalPlace> {
        let symbol = self
            .existing_symbol(global)
            .filter(|&it| self.place(it) != Place::Undefined)?;
        if self.module.globals[global].thread_local.is_none() {
            return Some(GlobalPlace::Shared(symbol));
        }
        // AArch64's linkers have no relocation for this, and the JIT's are in no module's block.
        let has_offset =
            self.code.target.architecture == Architecture::X86_64 && self.model != SymbolModel::Jit;
        has_offset.then_some(GlobalPlace::InThread(symbol))
    }
}
