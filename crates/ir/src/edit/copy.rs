//! Copying instructions within a function, and into it from another body.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::facts::{Change, survives_copying};
use super::{Editor, Place};
use crate::copy::{Mapping, copy_record};
use crate::{Attachment, Block, Body, Inst, MetadataKind, Opcode, Value};

/// What stands for each instruction and block in a copy of some code.
#[derive(Clone, Debug, Default)]
pub struct Copies(FxHashMap<Value, Value>);

impl Copies {
    /// Makes `copy` stand for `original`.
    #[inline]
    pub fn set(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        self.0.insert(original.into(), copy.into());
    }

    /// What stands for a value: itself, unless it has been set.
    #[inline]
    pub fn of(&self, original: impl Into<Value>) -> Value {
        let original = original.into();
        self.0.get(&original).copied().unwrap_or(original)
    }

    /// What stands for a block.
    pub fn of_block(&self, original: Block) -> Block {
        self.of(original).as_block().expect("a block")
    }
}

impl Editor<'_> {
    /// Adds a copy of an instruction with other operands, and its name, location and metadata.
    pub fn duplicate(&mut self, inst: Inst, place: impl Into<Place>, operands: &[Value]) -> Inst {
        let mut operation = self.operation(inst);
        if operation.opcode == Opcode::Alloca {
            operation = operation.with(self.table.add_allocation(self.allocation(inst)));
        } else if operation.opcode.is_call() {
            let bundles = self.bundles(inst).to_vec();
            operation = operation.with(self.table.add_call(*self.call(inst), &bundles));
        }
        let copy = self.insert(place, operation, operands);
        self.name_after(copy, inst, "");
        self.set_location(copy, self.location(inst));
        self.copy_attachments(inst, copy);
        self.keep_facts(copy, Change::Copied);
        copy
    }

    /// Adds a copy of an instruction and its debug records that uses the copies so far, and notes it.
    pub fn duplicate_with(
        &mut self,
        inst: Inst,
        place: impl Into<Place>,
        copies: &mut Copies,
    ) -> Inst {
        let operands = self.operands(inst).iter().map(|&it| copies.of(it));
        let copy = self.duplicate(inst, place, &operands.collect::<SmallVec<[_; 8]>>());
        self.duplicate_records(inst, copy, copies);
        copies.set(inst, copy);
        copy
    }

    /// Copies the debug records before an instruction to before another.
    #[inline]
    pub fn duplicate_records(&mut self, from: Inst, to: Inst, copies: &Copies) {
        if self.has_records() {
            for record in self.records_before(from).collect::<Vec<_>>() {
                self.add_record(copy_record(&record, to, &mut |it| copies.of(it)));
            }
        }
    }

    /// Copies blocks, which are given in an order that has definitions before their uses.
    ///
    /// Instructions that `copies` already knows are left out. The phis outside get no new entries.
    pub fn duplicate_blocks(&mut self, blocks: &[Block], mut after: Block, copies: &mut Copies) {
        for &block in blocks {
            after = self.add_block_after(after);
            self.name_block_after(after, block, "");
            copies.set(block, after);
        }
        let mut phis = Vec::new();
        for &block in blocks {
            let mut next = self.first(block);
            while let Some(inst) = next {
                next = self.next(inst);
                if copies.0.contains_key(&inst.into()) {
                    continue;
                }
                let copy = self.duplicate_with(inst, copies.of_block(block), copies);
                if self.opcode(inst) == Opcode::Phi {
                    phis.push((inst, copy));
                }
            }
        }
        for (phi, copy) in phis {
            for position in (0..self.operands(phi).len()).step_by(2) {
                self.set_operand(copy, position, copies.of(self.operand(phi, position)));
            }
        }
    }

    /// Adds a copy of an instruction of another body of the module, with these operands.
    pub fn import(
        &mut self,
        (from, inst): (&Body, Inst),
        place: Place,
        operands: &[Value],
        map: &mut impl Mapping,
    ) -> Inst {
        let operation = self.table.import_operation(from, inst);
        let copy = self.insert(place, operation, operands);
        if from.has_names() && !from.name(inst).is_empty() {
            self.table.set_name(copy, from.name(inst));
        }
        self.set_location(copy, from.location(inst).map(|it| map.metadata(it)));
        if from.attachments.is_empty() {
            return copy;
        }
        let start = self.attachments.len();
        for &Attachment { kind, node, .. } in from.attachments_of(inst) {
            if survives_copying(kind) {
                let node = if kind == MetadataKind::LOOP {
                    map.metadata(node)
                } else {
                    node
                };
                self.attachments.push(Attachment {
                    inst: copy,
                    kind,
                    node,
                });
            }
        }
        self.adopt_attachments(copy, start);
        copy
    }
}
