//! What code is compiled for.

mod layout;
mod triple;

pub use triple::{Family, System, Triple};
