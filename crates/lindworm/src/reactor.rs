//! Write Rust, get a specialised routine.
//!
//! A closure runs once, and the operators on its [`Val`]s record code. Rust's own `if` and `for`
//! run while recording, so they specialise the routine; the [`Recorder`] has those that run with it.
//!
//! ```
//! use lindworm::Jit;
//! use lindworm::reactor::{Recorder, Val};
//!
//! let coefficients = [2.0, -3.0, 1.0];
//! let polynomial = Jit::new().function(|f: Recorder<f64>, x: Val<f64>| {
//!     f.when(x.is_nan(), || f.ret(0.0));
//!     f.ret(coefficients.iter().fold(f.val(0.0), |sum, &c| sum * x + c));
//! })?;
//! // SAFETY: The routine only computes.
//! assert_eq!(unsafe { polynomial(4.0) }, 21.0);
//! # Ok::<(), lindworm::Error>(())
//! ```
//!
//! The traits here only describe types. [`Data`] can be derived, and none can be implemented by hand.

#[doc(hidden)]
pub use lindworm_reactor::Layout;
pub use lindworm_reactor::{
    Arguments, Atomic, Bits, Body, Callable, Closure, Coroutine, Data, Defined, DefinedCoroutine,
    Field, Float, Half, Index, Integer, Label, Lane, Number, Operand, Parameters, Primitive,
    Printable, Recorder, Selector, Signed, Stream, Typed, Val, Values, Var, Vector, Yields, define,
    define_coroutine, define_unwinding, watch,
};

use std::borrow::Cow;

use lindworm_reactor::define_as;

use crate::{Jit, LoadedModule, Module, ModuleBuilder, Result, Routine};

/// Routines from closures.
impl Jit {
    /// A handle on the same JIT whose routines gdb and perf call `routine_NAME` or
    /// `coroutine_NAME`, and not just `routine` or `coroutine`.
    #[must_use]
    pub fn named(&self, name: &str) -> Self {
        let mut named = self.clone();
        named.label = Some(name.into());
        named
    }

    /// The prefix keeps a routine called `floor` from taking the back end's own calls.
    fn symbol(&self, kind: &'static str) -> Cow<'static, str> {
        self.label
            .as_ref()
            .map_or(kind.into(), |label| format!("{kind}_{label}").into())
    }

    /// Records and compiles a function. Its signature is the closure's: a [`Recorder<R>`] and
    /// values of types `A` and `B` give an `unsafe extern "C" fn(A, B) -> R`.
    ///
    /// Calling it is `unsafe`, as nothing checks its pointers or indices.
    #[track_caller]
    pub fn function<P: Parameters, R: Data>(
        &self,
        body: impl Body<P, R>,
    ) -> Result<Routine<P::Signature<R>>> {
        let mut module = ModuleBuilder::new();
        let defined = define_as(&mut module, &self.symbol("routine"), body, false, false)?;
        defined.routine(&self.add_unlisted(module)?)
    }

    /// The same as an `unsafe extern "C-unwind" fn`. It may call such functions, and their panics
    /// and those of its [closures](Recorder::call_closure) unwind to its caller.
    #[track_caller]
    pub fn unwinding_function<P: Parameters, R: Data>(
        &self,
        body: impl Body<P, R>,
    ) -> Result<Routine<P::Unwinding<R>>> {
        let mut module = ModuleBuilder::new();
        let defined = define_as(&mut module, &self.symbol("routine"), body, true, false)?;
        defined.routine(&self.add_unlisted(module)?)
    }

    /// Records and compiles a [`Coroutine`].
    #[track_caller]
    pub fn coroutine<P: Parameters, T: Data>(
        &self,
        body: impl Body<P, Yields<T>>,
    ) -> Result<Coroutine<P, T>> {
        let mut module = ModuleBuilder::new();
        let defined = define_coroutine(&mut module, &self.symbol("coroutine"), body)?;
        defined.routine(&self.add_unlisted(module)?)
    }

    /// Adds a module without offering its function's name to the JIT's other modules.
    fn add_unlisted(&self, module: ModuleBuilder) -> Result<LoadedModule> {
        self.add_as(&Module::build(module)?, lindworm_jit::Names::Unlisted)
    }
}
