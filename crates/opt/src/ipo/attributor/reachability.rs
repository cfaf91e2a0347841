//! Which blocks run, where each can go, and which functions return.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind::NoReturn;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Global, Inst, Opcode};

use super::constants::{as_constant, constant};
use super::solver::{Kind, Lattice, MANY, NOTHING, Position, Solver};
use crate::ipo::program::Program;
use crate::support::specialize::taken_successor;

/// 1 if a function may return.
pub static RETURNS: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |_, _, _| 1,
    update: |solver, function, _| {
        let member = &solver.program[function];
        let blocks = member.returns().map(|it| member.editor.block_of(it));
        solver.meet_over(blocks, |solver, it| ends(solver, function, it).into())
    },
};

/// Where a block's terminator goes. [`NOTHING`] if it never runs.
pub static EXIT: Kind = Kind {
    lattice: Lattice::Single,
    known: |_, _, _| MANY,
    update: |solver, function, position| match position {
        Position::Block(block) if runs(solver, function, block) => exit(solver, function, block),
        _ => NOTHING,
    },
};

fn exit(solver: &mut Solver, function: Global, block: Block) -> u64 {
    let (program, editor) = (solver.program, &solver.program[function].editor);
    let mut returns = |callee| solver.ask(&RETURNS, callee, Position::Function) != 0;
    let stop = (editor.block_insts(block)).find(|&it| stops(program, editor, it, &mut returns));
    let end = editor.terminator(block);
    let only = match editor.opcode(end) {
        Opcode::Invoke if stop == Some(end) => editor.destinations(end).nth(1),
        _ if stop.is_some() => return NOTHING,
        Opcode::CondBr | Opcode::Switch => {
            let condition = constant(solver, function, editor.operand(end, 0));
            if condition == NOTHING {
                return NOTHING;
            }
            let literal = as_constant(condition);
            literal.and_then(|it| taken_successor(editor.module, editor, end, it.into()))
        }
        _ => None,
    };
    only.map_or(MANY, |target| target.index() as u64)
}

/// Whether an instruction is a call that never returns, given which functions may.
pub fn stops(
    program: &Program,
    editor: &Editor,
    inst: Inst,
    returns: impl FnOnce(Global) -> bool,
) -> bool {
    matches!(editor.opcode(inst), Opcode::Call | Opcode::Invoke)
        && (CallFacts::of(program.module, editor, inst).has(NoReturn)
            || program
                .exact_callee(editor, inst)
                .is_some_and(|it| !returns(it)))
}

pub fn runs(solver: &mut Solver, function: Global, block: Block) -> bool {
    let mut sources = solver.program[function].editor.predecessors(block);
    block == Block::ENTRY || sources.any(|from| goes(solver, function, from, block))
}

/// Whether a block's terminator may run.
pub fn ends(solver: &mut Solver, function: Global, block: Block) -> bool {
    solver.ask(&EXIT, function, Position::Block(block)) != NOTHING
}

/// Whether an edge may be taken.
pub fn goes(solver: &mut Solver, function: Global, from: Block, to: Block) -> bool {
    let exit = solver.ask(&EXIT, function, Position::Block(from));
    exit == MANY || exit == to.index() as u64
}
