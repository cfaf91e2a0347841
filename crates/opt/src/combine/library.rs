//! Rules for calls of the C library.

use lindworm_analysis::conditions::Comparison;
use lindworm_analysis::integers::Width;
use lindworm_ir::fold::constant_bytes;
use lindworm_ir::{Align, Constant, Inst, IntPredicate, Intrinsic, Opcode, Type, Value};

use super::Combiner;
use super::memory::remove_if_unread;
use crate::support::library::{Routine, called_routine};
use crate::support::pattern::{Op, Patterns};

pub fn library_call(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let routine = called_routine(cx, cx.inst).filter(|_| op.opcode == Opcode::Call)?;
    let (first, second) = (op.rhs, op.third);
    match routine {
        Routine::StringLength => Some(cx.int(op.ty, string(cx, first)?.len() as u64)),
        Routine::StringCompare => {
            Some(cx.int(op.ty, string(cx, first)?.cmp(string(cx, second)?) as u64))
        }
        Routine::Compare => compares_memory(cx, op),
        Routine::CheckedTransfer(_) if !is_known_to_fit(cx) => None,
        Routine::Transfer(intrinsic) | Routine::CheckedTransfer(intrinsic) => {
            let length = cx.operand(cx.inst, 3);
            let (source, overloads) = match intrinsic {
                Intrinsic::MemSet => (
                    cx.cast(Opcode::Trunc, second, Type::I8),
                    &[Type::PTR, Type::I64][..],
                ),
                _ => (second, &[Type::PTR, Type::PTR, Type::I64][..]),
            };
            cx.cursor().intrinsic(
                intrinsic,
                overloads,
                &[first, source, length, Constant::FALSE.into()],
            );
            Some(first)
        }
        Routine::IsDigit => {
            let ten = cx.int(op.ty, 10);
            let digit = cx.cursor().binary_with(Opcode::Sub, first, b'0'.into());
            let holds = cx.cursor().compare(IntPredicate::Ult, digit, ten);
            Some(cx.cast(Opcode::ZExt, holds, op.ty))
        }
        Routine::Magnitude => Some(cx.intrinsic(Intrinsic::Abs, &[first, Constant::TRUE.into()])),
        Routine::Release => (first == Constant::NULL.into()).then(|| cx.erase())?,
        Routine::Allocate => remove_if_unread(cx, |cx, call| {
            called_routine(cx, call) == Some(Routine::Release)
        }),
        Routine::Other => None,
    }
}

/// Whether a `_chk` call cannot fail: its length is within the size, which is -1 if unknown.
fn is_known_to_fit(cx: &Combiner) -> bool {
    let [.., length, size] = cx.first_operands::<5>(cx.inst);
    let [lengths, sizes] = [length, size].map(|it| cx.range(it, Width(64)));
    length == size || lengths.decide(IntPredicate::Ule, sizes) == Some(true)
}

/// The bytes of a constant C string, without its end.
fn string<'m>(cx: &Combiner<'_, 'm>, pointer: Value) -> Option<&'m [u8]> {
    let bytes = constant_bytes(cx.module, pointer.as_constant()?)?;
    Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
}

/// `memcmp` of nothing is zero, and one of a register's size that is only tested is a comparison.
fn compares_memory(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let size = cx.literal(cx.operand(cx.inst, 3))?;
    if size == 0 {
        return Some(cx.int(op.ty, 0));
    }
    let is_test = |user: Inst| {
        Comparison::of(cx, user.into())
            .is_some_and(|it| it.predicate.is_equality() && cx.literal(it.rhs) == Some(0))
    };
    if !matches!(size, 1 | 2 | 4 | 8) || !cx.users(cx.inst).all(is_test) {
        return None;
    }
    let ty = Type::int(8 * size as u32);
    let [lhs, rhs] =
        [op.rhs, op.third].map(|pointer| cx.cursor().load(ty, pointer, Align::ONE).into());
    let differ = cx.compare(IntPredicate::Ne, lhs, rhs);
    Some(cx.cast(Opcode::ZExt, differ, op.ty))
}
