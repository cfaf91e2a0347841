//! `lower-constant-intrinsics` and `drop-assumptions`.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Constant, Intrinsic};

use crate::support::dead_code::remove_with_operands;
use crate::support::object_size;

/// `drop-assumptions`: once `gvn` has read them, they only keep values alive and count as instructions.
pub fn drop_assumptions(editor: &mut Editor) {
    let calls = editor
        .calls()
        .filter(|&it| editor.intrinsic(it) == Some(Intrinsic::Assume));
    for call in calls.collect::<Vec<_>>() {
        remove_with_operands(editor, call);
    }
}

/// Gives each `llvm.is.constant` and `llvm.objectsize` that is still there its last answer.
pub fn lower_constant_intrinsics(editor: &mut Editor) {
    let calls = editor
        .calls()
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
