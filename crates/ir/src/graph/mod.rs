//! The control-flow graph, its order and its dominator tree. All reuse their storage and never recurse.

mod dominators;
mod walk;

pub use dominators::Dominators;
pub use walk::Walk;

use crate::{Block, Body};

const NONE: u32 = u32::MAX;

/// A list of blocks for each block, in one vector.
#[derive(Clone, Debug, Default)]
struct Lists {
    /// Where each list starts and ends.
    ranges: Vec<[u32; 2]>,
    items: Vec<Block>,
}

impl Lists {
    #[inline]
    fn of(&self, block: Block) -> &[Block] {
        let [start, end] = self.ranges[block.index()];
        &self.items[start as usize..end as usize]
    }
}

/// The edges between blocks. A block that is reached twice from another is listed twice.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    successors: Lists,
    predecessors: Lists,
    /// The source of each edge among the successors.
    sources: Vec<Block>,
}

impl Graph {
    /// Finds the edges of a body in which every block ends with a terminator.
    pub fn compute(&mut self, body: &Body) {
        self.compute_from(body.block_count(), |block| body.successors(block));
    }

    /// Takes the edges of any graph whose entry is block 0.
    pub fn compute_from<I: IntoIterator<Item = Block>>(
        &mut self,
        block_count: usize,
        successors: impl FnMut(Block) -> I,
    ) {
        let blocks = (0..block_count).map(Block::from_index);
        self.compute_among(block_count, blocks, successors);
    }

    /// The same where only some blocks, which are given in rising order, have edges.
    #[inline]
    pub fn compute_among<I: IntoIterator<Item = Block>>(
        &mut self,
        block_count: usize,
        blocks: impl Iterator<Item = Block>,
        mut successors: impl FnMut(Block) -> I,
    ) {
        let Lists { ranges, items } = &mut self.successors;
        ranges.clear();
        ranges.resize(block_count, [0, 0]);
        for list in [&mut *items, &mut self.sources] {
            list.clear();
            list.reserve(2 * block_count);
        }
        for block in blocks {
            let start = items.len() as u32;
            for to in successors(block) {
                items.push(to);
                self.sources.push(block);
            }
            ranges[block.index()] = [start, items.len() as u32];
        }
        self.find_predecessors();
    }

    fn find_predecessors(&mut self) {
        let (Lists { ranges, items }, targets) = (&mut self.predecessors, &self.successors.items);
        ranges.clear();
        ranges.resize(self.successors.ranges.len(), [0, 0]);
        items.resize(targets.len(), Block::ENTRY);
        let (ranges, items) = (&mut ranges[..], &mut items[..]);
        for to in targets {
            ranges[to.index()][1] += 1;
        }
        let mut total = 0;
        for range in ranges.iter_mut() {
            total += std::mem::replace(range, [total, total])[1];
        }
        for (&from, to) in self.sources.iter().zip(targets) {
            let end = &mut ranges[to.index()][1];
            items[*end as usize] = from;
            *end += 1;
        }
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.successors.ranges.len()
    }

    /// Where a block can go.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.of(block)
    }

    /// The blocks that can go to a block, in rising order.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.of(block)
    }
}
