//! Jumps, phis, calls and returns.

use lindworm_code::Referent;
use lindworm_ir::IntPredicate;
use lindworm_ir::Type;
use lindworm_ir::tally::Usage;

use super::Second;
use super::{Direct, UNKNOWN, second_of, word_of};
use crate::Condition;
use crate::Spot;
use crate::emitter::Parts;
use crate::emitter::{CallPlan, MAX_ARGUMENTS, Place, Variable, scalar_class, word_bits};
use crate::{
    Class, CodeLabel, Emitter, Location, Register, RegisterSet, Target, Term, Test, Virtual,
};

/// A condition that one instruction tests.
#[derive(Clone, Copy)]
pub(crate) enum WordTest {
    /// On so many bits.
    Compare(IntPredicate, u32, Virtual, Second),
    /// Whether the lowest bit is this.
    Bit(bool, Virtual),
}

impl<T: Target> Emitter<'_, T> {
    /// The test that an `i1` is true.
    #[inline(always)]
    pub(crate) fn word_test(&self, term: Term) -> Option<WordTest> {
        let Condition { test, lhs, rhs } = self.condition(term);
        match test {
            Test::Int(predicate) => {
                let bits = word_bits(lhs.ty).filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
                Some(WordTest::Compare(
                    predicate,
                    bits,
                    word_of(lhs)?,
                    second_of(rhs)?,
                ))
            }
            Test::Bit(bit) => Some(WordTest::Bit(bit, word_of(lhs)?)),
            _ => None,
        }
    }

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
        let literal = term.as_constant().and_then(|it| it.as_small());
        let word = match literal.zip(word_bits(term.ty)) {
            Some(((_, number), bits)) => {
                self.integer(number as u64 & u64::MAX >> (64 - bits), Register::default())
            }
            None => self.in_register(term, Register::default()),
        };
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

    /// Jumps if a test holds or, if `is_inverted`, if it does not.
    #[inline(always)]
    pub fn branch(&mut self, test: WordTest, is_inverted: bool, to: CodeLabel) {
        let mut read = RegisterSet::EMPTY;
        match test {
            WordTest::Compare(predicate, bits, first, second) => {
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
            WordTest::Bit(bit, word) => {
                let word = self.read(word, &mut read);
                self.tier.save_all(&mut self.emitter.code);
                T::branch_on_bit_directly(&mut self.emitter.code, word, bit != is_inverted, to);
            }
        }
    }

    #[inline(always)]
    fn in_register(&mut self, term: Term, hint: Register) -> Virtual {
        word_of(term).unwrap_or_else(|| self.materialize(term, hint))
    }

    /// Calls, if each argument's term can be [passed directly](Emitter::passed_directly).
    #[inline(always)]
    pub fn call(
        &mut self,
        callee: Referent,
        plan: &CallPlan,
        argument: impl Fn(usize) -> Option<Term>,
        unwind: Option<CodeLabel>,
    ) -> Option<()> {
        let (passed, cursor, reserved) = (plan.arguments(), &plan.cursor, plan.reserved);
        // A bit for each argument that is yet to be computed.
        let (mut parts, mut missing) = ([Virtual(0); MAX_ARGUMENTS], 0_u32);
        for (position, passed) in passed.iter().enumerate() {
            match word_of(
                self.emitter
                    .passed_directly(argument(position)?, passed.extension)?,
            ) {
                Some(part) => parts[position] = part,
                None => missing |= 1 << position,
            }
        }
        while missing != 0 {
            let position = missing.trailing_zeros() as usize;
            let term = argument(position).expect("it has been looked at");
            parts[position] = self.materialize(term, passed[position].register);
            missing &= missing - 1;
        }
        let code = &mut self.emitter.code;
        code.frame
            .reserve_outgoing(cursor.stack_bytes, cursor.stack_align);
        for (position, passed) in passed.iter().enumerate() {
            self.tier
                .read_in(parts[position], passed.register, reserved, code);
        }
        if unwind.is_some() {
            self.tier.save_all(code);
        }
        self.tier
            .vacate_all(cursor.convention.clobbered, reserved, code);
        T::call_directly(code, callee, unwind);
        Some(())
    }

    /// The result of the call that has just been made.
    #[inline(always)]
    pub fn receive(&mut self, ty: Type, plan: &CallPlan, usage: Usage) -> Term {
        match plan.results[..] {
            [] => Term::VOID,
            [(_, Spot::Register(register))] => Term::new(ty, self.arrive(ty, register, usage)),
            _ => {
                let parts: Parts = plan
                    .results()
                    .map(|(ty, register)| self.arrive(ty, register, usage))
                    .collect();
                self.emitter.join_parts(ty, &parts)
            }
        }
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
