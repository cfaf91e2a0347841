//! The order of blocks and of the instructions in each.

use smallvec::SmallVec;

use super::{BlockNode, Editor, Link, NONE, Node};
use crate::{Block, Inst, Opcode, Operation, Value};

/// Where an instruction is put.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Just before an instruction.
    Before(Inst),
    /// Last in a block.
    End(Block),
}

impl From<Inst> for Place {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self::Before(inst)
    }
}

impl From<Block> for Place {
    #[inline]
    fn from(block: Block) -> Self {
        Self::End(block)
    }
}

#[inline]
fn inst_at(index: u32) -> Option<Inst> {
    (index != NONE).then_some(Inst(index))
}

/// Blocks.
impl Editor<'_> {
    /// The length of a side table over blocks, the removed ones included.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// How many blocks have not been removed.
    pub fn present_block_count(&self) -> usize {
        self.blocks.len() - self.removed_blocks
    }

    /// The blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone + '_ {
        std::iter::successors(Some(Block::ENTRY), |&block| self.next_block(block))
    }

    /// The blocks in the order of their ids.
    #[inline]
    pub fn blocks_by_id(&self) -> impl Iterator<Item = Block> + '_ {
        let numbered = self.blocks.iter().zip(0..);
        numbered.filter_map(|(node, id)| node.is_present.then_some(Block(id)))
    }

    /// The block that follows in layout order. A removed block keeps its last answer.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        let next = self.blocks[block.index()].next;
        (next != NONE).then_some(Block(next))
    }

    /// Whether a block has not been removed.
    #[inline]
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks[block.index()].is_present
    }

    /// Whether a `blockaddress` names a block, which therefore has to stay.
    #[inline]
    pub fn has_label(&self, block: Block) -> bool {
        self.blocks[block.index()].has_label
    }

    /// Adds an empty block.
    pub fn add_block_after(&mut self, previous: Block) -> Block {
        let block = Block::from_index(self.blocks.len());
        let next = std::mem::replace(&mut self.blocks[previous.index()].next, block.0);
        if let Some(next) = self.blocks.get_mut(next as usize) {
            next.previous = block.0;
        }
        self.blocks.push(BlockNode {
            previous: previous.0,
            next,
            ..BlockNode::EMPTY
        });
        self.flow_version += 1;
        block
    }

    /// Adds an empty block before any but the entry.
    pub fn add_block_before(&mut self, next: Block) -> Block {
        self.add_block_after(Block(self.blocks[next.index()].previous))
    }

    /// Moves any block but the entry to just after another.
    pub fn move_block_after(&mut self, block: Block, previous: Block) {
        self.unlink_block(block);
        self.removed_blocks -= 1;
        let next = std::mem::replace(&mut self.blocks[previous.index()].next, block.0);
        if let Some(next) = self.blocks.get_mut(next as usize) {
            next.previous = block.0;
        }
        let node = &mut self.blocks[block.index()];
        (node.previous, node.next, node.is_present) = (previous.0, next, true);
    }

    /// Takes an empty block out of the order.
    pub(super) fn unlink_block(&mut self, block: Block) {
        let BlockNode { previous, next, .. } = self.blocks[block.index()];
        self.blocks[previous as usize].next = next;
        if let Some(next) = self.blocks.get_mut(next as usize) {
            next.previous = previous;
        }
        self.blocks[block.index()].is_present = false;
        self.removed_blocks += 1;
        self.flow_version += 1;
    }
}

/// Reading the order of instructions.
impl Editor<'_> {
    /// Whether an instruction is in a block. An argument is not.
    #[inline]
    pub fn is_placed(&self, inst: Inst) -> bool {
        self.nodes[inst.index()].block != NONE && inst.index() >= self.argument_count()
    }

    /// Whether an instruction has been taken out.
    #[inline]
    pub fn is_removed(&self, inst: Inst) -> bool {
        self.nodes[inst.index()].block == NONE
    }

    /// The block that holds an instruction. Arguments count as the entry's.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        debug_assert_ne!(self.nodes[inst.index()].block, NONE, "{inst:?} is removed");
        Block(self.nodes[inst.index()].block)
    }

    /// A block's first instruction.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        inst_at(self.blocks[block.index()].first)
    }

    /// A block's last instruction.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        Inst(self.blocks[block.index()].last)
    }

    /// The next instruction in the block. A removed one keeps its last answer.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        inst_at(self.nodes[inst.index()].next)
    }

    /// The previous instruction in the block. A removed one keeps its last answer.
    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        inst_at(self.nodes[inst.index()].previous)
    }

    /// The instructions after one, to the end of its block.
    #[inline]
    pub fn following(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone + '_ {
        std::iter::successors(self.next(inst), |&inst| self.next(inst))
    }

    /// The instructions before one, back to the start of its block.
    #[inline]
    pub fn preceding(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone + '_ {
        std::iter::successors(self.previous(inst), |&inst| self.previous(inst))
    }

    /// The instructions of a block.
    #[inline]
    pub fn block_insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    /// The instructions of all blocks, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        let (mut block, mut next) = (Block::ENTRY, self.first(Block::ENTRY));
        std::iter::from_fn(move || {
            while next.is_none() {
                block = self.next_block(block)?;
                next = self.first(block);
            }
            let inst = next?;
            next = self.next(inst);
            Some(inst)
        })
    }

    /// The calls of all kinds from an id on, in the order of their ids. This is the quicker search.
    #[inline]
    pub fn calls_from(&self, first: usize) -> impl Iterator<Item = Inst> + Clone + '_ {
        let calls = self
            .opcodes_from(first)
            .filter(|(_, opcode)| opcode.is_call());
        calls
            .map(|(call, _)| call)
            .filter(|&call| self.is_placed(call))
    }

    /// All calls, in the same way.
    #[inline]
    pub fn calls(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.calls_from(0)
    }

    /// The phis that start a block.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        let is_phi = |&inst: &Inst| self.opcode(inst) == Opcode::Phi;
        self.block_insts(block).take_while(is_phi)
    }

    /// The phis that start a block, in a list that outlasts edits.
    #[inline]
    pub fn phi_list(&self, block: Block) -> SmallVec<[Inst; 8]> {
        self.phis(block).collect()
    }

    /// Whether a block starts with a phi.
    #[inline]
    pub fn has_phis(&self, block: Block) -> bool {
        self.phis(block).next().is_some()
    }

    /// A block's first instruction that is no phi.
    #[inline]
    pub fn first_non_phi(&self, block: Block) -> Inst {
        let mut insts = self.block_insts(block);
        let found = insts.find(|&inst| self.opcode(inst) != Opcode::Phi);
        found.expect("a block has a terminator")
    }

    /// Whether exceptions enter a block.
    pub fn is_pad(&self, block: Block) -> bool {
        self.opcode(self.first_non_phi(block)).is_pad()
    }

    /// The first instruction of a block that others may stand before: past its phis and its pad.
    pub fn insertion_point(&self, block: Block) -> Inst {
        let first = self.first_non_phi(block);
        match self.opcode(first).is_pad() {
            true => self.next(first).unwrap_or(first),
            false => first,
        }
    }
}

/// Changing the order of instructions.
impl Editor<'_> {
    /// Adds an instruction without a location. [`at`](Self::at) is more convenient.
    #[inline]
    pub fn insert(
        &mut self,
        place: impl Into<Place>,
        operation: Operation,
        operands: &[Value],
    ) -> Inst {
        self.insert_at(place.into(), operation, operands)
    }

    #[inline(never)]
    fn insert_at(&mut self, place: Place, operation: Operation, operands: &[Value]) -> Inst {
        let first = self.links.len();
        let inst = self.create(operation, operands);
        for (slot, &operand) in (first..).zip(operands) {
            self.link_to(inst, slot, operand);
        }
        self.attach(inst, place);
        inst
    }

    /// Makes an instruction that is in no list yet.
    #[inline(always)]
    pub(super) fn create(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.table.push(operation, operands);
        for _ in operands {
            self.links.push(Link::UNUSED);
        }
        self.nodes.push(Node {
            room: operands.len() as u32,
            ..Node::UNPLACED
        });
        self.touch(inst);
        inst
    }

    #[inline(always)]
    pub(super) fn attach(&mut self, inst: Inst, place: Place) {
        let (block, previous, next) = match place {
            Place::Before(next) => {
                let previous = std::mem::replace(&mut self.nodes[next.index()].previous, inst.0);
                (self.block_of(next), previous, next.0)
            }
            Place::End(block) => {
                self.records.shift(Place::End(block), inst.into());
                let last = std::mem::replace(&mut self.blocks[block.index()].last, inst.0);
                (block, last, NONE)
            }
        };
        match previous {
            NONE => self.blocks[block.index()].first = inst.0,
            _ => self.nodes[previous as usize].next = inst.0,
        }
        let node = &mut self.nodes[inst.index()];
        (node.block, node.previous, node.next) = (block.0, previous, next);
        self.blocks[block.index()].is_touched |= node.is_touched;
        self.size += 1;
    }

    /// Takes an instruction out of its block. Its debug records go with it.
    #[inline(always)]
    pub(super) fn detach(&mut self, inst: Inst) {
        let Node {
            block,
            previous,
            next,
            ..
        } = self.nodes[inst.index()];
        match previous {
            NONE => self.blocks[block as usize].first = next,
            _ => self.nodes[previous as usize].next = next,
        }
        match next {
            NONE => self.blocks[block as usize].last = previous,
            _ => self.nodes[next as usize].previous = previous,
        }
        self.nodes[inst.index()].block = NONE;
        self.size -= 1;
    }

    /// The place just after an instruction.
    #[inline]
    pub fn place_after(&self, inst: Inst) -> Place {
        self.next(inst)
            .map_or(Place::End(self.block_of(inst)), Place::Before)
    }

    /// Moves an instruction. The debug records before it stay behind.
    pub fn move_to(&mut self, inst: Inst, place: impl Into<Place>) {
        self.records.shift(inst.into(), self.place_after(inst));
        self.flow_version += u32::from(self.opcode(inst).is_terminator());
        self.detach(inst);
        self.attach(inst, place.into());
    }

    /// Removes an instruction. Any uses that it still has get `poison`.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        if self.is_used(inst) {
            self.replace_uses(inst, inst);
        }
        if self.has_records() {
            self.salvage(inst);
        }
        self.records.shift(inst.into(), self.place_after(inst));
        self.detach(inst);
        for slot in self.operand_range(inst) {
            self.unlink(inst, slot);
        }
    }
}
