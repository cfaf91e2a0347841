//! Functions of floating-point numbers.

use lindworm_frontend::{FloatPredicate, Value};

use crate::emitter::Emitter;
use crate::layout::Layout;
use crate::{Float, Integer, Operand, Val};

macro_rules! functions {
    ($($method:ident $intrinsic:literal $meaning:literal;)*) => {$(
        #[doc = $meaning]
        #[track_caller]
        pub fn $method(self) -> Self {
            self.map(|f, value| f.apply(concat!("llvm.", $intrinsic), &[value]))
        }
    )*};
}

/// Floating-point numbers. What the processor lacks calls the C library, once for each lane.
impl<'f, T: Float> Val<'f, T> {
    functions! {
        sqrt "sqrt" "The square root.";
        floor "floor" "Rounds down.";
        ceil "ceil" "Rounds up.";
        trunc "trunc" "Rounds towards zero.";
        round "round" "Rounds to the nearest integer, and halves away from zero.";
        round_ties_even "roundeven" "Rounds to the nearest integer, and halves to the even one.";
        sin "sin" "The sine of an angle in radians.";
        cos "cos" "The cosine of an angle in radians.";
        tan "tan" "The tangent of an angle in radians.";
        asin "asin" "The inverse sine.";
        acos "acos" "The inverse cosine.";
        atan "atan" "The inverse tangent.";
        sinh "sinh" "The hyperbolic sine.";
        cosh "cosh" "The hyperbolic cosine.";
        tanh "tanh" "The hyperbolic tangent.";
        exp "exp" "*e* to this power.";
        exp2 "exp2" "Two to this power.";
        ln "log" "The natural logarithm.";
        log2 "log2" "The logarithm to base 2.";
        log10 "log10" "The logarithm to base 10.";
    }

    /// The inverse hyperbolic sine.
    #[track_caller]
    pub fn asinh(self) -> Self {
        self.map(|f, value| f.call_library("asinh", T::LAYOUT, value))
    }

    /// The inverse hyperbolic cosine.
    #[track_caller]
    pub fn acosh(self) -> Self {
        self.map(|f, value| f.call_library("acosh", T::LAYOUT, value))
    }

    /// The inverse hyperbolic tangent.
    #[track_caller]
    pub fn atanh(self) -> Self {
        self.map(|f, value| f.call_library("atanh", T::LAYOUT, value))
    }

    /// The angle of the point (`x`, `self`).
    #[track_caller]
    pub fn atan2(self, x: impl Operand<T>) -> Self {
        self.apply("llvm.atan2", x)
    }

    /// This to a power.
    #[track_caller]
    pub fn powf(self, exponent: impl Operand<T>) -> Self {
        self.apply("llvm.pow", exponent)
    }

    /// This number with the sign of another.
    #[track_caller]
    pub fn copysign(self, sign: impl Operand<T>) -> Self {
        self.apply("llvm.copysign", sign)
    }

    /// `self * factor + addend`, rounded once.
    #[track_caller]
    pub fn mul_add(self, factor: impl Operand<T>, addend: impl Operand<T>) -> Self {
        let factor = factor.record(self.context);
        self.zip(addend, |f, a, addend| {
            f.apply("llvm.fma", &[a, factor, addend])
        })
    }

    /// `1.0 / self`
    #[track_caller]
    pub fn recip(self) -> Self {
        self.number(1.0) / self
    }

    /// `1.0 / self.sqrt()`
    #[track_caller]
    pub fn recip_sqrt(self) -> Self {
        self.sqrt().recip()
    }

    /// `self - self.trunc()`, which has the sign of `self`.
    #[track_caller]
    pub fn fract(self) -> Self {
        self - self.trunc()
    }

    /// `self.round_ties_even().cast()`
    #[track_caller]
    pub fn round_int<U: Integer<Mask = T::Mask>>(self) -> Val<'f, U> {
        self.round_ties_even().cast()
    }

    /// Whether this is a NaN.
    #[track_caller]
    pub fn is_nan(self) -> Val<'f, T::Mask> {
        self.map(|f, value| f.fcmp(FloatPredicate::Uno, value, value))
    }

    /// Whether this is either infinity.
    #[track_caller]
    pub fn is_infinite(self) -> Val<'f, T::Mask> {
        self.abs().eq(self.number(f64::INFINITY))
    }

    fn number(self, number: f64) -> Self {
        self.context.make(|f| f.float(f.ty(T::LAYOUT), number))
    }
}

impl Emitter {
    /// Calls a function of the C library that LLVM has no intrinsic for.
    fn call_library(&mut self, name: &str, layout: &Layout, mut value: Value) -> Value {
        let lane = layout.lane();
        let suffix = if lane.size == 4 { "f" } else { "" };
        let signature = crate::call::signature(&[lane], lane);
        let function = self.declare_c(&format!("{name}{suffix}"), &signature);
        if layout.is_scalar() {
            return self.call(function, &[value]);
        }
        for index in 0..layout.parts().count() {
            let index = self.literal(index);
            let argument = self.extract_element(value, index);
            let result = self.call(function, &[argument]);
            value = self.insert_element(value, result, index);
        }
        value
    }
}
