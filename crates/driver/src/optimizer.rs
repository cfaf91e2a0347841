//! Runs the optimizer before the back end.

use lindworm_ir::{Module, Result};
pub use lindworm_opt::{Level as Passes, Remarks};

use crate::{Stage, Timings};

/// Optimizes a module whose bodies are loaded, and which its target has adopted.
pub fn optimize(
    module: &mut Module,
    passes: Passes,
    remarks: &mut Remarks,
    timings: &Timings,
) -> Result<()> {
    crate::vetting::check_optimizable(module)?;
    timings.measure(Stage::Optimize, || {
        lindworm_opt::optimize(module, passes, lindworm_opt::Reader::BackEnd, remarks)
    })
}
