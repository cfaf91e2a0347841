//! Windows on x86-64.

mod exits;
mod libraries;
mod pages;
mod unwinder;

pub use exits::*;
pub use libraries::*;
pub use pages::*;
pub use unwinder::{Frames, encode_frames};
