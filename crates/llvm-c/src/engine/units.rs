//! What defines names in a session, from a promise to loaded code.

use std::sync::Arc;

use lindworm_code::{Binding, Code, Place};
use lindworm_ir::{Linkage, Module, Visibility};
use lindworm_jit::LoadedModule;
use rustc_hash::FxHashMap;

use super::Session;
use super::lazy::Stubs;
use crate::prelude::*;

pub type UnitId = u64;

/// A name that a unit offers.
#[derive(Clone)]
pub struct Offer {
    pub name: Vec<u8>,
    pub is_weak: bool,
    pub is_hidden: bool,
    pub is_callable: bool,
}

/// Supplies a unit's contents, through [`Session::supply`], when one of its names is first wanted.
pub trait Promise: Send {
    fn keep(self: Box<Self>, session: &Arc<Session>, unit: UnitId, wanted: &[u8]) -> Result<()>;

    /// Another definition has taken the place of one of its weak ones.
    fn discard(&self, _session: &Session, _name: &[u8]) {}
}

#[derive(Default)]
pub enum Stage {
    Promised(Box<dyn Promise>),
    /// Its promise is being kept, or it is being loaded.
    #[default]
    Busy,
    /// With its IR, in case it has to be compiled again together with others.
    Compiled(Box<(Code, Option<Module>)>),
    Addresses(FxHashMap<Vec<u8>, usize>),
    Stubs(Stubs),
    Loaded(LoadedModule),
    Failed(Error),
}

pub struct Unit {
    pub library: usize,
    pub tracker: u64,
    pub offers: Vec<Offer>,
    pub stage: Stage,
}

pub fn offers_of_module(cx: &Context, module: usize) -> Vec<Offer> {
    let offer = |global: Global| {
        let (data, name) = (&cx.ir.globals[global], &cx.node(global).name);
        let is_own = !matches!(
            data.linkage,
            Linkage::AvailableExternally | Linkage::Appending
        );
        let is_offered =
            is_own && !data.linkage.is_local() && !name.is_empty() && !cx.is_declaration(global);
        is_offered.then(|| Offer {
            name: name.strip_prefix(b"\x01").unwrap_or(name).to_vec(),
            is_weak: data.linkage != Linkage::External,
            is_hidden: data.visibility == Visibility::Hidden,
            is_callable: data.value_type.is_function(),
        })
    };
    cx.globals_of(module).filter_map(offer).collect()
}

pub fn offers_of_code(code: &Code) -> Vec<Offer> {
    let symbols = code
        .symbols()
        .iter()
        .filter(|it| it.place != Place::Undefined && !it.binding.is_local());
    Vec::from_iter(symbols.map(|symbol| Offer {
        name: code.name(symbol.name).to_vec(),
        is_weak: symbol.binding == Binding::Weak,
        is_hidden: false,
        is_callable: symbol.kind == lindworm_code::SymbolKind::Function,
    }))
}
