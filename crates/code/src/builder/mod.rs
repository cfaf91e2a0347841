//! Joins a module's compiled functions and its variables into a [`Code`].
//!
//! Symbols and sections are made on first use, and hash tables are only looked into, never walked.
//! So only the order of the calls and of the module's globals shapes the result.

mod aliases;
mod assembly;
mod debug;
mod directives;
mod evaluate;
mod functions;
mod initializer;
mod properties;
mod sections;
mod stack_maps;
mod symbols;
mod variables;

pub use assembly::name_in_assembly;
pub use directives::Directives;

use lindworm_ir::{Error, GlobalKind, Linkage, Module, Result};
use lindworm_target::{System, Target};
use rustc_hash::FxHashMap;

use crate::debug_info::DescribedFunction;
use crate::has_local_copy;
use crate::{Code, Format, Place, RelocationKind, SectionId, SymbolId, SymbolKind, SymbolModel};
use evaluate::Evaluated;
use initializer::{Difference, Rendered};
use sections::Sections;
use symbols::Symbols;

/// Collects a module's compiled functions, then adds its data.
pub struct CodeBuilder<'a> {
    module: &'a Module,
    format: Format,
    model: SymbolModel,
    code: Code,
    symbols: Symbols,
    sections: Sections,

    /// For each symbol that an unwind table names, a private pointer to it.
    pointers: FxHashMap<SymbolId, SymbolId>,
    first_personality: Option<SymbolId>,
    evaluated: Evaluated,
    rendered: Rendered,
    /// Fields that wait until every symbol has its place.
    differences: Vec<Difference>,
    described: Vec<DescribedFunction>,
    stack_maps: stack_maps::StackMaps,
    assembly: assembly::Assembly,
    /// Where the instructions of the last function end.
    instructions_end: Option<(SectionId, u32)>,
    /// Whether any function [has one](crate::has_local_copy).
    has_local_copies: bool,
}

impl<'a> CodeBuilder<'a> {
    /// Starts on a module whose functions are compiled for `model`.
    pub fn new(module: &'a Module, target: Target, format: Format, model: SymbolModel) -> Self {
        let mut code = Code::new(target);
        code.make_room(module);
        code.source_file = code.add_name(&[&module.source_filename]);
        CodeBuilder {
            module,
            format,
            model,
            code,
            symbols: Symbols::default(),
            sections: Sections::new(module),

            pointers: FxHashMap::default(),
            first_personality: None,
            evaluated: Evaluated::default(),
            rendered: Rendered::default(),
            differences: Vec::new(),
            described: Vec::new(),
            stack_maps: stack_maps::StackMaps::default(),
            assembly: assembly::Assembly::default(),
            instructions_end: None,
            has_local_copies: module.globals.ids().any(|it| has_local_copy(module, it)),
        }
    }

    /// Sets whether each function gets a section of its own, as with `-ffunction-sections`.
    pub fn set_function_sections(&mut self, enabled: bool) {
        self.sections.one_per_function = enabled;
    }

    /// Sets whether each variable gets a section of its own, as with `-fdata-sections`.
    pub fn set_data_sections(&mut self, enabled: bool) {
        self.sections.one_per_variable = enabled;
    }

    /// Sets whether the code is for assembly, and so keeps a [`Listing`](crate::Listing).
    pub fn set_listed(&mut self, enabled: bool) {
        self.code.listing = enabled.then(Box::default);
    }

    /// Adds the variables, aliases and constructors. Every function in use must have been added.
    pub fn finish(mut self) -> Result<Code> {
        let module = self.module;
        if module.types.data_layout().is_big_endian() {
            return Err(Error::unsupported("a big-endian data layout"));
        }
        let mut aliases = Vec::new();
        for (global, data) in module.globals.iter() {
            let added = match &data.kind {
                _ if data.linkage == Linkage::AvailableExternally => Ok(()),
                GlobalKind::Function(_) => Ok(()),
                GlobalKind::Variable(variable) => self.add_variable(global, variable),
                GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self
                    .read_alias(global, *target)
                    .map(|alias| aliases.push(alias)),
            };
            added.map_err(|error| error.in_function(data.name()))?;
        }
        self.check_functions_were_added()?;
        self.define_aliases(&aliases)?;
        self.add_stack_maps()?;
        self.resolve_differences()?;
        self.name_groups();
        if self.code.target.system != System::Linux {
            self.add_directives()?;
        }
        self.add_assembly()?;
        self.add_properties();
        self.add_debug_sections()?;
        self.note_interfaces();
        // Apple's linker moves each function by itself.
        if self.code.listing.is_none() && self.code.target.system != System::Darwin {
            resolve_local_distances(&mut self.code);
        }
        Ok(self.code)
    }
}

/// Fills in the distances that no linker can change: those to a local symbol in the same section.
fn resolve_local_distances(code: &mut Code) {
    for (index, section) in code.sections.iter_mut().enumerate() {
        section.relocations.retain(|relocation| {
            let (RelocationKind::Relative32 | RelocationKind::Call32) = relocation.kind else {
                return true;
            };
            let symbol = &code.symbols[relocation.symbol.index()];
            let Place::Section {
                section: home,
                offset,
            } = symbol.place
            else {
                return true;
            };
            let is_fixed = symbol.binding.is_local() && symbol.kind != SymbolKind::IndirectFunction;
            if home.index() != index || !is_fixed {
                return true;
            }
            let field = relocation.offset;
            let target = relocation.addend_from_field().wrapping_add_unsigned(offset);
            let Ok(distance) = i32::try_from(target.wrapping_sub(field.into())) else {
                return true;
            };
            section.bytes[field as usize..][..4].copy_from_slice(&distance.to_le_bytes());
            false
        });
    }
}
