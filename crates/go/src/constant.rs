//! Exact constants: literals, arithmetic, and rounding to a type.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

/// An arithmetic operator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    AndNot,
    ShiftLeft,
    ShiftRight,
}

use crate::types::Basic;

/// The most bits that a numerator or denominator may have.
const MAX_BITS: u64 = 1 << 17;
/// The most that an untyped integer may have, as in Go's own compiler.
const MAX_INTEGER_BITS: u64 = 512;
/// The longest string that joining constants may give.
const MAX_BYTES: usize = 1 << 27;

/// Each value has one form: the first of these that can hold it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bool(bool),
    String(Rc<[u8]>),
    Integer(i128),
    Real(Rc<BigRational>),
    Complex(Rc<[BigRational; 2]>),
}

impl Constant {
    pub fn text(bytes: impl AsRef<[u8]>) -> Self {
        Self::String(bytes.as_ref().into())
    }

    pub fn real(value: BigRational) -> Self {
        match value.numer().to_i128() {
            Some(integer) if value.is_integer() => Self::Integer(integer),
            _ => Self::Real(Rc::new(value)),
        }
    }

    pub fn complex(real: BigRational, imaginary: BigRational) -> Self {
        match imaginary.is_zero() {
            true => Self::real(real),
            false => Self::Complex(Rc::new([real, imaginary])),
        }
    }

    /// The value of an integer, floating-point or imaginary literal. None if it is too large.
    pub fn number(literal: &str) -> Option<Self> {
        let plain = match literal.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            None => literal
                .parse()
                .ok()
                .filter(|&it| it == 0 || !literal.starts_with('0')),
        };
        plain
            .map(Self::Integer)
            .or_else(|| Self::any_number(literal))
    }

    fn any_number(literal: &str) -> Option<Self> {
        if literal.len() as u64 > MAX_BITS {
            return None;
        }
        let text = literal.replace('_', "").to_ascii_lowercase();
        let (text, is_imaginary) = text
            .strip_suffix('i')
            .map_or((&*text, false), |it| (it, true));
        let (radix, text) = match text.as_bytes() {
            [b'0', b'x', ..] => (16, &text[2..]),
            [b'0', b'o', ..] => (8, &text[2..]),
            [b'0', b'b', ..] => (2, &text[2..]),
            [b'0', ..] if !is_imaginary && !text.contains(['.', 'e']) => (8, text),
            _ => (10, text),
        };
        let (marker, base, step) = if radix == 16 {
            ('p', 2, 4)
        } else {
            ('e', 10, 1)
        };
        let (digits, exponent) = text.split_once(marker).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let digits = BigInt::parse_bytes([whole, fraction].concat().as_bytes(), radix)?;
        let exponent = exponent
            .parse::<i64>()
            .ok()?
            .checked_sub(step * fraction.len() as i64)?;
        // What is too small to hold is rounded.
        if digits.is_zero() || exponent + (digits.bits() as i64) < i16::MIN.into() {
            return Some(Self::Integer(0));
        }
        let scale =
            BigRational::from_integer(base.into()).pow(i16::try_from(exponent).ok()?.into());
        let value = scale * digits;
        Some(if is_imaginary {
            Self::complex(Zero::zero(), value)
        } else {
            Self::real(value)
        })
    }

    pub fn parts(&self) -> Option<[BigRational; 2]> {
        match self {
            Self::Integer(value) => Some([BigInt::from(*value).into(), Zero::zero()]),
            Self::Real(real) => Some([(**real).clone(), Zero::zero()]),
            Self::Complex(parts) => Some((**parts).clone()),
            _ => None,
        }
    }

    /// The real and imaginary parts of a number that has been rounded to a type.
    pub fn floats(&self) -> [f64; 2] {
        self.parts()
            .unwrap_or_default()
            .map(|part| part.to_f64().unwrap_or(f64::NAN))
    }

    fn as_integer(&self) -> Option<BigInt> {
        match self {
            Self::Integer(value) => Some((*value).into()),
            Self::Real(real) if real.is_integer() => Some(real.to_integer()),
            _ => None,
        }
    }

    pub fn as_i128(&self) -> Option<i128> {
        match *self {
            Self::Integer(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        *self == Self::Integer(0)
    }

    pub fn is_too_large(&self, is_integer: bool) -> bool {
        let most = if is_integer {
            MAX_INTEGER_BITS
        } else {
            MAX_BITS
        };
        let is_large = |it: &BigRational| it.numer().bits().max(it.denom().bits()) > most;
        match self {
            Self::Real(real) => is_large(real),
            Self::Complex(parts) => parts.iter().any(is_large),
            Self::String(bytes) => bytes.len() > MAX_BYTES,
            Self::Bool(_) | Self::Integer(_) => false,
        }
    }

    /// The value that stands for this one in a type, if one does.
    pub fn represent(&self, basic: Basic) -> Option<Self> {
        let fits = match self {
            Self::Bool(_) => basic.is_bool(),
            Self::String(_) => basic.is_string(),
            Self::Complex(_) if !basic.is_complex() => false,
            Self::Real(real) if basic.is_integer() => basic.is_untyped() && real.is_integer(),
            _ if basic.is_untyped() || !basic.is_numeric() => basic.is_numeric(),
            Self::Integer(value) if basic.is_unsigned() => value >> basic.bits() == 0,
            Self::Integer(value) if basic.is_integer() => {
                matches!(value >> (basic.bits() - 1), 0 | -1)
            }
            Self::Integer(value) if value.unsigned_abs() < 1 << f32::MANTISSA_DIGITS => true,
            _ => {
                let is_single = matches!(basic, Basic::Float32 | Basic::Complex64);
                let [real, imaginary] = self.parts()?.map(|part| round(&part, is_single));
                return Some(Self::complex(real?, imaginary?));
            }
        };
        fits.then(|| self.clone())
    }

    /// None if the operator does not apply. A divisor is not zero.
    pub fn binary(&self, operator: Binary, other: &Self, is_integer: bool) -> Option<Self> {
        match (self, other) {
            (Self::String(left), Self::String(right)) => {
                return Some(Self::text([&**left, right].concat()));
            }
            (&Self::Integer(left), &Self::Integer(right))
                if is_integer && let Some(result) = small_binary(operator, left, right) =>
            {
                return Some(Self::Integer(result));
            }
            _ => {}
        }
        if is_integer {
            let (left, right) = (self.as_integer()?, other.as_integer()?);
            return Some(Self::real(BigRational::from_integer(match operator {
                Binary::Add => left + right,
                Binary::Subtract => left - right,
                Binary::Multiply => left * right,
                Binary::Divide => left / right,
                Binary::Remainder => left % right,
                Binary::And => left & right,
                Binary::Or => left | right,
                Binary::Xor => left ^ right,
                Binary::AndNot => left & !right,
                Binary::ShiftLeft => left << right.to_u64().filter(|&it| it <= MAX_BITS)?,
                Binary::ShiftRight => left >> right.to_u64()?.min(2 * MAX_BITS),
            })));
        }
        let ([a, b], [c, d]) = (self.parts()?, other.parts()?);
        Some(match operator {
            Binary::Add => Self::complex(a + c, b + d),
            Binary::Subtract => Self::complex(a - c, b - d),
            Binary::Multiply => Self::complex(&a * &c - &b * &d, a * d + b * c),
            Binary::Divide if d.is_zero() => Self::complex(a / &c, b / c),
            Binary::Divide => {
                let norm = &c * &c + &d * &d;
                Self::complex((&a * &c + &b * &d) / &norm, (b * c - a * d) / norm)
            }
            _ => return None,
        })
    }

    /// Complex numbers are ordered by their parts, which serves to tell whether they are equal.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::String(left), Self::String(right)) => left.cmp(right),
            (Self::Integer(left), Self::Integer(right)) => left.cmp(right),
            (Self::Bool(left), Self::Bool(right)) => left.cmp(right),
            _ => self.parts().cmp(&other.parts()),
        }
    }
}

/// None unless the result surely fits.
fn small_binary(operator: Binary, left: i128, right: i128) -> Option<i128> {
    let count = || u32::try_from(right).ok().filter(|&it| it < i128::BITS - 1);
    match operator {
        Binary::Add => left.checked_add(right),
        Binary::Subtract => left.checked_sub(right),
        Binary::Multiply => left.checked_mul(right),
        Binary::Divide => left.checked_div(right),
        Binary::Remainder => left.checked_rem(right),
        Binary::And => Some(left & right),
        Binary::Or => Some(left | right),
        Binary::Xor => Some(left ^ right),
        Binary::AndNot => Some(left & !right),
        Binary::ShiftLeft => left.checked_mul(1 << count()?),
        Binary::ShiftRight => Some(left >> count()?),
    }
}

fn round(value: &BigRational, is_single: bool) -> Option<BigRational> {
    let mut double = value.to_f64()?;
    let rounded = BigRational::from_float(double)?;
    if !is_single {
        return Some(rounded);
    }
    // Rounding first to an odd significand keeps the second rounding from meeting a false tie.
    if rounded != *value && double.to_bits() & 1 == 0 {
        double = if (value - rounded).is_positive() {
            double.next_up()
        } else {
            double.next_down()
        };
    }
    BigRational::from_float(double as f32)
}

/// What a character or string literal spells: each item is a code point, or else one byte.
pub fn unquote(literal: &str) -> Option<Vec<Result<char, u8>>> {
    let mut rest = literal[1..literal.len() - 1].chars();
    if literal.starts_with('`') {
        return Some(rest.filter(|&it| it != '\r').map(Ok).collect());
    }
    let mut items = Vec::new();
    while let Some(next) = rest.next() {
        if next != '\\' {
            items.push(Ok(next));
            continue;
        }
        let escape = rest.next()?;
        let mut digits = |start: u32, count, radix| {
            (0..count).try_fold(start, |value, _| {
                Some(value * radix + rest.next()?.to_digit(radix)?)
            })
        };
        items.push(match escape {
            'x' => Err(digits(0, 2, 16)? as u8),
            'u' => Ok(char::from_u32(digits(0, 4, 16)?)?),
            'U' => Ok(char::from_u32(digits(0, 8, 16)?)?),
            '0'..='7' => Err(u8::try_from(digits(escape.to_digit(8)?, 2, 8)?).ok()?),
            '\'' | '"' if !literal.starts_with(escape) => return None,
            _ => Ok(b"\x07\x08\x0c\n\r\t\x0b\\'\""["abfnrtv\\'\"".find(escape)?].into()),
        });
    }
    Some(items)
}

/// The bytes of a string literal.
pub fn string_bytes(literal: &str) -> Option<Vec<u8>> {
    if !literal.contains(['\\', '\r']) {
        return Some(literal[1..literal.len() - 1].into());
    }
    let mut bytes = Vec::new();
    for item in unquote(literal)? {
        match item {
            Ok(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(byte) => bytes.push(byte),
        }
    }
    Some(bytes)
}

impl fmt::Display for Constant {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let float = |it: &BigRational| it.to_f64().unwrap_or(f64::NAN);
        match self {
            Self::Bool(value) => write!(out, "{value}"),
            Self::String(bytes) => write!(out, "{:?}", String::from_utf8_lossy(bytes)),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Real(real) => write!(out, "{:?}", float(real)),
            Self::Complex(parts) => write!(out, "({} + {}i)", float(&parts[0]), float(&parts[1])),
        }
    }
}
