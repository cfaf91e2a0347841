//! What defines names in a session, from a promise to loaded code.

use std::sync::Arc;

use lindworm_code::{Binding, Code, Place};
use lindworm_ir::{GlobalData, Linkage, Module, Visibility};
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

/// What a definition offers.
fn offer(data: &GlobalData, name: &[u8]) -> Option<Offer> {
    let is_own = !matches!(
        data.linkage,
        Linkage::AvailableExternally | Linkage::Appending
    );
    (is_own && !data.linkage.is_local() && !name.is_empty()).then(|| Offer {
        name: name.strip_prefix(b"\x01").unwrap_or(name).to_vec(),
        is_weak: data.linkage != Linkage::External,
        is_hidden: data.visibility == Visibility::Hidden,
        is_callable: data.value_type.is_function(),
    })
}

pub fn offers_of_module(cx: &Context, module: usize) -> Vec<Offer> {
    if let Some(optimized) = cx.ahead(module) {
        let defined = optimized.globals.iter().filter(|it| !it.1.is_declaration());
        return Vec::from_iter(defined.filter_map(|(_, data)| offer(data, data.name())));
    }
    let defined = cx.globals_of(module).filter(|&it| !cx.is_declaration(it));
    Vec::from_iter(defined.filter_map(|it| offer(&cx.ir.globals[it], &cx.node(it).name)))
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
