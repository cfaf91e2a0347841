//! `licm`: computes before a loop what is the same each time round.
//!
//! A load moves if nothing in the loop may write there, and if it is safe or certain to run. A
//! budget keeps the time linear however deep loops nest. Memory that an innermost loop keeps
//! updating is held in a value meanwhile: see `promotion`.

use lindworm_analysis::Flow;
use lindworm_analysis::address::is_dereferenceable;
use lindworm_analysis::alias::{Aliases, Location, never_changes};
use lindworm_analysis::effects::{goes_on, is_pure, is_speculatable, writes_memory};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode, gc};

use super::{Loop, promotion};
use crate::support::merging::speculate;
use crate::support::ssa::promote;

/// No load leaves a loop that has more writes.
const MAX_WRITES: usize = 96;

/// In a loop of more blocks, code that does not run each time round stays: its result would only
/// take a register from code that does.
const MAX_BLOCKS_TO_SPECULATE: usize = 24;

/// How many times over the function's blocks may be visited.
const VISITS_PER_BLOCK: usize = 12;

pub fn run(editor: &mut Editor, flow: &mut Flow) {
    super::simplify(editor, flow);
    let (mut aliases, mut slots) = (Aliases::default(), Vec::new());
    let mut budget = VISITS_PER_BLOCK * flow.order().len();
    let mut loops: Vec<Loop> = flow
        .nest
        .headers()
        .iter()
        .filter_map(|&it| Loop::new(editor, flow, it))
        .collect();
    loops.retain(|cycle| {
        let left = budget.checked_sub(cycle.blocks().len());
        budget = left.unwrap_or(budget);
        left.is_some()
    });
    for cycle in &loops {
        hoist(editor, &mut aliases, cycle);
    }
    for cycle in loops.iter().filter(|cycle| cycle.is_innermost()) {
        promotion::hold_in_values(editor, &mut aliases, cycle, &mut slots);
    }
    promote(editor, flow, &slots);
}

/// Tells, for a loop's instructions in order, which are certain to run once the loop is entered.
pub(super) struct Certainty {
    /// Whether control may have left the loop, gone round, or stopped, before this point.
    is_lost: bool,
    holds: bool,
}

impl Certainty {
    pub fn new() -> Self {
        Self {
            is_lost: false,
            holds: true,
        }
    }

    pub fn enter(&mut self, cycle: &Loop, block: Block) {
        self.is_lost |= block != cycle.header && cycle.flow.starts_cycle(block);
        self.holds = cycle.flow.dominates(block, cycle.latch);
    }

    /// Says whether an instruction is certain to run, and goes past it.
    #[inline(always)]
    pub fn pass(&mut self, editor: &Editor, cycle: &Loop, inst: Inst) -> bool {
        let is_certain = self.holds && !self.is_lost;
        let leaves = || {
            editor.opcode(inst).is_terminator()
                && editor
                    .destinations(inst)
                    .any(|to| !cycle.contains(to) || to == cycle.header)
        };
        self.is_lost = self.is_lost || !goes_on(editor.module, editor, inst) || leaves();
        is_certain
    }
}

fn hoist(editor: &mut Editor, aliases: &mut Aliases, cycle: &Loop) {
    let (end, mut certainty) = (editor.terminator(cycle.preheader), Certainty::new());
    let mut writes: Option<Vec<Inst>> = None;
    for &block in cycle.blocks() {
        certainty.enter(cycle, block);
        let is_worth_it = certainty.holds || cycle.blocks().len() <= MAX_BLOCKS_TO_SPECULATE;
        if certainty.is_lost && !is_worth_it {
            continue;
        }
        let mut next = editor.first(block);
        while let Some(inst) = next {
            next = editor.next(inst);
            let is_certain = certainty.pass(editor, cycle, inst);
            if !is_worth_it
                || !editor
                    .operands(inst)
                    .iter()
                    .all(|&it| cycle.is_invariant(editor, it))
            {
                continue;
            }
            let may_move = match editor.opcode(inst) {
                Opcode::Load => {
                    let is_write = |&inst: &Inst| writes_memory(editor.module, editor, inst);
                    let writes = writes.get_or_insert_with(|| {
                        cycle
                            .insts(editor)
                            .filter(is_write)
                            .take(MAX_WRITES + 1)
                            .collect()
                    });
                    is_invariant_load(editor, aliases, inst, is_certain, writes)
                }
                _ if is_certain => is_pure(editor.module, editor, inst),
                _ => is_speculatable(editor.module, editor, inst),
            };
            match (may_move, is_certain) {
                (false, _) => {}
                (true, true) => editor.move_to(inst, end),
                (true, false) => speculate(editor, inst, end),
            }
        }
    }
}

fn is_invariant_load(
    editor: &Editor,
    aliases: &mut Aliases,
    load: Inst,
    is_certain: bool,
    writes: &[Inst],
) -> bool {
    let (location, access) = (Location::of(editor, load), editor.access(load));
    // A collector would follow whatever a needless load of a managed pointer finds.
    let is_safe = || {
        !gc::ManagedTypes::default().holds(&editor.module.types, editor.ty(load))
            && location.size.is_some_and(|size| {
                is_dereferenceable(editor, editor.operand(load, 0), size, access.align)
            })
    };

    let mut is_unwritten = || {
        writes.len() <= MAX_WRITES
            && writes
                .iter()
                .all(|&it| !aliases.may_write(editor, it, &location))
    };
    access.is_plain()
        && (is_certain || is_safe())
        && (never_changes(editor, load, &location) || is_unwritten())
}
