//! Which parameters and results anything observable needs.

use lindworm_analysis::effects::is_removable;
use lindworm_ir::edit::Use;
use lindworm_ir::{Global, Opcode, Type};

use super::solver::{Kind, Lattice, Position, Solution, Solver};
use crate::ipo::program::{Member, Program, direct_callee};
use crate::ipo::signature::{self, Passing, Plan};

/// 1 if a value or a result is needed. For a function, 1 if its signature has to stay.
static NEEDED: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |_, _, _| 1,
    update: |solver, function, position| {
        let (program, member) = (solver.program, &solver.program[function]);
        let is_fixed = |solver: &mut Solver| solver.ask(&NEEDED, function, Position::Function) != 0;
        match position {
            Position::Value(inst)
                if member.editor.opcode(inst) == Opcode::Argument && is_fixed(solver) =>
            {
                1
            }
            Position::Value(inst) => solver.meet_over(member.editor.uses(inst), |solver, it| {
                by(solver, function, it)
            }),
            Position::Result if is_fixed(solver) => 1,
            Position::Result => solver.meet_over(&member.sites, |solver, site| {
                solver.ask(&NEEDED, site.caller, Position::Value(site.call))
            }),
            _ => {
                (!member.has_known_callers || signature::obstacle(program, member).is_some()).into()
            }
        }
    },
};

fn by(solver: &mut Solver, function: Global, Use { user, position }: Use) -> u64 {
    let (program, editor) = (solver.program, &solver.program[function].editor);
    if let Some(callee) = direct_callee(editor, user).and_then(|it| program.get(it)) {
        return match callee.editor.arguments().nth(position - 1) {
            Some(parameter) => {
                solver.ask(&NEEDED, callee.editor.function, Position::Value(parameter))
            }
            None => 1,
        };
    }
    match editor.opcode(user) {
        Opcode::Ret => solver.ask(&NEEDED, function, Position::Result),
        // These seldom lead only to a result, and following them would visit most of the module.
        Opcode::GetElementPtr | Opcode::Load | Opcode::ICmp => 1,
        _ if is_removable(program.module, editor, user) => {
            solver.ask(&NEEDED, function, Position::Value(user))
        }
        _ => 1,
    }
}

pub fn solve(program: &Program, max_rounds: u32) -> Solution {
    let mut solver = Solver::new(program, max_rounds);
    for member in program.members().filter(|it| it.has_known_callers) {
        let parameters = member.editor.arguments().map(Position::Value);
        for position in [Position::Function, Position::Result]
            .into_iter()
            .chain(parameters)
        {
            solver.ask(&NEEDED, member.editor.function, position);
        }
    }
    solver.solve()
}

/// The plan that drops what is not needed.
pub fn plan(member: &Member, solution: &Solution) -> Plan {
    let (module, mut plan) = (member.editor.module, Plan::new(member));
    let is_needed = |position| solution.get(&NEEDED, member.editor.function, position) != 0;
    for (argument, passing) in member.editor.arguments().zip(&mut plan.parameters) {
        if !is_needed(Position::Value(argument)) {
            *passing = Passing::Dropped;
        }
    }
    let signature = module
        .types
        .signature(module.globals[plan.function].value_type);
    plan.keeps_result = signature.result == Type::VOID || is_needed(Position::Result);
    plan
}
