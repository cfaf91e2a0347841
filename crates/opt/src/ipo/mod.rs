//! Passes that look across functions.

pub mod argpromotion;
mod attributes;
pub mod attributor;
mod behaviour;
pub mod extract;
pub mod frames;
pub mod function_attrs;
pub mod globaldce;
pub mod inlinable;
pub mod inline;
mod inline_cost;
mod inline_remarks;
pub mod library;
pub mod mergefunc;
mod new_function;
mod program;
mod signature;
pub mod specialize;
pub mod splice;

use lindworm_analysis::call_graph::CallGraph;
use lindworm_ir::{Global, Inst, Module};

use crate::Remarks;
use crate::editing::{can_edit, edit, is_optimizable};
use inline::{Choice, Inliner};

/// The functions with loaded bodies, callees first, each with whether it is recursive.
pub fn bottom_up(graph: &CallGraph) -> impl Iterator<Item = (Global, bool)> {
    graph.components().into_iter().flat_map(|members| {
        let is_recursive = members.len() > 1 || graph.callees(members[0]).contains(&members[0]);
        members
            .into_iter()
            .map(move |function| (function, is_recursive))
    })
}

/// `inline` or `always-inline` alone.
pub fn inline_calls(module: &mut Module, choice: Choice, remarks: &mut Remarks) {
    let graph = CallGraph::new(module);
    let mut inliner = Inliner::new(module, &graph);
    for (function, is_recursive) in bottom_up(&graph)
        .filter(|it| can_edit(module, it.0))
        .collect::<Vec<_>>()
    {
        let choice = if is_optimizable(module, function) {
            choice
        } else {
            Choice::Required
        };
        inliner.start(module, &graph, function, is_recursive);
        edit(module, function, |editor, flow| {
            inliner.round(editor, flow, choice, Inst::from_index(0), remarks)
        });
        inliner.finish(module, &graph, function);
    }
}

/// `function-attrs` alone.
pub fn infer_attributes(module: &mut Module) {
    for (function, _) in bottom_up(&CallGraph::new(module)) {
        if is_optimizable(module, function) {
            edit(module, function, function_attrs::infer);
        }
    }
}
