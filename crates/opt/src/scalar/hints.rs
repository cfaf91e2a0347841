//! `lower-constant-intrinsics` and the dropping of hints that no pass reads.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Constant, Intrinsic, MetadataKind};

use crate::support::dead_code::remove_with_operands;
use crate::support::object_size;

/// `drop-assumptions`: drops assumptions and alias scopes.
///
/// Those two only cost here: they keep values alive and count as instructions.
pub fn drop_assumptions(editor: &mut Editor) {
    let (mut hints, mut has_scopes) = (Vec::new(), false);
    hints.extend(
        editor
            .insts()
            .filter_map(|inst| Some((inst, editor.intrinsic(inst)?))),
    );
    for (call, intrinsic) in hints {
        match intrinsic {
            _ if !editor.is_placed(call) => {}

            Intrinsic::Assume | Intrinsic::NoAliasScopeDecl => {
                has_scopes |= intrinsic == Intrinsic::NoAliasScopeDecl;
                remove_with_operands(editor, call);
            }
            _ => {}
        }
    }
    for inst in editor.insts().filter(|_| has_scopes).collect::<Vec<_>>() {
        editor.retain_attachments(inst, |kind| {
            !matches!(kind, MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS)
        });
    }
}

/// Gives each `llvm.is.constant` and `llvm.objectsize` that is still there its last answer.
pub fn lower_constant_intrinsics(editor: &mut Editor) {
    let calls = editor
        .insts()
        .filter_map(|inst| Some((inst, editor.intrinsic(inst)?)));
    for (call, intrinsic) in calls.collect::<Vec<_>>() {
        let answer = match intrinsic {
            Intrinsic::IsConstant => Constant::FALSE.into(),
            Intrinsic::ObjectSize => object_size::final_answer(editor, call),
            _ => continue,
        };
        editor.replace(call, answer);
    }
}
