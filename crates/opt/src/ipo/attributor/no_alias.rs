//! `noalias`: results that are fresh, and parameters that are the only way to their object.

use lindworm_analysis::address::underlying_object;
use lindworm_ir::attributes::AttributeKind::NoAlias;
use lindworm_ir::attributes::CaptureComponents;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Constant, Global, Inst, Opcode, Type, Value};

use super::solver::{Kind, Lattice, Position, Solver};
use super::usage::USAGE;
use super::values::{is_passed_plainly, stated};
use crate::ipo::behaviour::{Usage, pointer_arguments};
use crate::ipo::program::Site;

/// A call with more arguments is not looked at, since each is compared with each.
const MAX_ARGUMENTS: u32 = 32;

/// 1 unless a value is null, or leads to a new object of which no other pointer is kept.
pub static STALE: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |_, _, _| 1,
    update: |solver, function, position| {
        let member = &solver.program[function];
        let of = |solver: &mut Solver, value: Value| match value.as_inst() {
            Some(inst) => solver.ask(&STALE, function, Position::Value(inst)),
            None => (value != Constant::NULL.into()).into(),
        };
        let Position::Value(inst) = position else {
            return solver.meet_over(member.results(), of);
        };
        let editor = &member.editor;
        match editor.opcode(inst) {
            Opcode::Phi => solver.meet_over(editor.incoming(inst).map(|it| it.0), of),
            Opcode::Select => solver.meet_over(editor.operands(inst)[1..].iter().copied(), of),
            Opcode::GetElementPtr => of(solver, editor.operand(inst, 0)),
            Opcode::Call | Opcode::Invoke if allocates(solver, editor, inst) => {
                let kept = usage(solver, function, inst).captures.other;
                kept.intersects(CaptureComponents::PROVENANCE).into()
            }
            _ => 1,
        }
    },
};

/// 1 if a function may reach a parameter's object by another way.
pub static SHARED: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |program, function, position| match position {
        Position::Value(argument) => (!is_marked(&program[function].editor, argument)).into(),
        _ => 1,
    },
    update: |solver, function, position| {
        let member = &solver.program[function];
        match position {
            Position::Value(argument)
                if member.has_known_callers && is_passed_plainly(&member.editor, argument) =>
            {
                solver.meet_over(&member.sites, |solver, &site| {
                    (!passes_sole_pointer(solver, site, argument.index())).into()
                })
            }
            _ => 1,
        }
    },
};

fn is_marked(editor: &Editor, inst: Inst) -> bool {
    let sets = stated(editor, inst.into());
    sets.iter()
        .any(|&set| editor.module.attributes.has(set, NoAlias))
}

fn usage(solver: &mut Solver, function: Global, pointer: Inst) -> Usage {
    Usage::unpack(solver.ask(&USAGE, function, Position::Value(pointer)))
}

/// A collector reaches a managed object whoever else does, so only plain pointers count.
fn allocates(solver: &mut Solver, editor: &Editor, call: Inst) -> bool {
    let callee = solver.program.exact_callee(editor, call);
    editor.ty(call) == Type::PTR
        && (is_marked(editor, call)
            || callee.is_some_and(|it| solver.ask(&STALE, it, Position::Result) == 0))
}

fn passes_sole_pointer(solver: &mut Solver, Site { caller, call }: Site, index: usize) -> bool {
    let editor = &solver.program[caller].editor;
    let object = underlying_object(editor, editor.operand(call, 1 + index));
    let Some(root) = object
        .as_inst()
        .filter(|_| editor.call(call).argument_count <= MAX_ARGUMENTS)
    else {
        return false;
    };
    // No copy of the pointer is kept, so these cannot be derived from it.
    let is_unrelated = |other: Value| {
        let opcode = other.as_inst().map(|it| editor.opcode(it));
        other != object
            && matches!(
                opcode,
                None | Some(Opcode::Alloca | Opcode::Argument | Opcode::Load)
            )
    };
    let mut others = pointer_arguments(editor, call).filter(|it| it.0 != index);
    if !others.all(|it| is_unrelated(underlying_object(editor, it.1))) {
        return false;
    }
    let is_own = match editor.opcode(root) {
        Opcode::Alloca => true,
        Opcode::Argument => solver.ask(&SHARED, caller, Position::Value(root)) == 0,
        Opcode::Call | Opcode::Invoke => allocates(solver, editor, root),
        _ => false,
    };
    is_own && !usage(solver, caller, root).escapes()
}
