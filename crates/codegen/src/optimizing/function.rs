//! A whole function of machine instructions.

use std::ops::Range;

use lindworm_ir::{Block, Inst, Sort};
use smallvec::SmallVec;

use super::{Describe, Effect, Flow};
use crate::{Class, CodeLabel, Operand, RegisterSet, Role, Virtual};

/// What a [`MachineInst`] is.
#[derive(Clone, Copy, Debug)]
pub enum Kind<F> {
    Machine(F),
    /// Sets each def to the use at the same position, all at once.
    Copy,
    /// No code. Its defs hold what their registers held, and no load moves past it.
    Define,
    /// No code. One starts every block, and ends each that has no terminator, so that there is
    /// always an instruction to put moves before.
    Boundary,
    Removed,
}

#[derive(Clone, Copy, Debug)]
pub struct MachineInst<F> {
    pub kind: Kind<F>,
    pub clobbers: RegisterSet,
    pub first_operand: u32,
    pub def_count: u32,
    /// How many of the defs are tied. Those come first.
    pub tie_count: u32,
    pub use_count: u32,
    pub target_count: u32,
    /// The IR instruction that the debugger should show.
    pub source: Option<Inst>,
}

impl<F> MachineInst<F> {
    /// An instruction without operands.
    pub fn bare(kind: Kind<F>) -> Self {
        Self {
            kind,
            clobbers: RegisterSet::EMPTY,
            first_operand: 0,
            def_count: 0,
            tie_count: 0,
            use_count: 0,
            target_count: 0,
            source: None,
        }
    }

    pub fn form(&self) -> Option<&F> {
        match &self.kind {
            Kind::Machine(form) => Some(form),
            _ => None,
        }
    }

    pub fn defs(&self) -> Range<usize> {
        self.first_operand as usize..(self.first_operand + self.def_count) as usize
    }

    pub fn uses(&self) -> Range<usize> {
        self.defs().end..self.defs().end + self.use_count as usize
    }

    /// Each def that starts as a copy of a use, with that use.
    pub fn ties(&self) -> impl Iterator<Item = (usize, usize)> + use<F> {
        let (first, distance) = (self.first_operand as usize, self.def_count as usize);
        (first..first + self.tie_count as usize).map(move |def| (def, def + distance))
    }

    pub fn untied_uses(&self) -> Range<usize> {
        self.uses().start + self.tie_count as usize..self.uses().end
    }

    pub fn targets(&self) -> Range<usize> {
        self.uses().end..self.uses().end + self.target_count as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct MachineBlock {
    pub insts: Range<usize>,
    /// Where control goes when the last instruction does not send it elsewhere.
    pub next: Option<Block>,
    /// How often it runs for each call of the function, by estimate.
    pub frequency: f32,
    /// Whether it is expected not to run at all.
    pub is_cold: bool,
    /// Whether it starts a loop that is worth aligning.
    pub is_aligned: bool,
    /// Its number when it was recorded, by which labels find it.
    pub recorded: Option<Block>,
    /// The selector's label for it, if it is a landing pad.
    pub pad: Option<CodeLabel>,
}

/// Once it is recorded, the label of each target is the number of a block.
pub struct Function<T: Describe> {
    pub insts: Vec<MachineInst<T::Form>>,
    pub operands: Vec<Operand>,
    pub blocks: Vec<MachineBlock>,
    pub classes: Vec<Class>,
    /// For each virtual register, the one that stands for all that share its place.
    pub groups: Vec<Virtual>,
}

impl<T: Describe> Default for Function<T> {
    fn default() -> Self {
        Self {
            insts: Vec::new(),
            operands: Vec::new(),
            blocks: Vec::new(),
            classes: Vec::new(),
            groups: Vec::new(),
        }
    }
}

pub fn target_block(target: &Operand) -> Block {
    Block::from_index(target.label().0 as usize)
}

pub fn retarget(target: &mut Operand, block: Block) {
    *target = CodeLabel::from(block).target().with_odds(target.odds);
}

impl<T: Describe> Function<T> {
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<T> {
        (0..self.blocks.len()).map(Block::from_index)
    }

    pub fn block(&self, block: Block) -> &MachineBlock {
        &self.blocks[block.index()]
    }

    /// A block's last instruction, if it has any.
    pub fn last(&self, block: Block) -> Option<&MachineInst<T::Form>> {
        self.insts[self.block(block).insts.clone()].last()
    }

    #[inline(always)]
    pub fn flow(&self, block: Block) -> Flow {
        self.last(block)
            .and_then(MachineInst::form)
            .map_or(Flow::Continues, T::flow)
    }

    pub fn targets(&self, block: Block) -> Range<usize> {
        self.last(block).map_or(0..0, MachineInst::targets)
    }

    /// Where a block can go, once for each way.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let targets = self.operands[self.targets(block)].iter().map(target_block);
        targets.chain(self.block(block).next)
    }

    /// The same, once for each block.
    #[inline(always)]
    pub fn distinct_successors(&self, block: Block) -> SmallVec<[Block; 2]> {
        let targets = &self.operands[self.targets(block)];
        match (targets, self.block(block).next) {
            ([], Some(next)) => SmallVec::from_buf_and_len([next; 2], 1),
            ([target], Some(next)) if target_block(target) != next => {
                let taken = target_block(target);
                SmallVec::from_buf([taken.min(next), taken.max(next)])
            }
            _ => {
                let mut successors: SmallVec<[Block; 2]> = self.successors(block).collect();
                successors.order();
                successors.dedup();
                successors
            }
        }
    }

    pub fn effect(&self, inst: &MachineInst<T::Form>) -> Effect {
        match &inst.kind {
            Kind::Machine(form) => T::effect(form),
            Kind::Define if inst.def_count == 0 => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    /// The virtual register of an operand.
    #[inline(always)]
    pub fn value(&self, operand: usize) -> Virtual {
        self.operands[operand].virtual_register()
    }

    #[inline(always)]
    pub fn group(&self, operand: usize) -> Virtual {
        self.groups[self.value(operand).index()]
    }

    /// Whether an untied use is read from the tied def, which starts as the same value.
    pub fn is_read_from_def(&self, inst: &MachineInst<T::Form>, used: usize) -> bool {
        inst.tie_count == 1
            && self.value(used) == self.value(inst.uses().start)
            && inst.form().is_some_and(T::writes_last)
    }

    /// How many times each virtual register is read, before any instruction is removed or rewritten.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.classes.len()];
        for operand in self.operands.iter().filter(|it| it.role != Role::Target) {
            counts[operand.virtual_register().index()] += u32::from(operand.role == Role::Use);
        }
        counts
    }

    pub fn remove(&mut self, index: usize) {
        self.insts[index] = MachineInst::bare(Kind::Removed);
    }

    /// Gives an instruction a new form and new uses.
    pub fn rewrite(&mut self, index: usize, form: T::Form, uses: &[Operand]) {
        let inst = &mut self.insts[index];
        let (defs, targets) = (inst.defs(), inst.targets());
        (inst.kind, inst.use_count) = (Kind::Machine(form), uses.len() as u32);
        inst.first_operand = self.operands.len() as u32;
        self.operands.extend_from_within(defs);
        self.operands.extend_from_slice(uses);
        self.operands.extend_from_within(targets);
    }
}
