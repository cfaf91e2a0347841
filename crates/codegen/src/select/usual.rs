//! The instructions that make up most code, selected without the general case's bookkeeping.
//!
//! Each function here emits exactly what [`select_inst`](Selector::select_inst) would, or else does
//! nothing and returns `None`.

use lindworm_ir::{Inst, Opcode, Type, Value};

use super::Selector;
use crate::emitter::Place;
use crate::{Address, Base, Class, Target, Term};

#[inline(always)]
fn word_bytes(ty: Type) -> Option<u32> {
    match ty {
        Type::PTR | Type::I64 => Some(8),
        Type::I32 => Some(4),
        Type::I8 => Some(1),
        _ => None,
    }
}

impl<T: Target> Selector<'_, '_, T> {
    #[inline(always)]
    pub(super) fn select_usual(&mut self, inst: Inst) -> Option<()> {
        let is_bare = || !self.emitter.optimizes && !self.tables.survey.has_moves(self.block);
        match self.body.opcode(inst) {
            Opcode::Load => self.load_word(inst),
            Opcode::Store => self.store_word(inst),
            Opcode::GetElementPtr => self.address_field(inst),
            Opcode::Br => is_bare().then(|| self.go_to(self.body.block_operand(inst, 0))),
            Opcode::CondBr => is_bare().then(|| self.fork(inst)),
            _ => None,
        }
    }

    /// Hands over the address that a pointer holds, if that is in the frame or near a register.
    #[inline(always)]
    fn with_address<R>(
        &mut self,
        pointer: Value,
        access: impl Fn(&mut Self, Address) -> R,
    ) -> Option<R> {
        let (word, offset) = match self.tables.terms[pointer.as_inst()?.index()].place() {
            Place::Frame(offset) => return Some(access(self, Address::frame(offset))),
            Place::Register(word) => (word, 0),
            Place::Offset(word, offset) => (word, offset),
            _ => return None,
        };
        Some(access(self, Address::new(Base::Register(word), offset)))
    }

    #[inline(always)]
    fn load_word(&mut self, inst: Inst) -> Option<()> {
        let (body, ty) = (self.body, self.body.ty(inst));
        let bytes = word_bytes(ty).filter(|_| body.access(inst).is_plain())?;
        let word = self.with_address(
            body.operand(inst, 0),
            #[inline(always)]
            |this, address| T::load(this.emitter, Class::Int, bytes, address),
        )?;
        self.emitter.note_zero_from(word, 8 * bytes);
        self.define(inst, Term::new(ty, word));
        Some(())
    }

    #[inline(always)]
    fn store_word(&mut self, inst: Inst) -> Option<()> {
        let [value, pointer] = self.body.first_operands(inst);
        let term = self.tables.terms[value.as_inst()?.index()];
        let Place::Register(word) = term.place() else {
            return None;
        };
        let bytes = word_bytes(term.ty).filter(|_| self.body.access(inst).is_plain())?;
        self.with_address(
            pointer,
            #[inline(always)]
            |this, address| T::store(this.emitter, Term::new(term.ty, word), bytes, address),
        )
    }

    /// A `getelementptr` for one field of a struct.
    #[inline(always)]
    fn address_field(&mut self, inst: Inst) -> Option<()> {
        let (body, source) = (self.body, self.body.source_type(inst));
        let &[pointer, first, field] = body.operands(inst) else {
            return None;
        };
        let is_needed = self.tables.survey.usage(inst).count > 0;
        if !source.is_struct()
            || first.as_small()?.1 != 0
            || body.ty(inst) != Type::PTR
            || !is_needed
        {
            return None;
        }
        let offset = self.module.types.field_offsets(source).ok()?[field.as_small()?.1 as usize];
        let term = self.with_address(
            pointer,
            #[inline(always)]
            |this, address| {
                let address = this.emitter.displaced(address, offset as i64);
                this.emitter.pointer(address)
            },
        )?;
        self.define(inst, term);
        Some(())
    }
}
