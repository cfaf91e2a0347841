//! What inlining a call would add to the code, in about one unit for each machine instruction.

use lindworm_analysis::address::underlying_object;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Body, Inst, Module, Opcode, Value};
use lindworm_target::Machine;
use smallvec::SmallVec;

use crate::support::specialize::{evaluate, taken_successor};

/// What is known of one of the callee's values at a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Knowledge {
    Nothing,
    Constant(Value),
    /// It points at a fixed place in a stack slot of the caller's, which may become a value.
    Local,
}

/// Whether what is left of a callee at one call costs at most `limit`.
pub fn fits(editor: &Editor, target: &Machine, call: Inst, callee: &Body, limit: u32) -> bool {
    let knowledge = |&argument: &Value| match argument.as_constant() {
        Some(_) => Knowledge::Constant(argument),
        None if editor
            .made_by(underlying_object(editor, argument), Opcode::Alloca)
            .is_some() =>
        {
            Knowledge::Local
        }
        None => Knowledge::Nothing,
    };
    let arguments = editor.call_parts(call).arguments[..callee.argument_count()]
        .iter()
        .map(knowledge);
    if arguments.clone().all(|it| it == Knowledge::Nothing) {
        return false;
    }
    let mut known: Vec<Knowledge> = arguments.collect();
    known.resize(callee.inst_count(), Knowledge::Nothing);
    let (mut is_reached, mut pending, mut total) =
        (vec![false; callee.block_count()], vec![Block::ENTRY], 0);
    while let Some(block) = pending.pop() {
        for inst in callee.block_insts(block) {
            let (outcome, is_free) = predict(editor.module, callee, inst, &known);
            known[inst.index()] = outcome;
            total += if is_free {
                0
            } else {
                target.inlining_cost(editor.module, callee, inst)
            };
            if total > limit {
                return false;
            }
        }
        let taken = decided_successor(editor.module, callee, callee.terminator(block), &known);
        let successors = callee
            .successors(block)
            .filter(|&to| taken.is_none_or(|it| it == to));
        pending
            .extend(successors.filter(|to| !std::mem::replace(&mut is_reached[to.index()], true)));
    }
    true
}

fn substitute(value: Value, known: &[Knowledge]) -> Value {
    match value.as_inst().map(|inst| known[inst.index()]) {
        Some(Knowledge::Constant(constant)) => constant,
        _ => value,
    }
}

fn decided_successor(
    module: &Module,
    callee: &Body,
    terminator: Inst,
    known: &[Knowledge],
) -> Option<Block> {
    taken_successor(
        module,
        callee,
        terminator,
        substitute(*callee.operands(terminator).first()?, known),
    )
}

/// What an instruction gives, and whether it is likely to go.
fn predict(module: &Module, callee: &Body, inst: Inst, known: &[Knowledge]) -> (Knowledge, bool) {
    let of = |value: &Value| {
        value
            .as_inst()
            .map_or(Knowledge::Nothing, |it| known[it.index()])
    };
    let operands = callee.operands(inst);
    match callee.opcode(inst) {
        _ if operands.iter().all(|it| of(it) == Knowledge::Nothing) => (Knowledge::Nothing, false),
        Opcode::CondBr | Opcode::Switch => (Knowledge::Nothing, true),
        Opcode::Load | Opcode::Store if operands.last().map(of) == Some(Knowledge::Local) => {
            (Knowledge::Nothing, true)
        }
        Opcode::GetElementPtr
            if of(&operands[0]) == Knowledge::Local
                && operands[1..].iter().all(|it| it.as_inst().is_none()) =>
        {
            (Knowledge::Local, true)
        }
        // A call that becomes direct may be inlined in turn.
        Opcode::Call | Opcode::Invoke if matches!(of(&operands[0]), Knowledge::Constant(_)) => {
            (Knowledge::Nothing, true)
        }
        _ => {
            let operands: SmallVec<[Value; 4]> =
                operands.iter().map(|&it| substitute(it, known)).collect();
            let result = evaluate(module, callee, inst, &operands);
            let constant = result.filter(|it| it.as_constant().is_some());
            (
                constant.map_or(Knowledge::Nothing, Knowledge::Constant),
                result.is_some(),
            )
        }
    }
}
