//! Conditions and two-way branches, with what an optimizing selector adds: it compares again at
//! each user, takes `and` and `or` apart into branches, and says which way is likelier.

use lindworm_ir::{Block, Flags, Inst, IntPredicate, MetadataKind, Opcode, Type, Value};

use super::Selector;
use crate::emitter::word_bits;
use crate::{CodeLabel, Condition, Target, Term, Test};

/// Odds are in 256ths.
const EVEN: u8 = 128;
/// The odds of two things being equal, or of a number being negative.
const SPECIAL: u8 = 96;
/// How many levels of `and` and `or` become branches.
const LEVELS: u32 = 3;

impl<T: Target> Selector<'_, '_, T> {
    /// An `icmp`. A mask that is only tested against zero needs no register of its own.
    #[inline]
    pub(super) fn select_compare(&mut self, inst: Inst) -> Term {
        let (predicate, [left, right]) = (
            self.body.int_predicate(inst),
            self.body.first_operands(inst),
        );
        if self.emitter.optimizes
            && predicate.is_equality()
            && right
                .as_small()
                .is_some_and(|(ty, value)| value == 0 && word_bits(ty) >= Some(8))
            && let Some(mask) = self
                .only_for_its_user(left)
                .filter(|&it| self.body.opcode(it) == Opcode::And)
        {
            let (test, [lhs, rhs]) = (
                Test::Mask(predicate == IntPredicate::Ne),
                self.operands(mask),
            );
            return self.emitter.outcome(Condition { test, lhs, rhs });
        }
        let (lhs, rhs) = (self.term(left), self.term(right));
        // Vectors have only signed comparisons.
        let may_be_signed = lhs.ty.is_vector() && self.body.flags(inst).contains(Flags::SAME_SIGN);
        let signed = || {
            IntPredicate::ALL
                .iter()
                .copied()
                .rfind(|other| other.unsigned() == predicate.unsigned())
        };
        self.emitter.compare(
            may_be_signed.then(signed).flatten().unwrap_or(predicate),
            lhs,
            rhs,
        )
    }

    /// The instruction that a value is, if it has one use, in its own block.
    pub(super) fn only_for_its_user(&self, value: Value) -> Option<Inst> {
        let is_alone = |&inst: &Inst| {
            let usage = self.tables.survey.usage(inst);
            usage.count == 1 && !usage.escapes
        };
        value.as_inst().filter(is_alone)
    }

    /// The operand of a `freeze` whose one user may as well read that, or else the value itself.
    pub(super) fn thawed(&self, value: Value) -> Value {
        let is_freeze =
            |&inst: &Inst| self.emitter.optimizes && self.body.opcode(inst) == Opcode::Freeze;
        let operand = self
            .only_for_its_user(value)
            .filter(is_freeze)
            .map(|inst| self.body.operand(inst, 0));
        operand
            .filter(|operand| operand.as_inst().is_some())
            .unwrap_or(value)
    }

    /// The term for the condition of a branch or select.
    #[inline]
    pub(super) fn deciding_term(&mut self, value: Value) -> Term {
        let compares_words = |&inst: &Inst| {
            self.body.opcode(inst) == Opcode::ICmp
                && word_bits(self.body.type_of(self.module, self.body.operand(inst, 0))).is_some()
        };
        match self
            .thawed(value)
            .as_inst()
            .filter(|inst| self.emitter.optimizes && compares_words(inst))
        {
            Some(compare) => self.select_compare(compare),
            None => self.term(value),
        }
    }

    pub(super) fn fork(&mut self, inst: Inst) {
        let value = self.body.operand(inst, 0);
        let [then, otherwise]: [Block; 2] = [1, 2].map(|at| self.body.block_operand(inst, at));
        if self.emitter.optimizes {
            let is_erratic = self
                .body
                .attachment(inst, MetadataKind::UNPREDICTABLE)
                .is_some();
            let labels = [then, otherwise].map(|to| self.edge(to));
            return self.decide(
                value,
                labels,
                self.stated_odds(inst),
                if is_erratic { 0 } else { LEVELS },
            );
        }
        let condition = self.term(value);
        if let Some(known) = self.emitter.immediate(condition) {
            return self.go_to(if known & 1 != 0 { then } else { otherwise });
        }
        let condition = self.emitter.condition(condition);
        if self.following == Some(then) {
            T::branch(self.emitter, condition.inverse(), otherwise.into());
        } else {
            T::branch(self.emitter, condition, then.into());
            self.go_to(otherwise);
        }
    }

    fn decide(
        &mut self,
        value: Value,
        [then, otherwise]: [CodeLabel; 2],
        odds: Option<u8>,
        levels: u32,
    ) {
        if let Some((is_and, [first, second])) = self.junction(value).filter(|_| levels > 0) {
            let middle = self.emitter.code.new_label();
            // Only the side that either test can reach inherits being rare.
            let first_odds = odds.filter(|&odds| (odds > EVEN) == is_and);
            self.decide(
                first,
                if is_and {
                    [middle, otherwise]
                } else {
                    [then, middle]
                },
                first_odds,
                levels - 1,
            );
            self.emitter.label(middle);
            return self.decide(second, [then, otherwise], odds, levels - 1);
        }
        let condition = self.deciding_term(value);
        if let Some(known) = self.emitter.immediate(condition) {
            return T::jump(self.emitter, if known & 1 != 0 { then } else { otherwise });
        }
        let condition = self.emitter.condition(condition);
        let odds = odds.unwrap_or_else(|| self.guessed_odds(condition));
        T::branch(self.emitter, condition, then);
        self.emitter.set_odds(odds);
        T::jump(self.emitter, otherwise);
    }

    /// Whether a condition is the `and` or the `or` of two others, and those.
    fn junction(&self, value: Value) -> Option<(bool, [Value; 2])> {
        let inst = self.only_for_its_user(self.thawed(value))?;
        let literal = |value: Value| {
            value
                .as_small()
                .filter(|&(ty, _)| ty == Type::I1)
                .map(|(_, bit)| bit != 0)
        };
        match (self.body.opcode(inst), self.body.operands(inst)) {
            (Opcode::And, &[a, b]) => Some((true, [a, b])),
            (Opcode::Or, &[a, b]) => Some((false, [a, b])),
            (Opcode::Select, &[a, b, otherwise]) if literal(otherwise) == Some(false) => {
                Some((true, [a, b]))
            }
            (Opcode::Select, &[a, then, b]) if literal(then) == Some(true) => Some((false, [a, b])),
            _ => None,
        }
    }

    /// The odds of a branch's first way, by its `!prof`.
    fn stated_odds(&self, inst: Inst) -> Option<u8> {
        let metadata = &self.module.metadata;
        let weights = metadata.operands(self.body.attachment(inst, MetadataKind::PROF)?);
        let weight = |operand: Option<_>| {
            Some(self.module.as_unsigned(metadata.constant(operand?)?)? as u32)
        };
        let [then, otherwise] = weights.last_chunk::<2>()?.map(weight);
        let (then, otherwise) = (u64::from(then?), u64::from(otherwise?));
        Some((256 * then).checked_div(then + otherwise)?.clamp(1, 255) as u8)
    }

    fn guessed_odds(&self, condition: Condition) -> u8 {
        let is_against_zero = self.emitter.immediate(condition.rhs) == Some(0);
        let is_special = |test| match test {
            Test::Int(IntPredicate::Eq) => true,
            Test::Int(IntPredicate::Slt) => is_against_zero,
            _ => false,
        };
        match [condition.test, condition.inverse().test].map(is_special) {
            [true, _] => SPECIAL,
            [_, true] => SPECIAL.wrapping_neg(),
            _ => EVEN,
        }
    }
}
