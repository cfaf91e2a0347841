//! Building calls, those of the C library and of the memory intrinsics too.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Bundle, Call, Tail};
use smallvec::SmallVec;

use super::attributes::{self, LLVMSetInstrParamAlignment};
use super::build_arithmetic::{LLVMBuildIntCast2, binary};
use super::builder::Builder;
use super::calls::OperandBundle;
use crate::prelude::*;

/// What a call is made of.
struct Parts<'a> {
    ty: Type,
    callee: Value,
    arguments: &'a [Value],
    bundles: &'a [&'a OperandBundle],
}

fn build(
    cx: &mut Context,
    builder: &Builder,
    opcode: Opcode,
    parts: Parts,
    targets: &[Block],
    name: &[u8],
) -> Inst {
    let mut operands = SmallVec::<[Value; 16]>::from_elem(parts.callee, 1);
    operands.extend_from_slice(parts.arguments);
    operands.extend(
        parts
            .bundles
            .iter()
            .flat_map(|it| it.operands.iter().copied()),
    );
    operands.extend(targets.iter().map(|&it| Value::from(it)));
    let bundles = Vec::from_iter(parts.bundles.iter().map(|bundle| Bundle {
        tag: cx.ir.intern_text(bundle.tag()),
        operand_count: bundle.operands.len() as u32,
    }));
    let result = super::types::signature(cx, parts.ty).result;
    let detail = cx
        .open
        .add_call(Call::new(parts.ty, parts.arguments.len()), &bundles);
    builder.insert(
        cx,
        Operation::new(opcode, result).with(detail),
        &operands,
        name,
    )
}

pub fn LLVMBuildCallWithOperandBundles(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    callee: Value,
    arguments: &[Value],
    bundles: &[&OperandBundle],
    name: Name,
) -> Inst {
    build(
        cx,
        builder,
        Opcode::Call,
        Parts {
            ty,
            callee,
            arguments,
            bundles,
        },
        &[],
        name,
    )
}

pub fn LLVMBuildCall2(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    callee: Value,
    arguments: &[Value],
    name: Name,
) -> Inst {
    LLVMBuildCallWithOperandBundles(cx, builder, ty, callee, arguments, &[], name)
}

pub fn LLVMBuildInvokeWithOperandBundles(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    callee: Value,
    arguments: &[Value],
    normal: Block,
    unwind: Block,
    bundles: &[&OperandBundle],
    name: Name,
) -> Inst {
    build(
        cx,
        builder,
        Opcode::Invoke,
        Parts {
            ty,
            callee,
            arguments,
            bundles,
        },
        &[normal, unwind],
        name,
    )
}

pub fn LLVMBuildInvoke2(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    callee: Value,
    arguments: &[Value],
    normal: Block,
    unwind: Block,
    name: Name,
) -> Inst {
    LLVMBuildInvokeWithOperandBundles(
        cx,
        builder,
        ty,
        callee,
        arguments,
        normal,
        unwind,
        &[],
        name,
    )
}

pub fn LLVMBuildCallBr(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    callee: Value,
    normal: Block,
    others: &[Block],
    arguments: &[Value],
    bundles: &[&OperandBundle],
    name: Name,
) -> Inst {
    let targets = [&[normal], others].concat();
    build(
        cx,
        builder,
        Opcode::CallBr,
        Parts {
            ty,
            callee,
            arguments,
            bundles,
        },
        &targets,
        name,
    )
}

fn call_library(
    cx: &mut Context,
    builder: &Builder,
    callee: &[u8],
    result: Type,
    argument: Value,
    name: &[u8],
) -> (Global, Inst) {
    let ty = cx.ir.types.function(result, &[cx.type_of(argument)], false);
    let callee = cx.declare(builder.required_module(cx), callee, ty);
    let call = LLVMBuildCall2(cx, builder, ty, callee.into(), &[argument], name);
    let convention = cx.ir.globals[callee].as_function().map(|it| it.convention);
    let details = cx.open.call_mut(call);
    (details.tail, details.convention) = (Some(Tail::May), convention.unwrap_or_default());
    (callee, call)
}

/// LLVM cuts the size to 32 bits. Here it is whole, as `malloc` takes it.
pub fn LLVMBuildArrayMalloc(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    count: Option<Value>,
    name: Name,
) -> Inst {
    let mut size = super::expressions::LLVMSizeOf(cx, ty).into();
    if let Some(count) = count.filter(|&it| cx.ir.as_unsigned(it) != Some(1)) {
        let count = LLVMBuildIntCast2(cx, builder, count, Type::I64, false, b"");
        size = binary(
            cx,
            Opcode::Mul,
            Flags::empty(),
            builder,
            count,
            size,
            b"mallocsize",
        );
    }
    let (callee, call) = call_library(cx, builder, b"malloc", Type::PTR, size, name);
    if cx.ir.globals[callee].as_function().is_some() {
        attributes::add(
            cx,
            callee.into(),
            LLVMAttributeReturnIndex,
            AttributeKind::NoAlias.into(),
        );
    }
    call
}

pub fn LLVMBuildMalloc(cx: &mut Context, builder: &Builder, ty: Type, name: Name) -> Inst {
    LLVMBuildArrayMalloc(cx, builder, ty, None, name)
}

pub fn LLVMBuildFree(cx: &mut Context, builder: &Builder, pointer: Value) -> Inst {
    call_library(cx, builder, b"free", Type::VOID, pointer, b"").1
}

fn call_on_memory(
    cx: &mut Context,
    builder: &Builder,
    intrinsic: Intrinsic,
    overloads: &[Value],
    operands: [Value; 3],
) -> Inst {
    let overloads = Vec::from_iter(overloads.iter().map(|&it| cx.type_of(it)));
    let callee = cx.declare_intrinsic(builder.required_module(cx), intrinsic, &overloads);
    let arguments = [&operands[..], &[Constant::FALSE.into()]].concat();
    LLVMBuildCall2(
        cx,
        builder,
        cx.ir.globals[callee].value_type,
        callee.into(),
        &arguments,
        b"",
    )
}

pub fn LLVMBuildMemSet(
    cx: &mut Context,
    builder: &Builder,
    target: Value,
    byte: Value,
    size: Value,
    alignment: u32,
) -> Inst {
    let call = call_on_memory(
        cx,
        builder,
        Intrinsic::MemSet,
        &[target, size],
        [target, byte, size],
    );
    LLVMSetInstrParamAlignment(cx, call.into(), 1, alignment);
    call
}

pub fn transfer(
    cx: &mut Context,
    intrinsic: Intrinsic,
    builder: &Builder,
    target: Value,
    target_alignment: u32,
    source: Value,
    source_alignment: u32,
    size: Value,
) -> Inst {
    let operands = [target, source, size];
    let call = call_on_memory(cx, builder, intrinsic, &operands, operands);
    LLVMSetInstrParamAlignment(cx, call.into(), 1, target_alignment);
    LLVMSetInstrParamAlignment(cx, call.into(), 2, source_alignment);
    call
}

family! { transfer:
    LLVMBuildMemCpy(Intrinsic::MemCpy);
    LLVMBuildMemMove(Intrinsic::MemMove);
}
