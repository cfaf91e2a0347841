//! Finds an instruction's operands by their numbers, and appends it to the body.

use lindworm_ir::verify::usual::Object;
use lindworm_ir::{Block, Inst, Operation, Result, Type, Value};

use super::function::{BodyReader, forward};
use super::tables::{Typed, unknown};
use crate::stream::Fields;

impl BodyReader<'_> {
    /// The number of the value that lies this far back. Distances wrap around at 32 bits.
    #[inline(always)]
    pub fn absolute(&self, distance: u64) -> u64 {
        (self.values.list.len() as u32)
            .wrapping_sub(distance as u32)
            .into()
    }

    /// The value with this number. One that lies ahead has no type yet.
    #[inline(always)]
    pub fn numbered(&mut self, number: u64) -> Result<Typed> {
        let index = number as usize;
        let Some(&typed) = self.values.list.get(index) else {
            self.has_stand_ins = true;
            return Ok(Typed::new(forward(number)?, Type::VOID));
        };
        let is_available = (index >= self.block_start) | (index < self.entry_end);
        let sure = if is_available { typed.sure } else { Type::VOID };
        Ok(Typed { sure, ..typed })
    }

    /// An operand whose type the instruction implies.
    #[inline(always)]
    pub fn untyped(&mut self, fields: &mut Fields<'_>) -> Result<Typed> {
        self.numbered(self.absolute(fields.next()?))
    }

    /// An operand that is followed by its type if it lies ahead.
    #[inline(always)]
    pub fn typed(&mut self, fields: &mut Fields<'_>) -> Result<Typed> {
        let number = self.absolute(fields.next()?);
        let mut operand = self.numbered(number)?;
        if number as usize >= self.values.list.len() {
            operand.ty = self.ty(fields)?;
        }
        Ok(operand)
    }

    /// The type with this number, and what may be done with it in memory.
    #[inline(always)]
    pub fn object(&mut self, number: u64) -> Result<(Type, Object)> {
        let ty = self.tables.ty(number)?;
        match self.buffers.objects.get(number as usize) {
            Some(&Some(object)) => Ok((ty, object)),
            _ => Ok((ty, self.learn_object(number as usize, ty))),
        }
    }

    #[cold]
    fn learn_object(&mut self, number: usize, ty: Type) -> Object {
        self.buffers.objects.resize(self.tables.types.len(), None);
        *self.buffers.objects[number].insert(Object::of(&self.module.types, ty))
    }

    #[inline(always)]
    pub fn ty(&self, fields: &mut Fields<'_>) -> Result<Type> {
        self.tables.ty(fields.next()?)
    }

    #[inline(always)]
    pub fn block(&self, fields: &mut Fields<'_>) -> Result<Value> {
        match fields.next()? {
            number if number < self.block_count => Ok(Block::from_index(number as usize).into()),
            _ => Err(unknown("block")),
        }
    }

    /// The operand that lies this far back, if it is available. Its type may still not be sure.
    #[inline(always)]
    pub fn at_hand(&self, distance: u64) -> Option<Typed> {
        let index = self.values.list.len().wrapping_sub(distance as usize);
        let is_available = (index >= self.block_start) | (index < self.entry_end);
        self.values
            .list
            .get(index)
            .copied()
            .filter(|_| is_available)
    }

    /// Appends an instruction, numbers its result, and starts a block after a terminator. One that
    /// `is_usual` has an ordinary type.
    #[inline(always)]
    pub fn push(&mut self, operation: Operation, operands: &[Value], is_usual: bool) {
        if !is_usual {
            return self.push_unusual(operation, operands);
        }
        let inst = self.body.push(operation, operands);
        for used in operands.iter().filter_map(|operand| operand.as_inst()) {
            self.buffers.tally.count_early(used, self.first_inst);
        }
        self.pushed(operation, inst, operation.ty);
    }

    #[inline(never)]
    fn push_unusual(&mut self, operation: Operation, operands: &[Value]) {
        let inst = self.body.push(operation, operands);
        self.pushed_unusual(operation, inst);
    }

    /// The same with the operands in the buffer.
    pub fn push_buffered(&mut self, operation: Operation) {
        let inst = self.body.push(operation, &self.buffers.operands);
        self.pushed_unusual(operation, inst);
    }

    #[inline]
    fn pushed_unusual(&mut self, operation: Operation, inst: Inst) {
        self.buffers.tally.uncounted.push(inst);
        self.pushed(operation, inst, Typed::local(inst, operation.ty).sure);
    }

    #[inline(always)]
    pub fn pushed(&mut self, operation: Operation, inst: Inst, sure: Type) {
        let (number, ty) = (self.values.list.len(), operation.ty);
        if ty != Type::VOID {
            self.values.list.push(Typed {
                value: inst.into(),
                ty,
                sure,
            });
        }
        if operation.opcode.is_terminator() {
            self.end_block(inst, number);
        }
    }

    /// `number` is the one that the terminator's result has, or would have.
    #[inline]
    fn end_block(&mut self, terminator: Inst, number: usize) {
        if self.body.block_count() == 1 {
            self.entry_end = number;
        }
        self.block_start = self.values.list.len();
        self.first_inst = terminator.index() + 1;
        if (self.body.block_count() as u64) < self.block_count {
            self.body.start_block();
        } else {
            self.last_terminator.get_or_insert(terminator);
        }
    }
}
