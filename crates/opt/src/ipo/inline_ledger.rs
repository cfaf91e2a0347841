//! What the inliner knows of a module's functions. All threads share it.

use std::sync::OnceLock;

use lindworm_analysis::address::size_of;
use lindworm_analysis::call_graph::{CallGraph, References};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Edited, Global, Inst, Module, Opcode};
use lindworm_target::Machine;

/// How a function's code came together.
#[derive(Clone, Copy, Default)]
pub struct Lineage {
    /// How often large code in it has been copied.
    pub nesting: u32,
    /// The longest chain of inlined calls in it.
    pub depth: u32,
    /// Whether it has left `alwaysinline` calls for its callers to take in.
    pub has_postponed: bool,
}

/// What is known of a finished function that can be inlined.
#[derive(Clone, Copy)]
pub struct Summary {
    pub cost: u32,
    pub frame: u64,
    pub has_personality: bool,
    pub lineage: Lineage,
}

/// Where the module named a function before any was edited.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mentions {
    #[default]
    Nowhere,
    OnceIn(Global),
    Otherwise,
}

#[derive(Default)]
pub struct Entry {
    pub mentions: Mentions,
    pub is_recursive: bool,
    pub summary: OnceLock<Summary>,
}

/// An entry for each global.
#[derive(Default)]
pub struct Ledger(Vec<Entry>);

impl Ledger {
    /// Each function comes with whether it is recursive.
    pub fn new(module: &Module, graph: &CallGraph, functions: &[(Global, bool)]) -> Self {
        let mut entries = Vec::new();
        entries.resize_with(module.globals.id_count(), Entry::default);
        let mut references = References::default();
        for global in module.globals.ids() {
            references.in_header(module, global, &mut |named| {
                entries[named.index()].mentions = Mentions::Otherwise;
            });
            for callee in graph.callees(global) {
                let mentions = &mut entries[callee.index()].mentions;
                *mentions = match mentions {
                    Mentions::Nowhere => Mentions::OnceIn(global),
                    _ => Mentions::Otherwise,
                };
            }
        }
        for &(function, is_recursive) in functions {
            entries[function.index()].is_recursive = is_recursive;
        }
        Self(entries)
    }

    pub fn entry(&self, global: Global) -> Option<&Entry> {
        self.0.get(global.index())
    }

    /// The summary of a callee that has been finished before the function at hand.
    pub fn summary(&self, editor: &Editor, callee: Global) -> Option<Summary> {
        editor.edited_callee(callee)?;
        self.entry(callee)?.summary.get().copied()
    }
}

impl Summary {
    pub fn of(module: &Module, target: &Machine, edited: &Edited, lineage: Lineage) -> Self {
        let body = &edited.body;
        let slots = body.insts().filter(|&it| body.opcode(it) == Opcode::Alloca);
        Self {
            cost: body
                .insts()
                .map(|it| target.inlining_cost(module, body, it))
                .sum(),
            frame: slots.fold(0, |all, it| all.saturating_add(slot_size(module, body, it))),
            has_personality: edited.personality.is_some(),
            lineage,
        }
    }
}

/// A slot of unknown size counts as the largest.
fn slot_size(module: &Module, body: &Body, slot: Inst) -> u64 {
    let count = module
        .as_unsigned(body.operand(slot, 0))
        .filter(|_| body.block_of(slot).index() == 0);
    let size = count.and_then(|count| {
        size_of(module, body.allocation(slot).ty)?.checked_mul(count.try_into().ok()?)
    });
    size.unwrap_or(u64::MAX)
}
