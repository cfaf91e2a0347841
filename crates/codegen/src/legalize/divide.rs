//! Division of a word by a constant, as a multiplication.
//!
//! Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.

use lindworm_ir::{Opcode, Type, truncate};

use crate::{Emitter, Target, Term};

/// The least shift, and its multiplier, for which `x * multiplier >> bits + shift` is `x / divisor`
/// for every `x` of `bits`. The multiplier has at most one bit more than that.
pub(super) fn unsigned_magic(divisor: u64, bits: u32) -> (u32, u128) {
    let divisor = u128::from(divisor);
    let candidate = |shift: u32| {
        // The divisor is no power of two, so this rounds up.
        let multiplier = (u128::MAX >> (128 - bits - shift)) / divisor + 1;
        let excess = truncate(multiplier.wrapping_mul(divisor), bits + shift);
        (excess <= 1 << shift).then_some((shift, multiplier))
    };
    (0..=bits)
        .find_map(candidate)
        .expect("the divisor's own width serves")
}

impl<T: Target> Emitter<'_, T> {
    /// A `udiv`, `sdiv`, `urem` or `srem` of a word of `bits`, unless the divisor is 0, 1 or -1.
    pub(super) fn divide_by_constant(
        &mut self,
        opcode: Opcode,
        bits: u32,
        dividend: Term,
        divisor: i64,
    ) -> Option<Term> {
        let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
        let magnitude = if signed {
            divisor.unsigned_abs()
        } else {
            truncate(divisor as u128, bits) as u64
        };
        if magnitude < 2 {
            return None;
        }
        let (word, bits) = (
            self.extend(dividend, signed),
            if bits <= 32 { bits } else { 64 },
        );
        let mut quotient = match signed {
            true => self.signed_quotient(word, bits, magnitude),
            false => self.unsigned_quotient(word, bits, magnitude),
        };
        if signed && divisor < 0 {
            quotient = self.negate(quotient);
        }
        let quotient = self.narrow(quotient, dividend.ty);
        if matches!(opcode, Opcode::UDiv | Opcode::SDiv) {
            return Some(quotient);
        }
        let product = self.binary_with(Opcode::Mul, quotient, divisor);
        Some(self.binary(Opcode::Sub, dividend, product))
    }

    fn high_product(&mut self, word: Term, multiplier: u64, signed: bool) -> Term {
        let operands =
            [self.int(Type::I64, multiplier as i64), word].map(|term| self.register(term));
        Term::new(Type::I64, T::multiply_wide(self, signed, operands)[1])
    }

    fn unsigned_quotient(&mut self, word: Term, bits: u32, divisor: u64) -> Term {
        if divisor.is_power_of_two() {
            return self.binary_with(Opcode::LShr, word, divisor.ilog2().into());
        }
        let (shift, multiplier) = unsigned_magic(divisor, bits);
        if multiplier >> (64 - bits) == 0 {
            let product = self.binary_with(Opcode::Mul, word, multiplier as i64);
            return self.binary_with(Opcode::LShr, product, (bits + shift).into());
        }
        if bits < 64 {
            return self.high_product(word, u64::MAX / divisor + 1, false);
        }
        let high = self.high_product(word, multiplier as u64, false);
        if multiplier >> 64 == 0 {
            return self.binary_with(Opcode::LShr, high, shift.into());
        }
        // The multiplier's 65th bit adds the word itself, by halves so that nothing overflows.
        let rest = self.binary(Opcode::Sub, word, high);
        let half = self.binary_with(Opcode::LShr, rest, 1);
        let mean = self.binary(Opcode::Add, half, high);
        self.binary_with(Opcode::LShr, mean, (shift - 1).into())
    }

    fn signed_quotient(&mut self, word: Term, bits: u32, divisor: u64) -> Term {
        let (sign, log) = (
            self.binary_with(Opcode::AShr, word, 63),
            (divisor - 1).ilog2() + 1,
        );
        if divisor.is_power_of_two() {
            let bias = self.binary_with(Opcode::LShr, sign, (64 - log).into());
            let biased = self.binary(Opcode::Add, bias, word);
            return self.binary_with(Opcode::AShr, biased, log.into());
        }
        let multiplier = ((1_u128 << (bits - 1 + log)) / u128::from(divisor) + 1) as u64;
        let floor = if bits < 64 {
            let product = self.binary_with(Opcode::Mul, word, multiplier as i64);
            self.binary_with(Opcode::AShr, product, (bits - 1 + log).into())
        } else {
            // Read as signed, the multiplier is 2^64 too small.
            let high = self.high_product(word, multiplier, true);
            let corrected = self.binary(Opcode::Add, high, word);
            self.binary_with(Opcode::AShr, corrected, (log - 1).into())
        };
        self.binary(Opcode::Sub, floor, sign)
    }
}

#[cfg(test)]
mod tests {
    use super::unsigned_magic;

    #[test]
    fn the_magic_number_divides_every_byte() {
        for divisor in (3..256_u64).filter(|divisor| !divisor.is_power_of_two()) {
            let (shift, multiplier) = unsigned_magic(divisor, 8);
            assert!((0..256).all(|x| (x * multiplier) >> (8 + shift) == x / u128::from(divisor)));
        }
    }
}
