//! Building accesses to memory, and addresses.

use lindworm_ir::{Access, Allocation, Layout, Linkage, RmwOperation, SyncScope, UnnamedAddr};
use smallvec::SmallVec;

use super::builder::Builder;
use super::expressions::{self, address_type};
use super::opcodes::{address_flags, member, ordering};
use crate::prelude::*;

/// LLVM's first two numbers are ours the other way round.
pub(crate) fn scope_number(scope: SyncScope) -> u32 {
    let index = u32::from(scope.index());
    if index < 2 { 1 - index } else { index }
}

pub(crate) fn sync_scope(cx: &Context, number: u32) -> SyncScope {
    let index = if number < 2 { 1 - number } else { number };
    let scope = u8::try_from(index).ok().map(SyncScope::from_index);
    scope
        .filter(|&it| cx.ir.has_sync_scope(it))
        .or_stop("there is no such scope")
}

/// A type without a layout gets any alignment, and the verifier refuses its use.
#[inline]
fn alignment(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    choose: impl Fn(Layout) -> u64,
) -> Align {
    builder.use_layout(cx);
    cx.ir
        .types
        .layout(ty)
        .ok()
        .and_then(|it| Align::new(choose(it)))
        .unwrap_or(Align::ONE)
}

pub fn LLVMBuildArrayAlloca(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    count: Option<Value>,
    name: Name,
) -> Inst {
    let align = alignment(cx, builder, ty, |it| it.preferred_align);
    let detail = cx.open.add_allocation(Allocation::new(ty, align));
    let pointer = Type::pointer(cx.ir.types.data_layout().alloca_address_space());
    let count = count.unwrap_or_else(|| cx.ir.int(Type::I32, 1).into());
    builder.insert(
        cx,
        Operation::new(Opcode::Alloca, pointer).with(detail),
        &[count],
        name,
    )
}

pub fn LLVMBuildAlloca(cx: &mut Context, builder: &Builder, ty: Type, name: Name) -> Inst {
    LLVMBuildArrayAlloca(cx, builder, ty, None, name)
}

pub fn LLVMBuildLoad2(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    address: Value,
    name: Name,
) -> Inst {
    let access = Access::plain(alignment(cx, builder, ty, |it| it.align));
    builder.insert(
        cx,
        Operation::new(Opcode::Load, ty).with(access),
        &[address],
        name,
    )
}

pub fn LLVMBuildStore(cx: &mut Context, builder: &Builder, value: Value, address: Value) -> Inst {
    let access = Access::plain(alignment(cx, builder, cx.type_of(value), |it| it.align));
    builder.insert(
        cx,
        Operation::new(Opcode::Store, Type::VOID).with(access),
        &[value, address],
        b"",
    )
}

pub fn address(
    cx: &mut Context,
    flags: Flags,
    builder: &Builder,
    source: Type,
    base: Value,
    indices: &[Value],
    name: Name,
) -> Value {
    let mut operands = SmallVec::<[Value; 8]>::from_elem(base, 1);
    operands.extend_from_slice(indices);
    let constants: Option<SmallVec<[_; 8]>> = operands.iter().map(|it| it.as_constant()).collect();
    let is_scalable = || cx.ir.types.layout(source).is_ok_and(|it| it.scalable);
    if let Some(constants) = constants
        && address_type(cx, source, base, indices).is_ok()
        && !is_scalable()
        && cx.folds_further(&constants)
    {
        return expressions::address(cx, flags, source, constants[0], &constants[1..]).into();
    }
    let vector = operands
        .iter()
        .map(|&it| cx.type_of(it))
        .find(|it| it.is_vector());
    let pointer = cx.ir.types.scalar(cx.type_of(base));
    let ty = vector.map_or(pointer, |it| cx.ir.types.with_scalar(it, pointer));
    let operation = Operation::new(Opcode::GetElementPtr, ty)
        .with(source)
        .with_flags(flags);
    builder.insert(cx, operation, &operands, name).into()
}

family! { address:
    LLVMBuildGEP2(Flags::empty());
    LLVMBuildInBoundsGEP2(Flags::IN_BOUNDS);
}

pub fn LLVMBuildGEPWithNoWrapFlags(
    cx: &mut Context,
    builder: &Builder,
    source: Type,
    base: Value,
    indices: &[Value],
    name: Name,
    flags: LLVMGEPNoWrapFlags,
) -> Value {
    address(
        cx,
        address_flags(flags),
        builder,
        source,
        base,
        indices,
        name,
    )
}

pub fn LLVMBuildStructGEP2(
    cx: &mut Context,
    builder: &Builder,
    source: Type,
    base: Value,
    field: u32,
    name: Name,
) -> Value {
    let indices = [0, field].map(|it| cx.ir.int(Type::I32, it.into()).into());
    address(
        cx,
        Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP,
        builder,
        source,
        base,
        &indices,
        name,
    )
}

pub fn LLVMBuildGlobalString(
    cx: &mut Context,
    builder: &Builder,
    text: Name,
    name: Name,
) -> Global {
    let text = super::aggregates::LLVMConstDataArray(cx, Type::I8, &[text, &[0]].concat());
    let global =
        super::globals::add_variable(cx, builder.required_module(cx), cx.type_of(text), name);
    let variable = cx.variable_mut(global);
    (variable.initializer, variable.constant) = (Some(text), true);
    let data = &mut cx.ir.globals[global];
    (data.linkage, data.unnamed_addr) = (Linkage::Private, Some(UnnamedAddr::Everywhere));
    data.align = Some(Align::ONE);
    global
}

family! { LLVMBuildGlobalString: LLVMBuildGlobalStringPtr(); }

pub fn LLVMBuildVAArg(
    cx: &mut Context,
    builder: &Builder,
    list: Value,
    ty: Type,
    name: Name,
) -> Inst {
    builder.insert(cx, Operation::new(Opcode::VaArg, ty), &[list], name)
}

fn atomic(cx: &Context, align: Align, order: LLVMAtomicOrdering, scope: u32) -> Access {
    Access {
        ordering: ordering(order),
        scope: sync_scope(cx, scope),
        ..Access::plain(align)
    }
}

pub fn LLVMBuildFenceSyncScope(
    cx: &mut Context,
    builder: &Builder,
    order: LLVMAtomicOrdering,
    scope: u32,
    name: Name,
) -> Inst {
    let operation =
        Operation::new(Opcode::Fence, Type::VOID).with(atomic(cx, Align::ONE, order, scope));
    builder.insert(cx, operation, &[], name)
}

pub fn LLVMBuildFence(
    cx: &mut Context,
    builder: &Builder,
    order: LLVMAtomicOrdering,
    is_single_thread: bool,
    name: Name,
) -> Inst {
    LLVMBuildFenceSyncScope(cx, builder, order, (!is_single_thread).into(), name)
}

pub fn LLVMBuildAtomicRMWSyncScope(
    cx: &mut Context,
    builder: &Builder,
    operation: LLVMAtomicRMWBinOp,
    address: Value,
    value: Value,
    order: LLVMAtomicOrdering,
    scope: u32,
) -> Inst {
    let ty = cx.type_of(value);
    let align = alignment(cx, builder, ty, |it| it.store_size);
    let access = Access {
        operation: member(RmwOperation::ALL, operation),
        ..atomic(cx, align, order, scope)
    };
    builder.insert(
        cx,
        Operation::new(Opcode::AtomicRmw, ty).with(access),
        &[address, value],
        b"",
    )
}

pub fn LLVMBuildAtomicRMW(
    cx: &mut Context,
    builder: &Builder,
    operation: LLVMAtomicRMWBinOp,
    address: Value,
    value: Value,
    order: LLVMAtomicOrdering,
    is_single_thread: bool,
) -> Inst {
    LLVMBuildAtomicRMWSyncScope(
        cx,
        builder,
        operation,
        address,
        value,
        order,
        (!is_single_thread).into(),
    )
}

pub fn LLVMBuildAtomicCmpXchgSyncScope(
    cx: &mut Context,
    builder: &Builder,
    address: Value,
    expected: Value,
    value: Value,
    success: LLVMAtomicOrdering,
    failure: LLVMAtomicOrdering,
    scope: u32,
) -> Inst {
    let ty = cx.type_of(value);
    let align = alignment(cx, builder, ty, |it| it.store_size);
    let access = Access {
        failure_ordering: ordering(failure),
        ..atomic(cx, align, success, scope)
    };
    let pair = cx.ir.types.literal_struct(&[ty, Type::I1], false);
    builder.insert(
        cx,
        Operation::new(Opcode::CmpXchg, pair).with(access),
        &[address, expected, value],
        b"",
    )
}

pub fn LLVMBuildAtomicCmpXchg(
    cx: &mut Context,
    builder: &Builder,
    address: Value,
    expected: Value,
    value: Value,
    success: LLVMAtomicOrdering,
    failure: LLVMAtomicOrdering,
    is_single_thread: bool,
) -> Inst {
    let scope = (!is_single_thread).into();
    LLVMBuildAtomicCmpXchgSyncScope(
        cx, builder, address, expected, value, success, failure, scope,
    )
}
