//! Passes that look across functions.

#[cfg(feature = "passes")]
pub mod argpromotion;
#[cfg(feature = "passes")]
pub mod attributor;
mod behaviour;
#[cfg(feature = "passes")]
pub mod coroutines;
#[cfg(feature = "passes")]
pub mod extract;
pub mod function_attrs;
pub mod globaldce;
pub mod globalopt;
pub mod inline;
mod inline_cost;
mod inline_ledger;
mod inline_remarks;
pub mod lookup_tables;
#[cfg(feature = "passes")]
pub mod mergefunc;
mod new_function;
#[cfg(feature = "passes")]
mod program;
#[cfg(feature = "passes")]
pub mod shadow_stack;
#[cfg(feature = "passes")]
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
