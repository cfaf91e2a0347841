//! Values, and what can stand for one.

use std::fmt;
use std::marker::PhantomData;

use lindworm_frontend::Value;

use crate::emitter::{Context, Emitter, Scope};
use crate::{Atomic, Data, Lane, Vector};

/// An immutable value that the routine will compute. Its operators and methods record code.
///
/// Operations mean what Rust's do in a release build, lane by lane on a [`Vector`]: integers wrap,
/// and shift counts are taken modulo the width. Where Rust panics, as integer `/` and `%` may, the
/// routine traps, which ends the process; [`checked_div`](Self::checked_div) takes a branch instead.
///
/// Both operands have one type, and a mismatch does not compile:
///
/// ```compile_fail,E0277
/// # use lindworm::reactor::*;
/// fn sum<'f>(a: Val<'f, i32>, b: Val<'f, i64>) -> Val<'f, i32> { a + b }
/// ```
/// ```compile_fail,E0277
/// # use lindworm::reactor::*;
/// fn half(a: Val<i32>) -> Val<i32> { 0.5 * a }
/// ```
/// ```compile_fail,E0277
/// # use lindworm::reactor::*;
/// fn sum<'f>(a: Val<'f, Vector<f32, 4>>, b: Val<'f, Vector<f32, 8>>) { a + b; }
/// ```
/// ```compile_fail,E0369
/// # use lindworm::reactor::*;
/// fn shift(a: Val<f32>) -> Val<f32> { a << a }
/// ```
///
/// A value cannot outlive its function:
///
/// ```compile_fail,E0521
/// # use lindworm::reactor::*;
/// let mut kept = None;
/// lindworm::Jit::new().function(|_: Recorder, x: Val<i32>| kept = Some(x));
/// ```
///
/// Using it in a function that is recorded meanwhile, or outside the branch or loop that made it,
/// is an error that names the line. A [`Var`](crate::Var) carries a result out.
pub struct Val<'f, T> {
    pub(crate) context: &'f Context,
    value: Value,
    scope: Scope,
    ty: PhantomData<T>,
}

impl<T> Clone for Val<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Val<'_, T> {}

impl<T> fmt::Debug for Val<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Val<{}>", std::any::type_name::<T>())
    }
}

impl Context {
    /// The value that `make` records.
    #[track_caller]
    pub(crate) fn make<T>(&self, make: impl FnOnce(&mut Emitter) -> Value) -> Val<'_, T> {
        let mut emitter = self.emit();
        Val {
            context: self,
            value: make(&mut emitter),
            scope: emitter.scope,
            ty: PhantomData,
        }
    }
}

impl<'f, T: Data> Val<'f, T> {
    #[track_caller]
    pub(crate) fn raw(self) -> Value {
        Operand::<T>::record(self, self.context)
    }

    #[track_caller]
    pub(crate) fn map<U>(self, make: impl FnOnce(&mut Emitter, Value) -> Value) -> Val<'f, U> {
        let value = self.raw();
        self.context.make(|f| make(f, value))
    }

    #[track_caller]
    pub(crate) fn zip<S, U>(
        self,
        other: impl Operand<S>,
        make: impl FnOnce(&mut Emitter, Value, Value) -> Value,
    ) -> Val<'f, U> {
        let (left, right) = (self.raw(), other.record(self.context));
        self.context.make(|f| make(f, left, right))
    }

    /// An operand as a value of this one's function.
    #[track_caller]
    pub(crate) fn sibling<U>(self, operand: impl Operand<U>) -> Val<'f, U> {
        let value = operand.record(self.context);
        self.context.make(|_| value)
    }
}

/// What can stand for a `Val<T>`: a [`Val`], a [`Var`](crate::Var), or a Rust `T`, which becomes
/// a constant. Where `T` is a vector, so can one lane, which fills them all.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot stand for a `Val<{T}>`")]
pub trait Operand<T> {
    #[doc(hidden)]
    #[track_caller]
    fn record(self, context: &Context) -> Value;

    #[doc(hidden)]
    fn twin(&self) -> Option<lindworm_frontend::Function> {
        None
    }
}

/// An [`Operand`] taken as its own type, where nothing else says which is wanted.
pub trait Typed: Operand<Self::Type> {
    /// The `T` of a `Val<T>` or `Var<T>`, or a Rust value's own type.
    type Type: Data;
}

/// An [`Operand`] of any integer type of up to 64 bits.
pub trait Index: Typed<Type: Atomic> {}

impl<I: Typed<Type: Atomic>> Index for I {}

impl<T: Data> Operand<T> for T {
    fn record(self, context: &Context) -> Value {
        context.state().literal(self)
    }
}

impl<T: Lane, const N: usize> Operand<Vector<T, N>> for T {
    fn record(self, context: &Context) -> Value {
        context.state().literal(Vector([self; N]))
    }
}

impl<T: Data> Typed for T {
    type Type = T;
}

impl<T: Data> Operand<T> for Val<'_, T> {
    fn record(self, context: &Context) -> Value {
        context.admits(self.context, self.scope, "Val");
        self.value
    }
}

impl<T: Lane, const N: usize> Operand<Vector<T, N>> for Val<'_, T> {
    fn record(self, context: &Context) -> Value {
        let lane = Operand::<T>::record(self, context);
        context.emit().splat(lane, N as u32)
    }
}

impl<T: Data> Typed for Val<'_, T> {
    type Type = T;
}
