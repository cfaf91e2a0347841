//! `loop-unroll<runtime>`: has a short loop do several rounds between two tests.
//!
//! The copies lose every exit, bounds checks among them, since the rounds are counted beforehand.
//! The loop itself does those that are left. Loops with calls gain too little, and so does a large function.

use lindworm_analysis::effects::is_duplicable;
use lindworm_analysis::{Flow, Loop};
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::{Copies, Editor};
use lindworm_ir::{Block, Opcode, Value};
use lindworm_target::Machine;

use super::expander::Expander;
use super::fast_path::{FastPath, Handover};
use crate::editing::is_large;

/// The most that the copies may cost together, unless a hint asks for them. A longer loop spends little
/// of its time on the one test that they save, but it is worth more if they save several.
const MAX_SIZE: usize = 40;
const MAX_SIZE_WITH_CHECKS: usize = 64;
const MAX_COPIES: u32 = 4;
/// Each phi is handed from one loop to the other, and more than this would not stay in registers.
const MAX_PHIS: usize = 32;
const MAX_HINTED_SIZE: usize = 1024;

/// Says whether any loop was unrolled.
pub fn run(editor: &mut Editor, flow: &mut Flow, target: &Machine) -> bool {
    let is_large = is_large(editor);
    super::for_innermost(editor, flow, |editor, cycle| {
        if (!is_large || cycle.hint(editor, "unroll.count").is_some())
            && let Some(count) = copy_count(editor, target, &cycle)
            && let Some(handover) = Handover::new(editor, &cycle)
            && handover
                .constant_trips()
                .is_none_or(|trips| trips >= 2 * u64::from(count))
        {
            unroll(editor, cycle, &handover, count);
        }
    })
}

fn copy_count(editor: &Editor, target: &Machine, cycle: &Loop) -> Option<u32> {
    let is_forbidden = |name: &&str| cycle.hint(editor, name).is_some();
    if [
        "unroll.disable",
        "unroll.runtime.disable",
        "disable_nonforced",
    ]
    .iter()
    .any(is_forbidden)
    {
        return None;
    }
    editor
        .phis(cycle.header)
        .nth(MAX_PHIS)
        .is_none()
        .then_some(())?;
    let asked = cycle.hint(editor, "unroll.count");
    let leaves = |&&block: &&Block| editor.successors(block).any(|to| !cycle.contains(to));
    let most = match cycle.blocks().iter().filter(leaves).count() {
        _ if asked.is_some() => MAX_HINTED_SIZE,
        2.. => MAX_SIZE_WITH_CHECKS,
        _ => MAX_SIZE,
    };
    let mut size = 0;
    for inst in cycle.insts(editor) {
        size += match editor.opcode(inst) {
            Opcode::Phi | Opcode::GetElementPtr | Opcode::Br => 0,
            Opcode::Call if editor.intrinsic(inst).is_none() && asked.is_none() => return None,
            Opcode::Invoke | Opcode::Switch => return None,
            _ => target.unrolling_cost(editor.module, editor, inst),
        };
        Some(()).filter(|_| 2 * size <= most && is_duplicable(editor.module, editor, inst))?;
    }
    let wants_small =
        editor.function_has(AttributeKind::OptSize) || editor.function_has(AttributeKind::MinSize);
    let wanted = asked.unwrap_or(if wants_small { 1 } else { MAX_COPIES.into() });
    let count = wanted.min((most / size.max(1)) as u64);
    (count >= 2).then(|| 1 << count.ilog2())
}

fn unroll(editor: &mut Editor, cycle: Loop, handover: &Handover, count: u32) {
    let mut path = FastPath::open(editor, cycle, handover, count, |_, _| Vec::new());
    let stage = path.start_loop(editor, count);
    let phis: Vec<_> = handover
        .carried
        .iter()
        .map(|&phi| editor.add_phi(stage.header, editor.ty(phi)))
        .collect();
    let mut values: Vec<(_, Value)> = handover
        .carried
        .iter()
        .copied()
        .zip(phis.iter().map(|&it| it.into()))
        .collect();
    for &(counter, step) in &handover.counters {
        let start = path.start_of(editor, counter);
        values.push((
            counter,
            Expander::new(editor, stage.header).advance(start, stage.round.into(), step),
        ));
    }
    let mut last = stage.header;
    for _ in 0..count {
        let mut copies = Copies::default();
        values
            .iter()
            .for_each(|&(phi, value)| copies.set(phi, value));
        last = copy_round(editor, &cycle, last, &mut copies);
        for (phi, value) in &mut values {
            *value = copies.of(editor.incoming_value(*phi, cycle.latch));
        }
    }
    let carried: Vec<Value> = values[..phis.len()].iter().map(|it| it.1).collect();
    for ((&phi, &first), &next) in phis.iter().zip(&path.carried).zip(&carried) {
        editor.push_operands(phi, &[first, stage.entry.into(), next, last.into()]);
    }
    path.end_loop(editor, stage, last, &carried);
    path.close(editor);
}

/// Copies the loop's blocks after an open one, without their exits. Gives the latch's copy, open.
fn copy_round(editor: &mut Editor, cycle: &Loop, previous: Block, copies: &mut Copies) -> Block {
    editor.duplicate_blocks(cycle.blocks(), previous, copies);
    editor.at(previous).br(copies.of_block(cycle.header));
    for &block in cycle.blocks() {
        let staying = editor.successors(block).find(|&to| cycle.contains(to));
        if block == cycle.latch || editor.successors(block).any(|to| !cycle.contains(to)) {
            let copy = copies.of_block(block);
            editor.remove(editor.terminator(copy));
            if let Some(next) = staying.filter(|_| block != cycle.latch) {
                editor.at(copy).br(copies.of_block(next));
            }
        }
    }
    copies.of_block(cycle.latch)
}
