//! Modules, and what they say at their top.

use lindworm_ir::{ComdatSelection, DataLayout};

use crate::context::{Extent, TargetData};
use crate::prelude::*;

pub fn LLVMModuleCreateWithNameInContext(
    cx: &mut Context,
    name: Name,
    context: ContextRef,
) -> ModuleRef {
    let (scope, index) = (context.0, cx.add_module(name));
    ModuleRef { scope, index }
}

pub fn LLVMModuleCreateWithName(cx: &mut Context, name: Name) -> ModuleRef {
    LLVMModuleCreateWithNameInContext(cx, name, super::contexts::GLOBAL)
}

pub fn LLVMCloneModule(cx: &mut Context, module: ModuleRef) -> ModuleRef {
    let export = cx.export(Extent::Module(module.index), true);
    export
        .fault
        .inspect(|it| stop!("{}", super::errors::describe(it)));
    let index = cx.add_module(&export.module.identifier);
    cx.replace_module(index, &export.module, export.origins.only_types());
    ModuleRef { index, ..module }
}

/// A module that went with its context needs nothing more.
pub fn LLVMDisposeModule(module: Option<ModuleRef>) {
    if let Some(module) = module
        && let Some(mut cx) = module.scope.if_alive()
    {
        cx.dispose_module(module.index);
    }
}

pub fn LLVMGetModuleContext(module: ModuleRef) -> ContextRef {
    ContextRef(module.scope)
}

pub fn LLVMIsNewDbgInfoFormat(_module: ModuleRef) -> bool {
    true
}

/// As in LLVM 22, there are only debug records.
pub fn LLVMSetIsNewDbgInfoFormat(_module: ModuleRef, is_new: bool) {
    if !is_new {
        stop!("debug intrinsics are not supported; LLVM 22 has only debug records");
    }
}

pub fn LLVMGetModuleIdentifier(cx: &Context, module: ModuleRef, length: Out<usize>) -> Chars {
    cx.keep_counted(&cx.module(module.index).identifier, length)
}

pub fn LLVMSetModuleIdentifier(cx: &mut Context, module: ModuleRef, identifier: &[u8]) {
    cx.module_mut(module.index).identifier = identifier.into();
}

pub fn LLVMGetSourceFileName(cx: &Context, module: ModuleRef, length: Out<usize>) -> Chars {
    cx.keep_counted(&cx.module(module.index).source_filename, length)
}

pub fn LLVMSetSourceFileName(cx: &mut Context, module: ModuleRef, name: &[u8]) {
    cx.module_mut(module.index).source_filename = name.into();
}

pub fn LLVMGetDataLayoutStr(cx: &Context, module: ModuleRef) -> Chars {
    cx.keep(cx.module(module.index).layout.0.as_str().as_bytes())
}

family! { LLVMGetDataLayoutStr: LLVMGetDataLayout(); }

pub(crate) fn parse_layout(text: &[u8]) -> TargetData {
    TargetData(DataLayout::parse(&String::from_utf8_lossy(text)).or_stop("bad data layout"))
}

pub fn LLVMSetDataLayout(cx: &mut Context, module: ModuleRef, layout: Name) {
    cx.module_mut(module.index).layout = parse_layout(layout);
}

pub fn LLVMGetTarget(cx: &Context, module: ModuleRef) -> Chars {
    cx.keep(cx.module(module.index).triple.as_bytes())
}

pub fn LLVMSetTarget(cx: &mut Context, module: ModuleRef, triple: Name) {
    cx.module_mut(module.index).triple = String::from_utf8_lossy(triple).into();
}

pub fn LLVMGetModuleInlineAsm(cx: &Context, module: ModuleRef, length: Out<usize>) -> Chars {
    cx.keep_counted(&cx.module(module.index).assembly, length)
}

pub fn LLVMAppendModuleInlineAsm(cx: &mut Context, module: ModuleRef, text: &[u8]) {
    let assembly = &mut cx.module_mut(module.index).assembly;
    assembly.extend(text);
    if assembly.last().is_some_and(|&it| it != b'\n') {
        assembly.push(b'\n');
    }
}

pub fn LLVMSetModuleInlineAsm2(cx: &mut Context, module: ModuleRef, text: &[u8]) {
    cx.module_mut(module.index).assembly.clear();
    LLVMAppendModuleInlineAsm(cx, module, text);
}

pub fn LLVMSetModuleInlineAsm(cx: &mut Context, module: ModuleRef, text: Name) {
    LLVMSetModuleInlineAsm2(cx, module, text);
}

/// A module is its own provider.
pub type ModuleProviderRef = ModuleRef;

pub fn LLVMCreateModuleProviderForExistingModule(module: ModuleRef) -> ModuleProviderRef {
    module
}

pub fn LLVMDisposeModuleProvider(provider: Option<ModuleProviderRef>) {
    LLVMDisposeModule(provider);
}

pub fn LLVMGetOrInsertComdat(cx: &mut Context, module: ModuleRef, name: Name) -> Comdat {
    cx.comdat(module.index, name)
}

pub fn LLVMGetComdat(cx: &Context, global: Global) -> Option<Comdat> {
    cx.ir.globals[global].comdat
}

pub fn LLVMSetComdat(cx: &mut Context, global: Global, comdat: Option<Comdat>) {
    cx.ir.globals[global].comdat = comdat;
}

pub fn LLVMGetComdatSelectionKind(cx: &Context, comdat: Comdat) -> LLVMComdatSelectionKind {
    cx.ir.comdats[comdat.index()].selection as u32
}

pub fn LLVMSetComdatSelectionKind(cx: &mut Context, comdat: Comdat, kind: LLVMComdatSelectionKind) {
    cx.ir.comdats[comdat.index()].selection = super::opcodes::member(ComdatSelection::ALL, kind);
}
