//! Finds the roots of a precise, moving garbage collector in the frames of code that lindworm
//! compiled.
//!
//! Give [`Safepoints`] the stack maps of your code, and give your code a [`LastFrame`]. Your
//! collector is then handed each pointer on the stack, and says where its object is now.
//!
//! ```
//! use lindworm_gc_runtime::{Error, LastFrame, Safepoints};
//!
//! /// Generated code names this variable in its `"gc-last-frame"` attribute.
//! #[unsafe(no_mangle)]
//! static last_frame: LastFrame = LastFrame::new();
//!
//! # fn copy(object: *mut u8) -> *mut u8 { object }
//! let mut safepoints = Safepoints::new();
//! safepoints.add_linked()?;
//! // SAFETY: Only this thread runs managed code.
//! unsafe { safepoints.visit_roots(&last_frame, |root| copy(root.base)) }?;
//! # Ok::<(), Error>(())
//! ```
//!
//! The crate needs `alloc` but not `std`, and serves x86-64 and AArch64. [`records`] reads the
//! maps themselves, in version 3 of LLVM's format.

#![no_std]

extern crate alloc;

mod error;
mod frame;
mod linked;
mod record;
mod safepoints;

pub use error::Error;
pub use frame::{Frame, LastFrame};
pub use record::{Location, Record, records};
pub use safepoints::{Root, Safepoints};
