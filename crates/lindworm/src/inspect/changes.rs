//! Makes the changes to one function. New code comes in as a call, which is inlined once the module
//! is known to be valid.

use std::collections::{BTreeMap, BTreeSet};

use lindworm_ir::edit::Editor;
use lindworm_ir::{self as ir, Error};

use super::{Function, Instruction, Operand};

/// What is to become of an instruction.
#[derive(Debug)]
pub enum Change<'m> {
    ReplaceUses(Operand<'m>),
    SetOperand(usize, Operand<'m>),
    Remove,
    /// A call of this function goes before it, and takes its place if it `replaces` it.
    Insert {
        part: ir::Global,
        arguments: Vec<ir::Value>,
        replaces: bool,
    },
}

pub fn change_body(
    module: &mut ir::Module,
    function: ir::Global,
    change: impl FnOnce(&mut Editor) -> ir::Result<()>,
) -> ir::Result<()> {
    let body = module
        .take_body(function)
        .expect("a function with instructions has a body");
    let mut editor = Editor::open(module, function, *body);
    change(&mut editor).map_err(|error| error.in_function(module.globals[function].name()))?;
    let body = editor.finish();
    module.set_body(function, Box::new(body));
    Ok(())
}

pub fn make(editor: &mut Editor, changes: &[(Instruction, Change)]) -> ir::Result<()> {
    let (mut replaced, mut removed) = (BTreeMap::new(), BTreeSet::new());
    for (old, change) in changes {
        let latest = |mut value: ir::Value| {
            while let Some(&further) = value.as_inst().and_then(|it| replaced.get(&it)) {
                value = further;
            }
            value
        };
        let new = match *change {
            Change::Remove => {
                removed.insert(old.id);
                continue;
            }
            Change::SetOperand(position, new) => {
                let new = latest(new_operand(editor, *old, position, new)?);
                editor.set_operand(old.id, position, new);
                continue;
            }
            Change::ReplaceUses(new) => latest(typed_value(editor, *old, new, editor.ty(old.id))?),
            Change::Insert {
                part,
                ref arguments,
                replaces,
            } => {
                let arguments = Vec::from_iter(arguments.iter().map(|&it| latest(it)));
                let call = ir::Call::new(editor.module.globals[part].value_type, arguments.len());
                let location = editor
                    .location(old.id)
                    .or_else(|| editor.module.line_zero(editor.function));
                let mut cursor = editor.at(old.id).located(location);
                let call = cursor.call(call, part.into(), &arguments);
                if !replaces {
                    continue;
                }
                call.into()
            }
        };
        if new != old.id.into() && !replaced.contains_key(&old.id) {
            editor.replace_uses(old.id, new);
            replaced.insert(old.id, new);
        }
    }
    for &inst in &removed {
        let opcode = editor.opcode(inst);
        let reason = match editor.users(inst).find(|user| !removed.contains(user)) {
            _ if opcode.is_terminator() => "ends its block".to_owned(),
            Some(user) => format!("is still used by a `{}`", editor.opcode(user).keyword()),
            None => continue,
        };
        return Err(Error::new(format!(
            "cannot remove a `{}` that {reason}",
            opcode.keyword()
        )));
    }

    removed.iter().for_each(|&inst| editor.remove(inst));
    Ok(())
}

/// Puts the new code in the place of the calls that have stood for it.
pub fn inline_parts(editor: &mut Editor, parts: &BTreeSet<ir::Global>) -> ir::Result<()> {
    let part_of = |call| {
        let callee = (editor.opcode(call) == ir::Opcode::Call).then(|| editor.operand(call, 0))?;
        Some((call, callee.as_global().filter(|it| parts.contains(it))?))
    };
    // From the last to the first, so that each splits a short block.
    for (call, part) in Vec::from_iter(editor.insts().filter_map(part_of))
        .into_iter()
        .rev()
    {
        let body = editor.module.globals[part].body().expect("it was finished");
        if !body.labels.is_empty() || body.operand_pool().contains(&part.into()) {
            return Err(Error::new("new code has no address, and nor do its blocks"));
        }
        lindworm_driver::inline_call(editor, call, body);
    }
    Ok(())
}

/// What an operand is, if it is a value of a function or a global of its module.
pub fn named_value(function: Function, operand: Operand) -> Option<ir::Value> {
    match operand {
        Operand::Parameter(index) => function.body().arguments().nth(index).map(Into::into),
        Operand::Instruction(new) => (new.function == function).then(|| new.id.into()),
        Operand::Function(new) => std::ptr::eq(new.module, function.module).then(|| new.id.into()),
        Operand::Global(Some(name)) => function
            .module
            .globals
            .find(name.as_bytes())
            .map(Into::into),
        _ => None,
    }
}

/// The same for an operand that must have a type, which an integer takes on.
fn typed_value(
    editor: &Editor,
    old: Instruction,
    new: Operand,
    ty: ir::Type,
) -> ir::Result<ir::Value> {
    let module = editor.module;
    let value = match new {
        Operand::Integer(number) if ty.is_int() => Some(module.int128(ty, number))
            .filter(|&it| module.as_signed(it) == Some(number))
            .map(Into::into),
        _ => named_value(old.function, new),
    };
    value
        .filter(|&it| editor.value_type(it) == ty)
        .ok_or_else(|| {
            let (opcode, ty) = (old.opcode(), module.types.display(ty));
            Error::new(format!(
                "for this `{opcode}`, the new value must be one of its function, of type {ty}"
            ))
        })
}

fn new_operand(
    editor: &Editor,
    user: Instruction,
    position: usize,
    new: Operand,
) -> ir::Result<ir::Value> {
    let fault = |what: &str| {
        Err(Error::new(format!(
            "operand {position} of this `{}` {what}",
            user.opcode()
        )))
    };
    let Some(&old) = editor.operands(user.id).get(position) else {
        return fault("does not exist");
    };
    match (old.kind(), new) {
        (ir::ValueKind::Block(_), Operand::Block(new)) if new.function == user.function => {
            Ok(new.id.into())
        }
        (ir::ValueKind::Block(_), _) => fault("must be a block of its function"),
        _ if old.as_inst().is_none() && old.as_constant().is_none() => fault("is metadata"),
        (_, Operand::Function(callee)) if position == 0 && editor.opcode(user.id).is_call() => {
            let value = typed_value(editor, user, new, editor.value_type(old))?;
            let (call, data) = (editor.call(user.id), callee.data());
            let convention = data.as_function().map(|it| it.convention);
            match (data.value_type, convention) == (call.function_type, Some(call.convention)) {
                true => Ok(value),
                false => fault("must have the call's type and convention"),
            }
        }
        _ => typed_value(editor, user, new, editor.value_type(old)),
    }
}
