//! Lays out global variables, and the lists of constructors and destructors.

use super::CodeBuilder;
use super::sections::kind_by_name;
use crate::{Place, SectionKind, SymbolKind, SymbolModel};
use lindworm_ir::{
    Align, Constant, ConstantKind, Error, Global, GlobalData, Layout, Linkage, Result, Variable,
};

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
        let kind = self.section_kind(data, variable)?;
        let has_many_zeros = size - self.rendered.stored() > MANY_ZEROS;
        let apart = self.sections.one_per_variable || has_many_zeros;
        let section = self.section_for(global, kind, apart)?;
        let offset = self.append_rendered(global, section, size, alignment)?;
        let kind = if kind.is_thread_local() {
            SymbolKind::ThreadLocal
        } else {
            SymbolKind::Data
        };
        self.define(global, kind, Place::Section { section, offset }, size)
            .map(drop)
    }

    /// The kind of section for the variable that was just rendered.
    fn section_kind(&self, data: &GlobalData, variable: &Variable) -> Result<SectionKind> {
        let is_zero = self.rendered.stored() == 0;
        let is_thread_local = data.thread_local.is_some();
        if let Some(name) = data.section.map(|name| self.module.text(name))
            && let Some(kind) = kind_by_name(name)
        {
            let name = String::from_utf8_lossy(name);
            return if kind.is_thread_local() != is_thread_local {
                Err(Error::new(format!(
                    "only one of it and its section `{name}` is thread-local"
                )))
            } else if kind.is_zeros() && !is_zero {
                Err(Error::new(format!(
                    "its section `{name}` can hold only zeros"
                )))
            } else {
                Ok(kind)
            };
        }
        let needs_no_room = is_zero && data.section.is_none();
        let is_relocated = self.rendered.has_addresses() && self.model != SymbolModel::Static;
        Ok(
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
            },
        )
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
            let group = key.map_or(Ok(None), |key| self.group_of(key))?;
            let section = self.list_section(kind(priority), priority, group);
            self.code.section_mut(section).append_pointer(function);
        }
        Ok(())
    }
}
