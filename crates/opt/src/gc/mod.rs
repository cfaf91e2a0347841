//! Passes for precise, moving garbage collection. `docs/garbage-collection.md` describes their output.

mod aggregates;
mod bases;
mod calls;
mod check;
mod emit;
mod hidden_roots;
mod liveness;
mod lost_roots;
mod names;
#[cfg(feature = "passes")]
mod polls;
mod prepare;
mod rematerialize;
mod repair;
mod rewrite;
mod slots;
mod strip;
mod unwinding;

#[cfg(feature = "passes")]
pub(crate) use check::verify_safepoints;
pub use hidden_roots::{check_all_hidden_roots, check_hidden_roots, vouch_for_roots};
pub use lost_roots::check_roots;
#[cfg(feature = "passes")]
pub(crate) use polls::place_safepoints;
#[cfg(feature = "passes")]
pub(crate) use rewrite::rewrite_statepoints;
pub use rewrite::with_statepoints;
pub use unwinding::{unlink_on_unwinding, unwound_recorders};

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Error, Inst, Opcode, Result};

use crate::Parameters;

/// The control flow of a function as it is now, which loses its unreachable blocks.
fn flow_of(editor: &mut Editor) -> Flow {
    let mut flow = Flow::default();
    flow.update(editor);
    flow
}

/// The first instruction that a value is available to. An invoke must have its own successor.
fn place_after(editor: &Editor, value: Inst) -> Inst {
    match editor.opcode(value) {
        Opcode::Argument | Opcode::Phi => editor.insertion_point(editor.block_of(value)),
        _ => editor.next(value).unwrap_or_else(|| {
            editor.insertion_point(editor.destinations(value).next().expect("a way on"))
        }),
    }
}

fn number(parameters: &Parameters, word: &str, default: u32) -> Result<u32> {
    let wrong = |_| Error::new(format!("`{word}` needs a whole number"));
    (parameters.value(word)).map_or(Ok(default), |text| text.parse().map_err(wrong))
}
