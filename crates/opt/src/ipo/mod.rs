//! Passes that look across functions.

pub mod argpromotion;
pub mod attributor;
mod behaviour;
pub mod coroutines;
pub mod extract;
pub mod function_attrs;
pub mod globaldce;
pub mod globalopt;
pub mod inline;
mod inline_cost;
mod inline_ledger;
mod inline_remarks;
pub mod lookup_tables;
pub mod mergefunc;
mod new_function;
mod program;
pub mod shadow_stack;
mod signature;

use lindworm_analysis::call_graph::CallGraph;
use lindworm_ir::Global;

/// The functions with loaded bodies, callees first, each with whether it is recursive.
pub fn bottom_up(graph: &CallGraph) -> impl Iterator<Item = (Global, bool)> {
    graph.components().into_iter().flat_map(|members| {
        let is_recursive = members.len() > 1 || graph.callees(members[0]).contains(&members[0]);
        members
            .into_iter()
            .map(move |function| (function, is_recursive))
    })
}
