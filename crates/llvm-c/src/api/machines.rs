//! Target machines, which compile modules to objects and assembly.

use std::borrow::Cow;

use lindworm_code::SymbolModel;
use lindworm_driver::{Job, Level, Options, Timings};

use super::buffers::{MemoryBuffer, write_file};
use super::errors::failed;
use super::targets::{Target, target_for};
use crate::context::TargetData;
use crate::ffi::Object;
use crate::prelude::*;

#[derive(Clone)]
pub struct TargetMachineOptions {
    pub processor: String,
    pub features: String,
    pub level: LLVMCodeGenOptLevel,
    abi: String,
    relocation: LLVMRelocMode,
    code_model: LLVMCodeModel,
}

impl Object for TargetMachineOptions {}

#[derive(Clone)]
pub struct TargetMachine {
    pub triple: String,
    pub target: lindworm_target::Target,
    pub options: TargetMachineOptions,
}

impl Object for TargetMachine {}

fn string(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

impl TargetMachine {
    pub fn new(triple: &str, options: TargetMachineOptions) -> Result<Self> {
        let (triple, target) = (triple.to_owned(), lindworm_driver::target_named(triple)?);
        Ok(Self {
            triple,
            target,
            options,
        })
    }

    pub fn host(level: LLVMCodeGenOptLevel) -> Result<Self> {
        let options = TargetMachineOptions {
            level,
            ..*LLVMCreateTargetMachineOptions()
        };
        Self::new(lindworm_target::host::TRIPLE, options)
    }

    /// As in LLVM, the level chooses how code is generated, and runs no passes.
    pub fn driver_options(&self) -> Options {
        let mut options = Options {
            target: Some(self.target),
            level: if self.options.level == LLVMCodeGenLevelNone {
                Level::O0
            } else {
                Level::O2
            },
            skips_passes: true,
            ..Options::default()
        };
        if self.options.processor != "generic" {
            options.processor.set_name(&self.options.processor);
        }
        options
            .processor
            .features
            .clone_from(&self.options.features);
        options
    }

    fn symbol_model(&self) -> Result<SymbolModel> {
        let TargetMachineOptions {
            abi, relocation, ..
        } = &self.options;
        if self.options.code_model == LLVMCodeModelKernel {
            return Err(Error::unsupported("the kernel code model"));
        }
        if !matches!(&**abi, "" | "sysv" | "aapcs") {
            return Err(Error::unsupported(format_args!("the ABI `{abi}`")));
        }
        match *relocation {
            LLVMRelocDefault | LLVMRelocPIC => Ok(SymbolModel::Pic),
            LLVMRelocStatic | LLVMRelocDynamicNoPic => Ok(SymbolModel::Static),
            _ => Err(Error::unsupported("this relocation model")),
        }
    }

    fn emit(&self, module: ModuleRef, kind: LLVMCodeGenFileType) -> Result<Vec<u8>> {
        let options = Options {
            model: self.symbol_model()?,
            code_model: self
                .options
                .code_model
                .checked_sub(LLVMCodeModelTiny)
                .map(|it| super::opcodes::member(lindworm_ir::CodeModel::ALL, it)),
            is_listed: kind == LLVMAssemblyFile,
            ..self.driver_options()
        };
        let mut cx = module.scope.lock();
        cx.module_mut(module.index).layout = *LLVMCreateTargetDataLayout(self);
        let mut ir = cx.take_verified(module.index)?;
        drop(cx);
        ir.triple.clone_from(&self.triple);
        ir.types.set_data_layout(self.target.data_layout().clone());
        let code = Job::new(Cow::Owned(ir), options, &Timings::default())?.compile()?;
        for warning in code.warnings() {
            super::contexts::diagnose(module.scope, LLVMDSWarning, warning.clone());
        }
        if kind != LLVMAssemblyFile {
            return lindworm_driver::write_object(code);
        }
        let mut text = Vec::new();
        let written = lindworm_elf::Object::new(code)?.write_assembly(&mut text);
        written
            .map(|()| text)
            .map_err(|error| Error::new(error.to_string()))
    }
}

pub fn LLVMCreateTargetMachineOptions() -> Box<TargetMachineOptions> {
    Box::new(TargetMachineOptions {
        processor: String::new(),
        features: String::new(),
        level: LLVMCodeGenLevelDefault,
        abi: String::new(),
        relocation: LLVMRelocDefault,
        code_model: LLVMCodeModelDefault,
    })
}

pub fn LLVMDisposeTargetMachineOptions(_options: Option<Box<TargetMachineOptions>>) {}

pub fn LLVMTargetMachineOptionsSetCPU(options: &mut TargetMachineOptions, name: Name) {
    options.processor = string(name);
}

pub fn LLVMTargetMachineOptionsSetFeatures(options: &mut TargetMachineOptions, features: Name) {
    options.features = string(features);
}

pub fn LLVMTargetMachineOptionsSetABI(options: &mut TargetMachineOptions, name: Name) {
    options.abi = string(name);
}

pub fn LLVMTargetMachineOptionsSetCodeGenOptLevel(
    options: &mut TargetMachineOptions,
    level: LLVMCodeGenOptLevel,
) {
    options.level = level;
}

pub fn LLVMTargetMachineOptionsSetRelocMode(
    options: &mut TargetMachineOptions,
    mode: LLVMRelocMode,
) {
    options.relocation = mode;
}

pub fn LLVMTargetMachineOptionsSetCodeModel(
    options: &mut TargetMachineOptions,
    model: LLVMCodeModel,
) {
    options.code_model = model;
}

/// Null, for a triple that is not the target's or that we do not compile for.
pub fn LLVMCreateTargetMachineWithOptions(
    target: &Target,
    triple: Name,
    options: &TargetMachineOptions,
) -> Option<Box<TargetMachine>> {
    let machine = TargetMachine::new(&string(triple), options.clone());
    let machine = machine
        .inspect_err(|it| eprintln!("error: {}", it.message()))
        .ok()?;
    (machine.target.architecture.family() == target.family).then(|| Box::new(machine))
}

pub fn LLVMCreateTargetMachine(
    target: &Target,
    triple: Name,
    processor: Name,
    features: Name,
    level: LLVMCodeGenOptLevel,
    relocation: LLVMRelocMode,
    code_model: LLVMCodeModel,
) -> Option<Box<TargetMachine>> {
    let (processor, features, abi) = (string(processor), string(features), String::new());
    let options = TargetMachineOptions {
        processor,
        features,
        level,
        abi,
        relocation,
        code_model,
    };
    LLVMCreateTargetMachineWithOptions(target, triple, &options)
}

pub fn LLVMDisposeTargetMachine(_machine: Option<Box<TargetMachine>>) {}

pub fn LLVMGetTargetMachineTarget(machine: &TargetMachine) -> Lent<Target> {
    target_for(&machine.triple).map_or(Lent::NULL, Lent::of)
}

pub fn LLVMGetTargetMachineTriple(machine: &TargetMachine) -> Message {
    Message::new(&machine.triple)
}

pub fn LLVMGetTargetMachineCPU(machine: &TargetMachine) -> Message {
    Message::new(&machine.options.processor)
}

pub fn LLVMGetTargetMachineFeatureString(machine: &TargetMachine) -> Message {
    Message::new(&machine.options.features)
}

pub fn LLVMCreateTargetDataLayout(machine: &TargetMachine) -> Box<TargetData> {
    Box::new(TargetData(machine.target.data_layout().clone()))
}

/// These choose among LLVM's ways to the same program.
pub fn tune(_machine: &TargetMachine, _is_enabled: bool) {}

family! { tune:
    LLVMSetTargetMachineAsmVerbosity();
    LLVMSetTargetMachineFastISel();
    LLVMSetTargetMachineGlobalISel();
    LLVMSetTargetMachineMachineOutliner();
}

pub fn LLVMSetTargetMachineGlobalISelAbort(
    _machine: &TargetMachine,
    _mode: LLVMGlobalISelAbortMode,
) {
}

pub fn LLVMTargetMachineEmitToFile(
    machine: &TargetMachine,
    module: ModuleRef,
    path: Name,
    kind: LLVMCodeGenFileType,
    message: Out<Message>,
) -> bool {
    failed(
        machine
            .emit(module, kind)
            .and_then(|bytes| write_file(path, &bytes)),
        message,
    )
}

pub fn LLVMTargetMachineEmitToMemoryBuffer(
    machine: &TargetMachine,
    module: ModuleRef,
    kind: LLVMCodeGenFileType,
    message: Out<Message>,
    buffer: Out<Box<MemoryBuffer>>,
) -> bool {
    failed(
        machine
            .emit(module, kind)
            .map(|bytes| buffer.set(MemoryBuffer::new(bytes, b""))),
        message,
    )
}
