//! `memory`: what a function may do to the memory that its callers can see.

use lindworm_ir::Inst;
use lindworm_ir::attributes::MemoryEffects;
use lindworm_ir::edit::Editor;

use super::solver::{Kind, Lattice, Position, Solver};
use super::usage::USAGE;
use crate::ipo::behaviour::{Beliefs, Usage, memory_effects};

pub static MEMORY: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |program, function, _| {
        let (module, attributes) = (program.module, &program.module.attributes);
        attributes
            .memory(attributes.function(module.function(function).attributes))
            .0
    },
    update: |solver, function, _| {
        let editor = &solver.program[function].editor;
        solver.meet_over(editor.insts(), |solver, it| {
            memory_effects(editor, it, solver).0
        })
    },
};

impl Beliefs for Solver<'_, '_> {
    fn memory(&mut self, editor: &Editor, call: Inst) -> MemoryEffects {
        match self.program.exact_callee(editor, call) {
            Some(callee) => MemoryEffects(self.ask(&MEMORY, callee, Position::Function)),
            None => MemoryEffects::UNKNOWN,
        }
    }

    fn usage(&mut self, editor: &Editor, call: Inst, index: usize) -> Usage {
        let callee = self.program.exact_callee(editor, call);
        match callee.filter(|&it| index < self.program[it].editor.argument_count()) {
            Some(callee) => {
                Usage::unpack(self.ask(&USAGE, callee, Position::Value(Inst::from_index(index))))
            }
            None => Usage::ANY,
        }
    }
}
