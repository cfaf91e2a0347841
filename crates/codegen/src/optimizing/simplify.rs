//! Removing and moving single instructions. Each pass is linear.

use lindworm_ir::Block;

use super::flow::Analysis;
use super::function::{Function, Kind, MachineInst};
use super::{Describe, Effect};
use crate::{Class, RegisterSet, Role, Virtual};

/// Removes pure instructions, and loads of vectors, whose results nothing reads.
///
/// The selector counts on this: it computes a value even if each user then folds the computation.
/// It keeps the counts of the uses right.
pub fn remove_dead_code<T: Describe>(function: &mut Function<T>, counts: &mut [u32]) {
    // A volatile or atomic load has a barrier after it.
    let mut may_be_volatile = false;
    for index in (0..function.insts.len()).rev() {
        let inst = &function.insts[index];
        may_be_volatile |= matches!(inst.kind, Kind::Define) && inst.def_count == 0;
        if inst
            .defs()
            .any(|def| counts[function.value(def).index()] > 0)
        {
            continue;
        }
        let is_vector = |def| {
            matches!(
                function.classes[function.value(def).index()],
                Class::Vector | Class::WideVector
            )
        };
        let is_pure = match function.effect(inst) {
            Effect::Pure | Effect::Constant { .. } => true,
            Effect::Reads => {
                !may_be_volatile && inst.def_count == 1 && is_vector(inst.defs().start)
            }
            Effect::Writes => false,
        };
        if is_pure {
            inst.uses()
                .for_each(|used| counts[function.value(used).index()] -= 1);
            function.remove(index);
        }
    }
}

/// Lets instructions read a register under the class that it has, as the low half of a wide one. Only
/// those in the block that changes the class do, so that no loop keeps both.
pub fn bypass_reclasses<T: Describe>(function: &mut Function<T>) {
    let mut sources: Vec<Option<(Block, Virtual)>> = vec![None; function.classes.len()];
    for block in function.block_ids() {
        for index in function.block(block).insts.clone() {
            let inst = function.insts[index];
            let Some(form) = inst.form() else {
                continue;
            };
            let is_tied = inst.tie_count > 0 && T::untied(form).is_none();
            for used in if is_tied {
                inst.untied_uses()
            } else {
                inst.uses()
            } {
                let operand = &mut function.operands[used];
                if let Some((home, source)) = sources[operand.virtual_register().index()]
                    && home == block
                    && operand.fixed.is_none()
                {
                    *operand = operand.with_register(source);
                }
            }
            if T::is_reclass(form) {
                sources[function.value(inst.defs().start).index()] =
                    Some((block, function.value(inst.uses().start)));
            }
        }
    }
}

/// Frees the defs of instructions that can name all three operands. Folding needed them tied.
pub fn untie<T: Describe>(function: &mut Function<T>) {
    for inst in function.insts.iter_mut().filter(|inst| inst.tie_count == 1) {
        if let Some(form) = inst.form().and_then(T::untied) {
            (inst.kind, inst.tie_count) = (Kind::Machine(form), 0);
            function.operands[inst.defs().start].role = Role::Def;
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

/// Moves steps down and constants up, if the function has a cycle. Gives the constants.
pub fn improve_loops<T: Describe>(
    function: &mut Function<T>,
    flow: &Analysis,
) -> Additions<T::Form> {
    if !flow.walk.has_cycles() {
        return Vec::new();
    }
    let [is_phi, feeds_phi] = copied(function);
    sink_steps(function, &is_phi, &feeds_phi);
    hoist_constants(function, flow, &feeds_phi)
}

/// Moves the step of a loop's variable, as in `*p++`, below the last read of the old value in its
/// block. The two can then share a register.
fn sink_steps<T: Describe>(function: &mut Function<T>, is_phi: &[bool], feeds_phi: &[bool]) {
    const REACH: usize = 64;
    for block in function.block_ids() {
        let range = function.block(block).insts.clone();
        for index in range.clone().rev() {
            let step = &function.insts[index];
            let is_step =
                step.def_count == 1 && matches!(step.use_count, 1 | 2) && step.form().is_some();
            if !is_step {
                continue;
            }
            let (new, old) = (
                function.value(step.defs().start),
                function.value(step.uses().start),
            );
            if !is_phi[old.index()]
                || !feeds_phi[new.index()]
                || function.effect(step) != Effect::Pure
            {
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

/// Instructions to be added at the end of each block. Empty if there are none.
pub type Additions<F> = Vec<Vec<MachineInst<F>>>;

/// Which virtual registers an instruction overwrites or wants in one register. A constant that is
/// kept for such a use only trades its own instruction for a move.
fn moved<T: Describe>(function: &Function<T>) -> Vec<bool> {
    let mut marks = vec![false; function.classes.len()];
    for inst in &function.insts {
        for used in inst.uses() {
            marks[function.value(used).index()] |=
                used < inst.untied_uses().start || function.operands[used].fixed.is_some();
        }
    }
    marks
}

/// For each loop's header, whether the loop is short, and has neither a loop nor a call in it.
fn tight_loops<T: Describe>(function: &Function<T>, flow: &Analysis) -> Vec<bool> {
    const LONGEST: usize = 128;
    let mut lengths = vec![0; function.blocks.len()];
    for &block in flow.walk.order() {
        let (data, Some(header)) = (function.block(block), flow.loops.innermost(block)) else {
            continue;
        };
        let has_call = function.insts[data.insts.clone()]
            .iter()
            .any(|inst| inst.clobbers != RegisterSet::EMPTY);
        if !data.is_cold {
            lengths[header.index()] += if has_call { LONGEST } else { data.insts.len() };
        }
        if let Some(outer) = flow.loops.parent(header) {
            lengths[outer.index()] = LONGEST;
        }
    }
    lengths.into_iter().map(|length| length < LONGEST).collect()
}

/// Takes costly constants out of all loops and cheap ones out of tight loops, and merges equal ones.
///
/// This never adds a spill: where registers are short, the allocator computes them again.
fn hoist_constants<T: Describe>(
    function: &mut Function<T>,
    flow: &Analysis,
    is_copied: &[bool],
) -> Additions<T::Form> {
    const MOST_COMPARED: usize = 64;
    let mut hoisted: Additions<T::Form> = vec![Vec::new(); function.blocks.len()];
    let mut replacements: Vec<Virtual> = function.groups.clone();
    let (is_moved, is_tight) = (moved(function), tight_loops(function, flow));
    // The block just before the outermost loop around each.
    let mut homes: Vec<Option<Block>> = vec![None; function.blocks.len()];
    for &block in flow.walk.order() {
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
            let Effect::Constant { costly } = function.effect(&inst) else {
                continue;
            };
            let value = function.value(inst.defs().start);
            let home = match flow.dominators.parent(header) {
                _ if is_copied[value.index()] => continue,
                _ if costly => home,
                Some(before) if is_tight[header.index()] && !is_moved[value.index()] => before,
                _ => continue,
            };
            let earlier = &mut hoisted[home.index()];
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
    for operand in function
        .operands
        .iter_mut()
        .filter(|it| it.role == Role::Use)
    {
        *operand = operand.with_register(replacements[operand.virtual_register().index()]);
    }
    hoisted
}
