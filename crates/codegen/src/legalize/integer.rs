//! Arithmetic, comparisons, selects and changes of width, sent on by type.

use lindworm_ir::{IntPredicate, Opcode, Type, truncate};

use crate::emitter::{Parts, Place, word_bits};
use crate::{Address, Base, Class, Condition, Emitter, Target, Term, Test, Virtual};

impl<T: Target> Emitter<'_, T> {
    /// Any binary instruction.
    #[inline]
    pub fn binary(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Term {
        match word_bits(lhs.ty) {
            Some(bits) => self.word_binary(opcode, bits, lhs, rhs),
            None if lhs.ty.is_int() => self.wide_binary(opcode, lhs, rhs),
            None if lhs.ty.is_float() => self.float_binary(opcode, lhs, rhs),
            None => self.vector_binary(opcode, lhs, rhs),
        }
    }

    /// A binary instruction whose right operand is a number.
    pub fn binary_with(&mut self, opcode: Opcode, lhs: Term, rhs: i64) -> Term {
        self.binary(opcode, lhs, self.int(lhs.ty, rhs))
    }

    fn word_binary(&mut self, opcode: Opcode, bits: u32, mut lhs: Term, mut rhs: Term) -> Term {
        use Opcode::*;
        if opcode.is_commutative() && lhs.as_constant().is_some() {
            std::mem::swap(&mut lhs, &mut rhs);
        }
        let literal = self.immediate(rhs);
        let power = literal.filter(|&value| value > 0 && value.count_ones() == 1);
        match (opcode, literal, power) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0), _) => lhs,
            (Xor, Some(-1), _) if matches!(lhs.place(), Place::Condition(_)) && bits == 1 => {
                self.outcome(self.condition(lhs).inverse())
            }
            (Mul, Some(factor), _)
                if self.optimizes
                    && bits == 64
                    && let Some(kept) = self.known_multiple(lhs, factor) =>
            {
                kept
            }
            (Mul, _, Some(power)) => self.binary_with(Shl, lhs, power.ilog2().into()),
            (UDiv, _, Some(power)) => self.binary_with(LShr, lhs, power.ilog2().into()),
            (URem, _, Some(power)) => self.binary_with(And, lhs, power - 1),
            _ => {
                let improved = if self.optimizes {
                    self.improved_binary(opcode, bits, lhs, rhs)
                } else {
                    None
                };
                improved
                    .unwrap_or_else(|| Term::new(lhs.ty, T::binary(self, opcode, bits, [lhs, rhs])))
            }
        }
    }

    /// Something better than the instruction itself, where that takes time to find.
    fn improved_binary(&mut self, opcode: Opcode, bits: u32, lhs: Term, rhs: Term) -> Option<Term> {
        use Opcode::*;
        let place = match (opcode, self.immediate(rhs), lhs.place(), rhs.place()) {
            (UDiv | SDiv | URem | SRem, Some(divisor), ..) => {
                return self.divide_by_constant(opcode, bits, lhs, divisor);
            }

            // These wait, for an address may be able to do them.
            (Shl, Some(shift @ 1..=3), ..) if bits == 64 => {
                Place::Scaled(self.register(lhs), shift as u8)
            }
            (Add, Some(offset @ -0x10000..0x10000), ..) if bits == 64 => {
                Place::Offset(self.register(lhs), offset as i32)
            }
            (Add, None, Place::Scaled(..), _) => return Some(self.sum_with_scaled(rhs, lhs)),
            (Add, None, _, Place::Scaled(..)) => return Some(self.sum_with_scaled(lhs, rhs)),
            _ => return None,
        };
        Some(Term::at(lhs.ty, place))
    }

    fn sum_with_scaled(&mut self, word: Term, scaled: Term) -> Term {
        let base = Address::new(Base::Register(self.register(word)), 0);
        let sum = self.indexed(base, scaled.retyped(Type::I64), 1);
        Term::new(word.ty, T::address_of(self, sum))
    }

    /// An `sdiv exact`, as in the difference of two pointers.
    pub(crate) fn divide_exactly(&mut self, lhs: Term, rhs: Term) -> Term {
        match self.immediate(rhs) {
            Some(power @ 1..) if power.count_ones() == 1 => {
                self.binary_with(Opcode::AShr, lhs, power.ilog2().into())
            }
            _ => self.binary(Opcode::SDiv, lhs, rhs),
        }
    }

    /// Flips every bit.
    pub(crate) fn not(&mut self, term: Term) -> Term {
        self.binary_with(Opcode::Xor, term, -1)
    }

    pub(crate) fn negate(&mut self, term: Term) -> Term {
        self.binary(Opcode::Sub, self.int(term.ty, 0), term)
    }

    /// The integer with only one bit set.
    pub(crate) fn bit(&mut self, ty: Type, position: u32) -> Term {
        match position {
            ..127 => self.constant(self.module.int128(ty, 1 << position)),
            _ => self.binary_with(Opcode::Shl, self.int(ty, 1), position.into()),
        }
    }

    /// The least and the greatest value of an integer type.
    pub(crate) fn extremes(&mut self, ty: Type, signed: bool) -> [Term; 2] {
        if !signed {
            return [self.int(ty, 0), self.int(ty, -1)];
        }
        let bits = self.lane_bits(ty);
        if ty.is_vector() {
            return [-1 << (bits - 1), i64::MAX >> (64 - bits)]
                .map(|extreme| self.int(ty, extreme));
        }
        let least = self.bit(ty, bits - 1);
        [least, self.not(least)]
    }

    /// An `icmp`.
    #[inline]
    pub fn compare(&mut self, predicate: IntPredicate, lhs: Term, rhs: Term) -> Term {
        if lhs.ty.is_vector() {
            return self.compare_vectors(predicate, lhs, rhs);
        }
        if word_bits(lhs.ty).is_none() {
            return self.compare_wide(predicate, lhs, rhs);
        }
        let (predicate, lhs, rhs) = match lhs.place() {
            Place::Constant(_) => (predicate.swapped(), rhs, lhs),
            _ => (predicate, lhs, rhs),
        };
        let test = Test::Int(predicate);
        self.outcome(Condition { test, lhs, rhs })
    }

    /// An `icmp` with a number.
    pub fn compare_with(&mut self, predicate: IntPredicate, lhs: Term, rhs: i64) -> Term {
        self.compare(predicate, lhs, self.int(lhs.ty, rhs))
    }

    pub(crate) fn is_negative(&mut self, term: Term) -> Term {
        self.compare_with(IntPredicate::Slt, term, 0)
    }

    /// A `select`.
    pub fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition.ty.is_vector() {
            if let Some(packed) = self.packed_choose(condition, then, otherwise) {
                return packed;
            }
            return self.map_lanes(
                &[condition, then, otherwise],
                then.ty,
                |emitter, lanes, _| emitter.choose(lanes[0], lanes[1], lanes[2]),
            );
        }
        if let Some(known) = self.immediate(condition) {
            return if known & 1 != 0 { then } else { otherwise };
        }
        // A target's own select is for parts of up to 16 bytes.
        if then.ty.compound_index().is_some() && self.classes(then.ty).contains(&Class::WideVector)
        {
            let then = self.computed(then);
            return self.when(condition, otherwise, |_| then);
        }
        let condition = self.condition(condition);
        if word_bits(then.ty).is_some()
            && let Some(chosen) = T::choose_words(self, condition, [then, otherwise])
        {
            return Term::new(then.ty, chosen);
        }
        let pairs = self.parts(then).into_iter().zip(self.parts(otherwise));
        let parts: Parts = pairs
            .map(|pair| T::choose(self, condition, pair.into()))
            .collect();
        self.join_parts(then.ty, &parts)
    }

    /// The left operand if a predicate holds of the two, and otherwise the right.
    pub(crate) fn prefer(&mut self, predicate: IntPredicate, lhs: Term, rhs: Term) -> Term {
        let holds = self.compare(predicate, lhs, rhs);
        self.choose(holds, lhs, rhs)
    }

    /// A word as an `i64` with the same value.
    #[inline]
    pub fn extend(&mut self, word: Term, signed: bool) -> Term {
        let bits = word_bits(word.ty).expect("a word");
        if bits == 64 {
            return word.retyped(Type::I64);
        }
        if let Some(literal) = self.immediate(word) {
            let unsigned = truncate(literal as u128, bits);
            let value = if signed {
                lindworm_ir::sign_extend(unsigned, bits)
            } else {
                unsigned as i128
            };
            return self.int(Type::I64, value as i64);
        }
        let part = self.register(word);
        if self.is_zero_from(part, bits - u32::from(signed)) {
            return Term::new(Type::I64, part);
        }
        let extended = T::extend(self, part, bits, signed);
        if !signed {
            self.note_zero_from(extended, bits);
        }
        Term::new(Type::I64, extended)
    }

    /// The register of a word whose upper bits must be right: 32 of them if it has that width, and
    /// otherwise all 64.
    #[inline]
    pub fn filled(&mut self, word: Term, signed: bool) -> Virtual {
        let word = if word.ty == Type::I32 {
            word
        } else {
            self.extend(word, signed)
        };
        self.register(word)
    }

    /// The bit from which the result of a binary instruction is sure to be zero, where words of up
    /// to 32 bits are computed in 32, and that clears the rest.
    #[inline]
    pub fn result_zero_from(&self, opcode: Opcode, bits: u32, rhs: Term) -> u32 {
        let held = if bits <= 32 { 32 } else { 64 };
        match (opcode, self.immediate(rhs)) {
            (Opcode::And, Some(mask @ 0..)) => held.min(64 - mask.leading_zeros()),
            // A longer shift may leave any bits, and `freeze` makes a value of them.
            (Opcode::LShr, Some(amount @ 0..)) if amount < bits.into() => bits - amount as u32,
            (Opcode::LShr | Opcode::UDiv | Opcode::URem, _) => bits,
            _ => held,
        }
    }

    /// How many bits the result of a binary instruction needs, by those of its operands; if it is
    /// computed on their whole registers.
    pub fn small_result_bits(&self, opcode: Opcode, operands: [Term; 2]) -> Option<u32> {
        let [lhs, rhs] = operands.map(|word| match word.place() {
            Place::Register(part) => Some(self.zero_from(part)),
            _ => Some(
                64 - self
                    .immediate(word)
                    .filter(|&number| number >= 0)?
                    .leading_zeros(),
            ),
        });
        match opcode {
            Opcode::Mul => Some(lhs? + rhs?),
            Opcode::Add => Some(lhs?.max(rhs?) + 1),
            Opcode::Or | Opcode::Xor => Some(lhs?.max(rhs?)),
            Opcode::Shl => Some(
                lhs? + self
                    .immediate(operands[1])
                    .filter(|amount| (0..32).contains(amount))? as u32,
            ),
            _ => None,
        }
    }

    /// The low bits of a word, as a word that is no wider.
    #[inline]
    pub(crate) fn narrow(&mut self, word: Term, to: Type) -> Term {
        if word.as_constant().is_none() || word_bits(to) == word_bits(word.ty) {
            return word.retyped(to);
        }
        match self.immediate(word) {
            Some(literal) => self.int(to, literal),
            None => Term::new(to, self.register(word)),
        }
    }

    /// An integer or pointer, truncated or extended to another such type.
    #[inline]
    pub fn resize(&mut self, term: Term, to: Type, signed: bool) -> Term {
        match (word_bits(term.ty), word_bits(to)) {
            (Some(from), Some(bits)) if bits <= from => self.narrow(term, to),
            (Some(_), Some(_)) => {
                let extended = self.extend(term, signed);
                self.narrow(extended, to)
            }
            _ => self.resize_wide(term, to, signed),
        }
    }
}
