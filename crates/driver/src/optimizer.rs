//! Runs the optimizer before the back end.

use lindworm_ir::{Module, Result};
use lindworm_opt::{Context, Reader};

pub use lindworm_opt::{Level as Passes, Remarks};
use lindworm_target::Family;

use crate::{Settings, Stage, Target, Timings};

fn context(settings: &Settings, remarks: Remarks) -> Context {
    let family = match settings.target {
        Target::X86_64 => Family::X86_64,
        Target::AArch64 => Family::AArch64,
    };
    Context::new(Some(family), settings.processor.clone(), remarks)
}

/// Optimizes a module whose bodies are loaded, and which its target has adopted.
pub fn optimize(
    module: &mut Module,
    passes: Passes,
    settings: &Settings,
    remarks: &mut Remarks,
    timings: &Timings,
) -> Result<()> {
    crate::vetting::check_optimizable(module)?;
    let mut context = context(settings, std::mem::take(remarks));
    let outcome = timings.measure(Stage::Optimize, || {
        lindworm_opt::optimize(module, passes, Reader::BackEnd, &mut context, &mut ())
    });
    *remarks = context.remarks;
    outcome
}

#[cfg(all(test, feature = "readers"))]
mod tests {
    use lindworm_code::SymbolModel;

    use super::*;

    #[test]
    fn passes_learn_the_width_of_vectors_from_the_processor() {
        let module = crate::read(b"define void @f() { ret void }").unwrap().0;
        for (name, bytes) in [("", 16), ("x86-64-v3", 32)] {
            let mut settings = Settings::new(Target::X86_64, SymbolModel::Pic);
            settings.processor.set_name(name);
            let function = module.globals.find(b"f").unwrap();
            let target = context(&settings, Remarks::default()).target_of(&module, function);
            assert_eq!(target.vector_bytes(), bytes);
        }
    }
}
