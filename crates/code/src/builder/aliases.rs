//! Defines aliases and ifuncs, which are further names for places that other globals made.

use super::CodeBuilder;
use crate::{Place, SymbolId, SymbolKind};
use lindworm_ir::{Constant, Error, Global, GlobalKind, Result};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Alias {
    global: Global,
    symbol: SymbolId,
    target: SymbolId,
    offset: i64,
}

impl CodeBuilder<'_> {
    pub(super) fn read_alias(&mut self, global: Global, target: Constant) -> Result<Alias> {
        let symbol = self.symbol(global);
        let (target, offset) = self.evaluate(target)?.as_symbol().ok_or_else(|| {
            Error::unsupported("an alias for anything but a global plus a constant")
        })?;
        Ok(Alias {
            global,
            symbol,
            target,
            offset,
        })
    }

    /// An alias may name another, so each chain is followed and then defined from its far end.
    pub(super) fn define_aliases(&mut self, aliases: &[Alias]) -> Result<()> {
        let by_symbol = aliases.iter().map(|alias| (alias.symbol, alias));
        let mut waiting: FxHashMap<_, _> = by_symbol.collect();
        let mut chain = Vec::new();
        for alias in aliases {
            let mut next = alias.symbol;
            while let Some(alias) = waiting.remove(&next) {
                chain.push(alias);
                next = alias.target;
            }
            while let Some(alias) = chain.pop() {
                let name = self.module.globals[alias.global].name();
                self.define_alias(alias)
                    .map_err(|error| error.in_function(name))?;
            }
        }
        Ok(())
    }

    fn define_alias(&mut self, alias: &Alias) -> Result<()> {
        let data = &self.module.globals[alias.global];
        let target = self.code.symbols[alias.target.index()];
        let Place::Section { section, offset } = target.place else {
            return Err(Error::new(
                "it stands for something that the module does not define",
            ));
        };
        if data.thread_local.is_some() != (target.kind == SymbolKind::ThreadLocal) {
            return Err(Error::new("only one of it and its target is thread-local"));
        }
        let kind = match (&data.kind, target.kind) {
            (GlobalKind::IFunc(_), _) => SymbolKind::IndirectFunction,
            (_, SymbolKind::Data) if data.value_type.is_function() => SymbolKind::Function,
            (_, kind) => kind,
        };
        let size = match self.module.types.layout(data.value_type) {
            Ok(layout) => layout.size,
            Err(_) => target.size.saturating_sub(alias.offset as u64),
        };
        let offset = offset.wrapping_add_signed(alias.offset);
        self.define(alias.global, kind, Place::Section { section, offset }, size)
            .map(drop)
    }
}
