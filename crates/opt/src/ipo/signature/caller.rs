//! Makes a call agree with its callee's new signature.

use lindworm_ir::edit::{self, Editor, Use};
use lindworm_ir::{Call, Flags, Inst, Opcode, Operation, Type, Value};

use super::{Change, Passing};

pub(super) fn rewrite_call(editor: &mut Editor, old: Inst, change: &Change) {
    let (module, plan) = (editor.module, &change.plan);
    let given = editor.operands(old).to_vec();
    let (arguments, rest) = given[1..].split_at(plan.parameters.len());
    let mut operands = vec![Value::from(plan.function)];
    for (passing, &argument) in plan.parameters.iter().zip(arguments) {
        match passing {
            Passing::Kept => operands.push(argument),
            Passing::Dropped => {}
            Passing::Loaded(pieces) => operands.extend(pieces.iter().map(|piece| {
                let mut cursor = editor.at(old);
                let address = cursor.offset(Flags::empty(), argument, piece.offset);
                Value::from(cursor.load(piece.ty, address, piece.align))
            })),
        }
    }
    let call = Call {
        function_type: change.function_type,
        attributes: plan.attributes(module, editor.call(old).attributes),
        argument_count: operands.len() as u32 - 1,
        ..*editor.call(old)
    };
    operands.extend(rest);
    let bundles = editor.bundles(old).to_vec();
    let result = module.types.signature(change.function_type).result;
    let operation =
        Operation::new(editor.opcode(old), result).with(editor.add_call(call, &bundles));
    let new = editor.at(old).push(operation, &operands);
    editor.copy_attachments(old, new);
    if !plan.changes_result() {
        editor.set_flags(new, editor.flags(old));
        editor.name_after(new, old, "");
        return editor.replace(old, new);
    }
    editor.keep_facts(new, edit::Change::Retyped);
    if plan.outputs.is_empty() {
        return editor.remove(old);
    }
    unpack(editor, old, new, change, arguments);
}

/// Takes the old result and the outputs out of what a call returns, and stores the outputs.
fn unpack(editor: &mut Editor, old: Inst, new: Inst, change: &Change, arguments: &[Value]) {
    let (location, has_result) = (
        editor.location(old),
        change.plan.keeps_result && editor.ty(old) != Type::VOID,
    );
    let place = match editor.opcode(new) {
        Opcode::Invoke => on_return(editor, new),
        _ => old,
    };
    let mut cursor = editor.at(place).located(location);
    let result = has_result.then(|| cursor.extract_value(new.into(), 0));
    for (field, (parameter, piece)) in (u32::from(has_result)..).zip(&change.plan.outputs) {
        let value = cursor.extract_value(new.into(), field);
        let address = cursor.offset(Flags::empty(), arguments[*parameter], piece.offset);
        cursor.store(value, address, piece.align);
    }
    if let Some(result) = result.and_then(Value::as_inst) {
        editor.name_after(result, old, "");
        editor.replace_uses(old, result);
    }
    editor.remove(old);
}

/// The end of a new block on an invoke's normal edge.
fn on_return(editor: &mut Editor, invoke: Inst) -> Inst {
    let position = editor.operands(invoke).len() - 2;
    let between = editor.split_edge(Use {
        user: invoke,
        position,
    });
    editor.terminator(between)
}
