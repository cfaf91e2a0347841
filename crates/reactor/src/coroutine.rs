//! Coroutines. Each is an ordinary function that runs on a stack of its own.
//!
//! Its hidden last parameter is a [`Channel`], and a yield calls the function in that. When the
//! call gives `false` the stream has been dropped, and the coroutine returns: nothing unwinds.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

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
            stacks: Stacks::of_size(1 << 20),
            types,
        })
    }
}

/// The stacks of one coroutine's streams.
struct Stacks {
    bytes: usize,
    free: Mutex<Vec<DefaultStack>>,
}

impl Stacks {
    /// How many are kept for later streams. Each holds the memory that its deepest call touched.
    const MOST_FREE: usize = 16;

    fn of_size(bytes: usize) -> Arc<Self> {
        Arc::new(Self {
            bytes,
            free: Mutex::default(),
        })
    }

    fn take(&self) -> DefaultStack {
        let used = self
            .free
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop();
        used.unwrap_or_else(|| {
            DefaultStack::new(self.bytes).expect("there is memory for the stack")
        })
    }

    fn give_back(&self, stack: DefaultStack) {
        let mut free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        if free.len() < Self::MOST_FREE {
            free.push(stack);
        }
    }
}

impl fmt::Debug for Stacks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} bytes each", self.bytes)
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
    stacks: Arc<Stacks>,
    types: PhantomData<fn(P) -> T>,
}

impl<P: Parameters, T: Data> Coroutine<P, T> {
    /// The same coroutine with stacks of at least this size, in place of 1 MiB. Its host calls
    /// share the stack, and a guard page ends the process past it.
    #[must_use]
    pub fn with_stack_size(mut self, bytes: usize) -> Self {
        /// Room for the frames that start and suspend it.
        const LEAST: usize = 16 << 10;
        self.stacks = Stacks::of_size(bytes.clamp(LEAST, isize::MAX as usize));
        self
    }

    /// Runs the coroutine up to its first yield, on a stack of its own. That of an earlier stream
    /// is used again, if one is free.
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
        let run = move |yielder: &Yielder<_, _>, _| {
            let channel = Channel { suspend, yielder };
            // SAFETY: It was defined with these parameters, and the stream keeps it loaded.
            unsafe { arguments.call_with(function, (&raw const channel).cast()) }
        };
        // SAFETY: The caller vouches for what the arguments point to, while the stream is used.
        let frame = unsafe { corosensei::Coroutine::with_stack_unchecked(self.stacks.take(), run) };
        let mut stream = Stream {
            frame: Some(frame),
            stacks: Arc::clone(&self.stacks),
            first: None,
            _code: self.code.clone(),
        };
        stream.first = stream.next();
        stream
    }
}

/// The values that a running coroutine yields. Dropping it ends the coroutine.
pub struct Stream<T> {
    /// Only the drop takes it.
    frame: Option<corosensei::Coroutine<bool, *const u8, ()>>,
    stacks: Arc<Stacks>,
    first: Option<T>,
    _code: Routine<unsafe extern "C" fn()>,
}

impl<T: Data> Iterator for Stream<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let frame = self.frame.as_mut()?;
        if self.first.is_some() || frame.done() {
            return self.first.take();
        }
        let address = frame.resume(true).as_yield()?;
        // SAFETY: The coroutine has just written a `T` there, on its stack.
        Some(unsafe { address.cast::<T>().read() })
    }
}

impl<T: Data> std::iter::FusedIterator for Stream<T> {}

impl<T> Drop for Stream<T> {
    fn drop(&mut self) {
        let Some(mut frame) = self.frame.take() else {
            return;
        };
        if !frame.done() {
            frame.resume(false);
        }
        self.stacks.give_back(frame.into_stack());
    }
}

impl<T> fmt::Debug for Stream<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Stream").finish_non_exhaustive()
    }
}
