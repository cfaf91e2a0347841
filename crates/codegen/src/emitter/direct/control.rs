//! Jumps, phis, calls and returns.

use lindworm_code::Referent;
use lindworm_ir::Type;
use lindworm_ir::tally::Usage;

use super::{Direct, UNKNOWN, second_of, word_of};
use crate::emitter::{CallPlan, MAX_ARGUMENTS, Place, Variable, scalar_class, word_bits};
use crate::{
    Class, CodeLabel, Emitter, Location, Register, RegisterSet, Target, Term, Test, Virtual,
};

impl<T: Target> Emitter<'_, T> {
    /// An argument or a result as it is passed, if one instruction at most puts it in a register.
    #[inline(always)]
    pub(crate) fn passed_directly(&self, term: Term, extension: Option<bool>) -> Option<Term> {
        let is_plain = match term.place() {
            Place::Register(_) | Place::Frame(_) | Place::Offset(..) => true,
            Place::Constant(constant) => match constant.as_global() {
                Some(global) => self.module.globals[global].thread_local.is_none(),
                None => constant.as_small().is_some(),
            },
            _ => false,
        };
        match extension {
            _ if !is_plain => None,
            None => Some(term),
            Some(_) if matches!(term.ty, Type::I32 | Type::I64) => Some(term),
            Some(_) => None,
        }
    }
}

impl<T: Target> Direct<'_, '_, T> {
    /// Sets the variable of a word to what can be [passed directly](Emitter::passed_directly).
    pub fn set_variable(&mut self, variable: Variable, term: Term) {
        let word = self.in_register(term, Register::default());
        let from = Location::Register(self.read(word, &mut RegisterSet::default()));
        let to = self
            .tier
            .home(Virtual(variable.first), &mut self.emitter.code);
        T::encode_move(&mut self.emitter.code, Class::Int, to, from);
    }

    pub fn read_variable(&mut self, variable: Variable, usage: Usage) -> Virtual {
        let to = self.take(usage);
        let from = self
            .tier
            .home(Virtual(variable.first), &mut self.emitter.code);
        self.define(to, usage, UNKNOWN, |code| {
            T::encode_move(code, Class::Int, Location::Register(to), from)
        })
    }

    #[inline(always)]
    pub fn jump(&mut self, to: CodeLabel) {
        self.tier.save_all(&mut self.emitter.code);
        T::jump_directly(&mut self.emitter.code, to);
    }

    /// Jumps if an `i1` is true or, if `is_inverted`, if it is false.
    #[inline(always)]
    pub fn branch(&mut self, term: Term, is_inverted: bool, to: CodeLabel) -> Option<()> {
        let condition = self.emitter.condition(term);
        let (first, mut read) = (word_of(condition.lhs)?, RegisterSet::EMPTY);
        match condition.test {
            Test::Int(predicate) => {
                let bits =
                    word_bits(condition.lhs.ty).filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
                let second = second_of(condition.rhs)?;
                let left = self.read(first, &mut read);
                let right = self.read_second(second, &mut read);
                let predicate = if is_inverted {
                    predicate.inverse()
                } else {
                    predicate
                };
                self.tier.save_all(&mut self.emitter.code);
                T::branch_directly(&mut self.emitter.code, predicate, bits, left, right, to);
            }
            Test::Bit(bit) => {
                let word = self.read(first, &mut read);
                self.tier.save_all(&mut self.emitter.code);
                T::branch_on_bit_directly(&mut self.emitter.code, word, bit != is_inverted, to);
            }
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn in_register(&mut self, term: Term, hint: Register) -> Virtual {
        word_of(term).unwrap_or_else(|| self.materialize(term, hint))
    }

    /// Calls with arguments that are [passed directly](Emitter::passed_directly).
    #[inline(always)]
    pub fn call(
        &mut self,
        callee: Referent,
        plan: &CallPlan,
        terms: &[Term; MAX_ARGUMENTS],
        unwind: Option<CodeLabel>,
    ) {
        let cursor = &plan.cursor;
        self.emitter
            .code
            .frame
            .reserve_outgoing(cursor.stack_bytes, cursor.stack_align);
        let (mut parts, mut reserved) = ([Virtual(0); MAX_ARGUMENTS], RegisterSet::EMPTY);
        for ((part, &term), passed) in parts.iter_mut().zip(terms).zip(plan.arguments()) {
            *part = self.in_register(term, passed.register);
            reserved.insert(passed.register);
        }
        let code = &mut self.emitter.code;
        for (&part, passed) in parts.iter().zip(plan.arguments()) {
            self.tier.read_in(part, passed.register, reserved, code);
        }
        if unwind.is_some() {
            self.tier.save_all(code);
        }
        self.tier
            .vacate_all(cursor.convention.clobbered, reserved, code);
        T::call_directly(code, callee, unwind);
    }

    /// The result of the call that has just been made.
    #[inline(always)]
    pub fn receive(&mut self, ty: Type, plan: &CallPlan, usage: Usage) -> Term {
        let mut parts = [Virtual(0); 2];
        for (part, (ty, register)) in parts.iter_mut().zip(plan.results()) {
            *part = self.arrive(ty, register, usage);
        }
        self.emitter.returned(ty, &parts[..plan.results.len()])
    }

    /// A piece that lies in a register.
    #[inline(always)]
    pub fn arrive(&mut self, ty: Type, register: Register, usage: Usage) -> Virtual {
        let part = self.new_virtual(scalar_class(ty), UNKNOWN);
        self.tier.define(
            part,
            scalar_class(ty),
            register,
            usage,
            &mut self.emitter.code,
        );
        part
    }

    /// Returns a result, or else any pointer to the result.
    #[inline(always)]
    pub fn leave(&mut self, plan: &CallPlan, result: Term, pointer: Option<Term>) -> Option<()> {
        let mut results = plan.results().map(|(_, register)| register);
        match (results.next(), results.next(), result.place()) {
            (None, ..) => {
                if let (Some(pointer), Some(register)) =
                    (pointer, self.emitter.convention.returned_pointer)
                {
                    let word = word_of(pointer)?;
                    self.tier.hold(word, 1);
                    self.return_parts([(word, register)]);
                }
            }
            (Some(register), None, _) => {
                let term = self
                    .emitter
                    .passed_directly(result, plan.result_extension)?;
                let part = self.in_register(term, register);
                self.return_parts([(part, register)]);
            }
            (Some(low), Some(high), Place::Parts { first, .. }) => {
                let parts = &self.emitter.tables.parts[first as usize..];
                self.return_parts([(parts[0], low), (parts[1], high)]);
            }
            _ => return None,
        }
        T::return_directly(&mut self.emitter.code);
        Some(())
    }

    #[inline(always)]
    fn return_parts<const N: usize>(&mut self, parts: [(Virtual, Register); N]) {
        let reserved = RegisterSet::of(&parts.map(|(_, register)| register));
        for (part, register) in parts {
            self.tier
                .read_in(part, register, reserved, &mut self.emitter.code);
        }
    }
}
