//! Lets a read of a variable jump over the blocks that cannot change it.
//!
//! Different values meet only in the iterated dominance frontier of the blocks that set a variable
//! (Cytron and others, 1991). Any other block starts with the value of its nearest dominator that
//! is one of those. Without this, many variables that live through many blocks cost their product.

use lindworm_ir::graph::{Dominators, Graph};
use lindworm_ir::{Block, Sort};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::variables::Merge;

/// A variable is followed through this many blocks first, since most need no more.
const SHORT_WALK: u8 = 16;

pub(super) struct Shortcuts<'a> {
    graph: &'a Graph,
    /// How many blocks each variable has been followed through.
    walked: SmallVec<[u8; 16]>,
    tree: Option<Tree>,
    regions: FxHashMap<u32, Regions>,
}

struct Tree {
    dominators: Dominators,
    /// Each reachable block's place in the preorder.
    places: Vec<usize>,
    frontiers: Vec<SmallVec<[Block; 2]>>,
}

/// Where one variable has which value.
struct Regions {
    joins: FxHashSet<Block>,
    /// From each of these rising places on, blocks end with the value that the other block does.
    starts: Vec<(usize, Block)>,
}

impl<'a> Shortcuts<'a> {
    pub fn new(graph: &'a Graph, variable_count: usize) -> Self {
        Self {
            graph,
            walked: SmallVec::from_elem(0, variable_count),
            tree: None,
            regions: FxHashMap::default(),
        }
    }

    /// A block that ends with the merge's value, or `None` to ask each predecessor.
    pub fn source(&mut self, merge: Merge, writers: &[Block]) -> Option<Block> {
        let walked = &mut self.walked[merge.variable as usize];
        if *walked < SHORT_WALK {
            *walked += 1;
            return None;
        }
        let tree = self.tree.get_or_insert_with(|| Tree::new(self.graph));
        let regions = self.regions.entry(merge.variable);
        let Regions { joins, starts } = regions.or_insert_with(|| tree.regions(writers));
        let parent = tree.dominators.parent(merge.block);
        let place = tree.places[parent.filter(|_| !joins.contains(&merge.block))?.index()];
        Some(starts[starts.partition_point(|start| start.0 <= place) - 1].1)
    }
}

impl Tree {
    /// Finds the frontiers as Cooper, Harvey and Kennedy do.
    fn new(graph: &Graph) -> Self {
        let mut dominators = Dominators::default();
        dominators.compute(graph);
        let mut places = vec![0; graph.block_count()];
        let mut frontiers = vec![SmallVec::new(); graph.block_count()];
        for (place, &block) in dominators.subtree(Block::ENTRY).iter().enumerate() {
            places[block.index()] = place;
            for &from in graph.predecessors(block) {
                let mut next = Some(from).filter(|&from| dominators.is_reachable(from));
                while let Some(inner) = next.filter(|_| next != dominators.parent(block))
                    && frontiers[inner.index()].last() != Some(&block)
                {
                    frontiers[inner.index()].push(block);
                    next = dominators.parent(inner);
                }
            }
        }
        Self {
            dominators,
            places,
            frontiers,
        }
    }

    fn regions(&self, writers: &[Block]) -> Regions {
        let writers = writers.iter().copied();
        let mut sources = Vec::from_iter(writers.filter(|&it| self.dominators.is_reachable(it)));
        sources.dedup();
        let (mut joins, mut done) = (FxHashSet::default(), 0);
        while let Some(source) = sources.get(done) {
            let frontier = self.frontiers[source.index()].iter();
            sources.extend(frontier.filter(|&&join| joins.insert(join)));
            done += 1;
        }
        sources.order_by_key(|source| self.places[source.index()]);

        // Each source rules its subtree, apart from those of the sources below it.
        let mut starts = vec![(0, Block::ENTRY)];
        let mut open: Vec<(usize, Block)> = Vec::new();
        for source in sources.into_iter().map(Some).chain([None]) {
            let place = source.map_or(usize::MAX, |source| self.places[source.index()]);
            while let Some((end, _)) = open.pop_if(|inner| inner.0 <= place) {
                starts.push((end, open.last().map_or(Block::ENTRY, |outer| outer.1)));
            }
            if let Some(source) = source {
                starts.push((place, source));
                open.push((place + self.dominators.subtree(source).len(), source));
            }
        }
        Regions { joins, starts }
    }
}
