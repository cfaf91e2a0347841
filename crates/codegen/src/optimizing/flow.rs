//! The shape of the control flow, and an estimate of how often each block runs.
//!
//! A branch's odds come from the selector. An edge that leaves a loop is less likely than one that
//! stays, and so is one that leads to a call. One that leads only to a trap or is taken by an
//! exception is cold. The estimate is one pass in reverse postorder, in which each loop is taken to
//! run a fixed number of times.

use lindworm_analysis::Loops;
use lindworm_ir::Block;
use lindworm_ir::graph::{Dominators, Graph, Walk};
use smallvec::SmallVec;

use super::function::{Function, MachineBlock, retarget, target_block};
use super::{Describe, Flow};
use crate::RegisterSet;

const TRIPS: f32 = 8.0;
/// The weight of a cold edge beside an ordinary one.
const COLD: f32 = 1.0 / 2048.0;
/// The same for a side of a branch that makes a call.
const CALLING: f32 = 0.4;
/// A branch's side is cold if its odds are no better than this.
const COLD_ODDS: f32 = 2.0 / 256.0;
/// Keeps frequencies, and their sums, well within what a float holds.
const FREQUENCIES: std::ops::RangeInclusive<f32> = 1e-6..=1e9;

/// Puts an empty block on each edge from a block with several successors to one with several
/// predecessors, so that the moves for any edge can go at one of its ends.
///
/// The selector gives each computed goto and exception a block of its own to go to, so none of
/// their edges, which cannot be split, is critical.
pub fn split_critical_edges<T: Describe>(function: &mut Function<T>) {
    let mut entries = vec![0_u32; function.blocks.len()];
    for successor in function
        .block_ids()
        .flat_map(|block| function.distinct_successors(block))
    {
        entries[successor.index()] += 1;
    }
    // The last source that was given a block on its way to each, and that block.
    let mut detours: Vec<Option<(Block, Block)>> = vec![None; entries.len()];
    for from in function.block_ids() {
        let targets = function.targets(from);
        if targets.is_empty() {
            continue;
        }
        let mut detour = |blocks: &mut Vec<MachineBlock>, to: Block| match detours[to.index()] {
            _ if entries[to.index()] == 1 => to,
            Some((source, detour)) if source == from => detour,
            _ => {
                let (detour, next) = (Block::from_index(blocks.len()), Some(to));
                blocks.push(MachineBlock {
                    next,
                    ..MachineBlock::default()
                });
                detours[to.index()] = Some((from, detour));
                detour
            }
        };
        for target in &mut function.operands[targets] {
            retarget(target, detour(&mut function.blocks, target_block(target)));
        }
        let next = function.block(from).next;
        function.blocks[from.index()].next = next.map(|to| detour(&mut function.blocks, to));
    }
}

#[derive(Default)]
pub struct Analysis {
    pub graph: Graph,
    pub walk: Walk,
    /// Computed only if there are cycles.
    pub dominators: Dominators,
    pub loops: Loops,
}

/// One way out of a block.
struct Exit {
    to: Block,
    weight: f32,
    is_cold: bool,
}

impl Analysis {
    /// Finds the loops, and sets each block's frequency and whether it is cold.
    pub fn analyze<T: Describe>(&mut self, function: &mut Function<T>) {
        self.graph.compute_from(function.blocks.len(), |block| {
            function.distinct_successors(block)
        });
        self.walk.compute(&self.graph);
        if self.walk.has_cycles() {
            self.dominators.compute_after(&self.graph, &self.walk);
            self.loops.compute(&self.graph, &self.dominators);
        } else {
            self.loops.clear(function.blocks.len());
        }
        let doomed = self.doomed_blocks(function);
        self.estimate(function, &doomed);
    }

    /// Whether an edge between reachable blocks closes no cycle.
    pub fn is_forward(&self, from: Block, to: Block) -> bool {
        self.walk.rank(from) < self.walk.rank(to)
    }

    /// The blocks from which every path leads to a trap, or to code that was marked unlikely.
    fn doomed_blocks<T: Describe>(&self, function: &Function<T>) -> Vec<bool> {
        let mut doomed = vec![false; function.blocks.len()];
        for &block in self.walk.order().iter().rev() {
            let is_doomed = |block: &Block| doomed[block.index()];
            doomed[block.index()] = match function.flow(block) {
                _ if function.block(block).is_cold => true,
                Flow::Returns => false,
                Flow::Continues => function.block(block).next.iter().all(is_doomed),
                _ => self.graph.successors(block).iter().all(is_doomed),
            };
        }
        doomed
    }

    fn exits<T: Describe>(
        &self,
        function: &Function<T>,
        block: Block,
        doomed: &[bool],
    ) -> SmallVec<[Exit; 2]> {
        let (flow, targets) = (
            function.flow(block),
            &function.operands[function.targets(block)],
        );
        let odds = match (flow, targets) {
            (Flow::Branches, [target]) => f32::from(target.odds) / 256.0,
            (Flow::Continues, [_]) => COLD,
            _ => 0.5,
        };
        let taken = targets.iter().map(|target| (target_block(target), odds));
        let ways = taken.chain(function.block(block).next.map(|next| (next, 1.0 - odds)));
        let exit = |(to, mut weight): (Block, f32)| {
            let is_doomed = doomed[to.index()] && !doomed[block.index()];
            let is_cold = is_doomed || weight <= COLD_ODDS;
            if is_doomed {
                weight *= COLD;
            } else if self.loops.is_exit(block, to) {
                weight /= TRIPS - 1.0;
            } else if flow == Flow::Branches && self.is_side_with_call(function, to) {
                weight *= CALLING;
            }
            Exit {
                to,
                weight,
                is_cold,
            }
        };
        ways.map(exit).collect()
    }

    /// Whether only one way leads to a block, and it calls: the slow path, more often than not.
    fn is_side_with_call<T: Describe>(&self, function: &Function<T>, block: Block) -> bool {
        let insts = &function.insts[function.block(block).insts.clone()];
        self.graph.predecessors(block).len() == 1
            && insts.iter().any(|inst| inst.clobbers != RegisterSet::EMPTY)
    }

    fn estimate<T: Describe>(&self, function: &mut Function<T>, doomed: &[bool]) {
        for block in &mut function.blocks {
            block.is_cold = true;
        }
        (function.blocks[0].frequency, function.blocks[0].is_cold) = (1.0, false);
        for &block in self.walk.order() {
            let is_header = self.loops.is_header(block);
            let around = if is_header {
                self.loops.parent(block)
            } else {
                self.loops.innermost(block)
            };
            // A loop with many exits would otherwise seem to be left more often than it is entered.
            let most = around.map_or(1.0, |header| function.block(header).frequency);
            let own = &mut function.blocks[block.index()];
            let frequency = own.frequency.min(most) * if is_header { TRIPS } else { 1.0 };
            own.frequency = frequency.clamp(*FREQUENCIES.start(), *FREQUENCIES.end());
            let (frequency, is_cold) = (own.frequency, own.is_cold);

            let exits = self.exits(function, block, doomed);
            let total: f32 = exits.iter().map(|exit| exit.weight).sum();
            for exit in exits.iter().filter(|exit| self.is_forward(block, exit.to)) {
                let successor = &mut function.blocks[exit.to.index()];
                successor.frequency += frequency * exit.weight / total;
                successor.is_cold &= is_cold || exit.is_cold;
            }
        }
    }
}
