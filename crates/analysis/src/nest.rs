//! The blocks of each natural loop, in linear space however deep loops nest.

use std::ops::{Deref, Range};

use lindworm_ir::Block;
use lindworm_ir::graph::{Dominators, Graph};

use crate::Loops;

/// [`Loops`], and an order of the blocks in which each loop is one run.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    loops: Loops,
    blocks: Vec<Block>,
    /// A block's position in `blocks`. For a header, the range goes on to the end of its loop.
    spans: Vec<Range<u32>>,
    headers: Vec<Block>,
}

impl Deref for Nest {
    type Target = Loops;

    fn deref(&self) -> &Loops {
        &self.loops
    }
}

impl Nest {
    /// Finds the loops, reusing this storage.
    pub fn compute(&mut self, graph: &Graph, dominators: &Dominators) {
        self.loops.compute(graph, dominators);
        let order = dominators.reverse_postorder();
        let mut sizes = vec![1; graph.block_count()];
        self.headers.clear();
        for &block in order.iter().rev() {
            self.headers
                .extend(self.loops.is_header(block).then_some(block));
            if let Some(around) = self.around(block) {
                sizes[around.index()] += sizes[block.index()];
            }
        }
        self.spans.clear();
        self.spans.resize(graph.block_count(), u32::MAX..u32::MAX);
        self.blocks.resize(order.len(), Block::ENTRY);
        let mut outermost_end = 0;
        for &block in order {
            let end = match self.around(block) {
                Some(around) => &mut self.spans[around.index()].end,
                None => &mut outermost_end,
            };
            let start = std::mem::replace(end, *end + sizes[block.index()]);
            self.spans[block.index()] = start..start + 1;
            self.blocks[start as usize] = block;
        }
    }

    /// Becomes the nest of a graph that has no cycle.
    pub fn clear(&mut self, block_count: usize) {
        self.loops.clear(block_count);
        self.headers.clear();
        self.spans.clear();
    }

    /// The innermost loop that holds a block and is not headed by it.
    fn around(&self, block: Block) -> Option<Block> {
        match self.loops.is_header(block) {
            true => self.loops.parent(block),
            false => self.loops.innermost(block),
        }
    }

    /// The header of every loop, inner ones before those around them.
    pub fn headers(&self) -> &[Block] {
        &self.headers
    }

    /// A loop's blocks, those of inner loops included, each after its dominators.
    pub fn blocks(&self, header: Block) -> &[Block] {
        let span = &self.spans[header.index()];
        &self.blocks[span.start as usize..span.end as usize]
    }

    /// Whether a loop holds a block. It holds none that is newer than this analysis.
    #[inline]
    pub fn contains(&self, header: Block, block: Block) -> bool {
        let span = self.spans.get(block.index());
        span.is_some_and(|span| self.spans[header.index()].contains(&span.start))
    }
}
