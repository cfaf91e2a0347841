//! Merges what both sides of a branch start with, and what all ways into a block end with.

use lindworm_analysis::effects::is_duplicable;
use lindworm_ir::edit::Editor;
use lindworm_ir::intrinsics::may_become_variable;
use lindworm_ir::{Block, Inst, Opcode, Value};
use smallvec::SmallVec;

use crate::support::frames::is_tied_to_return;
use crate::support::merging::{merge_paths, same_operation};

/// Code is not sunk from more blocks than this.
const MAX_SOURCES: usize = 8;

fn can_move(editor: &Editor, inst: Inst) -> bool {
    let opcode = editor.opcode(inst);
    let is_fixed = opcode.is_terminator() || opcode.is_pad() || opcode == Opcode::Phi;
    !is_fixed && is_duplicable(editor.module, editor, inst) && !is_tied_to_return(editor, inst)
}

/// Moves the first instruction of both sides to before the branch, if it is the same.
pub fn hoist(editor: &mut Editor, branch: Inst) -> bool {
    let first_of = |position| {
        let side = editor.block_operand(branch, position);
        editor.only_predecessor(side).and(editor.first(side))
    };
    let (Some(kept), Some(gone)) = (first_of(1), first_of(2)) else {
        return false;
    };
    let fits = same_operation(editor, kept, gone)
        && editor.operands(kept) == editor.operands(gone)
        && can_move(editor, kept);
    if fits {
        merge_paths(editor, kept, gone);
        editor.move_to(kept, branch);
        editor.replace(gone, kept);
    }
    fits
}

/// Moves the last instruction of all blocks that lead to `join` into it, if they differ in at most
/// one operand.
pub fn sink(editor: &mut Editor, join: Block) -> bool {
    try_sink(editor, join).is_some()
}

fn try_sink(editor: &mut Editor, join: Block) -> Option<()> {
    let last_of = |from| {
        editor
            .only_successor(from)
            .filter(|_| from != join)
            .and(editor.previous(editor.terminator(from)))
    };
    let lasts: SmallVec<[Inst; 4]> = editor
        .predecessors(join)
        .take(MAX_SOURCES + 1)
        .map(last_of)
        .collect::<Option<_>>()?;
    let kept = *lasts
        .first()
        .filter(|_| (2..=MAX_SOURCES).contains(&lasts.len()))?;
    let result = editor.only_user(kept);
    let is_alike = |&inst: &Inst| {
        let is_used_alike = match result {
            Some(phi) => {
                editor.only_user(inst) == Some(phi)
                    && editor.opcode(phi) == Opcode::Phi
                    && editor.block_of(phi) == join
            }
            None => !editor.is_used(inst),
        };
        is_used_alike
            && same_operation(editor, kept, inst)
            && editor.operands(inst).len() == editor.operands(kept).len()
    };
    if !can_move(editor, kept) || !lasts.iter().all(is_alike) {
        return None;
    }
    // A value that is defined in `join` would be that of the next time round.
    let is_stale = |value: Value| {
        value
            .as_inst()
            .is_some_and(|it| editor.block_of(it) == join)
    };
    let differs = |&position: &usize| {
        let operand = editor.operand(kept, position);
        is_stale(operand)
            || lasts
                .iter()
                .any(|&it| editor.operand(it, position) != operand)
    };
    let mut differing = (0..editor.operands(kept).len()).filter(differs);
    let (position, None) = (differing.next(), differing.next()) else {
        return None;
    };
    if let Some(position) = position {
        let ty = editor.value_type(editor.operand(kept, position));
        let can_vary = |&inst: &Inst| {
            may_become_variable(editor.module, editor, inst, position)
                && editor.value_type(editor.operand(inst, position)) == ty
        };
        // A merged address hides what it points to, and a merged literal costs a register.
        let is_cheap = match editor.opcode(kept) {
            Opcode::Store => position == 0,
            Opcode::Call => position > 0 && (!ty.is_pointer() || editor.intrinsic(kept).is_none()),
            Opcode::Load | Opcode::GetElementPtr => false,
            _ => editor.operand(kept, position).as_inst().is_some(),
        };
        if !is_cheap || !lasts.iter().all(can_vary) {
            return None;
        }
        let phi = editor.add_phi(join, ty);
        for &inst in &lasts {
            editor.add_incoming(phi, editor.operand(inst, position), editor.block_of(inst));
        }
        editor.set_operand(kept, position, phi);
    }
    editor.move_to(kept, editor.insertion_point(join));
    if let Some(phi) = result {
        editor.replace(phi, kept);
    }
    for &gone in &lasts[1..] {
        merge_paths(editor, kept, gone);
        editor.remove(gone);
    }
    Some(())
}
