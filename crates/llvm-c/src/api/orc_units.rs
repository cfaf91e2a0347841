//! ORC's materialization units, and the responsibility for keeping their promises.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::orc_dylibs::{Disposable, ExecutionSession, JITDylib, ResourceTracker};
use crate::context::lock;
use crate::engine::Session;
use crate::engine::lazy::Stubs;
use crate::engine::units::{Offer, Promise, Stage, UnitId};
use crate::ffi::Object;
use crate::ffi::records::*;
use crate::ffi::system::Symbol;
use crate::prelude::*;

const EXPORTED: u8 = LLVMJITSymbolGenericFlagsExported as u8;
const WEAK: u8 = LLVMJITSymbolGenericFlagsWeak as u8;
const CALLABLE: u8 = LLVMJITSymbolGenericFlagsCallable as u8;

pub(crate) fn offer(name: &[u8], flags: SymbolFlags) -> Offer {
    Offer {
        name: name.to_vec(),
        is_weak: flags.generic & WEAK != 0,
        is_hidden: flags.generic & EXPORTED == 0,
        is_callable: flags.generic & CALLABLE != 0,
    }
}

pub(crate) fn flags_of(offer: &Offer) -> SymbolFlags {
    let bits = [
        (!offer.is_hidden, EXPORTED),
        (offer.is_weak, WEAK),
        (offer.is_callable, CALLABLE),
    ];
    let generic = bits.iter().filter(|it| it.0).map(|it| it.1).sum();
    SymbolFlags {
        generic,
        of_target: 0,
    }
}

type Maker = Box<dyn FnOnce(&ResourceTracker) -> Result<Stage>>;

pub struct MaterializationUnit {
    offers: Vec<Offer>,
    make: Maker,
}

pub struct MaterializationResponsibility {
    pub tracker: ResourceTracker,
    pub unit: UnitId,
    wanted: Vec<u8>,
    initializer: Symbol,
    resolved: Mutex<FxHashMap<Vec<u8>, usize>>,
}

pub struct LazyCallThroughManager {
    on_failure: usize,
}

/// Stubs belong to their units, so it holds nothing.
pub struct IndirectStubsManager {
    _address: u8,
}

impl Object for MaterializationUnit {}
impl Object for MaterializationResponsibility {}
impl Object for LazyCallThroughManager {}
impl Object for IndirectStubsManager {}

impl MaterializationResponsibility {
    pub fn new(tracker: ResourceTracker, unit: UnitId, wanted: &[u8]) -> Box<Self> {
        Box::new(Self {
            tracker,
            unit,
            wanted: wanted.to_vec(),
            initializer: Symbol::NULL,
            resolved: Mutex::default(),
        })
    }

    pub fn fail(&self, error: Error) {
        self.tracker
            .session()
            .replace_stage(self.unit, Stage::Failed(error));
    }

    fn offers(&self) -> Vec<Offer> {
        self.tracker.session().describe(self.unit).2
    }

    /// Gives some of its names to a new unit.
    fn hand_on(&self, mut offers: Vec<Offer>, stage: Stage) -> Result<UnitId> {
        let (session, own) = (self.tracker.session(), self.offers());
        if let Some(it) = offers
            .iter()
            .find(|it| !own.iter().any(|own| own.name == it.name))
        {
            return Err(Error::new(format!(
                "`{}` is not this unit's to hand on",
                it.name.escape_ascii()
            )));
        }
        offers.iter_mut().for_each(|it| it.is_weak = false);
        Ok(session.define_over(
            self.tracker.library,
            session.describe(self.unit).1,
            offers,
            stage,
        ))
    }
}

/// The unit stays the client's if this fails.
pub fn LLVMOrcJITDylibDefine(dylib: &JITDylib, unit: Box<MaterializationUnit>) -> Result<()> {
    let session = dylib.tracker.session();
    let _turn = session.take_turn();
    if let Err(error) = session.check_offers(dylib.index, &unit.offers) {
        Box::leak(unit);
        return Err(error);
    }
    let stage = (unit.make)(&dylib.tracker).unwrap_or_else(Stage::Failed);
    session.define_over(dylib.index, dylib.tracker.id, unit.offers, stage);
    Ok(())
}

pub fn LLVMOrcDisposeMaterializationUnit(_unit: Option<Box<MaterializationUnit>>) {}

fn addresses(pairs: &[CSymbolMapPair]) -> FxHashMap<Vec<u8>, usize> {
    pairs
        .iter()
        .map(|it| (it.name.name().to_vec(), it.address as usize))
        .collect()
}

pub fn LLVMOrcAbsoluteSymbols(pairs: LongList<CSymbolMapPair>) -> Box<MaterializationUnit> {
    let (offers, addresses) = (
        pairs
            .iter()
            .map(|it| offer(it.name.name(), it.flags))
            .collect(),
        addresses(pairs),
    );
    Box::new(MaterializationUnit {
        offers,
        make: Box::new(|_| Ok(Stage::Addresses(addresses))),
    })
}

pub fn LLVMOrcLazyReexports(
    manager: &LazyCallThroughManager,
    _stubs: &IndirectStubsManager,
    source: &JITDylib,
    aliases: LongList<CSymbolAliasMapPair>,
) -> Box<MaterializationUnit> {
    let offers = aliases
        .iter()
        .map(|it| offer(it.name.name(), it.flags))
        .collect();
    let pairs = Vec::from_iter(
        aliases
            .iter()
            .map(|it| (it.name.name().to_vec(), it.target.name().to_vec())),
    );
    let (library, on_failure) = (source.index, manager.on_failure);
    let make = move |tracker: &ResourceTracker| {
        Stubs::new(&tracker.session(), library, &pairs, on_failure).map(Stage::Stubs)
    };
    Box::new(MaterializationUnit {
        offers,
        make: Box::new(make),
    })
}

pub fn LLVMOrcCreateLocalIndirectStubsManager(_triple: Name) -> Box<IndirectStubsManager> {
    Box::new(IndirectStubsManager { _address: 0 })
}

pub fn LLVMOrcDisposeIndirectStubsManager(_manager: Option<Box<IndirectStubsManager>>) {}

pub type JITTargetAddress = u64;

pub fn LLVMOrcCreateLocalLazyCallThroughManager(
    _triple: Name,
    _execution: &ExecutionSession,
    on_failure: JITTargetAddress,
    manager: Out<Box<LazyCallThroughManager>>,
) -> Result<()> {
    manager.set(Box::new(LazyCallThroughManager {
        on_failure: on_failure as usize,
    }));
    Ok(())
}

pub fn LLVMOrcDisposeLazyCallThroughManager(_manager: Option<Box<LazyCallThroughManager>>) {}

pub type MaterializationUnitMaterializeFunction =
    Option<extern "C" fn(Opaque, Box<MaterializationResponsibility>)>;
pub type MaterializationUnitDiscardFunction = Option<extern "C" fn(Opaque, Lent<JITDylib>, Symbol)>;
pub type MaterializationUnitDestroyFunction = Option<extern "C" fn(Opaque)>;

struct Custom {
    tracker: ResourceTracker,
    argument: Disposable,
    initializer: Symbol,
    materialize: extern "C" fn(Opaque, Box<MaterializationResponsibility>),
    discard: MaterializationUnitDiscardFunction,
}

impl Promise for Custom {
    /// The argument is the callback's from then on.
    fn keep(mut self: Box<Self>, _: &Arc<Session>, unit: UnitId, wanted: &[u8]) -> Result<()> {
        let mut responsibility = MaterializationResponsibility::new(self.tracker, unit, wanted);
        (responsibility.initializer, self.argument.1) = (self.initializer, None);
        (self.materialize)(self.argument.0, responsibility);
        Ok(())
    }

    fn discard(&self, session: &Session, name: &[u8]) {
        self.discard
            .inspect(|it| it(self.argument.0, self.tracker.dylib(), session.intern(name)));
    }
}

pub fn LLVMOrcCreateCustomMaterializationUnit(
    _name: Name,
    argument: Opaque,
    symbols: LongList<CSymbolFlagsMapPair>,
    initializer: Symbol,
    materialize: MaterializationUnitMaterializeFunction,
    discard: MaterializationUnitDiscardFunction,
    destroy: MaterializationUnitDestroyFunction,
) -> Box<MaterializationUnit> {
    let offers = symbols
        .iter()
        .map(|it| offer(it.name.name(), it.flags))
        .collect();
    let (argument, materialize) = (
        Disposable(argument, destroy),
        materialize.or_stop("the callback is null"),
    );
    let make = move |tracker: &ResourceTracker| {
        let tracker = tracker.clone();
        Ok(Stage::Promised(Box::new(Custom {
            tracker,
            argument,
            initializer,
            materialize,
            discard,
        })))
    };
    Box::new(MaterializationUnit {
        offers,
        make: Box::new(make),
    })
}

pub fn LLVMOrcDisposeMaterializationResponsibility(
    _duty: Option<Box<MaterializationResponsibility>>,
) {
}

pub fn LLVMOrcMaterializationResponsibilityGetTargetDylib(
    duty: &MaterializationResponsibility,
) -> Lent<JITDylib> {
    duty.tracker.dylib()
}

pub fn LLVMOrcMaterializationResponsibilityGetExecutionSession(
    duty: &MaterializationResponsibility,
) -> Lent<ExecutionSession> {
    Lent::of(&duty.tracker.execution())
}

pub fn LLVMOrcMaterializationResponsibilityGetSymbols(
    duty: &MaterializationResponsibility,
    count: Out<usize>,
) -> Array<CSymbolFlagsMapPair> {
    let pair = |it: &Offer| CSymbolFlagsMapPair {
        name: duty.tracker.session().intern(&it.name),
        flags: flags_of(it),
    };
    let pairs = Vec::from_iter(duty.offers().iter().map(pair));
    count.set(pairs.len());
    Array::new(&pairs)
}

pub fn LLVMOrcDisposeCSymbolFlagsMap(_pairs: Array<CSymbolFlagsMapPair>) {}

pub fn LLVMOrcMaterializationResponsibilityGetInitializerSymbol(
    duty: &MaterializationResponsibility,
) -> Symbol {
    duty.initializer
}

pub fn LLVMOrcMaterializationResponsibilityGetRequestedSymbols(
    duty: &MaterializationResponsibility,
    count: Out<usize>,
) -> Array<Symbol> {
    count.set(1);
    Array::new(&[duty.tracker.session().intern(&duty.wanted)])
}

pub fn LLVMOrcDisposeSymbols(_symbols: Array<Symbol>) {}

pub fn LLVMOrcMaterializationResponsibilityNotifyResolved(
    duty: &MaterializationResponsibility,
    pairs: LongList<CSymbolMapPair>,
) -> Result<()> {
    lock(&duty.resolved).extend(addresses(pairs));
    Ok(())
}

/// Lookups are never concurrent, so what the symbols depend on is ready.
pub fn LLVMOrcMaterializationResponsibilityNotifyEmitted(
    duty: &MaterializationResponsibility,
    _dependences: LongList<CSymbolDependenceGroup>,
) -> Result<()> {
    let resolved = std::mem::take(&mut *lock(&duty.resolved));
    duty.tracker
        .session()
        .replace_stage(duty.unit, Stage::Addresses(resolved));
    Ok(())
}

pub fn LLVMOrcMaterializationResponsibilityDefineMaterializing(
    duty: &MaterializationResponsibility,
    pairs: LongList<CSymbolFlagsMapPair>,
) -> Result<()> {
    duty.tracker.session().extend(
        duty.unit,
        pairs
            .iter()
            .map(|it| offer(it.name.name(), it.flags))
            .collect(),
    )
}

pub fn LLVMOrcMaterializationResponsibilityFailMaterialization(
    duty: &MaterializationResponsibility,
) {
    let names = Vec::from_iter(
        duty.offers()
            .iter()
            .map(|it| it.name.escape_ascii().to_string()),
    );
    duty.fail(Error::new(format!(
        "Failed to materialize symbols: {}",
        names.join(", ")
    )));
}

pub fn LLVMOrcMaterializationResponsibilityReplace(
    duty: &MaterializationResponsibility,
    unit: Box<MaterializationUnit>,
) -> Result<()> {
    duty.hand_on(unit.offers, (unit.make)(&duty.tracker)?)
        .map(drop)
}

pub fn LLVMOrcMaterializationResponsibilityDelegate(
    duty: &MaterializationResponsibility,
    symbols: LongList<Symbol>,
    delegate: Out<Box<MaterializationResponsibility>>,
) -> Result<()> {
    let mut offers = duty.offers();
    offers.retain(|offer| symbols.iter().any(|it| it.name() == offer.name));
    let unit = duty.hand_on(offers, Stage::Busy)?;
    delegate.set(MaterializationResponsibility::new(
        duty.tracker.clone(),
        unit,
        &duty.wanted,
    ));
    Ok(())
}
