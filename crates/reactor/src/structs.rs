//! The parts of structs and arrays that are held as values.

use std::fmt;
use std::marker::PhantomData;

use crate::{Data, Operand, Val};

/// A field of type `T` in the struct `S`. `#[derive(Data)]` makes a constant for each.
///
/// ```
/// use lindworm::Jit;
/// use lindworm::reactor::{Data, Recorder, Val};
///
/// #[derive(Clone, Copy, Data)]
/// #[repr(C)]
/// struct Item {
///     count: u8,
///     price: f64,
/// }
///
/// let total = Jit::new().function(|f: Recorder<f64>, item: Val<Item>| {
///     f.ret(item.get(Item::COUNT).cast::<f64>() * item.get(Item::PRICE));
/// })?;
/// assert_eq!(unsafe { total(Item { count: 3, price: 1.5 }) }, 4.5);
/// # Ok::<(), lindworm::Error>(())
/// ```
///
/// The struct must be `#[repr(C)]` or `#[repr(transparent)]`, and its fields [`Data`]:
///
/// ```compile_fail
/// #[derive(Clone, Copy, lindworm::reactor::Data)]
/// struct Item { count: u8 }
/// ```
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, lindworm::reactor::Data)]
/// #[repr(C)]
/// struct Item { name: &'static str }
/// ```
pub struct Field<S, T> {
    /// `None` if the field is all that the type holds, and is held as the type is.
    index: Option<u32>,
    types: PhantomData<fn(S) -> T>,
}

impl<S, T> Clone for Field<S, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, T> Copy for Field<S, T> {}

impl<S, T> fmt::Debug for Field<S, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Field").field(&self.index).finish()
    }
}

impl<S: Data, T> Field<S, T> {
    #[doc(hidden)]
    pub const fn at(index: usize) -> Self {
        Self {
            index: Some(index as u32),
            types: PhantomData,
        }
    }

    #[doc(hidden)]
    pub const fn whole() -> Self {
        Self {
            index: None,
            types: PhantomData,
        }
    }

    pub(crate) fn offset(self) -> usize {
        let offset = |index| {
            S::LAYOUT
                .part(index as usize)
                .expect("the derive has counted the fields")
                .0
        };
        self.index.map_or(0, offset)
    }
}

/// Structs.
impl<'f, S: Data> Val<'f, S> {
    /// The value of a field.
    #[track_caller]
    pub fn get<T>(self, field: Field<S, T>) -> Val<'f, T> {
        self.map(|f, whole| {
            field
                .index
                .map_or(whole, |index| f.extract_value(whole, &[index]))
        })
    }

    /// This struct with another value in one field.
    #[track_caller]
    pub fn with<T>(self, field: Field<S, T>, value: impl Operand<T>) -> Self {
        self.zip(value, |f, whole, part| {
            field
                .index
                .map_or(part, |index| f.insert_value(whole, part, &[index]))
        })
    }
}

impl<'f, T: Data, const N: usize> Val<'f, [T; N]> {
    /// All the elements. To index at run time, put the array in a [`Var`](crate::Var).
    #[track_caller]
    pub fn elements(self) -> [Val<'f, T>; N] {
        let whole = self.raw();
        std::array::from_fn(|index| {
            (self.context).make(|f| f.extract_value(whole, &[index as u32]))
        })
    }
}
