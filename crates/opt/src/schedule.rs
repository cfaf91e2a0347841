//! Chooses the order in which functions are edited, and runs their turns on several threads.
//!
//! The order follows from the module alone. Callees come before their callers, apart from the calls
//! that close a cycle. Beyond that it is the order in which [`PLANNED_WORKERS`] threads would start
//! them, longest chain first, so that a thread seldom has to wait for a callee.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use lindworm_analysis::call_graph::CallGraph;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Global, Module, Result, Sort, threads};

use crate::funclets::without_bundles;
use crate::{Context, Observer, Remarks};

const PLANNED_WORKERS: usize = 8;
/// How many instructions make it worth starting another thread.
const INSTRUCTIONS_FOR_A_THREAD: usize = 2000;

/// What is done to each function. Only the calling thread's passes are observed.
pub trait Change: Fn(&mut Editor, &mut Context, &mut dyn Observer) -> Result<()> + Sync {}

impl<F: Fn(&mut Editor, &mut Context, &mut dyn Observer) -> Result<()> + Sync> Change for F {}

fn size(module: &Module, function: Global) -> usize {
    module.globals[function]
        .body()
        .map_or(0, |body| body.inst_count())
}

/// Reorders functions that are listed callees first.
pub fn plan(module: &Module, graph: &CallGraph, functions: &[Global]) -> Vec<Global> {
    let mut positions = vec![usize::MAX; module.globals.id_count()];
    let mut callers = vec![Vec::new(); functions.len()];
    let mut awaited = vec![0; functions.len()];
    for (position, function) in functions.iter().enumerate() {
        for callee in graph.callees(*function) {
            if let Some(list) = callers.get_mut(positions[callee.index()]) {
                list.push(position);
                awaited[position] += 1;
            }
        }
        positions[function.index()] = position;
    }
    let mut chains = vec![0; functions.len()];
    for position in (0..functions.len()).rev() {
        let longest = callers[position].iter().map(|&it| chains[it]).max();
        chains[position] = longest.unwrap_or(0) + size(module, functions[position]);
    }
    let urgency = |position: usize| (chains[position], Reverse(position));
    let leaves = (0..functions.len()).filter(|&it| awaited[it] == 0);
    let mut ready: BinaryHeap<_> = leaves.map(urgency).collect();
    let (mut running, mut now, mut order) = (BinaryHeap::new(), 0, Vec::new());
    loop {
        while running.len() < PLANNED_WORKERS
            && let Some((_, Reverse(position))) = ready.pop()
        {
            running.push(Reverse((now + size(module, functions[position]), position)));
            order.push(functions[position]);
        }
        let Some(Reverse((end, position))) = running.pop() else {
            return order;
        };
        now = end;
        for &caller in &callers[position] {
            awaited[caller] -= 1;
            ready.extend((awaited[caller] == 0).then(|| urgency(caller)));
        }
    }
}

impl Context {
    /// Edits loaded functions, none of which sees what becomes of another.
    pub(crate) fn edit_apart(
        &mut self,
        module: &mut Module,
        mut functions: Vec<Global>,
        observer: &mut dyn Observer,
        change: impl Change,
    ) -> Result<()> {
        functions.order_by_key(|&it| Reverse(size(module, it)));
        self.edit_in_turns(module, &functions, |_| 0, observer, &change)
    }

    /// Edits loaded functions as if in this order. Remarks come in the order of the module.
    pub(crate) fn edit_in_turns(
        &mut self,
        module: &mut Module,
        order: &[Global],
        number: fn(u32) -> u32,
        observer: &mut dyn Observer,
        change: &dyn Change,
    ) -> Result<()> {
        if order.is_empty() {
            return Ok(());
        }
        let work: usize = order.iter().map(|&it| size(module, it)).sum();
        let threads = match work / INSTRUCTIONS_FOR_A_THREAD {
            most @ 2.. if self.is_shared => threads::allowed(self.threads).min(most),
            _ => 1,
        };
        module.begin_turns((0..).map(number).zip(order.iter().copied()));
        let turns = Turns {
            module,
            order,
            next: AtomicUsize::new(0),
            reports: (0..module.globals.id_count())
                .map(|_| OnceLock::new())
                .collect(),
            change,
        };
        {
            let new_context = self.for_workers();
            let work = || turns.take(new_context(), &mut ());
            threads::together(threads, &work, &mut || turns.take(new_context(), observer));
        }
        let mut reports = turns.reports;
        module.end_turns();
        let mut remarks: Vec<Option<Remarks>> = reports.iter().map(|_| None).collect();
        for function in order {
            remarks[function.index()] = reports[function.index()].take().transpose()?;
        }
        for function in module.defined_functions() {
            self.remarks
                .append(remarks[function.index()].take().unwrap_or_default());
        }
        Ok(())
    }
}

struct Turns<'a> {
    module: &'a Module,
    order: &'a [Global],
    next: AtomicUsize,
    /// For each global, what its turn had to say.
    reports: Vec<OnceLock<Result<Remarks>>>,
    change: &'a dyn Change,
}

impl Turns<'_> {
    /// Takes the next turn until none is left.
    fn take(&self, mut context: Context, observer: &mut dyn Observer) {
        while let Some(&function) = self.order.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            let (body, turn) = self.module.open_turn(function);
            let (mut edited, outcome) =
                context.edit_body(self.module, function, body, |editor, context| {
                    without_bundles(editor, |editor| (self.change)(editor, context, observer))
                });
            context
                .inliner
                .finish(self.module, &context.target, function, &mut edited);
            turn.finish(edited);
            if outcome.is_err() {
                // Every earlier turn has been taken, so no earlier error is missed.
                self.next.store(self.order.len(), Ordering::Relaxed);
            }
            self.reports[function.index()].get_or_init(|| outcome.map(|()| context.remarks.take()));
        }
    }
}
