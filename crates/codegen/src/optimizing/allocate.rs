//! Register allocation.
//!
//! Groups take their turn once each, those with the most to gain from a register first. A group
//! takes a register that is free over all its spans, if there is one. Otherwise it is
//! [split](super::split) where that costs least. Nothing is ever queued again: a later group that
//! cannot do without a register borrows it from an earlier one, for just as long as that does not
//! mention it.

use std::ops::Range;

use smallvec::SmallVec;

use super::Describe;
use super::function::Function;
use super::layout::Arrangement;
use super::liveness::{Hint, Liveness, Mention};
use super::occupancy::Occupancy;
use super::spans::{Span, positions};
use super::split::Splitter;
use crate::{Class, Frame, Register, RegisterSet, Virtual};

/// What saving and restoring a callee-saved register costs, in units of the entry's frequency.
const SAVE_COST: f32 = 1.5;

pub struct Allocator<'a, T: Describe> {
    pub function: &'a Function<T>,
    pub arrangement: &'a Arrangement,
    pub liveness: &'a Liveness,
    pub occupancy: &'a mut Occupancy,
    allocatable: RegisterSet,
    callee_saved: RegisterSet,
}

/// Fills the occupancy, and tells the frame which registers to save.
pub fn allocate<T: Describe>(
    function: &Function<T>,
    arrangement: &Arrangement,
    liveness: &Liveness,
    occupancy: &mut Occupancy,
    frame: &mut Frame,
) {
    let mut allocatable = RegisterSet::of(T::ALLOCATION_ORDER);
    if frame.settle_pointer() {
        allocatable.remove(T::FRAME_POINTER);
    }
    let mut allocator = Allocator {
        function,
        arrangement,
        liveness,
        occupancy,
        allocatable,
        callee_saved: frame.callee_saved,
    };
    let mut splitter = Splitter::new(function.blocks.len());
    for (group, weight) in allocator.queue() {
        allocator.allocate(group, weight, &mut splitter);
    }
    frame.saved |= occupancy.used & frame.callee_saved;
}

impl<'a, T: Describe> Allocator<'a, T> {
    /// How often a mention would touch memory, or make a constant, if its group had no register.
    pub fn cost(&self, group: Virtual, mention: &Mention) -> f32 {
        let is_free = mention.is_def && self.liveness.constants[group.index()].is_some();
        if is_free {
            0.0
        } else {
            self.function.block(mention.block).frequency
        }
    }

    /// The groups with their weights. A group comes early if it is mentioned often, both in all and
    /// for the time that it lives.
    fn queue(&self) -> Vec<(Virtual, f32)> {
        let (mut elapsed, mut time) = (Vec::with_capacity(self.function.insts.len() + 1), 0.0);
        elapsed.push(time);
        for block in &self.function.blocks {
            elapsed.extend(block.insts.clone().map(|_| {
                time += f64::from(block.frequency);
                time
            }));
        }
        let duration =
            |span: &Span| elapsed[span.end.div_ceil(2) as usize] - elapsed[span.start as usize / 2];
        let rank = |group: Virtual| {
            let (mut weight, mut is_hinted) = (0.0, false);
            for mention in self.liveness.mentions(group) {
                weight += self.cost(group, mention);
                is_hinted |= matches!(mention.hint, Hint::Fixed(_));
            }
            let lifetime: f64 = self.liveness.spans(group).iter().map(duration).sum();

            let favour = match self.liveness.constants[group.index()] {
                _ if is_hinted => 2.0,
                Some(_) => 0.5,
                None => 1.0,
            };
            let priority =
                favour * weight * (weight / (weight + lifetime as f32 + f32::MIN_POSITIVE));
            (priority, group, weight)
        };
        let has_registers = |group: &Virtual| self.function.classes[group.index()] != Class::Memory;
        let mut ranked = Vec::with_capacity(self.function.classes.len());
        ranked.extend(self.liveness.groups().filter(has_registers).map(rank));
        ranked.sort_unstable_by_key(|&(priority, group, _)| {
            u64::from(!priority.to_bits()) << 32 | u64::from(group.0)
        });
        ranked
            .into_iter()
            .map(|(_, group, weight)| (group, weight))
            .collect()
    }

    /// A group's spans, without the positions at which a fixed def has put it somewhere.
    #[inline(always)]
    pub fn open_spans(&self, group: Virtual) -> impl Iterator<Item = Span> + use<'a, T> {
        let pinned = self
            .liveness
            .mentions(group)
            .iter()
            .filter(|mention| mention.pin().is_some());
        let mut pinned = pinned.peekable();
        self.liveness.spans(group).iter().map(move |&span| {
            let is_pinned = pinned
                .next_if(|mention| mention.position == span.start)
                .is_some();
            Span {
                start: span.start + u32::from(is_pinned),
                ..span
            }
        })
    }

    fn allocate(&mut self, group: Virtual, weight: f32, splitter: &mut Splitter) {
        let mut allowed = self.allocatable & self.function.classes[group.index()].bank();
        if self.function.classes[group.index()] != Class::Float {
            allowed = allowed - T::HALF_SAVED;
        }
        if weight < SAVE_COST && !self.needs_saved_register(group) {
            allowed = allowed - (self.callee_saved - self.occupancy.used);
        }
        let narrow = |free: RegisterSet, span| {
            Some(free - self.occupancy.busy(span)).filter(|&free| free != RegisterSet::EMPTY)
        };
        let Some(free) = self.open_spans(group).try_fold(allowed, narrow) else {
            self.make_room(group, allowed);
            return splitter.split(self, group, allowed);
        };
        let register = self.choose(free, self.liveness.mentions(group).iter(), None);
        for span in self.open_spans(group) {
            self.occupancy.take(register, span, group);
        }
        let mut pins = self
            .liveness
            .mentions(group)
            .iter()
            .filter_map(Mention::pin);
        self.occupancy.homes[group.index()] = pins.all(|it| it == register).then_some(register);
    }

    /// Whether a group must be in a register at a call that it outlives, as a callee may.
    fn needs_saved_register(&self, group: Virtual) -> bool {
        self.liveness.mentions(group).iter().any(|mention| {
            mention.needs_register
                && self.function.insts[mention.inst()].clobbers != RegisterSet::EMPTY
                && self.unit(group, mention.inst()).end > mention.position + 1
        })
    }

    /// The free register that saves the most moves; or else `familiar`, or the first in order.
    pub fn choose<'m>(
        &self,
        free: RegisterSet,
        mentions: impl Iterator<Item = &'m Mention>,
        familiar: Option<Register>,
    ) -> Register {
        let mut votes = SmallVec::<[(Register, f32); 4]>::new();
        for mention in mentions {
            let wanted = match mention.hint {
                Hint::None => None,
                Hint::Fixed(register) => Some(register),
                Hint::Partner(partner, position) => self.occupancy.register_of(partner, position),
            };
            if let Some(register) = wanted.filter(|&register| free.contains(register)) {
                let frequency = self.function.block(mention.block).frequency;
                match votes.iter_mut().find(|(other, _)| *other == register) {
                    Some((_, sum)) => *sum += frequency,
                    None => votes.push((register, frequency)),
                }
            }
        }
        let best = votes
            .into_iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(register, _)| register);
        let mut in_order = familiar
            .into_iter()
            .chain(T::ALLOCATION_ORDER.iter().copied());
        best.or_else(|| in_order.find(|&register| free.contains(register)))
            .expect("a free register")
    }

    /// Frees a register for each loop that mentions a group, where one is held by a group that only
    /// passes through; then for each mention that cannot do without.
    fn make_room(&mut self, group: Virtual, allowed: RegisterSet) {
        let (liveness, mut last_loop) = (self.liveness, 0..0);
        for mention in liveness.mentions(group) {
            let insts = &self.arrangement.loops[mention.block.index()];
            if !insts.is_empty() && *insts != last_loop {
                last_loop = insts.clone();
                self.clear_loop(group, allowed, insts);
            }
        }
        for mention in liveness
            .mentions(group)
            .iter()
            .filter(|mention| mention.needs_register)
        {
            let unit = self.unit(group, mention.inst());
            if allowed - self.occupancy.busy(unit) == RegisterSet::EMPTY {
                self.borrow(allowed, unit, mention);
            }
        }
    }

    /// The positions of one instruction at which a group needs a place from the allocator.
    fn unit(&self, group: Virtual, inst: usize) -> Span {
        let (whole, spans) = (positions(&(inst..inst + 1)), self.liveness.spans(group));
        let is_live = |position: u32| {
            let next = spans.get(spans.partition_point(|span| span.end <= position));
            next.is_some_and(|span| span.start <= position)
        };
        let is_pinned = self
            .liveness
            .mentions_in(group, inst..inst + 1)
            .iter()
            .any(|m| m.pin().is_some());
        Span {
            start: whole.start + u32::from(!is_live(whole.start)),
            end: whole.end - u32::from(is_pinned || !is_live(whole.start + 1)),
        }
    }

    fn clear_loop(&mut self, group: Virtual, allowed: RegisterSet, insts: &Range<usize>) {
        /// Looking at a larger loop for each group would take more than linear time.
        const LARGEST: usize = 2048;
        let (whole, spans) = (positions(insts), self.liveness.spans(group));
        let from_loop = &spans[spans.partition_point(|span| span.end <= whole.start)..];
        let inside = from_loop.iter().take_while(|span| span.start < whole.end);
        let clipped = inside.map(|span| Span {
            start: span.start.max(whole.start),
            end: span.end.min(whole.end),
        });
        if insts.len() > LARGEST
            || clipped.fold(allowed, |free, span| free - self.occupancy.busy(span))
                != RegisterSet::EMPTY
        {
            return;
        }
        let passer = |register: Register| {
            let owner = self.occupancy.owner(register, whole.start)?;
            let stays = self.occupancy.owner(register, whole.end - 1) == Some(owner);
            (stays && self.liveness.mentions_in(owner, insts.clone()).is_empty())
                .then_some((register, owner))
        };
        // Callee-saved registers come last, and are the ones that also serve across calls.
        let candidates = T::ALLOCATION_ORDER
            .iter()
            .rev()
            .copied()
            .filter(|&register| allowed.contains(register));
        if let Some((register, owner)) = candidates.into_iter().find_map(passer) {
            self.occupancy.release(register, whole, owner);
        }
    }

    /// Frees a register at one instruction, from the group that is left alone for longest there.
    fn borrow(&mut self, allowed: RegisterSet, unit: Span, mention: &Mention) {
        let (inst, block) = (mention.inst(), &self.function.block(mention.block).insts);
        let holes = |register: Register| {
            let mut holes = SmallVec::<[(Virtual, Span); 2]>::new();
            for position in
                (unit.start..unit.end).filter(|&at| self.occupancy.is_busy(register, at))
            {
                let owner = self.occupancy.owner(register, position)?;
                holes.push((owner, self.hole(owner, inst, block)?));
            }
            Some((register, holes))
        };
        let worth = |&(owner, hole): &(Virtual, Span)| {
            let is_constant = self.liveness.constants[owner.index()].is_some();
            (hole.end - hole.start) << (2 * u32::from(is_constant))
        };
        let candidates = allowed.filter_map(holes);
        let best = candidates.max_by_key(|(_, holes)| holes.iter().map(worth).min());
        let (register, holes) = best.expect("an instruction's operands fit the registers");
        for (owner, hole) in holes {
            self.occupancy.release(register, hole, owner);
        }
    }

    /// The instructions of a block, around `inst`, in which a group can be without a register.
    fn hole(&self, group: Virtual, inst: usize, block: &Range<usize>) -> Option<Span> {
        const REACH: usize = 256;
        if self
            .liveness
            .mentions_in(group, inst..inst + 1)
            .iter()
            .any(|mention| mention.needs_register)
        {
            return None;
        }
        // The moves stay inside the block where they can, so no edge gets a block for them.
        let earliest = (block.start + 1).max(inst.saturating_sub(REACH)).min(inst);
        let latest = (block.end - 1).min(inst + REACH).max(inst + 1);
        let before = self.liveness.mentions_in(group, earliest..inst).last();
        let after = self.liveness.mentions_in(group, inst + 1..latest).first();
        Some(positions(
            &(before.map_or(earliest, |last| last.inst() + 1)..after.map_or(latest, Mention::inst)),
        ))
    }
}
