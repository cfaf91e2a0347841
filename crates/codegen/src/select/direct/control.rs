//! Branches, phis, calls, the entry and returns.

use std::ops::Range;

use lindworm_code::Referent;
use lindworm_ir::{Block, Inst, Opcode};

use super::plain_term;
use crate::emitter::{Direct, word_bits};
use crate::select::Selector;
use crate::{FastTier, Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    /// Sets the phis that the present block leads to, if they are all words.
    #[inline(never)]
    pub(super) fn set_phis_directly(&mut self, tier: &mut FastTier<T>) -> Option<()> {
        for value in self.tables.survey.moved_values(self.block) {
            word_bits(
                self.emitter
                    .passed_directly(self.plain_term(value)?, None)?
                    .ty,
            )?;
        }
        while let Some(edge) = self.tables.survey.pop_move(self.block) {
            let term = self.plain_term(edge.value).expect("it has been looked at");
            self.direct(tier).set_variable(edge.variable, term);
        }
        Some(())
    }

    /// Reads the phis that start a block, if they are all words, and gives the next index.
    #[inline(never)]
    pub(in crate::select) fn read_phis_directly(
        &mut self,
        block: Range<usize>,
        tier: &mut FastTier<T>,
    ) -> Option<usize> {
        let (body, phis) = (self.body, self.body.phis(self.block));
        let is_plain = |phi: Inst| {
            word_bits(body.ty(phi)).is_some() && !self.tables.terms[phi.index()].is_awaited()
        };
        let rest = block.start + phis.clone().count();
        (phis.clone().all(is_plain) && body.opcode(Inst::from_index(rest)) != Opcode::LandingPad)
            .then_some(())?;
        for phi in phis {
            let (variable, usage) = (
                self.tables.survey.variable(phi),
                self.tables.survey.usage(phi),
            );
            self.tables.terms[phi.index()] = Term::new(
                body.ty(phi),
                self.direct(tier).read_variable(variable, usage),
            );
        }
        Some(rest)
    }

    #[inline(always)]
    pub(super) fn go_directly(&mut self, to: Block, tier: &mut FastTier<T>) {
        if self.following != Some(to) {
            self.direct(tier).jump(to.into());
        }
    }

    #[inline(always)]
    pub(super) fn fork_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<()> {
        let [value, then, otherwise] = self.body.first_operands(inst);
        let (then, otherwise) = (then.as_block()?, otherwise.as_block()?);
        let test = self.emitter.word_test(self.local_term(value)?)?;
        if self.tables.survey.has_moves(self.block) {
            self.set_phis_directly(tier)?;
        }
        let is_inverted = self.following == Some(then);
        let to = if is_inverted { otherwise } else { then };
        self.direct(tier).branch(test, is_inverted, to.into());
        if !is_inverted {
            self.go_directly(otherwise, tier);
        }
        Some(())
    }

    /// A `call` or an `invoke` that has a [plan](crate::select::call_plan).
    #[inline(never)]
    pub(super) fn call_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<Term> {
        let (body, usage) = (self.body, self.tables.survey.usage(inst));
        let (callee, plan) = self.plan_of_call(inst)?;
        let plan = &self.tables.call_plans[plan];
        let (arguments, destinations) = body.operands(inst)[1..].split_at(plan.arguments().len());
        let argument = |position: usize| plain_term(&self.tables.terms, arguments[position]);
        let unwind = destinations
            .get(1)
            .and_then(|pad| pad.as_block())
            .map(Into::into);
        let mut direct = Direct {
            emitter: self.emitter,
            tier,
        };
        direct.call(Referent::Global(callee), plan, argument, unwind)?;
        let result = direct.receive(body.ty(inst), plan, usage);
        if let Some(normal) = destinations.first().and_then(|it| it.as_block()) {
            self.go_directly(normal, tier);
        }
        Some(result)
    }

    /// The entry of a function that has a plan, and nothing else to do there.
    pub(in crate::select) fn enter_directly(&mut self, tier: &mut FastTier<T>) -> Option<()> {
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
    pub(super) fn leave_directly(&mut self, inst: Inst, tier: &mut FastTier<T>) -> Option<()> {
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
