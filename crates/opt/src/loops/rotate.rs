//! `loop-rotate`: turns `while (c) body` into `if (c) do body while (c)`.
//!
//! The edges that enter a loop get their own copy of its header, if that is short and may leave the
//! loop. The body then certainly runs once the loop is entered, which `licm` needs.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Opcode};
use lindworm_target::Machine;

use super::{can_gather, edges_into};
use crate::support::duplicate::{copy_cost, copy_for_edges};
use crate::support::ssa::promote;

const MAX_COST: usize = 16;

pub fn run(editor: &mut Editor, flow: &mut Flow, target: &Machine) {
    flow.update_loops(editor);
    let (mut slots, mut rotated) = (Vec::new(), Vec::new());
    // Outer loops go first, so that each new block lies outside the loops that are still to come.
    for &header in flow.nest.headers().iter().rev() {
        let leaves = |block: Block| {
            editor.opcode(editor.terminator(block)) == Opcode::CondBr
                && editor
                    .successors(block)
                    .any(|to| !flow.nest.contains(header, to))
        };
        let (back, entering) = edges_into(editor, flow, header);
        let is_rotated = back.iter().all(|edge| leaves(editor.block_of(edge.user)));
        let goes_round_itself = editor.successors(header).any(|to| to == header);
        let is_short = || copy_cost(editor, target, header, MAX_COST).is_some();
        if leaves(header)
            && !is_rotated
            && !goes_round_itself
            && can_gather(editor, &entering, header)
            && is_short()
        {
            copy_for_edges(editor, header, &entering, None, &mut slots);
            rotated.push(header);
        }
    }
    for header in rotated {
        if editor
            .only_predecessor(header)
            .and_then(|latch| editor.only_successor(latch))
            .is_some()
            && !editor.has_label(header)
        {
            editor.merge_into_predecessor(header);
        }
    }
    promote(editor, flow, &slots);
}
