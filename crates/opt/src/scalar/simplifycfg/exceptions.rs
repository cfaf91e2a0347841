//! Turns an `invoke` into a `call` where its landing pad makes no difference.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode};

use crate::support::ssa::is_lifetime_marker;

/// How many instructions may lie between a landing pad and its `resume`.
const MAX_DISTANCE: usize = 48;

pub fn simplify_invoke(editor: &mut Editor, invoke: Inst) -> bool {
    let pad = editor
        .destinations(invoke)
        .nth(1)
        .expect("an invoke has a pad");
    let is_needless = CallFacts::of(editor.module, editor, invoke).has(AttributeKind::NoUnwind)
        || only_resumes(editor, pad);
    if is_needless {
        editor.invoke_to_call(invoke);
    }
    is_needless
}

/// Whether a block catches nothing, and passes the exception on with nothing done.
fn only_resumes(editor: &Editor, mut block: Block) -> bool {
    let mut inst = editor.first_non_phi(block);
    if editor.opcode(inst) != Opcode::LandingPad || !editor.operands(inst).is_empty() {
        return false;
    }
    let mut exception = inst;
    for _ in 0..MAX_DISTANCE {
        inst = match editor
            .only_successor(block)
            .filter(|_| inst == editor.terminator(block))
        {
            Some(next) => {
                let carries = |&phi: &Inst| editor.incoming_value(phi, block) == exception.into();
                exception = editor.phis(next).find(carries).unwrap_or(exception);
                block = next;
                editor.first_non_phi(next)
            }
            None => editor.next(inst).expect("it is no terminator"),
        };
        match editor.opcode(inst) {
            Opcode::Resume => return editor.operand(inst, 0) == exception.into(),
            Opcode::Br => {}
            _ if is_lifetime_marker(editor, inst) => {}
            _ => return false,
        }
    }
    false
}
