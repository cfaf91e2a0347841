//! Building terminators, phis and pads.

use super::builder::Builder;
use super::functions::{Data, set_data};
use crate::prelude::*;

fn terminator(cx: &mut Context, builder: &Builder, opcode: Opcode, operands: &[Value]) -> Inst {
    builder.insert(cx, Operation::new(opcode, Type::VOID), operands, b"")
}

pub fn LLVMBuildRetVoid(cx: &mut Context, builder: &Builder) -> Inst {
    terminator(cx, builder, Opcode::Ret, &[])
}

pub fn LLVMBuildRet(cx: &mut Context, builder: &Builder, value: Option<Value>) -> Inst {
    terminator(cx, builder, Opcode::Ret, value.as_slice())
}

fn function(cx: &Context, builder: &Builder) -> Global {
    let function = builder.block(cx).and_then(|it| cx.function_of(it.into()));
    function.or_stop("the builder's position is in no function")
}

pub fn LLVMBuildAggregateRet(cx: &mut Context, builder: &Builder, parts: &[Value]) -> Inst {
    let ty = cx
        .ir
        .types
        .signature(cx.ir.globals[function(cx, builder)].value_type)
        .result;
    let mut whole = cx.ir.poison(ty).into();
    for (index, &part) in (0..).zip(parts) {
        whole =
            super::build_arithmetic::LLVMBuildInsertValue(cx, builder, whole, part, index, b"mrv");
    }
    terminator(cx, builder, Opcode::Ret, &[whole])
}

pub fn LLVMBuildBr(cx: &mut Context, builder: &Builder, target: Block) -> Inst {
    terminator(cx, builder, Opcode::Br, &[target.into()])
}

pub fn LLVMBuildCondBr(
    cx: &mut Context,
    builder: &Builder,
    condition: Value,
    yes: Block,
    no: Block,
) -> Inst {
    terminator(
        cx,
        builder,
        Opcode::CondBr,
        &[condition, yes.into(), no.into()],
    )
}

pub fn LLVMBuildSwitch(
    cx: &mut Context,
    builder: &Builder,
    value: Value,
    otherwise: Block,
    _case_count: u32,
) -> Inst {
    terminator(cx, builder, Opcode::Switch, &[value, otherwise.into()])
}

pub fn LLVMBuildIndirectBr(
    cx: &mut Context,
    builder: &Builder,
    address: Value,
    _target_count: u32,
) -> Inst {
    terminator(cx, builder, Opcode::IndirectBr, &[address])
}

pub fn LLVMBuildUnreachable(cx: &mut Context, builder: &Builder) -> Inst {
    terminator(cx, builder, Opcode::Unreachable, &[])
}

pub fn LLVMBuildPhi(cx: &mut Context, builder: &Builder, ty: Type, name: Name) -> Inst {
    builder.insert(cx, Operation::new(Opcode::Phi, ty), &[], name)
}

pub fn LLVMBuildResume(cx: &mut Context, builder: &Builder, exception: Value) -> Inst {
    terminator(cx, builder, Opcode::Resume, &[exception])
}

pub fn LLVMBuildLandingPad(
    cx: &mut Context,
    builder: &Builder,
    ty: Type,
    personality: Option<Constant>,
    _clause_count: u32,
    name: Name,
) -> Inst {
    if personality.is_some() {
        set_data(cx, Data::Personality, function(cx, builder), personality);
    }
    builder.insert(cx, Operation::new(Opcode::LandingPad, ty), &[], name)
}

pub fn LLVMBuildCleanupRet(
    cx: &mut Context,
    builder: &Builder,
    pad: Value,
    target: Option<Block>,
) -> Inst {
    let operands = Vec::from_iter([pad].into_iter().chain(target.map(Value::from)));
    terminator(cx, builder, Opcode::CleanupRet, &operands)
}

pub fn LLVMBuildCatchRet(cx: &mut Context, builder: &Builder, pad: Value, target: Block) -> Inst {
    terminator(cx, builder, Opcode::CatchRet, &[pad, target.into()])
}

fn parent_or_none(cx: &Context, parent: Option<Value>) -> Value {
    parent.unwrap_or_else(|| cx.ir.zero(Type::TOKEN).into())
}

pub fn pad(
    cx: &mut Context,
    opcode: Opcode,
    builder: &Builder,
    parent: Option<Value>,
    arguments: &[Value],
    name: Name,
) -> Inst {
    let operands = [&[parent_or_none(cx, parent)], arguments].concat();
    builder.insert(cx, Operation::new(opcode, Type::TOKEN), &operands, name)
}

family! { pad:
    LLVMBuildCatchPad(Opcode::CatchPad);
    LLVMBuildCleanupPad(Opcode::CleanupPad);
}

pub fn LLVMBuildCatchSwitch(
    cx: &mut Context,
    builder: &Builder,
    parent: Option<Value>,
    unwind: Option<Block>,
    _handler_count: u32,
    name: Name,
) -> Inst {
    let operands = Vec::from_iter(
        [parent_or_none(cx, parent)]
            .into_iter()
            .chain(unwind.map(Value::from)),
    );
    let operation = Operation::new(Opcode::CatchSwitch, Type::TOKEN).with(unwind.is_some());
    builder.insert(cx, operation, &operands, name)
}
