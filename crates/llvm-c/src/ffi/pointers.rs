//! Strings, arrays and the pointers through which results are written.

use std::ffi::{CStr, c_char};
use std::ptr;

use super::{Argument, Output};
use crate::context::Scope;

plain!(
    (),
    i8,
    u8,
    u16,
    u32,
    i32,
    u64,
    i64,
    usize,
    f64,
    Opaque,
    Chars,
    Numbers
);

/// Callbacks, which may be null.
macro_rules! callbacks {
    ($(($($parameter:ident)*))*) => {$(
        plain!(@ [R $($parameter)*] Option<extern "C" fn($($parameter),*) -> R>);
    )*};
}

callbacks!((A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G H));

/// An address that only C looks behind.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Opaque(pub usize);

/// Characters that stay their owner's, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Chars(*const c_char);

impl Chars {
    pub const NULL: Self = Self(ptr::null());

    pub fn of(text: &CStr) -> Self {
        Self(text.as_ptr())
    }

    /// For a function that also gives the length, or bytes that end in a zero.
    pub fn at(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr().cast())
    }
}

/// A copy of a string in an array of C's.
pub struct Word(pub Vec<u8>);

impl Argument for Word {
    type Raw = *const c_char;

    unsafe fn from_c(raw: *const c_char, _: Scope) -> Self {
        // SAFETY: C passes a string.
        Self(unsafe { super::name(raw) }.to_vec())
    }
}

/// Numbers that stay their owner's.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Numbers(pub *const u32);

/// A string from `malloc`, as clients may `free` it, or null.
#[repr(transparent)]
pub struct Message(*mut c_char);

impl Message {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn new(text: impl AsRef<[u8]>) -> Self {
        Self(
            Array::new(&[text.as_ref(), &[0]].concat())
                .into_raw()
                .cast(),
        )
    }

    pub fn text(&self) -> String {
        // SAFETY: It is null or a string.
        String::from_utf8_lossy(unsafe { super::name(self.0) }).into_owned()
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        // SAFETY: It is null or from `malloc`.
        unsafe { libc::free(self.0.cast()) }
    }
}

impl Argument for Message {
    type Raw = *mut c_char;

    unsafe fn from_c(raw: *mut c_char, _: Scope) -> Self {
        Self(raw)
    }
}

impl Output for Message {
    type Raw = *mut c_char;

    fn into_c(self, _: Scope) -> *mut c_char {
        std::mem::ManuallyDrop::new(self).0
    }
}

/// Items from `malloc`.
pub struct Array<T>(*mut T);

impl<T: Copy> Array<T> {
    pub fn new(items: &[T]) -> Self {
        // SAFETY: The copy goes to a new block of its size, which suits any alignment of C's.
        unsafe {
            let start = libc::malloc(size_of_val(items).max(1)).cast::<T>();
            assert!(!start.is_null(), "out of memory");
            start.copy_from_nonoverlapping(items.as_ptr(), items.len());
            Self(start)
        }
    }
}

impl<T> Array<T> {
    fn into_raw(self) -> *mut T {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        // SAFETY: It is null or from `malloc`.
        unsafe { libc::free(self.0.cast()) }
    }
}

impl<T> Argument for Array<T> {
    type Raw = *mut T;

    unsafe fn from_c(raw: *mut T, _: Scope) -> Self {
        Self(raw)
    }
}

impl<T> Output for Array<T> {
    type Raw = *mut T;

    fn into_c(self, _: Scope) -> *mut T {
        self.into_raw()
    }
}

/// An array whose length C states elsewhere.
pub struct In<T: Argument>(*const T::Raw, Scope);

impl<T: Argument> In<T> {
    /// `count` must be the length that the API gives the array.
    pub fn take(self, count: usize) -> smallvec::SmallVec<[T; 8]> {
        if self.0.is_null() && count > 0 {
            stop!("an array is null");
        }
        // SAFETY: C passes an array of the length that the API asks for.
        unsafe { super::list(super::slice(self.0, count), self.1) }
    }

    pub fn address(&self) -> Opaque {
        Opaque(self.0.expose_provenance())
    }
}

impl<T: Argument> Argument for In<T> {
    type Raw = *const T::Raw;

    unsafe fn from_c(raw: Self::Raw, scope: Scope) -> Self {
        Self(raw, scope)
    }
}

/// Where C wants results, if it is not null.
pub struct Out<T: Output>(*mut T::Raw, Scope);

impl<T: Output> Out<T> {
    pub fn set(self, result: T) {
        self.fill([result]);
    }

    /// There must be no more results than the API has C make room for.
    pub fn fill(self, results: impl IntoIterator<Item = T>) {
        if self.0.is_null() {
            return;
        }
        for (index, result) in results.into_iter().enumerate() {
            // SAFETY: C has made room for as many as the API says.
            unsafe { self.0.add(index).write(result.into_c(self.1)) }
        }
    }
}

impl<T: Output + Argument<Raw = <T as Output>::Raw>> Out<T> {
    /// Puts something in the place of what C has left there.
    pub fn update(self, change: impl FnOnce(T) -> T) {
        if self.0.is_null() {
            stop!("an argument is null");
        }
        // SAFETY: The API has C pass a valid value there.
        let old = unsafe {
            let scope = T::scope(self.0.read()).unwrap_or(self.1);
            T::from_c(self.0.read(), scope)
        };
        self.set(change(old));
    }
}

impl<T: Output> Argument for Out<T> {
    type Raw = *mut T::Raw;

    unsafe fn from_c(raw: Self::Raw, scope: Scope) -> Self {
        Self(raw, scope)
    }
}
