//! Objects that C holds by their addresses, such as builders and engines.

use std::ptr;

use lindworm_ir::{Error, Result};

use super::{Argument, OrStop, Output};
use crate::context::Scope;

pub trait Object {
    /// The context that its ids belong to.
    #[inline]
    fn scope(&self) -> Option<Scope> {
        None
    }
}

impl Object for Error {}

/// The address of an object that stays its owner's. It may be null.
#[repr(transparent)]
pub struct Lent<T>(*const T);

impl<T> Lent<T> {
    pub const NULL: Self = Self(ptr::null());

    pub fn of(object: &T) -> Self {
        Self(object)
    }
}

impl<T> Output for Lent<T> {
    type Raw = *const T;

    fn into_c(self, _: Scope) -> *const T {
        self.0
    }
}

macro_rules! pointers {
    ($($ty:ty, |$raw:ident| $convert:expr;)*) => {$(
        impl<T: Object> Argument for Option<$ty> {
            type Raw = *mut T;

            #[inline]
            unsafe fn scope(raw: *mut T) -> Option<Scope> {
                // SAFETY: C passes null or a living object.
                unsafe { raw.as_ref() }?.scope()
            }

            #[inline]
            unsafe fn from_c($raw: *mut T, _: Scope) -> Self {
                // SAFETY: As above. The declaration says who owns it, and whether it may change.
                unsafe { $convert }
            }
        }

        impl<T: Object> Argument for $ty {
            type Raw = *mut T;

            #[inline]
            unsafe fn scope(raw: *mut T) -> Option<Scope> {
                // SAFETY: The caller's promise.
                unsafe { Option::<$ty>::scope(raw) }
            }

            #[inline]
            unsafe fn from_c(raw: *mut T, scope: Scope) -> Self {
                // SAFETY: The caller's promise.
                let object = unsafe { Option::<$ty>::from_c(raw, scope) }.or_stop("an argument is null");
                if T::scope(&object).is_some_and(|own| own != scope) {
                    stop!("the arguments belong to different contexts");
                }
                object
            }
        }
    )*};
}

pointers! {
    &T, |raw| raw.as_ref();
    &mut T, |raw| raw.as_mut();
    Box<T>, |raw| (!raw.is_null()).then(|| Box::from_raw(raw));
}

impl<T> Output for Box<T> {
    type Raw = *mut T;

    fn into_c(self, _: Scope) -> *mut T {
        Box::into_raw(self)
    }
}

impl<T> Output for Option<Box<T>> {
    type Raw = *mut T;

    fn into_c(self, _: Scope) -> *mut T {
        self.map_or(ptr::null_mut(), Box::into_raw)
    }
}

impl Output for Result<()> {
    type Raw = *mut Error;

    fn into_c(self, scope: Scope) -> *mut Error {
        self.err().map(Box::new).into_c(scope)
    }
}
