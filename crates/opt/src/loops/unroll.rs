//! `loop-unroll`: replaces a short innermost loop that runs a known few times by copies of its body.

use lindworm_analysis::Flow;
use lindworm_analysis::effects::is_duplicable;
use lindworm_analysis::trips::only_test;
use lindworm_ir::edit::{Copies, Editor};
use lindworm_ir::{Inst, MetadataKind, Opcode};
use lindworm_target::Machine;

use super::Loop;
use crate::support::duplicate::{add_entries_for_copy, demote_escaping};
use crate::support::ssa::promote;

const MAX_TRIPS: u64 = 32;

/// The most instructions that all the copies may have, before they are simplified.
const MAX_SIZE: usize = 256;

/// What goes in each copy anyway: the counter's phi, its step, the test and the branch.
const OVERHEAD: usize = 4;

/// Says whether any loop was unrolled.
pub fn run(editor: &mut Editor, flow: &mut Flow, target: &Machine) -> bool {
    super::simplify(editor, flow);
    let (version, mut slots) = (editor.flow_version(), Vec::new());
    for &header in flow.nest.headers() {
        if let Some(cycle) = Loop::new(editor, flow, header)
            && let Some(trips) = trip_count(editor, &cycle)
            && cycle.is_innermost()
            && can_unroll(editor, target, &cycle, trips)
        {
            demote_escaping(
                editor,
                cycle.blocks(),
                |block| cycle.contains(block),
                &mut slots,
            );
            unroll(editor, &cycle, trips);
        }
    }
    let changed = editor.flow_version() != version;
    promote(editor, flow, &slots);
    changed
}

/// How often the latch is reached, unless the loop is left sooner.
fn trip_count(editor: &Editor, cycle: &Loop) -> Option<usize> {
    let last = only_test(editor, cycle, cycle.latch)?.failing_round()?;
    (last < MAX_TRIPS).then(|| last as usize + 1)
}

fn can_unroll(editor: &Editor, target: &Machine, cycle: &Loop, trips: usize) -> bool {
    let is_forbidden = ["unroll.disable", "disable_nonforced"]
        .iter()
        .any(|name| cycle.hint(editor, name).is_some())
        || cycle.hint(editor, "vectorize.enable") == Some(1);
    let can_copy = |inst: Inst| {
        is_duplicable(editor.module, editor, inst) && editor.opcode(inst) != Opcode::Invoke
    };
    let cost = |inst| target.unrolling_cost(editor.module, editor, inst);
    let size: usize = cycle
        .insts(editor)
        .take(MAX_SIZE + OVERHEAD + 1)
        .map(cost)
        .sum();
    !is_forbidden
        && size.saturating_sub(OVERHEAD) * trips <= MAX_SIZE
        && cycle.insts(editor).all(can_copy)
}

/// Chains the copies after the preheader, which leaves the loop itself unreachable.
fn unroll(editor: &mut Editor, cycle: &Loop, trips: usize) {
    let phis = editor.phi_list(cycle.header);
    let mut values: Vec<_> = phis
        .iter()
        .map(|&phi| editor.incoming_value(phi, cycle.preheader))
        .collect();
    let exit = editor
        .successors(cycle.latch)
        .find(|&to| to != cycle.header)
        .expect("the latch has a test");
    let mut previous = cycle.preheader;
    for trip in 1..=trips {
        let mut copies = Copies::default();
        for (&phi, &value) in phis.iter().zip(&values) {
            copies.set(phi, value);
        }
        editor.duplicate_blocks(cycle.blocks(), previous, &mut copies);
        for &block in cycle.blocks() {
            let copy = copies.of_block(block);
            let outside: Vec<_> = editor
                .successors(block)
                .filter(|&to| !cycle.contains(to))
                .collect();
            add_entries_for_copy(editor, block, copy, &copies, |to| outside.contains(&to));
        }
        editor.remove_terminator(previous);
        editor.at(previous).br(copies.of_block(cycle.header));
        values = phis
            .iter()
            .map(|&phi| copies.of(editor.incoming_value(phi, cycle.latch)))
            .collect();
        previous = copies.of_block(cycle.latch);
        if trip == trips {
            editor.branch_only_to(previous, exit);
            editor.set_attachment(editor.terminator(previous), MetadataKind::LOOP, None);
        }
    }
}
