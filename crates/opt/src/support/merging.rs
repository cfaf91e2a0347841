//! What stays true of an instruction that stands in for another, or that moves.

use lindworm_ir::edit::{Change, Editor};
use lindworm_ir::metadata::{Field, Node};
use lindworm_ir::{Flags, Inst, Opcode};

/// Whether two instructions do the same to their operands, flags and metadata aside.
#[inline]
pub fn same_operation(editor: &Editor, first: Inst, second: Inst) -> bool {
    let [a, b] = [first, second].map(|it| editor.operation(it).with_flags(Flags::empty()));
    match a.opcode {
        Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
            a.opcode == b.opcode
                && editor.call(first) == editor.call(second)
                && editor.bundles(first) == editor.bundles(second)
        }
        Opcode::Alloca => false,
        _ => a == b,
    }
}

/// Makes an instruction fit to run in place of one on another path too.
pub fn merge_paths(editor: &mut Editor, kept: Inst, gone: Inst) {
    editor.keep_facts(kept, Change::Joined(gone));
    let metadata = &editor.module.metadata;
    let location = editor.location(kept).or(editor.location(gone));
    if let Some(node) = location
        .and_then(|it| metadata.node(it))
        .filter(|_| editor.location(kept) != editor.location(gone))
    {
        // Line 0 says that the code belongs to no one line.
        let scope = node.get(Field::Scope).expect("a location has a scope");
        editor.set_location(
            kept,
            Some(metadata.add(Node::location(0, 0, scope, node.get(Field::InlinedAt)))),
        );
    }
}

/// Moves an instruction to where it may run on more paths, without the promises that bind only on its own.
pub fn speculate(editor: &mut Editor, inst: Inst, before: Inst) {
    editor.keep_facts(inst, Change::Speculated);
    editor.move_to(inst, before);
}
