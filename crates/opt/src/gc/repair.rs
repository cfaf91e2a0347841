//! Makes each use of a pointer read its latest version, by way of a stack slot that is promoted.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Align, Block, Inst, Opcode, Sort};
use rustc_hash::FxHashMap;

use super::names::Names;
use crate::support::ssa;

/// Each of `versions` is a pointer, with a value that stands for it from there on.
pub fn use_latest_versions(
    editor: &mut Editor,
    names: &mut Names,
    pointers: &[Inst],
    versions: &[(Inst, Inst)],
) {
    let (mut slot_of, mut slots) = (FxHashMap::default(), Vec::new());
    for &pointer in pointers
        .iter()
        .chain(versions.iter().map(|(pointer, _)| pointer))
    {
        slot_of
            .entry(pointer)
            .or_insert_with(|| *slots.push_mut(read_from_slot(editor, pointer)));
    }
    for &(pointer, version) in versions {
        write(editor, version, slot_of[&pointer]);
    }
    let first_phi = editor.inst_count();
    if names.is_kept() {
        reorder_as_llvm(editor, &mut slots);
        // A phi is named after its slot, which tells those of one pointer from the next one's.
        for (index, &slot) in slots.iter().enumerate() {
            editor.set_name(slot, index.to_string().as_bytes());
        }
    }
    let mut flow = super::flow_of(editor);
    ssa::promote(editor, &mut flow, &slots);
    if names.is_kept() {
        present_phis(editor, names, first_phi);
    }
}

fn read_from_slot(editor: &mut Editor, pointer: Inst) -> Inst {
    let ty = editor.ty(pointer);
    let slot = editor.add_alloca(ty, Align::ONE);
    for operand in Vec::from_iter(editor.uses(pointer)) {
        let place = match editor.opcode(operand.user) {
            Opcode::Phi => editor.terminator(editor.block_of_use(operand)),
            _ => operand.user,
        };
        let load = editor.at(place).load(ty, slot.into(), Align::ONE);
        editor.set_operand(operand.user, operand.position, load);
    }
    write(editor, pointer, slot);
    slot
}

fn write(editor: &mut Editor, value: Inst, slot: Inst) {
    let place = super::place_after(editor, value);
    editor
        .at(place)
        .store(value.into(), slot.into(), Align::ONE);
}

/// LLVM promotes the slots of one block first, and fills each gap with the last slot. That decides
/// the order of its phis.
fn reorder_as_llvm(editor: &Editor, slots: &mut [Inst]) {
    let (mut index, mut end) = (0, slots.len());
    while index < end {
        let mut blocks = editor.users(slots[index]).map(|user| editor.block_of(user));
        let first = blocks.next();
        if blocks.all(|block| Some(block) == first) {
            end -= 1;
            slots.swap(index, end);
        } else {
            index += 1;
        }
    }
}

/// Gives the new phis LLVM's names, and its order of entries.
fn present_phis(editor: &mut Editor, names: &mut Names, first: usize) {
    let phis = Vec::from_iter((first..editor.inst_count()).map(Inst::from_index));
    let layout = FxHashMap::from_iter(editor.blocks().zip(0..));
    let groups = phis.chunk_by(|&a, &b| editor.name(a) == editor.name(b));
    let edges = edge_ranks(editor);
    for mut group in Vec::from_iter(groups.map(<[Inst]>::to_vec)) {
        group.order_by_key(|&phi| layout[&editor.block_of(phi)]);
        for (version, phi) in group.into_iter().enumerate() {
            names.set(editor, phi, &format!(".{version}"));
            let mut entries = Vec::from_iter(editor.incoming(phi));
            entries.order_by_key(|&(_, from)| edges[&(from, editor.block_of(phi))]);
            let operands = entries
                .iter()
                .flat_map(|&(value, from)| [value, from.into()]);
            editor.set_operands(phi, &Vec::from_iter(operands));
        }
    }
}

/// The order in which a depth-first search takes the edges.
fn edge_ranks(editor: &Editor) -> FxHashMap<(Block, Block), usize> {
    let (mut ranks, mut is_visited) = (FxHashMap::default(), vec![false; editor.block_count()]);
    let mut pending = vec![(Block::ENTRY, Block::ENTRY)];
    while let Some(edge @ (_, block)) = pending.pop() {
        let rank = ranks.len();
        ranks.entry(edge).or_insert(rank);
        if !std::mem::replace(&mut is_visited[block.index()], true) {
            let first = pending.len();
            pending.extend(editor.successors(block).map(|next| (block, next)));
            pending[first..].reverse();
        }
    }
    ranks
}
