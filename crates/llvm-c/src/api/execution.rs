//! MCJIT and the interpreter, which are both a session with one library.

use std::sync::{Arc, Mutex};

use super::errors::{describe, failed};
use super::machines::TargetMachine;
use crate::context::{TargetData, lock};
use crate::engine::memory::*;
use crate::engine::units::{Offer, Promise, Stage, UnitId, offers_of_module};
use crate::engine::{Session, not_found, symbols};
use crate::ffi::records::McJitOptions;
use crate::ffi::{Object, system};
use crate::prelude::*;

const LIBRARY: usize = 0;

/// The modules that an engine owns, each with its unit once one of its names has been wanted. Until
/// then the client may go on building it.
#[derive(Default)]
struct Modules {
    list: Mutex<Vec<(ModuleRef, Option<UnitId>)>>,
}

pub struct ExecutionEngine {
    pub session: Arc<Session>,
    modules: Arc<Modules>,
    machine: TargetMachine,
    data: TargetData,
    error: Mutex<Option<Error>>,
}

impl Object for ExecutionEngine {}

struct Source(ModuleRef);

impl Promise for Source {
    fn keep(self: Box<Self>, session: &Arc<Session>, unit: UnitId, _: &[u8]) -> Result<()> {
        let module = self.0.scope.lock().take_verified(self.0.index)?;
        session.supply(unit, module)
    }
}

impl Modules {
    /// The first module that defines a name, and the definition.
    fn find(
        &self,
        name: &[u8],
        suits: impl Fn(&lindworm_ir::GlobalData) -> bool,
    ) -> Option<(ModuleRef, Global)> {
        lock(&self.list).iter().find_map(|&(module, _)| {
            let cx = module.scope.lock();
            let global = cx.find_global(module.index, name)?;
            (!cx.is_declaration(global) && suits(&cx.ir.globals[global]))
                .then_some((module, global))
        })
    }

    /// Of two definitions of a name, the one that was wanted first stays.
    fn unit(&self, session: &Session, module: ModuleRef) -> UnitId {
        let mut list = lock(&self.list);
        let entry = list
            .iter_mut()
            .find(|it| it.0 == module)
            .or_stop("the engine does not own the module");
        *entry.1.get_or_insert_with(|| {
            let mut offers = offers_of_module(&module.scope.lock(), module.index);
            offers.iter_mut().for_each(|it| it.is_weak = true);
            let source = Box::new(Source(module));
            session.define_over(LIBRARY, 0, offers, Stage::Promised(source))
        })
    }
}

impl ExecutionEngine {
    fn new(module: ModuleRef, level: u32, keeps_frame_pointers: bool) -> Result<Box<Self>> {
        let machine = TargetMachine::host(level)?;
        let triple = module.scope.lock().module(module.index).triple.clone();
        if !triple.is_empty() {
            super::targets::target_for(&triple)?;
            if lindworm_driver::target_named(&triple)? != machine.target {
                return Err(Error::new(format!("the JIT cannot run code for {triple}")));
            }
        }
        let mut options = machine.driver_options();
        options.frame_pointer = keeps_frame_pointers.then(|| "all".into());
        let (session, modules) = (Session::new(options), Arc::<Modules>::default());
        let owned = modules.clone();
        let generator = move |session: &Arc<Session>, _, name: &[u8]| {
            let is_offered = |it: &lindworm_ir::GlobalData| {
                !it.linkage.is_local() && it.linkage != lindworm_ir::Linkage::AvailableExternally
            };
            if let Some((module, _)) = owned.find(name, is_offered) {
                owned.unit(session, module);
            }
            Ok(())
        };
        session.add_generator(session.add_library(true), Arc::new(generator));
        let (data, error) = (
            TargetData(machine.target.data_layout().clone()),
            Mutex::default(),
        );
        let engine = Box::new(Self {
            session,
            modules,
            machine,
            data,
            error,
        });
        LLVMAddModule(&engine, module);
        Ok(engine)
    }

    /// Zero if no module defines the name.
    fn address(&self, name: &[u8]) -> Result<usize> {
        let _turn = self.session.take_turn();
        let unit = match self.session.find(LIBRARY, name)? {
            Some((unit, _)) => Some(unit),
            None => self
                .modules
                .find(name, |_| true)
                .map(|it| self.modules.unit(&self.session, it.0)),
        };
        unit.map_or(Ok(0), |it| self.session.address_in(it, name))
    }

    pub fn address_of(&self, Scoped(scope, global): Scoped<Global>) -> Result<usize> {
        let cx = scope.lock();
        let (name, index) = (cx.node(global).name.clone(), cx.module_of(global));
        let is_local = cx.ir.globals[global].linkage.is_local();
        drop(cx);
        if is_local {
            return self.session.address_in(
                self.modules.unit(&self.session, ModuleRef { scope, index }),
                &name,
            );
        }
        let own = Some(self.address(&name)?).filter(|&it| it != 0);
        own.or_else(|| symbols::find_in_process(&name))
            .ok_or_else(|| not_found(&[&name]))
    }

    /// Many clients never ask for the error, so it is printed too.
    fn or_zero(&self, address: Result<usize>) -> usize {
        address.unwrap_or_else(|error| {
            eprintln!("error: {}", describe(&error));
            *lock(&self.error) = Some(error);
            0
        })
    }

    fn load_all(&self) {
        let modules = lock(&self.modules.list).clone();
        for (module, _) in modules {
            let loaded = self
                .session
                .load_unit(self.modules.unit(&self.session, module));
            loaded
                .map_err(|it| describe(&it))
                .or_stop("a module cannot be loaded");
        }
    }
}

/// Its modules may have gone with their contexts.
impl Drop for ExecutionEngine {
    fn drop(&mut self) {
        self.session.clear(None);
        for (module, _) in std::mem::take(&mut *lock(&self.modules.list)) {
            if let Some(mut cx) = module
                .scope
                .if_alive()
                .filter(|it| it.has_module(module.index))
            {
                cx.dispose_module(module.index);
            }
        }
    }
}

/// The module is the library's even if this fails.
fn create(
    made: Result<Box<ExecutionEngine>>,
    engine: Out<Box<ExecutionEngine>>,
    module: ModuleRef,
    message: Out<Message>,
) -> bool {
    let made = made.inspect_err(|_| super::modules::LLVMDisposeModule(Some(module)));
    failed(made.map(|it| engine.set(it)), message)
}

pub fn LLVMCreateJITCompilerForModule(
    engine: Out<Box<ExecutionEngine>>,
    module: ModuleRef,
    level: u32,
    message: Out<Message>,
) -> bool {
    create(
        ExecutionEngine::new(module, level, false),
        engine,
        module,
        message,
    )
}

pub fn LLVMCreateExecutionEngineForModule(
    engine: Out<Box<ExecutionEngine>>,
    module: ModuleRef,
    message: Out<Message>,
) -> bool {
    LLVMCreateJITCompilerForModule(engine, module, LLVMCodeGenLevelDefault, message)
}

/// It compiles too, which is quicker than interpreting.
pub fn LLVMCreateInterpreterForModule(
    engine: Out<Box<ExecutionEngine>>,
    module: ModuleRef,
    message: Out<Message>,
) -> bool {
    LLVMCreateJITCompilerForModule(engine, module, LLVMCodeGenLevelNone, message)
}

pub fn LLVMInitializeMCJITCompilerOptions(options: Out<McJitOptions>, size: usize) {
    if size < McJitOptions::SIZE {
        stop!("the options are those of an older LLVM");
    }
    options.set(McJitOptions::DEFAULT);
}

pub fn LLVMCreateMCJITCompilerForModule(
    engine: Out<Box<ExecutionEngine>>,
    module: ModuleRef,
    options: In<McJitOptions>,
    size: usize,
    message: Out<Message>,
) -> bool {
    let options = match size {
        0 => McJitOptions::DEFAULT,
        _ if size == McJitOptions::SIZE => options.take(1).remove(0),
        _ => {
            return failed(
                Err(Error::new("the options are those of another LLVM")),
                message,
            );
        }
    };
    let made = ExecutionEngine::new(module, options.level, options.keeps_frame_pointers);
    if let (Ok(engine), Some(manager)) = (&made, options.manager) {
        let manager = Arc::<MemoryManager>::from(manager);
        lock(&engine.session.settings).memory = Some(Arc::new(move || manager.clone()));
    }
    create(made, engine, module, message)
}

pub fn LLVMDisposeExecutionEngine(_engine: Option<Box<ExecutionEngine>>) {}

pub fn LLVMAddModule(engine: &ExecutionEngine, module: ModuleRef) {
    let mut cx = module.scope.lock();
    let layout = &mut cx.module_mut(module.index).layout;
    if layout.0.as_str().is_empty() {
        *layout = engine.data.clone();
    }
    drop(cx);
    lock(&engine.modules.list).push((module, None));
}

/// Code that it has been compiled to stays.
pub fn LLVMRemoveModule(
    engine: &ExecutionEngine,
    module: ModuleRef,
    removed: Out<ModuleRef>,
    _message: Out<Message>,
) -> bool {
    lock(&engine.modules.list).retain(|it| it.0 != module);
    removed.set(module);
    false
}

pub fn LLVMFindFunction(
    engine: &ExecutionEngine,
    name: Name,
    function: Out<Scoped<Global>>,
) -> bool {
    let found = engine.modules.find(name, |it| it.as_function().is_some());
    found
        .map(|(module, global)| function.set(Scoped(module.scope, global)))
        .is_none()
}

pub fn LLVMGetExecutionEngineTargetData(engine: &ExecutionEngine) -> Lent<TargetData> {
    Lent::of(&engine.data)
}

pub fn LLVMGetExecutionEngineTargetMachine(engine: &ExecutionEngine) -> Lent<TargetMachine> {
    Lent::of(&engine.machine)
}

pub fn LLVMAddGlobalMapping(engine: &ExecutionEngine, global: Scoped<Global>, address: Opaque) {
    let name = global.0.lock().node(global.1).name.to_vec();
    let stage = Stage::Addresses([(name.clone(), address.0)].into_iter().collect());
    let offer = Offer {
        name,
        is_weak: false,
        is_hidden: false,
        is_callable: false,
    };
    engine.session.define_over(LIBRARY, 0, vec![offer], stage);
}

pub fn LLVMGetPointerToGlobal(engine: &ExecutionEngine, global: Scoped<Global>) -> Opaque {
    Opaque(engine.or_zero(engine.address_of(global)))
}

pub fn LLVMGetGlobalValueAddress(engine: &ExecutionEngine, name: Name) -> u64 {
    engine.or_zero(engine.address(name)) as u64
}

family! { LLVMGetGlobalValueAddress: LLVMGetFunctionAddress(); }

pub fn LLVMExecutionEngineGetErrMsg(engine: &ExecutionEngine, message: Out<Message>) -> bool {
    failed(lock(&engine.error).take().map_or(Ok(()), Err), message)
}

pub fn LLVMRunStaticConstructors(engine: &ExecutionEngine) {
    engine.load_all();
    engine
        .session
        .loaded_modules()
        .iter()
        .for_each(system::run_constructors);
}

/// Only the modules whose constructors have run have destructors that wait.
pub fn LLVMRunStaticDestructors(engine: &ExecutionEngine) {
    LLVMRunStaticConstructors(engine);
    engine
        .session
        .loaded_modules()
        .iter()
        .rev()
        .for_each(lindworm_jit::run_destructors);
}

/// As in LLVM, code goes only with its engine.
pub fn LLVMFreeMachineCodeForFunction(_engine: &ExecutionEngine, _function: Global) {}

pub fn LLVMCreateSimpleMCJITMemoryManager(
    argument: Opaque,
    code: MemoryManagerAllocateCodeSectionCallback,
    data: MemoryManagerAllocateDataSectionCallback,
    finalize: MemoryManagerFinalizeMemoryCallback,
    destroy: MemoryManagerDestroyCallback,
) -> Option<Box<MCJITMemoryManager>> {
    code.and(data).and(finalize).and(destroy)?;
    Some(Box::new(MemoryManager::new(
        argument,
        Callbacks {
            code,
            data,
            finalize,
            destroy,
        },
    )))
}

pub fn LLVMDisposeMCJITMemoryManager(_manager: Option<Box<MCJITMemoryManager>>) {}

#[derive(PartialEq, Eq)]
pub enum JITEventListener {
    Debugger,
    Perf,
}

impl Object for JITEventListener {}

pub fn LLVMCreateGDBRegistrationListener() -> Lent<JITEventListener> {
    Lent::of(&JITEventListener::Debugger)
}

pub fn LLVMCreatePerfJITEventListener() -> Lent<JITEventListener> {
    Lent::of(&JITEventListener::Perf)
}

/// Null, as from an LLVM that was built without it.
pub fn LLVMCreateIntelJITEventListener() -> Lent<JITEventListener> {
    Lent::NULL
}

family! { LLVMCreateIntelJITEventListener: LLVMCreateOProfileJITEventListener(); }
