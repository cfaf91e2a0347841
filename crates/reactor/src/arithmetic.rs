//! Comparisons, choices, and the integer operations that have no operator.

use lindworm_frontend::{Flags, FloatPredicate, IntPredicate, Type, Value};

use crate::emitter::Emitter;
use crate::layout::{Class, Layout};
use crate::{Integer, Lane, Number, Operand, Signed, Typed, Val};

macro_rules! comparisons {
    ($($method:ident $sign:literal $signed:ident $unsigned:ident $float:ident;)*) => {$(
        #[doc = concat!("`self ", $sign, " other`")]
        #[track_caller]
        pub fn $method(self, other: impl Operand<T>) -> Val<'f, T::Mask> {
            self.zip(other, |f, a, b| match T::LAYOUT.class() {
                Some(Class::Float) => f.fcmp(FloatPredicate::$float, a, b),
                Some(Class::Signed) => f.icmp(IntPredicate::$signed, a, b),
                _ => f.icmp(IntPredicate::$unsigned, a, b),
            })
        }
    )*};
}

/// Comparisons. They are methods, because Rust's operators must give a `bool` at once.
impl<'f, T: Number> Val<'f, T> {
    comparisons! {
        eq "==" Eq Eq Oeq;
        ne "!=" Ne Ne Une;
        lt "<" Slt Ult Olt;
        le "<=" Sle Ule Ole;
        gt ">" Sgt Ugt Ogt;
        ge ">=" Sge Uge Oge;
    }

    /// The lesser of two numbers. A NaN gives way to the other. As in Rust, of two zeros it is either.
    #[track_caller]
    pub fn min(self, other: impl Operand<T>) -> Self {
        self.extreme(
            T::LAYOUT.choose("llvm.smin", "llvm.umin", "llvm.minnum"),
            other,
        )
    }

    /// The greater of two numbers. A NaN gives way to the other. As in Rust, of two zeros it is either.
    #[track_caller]
    pub fn max(self, other: impl Operand<T>) -> Self {
        self.extreme(
            T::LAYOUT.choose("llvm.smax", "llvm.umax", "llvm.maxnum"),
            other,
        )
    }

    #[track_caller]
    fn extreme(self, intrinsic: &str, other: impl Operand<T>) -> Self {
        self.zip(other, |f, a, b| {
            let result = f.apply(intrinsic, &[a, b]);
            if T::LAYOUT.is(Class::Float) {
                f.set_flags(result, Flags::NO_SIGNED_ZEROS);
            }
            result
        })
    }

    /// The nearest number from `low` to `high`; a NaN stays one. Traps unless `low <= high`.
    #[track_caller]
    pub fn clamp(self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        let (low, high): (Self, Self) = (self.sibling(low), self.sibling(high));
        let is_reversed = (!low.le(high)).raw();
        self.context.emit().trap_if(is_reversed);
        if !T::LAYOUT.is(Class::Float) {
            return self.max(low).min(high);
        }
        let bounded = |value: Self, is_past: Val<T::Mask>, bound: Self| -> Self {
            let is_past = is_past.raw();
            bound.zip::<T, T>(value, |f, bound, value| f.select(is_past, bound, value))
        };
        let raised = bounded(self, self.lt(low), low);
        bounded(raised, raised.gt(high), high)
    }

    #[track_caller]
    pub(crate) fn apply(self, intrinsic: &str, other: impl Operand<T>) -> Self {
        self.zip(other, |f, a, b| f.apply(intrinsic, &[a, b]))
    }
}

impl<'f> Val<'f, bool> {
    /// `self == other`
    #[track_caller]
    pub fn eq(self, other: impl Operand<bool>) -> Self {
        self.zip(other, |f, a, b| f.icmp(IntPredicate::Eq, a, b))
    }

    /// The same condition, with a hint that it mostly holds.
    #[track_caller]
    pub fn likely(self) -> Self {
        self.zip::<bool, _>(true, |f, condition, usual| {
            f.apply("llvm.expect", &[condition, usual])
        })
    }

    /// One of two values, without a branch.
    #[track_caller]
    pub fn select<V: Typed>(self, if_true: V, if_false: impl Operand<V::Type>) -> Val<'f, V::Type> {
        let if_true = if_true.record(self.context);
        self.zip(if_false, |f, test, if_false| {
            f.select(test, if_true, if_false)
        })
    }
}

impl<T: Signed> Val<'_, T> {
    /// The absolute value. The least integer stays as it is.
    #[track_caller]
    pub fn abs(self) -> Self {
        self.map(|f, value| match T::LAYOUT.is(Class::Float) {
            true => f.apply("llvm.fabs", &[value]),
            false => f.apply_totally("llvm.abs", value),
        })
    }
}

/// Integers. A count of bits has the type of the integer itself.
impl<'f, T: Integer> Val<'f, T> {
    /// The number of bits that are set.
    #[track_caller]
    pub fn count_ones(self) -> Self {
        self.map(|f, value| f.apply("llvm.ctpop", &[value]))
    }

    /// The number of zeros above the highest one.
    #[track_caller]
    pub fn leading_zeros(self) -> Self {
        self.map(|f, value| f.apply_totally("llvm.ctlz", value))
    }

    /// The number of zeros below the lowest one.
    #[track_caller]
    pub fn trailing_zeros(self) -> Self {
        self.map(|f, value| f.apply_totally("llvm.cttz", value))
    }

    /// The bytes in reverse order.
    #[track_caller]
    pub fn swap_bytes(self) -> Self {
        self.map(|f, value| match T::LAYOUT.lane_bits() {
            8 => value,
            _ => f.apply("llvm.bswap", &[value]),
        })
    }

    /// Shifts left, and brings the bits that leave back in.
    #[track_caller]
    pub fn rotate_left(self, count: impl Operand<T>) -> Self {
        self.zip(count, |f, a, count| f.apply("llvm.fshl", &[a, a, count]))
    }

    /// Shifts right, and brings the bits that leave back in.
    #[track_caller]
    pub fn rotate_right(self, count: impl Operand<T>) -> Self {
        self.zip(count, |f, a, count| f.apply("llvm.fshr", &[a, a, count]))
    }

    /// The sum, held to the type's range.
    #[track_caller]
    pub fn saturating_add(self, other: impl Operand<T>) -> Self {
        self.apply(Self::by_sign("llvm.sadd.sat", "llvm.uadd.sat"), other)
    }

    /// The difference, held to the type's range.
    #[track_caller]
    pub fn saturating_sub(self, other: impl Operand<T>) -> Self {
        self.apply(Self::by_sign("llvm.ssub.sat", "llvm.usub.sat"), other)
    }

    /// The upper half of the full product.
    #[track_caller]
    pub fn mul_high(self, other: impl Operand<T>) -> Self {
        self.zip(other, |f, a, b| {
            let (a, b) = (f.double_width(T::LAYOUT, a), f.double_width(T::LAYOUT, b));
            let (product, ty) = (f.mul(a, b), f.ty(T::LAYOUT));
            let bits = f.int_like(product, T::LAYOUT.lane_bits().into());
            let high = f.lshr(product, bits);
            f.trunc(high, ty)
        })
    }

    /// The mean, rounded up, which cannot overflow.
    #[track_caller]
    pub fn average(self, other: impl Operand<T>) -> Self {
        let other: Self = self.sibling(other);
        let one: Self = self.map(|f, value| f.int_like(value, 1));
        (self | other) - ((self ^ other) >> one)
    }

    /// The wrapped sum, and whether it overflowed.
    #[track_caller]
    pub fn overflowing_add(self, other: impl Operand<T>) -> (Self, Val<'f, T::Mask>) {
        self.overflowing("llvm.sadd.with.overflow", "llvm.uadd.with.overflow", other)
    }

    /// The wrapped difference, and whether it overflowed.
    #[track_caller]
    pub fn overflowing_sub(self, other: impl Operand<T>) -> (Self, Val<'f, T::Mask>) {
        self.overflowing("llvm.ssub.with.overflow", "llvm.usub.with.overflow", other)
    }

    /// The wrapped product, and whether it overflowed.
    #[track_caller]
    pub fn overflowing_mul(self, other: impl Operand<T>) -> (Self, Val<'f, T::Mask>) {
        self.overflowing("llvm.smul.with.overflow", "llvm.umul.with.overflow", other)
    }

    #[track_caller]
    fn overflowing(
        self,
        signed: &'static str,
        unsigned: &'static str,
        other: impl Operand<T>,
    ) -> (Self, Val<'f, T::Mask>) {
        let both = self.apply(Self::by_sign(signed, unsigned), other);
        let result = both.map(|f, both| f.extract_value(both, &[0]));
        (result, both.map(|f, both| f.extract_value(both, &[1])))
    }

    fn by_sign(signed: &'static str, unsigned: &'static str) -> &'static str {
        T::LAYOUT.choose(signed, unsigned, unsigned)
    }
}

/// Checked arithmetic. Where Rust gives `None`, the routine runs the branch `failed`, which usually
/// returns or leaves a loop. If it does not, the result is some number of no meaning.
impl<T: Integer + Lane> Val<'_, T> {
    /// The sum, unless it overflows.
    #[track_caller]
    pub fn checked_add(self, other: impl Operand<T>, failed: impl FnOnce()) -> Self {
        let (sum, overflowed) = self.overflowing_add(other);
        self.context.when(overflowed, failed);
        sum
    }

    /// The difference, unless it overflows.
    #[track_caller]
    pub fn checked_sub(self, other: impl Operand<T>, failed: impl FnOnce()) -> Self {
        let (difference, overflowed) = self.overflowing_sub(other);
        self.context.when(overflowed, failed);
        difference
    }

    /// The product, unless it overflows.
    #[track_caller]
    pub fn checked_mul(self, other: impl Operand<T>, failed: impl FnOnce()) -> Self {
        let (product, overflowed) = self.overflowing_mul(other);
        self.context.when(overflowed, failed);
        product
    }
}

impl Emitter {
    /// Calls an intrinsic whose second argument could make its edge case poison.
    fn apply_totally(&mut self, name: &str, value: Value) -> Value {
        self.apply(name, &[value, self.bool(false)])
    }

    fn double_width(&mut self, layout: &Layout, value: Value) -> Value {
        let wide = layout.with_lane(self, Type::int(2 * layout.lane_bits()));
        match layout.is(Class::Signed) {
            true => self.sext(value, wide),
            false => self.zext(value, wide),
        }
    }
}
