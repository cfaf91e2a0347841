//! Simpler values for an operand of which only some bits matter.
//!
//! Nothing is changed in place: an instruction with one use is made again, without its flags.

use lindworm_analysis::integers::{Width, low_bits};
use lindworm_ir::Opcode::*;
use lindworm_ir::{Inst, Value};

use super::Combiner;
use crate::support::pattern::{NONE, Op, Patterns};

const MAX_DEPTH: u32 = 3;

/// Gives the instruction at hand a simpler first operand that agrees on the `demanded` bits.
pub fn reduce_operand(cx: &mut Combiner, op: &Op, demanded: u64) -> Option<Value> {
    let simpler = reduce(cx, op.lhs, demanded, 0)?;
    cx.editor.set_flags(cx.inst, NONE);
    cx.change_operand(0, simpler)
}

fn reduce(cx: &mut Combiner, value: Value, demanded: u64, depth: u32) -> Option<Value> {
    let inst = value.as_inst().filter(|_| depth <= MAX_DEPTH)?;
    if !matches!(
        cx.opcode(inst),
        Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | ZExt | SExt | Trunc
    ) {
        return None;
    }
    let op = Op::new(cx, cx.operation(inst), cx.operands(inst));
    if !op.is_narrow || demanded == op.width.mask() {
        return None;
    }
    bypass(cx, &op, demanded).or_else(|| {
        cx.sole(value)?;
        rebuild(cx, inst, &op, demanded, depth + 1)
    })
}

/// The bits of its operands on which some bits of a sum or product depend.
fn with_lower_bits(demanded: u64) -> u64 {
    low_bits(64 - demanded.leading_zeros())
}

/// An operand, if the other makes no difference to the demanded bits.
fn bypass(cx: &Combiner, op: &Op, demanded: u64) -> Option<Value> {
    let is_clear = |value, bits| cx.known(value, op.width).possible() & bits == 0;
    match op.opcode {
        And => (demanded & !op.literal? == 0).then_some(op.lhs),
        Or | Xor => op.either_way(|kept, other| is_clear(other, demanded).then_some(kept)),
        Add | Sub => is_clear(op.rhs, with_lower_bits(demanded)).then_some(op.lhs),
        _ => None,
    }
}

fn rebuild(cx: &mut Combiner, inst: Inst, op: &Op, demanded: u64, depth: u32) -> Option<Value> {
    let width = op.width;
    let amount = op.literal.filter(|&it| it < width.0.into());
    let of_operands = match op.opcode {
        ZExt | SExt | Trunc => return rebuild_cast(cx, op, demanded, depth),
        And => demanded & op.literal.unwrap_or(u64::MAX),
        Or => demanded & !op.literal.unwrap_or(0),
        Xor => demanded,
        // A sum that cannot wrap says more to later rules than a mask less does.
        Add | Sub | Mul if cx.flags(inst).is_empty() || depth == 1 => with_lower_bits(demanded),
        Shl => demanded >> amount?,
        LShr => width.wrap(demanded << amount?),
        AShr if demanded & !(width.mask() >> amount?) == 0 => {
            return Some(cx.binary(LShr, NONE, op.lhs, op.rhs));
        }
        _ => return None,
    };
    if let Some(lhs) = reduce(cx, op.lhs, of_operands, depth) {
        return Some(cx.binary(op.opcode, NONE, lhs, op.rhs));
    }
    let rhs = reduce(cx, op.rhs, of_operands, depth)?;
    Some(cx.binary(op.opcode, NONE, op.lhs, rhs))
}

fn rebuild_cast(cx: &mut Combiner, op: &Op, demanded: u64, depth: u32) -> Option<Value> {
    let from: Width = cx.width(op.lhs)?;
    if op.opcode == SExt {
        return (demanded & !from.mask() == 0).then(|| cx.cast(ZExt, op.lhs, op.ty));
    }
    let source = reduce(cx, op.lhs, from.wrap(demanded), depth)?;
    Some(cx.cast(op.opcode, source, op.ty))
}
