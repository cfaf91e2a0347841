//! `mem2reg`: turns stack slots that are only loaded and stored whole into SSA values.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst};

use crate::support::ssa::{is_promotable, promote};

/// Promotes every slot that can be.
pub fn run(editor: &mut Editor, flow: &mut Flow) {
    let insts = editor.block_insts(Block::ENTRY);
    let slots: Vec<Inst> = insts.filter(|&inst| is_promotable(editor, inst)).collect();
    promote(editor, flow, &slots);
}
