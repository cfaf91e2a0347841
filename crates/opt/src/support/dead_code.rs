//! Removes instructions whose results nothing observable needs.
//!
//! `dce` removes what is unused, and what that leaves unused. `adce` marks from side effects
//! backwards, so dead cycles of phis go too. Both take linear time and leave the edges alone.

use lindworm_analysis::effects::is_removable;
use lindworm_ir::Inst;
use lindworm_ir::edit::Editor;
use smallvec::{SmallVec, smallvec};

#[inline]
pub fn is_dead(editor: &Editor, inst: Inst) -> bool {
    !editor.is_used(inst) && is_removable(editor.module, editor, inst)
}

/// Removes an instruction, and then whatever only it kept alive.
pub fn remove_with_operands(editor: &mut Editor, inst: Inst) {
    remove_with_operands_unless(editor, inst, |_, _| false);
}

/// The same, but it leaves the operands that are to be spared.
pub fn remove_with_operands_unless(
    editor: &mut Editor,
    inst: Inst,
    mut is_spared: impl FnMut(&Editor, Inst) -> bool,
) {
    let mut pending: SmallVec<[Inst; 8]> = smallvec![inst];
    while let Some(inst) = pending.pop() {
        if !editor.is_placed(inst) {
            continue;
        }
        editor.remove(inst);
        let operands = editor.operands(inst).iter().filter_map(|it| it.as_inst());
        pending.extend(
            operands.filter(|&it| {
                editor.is_placed(it) && is_dead(editor, it) && !is_spared(editor, it)
            }),
        );
    }
}

pub fn remove_unused(editor: &mut Editor) {
    for inst in editor
        .insts()
        .filter(|&it| is_dead(editor, it))
        .collect::<Vec<_>>()
    {
        remove_with_operands(editor, inst);
    }
}

pub fn remove_unneeded(editor: &mut Editor) {
    let [mut optional, mut pending] = [(); 2].map(|()| Vec::with_capacity(editor.size()));
    for inst in editor.insts() {
        match is_removable(editor.module, editor, inst) {
            true => optional.push(inst),
            false => pending.push(inst),
        }
    }
    let mut is_needed = vec![false; editor.inst_count()];
    while let Some(inst) = pending.pop() {
        let operands = editor.operands(inst).iter().filter_map(|it| it.as_inst());
        pending.extend(operands.filter(|it| !std::mem::replace(&mut is_needed[it.index()], true)));
    }
    optional.retain(|inst| !is_needed[inst.index()]);
    for inst in optional.into_iter().rev() {
        editor.remove(inst);
    }
}
