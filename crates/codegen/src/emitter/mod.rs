//! The emitter: turns operations on [`Term`]s into machine instructions.
//!
//! It has no body, no block and no instruction of the IR, so neither [`legalize`](crate::legalize)
//! nor a target, which see only the emitter, can reach the walk. Constants, addresses and
//! comparisons stay symbolic until something needs them in a register, which is how they fold into
//! their users.
//!
//! An operation on checked types and constants cannot fail. What can is a `Result`, or answers
//! `None` and leaves the error to the walk, which knows what to name.

mod call;
mod constant;
mod control;
mod direct;
mod frames;
mod holds;
mod memory;
mod microsoft;
mod origin;
mod pieces;
mod plan;
mod shape;
mod term;
mod values;
mod variadic;

use lindworm_code::SymbolModel;
use lindworm_ir::{CallingConvention, Constant, Error, Global, Module, Result};
use lindworm_target::System;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Assembler, Class, Context, Convention, Conventions, Encode, Operand, RegisterSet, Run, Step,
    Target, Tier, Virtual, VirtualData, convention,
};

pub(crate) use call::{
    Arguments, Operands, Outgoing, add_unless_taken, check_stack_use, fixed_registers, popped_bytes,
};
pub use constant::ThreadAccess;
pub(crate) use direct::Direct;
pub use origin::Origin;
pub(crate) use pieces::{PieceTypes, ResultSpots, Treatment, is_one_piece};
pub(crate) use plan::{CallPlan, MAX_ARGUMENTS};
pub use shape::MAX_PARTS;
pub(crate) use shape::{Packing, scalar_class, too_many_parts, word_bits};
pub use term::{Address, Base, Condition, Term, Test};
pub(crate) use term::{Parts, Place, Terms, Variable};

/// Buffers start with room for this many instructions. A JIT's modules are often one such function,
/// whose time would otherwise go to growing them.
pub(crate) const USUAL_SIZE: usize = 64;

#[derive(Default)]
struct Tables {
    /// What [`Place`]s point into.
    parts: Vec<Virtual>,
    addresses: Vec<Address>,
    conditions: Vec<Condition>,
    lists: Vec<Term>,
    /// The products that loops keep up to date, by their factors.
    multiples: FxHashMap<(Virtual, i64), Term>,
    /// How some vector registers were made. Empty unless we optimize.
    origins: FxHashMap<Virtual, Origin>,
    /// The compound constants that have been checked.
    checked: FxHashSet<Constant>,
    /// Indexed by compound type. It holds for the whole module.
    part_counts: Vec<Option<u32>>,
    /// Whether those counts are for long vectors in wide parts.
    has_wide_parts: bool,
}

/// Collects the machine instructions of one function after another, a block at a time.
pub struct Emitter<'a, T: Encode> {
    /// The function's module.
    pub module: &'a Module,
    /// How the code reaches symbols.
    pub model: SymbolModel,
    /// What it runs on.
    pub system: System,
    /// What the processor can do, in this function.
    pub features: T::Features,
    /// The function's own convention.
    pub convention: &'static Convention,
    /// The function's frame, labels and constant pool. Only the tier adds instructions to it.
    pub code: Assembler,
    /// Whether the tier wants better code rather than sooner code.
    pub optimizes: bool,
    /// Whether the function has a `gc` strategy.
    is_managed: bool,
    conventions: Conventions,
    run: Run<T::Form>,
    tables: Tables,
    scratch: memory::Scratch,
}

impl<'a, T: Target> Emitter<'a, T> {
    pub(crate) fn new(context: Context<'a>, conventions: Conventions) -> Self {
        Self {
            module: context.module,
            model: context.model,
            system: context.system,
            features: T::Features::default(),
            code: Assembler::default(),
            optimizes: false,
            convention: &conventions[0].1,
            conventions,
            is_managed: false,
            run: Run::default(),
            tables: Tables::default(),
            scratch: memory::Scratch::default(),
        }
    }

    /// Starts a function, with a label for each of its blocks.
    pub(crate) fn start(&mut self, function: Global, block_count: usize, optimizes: bool) {
        self.is_managed = self.module.function(function).collector.is_some();
        self.scratch = memory::Scratch::default();
        self.optimizes = optimizes;
        self.code.start(block_count);
        self.run.instructions.clear();
        self.run.operands.clear();
        self.run.virtuals.clear();
        self.run.reserve(USUAL_SIZE);
        let tables = &mut self.tables;
        tables.parts.clear();
        tables.addresses.clear();
        tables.conditions.clear();
        tables.lists.clear();
        tables.multiples.clear();
        tables.origins.clear();
        tables.checked.clear();
    }

    pub(crate) fn set_convention(&mut self, name: CallingConvention) -> Result<()> {
        self.convention = self.convention_named(name)?;
        let frame = &mut self.code.frame;
        (frame.working, frame.callee_saved) = (self.convention.working, self.convention.saved);
        if self.system.is_windows() || self.convention.is_microsofts {
            self.shape_frame_for_windows();
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn convention_named(&self, name: CallingConvention) -> Result<&'static Convention> {
        let refusal = || Error::unsupported(format!("the calling convention `cc {}`", name.0));
        convention::find(self.conventions, name).ok_or_else(refusal)
    }

    /// The convention of the C library and of the compiler's runtime.
    #[inline]
    pub fn runtime_convention(&self) -> &'static Convention {
        &self.conventions[0].1
    }

    pub(crate) fn set_features(&mut self, features: T::Features) {
        self.features = features;
        self.code.is_extended = self.optimizes && T::is_extended(features);
        let has_wide_parts = self.optimizes && T::has_wide_parts(features);
        if std::mem::replace(&mut self.tables.has_wide_parts, has_wide_parts) != has_wide_parts {
            self.tables.part_counts.clear();
        }
    }

    #[inline]
    pub(crate) fn check_register_count(&self) -> Result<()> {
        if self.run.virtuals.len() > term::MAX_VIRTUALS {
            return Err(Error::new(
                "the function is past the limit of 2^28 registers",
            ));
        }
        Ok(())
    }

    /// Gives a tier what has been emitted since the last time.
    #[inline]
    pub(crate) fn hand_over(&mut self, tier: &mut dyn Tier<T>) -> Result<()> {
        self.check_register_count()?;
        tier.add_run(&self.run, &mut self.code);
        self.run.instructions.clear();
        self.run.operands.clear();
        Ok(())
    }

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
    pub(crate) fn step(&mut self, step: Step<T::Form>, defs: &[Operand], uses: &[Operand]) {
        self.run.push(step, defs, uses, RegisterSet::EMPTY);
    }

    /// Lets later blocks read a part.
    #[inline]
    pub(crate) fn keep(&mut self, part: Virtual) {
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
