//! The control-flow graph and its dominator tree. Both reuse their storage and never recurse.

use crate::{Block, Body};

const NONE: u32 = u32::MAX;

/// A list of blocks for each block, in one vector.
#[derive(Clone, Debug, Default)]
struct Lists {
    starts: Vec<u32>,
    items: Vec<Block>,
}

impl Lists {
    #[inline]
    fn of(&self, block: Block) -> &[Block] {
        let (start, end) = (self.starts[block.index()], self.starts[block.index() + 1]);
        &self.items[start as usize..end as usize]
    }

    /// Becomes the lists of the blocks in whose lists each block is.
    fn invert(&mut self, lists: &Self) {
        self.starts.clear();
        self.starts.resize(lists.starts.len() + 1, 0);
        let starts = &mut self.starts[..];
        for owner in &lists.items {
            starts[owner.index() + 2] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        self.items.resize(lists.items.len(), Block::ENTRY);
        for (from, ends) in (0..).zip(lists.starts.windows(2)) {
            for owner in &lists.items[ends[0] as usize..ends[1] as usize] {
                let cursor = &mut starts[owner.index() + 1];
                self.items[*cursor as usize] = Block(from);
                *cursor += 1;
            }
        }
    }
}

/// The edges between blocks. A block that is reached twice from another is listed twice.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    successors: Lists,
    predecessors: Lists,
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
        mut successors: impl FnMut(Block) -> I,
    ) {
        let blocks = (0..block_count).map(Block::from_index);
        let lists = &mut self.successors;
        lists.items.clear();
        lists.starts.clear();
        lists.items.reserve(2 * block_count);
        lists.starts.reserve(block_count + 1);
        lists.starts.push(0);
        for block in blocks {
            successors(block)
                .into_iter()
                .for_each(|to| lists.items.push(to));
            lists.starts.push(lists.items.len() as u32);
        }
        self.predecessors.invert(&self.successors);
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.successors.starts.len() - 1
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
    numbers: Vec<u32>,
    nodes: Vec<Node>,
    stack: Vec<(u32, u32)>,
}

impl Dominators {
    /// Builds the tree for a graph.
    pub fn compute(&mut self, graph: &Graph) {
        self.walk(graph);
        self.build_tree(graph);
    }

    /// The second half of [`compute`](Self::compute), once for each walk. The graph may have lost
    /// edges from unreachable blocks since.
    pub fn build_tree(&mut self, graph: &Graph) {
        for node in (1..self.nodes.len()).rev() {
            let mut least = self.nodes[node].dominator;
            for &predecessor in graph.predecessors(self.nodes[node].block) {
                let number = self.numbers[predecessor.index()];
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

    /// The first half of [`compute`](Self::compute), which only finds the reverse postorder.
    pub fn walk(&mut self, graph: &Graph) {
        self.numbers.clear();
        self.numbers.resize(graph.block_count(), NONE);
        self.nodes.clear();
        self.reverse_postorder.clear();
        self.nodes.reserve(graph.block_count());
        self.reverse_postorder.reserve(graph.block_count());
        self.stack.reserve(graph.block_count());
        let Lists { starts, items } = &graph.successors;
        // The node at hand, and where the edges end that are yet to be followed from it.
        let (mut node, mut end) = (self.discover(Block::ENTRY, 0), starts[1]);
        loop {
            let block = self.nodes[node as usize].block;
            let start = starts[block.index()];
            // Last successor first, so that the first comes first in reverse postorder.
            let edges = &items[start as usize..end as usize];
            if let Some(edge) = edges
                .iter()
                .rposition(|to| self.numbers[to.index()] == NONE)
            {
                self.stack.push((node, start + edge as u32));
                (node, end) = (
                    self.discover(edges[edge], node),
                    starts[edges[edge].index() + 1],
                );
                continue;
            }
            self.reverse_postorder.push(block);
            let Some(parent) = self.stack.pop() else {
                break;
            };
            (node, end) = parent;
        }
        self.reverse_postorder.reverse();
    }

    #[inline]
    fn discover(&mut self, block: Block, parent: u32) -> u32 {
        let number = self.nodes.len() as u32;
        self.numbers[block.index()] = number;

        self.nodes.push(Node {
            block,
            dominator: parent,
            semidominator: number,
            ancestor: parent,
            least: number,
        });
        number
    }

    /// The least semidominator on the path up from `start` through nodes numbered above `bound`.
    fn least_semidominator(&mut self, start: u32, bound: u32) -> u32 {
        if start <= bound {
            return start;
        }
        let mut top = start;
        while self.nodes[top as usize].ancestor > bound {
            self.stack.push((top, 0));
            top = self.nodes[top as usize].ancestor;
        }
        while let Some((below, _)) = self.stack.pop() {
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
        let next_free = &mut self.numbers;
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
