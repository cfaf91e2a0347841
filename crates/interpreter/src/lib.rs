//! The reference meaning of the IR: an interpreter that tracks poison, `undef` and undefined
//! behaviour.
//!
//! It judges the optimizer, and so shares none of its arithmetic with the constant folder.
//!
//! Memory is the interpreter's own, so it calls no native code. It has a few functions of the C
//! library built in. Anything else that it lacks stops it with the name of the construct.

mod calls;
mod choices;
mod constants;
mod constrained;
mod datum;
mod exceptions;
mod instructions;
mod integer;
mod intrinsics;
mod library;
mod loans;
mod machine;
mod managed;
mod masked;
mod memory;
mod operations;
mod progress;
mod promises;
mod scopes;
mod variadic;

pub use datum::Datum;
pub use machine::Interpreter;

/// Why a run ended without a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program did something that has no meaning.
    Undefined(String),
    /// The interpreter lacks this construct, or the program is past one of its limits.
    Unsupported(String),
    /// The program has come back to a state that it was in, and so would run for ever.
    Endless,
    /// The program called `exit` with this status.
    Exit(i32),
}

type Outcome<T> = Result<T, Stop>;

fn undefined<T>(what: impl Into<String>) -> Outcome<T> {
    Err(Stop::Undefined(what.into()))
}

fn unsupported<T>(what: impl Into<String>) -> Outcome<T> {
    Err(Stop::Unsupported(what.into()))
}

/// A built-in function's argument that is a number or an address.
fn number(arguments: &[Datum], index: usize) -> Outcome<u64> {
    match arguments.get(index) {
        Some(argument) => Ok(argument.definite("an argument of a library function")? as u64),
        None => undefined("a library function lacks an argument"),
    }
}
