//! Integer and floating-point literals.

use lindworm_ir::{Result, Type};
use num_bigint::{BigInt, BigUint};

use super::cursor::Cursor;

/// More digits than the widest integer type can need.
const MAX_DIGITS: usize = Type::MAX_INT_BITS as usize / 3;

impl Cursor<'_> {
    /// Takes a decimal integer that fits in 64 bits with its sign, if one is next.
    #[inline(always)]
    pub fn eat_small_integer(&mut self) -> Option<i64> {
        let is_negative = self.peek() == b'-';
        let (magnitude, end) = self.digits(self.at + usize::from(is_negative));
        let magnitude = i64::try_from(magnitude?).ok()?;
        if matches!(self.byte(end), b'.' | b'x') {
            return None;
        }
        self.move_to(end);
        Some(if is_negative { -magnitude } else { magnitude })
    }

    /// Whether an integer literal of any form may be next.
    pub fn sees_integer(&self) -> bool {
        matches!(
            self.text.get(self.at..),
            Some([b'-' | b'0'..=b'9', ..] | [b'u' | b's', b'0', b'x', ..])
        )
    }

    /// Takes an integer: decimal, or hexadecimal after `u0x` or `s0x`.
    pub fn big_integer(&mut self) -> Result<BigInt> {
        if let Some(small) = self.eat_small_integer() {
            return Ok(small.into());
        }
        let mut after = *self;
        after.at += usize::from(self.peek() == b'-');
        let (is_negative, is_fraction) = (
            after.at > self.at,
            after.byte(after.at + after.peek_word().len()) == b'.',
        );
        let number = match after.word() {
            word if word.len() > MAX_DIGITS => {
                return Err(self.error("the number is past the limit of 2^23 bits"));
            }
            [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
            // Its highest set bit is its sign.
            [b's', b'0', b'x', digits @ ..] => {
                BigInt::parse_bytes(digits, 16).map(|number| match number.bits() {
                    0 => number,
                    bits => number - (BigInt::from(1) << bits),
                })
            }
            digits => decimal(digits),
        };
        let number = number
            .filter(|_| !is_fraction)
            .ok_or_else(|| self.expected("an integer"))?;
        *self = after;
        Ok(if is_negative { -number } else { number })
    }

    /// Takes a signed number.
    pub fn signed<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let at = self.at;
        let number = match self.eat_small_integer() {
            Some(small) => Some(small),
            None => i64::try_from(self.big_integer()?).ok(),
        };
        let number = number.and_then(|number| T::try_from(number).ok());
        number.ok_or_else(|| self.error_at(at, "the number is out of range"))
    }

    /// Takes a literal of a floating-point type, and returns its bits.
    pub fn float(&mut self, ty: Type) -> Result<u128> {
        let at = self.at;
        let literal = match self.peek_word() {
            [b'0', b'x', ..] => hexadecimal_float(&self.word()[2..]),
            _ => self
                .decimal_float()
                .map(|number| (Type::DOUBLE, number.to_bits().into())),
        };
        let bits =
            match literal.ok_or_else(|| self.error_at(at, "expected a floating-point number"))? {
                (written, bits) if written == ty => Some(bits),
                (Type::DOUBLE, bits) => narrow(bits as u64, ty).map(u128::from),
                _ => None,
            };
        bits.ok_or_else(|| self.error_at(at, format_args!("the number is not exactly a {ty:?}")))
    }

    fn decimal_float(&mut self) -> Option<f64> {
        let signed_digits = |at| {
            let start = at + usize::from(matches!(self.byte(at), b'-' | b'+'));
            Some(self.digits(start).1).filter(|&end| end > start)
        };
        let point = signed_digits(self.at).filter(|&end| self.byte(end) == b'.')?;
        let mut end = self.digits(point + 1).1;
        if matches!(self.byte(end), b'e' | b'E') {
            end = signed_digits(end + 1).unwrap_or(end);
        }
        let number = str::from_utf8(&self.text[self.at..end])
            .ok()?
            .parse()
            .ok()?;
        self.move_to(end);
        Some(number)
    }
}

/// A long number goes by halves, since digit by digit takes square time.
fn decimal(digits: &[u8]) -> Option<BigInt> {
    if digits.len() < 2000 {
        return BigInt::parse_bytes(digits, 10);
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    Some(decimal(high)? * BigInt::from(10).pow(low.len() as u32) + decimal(low)?)
}

/// The two's complement of a number in so many bits.
pub fn wrapped(number: &BigInt, bits: u32) -> BigUint {
    (number & ((BigInt::from(1) << bits) - 1_u8)).into_parts().1
}

/// Reads what follows `0x`. A letter gives the type; the wide ones are written in two parts.
fn hexadecimal_float(text: &[u8]) -> Option<(Type, u128)> {
    let part = |digits: &[u8]| match digits {
        [] => Some(0),
        _ => u64::from_str_radix(str::from_utf8(digits).ok()?, 16)
            .ok()
            .map(u128::from),
    };
    let low_then_high = |digits: &[u8]| {
        let (low, high) = digits.split_at_checked(16).unwrap_or((&[], digits));
        Some(part(high)? << 64 | part(low)?)
    };
    Some(match text {
        [] | [b'H' | b'R' | b'K' | b'L' | b'M'] => return None,
        [b'H', digits @ ..] => (Type::HALF, part(digits)?),
        [b'R', digits @ ..] => (Type::BFLOAT, part(digits)?),
        [b'K', digits @ ..] => {
            let (high, low) = digits.split_at(digits.len().min(4));
            (Type::X86_FP80, part(high)? << 64 | part(low)?)
        }
        [b'L', digits @ ..] => (Type::FP128, low_then_high(digits)?),
        [b'M', digits @ ..] => (Type::PPC_FP128, low_then_high(digits)?),
        digits => (Type::DOUBLE, part(digits)?),
    })
}

/// The bits of a double in a narrower type, if nothing is lost. A NaN keeps its payload.
fn narrow(double: u64, ty: Type) -> Option<u64> {
    let (exponent_bits, fraction_bits) = match ty {
        Type::FLOAT => (8, 23),
        Type::HALF => (5, 10),
        Type::BFLOAT => (8, 7),
        _ => return None,
    };
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i64, double & ((1 << 52) - 1));
    let highest = (1 << exponent_bits) - 1;
    let (exponent, fraction, dropped) = match exponent - 1023 + highest / 2 {
        _ if exponent == 0x7ff => (highest, fraction, 52 - fraction_bits),
        _ if exponent == 0 && fraction == 0 => (0, 0, 0),
        biased if biased >= highest => return None,
        biased @ 1.. => (biased, fraction, 52 - fraction_bits),
        subnormal => (0, fraction | 1 << 52, 53 - fraction_bits - subnormal),
    };
    let head = (double >> 63) << exponent_bits | exponent as u64;
    (i64::from(fraction.trailing_zeros()) >= dropped)
        .then(|| head << fraction_bits | fraction >> dropped)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_double_narrows_exactly_when_it_is_a_float(
            bits in prop_oneof![any::<u32>(), 0..0x0100_0000_u32],
        ) {
            let float = f32::from_bits(bits);
            prop_assume!(float.is_finite());
            let double = f64::from(float).to_bits();
            prop_assert_eq!(narrow(double, Type::FLOAT), Some(bits.into()));
            prop_assert_eq!(narrow(double + 1, Type::FLOAT), None);
        }
    }
}
