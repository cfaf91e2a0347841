//! Every operation that works lane by lane, against Rust, on scalars and vectors.

use lindworm::reactor::*;

use crate::lanewise::check;
use crate::routines;

/// Each row is the recorded expression, and Rust's if that is spelled differently.
macro_rules! rows {
    ($ty:ty => $result:ty, |$a:ident, $b:ident| $($recorded:expr $(=> $rust:expr)?;)*) => {$(
        #[allow(unused_variables)]
        check::<$ty, $result>(
            stringify!($recorded),
            |$a, $b| $recorded,
            |$a, $b| rows!(@last $recorded $(, $rust)?).into(),
        );
    )*};
    (@last $($rust:expr)?) => { $($rust)? };
    (@last $recorded:expr, $rust:expr) => { $rust };
}

macro_rules! comparisons {
    ($ty:ty) => {
        rows! { $ty => <$ty as Primitive>::Mask, |a, b|
            a.eq(b) => a == b; a.ne(b) => a != b; a.lt(b) => a < b;
            a.le(b) => a <= b; a.gt(b) => a > b; a.ge(b) => a >= b;
        }
    };
}

macro_rules! integers {
    ($($test:ident: $lane:ty, $ty:ty;)*) => {$(
        #[test]
        fn $test() {
            comparisons!($ty);
            rows! { $ty => $ty, |a, b|
                a + b => a.wrapping_add(b); a - b => a.wrapping_sub(b); a * b => a.wrapping_mul(b);
                a / b => a.checked_div(b); a % b => a.checked_rem(b);
                a & b; a | b; a ^ b; !a; a.min(b); a.max(b); a.clamp(3, 100); a.swap_bytes();
                a << b => a.wrapping_shl(b as u32); a >> b => a.wrapping_shr(b as u32);
                (a >> 3) ^ (a << 1) ^ (a / 7) ^ (a % 8) ^ (5 & b);
                a << 65 => a.wrapping_shl(65); 9 - a => (9 as $lane).wrapping_sub(a);
                a.rotate_left(b) => a.rotate_left(b as u32);
                a.rotate_right(b) => a.rotate_right(b as u32);
                a.count_ones() => a.count_ones() as $lane;
                a.leading_zeros() => a.leading_zeros() as $lane;
                a.trailing_zeros() => a.trailing_zeros() as $lane;
                a.saturating_add(b); a.saturating_sub(b);
                a.overflowing_add(b).0; a.overflowing_sub(b).0; a.overflowing_mul(b).0;
                a.average(b) => (a >> 1) + (b >> 1) + ((a | b) & 1);
                a.mul_high(b) => high_half(a as u128, b as u128, <$lane>::BITS, <$lane>::MIN != 0) as $lane;
                a.lt(b).select(a ^ 1, b) => if a < b { a ^ 1 } else { b };
            }
            rows! { $ty => <$ty as Primitive>::Mask, |a, b|
                a.overflowing_add(b).1; a.overflowing_sub(b).1; a.overflowing_mul(b).1;
            }
        }
    )*};
}

/// Of operands that are extended to 128 bits.
fn high_half(a: u128, b: u128, bits: u32, is_signed: bool) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    let excess = |a: u128, b: u128| if is_signed { (a >> 127) * b } else { 0 };
    match bits {
        128 => high.wrapping_sub(excess(a, b)).wrapping_sub(excess(b, a)),
        _ => low >> bits,
    }
}

integers! {
    i8s: i8, i8; u8s: u8, u8; i16s: i16, i16; u16s: u16, u16; i32s: i32, i32; u32s: u32, u32;
    i64s: i64, i64; u64s: u64, u64; i128s: i128, i128; u128s: u128, u128;
    u8x4: u8, Vector<u8, 4>; i8x16: i8, Vector<i8, 16>; u8x32: u8, Vector<u8, 32>;
    i16x8: i16, Vector<i16, 8>; u16x2: u16, Vector<u16, 2>; u32x4: u32, Vector<u32, 4>;
    i32x8: i32, Vector<i32, 8>; i64x4: i64, Vector<i64, 4>;
}

macro_rules! floats {
    ($($test:ident: $lane:ty, $ty:ty;)*) => {$(
        #[test]
        fn $test() {
            comparisons!($ty);
            rows! { $ty => $ty, |a, b|
                a + b; a - b; a * b; a / b; a % b; -a; 1.5 - a * 2.0; a.abs(); a.copysign(b);
                a.min(b) + 0.0 => a.min(b) + 0.0; a.max(b) + 0.0 => a.max(b) + 0.0;
                a.sqrt(); a.recip(); a.recip_sqrt() => a.sqrt().recip(); a.mul_add(b, a);
                a.floor(); a.ceil(); a.trunc(); a.round(); a.round_ties_even(); a.fract();
                a.sin(); a.cos(); a.tan(); a.asin(); a.acos(); a.atan(); a.atan2(b);
                a.sinh(); a.cosh(); a.tanh(); a.exp(); a.exp2(); a.powf(b);
                a.ln(); a.log2(); a.log10();
            }
            rows! { $ty => <$ty as Primitive>::Mask, |a, b| a.is_nan(); a.is_infinite(); }
        }
    )*};
}

floats! {
    f32s: f32, f32; f64s: f64, f64; f32x2: f32, Vector<f32, 2>; f32x4: f32, Vector<f32, 4>;
    f32x8: f32, Vector<f32, 8>; f64x4: f64, Vector<f64, 4>;
}

/// Rust has formulas of its own for these, so the last digits may differ.
#[test]
fn inverse_hyperbolic_functions() {
    for routine in routines!(|f: Recorder<Vector<f32, 3>>, x: Val<f64>| {
        let pair = x.cast::<f32>().splat::<2>();
        let lanes = [
            x.asinh().cast(),
            (pair + 1.0).acosh().lane(1),
            pair.atanh().lane(0),
        ];
        f.ret(f.vector(lanes));
    }) {
        for x in [0.0_f64, 0.25, 0.5, 0.875] {
            let expected = [x.asinh(), (x + 1.0).acosh(), x.atanh()];
            for (found, expected) in unsafe { routine(x) }.0.into_iter().zip(expected) {
                assert!((f64::from(found) - expected).abs() < 1e-6);
            }
        }
    }
}

#[test]
fn signs_and_booleans() {
    macro_rules! signed {
        ($($ty:ty),*) => {$(
            rows! { $ty => $ty, |a, b| -a => a.wrapping_neg(); a.abs() => a.wrapping_abs(); }
        )*};
    }
    signed!(i8, i16, i32, i64, i128, isize, Vector<i16, 4>, Vector<i32, 8>);
    rows! { bool => bool, |a, b| a & b; a | b; a ^ b; !a; true ^ a; }
    rows! { Vector<bool, 8> => Vector<bool, 8>, |a, b| a & b; a | b; a ^ b; !a; }
}

#[test]
fn casts() {
    macro_rules! casts {
        ($($from:ident)*) => {$(
            casts!(@from $from: i8 u16 i32 u32 i64 u64 i128 u128 f32 f64);
            rows! { $from => bool, |a, b| a.cast() => a != 0 as $from; }
        )*};
        (@from $from:ident: $($to:ident)*) => {$(
            rows! { $from => $to, |a, b| a.cast() => a as $to; }
        )*};
    }
    casts!(i8 u8 i16 i32 u32 i64 usize i128 u128 f32 f64);
    macro_rules! vectors {
        ($($from:ident $to:ident $lanes:literal),*) => {$(
            rows! { Vector<$from, $lanes> => Vector<$to, $lanes>, |a, b| a.cast() => a as $to; }
        )*};
    }
    vectors!(u8 f32 8, f32 u8 8, f32 i32 4, f32 u32 8, u32 f32 4, i16 i64 4, i32 i8 8, f64 f32 4);
    vectors!(bool i32 4, i64 f64 2, f64 i32 4);
    rows! { bool => i8, |a, b| a.cast() => i8::from(a); }
    rows! { f32 => u32, |a, b| a.bitcast() => a.to_bits(); }
    rows! { Vector<u64, 4> => Vector<f64, 4>, |a, b| a.bitcast() => f64::from_bits(a); }
    rows! { Vector<f32, 4> => Vector<i32, 4>, |a, b| a.round_int() => a.round_ties_even() as i32; }
}

#[test]
fn halves() {
    let to_half = routines!(|f: Recorder<Half>, x: Val<f32>| f.ret(x.cast::<Half>()));
    let to_float = routines!(|f: Recorder<f64>, x: Val<Half>| f.ret(x.cast::<f64>()));
    for (to_half, to_float) in to_half.into_iter().zip(to_float) {
        for (float, bits) in [(1.0, 0x3c00), (-2.5, 0xc100), (65504.0, 0x7bff)] {
            assert_eq!(unsafe { to_half(float) }, Half(bits));
            assert_eq!(unsafe { to_float(Half(bits)) }, f64::from(float));
        }
        assert_eq!(unsafe { to_half(1e9) }, Half(0x7c00));
    }
    rows! { Vector<i8, 4> => Vector<i16, 4>, |a, b|
        a.cast::<Vector<Half, 4>>().cast() => i16::from(a);
    }
}

#[test]
fn checked_arithmetic() {
    macro_rules! checked {
        ($($ty:ty),*) => {$(
            checked!(@each $ty: checked_add checked_sub checked_mul checked_div checked_rem);
        )*};
        (@each $ty:ty: $($method:ident)*) => {$(
            for routine in routines!(|f: Recorder<bool>, a: Val<$ty>, b: Val<$ty>, out: Val<*mut $ty>| {
                out.store(a.$method(b, || f.ret(false)));
                f.ret(true);
            }) {
                let edges = <$ty as crate::lanewise::Sample>::edges();
                for (&a, &b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
                    let mut out = 0;
                    assert_eq!(unsafe { routine(a, b, &mut out) }.then_some(out), a.$method(b));
                }
            }
        )*};
    }
    checked!(i8, u32, i64, i128);
}
