//! Functions of `f32` for shaders: close to right, and computed in whole registers without a call.
//!
//! Each takes its argument down to a short range, and sums a Taylor series there. They use only
//! plain sums and products, so every level and processor gives the same bits.

use std::f64::consts::{FRAC_1_PI, LN_2};

use lindworm_frontend::{FloatPredicate, FunctionBuilder, Type, Value};

use crate::emitter::Emitter;
use crate::layout::Layout;
use crate::{Float, Operand, Val};

/// Adding this leaves a small number, rounded to a whole one, in the low bits.
const ROUNDER: f64 = (3 << 22) as f64;
const FRACTION_BITS: i64 = 23;
const ONE_BITS: i64 = 127 << FRACTION_BITS;
/// They add up to pi, and the first two are short enough for their multiples to be exact.
const PI_PARTS: [f64; 3] = [3.140625, 9.675025939941406e-4, 1.5099579909783764e-7];

/// Approximations. Unlike [`sin`](Self::sin) and the others, they never go lane by lane.
impl<T: Float<Lane = f32>> Val<'_, T> {
    /// The sine, to within 3e-7 for angles of up to 10,000.
    #[track_caller]
    pub fn approx_sin(self) -> Self {
        self.map(|f, angle| Lanes::new(f, T::LAYOUT).sine(angle, false))
    }

    /// The cosine, to within 3e-7 for angles of up to 10,000.
    #[track_caller]
    pub fn approx_cos(self) -> Self {
        self.map(|f, angle| Lanes::new(f, T::LAYOUT).sine(angle, true))
    }

    /// Two to this power, with a relative error below 4e-7 where the result is a normal number.
    #[track_caller]
    pub fn approx_exp2(self) -> Self {
        self.map(|f, power| Lanes::new(f, T::LAYOUT).exp2(power))
    }

    /// The logarithm to base 2, with a relative error below 4e-7.
    #[track_caller]
    pub fn approx_log2(self) -> Self {
        self.map(|f, number| Lanes::new(f, T::LAYOUT).log2(number))
    }

    /// This to a power. The relative error is below 4e-7 times one more than the size of the
    /// result's `log2`. A negative number gives a NaN, unless the exponent is zero.
    #[track_caller]
    pub fn approx_powf(self, exponent: impl Operand<T>) -> Self {
        self.zip(exponent, |f, base, exponent| {
            Lanes::new(f, T::LAYOUT).power(base, exponent)
        })
    }

    /// `1.0 / self` without a division, with a relative error below 1e-5 for sizes from 1e-37 to 1e37.
    #[track_caller]
    pub fn approx_recip(self) -> Self {
        self.map(|f, number| Lanes::new(f, T::LAYOUT).reciprocal(number))
    }
}

/// The builder, with the types of some floats and of their bits.
struct Lanes<'a> {
    f: &'a mut FunctionBuilder<'static>,
    floats: Type,
    integers: Type,
}

impl<'a> Lanes<'a> {
    fn new(emitter: &'a mut Emitter, layout: &Layout) -> Self {
        let (floats, integers) = (emitter.ty(layout), layout.with_lane(emitter, Type::I32));
        Self {
            f: &mut emitter.ir,
            floats,
            integers,
        }
    }

    fn float(&self, number: f64) -> Value {
        self.f.float(self.floats, number)
    }

    fn integer(&self, number: i64) -> Value {
        self.f.int(self.integers, number)
    }

    fn plus(&mut self, value: Value, number: f64) -> Value {
        self.f.fadd(value, self.float(number))
    }

    fn times(&mut self, value: Value, number: f64) -> Value {
        self.f.fmul(value, self.float(number))
    }

    /// `then` in the lanes where `tested` compares so with a number, and elsewhere `otherwise`.
    fn choose(
        &mut self,
        (tested, test, number): (Value, FloatPredicate, f64),
        then: Value,
        otherwise: Value,
    ) -> Value {
        let holds = self.f.fcmp(test, tested, self.float(number));
        self.f.select(holds, then, otherwise)
    }

    /// The nearest whole number, as a float and as an integer. It must be below 2^22 in size.
    fn rounded(&mut self, value: Value) -> (Value, Value) {
        let sum = self.plus(value, ROUNDER);
        let bits = self.f.bitcast(sum, self.integers);
        let zero = self.integer((ROUNDER as f32).to_bits().into());
        (self.plus(sum, -ROUNDER), self.f.sub(bits, zero))
    }

    /// The sum of `coefficient(k) * x^k` for each `k` up to `last`.
    fn series(&mut self, x: Value, last: i32, coefficient: impl Fn(i32) -> f64) -> Value {
        (0..last)
            .rev()
            .fold(self.float(coefficient(last)), |sum, k| {
                let product = self.f.fmul(sum, x);
                self.plus(product, coefficient(k))
            })
    }

    fn sine(&mut self, angle: Value, is_cosine: bool) -> Value {
        let mut turns = self.times(angle, FRAC_1_PI);
        if is_cosine {
            turns = self.plus(turns, 0.5);
        }
        let (mut turns, count) = self.rounded(turns);
        if is_cosine {
            turns = self.plus(turns, -0.5);
        }
        let rest = PI_PARTS.into_iter().fold(angle, |rest, part| {
            let multiple = self.times(turns, part);
            self.f.fsub(rest, multiple)
        });
        let square = self.f.fmul(rest, rest);
        let ratio = self.series(square, 6, |k| (-1_f64).powi(k) / factorial(2 * k + 1));
        let sine = self.f.fmul(ratio, rest);
        // Each half turn changes the sign.
        let sign = self.f.shl(count, self.integer(31));
        let bits = self.f.bitcast(sine, self.integers);
        let bits = self.f.xor(bits, sign);
        self.f.bitcast(bits, self.floats)
    }

    fn exp2(&mut self, mut power: Value) -> Value {
        for (test, limit) in [(FloatPredicate::Olt, -152.0), (FloatPredicate::Ogt, 129.0)] {
            power = self.choose((power, test, limit), self.float(limit), power);
        }
        let (whole, count) = self.rounded(power);
        let rest = self.f.fsub(power, whole);
        let near_one = self.series(rest, 6, |k| LN_2.powi(k) / factorial(k));
        // In two steps, since the whole power of two may be no normal number.
        let half = self.f.ashr(count, self.integer(1));
        [half, self.f.sub(count, half)]
            .into_iter()
            .fold(near_one, |product, count| {
                let exponent = self.f.shl(count, self.integer(FRACTION_BITS));
                let bits = self.f.add(exponent, self.integer(ONE_BITS));
                let factor = self.f.bitcast(bits, self.floats);
                self.f.fmul(product, factor)
            })
    }

    fn log2(&mut self, number: Value) -> Value {
        let is_tiny = (number, FloatPredicate::Olt, f32::MIN_POSITIVE.into());
        let scaled = self.times(number, (1 << FRACTION_BITS).into());
        let normal = self.choose(is_tiny, scaled, number);
        let scale = self.choose(is_tiny, self.float(FRACTION_BITS as f64), self.float(0.0));

        // It is two to the exponent, times a number between the square roots of 1/2 and of 2.
        let bits = self.f.bitcast(normal, self.integers);
        let least = self.integer(std::f32::consts::FRAC_1_SQRT_2.to_bits().into());
        let above = self.f.sub(bits, least);
        let exponent = self.f.ashr(above, self.integer(FRACTION_BITS));
        let taken = self.f.shl(exponent, self.integer(FRACTION_BITS));
        let near_one = self.f.sub(bits, taken);
        let near_one = self.f.bitcast(near_one, self.floats);

        // `ln x` is twice the inverse hyperbolic tangent of `(x - 1) / (x + 1)`.
        let (below, above) = (self.plus(near_one, -1.0), self.plus(near_one, 1.0));
        let tangent = self.f.fdiv(below, above);
        let square = self.f.fmul(tangent, tangent);
        let ratio = self.series(square, 4, |k| 2.0 / LN_2 / f64::from(2 * k + 1));
        let fraction = self.f.fmul(ratio, tangent);
        let exponent = self.f.sitofp(exponent, self.floats);
        let whole = self.f.fsub(exponent, scale);
        let mut result = self.f.fadd(whole, fraction);
        for (test, edge, answer) in [
            (FloatPredicate::Oeq, f64::INFINITY, f64::INFINITY),
            (FloatPredicate::Oeq, 0.0, f64::NEG_INFINITY),
            (FloatPredicate::Ult, 0.0, f64::NAN),
        ] {
            result = self.choose((number, test, edge), self.float(answer), result);
        }
        result
    }

    fn power(&mut self, base: Value, exponent: Value) -> Value {
        let logarithm = self.log2(base);
        let product = self.f.fmul(logarithm, exponent);
        let (result, one) = (self.exp2(product), self.float(1.0));
        let result = self.choose((exponent, FloatPredicate::Oeq, 0.0), one, result);
        self.choose((base, FloatPredicate::Oeq, 1.0), one, result)
    }

    fn reciprocal(&mut self, number: Value) -> Value {
        /// Taking a float's bits from these negates its exponent, and is at most 5.1% off.
        const MIRROR: i64 = 0x7ef3_11c7;
        let bits = self.f.bitcast(number, self.integers);
        let guess = self.f.sub(self.integer(MIRROR), bits);
        // Each of Newton's steps squares the error.
        (0..2).fold(self.f.bitcast(guess, self.floats), |guess, _| {
            let product = self.f.fmul(number, guess);
            let correction = self.f.fsub(self.float(2.0), product);
            self.f.fmul(guess, correction)
        })
    }
}

fn factorial(number: i32) -> f64 {
    (1..=number).map(f64::from).product()
}
