//! Splits a group for which no one register is free throughout.
//!
//! Its spans are cut into *nodes*, at block boundaries and around each mention, and each node knows
//! which registers are free over it. A change of place between neighbours costs as much as their
//! link runs. So links are closed hottest first, as in Kruskal's algorithm, for as long as the
//! joined nodes still have a free register in common. The cuts fall on the coldest links, which
//! keeps spills and reloads out of loops, and all registers are considered at once.

use std::ops::Range;

use lindworm_ir::Block;

use super::Describe;
use super::allocate::Allocator;
use super::liveness::{Span, positions};
use crate::{Register, RegisterSet, Virtual};

/// What is known about a node, or about the cluster that it leads.
#[derive(Clone, Copy)]
struct Cluster {
    leader: usize,
    /// Empty for a cluster that stays in the slot.
    free: RegisterSet,
    /// What its mentions would cost without a register.
    gain: f32,
    /// What it costs to reload on every way into it.
    reloads: f32,
    needs_register: bool,
}

struct Node {
    span: Span,
    mentions: Range<usize>,
    alone: Cluster,
}

#[derive(Clone, Copy)]
struct Link {
    from: usize,
    to: usize,
    frequency: f32,
    is_in_block: bool,
}

pub struct Splitter {
    nodes: Vec<Node>,
    links: Vec<Link>,
    clusters: Vec<Cluster>,
    /// The group and the node that last reached the end of each block.
    leaving: Vec<Option<(Virtual, usize)>>,
    /// The nodes that start a block.
    entering: Vec<(Block, usize)>,
}

impl Splitter {
    pub fn new(block_count: usize) -> Self {
        Self {
            nodes: Vec::new(),
            links: Vec::new(),
            clusters: Vec::new(),
            leaving: vec![None; block_count],
            entering: Vec::new(),
        }
    }

    pub fn split<T: Describe>(
        &mut self,
        allocator: &mut Allocator<T>,
        group: Virtual,
        allowed: RegisterSet,
    ) {
        self.cut(allocator, group, allowed);
        self.link_blocks(allocator, group);
        self.links
            .sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
        self.cluster(|_| true);

        // A cluster that reloads more often than it is mentioned falls apart into its blocks.
        let wastes = |node: usize| {
            let cluster = self.clusters[self.clusters[node].leader];
            cluster.reloads > cluster.gain
        };
        let wasteful: Vec<bool> = (0..self.nodes.len()).map(wastes).collect();
        let leaders: Vec<usize> = self.clusters.iter().map(|cluster| cluster.leader).collect();
        self.cluster(|link| {
            leaders[link.from] == leaders[link.to] && (link.is_in_block || !wasteful[link.to])
        });
        self.assign(allocator, group);
    }

    /// Makes the nodes, and the links inside blocks.
    fn cut<T: Describe>(&mut self, allocator: &Allocator<T>, group: Virtual, allowed: RegisterSet) {
        self.nodes.clear();
        self.links.clear();
        self.entering.clear();
        let (mentions, mut next_mention) = (allocator.liveness.mentions(group), 0);
        let mut spans = allocator.open_spans(group).peekable();
        while let Some(mut rest) = spans.next() {
            // A use and a def of one instruction have one place.
            while let Some(more) =
                spans.next_if(|more| more.start == rest.end && more.start % 2 == 1)
            {
                rest.end = more.end;
            }
            while rest.start < rest.end {
                let inst = rest.start as usize / 2;
                let block = allocator.arrangement.blocks[inst];
                let extent = positions(&allocator.function.block(block).insts);
                next_mention += mentions[next_mention..]
                    .iter()
                    .take_while(|m| m.inst() < inst)
                    .count();
                let own = mentions[next_mention..]
                    .iter()
                    .take_while(|mention| mention.inst() == inst);
                let own = next_mention..next_mention + own.count();
                let limit = match mentions.get(next_mention) {
                    Some(mention) => mention.inst().max(inst + 1) as u32 * 2,
                    None => extent.end,
                };
                let span = Span {
                    end: rest.end.min(extent.end).min(limit),
                    ..rest
                };
                rest.start = span.end;

                let (node, frequency) =
                    (self.nodes.len(), allocator.function.block(block).frequency);
                if span.start == extent.start {
                    self.entering.push((block, node));
                } else if self
                    .nodes
                    .last()
                    .is_some_and(|last| last.span.end == span.start)
                {
                    self.links.push(Link {
                        from: node - 1,
                        to: node,
                        frequency,
                        is_in_block: true,
                    });
                }
                if span.end == extent.end {
                    self.leaving[block.index()] = Some((group, node));
                }
                let alone = Cluster {
                    leader: node,
                    free: allowed - allocator.occupancy.busy(span),
                    gain: mentions[own.clone()]
                        .iter()
                        .map(|mention| allocator.cost(group, mention))
                        .sum(),
                    reloads: 0.0,
                    needs_register: mentions[own.clone()]
                        .iter()
                        .any(|mention| mention.needs_register),
                };
                // A fixed def just before counts toward the choice of register.
                let mentions = own.start.saturating_sub(1)..own.end;
                self.nodes.push(Node {
                    span,
                    mentions,
                    alone,
                });
            }
        }
    }

    fn link_blocks<T: Describe>(&mut self, allocator: &Allocator<T>, group: Virtual) {
        let frequency = |block| allocator.function.block(block).frequency;
        for &(block, to) in &self.entering {
            for &predecessor in allocator.arrangement.graph.predecessors(block) {
                if let Some((_, from)) =
                    self.leaving[predecessor.index()].filter(|&(owner, _)| owner == group)
                {
                    // No edge is critical, so it runs as often as the rarer of its ends.
                    let frequency = frequency(predecessor).min(frequency(block));
                    self.links.push(Link {
                        from,
                        to,
                        frequency,
                        is_in_block: false,
                    });
                }
            }
        }
    }

    fn leader(&mut self, mut node: usize) -> usize {
        while self.clusters[node].leader != node {
            self.clusters[node].leader = self.clusters[self.clusters[node].leader].leader;
            node = self.clusters[node].leader;
        }
        node
    }

    /// Joins nodes along the links that may be closed. Afterwards each names its leader directly.
    fn cluster(&mut self, may_close: impl Fn(&Link) -> bool) {
        self.clusters.clear();
        self.clusters
            .extend(self.nodes.iter().map(|node| node.alone));
        for index in 0..self.links.len() {
            let link = self.links[index];
            let (from, to) = (self.leader(link.from), self.leader(link.to));
            let (a, b) = (self.clusters[from], self.clusters[to]);
            // What is never mentioned may as well follow its hottest neighbour into the slot.
            let is_content = |side: Cluster| {
                side.free == RegisterSet::EMPTY || side.gain == 0.0 && !side.needs_register
            };
            let free = a.free & b.free;
            if from != to
                && may_close(&link)
                && (free != RegisterSet::EMPTY || is_content(a) && is_content(b))
            {
                self.clusters[to].leader = from;
                self.clusters[from] = Cluster {
                    free,
                    gain: a.gain + b.gain,
                    needs_register: a.needs_register || b.needs_register,
                    ..a
                };
            }
        }
        for node in 0..self.nodes.len() {
            self.clusters[node].leader = self.leader(node);
        }
        for link in &self.links {
            let [from, to] = [link.from, link.to].map(|node| self.clusters[node].leader);
            if from != to {
                self.clusters[to].reloads += link.frequency;
            }
        }
    }

    fn assign<T: Describe>(&mut self, allocator: &mut Allocator<T>, group: Virtual) {
        let leader = |&node: &usize| self.clusters[node].leader;
        let is_worthwhile = |node: &usize| {
            let cluster = self.clusters[leader(node)];
            cluster.needs_register
                || cluster.free != RegisterSet::EMPTY && cluster.gain > cluster.reloads
        };
        let mut chosen: Vec<usize> = (0..self.nodes.len()).filter(is_worthwhile).collect();
        chosen.sort_by_key(leader);
        let (mentions, mut familiar): (_, Option<Register>) =
            (allocator.liveness.mentions(group), None);
        for members in chosen.chunk_by(|a, b| leader(a) == leader(b)) {
            let own = members
                .iter()
                .flat_map(|&node| &mentions[self.nodes[node].mentions.clone()]);
            let register = allocator.choose(self.clusters[leader(&members[0])].free, own, familiar);
            for &node in members {
                allocator
                    .occupancy
                    .take(register, self.nodes[node].span, group);
            }
            familiar = Some(register);
        }
    }
}
