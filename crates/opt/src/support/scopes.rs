//! Keeps alias scopes true for a whole call of their function, which is how passes read them.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Intrinsic, MetadataKind};

/// Removes the declarations of scopes. One in a loop holds for only a round, so then the scopes go too.
pub fn settle(editor: &mut Editor, flow: &Flow) {
    let (mut declarations, mut any_repeats) = (Vec::new(), false);
    for (block, repeats) in flow.repetitions() {
        let declares = |&inst: &_| editor.intrinsic(inst) == Some(Intrinsic::NoAliasScopeDecl);
        let count = declarations.len();
        declarations.extend(editor.block_insts(block).filter(declares));
        any_repeats |= repeats && declarations.len() > count;
    }
    declarations
        .into_iter()
        .for_each(|call| editor.remove(call));
    if any_repeats {
        drop_all(editor);
    }
}

pub fn drop_all(editor: &mut Editor) {
    for inst in editor.insts().collect::<Vec<_>>() {
        editor.retain_attachments(inst, |kind| {
            !matches!(kind, MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS)
        });
    }
}
