//! Holds memory that a loop keeps updating in a value: loaded before the loop, stored after it.
//!
//! No store is invented that another thread could see: one of the loop's is certain to run, or the
//! memory is a stack slot whose address has not escaped.

use lindworm_analysis::address::is_dereferenceable;
use lindworm_analysis::alias::{Aliases, Location};
use lindworm_analysis::effects::{goes_on, reads_memory, writes_memory};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, MetadataKind, Opcode, Sort, Type};
use smallvec::SmallVec;

use super::licm::Certainty;
use super::{Edges, Loop, can_gather};

const MAX_ACCESSES: usize = 96;
const MAX_EXITS: usize = 6;
const MAX_LOCATIONS: usize = 8;

pub(super) fn hold_in_values(
    editor: &mut Editor,
    aliases: &mut Aliases,
    cycle: &Loop,
    slots: &mut Vec<Inst>,
) {
    let (module, mut certainty) = (editor.module, Certainty::new());
    let (mut stores, mut accesses, mut may_stop) = (Vec::new(), Vec::new(), false);
    for &block in cycle.blocks() {
        certainty.enter(cycle, block);
        for inst in editor.block_insts(block) {
            let is_certain = certainty.pass(editor, cycle, inst);
            if editor.opcode(inst) == Opcode::Store
                && cycle.is_invariant(editor, editor.operand(inst, 1))
            {
                stores.push((inst, is_certain));
            }
            may_stop = may_stop || !goes_on(module, editor, inst);
            accesses.extend(
                (reads_memory(module, editor, inst) || writes_memory(module, editor, inst))
                    .then_some(inst),
            );
        }
    }
    if stores.is_empty() || accesses.len() > MAX_ACCESSES {
        return;
    }
    let (mut exits, first_slot) = (None, slots.len());
    for (store, is_certain) in stores {
        let location = Location::of(editor, store);
        let is_private = editor.made_by(location.object, Opcode::Alloca).is_some()
            && aliases.is_unescaped(editor, location.object)
            && location.size.is_some_and(|size| {
                let [value, address] = editor.first_operands(store);
                // What was loaded may be stored back, so it must hold every bit of its bytes.
                module.types.bit_width(editor.value_type(value)) == Some(8 * size)
                    && is_dereferenceable(editor, address, size, editor.access(store).align)
            });
        let is_allowed = accesses.contains(&store)
            && slots.len() < first_slot + MAX_LOCATIONS
            && (is_private || is_certain && !may_stop);
        let Some(members) = is_allowed
            .then(|| members(editor, aliases, store, &accesses))
            .flatten()
        else {
            continue;
        };
        let Some(exits) = exits.get_or_insert_with(|| dedicated_exits(editor, cycle)) else {
            return;
        };
        accesses.retain(|access| !members.contains(access));
        slots.push(hold(editor, cycle, (store, is_certain), &members, exits));
    }
}

fn accessed_type(editor: &Editor, access: Inst) -> Option<Type> {
    let ty = match editor.opcode(access) {
        Opcode::Load => editor.ty(access),
        Opcode::Store => editor.value_type(editor.operand(access, 0)),
        _ => return None,
    };
    (editor.access(access).is_plain() && !ty.is_aggregate()).then_some(ty)
}

/// The loads and stores of just what a store writes, if nothing else may touch that.
fn members(
    editor: &Editor,
    aliases: &mut Aliases,
    store: Inst,
    accesses: &[Inst],
) -> Option<Vec<Inst>> {
    let (ty, mut location) = (accessed_type(editor, store)?, Location::of(editor, store));
    let is_same = |&&access: &&Inst| {
        accessed_type(editor, access) == Some(ty)
            && location.offset_of(&Location::of(editor, access)) == Some(0)
    };
    let (same, others): (Vec<Inst>, Vec<Inst>) = accesses.iter().partition(is_same);
    location.scopes = Default::default();
    if same
        .iter()
        .any(|&access| editor.attachment(access, MetadataKind::TBAA) != location.tag)
    {
        location.tag = None;
    }
    // The store is to pass the others, and any of them that writes may change the memory's type.
    let is_alone = others.into_iter().all(|other| {
        let location = match writes_memory(editor.module, editor, other) {
            true => location.untyped(),
            false => location,
        };
        aliases.effect(editor, other, &location).is_empty()
    });
    (is_alone && location.size.is_some()).then_some(same)
}

/// Gives the loop's exits blocks of their own.
fn dedicated_exits(editor: &mut Editor, cycle: &Loop) -> Option<SmallVec<[Block; 4]>> {
    let mut exits = cycle.exits(editor);
    if exits.is_empty()
        || exits.len() > MAX_EXITS
        || !exits
            .iter()
            .all(|&(edge, to)| can_gather(editor, &[edge], to))
    {
        return None;
    }
    exits.order_by_key(|exit| exit.1);
    let gather = |group: &[(_, Block)]| {
        editor.split_edges(&group.iter().map(|it| it.0).collect::<Edges>(), group[0].1)
    };
    Some(exits.chunk_by(|a, b| a.1 == b.1).map(gather).collect())
}

fn hold(
    editor: &mut Editor,
    cycle: &Loop,
    (store, is_certain): (Inst, bool),
    members: &[Inst],
    exits: &[Block],
) -> Inst {
    let (address, align) = (editor.operand(store, 1), editor.access(store).align);
    let ty = editor.value_type(editor.operand(store, 0));
    let tag = editor.attachment(store, MetadataKind::TBAA);
    let tag = tag.filter(|_| {
        is_certain
            && members
                .iter()
                .all(|&it| editor.attachment(it, MetadataKind::TBAA) == tag)
    });
    let slot = editor.add_alloca(ty, align);
    let mut cursor = editor.at(editor.terminator(cycle.preheader));
    let first = cursor.load(ty, address, align);
    cursor.store(first.into(), slot.into(), align);

    for &exit in exits {
        let mut cursor = editor.at(editor.terminator(exit));
        let last = cursor.load(ty, slot.into(), align);
        let written = cursor.store(last.into(), address, align);
        editor.set_attachment(written, MetadataKind::TBAA, tag);
    }
    for &access in members {
        editor.set_operand(access, editor.operands(access).len() - 1, slot);
    }
    slot
}
