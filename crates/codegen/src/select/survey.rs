//! The one look over a body before selection: how each value is used, what each edge must set, and
//! whether every type can be compiled. Linear in the number of operands.

use std::ops::Range;

use lindworm_ir::tally::{Tally, Usage, is_ordinary};
use lindworm_ir::{Block, CallingConvention, Inst, Intrinsic, Opcode, Result, Type, Value};

use super::Selector;
use crate::emitter::{Variable, too_many_parts};
use crate::{MAX_PARTS, Target};

const END: u32 = u32::MAX;

/// What a block must do for one phi of a successor.
#[derive(Clone, Copy)]
pub(super) struct EdgeMove {
    pub to: Block,
    pub phi: Inst,
    pub variable: Variable,
    pub value: Value,
    next: u32,
}

#[derive(Default)]
pub(super) struct Survey {
    tally: Tally,
    /// The start of each block's list in `moves`.
    first_moves: Vec<u32>,
    moves: Vec<EdgeMove>,
    /// The variable of each phi and, when optimizing, each landing pad; in layout order.
    variables: Vec<(Inst, Variable)>,
    /// When optimizing, whether a variable index is added to each value.
    pub is_indexed: Vec<bool>,
}

impl Survey {
    #[inline]
    pub fn usage(&self, inst: Inst) -> Usage {
        self.tally.usage[inst.index()]
    }

    /// Has the `-O0` tier store a value as soon as it is defined.
    #[inline]
    pub fn keep(&mut self, inst: Inst) {
        self.tally.usage[inst.index()].escapes = true;
    }

    pub fn variable(&self, inst: Inst) -> Variable {
        self.variables[self.variables.partition_point(|&(other, _)| other < inst)].1
    }

    #[inline]
    pub fn has_moves(&self, block: Block) -> bool {
        self.first_moves[block.index()] != END
    }

    /// Takes the next move off a block's list.
    #[inline]
    pub fn pop_move(&mut self, block: Block) -> Option<EdgeMove> {
        let first = &mut self.first_moves[block.index()];
        let edge_move = *self.moves.get(*first as usize)?;
        *first = edge_move.next;
        Some(edge_move)
    }

    /// The values that a block's moves read, before any is taken.
    pub fn moved_values(&self, block: Block) -> impl Iterator<Item = Value> {
        let listed = |index: u32| self.moves.get(index as usize);
        std::iter::successors(listed(self.first_moves[block.index()]), move |it| {
            listed(it.next)
        })
        .map(|it| it.value)
    }
}

impl<T: Target> Selector<'_, '_, T> {
    /// With a decoder's tally, it looks only at the instructions which that has left.
    pub(super) fn survey(&mut self, tally: Option<&Tally>) -> Result<()> {
        let (body, survey) = (self.body, &mut self.tables.survey);
        survey.first_moves.clear();
        survey.first_moves.resize(body.block_count(), END);
        survey.moves.clear();
        survey.variables.clear();
        match tally {
            Some(tally) => {
                survey.tally.usage.clone_from(&tally.usage);
                self.survey_insts(tally.uncounted.iter().copied())
            }
            None => {
                survey.tally.reset(body.inst_count());
                self.survey_insts(body.insts())
            }
        }
    }

    fn survey_insts(&mut self, insts: impl Iterator<Item = Inst>) -> Result<()> {
        let (body, mut has_huge) = (self.body, false);
        for argument in body.arguments() {
            has_huge |= self.check_result(argument)?;
        }
        let (mut block, mut range) = (Block::ENTRY, self.defined_in(Block::ENTRY));
        for inst in insts {
            while inst.index() >= range.end {
                block = Block::from_index(block.index() + 1);
                range = body.block_range(block);
            }
            has_huge |= self.check_result(inst)?;
            match body.opcode(inst) {
                Opcode::Phi => self.survey_phi(block, inst)?,
                opcode => self.survey_operands(inst, opcode, &range)?,
            }
        }
        if self.emitter.optimizes {
            self.tables.survey.is_indexed.clear();
            self.tables
                .survey
                .is_indexed
                .resize(body.inst_count(), false);
            body.insts().for_each(|inst| self.survey_roles(inst));
        }
        if has_huge && !self.emitter.optimizes {
            self.check_early_uses()?;
        }
        Ok(())
    }

    /// Says whether the result is a huge aggregate.
    #[inline(always)]
    fn check_result(&mut self, inst: Inst) -> Result<bool> {
        let ty = self.body.ty(inst);
        if is_ordinary(ty) {
            return Ok(false);
        }
        self.emitter.check_use(self.body.opcode(inst), ty)?;
        Ok(self.is_huge(ty))
    }

    #[inline(always)]
    fn survey_operands(&mut self, inst: Inst, opcode: Opcode, block: &Range<usize>) -> Result<()> {
        let operands = self.body.operands(inst);
        for &operand in operands {
            match operand.as_inst() {
                Some(used) => self.tables.survey.tally.count(used, block),
                None => self.check_operand(opcode, operand)?,
            }
        }
        if opcode.is_call() {
            self.tables.survey.tally.note_arguments(operands);
            self.check_arguments(inst)?;
            if self.body.call(inst).convention != CallingConvention::C {
                self.survey_convention(inst);
            }
        } else if opcode == Opcode::LandingPad && self.emitter.optimizes {
            let variable = self.emitter.new_variable(self.body.ty(inst));
            self.tables.survey.variables.push((inst, variable));
        }
        Ok(())
    }

    /// What a callee's convention destroys, the function must save for its own caller.
    fn survey_convention(&mut self, call: Inst) {
        if let Ok(convention) = self
            .emitter
            .convention_named(self.body.call(call).convention)
        {
            let frame = &mut self.emitter.code.frame;
            frame.saved |= convention.clobbered & frame.callee_saved;
            frame.needs_pointer |= convention.is_frameless;
            if convention.callee_pops && self.body.opcode(call) == Opcode::Invoke {
                self.entry
                    .stack_pointer_slot
                    .get_or_insert_with(|| frame.allocate(8, 8));
            }
        }
    }

    fn is_huge(&mut self, ty: Type) -> bool {
        ty.is_aggregate() && self.emitter.part_count(ty) > MAX_PARTS
    }

    /// A value that is used before its place in the layout goes through a variable, in its parts.
    #[cold]
    fn check_early_uses(&mut self) -> Result<()> {
        let body = self.body;
        for user in body.insts() {
            let mut used = body.operands(user).iter().filter_map(|it| it.as_inst());
            if used.any(|used| used >= user && self.is_huge(body.ty(used))) {
                return Err(too_many_parts());
            }
        }
        Ok(())
    }

    /// The indices of the values that a block defines. The entry defines the arguments.
    fn defined_in(&self, block: Block) -> Range<usize> {
        let range = self.body.block_range(block);
        if block == Block::ENTRY {
            0..range.end
        } else {
            range
        }
    }

    #[inline(always)]
    fn survey_roles(&mut self, inst: Inst) {
        let (opcode, operands) = (self.body.opcode(inst), self.body.operands(inst));
        let numbers = match opcode {
            Opcode::Load | Opcode::Phi => &[],
            Opcode::GetElementPtr => {
                if let Some(base) = operands[0].as_inst() {
                    let has_index = operands[1..].iter().any(|it| it.as_inst().is_some());
                    self.tables.survey.is_indexed[base.index()] |= has_index;
                }
                &[]
            }
            Opcode::Store => &operands[..1],
            // The one pointer of these is an address too.
            Opcode::Call
                if matches!(
                    self.intrinsic_of(inst),
                    Some(Intrinsic::MaskedLoad | Intrinsic::MaskedStore)
                ) =>
            {
                &[]
            }
            _ => operands,
        };
        for used in numbers.iter().filter_map(|operand| operand.as_inst()) {
            self.tables.survey.tally.usage[used.index()].as_number = true;
        }
    }

    fn survey_phi(&mut self, to: Block, phi: Inst) -> Result<()> {
        let variable = self.emitter.new_variable(self.body.ty(phi));
        self.tables.survey.variables.push((phi, variable));
        for (value, from) in self.body.incoming(phi) {
            let range = self.defined_in(from);
            let survey = &mut self.tables.survey;
            let next = survey.first_moves[from.index()];
            // A block with several edges to this one is listed once for each.
            if survey
                .moves
                .get(next as usize)
                .is_some_and(|last| last.phi == phi)
            {
                continue;
            }
            survey.first_moves[from.index()] = survey.moves.len() as u32;
            survey.moves.push(EdgeMove {
                to,
                phi,
                variable,
                value,
                next,
            });
            if let Some(used) = value.as_inst() {
                survey.tally.count(used, &range);
                survey.tally.usage[used.index()].by_phi = true;
            } else if let Some(constant) = value.as_constant() {
                self.emitter.check_constant(constant)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check_operand(&mut self, user: Opcode, operand: Value) -> Result<()> {
        match operand.as_constant() {
            Some(constant) if constant.as_small().is_none() => {
                let ty = self.module.constant_type(constant);
                if !is_ordinary(ty) {
                    self.emitter.check_use(user, ty)?;
                }
                self.emitter.check_constant(constant)
            }
            _ => Ok(()),
        }
    }

    /// A huge aggregate may have come from memory, but cannot go on to a call.
    fn check_arguments(&mut self, call: Inst) -> Result<()> {
        for operand in self.body.operands(call).iter().filter_map(|v| v.as_inst()) {
            if self.body.ty(operand).is_aggregate() {
                self.emitter
                    .check_use(Opcode::Call, self.body.ty(operand))?;
            }
        }
        Ok(())
    }
}
