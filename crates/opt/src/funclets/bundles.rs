//! Lets the passes work on funclets as they stand. Linear time.
//!
//! Meanwhile no call has a `funclet` bundle, so the passes make, move and inline calls as they do
//! anywhere. At the end each call gets the bundle of the funclet that it has come to lie in.
//!
//! A pass must put nothing but phis ahead of a `catchswitch`, and join no paths of different funclets.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Bundle, Inst, Opcode, Result};

use super::{is_among_funclets, owners, starts_funclet};

/// Runs passes on a function, unless it has funclets that share their code.
pub(crate) fn without_bundles(
    editor: &mut Editor,
    passes: impl FnOnce(&mut Editor) -> Result<()>,
) -> Result<()> {
    if !is_among_funclets(editor) {
        return passes(editor);
    }
    if owners::settle(editor).is_err() {
        return Ok(());
    }
    remove_bundles(editor);
    passes(editor)?;
    let owners = owners::settle(editor).expect("no pass joins funclets");
    for block in Vec::from_iter(editor.blocks()) {
        let last = editor.terminator(block);
        assert!(
            editor.opcode(last) != Opcode::CatchSwitch || editor.first_non_phi(block) == last,
            "no pass puts code ahead of a `catchswitch`"
        );
        let pad = owners.get(&block).map(|&it| editor.first_non_phi(it));
        let Some(pad) = pad.filter(|&it| starts_funclet(editor.opcode(it))) else {
            continue;
        };
        let insts = editor.block_insts(block);
        for call in Vec::from_iter(insts.filter(|&it| needs_bundle(editor, it))) {
            set_funclet(editor, call, Some(pad));
        }
    }
    Ok(())
}

pub(super) fn remove_bundles(editor: &mut Editor) {
    for call in Vec::from_iter(editor.calls().filter(|&it| editor.has_bundles(it))) {
        set_funclet(editor, call, None);
    }
}

/// To LLVM, only the intrinsics of Objective-C's runtime are calls.
fn needs_bundle(editor: &Editor, inst: Inst) -> bool {
    let is_plain_intrinsic = || {
        let callee = editor.operand(inst, 0).as_global();
        let callee = callee.map(|it| &editor.module.globals[it]);
        callee.is_some_and(|it| it.is_reserved() && !it.name().starts_with(b"llvm.objc."))
    };
    editor.opcode(inst).is_call() && (editor.opcode(inst) != Opcode::Call || !is_plain_intrinsic())
}

/// Keeps the call's other bundles.
fn set_funclet(editor: &mut Editor, call: Inst, pad: Option<Inst>) {
    let (parts, funclet) = (
        editor.call_parts(call),
        editor.module.intern_text(b"funclet"),
    );
    let own = pad.map(|pad| [pad.into()]);
    let others = parts.each_bundle().filter(|it| it.0 != funclet);
    let (mut bundles, mut operands) = (Vec::new(), [&[parts.callee], parts.arguments].concat());
    for (tag, values) in others.chain(own.iter().map(|own| (funclet, &own[..]))) {
        let operand_count = values.len() as u32;
        bundles.push(Bundle { tag, operand_count });
        operands.extend(values);
    }
    operands.extend(parts.destinations);
    let detail = editor.add_call(*editor.call(call), &bundles);
    editor.rewrite(call, editor.operation(call).with(detail), &operands);
}
