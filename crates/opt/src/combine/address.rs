//! Rules for `getelementptr`. Each ends up with one index of 64 bits, and a constant one counts bytes.

use lindworm_analysis::address::{constant_offset, element_offset, size_of};
use lindworm_ir::Opcode::*;
use lindworm_ir::{Flags, Inst, Operation, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::arithmetic::as_product;
use crate::support::pattern::{NSW, NUW, Op, Patterns};

rules! {
    &mut Combiner;
    element_address {
        counts_bytes;
        takes_one_step_at_a_time;
        index_widens;
        offset_leaves_index;
        scale_leaves_index;
        index_cannot_fall;
    }
}

/// Whether an address is a field's, in the form that the rules give it.
#[inline]
pub fn is_settled(cx: &Combiner, address: Inst) -> bool {
    let &[base, offset] = cx.operands(address) else {
        return false;
    };
    let flags = cx.flags(address);
    matches!(offset.as_small(), Some((Type::I64, 1..)))
        && cx.source_type(address) == Type::I8
        && (flags.contains(NUW) || flags.is_empty())
        && base
            .as_inst()
            .is_some_and(|it| cx.opcode(it) != GetElementPtr)
}

/// The address that lies `index` elements further on, where the index has 64 bits.
fn step(cx: &mut Combiner, flags: Flags, stride: u64, base: Value, index: Value) -> Value {
    let element = if stride == 1 {
        Type::I8
    } else {
        cx.module.types.array(Type::I8, stride)
    };
    let operation = Operation::new(GetElementPtr, cx.value_type(base)).with(element);
    cx.make(operation.with_flags(flags), &[base, index])
}

/// Literal indices => one offset in bytes, which joins the base's own
fn counts_bytes(cx: &mut Combiner, op: &Op) -> Option<Value> {
    cx.operands(cx.inst).get(1)?;
    let (mut base, mut offset, mut flags) = (op.lhs, constant_offset(cx, cx.inst)?, op.flags);
    if let Some(inner) = cx.made_by(base, GetElementPtr).filter(|&it| it != cx.inst)
        && let Some(more) = constant_offset(cx, inner)
    {
        flags &= cx.flags(inner);
        if !flags.contains(Flags::IN_BOUNDS) || offset.checked_add(more).is_none() {
            flags &= NUW;
        }
        (base, offset) = (cx.operand(inner, 0), offset.wrapping_add(more));
    }
    if flags.contains(Flags::NO_UNSIGNED_SIGNED_WRAP) && offset >= 0 {
        flags |= NUW;
    }
    let operation = Operation::new(GetElementPtr, op.ty)
        .with(Type::I8)
        .with_flags(flags);
    let operands = [base, cx.int(Type::I64, offset as u64)];
    if (operation, &operands[..]) == (cx.operation(cx.inst), cx.operands(cx.inst)) {
        return None;
    }
    cx.editor.set_operation(cx.inst, operation);
    cx.editor.truncate_operands(cx.inst, 2);
    for (position, operand) in operands.into_iter().enumerate() {
        if cx.operand(cx.inst, position) != operand {
            cx.editor.set_operand(cx.inst, position, operand);
        }
    }
    cx.changed()
}

/// Several indices => a step for each variable one, and then the offset of the others
fn takes_one_step_at_a_time(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let indices = cx.operands(cx.inst).get(1..).filter(|it| it.len() > 1)?;
    let mut steps: SmallVec<[(Value, u64); 4]> = SmallVec::new();
    let offset = element_offset(cx, cx.inst, |index, stride| steps.push((index, stride)))?;
    // A step that comes sooner than it did stays in bounds only if no literal before it counts.
    let literals = indices.iter().map(|&it| cx.literal(it));
    let keeps_order = literals
        .skip_while(|&it| it.is_none_or(|it| it == 0))
        .all(|it| it.is_some());
    let flags = if keeps_order {
        op.flags
    } else {
        Flags::empty()
    };
    let mut address = op.lhs;
    for (index, stride) in steps {
        let index = cx.resize(SExt, index, Type::I64);
        address = step(cx, flags, stride, address, index);
    }
    Some(step(
        cx,
        flags,
        1,
        address,
        cx.int(Type::I64, offset as u64),
    ))
}

/// The one index of the instruction at hand and its stride, if offsets have 64 bits.
#[inline]
fn only_index(cx: &Combiner, op: &Op) -> Option<u64> {
    let fits = op.rhs.as_inst().is_some()
        && cx.operands(cx.inst).len() == 2
        && op.ty.is_pointer()
        && cx.index_type(op.ty) == Type::I64;
    fits.then(|| size_of(cx.module, cx.source_type(cx.inst)))?
}

/// An index is sign-extended or truncated as the instruction would do it.
fn index_widens(cx: &mut Combiner, op: &Op) -> Option<Value> {
    (cx.value_type(op.rhs) != Type::I64).then(|| only_index(cx, op))??;
    let index = cx.resize(SExt, op.rhs, Type::I64);
    cx.change_operand(1, index)
}

/// `&p[i + C]` => `&p[i] + C * stride`, through an extension too if the sum does not wrap
fn offset_leaves_index(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (sum, extension) = cx.as_extension(cx.sole(op.rhs)?).unwrap_or((op.rhs, Add));
    let (index, added, flags) = cx.as_binary_with(cx.sole(sum)?, Add)?;
    // Between the two steps, a managed pointer could lie outside its object.
    let stride = only_index(cx, op).filter(|_| op.ty == Type::PTR)?;
    let is_non_negative = || {
        cx.flags(op.rhs.as_inst().expect("a cast"))
            .contains(Flags::NON_NEGATIVE)
    };
    let (extension, added) = match extension {
        ZExt if flags.contains(NUW) => (ZExt, added),
        ZExt if !is_non_negative() => return None,
        ZExt | SExt if !flags.contains(NSW) => return None,
        _ => (SExt, cx.width(index)?.signed(added) as u64),
    };
    let index = cx.cast(extension, index, Type::I64);
    let address = step(cx, Flags::empty(), stride, op.lhs, index);
    Some(step(
        cx,
        Flags::empty(),
        1,
        address,
        cx.int(Type::I64, added.wrapping_mul(stride)),
    ))
}

/// `&p[i * C]` => a step of `C` times the stride, if an address can scale by that; `p + (n / C) * C`
/// => `p + n`, for an exact quotient
fn scale_leaves_index(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let stride = only_index(cx, op)?;
    let shifted = [AShr, LShr]
        .into_iter()
        .find_map(|it| cx.as_binary_with(op.rhs, it));
    let quotient = shifted.map(|(n, by, flags)| (n, 1_u64.wrapping_shl(by as u32), flags));
    if let Some((bytes, divisor, flags)) = quotient.or_else(|| cx.as_binary_with(op.rhs, SDiv)) {
        let fits = divisor == stride && stride > 1 && flags.contains(Flags::EXACT);
        return fits.then(|| step(cx, Flags::empty(), 1, op.lhs, bytes));
    }
    let (index, factor, flags) = as_product(cx, cx.sole(op.rhs)?, cx.width(op.rhs)?)?;
    let stride = stride
        .checked_mul(factor)
        .filter(|it| matches!(it, 2 | 4 | 8))?;
    let kept = if flags.contains(NSW) {
        op.flags - NUW
    } else {
        Flags::empty()
    };
    Some(step(cx, kept, stride, op.lhs, index))
}

/// A step in bounds by an index that is not negative gets `nuw`, which alias analysis reads.
fn index_cannot_fall(cx: &mut Combiner, op: &Op) -> Option<Value> {
    if op.flags != Flags::IN_BOUNDS
        || cx.made_by(op.rhs, ZExt).is_none()
        || only_index(cx, op).is_none()
    {
        return None;
    }
    cx.editor.set_flags(cx.inst, op.flags | NUW);
    cx.changed()
}
