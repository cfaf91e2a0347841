//! `dse`: removes stores that are overwritten, or whose memory dies, before anything can read them.
//!
//! Each block is walked backwards with a short list of dead locations, which its successors hand
//! it. The time is linear.

use lindworm_analysis::Flow;
use lindworm_analysis::address::static_slot_size;
use lindworm_analysis::alias::{Aliases, Location, plain_transfer};
use lindworm_analysis::effects::{goes_on, reads_memory};
use lindworm_ir::attributes::MemoryAccess;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Intrinsic, Opcode};

use crate::support::dead_code::{remove_with_operands, remove_with_operands_unless};

const MAX_LOCATIONS: usize = 16;

pub fn run(editor: &mut Editor, flow: &mut Flow) {
    flow.update(editor);
    let mut aliases = Aliases::default();
    let mut dead_at_start: Vec<Vec<Location>> = vec![Vec::new(); editor.block_count()];
    let whole = |slot: Inst| {
        Some(Location::new(
            editor,
            slot.into(),
            Some(static_slot_size(editor, slot)?),
        ))
    };
    let slots: Vec<Location> = editor
        .block_insts(Block::ENTRY)
        .filter_map(whole)
        .take(MAX_LOCATIONS / 2)
        .collect();
    // Locations name their slots, so those stay until the walk is over.
    let mut unused_slots = Vec::new();
    for &block in flow.order().iter().rev() {
        let mut dead = match editor.opcode(editor.terminator(block)) {
            Opcode::Ret | Opcode::Resume => slots.clone(),
            _ => dead_in_all(flow.graph.successors(block), &dead_at_start),
        };
        let mut next = Some(editor.terminator(block));
        while let Some(inst) = next {
            next = editor.previous(inst);
            if editor.is_placed(inst) && step_back(editor, &mut aliases, inst, &mut dead) {
                remove_with_operands_unless(editor, inst, |editor, operand| {
                    let is_slot = editor.opcode(operand) == Opcode::Alloca;
                    unused_slots.extend(is_slot.then_some(operand));
                    is_slot
                });
            }
        }
        dead_at_start[block.index()] = dead;
    }
    for slot in unused_slots {
        remove_with_operands(editor, slot);
    }
}

/// The locations that are dead in every successor. One that has not been visited has none.
fn dead_in_all(successors: &[Block], dead_at_start: &[Vec<Location>]) -> Vec<Location> {
    let mut lists = successors
        .iter()
        .map(|successor| &dead_at_start[successor.index()]);
    if lists.clone().any(Vec::is_empty) {
        return Vec::new();
    }
    let mut dead = lists.next().cloned().unwrap_or_default();
    for list in lists {
        dead.retain(|location| list.iter().any(|other| other.offset_of(location).is_some()));
    }
    dead
}

/// Takes the list to before an instruction, and says whether that is a dead write.
fn step_back(editor: &Editor, aliases: &mut Aliases, inst: Inst, dead: &mut Vec<Location>) -> bool {
    let written = match editor.opcode(inst) {
        Opcode::Store if editor.access(inst).is_plain() => Some(Location::of(editor, inst)),
        Opcode::Call if editor.intrinsic(inst) == Some(Intrinsic::LifetimeEnd) => {
            let slot = editor.operand(inst, 1);
            let size = slot.as_inst().and_then(|it| static_slot_size(editor, it));
            note(dead, Location::new(editor, slot, size));
            return false;
        }
        Opcode::Call => {
            plain_transfer(editor, inst).map(|_| Location::of_transfer(editor, inst, 1))
        }
        _ => None,
    };
    if let Some(written) = written {
        if dead
            .iter()
            .any(|location| location.offset_of(&written).is_some())
        {
            return true;
        }
        note(dead, written);
    }
    if dead.is_empty() {
        return false;
    }
    // Above its definition, an address may stand for that of an earlier time round a loop.
    if editor.ty(inst).is_pointer() {
        dead.retain(|location| location.base != inst.into());
    }
    // A `catchret` calls the exception's destructor.
    let opcode = editor.opcode(inst);
    if !opcode.is_terminator() || opcode.is_call() || opcode == Opcode::CatchRet {
        if !goes_on(editor.module, editor, inst) {
            dead.retain(|location| editor.made_by(location.object, Opcode::Alloca).is_some());
        }
        if reads_memory(editor.module, editor, inst)
            && editor.intrinsic(inst) != Some(Intrinsic::LifetimeStart)
        {
            forget_read(editor, aliases, inst, dead);
        }
    }
    false
}

fn forget_read(editor: &Editor, aliases: &mut Aliases, reader: Inst, dead: &mut Vec<Location>) {
    if editor.opcode(reader) == Opcode::Load && editor.access(reader).is_plain() {
        let read = Location::of(editor, reader);
        return dead.retain(|location| !aliases.may_alias(editor, &read, location));
    }
    dead.retain(|location| {
        !aliases
            .effect(editor, reader, location)
            .contains(MemoryAccess::READ)
    });
}

/// The tag is dropped: it speaks of this write, and not of the earlier ones that it kills.
fn note(dead: &mut Vec<Location>, location: Location) {
    if location.size.is_some() {
        if dead.len() == MAX_LOCATIONS {
            dead.remove(0);
        }
        dead.push(location.untyped());
    }
}
