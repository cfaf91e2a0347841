//! `loop-deletion`: removes an innermost loop that ends, and that does and gives nothing.

use lindworm_analysis::Flow;
use lindworm_analysis::effects::is_removable;
use lindworm_analysis::trips::only_test;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Opcode};

use super::Loop;

pub fn run(editor: &mut Editor, flow: &mut Flow) {
    super::simplify(editor, flow);
    for &header in flow.nest.headers() {
        if let Some(cycle) = Loop::new(editor, flow, header).filter(Loop::is_innermost)
            && is_idle(editor, &cycle)
            && ends(editor, &cycle)
            && let Some((from, exit)) = only_exit(editor, &cycle)
        {
            editor.add_incoming_like(exit, cycle.preheader, from);
            editor.remove_terminator(cycle.preheader);
            editor.at(cycle.preheader).br(exit);
        }
    }
}

fn is_idle(editor: &Editor, cycle: &Loop) -> bool {
    cycle.insts(editor).all(|inst| {
        let is_branch = matches!(
            editor.opcode(inst),
            Opcode::Br | Opcode::CondBr | Opcode::Switch
        );
        (is_branch || is_removable(editor.module, editor, inst))
            && editor
                .users(inst)
                .all(|user| cycle.contains(editor.block_of(user)))
    })
}

/// Whether the function promises progress, or a counter is sure to reach its bound.
fn ends(editor: &Editor, cycle: &Loop) -> bool {
    editor.function_has(AttributeKind::MustProgress)
        || only_test(editor, cycle, cycle.latch).is_some_and(|test| test.is_exact)
}

fn only_exit(editor: &Editor, cycle: &Loop) -> Option<(Block, Block)> {
    match cycle.exits(editor)[..] {
        [(edge, exit)] => Some((editor.block_of(edge.user), exit)),
        _ => None,
    }
}
