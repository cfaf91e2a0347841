//! The dominator tree.

use super::{Graph, NONE, Walk};
use crate::Block;

/// A reachable block during the computation of dominators. Links are depth-first numbers.
#[derive(Clone, Copy, Debug)]
struct Node {
    block: Block,
    /// First the parent in the depth-first tree, in the end the immediate dominator.
    dominator: u32,
    semidominator: u32,
    /// The compressed link to an ancestor, and the least semidominator on the way there.
    ancestor: u32,
    least: u32,
}

/// A block's place in the dominator tree.
#[derive(Clone, Copy, Debug)]
struct Place {
    parent: u32,
    /// Its number in a preorder walk of the tree, and the size of its subtree.
    first: u32,
    size: u32,
}

/// The dominator tree, by the Semi-NCA algorithm of Georgiadis and Tarjan.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    places: Vec<Place>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
    /// For each block, the next number that is free in its subtree.
    next_free: Vec<u32>,
    nodes: Vec<Node>,
    stack: Vec<u32>,
    walk: Walk,
}

impl Dominators {
    /// Builds the tree for a graph.
    pub fn compute(&mut self, graph: &Graph) {
        let mut walk = std::mem::take(&mut self.walk);
        walk.compute(graph);
        self.compute_after(graph, &walk);
        self.walk = walk;
    }

    /// The same for a graph that has been walked. It may have lost edges from unreachable blocks since.
    pub fn compute_after(&mut self, graph: &Graph, walk: &Walk) {
        let number_of = |block: Block| walk.visits[block.index()].number;
        let node = |(&(block, parent), number): (&(Block, Block), u32)| Node {
            block,
            dominator: number_of(parent),
            semidominator: number,
            ancestor: number_of(parent),
            least: number,
        };
        self.nodes.clear();
        self.nodes.extend(walk.found.iter().zip(0..).map(node));
        walk.order().clone_into(&mut self.reverse_postorder);
        for node in (1..self.nodes.len()).rev() {
            let mut least = self.nodes[node].dominator;
            for &predecessor in graph.predecessors(self.nodes[node].block) {
                let number = number_of(predecessor);
                if number != NONE {
                    least = least.min(self.least_semidominator(number, node as u32));
                }
            }
            (self.nodes[node].semidominator, self.nodes[node].least) = (least, least);
        }
        for node in 1..self.nodes.len() {
            let mut dominator = self.nodes[node].dominator;
            while dominator > self.nodes[node].semidominator {
                dominator = self.nodes[dominator as usize].dominator;
            }
            self.nodes[node].dominator = dominator;
        }
        self.place_blocks(graph.block_count());
    }

    /// The least semidominator on the path up from `start` through nodes numbered above `bound`.
    fn least_semidominator(&mut self, start: u32, bound: u32) -> u32 {
        if start <= bound {
            return start;
        }
        let mut top = start;
        while self.nodes[top as usize].ancestor > bound {
            self.stack.push(top);
            top = self.nodes[top as usize].ancestor;
        }
        while let Some(below) = self.stack.pop() {
            let above = self.nodes[top as usize];
            let node = &mut self.nodes[below as usize];
            (node.ancestor, node.least) = (above.ancestor, node.least.min(above.least));
            top = below;
        }
        self.nodes[start as usize].least
    }

    /// Numbers the tree so that each subtree is a range, with siblings in reverse postorder.
    fn place_blocks(&mut self, block_count: usize) {
        let unreachable = Place {
            parent: NONE,
            first: NONE,
            size: 0,
        };
        self.places.clear();
        self.places.resize(block_count, unreachable);
        for node in self.nodes[1..].iter().rev() {
            let parent = self.nodes[node.dominator as usize].block;
            let place = &mut self.places[node.block.index()];
            (place.parent, place.size) = (parent.0, place.size + 1);
            self.places[parent.index()].size += self.places[node.block.index()].size;
        }
        (self.places[0].first, self.places[0].size) = (0, self.nodes.len() as u32);
        self.preorder.clear();
        self.preorder.resize(self.nodes.len(), Block::ENTRY);
        self.next_free.resize(block_count, 0);
        let next_free = &mut self.next_free[..];
        next_free[0] = 1;
        for &block in &self.reverse_postorder[1..] {
            let place = &mut self.places[block.index()];
            place.first = next_free[place.parent as usize];
            next_free[place.parent as usize] += place.size;
            next_free[block.index()] = place.first + 1;
            self.preorder[place.first as usize] = block;
        }
    }

    /// Whether the entry leads to a block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.places[block.index()].first != NONE
    }

    /// Whether every path from the entry to `lower` passes `upper`. True if there is no such path.
    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        let (upper, lower) = (self.places[upper.index()], self.places[lower.index()]);
        lower.first == NONE || lower.first.wrapping_sub(upper.first) < upper.size
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        let parent = self.places[block.index()].parent;
        (parent != NONE).then_some(Block(parent))
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// A reachable block, and then all that it dominates, each before its own children.
    pub fn subtree(&self, block: Block) -> &[Block] {
        let place = self.places[block.index()];
        &self.preorder[place.first as usize..][..place.size as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The blocks that the entry reaches without passing `avoided`.
    fn reached(edges: &[Vec<usize>], avoided: Option<usize>) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; edges.len()], vec![0]);
        while let Some(block) = pending.pop() {
            if Some(block) != avoided && !std::mem::replace(&mut seen[block], true) {
                pending.extend(&edges[block]);
            }
        }
        seen
    }

    proptest! {
        #[test]
        fn dominance_is_as_defined(
            edges in prop::collection::vec(prop::collection::vec(1..14_usize, 0..4), 14),
        ) {
            let (mut graph, mut dominators) = (Graph::default(), Dominators::default());
            graph.compute_from(14, |b| edges[b.index()].iter().map(|&to| Block::from_index(to)));
            dominators.compute(&graph);
            for upper in 0..14 {
                for (lower, reached) in reached(&edges, Some(upper)).into_iter().enumerate() {
                    let (upper, lower) = (Block::from_index(upper), Block::from_index(lower));
                    prop_assert_eq!(dominators.dominates(upper, lower), !reached);
                }
            }
            let reachable = reached(&edges, None).into_iter().filter(|&is| is).count();
            prop_assert_eq!(dominators.subtree(Block::ENTRY).len(), reachable);
        }
    }
}
