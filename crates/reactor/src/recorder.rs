//! The handle on the function that is being recorded.

use std::fmt;
use std::marker::PhantomData;

use crate::emitter::Context;
use crate::{Data, Lane, Operand, Typed, Val, Vector};

/// The function that is being recorded, whose result is an `R`. It is the first parameter of the
/// closure that defines a routine, and makes variables, control flow and calls.
///
/// No method returns an error. The first mistake is kept, with its place in your source, and
/// comes out of the call that took the closure.
pub struct Recorder<'f, R = ()> {
    pub(crate) context: &'f Context,
    result: PhantomData<R>,
}

impl<R> Clone for Recorder<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Recorder<'_, R> {}

impl<R> fmt::Debug for Recorder<'_, R> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Recorder<{}>", std::any::type_name::<R>())
    }
}

/// Values.
impl<'f, R> Recorder<'f, R> {
    pub(crate) fn new(context: &'f Context) -> Self {
        let result = PhantomData;
        Self { context, result }
    }

    /// A Rust value as a constant, or any other operand as a value.
    ///
    /// A pointer becomes its address in this process, so the module cannot then become an object.
    #[track_caller]
    pub fn val<V: Typed>(self, value: V) -> Val<'f, V::Type> {
        let value = value.record(self.context);
        self.context.make(|_| value)
    }

    /// A vector of these lanes.
    #[track_caller]
    pub fn vector<V, const N: usize>(self, lanes: [V; N]) -> Val<'f, Vector<V::Type, N>>
    where
        V: Typed<Type: Lane>,
    {
        let layout = Vector::<V::Type, N>::LAYOUT;
        let mut vector: Val<Vector<V::Type, N>> = self.context.make(|f| f.zero(f.ty(layout)));
        for (index, lane) in lanes.into_iter().enumerate() {
            vector = vector.with_lane(index, lane);
        }
        vector
    }

    /// The address of a read-only copy of some data, which lives as long as the routine.
    #[track_caller]
    pub fn data<T: Data>(self, values: &[T]) -> Val<'f, *const T> {
        self.context.make(|f| {
            let bytes = f.bytes(&f.bytes_of(values));
            let global = f.global("", bytes);
            f.set_constant(global);
            f.set_global_align(global, align_of::<T>() as u64);
            global.into()
        })
    }
}

impl<R: Data> Recorder<'_, R> {
    /// Returns from the routine. Every path must, unless the result is `()`.
    ///
    /// ```compile_fail,E0277
    /// # use lindworm::reactor::*;
    /// lindworm::Jit::new().function(|f: Recorder<f32>, x: Val<i32>| f.ret(x));
    /// ```
    #[track_caller]
    pub fn ret(self, value: impl Operand<R>) {
        let value = value.record(self.context);
        self.context.emit().return_value(R::LAYOUT, value);
    }
}
