//! The thin layer between C and safe Rust. All `unsafe` code is here, and it trusts C as LLVM does:
//! a pointer is null or leads to what its declaration says, and a length is true.
//!
//! | In a declaration | In C |
//! |---|---|
//! | `cx: &Context`, `cx: &mut Context` | Nothing: the context of the first handle, locked |
//! | An id of the IR, such as `Value` | A handle, which holds the id and the number of its context |
//! | `&T`, `&mut T`, `Box<T>`, `Lent<T>` | A pointer to an [`Object`]. A `Box` passes its ownership |
//! | `Option<T>` | The same, or null |
//! | `Name` | A string that ends in a zero byte |
//! | `&[u8]`, `LongList<T>` | A pointer and a `size_t` |
//! | `ShortBytes`, `&[T]` | A pointer and an `unsigned` |
//! | `In<T>`, `Out<T>` | A pointer to read or write through |
//! | `Result<()>` | An `LLVMErrorRef` |

/// For types that C and Rust lay out alike, and that pass as they are.
macro_rules! plain {
    ($($ty:ty),*) => {$(plain!(@ [] $ty);)*};
    (@ [$($generic:ident)*] $ty:ty) => {
        impl<$($generic),*> $crate::ffi::Argument for $ty {
            type Raw = Self;

            #[inline]
            unsafe fn from_c(raw: Self, _: $crate::context::Scope) -> Self {
                raw
            }
        }

        impl<$($generic),*> $crate::ffi::Output for $ty {
            type Raw = Self;

            #[inline]
            fn into_c(self, _: $crate::context::Scope) -> Self {
                self
            }
        }
    };
}

#[macro_use]
mod stopping;

mod handles;
mod objects;
mod pointers;
pub mod records;
pub mod system;
pub mod trampoline;

use std::ffi::{CStr, c_char};

use smallvec::SmallVec;

use crate::context::{Context, Scope};

pub use handles::{AnyMetadata, ContextRef, ModuleRef, NamedMDNodeRef, Scoped, UseRef};
pub use objects::{Lent, Object};
pub use pointers::{Array, Chars, In, Message, Numbers, Opaque, Out, Word};
pub use stopping::{OrStop, guard, lacking, set_fatal_handler, stop_because, stop_lacking};

/// Declares functions that differ from a model only in its first arguments. The build script reads it.
macro_rules! family {
    ($model:ident: $($name:ident($($argument:expr),*);)*) => {};
}

pub type Name<'a> = &'a [u8];
pub type ShortBytes<'a> = &'a [u8];
pub type LongList<'a, T> = &'a [T];

/// What C can pass.
pub trait Argument: Sized {
    type Raw: Copy;

    /// The context that it belongs to, if any.
    ///
    /// # Safety
    ///
    /// As for [`from_c`](Self::from_c).
    #[inline]
    unsafe fn scope(_raw: Self::Raw) -> Option<Scope> {
        None
    }

    /// # Safety
    ///
    /// A pointer must be null or valid for the length of the call.
    unsafe fn from_c(raw: Self::Raw, scope: Scope) -> Self;

    /// Stops if it no longer exists.
    #[inline]
    fn check(&self, _cx: &Context) {}
}

/// What C can be given.
pub trait Output {
    type Raw;

    fn into_c(self, scope: Scope) -> Self::Raw;
}

impl Argument for bool {
    type Raw = i32;

    #[inline]
    unsafe fn from_c(raw: i32, _: Scope) -> bool {
        raw != 0
    }
}

impl Output for bool {
    type Raw = i32;

    #[inline]
    fn into_c(self, _: Scope) -> i32 {
        self.into()
    }
}

/// # Safety
///
/// The string must be null or end in a zero byte, and outlive its use.
#[inline]
pub unsafe fn name<'a>(text: *const c_char) -> &'a [u8] {
    match text.is_null() {
        true => &[],
        // SAFETY: The caller's promise.
        false => unsafe { CStr::from_ptr(text) }.to_bytes(),
    }
}

/// # Safety
///
/// Unless the pointer is null, so many items must lie there and outlive their use.
#[inline]
pub unsafe fn slice<'a, T>(start: *const T, count: usize) -> &'a [T] {
    match start.is_null() || count == 0 {
        true => &[],
        // SAFETY: The caller's promise.
        false => unsafe { std::slice::from_raw_parts(start, count) },
    }
}

/// # Safety
///
/// As for [`Argument::from_c`].
pub unsafe fn scope_of<T: Argument>(items: &[T::Raw]) -> Option<Scope> {
    // SAFETY: The caller's promise.
    items.iter().find_map(|&it| unsafe { T::scope(it) })
}

/// # Safety
///
/// As for [`Argument::from_c`].
#[inline]
pub unsafe fn list<T: Argument>(items: &[T::Raw], scope: Scope) -> SmallVec<[T; 8]> {
    // SAFETY: The caller's promise.
    SmallVec::from_iter(items.iter().map(|&it| unsafe { T::from_c(it, scope) }))
}
