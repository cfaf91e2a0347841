//! Two forms that make one instruction: shifted and extended operands, multiply-add, bit fields,
//! extending loads and indices.
//!
//! The folded form gives all 64 bits of the result as the two did. Its uses are those that are left
//! of the user's, then the source's.

use lindworm_codegen::Describe;

use crate::AArch64;
use crate::encode::bit_field;
use crate::form::*;
use crate::opcodes::{MADD, MSUB, UBFM};

pub fn operand(form: Form, position: usize, use_count: usize, source: Form) -> Option<Form> {
    let is_last = position + 1 == use_count;
    match (form, source) {
        (Form::Binary(alu, size, Modifier::NONE), _) if is_last || commutes(alu) => {
            into_binary(alu, size, source)
        }
        (Form::Shift(Shift::Left, Size::X, amount), Form::Extend(extension, 0))
            if extension.bits + amount <= 64 =>
        {
            Some(Form::Extend(extension, amount))
        }
        (Form::Logical(Alu::And, size, mask), Form::Shift(Shift::Right, shifted, low))
            if mask.wrapping_add(1).is_power_of_two() =>
        {
            let width = (mask.count_ones() as u8)
                .min(size.bits())
                .min(shifted.bits() - low);
            Some(Form::Pure(Word::new(bit_field(
                UBFM,
                shifted,
                low,
                low + width - 1,
            ))))
        }
        (Form::Extend(Extension { bits, signed: true }, 0), Form::Load(access, memory))
            if bits == 8 << access.log && !access.signed =>
        {
            let access = Access {
                signed: true,
                may_pair: false,
                ..access
            };
            Some(Form::Load(access, memory))
        }
        (Form::Load(access, memory), _) if is_last => {
            Some(Form::Load(access, into_memory(access, memory, source)?))
        }
        (Form::Store(access, memory), _) if is_last && position > 0 => {
            Some(Form::Store(access, into_memory(access, memory, source)?))
        }
        (Form::StoreZero(access, memory), _) if is_last => Some(Form::StoreZero(
            access,
            into_memory(access, memory, source)?,
        )),
        (Form::Branch(comparison, flag), _) if is_last => {
            Some(Form::Branch(into_comparison(comparison, source)?, flag))
        }
        (Form::Set(comparison, flag), _) if is_last => {
            Some(Form::Set(into_comparison(comparison, source)?, flag))
        }
        (Form::Choose(comparison, flag, arms), _) if is_last => Some(Form::Choose(
            into_comparison(comparison, source)?,
            flag,
            arms,
        )),
        _ => None,
    }
}

/// The branch on the flag that a form would put in a register, where `branch` only tests that.
pub fn test(source: Form, branch: Form) -> Option<Form> {
    let Form::Branch(Comparison::Bit(0), outcome) = branch else {
        return None;
    };
    let form = match source {
        Form::Checked(alu, size, flag) => Form::BranchAfter(alu, size, flag),
        Form::CheckedPair(alu, flag) => Form::BranchAfterPair(alu, flag),
        Form::Set(comparison, flag) => Form::Branch(comparison, flag),
        _ => return None,
    };
    Some(if outcome == Flag::EQUAL {
        AArch64::inverse(&form)
    } else {
        form
    })
}

fn commutes(alu: Alu) -> bool {
    matches!(alu, Alu::Add | Alu::And | Alu::Or | Alu::Xor)
}

/// What a source does, if an instruction can do that to its second operand.
fn modifier(alu: Alu, size: Size, source: Form) -> Option<Modifier> {
    match source {
        Form::Shift(Shift::Rotate, ..) if alu.is_arithmetic() => None,
        Form::Shift(shift, own, amount) if own == size => Some(Modifier::Shifted(shift, amount)),
        Form::Extend(extension, amount @ ..=4) if alu.is_arithmetic() && extension.is_usual() => {
            Some(Modifier::Extended(extension, amount))
        }
        _ => None,
    }
}

fn into_binary(alu: Alu, size: Size, source: Form) -> Option<Form> {
    let accumulate = |opcode| Form::Pure(Word(size.of(opcode), [D, A, N, M]));
    let inverted = |alu| Form::Binary(alu, size, Modifier::NONE);
    Some(match (alu, source) {
        (Alu::Add, Form::Multiply(own)) if own == size => accumulate(MADD),
        (Alu::Sub, Form::Multiply(own)) if own == size => accumulate(MSUB),
        (Alu::And, Form::Not(own)) if own == size => inverted(Alu::AndNot),
        (Alu::Or, Form::Not(own)) if own == size => inverted(Alu::OrNot),
        (Alu::Xor, Form::Not(own)) if own == size => inverted(Alu::XorNot),
        _ => Form::Binary(alu, size, modifier(alu, size, source)?),
    })
}

fn into_memory(access: Access, memory: Memory, source: Form) -> Option<Memory> {
    let indexed = |extension: Extension, amount: u8| {
        let is_scaled = amount != 0;
        let fits = extension.bits >= 32
            && extension.bits.is_power_of_two()
            && (!is_scaled || amount == access.log);
        fits.then_some(Anchor::Indexed {
            extension,
            is_scaled,
        })
    };
    let anchor = match (memory.anchor, source) {
        (
            Anchor::Indexed {
                extension: Extension::NONE,
                is_scaled,
            },
            Form::Extend(extension, 0),
        ) => indexed(extension, if is_scaled { access.log } else { 0 }),
        (Anchor::Operand, Form::Binary(Alu::Add, Size::X, modifier)) if memory.offset == 0 => {
            match modifier {
                Modifier::Shifted(Shift::Left, amount) => indexed(Extension::NONE, amount),
                Modifier::Shifted(..) => None,
                Modifier::Extended(extension, amount) => indexed(extension, amount),
            }
        }
        _ => None,
    };
    Some(Memory {
        anchor: anchor?,
        offset: 0,
    })
}

fn into_comparison(comparison: Comparison, source: Form) -> Option<Comparison> {
    match comparison {
        Comparison::Registers(alu, size, Modifier::NONE) => Some(Comparison::Registers(
            alu,
            size,
            modifier(alu, size, source)?,
        )),
        _ => None,
    }
}
