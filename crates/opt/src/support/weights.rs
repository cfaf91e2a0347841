//! Branch weights.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, MetadataKind, Opcode, Type};

/// The weights of a conditional branch's two edges.
pub fn weights(editor: &Editor, branch: Inst) -> Option<[u32; 2]> {
    let module = editor.module;
    let node = editor
        .attachment(branch, MetadataKind::PROF)
        .filter(|_| editor.opcode(branch) == Opcode::CondBr)?;
    let [yes, no] = module
        .metadata
        .operands(node)
        .last_chunk()?
        .map(|it| module.as_unsigned(module.metadata.constant(it?)?));
    Some([yes? as u32, no? as u32])
}

/// Gives a conditional branch's two edges their weights.
pub fn set_weights(editor: &mut Editor, branch: Inst, weights: [u32; 2]) {
    let (module, metadata) = (editor.module, &editor.module.metadata);
    let [yes, no] = weights.map(|it| metadata.add_constant(module.int(Type::I32, it.into())));
    let node = metadata.add_tuple([metadata.add_string("branch_weights"), yes, no]);
    editor.set_attachment(branch, MetadataKind::PROF, Some(node));
}

/// Whether a branch nearly always goes one way.
pub fn is_lopsided(editor: &Editor, branch: Inst) -> bool {
    weights(editor, branch).is_some_and(|[yes, no]| yes.max(no) / 99 >= yes.min(no).max(1))
}

/// For each block, whether it rarely runs: it ends in `unreachable`, or every way to it passes an
/// exception or an edge that is weighed as unlikely.
pub fn cold_blocks(editor: &Editor, flow: &Flow) -> Vec<bool> {
    let mut is_cold = vec![false; editor.block_count()];
    for &block in &flow.order()[1..] {
        let is_rare = |&from: &Block| {
            let branch = editor.terminator(from);
            let is_unlikely = |[yes, no]: [u32; 2]| {
                editor.block_operand(branch, if yes < no { 1 } else { 2 }) == block
            };
            is_cold[from.index()]
                || flow.rank(from) >= flow.rank(block)
                || is_lopsided(editor, branch) && weights(editor, branch).is_some_and(is_unlikely)
        };
        let is_dead_end = editor.opcode(editor.terminator(block)) == Opcode::Unreachable;
        is_cold[block.index()] = is_dead_end
            || editor.is_pad(block)
            || flow.graph.predecessors(block).iter().all(is_rare);
    }
    is_cold
}

/// Changes over a conditional branch's destinations, and their weights.
pub fn swap_destinations(editor: &mut Editor, branch: Inst) {
    let [_, yes, no] = editor.first_operands(branch);
    editor.set_operand(branch, 1, no);
    editor.set_operand(branch, 2, yes);
    if let Some([yes, no]) = weights(editor, branch) {
        set_weights(editor, branch, [no, yes]);
    }
}
