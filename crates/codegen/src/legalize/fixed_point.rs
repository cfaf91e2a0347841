//! Fixed-point arithmetic and carry-less multiplication, at any width.

use lindworm_ir::{IntPredicate, Intrinsic, Opcode, Type};

use crate::{Emitter, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// A product or quotient of numbers that have `scale` bits after the point. It is computed
    /// exactly at twice the width and, as `llc` does, rounded down.
    pub(super) fn fixed_point(
        &mut self,
        intrinsic: Intrinsic,
        operands: [Term; 2],
        scale: i64,
    ) -> Term {
        use Intrinsic::*;
        let signed = matches!(intrinsic, SMulFix | SMulFixSat | SDivFix | SDivFixSat);
        let ty = operands[0].ty;
        let double = Type::int(2 * self.bits(ty));
        let [lhs, rhs] = operands.map(|term| self.resize(term, double, signed));
        let mut exact = if matches!(intrinsic, SMulFix | SMulFixSat | UMulFix | UMulFixSat) {
            let product = self.binary(Opcode::Mul, lhs, rhs);
            self.binary_with(
                if signed { Opcode::AShr } else { Opcode::LShr },
                product,
                scale,
            )
        } else {
            let dividend = self.binary_with(Opcode::Shl, lhs, scale);
            self.divide_down(signed, dividend, rhs)
        };
        if matches!(intrinsic, SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat) {
            let [least, greatest] = self
                .extremes(ty, signed)
                .map(|it| self.resize(it, double, signed));
            if signed {
                exact = self.prefer(IntPredicate::Sgt, exact, least);
            }
            let below = if signed {
                IntPredicate::Slt
            } else {
                IntPredicate::Ult
            };
            exact = self.prefer(below, exact, greatest);
        }
        self.resize(exact, ty, signed)
    }

    fn divide_down(&mut self, signed: bool, dividend: Term, divisor: Term) -> Term {
        if !signed {
            return self.binary(Opcode::UDiv, dividend, divisor);
        }
        let quotient = self.binary(Opcode::SDiv, dividend, divisor);
        let undone = self.binary(Opcode::Mul, quotient, divisor);
        let is_inexact = self.compare(IntPredicate::Ne, undone, dividend);
        let signs = self.binary(Opcode::Xor, dividend, divisor);
        let is_negative = self.is_negative(signs);
        let went_up = self.binary(Opcode::And, is_inexact, is_negative);
        let excess = self.resize(went_up, quotient.ty, false);
        self.binary(Opcode::Sub, quotient, excess)
    }

    /// `clmul`. The loop takes the same time for any operands, which are often secret.
    pub(super) fn carryless_product(&mut self, lhs: Term, rhs: Term) -> Term {
        let (ty, rounds) = (lhs.ty, self.int(Type::I64, self.bits(lhs.ty).into()));
        let first = [self.zero(ty), lhs, rhs, rounds];
        let [product, ..] = self.do_while(first, |emitter, [product, lhs, rhs, left]| {
            let bit = emitter.binary_with(Opcode::And, rhs, 1);
            let mask = emitter.negate(bit);
            let row = emitter.binary(Opcode::And, lhs, mask);
            let product = emitter.binary(Opcode::Xor, product, row);
            let lhs = emitter.binary_with(Opcode::Shl, lhs, 1);
            let rhs = emitter.binary_with(Opcode::LShr, rhs, 1);
            let (left, again) = emitter.count_down(left);
            ([product, lhs, rhs, left], again)
        });
        product
    }
}
