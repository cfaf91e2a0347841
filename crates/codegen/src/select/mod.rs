//! The walk over a body that turns its instructions into machine instructions.
//!
//! Each value gets a [`Term`]. Constants, addresses and comparisons stay symbolic until something
//! needs them in a register, which is how they fold into their users. Blocks are handed to the
//! tier one at a time: in layout order or, if it optimizes, in reverse postorder.

mod asm;
mod branch;
mod call;
mod constant;
mod control;
mod debug;
mod edges;
mod entry;
mod exceptions;
mod frames;
mod hooks;
mod induction;
mod instruction;
mod landings;
mod lifetimes;
mod memory;
mod pieces;
mod plan;
mod protector;
mod shape;
mod statepoint;
mod survey;
mod switch;
mod term;
mod values;

use lindworm_code::SymbolModel;
use lindworm_ir::{AttributeSet, Block, Body, Error, Global, Inst, Module, Result, Type};
use lindworm_target::Processor;
use rustc_hash::FxHashMap;

pub use constant::ThreadAccess;
pub use entry::Variadic;
pub(crate) use plan::is_optimizable;
pub use shape::MAX_PARTS;
pub(crate) use shape::{Packing, scalar_class, word_bits};
pub use term::{Address, Base, Condition, Term, Test};
pub(crate) use term::{Parts, Place, Terms};

use crate::{
    Assembler, Class, CodeLabel, Context, Encode, Operand, RegisterSet, Requests, Run, Step,
    Target, Tier, Virtual, VirtualData,
};

/// Buffers start with room for this many instructions. A JIT's modules are often one such function,
/// whose time would otherwise go to growing them.
pub(crate) const USUAL_SIZE: usize = 64;

/// What the selector knows about the function's values.
#[derive(Default)]
struct Tables<F> {
    /// Indexed by instruction.
    terms: Vec<Term>,
    /// What [`Place`]s point into.
    parts: Vec<Virtual>,
    addresses: Vec<Address>,
    conditions: Vec<Condition>,
    lists: Vec<Term>,
    survey: survey::Survey,
    edges: edges::Edges,
    /// Where a computed goto enters a block, if that is not the block's own label.
    entrances: FxHashMap<Block, CodeLabel>,
    /// For each block, whether the selector marks it as the target of an indirect jump; or empty.
    landings: Vec<bool>,
    /// The frame offsets of allocas that got their slots ahead of the others.
    placed_allocas: FxHashMap<Inst, i32>,
    inductions: induction::Inductions,
    /// Indexed by compound type. It holds for the whole module.
    part_counts: Vec<Option<u32>>,
    /// Whether those counts are for long vectors in wide parts.
    has_wide_parts: bool,
    /// The size of the largest array in each struct, for the stack protector.
    longest_arrays: FxHashMap<Type, Option<u64>>,
    /// What each set of a function's attributes says. It holds for the whole module.
    stated: FxHashMap<AttributeSet, (F, Requests)>,
}

/// The storage that one function leaves to the next.
pub(crate) struct Buffers<T: Encode> {
    run: Run<T::Form>,
    pub code: Assembler,
    tables: Tables<T::Features>,
}

impl<T: Encode> Default for Buffers<T> {
    fn default() -> Self {
        Self {
            run: Run::default(),
            code: Assembler::default(),
            tables: Tables::default(),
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

/// The state of selection for one function.
pub struct Selector<'a, T: Encode> {
    /// The function's module.
    pub module: &'a Module,
    /// How the code reaches symbols.
    pub model: SymbolModel,
    /// What the processor can do, in this function.
    pub features: T::Features,
    /// The function's frame, labels and constant pool. Only the tier adds instructions to it.
    pub code: Assembler,
    /// Whether the tier wants better code rather than sooner code.
    pub optimizes: bool,
    /// Whether the access that is being selected is `volatile`, and so may not be merged.
    pub is_volatile: bool,
    /// Whether the operation that is being selected is a constrained one.
    pub(crate) is_constrained: bool,
    processor: &'a Processor,
    function: Global,
    body: &'a Body,
    block: Block,
    /// The block that control reaches by running off the end of this one.
    following: Option<Block>,
    run: Run<T::Form>,
    tables: Tables<T::Features>,
    entry: entry::Entry,
    scratch: memory::Scratch,
    /// Set if the function has a `gc` strategy.
    safepoints: Option<Box<statepoint::Safepoints>>,
    /// Which of its labels the last inline assembly left for, from 1, if it may have.
    asm_exit: Option<Term>,
    /// Whether only the `-O0` tier is right: for constrained floating point, or for inline assembly
    /// in registers that the other does not hand over.
    pub(crate) needs_fast_tier: bool,
    /// The first construct that could not be selected. The block that has it is never encoded.
    refusal: Option<Error>,
}

impl<'a, T: Target> Selector<'a, T> {
    pub(crate) fn new(
        context: Context<'a>,
        function: Global,
        body: &'a Body,
        buffers: Buffers<T>,
    ) -> Self {
        Self {
            module: context.module,
            model: context.model,
            optimizes: false,
            is_volatile: false,
            is_constrained: false,
            processor: context.processor,
            following: None,
            features: T::Features::default(),
            code: buffers.code,
            function,
            body,
            block: Block::ENTRY,
            run: buffers.run,
            tables: buffers.tables,
            entry: entry::Entry::default(),
            scratch: memory::Scratch::default(),
            safepoints: None,
            asm_exit: None,
            needs_fast_tier: false,
            refusal: None,
        }
    }

    pub(crate) fn into_buffers(self) -> Buffers<T> {
        Buffers {
            run: self.run,
            code: self.code,
            tables: self.tables,
        }
    }

    pub(crate) fn select_function(&mut self, tier: &mut dyn Tier<T>) -> Result<Attempt> {
        self.optimizes = tier.optimizes();
        self.reset();
        self.read_function_attributes()?;
        self.survey()?;
        self.find_landings();
        tier.start(&mut self.code);
        if self.optimizes {
            self.find_inductions();
            for block in plan::reverse_postorder(self.body) {
                self.hand_over(block, tier)?;
            }
        } else {
            for block in self.body.blocks() {
                self.following = Some(Block::from_index(block.index() + 1));
                self.hand_over(block, tier)?;
            }
        }
        self.code.frame.check()?;
        if self.optimizes && self.needs_fast_tier || !tier.finish(&mut self.code) {
            return Ok(Attempt::Declined);
        }
        self.code.frame.check()?;
        if !self.code.finish::<T>() {
            return Ok(Attempt::TooLong);
        }
        for &(label, block) in &self.body.labels {
            let entrance = self
                .tables
                .entrances
                .get(&block)
                .map_or(block.into(), |&label| label);
            let offset = self
                .code
                .label_offset(entrance)
                .expect("every block is placed");
            self.code.function.labels.push((label, offset));
        }
        self.add_preamble();
        self.report_large_frame();
        self.finish_stack_map();
        self.note_debug_facts();
        Ok(Attempt::Done)
    }

    fn hand_over(&mut self, block: Block, tier: &mut dyn Tier<T>) -> Result<()> {
        self.run.instructions.clear();
        self.run.operands.clear();
        self.select_block(block)?;
        self.refusal.take().map_or(Ok(()), Err)?;
        if self.run.virtuals.len() > term::MAX_VIRTUALS {
            return Err(Error::new(
                "the function is past the limit of 2^28 registers",
            ));
        }
        tier.add_run(&self.run, &mut self.code);
        Ok(())
    }

    fn reset(&mut self) {
        self.code.start(self.body.block_count());
        self.run.virtuals.clear();
        self.run.reserve(USUAL_SIZE);
        let tables = &mut self.tables;
        tables.terms.clear();
        tables.terms.resize(self.body.inst_count(), Term::MISSING);
        tables.parts.clear();
        tables.addresses.clear();
        tables.conditions.clear();
        tables.lists.clear();
        tables.edges.clear();
        tables.entrances.clear();
        tables.placed_allocas.clear();
    }

    fn select_block(&mut self, block: Block) -> Result<()> {
        let body = self.body;
        self.block = block;
        self.label(block.into());
        if self.tables.landings.get(block.index()) == Some(&true) {
            self.emit(T::LANDING, &[], &[]);
        }
        if block == Block::ENTRY {
            self.enter()?;
            self.enter_managed()?;
        }
        for inst in self.start_block(block) {
            if body.location(inst).is_some() {
                self.step(Step::Source(inst), &[], &[]);
            }
            self.scratch.release();
            self.select_inst(inst)?;
        }
        Ok(())
    }

    /// Notes that the function cannot be compiled, and gives a term of the right type to go on with.
    #[cold]
    pub fn refuse(&mut self, construct: impl std::fmt::Display, ty: Type) -> Term {
        self.refusal
            .get_or_insert_with(|| Error::unsupported(construct));
        self.undefined(ty)
    }
}

/// Emitting machine instructions.
impl<T: Target> Selector<'_, T> {
    /// A new virtual register.
    #[inline]
    pub fn temporary(&mut self, class: Class) -> Virtual {
        self.run.virtuals.push(VirtualData {
            class,
            outlives_run: false,
            zero_from: u8::MAX,
        });
        Virtual(self.run.virtuals.len() as u32 - 1)
    }

    /// The class of a virtual register.
    #[inline]
    pub fn class(&self, part: Virtual) -> Class {
        self.run.virtuals[part.index()].class
    }

    /// Emits one of the target's instructions. `uses` ends with the targets, if it jumps.
    #[inline(always)]
    pub fn emit(&mut self, form: T::Form, defs: &[Operand], uses: &[Operand]) {
        self.step(Step::Machine(form), defs, uses);
    }

    /// Emits an instruction whose last uses are the registers, if any, of a memory operand.
    #[inline(always)]
    pub fn emit_with_address(
        &mut self,
        form: T::Form,
        defs: &[Operand],
        uses: &[Operand],
        address: [Option<Virtual>; 2],
    ) {
        self.emit(form, defs, uses);
        for register in address.into_iter().flatten() {
            self.run.add_use(register);
        }
    }

    /// Emits an instruction that also destroys registers.
    #[inline]
    pub fn emit_clobbering(
        &mut self,
        form: T::Form,
        defs: &[Operand],
        uses: &[Operand],
        clobbers: RegisterSet,
    ) {
        self.run.push(Step::Machine(form), defs, uses, clobbers);
    }

    /// Emits an instruction with one plain def, and gives that.
    #[inline(always)]
    pub fn compute(&mut self, class: Class, form: T::Form, uses: &[Operand]) -> Virtual {
        let result = self.temporary(class);
        self.emit(form, &[result.def()], uses);
        result
    }

    /// Emits an instruction whose def is tied to its first use, and gives the def.
    #[inline(always)]
    pub fn update(&mut self, form: T::Form, uses: &[Operand]) -> Virtual {
        let result = self.temporary(self.class(uses[0].virtual_register()));
        self.emit(form, &[result.tied()], uses);
        result
    }

    #[inline(always)]
    fn step(&mut self, step: Step<T::Form>, defs: &[Operand], uses: &[Operand]) {
        self.run.push(step, defs, uses, RegisterSet::EMPTY);
    }

    fn label(&mut self, label: CodeLabel) {
        self.step(Step::Label(label), &[], &[]);
    }

    /// Lets later blocks read a part.
    #[inline]
    fn keep(&mut self, part: Virtual) {
        self.run.virtuals[part.index()].outlives_run = true;
    }

    /// Notes that a word's bits from `bits` up are zero.
    #[inline]
    pub fn note_zero_from(&mut self, word: Virtual, bits: u32) {
        self.run.virtuals[word.index()].zero_from = bits as u8;
    }

    /// The bit from which a word is known to be zero; at least 64 if there is none.
    #[inline]
    pub fn zero_from(&self, word: Virtual) -> u32 {
        self.run.virtuals[word.index()].zero_from.into()
    }

    #[inline]
    pub(crate) fn is_zero_from(&self, word: Virtual, bits: u32) -> bool {
        self.zero_from(word) <= bits
    }
}
