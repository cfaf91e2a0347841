//! Coroutines. Each is an ordinary function that runs on a stack of its own.
//!
//! Its hidden last parameter is a [`Channel`], and a yield calls the function in that. When the
//! call gives `false` the stream has been dropped, and the coroutine returns: nothing unwinds.

use std::fmt;
use std::marker::PhantomData;

use corosensei::Yielder;
use corosensei::stack::DefaultStack;
use lindworm_code::{Passed, Prototype};
use lindworm_frontend::ModuleBuilder;
use lindworm_ir::public::Result;
use lindworm_jit::{LoadedModule, Routine, routine_of_type};

use crate::data::POINTER;
use crate::emitter::Context;
use crate::function::record;
use crate::{Body, Data, Operand, Parameters, Recorder, Val};

/// Marks a [`Recorder`] as that of a coroutine which yields `T`s.
#[derive(Debug)]
pub struct Yields<T>(PhantomData<T>);

#[repr(C)]
struct Channel<'a> {
    suspend: extern "C" fn(&Channel, *const u8) -> bool,
    yielder: &'a Yielder<bool, *const u8>,
}

extern "C" fn suspend(channel: &Channel, value: *const u8) -> bool {
    channel.yielder.suspend(value)
}

impl<T: Data> Recorder<'_, Yields<T>> {
    /// Gives the stream its next value, and waits until another is asked for.
    #[track_caller]
    pub fn yield_value(self, value: impl Operand<T>) {
        let value = value.record(self.context);
        let goes_on: Val<bool> = self.context.make(|f| {
            let channel = f.channel.expect("this is a coroutine");
            let suspend = f.read(POINTER, channel, POINTER.align);
            let arguments = vec![channel, f.spill(T::LAYOUT, value)];
            f.call_address(suspend, &[POINTER; 2], bool::LAYOUT, arguments)
        });
        self.when(!goes_on, || Recorder::<()>::new(self.context).ret(()));
    }
}

/// Records a coroutine into a module, as [`define`](crate::define) does a function.
#[track_caller]
pub fn define_coroutine<P: Parameters, T: Data>(
    module: &mut ModuleBuilder,
    name: &str,
    body: impl Body<P, Yields<T>>,
) -> Result<DefinedCoroutine<P, T>> {
    let parameters = [P::LAYOUTS, &[POINTER]].concat();
    let body = |context: &Context| {
        let channel = context.state().parameter(P::LAYOUTS.len());
        context.state().channel = Some(channel);
        body.record(context);
    };
    record(module, name, &parameters, <()>::LAYOUT, body)?;
    let (name, types) = (name.to_owned(), PhantomData);
    Ok(DefinedCoroutine { name, types })
}

/// A coroutine that [`define_coroutine`] has recorded.
#[derive(Clone, Debug)]
pub struct DefinedCoroutine<P, T> {
    name: String,
    types: PhantomData<fn(P) -> T>,
}

impl<P: Parameters, T> DefinedCoroutine<P, T> {
    /// Its code, once a JIT has added its module.
    pub fn routine(&self, module: &LoadedModule) -> Result<Coroutine<P, T>> {
        let parameters = P::LAYOUTS.iter().chain([&POINTER]).map(|it| it.passed());
        let prototype = Prototype::new(Passed::Void, parameters);
        let code = routine_of_type(module, self.name.as_bytes(), &prototype)?;
        let types = PhantomData;
        Ok(Coroutine {
            code,
            stack_bytes: 1 << 20,
            types,
        })
    }
}

/// A compiled coroutine that takes the tuple `P` and yields `T`s. It keeps its code loaded.
///
/// ```
/// use lindworm::Jit;
/// use lindworm::reactor::{Recorder, Val, Yields};
///
/// let squares = Jit::new().coroutine(|f: Recorder<Yields<u32>>, count: Val<u32>| {
///     f.for_range(0, count, |n| f.yield_value(n * n));
/// })?;
/// let stream = unsafe { squares.start((4,)) };
/// assert_eq!(stream.collect::<Vec<_>>(), [0, 1, 4, 9]);
/// # Ok::<(), lindworm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Coroutine<P, T> {
    code: Routine<unsafe extern "C" fn()>,
    stack_bytes: usize,
    types: PhantomData<fn(P) -> T>,
}

impl<P: Parameters, T: Data> Coroutine<P, T> {
    /// The same coroutine with stacks of at least this size, in place of 1 MiB. Its host calls
    /// share the stack, and a guard page ends the process past it.
    #[must_use]
    pub fn with_stack_size(mut self, bytes: usize) -> Self {
        /// Room for the frames that start and suspend it.
        const LEAST: usize = 16 << 10;
        self.stack_bytes = bytes.clamp(LEAST, isize::MAX as usize);
        self
    }

    /// Runs the coroutine up to its first yield, on a new stack.
    ///
    /// # Safety
    ///
    /// The recorded code must be sound with these arguments, for as long as the stream is used.
    ///
    /// # Panics
    ///
    /// If the system has no memory for the stack.
    pub unsafe fn start(&self, arguments: P) -> Stream<T> {
        let function = *self.code as *const u8;
        let stack = DefaultStack::new(self.stack_bytes).expect("there is memory for the stack");
        let frame = corosensei::Coroutine::with_stack(stack, move |yielder, _| {
            let channel = Channel { suspend, yielder };
            // SAFETY: It was defined with these parameters, and the stream keeps it loaded.
            unsafe { arguments.call_with(function, (&raw const channel).cast()) }
        });
        let mut stream = Stream {
            frame,
            first: None,
            _code: self.code.clone(),
        };
        stream.first = stream.next();
        stream
    }
}

/// The values that a running coroutine yields. Dropping it ends the coroutine and frees its stack.
pub struct Stream<T> {
    frame: corosensei::Coroutine<bool, *const u8, ()>,
    first: Option<T>,
    _code: Routine<unsafe extern "C" fn()>,
}

impl<T: Data> Iterator for Stream<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        if self.first.is_some() || self.frame.done() {
            return self.first.take();
        }
        let address = self.frame.resume(true).as_yield()?;
        // SAFETY: The coroutine has just written a `T` there, on its stack.
        Some(unsafe { address.cast::<T>().read() })
    }
}

impl<T: Data> std::iter::FusedIterator for Stream<T> {}

impl<T> Drop for Stream<T> {
    fn drop(&mut self) {
        if !self.frame.done() {
            self.frame.resume(false);
        }
    }
}

impl<T> fmt::Debug for Stream<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Stream").finish_non_exhaustive()
    }
}
