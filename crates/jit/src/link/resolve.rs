//! Decides what each of a module's symbols stands for, before the module has an address.

use super::check;
use crate::error::{Fault, shown};
use crate::module::Image;
use crate::runtime::{self, Adapted, Handle};
use crate::thread_local::{self, Storage, Variable};
use crate::{Shared, fallback, layout, lock};
use lindworm_code::{Binding, Code, Interface, Place, SymbolKind, THREAD_LOCAL_HELPER};
use lindworm_ir::Sort;
use lindworm_target::host::owner_of;
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// The module's own definition.
    Own,
    /// Something outside the module, at any distance.
    Foreign(usize),
    /// A function that is reached through an adapter.
    Adapted(Adapted),
    /// The start of the first section of a name.
    SectionStart(usize),
    /// The end of the last one.
    SectionEnd(usize),
    /// The start of the code, from which Windows counts offsets into the module.
    ImageBase,
}

/// What the module must keep alive for the sake of its symbols.
#[derive(Default)]
pub struct Holdings {
    pub dependencies: Vec<Arc<Image>>,
    pub thread_locals: Vec<Arc<Variable>>,
    pub handle: Option<Box<Handle>>,
}

impl Holdings {
    pub fn handle_address(&mut self) -> usize {
        self.handle.get_or_insert_default().address()
    }

    /// Returns the address that generated code knows the variable by.
    pub fn add_thread_local(&mut self, storage: Arc<Storage>, offset: usize) -> usize {
        let variable = self
            .thread_locals
            .push_mut(Arc::new(Variable { storage, offset }));
        Arc::as_ptr(variable).expose_provenance()
    }
}

/// The first and the last section of each set.
type Sets<'a> = FxHashMap<&'a [u8], (usize, usize)>;

fn sets(code: &Code) -> Sets<'_> {
    let mut sets = Sets::default();
    for (index, section) in code.sections().iter().enumerate() {
        if let Some(name) = layout::set_name(code, section) {
            sets.entry(name).or_insert((index, index)).1 = index;
        }
    }
    sets
}

pub fn resolve(
    linker: &Shared,
    code: &Code,
    holdings: &mut Holdings,
) -> Result<Vec<Meaning>, Fault> {
    let mut meanings = Vec::with_capacity(code.symbols().len());
    let mut undefined = Vec::new();
    let sets = LazyCell::new(|| sets(code));
    let called = LazyCell::new(|| check::called_symbols(code));
    let set = |name: &[u8]| sets.get(name).copied();
    for (index, symbol) in code.symbols().iter().enumerate() {
        match meaning(linker, code, index, set, |index| called[index], holdings)? {
            Some(meaning) => meanings.push(meaning),
            None => undefined.push(shown(code.name(symbol.name))),
        }
    }
    holdings
        .dependencies
        .order_by_key(|image| (image.serial, Arc::as_ptr(image)));
    holdings
        .dependencies
        .dedup_by_key(|image| Arc::as_ptr(image));
    if undefined.is_empty() {
        Ok(meanings)
    } else {
        Err(Fault::Undefined(undefined))
    }
}

fn meaning(
    linker: &Shared,
    code: &Code,
    index: usize,
    set: impl Fn(&[u8]) -> Option<(usize, usize)>,
    is_called: impl Fn(usize) -> bool,
    holdings: &mut Holdings,
) -> Result<Option<Meaning>, Fault> {
    let symbol = &code.symbols()[index];
    let name = code.name(symbol.name);
    let is_thread_local = symbol.kind == SymbolKind::ThreadLocal;
    let lies_in_each_thread = match symbol.place {
        Place::Undefined => is_thread_local,
        Place::Section { section, .. } => code.sections()[section.index()].kind.is_thread_local(),
        Place::Common { .. } => false,
    };
    if is_thread_local && !lies_in_each_thread {
        return Err(Fault::ThreadLocalMismatch(shown(name)));
    }
    if matches!(symbol.place, Place::Section { .. }) && symbol.binding != Binding::Weak {
        return Ok(Some(Meaning::Own));
    }
    let suits = |target: &_| check::is_candidate(code.interface(index), target);
    let preferred = linker.preferred.find(name, suits);
    if let Some((target, owner)) = preferred.or_else(|| linker.exports.find(name, suits)) {
        check::binding(code, index, &target, is_called)?;
        holdings.dependencies.extend(owner);
        return Ok(Some(Meaning::Foreign(target.address)));
    }
    if symbol.place != Place::Undefined {
        return Ok(Some(Meaning::Own));
    }
    let is_optional = symbol.binding == Binding::Weak;
    // The back end's own calls, assembly and the unwinder's names mean the system's functions.
    let is_users = matches!(
        code.interface(index),
        Some(Interface::Function(_) | Interface::Variable)
    ) && !name.starts_with(b"_Unwind_");
    let is_hidden = is_users && linker.hides_process.load(Ordering::Relaxed);
    let outside = || match is_hidden {
        true => linker.process.find_in_libraries(name),
        false => linker.process.find(name).or_else(|| fallback::find(name)),
    };
    if is_thread_local {
        let storage = match outside() {
            Some(address) => Storage::in_library(address)
                .ok_or_else(|| Fault::ThreadLocalMismatch(shown(name)))?,
            None if is_optional => Storage::Missing,
            None => return Ok(None),
        };
        let address = holdings.add_thread_local(Arc::new(storage), 0);
        return Ok(Some(Meaning::Foreign(address)));
    }
    if let Some(meaning) = provided_by_linker(name, set, holdings) {
        return Ok(Some(meaning));
    }
    let answer = is_users.then(|| ask_resolver(linker, name, holdings));
    let address = answer.flatten().or_else(outside);
    Ok(address.or(is_optional.then_some(0)).map(Meaning::Foreign))
}

fn ask_resolver(linker: &Shared, name: &[u8], holdings: &mut Holdings) -> Option<usize> {
    // No lock is held while it runs, so it may load modules.
    let resolver = lock(&linker.resolver).clone()?;
    let address = resolver(str::from_utf8(name).ok()?)?.expose_provenance();
    holdings
        .dependencies
        .extend(owner_of(address).map(Image::of));
    Some(address)
}

fn provided_by_linker(
    name: &[u8],
    set: impl Fn(&[u8]) -> Option<(usize, usize)>,
    holdings: &mut Holdings,
) -> Option<Meaning> {
    if name == THREAD_LOCAL_HELPER.as_bytes() {
        let helper = thread_local::address_in_this_thread as *const ();
        Some(Meaning::Foreign(helper.expose_provenance()))
    } else if name == b"__ImageBase" {
        Some(Meaning::ImageBase)
    } else if name == b"__dso_handle" {
        Some(Meaning::Foreign(holdings.handle_address()))
    } else if let Some(wanted) = name.strip_prefix(b"__start_") {
        set(wanted).map(|(first, _)| Meaning::SectionStart(first))
    } else if let Some(wanted) = name.strip_prefix(b"__stop_") {
        set(wanted).map(|(_, last)| Meaning::SectionEnd(last))
    } else {
        runtime::adapted(name).map(Meaning::Adapted)
    }
}
