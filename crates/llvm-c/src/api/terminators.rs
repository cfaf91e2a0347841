//! The edges of the flow graph: terminators, phis and pads.

use crate::prelude::*;

pub fn LLVMGetNumSuccessors(cx: &Context, inst: Inst) -> u32 {
    cx.successor_positions(inst).2 as u32
}

fn successor_position(cx: &Context, inst: Inst, index: u32) -> usize {
    let (first, step, count) = cx.successor_positions(inst);
    if index as usize >= count {
        stop!("the terminator has no successor {index}");
    }
    match cx.open.opcode(inst) {
        Opcode::CatchSwitch => cx.operand_position(inst, index as usize + 1),
        _ => first + step * index as usize,
    }
}

fn block_at(cx: &Context, inst: Inst, position: usize) -> Block {
    let operand = cx
        .open
        .operands(inst)
        .get(position)
        .and_then(|it| it.as_block());
    operand.or_stop("there is no such block")
}

pub fn LLVMGetSuccessor(cx: &Context, inst: Inst, index: u32) -> Block {
    block_at(cx, inst, successor_position(cx, inst, index))
}

pub fn LLVMSetSuccessor(cx: &mut Context, inst: Inst, index: u32, block: Block) {
    cx.open
        .set_operand(inst, successor_position(cx, inst, index), block.into());
}

pub fn LLVMGetNormalDest(cx: &Context, inst: Inst) -> Block {
    LLVMGetSuccessor(cx, inst, 0)
}

family! { LLVMGetNormalDest:
    LLVMGetSwitchDefaultDest();
    LLVMGetCallBrDefaultDest();
}

pub fn LLVMSetNormalDest(cx: &mut Context, inst: Inst, block: Block) {
    LLVMSetSuccessor(cx, inst, 0, block);
}

pub fn LLVMGetCallBrNumIndirectDests(cx: &Context, inst: Inst) -> u32 {
    cx.expect(inst, &[Opcode::CallBr]);
    LLVMGetNumSuccessors(cx, inst) - 1
}

pub fn LLVMGetCallBrIndirectDest(cx: &Context, inst: Inst, index: u32) -> Block {
    LLVMGetSuccessor(cx, inst, index + 1)
}

/// The block to unwind to is the last operand, if there is one.
fn unwind_position(cx: &Context, inst: Inst) -> Option<usize> {
    cx.expect(
        inst,
        &[Opcode::Invoke, Opcode::CleanupRet, Opcode::CatchSwitch],
    );
    let last = cx.open.operands(inst).len() - 1;
    let is_absent = last == 0 || cx.open.opcode(inst) == Opcode::CatchSwitch && !cx.open.mark(inst);
    (!is_absent).then_some(last)
}

pub fn LLVMGetUnwindDest(cx: &Context, inst: Inst) -> Option<Block> {
    Some(block_at(cx, inst, unwind_position(cx, inst)?))
}

pub fn LLVMSetUnwindDest(cx: &mut Context, inst: Inst, block: Block) {
    let position = unwind_position(cx, inst).or_stop("the instruction unwinds to the caller");
    cx.open.set_operand(inst, position, block.into());
}

pub fn LLVMIsConditional(cx: &Context, inst: Inst) -> bool {
    cx.open.opcode(inst) == Opcode::CondBr
}

pub fn LLVMGetCondition(cx: &Context, inst: Inst) -> Value {
    cx.expect(inst, &[Opcode::CondBr]);
    cx.open.operand(inst, 0)
}

pub fn LLVMSetCondition(cx: &mut Context, inst: Inst, condition: Value) {
    cx.expect(inst, &[Opcode::CondBr]);
    cx.open.set_operand(inst, 0, condition);
}

pub fn LLVMAddCase(cx: &mut Context, inst: Inst, value: Value, block: Block) {
    cx.expect(inst, &[Opcode::Switch]);
    cx.open.push_operands(inst, &[value, block.into()]);
}

fn case_position(cx: &Context, inst: Inst, successor: u32) -> usize {
    cx.expect(inst, &[Opcode::Switch]);
    if successor == 0 {
        stop!("the default has no value");
    }
    successor_position(cx, inst, successor) - 1
}

pub fn LLVMGetSwitchCaseValue(cx: &Context, inst: Inst, successor: u32) -> Value {
    cx.open.operand(inst, case_position(cx, inst, successor))
}

pub fn LLVMSetSwitchCaseValue(cx: &mut Context, inst: Inst, successor: u32, value: Value) {
    cx.open
        .set_operand(inst, case_position(cx, inst, successor), value);
}

pub fn LLVMAddDestination(cx: &mut Context, inst: Inst, block: Block) {
    cx.expect(inst, &[Opcode::IndirectBr]);
    cx.open.push_operands(inst, &[block.into()]);
}

pub fn LLVMAddIncoming(cx: &mut Context, phi: Inst, values: In<Value>, blocks: &[Block]) {
    cx.expect(phi, &[Opcode::Phi]);
    for (value, &block) in values.take(blocks.len()).into_iter().zip(blocks) {
        cx.open.push_operands(phi, &[value, block.into()]);
    }
}

pub fn LLVMCountIncoming(cx: &Context, phi: Inst) -> u32 {
    cx.expect(phi, &[Opcode::Phi]);
    cx.operand_count(phi) as u32
}

pub fn LLVMGetIncomingValue(cx: &Context, phi: Inst, index: u32) -> Value {
    cx.expect(phi, &[Opcode::Phi]);
    cx.open
        .operand(phi, cx.operand_position(phi, index as usize))
}

pub fn LLVMGetIncomingBlock(cx: &Context, phi: Inst, index: u32) -> Block {
    cx.expect(phi, &[Opcode::Phi]);
    block_at(cx, phi, 2 * index as usize + 1)
}

pub fn LLVMGetNumClauses(cx: &Context, pad: Inst) -> u32 {
    cx.expect(pad, &[Opcode::LandingPad]);
    cx.operand_count(pad) as u32
}

pub fn LLVMGetClause(cx: &Context, pad: Inst, index: u32) -> Value {
    cx.open
        .operand(pad, cx.operand_position(pad, index as usize))
}

pub fn LLVMAddClause(cx: &mut Context, pad: Inst, clause: Value) {
    cx.expect(pad, &[Opcode::LandingPad]);
    cx.open.push_operands(pad, &[clause]);
}

pub fn LLVMIsCleanup(cx: &Context, pad: Inst) -> bool {
    cx.expect(pad, &[Opcode::LandingPad]);
    cx.open.mark(pad)
}

pub fn LLVMSetCleanup(cx: &mut Context, pad: Inst, is_cleanup: bool) {
    cx.expect(pad, &[Opcode::LandingPad]);
    cx.open
        .set_operation(pad, cx.open.operation(pad).with(is_cleanup));
}

pub fn LLVMGetNumHandlers(cx: &Context, inst: Inst) -> u32 {
    cx.expect(inst, &[Opcode::CatchSwitch]);
    cx.operand_count(inst) as u32 - 1 - u32::from(cx.open.mark(inst))
}

pub fn LLVMAddHandler(cx: &mut Context, inst: Inst, block: Block) {
    let mut operands = cx.open.operands(inst).to_vec();
    operands.insert(LLVMGetNumHandlers(cx, inst) as usize + 1, block.into());
    cx.open.set_operands(inst, &operands);
}

pub fn LLVMGetHandlers(cx: &Context, inst: Inst, handlers: Out<Block>) {
    handlers.fill((1..=LLVMGetNumHandlers(cx, inst)).map(|it| block_at(cx, inst, it as usize)));
}

pub fn LLVMGetParentCatchSwitch(cx: &Context, pad: Inst) -> Value {
    cx.expect(pad, &[Opcode::CatchPad]);
    cx.open.operand(pad, 0)
}

pub fn LLVMSetParentCatchSwitch(cx: &mut Context, pad: Inst, parent: Value) {
    cx.expect(pad, &[Opcode::CatchPad]);
    cx.open.set_operand(pad, 0, parent);
}
