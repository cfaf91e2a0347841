//! Gathers the selector's runs into a [`Function`] of basic blocks.

use lindworm_ir::{Block, Inst};

use super::function::{Function, Kind, MachineBlock, MachineInst, retarget};
use super::{Describe, Flow};
use crate::emitter::USUAL_SIZE;
use crate::{CodeLabel, Instruction, Operand, Role, Run, Step, Virtual};

#[derive(Default)]
pub struct Recorder {
    /// The block at each label.
    blocks: Vec<Option<Block>>,
    /// The blocks that end with a jump, and its label.
    jumps: Vec<(Block, CodeLabel)>,
    /// Whether the last block can take more instructions, and whether control runs off its end.
    is_open: bool,
    falls_through: bool,
    source: Option<Inst>,
    block_count: usize,
    /// If variables are tracked, the block in which each IR instruction starts, by rising block.
    pub sources: Option<Vec<(Block, Inst)>>,
    /// The uses of the copy that is being made.
    copied: Vec<Operand>,
    /// Whether a [`Step::Exact`] has been met.
    pub is_declined: bool,
}

impl Recorder {
    pub fn start<T: Describe>(&mut self, function: &mut Function<T>) {
        function.insts.clear();
        function.operands.clear();
        function.blocks.clear();
        function.classes.clear();
        function.insts.reserve(USUAL_SIZE);
        function.operands.reserve(3 * USUAL_SIZE);
        function.blocks.reserve(USUAL_SIZE / 4);
        function.classes.reserve(USUAL_SIZE);
        self.blocks.clear();
        self.blocks.reserve(USUAL_SIZE / 4);
        self.jumps.clear();
        self.is_declined = false;
        (self.is_open, self.falls_through, self.source) = (false, false, None);
    }

    pub fn block_count(&self) -> usize {
        self.block_count
    }

    /// The block that was recorded at a label.
    pub fn block_at(&self, label: CodeLabel) -> Option<Block> {
        *self.blocks.get(label.0 as usize)?
    }

    pub fn add<T: Describe>(&mut self, run: &Run<T::Form>, function: &mut Function<T>) {
        let new = &run.virtuals[function.classes.len()..];
        function.classes.extend(new.iter().map(|data| data.class));
        let mut steps = run.iter().peekable();
        while let Some((instruction, operands)) = steps.next() {
            if !self.is_open || matches!(instruction.step, Step::Label(_)) {
                self.open_block(function);
            }
            let block = Block::from_index(function.blocks.len() - 1);
            match instruction.step {
                Step::Label(label) => {
                    self.blocks
                        .resize(self.blocks.len().max(label.0 as usize + 1), None);
                    self.blocks[label.0 as usize] = Some(block);
                }
                Step::Source(inst) => {
                    self.source = Some(inst);
                    if let Some(sources) = &mut self.sources {
                        sources.push((block, inst));
                    }
                }
                Step::Unlikely => function.blocks[block.index()].is_cold = true,
                Step::Exact => self.is_declined = true,
                Step::Define => self.push(Kind::Define, instruction, operands, function),
                Step::Machine(form) if T::flow(&form) == Flow::Jumps => {
                    self.jumps.push((block, operands[0].label()));
                    (self.is_open, self.falls_through) = (false, false);
                }
                Step::Machine(form) => {
                    self.push(Kind::Machine(form), instruction, operands, function);
                    let has_target = operands
                        .last()
                        .is_some_and(|last| last.role == Role::Target);
                    self.falls_through = matches!(T::flow(&form), Flow::Continues | Flow::Branches);
                    self.is_open = self.falls_through && !has_target;
                }
                // Assignments read only values and copies only variables, so neighbours of one kind
                // can happen at once.
                step @ (Step::Assign | Step::Copy) => {
                    let kind = std::mem::discriminant(&step);
                    let is_alike = |(next, _): &(&Instruction<_>, _)| {
                        std::mem::discriminant(&next.step) == kind
                    };
                    let rest = std::iter::from_fn(|| steps.next_if(is_alike))
                        .map(|(_, operands)| operands);
                    self.push_copy(std::iter::once(operands).chain(rest), function);
                }
            }
        }
    }

    fn open_block<T: Describe>(&mut self, function: &mut Function<T>) {
        let (new, start) = (
            Block::from_index(function.blocks.len()),
            function.insts.len(),
        );
        if let Some(previous) = function.blocks.last_mut() {
            previous.insts.end = start;
            previous.next = self.falls_through.then_some(new);
        }
        function.blocks.push(MachineBlock {
            insts: start..start,
            recorded: Some(new),
            ..MachineBlock::default()
        });
        (self.is_open, self.falls_through) = (true, true);
    }

    #[inline(always)]
    fn push<T: Describe>(
        &self,
        kind: Kind<T::Form>,
        instruction: &Instruction<T::Form>,
        operands: &[Operand],
        function: &mut Function<T>,
    ) {
        let is_target = |operand: &&Operand| operand.role == Role::Target;
        let (def_count, target_count) = (
            instruction.def_count.into(),
            operands.iter().rev().take_while(is_target).count() as u32,
        );
        let is_tied = |operand: &&Operand| operand.role == Role::TiedDef;
        let tie_count = operands.iter().take_while(is_tied).count();
        debug_assert_eq!(tie_count, operands.iter().filter(is_tied).count());
        function.insts.push(MachineInst {
            kind,
            clobbers: instruction.clobbers,
            first_operand: function.operands.len() as u32,
            def_count,
            tie_count: tie_count as u32,
            use_count: operands.len() as u32 - def_count - target_count,
            target_count,
            source: self.source,
        });
        function.operands.extend_from_slice(operands);
    }

    fn push_copy<'a, T: Describe>(
        &mut self,
        pairs: impl Iterator<Item = &'a [Operand]>,
        function: &mut Function<T>,
    ) {
        let first_operand = function.operands.len() as u32;
        self.copied.clear();
        for pair in pairs {
            function.operands.push(pair[0].virtual_register().tied());
            self.copied.push(pair[1]);
        }
        let count = self.copied.len() as u32;
        function.insts.push(MachineInst {
            first_operand,
            def_count: count,
            tie_count: count,
            use_count: count,
            ..MachineInst::bare(Kind::Copy)
        });
        function.operands.extend_from_slice(&self.copied);
    }

    /// Closes the last block, and makes jumps and targets name blocks.
    pub fn finish<T: Describe>(&mut self, function: &mut Function<T>) {
        function.blocks.last_mut().expect("an entry").insts.end = function.insts.len();
        self.block_count = function.blocks.len();
        let block_at = |label| self.block_at(label).expect("every target is recorded");
        for &(block, label) in &self.jumps {
            function.blocks[block.index()].next = Some(block_at(label));
        }
        for block in function.block_ids() {
            if let (Flow::Continues, [target]) = (
                function.flow(block),
                &function.operands[function.targets(block)],
            ) {
                function.blocks[block_at(target.label()).index()].pad = Some(target.label());
            }
        }
        for operand in function
            .operands
            .iter_mut()
            .filter(|operand| operand.role == Role::Target)
        {
            retarget(operand, block_at(operand.label()));
        }
        function.groups.clear();
        function
            .groups
            .extend((0..function.classes.len() as u32).map(Virtual));
    }
}
