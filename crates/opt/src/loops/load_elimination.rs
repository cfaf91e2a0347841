//! `loop-load-elim`: hands what a loop stores to a load of it in the same round or the next.
//!
//! That takes memory out of a chain such as `a[i] = a[i - 1] + x`, also once it is unrolled. All that the
//! loop writes must lie at constant distances from the load. The first round's load may move ahead of
//! the loop, so it must be sure to run.

use lindworm_analysis::address::store_size_of;
use lindworm_analysis::effects::{goes_on, writes_memory};
use lindworm_analysis::recurrence::{Recurrence, Recurrences};
use lindworm_analysis::{Flow, Loop};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode, Type, Value};

use super::expander::Expander;
use crate::support::dead_code::remove_with_operands;

/// Each load is compared with each store.
const MAX_STORES: usize = 8;

/// A plain load or store whose address follows a line.
struct Access {
    inst: Inst,
    ty: Type,
    size: u64,
    line: Recurrence,
}

/// The store that a load gets its value from.
enum Source {
    ThisRound(Inst),
    RoundBefore(Inst),
}

/// Says whether any load was replaced.
pub fn run(editor: &mut Editor, flow: &mut Flow) -> bool {
    let mut has_changed = false;
    super::for_innermost(editor, flow, |editor, cycle| {
        for (load, source) in forwardable(editor, &cycle).unwrap_or_default() {
            let value = match source {
                Source::ThisRound(store) => editor.operand(store, 0),
                Source::RoundBefore(store) => carry(editor, &cycle, store, &load),
            };
            editor.replace_uses(load.inst, value);
            remove_with_operands(editor, load.inst);
            has_changed = true;
        }
    });
    has_changed
}

fn access(editor: &Editor, lines: &mut Recurrences, inst: Inst) -> Option<Access> {
    let (ty, address) = match editor.opcode(inst) {
        Opcode::Load => (editor.ty(inst), 0),
        Opcode::Store => (editor.value_type(editor.operand(inst, 0)), 1),
        _ => return None,
    };
    let size = store_size_of(editor.module, ty).filter(|_| editor.access(inst).is_plain())?;
    let line = lines.of(editor.operand(inst, address))?;
    Some(Access {
        inst,
        ty,
        size,
        line,
    })
}

/// The instructions with which every round starts.
fn certain_insts(editor: &Editor, cycle: &Loop) -> impl Iterator<Item = Inst> {
    let header = cycle.header;
    let next = move |&block: &Block| editor.only_successor(block).filter(|&it| it != header);
    std::iter::successors(Some(header), next)
        .flat_map(|block| editor.block_insts(block))
        .take_while(|&it| goes_on(editor.module, editor, it))
}

/// The loads among those whose values the loop has stored.
fn forwardable(editor: &Editor, cycle: &Loop) -> Option<Vec<(Access, Source)>> {
    let (module, mut lines) = (editor.module, Recurrences::new(editor, *cycle));
    let mut stores = Vec::new();
    for write in cycle
        .insts(editor)
        .filter(|&it| writes_memory(module, editor, it))
    {
        if stores.len() == MAX_STORES || !cycle.always_runs(editor.block_of(write)) {
            return None;
        }
        stores.push(access(editor, &mut lines, write)?);
    }
    stores.first()?;
    let (mut found, mut passed) = (Vec::new(), 0);
    for inst in certain_insts(editor, cycle) {
        if editor.opcode(inst) == Opcode::Store {
            passed += 1;
        } else if let Some(load) = access(editor, &mut lines, inst)
            && let Some(source) = source_of(&load, &stores, passed)
        {
            found.push((load, source));
        }
    }
    Some(found)
}

/// Looks back from a load, past the stores that precede it in its round and then all of the round before.
fn source_of(load: &Access, stores: &[Access], passed: usize) -> Option<Source> {
    let step = load.line.step;
    let this_round = stores[..passed].iter().rev().map(|it| (it, 0));
    for (store, rounds) in this_round.chain(stores.iter().rev().map(|it| (it, 1))) {
        let ahead = load.line.start.distance_to(&store.line.start);
        let ahead = ahead
            .filter(|_| store.line.step == step)?
            .checked_sub(rounds * step)?;
        if ahead == 0 && store.ty == load.ty {
            return Some(match rounds {
                0 => Source::ThisRound(store.inst),
                _ => Source::RoundBefore(store.inst),
            });
        }
        if ahead.unsigned_abs() < if ahead < 0 { store.size } else { load.size } {
            return None;
        }
    }
    None
}

/// A phi of what memory holds at first, and then of what the round before has stored.
fn carry(editor: &mut Editor, cycle: &Loop, store: Inst, load: &Access) -> Value {
    let (align, location) = (editor.access(load.inst).align, editor.location(load.inst));
    let entry = editor.terminator(cycle.preheader);
    let address = Expander::new(editor, entry).address(&load.line.start);
    let first = editor
        .at(entry)
        .located(location)
        .load(load.ty, address, align);
    let (phi, stored) = (
        editor.add_phi(cycle.header, load.ty),
        editor.operand(store, 0),
    );
    editor.push_operands(
        phi,
        &[
            first.into(),
            cycle.preheader.into(),
            stored,
            cycle.latch.into(),
        ],
    );
    phi.into()
}
