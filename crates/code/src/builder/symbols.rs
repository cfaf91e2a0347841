//! Gives globals, labels and runtime functions their symbols.

use super::CodeBuilder;
use crate::{
    Binding, CompiledFunction, Interface, Name, Place, Prototype, RelocationKind, SymbolId,
    SymbolKind, SymbolModel, SymbolVisibility, has_local_copy,
};
use lindworm_ir::{Error, Global, GlobalData, Label, Linkage, Result, Visibility};
use lindworm_target::System;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Symbols {
    /// Grows on demand, since intrinsics may be declared while functions are compiled.
    of_global: Vec<Option<SymbolId>>,
    of_label: Vec<Option<SymbolId>>,
    of_local_copy: FxHashMap<Global, SymbolId>,
    /// Few enough to search.
    of_runtime: Vec<(&'static str, SymbolId)>,
    /// Those that no global stands for.
    of_name: FxHashMap<Box<[u8]>, SymbolId>,
    unnamed_count: u32,
}

fn slot(table: &mut Vec<Option<SymbolId>>, index: usize) -> &mut Option<SymbolId> {
    if index >= table.len() {
        table.resize(index + 1, None);
    }
    &mut table[index]
}

fn visibility(data: &GlobalData) -> SymbolVisibility {
    match data.visibility {
        Visibility::Default => SymbolVisibility::Default,
        Visibility::Hidden => SymbolVisibility::Hidden,
        Visibility::Protected => SymbolVisibility::Protected,
    }
}

impl CodeBuilder<'_> {
    #[inline]
    pub(super) fn symbol(&mut self, global: Global) -> SymbolId {
        self.existing_symbol(global)
            .unwrap_or_else(|| self.declare(global))
    }

    /// The symbol that calls of a global go to, and that its definition gets.
    #[inline]
    pub(super) fn code_symbol(&mut self, global: Global) -> SymbolId {
        if !self.has_local_copies || !has_local_copy(self.module, global) {
            return self.symbol(global);
        }
        *self.symbols.of_local_copy.entry(global).or_insert_with(|| {
            let name = self.module.globals[global].name();
            let name = name.strip_prefix(b"\x01").unwrap_or(name);
            let name = self.code.add_name(&[name, b".inline"]);
            self.code.add_symbol(name, Binding::Local)
        })
    }

    #[inline]
    pub(super) fn existing_symbol(&self, global: Global) -> Option<SymbolId> {
        *self.symbols.of_global.get(global.index())?
    }

    fn declare(&mut self, global: Global) -> SymbolId {
        let data = &self.module.globals[global];
        // A leading byte 1 means "exactly this name", so `@"\01f"` and `@f` are one symbol.
        // On macOS, whose other names get an underscore, that is `@"\01_f"`; any other keeps its mark.
        let mark: &[u8] = if self.code.target.system == System::Darwin {
            b"\x01_"
        } else {
            b"\x01"
        };
        let exact_name = data.name().strip_prefix(mark);
        let twin = exact_name.filter(|name| !name.starts_with(b"\x01"));
        let symbol = match twin.and_then(|name| self.module.globals.find(name)) {
            Some(twin) => self.symbol(twin),
            None => self.add_undefined(data, exact_name.unwrap_or(data.name())),
        };
        *slot(&mut self.symbols.of_global, global.index()) = Some(symbol);
        symbol
    }

    fn add_undefined(&mut self, data: &GlobalData, name: &[u8]) -> SymbolId {
        let name = if data.linkage == Linkage::Private && data.as_variable().is_some() {
            Name::default()
        } else if name.is_empty() {
            self.symbols.unnamed_count += 1;
            let name = format!("__unnamed_{}", self.symbols.unnamed_count);
            self.code.add_name(&[name.as_bytes()])
        } else {
            self.code.add_name(&[name])
        };
        let binding = match data.linkage {
            Linkage::ExternWeak => Binding::Weak,
            _ => Binding::Global,
        };
        let id = self.code.add_symbol(name, binding);
        let symbol = self.code.symbol_mut(id);
        symbol.visibility = visibility(data);
        if data.thread_local.is_some() {
            symbol.kind = SymbolKind::ThreadLocal;
        }
        id
    }

    pub(super) fn label_symbol(&mut self, label: Label) -> SymbolId {
        let slot = slot(&mut self.symbols.of_label, label.index());
        *slot.get_or_insert_with(|| self.code.add_symbol(Name::default(), Binding::Private))
    }

    /// The symbol for something of the runtime's that a function uses.
    pub(super) fn runtime_symbol(
        &mut self,
        name: &'static str,
        kind: RelocationKind,
        user: &CompiledFunction,
    ) -> Result<SymbolId> {
        let mut known = self.symbols.of_runtime.iter();
        if let Some(&(_, symbol)) = known.find(|(other, _)| *other == name) {
            return Ok(symbol);
        }
        let call = user.runtime_calls.iter().find(|(other, _)| *other == name);
        let call = call.map(|(_, prototype)| prototype);
        let symbol = match self.stand_in(name, call) {
            Some(global)
                if kind.accepts_stub() && self.module.globals[global].as_variable().is_some() =>
            {
                return Err(Error::new(format!(
                    "it needs the runtime's function `{name}`, but that name is a global variable's; \
                     rename the variable or make it internal"
                )));
            }
            Some(global) => self.symbol(global),
            None => {
                let symbol = self.named_symbol(name.as_bytes());
                if let Some(call) = call {
                    self.code
                        .set_interface(symbol, Interface::Runtime(call.clone()));
                }
                symbol
            }
        };
        self.symbols.of_runtime.push((name, symbol));
        Ok(symbol)
    }

    /// The global that shares its symbol with a name of the runtime's. An object has one symbol for
    /// each name that is not local. The JIT knows the `call`, and can keep two types apart.
    fn stand_in(&self, name: &str, call: Option<&Prototype>) -> Option<Global> {
        let (module, globals) = (self.module, &self.module.globals);
        let exact = || globals.find(&[b"\x01", name.as_bytes()].concat());
        let global = globals.find(name.as_bytes()).or_else(exact)?;
        let data = &globals[global];
        let serves = |call: &Prototype| {
            let own = Prototype::of_global(module, data);
            !data.is_declaration() && own.is_some_and(|own| call.is_served_by(&own))
        };
        (!data.linkage.is_local() && call.is_none_or(serves)).then_some(global)
    }

    /// Records what the JIT checks when it links.
    pub(super) fn note_interfaces(&mut self) {
        if self.model != SymbolModel::Jit {
            return;
        }
        for (global, data) in self.module.globals.iter() {
            let Some(id) = self.existing_symbol(global) else {
                continue;
            };
            let symbol = self.code.symbols[id.index()];
            let is_outranked = data.is_declaration() && symbol.place != Place::Undefined;
            if symbol.binding == Binding::Private || is_outranked {
                continue;
            }
            match Prototype::of_global(self.module, data) {
                Some(prototype) => self.code.set_interface(id, Interface::Function(prototype)),
                None if symbol.kind == SymbolKind::Function => {}
                None => self.code.set_interface(id, Interface::Variable),
            }
        }
    }

    /// The symbol that an attribute or a module flag names.
    pub(super) fn stated_symbol(&mut self, name: &[u8]) -> SymbolId {
        let name = name.strip_prefix(b"\x01").unwrap_or(name);
        let globals = &self.module.globals;
        let exact = || globals.find(&[b"\x01", name].concat());
        match globals.find(name).or_else(exact) {
            Some(global) => self.symbol(global),
            None => self.named_symbol(name),
        }
    }

    /// The symbol for a name that no global has.
    pub(super) fn named_symbol(&mut self, name: &[u8]) -> SymbolId {
        if let Some(&symbol) = self.symbols.of_name.get(name) {
            return symbol;
        }
        let stored = self.code.add_name(&[name]);
        let symbol = self.code.add_symbol(stored, Binding::Global);
        self.symbols.of_name.insert(name.into(), symbol);
        symbol
    }

    /// The symbol of a name that is no global's, if something has asked for it.
    #[cfg(feature = "assembler")]
    pub(super) fn symbol_by_name(&self, name: &[u8]) -> Option<SymbolId> {
        self.symbols.of_name.get(name).copied()
    }

    /// Gives a global's symbol its place, with the linkage of a definition.
    pub(super) fn define(
        &mut self,
        global: Global,
        kind: SymbolKind,
        place: Place,
        size: u64,
    ) -> Result<SymbolId> {
        let data = &self.module.globals[global];
        let id = self.code_symbol(global);
        let symbol = self.code.symbol_mut(id);
        if symbol.place != Place::Undefined {
            return Err(Error::new("its symbol is defined twice"));
        }
        symbol.binding = match data.linkage {
            Linkage::Private => Binding::Private,
            Linkage::Internal | Linkage::AvailableExternally => Binding::Local,
            Linkage::External | Linkage::Appending => Binding::Global,
            Linkage::Common if matches!(place, Place::Common { .. }) => Binding::Global,
            _ => Binding::Weak,
        };
        symbol.visibility = if symbol.binding.is_local() {
            SymbolVisibility::Default
        } else {
            visibility(data)
        };
        (symbol.kind, symbol.place, symbol.size) = (kind, place, size);
        Ok(id)
    }

    pub(super) fn place(&self, symbol: SymbolId) -> Place {
        self.code.symbols[symbol.index()].place
    }

    pub(super) fn check_functions_were_added(&self) -> Result<()> {
        let is_missing = |symbol| self.place(symbol) == Place::Undefined;
        for global in self.module.defined_functions() {
            let data = &self.module.globals[global];
            if self.existing_symbol(global).is_some_and(is_missing)
                && data.linkage != Linkage::AvailableExternally
            {
                return Err(Error::new("it is used, but was not compiled").in_function(data.name()));
            }
        }
        if self
            .symbols
            .of_label
            .iter()
            .flatten()
            .copied()
            .any(is_missing)
        {
            return Err(Error::new(
                "code takes the address of a block that was not compiled",
            ));
        }
        Ok(())
    }
}
