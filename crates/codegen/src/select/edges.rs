//! Phis, and the edges that set them.
//!
//! A phi has a variable, which each predecessor sets and which the phi's block copies at its start.
//! So moves never conflict. At `-O0` a block sets the phis of all its successors before it leaves.
//! An optimizing selector gives each edge that has work to do a block of its own instead.

use lindworm_ir::{Block, Inst, Insts, Opcode, Result, Sort};
use smallvec::SmallVec;

use super::Selector;
use super::survey::EdgeMove;
use crate::emitter::word_bits;
use crate::{CodeLabel, Target, Term};

/// The edges that leave the present block through blocks of their own.
#[derive(Default)]
pub(super) struct Edges {
    /// By falling destination.
    moves: Vec<EdgeMove>,
    /// The same.
    labels: Vec<(Block, CodeLabel)>,
    /// The phis whose numbers have been computed before the branch.
    early: Vec<(Inst, Term)>,
}

impl Edges {
    pub fn clear(&mut self) {
        self.moves.clear();
        self.labels.clear();
        self.early.clear();
    }
}

impl<T: Target> Selector<'_, '_, T> {
    /// Selects a block's phis and landing pad, and gives the instructions after them.
    #[inline]
    pub(super) fn start_block(&mut self, block: Block) -> Result<impl Insts + use<T>> {
        let body = self.body;
        let mut rest = body.block_range(block);
        let phis = rest.start..rest.start + body.phis(block).count();
        rest.start = phis.end;
        // The unwinder's registers come first: nothing may run before they are taken.
        let first = Inst::from_index(rest.start);
        if body.opcode(first) == Opcode::LandingPad {
            let value = match self.emitter.optimizes {
                true => self
                    .emitter
                    .read_variable(self.tables.survey.variable(first), body.ty(first)),
                false => self.land(first, block.into())?,
            };
            self.define(first, value);
            self.restore_last_frame();
            rest.start += 1;
        }
        for phi in phis.map(Inst::from_index) {
            let value = self
                .emitter
                .read_variable(self.tables.survey.variable(phi), body.ty(phi));
            self.define(phi, value);
            self.read_multiples(phi, value);
        }
        Ok(rest.map(Inst::from_index))
    }

    /// Sets phis. Their values are all computed first, so that a tier sees the moves side by side.
    pub(super) fn set_phis(&mut self, moves: &[EdgeMove]) {
        let mut values = SmallVec::<[_; 8]>::new();
        for edge in moves {
            let mut value = self.term(edge.value);
            // The phi reads it just once, so any bits will do.
            let constant = value.as_constant();
            if constant.is_some_and(|it| self.module.is_undefined(it))
                && !self.emitter.may_be_root(value.ty)
            {
                value = self.emitter.undefined(value.ty);
            }
            if !self.emitter.optimizes {
                self.emitter.set_variable(edge.variable, value);
                continue;
            }
            self.step_multiples(edge, value, &mut values);
            let early = self
                .tables
                .edges
                .early
                .iter()
                .find(|(phi, _)| *phi == edge.phi);
            let value = early.map_or(value, |&(_, computed)| computed);
            let value = self.emitter.computed(value);
            self.note_copy(edge.value, value);
            values.push((edge.variable, value));
        }
        for (variable, value) in values {
            self.emitter.set_variable(variable, value);
        }
    }

    /// The moves for all edges from the present block.
    #[inline]
    pub(super) fn take_moves(&mut self, moves: &mut SmallVec<[EdgeMove; 4]>) {
        while let Some(edge) = self.tables.survey.pop_move(self.block) {
            moves.push(edge);
        }
    }

    /// Gives a block of its own to each edge that has moves, and to each of `others`.
    pub(super) fn open_edges(&mut self, moves: &[EdgeMove], others: impl Iterator<Item = Block>) {
        let mut destinations: Vec<Block> = moves.iter().map(|edge| edge.to).chain(others).collect();
        destinations.order_by(|a, b| b.cmp(a));
        destinations.dedup();
        let edges = &mut self.tables.edges;
        edges.moves.extend_from_slice(moves);
        edges.labels.extend(
            destinations
                .into_iter()
                .map(|to| (to, self.emitter.code.new_label())),
        );
    }

    /// Where a branch skips one block, computes the few numbers that its edge gives to phis before the
    /// branch. That leaves the edge without code, and saves a jump around it.
    pub(super) fn compute_early(&mut self, branch: Inst, moves: &[EdgeMove]) {
        const MOST_NUMBERS: usize = 2;
        let body = self.body;
        let [then, otherwise]: [Block; 2] = [1, 2].map(|at| body.block_operand(branch, at));
        for (skipped, join) in [(then, otherwise), (otherwise, then)] {
            let last = Inst::from_index(body.block_range(skipped).end - 1);
            if body.opcode(last) != Opcode::Br || body.block_operand(last, 0) != join {
                continue;
            }
            let is_number = |edge: &&EdgeMove| {
                edge.to == join
                    && edge
                        .value
                        .as_small()
                        .is_some_and(|(ty, _)| word_bits(ty).is_some())
            };
            let numbers = moves.iter().filter(is_number);
            if numbers.clone().count() > MOST_NUMBERS {
                continue;
            }
            for edge in numbers {
                let number = self.term(edge.value);
                let computed = self.emitter.computed(number);
                self.tables.edges.early.push((edge.phi, computed));
            }
        }
    }

    /// Where to jump to get to a successor.
    #[inline]
    pub(super) fn edge(&self, to: Block) -> CodeLabel {
        let labels = &self.tables.edges.labels;
        labels
            .binary_search_by(|(other, _)| to.cmp(other))
            .map_or(to.into(), |found| labels[found].1)
    }

    /// Selects the blocks that [`open_edges`](Self::open_edges) made.
    pub(super) fn close_edges(&mut self, terminator: Opcode) -> Result<()> {
        let edges = &mut self.tables.edges;
        let (mut moves, mut labels) = (
            std::mem::take(&mut edges.moves),
            std::mem::take(&mut edges.labels),
        );
        let mut rest = &moves[..];
        for (to, label) in labels.drain(..) {
            self.emitter.label(label);
            let first =
                Inst::from_index(self.body.block_range(to).start + self.body.phis(to).count());
            if self.body.opcode(first) == Opcode::LandingPad {
                let value = self.land(first, label)?;
                self.emitter
                    .set_variable(self.tables.survey.variable(first), value);
            }
            if terminator == Opcode::IndirectBr {
                self.tables.entrances.insert(to, label);
            }
            let own = rest.iter().take_while(|edge| edge.to == to).count();
            self.set_phis(rest.split_off(..own).expect("counted"));
            T::jump(self.emitter, to.into());
        }
        moves.clear();
        let edges = &mut self.tables.edges;
        (edges.moves, edges.labels) = (moves, labels);
        edges.early.clear();
        Ok(())
    }
}
