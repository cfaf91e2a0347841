//! `alloca`: a slot of the frame, or room that the stack grows by.

use lindworm_ir::{Block, Error, Inst, Opcode, Result, Type};

use super::Selector;
use crate::{STACK_ALIGN, Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    /// The size of an instruction of the entry block, if it is an `alloca` with a constant count.
    pub(super) fn static_bytes(&self, inst: Inst) -> Option<u64> {
        let body = self.body;
        let allocation = (body.opcode(inst) == Opcode::Alloca).then(|| body.allocation(inst))?;
        let count = u64::try_from(self.module.as_unsigned(body.operand(inst, 0))?).ok()?;
        let size = self.module.types.layout(allocation.ty).ok()?.size;
        Some(size.saturating_mul(count).max(1))
    }

    pub(super) fn alloca(&mut self, inst: Inst) -> Result<Term> {
        let (allocation, ty) = (self.body.allocation(inst), self.body.ty(inst));
        let layout = self.module.types.layout(allocation.ty)?;
        if layout.scalable || allocation.swift_error {
            return Err(Error::unsupported("a scalable or `swifterror` `alloca`"));
        }
        let align = allocation.align.bytes();
        if !self.emitter.optimizes
            && (align > STACK_ALIGN.into()
                || self.block != Block::ENTRY
                || self.body.operand(inst, 0).as_inst().is_some())
        {
            // Its address is computed, and a debugger needs that.
            self.tables.survey.keep(inst);
        }
        if let Some(&offset) = self.tables.placed_allocas.get(&inst) {
            return Ok(self.emitter.slot_pointer(offset, align).retyped(ty));
        }
        if self.block == Block::ENTRY
            && let Some(count) = self.module.as_unsigned(self.body.operand(inst, 0))
        {
            let count = u64::try_from(count).unwrap_or(u64::MAX);
            // Even an empty object has an address of its own.
            let bytes = layout.size.saturating_mul(count).max(1);
            return Ok(self.emitter.stack_slot(bytes, align).retyped(ty));
        }
        let [count] = self.operands(inst);
        let count = self.emitter.resize(count, Type::I64, false);
        let bytes = self
            .emitter
            .binary_with(Opcode::Mul, count, layout.size as i64);
        let slack = align.saturating_sub(STACK_ALIGN.into());
        let bytes = self.emitter.binary_with(Opcode::Add, bytes, slack as i64);
        let bytes = self.emitter.align_up(bytes, STACK_ALIGN.into());
        let bytes = self.emitter.register(bytes);
        self.emitter.code.frame.needs_pointer = true;
        let room = Term::new(ty, T::grow_stack(self.emitter, bytes));
        Ok(if slack == 0 {
            room
        } else {
            self.emitter.align_up(room, align)
        })
    }
}
