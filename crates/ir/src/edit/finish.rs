//! Turns what the edits left into a body again.

use super::{Editor, NONE};
use crate::{Attachment, Block, Body, Edited, Inst, Module, Type, Value, ValueKind};

/// The id that each instruction and block gets.
struct Numbers {
    insts: Vec<Inst>,
    blocks: Vec<Block>,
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
            body: self.finish(),
            attributes: self.attributes,
            personality: self.personality,
        }
    }

    /// The body as it is now, in linear time. The editor can go on.
    pub fn finish(&self) -> Body {
        let (numbers, operand_count) = self.number();
        let mut body = Body::default();
        body.reserve(self.size + self.argument_count(), operand_count);
        body.reset(
            &self
                .arguments()
                .map(|it| self.ty(it))
                .collect::<Vec<Type>>(),
        );
        for block in self.blocks() {
            body.start_block();
            for inst in self.block_insts(block) {
                self.write(inst, &numbers, &mut body);
            }
        }
        for operand in body.operand_pool_mut() {
            *operand = self.renumber(*operand, &numbers);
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

    fn number(&self) -> (Numbers, usize) {
        let mut numbers = Numbers {
            insts: self.arguments().collect(),
            blocks: vec![Block(NONE); self.block_count()],
        };
        numbers.insts.resize(self.inst_count(), Inst(NONE));
        let (mut next, mut operand_count) = (self.argument_count(), 0);
        for (index, block) in self.blocks().enumerate() {
            numbers.blocks[block.index()] = Block::from_index(index);
            for inst in self.block_insts(block) {
                numbers.insts[inst.index()] = Inst::from_index(next);
                next += 1;
                operand_count += self.operands(inst).len();
            }
        }
        (numbers, operand_count)
    }

    #[inline]
    fn renumber(&self, value: Value, numbers: &Numbers) -> Value {
        match value.kind() {
            ValueKind::Inst(inst) => {
                let number = numbers.insts[inst.index()];
                assert_ne!(number.0, NONE, "a removed instruction is still used");
                number.into()
            }
            ValueKind::Block(block) => {
                let number = numbers.blocks[block.index()];
                assert_ne!(number.0, NONE, "a removed block is still used");
                number.into()
            }
            ValueKind::Wrapped(inst) => match self.survivor(inst.into()).kind() {
                ValueKind::Inst(inst) => Value::wrapped(numbers.insts[inst.index()]),
                _ => self.module.metadata.add_tuple([]).into(),
            },
            _ => value,
        }
    }

    #[inline]
    fn write(&self, inst: Inst, numbers: &Numbers, body: &mut Body) {
        let operation = body.import_operation(&self.table, inst);
        let copy = body.push(operation, self.operands(inst));
        body.set_location(copy, self.location(inst));
        for (kind, node) in self.attachments(inst) {
            body.attachments.push(Attachment {
                inst: copy,
                kind,
                node,
            });
        }
        if self.has_records() {
            for mut record in self.records_before(inst) {
                record.before = copy;
                for value in record.values_mut() {
                    *value = self.renumber(*value, numbers);
                }
                body.debug_records.push(record);
            }
        }
    }

    fn write_names(&self, numbers: &Numbers, body: &mut Body) {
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
