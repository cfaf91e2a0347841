//! Passes on natural loops, and the shape that they want loops to have.

pub mod deletion;
mod expander;
mod fast_path;
pub mod idiom;
pub mod indvars;
pub mod licm;
pub mod load_elimination;
mod promotion;
pub mod reduce;
pub mod regroup;
pub mod rotate;
pub mod unroll;
pub mod unroll_partly;
pub mod vectorize;

use lindworm_analysis::simple_loop::{Edges, edges_into};
use lindworm_analysis::{Flow, Loop};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, MetadataKind, Opcode};

/// `loop-simplify`: gives each loop one block that leads into it and one that leads back, where the
/// edges allow that. Leaves the loops of `flow` up to date.
pub fn simplify(editor: &mut Editor, flow: &mut Flow) {
    flow.update(editor);
    let headers = flow.order().iter().rev().copied();
    for header in headers.filter(|&it| flow.starts_loop(it)) {
        let (back, entering) = edges_into(editor, flow, header);
        let is_preheader = |edge: &Use| editor.opcode(edge.user) == Opcode::Br;
        if !matches!(&entering[..], [only] if is_preheader(only))
            && can_gather(editor, &entering, header)
        {
            let preheader = editor.split_edges(&entering, header);
            editor.name_block_after(preheader, header, ".preheader");
        }
        if back.len() > 1 && can_gather(editor, &back, header) {
            // Edges with different hints close different loops of the source.
            let hints_of = |edge: &Use| editor.attachment(edge.user, MetadataKind::LOOP);
            let hints =
                hints_of(&back[0]).filter(|&it| back.iter().all(|edge| hints_of(edge) == Some(it)));
            let latch = editor.split_edges(&back, header);
            editor.set_attachment(editor.terminator(latch), MetadataKind::LOOP, hints);
        }
    }
    flow.update_loops(editor);
}

fn can_gather(editor: &Editor, edges: &[Use], to: Block) -> bool {
    edges
        .iter()
        .all(|edge| editor.can_split_edge(editor.block_of(edge.user), to))
}

/// Gives each innermost loop to `visit`, which may add blocks outside it. Says whether code was added.
fn for_innermost(
    editor: &mut Editor,
    flow: &mut Flow,
    mut visit: impl FnMut(&mut Editor, Loop),
) -> bool {
    simplify(editor, flow);
    let size = editor.inst_count();
    for &header in flow.nest.headers() {
        if let Some(cycle) = Loop::new(editor, flow, header).filter(Loop::is_innermost) {
            visit(editor, cycle);
        }
    }
    editor.inst_count() != size
}
