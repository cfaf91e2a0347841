//! `sink`: moves an instruction down to the one block that uses it, so that other paths skip it.
//!
//! It never moves into a loop, and a load moves only to just after its own block. Linear time.

use lindworm_analysis::Flow;
use lindworm_analysis::alias::{Location, may_go_stale};
use lindworm_analysis::effects::{is_pure, writes_memory};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode};

const MAX_USES: usize = 16;

pub fn run(editor: &mut Editor, flow: &mut Flow) {
    flow.update_loops(editor);
    for &block in flow.order().iter().rev() {
        let (mut next, mut memory_changes) = (Some(editor.terminator(block)), false);
        while let Some(inst) = next {
            next = editor.previous(inst);
            let is_load = editor.opcode(inst) == Opcode::Load && editor.access(inst).is_plain();
            memory_changes = memory_changes || writes_memory(editor.module, editor, inst);
            let Some(target) = only_using_block(editor, inst) else {
                continue;
            };
            let is_next = editor.only_predecessor(target) == Some(block);
            let is_no_hotter = is_next
                || flow.nest.innermost(target) == flow.nest.innermost(block)
                    && !flow.starts_cycle(target);
            let may_move = if is_load {
                is_next && !memory_changes && !may_go_stale(editor, &Location::of(editor, inst))
            } else {
                is_no_hotter && is_pure(editor.module, editor, inst)
            };
            if may_move && !editor.opcode(editor.insertion_point(target)).is_pad() {
                editor.move_to(inst, editor.insertion_point(target));
            }
        }
    }
}

/// The one block that uses a value, unless that is its own.
fn only_using_block(editor: &Editor, inst: Inst) -> Option<Block> {
    let mut blocks = editor.uses(inst).map(|by| editor.block_of_use(by));
    let first = blocks.next().filter(|&it| it != editor.block_of(inst))?;
    (blocks.by_ref().take(MAX_USES).all(|block| block == first) && blocks.next().is_none())
        .then_some(first)
}
