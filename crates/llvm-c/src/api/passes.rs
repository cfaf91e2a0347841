//! Running passes.

use std::borrow::Cow;

use lindworm_driver::{Job, Options, Timings};
use lindworm_ir::Module;

use super::machines::TargetMachine;
use super::modules::ModuleProviderRef;
use crate::context::Extent;
use crate::ffi::Object;
use crate::prelude::*;

/// The settings that choose passes. The others tune LLVM's own, and are not kept.
#[derive(Default)]
pub struct PassBuilderOptions {
    omitted: Vec<&'static str>,
    merges_functions: bool,
}

impl Object for PassBuilderOptions {}

/// Whether a pipeline runs any pass. Clients compare the message for an unknown one with LLVM's.
fn has_passes(pipeline: &str, unknown: impl Fn(&str) -> String) -> Result<bool> {
    let stretches = lindworm_driver::split_pipeline(pipeline, &[]).map_err(|error| {
        let rest = error.message().strip_prefix("unknown pass `");
        let message = rest
            .and_then(|it| it.split_once('`'))
            .map(|it| unknown(it.0));
        message.map_or(error, Error::new)
    });
    Ok(!stretches?.is_empty())
}

fn run(
    module: Module,
    pipeline: &str,
    machine: Option<&TargetMachine>,
    choices: Option<&PassBuilderOptions>,
) -> Result<Module> {
    let omitted = choices.map_or(&[][..], |it| &it.omitted);
    let options = machine.map_or_else(Options::default, TargetMachine::driver_options);
    Job::new(Cow::Owned(module), options, &Timings::default())?
        .run_passes_without(pipeline, omitted)
}

pub fn LLVMRunPasses(
    module: ModuleRef,
    pipeline: Name,
    machine: Option<&TargetMachine>,
    options: Option<&PassBuilderOptions>,
) -> Result<()> {
    let mut pipeline = String::from_utf8_lossy(pipeline);
    if !has_passes(&pipeline, |name| format!("unknown pass name '{name}'"))? {
        return Ok(());
    }
    if options.is_some_and(|it| it.merges_functions) && pipeline.contains("default<") {
        pipeline += ",mergefunc";
    }
    let optimize = |copy| run(copy, &pipeline, machine, options);
    module.scope.lock().transform(module.index, optimize)
}

pub fn LLVMRunPassesOnFunction(
    function: Scoped<Global>,
    pipeline: Name,
    machine: Option<&TargetMachine>,
    options: Option<&PassBuilderOptions>,
) -> Result<()> {
    let inner = String::from_utf8_lossy(pipeline);
    let pipeline = format!("function({inner})");
    let unknown = |name: &str| format!("unknown function pass '{name}' in pipeline '{inner}'");
    let (mut cx, function) = (function.0.change(), function.1);
    if !has_passes(&pipeline, unknown)? || cx.is_declaration(function) {
        return Ok(());
    }
    // As declarations, aliases would seem to lie apart from their targets, and labels would be lost.
    let module = cx.module_of(function);
    let needs_all =
        cx.module(module).ends[Kind::Alias as usize].0.is_some() || !cx.labels.is_empty();
    let extent = if needs_all {
        Extent::Module(module)
    } else {
        Extent::Global(function)
    };
    let export = cx.export_valid(extent, true)?;
    let copy = *export
        .origins
        .globals
        .iter()
        .find(|it| *it.1 == function)
        .expect("it was exported")
        .0;
    let optimized = run(export.module, &pipeline, machine, options)?;
    cx.replace_function(module, &optimized, export.origins, copy);
    Ok(())
}

pub fn LLVMCreatePassBuilderOptions() -> Box<PassBuilderOptions> {
    Box::default()
}

pub fn LLVMDisposePassBuilderOptions(_options: Option<Box<PassBuilderOptions>>) {}

pub fn allow(pass: &'static str, options: &mut PassBuilderOptions, is_enabled: bool) {
    options.omitted.retain(|&it| it != pass);
    options.omitted.extend((!is_enabled).then_some(pass));
}

family! { allow:
    LLVMPassBuilderOptionsSetLoopVectorization("loop-vectorize");
    LLVMPassBuilderOptionsSetSLPVectorization("slp-vectorizer");
    LLVMPassBuilderOptionsSetLoopUnrolling("loop-unroll");
}

pub fn LLVMPassBuilderOptionsSetMergeFunctions(options: &mut PassBuilderOptions, is_enabled: bool) {
    options.merges_functions = is_enabled;
}

pub fn switch(_options: &PassBuilderOptions, _is_enabled: bool) {}

family! { switch:
    LLVMPassBuilderOptionsSetVerifyEach();
    LLVMPassBuilderOptionsSetDebugLogging();
    LLVMPassBuilderOptionsSetLoopInterleaving();
    LLVMPassBuilderOptionsSetForgetAllSCEVInLoopUnroll();
    LLVMPassBuilderOptionsSetCallGraphProfile();
}

pub fn limit(_options: &PassBuilderOptions, _limit: u32) {}

family! { limit:
    LLVMPassBuilderOptionsSetLicmMssaOptCap();
    LLVMPassBuilderOptionsSetLicmMssaNoAccForPromotionCap();
}

pub fn LLVMPassBuilderOptionsSetInlinerThreshold(_options: &PassBuilderOptions, _threshold: i32) {}

pub fn LLVMPassBuilderOptionsSetAAPipeline(_options: &PassBuilderOptions, _pipeline: Name) {}

/// The older manager. LLVM 22 has no way to add a pass that changes anything to it.
pub struct PassManager {
    _address: u8,
}

impl Object for PassManager {}

pub fn LLVMCreatePassManager() -> Box<PassManager> {
    Box::new(PassManager { _address: 0 })
}

pub fn LLVMCreateFunctionPassManagerForModule(_module: ModuleRef) -> Box<PassManager> {
    LLVMCreatePassManager()
}

pub fn LLVMCreateFunctionPassManager(_provider: ModuleProviderRef) -> Box<PassManager> {
    LLVMCreatePassManager()
}

pub fn LLVMAddAnalysisPasses(_machine: &TargetMachine, _manager: &PassManager) {}

pub fn LLVMRunPassManager(_manager: &PassManager, _module: ModuleRef) -> bool {
    false
}

pub fn LLVMRunFunctionPassManager(_manager: &PassManager, _function: Global) -> bool {
    false
}

pub fn LLVMInitializeFunctionPassManager(_manager: &PassManager) -> bool {
    false
}

family! { LLVMInitializeFunctionPassManager: LLVMFinalizeFunctionPassManager(); }

pub fn LLVMDisposePassManager(_manager: Option<Box<PassManager>>) {}
