//! What stays true of an instruction that stands in for another, or that moves.

use lindworm_ir::edit::Editor;
use lindworm_ir::metadata::{Field, Node};
use lindworm_ir::{Flags, Inst, MetadataKind, Opcode};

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

fn keep_common(editor: &mut Editor, kept: Inst, gone: Inst, exempt: Option<MetadataKind>) {
    editor.set_flags(kept, editor.flags(kept) & editor.flags(gone));
    let differs = |&(kind, node): &(MetadataKind, _)| {
        Some(kind) != exempt && editor.attachment(gone, kind) != Some(node)
    };
    let lost: smallvec::SmallVec<[_; 4]> = editor
        .attachments(kept)
        .filter(differs)
        .map(|it| it.0)
        .collect();
    editor.retain_attachments(kept, |kind| !lost.contains(&kind));
}

/// Makes an instruction fit to give the value of a later one too: it may be poison no more often.
pub fn merge_facts(editor: &mut Editor, kept: Inst, gone: Inst) {
    // With `!noundef`, a broken promise is undefined behaviour where the instruction stands.
    if editor.attachment(kept, MetadataKind::NOUNDEF).is_none() {
        keep_common(editor, kept, gone, Some(MetadataKind::TBAA));
    }
}

/// Makes an instruction fit to run in place of one on another path too.
pub fn merge_paths(editor: &mut Editor, kept: Inst, gone: Inst) {
    keep_common(editor, kept, gone, None);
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
    use MetadataKind as Kind;
    editor.retain_attachments(inst, |kind| {
        matches!(
            kind,
            Kind::TBAA | Kind::RANGE | Kind::NONNULL | Kind::ALIGN | Kind::FPMATH
        )
    });
    editor.move_to(inst, before);
}
