//! `attributor`: deduces facts across a whole module, and rewrites it by them.
//!
//! One engine, in `solver`, is run three times, each on the code that the last left:
//!
//! 1. Which blocks run and which values are constants, to remove the rest.
//! 2. Attributes. With those, needless calls go and heap blocks move to the stack.
//! 3. Which parameters and results are needed, which alone is `deadargelim`. Output parameters are
//!    packed in the same change of signatures.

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

use lindworm_analysis::effects::{CallFacts, is_removable};
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Error, Global, Module, Opcode, Result};

use super::program::Program;
use super::{function_attrs, globaldce, signature};
use crate::editing::{edit, is_optimizable};
use crate::support::{dead_code, library};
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
    let packs = parameters.switch("pack") != Some(false);
    change_signatures(module, rounds, packs.then_some(remarks));
    remove_uncalled(module);
    Ok(())
}

/// `ipsccp`
pub fn propagate_constants(module: &mut Module) {
    simplify::run(module, MAX_ROUNDS);
}

/// `deadargelim`
pub fn remove_dead_arguments(module: &mut Module) {
    change_signatures(module, MAX_ROUNDS, None);
}

/// Removes the parameters and results that nothing needs. Given a place for remarks, it packs too.
fn change_signatures(module: &mut Module, max_rounds: u32, mut packing: Option<&mut Remarks>) {
    let program = Program::open(module);
    let needs = needed::solve(&program, max_rounds);
    let mut plans = Vec::new();
    for member in module.defined_functions().filter_map(|it| program.get(it)) {
        let mut plan = needed::plan(member, &needs);
        if let Some(remarks) = &mut packing {
            packing::add_outputs(&program, member, &mut plan, remarks);
        }
        plans.extend(plan.changes_something().then_some(plan));
    }
    drop(program);
    let packed = plans
        .iter()
        .filter(|it| !it.outputs.is_empty() && !it.needs_wrapper);
    let packed: Vec<_> = packed.map(|it| it.function).collect();
    signature::rewrite(module, plans);
    // Without their stores, they may touch no memory at all.
    for function in packed {
        edit(module, function, function_attrs::infer);
    }
}

fn remove_uncalled(module: &mut Module) {
    globaldce::remove_unneeded(module, |_, data| {
        data.linkage.is_local() && data.as_function().is_some()
    });
}

fn has_call_to_improve(module: &Module, function: Global) -> bool {
    let body = module.globals[function].body().expect("bodies are loaded");
    body.insts().any(|inst| match body.opcode(inst) {
        Opcode::Call => {
            let callee = body.operand(inst, 0).as_global();
            is_removable(module, body, inst)
                || callee.is_some_and(|it| library::is_allocator(module, it))
        }
        opcode => opcode == Opcode::Invoke,
    })
}

/// Removes the handlers, calls and allocations that the attributes show to be needless.
fn use_attributes(module: &mut Module) {
    for function in module.defined_functions().collect::<Vec<_>>() {
        if !has_call_to_improve(module, function) || !is_optimizable(module, function) {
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
            dead_code::remove_unneeded(editor);
        });
    }
}
