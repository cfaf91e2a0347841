//! Rust's operators, on values and variables, with a literal on either side.

use std::ops;

use lindworm_frontend::{Flags, Value, embedding};

use crate::divide::Wanted;
use crate::emitter::Emitter;
use crate::layout::{Class, Layout};
use crate::{
    Bits, Data, Index, Integer, Number, Operand, Recorder, Signed, Typed, Val, Var, Vector,
};

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
}

impl Emitter {
    fn operate(&mut self, operator: Operator, layout: &Layout, a: Value, mut b: Value) -> Value {
        if let Operator::Shl | Operator::Shr = operator {
            b = self.shift_count(layout, b);
        }
        let result = match (operator, layout.class()) {
            (Operator::Add, Some(Class::Float)) => self.fadd(a, b),
            (Operator::Add, _) => self.add(a, b),
            (Operator::Sub, Some(Class::Float)) => self.fsub(a, b),
            (Operator::Sub, _) => self.sub(a, b),
            (Operator::Mul, Some(Class::Float)) => self.fmul(a, b),
            (Operator::Mul, _) => self.mul(a, b),
            (Operator::Div, Some(Class::Float)) => self.fdiv(a, b),
            (Operator::Div, _) => self.divide(Wanted::Quotient, layout, a, b),
            (Operator::Rem, Some(Class::Float)) => self.frem(a, b),
            (Operator::Rem, _) => self.divide(Wanted::Remainder, layout, a, b),
            (Operator::BitAnd, _) => self.and(a, b),
            (Operator::BitOr, _) => self.or(a, b),
            (Operator::BitXor, _) => self.xor(a, b),
            (Operator::Shl, _) => self.shl(a, b),
            (Operator::Shr, Some(Class::Signed)) => self.ashr(a, b),
            (Operator::Shr, _) => self.lshr(a, b),
        };
        if self.is_algebraic && layout.is(Class::Float) {
            let freedoms = Flags::REASSOCIATE | Flags::CONTRACT | Flags::ALLOW_RECIPROCAL;
            self.set_flags(result, freedoms | Flags::NO_SIGNED_ZEROS);
        }
        result
    }

    /// The count modulo the width. A constant that is in range needs no mask.
    fn shift_count(&mut self, layout: &Layout, count: Value) -> Value {
        let (ty, bits) = (self.ty(layout), i64::from(layout.lane_bits()));
        if count.is_constant() && (0..bits).any(|valid| self.int(ty, valid) == count) {
            return count;
        }
        let mask = self.int(ty, bits - 1);
        self.and(count, mask)
    }
}

/// Fast math.
impl<R> Recorder<'_, R> {
    /// Lets the optimizer treat the float operators that `body` records as those of real numbers:
    /// regroup and fuse them, multiply by reciprocals, and ignore the sign of zero. A sum in a loop
    /// can then be vectorized. NaNs and infinities stay well defined.
    pub fn fast_math<T>(self, body: impl FnOnce() -> T) -> T {
        let before = std::mem::replace(&mut self.context.state().is_algebraic, true);
        let result = body();
        self.context.state().is_algebraic = before;
        result
    }
}

/// Shifts by a scalar of any integer type, modulo the width.
impl<T: Integer> Val<'_, T> {
    /// `self << count`
    #[track_caller]
    pub fn wrapping_shl(self, count: impl Index) -> Self {
        self.shift(Operator::Shl, count)
    }

    /// `self >> count`
    #[track_caller]
    pub fn wrapping_shr(self, count: impl Index) -> Self {
        self.shift(Operator::Shr, count)
    }

    #[track_caller]
    fn shift<C: Typed<Type: Integer>>(self, operator: Operator, count: C) -> Self {
        const {
            let lanes = C::Type::LAYOUT.lane_count();
            assert!(
                lanes.is_none()
                    || matches!(T::LAYOUT.lane_count(), Some(own) if own == lanes.unwrap()),
                "a vector of counts must have as many lanes as what it shifts"
            );
        }
        self.zip::<C::Type, _>(count, |f, value, count| {
            let (from, to) = (C::Type::LAYOUT, T::LAYOUT);
            let count = match (
                embedding::signed_value(f, count),
                from.lane_count(),
                to.lane_count(),
            ) {
                (Some(literal), ..) => f.int128(f.ty(to), literal & i128::from(to.lane_bits() - 1)),
                (_, None, Some(lanes)) => {
                    let lane = f.convert(count, from, to.lane());
                    f.splat(lane, lanes as u32)
                }
                _ => f.convert(count, from, to),
            };
            f.operate(operator, to, value, count)
        })
    }
}

macro_rules! operators {
    ($bound:ident, $literals:tt: $($name:ident $method:ident $assign:ident $update:ident),*) => {$(
        impl<'f, T: $bound, B: Operand<T>> ops::$name<B> for Val<'f, T> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: B) -> Self {
                self.zip(other, |f, a, b| f.operate(Operator::$name, T::LAYOUT, a, b))
            }
        }

        impl<'f, T: $bound, B: Operand<T>> ops::$name<B> for Var<'f, T> {
            type Output = Val<'f, T>;

            #[track_caller]
            fn $method(self, other: B) -> Val<'f, T> {
                ops::$name::$method(self.get(), other)
            }
        }

        impl<T: $bound, B: Operand<T>> ops::$assign<B> for Var<'_, T> {
            #[track_caller]
            fn $update(&mut self, other: B) {
                self.set(ops::$name::$method(self.get(), other));
            }
        }

        operators!(@left $bound $name $method $literals);
    )*};
    (@left $bound:ident $name:ident $method:ident [$($literal:ident)*]) => {$(
        impl<'f, T: $bound<Lane = $literal>> ops::$name<Val<'f, T>> for $literal {
            type Output = Val<'f, T>;

            #[track_caller]
            fn $method(self, other: Val<'f, T>) -> Val<'f, T> {
                other.map(|f, b| {
                    let a = f.repeated(T::LAYOUT, f.literal(self));
                    f.operate(Operator::$name, T::LAYOUT, a, b)
                })
            }
        }

        impl<'f, T: $bound<Lane = $literal>> ops::$name<Var<'f, T>> for $literal {
            type Output = Val<'f, T>;

            #[track_caller]
            fn $method(self, other: Var<'f, T>) -> Val<'f, T> {
                ops::$name::$method(self, other.get())
            }
        }
    )*};
}

impl Emitter {
    /// A constant lane in every lane of a type.
    fn repeated(&self, layout: &Layout, lane: Value) -> Value {
        match layout.is_scalar() {
            true => lane,
            false => self.aggregate(self.ty(layout), &vec![lane; layout.parts().count()]),
        }
    }
}

operators! {
    Number, [i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64]:
    Add add AddAssign add_assign,
    Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign,
    Rem rem RemAssign rem_assign
}

operators! {
    Bits, [i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize bool]:
    BitAnd bitand BitAndAssign bitand_assign,
    BitOr bitor BitOrAssign bitor_assign,
    BitXor bitxor BitXorAssign bitxor_assign
}

/// The count may have any integer type: a scalar, or a vector of as many lanes.
macro_rules! shifts {
    ($($name:ident $method:ident $assign:ident $update:ident),*) => {$(
        impl<'f, T: Integer, C: Typed<Type: Integer>> ops::$name<C> for Val<'f, T> {
            type Output = Self;

            #[track_caller]
            fn $method(self, count: C) -> Self {
                self.shift(Operator::$name, count)
            }
        }

        impl<'f, T: Integer, C: Typed<Type: Integer>> ops::$name<C> for Var<'f, T> {
            type Output = Val<'f, T>;

            #[track_caller]
            fn $method(self, count: C) -> Val<'f, T> {
                self.get().shift(Operator::$name, count)
            }
        }

        impl<T: Integer, C: Typed<Type: Integer>> ops::$assign<C> for Var<'_, T> {
            #[track_caller]
            fn $update(&mut self, count: C) {
                self.set(self.get().shift(Operator::$name, count));
            }
        }

        operators!(@left Integer $name $method [i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize]);
    )*};
}

shifts!(Shl shl ShlAssign shl_assign, Shr shr ShrAssign shr_assign);

/// A scalar on the left of `*` scales a vector. Each lane type is named, as a generic one would
/// overlap with the operators above.
macro_rules! scalings {
    ($($lane:ident)*) => {$(
        scalings!(@one $lane Val Val);
        scalings!(@one $lane Val Var);
        scalings!(@one $lane Var Val);
        scalings!(@one $lane Var Var);
    )*};
    (@one $lane:ident $left:ident $right:ident) => {
        impl<'f, const N: usize> ops::Mul<$right<'f, Vector<$lane, N>>> for $left<'f, $lane> {
            type Output = Val<'f, Vector<$lane, N>>;

            #[track_caller]
            fn mul(self, vector: $right<'f, Vector<$lane, N>>) -> Self::Output {
                vector * self
            }
        }
    };
}

scalings!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

impl<T: Signed> ops::Neg for Val<'_, T> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self.map(|f, value| {
            if T::LAYOUT.is(Class::Float) {
                return f.fneg(value);
            }
            let zero = f.int_like(value, 0);
            f.sub(zero, value)
        })
    }
}

impl<T: Bits> ops::Not for Val<'_, T> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        self.map(|f, value| {
            let ones = f.int_like(value, -1);
            f.xor(value, ones)
        })
    }
}

impl<'f, T: Signed> ops::Neg for Var<'f, T> {
    type Output = Val<'f, T>;

    #[track_caller]
    fn neg(self) -> Val<'f, T> {
        -self.get()
    }
}

impl<'f, T: Bits> ops::Not for Var<'f, T> {
    type Output = Val<'f, T>;

    #[track_caller]
    fn not(self) -> Val<'f, T> {
        !self.get()
    }
}
