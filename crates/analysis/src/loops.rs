//! Natural loops, each named by its header. A cycle with several entries is not one.
//!
//! Inner loops are found first and then stand for all their blocks, so the time is nearly linear
//! however deep they nest.

use lindworm_ir::Block;
use lindworm_ir::graph::{Dominators, Graph};

#[derive(Clone, Copy, Debug, Default)]
struct Membership {
    /// The innermost loop that holds the block.
    header: Option<Block>,
    /// For a header, the loop around its own.
    parent: Option<Block>,
    depth: u32,
}

/// The loops of a control-flow graph.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    blocks: Vec<Membership>,
    /// Leads from a block to the outermost header found so far that holds it.
    leaders: Vec<Block>,
    pending: Vec<Block>,
}

impl Loops {
    /// Puts each of so many blocks in no loop.
    pub fn clear(&mut self, block_count: usize) {
        self.blocks.clear();
        self.blocks.resize(block_count, Membership::default());
    }

    /// Finds the loops, reusing this storage.
    pub fn compute(&mut self, graph: &Graph, dominators: &Dominators) {
        self.clear(graph.block_count());
        self.leaders.clear();
        self.leaders
            .extend((0..graph.block_count()).map(Block::from_index));
        for &header in dominators.reverse_postorder().iter().rev() {
            let is_inside = |&&block: &&Block| {
                dominators.is_reachable(block) && dominators.dominates(header, block)
            };
            for &latch in graph.predecessors(header).iter().filter(is_inside) {
                self.pending.push(latch);
            }
            while let Some(block) = self.pending.pop() {
                self.blocks[header.index()].header = Some(header);
                let block = self.leader(block);
                if block == header {
                    continue;
                }
                self.leaders[block.index()] = header;
                let member = &mut self.blocks[block.index()];
                match member.header {
                    Some(_) => member.parent = Some(header),
                    None => member.header = Some(header),
                }
                for &from in graph.predecessors(block).iter().filter(is_inside) {
                    self.pending.push(from);
                }
            }
        }
        for &block in dominators.reverse_postorder() {
            let is_header = self.is_header(block);
            let around = if is_header {
                self.parent(block)
            } else {
                self.innermost(block)
            };
            self.blocks[block.index()].depth =
                around.map_or(0, |header| self.depth(header)) + u32::from(is_header);
        }
    }

    fn leader(&mut self, mut block: Block) -> Block {
        while self.leaders[block.index()] != block {
            let further = self.leaders[self.leaders[block.index()].index()];
            self.leaders[block.index()] = further;
            block = further;
        }
        block
    }

    /// The header of the innermost loop that holds a block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].header
    }

    /// Whether a block is a loop's header.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block) == Some(block)
    }

    /// The header of the loop around a header's own.
    #[inline]
    pub fn parent(&self, header: Block) -> Option<Block> {
        self.blocks[header.index()].parent
    }

    /// How many loops hold a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.blocks[block.index()].depth
    }

    /// Whether an edge leaves the innermost loop of its source.
    pub fn is_exit(&self, from: Block, to: Block) -> bool {
        let own = self.innermost(from);
        self.innermost(to) != own && !(self.is_header(to) && self.parent(to) == own)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loops(edges: &[&[usize]]) -> Loops {
        let (mut graph, mut dominators, mut loops) = Default::default();
        Graph::compute_from(&mut graph, edges.len(), |b| {
            edges[b.index()].iter().map(|&to| Block::from_index(to))
        });
        Dominators::compute(&mut dominators, &graph);
        Loops::compute(&mut loops, &graph, &dominators);
        loops
    }

    #[test]
    fn loops_nest() {
        let found = loops(&[&[1], &[2], &[2, 3], &[1, 4], &[], &[3]]);
        let [_, outer, inner, latch, exit, _] = std::array::from_fn(Block::from_index);
        assert_eq!(
            (0..6)
                .map(|at| found.depth(Block::from_index(at)))
                .collect::<Vec<_>>(),
            [0, 1, 2, 1, 0, 0]
        );
        assert_eq!(
            (found.parent(inner), found.innermost(latch)),
            (Some(outer), Some(outer))
        );
        assert!(
            found.is_exit(inner, latch)
                && found.is_exit(latch, exit)
                && !found.is_exit(outer, inner)
        );
    }

    #[test]
    fn a_cycle_with_two_entries_is_no_loop() {
        let found = loops(&[&[1, 2], &[2], &[1]]);
        assert!((0..3).all(|at| found.innermost(Block::from_index(at)).is_none()));
    }
}
