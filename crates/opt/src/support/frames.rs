//! Code whose meaning depends on which function's frame it runs in.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Intrinsic, Opcode, Tail};

/// Whether an instruction would mean something else one call deeper, or in another function.
pub fn needs_own_frame(editor: &Editor, inst: Inst) -> bool {
    use Intrinsic::*;
    let callee = editor
        .opcode(inst)
        .is_call()
        .then(|| editor.operand(inst, 0));
    let Some(intrinsic) = callee.and_then(|it| editor.module.intrinsic(it)) else {
        return false;
    };
    matches!(
        intrinsic,
        ReturnAddress | AddressOfReturnAddress | FrameAddress | StackAddress | SpOnEntry
    ) || matches!(intrinsic, VaStart | LocalEscape | LocalAddress | GcRoot)
        || matches!(
            intrinsic,
            StackProtector | GetDynamicAreaOffset | EhDwarfCfa
        )
        || matches!(intrinsic, EhReturnI32 | EhReturnI64 | EhUnwindInit)
        || matches!(intrinsic, EhSjljSetjmp | EhSjljLsda | EhSjljSetupDispatch)
        || matches!(intrinsic, Deoptimize | Guard | IcallBranchFunnel)
        || matches!(intrinsic, StackMap | Patchpoint | PatchpointVoid)
}

/// Whether an instruction is a call that its function must return the result of, at once: one that
/// is `musttail`, or that deoptimizes.
pub fn is_tied_to_return(editor: &Editor, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Call
        && (editor.call(inst).tail == Some(Tail::Must)
            || editor.intrinsic(inst) == Some(Intrinsic::Deoptimize))
}
