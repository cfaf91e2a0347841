//! A function's body: a few flat vectors.
//!
//! The arguments take the first ids, and the instructions follow in layout order, so a block is a
//! range of ids and "comes before" is a comparison. A body is built by appending. Names, locations
//! and attachments are side tables that cost nothing when they are empty.

use std::ops::{Deref, DerefMut, Range};

use crate::{Block, DebugRecord, Inst, InstTable, Label, Metadata, MetadataKind, Opcode, Type};

/// Metadata on an instruction, other than its debug location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// The instruction.
    pub inst: Inst,
    /// The name that it is attached under.
    pub kind: MetadataKind,
    /// The node.
    pub node: Metadata,
}

/// A run of consecutive instructions.
pub trait Insts: DoubleEndedIterator<Item = Inst> + ExactSizeIterator + Clone {}

impl<I: DoubleEndedIterator<Item = Inst> + ExactSizeIterator + Clone> Insts for I {}

/// The arguments, blocks and instructions of a function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub(crate) table: InstTable,
    block_starts: Vec<Inst>,
    /// Sorted by instruction.
    pub attachments: Vec<Attachment>,
    /// Sorted by the instruction that each stands before.
    pub debug_records: Vec<DebugRecord>,
    /// The block that each of this function's labels stands for.
    pub labels: Vec<(Label, Block)>,
    /// Metadata of the function itself that the input keeps with the body, such as its `!dbg`.
    /// [`Module::set_body`] moves it to the function.
    pub metadata: Vec<(MetadataKind, Metadata)>,
}

impl Deref for Body {
    type Target = InstTable;

    #[inline]
    fn deref(&self) -> &InstTable {
        &self.table
    }
}

impl DerefMut for Body {
    #[inline]
    fn deref_mut(&mut self) -> &mut InstTable {
        &mut self.table
    }
}

/// Building.
impl Body {
    /// Empties the body, keeping its storage, and gives it arguments of these types.
    pub fn reset(&mut self, parameters: &[Type]) {
        self.table.reset(parameters);
        self.block_starts.clear();
        self.attachments.clear();
        self.debug_records.clear();
        self.labels.clear();
        self.metadata.clear();
    }

    /// Makes room for this many more blocks.
    pub fn reserve_blocks(&mut self, count: usize) {
        self.block_starts.reserve(count);
    }

    /// Makes room for a short name for each instruction and block.
    pub(crate) fn reserve_names(&mut self) {
        self.table.reserve_names(self.block_starts.len());
    }

    /// Starts a block. Instructions pushed from now on are in it.
    #[inline]
    pub fn start_block(&mut self) -> Block {
        self.block_starts.push(self.next_inst());
        Block::from_index(self.block_starts.len() - 1)
    }
}

/// Blocks and order.
impl Body {
    /// The number of blocks.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_starts.len()
    }

    /// The instructions of all blocks.
    #[inline]
    pub fn insts(&self) -> impl Insts + use<> {
        (self.argument_count()..self.inst_count()).map(Inst::from_index)
    }

    /// The blocks.
    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.block_count()).map(Block::from_index)
    }

    /// The indices of a block's instructions.
    #[inline]
    pub fn block_range(&self, block: Block) -> Range<usize> {
        let next = self.block_starts.get(block.index() + 1);
        self.block_starts[block.index()].index()..next.map_or(self.inst_count(), |i| i.index())
    }

    /// The instructions of a block.
    #[inline]
    pub fn block_insts(&self, block: Block) -> impl Insts + use<> {
        self.block_range(block).map(Inst::from_index)
    }

    /// The phis that start a block.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        let is_phi = |&inst: &Inst| self.opcode(inst) == Opcode::Phi;
        self.block_insts(block).take_while(is_phi)
    }

    /// The last instruction of a block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        Inst::from_index(self.block_range(block).end - 1)
    }

    /// The block that holds an instruction, by binary search. Arguments count as the entry's.
    pub fn block_of(&self, inst: Inst) -> Block {
        let after = self.block_starts.partition_point(|&start| start <= inst);
        Block::from_index(after.saturating_sub(1))
    }

    /// The blocks that a block can go to, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        self.destinations(self.terminator(block))
    }
}

/// Metadata.
impl Body {
    /// The metadata on an instruction, its `!dbg` aside.
    pub fn attachments_of(&self, inst: Inst) -> &[Attachment] {
        let rest = &self.attachments[self.attachments.partition_point(|a| a.inst < inst)..];
        &rest[..rest.iter().take_while(|a| a.inst == inst).count()]
    }

    /// The node attached to an instruction under one name.
    pub fn attachment(&self, inst: Inst, kind: MetadataKind) -> Option<Metadata> {
        let found = self.attachments_of(inst).iter().find(|a| a.kind == kind);
        found.map(|attachment| attachment.node)
    }

    /// The debug records that stand before an instruction.
    pub fn debug_records_before(&self, inst: Inst) -> &[DebugRecord] {
        let records = &self.debug_records;
        let rest = &records[records.partition_point(|record| record.before < inst)..];
        &rest[..rest.iter().take_while(|r| r.before == inst).count()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Access, Align, Constant, Detail, Operation, Ordering, RmwOperation, Value};

    #[test]
    fn operand_lists_of_any_length_come_back() {
        let mut body = Body::default();
        body.reset(&[Type::I1]);
        body.start_block();
        for length in [0, 254, 255, 256, 70_000] {
            let operands = vec![Value::from(Constant::TRUE); length];
            let inst = body.push(Operation::new(Opcode::Phi, Type::I1), &operands);
            assert_eq!(body.operands(inst), operands);
        }
    }

    #[test]
    fn an_access_survives_packing() {
        let access = Access {
            volatile: true,
            ordering: Ordering::SequentiallyConsistent,
            failure_ordering: Ordering::Acquire,
            operation: RmwOperation::FMinimum,
            ..Access::plain(Align::new(1 << 32).unwrap())
        };
        assert_eq!(Detail::from(access).access(), access);
    }
}
