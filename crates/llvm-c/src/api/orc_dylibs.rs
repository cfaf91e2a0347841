//! ORC's sessions, libraries, trackers and generators.

use std::sync::{Arc, Mutex, Weak};

use super::orc_units::{flags_of, offer};
use crate::context::lock;
use crate::engine::units::Stage;
use crate::engine::{Generator, Session, not_found, symbols};
use crate::ffi::Object;
use crate::ffi::records::*;
use crate::ffi::system::{Library, Symbol};
use crate::prelude::*;

pub struct ExecutionSession {
    pub session: Arc<Session>,
    own: Weak<Self>,
    dylibs: Mutex<Vec<Arc<JITDylib>>>,
}

/// A session is its own pool of names.
pub type SymbolStringPool = ExecutionSession;

pub struct JITDylib {
    name: Vec<u8>,
    pub index: usize,
    pub tracker: ResourceTracker,
}

#[derive(Clone)]
pub struct ResourceTracker {
    execution: Weak<ExecutionSession>,
    pub library: usize,
    pub id: u64,
}

pub struct DefinitionGenerator(Box<dyn FnOnce(&JITDylib) -> Generator>);

impl Object for ExecutionSession {}
impl Object for JITDylib {}
impl Object for ResourceTracker {}
impl Object for DefinitionGenerator {}

impl ExecutionSession {
    pub fn new(session: Arc<Session>) -> Arc<Self> {
        let dylibs = Mutex::default();
        Arc::new_cyclic(|own| Self {
            session,
            own: own.clone(),
            dylibs,
        })
    }

    pub fn add_dylib(&self, name: &[u8], sees_process: bool) -> Arc<JITDylib> {
        let index = self.session.add_library(sees_process);
        let tracker = ResourceTracker {
            execution: self.own.clone(),
            library: index,
            id: self.session.new_id(),
        };
        lock(&self.dylibs)
            .push_mut(Arc::new(JITDylib {
                name: name.to_vec(),
                index,
                tracker,
            }))
            .clone()
    }
}

impl ResourceTracker {
    pub fn execution(&self) -> Arc<ExecutionSession> {
        self.execution
            .upgrade()
            .or_stop("the JIT has been disposed of")
    }

    pub fn session(&self) -> Arc<Session> {
        self.execution().session.clone()
    }

    pub fn dylib(&self) -> Lent<JITDylib> {
        let execution = self.execution();
        let dylibs = lock(&execution.dylibs);
        Lent::of(
            dylibs
                .iter()
                .find(|it| it.index == self.library)
                .expect("none is removed"),
        )
    }
}

pub type ErrorReporterFunction = Option<extern "C" fn(Opaque, Box<Error>)>;

pub fn LLVMOrcExecutionSessionSetErrorReporter(
    execution: &ExecutionSession,
    reporter: ErrorReporterFunction,
    argument: Opaque,
) {
    let reporter = reporter.or_stop("the reporter is null");
    lock(&execution.session.settings).reporter =
        Some(Arc::new(move |it| reporter(argument, Box::new(it))));
}

pub fn LLVMOrcExecutionSessionGetSymbolStringPool(
    execution: &ExecutionSession,
) -> Lent<SymbolStringPool> {
    Lent::of(execution)
}

/// Names last as long as their session.
pub fn LLVMOrcSymbolStringPoolClearDeadEntries(_pool: &SymbolStringPool) {}

pub fn LLVMOrcRetainSymbolStringPoolEntry(_symbol: Symbol) {}

family! { LLVMOrcRetainSymbolStringPoolEntry: LLVMOrcReleaseSymbolStringPoolEntry(); }

pub fn LLVMOrcExecutionSessionIntern(execution: &ExecutionSession, name: Name) -> Symbol {
    execution.session.intern(name)
}

pub fn LLVMOrcSymbolStringPoolEntryStr(symbol: Symbol) -> Chars {
    Chars::at(symbol.name())
}

pub type ExecutionSessionLookupHandleResultFunction =
    Option<extern "C" fn(Option<Box<Error>>, *const CSymbolMapPair, usize, Opaque)>;

fn search(
    session: &Arc<Session>,
    order: &[CJITDylibSearchOrderElement],
    wanted: &CLookupSetElement,
) -> Result<Option<CSymbolMapPair>> {
    let name = wanted.name.name();
    for place in order {
        let sees_hidden = place.flags == LLVMOrcJITDylibLookupFlagsMatchAllSymbols;
        if let Some((unit, offer)) = session
            .find(place.library, name)?
            .filter(|it| sees_hidden || !it.1.is_hidden)
        {
            let address = session.address_in(unit, name)? as u64;
            return Ok(Some(CSymbolMapPair {
                name: wanted.name,
                address,
                flags: flags_of(&offer),
            }));
        }
    }
    match wanted.flags {
        LLVMOrcSymbolLookupFlagsRequiredSymbol => Err(not_found(&[name])),
        _ => Ok(None),
    }
}

pub fn LLVMOrcExecutionSessionLookup(
    execution: &ExecutionSession,
    _kind: LLVMOrcLookupKind,
    order: LongList<CJITDylibSearchOrderElement>,
    names: LongList<CLookupSetElement>,
    handler: ExecutionSessionLookupHandleResultFunction,
    argument: Opaque,
) {
    let handler = handler.or_stop("the handler is null");
    let found = names
        .iter()
        .filter_map(|it| search(&execution.session, order, it).transpose());
    match found.collect::<Result<Vec<_>>>() {
        Ok(pairs) => handler(None, pairs.as_ptr(), pairs.len(), argument),
        Err(error) => handler(Some(Box::new(error)), std::ptr::null(), 0, argument),
    }
}

pub fn LLVMOrcExecutionSessionCreateBareJITDylib(
    execution: &ExecutionSession,
    name: Name,
) -> Lent<JITDylib> {
    Lent::of(&execution.add_dylib(name, false))
}

/// As in LLVM, only the main library sees the process without a generator.
pub fn LLVMOrcExecutionSessionCreateJITDylib(
    execution: &ExecutionSession,
    dylib: Out<Lent<JITDylib>>,
    name: Name,
) -> Result<()> {
    dylib.set(LLVMOrcExecutionSessionCreateBareJITDylib(execution, name));
    Ok(())
}

pub fn LLVMOrcExecutionSessionGetJITDylibByName(
    execution: &ExecutionSession,
    name: Name,
) -> Lent<JITDylib> {
    lock(&execution.dylibs)
        .iter()
        .find(|it| it.name == name)
        .map_or(Lent::NULL, |it| Lent::of(it))
}

pub fn LLVMOrcJITDylibCreateResourceTracker(dylib: &JITDylib) -> Box<ResourceTracker> {
    let id = dylib.tracker.session().new_id();
    Box::new(ResourceTracker {
        id,
        ..dylib.tracker.clone()
    })
}

pub fn LLVMOrcJITDylibGetDefaultResourceTracker(dylib: &JITDylib) -> Box<ResourceTracker> {
    Box::new(dylib.tracker.clone())
}

/// What it still tracks passes to its library.
pub fn LLVMOrcReleaseResourceTracker(tracker: Option<Box<ResourceTracker>>) {
    if let Some(tracker) = tracker
        && let Some(execution) = tracker.execution.upgrade()
    {
        let default = lock(&execution.dylibs)
            .iter()
            .find(|it| it.index == tracker.library)
            .map(|it| it.tracker.id);
        execution
            .session
            .transfer(tracker.id, default.expect("no library is removed"));
    }
}

pub fn LLVMOrcResourceTrackerTransferTo(source: &ResourceTracker, target: &ResourceTracker) {
    source.session().transfer(source.id, target.id);
}

pub fn LLVMOrcResourceTrackerRemove(tracker: &ResourceTracker) -> Result<()> {
    tracker.session().remove_tracked(tracker.id);
    Ok(())
}

pub fn LLVMOrcJITDylibClear(dylib: &JITDylib) -> Result<()> {
    dylib.tracker.session().clear(Some(dylib.index));
    Ok(())
}

pub fn LLVMOrcJITDylibAddGenerator(dylib: &JITDylib, generator: Box<DefinitionGenerator>) {
    dylib
        .tracker
        .session()
        .add_generator(dylib.index, generator.0(dylib));
}

pub fn LLVMOrcDisposeDefinitionGenerator(_generator: Option<Box<DefinitionGenerator>>) {}

/// A client's argument, with the function that frees it.
pub(crate) struct Disposable(pub Opaque, pub Option<extern "C" fn(Opaque)>);

impl Drop for Disposable {
    fn drop(&mut self) {
        self.1.inspect(|dispose| dispose(self.0));
    }
}

pub type CAPIDefinitionGeneratorTryToGenerateFunction = Option<
    extern "C" fn(
        Opaque,
        Opaque,
        *mut Opaque,
        u32,
        Lent<JITDylib>,
        u32,
        *const CLookupSetElement,
        usize,
    ) -> Option<Box<Error>>,
>;
pub type DisposeCAPIDefinitionGeneratorFunction = Option<extern "C" fn(Opaque)>;

pub fn LLVMOrcCreateCustomCAPIDefinitionGenerator(
    generate: CAPIDefinitionGeneratorTryToGenerateFunction,
    argument: Opaque,
    dispose: DisposeCAPIDefinitionGeneratorFunction,
) -> Box<DefinitionGenerator> {
    let (generate, argument) = (
        generate.or_stop("the callback is null"),
        Disposable(argument, dispose),
    );
    let attach = move |dylib: &JITDylib| -> Generator {
        let tracker = dylib.tracker.clone();
        Arc::new(move |session, _, name| {
            let (argument, mut state) = (&argument, Opaque(1));
            let wanted = CLookupSetElement {
                name: session.intern(name),
                flags: LLVMOrcSymbolLookupFlagsRequiredSymbol,
            };
            let (kind, flags) = (
                LLVMOrcLookupKindStatic,
                LLVMOrcJITDylibLookupFlagsMatchAllSymbols,
            );
            match generate(
                Opaque(0),
                argument.0,
                &mut state,
                kind,
                tracker.dylib(),
                flags,
                &wanted,
                1,
            ) {
                Some(error) => Err(*error),
                None if state.0 == 0 => {
                    Err(Error::unsupported("a generator that suspends its lookup"))
                }
                None => Ok(()),
            }
        })
    };
    Box::new(DefinitionGenerator(Box::new(attach)))
}

pub type SymbolPredicate = Option<extern "C" fn(Opaque, Symbol) -> i32>;

pub fn LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(
    generator: Out<Box<DefinitionGenerator>>,
    path: Name,
    prefix: c_char,
    filter: SymbolPredicate,
    argument: Opaque,
) -> Result<()> {
    let (source, is_process) = (Library::open(path)?, path.is_empty());
    let attach = move |dylib: &JITDylib| -> Generator {
        let tracker = dylib.tracker.id;
        Arc::new(move |session, library, name| {
            let plain = if prefix == 0 {
                Some(name)
            } else {
                name.strip_prefix(&prefix.to_ne_bytes())
            };
            let plain =
                plain.filter(|_| filter.is_none_or(|it| it(argument, session.intern(name)) != 0));
            let find = |name| {
                if is_process {
                    symbols::find_in_process(name)
                } else {
                    source.find(name)
                }
            };
            if let Some(address) = plain.and_then(find) {
                let flags = SymbolFlags {
                    generic: LLVMJITSymbolGenericFlagsExported as u8,
                    of_target: 0,
                };
                let stage = Stage::Addresses([(name.to_vec(), address)].into_iter().collect());
                session.define(library, tracker, vec![offer(name, flags)], stage)?;
            }
            Ok(())
        })
    };
    generator.set(Box::new(DefinitionGenerator(Box::new(attach))));
    Ok(())
}

pub fn LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(
    generator: Out<Box<DefinitionGenerator>>,
    prefix: c_char,
    filter: SymbolPredicate,
    argument: Opaque,
) -> Result<()> {
    LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(generator, b"", prefix, filter, argument)
}
