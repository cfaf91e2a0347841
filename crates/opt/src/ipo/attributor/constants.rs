//! The values that are one constant wherever code that runs computes or passes them.

use lindworm_ir::{Constant, Global, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::reachability::{ends, goes, runs};
use super::solver::{Kind, Lattice, MANY, NOTHING, Position, Solver};
use super::values::is_passed_plainly;
use crate::ipo::program::{Member, Program};
use crate::support::specialize::evaluate;

/// How many operands deep [`may_be_constant`] looks.
const MAX_DEPTH: u32 = 3;

pub static CONSTANT: Kind = Kind {
    lattice: Lattice::Single,
    known: |_, _, _| MANY,
    update: |solver, function, position| {
        let (program, member) = (solver.program, &solver.program[function]);
        let editor = &member.editor;
        let Position::Value(inst) = position else {
            return solver.meet_over(member.returns(), |solver, ret| {
                let block = editor.block_of(ret);
                source(solver, function, editor.operand(ret, 0), |it| {
                    ends(it, function, block)
                })
            });
        };
        match editor.opcode(inst) {
            Opcode::Argument => solver.meet_over(&member.sites, |solver, &site| {
                let block = program[site.caller].editor.block_of(site.call);
                let passed = program.passed(site, inst);
                source(solver, site.caller, passed, |it| {
                    runs(it, site.caller, block)
                })
            }),
            Opcode::Phi => solver.meet_over(editor.incoming(inst), |solver, (value, from)| {
                let to = editor.block_of(inst);
                source(solver, function, value, |it| goes(it, function, from, to))
            }),
            _ => match program.exact_callee(editor, inst) {
                Some(callee) => solver.ask(&CONSTANT, callee, Position::Result),
                None => computed(solver, function, inst),
            },
        }
    },
};

pub fn as_constant(state: u64) -> Option<Constant> {
    u32::try_from(state).ok().map(Constant::from_bits)
}

/// The state of any operand.
pub fn constant(solver: &mut Solver, function: Global, value: Value) -> u64 {
    match (value.as_constant(), value.as_inst()) {
        (Some(constant), _) => constant.bits().into(),
        (_, Some(inst))
            if may_be_constant(solver.program, &solver.program[function], inst, MAX_DEPTH) =>
        {
            solver.ask(&CONSTANT, function, Position::Value(inst))
        }
        _ => MANY,
    }
}

/// Rules out most values at a glance, which costs less than a fact about each.
fn may_be_constant(program: &Program, member: &Member, inst: Inst, depth: u32) -> bool {
    let editor = &member.editor;
    match editor.opcode(inst) {
        Opcode::Argument => member.has_known_callers && is_passed_plainly(editor, inst),
        Opcode::Alloca | Opcode::LandingPad => false,
        Opcode::Load => editor.operand(inst, 0).as_constant().is_some(),
        Opcode::Phi | Opcode::Select => true,
        Opcode::And | Opcode::Or if editor.ty(inst) == Type::I1 => true,
        opcode if opcode.is_call() && editor.intrinsic(inst).is_none() => {
            program.exact_callee(editor, inst).is_some()
        }
        _ => {
            let mut operands = editor.operands(inst).iter().filter_map(|it| it.as_inst());
            depth == 0 || operands.all(|it| may_be_constant(program, member, it, depth - 1))
        }
    }
}

/// The state of a value that counts only if it arrives. One that would change nothing is not asked
/// whether it does, so that a constant with many sources does not use up its rounds.
fn source(
    solver: &mut Solver,
    function: Global,
    value: Value,
    arrives: impl FnOnce(&mut Solver) -> bool,
) -> u64 {
    let is_same = |it: Constant| u64::from(it.bits()) == solver.assumed();
    match value.as_constant().is_some_and(is_same) || arrives(solver) {
        true => constant(solver, function, value),
        false => NOTHING,
    }
}

fn computed(solver: &mut Solver, function: Global, inst: Inst) -> u64 {
    let editor = &solver.program[function].editor;
    let may_decide_alone = matches!(
        editor.opcode(inst),
        Opcode::And | Opcode::Or | Opcode::Select
    );
    let mut operands: SmallVec<[Value; 4]> = SmallVec::new();
    for &operand in editor.operands(inst) {
        match constant(solver, function, operand) {
            NOTHING => return NOTHING,
            MANY if !may_decide_alone => return MANY,
            state => operands.push(as_constant(state).map_or(operand, Value::from)),
        }
    }
    let value = evaluate(editor.module, editor, inst, &operands);
    let folded = value.and_then(Value::as_constant);
    folded.map_or(MANY, |it| it.bits().into())
}
