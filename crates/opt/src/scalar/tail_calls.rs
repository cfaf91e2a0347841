//! `tailcallelim`: marks calls that touch none of the caller's stack, so that they can become jumps.
//!
//! Only a function without stack slots is looked at. Its last calls of itself become a loop.

use lindworm_analysis::address::own_parameter;
use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Opcode, Tail};

use crate::support::frames::needs_own_frame;

/// Says whether it made a loop.
pub fn run(editor: &mut Editor) -> bool {
    let module = editor.module;
    let own = module
        .attributes
        .function(module.function(editor.function).attributes);
    let is_in_frame = |argument| {
        module
            .attributes
            .has(own_parameter(editor, argument), AttributeKind::ByVal)
    };
    let needs_frame = |inst: Inst| match editor.opcode(inst) {
        Opcode::Call | Opcode::Invoke => {
            needs_own_frame(editor, inst)
                || CallFacts::of(module, editor, inst).has(AttributeKind::ReturnsTwice)
        }
        opcode => opcode == Opcode::Alloca,
    };
    if module.attributes.string(own, "disable-tail-calls") == Some(b"true")
        || module.function(editor.function).collector.is_some()
        || editor.arguments().any(is_in_frame)
        || editor.insts().any(needs_frame)
    {
        return false;
    }
    let has_loop = super::tail_recursion::eliminate(editor);
    let last_call = |block| {
        editor.made_by(
            editor.previous(editor.terminator(block))?.into(),
            Opcode::Call,
        )
    };
    for call in editor.blocks().filter_map(last_call).collect::<Vec<_>>() {
        if editor.call(call).tail.is_none() && editor.bundles(call).is_empty() {
            editor.call_mut(call).tail = Some(Tail::May);
        }
    }
    has_loop
}
