//! The code extractor, which moves a single-entry region to a function of its own, and its users.
//!
//! Values from outside become parameters. Values that are needed outside come back through stack
//! slots, and the result says which exit was taken. Constants are copied and never passed, so an
//! `immarg` operand stays what it is. The time follows the size of the region.

pub mod cold;
pub(super) mod debug;
mod inherit;
pub mod loops;
pub mod named;
mod outline;
mod region;

use lindworm_analysis::Flow;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Error, Global, GlobalData, Inst, Module, Result, spelling};

use super::new_function::{self, Names};
use crate::Remarks;
use crate::editing::{can_edit, edit};
use crate::remarks::local;
use region::{Refusal, Region};

/// Moves some blocks of a loaded function to a new one, which it gives. The first is their entry.
///
/// A region that cannot move gets an error that says why, and the function keeps its meaning.
pub fn extract_region(module: &mut Module, function: Global, blocks: &[Block]) -> Result<Global> {
    let body = module.globals[function].body();
    let count = body.map_or(0, |body| body.block_count());
    let outcome = if blocks.is_empty() || blocks.iter().any(|it| it.index() >= count) {
        Err("it does not consist of the function's blocks")
    } else if !can_edit(module, function) {
        Err("the function is naked or a coroutine, or has tokens or an inalloca")
    } else {
        let mut outcome = Ok(function);
        Extractor::default().open(module, function, |extractor, editor, _| {
            let region = Region::new(editor, blocks);
            outcome = region.map(|region| extractor.extract(editor, region, &[]).function);
        });
        outcome
    };
    outcome.map_err(|refusal| {
        let error = Error::new(format!("the region cannot be extracted: {refusal}"));
        error.in_function(module.globals[function].name())
    })
}

/// What stands in the place of a region.
struct Extracted {
    function: Global,
    call: Inst,
}

/// Keeps the new functions until the module can take them.
#[derive(Default)]
struct Extractor {
    names: Names,
    waiting: Vec<(Global, GlobalData)>,
}

impl Extractor {
    /// Edits a function, and gives those that were extracted from it meanwhile.
    ///
    /// Regions that share no block stay regions while the others are extracted.
    fn open(
        &mut self,
        module: &mut Module,
        function: Global,
        change: impl FnOnce(&mut Self, &mut Editor, &mut Flow),
    ) -> Vec<Global> {
        edit(module, function, |editor, flow| change(self, editor, flow));
        let added = self.waiting.iter().map(|it| it.0).collect();
        for (global, data) in self.waiting.drain(..) {
            new_function::define(module, global, data);
        }
        added
    }

    /// The new function has the `extra` attributes besides those that it inherits.
    fn extract(
        &mut self,
        editor: &mut Editor,
        region: Region,
        extra: &[AttributeKind],
    ) -> Extracted {
        let suffix = match editor.block_name(region.header()) {
            [] => b"extracted",
            name => name,
        };
        let name = self.names.fresh(editor.module, editor.function, suffix);
        let function = editor.module.globals.reserve();
        let (data, call) = outline::outline(editor, region, function, &name, extra);
        self.waiting.push((function, data));
        Extracted { function, call }
    }

    /// Extracts a region unless it was refused, and says so as `pass`. `what` describes it.
    fn attempt(
        &mut self,
        editor: &mut Editor,
        (header, region): (Block, Result<Region, Refusal>),
        extra: &[AttributeKind],
        (pass, what, remarks): (&str, &str, &mut Remarks),
    ) -> Option<Extracted> {
        let location = editor
            .block_insts(header)
            .find_map(|it| editor.location(it));
        let place = local(
            editor.block_name(header),
            format_args!("block {}", header.index()),
        );
        let outcome = region.map(|region| self.extract(editor, region, extra));
        remarks.add(pass, editor, location, || {
            match (&outcome, self.waiting.last()) {
                (Err(refusal), _) => format!("did not outline {what} at {place}: {refusal}"),
                (_, added) => {
                    let name = spelling::name(added.expect("it was extracted").1.name());
                    format!("outlined {what} at {place} as @{name}")
                }
            }
        });
        outcome.ok()
    }
}
