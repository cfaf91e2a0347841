//! The builder of IR, with mutable variables and C calls.
//!
//! The facade re-exports everything here but the modules and [`finish`], so all the rest is
//! promised API, and shows nothing of the crates below. Each public method runs inside an
//! `attempt`, which turns the first failure into the builder's error, under the method's name.

/// Returns an error with the message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(lindworm_ir::Error::new(format!($($message)+)));
        }
    };
}

pub mod draft;
pub mod embedding;
pub mod marshal;
pub mod ties;

mod attribute;
mod function;
mod ids;
mod keywords;
mod misuse;
mod module;

pub use attribute::{Attribute, Position};
pub use function::{DebugVariable, FunctionBuilder};
pub use ids::{Block, DebugType, Function, Global, Metadata, Type, Value, Variable};
pub use keywords::*;
pub use lindworm_abi::{CSignature, CType, Disposition};
pub use module::{Lowering, ModuleBuilder, Passing, finish};

use lindworm_ir::public::{Error, Result, public_error};
