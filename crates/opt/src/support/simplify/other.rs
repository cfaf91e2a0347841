//! Identities of casts, addresses, aggregates and vectors.

use lindworm_ir::edit::Editor;
use lindworm_ir::{ConstantKind, Opcode, Operation, Type, Value};

use crate::support::pattern::Patterns;

/// How many insertions a search for a member or lane passes.
const MAX_INSERTIONS: usize = 32;

/// A cast that is undone by another, or that changes nothing, goes.
pub fn reinterpret(cx: &Editor, operation: Operation, value: Value) -> Option<Value> {
    let (types, from) = (&cx.module.types, cx.value_type(value));
    let inverse = match operation.opcode {
        _ if from == operation.ty => return Some(value),
        // A collector may have moved a managed pointer between the two.
        Opcode::PtrToInt if from == Type::PTR => Opcode::IntToPtr,
        Opcode::IntToPtr if operation.ty == Type::PTR => Opcode::PtrToInt,
        Opcode::BitCast => Opcode::BitCast,
        _ => return None,
    };
    let original = cx.as_cast(value, inverse)?;
    (cx.value_type(original) == operation.ty
        && types.bit_width(from) == types.bit_width(operation.ty))
    .then_some(original)
}

/// Indices that are all zero lead nowhere.
#[inline]
pub fn element_address(cx: &Editor, operation: Operation, operands: &[Value]) -> Option<Value> {
    let is_zero = |index: &Value| index.as_constant().is_some_and(|it| cx.module.is_zero(it));
    (operands[1..].iter().all(is_zero) && cx.value_type(operands[0]) == operation.ty)
        .then_some(operands[0])
}

/// A member is what was last inserted there.
pub fn extract_value(cx: &Editor, operands: &[Value]) -> Option<Value> {
    let (mut whole, mut path) = (operands[0], &operands[1..]);
    for _ in 0..MAX_INSERTIONS {
        if path.is_empty() {
            return Some(whole);
        }
        if let Some(constant) = whole.as_constant() {
            let member = cx.module.element(constant, cx.literal(path[0])?)?;
            (whole, path) = (member.into(), &path[1..]);
            continue;
        }
        let insertion = cx.operands(cx.made_by(whole, Opcode::InsertValue)?);
        match path.strip_prefix(&insertion[2..]) {
            Some(rest) => (whole, path) = (insertion[1], rest),
            None if insertion[2..].starts_with(path) => return None,
            None => whole = insertion[0],
        }
    }
    None
}

/// A lane is what was last inserted or shuffled there.
pub fn extract_element(cx: &Editor, mut vector: Value, index: Value) -> Option<Value> {
    let (module, mut lane) = (cx.module, cx.literal(index)?);
    let poison = || {
        Some(
            module
                .poison(module.types.scalar(cx.value_type(vector)))
                .into(),
        )
    };
    let poison = poison();
    for _ in 0..MAX_INSERTIONS {
        if lane >= module.types.element_count(cx.value_type(vector))? {
            return poison;
        }
        let Some(inst) = vector.as_inst() else {
            return module.element(vector.as_constant()?, lane).map(Value::from);
        };
        match (cx.opcode(inst), cx.operands(inst)) {
            (Opcode::InsertElement, &[_, inserted, at]) if cx.literal(at)? == lane => {
                return Some(inserted);
            }
            (Opcode::InsertElement, &[rest, ..]) => vector = rest,
            (Opcode::ShuffleVector, &[first, second, mask]) => {
                let count = module.types.element_count(cx.value_type(first))?;
                let ConstantKind::Int(source) =
                    module.constant(module.element(mask.as_constant()?, lane)?)
                else {
                    return poison;
                };
                (vector, lane) = (
                    if (source as u64) < count {
                        first
                    } else {
                        second
                    },
                    source as u64 % count,
                );
            }
            _ => return None,
        }
    }
    None
}
