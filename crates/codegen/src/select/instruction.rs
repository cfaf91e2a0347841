//! From each opcode to the operation on terms that does its work.

use lindworm_ir::{Error, Flags, Inst, Opcode, Result, Type};

use super::Selector;
use crate::emitter::Terms;
use crate::{Step, Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    #[inline(never)]
    pub(super) fn select_inst(&mut self, inst: Inst) -> Result<()> {
        let (body, ty) = (self.body, self.body.ty(inst));
        let opcode = body.opcode(inst);
        let result = match opcode {
            Opcode::Load => {
                let ([pointer], access) = (self.operands(inst), body.access(inst));
                let address = self.emitter.address(pointer);
                if access.is_plain() {
                    self.emitter.load(ty, address)
                } else {
                    let loaded = match access.ordering.is_atomic() {
                        true => self.emitter.atomic_load(ty, address, access),
                        false => self.emitter.load(ty, address.volatile()),
                    };
                    self.emitter.step(Step::Define, &[], &[]);
                    loaded
                }
            }
            Opcode::Store => {
                let ([value, pointer], access) = (self.operands(inst), body.access(inst));
                let address = self.emitter.address(pointer);
                if access.is_plain() {
                    self.emitter.store(value, address);
                } else if access.ordering.is_atomic() {
                    self.emitter.atomic_store(value, address, access);
                } else {
                    self.emitter.store(value, address.volatile());
                }
                return Ok(());
            }
            Opcode::Alloca => self.alloca(inst)?,
            Opcode::Call => self.call(inst, None)?,
            Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => {
                let operands = self.all_operands(inst);
                self.emitter
                    .atomic(opcode, &operands, body.access(inst), ty)
            }
            Opcode::VaArg => {
                let [list] = self.operands(inst);
                let next = self.emitter.next_variadic(list, ty);
                next.ok_or_else(|| Error::unsupported("`va_arg` of this type"))?
            }
            _ if opcode.is_terminator() => return self.terminator(inst),
            _ if opcode.is_pad() && self.funclets.is_some() => return Ok(()),
            _ if opcode.is_pad() => {
                return Err(Error::unsupported(format!("`{}`", opcode.keyword())));
            }
            _ if self.tables.survey.usage(inst).count == 0 => return Ok(()),
            Opcode::GetElementPtr => {
                let mut operands = Terms::new();
                self.append_operands(inst, &mut operands);
                self.emitter
                    .element_pointer(body.source_type(inst), &operands, ty)?
            }
            _ if self.emitter.optimizes
                && let Some(found) = self.idiom(inst) =>
            {
                found
            }
            _ => self.select_pure(inst),
        };
        self.define(inst, result);
        Ok(())
    }

    #[inline(always)]
    fn append_operands(&mut self, inst: Inst, terms: &mut Terms) {
        for &operand in self.body.operands(inst) {
            terms.push(self.term(operand));
        }
    }

    fn all_operands(&mut self, inst: Inst) -> Terms {
        let mut terms = Terms::new();
        self.append_operands(inst, &mut terms);
        terms
    }

    /// Selects an instruction that only computes a value.
    #[inline]
    fn select_pure(&mut self, inst: Inst) -> Term {
        let (body, ty) = (self.body, self.body.ty(inst));
        match body.opcode(inst) {
            Opcode::ICmp => self.select_compare(inst),
            Opcode::Select => {
                let [condition, then, otherwise] = body.first_operands(inst);
                let (then, otherwise) = (self.term(then), self.term(otherwise));
                let condition = self.deciding_term(condition);
                self.emitter.choose(condition, then, otherwise)
            }
            // An address can take in an addition.
            Opcode::Or
                if self.emitter.optimizes
                    && ty == Type::I64
                    && body.flags(inst).contains(Flags::DISJOINT) =>
            {
                let [lhs, rhs] = self.operands(inst);
                self.emitter.binary(Opcode::Add, lhs, rhs)
            }
            Opcode::SDiv if body.flags(inst).contains(Flags::EXACT) => {
                let [lhs, rhs] = self.operands(inst);
                self.emitter.divide_exactly(lhs, rhs)
            }

            opcode if opcode.is_binary() => {
                let [lhs, rhs] = self.operands(inst);
                self.emitter.binary(opcode, lhs, rhs)
            }
            opcode if opcode.is_cast() => {
                let [operand] = self.operands(inst);
                self.emitter.cast(opcode, operand, ty)
            }
            opcode => {
                let operands = self.all_operands(inst);
                self.select_rare(inst, opcode, &operands)
            }
        }
    }

    fn select_rare(&mut self, inst: Inst, opcode: Opcode, operands: &[Term]) -> Term {
        match (opcode, operands) {
            (Opcode::FNeg, &[operand]) => self.emitter.negate_float(operand),
            (Opcode::FCmp, &[lhs, rhs]) => {
                self.emitter
                    .compare_floats(self.body.float_predicate(inst), lhs, rhs)
            }

            (Opcode::Freeze, &[operand]) => self.emitter.computed(operand),
            (Opcode::ExtractElement, &[vector, index]) => self.emitter.extract_lane(vector, index),
            (Opcode::InsertElement, &[vector, lane, index]) => {
                self.emitter.insert_lane(vector, lane, index)
            }
            (Opcode::ShuffleVector, &[lhs, rhs, mask]) => {
                self.emitter.shuffle([lhs, rhs], mask, self.body.ty(inst))
            }
            (Opcode::ExtractValue, [aggregate, path @ ..]) => {
                self.emitter.extract_member(*aggregate, path)
            }
            (Opcode::InsertValue, [aggregate, member, path @ ..]) => {
                let owns_slot =
                    |it| matches!(self.body.opcode(it), Opcode::InsertValue | Opcode::Load);
                let source = self.only_for_its_user(self.body.operand(inst, 0));
                self.emitter
                    .insert_member(*aggregate, source.is_some_and(owns_slot), *member, path)
            }
            _ => unreachable!("the verifier admits no such `{}`", opcode.keyword()),
        }
    }
}
