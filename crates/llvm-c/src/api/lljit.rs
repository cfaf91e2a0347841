//! LLJIT: a session with a main library and its layers.

use std::sync::Arc;

use super::buffers::MemoryBuffer;
use super::machines::TargetMachine;
use super::orc_dylibs::{ExecutionSession, JITDylib, ResourceTracker};
use super::orc_layers::{
    IRTransformLayer, ObjectLayer, ObjectTransformLayer, ThreadSafeModule, add_module, add_object,
};
use crate::context::lock;
use crate::engine::Session;
use crate::ffi::Object;
use crate::ffi::system::Symbol;
use crate::prelude::*;

pub struct JITTargetMachineBuilder {
    triple: String,
    /// Without one, the code uses all that this processor has.
    machine: Option<Box<TargetMachine>>,
}

pub type LLJITBuilderObjectLinkingLayerCreatorFunction =
    Option<extern "C" fn(Opaque, Lent<ExecutionSession>, Chars) -> Option<Box<ObjectLayer>>>;
pub type ExecutorAddress = u64;

#[derive(Default)]
pub struct LLJITBuilder {
    machine: Option<Box<JITTargetMachineBuilder>>,
    layer_creator: (LLJITBuilderObjectLinkingLayerCreatorFunction, Opaque),
}

pub struct LLJIT {
    execution: Arc<ExecutionSession>,
    main: Arc<JITDylib>,
    triple: CString,
    layout: CString,
    transforms: Arc<IRTransformLayer>,
    object_transforms: ObjectTransformLayer,
    objects: Box<ObjectLayer>,
}

impl Object for JITTargetMachineBuilder {}
impl Object for LLJITBuilder {}
impl Object for LLJIT {}

impl Drop for LLJIT {
    fn drop(&mut self) {
        self.execution.session.clear(None);
    }
}

fn detected() -> Box<JITTargetMachineBuilder> {
    let triple = lindworm_target::host::TRIPLE.into();
    Box::new(JITTargetMachineBuilder {
        triple,
        machine: None,
    })
}

pub fn LLVMOrcJITTargetMachineBuilderDetectHost(
    builder: Out<Box<JITTargetMachineBuilder>>,
) -> Result<()> {
    builder.set(detected());
    Ok(())
}

pub fn LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(
    machine: Box<TargetMachine>,
) -> Box<JITTargetMachineBuilder> {
    let (triple, machine) = (machine.triple.clone(), Some(machine));
    Box::new(JITTargetMachineBuilder { triple, machine })
}

pub fn LLVMOrcDisposeJITTargetMachineBuilder(_builder: Option<Box<JITTargetMachineBuilder>>) {}

pub fn LLVMOrcJITTargetMachineBuilderGetTargetTriple(builder: &JITTargetMachineBuilder) -> Message {
    Message::new(&builder.triple)
}

pub fn LLVMOrcJITTargetMachineBuilderSetTargetTriple(
    builder: &mut JITTargetMachineBuilder,
    triple: Name,
) {
    builder.triple = String::from_utf8_lossy(triple).into();
}

pub fn LLVMOrcCreateLLJITBuilder() -> Box<LLJITBuilder> {
    Box::default()
}

pub fn LLVMOrcDisposeLLJITBuilder(_builder: Option<Box<LLJITBuilder>>) {}

pub fn LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
    builder: &mut LLJITBuilder,
    machine: Box<JITTargetMachineBuilder>,
) {
    builder.machine = Some(machine);
}

pub fn LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(
    builder: &mut LLJITBuilder,
    creator: LLJITBuilderObjectLinkingLayerCreatorFunction,
    argument: Opaque,
) {
    builder.layer_creator = (creator, argument);
}

fn create(builder: LLJITBuilder) -> Result<Box<LLJIT>> {
    let JITTargetMachineBuilder { triple, machine } = *builder.machine.unwrap_or_else(detected);
    let host = TargetMachine::host(LLVMCodeGenLevelDefault)?;
    if lindworm_driver::target_named(&triple)? != host.target {
        return Err(Error::new(format!("the JIT cannot run code for {triple}")));
    }
    let mut options = machine.as_deref().unwrap_or(&host).driver_options();
    options.target = Some(host.target);
    options.processor.is_host |= machine.is_none();
    let execution = ExecutionSession::new(Session::new(options));
    let text = |text: &str| CString::new(text).expect("it has no zero byte");
    let (triple, (creator, argument)) = (text(&triple), builder.layer_creator);
    let objects = match creator {
        Some(creator) => creator(argument, Lent::of(&*execution), Chars::of(&triple)),
        None => Some(ObjectLayer::new(&execution)),
    };
    Ok(Box::new(LLJIT {
        objects: objects.ok_or_else(|| Error::new("the callback made no object layer"))?,
        main: execution.add_dylib(b"main", true),
        triple,
        layout: text(host.target.data_layout().as_str()),
        transforms: Arc::default(),
        object_transforms: ObjectTransformLayer(Arc::downgrade(&execution.session)),
        execution,
    }))
}

pub fn LLVMOrcCreateLLJIT(
    jit: Out<Option<Box<LLJIT>>>,
    builder: Option<Box<LLJITBuilder>>,
) -> Result<()> {
    let made = create(*builder.unwrap_or_default());
    let outcome = made.as_ref().map(drop).map_err(Error::clone);
    jit.set(made.ok());
    outcome
}

pub fn LLVMOrcDisposeLLJIT(_jit: Option<Box<LLJIT>>) -> Result<()> {
    Ok(())
}

pub fn LLVMOrcLLJITGetExecutionSession(jit: &LLJIT) -> Lent<ExecutionSession> {
    Lent::of(&jit.execution)
}

pub fn LLVMOrcLLJITGetMainJITDylib(jit: &LLJIT) -> Lent<JITDylib> {
    Lent::of(&jit.main)
}

pub fn LLVMOrcLLJITGetTripleString(jit: &LLJIT) -> Chars {
    Chars::of(&jit.triple)
}

pub fn LLVMOrcLLJITGetDataLayoutStr(jit: &LLJIT) -> Chars {
    Chars::of(&jit.layout)
}

pub fn LLVMOrcLLJITGetGlobalPrefix(_jit: &LLJIT) -> c_char {
    0
}

pub fn LLVMOrcLLJITMangleAndIntern(jit: &LLJIT, name: Name) -> Symbol {
    jit.execution.session.intern(name)
}

pub fn LLVMOrcLLJITAddObjectFile(
    _jit: &LLJIT,
    dylib: &JITDylib,
    object: Box<MemoryBuffer>,
) -> Result<()> {
    add_object(&dylib.tracker, &object)
}

pub fn LLVMOrcLLJITAddObjectFileWithRT(
    _jit: &LLJIT,
    tracker: &ResourceTracker,
    object: Box<MemoryBuffer>,
) -> Result<()> {
    add_object(tracker, &object)
}

pub fn LLVMOrcLLJITAddLLVMIRModule(
    jit: &LLJIT,
    dylib: &JITDylib,
    module: Box<ThreadSafeModule>,
) -> Result<()> {
    add_module(&jit.transforms, &dylib.tracker, module)
}

pub fn LLVMOrcLLJITAddLLVMIRModuleWithRT(
    jit: &LLJIT,
    tracker: &ResourceTracker,
    module: Box<ThreadSafeModule>,
) -> Result<()> {
    add_module(&jit.transforms, tracker, module)
}

pub fn LLVMOrcLLJITLookup(jit: &LLJIT, address: Out<ExecutorAddress>, name: Name) -> Result<()> {
    let found = jit.execution.session.lookup(jit.main.index, name);
    address.set(*found.as_ref().unwrap_or(&0) as u64);
    found.map(drop)
}

pub fn LLVMOrcLLJITGetObjLinkingLayer(jit: &LLJIT) -> Lent<ObjectLayer> {
    Lent::of(&jit.objects)
}

pub fn LLVMOrcLLJITGetObjTransformLayer(jit: &LLJIT) -> Lent<ObjectTransformLayer> {
    Lent::of(&jit.object_transforms)
}

pub fn LLVMOrcLLJITGetIRTransformLayer(jit: &LLJIT) -> Lent<IRTransformLayer> {
    Lent::of(&jit.transforms)
}

pub fn LLVMOrcLLJITEnableDebugSupport(jit: &LLJIT) -> Result<()> {
    lock(&jit.execution.session.settings).tells_debugger = true;
    Ok(())
}
