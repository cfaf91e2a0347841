//! Arithmetic on words.

use lindworm_codegen::{Class, SelectFloat, SelectInteger, Term, Virtual, WordOperation};
use lindworm_ir::Opcode;

use super::{Emitter, compute, packed};
use crate::form::*;
use crate::opcodes::*;
use crate::registers::ZERO;
use crate::{AArch64, immediate};

#[inline]
fn unary(emitter: &mut Emitter, form: Form, word: Virtual) -> Virtual {
    emitter.compute(Class::Int, form, &[word.read()])
}

#[inline]
pub fn combine(
    emitter: &mut Emitter,
    alu: Alu,
    size: Size,
    modifier: Modifier,
    words: [Virtual; 2],
) -> Virtual {
    emitter.compute(
        Class::Int,
        Form::Binary(alu, size, modifier),
        &words.map(Virtual::read),
    )
}

fn negate(emitter: &mut Emitter, size: Size, word: Virtual) -> Virtual {
    let negation = Word(
        size.of(Alu::Sub as u32) | u32::from(ZERO) << N,
        [D, M, NOWHERE, NOWHERE],
    );
    unary(emitter, Form::Pure(negation), word)
}

#[inline]
fn add(emitter: &mut Emitter, alu: Alu, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    if alu == Alu::Sub && emitter.immediate(lhs) == Some(0) {
        let word = emitter.register(rhs);
        return negate(emitter, size, word);
    }
    let lhs = emitter.register(lhs);
    if let Some(number @ -0xff_ffff..=0xff_ffff) = emitter.immediate(rhs) {
        let addend = if alu == Alu::Sub { -number } else { number };
        return unary(emitter, Form::AddImmediate(size, addend as i32), lhs);
    }
    let rhs = emitter.register(rhs);
    combine(emitter, alu, size, Modifier::NONE, [lhs, rhs])
}

/// The result, and the bit from which it is zero.
fn logical(emitter: &mut Emitter, alu: Alu, bits: u32, [lhs, rhs]: [Term; 2]) -> (Virtual, u32) {
    let (size, lhs, literal) = (
        Size::holding(bits),
        emitter.register(lhs),
        emitter.immediate(rhs),
    );
    // The bits above the width may be anything.
    let masks = literal.map(|mask| [mask as u64 & u64::MAX >> (64 - bits), mask as u64]);
    let mask = masks
        .into_iter()
        .flatten()
        .find(|&mask| immediate::logical(size, mask).is_some());
    let (result, right) = match mask {
        Some(mask) => (
            unary(emitter, Form::Logical(alu, size, mask), lhs),
            64 - mask.leading_zeros(),
        ),
        None if alu == Alu::Xor && literal == Some(-1) => {
            (unary(emitter, Form::Not(size), lhs), 64)
        }
        None => {
            let rhs = emitter.register(rhs);
            (
                combine(emitter, alu, size, Modifier::NONE, [lhs, rhs]),
                emitter.zero_from(rhs),
            )
        }
    };
    let left = emitter.zero_from(lhs);
    let zero_from = if alu == Alu::And {
        left.min(right)
    } else {
        left.max(right)
    };
    (result, zero_from.min(size.bits().into()))
}

fn shift(emitter: &mut Emitter, shift: Shift, size: Size, word: Virtual, amount: Term) -> Virtual {
    let bits = emitter.bits(amount.ty);
    if let Some(literal) = emitter.immediate(amount) {
        let amount = literal as u64 & u64::MAX >> (64 - bits);
        return unary(
            emitter,
            Form::Shift(shift, size, amount as u8 % size.bits()),
            word,
        );
    }
    // The processor reads up to six bits of the amount, and a narrower one has undefined bits there.
    let amount = if bits < 6 {
        emitter.extend(amount, false)
    } else {
        amount
    };
    let amount = emitter.register(amount);
    compute(
        emitter,
        Class::Int,
        size.of(SHIFT_VARIABLE) | (shift as u32) << 10,
        [word, amount],
    )
}

fn shift_right(
    emitter: &mut Emitter,
    signed: bool,
    bits: u32,
    [word, amount]: [Term; 2],
) -> Virtual {
    let size = Size::holding(bits);
    if let (None, Some(low)) = (Size::exactly(bits), emitter.immediate(amount))
        && (0..bits.into()).contains(&low)
    {
        let field = crate::encode::bit_field(
            if signed { SBFM } else { UBFM },
            size,
            low as u8,
            bits as u8 - 1,
        );
        let word = emitter.register(word);
        return compute(emitter, Class::Int, field, [word]);
    }
    let word = emitter.filled(word, signed);
    shift(
        emitter,
        if signed {
            Shift::RightSigned
        } else {
            Shift::Right
        },
        size,
        word,
        amount,
    )
}

fn multiply(emitter: &mut Emitter, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    let lhs = emitter.register(lhs);
    if let Some(factor @ 3..0x8000_0000) = emitter.immediate(rhs)
        && (factor - 1).count_ones() == 1
    {
        let scaled = Modifier::Shifted(Shift::Left, factor.ilog2() as u8);
        return combine(emitter, Alu::Add, size, scaled, [lhs; 2]);
    }
    let rhs = emitter.register(rhs);
    emitter.compute(Class::Int, Form::Multiply(size), &[lhs.read(), rhs.read()])
}

fn divide(emitter: &mut Emitter, opcode: Opcode, size: Size, operands: [Term; 2]) -> Virtual {
    let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
    let [lhs, rhs] = operands.map(|word| emitter.filled(word, signed));
    let quotient = compute(
        emitter,
        Class::Int,
        size.of(if signed { SDIV } else { UDIV }),
        [lhs, rhs],
    );
    match opcode {
        Opcode::UDiv | Opcode::SDiv => quotient,
        _ => compute(emitter, Class::Int, size.of(MSUB), [quotient, rhs, lhs]),
    }
}

impl SelectInteger for AArch64 {
    #[inline]
    fn integer(emitter: &mut Emitter, bits: u64) -> Virtual {
        emitter.compute(Class::Int, Form::Integer(bits), &[])
    }

    fn extend(emitter: &mut Emitter, word: Virtual, bits: u32, signed: bool) -> Virtual {
        let bits = bits as u8;
        unary(emitter, Form::Extend(Extension { bits, signed }, 0), word)
    }

    #[inline]
    fn binary(emitter: &mut Emitter, opcode: Opcode, bits: u32, operands: [Term; 2]) -> Virtual {
        let (size, known) = (
            Size::holding(bits),
            emitter.result_zero_from(opcode, bits, operands[1]),
        );
        let (result, zero_from) = match opcode {
            Opcode::And => logical(emitter, Alu::And, bits, operands),
            Opcode::Or => logical(emitter, Alu::Or, bits, operands),
            Opcode::Xor => logical(emitter, Alu::Xor, bits, operands),
            Opcode::Add => (add(emitter, Alu::Add, size, operands), known),
            Opcode::Sub => (add(emitter, Alu::Sub, size, operands), known),
            Opcode::Mul => (multiply(emitter, size, operands), known),
            Opcode::Shl => {
                let word = emitter.register(operands[0]);
                (shift(emitter, Shift::Left, size, word, operands[1]), known)
            }
            Opcode::LShr | Opcode::AShr => (
                shift_right(emitter, opcode == Opcode::AShr, bits, operands),
                known,
            ),
            _ => (divide(emitter, opcode, size, operands), known),
        };
        emitter.note_zero_from(result, zero_from.min(known));
        result
    }

    fn counts_ones(emitter: &Emitter) -> bool {
        !emitter.code.requests.avoids_vectors
    }

    fn unary(emitter: &mut Emitter, operation: WordOperation, word: Virtual) -> Virtual {
        use WordOperation::*;
        let count = match operation {
            ByteSwap => return compute(emitter, Class::Int, REV_X, [word]),
            HalfByteSwap => compute(emitter, Class::Int, REV, [word]),
            LeadingZeros | LeadingZerosOfNonZero => {
                compute(emitter, Class::Int, Size::X.of(CLZ), [word])
            }
            TrailingZeros | TrailingZerosOfNonZero => {
                let reversed = compute(emitter, Class::Int, Size::X.of(RBIT), [word]);
                compute(emitter, Class::Int, Size::X.of(CLZ), [reversed])
            }
            CountOnes => {
                let bytes = Self::transfer(emitter, word, Class::Vector);
                let counts = packed(emitter, neon::CNT, [bytes]);
                let sum = packed(emitter, neon::ADDV, [counts]);
                Self::transfer(emitter, sum, Class::Int)
            }
        };
        emitter.note_zero_from(count, 32);
        count
    }

    fn rotate(
        emitter: &mut Emitter,
        left: bool,
        bits: u32,
        [word, amount]: [Term; 2],
    ) -> Option<Virtual> {
        let (size, word) = (Size::exactly(bits)?, emitter.register(word));
        let amount = match emitter.immediate(amount) {
            _ if !left => amount,
            Some(literal) => emitter.int(amount.ty, literal.wrapping_neg()),
            None => emitter.binary(Opcode::Sub, emitter.int(amount.ty, 0), amount),
        };
        Some(shift(emitter, Shift::Rotate, size, word, amount))
    }

    fn checked(
        emitter: &mut Emitter,
        opcode: Opcode,
        signed: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<[Virtual; 2]> {
        let size = Size::exactly(bits)?;
        let (alu, carry) = match opcode {
            Opcode::Add => (Alu::AddWithFlags, Flag::HIGHER_OR_SAME),
            Opcode::Sub => (Alu::SubWithFlags, Flag::LOWER),
            _ => return (size == Size::X).then(|| checked_product(emitter, signed, operands)),
        };
        let uses = operands.map(|word| emitter.register(word).read());
        let defs = [(); 2].map(|()| emitter.temporary(Class::Int));
        let form = Form::Checked(alu, size, if signed { Flag::OVERFLOW } else { carry });
        emitter.emit(form, &defs.map(Virtual::def), &uses);
        emitter.note_zero_from(defs[1], 1);
        Some(defs)
    }

    fn add_pairs(
        emitter: &mut Emitter,
        opcode: Opcode,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 2] {
        let alu = if opcode == Opcode::Add {
            Alu::AddWithFlags
        } else {
            Alu::SubWithFlags
        };
        let [low, high] = [(); 2].map(|()| emitter.temporary(Class::Int));
        let uses = [lhs[0], lhs[1], rhs[0], rhs[1]].map(Virtual::read);
        emitter.emit(Form::Carrying(alu), &[low.early(), high.def()], &uses);
        [low, high]
    }

    fn checked_pairs(
        emitter: &mut Emitter,
        opcode: Opcode,
        signed: bool,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 3] {
        let (alu, carry) = match opcode {
            Opcode::Add => (Alu::AddWithFlags, Flag::HIGHER_OR_SAME),
            _ => (Alu::SubWithFlags, Flag::LOWER),
        };
        let form = Form::CheckedPair(alu, if signed { Flag::OVERFLOW } else { carry });
        let [low, high, overflow] = [(); 3].map(|()| emitter.temporary(Class::Int));
        let uses = [lhs[0], lhs[1], rhs[0], rhs[1]].map(Virtual::read);
        emitter.emit(form, &[low.early(), high.def(), overflow.def()], &uses);
        emitter.note_zero_from(overflow, 1);
        [low, high, overflow]
    }

    fn multiply_wide(emitter: &mut Emitter, signed: bool, operands: [Virtual; 2]) -> [Virtual; 2] {
        let low = emitter.compute(
            Class::Int,
            Form::Multiply(Size::X),
            &operands.map(Virtual::read),
        );
        [
            low,
            compute(
                emitter,
                Class::Int,
                if signed { SMULH } else { UMULH },
                operands,
            ),
        ]
    }
}

/// A product of 64 bits overflows if its high word is more than the extension of its low one.
fn checked_product(emitter: &mut Emitter, signed: bool, operands: [Term; 2]) -> [Virtual; 2] {
    let operands = operands.map(|word| emitter.register(word));
    let [low, high] = AArch64::multiply_wide(emitter, signed, operands);
    let sign = Comparison::Registers(
        Alu::SubWithFlags,
        Size::X,
        Modifier::Shifted(Shift::RightSigned, 63),
    );
    let overflow = match signed {
        true => emitter.compute(
            Class::Int,
            Form::Set(sign, Flag::NOT_EQUAL),
            &[high.read(), low.read()],
        ),
        false => unary(
            emitter,
            Form::Set(Comparison::Immediate(Size::X, 0), Flag::NOT_EQUAL),
            high,
        ),
    };
    [low, overflow]
}
