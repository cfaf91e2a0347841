//! The operations of a `DIExpression`.
#![allow(non_upper_case_globals)]

use super::dwarf::*;

/// How many elements follow an operation as its arguments.
fn argument_count(operation: u64) -> usize {
    match operation {
        DW_OP_LLVM_convert
        | DW_OP_LLVM_fragment
        | DW_OP_LLVM_extract_bits_sext
        | DW_OP_LLVM_extract_bits_zext
        | DW_OP_bregx => 2,
        DW_OP_breg0..=DW_OP_breg31
        | DW_OP_constu
        | DW_OP_consts
        | DW_OP_deref_size
        | DW_OP_plus_uconst
        | DW_OP_LLVM_tag_offset
        | DW_OP_LLVM_entry_value
        | DW_OP_LLVM_arg
        | DW_OP_regx => 1,
        _ => 0,
    }
}

/// Splits elements into operations and their arguments. The last may be short of arguments.
pub fn operations(mut elements: &[u64]) -> impl Iterator<Item = (u64, &[u64])> {
    std::iter::from_fn(move || {
        let (&operation, rest) = elements.split_first()?;
        let (arguments, rest) = rest.split_at(argument_count(operation).min(rest.len()));
        elements = rest;
        Some((operation, arguments))
    })
}

/// The offset and size in bits of the part of a variable that an expression describes.
pub fn fragment(elements: &[u64]) -> Option<(u64, u64)> {
    operations(elements).find_map(|operation| match operation {
        (DW_OP_LLVM_fragment, &[offset, size]) => Some((offset, size)),
        _ => None,
    })
}

/// Whether IR may hold this expression.
pub fn is_valid(elements: &[u64]) -> bool {
    let mut position = 0;
    for (operation, arguments) in operations(elements) {
        if arguments.len() < argument_count(operation) {
            return false;
        }
        let (before, after) = (
            &elements[..position],
            &elements[position + 1 + arguments.len()..],
        );
        position += 1 + arguments.len();
        let allowed = match operation {
            DW_OP_reg0..=DW_OP_breg31 => return true,
            DW_OP_LLVM_fragment => after.is_empty(),
            DW_OP_stack_value => matches!(after, [] | [DW_OP_LLVM_fragment, ..]),
            DW_OP_swap => elements.len() > 1,
            DW_OP_LLVM_entry_value => {
                arguments == [1] && matches!(before, [] | [DW_OP_LLVM_arg, 0])
            }
            DW_OP_LLVM_convert..=DW_OP_LLVM_extract_bits_zext
            | DW_OP_constu
            | DW_OP_consts
            | DW_OP_plus_uconst
            | DW_OP_plus
            | DW_OP_minus
            | DW_OP_mul
            | DW_OP_div
            | DW_OP_mod
            | DW_OP_or
            | DW_OP_and
            | DW_OP_xor
            | DW_OP_shl
            | DW_OP_shr
            | DW_OP_shra
            | DW_OP_deref
            | DW_OP_deref_size
            | DW_OP_xderef
            | DW_OP_lit0
            | DW_OP_not
            | DW_OP_dup
            | DW_OP_regx
            | DW_OP_bregx
            | DW_OP_push_object_address
            | DW_OP_over
            | DW_OP_rot
            | DW_OP_drop
            | DW_OP_neg
            | DW_OP_abs
            | DW_OP_eq..=DW_OP_ne => true,
            _ => false,
        };
        if !allowed {
            return false;
        }
    }
    true
}
