//! The instructions that make up most code, from the IR straight to bytes.
//!
//! Each function here gives exactly the code that a [step](super::steps) would, or else does nothing
//! and returns `None`.

use lindworm_code::Referent;
use lindworm_ir::{Block, Inst, Opcode, Type, TypeKind, Value};

use super::Selector;
use crate::emitter::{Direct, MAX_ARGUMENTS, Place, word_bits};
use crate::{Condition, FastTier, Target, Term, Test};

/// The width of a word that one instruction can load, store or compare.
#[inline(always)]
fn exact_bits(ty: Type) -> Option<u32> {
    let bits = if ty == Type::PTR { 64 } else { ty.int_bits()? };
    matches!(bits, 8 | 16 | 32 | 64).then_some(bits)
}

impl<'m, T: Target> Selector<'_, 'm, T> {
    #[inline(always)]
    pub(super) fn select_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<()> {
        use Opcode::*;
        let is_bare = || !self.tables.survey.has_moves(self.block);
        let term = match self.body.opcode(inst) {
            Load => self.load_directly(inst, tier)?,
            Store => return self.store_directly(inst, tier),
            GetElementPtr => self.address_directly(inst, tier)?,
            Alloca => self.reserve_directly(inst)?,
            Call => self.call_directly(inst, tier)?,
            Invoke if is_bare() => self.call_directly(inst, tier)?,
            ICmp => self.compare_directly(inst)?,
            Trunc | ZExt | SExt | PtrToInt | IntToPtr => self.resize_directly(inst, tier)?,
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr => {
                self.compute_directly(inst, tier)?
            }
            Br if is_bare() => {
                self.go_directly(self.body.block_operand(inst, 0), tier);
                return Some(());
            }
            CondBr if is_bare() => return self.fork_directly(inst, tier),
            Ret => return self.leave_directly(inst, tier),
            _ => return None,
        };
        self.tables.terms[inst.index()] = term;
        Some(())
    }

    #[inline(always)]
    fn direct<'d>(&'d mut self, tier: &'d mut FastTier<T>) -> Direct<'d, 'm, T> {
        Direct {
            emitter: self.emitter,
            tier,
        }
    }

    /// The term of an instruction, which may be yet to come, or of a small constant or a global.
    #[inline(always)]
    fn plain_term(&self, value: Value) -> Option<Term> {
        if let Some(inst) = value.as_inst() {
            return Some(self.tables.terms[inst.index()]);
        }
        let constant = value.as_constant()?;
        let ty = match constant.as_small() {
            Some((ty, _)) => ty,
            None => constant.as_global().map(|_| Type::PTR)?,
        };
        Some(Term::at(ty, Place::Constant(constant)))
    }

    #[inline(always)]
    fn local_term(&self, value: Value) -> Option<Term> {
        Some(self.tables.terms[value.as_inst()?.index()])
    }

    #[inline(always)]
    fn load_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        let (body, ty, usage) = (
            self.body,
            self.body.ty(inst),
            self.tables.survey.usage(inst),
        );
        let bits = exact_bits(ty).filter(|_| body.operation(inst).is_plain_access())?;
        let pointer = self.local_term(body.operand(inst, 0))?;
        Some(Term::new(ty, self.direct(tier).load(bits, pointer, usage)?))
    }

    #[inline(always)]
    fn store_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<()> {
        let [value, pointer] = self.body.first_operands(inst);
        let (term, pointer) = (self.plain_term(value)?, self.local_term(pointer)?);
        let bits = exact_bits(term.ty).filter(|_| self.body.operation(inst).is_plain_access())?;
        self.direct(tier).store(term, bits, pointer)
    }

    /// An `alloca` of one object, in the entry block.
    #[inline(always)]
    fn reserve_directly(&mut self, inst: Inst) -> Option<Term> {
        let (allocation, frame) = (self.body.allocation(inst), &mut self.emitter.code.frame);
        let is_plain = self.block == Block::ENTRY
            && self.body.operand(inst, 0).as_small() == Some((Type::I32, 1))
            && allocation.align.bytes() <= frame.slot_align()
            && !allocation.swift_error
            && self.entry.canary.is_none();
        let bytes = self
            .module
            .types
            .fixed_size(allocation.ty)
            .filter(|_| is_plain)?;
        let offset = frame.allocate(bytes.max(1), allocation.align.bytes() as u32);
        Some(Term::at(self.body.ty(inst), Place::Frame(offset)))
    }

    /// A `getelementptr` for one field or one element.
    #[inline(always)]
    fn address_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        let (body, types, source) = (self.body, &self.module.types, self.body.source_type(inst));
        let usage = Some(self.tables.survey.usage(inst))
            .filter(|it| it.count > 0 && body.ty(inst) == Type::PTR)?;
        let (pointer, element, index) = match *body.operands(inst) {
            [pointer, index] => (pointer, source, index),
            [pointer, first, index] if first.as_small()?.1 == 0 => {
                if source.is_struct() {
                    let offset = types.field_offsets(source).ok()?[index.as_small()?.1 as usize];
                    let pointer = self.local_term(pointer)?;
                    return self.direct(tier).displace(pointer, offset as i64, usage);
                }
                let TypeKind::Array(element, _) = types.kind(source) else {
                    return None;
                };
                (pointer, element, index)
            }
            _ => return None,
        };
        let (pointer, stride) = (self.local_term(pointer)?, types.fixed_size(element)?);
        if let Some((_, literal)) = index.as_small() {
            return self.direct(tier).displace(
                pointer,
                i64::from(literal).wrapping_mul(stride as i64),
                usage,
            );
        }
        let index = self.local_term(index)?;
        self.direct(tier).index(pointer, index, stride, usage)
    }

    /// An `icmp` that waits for its one user, which takes over what its operands hold.
    #[inline(always)]
    fn compare_directly(&mut self, inst: Inst) -> Option<Term> {
        self.only_for_its_user(inst.into())?;
        let [left, right] = self.body.first_operands(inst);
        let (lhs, rhs) = (self.local_term(left)?, self.plain_term(right)?);
        let is_plain = word_bits(lhs.ty).is_some()
            && matches!(lhs.place(), Place::Register(_))
            && matches!(rhs.place(), Place::Register(_) | Place::Constant(_))
            && rhs.ty == lhs.ty;
        let test = Test::Int(self.body.int_predicate(inst));
        is_plain.then(|| self.emitter.outcome(Condition { test, lhs, rhs }))
    }

    #[inline(always)]
    fn resize_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        let (body, usage) = (
            self.body,
            Some(self.tables.survey.usage(inst)).filter(|it| it.count > 0)?,
        );
        let word = self.local_term(body.operand(inst, 0))?;
        self.direct(tier).resize(
            word,
            body.ty(inst),
            body.opcode(inst) == Opcode::SExt,
            usage,
        )
    }

    #[inline(always)]
    fn compute_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        let (body, usage) = (
            self.body,
            Some(self.tables.survey.usage(inst)).filter(|it| it.count > 0)?,
        );
        let [left, right] = body.first_operands(inst);
        let (lhs, rhs) = (self.local_term(left)?, self.plain_term(right)?);
        self.direct(tier).binary(body.opcode(inst), lhs, rhs, usage)
    }

    #[inline(always)]
    fn go_directly(&mut self, to: Block, tier: &mut FastTier<T>) {
        if self.following != Some(to) {
            self.direct(tier).jump(to.into());
        }
    }

    #[inline(always)]
    fn fork_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<()> {
        let [value, then, otherwise] = self.body.first_operands(inst);
        let (condition, then, otherwise) = (
            self.local_term(value)?,
            then.as_block()?,
            otherwise.as_block()?,
        );
        let is_inverted = self.following == Some(then);
        let to = if is_inverted { otherwise } else { then };
        self.direct(tier)
            .branch(condition, is_inverted, to.into())?;
        if !is_inverted {
            self.go_directly(otherwise, tier);
        }
        Some(())
    }

    /// A `call` or an `invoke` that has a [plan](super::call_plan).
    #[inline(never)]
    fn call_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        let (body, usage) = (self.body, self.tables.survey.usage(inst));
        let (callee, plan) = self.plan_of_call(inst)?;
        let plan = &self.tables.call_plans[plan];
        let (arguments, destinations) = body.operands(inst)[1..].split_at(plan.arguments().len());
        let mut terms = [Term::VOID; MAX_ARGUMENTS];
        for ((term, &argument), placed) in terms.iter_mut().zip(arguments).zip(plan.arguments()) {
            *term = self
                .emitter
                .passed_directly(self.plain_term(argument)?, placed.extension)?;
        }
        let unwind = destinations
            .get(1)
            .and_then(|pad| pad.as_block())
            .map(Into::into);
        let mut direct = Direct {
            emitter: self.emitter,
            tier,
        };
        direct.call(Referent::Global(callee), plan, &terms, unwind);
        let result = direct.receive(body.ty(inst), plan, usage);
        if let Some(normal) = destinations.first().and_then(|it| it.as_block()) {
            self.go_directly(normal, tier);
        }
        Some(result)
    }

    /// The entry of a function that has a plan, and nothing else to do there.
    pub(super) fn enter_directly(&mut self, tier: &mut FastTier<T>) -> Option<()> {
        let number = self.plan_of_entry()?;
        let plan = &self.tables.call_plans[number];
        let mut direct = Direct {
            emitter: self.emitter,
            tier,
        };
        for (argument, placed) in self.body.arguments().zip(plan.arguments()) {
            let mut usage = self.tables.survey.usage(argument);
            usage.escapes |= placed.is_result_pointer;
            let ty = self.body.ty(argument);
            let term = Term::new(ty, direct.arrive(ty, placed.register, usage));
            self.tables.terms[argument.index()] = term;
            if placed.is_result_pointer {
                self.entry.result_pointer = Some(term);
            }
        }
        self.entry.follow(plan, number);
        Some(())
    }

    /// A `ret` from such a function.
    #[inline(never)]
    fn leave_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<()> {
        let plan = &self.tables.call_plans[self.entry.plan?];
        let result = match (self.body.operands(inst), self.entry.result_pointer) {
            (&[], _) => Term::VOID,
            (&[value], None) => self.plain_term(value)?,
            _ => return None,
        };
        Direct {
            emitter: self.emitter,
            tier,
        }
        .leave(plan, result, self.entry.result_pointer)
    }
}
