//! Splits a group for which no one register is free throughout.
//!
//! Its spans are cut into *nodes*, around each mention and between blocks that differ, and each
//! node knows which registers are free over it. A change of place between neighbours costs as much as
//! their link runs. So links are closed hottest first, as in Kruskal's algorithm, for as long as the
//! joined nodes still have a free register in common. The cuts fall on the coldest links, which
//! keeps spills and reloads out of loops, and all registers are considered at once.

use std::ops::Range;

use lindworm_ir::{Block, Sort};

use super::Describe;
use super::allocate::Allocator;
use super::layout::Arrangement;
use super::spans::{Span, positions};
use crate::{Register, RegisterSet, Virtual};

/// The node that stands for all stretches over which no register is free.
const SLOT: usize = 0;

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

impl Cluster {
    /// Whether a register would do nothing for it.
    fn is_idle(&self) -> bool {
        self.gain == 0.0 && !self.needs_register
    }
}

struct Node {
    span: Span,
    mentions: Range<usize>,
    alone: Cluster,
}

impl Node {
    /// One without a mention.
    fn quiet(index: usize, span: Span, free: RegisterSet) -> Self {
        Self {
            span,
            mentions: 0..0,
            alone: Cluster {
                leader: index,
                free,
                gain: 0.0,
                reloads: 0.0,
                needs_register: false,
            },
        }
    }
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
    /// For each link, a key that puts the hottest first, with its index in the low half.
    order: Vec<u64>,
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
            order: Vec::new(),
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
        let key = |(index, link): (u64, &Link)| u64::from(!link.frequency.to_bits()) << 32 | index;
        self.order.clear();
        self.order.extend((0..).zip(&self.links).map(key));
        self.order.sort_unstable();
        self.clusters.clear();
        self.clusters
            .extend(self.nodes.iter().map(|node| node.alone));
        for turn in 0..self.order.len() {
            self.close(self.links[self.order[turn] as u32 as usize]);
        }
        self.count_reloads(|_| true);
        self.dissolve_wasteful();
        self.assign(allocator, group);
    }

    /// Makes the nodes, and the links inside blocks.
    fn cut<T: Describe>(&mut self, allocator: &Allocator<T>, group: Virtual, allowed: RegisterSet) {
        self.nodes.clear();
        self.links.clear();
        self.entering.clear();
        self.nodes.push(Node::quiet(
            SLOT,
            Span { start: 0, end: 0 },
            RegisterSet::EMPTY,
        ));
        // The last node, and where its stretch ended.
        let mut last = (SLOT, u32::MAX);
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
                let quiet_end = mentions
                    .get(next_mention)
                    .map_or(rest.end, |it| rest.end.min(it.position & !1));
                if rest.start == extent.start && extent.end <= quiet_end {
                    rest.start = self
                        .pass_in_slot(allocator, group, block, quiet_end)
                        .unwrap_or_else(|| {
                            self.pass_blocks(allocator, group, allowed, block, quiet_end)
                        });
                    continue;
                }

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

                let free = allowed - allocator.occupancy.busy(span);
                let node = self.add_node(allocator, group, span, own, free);
                if span.start == extent.start {
                    self.entering.push((block, node));
                } else if last.1 == span.start && last.0 != node {
                    let frequency = allocator.function.block(block).frequency;
                    self.links.push(Link {
                        from: last.0,
                        to: node,
                        frequency,
                        is_in_block: true,
                    });
                }
                if span.end == extent.end {
                    self.leaving[block.index()] = Some((group, node));
                }
                last = (node, span.end);
            }
        }
    }

    /// Leaves a group in its slot through the whole blocks from `first` up to a position, if they are many
    /// and it is seldom mentioned anywhere. Gives the end of the last.
    fn pass_in_slot<T: Describe>(
        &mut self,
        allocator: &Allocator<T>,
        group: Virtual,
        first: Block,
        limit: u32,
    ) -> Option<u32> {
        const MANY_BLOCKS: usize = 24;
        const FEW_MENTIONS: usize = 24;
        let blocks = &allocator.function.blocks;
        let beyond = allocator.arrangement.blocks.get(limit as usize / 2);
        let passed = first.index()..beyond.map_or(blocks.len(), |it| it.index());
        if passed.len() <= MANY_BLOCKS || allocator.liveness.mentions(group).len() > FEW_MENTIONS {
            return None;
        }
        let entering = passed.clone().map(|it| (Block::from_index(it), SLOT));
        self.entering.extend(entering);
        self.leaving[passed.clone()].fill(Some((group, SLOT)));
        Some(positions(&blocks[passed.end - 1].insts).end)
    }

    /// Makes the nodes for the whole blocks from `first` up to a position, none of which mentions the
    /// group. A block shares the node of those before it if one leads to it and they are alike. Gives
    /// the end of the last.
    fn pass_blocks<T: Describe>(
        &mut self,
        allocator: &Allocator<T>,
        group: Virtual,
        allowed: RegisterSet,
        first: Block,
        limit: u32,
    ) -> u32 {
        let Arrangement { graph, loops, .. } = allocator.arrangement;
        let (mut node, mut leading, mut end) = (SLOT, first, 0);
        for (index, data) in allocator
            .function
            .blocks
            .iter()
            .enumerate()
            .skip(first.index())
        {
            let (block, span) = (Block::from_index(index), positions(&data.insts));
            if span.end > limit {
                break;
            }
            let free = allowed - allocator.occupancy.busy(span);
            let is_alike = || {
                self.nodes[node].alone.free == free
                    && loops[index] == loops[leading.index()]
                    && graph
                        .predecessors(block)
                        .iter()
                        .any(|from| (leading..block).contains(from))
            };
            if free == RegisterSet::EMPTY {
                node = SLOT;
            } else if is_alike() {
                self.nodes[node].span.end = span.end;
            } else {
                (node, leading) = (self.nodes.len(), block);
                self.nodes.push(Node::quiet(node, span, free));
            }
            self.entering.push((block, node));
            self.leaving[index] = Some((group, node));
            end = span.end;
        }
        end
    }

    #[inline]
    fn add_node<T: Describe>(
        &mut self,
        allocator: &Allocator<T>,
        group: Virtual,
        span: Span,
        own: Range<usize>,
        free: RegisterSet,
    ) -> usize {
        let (node, mentions) = (
            self.nodes.len(),
            &allocator.liveness.mentions(group)[own.clone()],
        );
        let needs_register = mentions.iter().any(|mention| mention.needs_register);
        if free == RegisterSet::EMPTY && !needs_register {
            return SLOT;
        }
        let gain = mentions
            .iter()
            .map(|mention| allocator.cost(group, mention))
            .sum();
        self.nodes.push(Node {
            span,
            // A fixed def just before counts toward the choice of register.
            mentions: own.start.saturating_sub(1)..own.end,
            alone: Cluster {
                leader: node,
                free,
                gain,
                reloads: 0.0,
                needs_register,
            },
        });
        node
    }

    fn link_blocks<T: Describe>(&mut self, allocator: &Allocator<T>, group: Virtual) {
        let frequency = |block| allocator.function.block(block).frequency;
        for &(block, to) in &self.entering {
            for &predecessor in allocator.arrangement.graph.predecessors(block) {
                if let Some((_, from)) = self.leaving[predecessor.index()]
                    .filter(|&(owner, from)| owner == group && from != to)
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

    #[inline]
    fn leader(&mut self, mut node: usize) -> usize {
        let clusters = &mut self.clusters[..];
        let mut above = clusters[node].leader;
        while clusters[above].leader != above {
            let further = clusters[above].leader;
            clusters[node].leader = further;
            (node, above) = (above, further);
        }
        above
    }

    /// Joins the clusters at the ends of a link, if they can share a place.
    #[inline]
    fn close(&mut self, link: Link) {
        let (from, to) = (self.leader(link.from), self.leader(link.to));
        if from == to {
            return;
        }
        let (a, b) = (self.clusters[from], self.clusters[to]);
        // What is never mentioned may as well follow its hottest neighbour into the slot.
        let is_content = |side: Cluster| side.free == RegisterSet::EMPTY || side.is_idle();
        let free = a.free & b.free;
        if free != RegisterSet::EMPTY || is_content(a) && is_content(b) {
            self.clusters[to].leader = from;
            self.clusters[from] = Cluster {
                free,
                gain: a.gain + b.gain,
                needs_register: a.needs_register || b.needs_register,
                ..a
            };
        }
    }

    /// Has each node name its leader directly, and charges the open links into some nodes.
    fn count_reloads(&mut self, is_new: impl Fn(usize) -> bool) {
        for node in (0..self.nodes.len()).filter(|&node| is_new(node)) {
            self.clusters[node].leader = self.leader(node);
        }
        for link in self.links.iter().filter(|link| is_new(link.to)) {
            let [from, to] = [link.from, link.to].map(|node| self.clusters[node].leader);
            if from != to {
                self.clusters[to].reloads += link.frequency;
            }
        }
    }

    /// A cluster that reloads more often than it is mentioned falls apart into its blocks.
    fn dissolve_wasteful(&mut self) {
        let wastes = |cluster: &Cluster| {
            cluster.reloads > cluster.gain
                && cluster.free != RegisterSet::EMPTY
                && !cluster.is_idle()
        };
        if !self.clusters.iter().any(wastes) {
            return;
        }
        let leaders = self.clusters.iter().map(|node| node.leader);
        let former: Vec<Option<usize>> = leaders
            .map(|leader| wastes(&self.clusters[leader]).then_some(leader))
            .collect();
        for node in (0..self.nodes.len()).filter(|&node| former[node].is_some()) {
            self.clusters[node] = self.nodes[node].alone;
        }
        for index in 0..self.links.len() {
            let link = self.links[index];
            if link.is_in_block && former[link.to].is_some() && former[link.from] == former[link.to]
            {
                self.close(link);
            }
        }
        self.count_reloads(|node| former[node].is_some());
    }

    fn assign<T: Describe>(&mut self, allocator: &mut Allocator<T>, group: Virtual) {
        let leader = |&node: &usize| self.clusters[node].leader;
        let is_worthwhile = |node: &usize| {
            let cluster = self.clusters[leader(node)];
            cluster.needs_register
                || cluster.free != RegisterSet::EMPTY && cluster.gain > cluster.reloads
        };
        let mut chosen: Vec<usize> = (0..self.nodes.len()).filter(is_worthwhile).collect();
        chosen.order_by_key(leader);
        let (mentions, mut familiar): (_, Option<Register>) =
            (allocator.liveness.mentions(group), None);
        for members in chosen.chunk_by(|a, b| leader(a) == leader(b)) {
            let own = members
                .iter()
                .flat_map(|&node| &mentions[self.nodes[node].mentions.clone()]);
            let register = allocator.choose(self.clusters[leader(&members[0])].free, own, familiar);
            let span = |node: &usize| self.nodes[*node].span;
            for run in members.chunk_by(|a, b| span(a).end == span(b).start) {
                let whole = Span {
                    end: span(&run[run.len() - 1]).end,
                    ..span(&run[0])
                };
                allocator.occupancy.take(register, whole, group);
            }
            familiar = Some(register);
        }
    }
}
