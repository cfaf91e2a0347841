//! The Rust types that routines compute with, and the traits that say which operations each has.

use crate::layout::{Class, Layout, Shape};

/// A type that a routine can hold: a number, `bool`, [`Half`], [`Vector`], raw pointer,
/// `extern "C"` function pointer or an `Option` of one, array, `()`, `PhantomData`, or a struct or
/// enum with [`#[derive(Data)]`](macro@crate::Data). It may have lifetimes.
///
/// # Safety
///
/// Only the derive may implement this.
pub unsafe trait Data: Copy {
    #[doc(hidden)]
    const LAYOUT: &'static Layout;
}

/// `N` lanes that are computed on at once. Any count works; 128 or 256 bits in all are fastest.
///
/// It is aligned only as its lanes are, so any `N` elements of a slice can be loaded as one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Vector<T, const N: usize>(pub [T; N]);

/// The bits of an IEEE 16-bit float. A routine [casts](crate::Val::cast) it to compute with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Half(pub u16);

pub trait Sealed {}

/// A [`Lane`], or a [`Vector`] of them.
pub trait Primitive: Data + Sealed {
    /// The type itself, or that of its lanes.
    type Lane: Lane;
    /// What a comparison gives: `bool`, or a vector of as many `bool`s.
    type Mask: Bits;
}

/// A number, `bool` or [`Half`]: what a [`Vector`] can hold.
pub trait Lane: Primitive<Lane = Self, Mask = bool> {}

/// An integer, `f32` or `f64`, or a vector of them.
pub trait Number: Primitive {}

/// An integer of 8 to 128 bits, or a vector of them.
pub trait Integer: Number + Bits {}

/// `f32` or `f64`, or a vector of them.
pub trait Float: Signed {}

/// A [`Number`] that can be negative.
pub trait Signed: Number {}

/// An [`Integer`], a `bool` or a vector of `bool`s: what has `&`, `|`, `^` and `!`.
pub trait Bits: Primitive {}

/// An integer of up to 64 bits.
pub trait Atomic: Integer + Lane {}

macro_rules! lanes {
    ($class:ident, $traits:tt: $($ty:ty),*) => {$(
        // SAFETY: The class is this scalar's.
        unsafe impl Data for $ty {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Shape::Scalar(Class::$class));
        }

        impl Primitive for $ty {
            type Lane = Self;
            type Mask = bool;
        }

        lanes!(@mark $ty, [Sealed Lane]);
        lanes!(@mark $ty, $traits);
    )*};
    (@mark $ty:ty, [$($name:ident)*]) => {$(impl $name for $ty {})*};
}

lanes!(Bool, [Bits]: bool);
lanes!(Half, []: Half);
lanes!(Signed, [Number Integer Bits Signed Atomic]: i8, i16, i32, i64, isize);
lanes!(Signed, [Number Integer Bits Signed]: i128);
lanes!(Unsigned, [Number Integer Bits Atomic]: u8, u16, u32, u64, usize);
lanes!(Unsigned, [Number Integer Bits]: u128);
lanes!(Float, [Number Float Signed]: f32, f64);

// SAFETY: It is `repr(C)` around `N` lanes.
unsafe impl<T: Lane, const N: usize> Data for Vector<T, N> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Shape::Vector(T::LAYOUT, N));
}

impl<T: Lane, const N: usize> Primitive for Vector<T, N> {
    type Lane = T;
    type Mask = Vector<bool, N>;
}

impl<T: Lane, const N: usize> Sealed for Vector<T, N> {}
impl<T: Lane + Number, const N: usize> Number for Vector<T, N> {}
impl<T: Lane + Integer, const N: usize> Integer for Vector<T, N> {}
impl<T: Lane + Float, const N: usize> Float for Vector<T, N> {}
impl<T: Lane + Signed, const N: usize> Signed for Vector<T, N> {}
impl<T: Lane + Bits, const N: usize> Bits for Vector<T, N> {}

// SAFETY: It is `N` elements.
unsafe impl<T: Data, const N: usize> Data for [T; N] {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Shape::Array(T::LAYOUT, N));
}

// SAFETY: It has no bytes.
unsafe impl Data for () {
    const LAYOUT: &'static Layout = &Layout::structure::<Self>(&[]);
}

// SAFETY: It has no bytes.
unsafe impl<T: ?Sized> Data for std::marker::PhantomData<T> {
    const LAYOUT: &'static Layout = <()>::LAYOUT;
}

pub(crate) const POINTER: &Layout = &Layout::of::<*const u8>(Shape::Scalar(Class::Pointer));

// SAFETY: `T` is sized, so this is one address.
unsafe impl<T> Data for *const T {
    const LAYOUT: &'static Layout = POINTER;
}

// SAFETY: `T` is sized, so this is one address.
unsafe impl<T> Data for *mut T {
    const LAYOUT: &'static Layout = POINTER;
}
