//! Copies code for some of the paths through it.
//!
//! Values that are used outside the copied blocks go through stack slots for a while. The caller
//! promotes those when it has made all its copies, which builds the phis once for all of them.

use lindworm_analysis::effects::is_duplicable;
use lindworm_ir::edit::{Copies, Editor, Use};
use lindworm_ir::{Block, Inst, Opcode};
use lindworm_target::Machine;
use smallvec::SmallVec;

use crate::support::ssa::demote;

/// What copying a block adds to the code, if it may be copied and that is at most `limit`.
pub fn copy_cost(editor: &Editor, target: &Machine, block: Block, limit: usize) -> Option<usize> {
    let (mut cost, mut count) = (0, 0);
    for inst in editor.block_insts(block) {
        count += 1;
        if !is_duplicable(editor.module, editor, inst) || editor.opcode(inst) == Opcode::Invoke {
            return None;
        }
        cost += target.copying_cost(editor.module, editor, inst);
        if cost > limit || count > 64 + 2 * limit {
            return None;
        }
    }
    Some(cost)
}

/// Demotes the values of some blocks that are used in blocks that are not `inside`.
pub fn demote_escaping(
    editor: &mut Editor,
    blocks: &[Block],
    is_inside: impl Fn(Block) -> bool,
    slots: &mut Vec<Inst>,
) {
    for &block in blocks {
        let mut next = editor.first(block);
        while let Some(inst) = next {
            next = editor.next(inst);
            let outside: SmallVec<[Use; 8]> = editor
                .uses(inst)
                .filter(|&it| !is_inside(editor.block_of_use(it)))
                .collect();
            let slot = (!outside.is_empty()).then(|| demote(editor, inst, &outside));
            slots.extend(slot);
            if editor.has_records() {
                editor.suspend_records(inst, &is_inside, slot);
            }
        }
    }
}

/// Gives some edges into a block a copy of their own, which goes straight to `target` if there is one.
pub fn copy_for_edges(
    editor: &mut Editor,
    block: Block,
    edges: &[Use],
    target: Option<Block>,
    slots: &mut Vec<Inst>,
) -> Block {
    demote_escaping(editor, &[block], |other| other == block, slots);
    let (copy, mut copies) = (editor.split_edges(edges, block), Copies::default());
    editor.name_block_after(copy, block, ".copy");
    for phi in editor.phi_list(block) {
        copies.set(phi, editor.incoming_value(phi, copy));
    }
    editor.remove_terminator(copy);
    let terminator = editor.terminator(block);
    let mut next = Some(editor.first_non_phi(block));
    while let Some(inst) = next {
        next = editor.next(inst);
        match target.filter(|_| inst == terminator) {
            Some(target) => {
                let location = editor.location(inst);
                let branch = editor.at(copy).located(location).br(target);
                editor.duplicate_records(inst, branch, &copies);
                branch
            }
            None => editor.duplicate_with(inst, copy, &mut copies),
        };
    }
    add_entries_for_copy(editor, block, copy, &copies, |_| true);
    copy
}

/// Gives the phis of some of a copy's successors the entries that match the original's.
pub fn add_entries_for_copy(
    editor: &mut Editor,
    original: Block,
    copy: Block,
    copies: &Copies,
    chosen: impl Fn(Block) -> bool,
) {
    for successor in editor
        .successors(copy)
        .filter(|&it| chosen(it))
        .collect::<SmallVec<[_; 4]>>()
    {
        for phi in editor.phi_list(successor) {
            editor.add_incoming(phi, copies.of(editor.incoming_value(phi, original)), copy);
        }
    }
}
