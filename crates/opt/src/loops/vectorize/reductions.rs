//! Recognizes a phi that sums up a value from each round, in an order that does not matter.
//!
//! Each lane then sums up its own rounds. All that depends on the phi must be one operation, or a
//! choice between two such partial results.

use lindworm_analysis::Loop;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Inst, Intrinsic, Opcode, Value};

use super::Refusal;
use crate::support::lanes::reducing_intrinsic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    /// This intrinsic joins the lanes.
    By(Intrinsic),
    /// It keeps its first value until some round sets it to this one.
    Flag(Value),
}

const UNKNOWN: Refusal = "a value depends on the round before, and is no sum, product or extreme";

pub fn recognize(
    editor: &Editor,
    cycle: &Loop,
    all: &[Inst],
    phi: Inst,
) -> Result<Reduction, Refusal> {
    let (mut chain, mut kind) = (vec![Value::from(phi)], None);
    for &inst in all {
        let is_elsewhere =
            editor.opcode(inst) == Opcode::Phi && editor.block_of(inst) == cycle.header;
        if inst == phi || is_elsewhere || !editor.operands(inst).iter().any(|it| chain.contains(it))
        {
            continue;
        }
        if let Some(step) = link(editor, inst, &chain)?
            && *kind.get_or_insert(step) != step
        {
            return Err(UNKNOWN);
        }
        chain.push(inst.into());
    }
    let ends_in_chain = |phi| chain.contains(&editor.incoming_value(phi, cycle.latch));
    let is_closed = editor
        .phis(cycle.header)
        .all(|other| ends_in_chain(other) == (other == phi));
    kind.filter(|_| is_closed).ok_or(UNKNOWN)
}

/// What an instruction that uses the chain does to it: nothing, if it only chooses.
fn link(editor: &Editor, inst: Inst, chain: &[Value]) -> Result<Option<Reduction>, Refusal> {
    let is_linked = |value: &Value| chain.contains(value);
    let operands = editor.operands(inst);
    let may_regroup = editor.flags(inst).contains(Flags::REASSOCIATE);
    let is_fused = matches!(
        editor.intrinsic(inst),
        Some(Intrinsic::FMulAdd | Intrinsic::Fma)
    );
    let by = |intrinsic| Ok(Some(Reduction::By(intrinsic)));
    match (editor.opcode(inst), operands) {
        (Opcode::Phi, _) if editor.incoming(inst).all(|it| is_linked(&it.0)) => Ok(None),
        (Opcode::Select, [condition, yes, no]) if !is_linked(condition) => {
            match (is_linked(yes), is_linked(no)) {
                (true, true) => Ok(None),
                (true, false) => flag(editor, *no),
                _ => flag(editor, *yes),
            }
        }
        _ if operands.iter().filter(|it| is_linked(it)).count() != 1 => Err(UNKNOWN),
        (Opcode::Sub, [first, _]) if is_linked(first) => by(Intrinsic::VectorReduceAdd),
        (Opcode::FSub, [first, _]) if is_linked(first) && may_regroup => {
            by(Intrinsic::VectorReduceFAdd)
        }
        (_, [.., last]) if is_fused && is_linked(last) && may_regroup => {
            by(Intrinsic::VectorReduceFAdd)
        }
        (opcode, _) => match reducing_intrinsic(editor, inst) {
            Some(intrinsic) => by(intrinsic),
            None if is_fused || matches!(opcode, Opcode::FAdd | Opcode::FSub | Opcode::FMul) => {
                Err("it sums up floats in an order that has to be kept")
            }
            None => Err(UNKNOWN),
        },
    }
}

fn flag(editor: &Editor, value: Value) -> Result<Option<Reduction>, Refusal> {
    editor
        .module
        .as_unsigned(value)
        .map(|_| Some(Reduction::Flag(value)))
        .ok_or(UNKNOWN)
}
