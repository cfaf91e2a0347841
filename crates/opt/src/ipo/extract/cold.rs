//! `hotcoldsplit`: moves the code that rarely runs out of its function.
//!
//! A block is cold if it makes a `cold` call, handles an exception, ends the program by a fault, is
//! reached by an edge that weights call unlikely, or leads only to cold blocks. A region is a cold
//! block with all that it dominates. A budget on refused regions keeps the time linear.

use lindworm_analysis::Flow;
use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Module, Opcode};

use super::Extractor;
use super::region::{Refusal, Region};
use crate::Remarks;
use crate::editing::is_optimizable;
use crate::support::ssa::is_lifetime_marker;
use crate::support::weights::{is_lopsided, weights};

/// How many times over a function's blocks may be looked at.
const BUDGET: usize = 8;

/// Functions that are cold as a whole, that the user placed, or whose reports name their frame.
const LEFT_ALONE: [AttributeKind; 8] = [
    Cold,
    NoReturn,
    AlwaysInline,
    NoInline,
    SanitizeAddress,
    SanitizeHwAddress,
    SanitizeThread,
    SanitizeMemory,
];

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    let mut extractor = Extractor::default();
    for function in module.defined_functions().collect::<Vec<_>>() {
        let list = module.function(function).attributes;
        let is_left_alone = LEFT_ALONE
            .iter()
            .any(|&it| module.attributes.function_has(list, it));
        if !is_left_alone && is_optimizable(module, function) {
            extractor.open(module, function, |extractor, editor, flow| {
                split(extractor, editor, flow, remarks);
            });
        }
    }
}

fn split(extractor: &mut Extractor, editor: &mut Editor, flow: &Flow, remarks: &mut Remarks) {
    let mut is_cold = cold_blocks(editor, flow);
    if is_cold[Block::ENTRY.index()] {
        return;
    }
    let mut budget = BUDGET * flow.order().len();
    for &header in &flow.order()[1..] {
        let parent = flow
            .dominators()
            .parent(header)
            .expect("it is not the entry");
        is_cold[header.index()] |= is_cold[parent.index()];
        let blocks = flow.dominators().subtree(header);
        if !is_cold[header.index()]
            || !editor.has_block(header)
            || editor.is_pad(header)
            || blocks.len() > budget
        {
            continue;
        }
        budget -= blocks.len();
        let region = Region::new(editor, blocks).and_then(|it| worthwhile(editor, it));
        let voice = ("hotcoldsplit", "the cold code", &mut *remarks);
        if let Some(extracted) =
            extractor.attempt(editor, (header, region), &[Cold, MinSize], voice)
        {
            keep_out_of_line(editor, extracted.call);
        }
    }
}

fn keep_out_of_line(editor: &mut Editor, call: Inst) {
    let (attributes, list) = (&editor.module.attributes, editor.call(call).attributes);
    let set = attributes.with(attributes.function(list), [NoInline.into()]);
    editor.call_mut(call).attributes = attributes.with_function(list, set);
}

fn cold_blocks(editor: &Editor, flow: &Flow) -> Vec<bool> {
    let mut is_cold = vec![false; editor.block_count()];
    for &block in flow.order().iter().rev() {
        let mut successors = editor.successors(block).peekable();
        let leads_to_cold = successors.peek().is_some() && successors.all(|it| is_cold[it.index()]);
        is_cold[block.index()] = leads_to_cold || is_rare(editor, block);
    }
    is_cold
}

fn is_rare(editor: &Editor, block: Block) -> bool {
    let calls = |inst, kind| {
        editor.opcode(inst).is_call() && CallFacts::of(editor.module, editor, inst).has(kind)
    };
    let end = editor.terminator(block);
    // `exit` and `longjmp` do not return either, and may be the usual way on.
    let leaves = editor.previous(end).is_some_and(|it| calls(it, NoReturn));
    let is_unlikely = |from| {
        let branch = editor.terminator(from);
        weights(editor, branch).is_some_and(|[yes, no]| {
            is_lopsided(editor, branch)
                && editor.block_operand(branch, if yes < no { 1 } else { 2 }) == block
        })
    };
    editor.is_pad(block)
        || editor.opcode(end) == Opcode::Resume
        || editor.opcode(end) == Opcode::Unreachable && !leaves
        || editor.block_insts(block).any(|it| calls(it, Cold))
        || editor.only_predecessor(block).is_some_and(is_unlikely)
}

/// Compares the region's code with that of a call: a unit for each instruction and each argument.
fn worthwhile(editor: &Editor, region: Region) -> Result<Region, Refusal> {
    let size = |inst| match editor.opcode(inst) {
        _ if is_lifetime_marker(editor, inst) => 0,
        opcode if opcode.is_call() => 1 + editor.call(inst).argument_count as usize,
        opcode => usize::from(opcode != Opcode::Phi && !opcode.is_terminator()),
    };
    let (inputs, outputs) = (region.inputs(editor).len(), region.outputs(editor).len());
    let call = 2 + inputs + 3 * outputs + region.exits(editor).len();
    match region.insts(editor).map(size).sum::<usize>() > call {
        true => Ok(region),
        false => Err("calling it would take as much code"),
    }
}
