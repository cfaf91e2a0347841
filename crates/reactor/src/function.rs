//! Functions, whose signatures come from the closures that record them.

use std::marker::PhantomData;

use lindworm_frontend::{Attribute, Function, ModuleBuilder, Position, Value, embedding};
use lindworm_ir::public::Result;
use lindworm_jit::{LoadedModule, Routine, Signature};

use crate::data::Sealed;
use crate::emitter::{Context, act_for_caller};
use crate::layout::Layout;
use crate::{Callable, Data, Operand, Recorder, Typed, Val, whole};

/// A tuple of up to twelve [`Data`] types.
pub trait Parameters: Sealed {
    /// The `unsafe extern "C" fn` with these parameters and the result `R`.
    type Signature<R: Data>: Signature + Callable<Parameters = Self, Result = R>;

    /// The same as an `unsafe extern "C-unwind" fn`.
    type Unwinding<R: Data>: Signature + Callable<Parameters = Self, Result = R>;

    #[doc(hidden)]
    const LAYOUTS: &'static [&'static Layout];

    /// Calls a function that takes these values and then a pointer, and returns nothing.
    ///
    /// # Safety
    ///
    /// The function must have that type, and be sound with these arguments.
    #[doc(hidden)]
    unsafe fn call_with(self, function: *const u8, last: *const u8);
}

/// A closure that records a function: it takes a [`Recorder<R>`], then a [`Val`] for each type in
/// the tuple `P`. The type of every parameter must be written out.
#[diagnostic::on_unimplemented(
    note = "write the closure as `|f: Recorder<Result>, a: Val<A>, b: Val<B>| {{ ...; }}`"
)]
pub trait Body<P, R> {
    #[doc(hidden)]
    fn record(self, context: &Context);
}

/// Records a function into a module, which can then be printed, written to an object or given to
/// a JIT. The module may also hold functions from the builder.
///
/// ```
/// use lindworm::reactor::{self, Recorder, Val};
/// use lindworm::{Jit, Module, ModuleBuilder, Options};
///
/// let mut module = ModuleBuilder::new();
/// let square = reactor::define(&mut module, "square", |f: Recorder<i32>, x: Val<i32>| {
///     f.ret(x * x);
/// })?;
/// let module = Module::build(module)?;
/// assert!(module.to_string().contains("mul i32 %0, %0"));
/// assert!(module.compile(&Options::new())?.starts_with(b"\x7fELF"));
///
/// let square = square.routine(&Jit::new().add(&module)?)?;
/// assert_eq!(unsafe { square(7) }, 49);
/// # Ok::<(), lindworm::Error>(())
/// ```
#[track_caller]
pub fn define<P: Parameters, R: Data>(
    module: &mut ModuleBuilder,
    name: &str,
    body: impl Body<P, R>,
) -> Result<Defined<P::Signature<R>>> {
    define_as(module, name, body, false, true)
}

/// The same for an `extern "C-unwind"` function, which panics may pass through.
#[track_caller]
pub fn define_unwinding<P: Parameters, R: Data>(
    module: &mut ModuleBuilder,
    name: &str,
    body: impl Body<P, R>,
) -> Result<Defined<P::Unwinding<R>>> {
    define_as(module, name, body, true, true)
}

/// Either of the two, with the type `S` that goes with `may_unwind`. A function that no other in its
/// module will call needs no twin.
#[track_caller]
pub fn define_as<S, P: Parameters, R: Data>(
    module: &mut ModuleBuilder,
    name: &str,
    body: impl Body<P, R>,
    may_unwind: bool,
    has_callers: bool,
) -> Result<Defined<S>> {
    let (parameters, result) = (P::LAYOUTS, R::LAYOUT);
    let function = declare(module, name, parameters, result);
    let twin = has_callers
        .then(|| whole::declare_twin(module, (function, name), parameters, result))
        .flatten();
    record_body(module, twin.unwrap_or(function), name, result, |context| {
        let mut f = context.state();
        (f.may_unwind, f.is_twin) = (may_unwind, twin.is_some());
        drop(f);
        body.record(context);
    })?;
    if let Some(twin) = twin {
        record_body(module, function, name, result, |context| {
            whole::forward(context, twin, parameters, result)
        })?;
    }
    Ok(Defined {
        function,
        twin,
        name: name.to_owned(),
        signature: PhantomData,
    })
}

#[track_caller]
pub(crate) fn record(
    module: &mut ModuleBuilder,
    name: &str,
    parameters: &[&Layout],
    result: &Layout,
    body: impl FnOnce(&Context),
) -> Result<Function> {
    let function = declare(module, name, parameters, result);
    record_body(module, function, name, result, body).map(|()| function)
}

#[track_caller]
fn declare(
    module: &mut ModuleBuilder,
    name: &str,
    parameters: &[&Layout],
    result: &Layout,
) -> Function {
    act_for_caller(module);
    module.declare_c(name, &crate::call::signature(parameters, result))
}

#[track_caller]
fn record_body(
    module: &mut ModuleBuilder,
    function: Function,
    name: &str,
    result: &Layout,
    body: impl FnOnce(&Context),
) -> Result<()> {
    // SAFETY: The context holds the only copy of this borrow, never gives it out, and is gone when
    // this function returns. Hiding the lifetime lets a `Val` have just one, which is covariant.
    let module: &'static mut ModuleBuilder = unsafe { &mut *std::ptr::from_mut(module) };
    let context = Context::new(module.define(function));
    body(&context);
    finish(context, name, result)
}

#[track_caller]
fn finish(context: Context, name: &str, result: &Layout) -> Result<()> {
    let mut f = context.into_emitter();
    if f.flow.is_dead {
        f.jump();
    } else if result.size == 0 {
        f.ret_void();
    } else {
        f.fail(
            "Recorder",
            &format!("`{name}` can reach its end without a `ret`"),
        );
    }
    // Only the back end knows how large the frame is, and it probes no small one.
    let (function, probe) = (f.function(), Attribute::string("probe-stack", "inline-asm"));
    f.add_attribute(function, Position::Function, probe);
    embedding::act_for(&f, None);
    f.ir.finish()
}

/// A function that [`define`] has recorded, with the type `S`. A reference to it can be
/// [called](Recorder::call) by later functions of its module.
#[derive(Clone, Debug)]
pub struct Defined<S> {
    function: Function,
    twin: Option<Function>,
    name: String,
    signature: PhantomData<S>,
}

impl<S: Signature> Defined<S> {
    /// The function as the module's builder knows it, to set its linkage or to call it from there.
    pub fn function(&self) -> Function {
        self.function
    }

    /// Its code, once a JIT has added its module.
    pub fn routine(&self, module: &LoadedModule) -> Result<Routine<S>> {
        module.routine(&self.name)
    }
}

impl<S: Callable> Operand<S> for &Defined<S> {
    fn record(self, _: &Context) -> Value {
        self.function.into()
    }

    fn twin(&self) -> Option<Function> {
        self.twin
    }
}

impl<S: Callable> Typed for &Defined<S> {
    type Type = S;
}

/// The routine stays loaded as long as the one that is being recorded.
impl<S: Callable + Signature> Operand<S> for &Routine<S> {
    fn record(self, context: &Context) -> Value {
        context.state().literal(**self)
    }
}

impl<S: Callable + Signature> Typed for &Routine<S> {
    type Type = S;
}

impl Context {
    fn next_parameter<T: Data>(&self, count: &mut usize) -> Val<'_, T> {
        *count += 1;
        self.make(|f| {
            let parameter = f.parameter(*count - 1);
            match f.is_twin {
                true => parameter,
                false => f.receive(T::LAYOUT, parameter),
            }
        })
    }
}

macro_rules! bodies {
    ($($parameter:ident $operand:ident $name:ident)*) => {
        impl<$($parameter: Data),*> Sealed for ($($parameter,)*) {}

        impl<$($parameter: Data),*> Parameters for ($($parameter,)*) {
            type Signature<R: Data> = unsafe extern "C" fn($($parameter),*) -> R;
            type Unwinding<R: Data> = unsafe extern "C-unwind" fn($($parameter),*) -> R;

            const LAYOUTS: &'static [&'static Layout] = &[$($parameter::LAYOUT),*];

            unsafe fn call_with(self, function: *const u8, last: *const u8) {
                let ($($name,)*) = self;
                // SAFETY: The caller vouches for the function and its type.
                unsafe {
                    let function: unsafe extern "C" fn($($parameter,)* *const u8) =
                        std::mem::transmute(function);
                    function($($name,)* last);
                }
            }
        }

        impl<Closure, R, $($parameter: Data),*> Body<($($parameter,)*), R> for Closure
        where
            Closure: for<'f> FnOnce(Recorder<'f, R>, $(Val<'f, $parameter>),*),
        {
            fn record(self, context: &Context) {
                let _count = &mut 0;
                self(Recorder::new(context), $(context.next_parameter::<$parameter>(_count)),*);
            }
        }
    };
}

crate::arity::for_each_arity!(bodies);
