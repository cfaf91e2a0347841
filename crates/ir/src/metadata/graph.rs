//! Interns nodes that a reader meets in any order.
//!
//! A file numbers its nodes and refers forwards freely, but a node can only be merged with an
//! equal one once its operands have their ids. The graph holds nodes back until the reader has
//! seen them all, then interns them operands first. A cycle is cut by reserving an id.

use std::ops::Range;

use smallvec::SmallVec;

use super::MetadataData;
use super::{Metadata, MetadataStore, Node};

/// An operand of a node that is not interned yet.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Link {
    /// `null`.
    Null,
    /// Metadata that has its id.
    Ready(Metadata),
    /// Whatever this slot of the graph holds, now or later.
    Slot(u32),
}

impl From<Option<Metadata>> for Link {
    fn from(operand: Option<Metadata>) -> Self {
        operand.map_or(Self::Null, Self::Ready)
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    id: Option<Metadata>,
    /// Its index in `waiting`.
    waiting: Option<u32>,
}

struct Waiting {
    slot: u32,
    /// Taken when it is interned.
    node: Option<Node>,
    links: Range<usize>,
    entered: bool,
}

/// Metadata by slot number, as a reader defines it. Slots should be dense.
#[derive(Default)]
pub struct MetadataGraph {
    slots: Vec<Slot>,
    waiting: Vec<Waiting>,
    links: Vec<Link>,
    /// The operands of the node at hand.
    operands: Vec<Option<Metadata>>,
    /// Whether each node gets a new id, even if it has an equal. Looking for that is a cache miss.
    pub skips_merging: bool,
}

impl MetadataGraph {
    /// What a slot holds, once it has its id.
    #[inline]
    pub fn get(&self, slot: u32) -> Option<Metadata> {
        self.slots.get(slot as usize)?.id
    }

    /// Forgets the slots from `count` on, and any node that is still waiting.
    pub fn truncate(&mut self, count: u32) {
        for waiting in self.waiting.drain(..) {
            self.slots[waiting.slot as usize] = Slot::default();
        }
        self.links.clear();
        self.slots.truncate(count as usize);
    }

    #[inline]
    fn slot_mut(&mut self, slot: u32) -> &mut Slot {
        if self.slots.len() == slot as usize {
            self.slots.push(Slot::default());
        } else if self.slots.len() < slot as usize {
            self.slots.resize(slot as usize + 1, Slot::default());
        }
        &mut self.slots[slot as usize]
    }

    /// Puts metadata that has its id in an empty slot.
    pub fn define(&mut self, slot: u32, id: Metadata) {
        self.slot_mut(slot).id = Some(id);
    }

    /// Puts a node in an empty slot. `links` replace its operands.
    pub fn define_node(
        &mut self,
        store: &MetadataStore,
        slot: u32,
        mut node: Node,
        links: &[Link],
    ) {
        if self.give_operands(&mut node, links) {
            return self.define(slot, self.add(store, node));
        }
        *self.slot_mut(slot) = Slot {
            id: node.distinct.then(|| store.reserve()),
            waiting: Some(self.waiting.len() as u32),
        };
        // A node that holds itself can equal no other.
        node.distinct |= links.contains(&Link::Slot(slot));
        let start = self.links.len();
        self.links.extend_from_slice(links);
        self.waiting.push(Waiting {
            slot,
            node: Some(node),
            links: start..self.links.len(),
            entered: false,
        });
    }

    /// Adds a node whose operands have their ids.
    #[inline]
    pub fn add(&self, store: &MetadataStore, node: Node) -> Metadata {
        match self.skips_merging {
            true => store.add_unmerged(MetadataData::Node(node)),
            false => store.add(node),
        }
    }

    /// Adds a string.
    pub fn add_string(&self, store: &MetadataStore, text: &[u8]) -> Metadata {
        match self.skips_merging {
            true => store.add_unmerged(MetadataData::String(text.into())),
            false => store.add_string(text),
        }
    }

    /// Gives a node its operands if they all have their ids, and says whether they do.
    #[inline]
    fn give_operands(&mut self, node: &mut Node, links: &[Link]) -> bool {
        let (mut operands, mut is_ready) = (std::mem::take(&mut self.operands), true);
        operands.clear();
        operands.extend(links.iter().map(|&link| {
            let operand = self.follow(link);
            is_ready &= operand.is_some() || link == Link::Null;
            operand
        }));
        if is_ready {
            node.operands = SmallVec::from_slice(&operands);
        }
        self.operands = operands;
        is_ready
    }

    /// What a link stands for, as far as that is known.
    #[inline]
    pub fn follow(&self, link: Link) -> Option<Metadata> {
        match link {
            Link::Null => None,
            Link::Ready(id) => Some(id),
            Link::Slot(slot) => self.get(slot),
        }
    }

    /// Interns every waiting node, or returns a slot that is used but was never defined.
    pub fn resolve(&mut self, store: &MetadataStore) -> Result<(), u32> {
        for &link in &self.links {
            if let Link::Slot(slot) = link {
                let entry = self.slots.get(slot as usize).copied().unwrap_or_default();
                if entry.id.is_none() && entry.waiting.is_none() {
                    return Err(slot);
                }
            }
        }
        let mut path = Vec::new();
        for root in 0..self.waiting.len() {
            self.enter(root, &mut path);
            while let Some((index, links)) = path.last_mut() {
                let Some(link) = links.next() else {
                    self.intern(store, *index);
                    path.pop();
                    continue;
                };
                if let Link::Slot(slot) = self.links[link]
                    && let Slot {
                        id: None,
                        waiting: Some(next),
                    } = self.slots[slot as usize]
                    && !self.enter(next as usize, &mut path)
                {
                    self.define(slot, store.reserve());
                }
            }
        }
        self.waiting.clear();
        self.links.clear();
        Ok(())
    }

    /// Extends the search path by a node, unless the search has been there.
    fn enter(&mut self, index: usize, path: &mut Vec<(usize, Range<usize>)>) -> bool {
        let waiting = &mut self.waiting[index];
        let is_new = !std::mem::replace(&mut waiting.entered, true);
        if is_new {
            path.push((index, waiting.links.clone()));
        }
        is_new
    }

    fn intern(&mut self, store: &MetadataStore, index: usize) {
        let waiting = &mut self.waiting[index];
        let (slot, links) = (waiting.slot, waiting.links.clone());
        let mut node = waiting.node.take().expect("a node is entered once");
        node.operands = self.links[links]
            .iter()
            .map(|&link| self.follow(link))
            .collect();
        let id = match self.get(slot) {
            Some(reserved) => {
                store.fill(reserved, node);
                reserved
            }
            None => self.add(store, node),
        };
        *self.slot_mut(slot) = Slot {
            id: Some(id),
            waiting: None,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(store: &MetadataStore, nodes: &[&[u32]]) -> Result<Vec<Metadata>, u32> {
        let mut graph = MetadataGraph::default();
        for (slot, operands) in (0..).zip(nodes) {
            let links: Vec<_> = operands.iter().map(|&slot| Link::Slot(slot)).collect();
            graph.define_node(store, slot, Node::tuple([]), &links);
        }
        graph.resolve(store)?;
        Ok((0..nodes.len() as u32)
            .filter_map(|slot| graph.get(slot))
            .collect())
    }

    #[test]
    fn equal_nodes_merge_across_forward_references() {
        let ids = resolved(&MetadataStore::default(), &[&[2], &[3], &[], &[]]).unwrap();
        assert_eq!((ids[0], ids[2]), (ids[1], ids[3]));
        assert_ne!(ids[0], ids[2]);
    }

    #[test]
    fn cycles_are_closed() {
        let store = MetadataStore::default();
        let ids = resolved(&store, &[&[1], &[0], &[2]]).unwrap();
        assert_eq!(store.operands(ids[0]), [Some(ids[1])]);
        assert_eq!(store.operands(ids[1]), [Some(ids[0])]);
        assert!(store.node(ids[2]).unwrap().distinct);
    }

    #[test]
    fn an_undefined_slot_is_reported() {
        assert_eq!(resolved(&MetadataStore::default(), &[&[7]]), Err(7));
    }
}
