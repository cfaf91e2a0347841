//! Reactor as its users see it, through the facade. What runs, runs on every tier.
#![allow(clippy::undocumented_unsafe_blocks)]

mod approximations;
mod arguments;
mod calls;
mod control;
mod coroutines;
mod errors;
mod examples;
mod host;
mod lanewise;
mod loops;
mod memory;
mod operations;
mod output;
mod traps;
mod types;
mod variables;
mod vectors;
mod words;

use lindworm::{Jit, Level};

fn jits() -> [Jit; 2] {
    [Level::O0, Level::O2].map(Jit::with_level)
}

/// Compiles a closure on each tier.
macro_rules! routines {
    ($body:expr) => {
        crate::jits().map(|jit| jit.function($body).unwrap())
    };
}

pub(crate) use routines;
