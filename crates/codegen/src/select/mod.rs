//! The walk over a body, which gives each value a [`Term`] and has the [`Emitter`] compute it.
//!
//! Blocks are handed to the tier one at a time: in layout order or, if it optimizes, in reverse
//! postorder. Nothing outside this module can name the [`Selector`].

mod allocas;
mod asm;
mod branch;
mod call;
mod call_plan;
mod control;
mod debug;
mod direct;
mod edges;
mod entry;
mod exceptions;
mod frame_intrinsic;
mod funclets;
mod hooks;
mod idioms;
mod induction;
mod instruction;
mod intrinsic;
mod landings;
mod lifetimes;
mod plan;
mod popping;
mod protector;
mod ranges;
mod statepoint;
mod steps;
mod sums;
mod survey;
mod switch;
mod usual;
mod values;

use lindworm_ir::tally::Tally;
use lindworm_ir::{AttributeSet, Block, Body, Global, Inst, Module, Result, Type};
use lindworm_target::Processor;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{CodeLabel, Context, Conventions, Emitter, Encode, Requests, Step, Target, Term, Tier};

pub(crate) use frame_intrinsic::{may_save_all, saves_all};
pub(crate) use funclets::has_funclets;
pub(crate) use plan::is_optimizable;

/// What the selector knows about the function's values.
#[derive(Default)]
struct Tables<F> {
    /// Indexed by instruction.
    terms: Vec<Term>,
    survey: survey::Survey,
    edges: edges::Edges,
    /// Where a computed goto enters a block, if that is not the block's own label.
    entrances: FxHashMap<Block, CodeLabel>,
    /// For each block, whether the selector marks it as the target of an indirect jump; or empty.
    landings: Vec<bool>,
    /// The frame offsets of allocas that got their slots ahead of the others.
    placed_allocas: FxHashMap<Inst, i32>,
    inductions: induction::Inductions,
    /// The vectors of which only the sum of the lanes matters.
    summed: FxHashSet<Inst>,
    /// The size of the largest array in each struct, for the stack protector.
    longest_arrays: FxHashMap<Type, Option<u64>>,
    /// What each set of a function's attributes says. It holds for the whole module.
    stated: FxHashMap<AttributeSet, (F, Requests)>,
    /// These hold for the whole module too.
    call_plans: call_plan::CallPlans,
}

/// What one function leaves to the next.
pub(crate) struct Buffers<'a, T: Encode> {
    pub emitter: Emitter<'a, T>,
    tables: Tables<T::Features>,
    /// Whether the usual instructions and calls go their shorter ways. Only tests turn that off.
    pub takes_shortcuts: bool,
    /// Whether the function at hand must save every callee-saved register.
    pub saves_all: bool,
    /// Whether it has funclets.
    pub has_funclets: bool,
}

impl<'a, T: Target> Buffers<'a, T> {
    pub fn new(context: Context<'a>, conventions: Conventions) -> Self {
        Self {
            emitter: Emitter::new(context, conventions),
            tables: Tables::default(),
            takes_shortcuts: true,
            saves_all: false,
            has_funclets: false,
        }
    }
}

/// How far a tier got with a function.
pub(crate) enum Attempt {
    Done,
    /// The tier leaves it to another.
    Declined,
    /// It is longer than [`Assembler::expected_bytes`], and a distance does not fit its field.
    TooLong,
}

/// The state of the walk over one function.
struct Selector<'a, 'm, T: Encode> {
    emitter: &'a mut Emitter<'m, T>,
    module: &'m Module,
    processor: &'m Processor,
    function: Global,
    body: &'a Body,
    block: Block,
    /// The block that control reaches by running off the end of this one.
    following: Option<Block>,
    tables: &'a mut Tables<T::Features>,
    takes_shortcuts: bool,
    /// Whether any value has been used before its place in the layout.
    has_awaited: bool,
    saves_all: bool,
    entry: entry::Entry,
    /// Set if the function has a `gc` strategy.
    safepoints: Option<Box<statepoint::Safepoints>>,
    /// Set if it has funclets.
    funclets: Option<Box<funclets::Plan>>,
}

/// Selects a function's body for a tier, which leaves its code in the buffers.
pub(crate) fn select<'m, T: Target>(
    context: Context<'m>,
    function: Global,
    body: &Body,
    tally: Option<&Tally>,
    tier: &mut dyn Tier<T>,
    buffers: &mut Buffers<'m, T>,
) -> Result<Attempt> {
    let mut selector = Selector {
        emitter: &mut buffers.emitter,
        module: context.module,
        processor: context.processor,
        function,
        body,
        block: Block::ENTRY,
        following: None,
        tables: &mut buffers.tables,
        takes_shortcuts: buffers.takes_shortcuts,
        has_awaited: false,
        entry: entry::Entry::default(),
        saves_all: buffers.saves_all,
        safepoints: None,
        funclets: buffers.has_funclets.then(Box::default),
    };
    selector.select_function(tally, tier)
}

impl<T: Target> Selector<'_, '_, T> {
    fn select_function(
        &mut self,
        tally: Option<&Tally>,
        tier: &mut dyn Tier<T>,
    ) -> Result<Attempt> {
        self.emitter
            .start(self.function, self.body.block_count(), tier.optimizes());
        self.reset();
        self.read_function_attributes()?;
        self.survey(tally)?;
        self.find_landings();
        self.settle_frame()?;
        self.prepare_variables();
        tier.start(&mut self.emitter.code);
        if self.emitter.optimizes {
            self.find_inductions();
            self.find_sums();
            for block in plan::reverse_postorder(self.body) {
                self.select_block(block, tier)?;
            }
            self.bind_variables();
        } else if let Some(fast) = tier.as_fast().filter(|_| self.can_go_in_steps()) {
            self.select_in_steps(fast)?;
        } else {
            for block in self.body.blocks() {
                self.following = Some(Block::from_index(block.index() + 1));
                self.select_block(block, tier)?;
            }
        }
        self.emitter.code.frame.check()?;
        if !tier.finish(&mut self.emitter.code) {
            return Ok(Attempt::Declined);
        }
        self.emitter.code.frame.check()?;
        self.finish_fragments();
        if !self.emitter.code.finish::<T>() {
            return Ok(Attempt::TooLong);
        }
        for &(label, block) in &self.body.labels {
            let entrance = self
                .tables
                .entrances
                .get(&block)
                .map_or(block.into(), |&label| label);
            let offset = self
                .emitter
                .code
                .label_offset(entrance)
                .expect("every block is placed");
            self.emitter.code.function.labels.push((label, offset));
        }
        if self.funclets.is_some() {
            self.finish_funclets()?;
        }
        self.add_preamble();
        self.report_large_frame();
        self.finish_stack_map();
        self.note_debug_facts(tier);
        Ok(Attempt::Done)
    }

    fn reset(&mut self) {
        let tables = &mut self.tables;
        tables.terms.clear();
        tables.terms.resize(self.body.inst_count(), Term::MISSING);

        tables.edges.clear();
        tables.entrances.clear();
        tables.placed_allocas.clear();
    }

    fn select_block(&mut self, block: Block, tier: &mut dyn Tier<T>) -> Result<()> {
        let body = self.body;
        self.block = block;
        self.emitter.label(block.into());
        if self.funclets.is_some() {
            self.open_funclet(block);
        }
        if self.tables.landings.get(block.index()) == Some(&true) {
            self.emitter.emit(T::LANDING, &[], &[]);
        }
        if block == Block::ENTRY {
            self.enter()?;
            self.enter_managed()?;
        }
        let has_variables = self.emitter.code.variables.is_some();
        for inst in self.start_block(block)? {
            if has_variables || body.location(inst).is_some() {
                self.emitter.step(Step::Source(inst), &[], &[]);
            }
            self.emitter.release_scratch();
            if !self.takes_shortcuts || self.select_usual(inst).is_none() {
                self.select_inst(inst)?;
            }
        }
        self.emitter.hand_over(tier)
    }
}
