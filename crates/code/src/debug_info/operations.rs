//! DWARF's operations for a place and a `DIExpression`. Each answers `None` for what it does not know.

use gimli::constants::*;
use lindworm_ir::metadata::{dwarf, expression};

use crate::dwarf::{push_signed, push_unsigned};
use crate::{FrameVariable, Holder};

/// Appends an expression's arithmetic.
pub fn append(location: &mut Vec<u8>, elements: &[u64]) -> Option<()> {
    use dwarf as op;
    for operation in expression::operations(elements) {
        match operation {
            (code @ (op::DW_OP_plus_uconst | op::DW_OP_constu), &[number]) => {
                location.push(code as u8);
                push_unsigned(location, number);
            }
            (op::DW_OP_consts, &[number]) => {
                location.push(DW_OP_consts.0);
                push_signed(location, number as i64);
            }
            (op::DW_OP_LLVM_convert, &[bits @ 1..=64, encoding]) => {
                extend(location, bits as u8, encoding == op::DW_ATE_signed)
            }
            (
                code @ (op::DW_OP_deref
                | op::DW_OP_plus
                | op::DW_OP_minus
                | op::DW_OP_mul
                | op::DW_OP_and
                | op::DW_OP_or
                | op::DW_OP_xor
                | op::DW_OP_not
                | op::DW_OP_shl
                | op::DW_OP_shr),
                _,
            ) => location.push(code as u8),
            (op::DW_OP_LLVM_fragment, _) => {}
            _ => return None,
        }
    }
    Some(())
}

/// Extends the low bits of the word on top of the stack.
fn extend(location: &mut Vec<u8>, bits: u8, is_signed: bool) {
    if let unused @ 1..64 = 64 - bits {
        let back = if is_signed { DW_OP_shra } else { DW_OP_shr };
        location.extend([
            DW_OP_const1u.0,
            unused,
            DW_OP_shl.0,
            DW_OP_const1u.0,
            unused,
            back.0,
        ]);
    }
}

fn in_frame(location: &mut Vec<u8>, offset: i32) {
    location.push(DW_OP_fbreg.0);
    push_signed(location, offset.into());
}

/// Puts a record's operand on the stack.
fn push_operand(location: &mut Vec<u8>, piece: &FrameVariable) -> Option<()> {
    match piece.holder? {
        Holder::Register(number @ ..32) => location.extend([DW_OP_breg0.0 + number, 0]),
        Holder::Register(_) => return None,
        Holder::FrameAddress(offset) => in_frame(location, offset),
        Holder::Slot(offset) => {
            in_frame(location, offset);
            location.push(DW_OP_deref.0);
        }
        Holder::Number(number) => {
            location.push(DW_OP_constu.0);
            push_unsigned(location, number);
            return Some(());
        }
    }
    if piece.addend != 0 {
        location.push(DW_OP_consts.0);
        push_signed(location, piece.addend.into());
        location.push(DW_OP_plus.0);
    }
    extend(location, piece.bits, false);
    Some(())
}

/// Appends the location of a variable, or of a piece of one.
pub fn locate(location: &mut Vec<u8>, piece: &FrameVariable, elements: &[u64]) -> Option<()> {
    let elements =
        &elements[..elements.len() - 3 * usize::from(expression::fragment(elements).is_some())];
    let is_whole = elements.is_empty() && piece.addend == 0 && piece.bits.is_multiple_of(8);
    let (arithmetic, is_computed) = match (piece.holder?, expression::operations(elements).last()) {
        _ if piece.is_address => (elements, false),
        (Holder::Register(number), _) if is_whole => {
            match number {
                ..32 => location.push(DW_OP_reg0.0 + number),
                _ => location.extend([DW_OP_regx.0, number]),
            }
            return Some(());
        }
        (Holder::Slot(offset), _) if is_whole => {
            in_frame(location, offset);
            return Some(());
        }
        (_, None) => (elements, true),
        (_, Some((last @ (dwarf::DW_OP_stack_value | dwarf::DW_OP_deref), _))) => (
            &elements[..elements.len() - 1],
            last == dwarf::DW_OP_stack_value,
        ),
        _ => return None,
    };
    push_operand(location, piece)?;
    append(location, arithmetic)?;
    location.extend(is_computed.then_some(DW_OP_stack_value.0));
    Some(())
}

/// Ends a piece of a variable. One with no operations is optimized out.
pub fn end_piece(location: &mut Vec<u8>, bits: u64) {
    if bits.is_multiple_of(8) {
        location.push(DW_OP_piece.0);
        return push_unsigned(location, bits / 8);
    }
    location.push(DW_OP_bit_piece.0);
    push_unsigned(location, bits);
    location.push(0);
}
