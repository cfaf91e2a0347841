//! ORC's modules, and the layers that they and objects pass through.

use std::sync::{Arc, Mutex, Weak};

use super::buffers::{MemoryBuffer, write_file};
use super::execution::JITEventListener;
use super::orc_dylibs::{Disposable, ExecutionSession, JITDylib, ResourceTracker};
use super::orc_units::MaterializationResponsibility;
use crate::context::lock;
use crate::engine::Session;
use crate::engine::memory::*;
use crate::engine::units::{Promise, Stage, UnitId, offers_of_code, offers_of_module};
use crate::ffi::Object;
use crate::prelude::*;

struct OwnedContext(Scope);

impl Drop for OwnedContext {
    fn drop(&mut self) {
        self.0.dispose();
    }
}

pub struct ThreadSafeContext(Arc<OwnedContext>);

pub struct ThreadSafeModule {
    module: ModuleRef,
    _context: Arc<OwnedContext>,
}

impl Drop for ThreadSafeModule {
    fn drop(&mut self) {
        super::modules::LLVMDisposeModule(Some(self.module));
    }
}

pub type IRTransformLayerTransformFunction = Option<
    extern "C" fn(
        Opaque,
        *mut Option<Box<ThreadSafeModule>>,
        Lent<MaterializationResponsibility>,
    ) -> Option<Box<Error>>,
>;
pub type ObjectTransformLayerTransformFunction =
    Option<extern "C" fn(Opaque, *mut Option<Box<MemoryBuffer>>) -> Option<Box<Error>>>;
pub type GenericIRModuleOperationFunction =
    Option<extern "C" fn(Opaque, usize) -> Option<Box<Error>>>;

#[derive(Default)]
pub struct IRTransformLayer(Mutex<(IRTransformLayerTransformFunction, Opaque)>);

pub struct ObjectTransformLayer(pub Weak<Session>);

/// A session has one way to load objects, which making a layer sets.
pub struct ObjectLayer(Weak<Session>);

pub struct DumpObjects {
    folder: Vec<u8>,
    name: Vec<u8>,
}

impl Object for ThreadSafeContext {}
impl Object for ThreadSafeModule {}
impl Object for IRTransformLayer {}
impl Object for ObjectTransformLayer {}
impl Object for ObjectLayer {}
impl Object for DumpObjects {}

pub fn LLVMOrcCreateNewThreadSafeContextFromLLVMContext(
    context: ContextRef,
) -> Box<ThreadSafeContext> {
    Box::new(ThreadSafeContext(Arc::new(OwnedContext(context.0))))
}

pub fn LLVMOrcCreateNewThreadSafeContext() -> Box<ThreadSafeContext> {
    LLVMOrcCreateNewThreadSafeContextFromLLVMContext(ContextRef(Scope::create()))
}

pub fn LLVMOrcDisposeThreadSafeContext(_context: Option<Box<ThreadSafeContext>>) {}

pub fn LLVMOrcCreateNewThreadSafeModule(
    module: ModuleRef,
    context: &ThreadSafeContext,
) -> Box<ThreadSafeModule> {
    Box::new(ThreadSafeModule {
        module,
        _context: context.0.clone(),
    })
}

pub fn LLVMOrcDisposeThreadSafeModule(_module: Option<Box<ThreadSafeModule>>) {}

fn outcome(error: Option<Box<Error>>) -> Result<()> {
    error.map_or(Ok(()), |it| Err(*it))
}

pub fn LLVMOrcThreadSafeModuleWithModuleDo(
    module: &ThreadSafeModule,
    action: GenericIRModuleOperationFunction,
    argument: Opaque,
) -> Result<()> {
    outcome(action.or_stop("the callback is null")(
        argument,
        module.module.raw(),
    ))
}

impl IRTransformLayer {
    fn emit(
        &self,
        duty: &MaterializationResponsibility,
        module: Box<ThreadSafeModule>,
    ) -> Result<()> {
        let ((transform, argument), mut module) = (*lock(&self.0), Some(module));
        if let Some(transform) = transform {
            outcome(transform(argument, &mut module, Lent::of(duty)))?;
        }
        let owner = module.ok_or_else(|| Error::new("the transform left no module"))?;
        let valid = owner
            .module
            .scope
            .as_it_is()
            .take_for_good(owner.module.index)?;
        drop(owner);
        duty.tracker.session().supply(duty.unit, valid)
    }
}

struct Source {
    layer: Arc<IRTransformLayer>,
    tracker: ResourceTracker,
    module: Box<ThreadSafeModule>,
}

impl Promise for Source {
    fn keep(self: Box<Self>, _: &Arc<Session>, unit: UnitId, wanted: &[u8]) -> Result<()> {
        self.layer.emit(
            &MaterializationResponsibility::new(self.tracker, unit, wanted),
            self.module,
        )
    }
}

pub(crate) fn add_module(
    layer: &Arc<IRTransformLayer>,
    tracker: &ResourceTracker,
    module: Box<ThreadSafeModule>,
) -> Result<()> {
    let (session, ModuleRef { scope, index }) = (tracker.session(), module.module);
    let mut cx = scope.as_it_is();
    let layout = &mut cx.module_mut(index).layout.0;
    if layout.as_str().is_empty() {
        *layout = session
            .options
            .target
            .expect("a session has a target")
            .data_layout()
            .clone();
    }
    let offers = offers_of_module(&cx, index);
    drop(cx);
    let source = Source {
        layer: layer.clone(),
        tracker: tracker.clone(),
        module,
    };
    session
        .define(
            tracker.library,
            tracker.id,
            offers,
            Stage::Promised(Box::new(source)),
        )
        .map(drop)
}

pub(crate) fn add_object(tracker: &ResourceTracker, object: &MemoryBuffer) -> Result<()> {
    let code = lindworm_elf::cache::read_any(object.bytes())?;
    let offers = offers_of_code(&code);
    tracker
        .session()
        .define(
            tracker.library,
            tracker.id,
            offers,
            Stage::Compiled(Box::new((code, None))),
        )
        .map(drop)
}

pub fn LLVMOrcIRTransformLayerEmit(
    layer: &IRTransformLayer,
    duty: Box<MaterializationResponsibility>,
    module: Box<ThreadSafeModule>,
) {
    layer
        .emit(&duty, module)
        .unwrap_or_else(|error| duty.fail(error));
}

pub fn LLVMOrcIRTransformLayerSetTransform(
    layer: &IRTransformLayer,
    transform: IRTransformLayerTransformFunction,
    argument: Opaque,
) {
    *lock(&layer.0) = (transform, argument);
}

fn alive(session: &Weak<Session>) -> Arc<Session> {
    session.upgrade().or_stop("the JIT has been disposed of")
}

pub fn LLVMOrcObjectTransformLayerSetTransform(
    layer: &ObjectTransformLayer,
    transform: ObjectTransformLayerTransformFunction,
    argument: Opaque,
) {
    let transform = transform.or_stop("the callback is null");
    lock(&alive(&layer.0).settings).object_transform = Some(Arc::new(move |bytes| {
        let mut object = Some(MemoryBuffer::new(bytes, b"jitted-object"));
        outcome(transform(argument, &mut object))?;
        Ok(object
            .ok_or_else(|| Error::new("the transform left no object"))?
            .bytes()
            .to_vec())
    }));
}

impl ObjectLayer {
    pub fn new(execution: &ExecutionSession) -> Box<Self> {
        Box::new(Self(Arc::downgrade(&execution.session)))
    }
}

pub fn LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(
    execution: &ExecutionSession,
) -> Box<ObjectLayer> {
    ObjectLayer::new(execution)
}

pub fn LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManagerReserveAlloc(
    execution: &ExecutionSession,
    _reserves: bool,
) -> Box<ObjectLayer> {
    ObjectLayer::new(execution)
}

pub fn LLVMOrcCreateObjectLinkingLayerWithInProcessMemoryManager(
    layer: Out<Box<ObjectLayer>>,
    execution: &ExecutionSession,
) -> Result<()> {
    layer.set(ObjectLayer::new(execution));
    Ok(())
}

pub fn LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(
    execution: &ExecutionSession,
    argument: Opaque,
    create: MemoryManagerCreateContextCallback,
    terminate: MemoryManagerNotifyTerminatingCallback,
    code: MemoryManagerAllocateCodeSectionCallback,
    data: MemoryManagerAllocateDataSectionCallback,
    finalize: MemoryManagerFinalizeMemoryCallback,
    destroy: MemoryManagerDestroyCallback,
) -> Box<ObjectLayer> {
    let (create, argument) = (
        create.or_stop("the callback is null"),
        Disposable(argument, terminate),
    );
    lock(&execution.session.settings).memory = Some(Arc::new(move || {
        let argument = &argument;
        Arc::new(MemoryManager::new(
            create(argument.0),
            Callbacks {
                code,
                data,
                finalize,
                destroy,
            },
        ))
    }));
    ObjectLayer::new(execution)
}

pub fn LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(
    layer: &ObjectLayer,
    listener: &JITEventListener,
) {
    let session = alive(&layer.0);
    let mut settings = lock(&session.settings);
    settings.tells_debugger |= *listener == JITEventListener::Debugger;
    settings.writes_perf_map |= *listener == JITEventListener::Perf;
}

pub fn LLVMOrcObjectLayerAddObjectFile(
    _layer: &ObjectLayer,
    dylib: &JITDylib,
    object: Box<MemoryBuffer>,
) -> Result<()> {
    add_object(&dylib.tracker, &object)
}

pub fn LLVMOrcObjectLayerAddObjectFileWithRT(
    _layer: &ObjectLayer,
    tracker: &ResourceTracker,
    object: Box<MemoryBuffer>,
) -> Result<()> {
    add_object(tracker, &object)
}

pub fn LLVMOrcObjectLayerEmit(
    layer: &ObjectLayer,
    duty: Box<MaterializationResponsibility>,
    object: Box<MemoryBuffer>,
) {
    match lindworm_elf::cache::read_any(object.bytes()) {
        Ok(code) => alive(&layer.0).supply_object(duty.unit, code),
        Err(error) => duty.fail(error),
    }
}

pub fn LLVMOrcDisposeObjectLayer(_layer: Option<Box<ObjectLayer>>) {}

pub fn LLVMOrcCreateDumpObjects(folder: Name, name: Name) -> Box<DumpObjects> {
    let (folder, name) = (
        if folder.is_empty() { b"." } else { folder }.to_vec(),
        name.to_vec(),
    );
    Box::new(DumpObjects { folder, name })
}

pub fn LLVMOrcDisposeDumpObjects(_dumper: Option<Box<DumpObjects>>) {}

/// A file that is there already stays, and the new one gets a number.
pub fn LLVMOrcDumpObjects_CallOperator(
    dumper: &DumpObjects,
    object: In<&MemoryBuffer>,
) -> Result<()> {
    let object = object.take(1)[0];
    let name = if dumper.name.is_empty() {
        &object.name
    } else {
        &dumper.name
    };
    let stem = [
        &dumper.folder[..],
        b"/",
        name.strip_suffix(b".o").unwrap_or(name),
    ]
    .concat();
    let suffixes = [".o".to_owned()]
        .into_iter()
        .chain((2_u64..).map(|it| format!(".{it}.o")));
    let is_free = |path: &Vec<u8>| !super::buffers::path(path).exists();
    let path = suffixes
        .map(|it| [&stem, it.as_bytes()].concat())
        .find(is_free);
    write_file(&path.expect("some name is free"), object.bytes())
}
