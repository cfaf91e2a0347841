//! Operations on terms of any type, in terms of what a target selects directly.
//!
//! Each operation looks at its type. A word or native float goes to the target. A wide integer
//! becomes operations on its limbs, a `half` or `fp128` becomes `float` arithmetic or a call, and
//! a vector that the target declines goes lane by lane. Intrinsics are written once on top of
//! these, so they work at every width.

mod access;
mod aggregate;
mod atomic;
mod bits;
mod bytes;
mod constrained;
mod convert;
mod divide;
mod elements;
mod environment;
mod fixed_point;
mod float;
mod integer;
mod intrinsic;
mod lane_intrinsic;
mod math;
mod overflow;
mod packed;
mod packed_arithmetic;
mod packed_cast;
mod packed_float;
mod shuffle;
mod vector;
mod vector_intrinsic;
mod wide;

pub(crate) use constrained::is_constrained;

pub(crate) use access::chunks;
pub(crate) use bytes::INLINE_BYTES;
