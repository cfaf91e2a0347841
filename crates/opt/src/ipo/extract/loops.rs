//! `loop-extract`: gives each loop a function of its own.
//!
//! Outer loops go first, and the new functions are then looked at in turn. That copies a loop once
//! for each loop around it, so those that lie deeper than a limit stay with their parent.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Module, Opcode};
use rustc_hash::FxHashMap;

use super::Extractor;
use super::region::Region;
use crate::Remarks;
use crate::editing::is_optimizable;

const MAX_DEPTH: u32 = 8;

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    let mut extractor = Extractor::default();
    let mut functions: Vec<_> = module.defined_functions().collect();
    functions.retain(|&function| is_optimizable(module, function));
    for _ in 0..MAX_DEPTH {
        for function in std::mem::take(&mut functions) {
            functions.extend(extractor.open(module, function, |extractor, editor, flow| {
                extract_outermost(extractor, editor, flow, remarks);
            }));
        }
    }
}

fn extract_outermost(
    extractor: &mut Extractor,
    editor: &mut Editor,
    flow: &mut Flow,
    remarks: &mut Remarks,
) {
    flow.update_loops(editor);
    let mut children: FxHashMap<Option<Block>, Vec<Block>> = FxHashMap::default();
    for &header in flow
        .nest
        .headers()
        .iter()
        .filter(|&&it| flow.nest.depth(it) <= MAX_DEPTH)
    {
        children
            .entry(flow.nest.parent(header))
            .or_default()
            .push(header);
    }
    let mut inside = |parent| children.remove(&parent).unwrap_or_default();
    let mut pending = inside(None);
    if let [only] = pending[..]
        && is_whole_function(editor, flow, only)
    {
        pending = inside(Some(only));
    }
    while let Some(header) = pending.pop() {
        let region = Region::new(editor, flow.nest.blocks(header));
        let voice = ("loop-extract", "the loop", &mut *remarks);
        if extractor
            .attempt(editor, (header, region), &[], voice)
            .is_none()
        {
            pending.extend(inside(Some(header)));
        }
    }
}

/// Whether a function only enters a loop and returns after it, as an extracted one does.
fn is_whole_function(editor: &Editor, flow: &Flow, header: Block) -> bool {
    let returns = |block| editor.opcode(editor.terminator(block)) == Opcode::Ret;
    let mut outside = editor
        .blocks()
        .skip(1)
        .filter(|&it| !flow.nest.contains(header, it));
    editor.only_successor(Block::ENTRY) == Some(header)
        && outside.all(|it| returns(it) || editor.only_successor(it).is_some_and(returns))
}
