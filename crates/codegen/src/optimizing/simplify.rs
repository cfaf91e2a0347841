//! Removing and moving single instructions. Each pass is linear.

use lindworm_ir::Block;

use super::flow::Analysis;
use super::function::{Function, Kind, MachineInst};
use super::{Describe, Effect};
use crate::Virtual;

/// Removes pure instructions whose results nothing reads.
///
/// The selector counts on this: it computes a value even if each user then folds the computation.
pub fn remove_dead_code<T: Describe>(function: &mut Function<T>) {
    let mut counts = function.use_counts();
    for index in (0..function.insts.len()).rev() {
        let inst = function.insts[index];
        let is_pure = matches!(
            function.effect(&inst),
            Effect::Pure | Effect::Constant { .. }
        );
        if is_pure
            && inst
                .defs()
                .all(|def| counts[function.value(def).index()] == 0)
        {
            inst.uses()
                .for_each(|used| counts[function.value(used).index()] -= 1);
            function.remove(index);
        }
    }
}

/// Which virtual registers a copy writes, and which it reads.
fn copied<T: Describe>(function: &Function<T>) -> [Vec<bool>; 2] {
    let mut marks = [(); 2].map(|()| vec![false; function.classes.len()]);
    for inst in function
        .insts
        .iter()
        .filter(|inst| matches!(inst.kind, Kind::Copy))
    {
        for (marks, operands) in marks.iter_mut().zip([inst.defs(), inst.uses()]) {
            operands.for_each(|operand| marks[function.value(operand).index()] = true);
        }
    }
    marks
}

/// Moves the step of a loop's variable, as in `*p++`, below the last read of the old value in its
/// block. The two can then share a register.
pub fn sink_steps<T: Describe>(function: &mut Function<T>) {
    const REACH: usize = 64;
    let [is_phi, feeds_phi] = copied(function);
    for block in function.block_ids() {
        let range = function.block(block).insts.clone();
        for index in range.clone().rev() {
            let step = function.insts[index];
            let is_unary = step.def_count == 1 && step.use_count == 1 && step.form().is_some();
            if !is_unary || function.effect(&step) != Effect::Pure {
                continue;
            }
            let (new, old) = (
                function.value(step.defs().start),
                function.value(step.uses().start),
            );
            if !is_phi[old.index()] || !feeds_phi[new.index()] {
                continue;
            }
            let reads = |later: usize, value| {
                function.insts[later]
                    .uses()
                    .any(|used| function.value(used) == value)
            };
            let is_passable = |&later: &usize| {
                let inst = &function.insts[later];
                inst.target_count == 0 && inst.use_count <= 16 && !reads(later, new)
            };
            let passable = (index + 1..range.end).take(REACH).take_while(is_passable);
            if let Some(last_reader) = passable.filter(|&later| reads(later, old)).last() {
                function.insts[index..=last_reader].rotate_left(1);
            }
        }
    }
}

/// Instructions to be added at the end of blocks.
pub type Additions<F> = Vec<Vec<MachineInst<F>>>;

/// Takes costly constants out of loops, and merges equal ones.
///
/// This never adds a spill: where registers are short, the allocator computes them again.
pub fn hoist_constants<T: Describe>(
    function: &mut Function<T>,
    flow: &Analysis,
) -> Additions<T::Form> {
    const MOST_COMPARED: usize = 64;
    let mut hoisted: Additions<T::Form> = vec![Vec::new(); function.blocks.len()];
    let mut replacements: Vec<Virtual> = function.groups.clone();
    let [_, is_copied] = copied(function);
    // The block just before the outermost loop around each.
    let mut homes: Vec<Option<Block>> = vec![None; function.blocks.len()];
    for &block in flow.dominators.reverse_postorder() {
        let Some(header) = flow.loops.innermost(block) else {
            continue;
        };
        let outer = if header == block {
            flow.loops.parent(header)
        } else {
            Some(header)
        };
        let home = outer.map_or(flow.dominators.parent(header), |outer| homes[outer.index()]);
        homes[block.index()] = home;
        let Some(home) = home.filter(|_| !function.block(block).is_cold) else {
            continue;
        };
        for index in function.block(block).insts.clone() {
            let inst = function.insts[index];
            if function.effect(&inst) != (Effect::Constant { costly: true }) {
                continue;
            }
            let (value, earlier) = (
                function.value(inst.defs().start),
                &mut hoisted[home.index()],
            );
            if is_copied[value.index()] {
                continue;
            }
            let defined = |other: &MachineInst<T::Form>| function.value(other.defs().start);
            let class = |value: Virtual| function.classes[value.index()];
            let is_same = |other: &&MachineInst<T::Form>| {
                other.form() == inst.form() && class(defined(other)) == class(value)
            };
            match earlier.iter().rev().take(MOST_COMPARED).find(is_same) {
                Some(same) => replacements[value.index()] = defined(same),
                None => earlier.push(MachineInst {
                    source: None,
                    ..inst
                }),
            }
            function.remove(index);
        }
    }
    for used in function.insts.iter().flat_map(MachineInst::uses) {
        let operand = &mut function.operands[used];
        *operand = operand.with_register(replacements[operand.virtual_register().index()]);
    }
    hoisted
}
