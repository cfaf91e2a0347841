//! What the facts about values share: how a value flows from others, and what attributes say of it.

use lindworm_analysis::address::own_parameter;
use lindworm_analysis::effects::{CallFacts, goes_on};
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeSet, Block, Global, Inst, Opcode, Value};

use super::solver::{Kind, Position, Solver};
use crate::ipo::program::{Program, SPECIAL_PASSING};

/// How far into a function an access counts as certain to happen.
const MAX_LEADING: usize = 64;

/// A kind of fact that a value has if all that it may be a copy of have it.
pub struct Property {
    pub kind: Kind,
    /// What the IR alone shows of any operand.
    pub evident: fn(&Editor, Value) -> u64,
}

impl Property {
    /// [`Kind::known`]
    pub fn known(&self, program: &Program, function: Global, position: Position) -> u64 {
        let editor = &program[function].editor;
        match position {
            Position::Value(inst) => (self.evident)(editor, inst.into()),
            _ => self.kind.lattice.worst(),
        }
    }

    /// The assumed state of any operand.
    pub fn of(&'static self, solver: &mut Solver, function: Global, value: Value) -> u64 {
        match value.as_inst() {
            Some(inst) => solver.ask(&self.kind, function, Position::Value(inst)),
            None => (self.evident)(&solver.program[function].editor, value),
        }
    }

    /// The meet over what a result, a parameter, a phi, a select or a call may be a copy of.
    pub fn inherited(
        &'static self,
        solver: &mut Solver,
        function: Global,
        position: Position,
    ) -> u64 {
        let (program, member) = (solver.program, &solver.program[function]);
        let editor = &member.editor;
        let of = |solver: &mut Solver, value| self.of(solver, function, value);
        let Position::Value(inst) = position else {
            return solver.meet_over(member.results(), of);
        };
        match editor.opcode(inst) {
            Opcode::Argument if member.has_known_callers && is_passed_plainly(editor, inst) => {
                solver.meet_over(&member.sites, |solver, &site| {
                    self.of(solver, site.caller, program.passed(site, inst))
                })
            }
            Opcode::Phi => solver.meet_over(editor.incoming(inst).map(|it| it.0), of),
            Opcode::Select => solver.meet_over(editor.operands(inst)[1..].iter().copied(), of),
            _ => match program.exact_callee(editor, inst) {
                Some(callee) => solver.ask(&self.kind, callee, Position::Result),
                None => self.kind.lattice.worst(),
            },
        }
    }
}

pub fn is_passed_plainly(editor: &Editor, argument: Inst) -> bool {
    let kinds = editor
        .module
        .attributes
        .kinds(own_parameter(editor, argument));
    !kinds.intersects(SPECIAL_PASSING)
}

/// The attributes that speak of an argument or of a call's result.
pub fn stated(editor: &Editor, value: Value) -> [AttributeSet; 2] {
    match value.as_inst().map(|inst| (inst, editor.opcode(inst))) {
        Some((inst, Opcode::Argument)) => [own_parameter(editor, inst), AttributeSet::EMPTY],
        Some((inst, opcode)) if opcode.is_call() => {
            CallFacts::of(editor.module, editor, inst).result()
        }
        _ => [AttributeSet::EMPTY; 2],
    }
}

/// The instruction at a position, if it has this opcode.
pub fn made_by(editor: &Editor, position: Position, opcode: Opcode) -> Option<Inst> {
    match position {
        Position::Value(inst) => editor.made_by(inst.into(), opcode),
        _ => None,
    }
}

/// The loads and stores that every call of the function makes, if a value is a parameter, each with
/// its address.
pub fn certain_accesses<'a>(
    editor: &'a Editor,
    value: Value,
) -> impl Iterator<Item = (Inst, Value)> + 'a {
    let is_parameter = editor.made_by(value, Opcode::Argument).is_some();
    let first = editor
        .block_insts(Block::ENTRY)
        .take(if is_parameter { MAX_LEADING } else { 0 });
    let certain = first.take_while(|&it| goes_on(editor.module, editor, it));
    certain.filter_map(|inst| match editor.opcode(inst) {
        Opcode::Load => Some((inst, editor.operand(inst, 0))),
        Opcode::Store => Some((inst, editor.operand(inst, 1))),
        _ => None,
    })
}
