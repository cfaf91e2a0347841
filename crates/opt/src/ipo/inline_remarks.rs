//! What the inliner tells a user about each call of a defined function.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind::{AlwaysInline, NoInline};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Global, Inst};

use super::inline::Choice;
use crate::Remarks;
use crate::remarks::symbol;
use crate::support::inlinable::{Pairings, body_obstacle, obstacle};

/// Says that a call is about to be inlined, or else why it is not.
pub fn remark(remarks: &mut Remarks, editor: &Editor, call: Inst, refusal: Option<&str>) {
    remarks.add("inline", editor, editor.location(call), || {
        let callee = defined_callee(editor, call).expect("the call is direct");
        let name = symbol(editor.module, callee);
        match refusal {
            Some(reason) => format!("did not inline {name}: {reason}"),
            None => format!("inlined {name}"),
        }
    });
}

fn defined_callee(editor: &Editor, inst: Inst) -> Option<Global> {
    let callee = editor
        .opcode(inst)
        .is_call()
        .then(|| editor.operand(inst, 0).as_global())??;
    let data = &editor.module.globals[callee];
    (data.as_function().is_some() && !data.is_declaration()).then_some(callee)
}

/// The callee, if leaving a call is this round's last word on it.
fn left_for_good(editor: &Editor, choice: Choice, call: Inst) -> Option<Global> {
    defined_callee(editor, call).filter(|_| match choice {
        _ if !editor.is_placed(call) => false,
        Choice::Required => CallFacts::of(editor.module, editor, call).has(AlwaysInline),
        _ => choice != Choice::Tiny,
    })
}

/// Explains a call that was left although its callee can be inlined elsewhere.
pub fn explain_refusal(
    remarks: &mut Remarks,
    editor: &Editor,
    pairings: &mut Pairings,
    choice: Choice,
    call: Inst,
    has_large_frame: bool,
) {
    let callee = remarks
        .is_enabled()
        .then(|| left_for_good(editor, choice, call));
    let Some(callee) = callee.flatten() else {
        return;
    };
    let module = editor.module;
    let reason = obstacle(editor, pairings, call, callee).unwrap_or(match () {
        () if module
            .attributes
            .function_has(editor.call(call).attributes, NoInline) =>
        {
            "the call is noinline"
        }
        () if CallFacts::of(module, editor, call).has(NoInline) => "it is noinline",

        () if choice == Choice::Cheap => "-O1 inlines only tiny functions",
        () if has_large_frame => "its code or its frame is too large for this call",
        () => "it is too large for this call",
    });
    remark(remarks, editor, call, Some(reason));
}

/// Explains the calls that pass a test, whose callees cannot be inlined at all, or not yet.
pub fn explain_others(
    remarks: &mut Remarks,
    editor: &Editor,
    choice: Choice,
    test: impl Fn(Inst) -> bool,
) {
    if !remarks.is_enabled() {
        return;
    }
    let (module, mut reasons) = (editor.module, rustc_hash::FxHashMap::default());
    let reason = |callee: Global| match editor.body_of(callee) {
        _ if callee == editor.function => "it calls itself",
        None => "it is in a cycle of calls with its caller",
        Some(body) => {
            body_obstacle(module, callee, body).unwrap_or(match editor.edited_callee(callee) {
                Some(_) => "nothing called it by name at first",
                None => "it has tokens or an inalloca",
            })
        }
    };
    for call in editor.insts().filter(|&it| test(it)) {
        if let Some(callee) = left_for_good(editor, choice, call) {
            let reason = *reasons.entry(callee).or_insert_with(|| reason(callee));
            remark(remarks, editor, call, Some(reason));
        }
    }
}
