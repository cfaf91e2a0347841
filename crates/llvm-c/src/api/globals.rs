//! What all globals have, and variables, aliases and ifuncs.

use lindworm_ir::{
    DllStorage, GlobalData, Linkage, ThreadLocalModel, UnnamedAddr, Variable, Visibility,
};

use super::opcodes::member;
use crate::prelude::*;

pub fn first(cx: &Context, kind: Kind, module: ModuleRef) -> Option<Global> {
    cx.module(module.index).ends[kind as usize].0
}

family! { first:
    LLVMGetFirstGlobal(Kind::Variable);
    LLVMGetFirstFunction(Kind::Function);
    LLVMGetFirstGlobalAlias(Kind::Alias);
    LLVMGetFirstGlobalIFunc(Kind::IFunc);
}

pub fn last(cx: &Context, kind: Kind, module: ModuleRef) -> Option<Global> {
    cx.module(module.index).ends[kind as usize].1
}

family! { last:
    LLVMGetLastGlobal(Kind::Variable);
    LLVMGetLastFunction(Kind::Function);
    LLVMGetLastGlobalAlias(Kind::Alias);
    LLVMGetLastGlobalIFunc(Kind::IFunc);
}

pub fn LLVMGetNextGlobal(cx: &Context, global: Global) -> Option<Global> {
    cx.node(global).next
}

family! { LLVMGetNextGlobal:
    LLVMGetNextFunction();
    LLVMGetNextGlobalAlias();
    LLVMGetNextGlobalIFunc();
}

pub fn LLVMGetPreviousGlobal(cx: &Context, global: Global) -> Option<Global> {
    cx.node(global).previous
}

family! { LLVMGetPreviousGlobal:
    LLVMGetPreviousFunction();
    LLVMGetPreviousGlobalAlias();
    LLVMGetPreviousGlobalIFunc();
}

pub fn named(cx: &Context, kind: Kind, module: ModuleRef, name: &[u8]) -> Option<Global> {
    cx.find_global(module.index, name)
        .filter(|&it| Kind::of(&cx.ir.globals[it]) == kind)
}

family! { named:
    LLVMGetNamedGlobalWithLength(Kind::Variable);
    LLVMGetNamedFunctionWithLength(Kind::Function);
    LLVMGetNamedGlobalAlias(Kind::Alias);
    LLVMGetNamedGlobalIFunc(Kind::IFunc);
}

pub fn LLVMGetNamedGlobal(cx: &Context, module: ModuleRef, name: Name) -> Option<Global> {
    named(cx, Kind::Variable, module, name)
}

pub fn LLVMGetNamedFunction(cx: &Context, module: ModuleRef, name: Name) -> Option<Global> {
    named(cx, Kind::Function, module, name)
}

pub fn LLVMDeleteGlobal(cx: &mut Context, global: Global) {
    cx.delete_global(global);
}

family! { LLVMDeleteGlobal:
    LLVMDeleteFunction();
    LLVMEraseGlobalIFunc();
}

pub fn LLVMRemoveGlobalIFunc(cx: &mut Context, global: Global) {
    cx.unlink_global(global);
}

pub fn LLVMGetGlobalParent(global: Scoped<Global>) -> Option<ModuleRef> {
    let (scope, index) = (global.0, global.0.lock().node(global.1).module?);
    Some(ModuleRef { scope, index })
}

pub fn LLVMIsDeclaration(cx: &Context, global: Global) -> bool {
    cx.is_declaration(global)
}

/// The first number for each is the one that is given back.
const LINKAGES: [(LLVMLinkage, Linkage); 13] = [
    (LLVMExternalLinkage, Linkage::External),
    (LLVMAvailableExternallyLinkage, Linkage::AvailableExternally),
    (LLVMLinkOnceAnyLinkage, Linkage::LinkOnce),
    (LLVMLinkOnceODRLinkage, Linkage::LinkOnceOdr),
    (LLVMWeakAnyLinkage, Linkage::Weak),
    (LLVMWeakODRLinkage, Linkage::WeakOdr),
    (LLVMAppendingLinkage, Linkage::Appending),
    (LLVMInternalLinkage, Linkage::Internal),
    (LLVMPrivateLinkage, Linkage::Private),
    (LLVMExternalWeakLinkage, Linkage::ExternWeak),
    (LLVMCommonLinkage, Linkage::Common),
    (LLVMLinkerPrivateLinkage, Linkage::Private),
    (LLVMLinkerPrivateWeakLinkage, Linkage::Private),
];

pub fn LLVMGetLinkage(cx: &Context, global: Global) -> LLVMLinkage {
    let linkage = cx.ir.globals[global].linkage;
    LINKAGES
        .iter()
        .find(|it| it.1 == linkage)
        .expect("each is listed")
        .0
}

/// As in LLVM, an obsolete linkage changes nothing.
pub fn LLVMSetLinkage(cx: &mut Context, global: Global, linkage: LLVMLinkage) {
    let data = &mut cx.ir.globals[global];
    data.linkage = LINKAGES
        .iter()
        .find(|it| it.0 == linkage)
        .map_or(data.linkage, |it| it.1);
    if data.linkage.is_local() {
        (data.visibility, data.dll_storage) = (Visibility::Default, None);
    }
    data.dso_local |= data.is_implicitly_dso_local();
}

pub fn LLVMGetSection(cx: &Context, global: Global) -> Chars {
    cx.ir.globals[global]
        .section
        .map_or(Chars::NULL, |it| cx.keep(cx.ir.text(it)))
}

pub fn LLVMSetSection(cx: &mut Context, global: Global, name: Name) {
    cx.ir.globals[global].section = (!name.is_empty()).then(|| cx.ir.intern_text(name));
}

pub fn LLVMGetVisibility(cx: &Context, global: Global) -> LLVMVisibility {
    cx.ir.globals[global].visibility as u32
}

pub fn LLVMSetVisibility(cx: &mut Context, global: Global, visibility: LLVMVisibility) {
    let data = &mut cx.ir.globals[global];
    data.visibility = member(Visibility::ALL, visibility);
    data.dso_local |= data.is_implicitly_dso_local();
}

pub fn LLVMGetDLLStorageClass(cx: &Context, global: Global) -> LLVMDLLStorageClass {
    cx.ir.globals[global]
        .dll_storage
        .map_or(0, |it| it as u32 + 1)
}

pub fn LLVMSetDLLStorageClass(cx: &mut Context, global: Global, storage: LLVMDLLStorageClass) {
    cx.ir.globals[global].dll_storage =
        storage.checked_sub(1).map(|it| member(DllStorage::ALL, it));
}

pub fn LLVMGetUnnamedAddress(cx: &Context, global: Global) -> LLVMUnnamedAddr {
    match cx.ir.globals[global].unnamed_addr {
        None => LLVMNoUnnamedAddr,
        Some(UnnamedAddr::InModule) => LLVMLocalUnnamedAddr,
        Some(UnnamedAddr::Everywhere) => LLVMGlobalUnnamedAddr,
    }
}

pub fn LLVMSetUnnamedAddress(cx: &mut Context, global: Global, kind: LLVMUnnamedAddr) {
    let all = [
        None,
        Some(UnnamedAddr::InModule),
        Some(UnnamedAddr::Everywhere),
    ];
    cx.ir.globals[global].unnamed_addr = member(&all, kind);
}

pub fn LLVMHasUnnamedAddr(cx: &Context, global: Global) -> bool {
    LLVMGetUnnamedAddress(cx, global) == LLVMGlobalUnnamedAddr
}

pub fn LLVMSetUnnamedAddr(cx: &mut Context, global: Global, is_unnamed: bool) {
    cx.ir.globals[global].unnamed_addr = is_unnamed.then_some(UnnamedAddr::Everywhere);
}

pub fn LLVMGlobalGetValueType(cx: &Context, global: Global) -> Type {
    cx.ir.globals[global].value_type
}

fn add(
    cx: &mut Context,
    module: usize,
    name: &[u8],
    ty: Type,
    address_space: u32,
    kind: GlobalKind,
) -> Global {
    super::types::pointer(address_space);
    let mut data = GlobalData::new(b"", ty, kind);
    data.address_space = address_space;
    cx.add_global(module, name, data)
}

pub(crate) fn add_variable(cx: &mut Context, module: usize, ty: Type, name: &[u8]) -> Global {
    let space = cx.module(module).layout.0.global_address_space();
    add(
        cx,
        module,
        name,
        ty,
        space,
        GlobalKind::Variable(Variable::default()),
    )
}

pub fn LLVMAddGlobal(cx: &mut Context, module: ModuleRef, ty: Type, name: Name) -> Global {
    add_variable(cx, module.index, ty, name)
}

pub fn LLVMAddGlobalInAddressSpace(
    cx: &mut Context,
    module: ModuleRef,
    ty: Type,
    name: Name,
    address_space: u32,
) -> Global {
    add(
        cx,
        module.index,
        name,
        ty,
        address_space,
        GlobalKind::Variable(Variable::default()),
    )
}

pub fn LLVMGetInitializer(cx: &Context, global: Global) -> Option<Constant> {
    cx.variable(global).initializer
}

pub fn LLVMSetInitializer(cx: &mut Context, global: Global, initializer: Option<Constant>) {
    cx.variable_mut(global).initializer = initializer;
    cx.note_parts(global);
}

pub fn LLVMIsThreadLocal(cx: &Context, global: Global) -> bool {
    cx.ir.globals[global].thread_local.is_some()
}

pub fn LLVMSetThreadLocal(cx: &mut Context, global: Global, is_thread_local: bool) {
    LLVMSetThreadLocalMode(cx, global, is_thread_local.into());
}

pub fn LLVMGetThreadLocalMode(cx: &Context, global: Global) -> LLVMThreadLocalMode {
    cx.ir.globals[global]
        .thread_local
        .map_or(0, |it| it as u32 + 1)
}

pub fn LLVMSetThreadLocalMode(cx: &mut Context, global: Global, mode: LLVMThreadLocalMode) {
    cx.ir.globals[global].thread_local = mode
        .checked_sub(1)
        .map(|it| member(ThreadLocalModel::ALL, it));
}

pub fn LLVMIsGlobalConstant(cx: &Context, global: Global) -> bool {
    cx.variable(global).constant
}

pub fn LLVMSetGlobalConstant(cx: &mut Context, global: Global, is_constant: bool) {
    cx.variable_mut(global).constant = is_constant;
}

pub fn LLVMIsExternallyInitialized(cx: &Context, global: Global) -> bool {
    cx.variable(global).externally_initialized
}

pub fn LLVMSetExternallyInitialized(cx: &mut Context, global: Global, is_external: bool) {
    cx.variable_mut(global).externally_initialized = is_external;
}

/// The target may be null until it is set, and the module is invalid meanwhile.
pub fn LLVMAddAlias2(
    cx: &mut Context,
    module: ModuleRef,
    ty: Type,
    address_space: u32,
    target: Option<Constant>,
    name: Name,
) -> Global {
    add(
        cx,
        module.index,
        name,
        ty,
        address_space,
        GlobalKind::Alias(target.unwrap_or(Constant::NULL)),
    )
}

pub fn LLVMAddGlobalIFunc(
    cx: &mut Context,
    module: ModuleRef,
    name: &[u8],
    ty: Type,
    address_space: u32,
    resolver: Option<Constant>,
) -> Global {
    add(
        cx,
        module.index,
        name,
        ty,
        address_space,
        GlobalKind::IFunc(resolver.unwrap_or(Constant::NULL)),
    )
}

pub fn LLVMAliasGetAliasee(cx: &Context, global: Global) -> Option<Constant> {
    match cx.ir.globals[global].kind {
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
            (target != Constant::NULL).then_some(target)
        }
        _ => stop!("expected an alias or ifunc"),
    }
}

pub fn LLVMAliasSetAliasee(cx: &mut Context, global: Global, target: Constant) {
    let old = LLVMAliasGetAliasee(cx, global).unwrap_or(Constant::NULL);
    cx.replace_part_of_global(global, old, target);
    cx.note_parts(global);
}

family! { LLVMAliasGetAliasee: LLVMGetGlobalIFuncResolver(); }
family! { LLVMAliasSetAliasee: LLVMSetGlobalIFuncResolver(); }
