//! Finds an instruction's operands by their numbers, and appends it to the body.

use lindworm_ir::tally::{Tally, Usage, is_ordinary};
use lindworm_ir::verify::usual::Object;
use lindworm_ir::{Block, Inst, Operation, Result, Type, Value};
use lindworm_ir::{Call, CallingConvention};

use super::function::Buffers;
use super::function::{BodyReader, forward};
use super::tables::{Typed, unknown};
use crate::stream::Fields;

/// Counts the operands of a usual instruction, which all lie behind it.
#[inline(always)]
fn count_uses(tally: &mut Tally, operands: &[Value], first_inst: usize) {
    for used in operands.iter().filter_map(|operand| operand.as_inst()) {
        tally.count(used, &(first_inst..usize::MAX));
    }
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

    /// Appends an instruction, numbers its result, and starts a block after a terminator.
    #[inline(always)]
    pub fn push(&mut self, operation: Operation, operands: &[Value], is_usual: bool) {
        let inst = self.body.push(operation, operands);
        let is_counted = is_usual && is_ordinary(operation.ty);
        if is_counted {
            count_uses(&mut self.buffers.tally, operands, self.first_inst);
        }
        self.pushed(operation, inst, is_usual, is_counted);
    }

    /// The same for an instruction that is not usual, with the operands in the buffer.
    pub fn push_buffered(&mut self, operation: Operation) {
        let inst = self.body.push(operation, &self.buffers.operands);
        self.pushed(operation, inst, false, false);
    }

    /// The same for a call.
    #[inline(always)]
    pub fn push_call(&mut self, operation: Operation, call: &Call, is_usual: bool) {
        let Buffers {
            operands, tally, ..
        } = &mut *self.buffers;
        // A list of known length is copied without a call.
        let inst = match operands[..] {
            [a, b] => self.body.push(operation, &[a, b]),
            [a, b, c] => self.body.push(operation, &[a, b, c]),
            ref all => self.body.push(operation, all),
        };
        let is_counted =
            is_usual && is_ordinary(operation.ty) && call.convention == CallingConvention::C;
        if is_counted {
            count_uses(tally, operands, self.first_inst);
            tally.note_arguments(operands);
        }
        self.pushed(operation, inst, is_usual, is_counted);
    }

    #[inline(always)]
    fn pushed(&mut self, operation: Operation, inst: Inst, is_usual: bool, is_counted: bool) {
        self.buffers.tally.usage.push(Usage::default());
        if !is_counted {
            self.buffers.tally.uncounted.push(inst);
            if !is_usual {
                self.buffers.unusual.push(inst);
            }
        }
        let number = self.values.list.len();
        if operation.ty != Type::VOID {
            self.values.list.push(Typed::local(inst, operation.ty));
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
