//! Which group holds each register at each position. A group that is live and holds none is in its
//! slot.
//!
//! Beside the owners there is a mask of the busy registers for each position, and for runs of
//! positions, so one query tells which registers are free over a whole span.

use super::Describe;
use super::function::{Function, Kind};
use super::spans::Span;
use crate::{Register, RegisterSet, Role, Virtual};

/// Marks a register that an instruction claims, or that nobody holds.
const NOBODY: u32 = u32::MAX;
/// How many masks of one level a mask of the next sums up.
const FAN: usize = 16;

#[derive(Default)]
pub struct Occupancy {
    levels: [Vec<RegisterSet>; 4],
    /// For each register, the group at each position. Empty until the register is first given out.
    owners: Vec<Vec<u32>>,
    /// Each span for which a group was given a register, and whether any was taken from that group.
    grants: Vec<(Virtual, Span, Register)>,
    has_lost: Vec<bool>,
    /// The register of each group that has just one, for all its life.
    pub homes: Vec<Option<Register>>,
    /// The registers that have been given out.
    pub used: RegisterSet,
}

fn union(masks: &[RegisterSet]) -> RegisterSet {
    masks
        .iter()
        .fold(RegisterSet::EMPTY, |all, &mask| all | mask)
}

impl Occupancy {
    /// Frees everything but what the instructions themselves claim.
    pub fn reset<T: Describe>(&mut self, function: &Function<T>) {
        self.owners.resize_with(64, Vec::new);
        for register in std::mem::take(&mut self.used) {
            self.owners[usize::from(register.0)].clear();
        }
        self.grants.clear();
        self.grants.reserve(function.classes.len());
        self.has_lost.clear();
        self.has_lost.resize(function.classes.len(), false);
        self.homes.clear();
        self.homes.resize(function.classes.len(), None);
        let busy = &mut self.levels[0];
        busy.clear();
        busy.reserve(2 * function.insts.len());
        for inst in &function.insts {
            let scratch = inst.form().map_or(RegisterSet::EMPTY, T::scratch);
            let (mut reading, mut writing) = (scratch, scratch | inst.clobbers);
            for operand in &function.operands[inst.defs().start..inst.uses().end] {
                if let Some(register) = operand.fixed {
                    let claimed = RegisterSet::of(&[register]);
                    match operand.role {
                        Role::Use => reading |= claimed,
                        Role::Def => writing |= claimed,
                        _ => (reading, writing) = (reading | claimed, writing | claimed),
                    }
                }
            }
            // What these registers hold came in with the block.
            if matches!(inst.kind, Kind::Define) && writing != RegisterSet::EMPTY {
                reading = writing;
                busy.iter_mut()
                    .rev()
                    .take(2)
                    .for_each(|mask| *mask |= writing);
            }
            busy.extend([reading, writing]);
        }
        for level in 1..self.levels.len() {
            let [below, above] = self
                .levels
                .get_disjoint_mut([level - 1, level])
                .expect("two levels");
            above.clear();
            above.extend(below.chunks(FAN).map(union));
        }
    }

    /// The registers that are busy anywhere in a span.
    #[inline]
    pub fn busy(&self, span: Span) -> RegisterSet {
        let (mut start, mut end, mut busy) =
            (span.start as usize, span.end as usize, RegisterSet::EMPTY);
        let (top, lower) = self.levels.split_last().expect("levels");
        for masks in lower {
            if end <= start + 2 * FAN {
                return busy | union(&masks[start..end.max(start)]);
            }
            let (first, last) = (start.div_ceil(FAN), end / FAN);
            busy |= union(&masks[start..first * FAN]) | union(&masks[last * FAN..end]);
            (start, end) = (first, last);
        }
        busy | union(&top[start..end])
    }

    pub fn owner(&self, register: Register, position: u32) -> Option<Virtual> {
        let owner = *self.owners[usize::from(register.0)].get(position as usize)?;
        (owner != NOBODY).then_some(Virtual(owner))
    }

    pub fn is_busy(&self, register: Register, position: u32) -> bool {
        self.levels[0][position as usize].contains(register)
    }

    /// The register that has been given to a group at a position.
    pub fn register_of(&self, group: Virtual, position: u32) -> Option<Register> {
        let mut candidates = self.levels[0][position as usize] & self.used;
        candidates.find(|&register| self.owner(register, position) == Some(group))
    }

    /// Gives a group a register that is free over a span.
    pub fn take(&mut self, register: Register, span: Span, group: Virtual) {
        if span.start == span.end {
            return;
        }
        let owners = &mut self.owners[usize::from(register.0)];
        if owners.is_empty() {
            owners.resize(self.levels[0].len(), NOBODY);
            self.used.insert(register);
        }
        self.grants.push((group, span, register));
        let (mut start, mut end) = (span.start as usize, span.end as usize);
        owners[start..end].fill(group.0);
        for masks in &mut self.levels {
            // A summary that has the register is part of others that have it.
            if end == start + 1 && masks[start].contains(register) {
                break;
            }
            masks[start..end]
                .iter_mut()
                .for_each(|mask| mask.insert(register));
            (start, end) = (start / FAN, end.div_ceil(FAN));
        }
    }

    /// Takes a register from a group, wherever in a span it has it.
    pub fn release(&mut self, register: Register, span: Span, group: Virtual) {
        let (mut start, mut end) = (span.start as usize, span.end as usize);
        (self.has_lost[group.index()], self.homes[group.index()]) = (true, None);
        let owners = &mut self.owners[usize::from(register.0)][start..end];
        for (owner, mask) in owners.iter_mut().zip(&mut self.levels[0][start..end]) {
            if *owner == group.0 {
                *owner = NOBODY;
                mask.remove(register);
            }
        }
        for level in 1..self.levels.len() {
            let [below, above] = self
                .levels
                .get_disjoint_mut([level - 1, level])
                .expect("two levels");
            (start, end) = (start / FAN, end.div_ceil(FAN));
            for (mask, summed) in above[start..end]
                .iter_mut()
                .zip(below[start * FAN..].chunks(FAN))
            {
                *mask = union(summed);
            }
        }
    }

    /// Visits each run of one group in one register, but for the groups that have a home.
    pub fn for_each_run(&self, mut visit: impl FnMut(Virtual, Span, Register)) {
        for &(group, span, register) in &self.grants {
            if self.homes[group.index()].is_some() {
                continue;
            }
            if !self.has_lost[group.index()] {
                visit(group, span, register);
                continue;
            }
            let owners =
                &self.owners[usize::from(register.0)][span.start as usize..span.end as usize];
            let mut start = span.start;
            for run in owners.chunk_by(|a, b| a == b) {
                let end = start + run.len() as u32;
                if run[0] == group.0 {
                    visit(group, Span { start, end }, register);
                }
                start = end;
            }
        }
    }
}
