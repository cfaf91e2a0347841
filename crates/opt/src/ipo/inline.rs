//! `inline` and `always-inline`: choose the calls to inline.
//!
//! Functions are finished callees first, and only a finished one is inlined. So its cost is that of
//! its simplified code, and recursion ends. Limits on growth and on nesting keep the time linear.

use lindworm_analysis::Flow;
use lindworm_analysis::address::size_of;
use lindworm_analysis::call_graph::{CallGraph, References};
use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Body, Constant, Global, Inst, Module, Opcode};
use lindworm_target::costs::CALL;
use lindworm_target::{Compilation, Machine};

use super::inline_cost::fits;
use super::inline_remarks::{explain_others, explain_refusal, remark};
use crate::editing::is_optnone;
use crate::support::function_facts::after_inlining;
use crate::support::inlinable::{body_obstacle, obstacle};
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

/// A loop of more blocks is an interpreter's or a parser's, and says little about its calls.
const MAX_TIGHT_LOOP: usize = 48;

/// How often such a function's code may have been copied already, since each copy is optimized again.
const MAX_NESTING: u32 = 10;

/// A caller takes only tiny callees once it has so many instructions more than it had.
const MAX_GROWTH: usize = 12_000;

/// Even `alwaysinline` gives way at this size, which only an exponential chain reaches.
const MAX_SIZE: usize = 1 << 20;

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
        compilation,
        remarks,
        ..
    } = context;
    let choice = if is_optnone(editor.module, editor.function) {
        Choice::Required
    } else {
        choice
    };
    inliner.round(editor, flow, (target, compilation), choice, remarks)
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

/// What is known of a finished function that can be inlined.
#[derive(Clone, Copy)]
struct Summary {
    cost: u32,
    frame: u64,
    nesting: u32,
}

#[derive(Default)]
pub struct Inliner {
    summaries: Vec<Option<Summary>>,
    /// How often each global is named, as far as is known. It only guides choices.
    mentions: Vec<u32>,
    /// The function at hand: its first size, the deepest nesting in it, and whether it is recursive.
    first_size: usize,
    nesting: u32,
    is_recursive: bool,
    /// The calls before this instruction have had their last word.
    first_unjudged: usize,
    /// The personality that it has only in case it needs it.
    has_borrowed_personality: bool,
}

impl Inliner {
    pub fn new(module: &Module, graph: &CallGraph) -> Self {
        let (mut mentions, mut references) =
            (vec![0; module.globals.id_count()], References::default());
        for global in module.globals.ids() {
            references.in_header(module, global, &mut |named| mentions[named.index()] += 1);
            graph
                .callees(global)
                .iter()
                .for_each(|callee| mentions[callee.index()] += 1);
        }
        let summaries = vec![None; module.globals.id_count()];
        Self {
            summaries,
            mentions,
            ..Self::default()
        }
    }

    /// Whether anything that is yet to be finished may name a function.
    pub fn is_mentioned(&self, function: Global) -> bool {
        self.mentions[function.index()] > 0
    }

    /// Starts on a function, and lends it a callee's personality if it has none.
    pub fn start(
        &mut self,
        module: &mut Module,
        graph: &CallGraph,
        function: Global,
        is_recursive: bool,
    ) {
        self.first_size = module.globals[function]
            .body()
            .map_or(0, |body| body.inst_count());
        (self.nesting, self.is_recursive, self.first_unjudged) = (0, is_recursive, 0);
        let callees = graph
            .callees(function)
            .iter()
            .filter(|it| self.summaries[it.index()].is_some());
        let borrowed: Option<Constant> = callees
            .filter_map(|&it| module.function(it).personality)
            .next();
        let personality = &mut module.function_mut(function).personality;
        self.has_borrowed_personality = personality.is_none();
        *personality = personality.or(borrowed);
    }

    /// Takes note of a function that will not change again.
    pub fn finish(
        &mut self,
        module: &mut Module,
        target: &Machine,
        graph: &CallGraph,
        function: Global,
    ) {
        let body = module.globals[function].body().expect("it is loaded");
        let (mut summary, mut has_pads) = (
            Summary {
                cost: 0,
                frame: 0,
                nesting: self.nesting,
            },
            false,
        );
        for inst in body.insts() {
            summary.cost += target.inlining_cost(module, body, inst);
            match body.opcode(inst) {
                Opcode::Alloca => {
                    summary.frame = summary.frame.saturating_add(slot_size(module, body, inst))
                }
                opcode => has_pads |= opcode.is_pad() || opcode == Opcode::Resume,
            }
        }
        for named in body.operand_pool().iter().filter_map(|it| it.as_global()) {
            self.mentions
                .get_mut(named.index())
                .into_iter()
                .for_each(|count| *count += 1);
        }
        for callee in graph.callees(function) {
            self.mentions[callee.index()] = self.mentions[callee.index()].saturating_sub(1);
        }
        self.summaries[function.index()] = body_obstacle(module, function, body)
            .is_none()
            .then_some(summary);
        if self.has_borrowed_personality && !has_pads {
            module.function_mut(function).personality = None;
        }
    }

    /// Inlines the chosen calls among those that are not yet judged, and says whether there were any.
    fn round(
        &mut self,
        editor: &mut Editor,
        flow: &mut Flow,
        (target, compilation): (&Machine, &Compilation),
        choice: Choice,
        remarks: &mut Remarks,
    ) -> bool {
        let first = Inst::from_index(self.first_unjudged);
        if choice != Choice::Tiny {
            self.first_unjudged = editor.inst_count();
        }
        let callee_of = |call: Inst| {
            let callee = editor
                .opcode(call)
                .is_call()
                .then(|| editor.operand(call, 0).as_global())??;
            Some((call, callee, (*self.summaries.get(callee.index())?)?)).filter(|_| call >= first)
        };
        let mut calls: Vec<(Inst, Global, Summary)> =
            editor.insts().filter_map(callee_of).collect();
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
                && is_allowed(editor, compilation, call, callee);
            if !is_taken {
                explain_refusal(
                    remarks,
                    editor,
                    compilation,
                    choice,
                    call,
                    summary.frame > MAX_RECURSIVE_FRAME,
                );
            }
            is_taken
        });
        // From the last, so that splitting a block at each call moves each instruction once.
        for &(call, callee, summary) in calls.iter().rev() {
            let is_required =
                CallFacts::of(editor.module, editor, call).has(AttributeKind::AlwaysInline);
            let room = if is_required || summary.cost <= 2 * CALL {
                MAX_SIZE
            } else {
                MAX_GROWTH
            };
            let has_room = editor.size() < self.first_size + room;
            remark(
                remarks,
                editor,
                call,
                (!has_room).then_some("the caller has grown too much"),
            );
            if has_room {
                take_attributes(editor, callee);
                inline_call(
                    editor,
                    call,
                    editor.module.globals[callee]
                        .body()
                        .expect("it is finished"),
                );
                self.nesting = self.nesting.max(if summary.cost > HINTED {
                    summary.nesting + 1
                } else {
                    0
                });
            }
        }
        !calls.is_empty()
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
        let is_only_call =
            module.globals[callee].linkage.is_local() && self.mentions[callee.index()] <= 1;
        let allowance = match () {
            () if summary.frame == u64::MAX
                || self.is_recursive && summary.frame > MAX_RECURSIVE_FRAME =>
            {
                return false;
            }
            () if heat == Heat::Cold || facts.has(AttributeKind::Cold) => COLD,
            () if is_only_call && summary.nesting < MAX_NESTING => {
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
            module.globals[callee].body().expect("it is finished"),
        );
        let may_shrink = summary.cost <= 8 * limit
            && editor.call(call).function_type == module.globals[callee].value_type;
        summary.cost <= limit || may_shrink && fits(editor, target, call, body, limit)
    }
}

fn take_attributes(editor: &mut Editor, callee: Global) {
    let store = &editor.module.attributes;
    let inner = store.function(editor.module.function(callee).attributes);
    let outer = store.function(editor.attributes);
    let merged = after_inlining(store, inner, outer);
    if merged != outer {
        editor.attributes = store.with_function(editor.attributes, merged);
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

fn is_allowed(editor: &Editor, compilation: &Compilation, call: Inst, callee: Global) -> bool {
    let personality = |function| editor.module.function(function).personality;
    (personality(callee).is_none() || personality(editor.function).is_some())
        && obstacle(editor, compilation, call, callee).is_none()
}
