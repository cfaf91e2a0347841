//! Arithmetic on words.

use lindworm_codegen::{Class, SelectFloat, SelectInteger, Term, Virtual, WordOperation};
use lindworm_ir::Opcode;

use super::{Selector, compute, packed};
use crate::form::*;
use crate::opcodes::*;
use crate::registers::ZERO;
use crate::{AArch64, immediate};

#[inline]
fn unary(selector: &mut Selector, form: Form, word: Virtual) -> Virtual {
    selector.compute(Class::Int, form, &[word.read()])
}

#[inline]
pub fn combine(
    selector: &mut Selector,
    alu: Alu,
    size: Size,
    modifier: Modifier,
    words: [Virtual; 2],
) -> Virtual {
    selector.compute(
        Class::Int,
        Form::Binary(alu, size, modifier),
        &words.map(Virtual::read),
    )
}

fn negate(selector: &mut Selector, size: Size, word: Virtual) -> Virtual {
    let negation = Word(
        size.of(Alu::Sub as u32) | u32::from(ZERO) << N,
        [D, M, NOWHERE, NOWHERE],
    );
    unary(selector, Form::Pure(negation), word)
}

#[inline]
fn add(selector: &mut Selector, alu: Alu, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    if alu == Alu::Sub && selector.immediate(lhs) == Some(0) {
        let word = selector.register(rhs);
        return negate(selector, size, word);
    }
    let lhs = selector.register(lhs);
    if let Some(number @ -0xff_ffff..=0xff_ffff) = selector.immediate(rhs) {
        let addend = if alu == Alu::Sub { -number } else { number };
        return unary(selector, Form::AddImmediate(size, addend as i32), lhs);
    }
    let rhs = selector.register(rhs);
    combine(selector, alu, size, Modifier::NONE, [lhs, rhs])
}

/// The result, and the bit from which it is zero.
fn logical(selector: &mut Selector, alu: Alu, bits: u32, [lhs, rhs]: [Term; 2]) -> (Virtual, u32) {
    let (size, lhs, literal) = (
        Size::holding(bits),
        selector.register(lhs),
        selector.immediate(rhs),
    );
    // The bits above the width may be anything.
    let masks = literal.map(|mask| [mask as u64 & u64::MAX >> (64 - bits), mask as u64]);
    let mask = masks
        .into_iter()
        .flatten()
        .find(|&mask| immediate::logical(size, mask).is_some());
    let (result, right) = match mask {
        Some(mask) => (
            unary(selector, Form::Logical(alu, size, mask), lhs),
            64 - mask.leading_zeros(),
        ),
        None if alu == Alu::Xor && literal == Some(-1) => {
            (unary(selector, Form::Not(size), lhs), 64)
        }
        None => {
            let rhs = selector.register(rhs);
            (
                combine(selector, alu, size, Modifier::NONE, [lhs, rhs]),
                selector.zero_from(rhs),
            )
        }
    };
    let left = selector.zero_from(lhs);
    let zero_from = if alu == Alu::And {
        left.min(right)
    } else {
        left.max(right)
    };
    (result, zero_from.min(size.bits().into()))
}

fn shift(
    selector: &mut Selector,
    shift: Shift,
    size: Size,
    word: Virtual,
    amount: Term,
) -> Virtual {
    let bits = selector.bits(amount.ty);
    if let Some(literal) = selector.immediate(amount) {
        let amount = literal as u64 & u64::MAX >> (64 - bits);
        return unary(
            selector,
            Form::Shift(shift, size, amount as u8 % size.bits()),
            word,
        );
    }
    // The processor reads up to six bits of the amount, and a narrower one has undefined bits there.
    let amount = if bits < 6 {
        selector.extend(amount, false)
    } else {
        amount
    };
    let amount = selector.register(amount);
    compute(
        selector,
        Class::Int,
        size.of(SHIFT_VARIABLE) | (shift as u32) << 10,
        [word, amount],
    )
}

fn shift_right(
    selector: &mut Selector,
    signed: bool,
    bits: u32,
    [word, amount]: [Term; 2],
) -> Virtual {
    let size = Size::holding(bits);
    if let (None, Some(low)) = (Size::exactly(bits), selector.immediate(amount))
        && (0..bits.into()).contains(&low)
    {
        let field = crate::encode::bit_field(
            if signed { SBFM } else { UBFM },
            size,
            low as u8,
            bits as u8 - 1,
        );
        let word = selector.register(word);
        return compute(selector, Class::Int, field, [word]);
    }
    let word = selector.filled(word, signed);
    shift(
        selector,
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

fn multiply(selector: &mut Selector, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    let lhs = selector.register(lhs);
    if let Some(factor @ 3..0x8000_0000) = selector.immediate(rhs)
        && (factor - 1).count_ones() == 1
    {
        let scaled = Modifier::Shifted(Shift::Left, factor.ilog2() as u8);
        return combine(selector, Alu::Add, size, scaled, [lhs; 2]);
    }
    let rhs = selector.register(rhs);
    selector.compute(Class::Int, Form::Multiply(size), &[lhs.read(), rhs.read()])
}

fn divide(selector: &mut Selector, opcode: Opcode, size: Size, operands: [Term; 2]) -> Virtual {
    let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
    let [lhs, rhs] = operands.map(|word| selector.filled(word, signed));
    let quotient = compute(
        selector,
        Class::Int,
        size.of(if signed { SDIV } else { UDIV }),
        [lhs, rhs],
    );
    match opcode {
        Opcode::UDiv | Opcode::SDiv => quotient,
        _ => compute(selector, Class::Int, size.of(MSUB), [quotient, rhs, lhs]),
    }
}

impl SelectInteger for AArch64 {
    #[inline]
    fn integer(selector: &mut Selector, bits: u64) -> Virtual {
        selector.compute(Class::Int, Form::Integer(bits), &[])
    }

    fn extend(selector: &mut Selector, word: Virtual, bits: u32, signed: bool) -> Virtual {
        let bits = bits as u8;
        unary(selector, Form::Extend(Extension { bits, signed }, 0), word)
    }

    #[inline]
    fn binary(selector: &mut Selector, opcode: Opcode, bits: u32, operands: [Term; 2]) -> Virtual {
        let (size, known) = (
            Size::holding(bits),
            selector.result_zero_from(opcode, bits, operands[1]),
        );
        let (result, zero_from) = match opcode {
            Opcode::And => logical(selector, Alu::And, bits, operands),
            Opcode::Or => logical(selector, Alu::Or, bits, operands),
            Opcode::Xor => logical(selector, Alu::Xor, bits, operands),
            Opcode::Add => (add(selector, Alu::Add, size, operands), known),
            Opcode::Sub => (add(selector, Alu::Sub, size, operands), known),
            Opcode::Mul => (multiply(selector, size, operands), known),
            Opcode::Shl => {
                let word = selector.register(operands[0]);
                (shift(selector, Shift::Left, size, word, operands[1]), known)
            }
            Opcode::LShr | Opcode::AShr => (
                shift_right(selector, opcode == Opcode::AShr, bits, operands),
                known,
            ),
            _ => (divide(selector, opcode, size, operands), known),
        };
        selector.note_zero_from(result, zero_from.min(known));
        result
    }

    fn counts_ones(selector: &Selector) -> bool {
        !selector.code.requests.avoids_vectors
    }

    fn unary(selector: &mut Selector, operation: WordOperation, word: Virtual) -> Virtual {
        use WordOperation::*;
        let count = match operation {
            ByteSwap => return compute(selector, Class::Int, REV_X, [word]),
            HalfByteSwap => compute(selector, Class::Int, REV, [word]),
            LeadingZeros | LeadingZerosOfNonZero => {
                compute(selector, Class::Int, Size::X.of(CLZ), [word])
            }
            TrailingZeros | TrailingZerosOfNonZero => {
                let reversed = compute(selector, Class::Int, Size::X.of(RBIT), [word]);
                compute(selector, Class::Int, Size::X.of(CLZ), [reversed])
            }
            CountOnes => {
                let bytes = Self::transfer(selector, word, Class::Vector);
                let counts = packed(selector, neon::CNT, [bytes]);
                let sum = packed(selector, neon::ADDV, [counts]);
                Self::transfer(selector, sum, Class::Int)
            }
        };
        selector.note_zero_from(count, 32);
        count
    }

    fn rotate(
        selector: &mut Selector,
        left: bool,
        bits: u32,
        [word, amount]: [Term; 2],
    ) -> Option<Virtual> {
        let (size, word) = (Size::exactly(bits)?, selector.register(word));
        let amount = match selector.immediate(amount) {
            _ if !left => amount,
            Some(literal) => selector.int(amount.ty, literal.wrapping_neg()),
            None => selector.binary(Opcode::Sub, selector.int(amount.ty, 0), amount),
        };
        Some(shift(selector, Shift::Rotate, size, word, amount))
    }

    fn checked(
        selector: &mut Selector,
        opcode: Opcode,
        signed: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<[Virtual; 2]> {
        let size = Size::exactly(bits)?;
        let (alu, carry) = match opcode {
            Opcode::Add => (Alu::AddWithFlags, Flag::HIGHER_OR_SAME),
            Opcode::Sub => (Alu::SubWithFlags, Flag::LOWER),
            _ => return (size == Size::X).then(|| checked_product(selector, signed, operands)),
        };
        let uses = operands.map(|word| selector.register(word).read());
        let defs = [(); 2].map(|()| selector.temporary(Class::Int));
        let form = Form::Checked(alu, size, if signed { Flag::OVERFLOW } else { carry });
        selector.emit(form, &defs.map(Virtual::def), &uses);
        selector.note_zero_from(defs[1], 1);
        Some(defs)
    }

    fn add_pairs(
        selector: &mut Selector,
        opcode: Opcode,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 2] {
        let alu = if opcode == Opcode::Add {
            Alu::AddWithFlags
        } else {
            Alu::SubWithFlags
        };
        let [low, high] = [(); 2].map(|()| selector.temporary(Class::Int));
        let uses = [lhs[0], lhs[1], rhs[0], rhs[1]].map(Virtual::read);
        selector.emit(Form::Carrying(alu), &[low.early(), high.def()], &uses);
        [low, high]
    }

    fn multiply_wide(
        selector: &mut Selector,
        signed: bool,
        operands: [Virtual; 2],
    ) -> [Virtual; 2] {
        let low = selector.compute(
            Class::Int,
            Form::Multiply(Size::X),
            &operands.map(Virtual::read),
        );
        [
            low,
            compute(
                selector,
                Class::Int,
                if signed { SMULH } else { UMULH },
                operands,
            ),
        ]
    }
}

/// A product of 64 bits overflows if its high word is more than the extension of its low one.
fn checked_product(selector: &mut Selector, signed: bool, operands: [Term; 2]) -> [Virtual; 2] {
    let operands = operands.map(|word| selector.register(word));
    let [low, high] = AArch64::multiply_wide(selector, signed, operands);
    let sign = Comparison::Registers(
        Alu::SubWithFlags,
        Size::X,
        Modifier::Shifted(Shift::RightSigned, 63),
    );
    let overflow = match signed {
        true => selector.compute(
            Class::Int,
            Form::Set(sign, Flag::NOT_EQUAL),
            &[high.read(), low.read()],
        ),
        false => unary(
            selector,
            Form::Set(Comparison::Immediate(Size::X, 0), Flag::NOT_EQUAL),
            high,
        ),
    };
    [low, overflow]
}
