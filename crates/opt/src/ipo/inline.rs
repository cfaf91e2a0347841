//! `inline` and `always-inline`: choose the calls to inline.
//!
//! Functions are finished callees first, and only a finished one is inlined. So its cost is that of
//! its simplified code, and recursion ends. Limits on growth and on nesting keep the time linear.

use std::sync::Arc;

use lindworm_analysis::Flow;
use lindworm_analysis::call_graph::CallGraph;
use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    AttributeList, AttributeSet, Block, Edited, Error, Global, Inst, Module, Opcode, Result, Sort,
};
use lindworm_target::Machine;
use lindworm_target::costs::CALL;
use rustc_hash::FxHashMap;

use super::inline_cost::fits;
use super::inline_ledger::{Ledger, Lineage, Mentions, Summary};
use super::inline_remarks::{explain_others, explain_refusal, remark};
use crate::editing::is_optnone;
use crate::funclets::is_among_funclets;
use crate::support::function_facts::after_inlining;
use crate::support::inlinable::{Pairings, body_obstacle, has_landing_pads, obstacle};
use crate::support::splice::inline_call;
use crate::support::weights::cold_blocks;
use crate::{Context, Parameters, Remarks};

/// What a callee may cost beyond the call that it replaces.
const USUAL: u32 = 20;
const HINTED: u32 = 60;
const IN_LOOP: u32 = 60;
const COLD: u32 = 4;

/// The same for the only call of a function that then goes.
const ONLY_CALL: u32 = 250;

/// By what factor constant arguments may shrink a callee.
const MOST_SHRINKING: u32 = 8;
/// A loop of more blocks is an interpreter's or a parser's, and says little about its calls.
const MAX_TIGHT_LOOP: usize = 48;

/// How often such a function's code may have been copied already, since each copy is optimized again.
const MAX_NESTING: u32 = 10;

/// A caller takes only tiny callees once it has so many instructions more than it had.
const MAX_GROWTH: usize = 12_000;

/// What `alwaysinline` callees may add to a function. Only an exponential chain comes near it.
const MAX_SIZE: usize = 1 << 19;
/// Each link of a chain of inlined calls copies all the later ones. So a chain is cut at this length,
/// and if it has to be inlined, the caller at its end takes in the pieces.
const MAX_DEPTH: u32 = 64;

/// The most stack that a recursive function takes over from a callee.
const MAX_RECURSIVE_FRAME: u64 = 512;

/// Which calls a round takes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    /// Those marked `alwaysinline`.
    Required,
    /// Those of tiny functions, whatever their arguments turn out to be.
    Tiny,
    /// Both of those.
    Cheap,
    /// All that are worth it.
    Profitable,
}

/// One round on a function that has been [started](Inliner::start). Says whether it took any call.
pub fn run(editor: &mut Editor, context: &mut Context, choice: Choice) -> bool {
    let Context {
        inliner,
        flow,
        target,
        pairings,
        remarks,
        failure,
        ..
    } = context;
    let choice = if is_optnone(editor.module, editor.function) {
        Choice::Required
    } else {
        choice
    };
    let outcome = inliner.round(editor, flow, (target, pairings), choice, remarks);
    outcome
        .map_err(|error| *failure = Some(error))
        .unwrap_or(false)
}

impl Choice {
    /// What the parameters of `inline` ask for.
    pub fn of(parameters: &Parameters) -> Self {
        match () {
            () if parameters.switch("tiny") == Some(true) => Self::Tiny,
            () if parameters.switch("cheap") == Some(true) => Self::Cheap,
            () => Self::Profitable,
        }
    }
}

/// How often a call is likely to run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Heat {
    Cold,
    Usual,
    Hot,
}

/// One thread's inliner.
#[derive(Clone, Default)]
pub struct Inliner {
    ledger: Arc<Ledger>,
    /// What a callee's attributes make of a caller's.
    merged: FxHashMap<(AttributeSet, AttributeSet), AttributeSet>,
    /// The function at hand: its first size, what it has taken in, and what kind it is.
    first_size: usize,
    lineage: Lineage,
    is_recursive: bool,
    has_funclets: bool,
    /// The calls before this instruction have had their last word.
    first_unjudged: usize,
}

/// A call, its callee, and what is known of that.
type Candidate = (Inst, Global, Summary);

impl Inliner {
    /// Each function comes with whether it is recursive.
    pub fn new(module: &Module, graph: &CallGraph, functions: &[(Global, bool)]) -> Self {
        Self {
            ledger: Arc::new(Ledger::new(module, graph, functions)),
            ..Self::default()
        }
    }

    fn mentions(&self, function: Global) -> Mentions {
        self.ledger
            .entry(function)
            .map_or(Mentions::Nowhere, |it| it.mentions)
    }

    /// Whether anything in the module names a function.
    pub fn is_mentioned(&self, function: Global) -> bool {
        self.mentions(function) != Mentions::Nowhere
    }

    /// Whether the function at hand is likely to be inlined wherever it is named, and then to go.
    pub fn is_passing_through(&self, editor: &Editor) -> bool {
        let most = match self.mentions(editor.function) {
            Mentions::Nowhere => 0,
            Mentions::OnceIn(_) if editor.module.globals[editor.function].linkage.is_local() => {
                ONLY_CALL
            }
            Mentions::OnceIn(_) => HINTED,
            Mentions::Otherwise => 2 * CALL,
        };
        editor.size() <= most as usize
            && editor.module.globals[editor.function]
                .linkage
                .is_discardable()
            && !self.is_recursive
            && !editor.function_has(AttributeKind::NoInline)
    }

    /// Whether the function at hand is unlikely to be inlined anywhere.
    pub fn is_staying(&self, editor: &Editor) -> bool {
        let is_local = editor.module.globals[editor.function].linkage.is_local();
        let most = match self.mentions(editor.function) {
            Mentions::Nowhere => return true,
            _ if editor.function_has(AttributeKind::AlwaysInline) => return false,
            Mentions::OnceIn(_) if is_local => 3 * ONLY_CALL,
            _ => IN_LOOP,
        };
        editor.size() > (MOST_SHRINKING * most) as usize
            || editor.function_has(AttributeKind::NoInline)
    }

    pub fn start(&mut self, editor: &Editor) {
        self.first_size = editor.inst_count();
        self.has_funclets = is_among_funclets(editor);
        (self.lineage, self.first_unjudged) = (Lineage::default(), 0);
        self.is_recursive = self
            .ledger
            .entry(editor.function)
            .is_some_and(|it| it.is_recursive);
    }

    /// Takes note of a function that will not change again. It keeps a callee's personality only if
    /// it needs that.
    pub fn finish(&self, module: &Module, target: &Machine, function: Global, edited: &mut Edited) {
        let body = &edited.body;
        let unwinds = |inst| body.opcode(inst).is_pad() || body.opcode(inst) == Opcode::Resume;
        if edited.personality != module.function(function).personality && !body.insts().any(unwinds)
        {
            edited.personality = None;
        }
        if let Some(entry) = self.ledger.entry(function)
            && entry.mentions != Mentions::Nowhere
            && body_obstacle(module, function, body).is_none()
        {
            entry
                .summary
                .get_or_init(|| Summary::of(module, target, edited, self.lineage));
        }
    }

    fn candidate(&self, editor: &Editor, call: Inst) -> Option<Candidate> {
        let callee = editor
            .opcode(call)
            .is_call()
            .then(|| editor.operand(call, 0).as_global())??;
        Some((call, callee, self.ledger.summary(editor, callee)?))
    }

    /// Inlines the chosen calls among those that are not yet judged, and says whether there were any.
    fn round(
        &mut self,
        editor: &mut Editor,
        flow: &mut Flow,
        (target, pairings): (&Machine, &mut Pairings),
        choice: Choice,
        remarks: &mut Remarks,
    ) -> Result<bool> {
        let first = Inst::from_index(self.first_unjudged);
        if choice != Choice::Tiny {
            self.first_unjudged = editor.inst_count();
        }
        let callee_of = |call: Inst| self.candidate(editor, call);
        let mut calls: Vec<Candidate> = editor
            .calls_from(first.index())
            .filter_map(callee_of)
            .collect();
        explain_others(remarks, editor, choice, |call| {
            call >= first && callee_of(call).is_none()
        });
        let mut is_cold = Vec::new();
        if choice == Choice::Profitable && !calls.is_empty() {
            flow.update_loops(editor);
            is_cold = cold_blocks(editor, flow);
        }
        let heat = |block: Block| match flow
            .nest
            .innermost(block)
            .map(|header| flow.nest.blocks(header).len())
        {
            _ if is_cold[block.index()] => Heat::Cold,
            Some(..=MAX_TIGHT_LOOP) => Heat::Hot,
            _ => Heat::Usual,
        };
        calls.retain(|&(call, callee, summary)| {
            let is_taken = editor.is_placed(call)
                && is_chosen(editor, call, summary, choice).unwrap_or_else(|| {
                    self.is_profitable(
                        editor,
                        target,
                        call,
                        callee,
                        summary,
                        heat(editor.block_of(call)),
                    )
                })
                && obstacle(editor, pairings, call, callee).is_none();
            if !is_taken {
                explain_refusal(
                    remarks,
                    editor,
                    pairings,
                    choice,
                    call,
                    summary.frame > MAX_RECURSIVE_FRAME,
                );
            }
            is_taken
        });
        let has_calls = !calls.is_empty();
        sort_within_blocks(editor, &mut calls);
        // From the last, so that splitting a block at each call moves each instruction once.
        while let Some((call, callee, summary)) = calls.pop() {
            let refusal = self.last_refusal(editor, pairings, (call, callee, summary))?;
            remark(remarks, editor, call, refusal);
            if refusal.is_some() {
                continue;
            }
            let first_copy = editor.inst_count();
            self.take_in(editor, (call, callee, summary));
            if summary.lineage.has_postponed {
                let copies = (first_copy..editor.inst_count()).map(Inst::from_index);
                let placed = copies.filter(|&it| editor.is_placed(it));
                calls.extend(
                    placed
                        .filter_map(|it| self.candidate(editor, it))
                        .filter(|it| {
                            is_chosen(editor, it.0, it.2, Choice::Required) == Some(true)
                                && obstacle(editor, pairings, it.0, it.1).is_none()
                        }),
                );
            }
        }
        Ok(has_calls)
    }

    /// What keeps a chosen call after all, now that those behind it have been taken in.
    fn last_refusal(
        &mut self,
        editor: &Editor,
        pairings: &mut Pairings,
        (call, callee, summary): Candidate,
    ) -> Result<Option<&'static str>> {
        let is_required =
            CallFacts::of(editor.module, editor, call).has(AttributeKind::AlwaysInline);
        let room = if is_required || summary.cost <= 2 * CALL {
            MAX_SIZE
        } else {
            MAX_GROWTH
        };
        let size = editor.size() + editor.body_of(callee).map_or(0, |it| it.inst_count());
        let is_deep = summary.lineage.depth >= MAX_DEPTH;
        Ok(match () {
            () if self.has_funclets && has_landing_pads(editor, callee) => {
                Some("it has landing pads, and the caller has funclets")
            }
            () if self.has_funclets && summary.frame == u64::MAX => {
                Some("a funclet cannot grow the stack")
            }
            () if is_required && size > self.first_size + MAX_SIZE => {
                return Err(Error::new(format!(
                    "its `alwaysinline` callees are past the limit of {MAX_SIZE} instructions"
                )));
            }
            () if editor.size() >= self.first_size + room => Some("the caller has grown too much"),
            () if is_deep && !is_required => Some("its chain of inlined calls is too long"),
            () if is_deep && editor.function_has(AttributeKind::AlwaysInline) => {
                self.lineage.has_postponed = true;
                Some("the callers of this function will take it in")
            }
            () if editor.personality.is_some() && summary.has_personality => {
                obstacle(editor, pairings, call, callee)
            }
            () => None,
        })
    }

    fn take_in(&mut self, editor: &mut Editor, (call, callee, summary): Candidate) {
        let edited = editor.edited_callee(callee).expect("it is finished");
        self.take_attributes(editor, edited.attributes);
        editor.personality = editor.personality.or(edited.personality);
        inline_call(editor, call, &edited.body);
        let (inner, outer) = (summary.lineage, &mut self.lineage);
        outer.depth = outer.depth.max(inner.depth + 1);
        if summary.cost > HINTED {
            outer.nesting = outer.nesting.max(inner.nesting + 1);
        }
    }

    fn take_attributes(&mut self, editor: &mut Editor, callee: AttributeList) {
        let store = &editor.module.attributes;
        let (inner, outer) = (store.function(callee), store.function(editor.attributes));
        let known = self.merged.entry((inner, outer));
        let merged = *known.or_insert_with(|| after_inlining(store, inner, outer));
        if merged != outer {
            editor.attributes = store.with_function(editor.attributes, merged);
        }
    }

    fn is_profitable(
        &self,
        editor: &Editor,
        target: &Machine,
        call: Inst,
        callee: Global,
        summary: Summary,
        heat: Heat,
    ) -> bool {
        let (module, facts) = (editor.module, CallFacts::of(editor.module, editor, call));
        let wants_small = |kind| editor.function_has(kind);
        let is_only_call = module.globals[callee].linkage.is_local()
            && self.mentions(callee) == Mentions::OnceIn(editor.function);
        let allowance = match () {
            () if summary.frame == u64::MAX
                || self.is_recursive && summary.frame > MAX_RECURSIVE_FRAME =>
            {
                return false;
            }
            () if heat == Heat::Cold || facts.has(AttributeKind::Cold) => COLD,
            () if is_only_call && summary.lineage.nesting < MAX_NESTING => {
                ONLY_CALL * if heat == Heat::Hot { 3 } else { 1 }
            }
            () if wants_small(AttributeKind::OptSize) || wants_small(AttributeKind::MinSize) => {
                COLD
            }
            () if heat == Heat::Hot => IN_LOOP,
            () if facts.has(AttributeKind::InlineHint) => HINTED,
            () => USUAL,
        };
        let (limit, body) = (
            call_cost(editor, call) + allowance,
            editor.body_of(callee).expect("it is finished"),
        );
        let may_shrink = summary.cost <= MOST_SHRINKING * limit
            && editor.call(call).function_type == module.globals[callee].value_type;
        summary.cost <= limit || may_shrink && fits(editor, target, call, body, limit)
    }
}

/// Puts calls in the order of their blocks' ids, and of their places in each.
fn sort_within_blocks(editor: &Editor, calls: &mut [Candidate]) {
    calls.order_by_key(|it| editor.block_of(it.0));
    for neighbours in calls.chunk_by_mut(|a, b| editor.block_of(a.0) == editor.block_of(b.0)) {
        if let [first, _, ..] = neighbours {
            let mut insts = editor.block_insts(editor.block_of(first.0));
            if !neighbours.iter().all(|it| insts.any(|inst| inst == it.0)) {
                let places: FxHashMap<Inst, usize> = editor
                    .block_insts(editor.block_of(neighbours[0].0))
                    .zip(0..)
                    .collect();
                neighbours.order_by_key(|it| places[&it.0]);
            }
        }
    }
}

fn call_cost(editor: &Editor, call: Inst) -> u32 {
    CALL + editor.call(call).argument_count
}

/// Whether a round takes a call, unless that depends on what it would gain.
fn is_chosen(editor: &Editor, call: Inst, summary: Summary, choice: Choice) -> Option<bool> {
    let facts = CallFacts::of(editor.module, editor, call);
    let is_required = facts.has(AttributeKind::AlwaysInline);
    let is_tiny =
        summary.cost <= call_cost(editor, call) + COLD && summary.frame <= MAX_RECURSIVE_FRAME;
    Some(match choice {
        _ if editor
            .module
            .attributes
            .function_has(editor.call(call).attributes, AttributeKind::NoInline) =>
        {
            false
        }
        Choice::Required => is_required,
        _ if facts.has(AttributeKind::NoInline) && !is_required => false,
        Choice::Tiny => is_tiny,
        _ if is_required || is_tiny => true,
        Choice::Cheap => false,
        Choice::Profitable => return None,
    })
}
