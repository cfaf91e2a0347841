//! Reactor, the typed embedded language. The facade re-exports all of it as `lindworm::reactor`.
//!
//! The public types are a thin generic layer. Each turns its type parameter into a [`Layout`] and
//! calls the `Emitter`, which is not generic, and which drives the builder of IR.

mod approximate;
mod arithmetic;
mod arity;
mod atomic;
mod call;
mod control;
mod convert;
mod coroutine;
mod data;
mod divide;
mod emitter;
mod flow;
mod function;
mod host;
mod layout;
mod math;
mod memory;
mod operators;
mod pointer;
mod print;
mod recorder;
mod structs;
mod value;
mod variable;
mod vector;
mod whole;

pub use call::{Arguments, Callable};
pub use control::Label;
pub use coroutine::{Coroutine, DefinedCoroutine, Stream, Yields, define_coroutine};
pub use data::{Atomic, Bits, Data, Float, Half, Integer, Lane, Number, Primitive, Signed, Vector};
pub use function::{Body, Defined, Parameters, define, define_as, define_unwinding};
pub use host::{Closure, Values};
pub use layout::Layout;
pub use lindworm_reactor_derive::Data;
pub use print::Printable;
pub use recorder::Recorder;
pub use structs::Field;
pub use value::{Index, Operand, Typed, Val};
pub use variable::Var;
pub use vector::Selector;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reactor.md")]
struct Guide;
