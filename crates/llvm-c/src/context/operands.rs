//! Operands in LLVM's order, which is not always that of the text, and without those that LLVM keeps
//! apart: a phi's blocks, the values of cases, masks and indices.

use crate::prelude::*;

impl Context {
    pub fn operand_count(&self, inst: Inst) -> usize {
        let count = self.open.operands(inst).len();
        match self.open.opcode(inst) {
            Opcode::Phi => count / 2,
            Opcode::Switch => count / 2 + 1,
            Opcode::ExtractValue => 1,
            Opcode::InsertValue | Opcode::ShuffleVector => 2,
            _ => count,
        }
    }

    /// Where one of LLVM's operands lies among ours.
    pub fn operand_position(&self, inst: Inst, index: usize) -> usize {
        let count = self.operand_count(inst);
        if index >= count {
            stop!("the instruction has no operand {index}");
        }
        match self.open.opcode(inst) {
            Opcode::Phi => 2 * index,
            Opcode::Switch if index >= 2 => 2 * index - 1,
            Opcode::CondBr => [0, 2, 1][index],
            Opcode::CatchPad | Opcode::CleanupPad => (index + 1) % count,
            Opcode::CatchSwitch if self.open.mark(inst) && index == 1 => count - 1,
            Opcode::CatchSwitch if self.open.mark(inst) && index > 1 => index - 1,
            opcode if opcode.is_call() => (index + 1) % count,
            _ => index,
        }
    }

    /// Whether LLVM has the operand at one of our positions.
    pub(super) fn is_operand(&self, inst: Inst, position: usize) -> bool {
        match self.open.opcode(inst) {
            Opcode::Phi => position.is_multiple_of(2),
            Opcode::Switch => position == 0 || position % 2 == 1,
            _ => position < self.operand_count(inst),
        }
    }

    /// The position of a terminator's first successor, the step to the next, and their count.
    pub fn successor_positions(&self, inst: Inst) -> (usize, usize, usize) {
        let (opcode, count) = (self.open.opcode(inst), self.open.operands(inst).len());
        let (first, step) = match opcode {
            Opcode::Br => (0, 1),
            Opcode::Switch => (1, 2),
            Opcode::Invoke | Opcode::CallBr => {
                (count - self.open.call_parts(inst).destinations.len(), 1)
            }
            Opcode::Ret | Opcode::Resume | Opcode::Unreachable => (count, 1),
            _ if opcode.is_terminator() => (1, 1),
            _ => stop!("expected a terminator"),
        };
        (first, step, (count - first).div_ceil(step))
    }

    /// The operands of a constant, which for a global are what it is defined with.
    pub fn constant_operands(&self, constant: Constant) -> Vec<Constant> {
        let Some(global) = constant.as_global() else {
            return self.ir.constant_parts(constant);
        };
        match &self.ir.globals[global].kind {
            GlobalKind::Variable(variable) => Vec::from_iter(variable.initializer),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => vec![*target],
            GlobalKind::Function(it) => [it.personality, it.prefix, it.prologue]
                .into_iter()
                .flatten()
                .collect(),
        }
    }
}
