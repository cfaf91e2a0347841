//! The ways out of the typed language: Rust closures, intrinsics and the builder.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use lindworm_frontend::{FunctionBuilder, Type, Value, embedding};

use crate::data::POINTER;
use crate::emitter::Context;
use crate::{Arguments, Data, Operand, Parameters, Recorder, Typed, Val};

/// A Rust closure that a routine can call: it takes the types in the tuple `P`, and gives an `R`.
pub trait Closure<P, R>: Send + Sync + 'static {
    /// A function that takes the arguments and then the closure's address.
    #[doc(hidden)]
    fn entry(may_unwind: bool) -> *const u8;
}

/// A tuple of up to twelve [`Typed`] operands.
pub trait Values {
    #[doc(hidden)]
    #[track_caller]
    fn record(self, context: &Context) -> Vec<Value>;
}

/// Closures, intrinsics and the builder.
impl<'f, R> Recorder<'f, R> {
    /// Calls a Rust closure when the routine runs. The routine owns it.
    ///
    /// A panic in it unwinds out of an unwinding function, and aborts the process in any other.
    ///
    /// ```
    /// use lindworm::Jit;
    /// use lindworm::reactor::{Recorder, Val};
    ///
    /// let names = vec!["ant", "beetle"];
    /// let length = Jit::new().function(|f: Recorder<usize>, row: Val<usize>| {
    ///     f.ret(f.call_closure(move |row: usize| names[row].len(), (row,)));
    /// })?;
    /// assert_eq!(unsafe { length(1) }, 6);
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[track_caller]
    pub fn call_closure<C, P, T>(self, closure: C, arguments: impl Arguments<P>) -> Val<'f, T>
    where
        C: Closure<P, T>,
        P: Parameters,
        T: Data,
    {
        let mut arguments = arguments.record(self.context);
        let owned = Arc::new(AssertUnwindSafe(closure));
        self.context.make(|f| {
            arguments.push(f.host_address(&raw const owned.0));
            embedding::keep(f, owned);
            let entry = f.host_address(C::entry(f.may_unwind));
            f.call_address(
                entry,
                &[P::LAYOUTS, &[POINTER]].concat(),
                T::LAYOUT,
                arguments,
            )
        })
    }

    /// Calls one of LLVM's intrinsics by its full name, such as `llvm.bitreverse.i32`.
    #[track_caller]
    pub fn intrinsic<T: Data>(self, name: &str, arguments: impl Values) -> Val<'f, T> {
        let arguments = arguments.record(self.context);
        if !name.starts_with("llvm.") {
            self.context
                .state()
                .fail("intrinsic", "its name must start with `llvm.`");
        }
        self.context.make(|f| {
            let (result, is_void) = (f.ty(T::LAYOUT), size_of::<T>() == 0);
            let parameters: Vec<_> = arguments.iter().map(|&it| f.type_of(it)).collect();
            let ty = f.function_type(if is_void { Type::VOID } else { result }, &parameters);
            let callee = f.declare(name, ty);
            let returned = f.call(callee, &arguments);
            if is_void { f.zero(result) } else { returned }
        })
    }

    /// Has the builder of IR compute a value from some operands, which it gets in a slice. That
    /// serves for any instruction, and for types that are known only at run time.
    ///
    /// The closure may add blocks, and must end in an open one. Its result must have `T`'s IR type,
    /// unless `T` is `()`. It is `Send` so that it cannot use the recorder or its values meanwhile.
    ///
    /// ```
    /// use lindworm::reactor::{Recorder, Val};
    /// use lindworm::{Jit, Type};
    ///
    /// let width = 24;
    /// let read = Jit::new().function(|f: Recorder<i64>, column: Val<*const u8>| {
    ///     f.ret(f.with_builder::<i64>((column,), |b, operands| {
    ///         let narrow = b.load(Type::int(width), operands[0]);
    ///         b.sext(narrow, Type::I64)
    ///     }));
    /// })?;
    /// assert_eq!(unsafe { read([0x01ff_fffe_u32].as_ptr().cast()) }, -2);
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[track_caller]
    pub fn with_builder<T: Data>(
        self,
        operands: impl Values,
        build: impl FnOnce(&mut FunctionBuilder<'_>, &[Value]) -> Value + Send,
    ) -> Val<'f, T> {
        let operands = operands.record(self.context);
        let mut f = self.context.emit();
        embedding::act_for(&f, None);
        let built = build(&mut f.ir, &operands);
        drop(f);
        self.context.make(|f| {
            let wanted = f.ty(T::LAYOUT);
            if size_of::<T>() == 0 {
                return f.zero(wanted);
            }
            if f.type_of(built) != wanted {
                f.refuse(&format!(
                    "the builder's value is no `{}`",
                    std::any::type_name::<T>()
                ));
            }
            built
        })
    }
}

macro_rules! closures {
    ($($parameter:ident $operand:ident $name:ident)*) => {
        impl<Host, R: Data, $($parameter: Data),*> Closure<($($parameter,)*), R> for Host
        where
            Host: Fn($($parameter),*) -> R + Send + Sync + 'static,
        {
            fn entry(may_unwind: bool) -> *const u8 {
                extern "C" fn aborting<Host: Fn($($parameter),*) -> R, R, $($parameter),*>(
                    $($name: $parameter,)* closure: &Host,
                ) -> R {
                    closure($($name),*)
                }
                extern "C-unwind" fn unwinding<Host: Fn($($parameter),*) -> R, R, $($parameter),*>(
                    $($name: $parameter,)* closure: &Host,
                ) -> R {
                    closure($($name),*)
                }
                match may_unwind {
                    true => unwinding::<Host, R, $($parameter),*> as *const u8,
                    false => aborting::<Host, R, $($parameter),*> as *const u8,
                }
            }
        }

        impl<$($operand: Typed),*> Values for ($($operand,)*) {
            fn record(self, _context: &Context) -> Vec<Value> {
                let ($($name,)*) = self;
                vec![$(Operand::<$operand::Type>::record($name, _context)),*]
            }
        }
    };
}

crate::arity::for_each_arity!(closures);
