//! Which funclet each block belongs to. The edges say it, so bundles need not. Linear time.

use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, Error, Inst, Opcode, Result, Sort};
use rustc_hash::FxHashMap;

use crate::support::duplicate::copy_for_edges;

/// For each block, the entry or the block of the pad that it runs under.
pub(super) type Owners = FxHashMap<Block, Block>;

/// Gives each block one owner, and removes those that nothing reaches.
///
/// An exception that leaves a cleanup ends the program, so an `invoke` there becomes a `call`. Front
/// ends share a dead end among funclets, and each gets a copy: to Windows' unwinder, a jump out of a
/// funclet is the end of an epilogue.
pub(super) fn settle(editor: &mut Editor) -> Result<Owners> {
    let catches_in_cleanup = editor.blocks().any(|block| {
        let last = editor.terminator(block);
        editor.opcode(last) == Opcode::CatchSwitch
            && parent(editor, last).is_some_and(|it| editor.opcode(it) == Opcode::CleanupPad)
    });
    let mut owners = Owners::from_iter([(Block::ENTRY, Block::ENTRY)]);
    let (mut pending, mut strangers) = (vec![Block::ENTRY], Vec::new());
    while let Some(block) = pending.pop() {
        let (owner, last) = (owners[&block], editor.terminator(block));
        if editor.opcode(last) == Opcode::Invoke && is_cleanup(editor, owner) && !catches_in_cleanup
        {
            editor.invoke_to_call(last);
        }
        let user = editor.terminator(block);
        let onward = owner_after(editor, user).unwrap_or(owner);
        for (position, operand) in editor.operands(user).iter().enumerate() {
            let Some(next) = operand.as_block() else {
                continue;
            };
            let wanted = if editor.is_pad(next) { next } else { onward };
            let owner = *owners.entry(next).or_insert_with(|| {
                pending.push(next);
                wanted
            });
            strangers.extend((owner != wanted).then_some((next, wanted, Use { user, position })));
        }
    }
    strangers.order_by_key(|it| (it.0, it.1));
    for group in strangers.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)) {
        let (shared, owner, _) = group[0];
        let is_dead_end = editor.opcode(editor.terminator(shared)) == Opcode::Unreachable;
        if !is_dead_end || editor.has_label(shared) {
            return Err(Error::unsupported(
                "a block that belongs to several funclets",
            ));
        }
        let edges = Vec::from_iter(group.iter().map(|it| it.2));
        let copy = copy_for_edges(editor, shared, &edges, None, &mut Vec::new());
        owners.insert(copy, owner);
    }
    let unreached = Vec::from_iter(editor.blocks().filter(|it| !owners.contains_key(it)));
    editor.remove_blocks(&unreached);
    Ok(owners)
}

/// The pad that a pad lies within, or that a `catchret` leaves.
fn parent(editor: &Editor, inst: Inst) -> Option<Inst> {
    editor.operand(inst, 0).as_inst()
}

fn is_cleanup(editor: &Editor, owner: Block) -> bool {
    owner != Block::ENTRY && editor.opcode(editor.first_non_phi(owner)) == Opcode::CleanupPad
}

/// Where a terminator goes back to, if it is a `catchret`.
fn owner_after(editor: &Editor, terminator: Inst) -> Option<Block> {
    let leaving = editor.made_by(terminator.into(), Opcode::CatchRet)?;
    let switch = parent(editor, parent(editor, leaving)?)?;
    Some(parent(editor, switch).map_or(Block::ENTRY, |pad| editor.block_of(pad)))
}
