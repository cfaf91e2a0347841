//! The JIT behind MCJIT and ORC.
//!
//! A [`Session`] has libraries of names. Each name belongs to a *unit*: a module, an object, some
//! addresses, or a client's promise of one of those. Nothing is compiled until a name is looked up.
//! Then its unit and all that it needs are compiled and loaded, those that need each other as one.
//!
//! One thread at a time works in a session, and may come back into it from a callback.

pub mod lazy;
mod link;
pub mod memory;
mod session;
pub mod symbols;
mod turn;
pub mod units;

pub use session::{Generator, Session, not_found};
