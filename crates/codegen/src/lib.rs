//! The half of the back end that all targets share.
//!
//! The selector walks a body, and an [`Emitter`] turns each value into register-sized parts. What the
//! target can do directly it asks the target for; the rest it legalizes, in terms of simpler
//! operations. The result is [machine instructions](machine) over virtual registers, which a [`Tier`]
//! gives registers and has the target encode.

mod assembler;
mod compiler;
mod convention;
mod dialect;
mod direct;
mod emitter;
mod fast;
mod frame;
mod legalize;
pub mod machine;
mod optimizing;
mod requests;
mod select;
mod target;
mod variables;

pub use assembler::{Assembler, Late};
pub use compiler::{AnyCompiler, Compiler, Context, Tier};
pub use convention::{
    Abi, Convention, Conventions, Cursor, Passing, Registers, Spot, StackGuard, Variadic,
    VariadicList, VectorPassing,
};
pub use dialect::{Dialect, Placed, Reached};
pub use direct::{EncodeDirectly, Site, Source};
pub use emitter::{Address, Base, Condition, Emitter, MAX_PARTS, Origin, Term, Test, ThreadAccess};
pub use fast::FastTier;
pub use frame::{Frame, FrameAnchor, MAX_FRAME_BYTES, PAGE_BYTES, STACK_ALIGN};
pub use machine::*;
pub use optimizing::{Describe, Effect, FlagUse, Flow, OptimizingTier, Tested};
pub use requests::{Patch, Requests, Signing, Stated};
pub use target::{
    Callee, Encode, Fill, Fit, MachineCall, SelectControl, SelectFloat, SelectInteger,
    SelectMemory, SelectVector, Target, Tracking, VectorOperation, WordOperation,
};
