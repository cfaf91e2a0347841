//! Exact constants: literals, arithmetic, and rounding to a type.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::tree::Binary;
use crate::types::Basic;

/// The most bits that a numerator or denominator may have.
const MAX_BITS: u64 = 1 << 17;
/// The longest string that joining constants may give.
const MAX_BYTES: usize = 1 << 27;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bool(bool),
    String(Rc<[u8]>),
    Real(Rc<BigRational>),
    /// Its imaginary part is not zero.
    Complex(Rc<[BigRational; 2]>),
}

impl Constant {
    pub fn integer(value: impl Into<BigInt>) -> Self {
        Self::real(BigRational::from_integer(value.into()))
    }

    pub fn real(value: BigRational) -> Self {
        Self::Real(Rc::new(value))
    }

    pub fn complex(real: BigRational, imaginary: BigRational) -> Self {
        match imaginary.is_zero() {
            true => Self::real(real),
            false => Self::Complex(Rc::new([real, imaginary])),
        }
    }

    /// The value of an integer, floating-point or imaginary literal. None if it is too large.
    pub fn number(literal: &str) -> Option<Self> {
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
        let mut value = BigRational::from_integer(digits);
        if exponent != 0 && !value.is_zero() {
            value *=
                BigRational::from_integer(base.into()).pow(i16::try_from(exponent).ok()?.into());
        }
        Some(if is_imaginary {
            Self::complex(Zero::zero(), value)
        } else {
            Self::real(value)
        })
    }

    pub fn parts(&self) -> Option<[BigRational; 2]> {
        match self {
            Self::Real(real) => Some([(**real).clone(), Zero::zero()]),
            Self::Complex(parts) => Some((**parts).clone()),
            _ => None,
        }
    }

    pub fn as_integer(&self) -> Option<&BigInt> {
        match self {
            Self::Real(real) if real.is_integer() => Some(real.numer()),
            _ => None,
        }
    }

    pub fn as_i128(&self) -> Option<i128> {
        self.as_integer()?.to_i128()
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Real(real) if real.is_zero())
    }

    pub fn is_too_large(&self) -> bool {
        let is_large = |it: &BigRational| it.numer().bits().max(it.denom().bits()) > MAX_BITS;
        match self {
            Self::Real(real) => is_large(real),
            Self::Complex(parts) => parts.iter().any(is_large),
            Self::String(bytes) => bytes.len() > MAX_BYTES,
            Self::Bool(_) => false,
        }
    }

    /// The value that stands for this one in a type, if one does.
    pub fn represent(&self, basic: Basic) -> Option<Self> {
        match self {
            Self::Bool(_) => basic.is_bool().then(|| self.clone()),
            Self::String(_) => basic.is_string().then(|| self.clone()),
            _ if basic.is_integer() => {
                let value = self.as_integer()?;
                let fits = |value: i128| match basic.is_unsigned() {
                    true => value >> basic.bits() == 0,
                    false => matches!(value >> (basic.bits() - 1), 0 | -1),
                };
                (basic.is_untyped() || value.to_i128().is_some_and(fits)).then(|| self.clone())
            }
            Self::Complex(_) if !basic.is_complex() => None,
            _ if !basic.is_numeric() => None,
            _ if basic.is_untyped() => Some(self.clone()),
            _ => {
                let is_single = matches!(basic, Basic::Float32 | Basic::Complex64);
                let [real, imaginary] = self.parts()?.map(|part| round(&part, is_single));
                Some(Self::complex(real?, imaginary?))
            }
        }
    }

    /// None if the operator does not apply. A divisor is not zero, and a shift is not huge.
    pub fn binary(&self, operator: Binary, other: &Self, is_integer: bool) -> Option<Self> {
        if let (Self::String(left), Self::String(right)) = (self, other) {
            return Some(Self::String([&**left, right].concat().into()));
        }
        if is_integer {
            let (left, right) = (self.as_integer()?, other.as_integer()?);
            return Some(Self::integer(match operator {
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
            }));
        }
        let ([a, b], [c, d]) = (self.parts()?, other.parts()?);
        Some(match operator {
            Binary::Add => Self::complex(a + c, b + d),
            Binary::Subtract => Self::complex(a - c, b - d),
            Binary::Multiply => Self::complex(&a * &c - &b * &d, a * d + b * c),
            Binary::Divide => {
                let norm = &c * &c + &d * &d;
                Self::complex((&a * &c + &b * &d) / &norm, (b * c - a * d) / norm)
            }
            _ => return None,
        })
    }

    /// Values without an order are equal or less.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::String(left), Self::String(right)) => left.cmp(right),
            (Self::Real(left), Self::Real(right)) => left.cmp(right),
            _ if self == other => Ordering::Equal,
            _ => Ordering::Less,
        }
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
            _ => Ok(b"\x07\x08\x0c\n\r\t\x0b\\'\""["abfnrtv\\'\"".find(escape)?].into()),
        });
    }
    Some(items)
}

/// The bytes of a string literal.
pub fn string_bytes(literal: &str) -> Option<Rc<[u8]>> {
    let mut bytes = Vec::new();
    for item in unquote(literal)? {
        match item {
            Ok(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(byte) => bytes.push(byte),
        }
    }
    Some(bytes.into())
}

impl fmt::Display for Constant {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let float = |it: &BigRational| it.to_f64().unwrap_or(f64::NAN);
        match self {
            Self::Bool(value) => write!(out, "{value}"),
            Self::String(bytes) => write!(out, "{:?}", String::from_utf8_lossy(bytes)),
            Self::Real(real) if real.is_integer() && real.numer().bits() < 200 => {
                write!(out, "{real}")
            }
            Self::Real(real) => write!(out, "{:?}", float(real)),
            Self::Complex(parts) => write!(out, "({} + {}i)", float(&parts[0]), float(&parts[1])),
        }
    }
}
