//! The order of blocks in bodies, and of instructions in blocks.

use super::{ERASED, Ends, NONE, Node, OpenBodies, OpenBody, Place};
use crate::{Block, Inst, Opcode};

/// Puts a node in a list, before another or else last.
#[inline]
fn link(nodes: &mut [Node], ends: &mut Ends, item: u32, owner: u32, next: u32) {
    let previous = match nodes.get_mut(next as usize) {
        Some(next) => std::mem::replace(&mut next.previous, item),
        None => std::mem::replace(&mut ends.last, item),
    };
    match nodes.get_mut(previous as usize) {
        Some(previous) => previous.next = item,
        None => ends.first = item,
    }
    let node = &mut nodes[item as usize];
    debug_assert_eq!(node.owner, NONE, "it stands nowhere");
    (node.owner, node.previous, node.next) = (owner, previous, next);
}

fn unlink(nodes: &mut [Node], ends: &mut Ends, item: u32) {
    let Node { previous, next, .. } = std::mem::replace(&mut nodes[item as usize], Node::UNPLACED);
    match nodes.get_mut(previous as usize) {
        Some(previous) => previous.next = next,
        None => ends.first = next,
    }
    match nodes.get_mut(next as usize) {
        Some(next) => next.previous = previous,
        None => ends.last = previous,
    }
}

#[inline]
fn some(index: u32) -> Option<u32> {
    (index < ERASED).then_some(index)
}

/// Bodies and their blocks.
impl OpenBodies {
    /// The arguments of a body.
    #[inline]
    pub fn arguments_of(&self, body: OpenBody) -> &[Inst] {
        &self.bodies[body.index()].arguments
    }

    /// The body of an argument, and its position there.
    pub fn argument_place(&self, argument: Inst) -> Option<(OpenBody, usize)> {
        let node = &self.inst_nodes[argument.index()];
        let body = some(node.owner).filter(|_| self.opcode(argument) == Opcode::Argument)?;
        Some((OpenBody(body), node.previous as usize))
    }

    /// The length of a side table over blocks.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_nodes.len()
    }

    /// The body that holds a block.
    #[inline]
    pub fn body_of(&self, block: Block) -> Option<OpenBody> {
        some(self.block_nodes[block.index()].owner).map(OpenBody)
    }

    /// A body's entry.
    #[inline]
    pub fn first_block(&self, body: OpenBody) -> Option<Block> {
        some(self.bodies[body.index()].blocks.first).map(Block)
    }

    /// A body's last block.
    pub fn last_block(&self, body: OpenBody) -> Option<Block> {
        some(self.bodies[body.index()].blocks.last).map(Block)
    }

    /// The block that follows in its body.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        some(self.block_nodes[block.index()].next).map(Block)
    }

    /// The block that comes before in its body.
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        some(self.block_nodes[block.index()].previous).map(Block)
    }

    /// The blocks of a body.
    pub fn blocks(&self, body: OpenBody) -> impl Iterator<Item = Block> + Clone + '_ {
        std::iter::successors(self.first_block(body), |&block| self.next_block(block))
    }

    /// Puts a block that is in no body before one of this body's, or else last.
    #[inline]
    pub fn place_block(&mut self, block: Block, body: OpenBody, before: Option<Block>) {
        let (ends, next) = (
            &mut self.bodies[body.index()].blocks,
            before.map_or(NONE, |it| it.0),
        );
        link(&mut self.block_nodes, ends, block.0, body.0, next);
    }

    /// Takes a block out of its body, if it is in one.
    pub fn detach_block(&mut self, block: Block) {
        if let Some(body) = self.body_of(block) {
            unlink(
                &mut self.block_nodes,
                &mut self.bodies[body.index()].blocks,
                block.0,
            );
        }
    }
}

/// Blocks and their instructions.
impl OpenBodies {
    /// The block that holds an instruction. An argument is in none.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        let owner = some(self.inst_nodes[inst.index()].owner);
        owner
            .filter(|_| self.opcode(inst) != Opcode::Argument)
            .map(Block)
    }

    /// A block's first instruction.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        some(self.block_ends[block.index()].first).map(Inst)
    }

    /// A block's last instruction.
    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        some(self.block_ends[block.index()].last).map(Inst)
    }

    /// The same, if it is a terminator.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.last(block)
            .filter(|&last| self.opcode(last).is_terminator())
    }

    /// The instruction after one in its block.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        some(self.inst_nodes[inst.index()].next).map(Inst)
    }

    /// The instruction before one in its block.
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        some(self.inst_nodes[inst.index()].previous).map(Inst)
    }

    /// The instructions of a block.
    #[inline]
    pub fn block_insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    /// The instructions of a body, in layout order.
    pub fn insts(&self, body: OpenBody) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.blocks(body).flat_map(|block| self.block_insts(block))
    }

    /// The place before a block's first instruction.
    pub fn start_of(&self, block: Block) -> Place {
        self.first(block).map_or(Place::End(block), Place::Before)
    }

    /// The place just after an instruction that is in a block.
    pub fn place_after(&self, inst: Inst) -> Place {
        let end = || Place::End(Block(self.inst_nodes[inst.index()].owner));
        self.next(inst).map_or_else(end, Place::Before)
    }

    /// Puts an instruction that is in no block at a place, after the debug records there.
    #[inline]
    pub fn place(&mut self, inst: Inst, place: Place) {
        self.place_ahead(inst, place);
        self.records.shift(place, inst.into());
    }

    /// The same, but ahead of those records.
    #[inline]
    pub fn place_ahead(&mut self, inst: Inst, place: Place) {
        let (block, next) = match place {
            Place::Before(next) => (self.inst_nodes[next.index()].owner, next.0),
            Place::End(block) => (block.0, NONE),
        };
        link(
            &mut self.inst_nodes,
            &mut self.block_ends[block as usize],
            inst.0,
            block,
            next,
        );
    }

    /// Takes an instruction out of its block, if it is in one. The records before it stay behind.
    pub fn detach(&mut self, inst: Inst) {
        if let Some(block) = self.block_of(inst) {
            self.records.shift(inst.into(), self.place_after(inst));
            unlink(
                &mut self.inst_nodes,
                &mut self.block_ends[block.index()],
                inst.0,
            );
        }
    }
}
