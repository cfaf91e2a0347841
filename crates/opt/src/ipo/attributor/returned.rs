//! `returned`

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind::Returned;
use lindworm_ir::{Global, Inst, Opcode, Value};

use super::solver::{Kind, Lattice, MANY, NOTHING, Position, Solver};
use super::values::is_passed_plainly;

/// The index of the parameter that a value or the result always equals.
pub static ORIGIN: Kind = Kind {
    lattice: Lattice::Single,
    known: |_, _, _| MANY,
    update: |solver, function, position| {
        let member = &solver.program[function];
        let of = |solver: &mut Solver, value| origin(solver, function, value);
        let Position::Value(inst) = position else {
            return solver.meet_over(member.results(), of);
        };
        let editor = &member.editor;
        match editor.opcode(inst) {
            Opcode::Argument if is_passed_plainly(editor, inst) => inst.index() as u64,
            Opcode::Phi => solver.meet_over(editor.incoming(inst).map(|it| it.0), of),
            Opcode::Select => solver.meet_over(editor.operands(inst)[1..].iter().copied(), of),
            Opcode::Call | Opcode::Invoke => match returned_by(solver, function, inst) {
                state @ (NOTHING | MANY) => state,
                index => of(solver, editor.operand(inst, 1 + index as usize)),
            },
            _ => MANY,
        }
    },
};

fn origin(solver: &mut Solver, function: Global, value: Value) -> u64 {
    let ask = |inst| solver.ask(&ORIGIN, function, Position::Value(inst));
    value.as_inst().map_or(MANY, ask)
}

fn returned_by(solver: &mut Solver, function: Global, call: Inst) -> u64 {
    let editor = &solver.program[function].editor;
    let facts = CallFacts::of(editor.module, editor, call);
    let is_it = |&index: &usize| {
        facts.parameter_has(index, Returned)
            && editor.value_type(editor.operand(call, 1 + index)) == editor.ty(call)
    };
    let marked = (0..editor.call(call).argument_count as usize).find(is_it);
    match (marked, solver.program.exact_callee(editor, call)) {
        (Some(index), _) => index as u64,
        (None, Some(callee)) => solver.ask(&ORIGIN, callee, Position::Result),
        (None, None) => MANY,
    }
}
