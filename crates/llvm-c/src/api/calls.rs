//! Calls, and their operand bundles.

use lindworm_ir::{Call, Tail};

use crate::ffi::Object;
use crate::prelude::*;

pub struct OperandBundle {
    /// That of its operands, if it has any.
    scope: Option<Scope>,
    /// With a zero byte at its end.
    tag: Vec<u8>,
    pub operands: Vec<Value>,
}

impl Object for OperandBundle {
    fn scope(&self) -> Option<Scope> {
        self.scope
    }
}

impl OperandBundle {
    fn new(scope: Option<Scope>, tag: &[u8], operands: Vec<Value>) -> Box<Self> {
        let tag = [tag, &[0]].concat();
        Box::new(Self {
            scope,
            tag,
            operands,
        })
    }

    pub fn tag(&self) -> &[u8] {
        &self.tag[..self.tag.len() - 1]
    }
}

pub fn LLVMCreateOperandBundle(tag: &[u8], operands: &[Scoped<Value>]) -> Box<OperandBundle> {
    if operands.iter().any(|it| it.0 != operands[0].0) {
        stop!("the operands belong to different contexts");
    }
    OperandBundle::new(
        operands.first().map(|it| it.0),
        tag,
        operands.iter().map(|it| it.1).collect(),
    )
}

pub fn LLVMDisposeOperandBundle(_bundle: Option<Box<OperandBundle>>) {}

pub fn LLVMGetOperandBundleTag(bundle: &OperandBundle, length: Out<usize>) -> Chars {
    length.set(bundle.tag().len());
    Chars::at(&bundle.tag)
}

pub fn LLVMGetNumOperandBundleArgs(bundle: &OperandBundle) -> u32 {
    bundle.operands.len() as u32
}

pub fn LLVMGetOperandBundleArgAtIndex(bundle: &OperandBundle, index: u32) -> Value {
    *bundle
        .operands
        .get(index as usize)
        .or_stop("there is no such operand")
}

pub(crate) fn call(cx: &Context, inst: Inst) -> &Call {
    cx.expect(inst, &[Opcode::Call, Opcode::Invoke, Opcode::CallBr]);
    cx.open.call(inst)
}

fn call_mut(cx: &mut Context, inst: Inst) -> &mut Call {
    call(cx, inst);
    cx.open.call_mut(inst)
}

pub fn LLVMGetNumOperandBundles(cx: &Context, inst: Inst) -> u32 {
    call(cx, inst);
    cx.open.bundles(inst).len() as u32
}

pub fn LLVMGetOperandBundleAtIndex(
    cx: &Context,
    site: Scoped<Value>,
    index: u32,
) -> Box<OperandBundle> {
    let inst = site.1.as_inst().or_stop("expected a call");
    call(cx, inst);
    let found = cx.open.call_parts(inst).each_bundle().nth(index as usize);
    let (tag, operands) = found.or_stop("there is no such bundle");
    OperandBundle::new(Some(site.0), cx.ir.text(tag), operands.to_vec())
}

pub fn LLVMGetNumArgOperands(cx: &Context, inst: Inst) -> u32 {
    match cx.open.opcode(inst) {
        Opcode::CatchPad | Opcode::CleanupPad => cx.operand_count(inst) as u32 - 1,
        _ => call(cx, inst).argument_count,
    }
}

fn argument_position(cx: &Context, inst: Inst, index: u32) -> usize {
    if index >= LLVMGetNumArgOperands(cx, inst) {
        stop!("there is no argument {index}");
    }
    index as usize + 1
}

pub fn LLVMGetArgOperand(cx: &Context, inst: Inst, index: u32) -> Value {
    cx.open.operand(inst, argument_position(cx, inst, index))
}

pub fn LLVMSetArgOperand(cx: &mut Context, inst: Inst, index: u32, argument: Value) {
    cx.open
        .set_operand(inst, argument_position(cx, inst, index), argument);
}

pub fn LLVMGetInstructionCallConv(cx: &Context, inst: Inst) -> u32 {
    call(cx, inst).convention.0.into()
}

pub fn LLVMSetInstructionCallConv(cx: &mut Context, inst: Inst, number: u32) {
    call_mut(cx, inst).convention = super::functions::convention(number);
}

pub fn LLVMGetCalledFunctionType(cx: &Context, inst: Inst) -> Type {
    call(cx, inst).function_type
}

pub fn LLVMGetCalledValue(cx: &Context, inst: Inst) -> Value {
    call(cx, inst);
    cx.open.operand(inst, 0)
}

pub fn LLVMIsTailCall(cx: &Context, inst: Inst) -> bool {
    matches!(
        LLVMGetTailCallKind(cx, inst),
        LLVMTailCallKindTail | LLVMTailCallKindMustTail
    )
}

pub fn LLVMSetTailCall(cx: &mut Context, inst: Inst, is_tail: bool) {
    LLVMSetTailCallKind(cx, inst, is_tail.into());
}

pub fn LLVMGetTailCallKind(cx: &Context, inst: Inst) -> LLVMTailCallKind {
    if cx.open.opcode(inst) == Opcode::Invoke {
        return cx
            .tail_hints
            .get(&inst)
            .copied()
            .unwrap_or(LLVMTailCallKindNone);
    }
    call(cx, inst)
        .tail
        .map_or(LLVMTailCallKindNone, |it| it as u32 + 1)
}

pub fn LLVMSetTailCallKind(cx: &mut Context, inst: Inst, kind: LLVMTailCallKind) {
    // An `invoke` is never in tail position, and all but `musttail` is an idle hint.
    if kind != LLVMTailCallKindMustTail && cx.open.opcode(inst) == Opcode::Invoke {
        cx.tail_hints.insert(inst, kind);
        return;
    }
    cx.expect(inst, &[Opcode::Call]);
    call_mut(cx, inst).tail = kind
        .checked_sub(1)
        .map(|it| super::opcodes::member(Tail::ALL, it));
}
