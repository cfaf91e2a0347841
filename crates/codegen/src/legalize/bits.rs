//! Counting, reversing and rotating the bits of an integer of any width.

use lindworm_ir::{IntPredicate, Opcode, Type};

use crate::emitter::Terms;
use crate::{Emitter, Target, Term, WordOperation};

/// For groups of 1, 2 and 4 bits: the lower group of each pair.
pub(super) const LOWER_GROUPS: [(i64, i64); 3] = [
    (1, 0x5555_5555_5555_5555),
    (2, 0x3333_3333_3333_3333),
    (4, 0x0f0f_0f0f_0f0f_0f0f),
];

impl<T: Target> Emitter<'_, T> {
    fn on_limb(&mut self, operation: WordOperation, limb: Term) -> Term {
        let word = self.register(limb);
        Term::new(Type::I64, T::unary(self, operation, word))
    }

    /// The lower and the upper group of each pair, both in the lower's place.
    pub(super) fn groups(&mut self, limb: Term, (size, mask): (i64, i64)) -> [Term; 2] {
        let upper = self.binary_with(Opcode::LShr, limb, size);
        [limb, upper].map(|term| self.binary_with(Opcode::And, term, mask))
    }

    pub(super) fn count_ones(&mut self, term: Term) -> Term {
        let mut total = self.zero(Type::I64);
        for mut limb in self.exact_limbs(term, false) {
            if T::counts_ones(self) {
                let count = self.on_limb(WordOperation::CountOnes, limb);
                total = self.binary(Opcode::Add, total, count);
                continue;
            }
            for group in LOWER_GROUPS {
                let [lower, upper] = self.groups(limb, group);
                limb = self.binary(Opcode::Add, lower, upper);
            }
            let summed = self.binary_with(Opcode::Mul, limb, 0x0101_0101_0101_0101);
            let count = self.binary_with(Opcode::LShr, summed, 56);
            total = self.binary(Opcode::Add, total, count);
        }
        self.resize(total, term.ty, false)
    }

    /// Counts zeros, where the limbs are ordered from the far end to the end that is counted from.
    fn count_zeros(&mut self, operation: WordOperation, limbs: &[Term]) -> Term {
        let mut count = self.on_limb(operation, limbs[0]);
        for &limb in &limbs[1..] {
            let own = self.on_limb(operation, limb);
            let beyond = self.binary_with(Opcode::Add, count, 64);
            let is_empty = self.compare_with(IntPredicate::Eq, limb, 0);
            count = self.choose(is_empty, beyond, own);
        }
        count
    }

    /// The number of bits that a type's limbs have beyond its width.
    fn spare_bits(&self, ty: Type) -> i64 {
        (self.bits(ty).wrapping_neg() % 64).into()
    }

    pub(super) fn leading_zeros(&mut self, term: Term, may_be_zero: bool) -> Term {
        let limbs = self.exact_limbs(term, false);
        let count = match limbs[..] {
            [word] if !may_be_zero => self.on_limb(WordOperation::LeadingZerosOfNonZero, word),
            _ => self.count_zeros(WordOperation::LeadingZeros, &limbs),
        };
        let count = self.binary_with(Opcode::Sub, count, self.spare_bits(term.ty));
        self.resize(count, term.ty, false)
    }

    pub(super) fn trailing_zeros(&mut self, term: Term, may_be_zero: bool) -> Term {
        let mut limbs = self.limbs(term);
        if let (false, &[word]) = (may_be_zero, &limbs[..]) {
            return self
                .on_limb(WordOperation::TrailingZerosOfNonZero, word)
                .retyped(term.ty);
        }
        limbs.reverse();
        if let spare @ 1.. = self.spare_bits(term.ty) {
            // A one just above the width stops the count there.
            limbs[0] = self.binary_with(Opcode::Or, limbs[0], 1 << (64 - spare));
        }
        let count = self.count_zeros(WordOperation::TrailingZeros, &limbs);
        self.resize(count, term.ty, false)
    }

    /// Reverses the bytes and, if asked, the bits in each.
    pub(super) fn reverse(&mut self, term: Term, bits_too: bool) -> Term {
        if term.ty == Type::I32 && !bits_too {
            return self
                .on_limb(WordOperation::HalfByteSwap, term)
                .retyped(term.ty);
        }
        let mut reversed = Terms::new();
        for limb in self.limbs(term).into_iter().rev() {
            let mut limb = self.on_limb(WordOperation::ByteSwap, limb);
            for group in LOWER_GROUPS.into_iter().filter(|_| bits_too) {
                let [lower, upper] = self.groups(limb, group);
                let raised = self.binary_with(Opcode::Shl, lower, group.0);
                limb = self.binary(Opcode::Or, raised, upper);
            }
            reversed.push(limb);
        }
        let whole = self.join_limbs(Type::int(64 * reversed.len() as u32), &reversed);
        let shifted = self.binary_with(Opcode::LShr, whole, self.spare_bits(term.ty));
        self.resize(shifted, term.ty, false)
    }

    /// `fshl` or `fshr`.
    pub(super) fn funnel_shift(&mut self, left: bool, [high, low, amount]: [Term; 3]) -> Term {
        let bits = self.bits(high.ty);
        if high == low
            && let Some(rotated) = T::rotate(self, left, bits, [high, amount])
        {
            return Term::new(high.ty, rotated);
        }
        let unshifted = if left { high } else { low };
        if bits == 1 {
            return unshifted;
        }
        let (amount, rest) = match amount
            .as_constant()
            .and_then(|c| self.module.as_unsigned(c))
        {
            Some(literal) => {
                let amount = (literal % u128::from(bits)) as i64;
                [amount, i64::from(bits) - 1 - amount]
                    .map(|n| self.int(high.ty, n))
                    .into()
            }
            None => {
                let amount = match bits.is_power_of_two() {
                    true => self.binary_with(Opcode::And, amount, i64::from(bits) - 1),
                    false => self.binary_with(Opcode::URem, amount, bits.into()),
                };
                let most = self.int(high.ty, i64::from(bits) - 1);
                (amount, self.binary(Opcode::Sub, most, amount))
            }
        };
        let (other, out, into) = match left {
            true => (low, Opcode::Shl, Opcode::LShr),
            false => (high, Opcode::LShr, Opcode::Shl),
        };
        let own = self.binary(out, unshifted, amount);
        // In two steps, because a shift by the whole width is poison.
        let incoming = self.binary_with(into, other, 1);
        let incoming = self.binary(into, incoming, rest);
        self.binary(Opcode::Or, own, incoming)
    }
}
