//! Finds an instruction's operands by their numbers, and appends it to the body.

use lindworm_ir::verify::usual::{Object, is_plain_constant};
use lindworm_ir::{Block, Inst, Operation, Result, Type, Value};

use super::function::{BodyReader, forward};
use super::tables::{Typed, unknown};
use crate::stream::Fields;

/// An operand, as the rules for usual instructions see it.
#[derive(Clone, Copy)]
pub struct Operand {
    pub value: Value,
    pub ty: Type,
    /// Its type if any instruction here may use it, and otherwise `void`.
    pub sure: Type,
}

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
    pub fn numbered(&mut self, number: u64) -> Result<Operand> {
        let index = number as usize;
        let Some(&Typed { value, ty }) = self.values.list.get(index) else {
            self.has_stand_ins = true;
            return Ok(Operand {
                value: forward(number)?,
                ty: Type::VOID,
                sure: Type::VOID,
            });
        };
        let is_sure = match value.as_constant() {
            None => index >= self.block_start || index < self.entry_end,
            Some(constant) => is_plain_constant(self.module, constant, ty),
        };
        Ok(Operand {
            value,
            ty,
            sure: if is_sure { ty } else { Type::VOID },
        })
    }

    /// An operand whose type the instruction implies.
    #[inline(always)]
    pub fn untyped(&mut self, fields: &mut Fields<'_>) -> Result<Operand> {
        self.numbered(self.absolute(fields.next()?))
    }

    /// An operand that is followed by its type if it lies ahead.
    #[inline(always)]
    pub fn typed(&mut self, fields: &mut Fields<'_>) -> Result<Operand> {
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

    /// Appends an instruction, numbers its result, and starts a block after a terminator.
    #[inline(always)]
    pub fn push(&mut self, operation: Operation, operands: &[Value], is_usual: bool) {
        let inst = self.body.push(operation, operands);
        self.pushed(operation, inst, is_usual);
    }

    /// The same with the operands in the buffer.
    #[inline(always)]
    pub fn push_buffered(&mut self, operation: Operation, is_usual: bool) {
        // A list of known length is copied without a call.
        let inst = match self.buffers.operands[..] {
            [a, b] => self.body.push(operation, &[a, b]),
            [a, b, c] => self.body.push(operation, &[a, b, c]),
            ref all => self.body.push(operation, all),
        };
        self.pushed(operation, inst, is_usual);
    }

    #[inline(always)]
    fn pushed(&mut self, operation: Operation, inst: Inst, is_usual: bool) {
        if !is_usual {
            self.buffers.unusual.push(inst);
        }
        let number = self.values.list.len();
        if operation.ty != Type::VOID {
            self.values.list.push(Typed::new(inst, operation.ty));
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
        if (self.body.block_count() as u64) < self.block_count {
            self.body.start_block();
        } else {
            self.last_terminator.get_or_insert(terminator);
        }
    }
}
