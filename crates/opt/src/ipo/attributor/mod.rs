//! `attributor`: deduces facts across a whole module, and rewrites it by them.
//!
//! One engine, in `solver`, is run three times, each on the code that the last left:
//!
//! 1. Which blocks run and which values are constants, to remove the rest.
//! 2. Attributes. With those, heap blocks move to the stack and output parameters are packed.
//! 3. Which parameters and results are needed. That alone is `deadargelim`.

mod alignment;
mod attributes;
mod constants;
mod dereferenceable;
mod float_classes;
mod heap_to_stack;
mod memory;
mod needed;
mod no_alias;
mod no_undef;
mod non_null;
mod packing;
mod promises;
mod reachability;
mod recursion;
mod returned;
mod simplify;
mod solver;
mod usage;
mod values;

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Error, Module, Opcode, Result};

use super::globaldce;
use crate::editing::{edit, is_optimizable};
use crate::scalar::dce;
use crate::{Parameters, Remarks};

/// How often one fact is updated before it retreats, unless `max-iterations` says otherwise.
const MAX_ROUNDS: u32 = 32;

pub fn run(module: &mut Module, parameters: &Parameters, remarks: &mut Remarks) -> Result<()> {
    let rounds = parameters.value("max-iterations").map(str::parse);
    let rounds = rounds.unwrap_or(Ok(MAX_ROUNDS));
    let rounds = rounds.map_err(|_| Error::new("`max-iterations` needs a number"))?;
    simplify::run(module, rounds);
    remove_uncalled(module);
    attributes::deduce(module, rounds);
    use_attributes(module);
    if parameters.switch("pack") != Some(false) && packing::run(module, remarks) {
        attributes::deduce(module, rounds);
    }
    needed::remove_unneeded(module, rounds);
    remove_uncalled(module);
    Ok(())
}

/// `deadargelim`
pub fn remove_dead_arguments(module: &mut Module) {
    needed::remove_unneeded(module, MAX_ROUNDS);
}

fn remove_uncalled(module: &mut Module) {
    globaldce::remove_unneeded(module, |_, data| {
        data.linkage.is_local() && data.as_function().is_some()
    });
}

/// Removes the handlers, calls and allocations that the attributes show to be needless.
fn use_attributes(module: &mut Module) {
    for function in module.defined_functions().collect::<Vec<_>>() {
        if !is_optimizable(module, function) {
            continue;
        }
        edit(module, function, |editor, flow| {
            for block in editor.blocks().collect::<Vec<_>>() {
                let end = editor.terminator(block);
                if editor.opcode(end) == Opcode::Invoke
                    && CallFacts::of(editor.module, editor, end).has(AttributeKind::NoUnwind)
                {
                    editor.invoke_to_call(end);
                }
            }
            flow.update(editor);
            heap_to_stack::run(editor, flow);
            dce::remove_unneeded(editor);
        });
    }
}
