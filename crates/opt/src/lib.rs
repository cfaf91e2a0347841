//! Passes over the IR, the one table that names them, and pipelines in LLVM's `-passes=` syntax.
//!
//! A pass is a plain function, on a module or on one body. To add one, give it a row in
//! `table.rs`: that serves `-passes=`, timing, dumps and verification.
//!
//! ```
//! let mut module = lindworm_ir::Module::default();
//! let pipeline: lindworm_opt::Pipeline = "strip,function(instnamer)".parse()?;
//! pipeline.run(&mut module, &mut ())?;
//! # Ok::<(), lindworm_ir::Error>(())
//! ```

mod c_abi;
mod checks;
mod combine;
mod editing;
mod gc;
mod ipo;
mod loops;
mod names;
mod pipeline;
mod presets;
mod remarks;
mod scalar;
mod syntax;
mod table;

pub use gc::with_statepoints;
pub use ipo::extract::extract_region;
pub use pipeline::{Observer, Pipeline};
pub use presets::{Level, Reader, optimize};
pub use remarks::Remarks;
pub use table::{PASSES, Parameters, Pass, Run};
