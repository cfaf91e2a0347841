//! `lower-constant-intrinsics` and the dropping of hints that no pass reads.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Constant, Intrinsic, MetadataKind};

use super::dce::remove_with_operands;
use super::weights::lower_expectation;

/// Turns expectations into weights, and drops assumptions and alias scopes.
///
/// Those two only cost here: they keep values alive and count as instructions.
pub fn lower_hints(editor: &mut Editor) {
    let (mut hints, mut has_scopes) = (Vec::new(), false);
    hints.extend(
        editor
            .insts()
            .filter_map(|inst| Some((inst, editor.intrinsic(inst)?))),
    );
    for (call, intrinsic) in hints {
        match intrinsic {
            _ if !editor.is_placed(call) => {}
            Intrinsic::Expect | Intrinsic::ExpectWithProbability => lower_expectation(editor, call),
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

/// Gives up on each `llvm.is.constant` and `llvm.objectsize` that is still there.
pub fn lower_constant_intrinsics(editor: &mut Editor) {
    let module = editor.module;
    let answer = |inst| match editor.intrinsic(inst)? {
        Intrinsic::IsConstant => Some((inst, Constant::FALSE)),
        Intrinsic::ObjectSize => {
            let wants_least = editor.operand(inst, 2) == Constant::TRUE.into();
            Some((
                inst,
                module.int(editor.ty(inst), if wants_least { 0 } else { -1 }),
            ))
        }
        _ => None,
    };
    for (call, answer) in editor.insts().filter_map(answer).collect::<Vec<_>>() {
        editor.replace(call, answer);
    }
}
