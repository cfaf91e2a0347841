//! Calls by an `extern "C"` type. The builder asks the ABI oracle where each value goes.

use lindworm_frontend::{CSignature, CType, Value};

use crate::data::{POINTER, Sealed};
use crate::emitter::{Context, Emitter};
use crate::layout::Layout;
use crate::{Data, Operand, Parameters, Recorder, Typed, Val};

/// An `extern "C" fn` or `extern "C-unwind" fn`, safe or not, with up to twelve parameters, all of
/// them [`Data`]. Only an unwinding function can call the second kind.
pub trait Callable: Data + Sealed {
    /// The tuple of its parameters' types.
    type Parameters: Parameters;
    /// What it returns.
    type Result: Data;

    #[doc(hidden)]
    const MAY_UNWIND: bool;
}

/// A tuple with an [`Operand`] for each type in the tuple `P`.
pub trait Arguments<P> {
    #[doc(hidden)]
    #[track_caller]
    fn record(self, context: &Context) -> Vec<Value>;
}

/// Calls.
impl<'f, R> Recorder<'f, R> {
    /// Calls a function of the host's, a pointer that the routine holds, or a
    /// [`Defined`](crate::Defined) function of the same module. A method is a function that takes
    /// a pointer. Another JIT routine, passed as `&routine` or `*routine`, stays loaded as long as
    /// this one does.
    ///
    /// ```
    /// use lindworm::Jit;
    /// use lindworm::reactor::{Recorder, Val};
    ///
    /// extern "C" fn scale(x: f64, by: i32) -> f64 {
    ///     x * f64::from(by)
    /// }
    ///
    /// let triple = Jit::new().function(|f: Recorder<f64>, x: Val<f64>| {
    ///     f.ret(f.call(scale as extern "C" fn(f64, i32) -> f64, (x, 3)));
    /// })?;
    /// assert_eq!(unsafe { triple(1.5) }, 4.5);
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    /// ```compile_fail,E0277
    /// # use lindworm::reactor::*;
    /// fn call(f: Recorder, callee: extern "C" fn(f64), x: Val<f32>) { f.call(callee, (x,)); }
    /// ```
    #[track_caller]
    pub fn call<S: Callable>(
        self,
        callee: impl Typed<Type = S>,
        arguments: impl Arguments<S::Parameters>,
    ) -> Val<'f, S::Result> {
        let twin = callee.twin();
        let (callee, arguments) = (callee.record(self.context), arguments.record(self.context));
        if S::MAY_UNWIND && !self.context.state().may_unwind {
            let reason = "the callee may unwind; use `unwinding_function` or `define_unwinding`";
            self.context.state().fail("call", reason);
        }
        let (parameters, result) = (S::Parameters::LAYOUTS, S::Result::LAYOUT);
        (self.context).make(|f| match twin {
            Some(twin) => f.call_twin(twin, result, &arguments),
            None => f.call_address(callee, parameters, result, arguments),
        })
    }

    /// The function with this name, which the linker or the JIT will find. Unlike a host address,
    /// it works in an object file. A function's own name makes it recursive.
    #[track_caller]
    pub fn import<S: Callable>(self, name: &str) -> Val<'f, S> {
        let signature = signature(S::Parameters::LAYOUTS, S::Result::LAYOUT);
        let function = self.context.state().declare_c(name, &signature);
        self.context.make(|_| function.into())
    }
}

// SAFETY: It is one address, and `None` is null.
unsafe impl<S: Callable> Data for Option<S> {
    const LAYOUT: &'static Layout = POINTER;
}

/// Function pointers that may be missing.
impl<'f, S: Callable> Val<'f, Option<S>> {
    /// Whether there is a function.
    #[track_caller]
    pub fn is_some(self) -> Val<'f, bool> {
        !self.map::<*const u8>(|_, address| address).is_null()
    }

    /// The function. Traps if there is none.
    #[track_caller]
    pub fn unwrap(self) -> Val<'f, S> {
        let is_none = (!self.is_some()).raw();
        self.context.emit().trap_if(is_none);
        self.map(|_, address| address)
    }
}

pub(crate) fn signature(parameters: &[&Layout], result: &Layout) -> CSignature {
    let result = match result.size {
        0 => CType::VOID,
        _ => result.c_type(),
    };
    let parameters: Vec<_> = parameters.iter().map(|it| it.c_type()).collect();
    CSignature::new(result, &parameters)
}

impl Emitter {
    pub fn call_address(
        &mut self,
        callee: Value,
        parameters: &[&Layout],
        result: &Layout,
        mut arguments: Vec<Value>,
    ) -> Value {
        for (argument, layout) in arguments.iter_mut().zip(parameters) {
            *argument = self.hand_over(layout, *argument);
        }
        let returned = self.call_c(&signature(parameters, result), callee, &arguments);
        self.receive(result, returned)
    }

    pub fn return_value(&mut self, layout: &Layout, value: Value) {
        if layout.size == 0 {
            self.ret_void();
        } else if self.is_twin {
            self.ret(value);
        } else {
            let value = self.hand_over(layout, value);
            self.ret(value);
        }
        self.end_path();
    }

    /// A value as the builder takes it for C: a scalar, or an aggregate's address.
    fn hand_over(&mut self, layout: &Layout, value: Value) -> Value {
        match layout.is_scalar() {
            true => value,
            false => self.spill(layout, value),
        }
    }

    /// The other way round.
    pub fn receive(&mut self, layout: &Layout, value: Value) -> Value {
        match layout.is_scalar() {
            true => value,
            false if layout.size == 0 => self.zero(self.ty(layout)),
            false => self.read(layout, value, layout.align),
        }
    }
}

macro_rules! callable {
    ($pointer:ty, $may_unwind:literal; $($parameter:ident)*) => {
        // SAFETY: It is one address.
        unsafe impl<R: Data, $($parameter: Data),*> Data for $pointer {
            const LAYOUT: &'static Layout = POINTER;
        }

        impl<R: Data, $($parameter: Data),*> Sealed for $pointer {}

        impl<R: Data, $($parameter: Data),*> Callable for $pointer {
            type Parameters = ($($parameter,)*);
            type Result = R;

            const MAY_UNWIND: bool = $may_unwind;
        }
    };
}

macro_rules! calls {
    ($($parameter:ident $operand:ident $name:ident)*) => {
        callable!(extern "C" fn($($parameter),*) -> R, false; $($parameter)*);
        callable!(unsafe extern "C" fn($($parameter),*) -> R, false; $($parameter)*);
        callable!(extern "C-unwind" fn($($parameter),*) -> R, true; $($parameter)*);
        callable!(unsafe extern "C-unwind" fn($($parameter),*) -> R, true; $($parameter)*);

        impl<$($parameter, $operand: Operand<$parameter>),*> Arguments<($($parameter,)*)>
            for ($($operand,)*)
        {
            fn record(self, _context: &Context) -> Vec<Value> {
                let ($($name,)*) = self;
                vec![$($name.record(_context)),*]
            }
        }
    };
}

crate::arity::for_each_arity!(calls);
