//! The shapes of the metadata that is attached to instructions and globals.

use super::{Fault, Place, int_operand, node_operand, string_operand};
use crate::metadata::NodeKind;
use crate::{
    Attachment, Body, ConstantKind, GlobalData, Inst, Metadata, MetadataKind, Module, Opcode,
    Result, Type, sign_extend,
};

type Operands<'a> = &'a [Option<Metadata>];

pub(super) fn check_body_attachments(module: &Module, body: &Body) -> Result<(), Fault> {
    for &Attachment { inst, kind, node } in &body.attachments {
        ensure!(
            inst.index() < body.inst_count(),
            "metadata is attached to no instruction"
        );
        let node_of = module.metadata.node(node);
        if !node_of
            .is_some_and(|it| suits_instruction(module, body, inst, kind, node, &it.operands))
        {
            let name = String::from_utf8_lossy(module.metadata.kind_name(kind));
            let keyword = body.opcode(inst).keyword();
            let message = format_args!("invalid `!{name}` on this `{keyword}`");
            return Place::Inst(inst).blame(Err(super::failure(message)));
        }
    }
    Ok(())
}

fn suits_instruction(
    module: &Module,
    body: &Body,
    inst: Inst,
    kind: MetadataKind,
    node: Metadata,
    operands: Operands<'_>,
) -> bool {
    use Opcode::*;
    let (opcode, ty) = (body.opcode(inst), body.ty(inst));
    let accesses = matches!(opcode, Load | Store | AtomicRmw | CmpXchg | Call);
    let loads_pointer = opcode == Load && ty.is_pointer();
    let sole_i64 = || match *operands {
        [Some(only)] => {
            let constant = module.metadata.constant(only)?;
            module
                .as_unsigned(constant)
                .filter(|_| module.constant_type(constant) == Type::I64)
        }
        _ => None,
    };
    let is_node = |&operand: &Option<Metadata>| node_operand(module, operand).is_some();
    let is_string = |&operand: &Option<Metadata>| string_operand(module, operand).is_some();
    let is_stack = |frames: Operands<'_>| {
        !frames.is_empty() && frames.iter().all(|&it| int_operand(module, it).is_some())
    };
    match kind {
        MetadataKind::TBAA => (accesses || opcode == VaArg) && is_access_tag(module, operands),
        MetadataKind::RANGE => {
            matches!(opcode, Load | Call | Invoke)
                && is_range_list(module, operands, module.types.scalar(ty), false)
        }
        MetadataKind::NOALIAS_ADDRSPACE => {
            accesses && is_range_list(module, operands, Type::I32, false)
        }
        MetadataKind::NONNULL => loads_pointer && operands.is_empty(),
        MetadataKind::ALIGN => {
            loads_pointer && sole_i64().is_some_and(|it| it.is_power_of_two() && it <= 1 << 32)
        }
        MetadataKind::DEREFERENCEABLE | MetadataKind::DEREFERENCEABLE_OR_NULL => {
            (loads_pointer || opcode == IntToPtr && ty.is_pointer()) && sole_i64().is_some()
        }
        MetadataKind::NOFREE => opcode == IntToPtr && operands.is_empty(),
        MetadataKind::INVARIANT_GROUP => matches!(opcode, Load | Store),
        MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS => check_scopes(module, node).is_ok(),
        MetadataKind::ACCESS_GROUP => {
            let is_group = |id: Option<Metadata>| {
                id.and_then(|id| module.metadata.node(id))
                    .is_some_and(|it| it.distinct && it.operands.is_empty())
            };
            is_group(Some(node)) || operands.iter().all(|&it| is_group(it))
        }
        MetadataKind::FPMATH => {
            let accuracy = operands
                .first()
                .and_then(|&it| module.metadata.constant(it?));
            let is_positive = accuracy.is_some_and(|it| {
                module.constant_type(it) == Type::FLOAT
                    && matches!(module.constant(it), ConstantKind::Float(1..0x7f80_0000))
            });
            super::attributes::is_floating(&module.types, ty) && operands.len() == 1 && is_positive
        }
        MetadataKind::PROF => is_profile(module, body, inst, operands),
        MetadataKind::ANNOTATION => {
            let is_strings = |&it: &Option<Metadata>| {
                node_operand(module, it).is_some_and(|it| it.iter().all(is_string))
            };
            !operands.is_empty() && operands.iter().all(|it| is_string(it) || is_strings(it))
        }
        MetadataKind::MMRA => {
            let is_tag = |tag: Operands<'_>| tag.len() == 2 && tag.iter().all(is_string);
            (accesses || opcode == Fence || opcode.is_call())
                && (is_tag(operands)
                    || operands
                        .iter()
                        .all(|&it| node_operand(module, it).is_some_and(is_tag)))
        }
        MetadataKind::CALLSITE => opcode.is_call() && is_stack(operands),
        MetadataKind::MEMPROF => {
            let is_block = |block: Operands<'_>| match block {
                [stack, label, ..] => {
                    node_operand(module, *stack).is_some_and(is_stack) && is_string(label)
                }
                _ => false,
            };
            opcode.is_call()
                && !operands.is_empty()
                && operands
                    .iter()
                    .all(|&it| node_operand(module, it).is_some_and(is_block))
        }
        MetadataKind::CALLEE_TYPE => opcode.is_call() && operands.iter().all(is_node),
        MetadataKind::CAPTURES => {
            opcode == Store && !operands.is_empty() && operands.iter().all(is_string)
        }
        _ => true,
    }
}

fn is_access_tag(module: &Module, tag: Operands<'_>) -> bool {
    let is_int = |&operand: &Option<Metadata>| int_operand(module, operand).is_some();
    matches!(tag, [base, access, numbers @ ..] if (1..=3).contains(&numbers.len())
        && node_operand(module, *base).is_some()
        && node_operand(module, *access).is_some()
        && numbers.iter().all(is_int))
}

fn is_profile(module: &Module, body: &Body, inst: Inst, operands: Operands<'_>) -> bool {
    let Some((&label, mut rest)) = operands.split_first() else {
        return false;
    };
    match string_operand(module, label) {
        Some(b"branch_weights") => {
            if rest
                .first()
                .is_some_and(|&it| string_operand(module, it) == Some(b"expected"))
            {
                rest = &rest[1..];
            }
            let is_complete = match body.opcode(inst) {
                Opcode::Invoke => matches!(rest.len(), 1 | 2),
                Opcode::Call => rest.len() == 1,
                Opcode::Select => rest.len() == 2,
                Opcode::Br
                | Opcode::CondBr
                | Opcode::Switch
                | Opcode::IndirectBr
                | Opcode::CallBr => rest.len() == body.destinations(inst).count(),
                _ => false,
            };
            is_complete && rest.iter().all(|&it| int_operand(module, it).is_some())
        }
        Some(b"VP") => {
            // The kinds after this one profile virtual tables, at their loads.
            const LAST_FOR_CALLS: u128 = 1;
            let kind = rest
                .first()
                .and_then(|&it| module.as_unsigned(module.metadata.constant(it?)?));
            (body.opcode(inst).is_call() || kind > Some(LAST_FOR_CALLS))
                && rest.len() >= 2
                && rest.len().is_multiple_of(2)
        }
        Some(b"unknown") => matches!(rest, &[pass] if string_operand(module, pass).is_some()),
        _ => false,
    }
}

/// Whether the operands are pairs of bounds that are in order, and neither overlap nor touch.
fn is_range_list(module: &Module, operands: Operands<'_>, ty: Type, may_be_full: bool) -> bool {
    let (pairs, []) = operands.as_chunks::<2>() else {
        return false;
    };
    let bound = |operand: Option<Metadata>| {
        module
            .metadata
            .constant(operand?)
            .filter(|&it| module.constant_type(it) == ty)
    };
    let Some(bits) = ty.int_bits() else {
        return false;
    };
    let mut ranges = smallvec::SmallVec::<[(i128, i128); 2]>::new();
    for &[lower, upper] in pairs {
        let (Some(lower), Some(upper)) = (bound(lower), bound(upper)) else {
            return false;
        };
        if lower == upper && !(may_be_full && lower == module.int(ty, -1)) {
            return false;
        }
        if let (Some(lower), Some(upper)) = (module.as_unsigned(lower), module.as_unsigned(upper)) {
            ranges.push((sign_extend(lower, bits), sign_extend(upper, bits)));
        }
    }
    let reaches = |(lower, upper): (i128, i128), point: i128| match lower < upper {
        true => lower <= point && point <= upper,
        false => lower <= point || point <= upper,
    };
    let apart =
        |one: (i128, i128), other: (i128, i128)| !reaches(one, other.0) && !reaches(other, one.0);
    !pairs.is_empty()
        && ranges.is_sorted_by(|&one, &other| one.0 < other.0 && apart(one, other))
        && (ranges.len() < 3 || apart(ranges[0], ranges[ranges.len() - 1]))
}

/// Checks a list of alias scopes.
pub(super) fn check_scopes(module: &Module, list: Metadata) -> Result<()> {
    let is_string = |operand| string_operand(module, operand).is_some();
    let is_named = |id: Option<Metadata>, own: usize| {
        node_operand(module, id).is_some_and(|operands| {
            (own..=own + 1).contains(&operands.len())
                && (operands[0] == id || is_string(operands[0]))
                && operands[own..].iter().all(|&it| is_string(it))
        })
    };
    for &scope in module.metadata.operands(list) {
        let domain = || node_operand(module, scope).and_then(|operands| operands[1]);
        ensure!(
            is_named(scope, 2) && is_named(domain(), 1),
            "invalid alias scope"
        );
    }
    Ok(())
}

pub(super) fn check_global_attachments(module: &Module, data: &GlobalData) -> Result<()> {
    for (position, &(kind, node)) in data.metadata.iter().enumerate() {
        let operands = module.metadata.operands(node);
        let is_first = || {
            data.metadata[..position]
                .iter()
                .all(|earlier| earlier.0 != kind)
        };
        let constant = || match *operands {
            [Some(only)] => module.metadata.constant(only),
            _ => None,
        };
        let suits = match kind {
            MetadataKind::ASSOCIATED => constant().is_some_and(|it| {
                let is_itself = it
                    .as_global()
                    .is_some_and(|it| std::ptr::eq(&module.globals[it], data));
                module.constant_type(it).is_pointer() && !is_itself
            }),
            MetadataKind::ABSOLUTE_SYMBOL => {
                let bits = module.types.data_layout().pointer_bits(data.address_space);
                is_range_list(
                    module,
                    operands,
                    Type::int(bits.min(Type::MAX_INT_BITS)),
                    true,
                )
            }
            MetadataKind::PROF if data.as_function().is_some() => {
                let is_count = match *operands {
                    [label, count, ..] => match string_operand(module, label) {
                        Some(b"function_entry_count" | b"synthetic_function_entry_count") => {
                            int_operand(module, count).is_some()
                        }
                        other => other == Some(b"unknown"),
                    },
                    _ => false,
                };
                is_count && is_first() && !data.is_declaration()
            }
            MetadataKind::KCFI_TYPE if data.as_function().is_some() => {
                is_first()
                    && constant().is_some_and(|it| {
                        module.constant_type(it) == Type::I32 && module.as_unsigned(it).is_some()
                    })
            }
            MetadataKind::DBG => true,
            _ => module
                .metadata
                .node(node)
                .is_some_and(|it| it.kind != NodeKind::Location),
        };
        let name = String::from_utf8_lossy(module.metadata.kind_name(kind));
        ensure!(suits, "its `!{name}` is invalid");
    }
    Ok(())
}
