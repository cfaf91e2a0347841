//! Turns what the edits left into a body again.

use smallvec::SmallVec;

use super::{Editor, NONE};
use crate::{Attachment, Block, Body, Edited, Inst, Module, Type, Value, ValueKind};

/// The id that each instruction and block gets.
struct Numbers {
    insts: Vec<Inst>,
    blocks: Vec<Block>,
    operand_count: usize,
}

impl Editor<'_> {
    /// A copy of the whole module as it is now.
    pub fn snapshot(&self) -> Module {
        let mut module = self.module.clone();
        module.end_turns();
        module.set_edited(self.function, self.edited());
        module
    }

    /// The function as it is now.
    pub fn edited(&self) -> Edited {
        Edited {
            body: Box::new(self.finish()),
            attributes: self.attributes,
            personality: self.personality,
        }
    }

    /// The body as it is now, in linear time. The editor can go on.
    pub fn finish(&self) -> Body {
        let numbers = self.number();
        let mut body = Body::default();
        body.reserve(self.size + self.argument_count(), numbers.operand_count);
        body.reserve_blocks(self.present_block_count());
        body.attachments
            .reserve(self.attachments.len().min(self.size));
        body.reset(
            &self
                .arguments()
                .map(|it| self.ty(it))
                .collect::<SmallVec<[Type; 8]>>(),
        );
        for block in self.blocks() {
            body.start_block();
            for inst in self.block_insts(block) {
                self.write(inst, &numbers, &mut body);
            }
        }

        if self.has_names() {
            self.write_names(&numbers, &mut body);
        }
        let labels = self.labels.iter();
        body.labels
            .extend(labels.map(|&(label, block)| (label, numbers.blocks[block.index()])));
        body.metadata.clone_from(&self.metadata);
        body
    }

    fn number(&self) -> Numbers {
        let mut numbers = Numbers {
            insts: vec![Inst(NONE); self.inst_count()],
            blocks: vec![Block(NONE); self.block_count()],
            operand_count: 0,
        };
        for argument in self.arguments() {
            numbers.insts[argument.index()] = argument;
        }
        let mut next = self.argument_count();
        for (index, block) in self.blocks().enumerate() {
            numbers.blocks[block.index()] = Block::from_index(index);
            for inst in self.block_insts(block) {
                numbers.insts[inst.index()] = Inst::from_index(next);
                next += 1;
                numbers.operand_count += self.operand_range(inst).len();
            }
        }
        numbers
    }

    #[inline(always)]
    fn renumber(&self, value: Value, numbers: &Numbers) -> Value {
        if let Some(inst) = value.as_inst() {
            let number = numbers.insts[inst.index()];
            assert!(number.0 != NONE, "a removed instruction is still used");
            return number.into();
        }
        if let Some(block) = value.as_block() {
            let number = numbers.blocks[block.index()];
            assert!(number.0 != NONE, "a removed block is still used");
            return number.into();
        }
        match value.kind() {
            ValueKind::Wrapped(inst) => self.renumber_wrapped(inst, numbers),
            _ => value,
        }
    }

    #[cold]
    fn renumber_wrapped(&self, inst: Inst, numbers: &Numbers) -> Value {
        match self.survivor(inst.into()).kind() {
            ValueKind::Inst(inst) => Value::wrapped(numbers.insts[inst.index()]),
            _ => self.module.metadata.add_tuple([]).into(),
        }
    }

    #[inline]
    fn write(&self, inst: Inst, numbers: &Numbers, body: &mut Body) {
        let copy = body.push_copy(&self.table, inst, |it| self.renumber(it, numbers));
        if self.has_locations() {
            body.set_location(copy, self.location(inst));
        }
        for (kind, node) in self.attachments(inst) {
            body.attachments.push(Attachment {
                inst: copy,
                kind,
                node,
            });
        }
        if self.has_records() {
            self.write_records(inst, copy, numbers, body);
        }
    }

    #[inline(never)]
    fn write_records(&self, inst: Inst, copy: Inst, numbers: &Numbers, body: &mut Body) {
        for mut record in self.records_before(inst) {
            record.before = copy;
            for value in record.values_mut() {
                *value = self.renumber(*value, numbers);
            }
            body.debug_records.push(record);
        }
    }

    fn write_names(&self, numbers: &Numbers, body: &mut Body) {
        body.reserve_names();
        for inst in self.arguments().chain(self.insts()) {
            if !self.name(inst).is_empty() && self.ty(inst) != Type::VOID {
                body.set_name(numbers.insts[inst.index()], self.name(inst));
            }
        }
        for block in self.blocks().filter(|&it| !self.block_name(it).is_empty()) {
            body.set_block_name(numbers.blocks[block.index()], self.block_name(block));
        }
    }
}
