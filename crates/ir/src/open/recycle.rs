//! Erasing, and using the ids and the room of what was erased again.

use super::{ERASED, Node, OpenBodies, OpenBody, Place};
use crate::{Block, Inst, InstTable, Module, Opcode, Operation, Type, Value};

#[derive(Default)]
pub(super) struct Spare {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    pub bodies: Vec<OpenBody>,
    /// The instructions and blocks that have been erased since the last recycling.
    erased: Vec<Value>,
    /// How many erased instructions still take room in the table's pools.
    waste: usize,
}

impl OpenBodies {
    /// Whether an instruction or block has been erased, and its id not yet given to another.
    #[inline]
    pub fn is_erased(&self, value: Value) -> bool {
        let node = match (value.as_inst(), value.as_block()) {
            (Some(inst), _) => self.inst_nodes.get(inst.index()),
            (_, Some(block)) => self.block_nodes.get(block.index()),
            _ => return false,
        };
        node.is_none_or(|node| node.owner == ERASED)
    }

    /// Erases an instruction. The records that name it get `poison`; any other use is then a stray.
    pub fn erase(&mut self, module: &Module, inst: Inst) {
        self.detach(inst);
        self.clear_operands(inst);
        let ty = self.ty(inst);
        if !self.records.is_empty() {
            self.redirect_records(inst.into(), || module.poison(ty).into());
        }
        if !self.attachments.is_empty() {
            self.attachments.remove(&inst);
        }
        if !self.name(inst).is_empty() {
            self.set_name(inst, b"");
        }
        self.set_location(inst, None);
        self.set_operation(inst, Operation::new(Opcode::Unreachable, ty));
        self.inst_nodes[inst.index()].owner = ERASED;
        self.spare.erased.push(inst.into());
        self.spare.waste += 1;
    }

    /// Erases a block with its instructions and records.
    pub fn erase_block(&mut self, module: &Module, block: Block) {
        self.clear_block(module, block);
        self.detach_block(block);
        self.labels.remove(&block);
        self.set_block_name(block, b"");
        self.block_nodes[block.index()].owner = ERASED;
        self.spare.erased.push(block.into());
    }

    /// Erases only what a block holds.
    pub fn clear_block(&mut self, module: &Module, block: Block) {
        while let Some(inst) = self.first(block) {
            if !self.records.is_empty() {
                self.remove_records(inst.into());
            }
            self.erase(module, inst);
        }
        self.remove_records(Place::End(block));
    }

    /// Erases a body with its arguments and blocks.
    pub fn erase_body(&mut self, module: &Module, body: OpenBody) {
        while let Some(block) = self.first_block(body) {
            self.erase_block(module, block);
        }
        for argument in std::mem::take(&mut self.bodies[body.index()].arguments) {
            self.erase(module, argument);
        }
        self.spare.bodies.push(body);
    }

    /// Lets new things have the ids of those erased so far, and frees their room once that is half of
    /// all. So memory follows what is alive.
    pub fn recycle(&mut self) {
        const LEAST_WASTE: usize = 4096;
        for value in self.spare.erased.drain(..).rev() {
            self.spare.insts.extend(value.as_inst());
            self.spare.blocks.extend(value.as_block());
        }
        if self.spare.waste >= LEAST_WASTE.max(self.inst_count() / 2) {
            self.compact();
        }
    }

    fn compact(&mut self) {
        let (old, mut table) = (&self.table, InstTable::default());
        for inst in (0..old.inst_count()).map(Inst::from_index) {
            table.push_copy(old, inst, |operand| operand);
            table.set_location(inst, old.location(inst));
            if !old.name(inst).is_empty() {
                table.set_name(inst, old.name(inst));
            }
        }
        for block in (0..self.block_count()).map(Block::from_index) {
            table.set_block_name(block, old.block_name(block));
        }
        (self.table, self.uses, self.spare.waste) = (table, None, 0);
        self.rooms.clear();
    }

    pub(super) fn reuse(&mut self, inst: Inst, operation: Operation, operands: &[Value]) -> Inst {
        self.inst_nodes[inst.index()] = Node::UNPLACED;
        self.table.set_operation(inst, operation);
        self.table.set_operands(inst, operands);
        inst
    }

    /// The type of an instruction that may not exist.
    pub(super) fn type_of_stray(&self, inst: Inst) -> Type {
        match inst.index() < self.inst_count() {
            true => self.ty(inst),
            false => Type::TOKEN,
        }
    }
}
