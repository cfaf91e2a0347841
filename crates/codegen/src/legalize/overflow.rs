//! Integer arithmetic that minds the range: overflow checks, saturation, signs and ordering.

use lindworm_ir::{IntPredicate, Opcode, Type};

use crate::emitter::word_bits;
use crate::{Emitter, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// The result of an `add`, `sub` or `mul`, and whether it overflowed.
    pub fn checked(&mut self, opcode: Opcode, signed: bool, lhs: Term, rhs: Term) -> [Term; 2] {
        let (ty, bits) = (lhs.ty, self.bits(lhs.ty));
        if !ty.is_vector()
            && let Some([result, overflow]) = T::checked(self, opcode, signed, bits, [lhs, rhs])
        {
            return [Term::new(ty, result), Term::new(Type::I1, overflow)];
        }
        if ty == Type::I128 {
            return self.checked_pairs(opcode, signed, lhs, rhs);
        }
        if opcode == Opcode::Mul {
            let double = Type::int(2 * bits);
            let [lhs, rhs] = [lhs, rhs].map(|term| self.resize(term, double, signed));
            let exact = self.binary(Opcode::Mul, lhs, rhs);
            let result = self.resize(exact, ty, signed);
            let kept = self.resize(result, double, signed);
            return [result, self.compare(IntPredicate::Ne, kept, exact)];
        }
        let result = self.binary(opcode, lhs, rhs);
        // A sum overflows exactly when the difference that undoes it does.
        let (minuend, difference) = if opcode == Opcode::Add {
            (result, lhs)
        } else {
            (lhs, result)
        };
        if !signed {
            return [result, self.compare(IntPredicate::Ult, minuend, rhs)];
        }
        if ty.is_vector() && self.is_packed(ty) && self.lane_bits(ty) <= 32 {
            // The wrapped difference then has the wrong sign for the order of its operands.
            let is_less = self.compare(IntPredicate::Slt, minuend, rhs);
            let order = self.cast(Opcode::SExt, is_less, ty);
            let differs = self.binary(Opcode::Xor, order, difference);
            return [result, self.is_negative(differs)];
        }
        let signs = [rhs, difference].map(|term| self.binary(Opcode::Xor, minuend, term));
        let both_differ = self.binary(Opcode::And, signs[0], signs[1]);
        [result, self.is_negative(both_differ)]
    }

    fn checked_pairs(&mut self, opcode: Opcode, signed: bool, lhs: Term, rhs: Term) -> [Term; 2] {
        let [lhs, rhs] = [lhs, rhs].map(|term| {
            let parts = self.parts(term);
            [parts[0], parts[1]]
        });
        if opcode == Opcode::Mul {
            let [lhs, rhs] = [lhs, rhs].map(|pair| pair.map(|part| Term::new(Type::I64, part)));
            return if signed {
                self.checked_signed_product(lhs, rhs)
            } else {
                self.checked_unsigned_product(lhs, rhs)
            };
        }
        let [low, high, overflow] = T::checked_pairs(self, opcode, signed, lhs, rhs);
        [
            self.join_parts(Type::I128, &[low, high]),
            Term::new(Type::I1, overflow),
        ]
    }

    /// Of two `i128`, by their limbs. Unless it overflows, one of the two cross products is zero.
    fn checked_unsigned_product(&mut self, lhs: [Term; 2], rhs: [Term; 2]) -> [Term; 2] {
        let [left, right] =
            [lhs[1], rhs[1]].map(|high| self.compare_with(IntPredicate::Ne, high, 0));
        let mut overflow = self.binary(Opcode::And, left, right);
        let mut checked = |emitter: &mut Self, opcode, a, b| {
            let [result, own] = emitter.checked(opcode, false, a, b);
            overflow = emitter.binary(Opcode::Or, overflow, own);
            result
        };
        let first = checked(self, Opcode::Mul, lhs[1], rhs[0]);
        let second = checked(self, Opcode::Mul, lhs[0], rhs[1]);
        let crosses = self.binary(Opcode::Add, first, second);
        let [low, carried] = self.multiply_limbs(lhs[0], rhs[0]);
        let high = checked(self, Opcode::Add, carried, crosses);
        [self.join(Type::I128, &[low, high]), overflow]
    }

    /// Long multiplication, in which only the high limbs have signs. The upper half of the 256 bits must
    /// repeat the sign of the lower.
    fn checked_signed_product(&mut self, lhs: [Term; 2], rhs: [Term; 2]) -> [Term; 2] {
        let [low, carried] = self.multiply_limbs(lhs[0], rhs[0]);
        let [middle, first_carry] = self.mixed_product(lhs[1], rhs[0], carried);
        let [high, second_carry] = self.mixed_product(rhs[1], lhs[0], middle);
        let tops = [lhs[1], rhs[1]].map(|limb| self.register(limb));
        let upper = T::multiply_wide(self, true, tops);
        let mut upper = self.join_parts(Type::I128, &upper);
        for carry in [first_carry, second_carry] {
            let carry = self.resize(carry, Type::I128, true);
            upper = self.binary(Opcode::Add, upper, carry);
        }
        let sign = self.binary_with(Opcode::AShr, high, 63);
        let expected = self.join(Type::I128, &[sign, sign]);
        [
            self.join(Type::I128, &[low, high]),
            self.compare(IntPredicate::Ne, upper, expected),
        ]
    }

    /// The limbs of `signed * unsigned + addend`, where the addend has no sign. It always fits.
    fn mixed_product(&mut self, signed: Term, unsigned: Term, addend: Term) -> [Term; 2] {
        let [low, high] = self.multiply_limbs(signed, unsigned);
        let sign = self.binary_with(Opcode::AShr, signed, 63);
        let excess = self.binary(Opcode::And, sign, unsigned);
        let high = self.binary(Opcode::Sub, high, excess);
        let (product, addend) = (
            self.join(Type::I128, &[low, high]),
            self.resize(addend, Type::I128, false),
        );
        let sum = self.binary(Opcode::Add, product, addend);
        let limbs = self.limbs(sum);
        [limbs[0], limbs[1]]
    }

    /// A saturating `add`, `sub` or `shl`.
    pub(super) fn saturating(
        &mut self,
        opcode: Opcode,
        signed: bool,
        lhs: Term,
        rhs: Term,
    ) -> Term {
        let [result, overflow] = if opcode == Opcode::Shl {
            let result = self.binary(opcode, lhs, rhs);
            let back = self.binary(
                if signed { Opcode::AShr } else { Opcode::LShr },
                result,
                rhs,
            );
            [result, self.compare(IntPredicate::Ne, back, lhs)]
        } else if self.optimizes && !signed && word_bits(lhs.ty).is_some() {
            // A select can take in a comparison, but not the flag of a sum.
            let result = self.binary(opcode, lhs, rhs);
            let result = self.computed(result);
            let minuend = if opcode == Opcode::Add { result } else { lhs };
            [result, self.compare(IntPredicate::Ult, minuend, rhs)]
        } else {
            self.checked(opcode, signed, lhs, rhs)
        };
        let [least, greatest] = self.extremes(lhs.ty, signed);
        // A signed result overflows to the side on which the left operand lies.
        let bound = if signed {
            let is_negative = self.is_negative(lhs);
            self.choose(is_negative, least, greatest)
        } else if opcode == Opcode::Sub {
            least
        } else {
            greatest
        };
        self.choose(overflow, bound, result)
    }

    /// `term`, negated if `sign` is negative.
    pub(super) fn with_sign_of(&mut self, term: Term, sign: Term) -> Term {
        let (negated, is_negative) = (self.negate(term), self.is_negative(sign));
        self.choose(is_negative, negated, term)
    }

    pub(super) fn absolute(&mut self, term: Term) -> Term {
        self.with_sign_of(term, term)
    }

    /// -1, 0 or 1, as the left operand is less, equal or greater.
    pub(super) fn three_way(
        &mut self,
        greater: IntPredicate,
        lhs: Term,
        rhs: Term,
        ty: Type,
    ) -> Term {
        let [above, below] = [greater, greater.swapped()].map(|predicate| {
            let holds = self.compare(predicate, lhs, rhs);
            self.resize(holds, ty, false)
        });
        self.binary(Opcode::Sub, above, below)
    }
}
