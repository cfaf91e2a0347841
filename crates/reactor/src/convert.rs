//! Conversions between numbers, and between their bits.

use std::cmp::Ordering;

use lindworm_frontend::{FloatPredicate, IntPredicate, Type, Value};

use crate::emitter::{Context, Emitter};
use crate::layout::{Class, Layout};
use crate::{Data, Float, Index, Integer, Lane, Primitive, Val};

/// Conversions.
impl<'f, T: Primitive> Val<'f, T> {
    /// Rust's `as`, to a type with as many lanes. A float saturates at an integer's limits, and a
    /// NaN becomes 0. A number is `true` if it is not zero.
    ///
    /// ```compile_fail,E0271
    /// # use lindworm::reactor::*;
    /// fn convert(a: Val<Vector<u8, 4>>) { a.cast::<Vector<f32, 8>>(); }
    /// ```
    #[track_caller]
    pub fn cast<U: Primitive<Mask = T::Mask>>(self) -> Val<'f, U> {
        self.map(|f, value| f.convert(value, T::LAYOUT, U::LAYOUT))
    }

    /// The same bits as another type of the same size, neither of which holds `bool`s.
    ///
    /// ```compile_fail,E0080
    /// # use lindworm::reactor::*;
    /// lindworm::Jit::new().function(|f: Recorder<u64>, x: Val<f32>| f.ret(x.bitcast::<u64>()));
    /// ```
    #[track_caller]
    pub fn bitcast<U: Primitive>(self) -> Val<'f, U> {
        const {
            assert!(size_of::<T>() == size_of::<U>(), "the sizes differ");
            let classes = (T::LAYOUT.class(), U::LAYOUT.class());
            let has_bools = matches!(classes, (Some(Class::Bool), _) | (_, Some(Class::Bool)));
            assert!(!has_bools, "use `cast` for `bool`s");
        }
        self.map(|f, value| {
            let ty = f.ty(U::LAYOUT);
            f.bitcast(value, ty)
        })
    }
}

impl<'f, T: Integer + Lane> Val<'f, T> {
    /// The same number as another integer type. `failed` runs if it does not fit, and unless that
    /// leaves, the result is [`cast`](Self::cast)'s.
    #[track_caller]
    pub fn checked_cast<U: Integer + Lane>(self, failed: impl FnOnce()) -> Val<'f, U> {
        let result = self.cast::<U>();
        let changes_sign = self.is_below_zero() ^ result.is_below_zero();
        self.context
            .when(result.cast::<T>().ne(self) | changes_sign, failed);
        result
    }

    #[track_caller]
    fn is_below_zero(self) -> Val<'f, bool> {
        let zero: Self = self.map(|f, number| f.int_like(number, 0));
        self.lt(zero)
    }
}

impl<'f, T: Float> Val<'f, T> {
    /// Rounds toward zero with no test. Whoever calls the routine vouches that each lane fits.
    #[track_caller]
    pub fn to_int_unchecked<U: Integer<Mask = T::Mask>>(self) -> Val<'f, U> {
        self.map(|f, value| {
            let ty = f.ty(U::LAYOUT);
            match U::LAYOUT.is(Class::Signed) {
                true => f.fptosi(value, ty),
                false => f.fptoui(value, ty),
            }
        })
    }
}

impl Context {
    /// An index as an `i64`.
    #[track_caller]
    pub(crate) fn index<I: Index>(&self, index: I) -> Value {
        let index = index.record(self);
        self.emit().convert(index, I::Type::LAYOUT, i64::LAYOUT)
    }
}

impl Emitter {
    /// Converts each lane of a value. Only the lanes of `to` matter.
    pub fn convert(&mut self, value: Value, from: &Layout, to: &Layout) -> Value {
        let lanes_of = |lane| from.with_lane(self, lane);
        let (source, target) = (self.ty(from), lanes_of(self.ty(to.lane())));
        let (half, double) = (lanes_of(Type::HALF), lanes_of(Type::DOUBLE));
        if from.is(Class::Half) == to.is(Class::Half) && source == target {
            return value;
        }
        if from.is(Class::Half) {
            let half = self.bitcast(value, half);
            let single = from.with_lane(self, Type::FLOAT);
            let single = self.fpext(half, single);
            return self.convert_number(single, f32::LAYOUT, to, target);
        }
        if to.is(Class::Half) {
            // An integer that a double would round is far too large for a half.
            let float = match from.is(Class::Float) {
                true => value,
                false => self.convert_number(value, from, f64::LAYOUT, double),
            };
            let half = self.fptrunc(float, half);
            return self.bitcast(half, target);
        }
        self.convert_number(value, from, to, target)
    }

    fn convert_number(&mut self, value: Value, from: &Layout, to: &Layout, ty: Type) -> Value {
        let source = self.type_of(value);
        let change = to.lane_bits().cmp(&from.lane_bits());
        let zero = self.zero(source);
        match (from.class(), to.class(), change) {
            (Some(Class::Float), Some(Class::Bool), _) => {
                self.fcmp(FloatPredicate::Une, value, zero)
            }
            (_, Some(Class::Bool), _) => self.icmp(IntPredicate::Ne, value, zero),
            (Some(Class::Float), Some(Class::Float), Ordering::Less) => self.fptrunc(value, ty),
            (Some(Class::Float), Some(Class::Float), Ordering::Equal) => value,
            (Some(Class::Float), Some(Class::Float), _) => self.fpext(value, ty),
            (Some(Class::Float), Some(Class::Signed), _) => {
                self.intrinsic("llvm.fptosi.sat", &[ty, source], &[value])
            }
            (Some(Class::Float), ..) => self.intrinsic("llvm.fptoui.sat", &[ty, source], &[value]),
            (Some(Class::Signed), Some(Class::Float), _) => self.sitofp(value, ty),
            (_, Some(Class::Float), _) => self.uitofp(value, ty),
            (_, _, Ordering::Less) => self.trunc(value, ty),
            (Some(Class::Signed), ..) => self.sext(value, ty),
            _ => self.zext(value, ty),
        }
    }
}
