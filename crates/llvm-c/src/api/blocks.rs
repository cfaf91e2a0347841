//! Basic blocks.

use super::builder::Builder;
use crate::prelude::*;

pub fn LLVMBasicBlockAsValue(block: Option<Block>) -> Option<Value> {
    block.map(Value::from)
}

pub fn LLVMValueIsBasicBlock(value: Value) -> bool {
    value.as_block().is_some()
}

pub fn LLVMValueAsBasicBlock(value: Option<Value>) -> Option<Block> {
    Some(value?.as_block().or_stop("expected a block"))
}

pub fn LLVMGetBasicBlockName(cx: &mut Context, block: Block) -> Chars {
    let name = cx.name(block.into());
    cx.keep(&name)
}

pub fn LLVMGetBasicBlockParent(cx: &Context, block: Block) -> Option<Global> {
    cx.function_of(block.into())
}

pub fn LLVMGetBasicBlockTerminator(cx: &Context, block: Block) -> Option<Inst> {
    cx.open.terminator(block)
}

pub fn LLVMCountBasicBlocks(cx: &Context, function: Global) -> u32 {
    cx.open.blocks(cx.body(function)).count() as u32
}

pub fn LLVMGetBasicBlocks(cx: &Context, function: Global, blocks: Out<Block>) {
    blocks.fill(cx.open.blocks(cx.body(function)));
}

pub fn LLVMGetFirstBasicBlock(cx: &Context, function: Global) -> Option<Block> {
    cx.open.first_block(cx.body(function))
}

family! { LLVMGetFirstBasicBlock: LLVMGetEntryBasicBlock(); }

pub fn LLVMGetLastBasicBlock(cx: &Context, function: Global) -> Option<Block> {
    cx.open.last_block(cx.body(function))
}

pub fn LLVMGetNextBasicBlock(cx: &Context, block: Block) -> Option<Block> {
    cx.open.next_block(block)
}

pub fn LLVMGetPreviousBasicBlock(cx: &Context, block: Block) -> Option<Block> {
    cx.open.previous_block(block)
}

pub fn LLVMGetFirstInstruction(cx: &Context, block: Block) -> Option<Inst> {
    cx.open.first(block)
}

pub fn LLVMGetLastInstruction(cx: &Context, block: Block) -> Option<Inst> {
    cx.open.last(block)
}

fn create(cx: &mut Context, name: &[u8]) -> Block {
    let block = cx.open.add_block();
    cx.give_name(block.into(), name);
    block
}

/// Moves a block from wherever it is.
fn place(cx: &mut Context, block: Block, function: Global, before: Option<Block>) {
    if before == Some(block) {
        return;
    }
    if cx.function_of(block.into()) != Some(function) {
        cx.note_arrival(block.into());
    }
    cx.open.detach_block(block);
    cx.open.place_block(block, cx.body(function), before);
}

fn parent(cx: &Context, block: Block) -> Global {
    cx.function_of(block.into())
        .or_stop("the block is in no function")
}

pub fn LLVMCreateBasicBlockInContext(cx: &mut Context, _context: ContextRef, name: Name) -> Block {
    create(cx, name)
}

pub fn LLVMAppendBasicBlock(cx: &mut Context, function: Global, name: Name) -> Block {
    let block = create(cx, name);
    cx.open.place_block(block, cx.body(function), None);
    block
}

pub fn LLVMAppendBasicBlockInContext(
    cx: &mut Context,
    _context: ContextRef,
    function: Global,
    name: Name,
) -> Block {
    LLVMAppendBasicBlock(cx, function, name)
}

pub fn LLVMInsertBasicBlock(cx: &mut Context, before: Block, name: Name) -> Block {
    let block = create(cx, name);
    LLVMMoveBasicBlockBefore(cx, block, before);
    block
}

pub fn LLVMInsertBasicBlockInContext(
    cx: &mut Context,
    _context: ContextRef,
    before: Block,
    name: Name,
) -> Block {
    LLVMInsertBasicBlock(cx, before, name)
}

pub fn LLVMAppendExistingBasicBlock(cx: &mut Context, function: Global, block: Block) {
    place(cx, block, function, None);
}

pub fn LLVMInsertExistingBasicBlockAfterInsertBlock(
    cx: &mut Context,
    builder: &Builder,
    block: Block,
) {
    let current = builder.block(cx).or_stop("the builder has no position");
    LLVMMoveBasicBlockAfter(cx, block, current);
}

pub fn LLVMMoveBasicBlockBefore(cx: &mut Context, block: Block, other: Block) {
    place(cx, block, parent(cx, other), Some(other));
}

pub fn LLVMMoveBasicBlockAfter(cx: &mut Context, block: Block, other: Block) {
    place(cx, block, parent(cx, other), cx.open.next_block(other));
}

pub fn LLVMRemoveBasicBlockFromParent(cx: &mut Context, block: Block) {
    cx.settle_names();
    cx.open.detach_block(block);
}

pub fn LLVMDeleteBasicBlock(cx: &mut Context, block: Block) {
    cx.erase_block(block);
}
