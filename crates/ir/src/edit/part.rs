//! Makes a body of some of a function's blocks, with any values as its arguments.

use rustc_hash::FxHashMap;

use super::Editor;
use crate::{Attachment, Block, Body, Inst, Type, Value, ValueKind};

impl Editor<'_> {
    /// A body of these blocks, of which the first is the entry, in time that follows their size.
    ///
    /// Each of `arguments` becomes a parameter, and is left out if it stands in one of the blocks.
    /// Only debug records may name anything else from outside; they get `poison`.
    pub fn finish_part(&self, arguments: &[Inst], blocks: &[Block]) -> Body {
        let mut numbers: FxHashMap<Value, Value> = FxHashMap::default();
        let insts = blocks.iter().flat_map(|&block| self.block_insts(block));
        for inst in arguments.iter().copied().chain(insts) {
            let next = Inst::from_index(numbers.len());
            numbers.entry(inst.into()).or_insert(next.into());
        }
        for (index, &block) in blocks.iter().enumerate() {
            numbers.insert(block.into(), Block::from_index(index).into());
        }
        let mut body = Body::default();
        let types: Vec<Type> = arguments.iter().map(|&it| self.ty(it)).collect();
        body.reset(&types);
        for (copy, &argument) in body.arguments().zip(arguments) {
            self.pass_name(argument, copy, &mut body);
        }
        for &block in blocks {
            let copy = body.start_block();
            if !self.block_name(block).is_empty() {
                body.set_block_name(copy, self.block_name(block));
            }
            for inst in self.block_insts(block) {
                if numbers[&inst.into()] == body.next_inst().into() {
                    self.write_part(inst, &numbers, &mut body);
                }
            }
        }
        body
    }

    fn pass_name(&self, inst: Inst, copy: Inst, body: &mut Body) {
        if !self.name(inst).is_empty() && self.ty(inst) != Type::VOID {
            body.set_name(copy, self.name(inst));
        }
    }

    fn write_part(&self, inst: Inst, numbers: &FxHashMap<Value, Value>, body: &mut Body) {
        let renumber = |value: Value| match value.kind() {
            ValueKind::Inst(_) | ValueKind::Block(_) => numbers.get(&value).copied(),
            ValueKind::Wrapped(inst) => {
                let number = numbers.get(&self.survivor(inst.into()));
                let number = number.and_then(|it| it.as_inst());
                let nothing = || self.module.metadata.add_tuple([]).into();
                Some(number.map_or_else(nothing, Value::wrapped))
            }
            _ => Some(value),
        };
        let operation = body.import_operation(&self.table, inst);
        let copy = body.push(operation, self.operands(inst));
        for operand in body.operands_mut(copy) {
            *operand = renumber(*operand).expect("the part uses only its own values");
        }
        self.pass_name(inst, copy, body);
        body.set_location(copy, self.location(inst));
        for (kind, node) in self.attachments(inst) {
            let inst = copy;
            body.attachments.push(Attachment { inst, kind, node });
        }
        for mut record in self.records_before(inst) {
            record.before = copy;
            for value in record.values_mut() {
                let poison = self.module.poison(self.value_type(*value));
                *value = renumber(*value).unwrap_or(poison.into());
            }
            body.debug_records.push(record);
        }
    }
}
