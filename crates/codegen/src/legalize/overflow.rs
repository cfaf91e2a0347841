//! Integer arithmetic that minds the range: overflow checks, saturation, signs and ordering.

use lindworm_ir::{IntPredicate, Opcode, Type};

use crate::{Emitter, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// The result of an `add`, `sub` or `mul`, and whether it overflowed.
    pub fn checked(&mut self, opcode: Opcode, signed: bool, lhs: Term, rhs: Term) -> [Term; 2] {
        let (ty, bits) = (lhs.ty, self.bits(lhs.ty));
        if let Some([result, overflow]) = T::checked(self, opcode, signed, bits, [lhs, rhs]) {
            return [Term::new(ty, result), Term::new(Type::I1, overflow)];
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
        let signs = [rhs, difference].map(|term| self.binary(Opcode::Xor, minuend, term));
        let both_differ = self.binary(Opcode::And, signs[0], signs[1]);
        [result, self.is_negative(both_differ)]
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
