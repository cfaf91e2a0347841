//! The instructions that make up most code, from the IR straight to bytes.
//!
//! Each function here gives exactly the code that a [step](super::steps) would, or else does nothing
//! and returns `None`.

mod control;

use lindworm_ir::Intrinsic;
use lindworm_ir::{Block, Inst, Opcode, Type, TypeKind, Value};

use super::Selector;
use crate::emitter::{Direct, Place, word_bits};
use crate::legalize::INLINE_BYTES;
use crate::{Condition, FastTier, Target, Term, Test};

/// The width of a word that one instruction can load, store or compare.
#[inline(always)]
fn exact_bits(ty: Type) -> Option<u32> {
    let bits = if ty == Type::PTR { 64 } else { ty.int_bits()? };
    matches!(bits, 8 | 16 | 32 | 64).then_some(bits)
}

/// The term of an instruction, which may be yet to come, or of a small constant or a global.
#[inline(always)]
fn plain_term(terms: &[Term], value: Value) -> Option<Term> {
    if let Some(inst) = value.as_inst() {
        return Some(terms[inst.index()]);
    }
    let constant = value.as_constant()?;
    let ty = match constant.as_small() {
        Some((ty, _)) => ty,
        None => constant.as_global().map(|_| Type::PTR)?,
    };
    Some(Term::at(ty, Place::Constant(constant)))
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
            Call => self
                .call_directly(inst, tier)
                .or_else(|| self.intrinsic_directly(inst, tier))?,
            Invoke if is_bare() => self.call_directly(inst, tier)?,
            ICmp => self.compare_directly(inst)?,
            Trunc | ZExt | SExt | PtrToInt | IntToPtr => self.resize_directly(inst, tier)?,
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr => {
                self.compute_directly(inst, tier)?
            }
            ExtractValue | InsertValue => self.member_directly(inst, tier)?,
            Br => {
                if !is_bare() {
                    self.set_phis_directly(tier)?;
                }
                let [to] = self.body.first_operands(inst);
                self.go_directly(to.as_block().expect("a block"), tier);
                return Some(());
            }
            Unreachable => {
                T::trap_directly(&mut self.emitter.code);
                return Some(());
            }
            CondBr => return self.fork_directly(inst, tier),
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

    #[inline(always)]
    fn plain_term(&self, value: Value) -> Option<Term> {
        plain_term(&self.tables.terms, value)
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
        let [pointer] = body.first_operands(inst);
        let pointer = self.local_term(pointer)?;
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
            && self.body.first_operands::<1>(inst)[0].as_small() == Some((Type::I32, 1))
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
        let [value] = body.first_operands(inst);
        let word = self.local_term(value)?;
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

    /// An `extractvalue` or `insertvalue` on a struct of two words.
    #[inline(never)]
    fn member_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        let (body, usage) = (
            self.body,
            Some(self.tables.survey.usage(inst)).filter(|it| it.count > 0)?,
        );
        let (ty, (&pair, rest)) = (body.ty(inst), body.operands(inst).split_first()?);
        let fields = self
            .module
            .types
            .as_struct(body.type_of(self.module, pair))?
            .fields;
        (fields.len() == 2 && fields.iter().all(|&it| word_bits(it).is_some())).then_some(())?;
        let index = rest.last()?.as_small()?.1 as usize;
        if body.opcode(inst) == Opcode::ExtractValue {
            let pair = self.local_term(pair)?;
            return Some(Term::new(
                ty,
                self.direct(tier).extract(pair, index, usage)?,
            ));
        }
        let pair = match self.module.is_undefined(pair) {
            true => None,
            false => Some(self.local_term(pair)?),
        };
        let word = self.local_term(rest[0])?;
        self.direct(tier).insert(ty, pair, index, word, usage)
    }

    /// A short `memcpy`, or the start or end of a slot's lifetime.
    #[inline(never)]
    fn intrinsic_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        match (self.intrinsic_of(inst)?, self.body.operands(inst)) {
            (Intrinsic::MemCpy, &[_, to, from, length, _])
                if !self.emitter.code.requests.avoids_vectors =>
            {
                let (to, from) = (self.local_term(to)?, self.local_term(from)?);
                let (ty, bytes) = length.as_small()?;
                (matches!(ty, Type::I32 | Type::I64) && (1..=INLINE_BYTES as i32).contains(&bytes))
                    .then_some(())?;
                self.direct(tier).copy(to, from, bytes as u32)?;
            }
            (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, &[_, slot]) => {
                matches!(self.local_term(slot)?.place(), Place::Frame(_)).then_some(())?;
            }
            _ => return None,
        }
        Some(Term::VOID)
    }
}
