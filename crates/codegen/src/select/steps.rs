//! The walk for the `-O0` tier, which has each IR instruction encoded before it selects the next.
//!
//! The tier cannot look ahead then, so it is told what is to come: each use of a value *holds* the
//! virtual registers of its term, from the step that defines it to the step that uses it. That lets
//! the usual instructions go [straight to bytes](super::direct), without a [`Run`](crate::Run).
//!
//! A register that is held for too long costs a store. One that is let go too soon makes the tier
//! panic, unless its value can be loaded again; it never gives a wrong value.

use std::ops::Range;

use lindworm_ir::{Block, Inst, Opcode, Result, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::{FastTier, Target};

impl<T: Target> Selector<'_, '_, T> {
    /// A statepoint reads values that are not its operands, and marks are rare.
    pub(super) fn can_go_in_steps(&self) -> bool {
        T::ENCODES_DIRECTLY
            && self.funclets.is_none()
            && self.module.function(self.function).collector.is_none()
            && !self.emitter.code.requests.marks_targets
    }

    pub(super) fn select_in_steps(&mut self, tier: &mut FastTier<T>) -> Result<()> {
        let body = self.body;
        let is_careful = body.has_locations() || !self.takes_shortcuts;
        tier.count_reads(self.emitter.run());
        for block in body.blocks() {
            (self.block, self.following) = (block, Some(Block::from_index(block.index() + 1)));
            tier.bind(block.into(), &mut self.emitter.code);
            let mut range = body.block_range(block);
            if block == Block::ENTRY
                && (!self.takes_shortcuts || self.enter_directly(tier).is_none())
            {
                self.enter()?;
                self.finish_step(0..range.start, &[], tier);
            }
            if matches!(
                body.opcode(Inst::from_index(range.start)),
                Opcode::Phi | Opcode::LandingPad
            ) {
                range.start = self.start_in_steps(range.clone(), tier)?;
            }
            for inst in range.map(Inst::from_index) {
                let needs_step = (is_careful || self.has_awaited) && self.prepare_step(inst);
                if needs_step || self.select_directly(inst, tier).is_none() {
                    self.select_step(inst, tier)?;
                }
            }
            self.emitter.check_register_count()?;
        }
        Ok(())
    }

    /// Notes where an instruction's code starts, and says whether it must go the general way.
    #[inline(always)]
    fn prepare_step(&mut self, inst: Inst) -> bool {
        if self.body.location(inst).is_some() {
            let code = &mut self.emitter.code;
            code.sources.push((code.offset(), inst));
        }
        !self.takes_shortcuts || self.tables.terms[inst.index()].is_awaited()
    }

    /// Selects a block's phis and landing pad, and gives the next index.
    #[inline(never)]
    fn start_in_steps(&mut self, block: Range<usize>, tier: &mut FastTier<T>) -> Result<usize> {
        if self.takes_shortcuts
            && let Some(rest) = self.read_phis_directly(block.clone(), tier)
        {
            return Ok(rest);
        }
        let rest = block.end - self.start_block(self.block)?.len();
        self.finish_step(block.start..rest, &[], tier);
        Ok(rest)
    }

    #[inline(never)]
    fn select_step(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Result<()> {
        let (mut used, mut with_moves) = (self.body.operands(inst), SmallVec::<[Value; 8]>::new());
        if self.tables.survey.has_moves(self.block) && self.body.opcode(inst).is_terminator() {
            with_moves.extend(
                used.iter()
                    .copied()
                    .chain(self.tables.survey.moved_values(self.block)),
            );
            used = &with_moves;
        }
        self.emitter.release_scratch();
        self.select_inst(inst)?;
        self.finish_step(inst.index()..inst.index() + 1, used, tier);
        Ok(())
    }

    /// Has the tier encode what has been emitted to define some values from others.
    fn finish_step(&mut self, defined: Range<usize>, used: &[Value], tier: &mut FastTier<T>) {
        let (emitter, tables) = (&mut *self.emitter, &*self.tables);
        tier.count_reads(emitter.run());
        for inst in defined.map(Inst::from_index) {
            let (term, usage) = (tables.terms[inst.index()], tables.survey.usage(inst));
            if usage.count > 0 {
                emitter.hold(term, usage, tier);
            }
        }
        for inst in used.iter().filter_map(|value| value.as_inst()) {
            emitter.let_go(tables.terms[inst.index()], tier);
        }
        emitter.encode_run(tier);
    }
}
