//! Integers of more than 64 bits, as lists of `i64` limbs, lowest first.
//!
//! The code for an operation grows with the number of limbs, never with its square: products and
//! quotients of more than two limbs are loops.

use lindworm_ir::{ConstantKind, IntPredicate, Opcode, Type};
use smallvec::smallvec;

use crate::emitter::{Place, Terms, word_bits};
use crate::{Emitter, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// The limbs of an integer or pointer. The last has undefined bits above the width.
    pub fn limbs(&mut self, term: Term) -> Terms {
        if word_bits(term.ty).is_some() {
            return smallvec![term.retyped(Type::I64)];
        }
        let mut digits = match term.as_constant().map(|c| self.module.constant(c)) {
            Some(ConstantKind::Int(bits)) => vec![bits as u64, (bits >> 64) as u64],
            Some(ConstantKind::WideInt(value)) => value.to_u64_digits(),
            _ => {
                let parts = self.parts(term).into_iter();
                return parts.map(|part| Term::new(Type::I64, part)).collect();
            }
        };
        digits.resize(self.part_count(term.ty) as usize, 0);
        let limb = |digit: u64| self.int(Type::I64, digit as i64);
        digits.into_iter().map(limb).collect()
    }

    /// The limbs, with the last extended to all its 64 bits.
    pub(crate) fn exact_limbs(&mut self, term: Term, signed: bool) -> Terms {
        let (mut limbs, top_bits) = (self.limbs(term), (self.bits(term.ty) - 1) % 64 + 1);
        let top = limbs.last_mut().expect("a limb");
        let narrow = self.narrow(*top, Type::int(top_bits));
        *top = self.extend(narrow, signed);
        limbs
    }

    /// The integer or pointer that the first limbs make up.
    pub fn join_limbs(&mut self, ty: Type, limbs: &[Term]) -> Term {
        match self.part_count(ty) as usize {
            1 => self.narrow(limbs[0], ty),
            count => self.join(ty, &limbs[..count]),
        }
    }

    /// The limb that an integer would continue with.
    fn fill(&mut self, limbs: &[Term], signed: bool) -> Term {
        if signed {
            self.binary_with(Opcode::AShr, limbs[limbs.len() - 1], 63)
        } else {
            self.int(Type::I64, 0)
        }
    }

    pub(super) fn resize_wide(&mut self, term: Term, to: Type, signed: bool) -> Term {
        if self.bits(to) <= self.bits(term.ty) {
            let limbs = self.limbs(term);
            return self.join_limbs(to, &limbs);
        }
        let mut limbs = self.exact_limbs(term, signed);
        let fill = self.fill(&limbs, signed);
        limbs.resize(self.part_count(to) as usize, fill);
        self.join_limbs(to, &limbs)
    }

    /// The 64 bits from bit `start` on. Below the limbs lie zeros, and above them `fill`.
    pub(crate) fn window(&mut self, limbs: &[Term], start: i64, fill: Term) -> Term {
        let zero = self.int(Type::I64, 0);
        let limb = |index: i64| match usize::try_from(index) {
            Ok(index) => limbs.get(index).copied().unwrap_or(fill),
            Err(_) => zero,
        };
        let (index, shift) = (start.div_euclid(64), start.rem_euclid(64));
        if shift == 0 {
            return limb(index);
        }
        let mut shifted = |opcode, limb: Term, amount| {
            if limb == zero {
                zero
            } else {
                self.binary_with(opcode, limb, amount)
            }
        };
        let low = shifted(Opcode::LShr, limb(index), shift);
        let high = shifted(Opcode::Shl, limb(index + 1), 64 - shift);
        self.binary(Opcode::Or, low, high)
    }

    pub(super) fn wide_binary(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Term {
        use Opcode::*;
        let limbs = match opcode {
            Shl | LShr | AShr => self.shift_wide(opcode, lhs, rhs),
            Mul if self.part_count(lhs.ty) > 2 => return self.multiply_by_rows(lhs, rhs),
            UDiv | URem | SDiv | SRem => return self.divide_wide(opcode, lhs, rhs),
            _ => {
                let (left, right) = (self.limbs(lhs), self.limbs(rhs));
                match opcode {
                    Add | Sub => self.add_limbs(opcode, &left, &right),
                    Mul => self.multiply_pairs([left[0], left[1]], [right[0], right[1]]),
                    _ => {
                        let pairs = left.into_iter().zip(right);
                        pairs.map(|(a, b)| self.binary(opcode, a, b)).collect()
                    }
                }
            }
        };
        self.join_limbs(lhs.ty, &limbs)
    }

    fn add_limbs(&mut self, opcode: Opcode, left: &[Term], right: &[Term]) -> Terms {
        if let (&[a, b], &[c, d]) = (left, right) {
            let [lhs, rhs] = [[a, b], [c, d]].map(|pair| pair.map(|limb| self.register(limb)));
            let sum = T::add_pairs(self, opcode, lhs, rhs);
            return sum
                .map(|part| Term::new(Type::I64, part))
                .into_iter()
                .collect();
        }
        let mut carry = self.int(Type::I64, 0);
        let add = |(&lhs, &rhs)| {
            let [partial, first] = self.checked(opcode, false, lhs, rhs);
            let [sum, second] = self.checked(opcode, false, partial, carry);
            let either = self.binary(Opcode::Or, first, second);
            carry = self.extend(either, false);
            sum
        };
        left.iter().zip(right).map(add).collect()
    }

    pub(super) fn multiply_limbs(&mut self, lhs: Term, rhs: Term) -> [Term; 2] {
        let operands = [lhs, rhs].map(|limb| self.register(limb));
        T::multiply_wide(self, false, operands).map(|part| Term::new(Type::I64, part))
    }

    fn multiply_pairs(&mut self, lhs: [Term; 2], rhs: [Term; 2]) -> Terms {
        let [low, mut high] = self.multiply_limbs(lhs[0], rhs[0]);
        let zero = self.zero(Type::I64);
        let is_zero = |emitter: &Self, limb: Term| {
            limb == zero
                || matches!(limb.place(), Place::Register(part) if emitter.is_zero_from(part, 0))
        };
        for (a, b) in [(lhs[0], rhs[1]), (lhs[1], rhs[0])] {
            if is_zero(self, b) || is_zero(self, a) {
                continue;
            }
            let cross = self.binary(Opcode::Mul, a, b);
            high = self.binary(Opcode::Add, high, cross);
        }
        smallvec![low, high]
    }

    /// Adds up one row for each limb of the right operand.
    fn multiply_by_rows(&mut self, lhs: Term, rhs: Term) -> Term {
        let (ty, count) = (lhs.ty, self.part_count(lhs.ty));
        let first = [self.zero(ty), lhs, rhs, self.int(Type::I64, count.into())];
        let [product, ..] = self.do_while(first, |emitter, [mut sum, lhs, rhs, rows]| {
            let factor = emitter.limbs(rhs)[0];
            let (mut lows, mut highs) =
                (Terms::new(), Terms::from_slice(&[emitter.zero(Type::I64)]));
            for limb in emitter.limbs(lhs) {
                let [low, high] = emitter.multiply_limbs(limb, factor);
                lows.push(low);
                highs.push(high);
            }
            for limbs in [lows, highs] {
                let row = emitter.join_limbs(ty, &limbs);
                sum = emitter.binary(Opcode::Add, sum, row);
            }
            let lhs = emitter.binary_with(Opcode::Shl, lhs, 64);
            let rhs = emitter.binary_with(Opcode::LShr, rhs, 64);
            let (rows, again) = emitter.count_down(rows);
            ([sum, lhs, rhs, rows], again)
        });
        product
    }

    fn shift_wide(&mut self, opcode: Opcode, lhs: Term, amount: Term) -> Terms {
        let (left, signed) = (opcode == Opcode::Shl, opcode == Opcode::AShr);
        let mut limbs = if left {
            self.limbs(lhs)
        } else {
            self.exact_limbs(lhs, signed)
        };
        let (fill, amount) = (self.fill(&limbs, signed), self.limbs(amount)[0]);
        if let Some(amount) = self.immediate(amount) {
            let amount = amount.clamp(0, u32::MAX.into());
            let start = if left { -amount } else { amount };
            let starts = (0..limbs.len() as i64).map(|index| start + 64 * index);
            return starts
                .map(|start| self.window(&limbs, start, fill))
                .collect();
        }
        // A left shift is a right shift of the limbs in reverse, with the bits going the other way.
        if left {
            limbs.reverse();
            limbs = self.shift_down(&limbs, amount, fill, [Opcode::Shl, Opcode::LShr]);
            limbs.reverse();
            return limbs;
        }
        self.shift_down(&limbs, amount, fill, [Opcode::LShr, Opcode::Shl])
    }

    /// Shifts by the amount's low six bits, and then by whole limbs for each higher bit.
    fn shift_down(
        &mut self,
        limbs: &[Term],
        amount: Term,
        fill: Term,
        [out, into]: [Opcode; 2],
    ) -> Terms {
        let from = |limbs: &[Term], index: usize| limbs.get(index).copied().unwrap_or(fill);
        let within = self.binary_with(Opcode::And, amount, 63);
        let rest = self.binary_with(Opcode::Xor, within, 63);
        let mut shifted = Terms::new();
        for (index, &limb) in limbs.iter().enumerate() {
            let own = self.binary(out, limb, within);
            // In two steps, because a shift by 64 would shift by nothing.
            let next = self.binary_with(into, from(limbs, index + 1), 1);
            let next = self.binary(into, next, rest);
            shifted.push(self.binary(Opcode::Or, own, next));
        }
        for distance in (0..)
            .map(|stage| 1 << stage)
            .take_while(|&d| d < limbs.len())
        {
            let bit = self.binary_with(Opcode::And, amount, 64 * distance as i64);
            let moves = self.compare_with(IntPredicate::Ne, bit, 0);
            for index in 0..limbs.len() {
                shifted[index] =
                    self.choose(moves, from(&shifted, index + distance), shifted[index]);
            }
        }
        shifted
    }

    fn divide_wide(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Term {
        let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
        let wants_remainder = matches!(opcode, Opcode::URem | Opcode::SRem);
        if self.part_count(lhs.ty) == 2 {
            let names = [["__udivti3", "__umodti3"], ["__divti3", "__modti3"]];
            let name = names[usize::from(signed)][usize::from(wants_remainder)];
            let operands = [lhs, rhs].map(|term| self.resize(term, Type::I128, signed));
            return self
                .call_runtime(name, &operands, Type::I128)
                .retyped(lhs.ty);
        }
        if !signed {
            return self.divide_by_bits(lhs, rhs)[usize::from(wants_remainder)];
        }
        let (dividend, divisor) = (self.absolute(lhs), self.absolute(rhs));
        let magnitude = self.divide_by_bits(dividend, divisor)[usize::from(wants_remainder)];
        let sign = if wants_remainder {
            lhs
        } else {
            self.binary(Opcode::Xor, lhs, rhs)
        };
        self.with_sign_of(magnitude, sign)
    }

    /// Unsigned long division, a bit at a time: the quotient and the remainder.
    fn divide_by_bits(&mut self, dividend: Term, divisor: Term) -> [Term; 2] {
        let (ty, bits) = (dividend.ty, self.bits(dividend.ty));
        let roomy = Type::int(bits + 1);
        let divisor = self.resize(divisor, roomy, false);
        let first = [dividend, self.zero(roomy), self.int(Type::I64, bits.into())];
        let [quotient, remainder, _] =
            self.do_while(first, |emitter, [quotient, remainder, left]| {
                let top = emitter.is_negative(quotient);
                let remainder = emitter.shift_in(remainder, top);
                let fits = emitter.compare(IntPredicate::Uge, remainder, divisor);
                let reduced = emitter.binary(Opcode::Sub, remainder, divisor);
                let remainder = emitter.choose(fits, reduced, remainder);
                let (left, again) = emitter.count_down(left);
                ([emitter.shift_in(quotient, fits), remainder, left], again)
            });
        [quotient, self.resize(remainder, ty, false)]
    }

    /// `2 * term + bit`
    fn shift_in(&mut self, term: Term, bit: Term) -> Term {
        let doubled = self.binary_with(Opcode::Shl, term, 1);
        let bit = self.resize(bit, term.ty, false);
        self.binary(Opcode::Or, doubled, bit)
    }

    pub(super) fn compare_wide(&mut self, predicate: IntPredicate, lhs: Term, rhs: Term) -> Term {
        let [left, right] = [lhs, rhs].map(|term| self.exact_limbs(term, predicate.is_signed()));
        if predicate.is_equality() {
            let mut differences = self.zero(Type::I64);
            for (a, b) in left.into_iter().zip(right) {
                let difference = self.binary(Opcode::Xor, a, b);
                differences = self.binary(Opcode::Or, differences, difference);
            }
            return self.compare_with(predicate, differences, 0);
        }
        // The highest limbs that differ decide. Only the last has a sign.
        let mut answer = self.compare(predicate.unsigned(), left[0], right[0]);
        for index in 1..left.len() {
            let own = if index + 1 == left.len() {
                predicate
            } else {
                predicate.unsigned()
            };
            let holds = self.compare(own, left[index], right[index]);
            let same = self.compare(IntPredicate::Eq, left[index], right[index]);
            answer = self.choose(same, answer, holds);
        }
        self.computed(answer)
    }
}
