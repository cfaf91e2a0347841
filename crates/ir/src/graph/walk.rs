//! One depth-first walk, which orders the reachable blocks and finds where cycles start.

use super::{Graph, Lists, NONE};
use crate::Block;

/// What the walk has seen of a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    /// How many blocks were found before it.
    pub number: u32,
    /// How many were finished before it.
    finish: u32,
    starts_cycle: bool,
}

/// The reverse postorder of a graph.
#[derive(Clone, Debug, Default)]
pub struct Walk {
    pub(super) visits: Vec<Visit>,
    /// The blocks as they were found, each with the one that it was found from.
    pub(super) found: Vec<(Block, Block)>,
    order: Vec<Block>,
    /// The open blocks, each with the edges that are yet to be followed.
    stack: Vec<(Block, [u32; 2])>,
    has_cycles: bool,
}

impl Walk {
    /// Walks a graph from its entry.
    pub fn compute(&mut self, graph: &Graph) {
        self.reset(graph.block_count());
        let (Lists { ranges, items }, visits) = (&graph.successors, &mut self.visits[..]);
        visits[0].number = 0;
        self.found.push((Block::ENTRY, Block::ENTRY));
        let (mut block, [mut start, mut end]) = (Block::ENTRY, ranges[0]);
        loop {
            // Last successor first, so that the first comes first in reverse postorder.
            while start < end {
                end -= 1;
                let to = items[end as usize];
                let visit = &mut visits[to.index()];
                if visit.number == NONE {
                    visit.number = self.found.len() as u32;
                    self.found.push((to, block));
                    self.stack.push((block, [start, end]));
                    (block, [start, end]) = (to, ranges[to.index()]);
                } else if visit.finish == NONE {
                    (visit.starts_cycle, self.has_cycles) = (true, true);
                }
            }
            visits[block.index()].finish = self.order.len() as u32;
            self.order.push(block);
            let Some(parent) = self.stack.pop() else {
                return self.order.reverse();
            };
            (block, [start, end]) = parent;
        }
    }

    fn reset(&mut self, block_count: usize) {
        let unvisited = Visit {
            number: NONE,
            finish: NONE,
            starts_cycle: false,
        };
        self.visits.clear();
        self.visits.resize(block_count, unvisited);
        self.found.clear();
        self.found.reserve(block_count);
        self.order.clear();
        self.order.reserve(block_count);
        self.stack.reserve(block_count);
        self.has_cycles = false;
    }

    /// The reachable blocks, each before its successors except along back edges.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A block's position in the order. One that is unreachable comes after all others.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        (self.order.len() as u32 - 1).wrapping_sub(self.visits[block.index()].finish)
    }

    /// Whether a block is in the graph, and the entry leads to it.
    #[inline]
    pub fn reaches(&self, block: Block) -> bool {
        let visit = self.visits.get(block.index());
        visit.is_some_and(|visit| visit.number != NONE)
    }

    /// Whether an edge goes back to a block.
    #[inline]
    pub fn starts_cycle(&self, block: Block) -> bool {
        self.visits[block.index()].starts_cycle
    }

    /// Whether any edge goes backwards, as one in every cycle does.
    #[inline]
    pub fn has_cycles(&self) -> bool {
        self.has_cycles
    }
}
