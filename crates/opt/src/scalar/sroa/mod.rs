//! `sroa`: cuts stack slots into the pieces that are used apart, and makes values of the pieces.
//!
//! A slot is cut if every use of it lies at a known offset. Promoting one slot can reveal the uses
//! of another whose address it held, so there are a few rounds, each of about linear time.

mod partition;
mod prepare;
mod rewrite;
mod slices;

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode};

use crate::support::ssa::{is_plain_slot, is_promotable, promote};

const MAX_ROUNDS: usize = 5;

/// How often, on average, a slot may be looked at in one round, as cuts spread through copies.
const VISITS_PER_SLOT: usize = 8;

fn slots(editor: &Editor) -> Vec<Inst> {
    editor
        .block_insts(Block::ENTRY)
        .filter(|&inst| is_plain_slot(editor, inst))
        .collect()
}

pub fn run(editor: &mut Editor, flow: &mut Flow) {
    for round in 0..MAX_ROUNDS {
        let (mut ready, mut pending): (Vec<_>, Vec<_>) = slots(editor)
            .into_iter()
            .partition(|&it| is_promotable(editor, it));
        let holds_address = |&slot: &Inst| editor.allocation(slot).ty.is_pointer();
        // A front end keeps every address in a slot at first, which hides most uses of the others.
        let waits = round == 0 && ready.iter().any(holds_address);
        let mut budget = if waits {
            0
        } else {
            VISITS_PER_SLOT * (pending.len() + 8)
        };
        let has_others = !pending.is_empty();
        while budget > 0
            && let Some(slot) = pending.pop()
        {
            budget -= 1;
            if editor.is_placed(slot) && !is_promotable(editor, slot) {
                cut(editor, slot, &mut pending);
            }
        }
        if has_others && !waits {
            ready = slots(editor);
            ready.retain(|&slot| is_promotable(editor, slot));
        }
        let may_reveal = ready.iter().any(|&slot| holds_local_address(editor, slot));
        promote(editor, flow, &ready);
        if !has_others || !(waits || may_reveal) {
            return;
        }
    }
}

fn holds_local_address(editor: &Editor, slot: Inst) -> bool {
    let is_local = |store| {
        let object =
            lindworm_analysis::address::underlying_object(editor, editor.operand(store, 0));
        editor.made_by(object, Opcode::Alloca).is_some()
    };
    editor
        .users(slot)
        .any(|user| editor.opcode(user) == Opcode::Store && is_local(user))
}

/// Cuts one slot if it can be, and lists the slots that may be cut further because of that.
fn cut(editor: &mut Editor, slot: Inst, pending: &mut Vec<Inst>) {
    let Some(uses) = slices::collect(editor, slot) else {
        return;
    };
    if !uses.obstacles.is_empty() {
        if prepare::remove_obstacles(editor, &uses.obstacles) {
            pending.push(slot);
        }
        return;
    }
    if let Some(pieces) = partition::partition(editor, slot, &uses.slices) {
        rewrite::rewrite(editor, slot, &uses, &pieces, pending);
    }
}
