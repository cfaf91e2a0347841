//! Lays out global variables, and the lists of constructors and destructors.

use super::CodeBuilder;
use super::sections::Placement;

use crate::{Place, SectionKind, SymbolId, SymbolKind, SymbolModel, Unloaded};
use lindworm_ir::{
    Align, Constant, ConstantKind, Error, Global, GlobalData, Layout, Linkage, MetadataKind,
    Result, Text, Variable,
};
use lindworm_target::System;

/// A variable that ends in more zeros than this gets its own section, which need not store them.
const MANY_ZEROS: u64 = 1 << 16;

/// As LLVM's `DataLayout::getPreferredAlign`.
fn alignment(data: &GlobalData, layout: Layout) -> u64 {
    match data.align.map(Align::bytes) {
        Some(stated) if data.section.is_some() => stated,
        Some(stated) => stated.max(layout.align),
        None if layout.size > 16 => layout.preferred_align.max(16),
        None => layout.preferred_align,
    }
}

impl CodeBuilder<'_> {
    pub(super) fn add_variable(&mut self, global: Global, variable: &Variable) -> Result<()> {
        let module = self.module;
        let data = &module.globals[global];
        let Some(initializer) = variable.initializer else {
            return Ok(());
        };
        if data
            .section
            .is_some_and(|name| module.text(name) == b"llvm.metadata")
        {
            return Ok(());
        }
        if data.linkage == Linkage::Appending {
            return match data.name() {
                b"llvm.global_ctors" => self.add_list(initializer, SectionKind::Constructors),
                b"llvm.global_dtors" => self.add_list(initializer, SectionKind::Destructors),
                b"llvm.used" | b"llvm.compiler.used" => Ok(()),
                _ => Err(Error::unsupported(
                    "`appending` linkage on an ordinary variable",
                )),
            };
        }
        let alignment = alignment(data, module.types.layout(data.value_type)?);
        let size = self.render(initializer)?;
        if data.linkage == Linkage::Common && data.thread_local.is_none() && data.section.is_none()
        {
            let place = Place::Common { alignment };
            return self
                .define(global, SymbolKind::Data, place, size.max(1))
                .map(drop);
        }
        let (name, kind) = self.stated_section(data, variable)?;
        let has_many_zeros = size - self.rendered.stored() > MANY_ZEROS;
        let apart = self.sections.one_per_variable || has_many_zeros;
        let name = name.or_else(|| {
            let stem = (self.format.far_section)(kind).filter(|_| crate::is_far(module, global))?;
            let own: &[&[u8]] = if apart { &[b".", data.name()] } else { &[] };
            Some(module.intern_text(&[stem.as_bytes(), &own.concat()].concat()))
        });
        let placement = Placement {
            name,
            kind,
            apart,
            follows: self.associated(data),
        };
        let section = self.section_for(global, placement);
        // A Mach-O linker takes two symbols at one address for one thing, and replaces them together.
        let room = size.max((self.code.target.system == System::Darwin && name.is_none()).into());
        let offset = self.append_rendered(global, section, room, alignment)?;
        let kind = if kind.is_thread_local() {
            SymbolKind::ThreadLocal
        } else {
            SymbolKind::Data
        };
        self.define(global, kind, Place::Section { section, offset }, size)
            .map(drop)
    }

    /// The symbol that a variable's `!associated` names.
    fn associated(&mut self, data: &GlobalData) -> Option<SymbolId> {
        let store = &self.module.metadata;
        let &(_, node) = data
            .metadata
            .iter()
            .find(|it| it.0 == MetadataKind::ASSOCIATED)?;
        let other = store.constant((*store.operands(node).first()?)?)?;
        Some(self.evaluate(other).ok()?.as_symbol()?.0)
    }

    /// The name, if it has one, and the kind of the section for the variable that was just rendered.
    fn stated_section(
        &self,
        data: &GlobalData,
        variable: &Variable,
    ) -> Result<(Option<Text>, SectionKind)> {
        let usual = self.usual_kind(data, variable);
        let Some(text) = data
            .section
            .or_else(|| self.section_by_pragma(variable, usual))
        else {
            return Ok((None, usual));
        };
        let name = self.module.text(text);
        let is_excluded = data.metadata.iter().any(|it| it.0 == MetadataKind::EXCLUDE);
        let kind = match is_excluded && self.model != SymbolModel::Jit {
            true => SectionKind::Unloaded(Unloaded::Excluded),
            false => (self.format.kind_by_name)(name).unwrap_or(usual),
        };
        let name = String::from_utf8_lossy(name);
        if kind.is_thread_local() != data.thread_local.is_some() {
            Err(Error::new(format!(
                "only one of it and its section `{name}` is thread-local"
            )))
        } else if kind.is_zeros() && self.rendered.stored() != 0 {
            Err(Error::new(format!(
                "its section `{name}` can hold only zeros"
            )))
        } else {
            Ok((Some(text), kind))
        }
    }

    /// The section that `#pragma clang section` names for variables of a kind.
    fn section_by_pragma(&self, variable: &Variable, kind: SectionKind) -> Option<Text> {
        let key = match kind {
            SectionKind::Zeros => "bss-section",
            SectionKind::Data => "data-section",
            SectionKind::ReadOnly => "rodata-section",
            SectionKind::Relocated => "relro-section",
            _ => return None,
        };
        let name = self.module.attributes.string(variable.attributes, key)?;
        Some(self.module.intern_text(name))
    }

    /// The kind of section that its contents call for.
    fn usual_kind(&self, data: &GlobalData, variable: &Variable) -> SectionKind {
        let is_zero = self.rendered.stored() == 0;
        let is_thread_local = data.thread_local.is_some();
        let needs_no_room = is_zero && data.section.is_none();
        let is_relocated = self.rendered.has_addresses() && self.model != SymbolModel::Static;
        match (
            is_thread_local,
            variable.constant && !variable.externally_initialized,
        ) {
            (true, _) if needs_no_room => SectionKind::ThreadZeros,
            (true, _) => SectionKind::ThreadData,
            (false, true) if is_relocated => SectionKind::Relocated,
            (false, true) => SectionKind::ReadOnly,
            (false, false) if needs_no_room => SectionKind::Zeros,
            (false, false) => SectionKind::Data,
        }
    }

    /// Adds an array of priority, function and key. A null function ends it.
    fn add_list(&mut self, list: Constant, kind: fn(u32) -> SectionKind) -> Result<()> {
        let module = self.module;
        let ConstantKind::Aggregate(entries) = module.constant(list) else {
            return Ok(());
        };
        for &entry in entries {
            let [priority, function, key] = [0, 1, 2].map(|field| module.element(entry, field));
            let Some(function) = function.filter(|&function| !module.is_zero(function)) else {
                break;
            };
            let key = key.and_then(Constant::as_global);
            let is_elsewhere = |key: &GlobalData| {
                key.is_declaration() || key.linkage == Linkage::AvailableExternally
            };
            let priority = priority.and_then(|priority| module.as_unsigned(priority));
            let (Some(priority), false) = (
                priority,
                key.is_some_and(|key| is_elsewhere(&module.globals[key])),
            ) else {
                continue;
            };
            let Some((function, 0)) = self.evaluate(function)?.as_symbol() else {
                return Err(Error::unsupported("an entry that is not a function"));
            };
            let priority = priority.min(SectionKind::DEFAULT_PRIORITY.into()) as u32;
            let group = key.and_then(|key| self.group_of(key));
            let section = self.list_section(kind(priority), priority, group);
            self.code.section_mut(section).append_pointer(function);
        }
        Ok(())
    }
}
