//! Passes over the IR, the one table that names them, and pipelines in LLVM's `-passes=` syntax.
//!
//! A pass is a plain function, on a module or on one body. To add one, give it a row in
//! `table`: that serves `-passes=`, timing, dumps and verification.
//!
//! ```
//! let mut module = lindworm_ir::Module::default();
//! let pipeline: lindworm_opt::Pipeline = "strip,function(instnamer)".parse()?;
//! pipeline.run(&mut module, &mut Default::default(), &mut ())?;
//! # Ok::<(), lindworm_ir::Error>(())
//! ```

// The helpers that only the other passes call cost little, since no code is made for them.
#![cfg_attr(not(feature = "passes"), allow(dead_code))]

#[macro_use]
mod support;

#[cfg(feature = "passes")]
mod c_abi;
#[cfg(feature = "passes")]
mod checks;
mod combine;
mod context;
mod editing;
mod funclets;
mod gc;
mod ipo;
#[cfg(feature = "passes")]
mod llvm_passes;
mod loops;
mod lowering;
#[cfg(feature = "passes")]
mod names;
mod pass;
#[cfg(feature = "passes")]
mod pipeline;
mod presets;
mod remarks;
mod run;
mod scalar;
mod schedule;
#[cfg(feature = "passes")]
mod syntax;
mod table;

pub use context::Context;
pub use funclets::{check_unmanaged, cleanups_to_landing_pads, with_funclets_apart};
pub use gc::{
    check_all_hidden_roots, check_hidden_roots, check_roots, unlink_on_unwinding,
    unwound_recorders, vouch_for_roots, with_statepoints,
};
#[cfg(feature = "passes")]
pub use ipo::extract::extract_region;
pub use lowering::{lower, needs_lowering};
pub use pass::{Pass, Step};
#[cfg(feature = "passes")]
pub use pipeline::Pipeline;
pub use presets::{Level, Reader, optimize};
pub use remarks::Remarks;
pub use run::{Observer, Subject};
#[cfg(feature = "passes")]
pub use support::splice::inline_call;
#[cfg(feature = "passes")]
pub use syntax::{Stretch, split_pipeline};
#[cfg(feature = "passes")]
pub use table::PASSES;

use pass::Parameters;

#[cfg(test)]
mod tests {
    use std::path::Path;

    const FOLDERS: [&str; 6] = ["combine", "gc", "ipo", "loops", "scalar", "support"];

    fn text_under(path: &Path) -> String {
        match std::fs::read_dir(path) {
            Ok(entries) => entries.map(|it| text_under(&it.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path).unwrap(),
        }
    }

    #[test]
    fn no_folder_imports_a_folder_of_passes() {
        for folder in FOLDERS {
            let text = text_under(
                &Path::new(env!("CARGO_MANIFEST_DIR"))
                    .join("src")
                    .join(folder),
            );
            for other in FOLDERS
                .into_iter()
                .filter(|&it| it != folder && it != "support")
            {
                assert!(
                    !text.contains(&format!("crate::{other}")),
                    "{folder} imports {other}"
                );
            }
        }
    }
}
