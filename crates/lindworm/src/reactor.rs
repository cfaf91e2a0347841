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
    Arguments, Atomic, Bits, Body, Callable, Coroutine, Data, Defined, DefinedCoroutine, Field,
    Float, Half, Index, Integer, Lane, Number, Operand, Parameters, Primitive, Printable, Recorder,
    Selector, Signed, Stream, Typed, Val, Var, Vector, Yields, define, define_coroutine, watch,
};

use crate::{Jit, LoadedModule, Module, ModuleBuilder, Result, Routine};

/// Routines from closures.
impl Jit {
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
        let defined = define(&mut module, "routine", body)?;
        defined.routine(&self.add_unlisted(module)?)
    }

    /// Records and compiles a [`Coroutine`].
    #[track_caller]
    pub fn coroutine<P: Parameters, T: Data>(
        &self,
        body: impl Body<P, Yields<T>>,
    ) -> Result<Coroutine<P, T>> {
        let mut module = ModuleBuilder::new();
        let defined = define_coroutine(&mut module, "coroutine", body)?;
        defined.routine(&self.add_unlisted(module)?)
    }

    /// Adds a module without offering its function's name to the JIT's other modules.
    fn add_unlisted(&self, module: ModuleBuilder) -> Result<LoadedModule> {
        let module = Module::build(module)?;
        (self.linker).load_tied(
            self.compile(&module)?,
            module.ties.owners(),
            lindworm_jit::Names::Unlisted,
        )
    }
}
