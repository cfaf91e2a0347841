//! Calls to outdated intrinsics, and outdated attachments.

use super::declarations::{Change, change_for, intrinsic_named, modern_overloads};
use crate::attributes::{Attribute, AttributeKind};
use crate::metadata::{Node, dwarf};
use crate::verify::{Fault, Place};
use crate::{
    Body, DebugAssignment, DebugOperand, DebugRecord, DebugRecordKind, Error, Inst, Intrinsic,
    MetadataKind, Module, Opcode, Operation, Result, Type, Value, ValueKind,
};

/// Rewrites the calls to outdated declarations. The body is not verified yet.
pub(super) fn upgrade_calls(module: &Module, body: &mut Body) -> Result<(), Fault> {
    let (mut dropped, has_records) = (Vec::new(), !body.debug_records.is_empty());
    for inst in body.insts() {
        let callee = body
            .operands(inst)
            .first()
            .filter(|_| body.opcode(inst).is_call());
        let Some(callee) = callee
            .and_then(|it| it.as_global())
            .map(|it| &module.globals[it])
        else {
            continue;
        };
        let Some(function) = callee.as_function() else {
            continue;
        };
        let intrinsic = match function.intrinsic {
            Some(known)
                if callee.value_type == body.call(inst).function_type && !known.is_debug() =>
            {
                continue;
            }
            Some(known) => known,
            None => match intrinsic_named(callee.name()) {
                Some(old) => old,
                None => continue,
            },
        };
        if body.operands(inst).len() <= body.call(inst).argument_count as usize {
            continue;
        }
        let upgraded = if intrinsic.is_debug() && has_records {
            Err(Error::new(
                "debug intrinsics cannot be mixed with debug records",
            ))
        } else if intrinsic.is_debug() && body.opcode(inst) == Opcode::Call {
            debug_record(
                module,
                body,
                inst,
                intrinsic,
                callee.name() == b"llvm.dbg.addr",
            )
            .map(|record| {
                body.debug_records.extend(record);
                false
            })
        } else {
            upgrade_call(module, body, inst, intrinsic)
        };
        match upgraded {
            Ok(true) => {}
            Ok(false) => dropped.push(inst),
            Err(error) => {
                return Err(Fault {
                    place: Place::Inst(inst),
                    error,
                });
            }
        }
    }
    if !dropped.is_empty() {
        let ((), stray) = body.rewrite(module, |open, _| {
            dropped.iter().for_each(|&it| open.detach(it))
        });
        if stray.is_some() {
            return Err(Error::new("an operand has no value").into());
        }
    }
    Ok(())
}

/// Gives a call today's callee and arguments. Returns whether it is still needed.
fn upgrade_call(
    module: &Module,
    body: &mut Body,
    inst: Inst,
    intrinsic: Intrinsic,
) -> Result<bool> {
    let mut call = *body.call(inst);
    let count = call.argument_count as usize;
    let Some(mut overloads) = modern_overloads(module, intrinsic, call.function_type) else {
        return Ok(true);
    };
    let attributes = &module.attributes;
    let mut arguments = body.operands(inst)[1..=count].to_vec();
    let mut sets: Vec<_> = (0..count)
        .map(|it| attributes.parameter(call.attributes, it))
        .collect();
    match change_for(intrinsic, count) {
        Change::None => {}
        Change::Pad(count, ty) => arguments.resize(count, module.zero(ty).into()),
        Change::Drop(index) => {
            arguments.remove(index);
            // Old lifetime markers took any pointer, and meant something only for a slot.
            let Some(slot) = underlying_slot(module, body, arguments[0]) else {
                return Ok(false);
            };
            (arguments[0], overloads[0]) = (slot.into(), body.ty(slot));
            sets.clear();
            call.attributes = crate::AttributeList::EMPTY;
        }
        Change::Align(index, pointers) => {
            sets.remove(index);
            let bytes = module.as_unsigned(arguments.remove(index));
            let bytes = bytes.filter(|&it| it == 0 || it.is_power_of_two() && it <= 1 << 32);
            let bytes = bytes.ok_or_else(|| Error::new("invalid alignment argument"))? as u64;
            for &pointer in pointers.iter().filter(|_| bytes != 0) {
                sets[pointer] =
                    attributes.with(sets[pointer], [Attribute::Int(AttributeKind::Align, bytes)]);
            }
        }
    }
    let mut intrinsic = intrinsic;
    if intrinsic == Intrinsic::VectorSpliceLeft
        && let Some(offset @ ..0) = arguments.get(2).and_then(|&it| module.as_signed(it))
    {
        intrinsic = Intrinsic::VectorSpliceRight;
        arguments[2] = module.int128(Type::I32, -offset).into();
    }
    if intrinsic.signature(&module.types, &overloads).is_none() {
        return Ok(true);
    }
    let callee = module.declare_intrinsic(intrinsic, &overloads);
    call.function_type = module.globals[callee].value_type;
    call.argument_count = arguments.len() as u32;
    call.attributes = attributes.list(
        attributes.function(call.attributes),
        attributes.result(call.attributes),
        &sets,
    );
    let rest = &body.operands(inst)[1 + count..];
    let operands = [&[callee.into()], &arguments[..], rest].concat();
    body.set_operands(inst, &operands);
    *body.call_mut(inst) = call;
    let ty = module.types.signature(call.function_type).result;
    let operation = body.operation(inst);
    body.set_operation(inst, Operation { ty, ..operation });
    Ok(true)
}

/// The `alloca` that a pointer is, looking through casts and zero offsets.
fn underlying_slot(module: &Module, body: &Body, mut pointer: Value) -> Option<Inst> {
    for _ in 0..crate::MAX_NESTING {
        let inst = pointer
            .as_inst()
            .filter(|it| it.index() < body.inst_count())?;
        let (&first, rest) = body.operands(inst).split_first()?;
        let stays = rest
            .iter()
            .all(|&index| module.as_unsigned(index) == Some(0));
        match body.opcode(inst) {
            Opcode::Alloca => return Some(inst),
            Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr if stays => {
                pointer = first
            }
            _ => return None,
        }
    }
    None
}

/// What a metadata argument of a debug intrinsic describes.
fn described(module: &Module, argument: Value) -> Value {
    match argument.kind() {
        ValueKind::Wrapped(inst) => inst.into(),
        ValueKind::Metadata(id) => module.metadata.constant(id).map_or(argument, Value::from),
        _ => argument,
    }
}

/// The record that replaces a call to a debug intrinsic, if any does.
///
/// A reader passes a `!DIArgList` as `metadata !{}`, and appends its values to the call's operands.
fn debug_record(
    module: &Module,
    body: &Body,
    inst: Inst,
    intrinsic: Intrinsic,
    is_address: bool,
) -> Result<Option<DebugRecord>> {
    let (arguments, list) =
        body.operands(inst)[1..].split_at(body.call(inst).argument_count as usize);
    let invalid = || Error::new(format!("invalid arguments for `{}`", intrinsic.name()));
    let node = |value: Value| value.as_metadata().ok_or_else(invalid);
    let (kind, operand, variable, expression, assignment) = match (intrinsic, arguments) {
        (Intrinsic::DbgLabel, &[label]) => (DebugRecordKind::Label, None, label, None, None),
        (Intrinsic::DbgDeclare, &[address, variable, expression]) => (
            DebugRecordKind::Declare,
            Some(address),
            variable,
            Some(expression),
            None,
        ),
        (Intrinsic::DbgValue, &[_, offset, _, _]) if module.as_unsigned(offset) != Some(0) => {
            return Ok(None);
        }
        (
            Intrinsic::DbgValue,
            &[value, variable, expression] | &[value, _, variable, expression],
        ) => (
            DebugRecordKind::Value,
            Some(value),
            variable,
            Some(expression),
            None,
        ),
        (Intrinsic::DbgAssign, &[value, variable, expression, id, address, address_expression]) => {
            let rest = DebugAssignment {
                id: node(id)?,
                address: described(module, address),
                address_expression: node(address_expression)?,
            };
            (
                DebugRecordKind::Assign,
                Some(value),
                variable,
                Some(expression),
                Some(rest),
            )
        }
        _ => return Err(invalid()),
    };
    let mut expression = expression.map(node).transpose()?;
    if let Some(old) = expression
        .and_then(|it| module.metadata.node(it))
        .filter(|_| is_address)
    {
        let fragment = if crate::metadata::expression::fragment(old.elements()).is_some() {
            3
        } else {
            0
        };
        let (head, tail) = old
            .elements()
            .split_at(old.elements().len().saturating_sub(fragment));
        expression = Some(module.metadata.add(Node::expression(
            &[head, &[dwarf::DW_OP_deref], tail].concat(),
        )));
    }
    let operand = match (operand, list) {
        (Some(operand), []) => DebugOperand::One(described(module, operand)),
        _ => DebugOperand::List(list.iter().map(|&it| described(module, it)).collect()),
    };
    // Without a location the record is invalid, and is dropped with all the debug information.
    let location = body
        .location(inst)
        .unwrap_or_else(|| module.metadata.add_tuple([]));
    Ok(Some(DebugRecord {
        before: inst,
        kind,
        operand,
        variable: node(variable)?,
        expression,
        location,
        assignment,
    }))
}

/// Turns each `!tbaa` that names a scalar type into an access tag.
pub(super) fn upgrade_attachments(module: &Module, body: &mut Body) {
    let store = &module.metadata;
    for attachment in body
        .attachments
        .iter_mut()
        .filter(|it| it.kind == MetadataKind::TBAA)
    {
        let (scalar, constant) = match *store.operands(attachment.node) {
            [] => continue,
            [Some(base), _, _, ..] if store.node(base).is_some() => continue,
            [name, parent, constant] => (store.add(Node::tuple([name, parent])), Some(constant)),
            _ => (attachment.node, None),
        };
        let offset = store.add_constant(module.int(Type::I64, 0));
        attachment.node = store.add(Node::tuple(
            [scalar, scalar, offset]
                .map(Some)
                .into_iter()
                .chain(constant),
        ));
    }
}
